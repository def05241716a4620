//! Reads an OpenAPI document as a JSON Schema.
//!
//! Each schema stays at its JSON Pointer, so references, errors and names need no translation.
//! All else is dropped, and the document as a whole comes to mean "any of the components".

use std::path::Path;

use jsonschema::Uri;

use crate::repair::{fragment, repair};
use crate::subschemas::edit_each;
use conformkit_exact::{Map, Value, escape_token};
use conformkit_suite::{Document, ErrorCode, Problem};

/// A document has one of these beside its version. A file that only mentions OpenAPI has none.
const SECTIONS: &[&str] = &["components", "definitions", "info", "paths", "webhooks"];

/// The draft that the schemas of 3.0 are rewritten in. As in 3.0, a `$ref` overrides its siblings.
/// Draft 4 is nearer in spelling, but takes `id` for a keyword, and `1.0` for no integer.
const DRAFT_OF_3_0: &str = "http://json-schema.org/draft-07/schema#";
const DRAFT_OF_3_1: &str = "https://json-schema.org/draft/2020-12/schema";

/// How the URIs of 3.1's own dialect start. It adds only annotations to draft 2020-12.
const DIALECT_OF_3_1: &str = "https://spec.openapis.org/oas/3.1/dialect/";

/// A version of OpenAPI that can be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Version {
    V3_0,
    V3_1,
}

impl Version {
    /// The version of the document in `file`. `None` if it is no OpenAPI document.
    pub(crate) fn of(source: &Document, file: &Path) -> Result<Option<Self>, Problem> {
        let Some(stated) = stated_version(&source.value, "openapi") else { return Ok(None) };
        let numbers: Vec<&str> = stated.split('.').collect();
        match numbers[..] {
            ["3", "0", ..] => Ok(Some(Self::V3_0)),
            ["3", "1", ..] => Ok(Some(Self::V3_1)),
            _ => Err(ErrorCode::UnusableOpenApiDocument
                .because(format!("at /openapi: OpenAPI {stated} is not read"))
                .in_file(file)
                .on_line(source.line_of("/openapi"))),
        }
    }
}

/// The version that `document` gives under `key`, which is `openapi` or `swagger`.
pub(crate) fn stated_version(document: &Value, key: &str) -> Option<String> {
    // Without quotes, YAML reads `3.0` as a number.
    let version = document.get(key)?.to_text();
    let is_version = version.starts_with(|first: char| first.is_ascii_digit());
    let has_section = SECTIONS.iter().any(|section| document.get(section).is_some());
    (is_version && has_section).then(|| version.into_owned())
}

/// Each entry of `components/schemas`, with its JSON Pointer.
pub(crate) fn components(document: &Value) -> Vec<(String, &Value)> {
    let schemas = document.get("components").and_then(|components| components.get("schemas"));
    let entries = schemas.and_then(Value::as_object).into_iter().flatten();
    entries
        .map(|(name, schema)| (format!("/components/schemas/{}", escape_token(name)), schema))
        .collect()
}

/// `document` as a repaired JSON Schema that states its draft.
pub(crate) fn as_schema(document: &Value, version: Version) -> Value {
    let mut schema = Map::default();
    for section in ["components", "paths", "webhooks"] {
        if let Some(kept) = document.get(section).and_then(|part| schemas_in(part, version)) {
            schema.insert(section.to_owned(), kept);
        }
    }

    // These references lead the resolver, the validator and the bundler to every component.
    let mut pointers: Vec<String> =
        components(document).into_iter().map(|(pointer, _)| pointer).collect();
    pointers.sort();
    let references: Vec<Value> = pointers
        .iter()
        .map(|pointer| Value::object([("$ref", fragment(pointer).into())]))
        .collect();
    if !references.is_empty() {
        schema.insert("anyOf".to_owned(), Value::Array(references));
    }

    let dialect = match version {
        Version::V3_0 => DRAFT_OF_3_0,
        Version::V3_1 => {
            let stated = document.get("jsonSchemaDialect").and_then(Value::as_str);
            stated.map_or(DRAFT_OF_3_1, standard_dialect)
        }
    };
    schema.insert("$schema".to_owned(), dialect.into());
    schema.sort_keys();
    Value::Object(schema)
}

/// The schemas within a `part` of a document, each where it was. `None` if there are none.
/// Those of parameters and responses are kept too, since a component may refer to them.
fn schemas_in(part: &Value, version: Version) -> Option<Value> {
    if let Value::Array(items) = part {
        let kept: Vec<Option<Value>> = items.iter().map(|item| schemas_in(item, version)).collect();
        let has_schemas = kept.iter().any(Option::is_some);
        let in_place = kept.into_iter().map(Option::unwrap_or_default);
        return has_schemas.then(|| Value::Array(in_place.collect()));
    }

    let mut kept = Map::default();
    for (key, member) in part.as_object()? {
        let schemas = match (key.as_str(), member) {
            ("example" | "examples", _) => None,
            ("schema", _) => Some(rewritten(member, version)),
            ("schemas", Value::Object(named)) => Some(each_rewritten(named, version)),
            _ => schemas_in(member, version),
        };
        kept.extend(schemas.map(|schemas| (key.clone(), schemas)));
    }
    kept.sort_keys();
    (!kept.is_empty()).then_some(Value::Object(kept))
}

fn each_rewritten(named: &Map, version: Version) -> Value {
    let mut schemas: Map =
        named.iter().map(|(name, schema)| (name.clone(), rewritten(schema, version))).collect();
    schemas.sort_keys();
    Value::Object(schemas)
}

/// A Schema Object as a repaired JSON Schema.
fn rewritten(schema_object: &Value, version: Version) -> Value {
    let mut schema = schema_object.clone();
    edit_each(&mut schema, &(), &mut |subschema, ()| {
        // An example is data, which the steps below would take for a schema.
        subschema.shift_remove("example");
    });
    match version {
        Version::V3_0 => rewrite_3_0(&mut schema),
        Version::V3_1 => name_standard_dialects(&mut schema),
    }
    repair(&mut schema);
    resolve_against_own_id(&mut schema);
    schema
}

/// Makes the references in `schema` absolute, if it has an absolute `$id`. The resolver overlooks
/// an `$id` that it reaches by a pointer through `components`.
fn resolve_against_own_id(schema: &mut Value) {
    let Some(id) = schema.get("$id").and_then(Value::as_str) else { return };
    let Ok(base) = Uri::parse(id.trim_end_matches('#').to_owned()) else { return };

    // The state counts the enclosing `$id`s. The resolver sees all but the first.
    edit_each(schema, &0, &mut |subschema, outer_ids| {
        let ids = outer_ids + usize::from(subschema.contains_key("$id"));
        // Authors refer to other components in this way even under an `$id`.
        if let Some(Value::String(reference)) = subschema.get_mut("$ref")
            && ids == 1
            && !reference.starts_with("#/components/")
            && let Ok(absolute) = referencing::uri::resolve_against(&base.borrow(), reference)
        {
            *reference = absolute.to_string();
        }
        ids
    });
}

/// Rewrites a file of schemas that a 3.0 document refers to, and states its draft.
pub(crate) fn rewrite_fragment(contents: &mut Value) {
    rewrite_3_0(contents);
    if let Value::Object(members) = contents {
        members.insert("$schema".to_owned(), DRAFT_OF_3_0.into());
    }
}

/// Replaces the keywords that 3.0 has in its own way with those of [`DRAFT_OF_3_0`].
fn rewrite_3_0(schemas: &mut Value) {
    edit_each(schemas, &(), &mut |schema, ()| {
        // `nullable` adds to the `type` beside it, and overrides no other keyword.
        if take_flag(schema, "nullable")
            && let Some(stated) = schema.get_mut("type")
            && stated.as_str().is_some_and(|name| name != "null")
        {
            *stated = Value::Array(vec![stated.clone(), "null".into()]);
        }

        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if take_flag(schema, flag)
                && let Some(limit) = schema.shift_remove(bound)
            {
                schema.insert(flag.to_owned(), limit);
            }
        }
    });
}

/// Removes `keyword` from `schema` if it is a boolean. Returns whether it was `true`.
fn take_flag(schema: &mut Map, keyword: &str) -> bool {
    let Some(&Value::Bool(is_set)) = schema.get(keyword) else { return false };
    schema.shift_remove(keyword);
    is_set
}

/// Makes each `$schema` that names 3.1's dialect name its draft, which needs no file.
pub(crate) fn name_standard_dialects(schemas: &mut Value) {
    edit_each(schemas, &(), &mut |schema, ()| {
        if let Some(Value::String(dialect)) = schema.get_mut("$schema") {
            *dialect = standard_dialect(dialect).to_owned();
        }
    });
}

/// The draft that `dialect` amounts to if it is 3.1's own, and otherwise `dialect` itself.
pub(crate) fn standard_dialect(dialect: &str) -> &str {
    if dialect.starts_with(DIALECT_OF_3_1) { DRAFT_OF_3_1 } else { dialect }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_keywords_of_3_0_are_rewritten() {
        for (written, meant) in [
            (json!({"type": "string", "nullable": true}), json!({"type": ["string", "null"]})),
            (json!({"type": "string", "nullable": false}), json!({"type": "string"})),
            (json!({"enum": [1], "nullable": true}), json!({"enum": [1]})),
            (json!({"minimum": 1, "exclusiveMinimum": true}), json!({"exclusiveMinimum": 1})),
            (json!({"maximum": 1, "exclusiveMaximum": false}), json!({"maximum": 1})),
            (json!({"example": {"id": "a b"}}), json!({})),
        ] {
            assert_eq!(rewritten(&Value::from(&written), Version::V3_0).to_serde(), meant);
        }
    }

    #[test]
    fn names_and_data_are_not_taken_for_keywords() {
        let schema = json!({
            "properties": {"nullable": true, "example": {}},
            "default": {"type": "string", "nullable": true},
        });
        assert_eq!(rewritten(&Value::from(&schema), Version::V3_0).to_serde(), schema);
    }

    #[test]
    fn only_schemas_are_kept_and_each_stays_in_its_place() {
        let parameters = json!([{"name": "a"}, {"name": "b", "schema": {"type": "integer"}}]);
        let document = json!({
            "openapi": "3.1.0",
            "info": {"title": "Shop"},
            "paths": {"/a": {"summary": "A", "parameters": parameters}, "/b": {}},
            "components": {"schemas": {"a/b": true}, "examples": {"one": {"schema": 1}}},
        });
        let expected = json!({
            "$schema": DRAFT_OF_3_1,
            "anyOf": [{"$ref": "#/components/schemas/a~1b"}],
            "paths": {"/a": {"parameters": [null, {"schema": {"type": "integer"}}]}},
            "components": {"schemas": {"a/b": true}},
        });
        assert_eq!(as_schema(&Value::from(&document), Version::V3_1).to_serde(), expected);
    }
}
