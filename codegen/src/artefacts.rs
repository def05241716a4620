//! Generated files on disk. One value both writes them and checks them, so the two cannot differ.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use conformkit_suite::config::Language;
use conformkit_suite::files::{self, Staged, is_generated};
use conformkit_suite::{ErrorCode, Problems, Result};

use crate::backends::{self, PACKAGE_FILE, SuiteFacts, TYPES_FOLDER};
use crate::ir::Ir;

/// A set of files that should be on disk.
#[derive(Default)]
pub struct Artefacts {
    /// Each with whether it may replace a file that lacks the marker, as a manifest always does.
    files: Vec<(PathBuf, String, bool)>,
    /// Folders in which any other generated file with this extension is left over from an earlier run.
    folders: Vec<(PathBuf, &'static str)>,
    /// Single files of which the same is true.
    former_files: Vec<PathBuf>,
    /// Files that are written with the others, and whose absence fails no check.
    unchecked: Vec<(PathBuf, String)>,
}

impl Artefacts {
    /// Adds a file whose first two lines say that conformkit generated it.
    pub fn add(&mut self, path: PathBuf, text: String) {
        self.files.push((path, text, false));
    }

    pub(crate) fn add_unmarked(&mut self, path: PathBuf, text: String) {
        self.files.push((path, text, true));
    }

    pub(crate) fn add_unchecked(&mut self, path: PathBuf, text: String) {
        self.unchecked.push((path, text));
    }

    pub(crate) fn own_folder(&mut self, folder: PathBuf, extension: &'static str) {
        self.folders.push((folder, extension));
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
                let place = folder.join(&path);
                // Modules of types can join a package that is there.
                if suite.is_some()
                    || path != PACKAGE_FILE
                    || !place.exists()
                    || is_generated(&place)
                {
                    self.add(place, text);
                }
            }
            let modules = if suite.is_some() { folder.join(TYPES_FOLDER) } else { folder.clone() };
            self.own_folder(modules, backends::extension(*language));
        }
    }

    /// Takes what an adapter would import from `folder`, in any language, for left over unless it is added.
    pub(crate) fn own_languages_in(&mut self, folder: &Path) {
        for language in [Language::TypeScript, Language::JavaScript, Language::Python] {
            self.former_files
                .extend(backends::interface_files(language).iter().map(|name| folder.join(name)));
            self.own_folder(folder.join(TYPES_FOLDER), backends::extension(language));
        }
    }

    /// Where its files go.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|(path, ..)| path)
    }

    fn outdated(&self) -> impl Iterator<Item = &(PathBuf, String, bool)> {
        self.files
            .iter()
            .filter(|(path, text, _)| files::read_text(path).ok().as_ref() != Some(text))
    }

    fn left_over(&self) -> Vec<PathBuf> {
        let mut paths = self.former_files.clone();
        for (folder, extension) in &self.folders {
            let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            paths.extend(files.filter(|path| path.extension() == Some(extension.as_ref())));
        }
        let own = HashSet::<PathBuf>::from_iter(self.paths().map(|path| files::real_path(path)));
        paths.retain(|path| !own.contains(&files::real_path(path)) && is_generated(path));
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

    /// A problem for each file that [`Artefacts::write`] would change.
    pub fn check(&self) -> Problems {
        let outdated = self.outdated().map(|(path, ..)| {
            (
                path.clone(),
                if path.exists() { "is not what would be generated" } else { "is missing" },
            )
        });
        let all = outdated
            .chain(self.left_over().into_iter().map(|path| (path, "is no longer generated")));
        Problems(
            all.map(|(path, state)| {
                ErrorCode::GeneratedFileDiffers.because(format!("the file {state}")).in_file(path)
            })
            .collect(),
        )
    }

    /// Writes the files that differ, and returns their paths. All are complete on disk before the
    /// first is moved into place, so a failure leaves every old file as it was.
    pub fn write(&self) -> Result<Vec<PathBuf>> {
        let outdated: Vec<_> = self.outdated().collect();
        let foreign = outdated.iter().filter(|(path, _, may_replace)| {
            let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
            !may_replace && path.symlink_metadata().is_ok() && !is_empty && !is_generated(path)
        });
        Problems(
            foreign
                .map(|(path, ..)| {
                    ErrorCode::WouldOverwrite
                        .because("conformkit did not generate this file")
                        .in_file(path)
                })
                .collect(),
        )
        .or(())?;
        let staged = outdated.iter().map(|(path, text, _)| {
            let text = files::saved_like(&files::read_verbatim(path).unwrap_or_default(), text);
            Staged::new(path, |out| out.write_all(text.as_bytes()))
        });
        staged.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Staged::commit)?;
        for (path, text) in &self.unchecked {
            files::write_atomically(path, text)?;
        }
        let left_over = self.left_over();
        for path in &left_over {
            std::fs::remove_file(path)
                .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))?;
        }
        Ok(outdated.into_iter().map(|(path, ..)| path.clone()).chain(left_over).collect())
    }
}
