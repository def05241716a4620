//! Chooses where the generated files go, and keeps one suite from overwriting those of another.

use std::path::{Path, PathBuf};

use conformkit_suite::config::{Description, Targets};
use conformkit_suite::files::{self, GENERATED_MARKER, OWNER_FILE};
use conformkit_suite::scan::{GENERATED, Suite};
use conformkit_suite::{ErrorCode, Problems, Result, USUAL_SUITE};

use super::Generator;
use crate::artefacts::Artefacts;
use crate::backends::TYPES_FOLDER;
use crate::drift::{LOCK_FILE, Lock};

fn taken_folder_error(folder: &Path) -> Problems {
    let message = "the files in this folder were generated from another suite\n\
                   name another folder or, if they are no longer needed, delete this one";
    ErrorCode::WouldOverwrite.because(message).in_file(folder).into()
}

/// Fails if `folder`, which names no suite as its own, has types that are not this suite's.
fn refuse_to_take_over(folder: &Path, artefacts: &Artefacts) -> Result<()> {
    if artefacts.would_empty(&folder.join(TYPES_FOLDER)) {
        return Err(taken_folder_error(folder));
    }
    if artefacts.would_remove_from(&folder.join("src")) {
        let message = "the crate has the types of other schemas\n\
                       name another folder or, if they are no longer needed, delete their files in `src`";
        return Err(ErrorCode::WouldOverwrite.because(message).in_file(folder).into());
    }
    Ok(())
}

impl Generator {
    /// Fails if `out`, or the folder of one of the `targets`, has the files of another suite.
    pub(super) fn refuse_folders_of_others(&self, out: &Path, targets: &Targets) -> Result<()> {
        for folder in targets.folders().map(PathBuf::as_path).chain([out]) {
            if self.is_of_another_suite(folder) {
                return Err(taken_folder_error(folder));
            }
        }
        Ok(())
    }

    /// Adds a file that names the suite to the folder of each target. `out` needs none, as its
    /// lock names the suite.
    pub(super) fn mark_folders(
        &self,
        out: &Path,
        targets: &Targets,
        artefacts: &mut Artefacts,
    ) -> Result<()> {
        for folder in targets.folders() {
            if files::real_path(folder) != files::real_path(out) {
                if !folder.join(OWNER_FILE).exists() {
                    refuse_to_take_over(folder, artefacts)?;
                }
                let suite = files::path_between(folder, &self.folder);
                let text = format!("# {GENERATED_MARKER}, from the suite at:\n{suite}\n");
                artefacts.add_unchecked(folder.join(OWNER_FILE), text);
            }
        }
        Ok(())
    }

    /// The folder of the suite itself. The folder that was given may be a test crate, whose config
    /// points to the suite.
    fn suite_root(&self) -> PathBuf {
        let followed =
            self.description.as_ref().and_then(|described| described.follow(&self.folder).ok());
        followed.map_or_else(|| self.folder.clone(), |(root, _)| root)
    }

    /// The folder of the config. Schemas may be kept there, and not in the suite.
    fn config_folder(&self) -> PathBuf {
        let description = self.description.clone().unwrap_or_default();
        Path::new(".").join(description.file(&self.folder)).with_file_name("")
    }

    /// Whether `folder` exists, and stands for another suite than this one.
    fn is_another_suite(&self, folder: &Path) -> bool {
        let root = Description::Own.follow(folder).map_or(folder.to_owned(), |(root, _)| root);
        root.is_dir() && files::real_path(&root) != files::real_path(&self.suite_root())
    }

    /// The folder of the committed files.
    pub(super) fn out_folder(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| self.default_out())
    }

    /// The folder of the committed files when the options name none.
    ///
    /// It is `generated` in the crate that the suite is in, unless another suite has that folder,
    /// and otherwise `generated` in the suite. But no new folder is made inside a suite that is
    /// described from outside: `generated` in the current folder is used then.
    pub(crate) fn default_out(&self) -> PathBuf {
        let out = match self.enclosing_crate().map(|folder| folder.join(GENERATED)) {
            Some(in_crate) if !self.is_of_another_suite(&in_crate) => in_crate,
            _ => self.folder.join(GENERATED),
        };

        let is_described_from_outside =
            self.description.as_ref().is_some_and(|description| *description != Description::Own);
        let is_inside = files::real_path(&out).starts_with(files::real_path(&self.suite_root()));
        let is_new = !out.join(LOCK_FILE).exists();
        if is_described_from_outside && is_inside && is_new { GENERATED.into() } else { out }
    }

    /// The crate that the suite is in. Its path is relative if it can be, to keep messages short.
    fn enclosing_crate(&self) -> Option<PathBuf> {
        // A crate of types counts before it is written, so that a second run chooses as the first.
        let planned = self.wanted_targets().ok().and_then(|targets| targets.types_crate);
        let planned = planned.map(|folder| files::real_path(&folder));
        let is_crate = |folder: &&Path| {
            folder.join("Cargo.toml").is_file() || planned == Some(files::real_path(folder))
        };
        if files::stays_inside(&self.folder.to_string_lossy())
            && let Some(relative) = self.folder.ancestors().find(is_crate)
        {
            return Some(relative.to_owned());
        }
        files::real_path(&self.folder).ancestors().find(is_crate).map(Path::to_owned)
    }

    /// The suite's path from the folder `base`, as a lock has it; empty if it is not below `base`.
    pub(super) fn suite_path_from(&self, base: &Path) -> String {
        let real = |path: &Path| Path::new(".").join(path).canonicalize();
        match (real(&self.folder), real(base)) {
            (Ok(suite), Ok(base)) => {
                suite.strip_prefix(base).map(files::slashed).unwrap_or_default()
            }
            _ => String::new(),
        }
    }

    /// Whether the files in `folder` were generated from a suite that is not this one, and that has
    /// not been moved away.
    fn is_of_another_suite(&self, folder: &Path) -> bool {
        let Ok(Some(lock)) = Lock::read(&folder.join(LOCK_FILE)) else {
            let owner_file = files::read_text(&folder.join(OWNER_FILE)).unwrap_or_default();
            let owner = owner_file.lines().last();
            return owner.is_some_and(|owner| self.is_another_suite(&folder.join(owner)));
        };

        let real = files::real_path(folder);
        let parent = real.parent().unwrap_or(&real);
        let owners = match lock.suite.as_deref() {
            Some("") => return self.is_unnamed_owner_another(&lock, parent),
            Some(owner) => vec![owner.to_owned()],
            None => possible_suites(parent),
        };
        let exists = |owner: &String| owner != GENERATED && parent.join(owner).is_dir();
        !owners.contains(&self.suite_path_from(parent))
            && (owners.iter().any(exists) || lock.has_only_other_schemas_than(&self.folder))
    }

    /// Whether a `lock` with an empty path for its suite is another suite's. That path stands for
    /// `parent`, which holds the lock's folder, or for a suite that is outside `parent`.
    fn is_unnamed_owner_another(&self, lock: &Lock, parent: &Path) -> bool {
        // A config that describes this suite from outside does not make its own folder a suite.
        let has_our_config = files::real_path(&self.config_folder()) == parent;
        if Suite::is_marked(parent) && !has_our_config {
            return self.is_another_suite(parent);
        }
        files::real_path(&self.folder) != parent
            && lock.has_only_other_schemas_than(&self.suite_root())
            && lock.has_only_other_schemas_than(&self.config_folder())
    }
}

/// The paths that the suite of a lock which names none may have, from `crate_folder`. That is the
/// usual folder or, as a lock of 0.1.0 never names its suite, any string in the build script.
fn possible_suites(crate_folder: &Path) -> Vec<String> {
    let script = files::read_text(&crate_folder.join("build.rs")).unwrap_or_default();
    let strings = script.split('"').skip(1).step_by(2).filter(|text| !text.is_empty());
    strings.chain([USUAL_SUITE]).map(|path| files::slashed(Path::new(path))).collect()
}
