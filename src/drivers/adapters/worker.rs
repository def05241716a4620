//! One worker: sends its cases ahead and, after a fault, finds the case that is to blame.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError};
use std::time::{Duration, Instant};

use conformkit_suite::cases::Case;
use conformkit_suite::config::Interface;
use conformkit_suite::{counted, visible};

use super::adapter::Adapter;
use super::conversation::AdapterConversation;
use super::session::Session;
use crate::judge::{Conversation, Failure, Verdict, Way, judge};
use crate::process::TICK;
use crate::{ErrorCode, Problem, Reply, dialects};

/// More replies than any output buffer holds, so an adapter that never flushes keeps moving.
const MAX_SENT_AHEAD: usize = 4096;
/// Fewer are taken on once they hold this many bytes.
const MAX_WEIGHT_AHEAD: usize = 128 << 20;
/// After a fault, this many suspects are tried one by one before the groups begin to double.
const TRIED_ALONE: usize = 32;
/// Where more jobs wait for these replies, stdin is closed after so long, in case they are in a buffer.
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);
const PROBES: usize = 8;
const RESULTS_PER_MESSAGE: usize = 128;

#[derive(Clone)]
pub(super) struct Job {
    /// Its place among the selected cases.
    pub index: usize,
    /// The number of its first request, which is the same for any number of workers.
    pub seq: u64,
    pub case: Case,
    /// What was replied, if that is wanted in place of a verdict.
    pub replies: Vec<Reply>,
}

impl Job {
    pub(super) fn new(index: usize, seq: u64, case: Case) -> Self {
        Self { index, seq, case, replies: Vec::new() }
    }
}

pub(super) type Done = (Job, Verdict);

/// What the jobs are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A verdict each. If some kind `has_judge`, what is sent can depend on what was answered.
    Verdicts { has_judge: bool },
    /// Their replies. More jobs may then come only once these are answered.
    Replies,
}

/// What all workers of a run share.
pub(super) struct Shared<'a> {
    adapter: &'a Adapter,
    /// Whether what is sent can depend on what was answered, so that nothing can be sent ahead.
    takes_turns: bool,
    purpose: Purpose,
    /// Whether the adapter gives up its replies only when its stdin ends.
    never_flushes: AtomicBool,
    /// Cases from all over the selection, to try on an adapter that has answered none.
    probes: Vec<Job>,
    /// Whether the selection has no other cases.
    probes_are_all: bool,
    has_answered: AtomicBool,
    /// Set once it is known whether the adapter can be used at all.
    pub unusable: OnceLock<Option<Problem>>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(adapter: &'a Adapter, purpose: Purpose, cases: &[Case]) -> Self {
        let live: Vec<&Case> = cases.iter().filter(|case| !case.is_skipped).collect();
        let count = live.len().min(PROBES);
        let spread = (0..count).map(|number| live[number * (live.len() - 1) / (count - 1).max(1)]);
        Self {
            adapter,
            takes_turns: adapter.interface != Interface::Lines
                || purpose == Purpose::Verdicts { has_judge: true },
            purpose,
            never_flushes: AtomicBool::new(false),
            probes: spread.map(|case| Job::new(0, 1, case.clone())).collect(),
            probes_are_all: live.len() <= PROBES,
            has_answered: AtomicBool::new(false),
            unusable: OnceLock::new(),
        }
    }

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
            let probes = &self.probes;
            if self.adapter.is_traced
                || self.probes_are_all && failure.code != ErrorCode::AdapterCrashed
            {
                return None;
            }
            std::thread::scope(|scope| {
                for job in probes {
                    scope.spawn(|| Worker::new(self, None).alone(job.clone()));
                }
            });
            let starts = || {
                let Ok(mut process) = self.adapter.spawn() else { return false };
                process.close_input();
                process
                    .status_by(Instant::now() + self.adapter.timeout)
                    .is_none_or(|status| status.success())
            };
            if self.has_answered.load(Ordering::Relaxed)
                || crate::process::is_interrupted()
                || probes.len() == 1 && starts()
            {
                return None;
            }
            refuse(format!(
                "the adapter answered nothing, tried on {}: [{}] {}",
                counted(probes.len(), "case"),
                failure.code,
                failure.message
            ))
        });
    }
}

/// A fault, and how far the process had come.
struct Fault {
    failure: Box<Failure>,
    /// Whether the process was given one case only, which is then to blame.
    is_conclusive: bool,
}

/// The jobs of one process.
struct Backlog<'a> {
    /// Unanswered, oldest first. The first `sent` have been sent.
    jobs: &'a mut VecDeque<Job>,
    sent: usize,
    ever_sent: usize,
    more: Option<&'a Receiver<Vec<Job>>>,
}

impl Backlog<'_> {
    fn top_up(&mut self, session: &mut Session<'_>) {
        let weight_of = |job: &Job| job.case.weight;
        let mut weight: usize = self.jobs.iter().map(weight_of).sum();
        while self.jobs.len() < MAX_SENT_AHEAD
            && weight < MAX_WEIGHT_AHEAD
            && let Some(more) = self.more
        {
            match if self.jobs.is_empty() {
                more.recv().map_err(|_| TryRecvError::Disconnected)
            } else {
                more.try_recv()
            } {
                Ok(block) => {
                    weight += block.iter().map(weight_of).sum::<usize>();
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

pub(super) struct Worker<'a> {
    shared: &'a Shared<'a>,
    /// `None` for a probe, whose verdict does not count.
    results: Option<SyncSender<Vec<Done>>>,
    unsent: Vec<Done>,
    conversation: AdapterConversation<'a>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, results: Option<SyncSender<Vec<Done>>>) -> Self {
        let conversation = AdapterConversation::with(shared.adapter);
        Self { shared, results, unsent: Vec::new(), conversation }
    }

    pub(super) fn work(mut self, jobs: &Receiver<Vec<Job>>) {
        let mut queue = VecDeque::new();
        while !self.shared.is_stopped() {
            if queue.is_empty() {
                let Ok(block) = jobs.recv() else { break };
                queue.extend(block);
            }
            let adapter = self.shared.adapter;
            if self.shared.takes_turns || adapter.is_one_shot || adapter.is_traced {
                if let Some(job) = queue.pop_front() {
                    if adapter.is_traced {
                        crate::process::note(visible(&job.case.id));
                    }
                    self.alone(job);
                }
            } else if let Err(fault) = self.stream(
                &mut queue,
                Some(jobs).filter(|_| !self.shared.never_flushes.load(Ordering::Relaxed)),
            ) {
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
        if let Verdict::Failed(failure) = &verdict {
            if failure.code == ErrorCode::Interrupted || crate::process::is_interrupted() {
                return;
            }
            let is_the_adapters = matches!(Way::of(failure.code), Some(Way::Crash | Way::Hang))
                || failure.code == ErrorCode::UnusableAdapter;
            if is_the_adapters && self.results.is_some() {
                self.shared.doubt(failure);
            }
        }
        self.unsent.push((job, verdict));
    }

    fn alone(&mut self, mut job: Job) {
        if !self.shared.takes_turns {
            let mut queue = VecDeque::from([job]);
            if let (Err(fault), Some(job)) = (self.stream(&mut queue, None), queue.pop_front()) {
                self.report(job, Verdict::Failed(fault.failure));
            }
            return;
        }
        let conversation = self.conversation.begin(&job.case.origin.kind_name, job.seq);
        let mut verdict = if self.shared.purpose == Purpose::Replies {
            let replies = job.case.runs().map(|run| conversation.ask(&run.input)).collect();
            self.conclude(&mut job, replies)
        } else {
            dialects::conduct(&job.case, conversation)
        };
        self.shared.has_answered.fetch_or(self.conversation.has_answered, Ordering::Relaxed);
        if let Verdict::Failed(failure) = &mut verdict {
            failure.add_stderr(&self.conversation.stderr);
        }
        self.report(job, verdict);
    }

    fn conclude(&self, job: &mut Job, replies: Result<Vec<Reply>, Failure>) -> Verdict {
        match replies {
            Ok(replies) if self.shared.purpose == Purpose::Replies => {
                job.replies = replies;
                Verdict::Passed
            }
            Ok(replies) => judge(&job.case, &replies, self.shared.adapter.hello()),
            Err(crash) => crash.into(),
        }
    }

    /// Puts `jobs`, and then all that `more` brings, to one process. After a fault, `jobs` holds
    /// those that have no verdict.
    fn stream(
        &mut self,
        jobs: &mut VecDeque<Job>,
        more: Option<&Receiver<Vec<Job>>>,
    ) -> Result<(), Fault> {
        let mut session = Session::start(self.shared.adapter)
            .map_err(|failure| Fault { failure: failure.into(), is_conclusive: true })?;
        let mut backlog = Backlog { jobs, sent: 0, ever_sent: 0, more };
        // A verdict waits for the next line, which might be a second reply to the same request.
        let mut held: Option<Done> = None;
        let mut has_failed = false;
        let mut closed_early = None;
        let is_awaited = self.shared.purpose == Purpose::Replies;
        let outcome = loop {
            if is_awaited && backlog.jobs.is_empty() && backlog.more.is_some() {
                self.unsent.extend(held.take());
                self.send_results();
            }
            if backlog.sent <= MAX_SENT_AHEAD / 2
                && (backlog.sent.is_multiple_of(64) || backlog.ever_sent == 0)
            {
                backlog.top_up(&mut session);
            }
            let Some((first, count)) = backlog
                .jobs
                .front()
                .map(|job| (job.seq, job.case.steps.len() * job.case.runs_per_step()))
            else {
                break session.finish();
            };
            let mut quiet_since = None;
            let mut when_quiet = |session: &mut Session<'_>| {
                let is_stuck = quiet_since.get_or_insert_with(Instant::now).elapsed()
                    > FLUSH_PATIENCE.min(self.shared.adapter.timeout / 2);
                if is_awaited && is_stuck && backlog.more.take().is_some() {
                    closed_early = Some(Instant::now());
                }
                backlog.top_up(session);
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
            if closed_early.take().is_some_and(|closed| closed.elapsed() < 5 * TICK) {
                self.shared.never_flushes.store(true, Ordering::Relaxed);
            }
            backlog.sent -= 1;
            let done = backlog.jobs.pop_front().map(|mut job| {
                let verdict = self.conclude(&mut job, replies.into_iter().collect());
                has_failed |= matches!(verdict, Verdict::Failed(_));
                (job, verdict)
            });
            self.unsent.extend(std::mem::replace(&mut held, done));
            if self.unsent.len() >= RESULTS_PER_MESSAGE {
                self.send_results();
            }
        };
        let is_alone = backlog.ever_sent == 1;
        if let Some((job, _)) = held
            .take_if(|_| outcome.is_err() && (session.repeated_a_reply || backlog.jobs.is_empty()))
        {
            backlog.jobs.push_front(job);
        }
        let stderr = if has_failed || outcome.is_err() { session.end() } else { String::new() };
        match &mut held {
            Some((_, Verdict::Failed(failure))) if is_alone => failure.add_stderr(&stderr),
            _ if has_failed && !stderr.is_empty() => {
                self.shared.adapter.misbehaviour().stderr.clone_from(&stderr);
            }
            _ => {}
        }
        self.unsent.extend(held);
        outcome.map_err(|failure| Fault {
            failure: Failure { stderr, ..failure }.into(),
            is_conclusive: is_alone,
        })
    }

    /// The first case without a reply need not be the one at fault: replies before it may have
    /// died in a buffer. So the suspects are run again, each group in a process of its own, until
    /// one fails alone. A fault that this case does not explain fails the run.
    fn recover(&mut self, suspects: &mut VecDeque<Job>, mut fault: Fault) {
        let mut unexplained: Vec<(Failure, String)> = Vec::new();
        while let Some(suspect) = suspects.front() {
            if fault.is_conclusive {
                unexplained.retain(|(failure, near)| {
                    *near != suspect.case.id && !is_alike(failure, &fault.failure)
                });
                if let Some(job) = suspects.pop_front() {
                    self.report(job, Verdict::Failed(fault.failure));
                }
                break;
            }
            unexplained.push((*fault.failure, suspect.case.id.clone()));
            let Some(again) = self.retry(suspects) else { break };
            fault = again;
        }
        for (failure, near) in unexplained.into_iter().filter(|_| !crate::process::is_interrupted())
        {
            let mut when = match near.as_str() {
                "" => "no input does it alone".to_owned(),
                near => format!("this was near {near}, and no case does it alone"),
            };
            if failure.code == ErrorCode::AdapterCrashed {
                when += "; if a process can serve only one case, pass --one-shot";
            }
            self.shared.adapter.note_fault(failure, &when);
        }
    }

    /// Runs `suspects` in ever larger groups, up to the next fault.
    fn retry(&mut self, suspects: &mut VecDeque<Job>) -> Option<Fault> {
        let mut cleared = 0;
        while !suspects.is_empty() && !self.shared.is_stopped() {
            let size = if cleared < TRIED_ALONE { 1 } else { cleared };
            let mut group: VecDeque<Job> = suspects.drain(..size.min(suspects.len())).collect();
            if let Err(fault) = self.stream(&mut group, None) {
                while let Some(job) = group.pop_back() {
                    suspects.push_front(job);
                }
                return Some(fault);
            }
            cleared += size;
            self.send_results();
        }
        None
    }
}

/// Whether two failures could be the same fault, seen twice.
fn is_alike(one: &Failure, other: &Failure) -> bool {
    one.code == other.code && one.message.lines().next() == other.message.lines().next()
}
