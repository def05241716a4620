//! The cases that failed when they were last run. They are kept in the user's cache, as a suite's
//! folder is often someone else's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::files::Editing;

use conformkit_suite::{Problem, counted, files};

use crate::program::cli::terminal::{complain, warn};
use crate::program::selection::Selection;

pub struct LastFailed {
    file: Option<PathBuf>,
    /// Those that failed before, and have not been run since.
    earlier: BTreeSet<String>,
    /// Those of them that have been run since.
    met: BTreeSet<String>,
    failed: Vec<String>,
    is_asked_for: bool,
}

impl LastFailed {
    /// For the suite at `source` and the implementation that `asked` stands for, in the current folder.
    pub fn of(source: &Path, asked: &str) -> Self {
        let key = files::digest(format!(
            "{:?}",
            (files::real_path(Path::new(".")), files::real_path(source), asked)
        ));
        let file =
            dirs::cache_dir().map(|cache| cache.join(format!("conformkit/last-failed/{key}.json")));
        let text = file.as_deref().and_then(|file| files::read_text(file).ok());
        let earlier = ids_in(&text.unwrap_or_default());
        Self { file, earlier, met: BTreeSet::new(), failed: Vec::new(), is_asked_for: false }
    }

    /// The cases of `selection` that failed, if any case did.
    pub fn among(&mut self, selection: &Selection, suite: &ValidatedSuite) -> Option<Selection> {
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

    pub fn note(&mut self, id: &str, has_failed: bool) {
        self.met.extend(self.earlier.take(id));
        if has_failed {
            self.failed.push(id.to_owned());
        }
    }

    /// What to say when all the earlier failures that were run have held.
    pub fn all_held(&self) -> String {
        match self.earlier.len() {
            0 => "Those hold now. The same command runs the others next time.".to_owned(),
            count => format!(
                "The selected ones hold now. Not run, as they are not selected: {} that failed.",
                counted(count, "case")
            ),
        }
    }

    /// Ends a run. If that `was_exhaustive`, the earlier failures that it has not met are no cases any more.
    pub fn store(&mut self, was_exhaustive: bool) {
        if was_exhaustive {
            self.met.append(&mut self.earlier);
        }
        if let Err(problem) = self.write()
            && self.is_asked_for
        {
            warn(&problem);
        }
        self.met.clear();
        self.earlier.extend(self.failed.drain(..));
    }

    /// Other shards may have stored theirs in the meantime.
    fn write(&self) -> Result<(), Problem> {
        let has_news = !self.met.is_empty() || !self.failed.is_empty();
        let Some(file) = self.file.as_ref().filter(|_| has_news) else { return Ok(()) };
        let editing = Editing::begin(file)?;
        let mut ids = &ids_in(&editing.text()) - &self.met;
        ids.extend(self.failed.iter().cloned());
        if ids.is_empty() {
            let _ = std::fs::remove_file(file);
            return Ok(());
        }
        editing.write(&serde_json::json!(ids).to_string())
    }
}

/// A cache that cannot be read is empty.
fn ids_in(text: &str) -> BTreeSet<String> {
    serde_json::from_str(text).unwrap_or_default()
}
