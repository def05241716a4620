//! Reads level manifests. Some specs publish one for each of their versions, to sort the test files
//! into conformance levels that build on one another. Each level becomes a tier.

use std::collections::HashMap;
use std::path::Path;

use crate::exact::{Value, escape_token};
use crate::patterns::{self, Reach};
use crate::{Document, ErrorCode, Problem, Result, files};

/// The levels of one version of the spec.
#[derive(Clone, Debug)]
pub struct LevelManifest {
    /// The manifest's path within the suite.
    pub path: String,
    /// The version of the spec, which is the name of the manifest's folder.
    pub version: String,
    /// The levels, lowest first.
    pub levels: Vec<Level>,
}

/// One conformance level.
#[derive(Clone, Debug)]
pub struct Level {
    /// The name of the level.
    pub name: String,
    /// Its line in the manifest.
    pub line: u32,
    /// Its test files, as paths within the suite.
    pub files: Vec<String>,
    /// The operations that an implementation must support from this level on.
    pub operations: Vec<String>,
}

/// Reads every manifest that matches `pattern`, and sorts them with the oldest version first.
pub(super) fn read_all(root: &Path, pattern: &str) -> Result<Vec<LevelManifest>> {
    let paths = patterns::find(root, pattern, Reach::Everywhere)?;
    if paths.is_empty() {
        let message = format!("no level manifest matches `{pattern}`");
        return Err(ErrorCode::NoFixtureFiles.because(message).in_file(root).into());
    }

    let mut manifests = Vec::new();
    for path in paths {
        manifests.push(read_manifest(root, path)?);
    }
    manifests.sort_by_key(|manifest| version_order(&manifest.version));
    Ok(manifests)
}

/// The numbers in `version`, as a key that sorts `v0.5.10` after `v0.5.9`.
pub(super) fn version_order(version: &str) -> Vec<u64> {
    version
        .split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

fn read_manifest(root: &Path, path: String) -> Result<LevelManifest, Problem> {
    let file = root.join(&path);
    let document = Document::read(&file)?;
    let Some(entries) = document.value.get("levels").and_then(Value::as_object) else {
        return Err(ErrorCode::MalformedCase.because("there is no object `levels`").in_file(&file));
    };

    let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
    let mut levels = Vec::new();
    for (name, entry) in entries {
        let line = document.line_of(&format!("/levels/{}", escape_token(name)));
        let level = read_level(name, entry, line, folder);
        levels.push(level.map_err(|problem| problem.in_file(&file).on_line(line))?);
    }

    let version = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(LevelManifest { path, version, levels })
}

/// Reads the `entry` of one level, whose test files are named from the manifest's `folder`.
fn read_level(name: &str, entry: &Value, line: u32, folder: &Path) -> Result<Level, Problem> {
    let required_strings = |member: &str| {
        entry.get(member).and_then(as_strings).ok_or_else(|| {
            let message = format!("level `{name}` needs `{member}`, a list of strings");
            ErrorCode::MalformedCase.because(message)
        })
    };

    let test_files = required_strings("test_files")?;
    if let Some(outside) = test_files.iter().find(|path| !files::stays_inside(path)) {
        return Err(ErrorCode::UnsafePath.because(format!("`{outside}`")));
    }
    Ok(Level {
        name: name.to_owned(),
        line,
        files: test_files.iter().map(|path| files::slashed(&folder.join(path))).collect(),
        operations: required_strings("operations")?,
    })
}

/// The items of `value`, if it is a list of nothing but strings.
fn as_strings(value: &Value) -> Option<Vec<String>> {
    value.as_array()?.iter().map(|item| item.as_str().map(str::to_owned)).collect()
}

impl LevelManifest {
    /// The name of the tier that `level` is reported as.
    pub fn tier(&self, level: &Level) -> String {
        format!("{}/{}", self.version, level.name)
    }

    /// Each operation, with the level that has it.
    pub fn operations(&self) -> impl Iterator<Item = (&Level, &String)> {
        self.levels
            .iter()
            .flat_map(|level| level.operations.iter().map(move |operation| (level, operation)))
    }

    /// A problem for each test file that the manifest names, and that does not exist.
    pub fn missing_files(&self, root: &Path) -> Vec<Problem> {
        let mut problems = Vec::new();
        for level in &self.levels {
            for file in level.files.iter().filter(|file| !root.join(file).is_file()) {
                let message = format!("level `{}` names {file}, which does not exist", level.name);
                let problem = ErrorCode::MissingFile.because(message);
                problems.push(problem.in_file(root.join(&self.path)).on_line(level.line));
            }
        }
        problems
    }

    /// A problem for each operation that the manifest puts in more than one level.
    pub fn repeated_operations(&self, root: &Path) -> Vec<Problem> {
        let mut first_levels = HashMap::new();
        let mut problems = Vec::new();
        for (level, operation) in self.operations() {
            let first = *first_levels.entry(operation).or_insert(&level.name);
            if *first != level.name {
                let message =
                    format!("{operation} is in the levels `{first}` and `{}`", level.name);
                let problem = ErrorCode::OperationInTwoLevels.because(message);
                problems.push(problem.in_file(root.join(&self.path)).on_line(level.line));
            }
        }
        problems
    }
}
