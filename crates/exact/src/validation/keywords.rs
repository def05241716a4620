//! Exact versions of the keywords that compare numbers. They replace those of `jsonschema`, which
//! round each number to an `f64`.

use jsonschema::{Keyword, ValidationError};

use super::super::{Json, Number, Tape, Value};
use super::representation::OnTape;

/// The keywords that bound a number. They are always replaced, as any document may hold a long number.
pub const BOUNDS: [&str; 5] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
/// The keywords that list values. They are replaced only if the schema has a long number in one.
pub const CONSTANTS: [&str; 2] = ["const", "enum"];

/// What one keyword requires of a value.
enum Rule {
    /// A number must stand in some relation to `limit`. Values of other types pass.
    Bound {
        limit: Number,
        holds: fn(&Number, &Number) -> bool,
        /// The words between the number and the limit in an error message.
        complaint: &'static str,
    },
    /// The value must be one of these.
    Among(Vec<Value>),
    /// Any value passes. This is for a keyword with no number, such as a flag of draft 4.
    Always,
}

/// Makes the check for `keyword`, given its exact `value` and the schema `parent` that it stands in.
pub(super) fn compile(
    keyword: &str,
    value: Value,
    parent: &serde_json::Map<String, serde_json::Value>,
) -> Box<dyn for<'a> Keyword<'a, OnTape>> {
    let limit = match (keyword, value) {
        ("const", value) => return Box::new(Rule::Among(vec![value])),
        ("enum", Value::Array(values)) => return Box::new(Rule::Among(values)),
        (_, Value::Number(limit)) => limit,
        _ => return Box::new(Rule::Always),
    };

    // In draft 4, the exclusive keywords are flags beside the bounds.
    let flag = |name: &str| parent.get(name).is_some_and(|flag| flag == true);
    let (holds, complaint): (fn(&Number, &Number) -> bool, _) = match keyword {
        "minimum" if !flag("exclusiveMinimum") => (Number::ge, "less than the minimum of"),
        "maximum" if !flag("exclusiveMaximum") => (Number::le, "greater than the maximum of"),
        "minimum" | "exclusiveMinimum" => (Number::gt, "less than or equal to the minimum of"),
        "maximum" | "exclusiveMaximum" => (Number::lt, "greater than or equal to the maximum of"),
        _ => (Number::is_multiple_of, "not a multiple of"),
    };
    Box::new(Rule::Bound { limit, holds, complaint })
}

impl<'a> Keyword<'a, OnTape> for Rule {
    fn is_valid(&self, json: Json<'a>) -> bool {
        match self {
            Self::Bound { limit, holds, .. } => {
                json.number().is_none_or(|number| holds(number, limit))
            }
            Self::Among(values) => values.iter().any(|value| Tape::of(value).root() == json),
            Self::Always => true,
        }
    }

    fn validate(&self, json: Json<'a>) -> Result<(), ValidationError<'a>> {
        let message = match self {
            Self::Bound { limit, complaint, .. } if !self.is_valid(json) => {
                format!("{} is {complaint} {limit}", json.to_value())
            }
            Self::Among(values) if !self.is_valid(json) => {
                format!("the value is not one of {}", Value::Array(values.clone()))
            }
            _ => return Ok(()),
        };
        Err(ValidationError::custom(message))
    }
}
