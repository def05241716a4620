//! Where the generated files go, and which suite a folder of them belongs to.

use std::path::{Path, PathBuf};

use conformkit_suite::config::{Description, Language};
use conformkit_suite::files::{self, GENERATED_MARKER, OWNER_FILE};
use conformkit_suite::scan::GENERATED;
use conformkit_suite::scan::Suite;
use conformkit_suite::{ErrorCode, Problems, Result, USUAL_SUITE};

use super::Generator;
use crate::artefacts::Artefacts;
use crate::backends::TYPES_FOLDER;
use crate::drift::{LOCK_FILE, Lock};

fn of_another_suite(folder: &Path) -> Problems {
    let message = "the files in this folder were generated from another suite\n\
                   name another folder or, if they are no longer needed, delete this one";
    ErrorCode::WouldOverwrite.because(message).in_file(folder).into()
}

impl Generator {
    /// Fails if `out`, or the folder of one of the `languages`, has the files of another suite.
    pub(super) fn refuse_folders_of_others(
        &self,
        out: &Path,
        languages: &[(Language, PathBuf)],
    ) -> Result<()> {
        let mut folders = languages.iter().map(|(_, folder)| folder.as_path()).chain([out]);
        let taken = folders.find(|folder| self.is_of_another_suite(folder));
        taken.map_or(Ok(()), |folder| Err(of_another_suite(folder)))
    }

    /// Has each folder of the `languages` name its suite, unless the lock in `out` does that.
    pub(super) fn mark_folders(
        &self,
        out: &Path,
        languages: &[(Language, PathBuf)],
        artefacts: &mut Artefacts,
    ) -> Result<()> {
        for (_, folder) in languages {
            if files::real_path(folder) != files::real_path(out) {
                // With nothing to name its suite, only its types can tell.
                let is_unmarked = !folder.join(OWNER_FILE).exists();
                if is_unmarked && artefacts.would_empty(&folder.join(TYPES_FOLDER)) {
                    return Err(of_another_suite(folder));
                }
                let suite = files::path_between(folder, &self.folder);
                let text = format!("# {GENERATED_MARKER}, from the suite at:\n{suite}\n");
                artefacts.add_unchecked(folder.join(OWNER_FILE), text);
            }
        }
        Ok(())
    }

    /// The folder of the suite itself, where that of a test crate was given.
    fn suite_root(&self) -> PathBuf {
        let followed = self.description.as_ref().and_then(|own| own.follow(&self.folder).ok());
        followed.map_or_else(|| self.folder.clone(), |(root, _)| root)
    }

    /// Schemas may be kept there, and not in the suite.
    fn config_folder(&self) -> PathBuf {
        let description = self.description.clone().unwrap_or_default();
        description.file(&self.folder).with_file_name("")
    }

    fn is_around(&self, folder: &Path) -> bool {
        files::real_path(&self.folder) == folder
    }

    /// Whether `folder` is there, and stands for another suite than this one.
    fn is_another(&self, folder: &Path) -> bool {
        let root = Description::Own.follow(folder).map_or(folder.to_owned(), |(root, _)| root);
        root.is_dir() && files::real_path(&root) != files::real_path(&self.suite_root())
    }

    /// `generated` in the crate that the suite is in, unless that is another suite's; or else in
    /// the suite. For a suite that is described from outside, it is in the current folder instead.
    pub(crate) fn default_out(&self) -> PathBuf {
        let is_crate = |folder: &&Path| folder.join("Cargo.toml").is_file();
        let is_plain = files::stays_inside(&self.folder.to_string_lossy());
        let absolute = files::real_path(&self.folder);
        let as_given = self.folder.ancestors().filter(|_| is_plain).find(is_crate);
        let around = as_given.or_else(|| absolute.ancestors().find(is_crate));
        let around = around.filter(|around| !self.is_of_another_suite(&around.join(GENERATED)));
        let out = around.unwrap_or(&self.folder).join(GENERATED);

        let is_described_from_outside =
            self.description.as_ref().is_some_and(|description| *description != Description::Own);
        let is_inside = files::real_path(&out).starts_with(files::real_path(&self.suite_root()));
        let is_new = !out.join(LOCK_FILE).exists();
        if is_described_from_outside && is_inside && is_new { GENERATED.into() } else { out }
    }

    /// The suite's path from the folder `around`, as a lock has it.
    pub(super) fn place_in(&self, around: &Path) -> String {
        let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
        let inside = real(&self.folder)
            .zip(real(around))
            .and_then(|(suite, around)| Some(files::slashed(suite.strip_prefix(around).ok()?)));
        inside.unwrap_or_default()
    }

    /// Whether the files in `folder` were generated from a suite that is not this one, and that has
    /// not been moved away.
    fn is_of_another_suite(&self, folder: &Path) -> bool {
        let Ok(Some(lock)) = Lock::read(&folder.join(LOCK_FILE)) else {
            let owner = files::read_text(&folder.join(OWNER_FILE)).unwrap_or_default();
            return owner.lines().last().is_some_and(|owner| self.is_another(&folder.join(owner)));
        };
        let real = files::real_path(folder);
        let around = real.parent().unwrap_or(&real);
        if lock.suite.as_deref() == Some("") {
            // That stands for the folder around it, or for a suite that is outside that.
            return match Suite::is_marked(around) {
                true => self.is_another(around),
                false => {
                    !self.is_around(around)
                        && lock.has_only_other_schemas_than(&self.suite_root())
                        && lock.has_only_other_schemas_than(&self.config_folder())
                }
            };
        }
        // A lock from 0.1.0 does not say, but the build script names the folder in quotes.
        let script = files::read_text(&around.join("build.rs")).unwrap_or_default();
        let quoted = script.split('"').skip(1).step_by(2).filter(|text| !text.is_empty());
        let owners: Vec<String> = match &lock.suite {
            Some(owner) => vec![owner.clone()],
            None => {
                quoted.chain([USUAL_SUITE]).map(|path| files::slashed(Path::new(path))).collect()
            }
        };
        let is_there = |owner: &String| owner != GENERATED && around.join(owner).is_dir();
        !owners.contains(&self.place_in(around))
            && (owners.iter().any(is_there) || lock.has_only_other_schemas_than(&self.folder))
    }
}
