//! Normalises a value before it is compared, by taking out what its check ignores.

use std::borrow::Cow;

use conformkit_suite::config::{Check, Compare, Numbers};

use crate::{Number, Value};

/// Applies the options `ignore`, `ignore_case` and `numbers = "float"` to `value`. The value is
/// copied only if one of them is set.
pub(super) fn prepared<'a>(check: &Check, value: &'a Value) -> Cow<'a, Value> {
    let mut value = Cow::Borrowed(value);
    for pointer in &check.ignore {
        remove(value.to_mut(), pointer.tokens());
    }

    // In lower case, a pattern's `\D` would mean something else. Patterns are compiled to ignore
    // case instead.
    let has_patterns = check.compare == Compare::Pattern || check.items == Compare::Pattern;
    if check.ignore_case && !has_patterns {
        edit_scalars(value.to_mut(), lower_case);
    }

    if check.numbers == Numbers::Float {
        edit_scalars(value.to_mut(), round_to_float);
    }
    value
}

/// Removes the members that `tokens` lead to, where `*` stands for every item or member. An
/// item of a list becomes null instead, so that the items after it keep their positions.
fn remove(value: &mut Value, tokens: &[String]) {
    match (value, tokens) {
        (Value::Object(members), [last]) => members.retain(|name, _| name != last && last != "*"),
        (Value::Object(members), [first, rest @ ..]) if first == "*" => {
            members.values_mut().for_each(|member| remove(member, rest))
        }
        (Value::Array(items), [first, rest @ ..]) if first == "*" => {
            items.iter_mut().for_each(|item| remove(item, rest))
        }
        (value, [first, rest @ ..]) => {
            if let Some(child) = value.get_mut(first) {
                remove(child, rest);
            }
        }
        (value, []) => *value = Value::Null,
    }
}

/// Applies `edit` to each scalar in `value`, at any depth.
fn edit_scalars(value: &mut Value, edit: fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| edit_scalars(item, edit)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| edit_scalars(member, edit))
        }
        scalar => edit(scalar),
    }
}

fn lower_case(scalar: &mut Value) {
    if let Value::String(text) = scalar {
        // Greek has two lower-case sigmas, and `to_lowercase` picks one by its place in the word.
        *text = text.to_lowercase().replace('ς', "σ");
    }
}

/// Replaces a number with the nearest `f64`. A number that is too large keeps its exact value, and
/// one that is already a float keeps its spelling.
fn round_to_float(scalar: &mut Value) {
    if let Value::Number(number) = scalar
        && let Some(nearest) = Number::from_f64(number.as_f64())
        && nearest != *number
    {
        *number = nearest;
    }
}

/// Writes `value` as a text that is the same for all values which differ only in the order of their
/// items and members.
pub fn in_any_order(value: &Value) -> String {
    let mut parts: Vec<String> = match value {
        Value::Array(items) => items.iter().map(in_any_order).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| format!("{name:?}:{}", in_any_order(member)))
            .collect(),
        scalar => return scalar.canonical(),
    };
    parts.sort_unstable();
    let parts = parts.join(",");
    if value.as_array().is_some() { format!("[{parts}]") } else { format!("{{{parts}}}") }
}

#[test]
fn only_order_and_spelling_are_left_out_of_the_orderless_text() {
    let text = |json: &str| in_any_order(&crate::testing::json(json));
    assert_eq!(text(r#"{"b": [2, 1.0], "a": {}}"#), text(r#"{"a": {}, "b": [1, 2]}"#));
    assert_ne!(text("[1, 1]"), text("[1]"));
    assert_ne!(text("[]"), text("{}"));
}
