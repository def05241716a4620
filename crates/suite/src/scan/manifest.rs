//! The manifest: a stored list of a suite's files, by which a lost file or case is noticed.
//!
//! The generator needs it before any generated type exists, so it is handled here as plain JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, counted, visible};

/// The manifest's name within a suite.
pub const MANIFEST_FILE: &str = "manifest.json";

/// The members of a manifest are `manifestFormat`, `suiteVersion` and `files`.
const MANIFEST_MEMBERS: usize = 3;
/// The members of an entry in `files` are `path`, `version`, `caseCount` and `tier`.
const ENTRY_MEMBERS: usize = 4;

/// What a manifest records about one file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileFacts {
    /// The version that the file states, or else the suite's.
    pub version: String,
    /// How many cases the file has.
    pub cases: usize,
    /// The file's tier.
    pub tier: String,
}

/// A suite's version, and its files by path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory {
    /// The suite's version.
    pub version: String,
    /// The facts of each file. They are `None` for a file that is there but could not be read.
    pub files: BTreeMap<String, Option<FileFacts>>,
}

impl Inventory {
    /// The text of a manifest in format 1.1 that lists each readable file, one on a line.
    pub fn to_manifest(&self) -> String {
        let quoted = |text: &str| Value::from(text);
        let mut entries = Vec::new();
        for (path, facts) in &self.files {
            let Some(facts) = facts else { continue };
            entries.push(format!(
                r#"    {{ "path": {}, "version": {}, "caseCount": {}, "tier": {} }}"#,
                quoted(path),
                quoted(&facts.version),
                facts.cases,
                quoted(&facts.tier)
            ));
        }
        format!(
            "{{\n  \"manifestFormat\": \"1.1\",\n  \"suiteVersion\": {},\n  \"files\": [\n{}\n  ]\n}}\n",
            quoted(&self.version),
            entries.join(",\n")
        )
    }
}

/// A manifest that was read from disk.
#[derive(Clone, Debug)]
pub struct StoredManifest {
    /// Where the manifest is.
    pub path: PathBuf,
    /// What the manifest lists.
    pub inventory: Inventory,
    /// The line on which each file is listed.
    lines: BTreeMap<String, u32>,
}

impl StoredManifest {
    /// Reads the manifest at `path`, or gives `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Problem> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let document = Document::read(path)
            .map_err(|problem| Problem { code: ErrorCode::StaleManifest, ..problem })?;
        Self::from_document(&document, path).map(Some)
    }

    /// Reads a manifest from `document`, which is what the file at `path` holds.
    pub(super) fn from_document(document: &Document, path: &Path) -> Result<Self, Problem> {
        let stale = |message: &str| ErrorCode::StaleManifest.because(message).in_file(path);
        let manifest = &document.value;
        if text_member(manifest, "manifestFormat").as_deref() != Some("1.1") {
            return Err(stale(
                "`manifestFormat` is not \"1.1\", the format that this version reads",
            ));
        }
        let Some(version) = text_member(manifest, "suiteVersion") else {
            return Err(stale("`suiteVersion` is missing"));
        };
        let Some(entries) = manifest.get("files").and_then(Value::as_array) else {
            return Err(stale("`files` is missing"));
        };
        if manifest.child_values().count() != MANIFEST_MEMBERS {
            return Err(stale("a manifest has only `manifestFormat`, `suiteVersion` and `files`"));
        }

        let mut files = BTreeMap::new();
        let mut lines = BTreeMap::new();
        for (index, entry) in entries.iter().enumerate() {
            let line = document.line_of(&format!("/files/{index}"));
            let Some((file, facts)) = read_entry(entry) else {
                let message = "an entry has `path`, `version`, `caseCount` and `tier`, and no more";
                return Err(stale(message).on_line(line));
            };
            if lines.insert(file.clone(), line).is_some() {
                return Err(stale(&format!("{file} is listed twice")).on_line(line));
            }
            files.insert(file, Some(facts));
        }
        Ok(Self { path: path.to_owned(), inventory: Inventory { version, files }, lines })
    }

    /// Puts `problem` on the line of the manifest that lists the file at `path`.
    fn at_entry(&self, path: &str, problem: Problem) -> Problem {
        problem.in_file(&self.path).on_line(self.lines[path])
    }

    /// A problem for each file that the manifest lists, and that `folder` does not have.
    pub(super) fn missing_files(&self, folder: &Path) -> Vec<Problem> {
        let missing = self.inventory.files.keys().filter(|path| !folder.join(path).exists());
        missing.map(|path| self.at_entry(path, missing_file(path))).collect()
    }

    /// A line of text for each listed file that is not in `actual`, or has fewer cases there.
    pub fn losses(&self, actual: &Inventory) -> Vec<String> {
        let case_count = |facts: &Option<FileFacts>| facts.as_ref().map_or(0, |facts| facts.cases);
        let mut losses = Vec::new();
        for (path, listed) in &self.inventory.files {
            let name = visible(path);
            let before = case_count(listed);
            match actual.files.get(path).map(case_count) {
                None => losses.push(format!("{name}, with its {}", counted(before, "case"))),
                Some(now) if now < before => {
                    losses.push(format!(
                        "{} of the {before} in {name}",
                        counted(before - now, "case")
                    ));
                }
                Some(_) => {}
            }
        }
        losses
    }

    /// Every way in which the `actual` inventory of the suite at `root` differs from this manifest.
    pub fn compare(&self, root: &Path, actual: &Inventory) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.inventory.version != actual.version {
            let message = format!(
                "it is for version {}, and the suite is {}",
                self.inventory.version, actual.version
            );
            problems.push(ErrorCode::StaleManifest.because(message).in_file(&self.path));
        }

        for (path, listed) in &self.inventory.files {
            let problem = match (listed, actual.files.get(path)) {
                (_, None) if root.join(path).exists() => {
                    ErrorCode::MissingFile.because(format!("{path} is listed, and gives no cases"))
                }
                (_, None) => missing_file(path),
                (Some(listed), Some(Some(actual))) if listed != actual => {
                    changed_file(path, listed, actual)
                }
                // The file is unchanged, or it is unreadable and has a problem of its own.
                _ => continue,
            };
            problems.push(self.at_entry(path, problem));
        }

        for path in actual.files.keys().filter(|path| !self.inventory.files.contains_key(*path)) {
            let message = format!("unexpected file: {} does not list it", self.path.display());
            problems.push(ErrorCode::UnexpectedFile.because(message).in_file(root.join(path)));
        }
        problems
    }
}

/// The member `name` of `object`, if that is a string.
pub(super) fn text_member(object: &Value, name: &str) -> Option<String> {
    object.get(name).and_then(Value::as_str).map(str::to_owned)
}

/// The path and the facts in one entry of a manifest's `files`, unless it is malformed.
fn read_entry(entry: &Value) -> Option<(String, FileFacts)> {
    if entry.as_object()?.len() != ENTRY_MEMBERS {
        return None;
    }
    let facts = FileFacts {
        version: text_member(entry, "version")?,
        cases: entry.get("caseCount")?.as_number()?.as_integer()?,
        tier: text_member(entry, "tier")?,
    };
    Some((text_member(entry, "path")?, facts))
}

fn missing_file(path: &str) -> Problem {
    ErrorCode::MissingFile.because(format!("{path} is listed, and is missing"))
}

/// The problem with a file whose `actual` facts differ from the `listed` ones.
fn changed_file(path: &str, listed: &FileFacts, actual: &FileFacts) -> Problem {
    if listed.cases != actual.cases {
        return ErrorCode::CaseCountChanged.because(format!(
            "{path} is listed with a case count of {}, and has {}",
            listed.cases, actual.cases
        ));
    }
    ErrorCode::StaleManifest.because(format!(
        "{path} is listed as version {} in tier {}, and is version {} in tier {}",
        listed.version, listed.tier, actual.version, actual.tier
    ))
}
