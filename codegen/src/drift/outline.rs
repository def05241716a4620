//! The outline of a schema, which the lock stores. It has enough to tell later what the schema
//! accepted, and none of the schema's prose.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{DATA, SCHEMA_MAPS};
use conformkit_suite::Pointer;
use conformkit_suite::exact::{Map, Number, Value, escape_token};
use conformkit_suite::files::digest;

/// Each keyword of a schema by its JSON Pointer. A subschema is there as `{}`, and prose as a digest.
pub(super) type Outline = BTreeMap<String, Value>;

/// The keywords that may hold a list of subschemas.
const SCHEMA_LISTS: &[&str] = &["allOf", "anyOf", "items", "oneOf", "prefixItems"];
/// The keywords that have no bearing on validity.
pub(super) const PROSE: &[&str] = &["$comment", "default", "description", "examples", "title"];
const DIGEST_LENGTH: usize = 8;

fn short_digest(value: &Value) -> Value {
    digest(value.canonical())[..DIGEST_LENGTH].into()
}

pub(super) fn outline(schema: &Value) -> Outline {
    let mut outline = Outline::new();
    add(schema, String::new(), &mut outline);
    outline
}

/// Adds the subschema at `pointer`, and everything in it, to `outline`.
fn add(schema: &Value, pointer: String, outline: &mut Outline) {
    let Some(keywords) = schema.as_object() else {
        outline.insert(pointer, schema.clone());
        return;
    };
    for (keyword, value) in keywords {
        let keyword = keyword.as_str();
        let here = format!("{pointer}/{}", escape_token(keyword));
        let holds_schemas = match value {
            Value::Object(_) => SCHEMA_MAPS.contains(&keyword),
            Value::Array(_) => SCHEMA_LISTS.contains(&keyword),
            _ => false,
        };
        if holds_schemas {
            for (token, child) in value.children() {
                add(child, format!("{here}/{}", escape_token(&token)), outline);
            }
        } else if PROSE.contains(&keyword) {
            outline.insert(here, short_digest(value));
        } else if DATA.contains(&keyword) {
            outline.insert(here, value.clone());
        } else {
            // A reference may lead into an object under any keyword.
            add(value, here, outline);
        }
    }
    outline.insert(pointer, Value::Object(Map::default()));
}

/// Upgrades an outline from a lock of 0.1.0, which has a digest in place of every object that is
/// not under a known keyword. Where the `current` schema still has that object, it is filled in.
pub(super) fn without_digests(old: &Outline, current: &Value) -> Outline {
    let current_outline = outline(current);
    let mut upgraded = old.clone();
    for (pointer, stored) in old.iter().filter(|(pointer, _)| !is_prose(old, pointer)) {
        let value = pointer.parse::<Pointer>().ok().and_then(|pointer| pointer.get(current));
        let is_digest_of_value = value
            .is_some_and(|value| value.as_object().is_some() && short_digest(value) == *stored);
        if !is_digest_of_value {
            continue;
        }

        for (inner, value) in current_outline.range(pointer.clone()..) {
            let Some(rest) = inner.strip_prefix(pointer) else { break };
            if rest.is_empty() || rest.starts_with('/') {
                upgraded.insert(inner.clone(), value.clone());
            }
        }
    }
    upgraded
}

pub(super) fn is_schema(outline: &Outline, pointer: &str) -> bool {
    outline.get(pointer).is_some_and(|value| value.as_object().is_some())
}

/// The keyword that `pointer` ends in, if it does not end in the name or index of a subschema.
pub(super) fn keyword<'a>(outline: &Outline, pointer: &'a str) -> Option<&'a str> {
    pointer.rsplit_once('/').filter(|(parent, _)| is_schema(outline, parent)).map(|(_, last)| last)
}

fn is_prose(outline: &Outline, pointer: &str) -> bool {
    keyword(outline, pointer).is_some_and(|keyword| PROSE.contains(&keyword))
}

/// The pointers at which two outlines differ, in order.
pub(super) fn differences<'a>(
    old: &'a Outline,
    new: &'a Outline,
) -> impl Iterator<Item = &'a String> {
    let pointers: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    pointers.into_iter().filter(|pointer| old.get(*pointer) != new.get(*pointer))
}

/// Whether `value` has a number that `serde_json` would round.
pub(super) fn has_inexact_number(value: &Value) -> bool {
    value.as_number().is_some_and(|number| Number::from(&number.to_serde()) != *number)
        || value.child_values().any(has_inexact_number)
}

/// The pointers at which two outlines differ, prose aside.
pub(super) fn real_differences<'a>(
    old: &'a Outline,
    new: &'a Outline,
) -> impl Iterator<Item = &'a String> {
    differences(old, new).filter(|pointer| !is_prose(old, pointer) && !is_prose(new, pointer))
}

/// Whether a comparison, which works on `f64`, would see the schema as it is.
pub(super) fn has_only_exact_numbers(outline: &Outline) -> bool {
    !outline.values().any(has_inexact_number)
}

/// Whether `value`, from a lock of 0.1.0, may be the digest of an object.
pub(super) fn may_be_digest(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        text.len() == DIGEST_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// The schema that `outline` was made from, without its prose. It is null if the outline is damaged.
pub(super) fn restore(outline: &Outline) -> Value {
    let mut schema = Value::Null;
    // A subschema sorts before everything in it, so its `{}` overwrites none of its keywords.
    for (pointer, value) in outline.iter().filter(|(pointer, _)| !is_prose(outline, pointer)) {
        let pointer = pointer.parse::<Pointer>().unwrap_or_default();
        match make_slot(&mut schema, pointer.tokens(), outline.len()) {
            Some(slot) => *slot = value.clone(),
            None => return Value::Null,
        }
    }
    schema
}

/// The value at `tokens` in `schema`, for which objects and lists are made on the way. No list
/// grows past `max_items`, whatever index a damaged lock has.
fn make_slot<'a>(
    schema: &'a mut Value,
    tokens: &[String],
    max_items: usize,
) -> Option<&'a mut Value> {
    let mut slot = schema;
    let mut previous_token = "";
    for token in tokens {
        if *slot == Value::Null {
            let is_list = SCHEMA_LISTS.contains(&previous_token);
            *slot = if is_list { Value::Array(Vec::new()) } else { Value::Object(Map::default()) };
        }
        slot = match (slot, token.parse::<usize>()) {
            (Value::Array(items), Ok(index)) if index < max_items => {
                items.resize(items.len().max(index + 1), Value::Null);
                &mut items[index]
            }
            (Value::Object(members), _) => members.entry(token.clone()).or_default(),
            _ => return None,
        };
        previous_token = token;
    }
    Some(slot)
}

#[test]
fn a_schema_comes_back_from_its_outline_without_its_prose() {
    let branches: Vec<String> =
        (0..12).map(|index| format!(r#"{{"const": {{"n": {index}}}}}"#)).collect();
    let branches = branches.join(",");
    let with = |prose: &str| {
        let text = format!(
            r#"{{{prose} "oneOf": [{branches}], "items": {{"items": [true, {{}}]}}, "dependentRequired": {{"a": ["b"]}},
            "properties": {{"title": {{{prose} "type": "string"}}, "items": {{"properties": {{"0": false}}}}, "a/b": true}},
            "components": {{"pet": {{{prose} "enum": [{{"title": "data"}}]}}}}}}"#
        );
        text.parse::<Value>().unwrap()
    };
    assert_eq!(restore(&outline(&with(r#""title": "T", "default": {"x": 1},"#))), with(""));
}
