//! JSONPath (RFC 9535): the query that finds cases, and filters over one case.
//!
//! The crate `serde_json_path` says whether a query is valid, and evaluates it. It does not show
//! its syntax tree, and the accounting must know which fields a query reads, so `syntax` makes one.

mod case_path;
mod filter;
mod mention;
mod syntax;
mod walk;

pub use case_path::CasePath;
pub use filter::Filter;
pub(crate) use mention::Test;
use serde_json_path::JsonPath;
pub use walk::ValueLocation;

use self::syntax::{Query, Selector, Step, SyntaxError};
use crate::document::Key;
use crate::exact::Value;

/// How long a query may be. Its depth is limited by [`syntax::MAX_BRACKETS`].
const MAX_QUERY_BYTES: usize = 4096;

/// A valid query, in the two forms that are needed of it.
struct Parsed {
    evaluator: JsonPath,
    tree: Query,
}

fn parse(text: &str) -> Result<Parsed, String> {
    let past_the_limit = || {
        let depth = syntax::MAX_BRACKETS;
        format!("a JSONPath may have {MAX_QUERY_BYTES} bytes and brackets {depth} deep")
    };
    let invalid = |reason: &dyn std::fmt::Display| {
        let examples = match text.starts_with("$[?") {
            true => "a filter is like `@.invalid == true` or `@['must-fail'] != ''`",
            false => "a path is like `$.tests[*]` or `$['my tests'][*]`",
        };
        format!("{text} is not RFC 9535 JSONPath: {reason}\n{examples}")
    };
    if text.len() > MAX_QUERY_BYTES {
        return Err(past_the_limit());
    }

    // The tree is made first, because the evaluator's parser has no limit on its depth.
    let tree = match syntax::parse(text) {
        Err(SyntaxError::TooDeep) => return Err(past_the_limit()),
        other => other,
    };
    let evaluator = JsonPath::parse(text).map_err(|error| invalid(&error))?;
    let tree = tree.map_err(|_| invalid(&"it does not follow the grammar"))?;
    Ok(Parsed { evaluator, tree })
}

/// One step of a plain path, which is one with only names, positions and wildcards.
#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// The member of this name.
    Name(String),
    /// The item at this position.
    Position(usize),
    /// Every item or member.
    Each,
}

impl Segment {
    /// The segment that `step` is, if it is plain.
    fn of(step: &Step) -> Option<Self> {
        match step.selectors.as_slice() {
            _ if step.is_descendant => None,
            [Selector::Name(name)] => Some(Self::Name(name.clone())),
            [Selector::Index(index)] => usize::try_from(*index).ok().map(Self::Position),
            [Selector::Wildcard] => Some(Self::Each),
            _ => None,
        }
    }

    pub(crate) fn selects(&self, key: Key<'_>) -> bool {
        match (self, key) {
            (Self::Name(wanted), Key::Name(name)) => wanted == name,
            (Self::Position(wanted), Key::Position(position)) => *wanted == position,
            (segment, _) => *segment == Self::Each,
        }
    }
}

/// The step of a JSONPath to the member `name`.
pub fn step_to(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_plain { format!(".{name}") } else { format!("[{}]", Value::from(name)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_brackets_count_against_the_limit() {
        assert!(parse("$[?@.a == '((((((((((']").is_ok());

        let hidden = format!("$[?{}@{}]", "(@ == ')' && ".repeat(9), ")".repeat(9));
        assert!(parse(&hidden).err().unwrap().contains("8 deep"));
    }

    #[test]
    #[ignore = "it needs the public suites, in $CONFORMKIT_SUITES"]
    fn each_query_of_the_jsonpath_suite_is_read_as_that_suite_wants() {
        let suites = std::env::var("CONFORMKIT_SUITES").unwrap();
        let file = std::path::Path::new(&suites).join("jsonpath/cts.json");
        let suite = crate::Document::read(&file).unwrap().value;

        let mut plain_queries = 0;
        for case in suite.get("tests").unwrap().child_values() {
            let text = case.get("selector").unwrap().to_text();
            let Ok(path) = text.parse::<CasePath>() else {
                assert!(case.get("invalid_selector").is_some(), "{text}");
                continue;
            };
            assert!(case.get("invalid_selector").is_none(), "{text}");

            // A plain query is evaluated from the tree alone, so its result shows that tree to be right.
            if let (Some(_), Some(result)) = (path.plain(), case.get("result")) {
                let document = crate::Document::from(case.get("document").unwrap().clone());
                let places = path.find(&document);
                let values = places.iter().filter_map(|place| place.pointer.get(&document.value));
                assert_eq!(values.cloned().collect::<Value>(), *result, "{text}");
                plain_queries += 1;
            }
        }
        assert!(plain_queries > 50, "{plain_queries}");
    }
}
