//! The record of what an adapter has done wrong that belongs to no one case.

use conformkit_harness::judge::Failure;
use conformkit_suite::counted;

use crate::{ErrorCode, Problem, Problems};

#[derive(Debug, Default)]
pub(super) struct Misbehaviour {
    /// The faults that fail the run as a whole.
    faults: Problems,
    /// How many lines on the adapter's stdout were not replies.
    log_lines: usize,
    first_log_line: String,
    /// Whether a process had to be killed after its last reply.
    pub has_lingered: bool,
    /// The end of the stderr of a process that had a fault, or that served a failing case.
    pub stderr: String,
}

impl Misbehaviour {
    /// Records a fault that fails the run. `circumstances` say what is known of when it happened.
    pub(super) fn add_fault(&mut self, failure: Failure, circumstances: &str) {
        self.faults.push(failure.code.because(format!("{}\n{circumstances}", failure.message)));
        self.stderr = failure.stderr;
    }

    /// Counts a line on stdout that was no reply. Only the text of the first is kept.
    pub(super) fn count_log_line(&mut self, text: &str) {
        if self.log_lines == 0 {
            text.clone_into(&mut self.first_log_line);
        }
        self.log_lines += 1;
    }

    /// The faults that fail the run, each once, in an order that does not depend on the workers.
    pub(super) fn faults(&self) -> Problems {
        let mut faults = self.faults.clone();
        faults.sort();
        faults
    }

    /// The misbehaviour that is worth a warning, and fails nothing.
    pub(super) fn warnings(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        if self.log_lines > 0 {
            warnings.push(ErrorCode::LogOnStdout.because(format!(
                "the adapter's stdout had {} that no reply is in; the first: {}",
                counted(self.log_lines, "line"),
                self.first_log_line
            )));
        }
        if self.has_lingered {
            let message = "the adapter did not exit at the end of its input, and was ended";
            warnings.push(ErrorCode::AdapterLingers.because(message));
        }
        warnings
    }
}
