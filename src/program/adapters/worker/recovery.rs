//! Finds the case that is to blame when a process dies with many requests unanswered.
//!
//! The first case without a reply need not be at fault, as replies before it may have died in a
//! buffer. So the suspects are run again in small groups, each in a new process, until one case
//! fails alone. A fault that no single case explains fails the run as a whole.

use std::collections::VecDeque;

use conformkit_harness::judge::{Failure, Verdict};
use conformkit_suite::process::is_interrupted;

use super::{Fault, Worker};
use crate::ErrorCode;
use crate::program::adapters::job::Job;

/// After a fault, this many suspects are tried one by one before the groups begin to double.
const SUSPECTS_TRIED_ALONE: usize = 32;

/// A fault of a process that had been sent several cases.
struct UnexplainedFault {
    failure: Failure,
    /// The id of the first case that had no reply. An input that `explore` made up has an empty id.
    near_id: String,
}

impl UnexplainedFault {
    /// Whether this is probably the same fault as the `failure` that `culprit` causes alone.
    fn is_explained_by(&self, culprit: &Job, failure: &Failure) -> bool {
        let is_alike = self.failure.code == failure.code
            && self.failure.message.lines().next() == failure.message.lines().next();
        self.near_id == culprit.case.id || is_alike
    }

    /// Tells the user what is known about where the fault happened.
    fn circumstances(&self) -> String {
        let mut text = match self.near_id.as_str() {
            "" => "no input does it alone".to_owned(),
            id => format!("this was near {id}, and no case does it alone"),
        };
        if self.failure.code == ErrorCode::AdapterCrashed {
            text += "; if a process can serve only one case, pass --one-shot";
        }
        text
    }
}

impl Worker<'_> {
    /// Reruns the `suspects` of `fault` until one of them fails alone, or all have been answered.
    /// The jobs after the culprit stay in `suspects`.
    pub(super) fn recover(&mut self, suspects: &mut VecDeque<Job>, mut fault: Fault) {
        let mut unexplained: Vec<UnexplainedFault> = Vec::new();
        while let Some(suspect) = suspects.pop_front() {
            if fault.is_conclusive {
                unexplained.retain(|earlier| !earlier.is_explained_by(&suspect, &fault.failure));
                self.finish_job(suspect, Verdict::Failed(fault.failure));
                break;
            }

            let near_id = suspect.case.id.clone();
            unexplained.push(UnexplainedFault { failure: *fault.failure, near_id });
            suspects.push_front(suspect);
            let Some(next_fault) = self.retry(suspects) else { break };
            fault = next_fault;
        }

        if is_interrupted() {
            return;
        }
        for fault in unexplained {
            let circumstances = fault.circumstances();
            self.shared.adapter.note_fault(fault.failure, &circumstances);
        }
    }

    /// Fails the run for a `failure` that happened during `job`, and that it does not cause alone.
    pub(super) fn note_unexplained(&self, failure: Failure, job: &Job) {
        let fault = UnexplainedFault { failure, near_id: job.case.id.clone() };
        let circumstances = fault.circumstances();
        self.shared.adapter.note_fault(fault.failure, &circumstances);
    }

    /// Runs `suspects` in ever larger groups, up to the next fault. Answered jobs are removed.
    fn retry(&mut self, suspects: &mut VecDeque<Job>) -> Option<Fault> {
        let mut cleared = 0;
        while !suspects.is_empty() && !self.shared.is_stopped() {
            let size = if cleared < SUSPECTS_TRIED_ALONE { 1 } else { cleared };
            let mut group: VecDeque<Job> = suspects.drain(..size.min(suspects.len())).collect();

            if let Err(fault) = self.stream(&mut group, None) {
                while let Some(unanswered) = group.pop_back() {
                    suspects.push_front(unanswered);
                }
                return Some(fault);
            }

            cleared += size;
            self.send_results();
        }
        None
    }
}
