//! Finding the subschemas of a document as it is written, without following references.

use conformkit_exact::{Map, Value, escape_token};

/// Keywords whose members are schemas, under names of the author's own.
pub const SCHEMA_MAPS: &[&str] = &[
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];
/// Keywords whose values are data, however much like a schema they look.
pub const DATA: &[&str] =
    &["$vocabulary", "const", "default", "dependentRequired", "enum", "examples"];

/// Shows `visit` each subschema, outermost first, with what it returned for the one around it.
/// A reference may lead anywhere, so an object under an unknown keyword counts too.
pub(crate) fn edit_each<S>(
    value: &mut Value,
    around: &S,
    visit: &mut impl FnMut(&mut Map, &S) -> S,
) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| edit_each(item, around, visit)),
        Value::Object(schema) => {
            let own = visit(schema, around);
            for (keyword, value) in schema {
                match value {
                    Value::Object(named) if SCHEMA_MAPS.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|schema| edit_each(schema, &own, visit));
                    }
                    _ if DATA.contains(&keyword.as_str()) => {}
                    _ => edit_each(value, &own, visit),
                }
            }
        }
        _ => {}
    }
}

/// Adds the JSON Pointer of each entry of a `$defs` or `definitions`, at any depth.
pub(crate) fn find_definitions(value: &Value, pointer: &str, found: &mut Vec<String>) {
    for (keyword, inner) in value.children().filter(|(keyword, _)| !DATA.contains(&&**keyword)) {
        let here = format!("{pointer}/{}", escape_token(&keyword));
        let Some(named) = inner.as_object().filter(|_| SCHEMA_MAPS.contains(&&*keyword)) else {
            find_definitions(inner, &here, found);
            continue;
        };
        for (name, schema) in named {
            let here = format!("{here}/{}", escape_token(name));
            let is_schema = matches!(schema, Value::Object(_) | Value::Bool(_));
            if is_schema && matches!(&*keyword, "$defs" | "definitions") {
                found.push(here.clone());
            }
            find_definitions(schema, &here, found);
        }
    }
}
