//! Reads and writes `conformkit.lock`, which records what the committed files were generated from.

use std::collections::BTreeMap;
use std::path::Path;

use conformkit_schemas::SchemaDocument;
use conformkit_suite::exact::{FromValue, Map, Value};
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::{Document, ErrorCode, Problem, files};

use super::outline::{Outline, outline};
use crate::backends::rust::SCHEMAS_MODULE;
use crate::backends::{SuiteFacts, error_code_names};
use crate::ir::{Detail, Ir, ModuleId};
use crate::lower::Lowered;
use crate::settings::Settings;

/// The version of the file's format.
const FORMAT: usize = 1;
const TYPES_DIGEST_LENGTH: usize = 16;

/// What the committed files were generated from.
#[derive(Default)]
pub(crate) struct Lock {
    /// The suite's path, from the parent of the lock's folder. It is `None` for the usual
    /// `conformance`, and empty for that parent itself or for a suite outside it.
    pub suite: Option<String>,
    /// The digest of the settings, if there are any.
    pub(super) settings: Option<String>,
    /// Each schema file by its path, or by its URI if it is outside the folder of the schemas.
    pub(super) schemas: BTreeMap<String, LockedSchema>,
    /// For each kind, a line that names its input fields and their schema.
    pub(super) kinds: BTreeMap<String, String>,
    /// The digest of what code can see of the kinds' inputs and outputs. It is `None` in a lock
    /// from before 0.3.0, which does not have the `error_codes` either.
    pub(super) interface: Option<String>,
    /// The name of each error code's variant, in the order of the variants.
    pub(super) error_codes: Map<String, String>,
    /// The digest of each generated file of Rust, by its path from the generated folder.
    pub files: BTreeMap<String, String>,
}

/// One schema file.
pub(super) struct LockedSchema {
    /// The digest of the schema's canonical text.
    pub digest: String,
    /// The digest of what code can see of the schema's types. It is `None` for a file that is only
    /// referred to, and in a lock of 0.1.0.
    pub types: Option<String>,
    pub outline: Outline,
}

/// What the lock calls `document`.
pub(super) fn name_in_lock(document: &SchemaDocument, lowered: &Lowered, folder: &Path) -> String {
    if let Some((name, _)) = lowered.beside_config.iter().find(|(_, file)| **file == document.file)
    {
        return name.clone();
    }
    let folder = folder.canonicalize().unwrap_or_default();
    match document.canonical_file().strip_prefix(&folder) {
        Ok(path) => files::slashed(path),
        Err(_) => document.uri.clone(),
    }
}

/// The digest of what code can see of the types of `module`.
fn types_digest(ir: &Ir, module: Option<ModuleId>) -> String {
    files::digest(ir.listing(module, Detail::Interface))[..TYPES_DIGEST_LENGTH].to_owned()
}

fn variants_by_code(registry: &Registry) -> Map<String, String> {
    let codes = registry.entries.iter().map(|entry| entry.code.clone());
    codes.zip(error_code_names(registry)).collect()
}

impl LockedSchema {
    fn of(schema: &Value) -> Self {
        Self { digest: files::digest(schema.canonical()), types: None, outline: outline(schema) }
    }

    fn from_json(entry: &Value) -> Option<Self> {
        Some(Self {
            digest: string_member(entry, "sha256")?,
            types: string_member(entry, "types"),
            outline: entry.get("outline")?.as_object()?.clone().into_iter().collect(),
        })
    }

    fn to_text(&self) -> String {
        let indent = "      ";
        let keywords = self.outline.iter().map(|(pointer, value)| (pointer, value.canonical()));

        let mut text = format!("{{\n{indent}\"sha256\": \"{}\",\n", self.digest);
        text += &optional_line(indent, "types", self.types.as_deref());
        text += &format!("{indent}\"outline\": {}\n    }}", object_text(indent, keywords));
        text
    }
}

impl Lock {
    /// The lock of everything that `lowered` was made from, and of the `registry` of error codes.
    /// Paths start at `folder`.
    pub(crate) fn of(
        lowered: &Lowered,
        settings: &Settings,
        folder: &Path,
        registry: Option<&Registry>,
    ) -> Self {
        let mut schemas = BTreeMap::new();
        for (module, loaded) in lowered.schemas.iter().enumerate() {
            for (index, document) in loaded.documents.iter().enumerate() {
                let locked = schemas
                    .entry(name_in_lock(document, lowered, folder))
                    .or_insert_with(|| LockedSchema::of(&document.source.value));
                // The first document is the module's schema, and the others are what it refers to.
                if index == 0 {
                    locked.types = Some(types_digest(&lowered.ir, Some(module)));
                }
            }
        }
        Self {
            schemas,
            kinds: lowered.inputs.clone(),
            settings: settings.digest(),
            interface: Some(types_digest(&lowered.ir, None)),
            error_codes: registry.map(variants_by_code).unwrap_or_default(),
            ..Self::default()
        }
    }

    /// A number that changes with all that the crate of a suite's types is made from. It does not
    /// depend on where the lock is kept.
    pub(crate) fn fingerprint(&self, suite: &SuiteFacts<'_>) -> u64 {
        let schemas: Vec<_> =
            self.schemas.values().map(|schema| (&schema.digest, &schema.types)).collect();
        let entries = suite.registry.iter().flat_map(|registry| &registry.entries);
        let codes: Vec<_> = entries
            .map(|entry| [&entry.code, &entry.title, &entry.description, &entry.help])
            .collect();

        let types = serde_json::json!([schemas, self.kinds, self.interface, self.settings]);
        let digest = files::digest(serde_json::json!([types, codes, suite.version]).to_string());
        u64::from_str_radix(&digest[..TYPES_DIGEST_LENGTH], 16).unwrap_or_default()
    }

    /// Reads the lock at `path`; `None` if there is no such file.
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
            let reason = format!("this version of conformkit reads `lockFormat` {FORMAT}");
            return Err(damaged(&reason));
        }
        Self::from_json(&value).map(Some).ok_or_else(|| damaged("a member is missing or malformed"))
    }

    fn from_json(value: &Value) -> Option<Self> {
        let ordered = |name: &str| Map::<String, String>::from_value(value.get(name)?).ok();
        let map_of_strings = |name: &str| Some(ordered(name)?.into_iter().collect());
        let has_codes = value.get("errorCodes").is_some();
        let mut schemas = BTreeMap::new();
        for (path, entry) in value.get("schemas")?.as_object()? {
            schemas.insert(path.clone(), LockedSchema::from_json(entry)?);
        }
        Some(Self {
            suite: string_member(value, "suite"),
            settings: string_member(value, "settings"),
            schemas,
            kinds: map_of_strings("kinds")?,
            interface: string_member(value, "interface"),
            error_codes: if has_codes { ordered("errorCodes")? } else { Map::default() },
            files: map_of_strings("files")?,
        })
    }

    /// The lock as JSON, with a line for each keyword of an outline, so that its diffs are short.
    pub(crate) fn to_text(&self) -> String {
        let indent = "  ";
        let map_of_strings = |map: &BTreeMap<String, String>| {
            object_text(indent, map.iter().map(|(name, text)| (name, quoted(text))))
        };
        let schemas = self.schemas.iter().map(|(path, schema)| (path, schema.to_text()));

        let mut text = format!("{{ \"$comment\": \"{GENERATED_MARKER}. Do not edit.\",\n");
        text += &format!("{indent}\"lockFormat\": {FORMAT},\n");
        text += &optional_line(indent, "suite", self.suite.as_deref());
        text += &optional_line(indent, "settings", self.settings.as_deref());
        text += &format!("{indent}\"files\": {},\n", map_of_strings(&self.files));
        text += &format!("{indent}\"kinds\": {},\n", map_of_strings(&self.kinds));
        text += &optional_line(indent, "interface", self.interface.as_deref());
        if !self.error_codes.is_empty() {
            let variants = self.error_codes.iter().map(|(code, name)| (code, quoted(name)));
            text += &format!("{indent}\"errorCodes\": {},\n", object_text(indent, variants));
        }
        text += &format!("{indent}\"schemas\": {}\n}}\n", object_text(indent, schemas));
        text
    }

    /// The path from the generated folder to the crate of types, if the `files` are those of one.
    pub(crate) fn types_crate(&self) -> Option<&str> {
        let source = format!("src/{SCHEMAS_MODULE}.rs");
        self.files.keys().find_map(|path| path.strip_suffix(&source))
    }

    /// Whether the lock has schemas, and `folder` has none of them.
    pub(crate) fn has_only_other_schemas_than(&self, folder: &Path) -> bool {
        !self.schemas.is_empty() && !self.schemas.keys().any(|path| folder.join(path).exists())
    }
}

fn string_member(object: &Value, name: &str) -> Option<String> {
    Some(object.get(name)?.as_str()?.to_owned())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The line of a member that is a string, or nothing if there is no `value`.
fn optional_line(indent: &str, name: &str, value: Option<&str>) -> String {
    value.map(|value| format!("{indent}\"{name}\": {},\n", quoted(value))).unwrap_or_default()
}

/// A JSON object with a line for each of `members`, whose values are JSON text already.
fn object_text<'a>(indent: &str, members: impl Iterator<Item = (&'a String, String)>) -> String {
    let lines: Vec<String> =
        members.map(|(name, value)| format!("\n{indent}  {}: {value}", quoted(name))).collect();
    format!("{{{}\n{indent}}}", lines.join(","))
}
