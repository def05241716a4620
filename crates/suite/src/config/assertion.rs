//! The entries of `assertions`: checks whose wanted values come from the parts of a `Then` step.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{Check, migration};
use crate::document::decimal_literal;
use crate::exact::{Map, Value};
use crate::spelling;

/// The keys of a check that mean something in an assertion, besides `want`.
const KEYS: [&str; 9] = [
    "got",
    "compare",
    "items",
    "by",
    "tolerance",
    "numbers",
    "ignore_case",
    "ignore_order",
    "ignore",
];

/// What a `Then` step asserts.
#[derive(Clone, Debug)]
pub struct Assertion {
    /// The wanted value. A string in it, at any depth, may be a hole.
    pub want: Value,
    /// How that is compared. A token of its `got` may be a hole too.
    pub check: Check,
}

/// What a hole stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepPart {
    /// `{0}`, `{1}` and so on: what the step captures, and then its literals.
    Argument(usize),
    /// `{text}`: its doc string.
    Text,
    /// `{table}`: each row of its table, as a list of cells.
    Table,
    /// `{header}`: the first row.
    Header,
    /// `{rows}`: each other row, as an object with the names of the first.
    Rows,
}

/// What is made of the text in a hole. It is written after a `|`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion<'a> {
    /// Nothing.
    None,
    /// `typed`: the value that the text stands for.
    Typed,
    /// `split SEPARATOR`: the list of its pieces.
    Split(&'a str),
}

impl StepPart {
    /// The part and the conversion that `text` names, if it is a hole.
    pub fn of_hole(text: &str) -> Result<Option<(Self, Conversion<'_>)>, String> {
        let Some(inside) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return Ok(None);
        };
        let (name, conversion) = inside.split_once('|').unwrap_or((inside, ""));
        let part = match (name, name.parse()) {
            (_, Ok(index)) => Self::Argument(index),
            ("text", _) => Self::Text,
            ("table", _) => Self::Table,
            ("header", _) => Self::Header,
            ("rows", _) => Self::Rows,
            _ => {
                return match spelling::meant(name, ["text", "table", "header", "rows"].into_iter())
                {
                    Some(meant) => Err(format!("{text} is no hole; did you mean {{{meant}}}?")),
                    None => Ok(None),
                };
            }
        };
        Ok(Some((part, Conversion::named(conversion)?)))
    }
}

impl<'a> Conversion<'a> {
    fn named(name: &'a str) -> Result<Self, String> {
        match (name, name.strip_prefix("split ")) {
            ("", _) => Ok(Self::None),
            ("typed", _) => Ok(Self::Typed),
            (_, Some(separator)) => Ok(Self::Split(separator)),
            _ => Err(format!(
                "after the `|` of a hole comes `typed` or `split SEPARATOR`, not `{name}`"
            )),
        }
    }

    /// `value` with each string in it converted.
    pub fn apply(self, value: &Value) -> Value {
        match (self, value) {
            (Self::Typed, Value::String(text)) => typed(text.trim()),
            (Self::Split(separator), Value::String(text)) => {
                text.split(separator).map(str::trim).collect()
            }
            (_, Value::Array(items)) => items.iter().map(|item| self.apply(item)).collect(),
            (_, Value::Object(members)) => {
                Value::object(members.iter().map(|(name, member)| (name, self.apply(member))))
            }
            _ => value.clone(),
        }
    }
}

/// The value that `text` stands for: JSON other than a string, a number as people write it, `null`
/// if it is empty, and otherwise itself.
fn typed(text: &str) -> Value {
    let json = decimal_literal(text).unwrap_or_else(|| text.to_owned());
    match json.parse() {
        _ if text.is_empty() => Value::Null,
        Ok(Value::String(_)) | Err(_) => text.into(),
        Ok(value) => value,
    }
}

impl Assertion {
    fn of(mut keys: Map) -> Result<Self, String> {
        let mut want = keys.shift_remove("want").unwrap_or_default();
        if let (Some(conversion), Some(text)) =
            (migration::take_conversion(&mut keys)?, want.as_str())
        {
            want = match StepPart::of_hole(text)? {
                Some(_) => format!("{}|{conversion}}}", text.trim_end_matches('}')).into(),
                None => Conversion::named(&conversion)?.apply(&want),
            };
        }
        refuse_malformed_holes(&want)?;

        if let Some(key) = keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!("an assertion has no `{key}`; it has want, {}", KEYS.join(", ")));
        } else if !keys.contains_key("got") {
            return Err("an assertion needs `got`, a pointer into the output".to_owned());
        }
        keys.insert("want".to_owned(), "".into());
        let check: Check = serde_json::from_value(Value::Object(keys).to_serde())
            .map_err(|error| error.to_string())?;
        check.validate()?;
        Ok(Self { want, check })
    }
}

fn refuse_malformed_holes(want: &Value) -> Result<(), String> {
    want.as_str().map(StepPart::of_hole).transpose()?;
    want.child_values().try_for_each(refuse_malformed_holes)
}

impl<'de> Deserialize<'de> for Assertion {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Value::deserialize(from)? {
            Value::Object(keys) => Self::of(keys).map_err(D::Error::custom),
            _ => {
                Err(D::Error::custom("an assertion is a table, such as { got = \"/a\", want = 1 }"))
            }
        }
    }
}

#[test]
fn a_hole_may_convert_its_text() {
    let filled = |hole: &str, value: &str| {
        let (_, conversion) = StepPart::of_hole(hole).unwrap().unwrap();
        conversion.apply(&value.parse().unwrap()).to_string()
    };
    assert_eq!(filled("{rows|typed}", r#"[{"1": "007", "b": ""}]"#), r#"[{"1":7,"b":null}]"#);
    assert_eq!(filled("{0|split |}", r#""a | b""#), r#"["a","b"]"#);
    assert_eq!(StepPart::of_hole("{a: 1}"), Ok(None));
    assert!(StepPart::of_hole("{0|type}").is_err());
    assert!(StepPart::of_hole("{row}").is_err());
}
