//! The entries of `assertions`: checks whose wanted values come from the parts of a `Then` step.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{Check, migration};
use crate::document::decimal_literal;
use crate::exact::{Map, Value};
use crate::spelling;

/// The keys of a check that an assertion may have too, besides `want`.
const CHECK_OPTIONS: [&str; 9] = [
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
    /// The wanted value. A string in it, at any depth, may be a hole such as `"{0}"`, which is
    /// filled from the step.
    pub want: Value,
    /// How the wanted value is compared with the output. A token of `got` may be a hole too.
    pub check: Check,
}

/// The part of a step that fills a hole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepPart {
    /// `{0}`, `{1}` and so on: the values that the step's phrase captures, followed by its
    /// literals.
    Argument(usize),
    /// `{text}`: the step's doc string.
    Text,
    /// `{table}`: each row of the step's table, as a list of cells.
    Table,
    /// `{header}`: the first row of the table.
    Header,
    /// `{rows}`: each later row, as an object whose names come from the first row.
    Rows,
}

/// How the text that fills a hole is converted. This is written after a `|`, as in `{0|typed}`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion<'a> {
    /// The text stays as it is.
    None,
    /// `typed`: the text becomes the number, flag or other JSON value that it spells.
    Typed,
    /// `split SEPARATOR`: the text becomes the list of its pieces.
    Split(&'a str),
}

/// The parts that a hole names by a word.
const NAMED_PARTS: [(&str, StepPart); 4] = [
    ("text", StepPart::Text),
    ("table", StepPart::Table),
    ("header", StepPart::Header),
    ("rows", StepPart::Rows),
];

impl StepPart {
    /// Parses `text` as a hole. Returns `None` if it is ordinary text, which may have braces too,
    /// and an error if it looks like a misspelt hole.
    pub fn of_hole(text: &str) -> Result<Option<(Self, Conversion<'_>)>, String> {
        let Some(inside) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return Ok(None);
        };
        let (name, conversion) = inside.split_once('|').unwrap_or((inside, ""));

        if let Some(part) = Self::named(name) {
            return Ok(Some((part, Conversion::named(conversion)?)));
        }
        match spelling::meant(name, NAMED_PARTS.iter().map(|(word, _)| *word)) {
            Some(meant) => Err(format!("{text} is no hole; did you mean {{{meant}}}?")),
            None => Ok(None),
        }
    }

    fn named(name: &str) -> Option<Self> {
        if let Ok(index) = name.parse() {
            return Some(Self::Argument(index));
        }
        NAMED_PARTS.iter().find(|(word, _)| *word == name).map(|(_, part)| *part)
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

    /// Converts each string in `value`, at any depth.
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

/// Reads `text` as JSON other than a string, or as a number such as `007` or `.5`. Empty text is
/// `null`, and any other text stays as it is.
fn typed(text: &str) -> Value {
    if text.is_empty() {
        return Value::Null;
    }
    let json = decimal_literal(text).unwrap_or_else(|| text.to_owned());
    match json.parse() {
        Ok(Value::String(_)) | Err(_) => text.into(),
        Ok(value) => value,
    }
}

impl Assertion {
    /// Reads one assertion from the `keys` of its table.
    fn parse(mut keys: Map) -> Result<Self, String> {
        let want = take_want(&mut keys)?;
        refuse_malformed_holes(&want)?;

        if let Some(key) = keys.keys().find(|key| !CHECK_OPTIONS.contains(&key.as_str())) {
            let options = CHECK_OPTIONS.join(", ");
            return Err(format!("an assertion has no `{key}`; it has want, {options}"));
        }
        if !keys.contains_key("got") {
            return Err("an assertion needs `got`, a pointer into the output".to_owned());
        }

        // The other keys are read as a check. A check needs a `want`, which is not used here.
        keys.insert("want".to_owned(), "".into());
        let check: Check = serde_json::from_value(Value::Object(keys).to_serde())
            .map_err(|error| error.to_string())?;
        check.validate()?;
        Ok(Self { want, check })
    }
}

/// Removes `want` from `keys`, and folds into it the conversion that old configs give as a key.
fn take_want(keys: &mut Map) -> Result<Value, String> {
    let want = keys.shift_remove("want").unwrap_or_default();
    let Some(conversion) = migration::take_conversion(keys)? else { return Ok(want) };
    let Some(text) = want.as_str() else { return Ok(want) };

    if StepPart::of_hole(text)?.is_some() {
        Ok(format!("{}|{conversion}}}", text.trim_end_matches('}')).into())
    } else {
        Ok(Conversion::named(&conversion)?.apply(&want))
    }
}

fn refuse_malformed_holes(want: &Value) -> Result<(), String> {
    if let Some(text) = want.as_str() {
        StepPart::of_hole(text)?;
    }
    want.child_values().try_for_each(refuse_malformed_holes)
}

impl<'de> Deserialize<'de> for Assertion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Object(keys) => Self::parse(keys).map_err(D::Error::custom),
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
