//! The unit of work that passes between the scheduler and the workers.

use std::ops::Range;
use std::time::Duration;

use conformkit_harness::judge::Verdict;
use conformkit_suite::cases::Case;

use crate::Reply;

/// What the workers are to make of their jobs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Each case is judged. `has_judge` says whether any kind has a judge of its own, which may
    /// choose its next request after seeing a reply.
    Verdicts { has_judge: bool },
    /// The replies are handed back unjudged. The caller may wait for them before it sends more.
    Replies,
}

/// A case that has been numbered by the scheduler.
#[derive(Clone)]
pub(super) struct Job {
    /// The position of the case among all that were scheduled, from 0.
    pub index: usize,
    /// The `seq` of the case's first request. It does not depend on the number of workers.
    pub first_seq: u64,
    pub case: Case,
    /// The adapter's replies. They are kept only for [`Purpose::Replies`].
    pub replies: Vec<Reply>,
    /// How long the worker waited for this case after it was done with the one before.
    pub duration: Duration,
}

impl Job {
    pub(super) fn new(index: usize, first_seq: u64, case: Case) -> Self {
        Self { index, first_seq, case, replies: Vec::new(), duration: Duration::ZERO }
    }

    /// The `seq` of each request of the case, unless a judge chooses the requests.
    pub(super) fn seqs(&self) -> Range<u64> {
        self.first_seq..self.first_seq + request_count(&self.case)
    }
}

/// How many requests `case` sends, unless a judge chooses the requests.
pub(super) fn request_count(case: &Case) -> u64 {
    (case.steps.len() * case.runs_per_step()) as u64
}

/// A job with its verdict.
pub(super) struct FinishedJob {
    pub job: Job,
    pub verdict: Verdict,
}
