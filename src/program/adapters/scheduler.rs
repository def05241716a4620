//! Numbers cases, deals them out to the workers, and puts their results back in order.
//!
//! Cases are numbered before they are dealt out, and results are sorted by those numbers. So
//! neither the requests nor the order of the results depend on how many workers there are.
//!
//! The scheduler has two halves, so that one thread can deal while another collects.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::time::Duration;

use conformkit_harness::judge::Verdict;
use conformkit_suite::cases::Case;

use super::job::{FinishedJob, Job, Purpose, request_count};

/// A judge chooses its requests as it goes, so this many numbers are reserved for each of its cases.
const REQUESTS_PER_JUDGED_CASE: u64 = 1000;

/// How much may wait between the scheduler and the workers.
pub(super) struct Capacity {
    /// How many blocks of jobs may wait for each worker before the dealer has to wait too. With
    /// `None` the dealer never waits, which a thread that both deals and collects relies on.
    pub blocks_per_worker: Option<usize>,
    /// How many batches of results may wait for the collector before a worker has to wait too.
    pub result_batches: usize,
}

/// A worker's ends of its channels to the scheduler.
pub(super) struct WorkerChannels {
    pub jobs: Receiver<Vec<Job>>,
    pub results: SyncSender<Vec<FinishedJob>>,
}

/// Makes the two halves of a scheduler, and calls `start_worker` once for each of the `workers`.
pub(super) fn start(
    purpose: Purpose,
    workers: usize,
    capacity: &Capacity,
    mut start_worker: impl FnMut(WorkerChannels),
) -> (Dealer, Collector) {
    let (result_sender, result_receiver) = sync_channel(capacity.result_batches);

    let mut queues = Vec::with_capacity(workers);
    for _ in 0..workers {
        let (queue, jobs) = Queue::new(capacity.blocks_per_worker);
        start_worker(WorkerChannels { jobs, results: result_sender.clone() });
        queues.push(queue);
    }

    let dealer = Dealer {
        purpose,
        queues,
        results: result_sender,
        next_worker: 0,
        next_index: 0,
        next_seq: 1,
    };
    let collector = Collector { results: result_receiver, waiting: VecDeque::new(), next_index: 0 };
    (dealer, collector)
}

/// The sending end of one worker's channel of jobs.
enum Queue {
    Bounded(SyncSender<Vec<Job>>),
    Unbounded(Sender<Vec<Job>>),
}

impl Queue {
    fn new(max_blocks: Option<usize>) -> (Self, Receiver<Vec<Job>>) {
        if let Some(max_blocks) = max_blocks {
            let (sender, receiver) = sync_channel(max_blocks);
            (Self::Bounded(sender), receiver)
        } else {
            let (sender, receiver) = channel();
            (Self::Unbounded(sender), receiver)
        }
    }

    fn send(&self, block: Vec<Job>) {
        // A worker ends early only when all work has been stopped, so a lost block does no harm.
        let _ = match self {
            Self::Bounded(sender) => sender.send(block),
            Self::Unbounded(sender) => sender.send(block),
        };
    }
}

/// The half of the scheduler that numbers cases and hands them out. Dropping it tells the workers
/// that no more jobs will come.
pub(super) struct Dealer {
    purpose: Purpose,
    queues: Vec<Queue>,
    /// Cases that the suite skips need no worker, and go straight to the collector through this.
    results: SyncSender<Vec<FinishedJob>>,
    next_worker: usize,
    next_index: usize,
    next_seq: u64,
}

impl Dealer {
    /// Gives the workers blocks of `block_size` cases, each worker in its turn. The last block may
    /// be smaller, as no case is held back for a later call.
    pub(super) fn deal(
        &mut self,
        mut cases: impl ExactSizeIterator<Item = Case>,
        block_size: usize,
    ) {
        let mut skipped = Vec::new();
        while cases.len() > 0 {
            let mut block = Vec::with_capacity(block_size.min(cases.len()));
            while block.len() < block_size
                && let Some(case) = cases.next()
            {
                let job = self.number(case);
                if job.case.is_skipped {
                    skipped.push(FinishedJob { job, verdict: Verdict::Skipped });
                } else {
                    block.push(job);
                }
            }
            self.hand_to_next_worker(block);
        }

        if !skipped.is_empty() {
            let _ = self.results.send(skipped);
        }
    }

    /// Divides `cases` evenly among the first so many `workers`, and leaves the other workers idle.
    pub(super) fn divide(&mut self, cases: impl ExactSizeIterator<Item = Case>, workers: usize) {
        let share = cases.len().div_ceil(workers);
        self.next_worker = 0;
        self.deal(cases, share);
    }

    /// Sends each worker an empty block, which makes the worker start its process.
    pub(super) fn wake_workers(&self) {
        for queue in &self.queues {
            queue.send(Vec::new());
        }
    }

    /// Makes a job of the next case, and reserves the numbers of its requests.
    fn number(&mut self, case: Case) -> Job {
        let has_judge = self.purpose != Purpose::Replies && case.kind.judge().is_some();
        let requests = if has_judge { REQUESTS_PER_JUDGED_CASE } else { request_count(&case) };

        let job = Job::new(self.next_index, self.next_seq, case);
        self.next_index += 1;
        self.next_seq += requests;
        job
    }

    fn hand_to_next_worker(&mut self, block: Vec<Job>) {
        if !block.is_empty() {
            self.queues[self.next_worker].send(block);
            self.next_worker = (self.next_worker + 1) % self.queues.len();
        }
    }
}

/// The half of the scheduler that hands on finished jobs in the order in which they were numbered.
pub(super) struct Collector {
    results: Receiver<Vec<FinishedJob>>,
    /// A slot for each job from `next_index` on. The slot is empty until the job has finished.
    waiting: VecDeque<Option<FinishedJob>>,
    next_index: usize,
}

impl Collector {
    /// Hands every finished job to `take`, until the dealer and all workers have ended.
    ///
    /// A run that was stopped leaves some jobs unfinished. The jobs behind such a gap are handed on
    /// at the end, still in order.
    pub(super) fn for_each(mut self, mut take: impl FnMut(FinishedJob)) {
        while let Ok(batch) = self.results.recv() {
            for finished in batch {
                self.store(finished);
                while let Some(next) = self.pop_next() {
                    take(next);
                }
            }
        }
        self.waiting.into_iter().flatten().for_each(take);
    }

    /// Takes in one batch of results, if any arrives within `timeout`.
    pub(super) fn wait_for_results(&mut self, timeout: Duration) {
        for finished in self.results.recv_timeout(timeout).unwrap_or_default() {
            self.store(finished);
        }
    }

    /// Removes the job whose turn it is, if its result has been taken in.
    pub(super) fn pop_next(&mut self) -> Option<FinishedJob> {
        let finished = self.waiting.pop_front_if(|slot| slot.is_some())?;
        self.next_index += 1;
        finished
    }

    fn store(&mut self, finished: FinishedJob) {
        let slot = finished.job.index - self.next_index;
        if slot >= self.waiting.len() {
            self.waiting.resize_with(slot + 1, || None);
        }
        self.waiting[slot] = Some(finished);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::test_suite::{CHECK, cases};

    const VERDICTS: Purpose = Purpose::Verdicts { has_judge: false };

    /// A scheduler whose workers are played by the test.
    struct Bench {
        dealer: Dealer,
        collector: Collector,
        workers: Vec<WorkerChannels>,
    }

    impl Bench {
        fn new(purpose: Purpose, worker_count: usize) -> Self {
            let capacity = Capacity { blocks_per_worker: None, result_batches: 100 };
            let mut workers = Vec::new();
            let (dealer, collector) =
                start(purpose, worker_count, &capacity, |channels| workers.push(channels));
            Self { dealer, collector, workers }
        }

        /// Takes the blocks that wait for `worker`, and gives the indexes of their jobs.
        fn blocks_of(&self, worker: usize) -> Vec<Vec<usize>> {
            let blocks = self.workers[worker].jobs.try_iter();
            blocks.map(|block| block.iter().map(|job| job.index).collect()).collect()
        }

        /// Passes the jobs that wait for `worker`, the last one first.
        fn finish_jobs_of(&self, worker: usize) {
            let WorkerChannels { jobs, results } = &self.workers[worker];
            let pass = |job| FinishedJob { job, verdict: Verdict::Passed };
            let mut batch: Vec<FinishedJob> = jobs.try_iter().flatten().map(pass).collect();
            batch.reverse();
            results.send(batch).unwrap();
        }

        /// Ends the dealer and the workers, and gives all that the collector hands on.
        fn collect(self) -> Vec<FinishedJob> {
            drop(self.dealer);
            drop(self.workers);

            let mut collected = Vec::new();
            self.collector.for_each(|finished| collected.push(finished));
            collected
        }
    }

    /// Schedules `cases`, with the last worker finishing first. Gives the first `seq` of each result.
    fn first_seqs(purpose: Purpose, cases: &[Case], workers: usize, block_size: usize) -> Vec<u64> {
        let mut bench = Bench::new(purpose, workers);
        bench.dealer.deal(cases.iter().cloned(), block_size);
        for worker in (0..workers).rev() {
            bench.finish_jobs_of(worker);
        }
        bench.collect().iter().map(|finished| finished.job.first_seq).collect()
    }

    #[test]
    fn numbers_and_order_do_not_depend_on_the_workers() {
        let mut mixed = cases(2, CHECK);
        mixed.extend(cases(2, &format!("{CHECK}\nruns = [{{ x = 1 }}, {{ x = 2 }}, {{ x = 3 }}]")));
        mixed.extend(cases(3, CHECK));
        mixed[5].is_skipped = true;

        for workers in 1..=4 {
            for block_size in [1, 2, 100] {
                assert_eq!(
                    first_seqs(VERDICTS, &mixed, workers, block_size),
                    [1, 2, 3, 6, 9, 10, 11]
                );
            }
        }
    }

    #[test]
    fn numbers_are_reserved_for_a_judge_only_if_it_is_used() {
        let judged = cases(3, "judge = ['never-started']\njudged = ['/out']");

        assert_eq!(
            first_seqs(Purpose::Verdicts { has_judge: true }, &judged, 2, 1),
            [1, 1001, 2001]
        );
        assert_eq!(first_seqs(Purpose::Replies, &judged, 2, 1), [1, 2, 3]);
    }

    #[test]
    fn workers_take_turns_from_one_deal_to_the_next() {
        let mut bench = Bench::new(VERDICTS, 2);

        bench.dealer.deal(cases(5, CHECK).into_iter(), 2);
        bench.dealer.deal(cases(1, CHECK).into_iter(), 2);

        assert_eq!(bench.blocks_of(0), [vec![0, 1], vec![4]]);
        assert_eq!(bench.blocks_of(1), [vec![2, 3], vec![5]]);
    }

    #[test]
    fn dividing_uses_only_the_first_workers() {
        let mut bench = Bench::new(Purpose::Replies, 3);

        bench.dealer.divide(cases(5, CHECK).into_iter(), 2);
        bench.dealer.divide(std::iter::empty(), 2);
        bench.dealer.divide(cases(1, CHECK).into_iter(), 2);

        assert_eq!(bench.blocks_of(0), [vec![0, 1, 2], vec![5]]);
        assert_eq!(bench.blocks_of(1), [vec![3, 4]]);
        assert!(bench.blocks_of(2).is_empty());
    }

    #[test]
    fn a_skipped_case_reaches_no_worker() {
        let mut bench = Bench::new(VERDICTS, 1);
        let mut skipped = cases(1, CHECK);
        skipped[0].is_skipped = true;

        bench.dealer.deal(skipped.into_iter(), 1);

        assert!(bench.blocks_of(0).is_empty());
        assert!(matches!(bench.collect()[..], [FinishedJob { verdict: Verdict::Skipped, .. }]));
    }

    #[test]
    fn a_result_waits_for_those_before_it() {
        let mut bench = Bench::new(Purpose::Replies, 2);
        bench.dealer.divide(cases(2, CHECK).into_iter(), 2);

        bench.finish_jobs_of(1);
        bench.collector.wait_for_results(Duration::ZERO);
        assert!(bench.collector.pop_next().is_none());

        bench.finish_jobs_of(0);
        bench.collector.wait_for_results(Duration::ZERO);
        let ready = std::iter::from_fn(|| bench.collector.pop_next());
        assert_eq!(ready.map(|finished| finished.job.index).collect::<Vec<_>>(), [0, 1]);
    }

    #[test]
    fn results_behind_an_unfinished_job_are_not_lost() {
        let mut bench = Bench::new(VERDICTS, 2);
        bench.dealer.deal(cases(5, CHECK).into_iter(), 1);

        bench.finish_jobs_of(0);

        let indexes: Vec<usize> = bench.collect().iter().map(|done| done.job.index).collect();
        assert_eq!(indexes, [0, 2, 4]);
    }
}
