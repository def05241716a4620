//! Among envelopes, tells a fixture file from other data, and both from a mistyped fixture file.

use crate::exact::Value;
use crate::spelling;

/// The members by which conformkit's other formats are known.
const OTHER_FORMATS: [&str; 3] = ["reportFormat", "manifestFormat", "lockFormat"];
/// How deep in a file a case is still taken for one.
const CASE_DEPTH: usize = 4;

/// `render` for `schema/render-fixture.schema.json`.
pub fn kind_of_schema(reference: &str) -> String {
    let name = reference.trim_end_matches('#').rsplit('/').next().unwrap_or_default();
    let stem = [".json", ".yaml", ".yml"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .unwrap_or(name);
    let stem = stem.replace(".schema", "");
    ["-fixture", "_fixture", ".fixture"]
        .iter()
        .find_map(|suffix| stem.strip_suffix(suffix))
        .unwrap_or(&stem)
        .to_owned()
}

/// Whether `file` has the cases of an envelope.
pub(super) fn has_cases(file: &Value) -> bool {
    file.get("cases").is_some() && OTHER_FORMATS.iter().all(|name| file.get(name).is_none())
}

/// Whether text that cannot be parsed was probably meant as an envelope.
pub(super) fn mentions_cases(text: &str) -> bool {
    text.contains("cases") && (text.contains("schema") || text.contains("expect"))
}

/// Why `file`, which has no `cases`, looks like a fixture file all the same.
pub(super) fn likeness(file: &Value) -> Option<String> {
    if OTHER_FORMATS.iter().any(|name| file.get(name).is_some()) {
        return None;
    }
    let names = || file.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let has_schema = names().any(|name| name == "schema" || spelling::is_slip(name, "schema"));
    let is_like_cases = |name: &&str| {
        let lower = name.to_lowercase();
        spelling::is_slip(name, "cases") || lower.ends_with("cases") || lower == "tests"
    };
    let named = file.get("schema").and_then(Value::as_str);
    if let Some(name) = names().find(is_like_cases).filter(|_| has_schema) {
        Some(format!("it has `{name}`"))
    } else if let Some(schema) = named.filter(|schema| schema.contains("fixture")) {
        Some(format!("it names the schema {schema}"))
    } else if declares_a_draft(file) {
        None
    } else {
        let name = expectation_in(file, false, CASE_DEPTH)?;
        Some(format!("something in it has `{name}`"))
    }
}

/// The name of a member such as `expect`, in an object that is an item of a list or has a name.
fn expectation_in(value: &Value, is_item: bool, depth: usize) -> Option<String> {
    let is_expectation = |name: &&String| {
        ["expect", "expectError", "expectedSoftFails"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it))
    };
    let could_be_a_case = is_item || value.get("name").and_then(Value::as_str).is_some();
    let mut names = value.as_object().into_iter().flat_map(|members| members.keys());
    if let Some(name) = names.find(is_expectation).filter(|_| could_be_a_case) {
        return Some(name.clone());
    }
    let (is_list, depth) = (value.as_array().is_some(), depth.checked_sub(1)?);
    value.child_values().find_map(|child| expectation_in(child, is_list, depth))
}

/// Whether `file` says that it is a JSON Schema.
pub fn declares_a_draft(file: &Value) -> bool {
    file.get("$schema").and_then(Value::as_str).is_some_and(|uri| uri.contains("json-schema.org"))
}
