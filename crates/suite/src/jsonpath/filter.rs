//! A filter over one case, and what it asks of each field that it names.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde_json_path::JsonPath;

use super::{Segment, parse_query, plain_segments, unquoted};
use crate::exact::Value;
use crate::fates::{is_empty_container, is_empty_element, is_scalar};
use crate::pointer::from_config_string;
use crate::{ErrorCode, Fields, Pointer, Problem};

const OPERATORS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

/// A filter expression over one case, such as `@.invalid == true`.
#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    query: JsonPath,
    pub(crate) mentions: Vec<Mention>,
    /// Whether it counts the items of a case that is a list, as `@[1]` does.
    is_positional: bool,
    /// The answer for a case that has none of the fields, unless the filter reads more than them.
    without_fields: Option<bool>,
}

from_config_string!(Filter);

/// One place at which a filter names a field.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub field: Pointer,
    /// As it is spelled in the filter.
    spelling: String,
    pub test: Test,
}

/// What a filter asks of a field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    /// Whether it is there: `@.error`.
    Exists,
    /// How it compares with this literal, or with another field: `@.mode == 'strict'`.
    Compared(Option<Value>),
    /// Whether it is anything but this word: `@.error != 'none'`.
    OtherThan(Value),
    /// Whether its text fits a pattern: `match(@.path, 'invalid/.*')`.
    Matched,
    /// Whether one of its items equals something: `@.tags[?@ == 'slow']`.
    Searched,
    /// How long it is, or whether it has items: `length(@.errors) > 0`, `@.errors[*]`.
    Measured,
}

impl Test {
    /// Whether `value` says no more than this test can hear. `@.error` hears all of `true`, but of
    /// an error code it hears only that there is one, and so does `@.error != ''`.
    pub(crate) fn exhausts(&self, value: &Value) -> bool {
        match (self, value) {
            (_, Value::Bool(_) | Value::Null) => true,
            (Self::Compared(Some(zero)), _) if *zero == 0.into() => {
                value == zero || *value == 1.into()
            }
            (Self::Compared(Some(empty)), _) if empty.as_str() == Some("") => value == empty,
            (Self::Compared(Some(literal)) | Self::OtherThan(literal), _) => {
                value.type_name() == literal.type_name()
            }
            (Self::Compared(None), _) => is_scalar(value),
            (Self::Searched, Value::Array(items)) => items.iter().all(is_scalar),
            (Self::Matched | Self::Measured, Value::String(text)) => text.is_empty(),
            (Self::Measured, _) => is_empty_container(value) || is_empty_element(value),
            (Self::Exists, _) => is_empty_element(value),
            _ => false,
        }
    }

    /// The literal that the field is compared with, if it is.
    pub(crate) fn literal(&self) -> Option<&Value> {
        match self {
            Self::Compared(Some(literal)) | Self::OtherThan(literal) => Some(literal),
            _ => None,
        }
    }

    fn comparing(literal: Option<Value>, is_negated: bool) -> Self {
        match literal {
            Some(Value::String(word)) if is_negated && !word.is_empty() => {
                Self::OtherThan(Value::String(word))
            }
            other => Self::Compared(other),
        }
    }

    /// The test of the field that stands between `before` and `after`.
    fn between(before: &str, after: &str) -> Self {
        const LITERAL: &str =
            r#"('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\b[0-9][0-9.eE+-]*|\b(?:true|false|null))"#;
        static AT_EITHER_END: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [format!("^{LITERAL}"), format!(r"(?:^|[ (!&|]){LITERAL}$")]
                .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
        });
        let [at_start, at_end] = &*AT_EITHER_END;
        let (before, after) = (before.trim_end(), after.trim_start());
        let function = before.strip_suffix('(').unwrap_or_default();
        let right = OPERATORS.iter().find_map(|operator| after.strip_prefix(operator));
        let left = OPERATORS.iter().find_map(|operator| before.strip_suffix(operator));
        if function.ends_with("length") || function.ends_with("count") {
            Self::Measured
        } else if after.starts_with(['[', '.']) {
            let inside = after.split(']').next().unwrap_or_default();
            if inside.contains("==") { Self::Searched } else { Self::Measured }
        } else if function.ends_with("match") || function.ends_with("search") {
            Self::Matched
        } else if let Some(operand) = right {
            Self::comparing(literal_in(operand, at_start), after.starts_with("!="))
        } else if let Some(operand) = left {
            Self::comparing(literal_in(operand, at_end), before.ends_with("!="))
        } else if function.ends_with("value") || before.ends_with(',') {
            Self::Compared(None)
        } else {
            Self::Exists
        }
    }
}

fn literal_in(text: &str, pattern: &Regex) -> Option<Value> {
    let literal = pattern.captures(text.trim())?.get(1)?.as_str();
    match literal.strip_prefix('\'') {
        Some(quoted) => quoted.strip_suffix('\'').map(Value::from),
        None => literal.parse().ok(),
    }
}

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let query = parse_query(&format!("$[?{text}]"))?;
        let characters = unquoted(text);
        if characters.iter().any(|(_, character, _)| *character == '$') {
            return Err("a filter sees one case, as `@`; use `inherit` for more".to_owned());
        }
        let (mut mentions, mut reads_more) = (Vec::new(), false);
        let (mut is_positional, mut is_named) = (false, false);
        // Inside brackets, `@` is an element of something else.
        for (at, ..) in characters.iter().filter(|(_, found, depth)| (*found, *depth) == ('@', 0)) {
            let (segments, after) = plain_segments(&text[at + 1..]);
            let field = Pointer::of(segments.iter().map_while(|segment| match segment {
                Segment::Name(name) => Some(name.clone()),
                Segment::Position(position) => Some(position.to_string()),
                Segment::Each => None,
            }));
            match segments.first() {
                Some(Segment::Name(_)) => is_named = true,
                Some(Segment::Position(_)) => is_positional = true,
                Some(Segment::Each) | None => {
                    reads_more = true;
                    continue;
                }
            }
            let has_wildcard = field.tokens().len() < segments.len();
            let test = match Test::between(&text[..*at], after) {
                Test::Exists if has_wildcard => Test::Measured,
                test => test,
            };
            let spelling = text[*at..text.len() - after.len()].to_owned();
            mentions.push(Mention { field, spelling, test });
        }
        if is_positional && is_named {
            return Err("a filter names the fields of a case by position or by name, not both; \
                        `@['0']` is the name of the first item"
                .to_owned());
        }
        let without_fields =
            (!reads_more).then(|| !query.query(&serde_json::json!([{}])).is_empty());
        Ok(Self { text: text.to_owned(), query, mentions, is_positional, without_fields })
    }
}

impl Filter {
    /// The expression as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The fields that it names.
    pub fn fields(&self) -> impl Iterator<Item = &Pointer> {
        self.mentions.iter().map(|mention| &mention.field)
    }

    /// Whether it compares `field` with something, and does not only ask whether that exists.
    pub(crate) fn compares(&self, field: &Pointer) -> bool {
        self.mentions.iter().any(|mention| mention.field == *field && mention.test != Test::Exists)
    }

    /// Whether it holds for `case`.
    pub fn matches(&self, case: &Fields) -> bool {
        let is_read = |name: &str| {
            self.without_fields.is_none() || self.fields().any(|field| field.field() == Some(name))
        };
        let is_by_position = self.is_positional || self.mentions.is_empty();
        let seen: serde_json::Value = match case.items().filter(|_| is_by_position) {
            Some(items) => items.map(Value::to_serde).collect(),
            None if self.text == "@" => return true,
            None => {
                let read = case.iter().filter(|(name, _)| is_read(name));
                let members: serde_json::Map<_, _> =
                    read.map(|(name, value)| (name.to_owned(), value.to_serde())).collect();
                match self.without_fields {
                    Some(answer) if members.is_empty() => return answer,
                    _ => members.into(),
                }
            }
        };
        !self.query.query(&serde_json::Value::Array(vec![seen])).is_empty()
    }

    /// Fails if it asks only whether a field exists, and `get` finds the field false or null: the
    /// filter would then take a no for a yes. `key` is where the config has the filter.
    pub(crate) fn refuse_misread<'a>(
        &self,
        key: &str,
        get: impl Fn(&Pointer) -> Option<&'a Value>,
    ) -> Result<(), Problem> {
        for Mention { field, spelling, test } in &self.mentions {
            let (Test::Exists, Some(value @ (Value::Bool(false) | Value::Null))) =
                (test, get(field))
            else {
                continue;
            };
            let of_field = || self.mentions.iter().filter(|other| other.field == *field);
            let mut literals = of_field().filter_map(|other| other.test.literal());
            if literals.any(|literal| literal.type_name() == value.type_name()) {
                continue;
            }
            let fix = match value {
                Value::Bool(_) if of_field().count() == 1 => format!("{spelling} == true"),
                _ => format!("{spelling} && {spelling} != {value}"),
            };
            return Err(ErrorCode::MisreadFlag.because(format!(
                "{field} is {value}, and `{spelling}` in `{key}` is true of any value; write `({fix})` in its place"
            )));
        }
        Ok(())
    }
}

#[test]
fn each_mention_has_its_test() {
    let tests = |text: &str| {
        let mentions = text.parse::<Filter>().unwrap().mentions;
        Vec::from_iter(mentions.iter().map(|found| match found.test.literal() {
            Some(literal) => format!("{} with {literal}", found.field),
            None => format!("{} {:?}", found.field, found.test),
        }))
    };
    assert_eq!(tests("!@.a && (@['b c'][0])"), ["/a Exists", "/b c/0 Exists"]);
    assert_eq!(tests("@.a!=null"), ["/a with null"]);
    assert_eq!(tests("'@.x == 1' == @.a"), [r#"/a with "@.x == 1""#]);
    assert_eq!(tests("-2 <= @[1]"), ["/1 with -2"]);
    assert_eq!(tests("@.a1 == @.b"), ["/a1 Compared(None)", "/b Compared(None)"]);
    assert_eq!(tests("match(@.path, 'a.*') || @.a[*]"), ["/path Matched", "/a Measured"]);
    assert_eq!(tests("@.tags[?@ == 'x'] || length(@.b) > 0"), ["/tags Searched", "/b Measured"]);
}
