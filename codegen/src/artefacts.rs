//! The generated files on disk. One value both writes and checks them, so that a check fails
//! exactly when writing would change a checked file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use conformkit_suite::config::Language;
use conformkit_suite::files::{self, Staged, is_generated};
use conformkit_suite::{ErrorCode, Problem, Problems, Result};

use crate::backends::{self, PACKAGE_FILE, SuiteFacts, TYPES_FOLDER};
use crate::ir::Ir;

/// A set of files that should be on disk.
#[derive(Default)]
pub struct Artefacts {
    files: Vec<File>,
    /// Folders, each with an extension. Any other generated file in such a folder with that
    /// extension is left over from an earlier run, and is removed.
    owned_folders: Vec<(PathBuf, &'static str)>,
    /// Single paths at which a generated file is left over, unless it is among the `files`.
    owned_files: Vec<PathBuf>,
    /// Files that are written with the others, and whose absence fails no check.
    unchecked: Vec<(PathBuf, String)>,
}

struct File {
    path: PathBuf,
    text: String,
    /// Whether it may replace a file that does not say that conformkit generated it.
    may_replace_unmarked: bool,
}

impl File {
    fn is_outdated(&self) -> bool {
        !files::read_text(&self.path).is_ok_and(|text| text == self.text)
    }

    /// Whether writing the file would destroy something that a person wrote.
    fn would_overwrite(&self) -> bool {
        let exists = self.path.symlink_metadata().is_ok();
        let is_empty = self.path.metadata().is_ok_and(|file| file.len() == 0);
        !self.may_replace_unmarked && exists && !is_empty && !is_generated(&self.path)
    }

    /// Writes the text beside its path, saved in the same way as the file that it will replace.
    fn stage(&self) -> Result<Staged, Problem> {
        let old = files::read_verbatim(&self.path).unwrap_or_default();
        let text = files::saved_like(&old, &self.text);
        Staged::new(&self.path, |out| out.write_all(text.as_bytes()))
    }
}

impl Artefacts {
    /// Adds a file whose first two lines say that conformkit generated it.
    pub fn add(&mut self, path: PathBuf, text: String) {
        self.files.push(File { path, text, may_replace_unmarked: false });
    }

    /// Adds a file that may replace one without that marker, as a manifest must.
    pub(crate) fn add_unmarked(&mut self, path: PathBuf, text: String) {
        self.files.push(File { path, text, may_replace_unmarked: true });
    }

    /// Adds a file that is written, but never checked.
    pub(crate) fn add_unchecked(&mut self, path: PathBuf, text: String) {
        self.unchecked.push((path, text));
    }

    /// Has every generated file with this `extension` in `folder` removed, unless it is added.
    pub(crate) fn own_folder(&mut self, folder: PathBuf, extension: &'static str) {
        self.owned_folders.push((folder, extension));
    }

    /// Adds the types of `ir` in each language and, for a `suite`, all that an adapter needs.
    pub(crate) fn add_languages(
        &mut self,
        languages: &[(Language, PathBuf)],
        ir: &Ir,
        suite: Option<&SuiteFacts<'_>>,
    ) {
        for (language, folder) in languages {
            for (path, text) in backends::languages::files(*language, ir, suite) {
                let is_bare_package_file = suite.is_none() && path == PACKAGE_FILE;
                let path = folder.join(path);
                // Modules of types can join a Python package that the user has made.
                if is_bare_package_file && path.exists() && !is_generated(&path) {
                    continue;
                }
                self.add(path, text);
            }

            let modules = if suite.is_some() { folder.join(TYPES_FOLDER) } else { folder.clone() };
            self.own_folder(modules, backends::extension(*language));
        }
    }

    /// Has the generated files of every language in `folder` removed, unless they are added.
    pub(crate) fn own_languages_in(&mut self, folder: &Path) {
        for language in [Language::TypeScript, Language::JavaScript, Language::Python] {
            self.owned_files
                .extend(backends::interface_files(language).iter().map(|name| folder.join(name)));
            self.own_folder(folder.join(TYPES_FOLDER), backends::extension(language));
        }
    }

    /// The paths of the files.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.path)
    }

    /// The path and the text of each file below `folder`.
    pub(crate) fn texts_in<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, &'a str)> {
        let inside = self.files.iter().filter(move |file| file.path.starts_with(folder));
        inside.map(|file| (file.path.as_path(), file.text.as_str()))
    }

    fn outdated(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.is_outdated())
    }

    /// The generated files from an earlier run that are no longer wanted.
    fn left_over(&self) -> Vec<PathBuf> {
        let mut paths = self.owned_files.clone();
        for (folder, extension) in &self.owned_folders {
            let Ok(entries) = folder.read_dir() else { continue };
            let files = entries.flatten().map(|entry| entry.path());
            paths.extend(files.filter(|path| path.extension() == Some(extension.as_ref())));
        }

        let wanted: HashSet<PathBuf> = self.paths().map(|path| files::real_path(path)).collect();
        paths.retain(|path| !wanted.contains(&files::real_path(path)) && is_generated(path));

        // One file may have been reached by several paths.
        paths.sort();
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(files::real_path(path)));
        paths
    }

    /// Whether `folder` has generated files, and all of them would be removed.
    pub(crate) fn would_empty(&self, folder: &Path) -> bool {
        let is_kept = |path: &PathBuf| {
            path.starts_with(folder) && path.exists() && !path.ends_with(PACKAGE_FILE)
        };
        !self.paths().any(is_kept) && self.left_over().iter().any(|path| path.starts_with(folder))
    }

    /// Whether a generated file directly in `folder` would be removed.
    pub(crate) fn would_remove_from(&self, folder: &Path) -> bool {
        self.left_over().iter().any(|path| path.parent() == Some(folder))
    }

    /// A problem for each file that [`Artefacts::write`] would change.
    pub fn check(&self) -> Problems {
        let differs = |path: &Path, state: &str| {
            ErrorCode::GeneratedFileDiffers.because(format!("the file {state}")).in_file(path)
        };

        let mut problems = Problems::default();
        for File { path, .. } in self.outdated() {
            let state = if path.exists() { "is not what would be generated" } else { "is missing" };
            problems.push(differs(path, state));
        }
        for path in self.left_over() {
            problems.push(differs(&path, "is no longer generated"));
        }
        problems
    }

    /// Writes the files that differ, removes those that are left over, and returns the paths of
    /// both. All are complete on disk before the first is moved into place, so a refusal or a full
    /// disk changes nothing. The unchecked files are written after that, and are not returned.
    pub fn write(&self) -> Result<Vec<PathBuf>> {
        let outdated: Vec<&File> = self.outdated().collect();
        let mut refusals = Problems::default();
        for file in outdated.iter().filter(|file| file.would_overwrite()) {
            let problem =
                ErrorCode::WouldOverwrite.because("conformkit did not generate this file");
            refusals.push(problem.in_file(&file.path));
        }
        refusals.fail_or(())?;

        let staged = outdated.iter().map(|file| file.stage()).collect::<Result<Vec<_>, _>>()?;
        for file in staged {
            file.commit()?;
        }
        for (path, text) in &self.unchecked {
            files::write_atomically(path, text)?;
        }

        let left_over = self.left_over();
        for path in &left_over {
            std::fs::remove_file(path)
                .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))?;
        }
        Ok(outdated.into_iter().map(|file| file.path.clone()).chain(left_over).collect())
    }
}
