//! Describes, keyword by keyword, how one outline of a schema differs from another.

use std::collections::{BTreeSet, HashSet};

use conformkit_schemas::DATA;
use conformkit_suite::exact::Value;

use super::outline::{Outline, PROSE, differences, has_inexact_number, is_schema, keyword};

/// One line for each change from `old` to `new`. A subschema that was added or removed gets one
/// line, and its keywords get none.
pub(super) fn describe_edits(old: &Outline, new: &Outline) -> Vec<String> {
    let mut lines = Vec::new();
    let mut described = BTreeSet::new();
    for pointer in differences(old, new) {
        let mut ancestors = pointer.match_indices('/').map(|(end, _)| &pointer[..end]);
        if !ancestors.any(|ancestor| described.contains(ancestor)) {
            described.insert(pointer.as_str());
            lines.push(format!("{pointer}: {}", describe_edit(old, new, pointer)));
        }
    }
    lines
}

/// What happened to the value at `pointer`.
fn describe_edit(old: &Outline, new: &Outline, pointer: &str) -> String {
    let keyword = keyword(old, pointer).or(keyword(new, pointer)).unwrap_or_default();
    let is_prose = PROSE.contains(&keyword);
    let is_subschema =
        !DATA.contains(&keyword) && (is_schema(old, pointer) || is_schema(new, pointer));

    let show = |value: Option<&Value>| match value {
        None => "absent".to_owned(),
        Some(Value::Object(_)) if is_subschema => "a subschema".to_owned(),
        // The lock spells 0.5 as 5e-1, and `serde_json` spells it as people do.
        Some(value) if !has_inexact_number(value) => value.to_serde().to_string(),
        Some(value) => value.to_string(),
    };
    match (old.get(pointer), new.get(pointer)) {
        (None, _) if is_subschema || is_prose => "added".to_owned(),
        (_, None) if is_subschema || is_prose => "removed".to_owned(),
        _ if is_prose => "changed".to_owned(),
        (Some(Value::Array(before)), Some(Value::Array(after))) if keyword != "const" => {
            describe_list_edit(before, after)
        }
        (before, after) => format!("was {}, is {}", show(before), show(after)),
    }
}

/// What happened to a list such as `enum` or `required`.
fn describe_list_edit(before: &[Value], after: &[Value]) -> String {
    let added = missing_from(before, after);
    let removed = missing_from(after, before);
    match (added.is_empty(), removed.is_empty()) {
        (true, true) => "reordered".to_owned(),
        (false, true) => format!("{added} added"),
        (true, false) => format!("{removed} removed"),
        (false, false) => format!("{added} added; {removed} removed"),
    }
}

/// Those of `items` that `list` lacks, separated by commas.
fn missing_from(list: &[Value], items: &[Value]) -> String {
    let list: HashSet<&Value> = list.iter().collect();
    let missing: Vec<String> =
        items.iter().filter(|item| !list.contains(item)).map(Value::to_string).collect();
    missing.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drift::outline::outline;

    fn edits(old: &str, new: &str) -> Vec<String> {
        describe_edits(&outline(&old.parse().unwrap()), &outline(&new.parse().unwrap()))
    }

    #[test]
    fn a_new_subschema_gets_one_line() {
        let new = r#"{"properties": {"a": {"type": "string", "minLength": 1}}}"#;
        assert_eq!(edits("{}", new), ["/properties/a: added"]);
    }

    #[test]
    fn a_value_is_shown_and_prose_is_not() {
        let lines = edits(r#"{"minimum": 0.5, "title": "A"}"#, r#"{"title": "B"}"#);
        assert_eq!(lines, ["/minimum: was 0.5, is absent", "/title: changed"]);
    }

    #[test]
    fn a_list_is_compared_by_its_items_unless_it_is_a_constant() {
        let old = r#"{"const": [1], "enum": ["a", "b"], "required": ["x", "y"]}"#;
        let new = r#"{"const": [2], "enum": ["b", "c"], "required": ["y", "x"]}"#;
        let expected =
            ["/const: was [1], is [2]", r#"/enum: "c" added; "a" removed"#, "/required: reordered"];
        assert_eq!(edits(old, new), expected);
    }
}
