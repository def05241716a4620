//! Tells a file of schemas from a file of data that was named by mistake.
//!
//! Nearly any object is a valid schema, as unknown keywords are ignored. So an object is taken for
//! data only if it has a member that is no keyword, and nothing that only a schema would have.

use std::path::Path;

use jsonschema::Draft;

use crate::openapi::{self, Version};
use conformkit_exact::Value;
use conformkit_suite::{Document, ErrorCode, Problem};

const TYPE_NAMES: &[&str] = &["array", "boolean", "integer", "null", "number", "object", "string"];

/// Fails unless `source`, which is in `file`, has schemas to make types from.
pub(crate) fn require_schemas(
    source: &Document,
    file: &Path,
    is_referred_to: bool,
) -> Result<(), Problem> {
    let document = &source.value;
    let unusable = |message: String| ErrorCode::UnusableOpenApiDocument.because(message);

    if let Some(version) = openapi::stated_version(document, "swagger") {
        let problem = unusable(format!("at /swagger: Swagger {version} is not read"));
        return Err(problem.in_file(file).on_line(source.line_of("/swagger")));
    }
    if Version::of(source, file)?.is_some() {
        if openapi::components(document).is_empty() {
            return Err(unusable("it has no schemas at /components/schemas".into()).in_file(file));
        }
        return Ok(());
    }
    // A file that others refer to may keep its schemas under names of its own.
    if is_referred_to {
        return Ok(());
    }
    match why_no_schema(document) {
        Some(reason) => Err(ErrorCode::NotASchema.because(reason).in_file(file)),
        None => Ok(()),
    }
}

/// Why `value` is plainly no schema. `None` if it may be one, even a malformed one.
fn why_no_schema(value: &Value) -> Option<String> {
    let members = match value {
        Value::Object(members) => members,
        Value::Bool(_) => return None,
        _ => {
            return Some(format!(
                "a schema is an object, and this is a JSON {}",
                value.type_name()
            ));
        }
    };

    let is_extension = |name: &str| name.starts_with('$') || name.starts_with("x-");
    let stranger =
        members.iter().find(|(name, value)| !is_extension(name) && marks(name, value).is_none());
    let (name, _) = stranger?;
    if members.iter().any(|(name, value)| marks(name, value) == Some(true)) {
        return None;
    }
    Some(format!("`{name}` is no keyword of JSON Schema, and nothing beside it describes a value"))
}

fn may_be_schema(value: &Value) -> bool {
    why_no_schema(value).is_none()
}

/// Whether the member `keyword: value` marks its object as a schema. `None` if it is no keyword.
fn marks(keyword: &str, value: &Value) -> Option<bool> {
    let is_subschema = |value: &Value| value.as_object().is_some() && may_be_schema(value);
    let is_type_name =
        |value: &Value| value.as_str().is_some_and(|name| TYPE_NAMES.contains(&name));

    Some(match keyword {
        // A file of data often names its own schema here.
        "$schema" => value.as_str().is_some_and(is_draft),
        "$id" | "$ref" | "$dynamicRef" | "$recursiveRef" | "pattern" => value.as_str().is_some(),
        "type" => value.one_or_many().iter().any(is_type_name),
        "const" | "$vocabulary" => true,
        "enum" | "required" => value.as_array().is_some(),
        "uniqueItems" => matches!(value, Value::Bool(_)),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf"
        | "minLength" | "maxLength" | "minItems" | "maxItems" | "minContains" | "maxContains"
        | "minProperties" | "maxProperties" => value.as_number().is_some(),
        "$defs" | "definitions" | "properties" | "patternProperties" | "dependentSchemas"
        | "allOf" | "anyOf" | "oneOf" | "prefixItems" => value.child_values().any(may_be_schema),
        "dependencies" | "dependentRequired" => {
            value.child_values().any(|rule| is_subschema(rule) || rule.as_array().is_some())
        }
        "items" | "not" | "if" | "contains" | "propertyNames" => {
            value.one_or_many().iter().any(is_subschema)
        }
        "additionalProperties"
        | "additionalItems"
        | "unevaluatedProperties"
        | "unevaluatedItems" => may_be_schema(value),
        // These describe no value by themselves, and data has most of them too.
        "id" | "title" | "description" | "default" | "examples" | "format" | "deprecated"
        | "readOnly" | "writeOnly" | "nullable" | "then" | "else" | "contentEncoding"
        | "contentMediaType" | "contentSchema" => false,
        _ => return None,
    })
}

/// Whether `uri` names a draft of JSON Schema, be it one that cannot be read.
fn is_draft(uri: &str) -> bool {
    let uri = openapi::standard_dialect(uri);
    Draft::from_schema_uri(uri) != Draft::Unknown || uri.contains("://json-schema.org/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_is_told_even_if_it_has_words_of_a_schema() {
        for text in [
            r#"{"name": "a", "type": "module", "description": "A", "dependencies": {"b": "^1"}}"#,
            r#"{"lockfileVersion": 1, "dependencies": {"b": {"version": "1.0.0"}}}"#,
            r#"{"$schema": "./sums.schema.json", "title": "Sums", "cases": []}"#,
            r#"{"services": {"web": {"image": "nginx"}}}"#,
            r#"{"type": "Feature", "geometry": null, "properties": {"name": "Ulm"}}"#,
            r#"{"kind": "List", "items": [{"name": "a"}]}"#,
            r#"[{"type": "string"}]"#,
            "null",
        ] {
            assert!(!may_be_schema(&text.parse().unwrap()), "{text}");
        }
    }

    #[test]
    fn a_schema_may_be_empty_or_malformed_or_have_words_of_its_own() {
        for text in [
            "{}",
            "true",
            r#"{"$defs": {}}"#,
            r#"{"title": "Anything", "x-owner": "me"}"#,
            r#"{"type": "strnig"}"#,
            r#"{"version": 2, "type": "object"}"#,
            r#"{"version": 2, "definitions": {"a": {"minimum": 1}}}"#,
            r#"{"$schema": "http://json-schema.org/draft-07/schema", "pet": {}}"#,
        ] {
            assert_eq!(why_no_schema(&text.parse().unwrap()), None, "{text}");
        }
    }
}
