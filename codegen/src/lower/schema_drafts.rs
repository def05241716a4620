//! Schemas that name one draft, and were written for another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_schemas::{SchemaLoader, meta_schema_of};
use conformkit_suite::{Document, Problem, files};

use super::shaper::Shaper;
use crate::settings::Settings;

/// `loader`, reading those of `files` that the settings name as of another draft.
pub(super) fn with_other_drafts(
    loader: SchemaLoader,
    files: &[PathBuf],
    settings: &Settings,
) -> Result<SchemaLoader, Problem> {
    let mut restated = Vec::new();
    for (key, draft) in &settings.keys.drafts {
        let unknown_draft =
            || settings.fault(key, "must be given \"4\", \"6\", \"7\", \"2019-09\" or \"2020-12\"");
        let meta_schema = meta_schema_of(draft).ok_or_else(unknown_draft)?;
        let named = Vec::from_iter(files.iter().filter(|file| file.ends_with(Path::new(key))));
        if named.is_empty() {
            let names =
                files.iter().filter_map(|file| Some(file.file_name()?.display().to_string()));
            return Err(settings.unknown(key, "file among the schemas", names));
        }
        for file in named {
            let mut document = Document::read(file)?;
            let stated = document.value.get_mut("$schema");
            *stated.ok_or_else(|| {
                settings.fault(key, "names no draft, so it is read as the newest that fits")
            })? = meta_schema.into();
            restated.push((files::real_path(file), document));
        }
    }
    Ok(if restated.is_empty() { loader } else { loader.as_if(restated) })
}

impl Shaper {
    /// A line for the first use, in each file, of each keyword that its draft does not have.
    pub(super) fn foreign_keywords(&self) -> Vec<String> {
        let mut first = BTreeMap::new();
        for (id, node) in self.graph.nodes() {
            for (keyword, place) in node.foreign_keywords.iter().zip(node.place.iter().cycle()) {
                first.entry((&place.file, keyword)).or_insert(id);
            }
        }
        let line = |((_, keyword), id)| {
            let advice = "if it is meant, name another draft in the schema or under [drafts] in the settings";
            Some(format!(
                "{}: `{keyword}` is ignored, as the schema's draft lacks it; {advice}",
                self.source(id)?
            ))
        };
        first.into_iter().filter_map(line).collect()
    }
}
