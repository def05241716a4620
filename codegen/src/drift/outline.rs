//! A schema as the lock has it: enough to tell what it accepted, and none of its prose.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{DATA, SCHEMA_MAPS};
use conformkit_suite::Pointer;
use conformkit_suite::exact::{Map, Number, Value, escape_token};
use conformkit_suite::files::digest;

/// Each keyword of a schema by its JSON Pointer. A subschema is there as `{}`, and prose as a digest.
pub(super) type Outline = BTreeMap<String, Value>;

const SCHEMA_LISTS: &[&str] = &["allOf", "anyOf", "items", "oneOf", "prefixItems"];
const PROSE: &[&str] = &["$comment", "default", "description", "examples", "title"];

fn short_digest(value: &Value) -> Value {
    digest(value.canonical())[..8].into()
}

pub(super) fn outline(schema: &Value) -> Outline {
    let mut outline = Outline::new();
    add(schema, String::new(), &mut outline);
    outline
}

fn add(schema: &Value, pointer: String, outline: &mut Outline) {
    let Some(keywords) = schema.as_object() else {
        outline.insert(pointer, schema.clone());
        return;
    };
    for (keyword, value) in keywords {
        let (keyword, here) = (keyword.as_str(), format!("{pointer}/{}", escape_token(keyword)));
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

/// `old`, with what `current` still has in place of the digests of it. The locks of 0.1.0 have a
/// digest for every object that is not under a known keyword.
pub(super) fn without_digests(old: &Outline, current: &Value) -> Outline {
    let (mut known, now) = (old.clone(), outline(current));
    for (pointer, stored) in old.iter().filter(|(pointer, _)| !is_prose(old, pointer)) {
        let value = pointer.parse::<Pointer>().ok().and_then(|pointer| pointer.get(current));
        if value.is_some_and(|value| value.as_object().is_some() && short_digest(value) == *stored)
        {
            let is_within = |inner: &str| {
                inner
                    .strip_prefix(pointer)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            let from =
                now.range(pointer.clone()..).take_while(|(inner, _)| inner.starts_with(pointer));
            known.extend(
                from.filter(|(inner, _)| is_within(inner))
                    .map(|(inner, value)| (inner.clone(), value.clone())),
            );
        }
    }
    known
}

fn is_schema(outline: &Outline, pointer: &str) -> bool {
    outline.get(pointer).is_some_and(|value| value.as_object().is_some())
}

/// The keyword that `pointer` ends in, if it does not end in the name or index of a subschema.
fn keyword<'a>(outline: &Outline, pointer: &'a str) -> Option<&'a str> {
    pointer.rsplit_once('/').filter(|(parent, _)| is_schema(outline, parent)).map(|(_, last)| last)
}

fn is_prose(outline: &Outline, pointer: &str) -> bool {
    keyword(outline, pointer).is_some_and(|keyword| PROSE.contains(&keyword))
}

/// The pointers at which the two differ, in order.
pub(super) fn differences<'a>(
    old: &'a Outline,
    new: &'a Outline,
) -> impl Iterator<Item = &'a String> {
    let all = BTreeSet::from_iter(old.keys().chain(new.keys()));
    all.into_iter().filter(|pointer| old.get(*pointer) != new.get(*pointer))
}

fn has_inexact_number(value: &Value) -> bool {
    value.as_number().is_some_and(|number| Number::from(&number.to_serde()) != *number)
        || value.child_values().any(has_inexact_number)
}

/// The keywords at which the two differ, prose aside.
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
    value
        .as_str()
        .is_some_and(|text| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The schema that `outline` was made from, less its prose.
pub(super) fn restore(outline: &Outline) -> Value {
    let mut schema = Value::Null;
    // A subschema sorts before all that is in it.
    for (pointer, value) in outline.iter().filter(|(pointer, _)| !is_prose(outline, pointer)) {
        let (mut place, mut last) = (&mut schema, "");
        let tokens = pointer.parse::<Pointer>().unwrap_or_default();
        for token in tokens.tokens() {
            if *place == Value::Null {
                let is_list = SCHEMA_LISTS.contains(&last);
                *place =
                    if is_list { Value::Array(Vec::new()) } else { Value::Object(Map::default()) };
            }
            place = match (place, token.parse::<usize>()) {
                (Value::Array(items), Ok(index)) if index < outline.len() => {
                    items.resize(items.len().max(index + 1), Value::Null);
                    &mut items[index]
                }
                (Value::Object(members), _) => members.entry(token.clone()).or_default(),
                _ => return Value::Null,
            };
            last = token;
        }
        *place = value.clone();
    }
    schema
}

/// One line for each change from `old` to `new`.
pub(super) fn describe(old: &Outline, new: &Outline) -> Vec<String> {
    let (mut lines, mut whole) = (Vec::new(), BTreeSet::new());
    for pointer in differences(old, new) {
        if pointer.match_indices('/').any(|(end, _)| whole.contains(&pointer[..end])) {
            continue;
        }
        whole.insert(pointer.as_str());
        let keyword = keyword(old, pointer).or(keyword(new, pointer)).unwrap_or_default();
        let is_subschema =
            !DATA.contains(&keyword) && (is_schema(old, pointer) || is_schema(new, pointer));
        let show = |value: Option<&Value>| match value {
            None => "absent".to_owned(),
            Some(Value::Object(_)) if is_subschema => "a subschema".to_owned(),
            // The lock spells 0.5 as 5e-1.
            Some(value) if !has_inexact_number(value) => value.to_serde().to_string(),
            Some(value) => value.to_string(),
        };
        let is_opaque = is_subschema || PROSE.contains(&keyword);
        let what = match (old.get(pointer), new.get(pointer)) {
            (None, _) if is_opaque => "added".to_owned(),
            (_, None) if is_opaque => "removed".to_owned(),
            _ if PROSE.contains(&keyword) => "changed".to_owned(),
            (Some(Value::Array(before)), Some(Value::Array(after))) if keyword != "const" => {
                list_change(before, after)
            }
            (before, after) => format!("was {}, is {}", show(before), show(after)),
        };
        lines.push(format!("{pointer}: {what}"));
    }
    lines
}

fn list_change(before: &[Value], after: &[Value]) -> String {
    let only_in = |list: &[Value], other: &[Value], how: &str| {
        let other = std::collections::HashSet::<&Value>::from_iter(other);
        let items =
            Vec::from_iter(list.iter().filter(|item| !other.contains(item)).map(Value::to_string));
        (!items.is_empty()).then(|| format!("{} {how}", items.join(", ")))
    };
    let parts = Vec::from_iter(
        only_in(after, before, "added").into_iter().chain(only_in(before, after, "removed")),
    );
    if parts.is_empty() { "reordered".to_owned() } else { parts.join("; ") }
}

#[test]
fn a_schema_comes_back_from_its_outline_without_its_prose() {
    let branches =
        Vec::from_iter((0..12).map(|index| format!(r#"{{"const": {{"n": {index}}}}}"#))).join(",");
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
