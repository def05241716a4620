//! Recognises envelopes: fixture files of the form `{schema, version, cases}`.
//!
//! Other data may lie among envelopes, and is passed over. So a fixture file with a misspelt
//! `cases` must be told from other data by guesswork, or its cases would be lost in silence.

use crate::exact::Value;
use crate::spelling;

/// The members that mark a report, a manifest and a lock. These files are never envelopes.
const OTHER_FORMATS: [&str; 3] = ["reportFormat", "manifestFormat", "lockFormat"];
/// The members in which the case of an envelope has its expectation.
const EXPECTATIONS: [&str; 3] = ["expect", "expectError", "expectedSoftFails"];
/// How deep a file is searched for something that looks like a case.
const MAX_CASE_DEPTH: usize = 4;

/// The name of the kind that a schema describes: `render` for `schema/render-fixture.schema.json`.
pub fn kind_of_schema(reference: &str) -> String {
    let file_name = reference.trim_end_matches('#').rsplit('/').next().unwrap_or_default();
    let stem = without_suffix(file_name, &[".json", ".yaml", ".yml"]).replace(".schema", "");
    without_suffix(&stem, &["-fixture", "_fixture", ".fixture"]).to_owned()
}

/// `text` without the first of the `suffixes` that it ends in, if any.
fn without_suffix<'t>(text: &'t str, suffixes: &[&str]) -> &'t str {
    suffixes.iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(text)
}

fn is_of_another_format(file: &Value) -> bool {
    OTHER_FORMATS.iter().any(|name| file.get(name).is_some())
}

/// Whether `file` has the member `cases` of an envelope.
pub(super) fn has_cases(file: &Value) -> bool {
    file.get("cases").is_some() && !is_of_another_format(file)
}

/// Whether `text`, which need not be valid JSON, was probably meant as an envelope.
pub(super) fn mentions_cases(text: &str) -> bool {
    text.contains("cases") && (text.contains("schema") || text.contains("expect"))
}

/// If `file`, which has no `cases`, looks like a fixture file all the same, says why.
pub(super) fn sign_of_a_fixture(file: &Value) -> Option<String> {
    if is_of_another_format(file) {
        return None;
    }

    let has_schema =
        member_names(file).any(|name| name == "schema" || spelling::is_slip(name, "schema"));
    if has_schema && let Some(name) = member_names(file).find(|name| is_like_cases(name)) {
        return Some(format!("it has `{name}`"));
    }
    if let Some(schema) = file.get("schema").and_then(Value::as_str)
        && schema.contains("fixture")
    {
        return Some(format!("it names the schema {schema}"));
    }

    // A schema of fixtures has the names of expectations in it too.
    if declares_a_draft(file) {
        return None;
    }
    let name = find_expectation(file, false, MAX_CASE_DEPTH)?;
    Some(format!("something in it has `{name}`"))
}

/// The names of the members of `value`. There are none unless it is an object.
fn member_names(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flatten().map(|(name, _)| name.as_str())
}

/// Whether `name` may have been written for `cases`.
fn is_like_cases(name: &str) -> bool {
    let lowercase = name.to_lowercase();
    spelling::is_slip(name, "cases") || lowercase.ends_with("cases") || lowercase == "tests"
}

/// Searches `value`, down to `depth` more levels, for a member such as `expect` in an object that
/// could be a case. That is an object which is an item of a list, or which has a `name`.
fn find_expectation(value: &Value, is_list_item: bool, depth: usize) -> Option<&str> {
    let is_expectation =
        |name: &&str| EXPECTATIONS.iter().any(|known| name.eq_ignore_ascii_case(known));
    let could_be_a_case = is_list_item || value.get("name").and_then(Value::as_str).is_some();
    if could_be_a_case && let Some(name) = member_names(value).find(is_expectation) {
        return Some(name);
    }

    if depth == 0 {
        return None;
    }
    let is_list = value.as_array().is_some();
    value.child_values().find_map(|child| find_expectation(child, is_list, depth - 1))
}

/// Whether `file` says that it is a JSON Schema, by naming a draft in `$schema`.
pub fn declares_a_draft(file: &Value) -> bool {
    file.get("$schema").and_then(Value::as_str).is_some_and(|uri| uri.contains("json-schema.org"))
}
