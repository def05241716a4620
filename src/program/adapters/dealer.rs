//! Dealing cases out to the workers, and putting their verdicts back in order.

use std::collections::VecDeque;
use std::sync::mpsc::SyncSender;

use conformkit_suite::cases::Case;

use super::backlog::{Done, Job};
use conformkit_harness::judge::Verdict;

/// The requests that a case with a judge of its own may number.
const REQUESTS_PER_PROCEDURE: usize = 1000;

/// Numbers the selected cases and deals them out in turn.
pub(super) struct Dealer {
    workers: Vec<SyncSender<Vec<Job>>>,
    results: SyncSender<Vec<Done>>,
    block_size: usize,
    dealt_blocks: usize,
    index: usize,
    seq: u64,
}

impl Dealer {
    /// Skipped cases go straight to `results`.
    pub(super) fn new(
        workers: Vec<SyncSender<Vec<Job>>>,
        results: SyncSender<Vec<Done>>,
        block_size: usize,
    ) -> Self {
        Self { workers, results, block_size, dealt_blocks: 0, index: 0, seq: 1 }
    }

    pub(super) fn deal(&mut self, cases: Vec<Case>) {
        let (mut block, mut skipped) = (Vec::new(), Vec::new());
        for case in cases {
            let requests = if case.kind.judge().is_some() {
                REQUESTS_PER_PROCEDURE
            } else {
                case.steps.len() * case.runs_per_step()
            };
            let job = Job::new(self.index, self.seq, case);
            (self.index, self.seq) = (self.index + 1, self.seq + requests as u64);
            if job.case.is_skipped {
                skipped.push((job, Verdict::Skipped))
            } else {
                block.push(job)
            }
            if block.len() == self.block_size {
                self.hand_over(std::mem::take(&mut block));
            }
        }
        self.hand_over(block);
        let _ = self.results.send(skipped);
    }

    fn hand_over(&mut self, block: Vec<Job>) {
        if !block.is_empty() {
            // A worker that has gone has stopped the run.
            let _ = self.workers[self.dealt_blocks % self.workers.len()].send(block);
            self.dealt_blocks += 1;
        }
    }
}

/// Hands `results` on by their index. After a stop, those behind a gap come last.
pub(super) fn in_order(results: impl Iterator<Item = Done>, mut take: impl FnMut(Done)) {
    let (mut waiting, mut next) = (VecDeque::<Option<Done>>::new(), 0);
    for done in results {
        let slot = done.0.index - next;
        if slot >= waiting.len() {
            waiting.resize_with(slot + 1, || None);
        }
        waiting[slot] = Some(done);
        while let Some(done) = waiting.pop_front_if(|slot| slot.is_some()).flatten() {
            next += 1;
            take(done);
        }
    }
    waiting.into_iter().flatten().for_each(take);
}
