//! One worker: sends its cases ahead and, after a fault, finds the case that is to blame.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError};
use std::sync::{Mutex, OnceLock, PoisonError};

use conformkit_suite::cases::Case;
use conformkit_suite::config::Interface;

use super::adapter::{Adapter, Turns};
use super::session::Session;
use crate::dialects::Procedures;
use crate::judge::{Failure, Verdict, judge};
use crate::{ErrorCode, Problem};

/// More replies than any output buffer holds, so an adapter that never flushes keeps moving.
const MAX_SENT_AHEAD: usize = 4096;
/// After a fault, this many suspects are tried one by one before the groups begin to double.
const TRIED_ALONE: usize = 32;
const RESULTS_PER_MESSAGE: usize = 128;

#[derive(Clone)]
pub(super) struct Job {
    /// Its place among the selected cases.
    pub index: usize,
    /// The number of its first request, which is the same for any number of workers.
    pub seq: u64,
    pub case: Case,
}

pub(super) type Done = (Job, Verdict);

/// What all workers of a run share.
pub(super) struct Shared<'a> {
    pub adapter: &'a Adapter,
    pub procedures: &'a Procedures<'a>,
    /// Cases from all over the selection, and whether those are all of it.
    pub probes: (Vec<Job>, bool),
    pub has_answered: AtomicBool,
    /// Set once it is known whether the adapter can be used at all.
    pub unusable: OnceLock<Option<Problem>>,
    /// Faults that no case causes alone.
    pub problems: Mutex<Vec<Problem>>,
    /// The end of the stderr of a process that served a case that failed.
    pub stderr: Mutex<String>,
}

impl Shared<'_> {
    pub(super) fn is_stopped(&self) -> bool {
        crate::process::is_interrupted() || self.unusable.get().is_some_and(Option::is_some)
    }

    /// Called after a fault. An adapter that has never answered is tried on the probes, all at
    /// once: the first cases alone could be just the ones that it dies on.
    fn doubt(&self, failure: &Failure) {
        let refuse = |reason: String| {
            let stderr: String =
                failure.stderr.lines().map(|line| format!("\nstderr | {line}")).collect();
            Some(ErrorCode::UnusableAdapter.because(format!("{reason}{stderr}")))
        };
        self.unusable.get_or_init(|| {
            if self.has_answered.load(Ordering::Relaxed) {
                return None;
            } else if failure.code == ErrorCode::UnusableAdapter {
                return refuse(failure.message.clone());
            }
            let (probes, are_all) = &self.probes;
            if *are_all && failure.code != ErrorCode::AdapterCrashed {
                return None;
            }
            std::thread::scope(|scope| {
                probes.iter().for_each(|job| {
                    drop(scope.spawn(|| Worker::new(self, None).alone(job.clone())))
                })
            });
            let starts = || {
                let Ok(mut process) = self.adapter.spawn() else { return false };
                process.close_input();
                process
                    .status_by(std::time::Instant::now() + self.adapter.timeout)
                    .is_none_or(|status| status.success())
            };
            if self.has_answered.load(Ordering::Relaxed)
                || crate::process::is_interrupted()
                || probes.len() == 1 && starts()
            {
                return None;
            }
            refuse(format!(
                "the adapter answered none of the {} cases that it was tried on: [{}] {}",
                probes.len(),
                failure.code,
                failure.message
            ))
        });
    }
}

/// A fault, and how far the process had come.
struct Fault {
    failure: Failure,
    /// Whether the process was given one case only, which is then to blame.
    is_conclusive: bool,
    ended_cleanly: bool,
}

/// The jobs of one process.
struct Flight<'a> {
    /// Unanswered, oldest first. The first `sent` have been sent.
    jobs: &'a mut VecDeque<Job>,
    sent: usize,
    ever_sent: usize,
    more: Option<&'a Receiver<Vec<Job>>>,
}

impl Flight<'_> {
    fn top_up(&mut self, session: &mut Session<'_>) {
        while self.jobs.len() < MAX_SENT_AHEAD
            && let Some(more) = self.more
        {
            match if self.jobs.is_empty() {
                more.recv().map_err(|_| TryRecvError::Disconnected)
            } else {
                more.try_recv()
            } {
                Ok(block) => self.jobs.extend(block),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => self.more = None,
            }
        }
        for job in self.jobs.range(self.sent..) {
            (job.seq..)
                .zip(job.case.runs())
                .for_each(|(seq, run)| session.queue(seq, &job.case.origin.kind, &run.input));
        }
        self.ever_sent += self.jobs.len() - self.sent;
        self.sent = self.jobs.len();
        session.flush(self.more.is_none());
    }
}

pub(super) struct Worker<'a> {
    shared: &'a Shared<'a>,
    /// `None` for a probe, whose verdict does not count.
    results: Option<SyncSender<Vec<Done>>>,
    unsent: Vec<Done>,
    turns: Turns<'a>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, results: Option<SyncSender<Vec<Done>>>) -> Self {
        Self { shared, results, unsent: Vec::new(), turns: shared.adapter.converse() }
    }

    fn takes_turns(&self) -> bool {
        self.shared.procedures.take_turns() || self.shared.adapter.interface != Interface::Lines
    }

    pub(super) fn work(mut self, jobs: &Receiver<Vec<Job>>) {
        let mut queue = VecDeque::new();
        while !self.shared.is_stopped() {
            if queue.is_empty() {
                let Ok(block) = jobs.recv() else { break };
                queue.extend(block);
            }
            if self.takes_turns() || self.shared.adapter.is_one_shot {
                queue.pop_front().into_iter().for_each(|job| self.alone(job));
            } else if let Err(fault) = self.stream(&mut queue, Some(jobs)) {
                self.recover(&mut queue, fault);
            }
            self.send_results();
        }
    }

    fn send_results(&mut self) {
        if let Some(results) = self.results.as_ref().filter(|_| !self.unsent.is_empty()) {
            let _ = results.send(std::mem::take(&mut self.unsent));
        }
    }

    fn report(&mut self, job: Job, verdict: Verdict) {
        if let Verdict::Fell(failure) = &verdict {
            if failure.code == ErrorCode::Interrupted || crate::process::is_interrupted() {
                return;
            } else if failure.outcome() == crate::Outcome::Errored && self.results.is_some() {
                self.shared.doubt(failure);
            }
        }
        self.unsent.push((job, verdict));
    }

    fn alone(&mut self, job: Job) {
        if !self.takes_turns() {
            let mut queue = VecDeque::from([job]);
            if let (Err(fault), Some(job)) = (self.stream(&mut queue, None), queue.pop_front()) {
                self.report(job, fault.failure.into());
            }
            return;
        }
        let mut verdict = self
            .shared
            .procedures
            .conduct(&job.case, self.turns.begin(&job.case.origin.kind, job.seq));
        self.shared.has_answered.fetch_or(self.turns.has_answered, Ordering::Relaxed);
        if let Verdict::Fell(failure) = &mut verdict {
            failure.stderr.clone_from(&self.turns.stderr);
        }
        self.report(job, verdict);
    }

    /// Puts `jobs`, and then all that `more` brings, to one process. After a fault, `jobs` holds
    /// those that have no verdict.
    fn stream(
        &mut self,
        jobs: &mut VecDeque<Job>,
        more: Option<&Receiver<Vec<Job>>>,
    ) -> Result<(), Fault> {
        let mut session = Session::start(self.shared.adapter).map_err(|failure| Fault {
            failure,
            is_conclusive: true,
            ended_cleanly: false,
        })?;
        let mut flight = Flight { jobs, sent: 0, ever_sent: 0, more };
        // A verdict waits for the next line, which might be a second reply to the same request.
        let mut held: Option<Done> = None;
        let mut any_fell = false;
        let outcome = loop {
            if flight.sent <= MAX_SENT_AHEAD / 2
                && (flight.sent.is_multiple_of(64) || flight.ever_sent == 0)
            {
                flight.top_up(&mut session);
            }
            let Some((first, count)) = flight
                .jobs
                .front()
                .map(|job| (job.seq, job.case.steps.len() * job.case.runs_per_step()))
            else {
                break session.finish();
            };
            let mut when_quiet = |session: &mut Session<'_>| {
                flight.top_up(session);
                self.send_results();
            };
            let replies = match (first..)
                .take(count)
                .map(|seq| session.reply_to(seq, &mut when_quiet))
                .collect::<Result<Vec<_>, _>>()
            {
                Ok(replies) => replies,
                Err(failure) => break Err(failure),
            };
            self.shared.has_answered.store(true, Ordering::Relaxed);
            flight.sent -= 1;
            let done = flight.jobs.pop_front().map(|job| {
                let verdict = judge(&job.case, &replies, self.shared.adapter.hello());
                any_fell |= matches!(verdict, Verdict::Fell(_));
                (job, verdict)
            });
            self.unsent.extend(std::mem::replace(&mut held, done));
            if self.unsent.len() >= RESULTS_PER_MESSAGE {
                self.send_results();
            }
        };
        let (is_alone, ended_cleanly) = (flight.ever_sent == 1, session.ended_cleanly);
        if let Some((job, _)) = held
            .take_if(|_| outcome.is_err() && (session.repeated_a_reply || flight.jobs.is_empty()))
        {
            flight.jobs.push_front(job);
        }
        let stderr = if any_fell || outcome.is_err() { session.end() } else { String::new() };
        match &mut held {
            Some((_, Verdict::Fell(failure))) if is_alone => failure.stderr.clone_from(&stderr),
            _ if any_fell && !stderr.is_empty() => self
                .shared
                .stderr
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone_from(&stderr),
            _ => {}
        }
        self.unsent.extend(held);
        outcome.map_err(|failure| Fault {
            failure: Failure { stderr, ..failure },
            is_conclusive: is_alone,
            ended_cleanly,
        })
    }

    /// The first case without a reply need not be the one at fault: replies before it may have
    /// died in a buffer. So the suspects are run again, each group in a process of its own, until
    /// one fails alone.
    fn recover(&mut self, suspects: &mut VecDeque<Job>, fault: Fault) {
        let near = suspects.front().map(|job| job.case.id.clone()).unwrap_or_default();
        if fault.is_conclusive {
            return suspects
                .pop_front()
                .into_iter()
                .for_each(|job| self.report(job, fault.failure.clone().into()));
        }
        let mut cleared = 0_usize;
        while !suspects.is_empty() && !self.shared.is_stopped() {
            let size = if cleared < TRIED_ALONE { 1 } else { cleared };
            let mut group: VecDeque<Job> = suspects.drain(..size.min(suspects.len())).collect();
            match self.stream(&mut group, None) {
                Ok(()) => cleared += size,
                Err(again) => {
                    group.into_iter().rev().for_each(|job| suspects.push_front(job));
                    if again.is_conclusive {
                        return self.recover(suspects, again);
                    }
                    cleared = 0;
                }
            }
            self.send_results();
        }
        if !fault.ended_cleanly && !self.shared.is_stopped() {
            let Failure { code, message, stderr, .. } = fault.failure;
            self.shared.problems.lock().unwrap_or_else(PoisonError::into_inner).push(
                code.because(format!("{message}\nthis was near {near}, and no case does it alone")),
            );
            *self.shared.stderr.lock().unwrap_or_else(PoisonError::into_inner) = stderr;
        }
    }
}
