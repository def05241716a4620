//! Sends many jobs to one process ahead of their replies, and judges the replies as they come.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use conformkit_harness::judge::{Failure, Verdict};
use conformkit_suite::process::TICK;

use super::{Fault, Worker};
use crate::Reply;
use crate::program::adapters::backlog::Backlog;
use crate::program::adapters::job::{FinishedJob, Job, Purpose};
use crate::program::adapters::session::{ReplyOrCrash, Session};

/// A pool's caller may send no more jobs until it has its replies, and those may be stuck in the
/// adapter's buffer. So after this long without a reply, the adapter's stdin is closed.
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);
/// A reply that comes this soon after stdin was closed must have been waiting in a buffer.
const PROMPT_REPLY: Duration = TICK.saturating_mul(5);
/// The outbox is sent to the scheduler when it has this many results, or when the adapter is quiet.
const RESULTS_PER_BATCH: usize = 128;

/// The state of the exchange with one process.
struct Stream<'a> {
    session: Session<'a>,
    backlog: Backlog<'a>,
    /// The job that was answered last. Its verdict is held back until the next line has been read,
    /// because that line might be a second reply to the same request.
    held_back: Option<FinishedJob>,
    /// Whether any case has failed in this process, which makes its stderr worth showing.
    has_failed_case: bool,
    /// When stdin was closed to make the adapter flush, if no job has been answered since.
    closed_early_at: Option<Instant>,
}

impl Worker<'_> {
    /// Puts `jobs`, and then all that `incoming` brings, to one new process. After a fault, `jobs`
    /// holds the jobs that have no verdict.
    pub(super) fn stream(
        &mut self,
        jobs: &mut VecDeque<Job>,
        incoming: Option<&Receiver<Vec<Job>>>,
    ) -> Result<(), Fault> {
        let session = Session::start(self.shared.adapter)
            .map_err(|failure| Fault { failure: failure.into(), is_conclusive: true })?;
        let mut stream = Stream {
            session,
            backlog: Backlog::new(jobs, incoming),
            held_back: None,
            has_failed_case: false,
            closed_early_at: None,
        };

        let outcome = self.exchange(&mut stream);
        self.end_stream(stream, outcome)
    }

    /// Sends requests and judges replies, until the jobs run out or the process has a fault.
    fn exchange(&mut self, stream: &mut Stream<'_>) -> Result<(), Failure> {
        loop {
            // The top-up would wait for more jobs, while a pool's caller waits for these results.
            let is_idle = stream.backlog.is_empty() && stream.backlog.is_open();
            if is_idle && self.shared.purpose == Purpose::Replies {
                self.outbox.extend(stream.held_back.take());
                self.send_results();
            }
            if stream.backlog.needs_top_up() {
                stream.backlog.top_up(&mut stream.session);
            }

            let Some(seqs) = stream.backlog.oldest().map(Job::seqs) else {
                return stream.session.finish();
            };
            let received = self.receive(stream, seqs)?;

            self.shared.has_answered.store(true, Ordering::Relaxed);
            if let Some(closed_at) = stream.closed_early_at.take()
                && closed_at.elapsed() < PROMPT_REPLY
            {
                self.shared.never_flushes.store(true, Ordering::Relaxed);
            }
            self.judge_oldest(stream, received);
        }
    }

    /// Waits for the replies to the oldest job, whose requests have the numbers `seqs`.
    fn receive(
        &mut self,
        stream: &mut Stream<'_>,
        seqs: Range<u64>,
    ) -> Result<Vec<ReplyOrCrash>, Failure> {
        let mut quiet_since = None;
        let mut when_quiet = |session: &mut Session<'_>| {
            let patience = FLUSH_PATIENCE.min(self.shared.adapter.timeout / 2);
            let is_stuck = quiet_since.get_or_insert_with(Instant::now).elapsed() > patience;
            if is_stuck && self.shared.purpose == Purpose::Replies && stream.backlog.is_open() {
                stream.backlog.close();
                stream.closed_early_at = Some(Instant::now());
            }
            stream.backlog.top_up(session);
            self.send_results();
        };

        let mut received = Vec::with_capacity((seqs.end - seqs.start) as usize);
        for seq in seqs {
            match stream.session.reply_to(seq, &mut when_quiet) {
                Ok(reply) => received.push(reply),
                Err(failure) => return Err(self.explain_fault(&stream.backlog, received, failure)),
            }
        }
        Ok(received)
    }

    /// If the oldest job is known to have caused `failure`, this makes it the failure of that case,
    /// with what was `received` before. Only a job that is alone in its process is known to.
    fn explain_fault(
        &self,
        backlog: &Backlog<'_>,
        received: Vec<ReplyOrCrash>,
        failure: Failure,
    ) -> Failure {
        match backlog.oldest() {
            Some(job) if backlog.has_sent_only_one() => {
                let replies: Vec<Reply> = received.into_iter().map_while(Result::ok).collect();
                self.failure_after(job, &replies, failure)
            }
            _ => failure,
        }
    }

    /// Judges the oldest job and holds its verdict back, which releases the verdict before it.
    fn judge_oldest(&mut self, stream: &mut Stream<'_>, received: Vec<ReplyOrCrash>) {
        let Some(mut job) = stream.backlog.pop_answered() else { return };
        self.record_duration(&mut job);
        let verdict = self.verdict_on(&mut job, received);
        stream.has_failed_case |= matches!(verdict, Verdict::Failed(_));

        let released = stream.held_back.replace(FinishedJob { job, verdict });
        self.outbox.extend(released);
        if self.outbox.len() >= RESULTS_PER_BATCH {
            self.send_results();
        }
    }

    /// Ends the process, and decides what becomes of its stderr and of the verdict held back.
    fn end_stream(
        &mut self,
        stream: Stream<'_>,
        outcome: Result<(), Failure>,
    ) -> Result<(), Fault> {
        let Stream { session, backlog, mut held_back, has_failed_case, .. } = stream;
        let had_one_job = backlog.has_sent_only_one();

        // After a repeated reply, or a fault that no other job can explain, the job that was
        // answered last is a suspect again.
        let is_last_job_suspect =
            outcome.is_err() && (session.has_repeated_a_reply || backlog.is_empty());
        if is_last_job_suspect && let Some(finished) = held_back.take() {
            backlog.put_back(finished.job);
        }

        let is_stderr_wanted = has_failed_case || outcome.is_err();
        let stderr = if is_stderr_wanted { session.end() } else { String::new() };
        if had_one_job
            && let Some(FinishedJob { verdict: Verdict::Failed(failure), .. }) = &mut held_back
        {
            failure.add_stderr(&stderr);
        } else if has_failed_case && !stderr.is_empty() {
            self.shared.adapter.misbehaviour().stderr.clone_from(&stderr);
        }
        self.outbox.extend(held_back);

        outcome.map_err(|failure| Fault {
            failure: Failure { stderr, ..failure }.into(),
            is_conclusive: had_one_job,
        })
    }
}
