//! The unanswered jobs of one adapter process, and how far ahead of the replies they are sent.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError};

use conformkit_suite::Fields;

use super::job::Job;

/// The backlog takes on no more jobs once it has this many. Their replies are more than any output
/// buffer holds, so even an adapter that never flushes keeps answering.
const MAX_JOBS: usize = 4096;
/// The backlog also takes on no more jobs once they hold this many bytes of memory.
const MAX_WEIGHT: usize = 128 << 20;
/// Each top-up costs a write to the pipe, so there is only one for every so many answered jobs.
const JOBS_PER_TOP_UP: usize = 64;

/// Where a backlog sends its requests. Outside tests, this is a session with a process.
pub(super) trait RequestSink {
    /// Adds a request to those that the next flush sends.
    fn queue(&mut self, seq: u64, kind: &str, input: &Fields);

    /// Whether so much is still unread that more requests would only take memory.
    fn is_full(&self) -> bool;

    /// Sends the queued requests. `is_last` says that no others will follow.
    fn flush(&mut self, is_last: bool);
}

/// The jobs that one process has been sent, or is about to be sent.
pub(super) struct Backlog<'a> {
    /// The unanswered jobs, oldest first. They are borrowed, so that they outlive a crash.
    jobs: &'a mut VecDeque<Job>,
    /// The channel that brings further jobs for this process, while there may be any.
    incoming: Option<&'a Receiver<Vec<Job>>>,
    /// How many of `jobs`, from the front, have been sent.
    in_flight: usize,
    /// How many jobs the process has been sent in all, answered or not.
    total_sent: usize,
    /// How many bytes of memory `jobs` take.
    weight: usize,
}

fn weight_of<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> usize {
    jobs.into_iter().map(|job| job.case.weight).sum()
}

impl<'a> Backlog<'a> {
    /// Starts with `jobs`, of which none has been sent. `incoming` brings the jobs that follow.
    pub(super) fn new(
        jobs: &'a mut VecDeque<Job>,
        incoming: Option<&'a Receiver<Vec<Job>>>,
    ) -> Self {
        let weight = weight_of(&*jobs);
        Self { jobs, incoming, in_flight: 0, total_sent: 0, weight }
    }

    /// The job that the next reply must belong to.
    pub(super) fn oldest(&self) -> Option<&Job> {
        self.jobs.front()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether more jobs may still arrive for this process.
    pub(super) fn is_open(&self) -> bool {
        self.incoming.is_some()
    }

    /// Takes on no more jobs, so that the process's input ends after those that are here.
    pub(super) fn close(&mut self) {
        self.incoming = None;
    }

    /// Whether the process has been sent exactly one job, which is then to blame for any fault.
    pub(super) fn has_sent_only_one(&self) -> bool {
        self.total_sent == 1
    }

    /// Whether enough jobs have been answered that it is worth sending more.
    pub(super) fn needs_top_up(&self) -> bool {
        self.in_flight <= MAX_JOBS / 2 && self.in_flight.is_multiple_of(JOBS_PER_TOP_UP)
    }

    /// Removes the oldest job, now that it has all its replies.
    pub(super) fn pop_answered(&mut self) -> Option<Job> {
        let job = self.jobs.pop_front()?;
        self.in_flight -= 1;
        self.weight -= job.case.weight;
        Some(job)
    }

    /// Ends the backlog with `job` among the unanswered again, as its reply cannot be trusted.
    pub(super) fn put_back(self, job: Job) {
        self.jobs.push_front(job);
    }

    /// Takes on the jobs that there is room for, and sends those that `sink` has room for.
    pub(super) fn top_up(&mut self, sink: &mut impl RequestSink) {
        self.take_incoming();

        for job in self.jobs.range(self.in_flight..) {
            // One job is always sent, however large it is.
            if self.in_flight > 0 && sink.is_full() {
                break;
            }
            for (seq, run) in (job.first_seq..).zip(job.case.runs()) {
                sink.queue(seq, &job.case.origin.kind_name, &run.input);
            }
            self.in_flight += 1;
            self.total_sent += 1;
        }

        let is_last = !self.is_open() && self.in_flight == self.jobs.len();
        sink.flush(is_last);
    }

    /// Takes on the jobs that have arrived. It waits for some only if there is no other work.
    fn take_incoming(&mut self) {
        while self.jobs.len() < MAX_JOBS
            && self.weight < MAX_WEIGHT
            && let Some(incoming) = self.incoming
        {
            let received = if self.jobs.is_empty() {
                incoming.recv().map_err(|_| TryRecvError::Disconnected)
            } else {
                incoming.try_recv()
            };
            match received {
                Ok(block) => {
                    self.weight += weight_of(&block);
                    self.jobs.extend(block);
                }
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => self.close(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;
    use crate::program::test_suite::{CHECK, cases};

    /// Notes what a process would have been sent.
    #[derive(Default)]
    struct Recorder {
        seqs: Vec<u64>,
        is_full: bool,
        is_input_closed: bool,
    }

    impl RequestSink for Recorder {
        fn queue(&mut self, seq: u64, _kind: &str, _input: &Fields) {
            self.seqs.push(seq);
        }

        fn is_full(&self) -> bool {
            self.is_full
        }

        fn flush(&mut self, is_last: bool) {
            self.is_input_closed |= is_last;
        }
    }

    /// Makes `count` jobs of one request each, numbered from 1.
    fn jobs(count: usize) -> VecDeque<Job> {
        let numbered = cases(count, CHECK).into_iter().enumerate();
        numbered.map(|(index, case)| Job::new(index, index as u64 + 1, case)).collect()
    }

    /// A channel that holds each of `jobs` as a block of its own, and then ends.
    fn channel_of(jobs: VecDeque<Job>) -> Receiver<Vec<Job>> {
        let (sender, receiver) = channel();
        for job in jobs {
            sender.send(vec![job]).unwrap();
        }
        receiver
    }

    #[test]
    fn each_run_of_a_case_is_a_request() {
        let case = cases(1, &format!("{CHECK}\nruns = [{{ x = 1 }}, {{ x = 2 }}]")).remove(0);
        let mut queue = VecDeque::from([Job::new(0, 7, case)]);
        let mut backlog = Backlog::new(&mut queue, None);
        let mut sink = Recorder::default();

        backlog.top_up(&mut sink);

        assert_eq!(sink.seqs, [7, 8]);
        assert_eq!(backlog.oldest().unwrap().seqs(), 7..9);
        assert!(backlog.has_sent_only_one());
    }

    #[test]
    fn the_input_stays_open_until_no_more_jobs_can_come() {
        let mut queue = jobs(2);
        let late_job = queue.pop_back().unwrap();
        let (sender, incoming) = channel();
        let mut backlog = Backlog::new(&mut queue, Some(&incoming));
        let mut sink = Recorder::default();

        backlog.top_up(&mut sink);
        assert!(!sink.is_input_closed);

        sender.send(vec![late_job]).unwrap();
        drop(sender);
        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs, [1, 2]);
        assert!(sink.is_input_closed);
    }

    #[test]
    fn a_full_process_gets_one_job_at_a_time() {
        let mut queue = jobs(2);
        let mut backlog = Backlog::new(&mut queue, None);
        let mut sink = Recorder { is_full: true, ..Recorder::default() };

        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs, [1]);
        assert!(!sink.is_input_closed);

        backlog.pop_answered();
        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs, [1, 2]);
        assert!(sink.is_input_closed);
        assert!(!backlog.has_sent_only_one(), "the first job may have harmed the process");
    }

    #[test]
    fn more_jobs_are_taken_on_once_half_are_answered() {
        let incoming = channel_of(jobs(MAX_JOBS + 1));
        let mut queue = VecDeque::new();
        let mut backlog = Backlog::new(&mut queue, Some(&incoming));
        let mut sink = Recorder::default();

        assert!(backlog.needs_top_up());
        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs.len(), MAX_JOBS);

        for _ in 0..MAX_JOBS / 2 {
            assert!(!backlog.needs_top_up());
            backlog.pop_answered();
        }
        assert!(backlog.needs_top_up());
        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs.len(), MAX_JOBS + 1);
    }

    #[test]
    fn heavy_jobs_are_taken_on_as_memory_is_freed() {
        let mut heavy = jobs(4);
        for job in &mut heavy {
            job.case.weight = MAX_WEIGHT / 2;
        }
        let incoming = channel_of(heavy);
        let mut queue = VecDeque::new();
        let mut backlog = Backlog::new(&mut queue, Some(&incoming));
        let mut sink = Recorder::default();

        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs, [1, 2]);

        backlog.pop_answered();
        backlog.top_up(&mut sink);
        assert_eq!(sink.seqs, [1, 2, 3]);
    }
}
