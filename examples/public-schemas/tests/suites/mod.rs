//! The public suites, which are in the folder `$CONFORMKIT_SUITES`.

use std::path::{Path, PathBuf};

use conformkit::{Map, Value};
use conformkit_suite::Document;
use conformkit_suite::patterns::{self, Reach};

pub fn suites() -> PathBuf {
    std::env::var_os("CONFORMKIT_SUITES")
        .expect("set CONFORMKIT_SUITES to the folder of public suites")
        .into()
}

pub fn files(pattern: &str) -> Vec<PathBuf> {
    let found = patterns::find(&suites(), pattern, Reach::Authored).unwrap();
    assert!(!found.is_empty(), "no file matches {pattern}");
    found.iter().map(|path| suites().join(path)).collect()
}

pub fn contents(pattern: &str) -> impl Iterator<Item = Value> + use<> {
    files(pattern).into_iter().map(|file| Document::read(&file).unwrap().value)
}

/// Schemas, and documents for them.
pub struct Groups {
    pub schemas: Vec<PathBuf>,
    /// Each has the module of its schema, and whether it is valid.
    pub documents: Vec<(String, Value, bool)>,
}

impl Groups {
    /// Writes into `folder` the schema of each group of the JSON Schema Test Suite, in the files of
    /// `draft` that have these `stems`.
    pub fn write(folder: &Path, draft: &str, stems: &str, meta_schema: &str) -> Self {
        let mut schemas = Vec::new();
        let mut documents = Vec::new();
        let files = contents(&format!("json-schema/tests/{draft}/{stems}.json"));
        for group in files.flat_map(|file| file.one_or_many().to_vec()) {
            let module = format!("s{}", schemas.len());
            let mut schema = group.get("schema").unwrap().clone();
            // The suite states the draft by its folder.
            if let Value::Object(members) = &mut schema {
                Map::entry(members, "$schema".to_owned()).or_insert(meta_schema.into());
            }
            let file = folder.join(format!("{module}.json"));
            std::fs::write(&file, schema.to_string()).unwrap();
            schemas.push(file);

            for test in group.get("tests").unwrap().one_or_many() {
                let is_valid = test.get("valid") == Some(&true.into());
                documents.push((module.clone(), test.get("data").unwrap().clone(), is_valid));
            }
        }
        Self { schemas, documents }
    }
}
