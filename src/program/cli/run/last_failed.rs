//! Remembers which cases failed when they were last run, for `--last-failed`. The ids are kept in the
//! user's cache, as a suite's folder is often someone else's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::files::Editing;

use conformkit_suite::{Problem, counted, files};

use crate::program::cli::terminal::{complain, warn};
use crate::program::selection::Selection;

/// The failures of one implementation on one suite.
pub struct LastFailed {
    /// The file in the cache, if the system has a cache folder.
    file: Option<PathBuf>,
    /// The ids of the cases that failed before, and have not been run since.
    earlier: BTreeSet<String>,
    /// The ids of earlier failures that are out of date, mostly because they have been run again.
    outdated: BTreeSet<String>,
    /// The ids of the cases that have failed in this run.
    failed: Vec<String>,
    /// Whether `--last-failed` was given. Only then is a cache that cannot be written worth a warning.
    is_asked_for: bool,
}

impl LastFailed {
    /// Loads the failures for the suite at `source` and the `--impl` with this `argument`. A command
    /// means different things in different folders, so each working folder has its own failures.
    pub fn load(source: &Path, argument: &str) -> Self {
        let identity = (files::real_path(Path::new(".")), files::real_path(source), argument);
        let key = files::digest(format!("{identity:?}"));
        let file =
            dirs::cache_dir().map(|cache| cache.join(format!("conformkit/last-failed/{key}.json")));

        let text = file.as_deref().and_then(|file| files::read_text(file).ok());
        let earlier = ids_in(&text.unwrap_or_default());
        Self { file, earlier, outdated: BTreeSet::new(), failed: Vec::new(), is_asked_for: false }
    }

    /// Narrows `selection` to the earlier failures, and tells the user. Gives `None` if there are none.
    pub fn narrow(&mut self, selection: &Selection, suite: &ValidatedSuite) -> Option<Selection> {
        self.is_asked_for = true;
        self.earlier.retain(|id| suite.file_of_id(id).is_some());
        if self.earlier.is_empty() {
            complain("No case failed when it was last run, so none is left out.");
            return None;
        }

        complain(format!(
            "Only what failed when it was last run: {}.",
            counted(self.earlier.len(), "case")
        ));
        Some(selection.clone().only_failed(self.earlier.clone()))
    }

    /// Notes that the case `id` has been run.
    pub fn note(&mut self, id: &str, has_failed: bool) {
        self.outdated.extend(self.earlier.take(id));
        if has_failed {
            self.failed.push(id.to_owned());
        }
    }

    /// What to say when all the earlier failures that were run have held.
    pub fn message_when_all_hold(&self) -> String {
        match self.earlier.len() {
            0 => "Those hold now. The same command runs the others next time.".to_owned(),
            count => format!(
                "The selected ones hold now. Not run, as they are not selected: {} that failed.",
                counted(count, "case")
            ),
        }
    }

    /// Saves the failures at the end of a run. If that `has_run_every_case`, an earlier failure that
    /// it did not meet is no longer in the suite, and is forgotten.
    pub fn store(&mut self, has_run_every_case: bool) {
        if has_run_every_case {
            self.outdated.append(&mut self.earlier);
        }
        if let Err(problem) = self.write()
            && self.is_asked_for
        {
            warn(&problem);
        }

        self.outdated.clear();
        self.earlier.extend(self.failed.drain(..));
    }

    /// Applies this run's changes to the file as it is now, since other shards may have written to it.
    fn write(&self) -> Result<(), Problem> {
        let Some(file) = &self.file else { return Ok(()) };
        if self.outdated.is_empty() && self.failed.is_empty() {
            return Ok(());
        }

        let editing = Editing::begin(file)?;
        let mut ids = &ids_in(&editing.text()) - &self.outdated;
        ids.extend(self.failed.iter().cloned());
        if ids.is_empty() {
            let _ = std::fs::remove_file(file);
            return Ok(());
        }
        editing.write(&serde_json::json!(ids).to_string())
    }
}

/// Parses the cache. One that is damaged counts as empty.
fn ids_in(text: &str) -> BTreeSet<String> {
    serde_json::from_str(text).unwrap_or_default()
}
