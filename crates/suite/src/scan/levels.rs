//! Conformance levels that build on one another, read from one manifest per version of a spec.

use std::collections::HashMap;
use std::path::Path;

use crate::exact::{Value, escape_token};
use crate::patterns::{self, Reach};
use crate::{Document, ErrorCode, Problem, Result, files};

/// The levels of one version of the spec.
#[derive(Clone, Debug)]
pub struct LevelManifest {
    /// Its path within the suite.
    pub path: String,
    /// The name of its folder.
    pub version: String,
    /// Lowest first.
    pub levels: Vec<Level>,
}

/// One level.
#[derive(Clone, Debug)]
pub struct Level {
    /// Its name.
    pub name: String,
    /// Its line in the manifest.
    pub line: u32,
    /// Its test files, as paths within the suite.
    pub files: Vec<String>,
    /// The operations that it is responsible for.
    pub operations: Vec<String>,
}

/// Every manifest that matches `pattern`, oldest version first.
pub(super) fn read_all(root: &Path, pattern: &str) -> Result<Vec<LevelManifest>> {
    let paths = patterns::find(root, pattern, Reach::Everywhere)?;
    if paths.is_empty() {
        return Err(ErrorCode::NoFixtureFiles
            .because(format!("no level manifest matches `{pattern}`"))
            .in_file(root)
            .into());
    }
    let mut manifests =
        paths.into_iter().map(|path| read(root, path)).collect::<Result<Vec<_>, _>>()?;
    manifests.sort_by_key(|manifest| version_order(&manifest.version));
    Ok(manifests)
}

/// Orders `v0.5.10` after `v0.5.9`.
pub(super) fn version_order(version: &str) -> Vec<u64> {
    version
        .split(|character: char| !character.is_ascii_digit())
        .filter_map(|part| part.parse().ok())
        .collect()
}

fn read(root: &Path, path: String) -> Result<LevelManifest, Problem> {
    let file = root.join(&path);
    let document = Document::read(&file)?;
    let malformed = |message: String| ErrorCode::MalformedCase.because(message).in_file(&file);
    let listed = document.value.get("levels").and_then(Value::as_object);
    let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
    let mut levels = Vec::new();
    for (name, level) in
        listed.ok_or_else(|| malformed("there is no object `levels`".to_owned()))?
    {
        let line = document.line_of(&format!("/levels/{}", escape_token(name)));
        let strings = |member: &str| {
            let items = level.get(member).and_then(Value::as_array);
            items
                .and_then(|items| {
                    items
                        .iter()
                        .map(|item| item.as_str().map(str::to_owned))
                        .collect::<Option<Vec<_>>>()
                })
                .ok_or_else(|| {
                    malformed(format!("level `{name}` needs `{member}`, a list of strings"))
                        .on_line(line)
                })
        };
        let names = strings("test_files")?;
        if let Some(outside) = names.iter().find(|name| !files::stays_inside(name)) {
            return Err(ErrorCode::UnsafePath
                .because(format!("`{outside}`"))
                .in_file(&file)
                .on_line(line));
        }
        let files = names.iter().map(|name| files::slashed(&folder.join(name))).collect();
        levels.push(Level { name: name.clone(), line, files, operations: strings("operations")? });
    }
    let version = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(LevelManifest { path, version, levels })
}

impl LevelManifest {
    /// The tier that `level` is reported as.
    pub fn tier(&self, level: &Level) -> String {
        format!("{}/{}", self.version, level.name)
    }

    /// Each operation, with the level that has it.
    pub fn operations(&self) -> impl Iterator<Item = (&Level, &String)> {
        self.levels
            .iter()
            .flat_map(|level| level.operations.iter().map(move |operation| (level, operation)))
    }

    /// The test files that it names and that do not exist.
    pub fn missing_files(&self, root: &Path) -> Vec<Problem> {
        let named =
            self.levels.iter().flat_map(|level| level.files.iter().map(move |file| (level, file)));
        let missing = named.filter(|(_, file)| !root.join(file).is_file()).map(|(level, file)| {
            let message = format!("level `{}` names {file}, which does not exist", level.name);
            ErrorCode::MissingFile
                .because(message)
                .in_file(root.join(&self.path))
                .on_line(level.line)
        });
        missing.collect()
    }

    /// The operations that it puts in more than one level.
    pub fn repeated_operations(&self, root: &Path) -> Vec<Problem> {
        let mut homes = HashMap::new();
        let repeated = self.operations().filter_map(|(level, operation)| {
            let first = *homes.entry(operation).or_insert(&level.name);
            let message = format!("{operation} is in the levels `{first}` and `{}`", level.name);
            let problem = ErrorCode::OperationInTwoLevels.because(message);
            (*first != level.name)
                .then(|| problem.in_file(root.join(&self.path)).on_line(level.line))
        });
        repeated.collect()
    }
}
