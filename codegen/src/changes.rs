//! What changed in a schema, and what the change can break.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::exact::{Value, escape_token};
use conformkit_suite::files::digest;
use conformkit_suite::schemas::ANNOTATIONS;

/// Each keyword of a schema by its JSON Pointer. A subschema is there as `{}`, and prose as a
/// digest, so the lock says what changed without being a second copy of the schema.
pub(crate) type Outline = BTreeMap<String, Value>;

const SCHEMA_MAPS: &[&str] = &[
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];
const SUBSCHEMAS: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const PROSE: &[&str] = &["$comment", "default", "description", "examples", "title"];

pub(crate) fn outline(schema: &Value) -> Outline {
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
        let here = format!("{pointer}/{}", escape_token(keyword));
        match value {
            Value::Object(members) if SCHEMA_MAPS.contains(&keyword.as_str()) => {
                members.iter().for_each(|(name, member)| {
                    add(member, format!("{here}/{}", escape_token(name)), outline)
                });
            }
            Value::Array(items) if SUBSCHEMAS.contains(&keyword.as_str()) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| add(item, format!("{here}/{index}"), outline));
            }
            _ if SUBSCHEMAS.contains(&keyword.as_str()) => add(value, here, outline),
            _ if PROSE.contains(&keyword.as_str()) || value.as_object().is_some() => {
                drop(outline.insert(here, digest(value.canonical())[..8].into()))
            }
            _ => drop(outline.insert(here, value.clone())),
        }
    }
    outline.insert(pointer, Value::Object(Default::default()));
}

/// Whether a change can make valid fixtures invalid, and whether it can stop code compiling.
#[derive(Clone, Copy)]
struct Risk {
    fixtures: bool,
    code: bool,
}

const BOTH: Risk = Risk { fixtures: true, code: true };

/// One line for each change from `old` to `new`.
pub(crate) fn describe(old: &Outline, new: &Outline) -> Vec<String> {
    let is_schema = |pointer: &str| {
        [old, new]
            .iter()
            .any(|outline| outline.get(pointer).is_some_and(|value| value.as_object().is_some()))
    };
    let mut lines = Vec::new();
    let mut replaced: Vec<&str> = Vec::new();
    for pointer in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (old.get(pointer), new.get(pointer));
        if before == after
            || replaced
                .iter()
                .any(|whole| pointer.strip_prefix(whole).is_some_and(|rest| rest.starts_with('/')))
        {
            continue;
        }
        let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
        let (what, mut risk) = if is_schema(pointer) || !is_schema(parent) {
            replaced.push(pointer);
            let (owner, container) =
                parent.rsplit_once('/').filter(|_| !is_schema(parent)).unwrap_or_default();
            let is_closed = |outline: &Outline| {
                outline.get(&format!("{owner}/additionalProperties")) == Some(&false.into())
            };
            subschema_change(container, last, before, after, [old, new].map(is_closed))
        } else {
            keyword_change(last, before, after)
        };
        // Under these, allowing more can make a document invalid.
        risk.fixtures |= !ANNOTATIONS.contains(&last)
            && ["/not/", "/if/"].iter().any(|inverting| pointer.contains(inverting));
        let verdict = match (risk.fixtures, risk.code) {
            (true, true) => "can break fixtures and code",
            (true, false) => "can break fixtures, not code",
            (false, true) => "can break code, not fixtures",
            (false, false) => "breaks nothing",
        };
        lines.push(format!("{pointer}: {what} ({verdict})"));
    }
    lines
}

fn subschema_change(
    container: &str,
    name: &str,
    before: Option<&Value>,
    after: Option<&Value>,
    is_closed: [bool; 2],
) -> (String, Risk) {
    let (what, risk) = match (container, before, after) {
        // Struct literals and patterns must name the new field; an open object may have the member already.
        ("properties", None, _) => {
            return (
                format!("property `{name}` added"),
                Risk { fixtures: !is_closed[0], code: true },
            );
        }
        ("properties", _, None) => {
            return (
                format!("property `{name}` removed"),
                Risk { fixtures: is_closed[1], code: true },
            );
        }
        ("$defs" | "definitions", None, _) => {
            ("definition added", Risk { fixtures: false, code: false })
        }
        ("$defs" | "definitions", _, None) => {
            ("definition removed", Risk { fixtures: false, code: true })
        }
        ("anyOf", None, _) => ("branch added", Risk { fixtures: false, code: true }),
        ("anyOf" | "oneOf", _, None) => ("branch removed", BOTH),
        (_, _, Some(Value::Bool(false))) => ("now allows nothing", BOTH),
        (_, None, _) => ("added", BOTH),
        (_, Some(Value::Bool(false)), _) | ("" | "allOf", _, None) => {
            ("allows more", Risk { fixtures: false, code: true })
        }
        _ => ("replaced", BOTH),
    };
    (what.to_owned(), risk)
}

fn keyword_change(keyword: &str, before: Option<&Value>, after: Option<&Value>) -> (String, Risk) {
    let show = |value: Option<&Value>| value.map_or("absent".to_owned(), Value::to_string);
    let plain = format!("was {}, is {}", show(before), show(after));
    match (keyword, before, after) {
        ("title", ..) => {
            ("changed, which may rename a type".to_owned(), Risk { fixtures: false, code: true })
        }
        ("$schema" | "$id" | "id" | "$anchor" | "$dynamicAnchor" | "$ref" | "$dynamicRef", ..) => {
            (plain, BOTH)
        }
        _ if ANNOTATIONS.contains(&keyword) => {
            ("annotation changed".to_owned(), Risk { fixtures: false, code: false })
        }
        ("required", ..) | ("enum" | "type", Some(_), Some(_)) => {
            let [before, after] =
                [before, after].map(|list| list.map_or(&[][..], Value::one_or_many));
            let missing_from = |list: &[Value], all: &[Value]| {
                all.iter()
                    .filter(|item| !list.contains(item))
                    .map(Value::to_string)
                    .collect::<Vec<_>>()
            };
            let (added, removed) = (missing_from(before, after), missing_from(after, before));
            let parts = [(&added, "added"), (&removed, "removed")]
                .into_iter()
                .filter(|(items, _)| !items.is_empty());
            let parts: Vec<String> =
                parts.map(|(items, how)| format!("{} {how}", items.join(", "))).collect();
            let is_widened_number = removed == ["\"integer\""] && after.contains(&"number".into());
            let fixtures = if keyword == "required" {
                !added.is_empty()
            } else {
                !removed.is_empty() && !is_widened_number
            };
            (
                if parts.is_empty() { "reordered".to_owned() } else { parts.join("; ") },
                Risk { fixtures, code: !parts.is_empty() },
            )
        }
        _ => {
            let number = |value: Option<&Value>| Some(value?.as_number()?.as_f64());
            let is_loosened = after.is_none()
                || number(before).zip(number(after)).is_some_and(|(before, after)| {
                    let lowercase = keyword.to_lowercase();
                    lowercase.contains("min") && after < before
                        || lowercase.contains("max") && after > before
                });
            let shapes_the_type =
                ["type", "enum", "const"].contains(&keyword) || keyword.ends_with("imum");
            (plain, Risk { fixtures: !is_loosened, code: shapes_the_type })
        }
    }
}
