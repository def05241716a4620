//! `conformkit types`, which writes types that do not depend on conformkit: a Rust crate, or
//! modules in other languages.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use conformkit_schemas::SchemaLoader;
use conformkit_suite::config::Language;
use conformkit_suite::exact::{Map, Value};
use conformkit_suite::files::{self, GENERATED_MARKER, OWNER_FILE, is_generated};
use conformkit_suite::{ErrorCode, Result};

use crate::artefacts::Artefacts;
use crate::backends::{self, TYPES_FOLDER};
use crate::lower::{self, with_deep_stack};
use crate::plan::Plan;
use crate::settings::Settings;
use crate::types_crate::CrateWriter;

/// What `conformkit types` writes.
#[derive(Clone, Debug, Default)]
pub struct TypesCrate {
    /// The schema files. Each becomes a module.
    pub schemas: Vec<PathBuf>,
    /// URL prefixes, and the folders that stand for them.
    pub map: Vec<(String, PathBuf)>,
    /// The crate's folder, which also names it.
    pub folder: Option<PathBuf>,
    /// Each other language, with its folder.
    pub languages: Vec<(Language, PathBuf)>,
    /// A folder for each schema as one self-contained document.
    pub bundles: Option<PathBuf>,
    /// The file that adjusts the types.
    pub settings: Option<PathBuf>,
}

impl TypesCrate {
    /// Works out the files, without writing them.
    pub fn plan(&self) -> Result<Plan> {
        with_deep_stack(|| {
            let schemas = self.distinct_schemas();
            let mut settings = Settings::read(self.settings.as_deref())?;
            settings.wants_forms = !self.languages.is_empty();
            let loader = SchemaLoader::new(&schemas, &self.map);
            loader.require_schemas()?;
            let lowered = lower::schemas(Path::new(""), &schemas, &loader, &settings)?;

            let mut artefacts = Artefacts::default();
            if let Some(folder) = &self.folder {
                let writer =
                    CrateWriter { folder, ir: &lowered.ir, settings: &settings, suite: None };
                writer.add_to(&mut artefacts)?;
            }
            self.refuse_folders_of_suites()?;
            artefacts.add_languages(&self.languages, &lowered.ir, None);
            if let Some(folder) = &self.bundles {
                for (module, schema) in lowered.ir.modules.iter().zip(&lowered.schemas) {
                    let file = folder.join(format!("{}.schema.json", module.name));
                    artefacts.add(file, marked_bundle(schema.bundle()?));
                }
            }

            let has_rust = self.folder.is_some() || self.languages.is_empty();
            Ok(Plan::of(&lowered, artefacts, has_rust))
        })
    }

    /// The schema files in order, each once, by however many paths it was named.
    fn distinct_schemas(&self) -> Vec<PathBuf> {
        let mut schemas = self.schemas.clone();
        schemas.sort();
        let mut seen = HashSet::new();
        schemas.retain(|file| seen.insert(files::real_path(file)));
        schemas
    }

    /// Fails if `conformkit generate` keeps the crate, or if the folder of a language has the files
    /// that an adapter of some suite imports.
    fn refuse_folders_of_suites(&self) -> Result<()> {
        if let Some(folder) = &self.folder
            && folder.join(OWNER_FILE).exists()
            && is_generated(&folder.join("src/lib.rs"))
        {
            let message = "`conformkit generate` wrote this crate; name another folder";
            return Err(ErrorCode::WouldOverwrite.because(message).in_file(folder).into());
        }

        for (language, folder) in &self.languages {
            let interface = backends::interface_files(*language);
            if interface.iter().all(|name| is_generated(&folder.join(name)))
                && folder.join(TYPES_FOLDER).is_dir()
            {
                let message =
                    "it has what `conformkit generate` wrote for a suite; name another folder";
                return Err(ErrorCode::WouldOverwrite.because(message).in_file(folder).into());
            }
        }
        Ok(())
    }
}

/// The text of a bundled schema, with a first `$comment` that marks it as generated.
fn marked_bundle(bundle: Value) -> String {
    // A boolean schema has no room for a comment, so an object with the same meaning is written.
    let mut members = match bundle {
        Value::Object(members) => members,
        Value::Bool(false) => Map::from_iter([("not".to_owned(), Value::Object(Map::default()))]),
        _ => Map::default(),
    };
    let comment = match members.shift_remove("$comment") {
        Some(authored) => format!("{GENERATED_MARKER}. {}", authored.to_text()),
        None => format!("{GENERATED_MARKER}."),
    };
    members.shift_insert(0, "$comment".to_owned(), comment.into());
    format!("{:#}\n", Value::Object(members))
}
