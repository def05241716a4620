//! Collects an adapter's replies to inputs that have no expected answer, as `explore` needs.

use std::sync::Arc;
use std::thread::Scope;

use conformkit_harness::judge::{Failure, Verdict};
use conformkit_suite::cases::Case;
use conformkit_suite::process::TICK;

use super::adapter::Adapter;
use super::job::{FinishedJob, Purpose};
use super::scheduler::{self, Capacity, Collector, Dealer};
use super::shared_state::SharedState;
use super::worker::Worker;
use crate::{ErrorCode, Problem, Reply};

/// One thread both sends and receives, so it would never wake up if sending had to wait.
const CAPACITY: Capacity = Capacity { blocks_per_worker: None, result_batches: 1024 };

/// A reply to each run of a case, or the crash or hang that the case causes when it is sent alone.
pub type Replies = Result<Vec<Reply>, Failure>;

/// The workers of one adapter. Their processes keep running until the pool is dropped.
pub struct Pool<'a> {
    shared: Arc<SharedState<'a>>,
    dealer: Dealer,
    collector: Collector,
}

impl<'a> Pool<'a> {
    /// Starts so many `workers` in `scope`. If the adapter fails before it has answered anything,
    /// it is tried on some of the `probes` to tell whether it works at all.
    pub fn start(
        scope: &'a Scope<'a, '_>,
        adapter: &'a Adapter,
        workers: usize,
        probes: &[Case],
    ) -> Self {
        let shared = Arc::new(SharedState::new(adapter, Purpose::Replies, probes));
        let (dealer, collector) =
            scheduler::start(shared.purpose, workers, &CAPACITY, |channels| {
                let shared = Arc::clone(&shared);
                scope.spawn(move || Worker::serve(&shared, channels));
            });
        Self { shared, dealer, collector }
    }

    /// Starts the adapter's processes now. Otherwise each starts with its first case.
    pub fn wake(&self) {
        self.dealer.wake_workers();
    }

    /// Divides `cases` among the first so many `workers`, and returns without waiting.
    pub fn send<'c>(&mut self, cases: impl ExactSizeIterator<Item = &'c Case>, workers: usize) {
        self.dealer.divide(cases.cloned(), workers);
    }

    /// Waits for the replies to the next case that was sent. An error means that no more will come.
    pub fn receive(&mut self) -> Result<Replies, Problem> {
        loop {
            if let Some(FinishedJob { job, verdict }) = self.collector.pop_next() {
                return Ok(match verdict {
                    Verdict::Failed(failure) => Err(*failure),
                    _ => Ok(job.replies),
                });
            }
            if self.shared.is_stopped() {
                let interrupted = || ErrorCode::Interrupted.because("the search was stopped");
                return Err(self.shared.why_unusable().cloned().unwrap_or_else(interrupted));
            }
            self.collector.wait_for_results(TICK);
        }
    }
}
