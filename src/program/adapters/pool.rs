//! The workers of one adapter, for requests that have no expected answer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread::Scope;

use conformkit_suite::cases::Case;

use super::adapter::Adapter;
use super::backlog::{Done, Job};
use super::shared::{Purpose, Shared};
use super::worker::Worker;
use crate::{ErrorCode, Problem, Reply};
use conformkit_harness::judge::{Failure, Verdict};
use conformkit_suite::process::TICK;

/// A reply to each run of a case, or the crash or the hang that it causes when it is sent alone.
pub type Replies = Result<Vec<Reply>, Failure>;

/// Its processes last until it is dropped.
pub struct Pool<'a> {
    shared: Arc<Shared<'a>>,
    queues: Vec<Sender<Vec<Job>>>,
    results: Receiver<Vec<Done>>,
    /// The replies that have come before their turn, by the index of their case.
    early: BTreeMap<usize, Replies>,
    sent: usize,
    received: usize,
    seq: u64,
}

impl<'a> Pool<'a> {
    /// An adapter that answers nothing is tried on some of the `probes`.
    pub fn start(
        scope: &'a Scope<'a, '_>,
        adapter: &'a Adapter,
        workers: usize,
        probes: &[Case],
    ) -> Self {
        let (shared, (sender, results)) =
            (Arc::new(Shared::new(adapter, Purpose::Replies, probes)), sync_channel(1024));
        let start_worker = |_| {
            let ((queue, jobs), shared, sender) = (channel(), Arc::clone(&shared), sender.clone());
            scope.spawn(move || Worker::new(&shared, Some(sender)).work(&jobs));
            queue
        };
        let queues = (0..workers).map(start_worker).collect();
        Self { shared, queues, results, early: BTreeMap::new(), sent: 0, received: 0, seq: 1 }
    }

    /// Starts its processes, which otherwise start with the first case.
    pub fn wake(&self) {
        for queue in &self.queues {
            let _ = queue.send(Vec::new());
        }
    }

    /// Deals `cases` to the first so many `workers`. Never waits.
    pub fn send<'c>(&mut self, mut cases: impl ExactSizeIterator<Item = &'c Case>, workers: usize) {
        let share = cases.len().div_ceil(workers);
        for queue in &self.queues {
            if cases.len() == 0 {
                return;
            }
            let mut jobs = Vec::with_capacity(share);
            for case in cases.by_ref().take(share) {
                jobs.push(Job::new(self.sent, self.seq, case.clone()));
                (self.sent, self.seq) = (self.sent + 1, self.seq + case.runs_per_step() as u64);
            }
            // A worker that has gone has stopped the pool.
            let _ = queue.send(jobs);
        }
    }

    /// The replies to the next case that was sent. An error means that no more will come.
    pub fn receive(&mut self) -> Result<Replies, Problem> {
        loop {
            if let Some(replies) = self.early.remove(&self.received) {
                self.received += 1;
                return Ok(replies);
            } else if self.shared.is_stopped() {
                let unusable = self.shared.unusable.get().cloned().flatten();
                return Err(unusable
                    .unwrap_or_else(|| ErrorCode::Interrupted.because("the search was stopped")));
            }
            for (job, verdict) in self.results.recv_timeout(TICK).unwrap_or_default() {
                let replies = if let Verdict::Failed(failure) = verdict {
                    Err(*failure)
                } else {
                    Ok(job.replies)
                };
                self.early.insert(job.index, replies);
            }
        }
    }
}
