//! A filter over one case, and what it asks of each field that it names.

use std::str::FromStr;

use serde_json_path::JsonPath;

use super::{Segment, parse_query, plain_segments, unquoted};
use crate::exact::Value;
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
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Test {
    /// Whether it is there: `@.error`.
    Exists,
    /// How it compares with a literal of this type, or with another field: `@.mode == 'strict'`.
    Compared(Option<&'static str>),
    /// Whether one of its items is so: `@.tags[?@ == 'slow']`.
    Searched,
    /// How long it is: `length(@.errors) > 0`.
    Measured,
}

impl Test {
    /// Whether `value` says no more than this test can hear. `@.error` hears all of `true`, but of
    /// an error code it hears only that there is one.
    pub(crate) fn exhausts(self, value: &Value) -> bool {
        let is_scalar = |value: &Value| !matches!(value, Value::Array(_) | Value::Object(_));
        match (self, value) {
            (_, Value::Bool(_) | Value::Null) => true,
            (Self::Compared(Some(type_name)), _) => value.type_name() == type_name,
            (Self::Compared(None), _) => is_scalar(value),
            (Self::Searched, Value::Array(items)) => items.iter().all(is_scalar),
            (Self::Measured, Value::String(text)) => text.is_empty(),
            _ => false,
        }
    }

    /// The test of the field that stands between `before` and `after`.
    fn between(before: &str, after: &str) -> Self {
        let (before, after) = (before.trim_end(), after.trim_start());
        let function = before.strip_suffix('(').unwrap_or_default();
        let right = OPERATORS.iter().find_map(|operator| after.strip_prefix(operator));
        let left = OPERATORS.iter().find_map(|operator| before.strip_suffix(operator));
        if function.ends_with("length") || function.ends_with("count") {
            Self::Measured
        } else if after.starts_with(['[', '.']) {
            Self::Searched
        } else if function.ends_with("match") || function.ends_with("search") {
            Self::Compared(Some("string"))
        } else if let Some(operand) = right {
            Self::Compared(literal_type(operand.trim_start()))
        } else if let Some(operand) = left.map(str::trim_end) {
            let last_word = operand.rsplit([' ', '(', '!', '&', '|']).next().unwrap_or_default();
            let is_string = operand.ends_with(['\'', '"']);
            Self::Compared(if is_string { Some("string") } else { literal_type(last_word) })
        } else if function.ends_with("value") || before.ends_with(',') {
            Self::Compared(None)
        } else {
            Self::Exists
        }
    }
}

/// The type of the literal that `text` starts with.
fn literal_type(text: &str) -> Option<&'static str> {
    match text.chars().next()? {
        '\'' | '"' => Some("string"),
        '-' | '0'..='9' => Some("number"),
        _ if text.starts_with("true") || text.starts_with("false") => Some("boolean"),
        _ if text.starts_with("null") => Some("null"),
        _ => None,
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
            let test = Test::between(&text[..*at], if has_wildcard { "[" } else { after });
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
            let is_compared =
                |other: &Mention| other.field == *field && matches!(other.test, Test::Compared(_));
            if *test != Test::Exists || self.mentions.iter().any(is_compared) {
                continue;
            }
            let (value, fix) = match get(field) {
                Some(Value::Bool(false)) => ("false", format!("{spelling} == true")),
                Some(Value::Null) => ("null", format!("{spelling} && {spelling} != null")),
                _ => continue,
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
        Vec::from_iter(mentions.iter().map(|found| format!("{} {:?}", found.field, found.test)))
    };
    assert_eq!(tests("!@.a && (@['b c'][0])"), ["/a Exists", "/b c/0 Exists"]);
    assert_eq!(tests("@.a!=null"), [r#"/a Compared(Some("null"))"#]);
    assert_eq!(tests("'@.x == 1' == @.a"), [r#"/a Compared(Some("string"))"#]);
    assert_eq!(tests("2 <= @[1]"), [r#"/1 Compared(Some("number"))"#]);
    assert_eq!(tests("@.a == @.b"), ["/a Compared(None)", "/b Compared(None)"]);
    assert_eq!(tests("match(@.path, 'a.*')"), [r#"/path Compared(Some("string"))"#]);
    assert_eq!(tests("@.tags[?@ == 'x'] || length(@.b) > 0"), ["/tags Searched", "/b Measured"]);
}
