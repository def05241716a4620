//! `conformkit.lock`: what the committed files were generated from.

use std::collections::BTreeMap;
use std::path::Path;

use conformkit_schemas::SchemaDocument;
use conformkit_suite::exact::{FromValue, Map, Value};
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::{Document, ErrorCode, Problem, files};

use super::outline::{Outline, outline};
use crate::lower::Lowered;
use crate::settings::Settings;

const FORMAT: usize = 1;

#[derive(Default)]
pub(crate) struct Lock {
    /// The suite's path from the folder around the lock's, unless that is `conformance`; empty for
    /// a suite that is elsewhere.
    pub suite: Option<String>,
    /// The digest of the settings, if there are any.
    pub(super) settings: Option<String>,
    /// By path, or by URI for one that is outside the folder.
    pub(super) schemas: BTreeMap<String, Locked>,
    /// By kind: its input fields and their schema.
    pub(super) kinds: BTreeMap<String, String>,
    /// By path within the generated folder: the digest of its text.
    pub files: BTreeMap<String, String>,
}

/// One schema file.
pub(super) struct Locked {
    /// That of its canonical text.
    pub digest: String,
    /// The digest of what code can see of its module, if it has one and the lock says.
    pub types: Option<String>,
    pub outline: Outline,
}

/// What the lock calls `document`.
pub(super) fn name_of(document: &SchemaDocument, lowered: &Lowered, folder: &Path) -> String {
    if let Some((name, _)) = lowered.beside_config.iter().find(|(_, file)| **file == document.file)
    {
        return name.clone();
    }
    let (file, folder) = (document.canonical_file(), folder.canonicalize().unwrap_or_default());
    file.strip_prefix(&folder).map_or_else(|_| document.uri.clone(), files::slashed)
}

impl Lock {
    /// Locks all that `lowered` was made from. Paths start at `folder`.
    pub(crate) fn of(lowered: &Lowered, settings: &Settings, folder: &Path) -> Self {
        let mut schemas = BTreeMap::new();
        for (module, loaded) in lowered.schemas.iter().enumerate() {
            for (index, document) in loaded.documents.iter().enumerate() {
                let schema = &document.source.value;
                let locked =
                    schemas.entry(name_of(document, lowered, folder)).or_insert_with(|| Locked {
                        digest: files::digest(schema.canonical()),
                        types: None,
                        outline: outline(schema),
                    });
                if index == 0 {
                    locked.types = Some(
                        files::digest(
                            lowered.ir.listing(Some(module), crate::ir::Detail::Interface),
                        )[..16]
                            .to_owned(),
                    );
                }
            }
        }
        Self {
            schemas,
            kinds: lowered.inputs.clone(),
            settings: settings.digest(),
            ..Self::default()
        }
    }

    /// `None` if there is no lock at `path`.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Problem> {
        if !path.exists() {
            return Ok(None);
        }
        let damaged = |reason: &str| {
            ErrorCode::GeneratedFileDiffers
                .because(format!("the lock cannot be read: {reason}"))
                .in_file(path)
        };
        let value = Document::read(path).map_err(|problem| damaged(&problem.message))?.value;
        if value.get("lockFormat") != Some(&FORMAT.into()) {
            return Err(damaged(&format!(
                "this version of conformkit reads `lockFormat` {FORMAT}"
            )));
        }
        let texts = |name: &str| {
            Some(Map::<String, String>::from_value(value.get(name)?).ok()?.into_iter().collect())
        };
        let text = |value: &Value, name: &str| Some(value.get(name)?.as_str()?.to_owned());
        let schema = |(path, entry): (&String, &Value)| {
            let outline = entry.get("outline")?.as_object()?.clone().into_iter().collect();
            let (digest, types) = (text(entry, "sha256")?, text(entry, "types"));
            Some((path.clone(), Locked { digest, types, outline }))
        };
        let read = || {
            Some(Self {
                suite: text(&value, "suite"),
                settings: text(&value, "settings"),
                schemas: value
                    .get("schemas")?
                    .as_object()?
                    .iter()
                    .map(schema)
                    .collect::<Option<_>>()?,
                kinds: texts("kinds")?,
                files: texts("files")?,
            })
        };
        read().map(Some).ok_or_else(|| damaged("a member is missing or malformed"))
    }

    /// JSON with one keyword of an outline to a line, so that its diffs are short.
    pub(crate) fn to_text(&self) -> String {
        fn block<'a>(indent: &str, entries: impl Iterator<Item = (&'a String, String)>) -> String {
            let lines: Vec<String> = entries
                .map(|(name, value)| format!("\n{indent}  {}: {value}", Value::from(name.as_str())))
                .collect();
            format!("{{{}\n{indent}}}", lines.join(","))
        }
        let texts = |map: &BTreeMap<String, String>| {
            block(
                "  ",
                map.iter().map(|(name, text)| (name, Value::from(text.as_str()).to_string())),
            )
        };
        let optional = |indent: &str, name: &str, text: &Option<String>| {
            let line =
                text.as_deref().map(|text| format!("{indent}\"{name}\": {},\n", Value::from(text)));
            line.unwrap_or_default()
        };
        let schemas = self.schemas.iter().map(|(path, Locked { digest, types, outline })| {
            let types = optional("      ", "types", types);
            let outline = block(
                "      ",
                outline.iter().map(|(pointer, value)| (pointer, value.canonical())),
            );
            (
                path,
                format!(
                    "{{\n      \"sha256\": \"{digest}\",\n{types}      \"outline\": {outline}\n    }}"
                ),
            )
        });
        let (suite, settings) =
            (optional("  ", "suite", &self.suite), optional("  ", "settings", &self.settings));
        format!(
            "{{ \"$comment\": \"{GENERATED_MARKER}. Do not edit.\",\n  \"lockFormat\": {FORMAT},\n{suite}{settings}  \"files\": {},\n  \"kinds\": {},\n  \"schemas\": {}\n}}\n",
            texts(&self.files),
            texts(&self.kinds),
            block("  ", schemas)
        )
    }

    /// Whether it has schemas, and `folder` has none of them.
    pub(crate) fn has_only_other_schemas_than(&self, folder: &Path) -> bool {
        !self.schemas.is_empty() && !self.schemas.keys().any(|path| folder.join(path).exists())
    }
}
