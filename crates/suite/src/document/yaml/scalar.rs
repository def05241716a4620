//! Gives a YAML scalar its type, by its tag or else by the rules of the core schema.

use num_bigint::BigUint;
use saphyr_parser::{ScalarStyle, Tag};

use super::{core_type, error_on_line};
use crate::document::decimal_literal;
use crate::exact::{self, ParseError, ParseErrorKind, Value};
use crate::limits::MAX_RADIX_DIGITS;

/// Makes a value of the scalar `text`. `line` is where the scalar stands, for errors.
pub(super) fn read(
    text: &str,
    style: ScalarStyle,
    tag: Option<&Tag>,
    line: u32,
) -> Result<Value, ParseError> {
    let tagged_type = core_type(tag);
    let may_be_other_than_text = match tag {
        Some(_) => matches!(tagged_type, Some("null" | "bool" | "int" | "float")),
        None => style == ScalarStyle::Plain,
    };
    let value = if may_be_other_than_text { resolve(text, line)? } else { text.into() };

    if let Some(tagged_type) = tagged_type
        && !is_of_type(&value, tagged_type)
    {
        let message = format!("{text:?} is not of its tag !!{tagged_type}");
        return Err(error_on_line(ParseErrorKind::Syntax, message, line));
    }
    Ok(value)
}

fn is_of_type(value: &Value, core_type: &str) -> bool {
    match (core_type, value) {
        ("int", Value::Number(number)) => !number.to_string().contains(['.', 'e', 'E']),
        ("float", Value::Number(_)) | ("bool", Value::Bool(_)) | ("null", Value::Null) => true,
        ("str", _) => true,
        _ => false,
    }
}

/// Reads `text` as null, a flag or a number if it spells one, and otherwise as a string.
fn resolve(text: &str, line: u32) -> Result<Value, ParseError> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_infinite = matches!(unsigned, ".inf" | ".Inf" | ".INF");
    if is_infinite || matches!(text, ".nan" | ".NaN" | ".NAN") {
        let message = format!("JSON cannot hold {text}; quote it to pass it as text");
        return Err(error_on_line(ParseErrorKind::Syntax, message, line));
    }

    match text {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::Null),
        "true" | "True" | "TRUE" => Ok(true.into()),
        "false" | "False" | "FALSE" => Ok(false.into()),
        _ => match number_literal(text, line)? {
            Some(literal) => exact::parse(&literal)
                .map_err(|error| error_on_line(error.kind, error.message, line)),
            None => Ok(text.into()),
        },
    }
}

/// The JSON spelling of a number such as `0x1F`, `0o17` or `.5`, or `None` if `text` is no number.
fn number_literal(text: &str, line: u32) -> Result<Option<String>, ParseError> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        _ => return Ok(decimal_literal(text)),
    };
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Ok(None);
    }
    if digits.len() > MAX_RADIX_DIGITS {
        let message = format!(
            "the integer has more digits than the limit of {MAX_RADIX_DIGITS}; quote it to pass it as text"
        );
        return Err(error_on_line(ParseErrorKind::Limit, message, line));
    }
    Ok(BigUint::parse_bytes(digits.as_bytes(), radix).map(|integer| integer.to_string()))
}
