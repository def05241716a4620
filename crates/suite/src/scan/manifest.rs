//! The manifest: an inventory kept outside the fixtures, so that a lost file is noticed.
//!
//! The generator needs it before any generated type exists, so it is handled here as plain JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, counted, visible};

/// The manifest's name within a suite.
pub const MANIFEST_FILE: &str = "manifest.json";

/// What is known of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileFacts {
    /// The version that the file states, or else the suite's.
    pub version: String,
    /// How many cases it has.
    pub cases: usize,
    /// Its tier.
    pub tier: String,
}

/// A suite's version, and its files by path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory {
    /// The suite's version.
    pub version: String,
    /// `None` for a file that is there but could not be read.
    pub files: BTreeMap<String, Option<FileFacts>>,
}

impl Inventory {
    /// The manifest that lists exactly this, in format 1.1.
    pub fn to_manifest(&self) -> String {
        let entries = self.files.iter().filter_map(|(path, facts)| {
            let FileFacts { version, cases, tier } = facts.as_ref()?;
            let [path, version, tier] = [path, version, tier].map(|text| Value::from(text.as_str()));
            Some(format!(r#"    {{ "path": {path}, "version": {version}, "caseCount": {cases}, "tier": {tier} }}"#))
        });
        format!(
            "{{\n  \"manifestFormat\": \"1.1\",\n  \"suiteVersion\": {},\n  \"files\": [\n{}\n  ]\n}}\n",
            Value::from(self.version.as_str()),
            entries.collect::<Vec<_>>().join(",\n")
        )
    }
}

/// An inventory as it was stored.
#[derive(Clone, Debug)]
pub struct StoredManifest {
    /// Where it is.
    pub path: PathBuf,
    /// What it lists.
    pub inventory: Inventory,
    lines: BTreeMap<String, u32>,
}

impl StoredManifest {
    /// Reads `path`, if it exists.
    pub fn read(path: &Path) -> Result<Option<Self>, Problem> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let document = Document::read(path)
            .map_err(|problem| Problem { code: ErrorCode::StaleManifest, ..problem })?;
        Self::of(&document, path).map(Some)
    }

    /// Reads `document`, which is what the file at `path` holds.
    pub(super) fn of(document: &Document, path: &Path) -> Result<Self, Problem> {
        let stale = |message: &str| ErrorCode::StaleManifest.because(message).in_file(path);
        let has_members =
            |value: &Value, count| value.as_object().is_some_and(|it| it.len() == count);
        let text = |value: &Value, member: &str| {
            value.get(member).and_then(Value::as_str).map(str::to_owned)
        };
        if text(&document.value, "manifestFormat").as_deref() != Some("1.1") {
            return Err(stale(
                "`manifestFormat` is not \"1.1\", the format that this version reads",
            ));
        }
        let version = text(&document.value, "suiteVersion")
            .ok_or_else(|| stale("`suiteVersion` is missing"))?;
        let entries = document
            .value
            .get("files")
            .and_then(Value::as_array)
            .ok_or_else(|| stale("`files` is missing"))?;
        if !has_members(&document.value, 3) {
            return Err(stale("a manifest has only `manifestFormat`, `suiteVersion` and `files`"));
        }
        let mut stored = Self {
            path: path.to_owned(),
            inventory: Inventory { version, files: BTreeMap::new() },
            lines: BTreeMap::new(),
        };
        for (index, entry) in entries.iter().enumerate() {
            let line = document.line_of(&format!("/files/{index}"));
            let read = || {
                let cases = entry.get("caseCount")?.as_number()?.as_integer()?;
                Some((
                    text(entry, "path")?,
                    FileFacts {
                        version: text(entry, "version")?,
                        cases,
                        tier: text(entry, "tier")?,
                    },
                ))
            };
            let (file, facts) = read().filter(|_| has_members(entry, 4)).ok_or_else(|| {
                stale("an entry has `path`, `version`, `caseCount` and `tier`, and no more")
                    .on_line(line)
            })?;
            if stored.lines.insert(file.clone(), line).is_some() {
                return Err(stale(&format!("{file} is listed twice")).on_line(line));
            }
            stored.inventory.files.insert(file, Some(facts));
        }
        Ok(stored)
    }

    fn missing(&self, path: &str) -> Problem {
        let problem = ErrorCode::MissingFile.because(format!("{path} is listed, and is missing"));
        problem.in_file(&self.path).on_line(self.lines[path])
    }

    /// The files that it lists, and that `folder` does not have.
    pub(super) fn missing_files(&self, folder: &Path) -> Vec<Problem> {
        let missing = self.inventory.files.keys().filter(|path| !folder.join(path).exists());
        missing.map(|path| self.missing(path)).collect()
    }

    /// A line for each file that has fewer cases in `found`, or is not in it at all.
    pub fn losses(&self, found: &Inventory) -> Vec<String> {
        let cases = |facts: &Option<FileFacts>| facts.as_ref().map_or(0, |facts| facts.cases);
        let loss = |(path, listed): (&String, &Option<FileFacts>)| {
            let name = visible(path);
            let before = cases(listed);
            match found.files.get(path).map(cases) {
                None => Some(format!("{name}, with its {}", counted(before, "case"))),
                Some(now) if now < before => {
                    Some(format!("{} of the {before} in {name}", counted(before - now, "case")))
                }
                Some(_) => None,
            }
        };
        self.inventory.files.iter().filter_map(loss).collect()
    }

    /// Every way in which the suite at `root`, as `found`, differs from this manifest.
    pub fn compare(&self, root: &Path, found: &Inventory) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.inventory.version != found.version {
            let message = format!(
                "it is for version {}, and the suite is {}",
                self.inventory.version, found.version
            );
            problems.push(ErrorCode::StaleManifest.because(message).in_file(&self.path));
        }
        for (path, listed) in &self.inventory.files {
            let problem = match (listed, found.files.get(path)) {
                (_, None) if root.join(path).exists() => {
                    ErrorCode::MissingFile.because(format!("{path} is listed, and gives no cases"))
                }
                (_, None) => self.missing(path),
                (Some(listed), Some(Some(found))) if listed.cases != found.cases => {
                    ErrorCode::CaseCountChanged.because(format!(
                        "{path} is listed with a case count of {}, and has {}",
                        listed.cases, found.cases
                    ))
                }
                (Some(listed), Some(Some(found))) if listed != found => ErrorCode::StaleManifest
                    .because(format!(
                        "{path} is listed as version {} in tier {}, and is version {} in tier {}",
                        listed.version, listed.tier, found.version, found.tier
                    )),
                _ => continue,
            };
            problems.push(problem.in_file(&self.path).on_line(self.lines[path]));
        }
        for path in found.files.keys().filter(|path| !self.inventory.files.contains_key(*path)) {
            let message = format!("unexpected file: {} does not list it", self.path.display());
            problems.push(ErrorCode::UnexpectedFile.because(message).in_file(root.join(path)));
        }
        problems
    }
}
