//! The keywords that compare numbers, in place of `jsonschema`'s own, which round to an `f64`.

use jsonschema::{Keyword, ValidationError};

use super::super::{Json, Number, Tape, Value};
use super::representation::OnTape;

/// These are always replaced, as a document may hold a long number.
pub const BOUNDS: [&str; 5] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
/// These are replaced where the schema has a long number in one of them.
pub const CONSTANTS: [&str; 2] = ["const", "enum"];

enum Rule {
    Bound { limit: Number, holds: fn(&Number, &Number) -> bool, otherwise: &'static str },
    Among(Vec<Value>),
    Nothing,
}

/// The check for `keyword`, whose exact `value` is given, in the schema `parent`.
pub(super) fn compile(
    keyword: &str,
    value: Value,
    parent: &serde_json::Map<String, serde_json::Value>,
) -> Box<dyn for<'a> Keyword<'a, OnTape>> {
    let limit = match (keyword, value) {
        ("const", value) => return Box::new(Rule::Among(vec![value])),
        ("enum", Value::Array(values)) => return Box::new(Rule::Among(values)),
        (_, Value::Number(limit)) => limit,
        _ => return Box::new(Rule::Nothing),
    };
    // In draft 4, the exclusive keywords are flags beside the bounds.
    let flag = |name: &str| parent.get(name).is_some_and(|flag| flag == true);
    let (holds, otherwise): (fn(&Number, &Number) -> bool, _) = match keyword {
        "minimum" if !flag("exclusiveMinimum") => (Number::ge, "less than the minimum of"),
        "maximum" if !flag("exclusiveMaximum") => (Number::le, "greater than the maximum of"),
        "minimum" | "exclusiveMinimum" => (Number::gt, "less than or equal to the minimum of"),
        "maximum" | "exclusiveMaximum" => (Number::lt, "greater than or equal to the maximum of"),
        _ => (Number::is_multiple_of, "not a multiple of"),
    };
    Box::new(Rule::Bound { limit, holds, otherwise })
}

impl<'a> Keyword<'a, OnTape> for Rule {
    fn is_valid(&self, json: Json<'a>) -> bool {
        match self {
            Self::Bound { limit, holds, .. } => {
                json.number().is_none_or(|found| holds(found, limit))
            }
            Self::Among(values) => values.iter().any(|value| Tape::of(value).root() == json),
            Self::Nothing => true,
        }
    }

    fn validate(&self, json: Json<'a>) -> Result<(), ValidationError<'a>> {
        let message = match self {
            Self::Bound { limit, otherwise, .. } if !self.is_valid(json) => {
                format!("{} is {otherwise} {limit}", json.to_value())
            }
            Self::Among(values) if !self.is_valid(json) => {
                format!("the value is not one of {}", Value::Array(values.clone()))
            }
            _ => return Ok(()),
        };
        Err(ValidationError::custom(message))
    }
}
