//! The cases that failed when they were last run. They are kept in the user's cache, as a suite's
//! folder is often someone else's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use conformkit_suite::scan::Suite;
use conformkit_suite::{counted, files};

use crate::cli::terminal::{complain, warn};
use crate::drivers::selection::{Criterion, Selection};

pub struct LastFailed {
    file: Option<PathBuf>,
    /// Those that failed before, and have not been run since.
    earlier: BTreeSet<String>,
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
        let read = |file| serde_json::from_slice(&files::read_bytes(file).ok()?).ok();
        let earlier = file.as_deref().and_then(read).unwrap_or_default();
        Self { file, earlier, failed: Vec::new(), is_asked_for: false }
    }

    /// The cases of `selection` that failed, if any case did.
    pub fn among(&mut self, selection: &Selection, suite: &Suite) -> Option<Selection> {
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
        Some(selection.clone().and(Criterion::LastFailed(self.earlier.clone())))
    }

    pub fn note(&mut self, id: &str, has_failed: bool) {
        self.earlier.remove(id);
        if has_failed {
            self.failed.push(id.to_owned());
        }
    }

    /// Ends a run. If that `was_exhaustive`, the earlier failures that it has not met are no cases any more.
    pub fn store(&mut self, was_exhaustive: bool) {
        if was_exhaustive {
            self.earlier.clear();
        }
        self.earlier.extend(self.failed.drain(..));
        let Some(file) = &self.file else { return };
        if self.earlier.is_empty() {
            let _ = std::fs::remove_file(file);
        } else if let Err(problem) =
            files::write_atomically(file, serde_json::json!(self.earlier).to_string())
            && self.is_asked_for
        {
            warn(&problem);
        }
    }
}
