//! The jobs that one process has been sent, or is about to be.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use conformkit_suite::cases::Case;

use super::session::Session;
use crate::Reply;
use conformkit_harness::judge::Verdict;

/// More replies than any output buffer holds, so an adapter that never flushes keeps moving.
const MAX_SENT_AHEAD: usize = 4096;
/// Fewer are taken on once they hold this many bytes.
const MAX_WEIGHT_AHEAD: usize = 128 << 20;

#[derive(Clone)]
pub(super) struct Job {
    /// Its place among the selected cases.
    pub index: usize,
    /// The number of its first request, which is the same for any number of workers.
    pub seq: u64,
    pub case: Case,
    /// What was replied, if that is wanted in place of a verdict.
    pub replies: Vec<Reply>,
    /// How long its worker waited for it.
    pub duration: Duration,
}

impl Job {
    pub(super) fn new(index: usize, seq: u64, case: Case) -> Self {
        Self { index, seq, case, replies: Vec::new(), duration: Duration::ZERO }
    }
}

pub(super) type Done = (Job, Verdict);

/// The jobs of one process.
pub(super) struct Backlog<'a> {
    /// Unanswered, oldest first. The first `sent` have been sent.
    pub jobs: &'a mut VecDeque<Job>,
    sent: usize,
    pub ever_sent: usize,
    /// The bytes of memory that the jobs take.
    weight: usize,
    pub more: Option<&'a Receiver<Vec<Job>>>,
}

impl<'a> Backlog<'a> {
    /// With none of `jobs` sent yet. `more` brings those that follow.
    pub(super) fn new(jobs: &'a mut VecDeque<Job>, more: Option<&'a Receiver<Vec<Job>>>) -> Self {
        Self {
            weight: jobs.iter().map(|job| job.case.weight).sum(),
            jobs,
            sent: 0,
            ever_sent: 0,
            more,
        }
    }

    /// Whether it is time to send more. That is done in batches, as each is a write.
    pub(super) fn is_due(&self) -> bool {
        self.sent <= MAX_SENT_AHEAD / 2 && (self.sent.is_multiple_of(64) || self.ever_sent == 0)
    }

    pub(super) fn pop_answered(&mut self) -> Option<Job> {
        let job = self.jobs.pop_front()?;
        self.sent -= 1;
        self.weight -= job.case.weight;
        Some(job)
    }

    /// Takes on the jobs that there is room for, and sends them.
    pub(super) fn top_up(&mut self, session: &mut Session<'_>) {
        while self.jobs.len() < MAX_SENT_AHEAD
            && self.weight < MAX_WEIGHT_AHEAD
            && let Some(more) = self.more
        {
            match if self.jobs.is_empty() {
                more.recv().map_err(|_| TryRecvError::Disconnected)
            } else {
                more.try_recv()
            } {
                Ok(block) => {
                    self.weight += block.iter().map(|job| job.case.weight).sum::<usize>();
                    self.jobs.extend(block);
                }
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => self.more = None,
            }
        }
        for job in self.jobs.range(self.sent..) {
            if self.sent > 0 && session.is_full() {
                break;
            }
            for (seq, run) in (job.seq..).zip(job.case.runs()) {
                session.queue(seq, &job.case.origin.kind_name, &run.input);
            }
            self.sent += 1;
            self.ever_sent += 1;
        }
        session.flush(self.more.is_none() && self.sent == self.jobs.len());
    }
}
