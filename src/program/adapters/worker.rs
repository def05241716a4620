//! One worker: sends its cases ahead and, after a fault, finds the case that is to blame.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use conformkit_suite::visible;

use super::backlog::{Backlog, Done, Job};
use super::conversation::AdapterConversation;
use super::session::{Replied, Session};
use super::shared::{Purpose, Shared};
use crate::{ErrorCode, Reply};
use conformkit_harness::dialects;
use conformkit_harness::judge::{Conversation, Failure, Verdict, Way, judge, judge_cut_short};
use conformkit_suite::process::TICK;

/// After a fault, this many suspects are tried one by one before the groups begin to double.
const TRIED_ALONE: usize = 32;
/// Where more jobs wait for these replies, stdin is closed after so long, in case they are in a buffer.
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);
const RESULTS_PER_MESSAGE: usize = 128;

/// A fault, and how far the process had come.
struct Fault {
    failure: Box<Failure>,
    /// Whether the process was given one case only, which is then to blame.
    is_conclusive: bool,
}

pub(super) struct Worker<'a> {
    shared: &'a Shared<'a>,
    /// `None` for a probe, whose verdict does not count.
    results: Option<SyncSender<Vec<Done>>>,
    unsent: Vec<Done>,
    conversation: AdapterConversation<'a>,
    /// When it turned to the case that it is at.
    case_started: Instant,
}

impl<'a> Worker<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, results: Option<SyncSender<Vec<Done>>>) -> Self {
        let conversation = AdapterConversation::with(shared.adapter);
        Self { shared, results, unsent: Vec::new(), conversation, case_started: Instant::now() }
    }

    pub(super) fn work(mut self, jobs: &Receiver<Vec<Job>>) {
        let mut queue = VecDeque::new();
        while !self.shared.is_stopped() {
            if queue.is_empty() {
                let Ok(block) = jobs.recv() else { break };
                queue.extend(block);
                self.case_started = Instant::now();
            }
            let adapter = self.shared.adapter;
            if self.shared.takes_turns || adapter.is_one_shot || adapter.is_traced() {
                if let Some(job) = queue.pop_front() {
                    if adapter.is_traced() {
                        conformkit_suite::process::note(visible(&job.case.id));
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

    /// Gives `job` the time since the case before it was done.
    fn stop_clock(&mut self, job: &mut Job) {
        let started = std::mem::replace(&mut self.case_started, Instant::now());
        job.duration = self.case_started - started;
    }

    fn report(&mut self, mut job: Job, verdict: Verdict) {
        self.stop_clock(&mut job);
        if let Verdict::Failed(failure) = &verdict {
            if failure.code == ErrorCode::Interrupted || conformkit_suite::process::is_interrupted()
            {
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

    pub(super) fn alone(&mut self, mut job: Job) {
        if !self.shared.takes_turns {
            let mut queue = VecDeque::from([job]);
            if let (Err(fault), Some(job)) = (self.stream(&mut queue, None), queue.pop_front()) {
                self.report(job, Verdict::Failed(fault.failure));
            }
            return;
        }
        let conversation = self.conversation.begin(&job.case.origin.kind_name, job.seq);
        let mut verdict = if self.shared.purpose == Purpose::Replies {
            let replies: Result<Vec<Reply>, Failure> =
                job.case.runs().map(|run| conversation.ask(&run.input)).collect();
            replies
                .map_or_else(Verdict::from, |all| self.conclude(&mut job, all.into_iter().map(Ok)))
        } else {
            dialects::conduct(&job.case, conversation)
        };
        self.shared.has_answered.fetch_or(self.conversation.has_answered, Ordering::Relaxed);
        if let Verdict::Failed(failure) = &mut verdict {
            failure.add_stderr(&self.conversation.stderr);
        }
        self.report(job, verdict);
    }

    fn conclude(&self, job: &mut Job, replied: impl IntoIterator<Item = Replied>) -> Verdict {
        let mut replies = Vec::new();
        for reply in replied {
            match reply {
                Ok(reply) => replies.push(reply),
                Err(crash) => return self.cut_short(job, &replies, crash).into(),
            }
        }
        if self.shared.purpose == Purpose::Replies {
            job.replies = replies;
            return Verdict::Passed;
        }
        judge(&job.case, &replies, self.shared.adapter.hello())
    }

    /// The failure of a `job` that got only these `replies`.
    fn cut_short(&self, job: &Job, replies: &[Reply], crash: Failure) -> Failure {
        match self.shared.purpose {
            Purpose::Replies => crash,
            _ => judge_cut_short(&job.case, replies, crash, self.shared.adapter.hello()),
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
        let mut backlog = Backlog::new(jobs, more);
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
            if backlog.is_due() {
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
            let mut replied = Vec::with_capacity(count);
            let ending = (first..).take(count).try_for_each(|seq| {
                session.reply_to(seq, &mut when_quiet).map(|reply| replied.push(reply))
            });
            if let Err(failure) = ending {
                // Only a case that is alone in its process is known to be at fault.
                let culprit = backlog.jobs.front().filter(|_| backlog.ever_sent == 1);
                let replies: Vec<Reply> = replied.into_iter().map_while(Result::ok).collect();
                break Err(match culprit {
                    Some(job) => self.cut_short(job, &replies, failure),
                    None => failure,
                });
            }
            self.shared.has_answered.store(true, Ordering::Relaxed);
            if closed_early.take().is_some_and(|closed| closed.elapsed() < 5 * TICK) {
                self.shared.never_flushes.store(true, Ordering::Relaxed);
            }
            let done = backlog.pop_answered().map(|mut job| {
                self.stop_clock(&mut job);
                let verdict = self.conclude(&mut job, replied);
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
        for (failure, near) in
            unexplained.into_iter().filter(|_| !conformkit_suite::process::is_interrupted())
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
