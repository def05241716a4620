//! A worker: the thread that puts jobs to one adapter process at a time, and judges the replies.
//!
//! Most adapters get their requests far ahead of their replies, which `streaming` does. After a
//! fault in such a stream, `recovery` finds the case that is to blame.

mod recovery;
mod streaming;

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::Instant;

use conformkit_harness::dialects;
use conformkit_harness::judge::{Conversation, Failure, Verdict, Way, judge, judge_cut_short};
use conformkit_suite::{process, visible};

use super::conversation::AdapterConversation;
use super::job::{FinishedJob, Job, Purpose};
use super::scheduler::WorkerChannels;
use super::session::ReplyOrCrash;
use super::shared_state::SharedState;
use crate::{ErrorCode, Reply};

/// A crash, hang or breach of the protocol that ended a stream of requests.
struct Fault {
    failure: Box<Failure>,
    /// Whether the oldest unanswered job is known to be the cause, as when it was sent alone.
    is_conclusive: bool,
}

pub(super) struct Worker<'a> {
    shared: &'a SharedState<'a>,
    /// The way back to the scheduler. A probe has none, as its verdict does not count.
    results: Option<SyncSender<Vec<FinishedJob>>>,
    /// The finished jobs that the scheduler has not been sent yet.
    outbox: Vec<FinishedJob>,
    /// Is used in place of a stream when each request has to wait for the reply before it.
    conversation: AdapterConversation<'a>,
    /// When the worker turned to its current case.
    case_started: Instant,
}

impl<'a> Worker<'a> {
    /// Works through the jobs that the scheduler sends, until they end or all work is stopped.
    pub(super) fn serve(shared: &'a SharedState<'a>, channels: WorkerChannels) {
        Self::new(shared, Some(channels.results)).work(&channels.jobs);
    }

    /// Runs `job` only to see whether the adapter answers it.
    pub(super) fn probe(shared: &'a SharedState<'a>, job: Job) {
        Self::new(shared, None).run_alone(job);
    }

    fn new(shared: &'a SharedState<'a>, results: Option<SyncSender<Vec<FinishedJob>>>) -> Self {
        let conversation = AdapterConversation::with(shared.adapter);
        Self { shared, results, outbox: Vec::new(), conversation, case_started: Instant::now() }
    }

    fn work(mut self, incoming: &Receiver<Vec<Job>>) {
        let adapter = self.shared.adapter;
        let can_stream = !self.shared.takes_turns && !adapter.is_one_shot && !adapter.is_traced();

        let mut jobs = VecDeque::new();
        while !self.shared.is_stopped() {
            if jobs.is_empty() {
                let Ok(block) = incoming.recv() else { break };
                jobs.extend(block);
                self.case_started = Instant::now();
            }

            if can_stream {
                // An adapter that answers only at the end of its input gets a process per block.
                let never_flushes = self.shared.never_flushes.load(Ordering::Relaxed);
                let further_jobs = if never_flushes { None } else { Some(incoming) };
                if let Err(fault) = self.stream(&mut jobs, further_jobs) {
                    self.recover(&mut jobs, fault);
                }
            } else if let Some(job) = jobs.pop_front() {
                if adapter.is_traced() {
                    process::note(visible(&job.case.id));
                }
                self.run_alone(job);
            }
            self.send_results();
        }
    }

    /// Runs `job` with no other job in flight, so that any fault is the job's own.
    fn run_alone(&mut self, job: Job) {
        if self.shared.takes_turns {
            return self.run_in_turns(job);
        }

        let mut jobs = VecDeque::from([job]);
        if let Err(fault) = self.stream(&mut jobs, None)
            && let Some(job) = jobs.pop_front()
        {
            self.finish_job(job, Verdict::Failed(fault.failure));
        }
    }

    /// Runs `job` with each request waiting for the reply before it.
    fn run_in_turns(&mut self, mut job: Job) {
        let is_process_used = self.conversation.has_used_process();
        let mut verdict = self.converse(&mut job);

        // Earlier cases may be why the process died, so the case is blamed only if it does the
        // same to a new process.
        if is_process_used
            && !process::is_interrupted()
            && let Some(failure) = self.conversation.fault.take()
        {
            self.conversation.end_process();
            verdict = self.converse(&mut job);
            if self.conversation.fault.is_none() {
                self.note_unexplained(failure, &job);
            }
        }

        self.shared.has_answered.fetch_or(self.conversation.has_answered, Ordering::Relaxed);
        if let Verdict::Failed(failure) = &mut verdict {
            failure.add_stderr(&self.conversation.stderr);
        }
        self.finish_job(job, verdict);
    }

    /// Puts the requests of `job` to the conversation, and returns the verdict.
    fn converse(&mut self, job: &mut Job) -> Verdict {
        let conversation = self.conversation.begin(&job.case.origin.kind_name, job.first_seq);
        if self.shared.purpose != Purpose::Replies {
            return dialects::conduct(&job.case, conversation);
        }
        match job.case.runs().map(|run| conversation.ask(&run.input)).collect() {
            Ok(replies) => self.verdict_on_replies(job, replies),
            Err(failure) => Verdict::from(failure),
        }
    }

    /// The verdict on `job`, given what the adapter sent for each of its requests.
    fn verdict_on(&self, job: &mut Job, received: Vec<ReplyOrCrash>) -> Verdict {
        let mut replies = Vec::new();
        for reply in received {
            match reply {
                Ok(reply) => replies.push(reply),
                Err(crash) => return self.failure_after(job, &replies, crash).into(),
            }
        }
        self.verdict_on_replies(job, replies)
    }

    /// Judges the `replies` to `job` or, if the replies themselves are wanted, stores them in it.
    fn verdict_on_replies(&self, job: &mut Job, replies: Vec<Reply>) -> Verdict {
        if self.shared.purpose == Purpose::Replies {
            job.replies = replies;
            return Verdict::Passed;
        }
        judge(&job.case, &replies, self.shared.adapter.hello())
    }

    /// The failure of a `job` that got some `replies` and then met a `crash`.
    fn failure_after(&self, job: &Job, replies: &[Reply], crash: Failure) -> Failure {
        if self.shared.purpose == Purpose::Replies {
            return crash;
        }
        judge_cut_short(&job.case, replies, crash, self.shared.adapter.hello())
    }

    /// Gives `job` the time since the previous case was done, and restarts the clock.
    fn record_duration(&mut self, job: &mut Job) {
        let now = Instant::now();
        job.duration = now - self.case_started;
        self.case_started = now;
    }

    /// Puts `job` in the outbox. If the adapter died on the job, it may be found unusable here.
    fn finish_job(&mut self, mut job: Job, verdict: Verdict) {
        self.record_duration(&mut job);

        if let Verdict::Failed(failure) = &verdict {
            // An interrupt kills the adapter, and that is not the case's fault.
            if failure.code == ErrorCode::Interrupted || process::is_interrupted() {
                return;
            }
            let has_adapter_died = matches!(Way::of(failure.code), Some(Way::Crash | Way::Hang))
                || failure.code == ErrorCode::UnusableAdapter;
            let is_probe = self.results.is_none();
            if has_adapter_died && !is_probe {
                self.shared.check_usable(failure);
            }
        }
        self.outbox.push(FinishedJob { job, verdict });
    }

    /// Sends the scheduler all that is in the outbox.
    fn send_results(&mut self) {
        if let Some(results) = &self.results
            && !self.outbox.is_empty()
        {
            let _ = results.send(std::mem::take(&mut self.outbox));
        }
    }
}
