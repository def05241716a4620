//! `conformkit.lock`: what the committed files were generated from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_suite::exact::{FromValue, Map, Value};
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::{Document, ErrorCode, Problem, files};

use crate::changes::{self, Outline};
use crate::model::Model;

pub(crate) const LOCK_FILE: &str = "conformkit.lock";
const FORMAT: usize = 1;
const MAX_LISTED_CHANGES: usize = 20;

#[derive(Default)]
pub(crate) struct Lock {
    /// The suite's path from the folder around the lock's, unless that is `conformance`; empty for
    /// a suite that is elsewhere.
    pub suite: Option<String>,
    /// By path: the digest of the canonical schema, and its outline.
    schemas: BTreeMap<String, (String, Outline)>,
    /// By kind: its input fields and their schema.
    pub kinds: BTreeMap<String, String>,
    /// By path within the generated folder: the digest of its text.
    pub files: BTreeMap<String, String>,
}

impl Lock {
    /// Locks every document that `model` was made from. Paths start at `folder`.
    pub(crate) fn of(model: &Model, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_default();
        let mut lock = Self::default();
        for document in model.modules.iter().flat_map(|module| &module.schema.documents) {
            let file = document.canonical_file();
            let name =
                file.strip_prefix(&folder).map_or_else(|_| document.uri.clone(), files::slashed);
            let schema = &document.source.value;
            lock.schemas
                .entry(name)
                .or_insert_with(|| (files::digest(schema.canonical()), changes::outline(schema)));
        }
        lock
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
            Some(
                Map::<String, String>::from_value(value.get(name)?.clone())
                    .ok()?
                    .into_iter()
                    .collect(),
            )
        };
        let schema = |(path, entry): (&String, &Value)| {
            let outline = entry.get("outline")?.as_object()?.clone().into_iter().collect();
            Some((path.clone(), (entry.get("sha256")?.as_str()?.to_owned(), outline)))
        };
        let read = || {
            Some(Self {
                suite: value.get("suite").and_then(Value::as_str).map(str::to_owned),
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
        let schemas = self.schemas.iter().map(|(path, (digest, outline))| {
            let outline = block(
                "      ",
                outline.iter().map(|(pointer, value)| (pointer, value.canonical())),
            );
            (
                path,
                format!(
                    "{{\n      \"sha256\": \"{digest}\",\n      \"outline\": {outline}\n    }}"
                ),
            )
        });
        let suite =
            self.suite.as_deref().map(|path| format!("  \"suite\": {},\n", Value::from(path)));
        let suite = suite.unwrap_or_default();
        format!(
            "{{ \"$comment\": \"{GENERATED_MARKER}. Do not edit.\",\n  \"lockFormat\": {FORMAT},\n{suite}  \"files\": {},\n  \"kinds\": {},\n  \"schemas\": {}\n}}\n",
            texts(&self.files),
            texts(&self.kinds),
            block("  ", schemas)
        )
    }

    /// Whether it has schemas, and `folder` has none of them.
    pub(crate) fn has_only_other_schemas_than(&self, folder: &Path) -> bool {
        !self.schemas.is_empty() && !self.schemas.keys().any(|path| folder.join(path).exists())
    }

    /// Each schema that differs in `current`, with what changed in it.
    pub(crate) fn schema_changes(&self, current: &Self) -> Vec<(String, String)> {
        let paths: BTreeSet<&String> = self.schemas.keys().chain(current.schemas.keys()).collect();
        let changed = paths.into_iter().filter_map(|path| {
            let text = match (self.schemas.get(path), current.schemas.get(path)) {
                (Some((before, _)), Some((after, _))) if before == after => return None,
                (Some((_, before)), Some((_, after))) => {
                    let mut lines = changes::describe(before, after);
                    if lines.len() > MAX_LISTED_CHANGES {
                        let more = lines.split_off(MAX_LISTED_CHANGES).len();
                        lines.push(format!("and {more} more, which may break fixtures and code"));
                    }
                    format!("the schema changed\n{}", lines.join("\n"))
                }
                (None, _) => "the schema was added".to_owned(),
                (_, None) => "the schema was removed (can break fixtures and code)".to_owned(),
            };
            Some((path.clone(), text.trim_end().to_owned()))
        });
        changed.collect()
    }

    /// A line for each kind that differs in `current`.
    pub(crate) fn kind_changes(&self, current: &Self) -> Vec<String> {
        let names: BTreeSet<&String> = self.kinds.keys().chain(current.kinds.keys()).collect();
        let changed = names.into_iter().filter_map(|name| {
            match (self.kinds.get(name), current.kinds.get(name)) {
                (Some(before), Some(after)) => (before != after).then(|| {
                    format!("the input of the kind `{name}` was {before}, and is {after}")
                }),
                (None, _) => Some(format!(
                    "the kind `{name}` was added; implementations need a method for it"
                )),
                (_, None) => Some(format!("the kind `{name}` was removed")),
            }
        });
        changed.collect()
    }
}
