//! Handles schemas that name one draft of JSON Schema, and were written for another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_schemas::{SchemaLoader, meta_schema_of};
use conformkit_suite::{Document, Problem, files};

use super::schema_set::SchemaSet;
use crate::settings::Settings;

/// A loader that reads each of `files` under the draft that `[drafts]` in the settings gives it.
pub(super) fn override_dialects(
    loader: SchemaLoader,
    files: &[PathBuf],
    settings: &Settings,
) -> Result<SchemaLoader, Problem> {
    let mut overridden = Vec::new();
    for (key, draft) in &settings.keys.drafts {
        let Some(meta_schema) = meta_schema_of(draft) else {
            let message = "must be given \"4\", \"6\", \"7\", \"2019-09\" or \"2020-12\"";
            return Err(settings.problem(key, message));
        };

        let matching: Vec<&PathBuf> =
            files.iter().filter(|file| file.ends_with(Path::new(key))).collect();
        if matching.is_empty() {
            let names =
                files.iter().filter_map(|file| Some(file.file_name()?.display().to_string()));
            return Err(settings.unknown_key(key, "file among the schemas", names));
        }

        for file in matching {
            let mut document = Document::read(file)?;
            let Some(stated) = document.value.get_mut("$schema") else {
                let message = if document.value.get("openapi").is_some() {
                    "is an OpenAPI document, whose version and `jsonSchemaDialect` give its draft"
                } else {
                    "names no draft, so it is read as the newest that fits"
                };
                return Err(settings.problem(key, message));
            };
            *stated = meta_schema.into();
            overridden.push((files::real_path(file), document));
        }
    }
    Ok(if overridden.is_empty() { loader } else { loader.as_if(overridden) })
}

/// A line for the first use, in each file, of each keyword that the file's draft does not have.
pub(super) fn ignored_keywords(schemas: &SchemaSet) -> Vec<String> {
    let mut first_uses = BTreeMap::new();
    for (id, node) in schemas.graph.nodes() {
        let Some(place) = &node.place else { continue };
        for keyword in &node.foreign_keywords {
            first_uses.entry((&place.file, keyword)).or_insert(id);
        }
    }

    let advice =
        "if it is meant, name another draft in the schema or under [drafts] in the settings";
    let mut lines = Vec::new();
    for ((_, keyword), id) in first_uses {
        if let Some(source) = schemas.source(id) {
            lines.push(format!(
                "{source}: `{keyword}` is ignored, as the schema's draft lacks it; {advice}"
            ));
        }
    }
    lines
}
