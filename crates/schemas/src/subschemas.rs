//! Finds the subschemas of a document as it is written, without following references.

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

/// Calls `visit` with each subschema, outermost first. The call also gets the state that `visit`
/// returned for the enclosing subschema, or at first `outer_state`.
///
/// A reference may lead anywhere, so an object under an unknown keyword counts as a subschema too.
pub(crate) fn edit_each<S>(
    value: &mut Value,
    outer_state: &S,
    visit: &mut impl FnMut(&mut Map, &S) -> S,
) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| edit_each(item, outer_state, visit))
        }
        Value::Object(schema) => {
            let state = visit(schema, outer_state);
            for (keyword, value) in schema {
                match value {
                    Value::Object(named) if SCHEMA_MAPS.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|schema| edit_each(schema, &state, visit));
                    }
                    _ if DATA.contains(&keyword.as_str()) => {}
                    _ => edit_each(value, &state, visit),
                }
            }
        }
        _ => {}
    }
}

/// Adds to `definitions` the JSON Pointer of each entry of a `$defs` or `definitions` within
/// `value`, at any depth. `value` itself is at `pointer`.
pub(crate) fn find_definitions(value: &Value, pointer: &str, definitions: &mut Vec<String>) {
    for (keyword, child) in value.children() {
        let keyword: &str = &keyword;
        let child_pointer = format!("{pointer}/{}", escape_token(keyword));
        match child {
            _ if DATA.contains(&keyword) => {}
            Value::Object(named) if SCHEMA_MAPS.contains(&keyword) => {
                for (name, schema) in named {
                    let schema_pointer = format!("{child_pointer}/{}", escape_token(name));
                    let is_schema = matches!(schema, Value::Object(_) | Value::Bool(_));
                    if is_schema && matches!(keyword, "$defs" | "definitions") {
                        definitions.push(schema_pointer.clone());
                    }
                    find_definitions(schema, &schema_pointer, definitions);
                }
            }
            _ => find_definitions(child, &child_pointer, definitions),
        }
    }
}
