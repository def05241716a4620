//! The result of a whole run.

use conformkit_suite::counted;

use super::{Tally, Update, note_on_features};
use crate::{Map, Problem, Problems};

/// The result of a whole run.
pub struct Conclusion {
    /// The counts of the run's outcomes.
    pub tally: Tally,
    /// Whether cases may be missing from the run.
    pub is_partial: bool,
    /// What fails the run besides its cases.
    pub problems: Problems,
    /// What is worth knowing, and fails nothing.
    pub warnings: Vec<Problem>,
    /// For each feature that the implementation does not declare, how many cases have a check that
    /// requires it.
    pub left_out: Map<String, u64>,
    /// What was done to the baseline, if it was updated.
    pub update: Option<Update>,
}

impl Conclusion {
    /// Sentences that say what the run did not check. None of this fails the run.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        notes.extend(note_on_features(&self.left_out));
        if self.tally.listed_without_checks > 0 {
            let cases = counted(self.tally.listed_without_checks, "case");
            notes.push(format!(
                "The baseline does not say which checks fail in {cases}, so it excuses all; \
                 an update records that."
            ));
        }
        notes
    }

    /// The exit status: 0 only if every selected case was found, was judged, and held.
    pub fn exit_status(&self) -> u8 {
        let status_of_cases = if self.tally.total.red() > 0 { 1 } else { 0 };
        self.problems.exit_status().max(status_of_cases)
    }
}
