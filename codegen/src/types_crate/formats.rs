//! The formats that every suite has files in. The crate of a suite has their types too.

use std::path::{Path, PathBuf};

use conformkit_schemas::SchemaLoader;
use conformkit_suite::{Document, Result, files};

use crate::ir::Ir;
use crate::lower;
use crate::settings::Settings;

/// The name of each format's module, and its schema. `cargo codegen` copies these from `schema/`.
const FORMATS: [(&str, &str); 3] = [
    ("error_codes", include_str!("formats/error-codes.schema.json")),
    ("manifest", include_str!("formats/manifest.schema.json")),
    ("report", include_str!("formats/report.schema.json")),
];

/// The types of those formats whose modules `suite` does not have from schemas of its own.
pub(super) fn lacking_in(suite: &Ir, settings: &Settings) -> Result<Ir> {
    let mut documents = Vec::new();
    for (name, text) in FORMATS {
        if suite.modules.iter().all(|module| module.name != name) {
            // The loader is given the text, so no such file needs to exist.
            let file = format!("conformkit formats/{}.schema.json", name.replace('_', "-"));
            documents.push((files::real_path(Path::new(&file)), Document::parse(text, false)?));
        }
    }

    let paths: Vec<PathBuf> = documents.iter().map(|(path, _)| path.clone()).collect();
    let loader = SchemaLoader::new(&[], &[]).as_if(documents);
    Ok(lower::schemas(Path::new(""), &paths, &loader, settings)?.ir)
}
