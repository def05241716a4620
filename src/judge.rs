//! Decides whether a case held. Nothing here reads a file or starts a process.

mod compare;
mod conversation;
mod diff;
mod matching;
mod pairing;

pub use compare::{differences, holds};
use conformkit_suite::cases::{Case, Expect, Step, Want};
use conformkit_suite::config::{Check, Numbers, Source, is_blank};
pub use conversation::{ByChecks, Conversation, Procedure};
#[cfg(feature = "cli")]
pub use diff::escaped;
pub use diff::{Difference, abridged, show};

pub use crate::types::baseline::Way;
use crate::{Answer, ErrorCode, Hello, Outcome, Reply, Value};

/// What the replies to a case amount to, before the baseline is consulted.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It held.
    Passed,
    /// The suite skips it.
    Skipped,
    /// There is nothing to compare this answer with.
    Recorded(Value),
    /// It did not hold.
    Failed(Box<Failure>),
}

/// Why a case did not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What happened, in a line or two.
    pub message: String,
    /// The label of the step or run in which it happened; empty if the case has only one.
    pub place: String,
    /// How the answer differs; may be empty.
    pub diff: String,
    /// The end of the adapter's stderr. It is shown, but kept out of reports, as it can vary.
    pub stderr: String,
}

impl Failure {
    /// A failure with no diff.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let [place, diff, stderr] = Default::default();
        Self { code, message: message.into(), place, diff, stderr }
    }

    /// Puts what the adapter wrote to `stderr` before any stack trace that it sent.
    #[cfg(feature = "cli")]
    pub fn add_stderr(&mut self, stderr: &str) {
        if !self.stderr.starts_with(stderr) {
            self.stderr = format!("{}\n{}", stderr.trim_end(), self.stderr).trim_end().to_owned();
        }
    }

    /// Adds a diff.
    pub fn with_diff(self, differences: &[Difference]) -> Self {
        Self { diff: diff::render(differences), ..self }
    }

    /// A wrong answer, if there are any `differences`.
    pub fn unless_empty(differences: &[Difference]) -> Result<(), Self> {
        if differences.is_empty() {
            Ok(())
        } else {
            Err(Self::new(ErrorCode::WrongAnswer, "the answer differs from what is wanted")
                .with_diff(differences))
        }
    }

    /// Says in which step or run it happened.
    pub fn within(self, place: &str) -> Self {
        if place.is_empty() {
            self
        } else {
            Self { message: format!("{place}: {}", self.message), place: place.to_owned(), ..self }
        }
    }

    /// The outcome, unless the baseline expects the failure.
    pub fn outcome(&self) -> Outcome {
        match Way::of(self.code) {
            Some(Way::Wrong) => Outcome::Failed,
            Some(Way::Unsupported) => Outcome::Unsupported,
            _ if self.code == ErrorCode::UnexpectedPass => Outcome::Xpassed,
            _ => Outcome::Errored,
        }
    }
}

impl Way {
    /// How an implementation failed with `code`; `None` if the fault is not its own.
    pub(crate) fn of(code: ErrorCode) -> Option<Self> {
        match code {
            ErrorCode::WrongAnswer
            | ErrorCode::WronglyAccepted
            | ErrorCode::WronglyRejected
            | ErrorCode::RunsDisagree
            | ErrorCode::PinnedAnswerChanged
            | ErrorCode::AnswerNotPinned => Some(Self::Wrong),
            ErrorCode::Unsupported => Some(Self::Unsupported),
            ErrorCode::AdapterCrashed
            | ErrorCode::Panicked
            | ErrorCode::ProtocolBroken
            | ErrorCode::ReplyTooLarge => Some(Self::Crash),
            ErrorCode::TimedOut => Some(Self::Hang),
            _ => None,
        }
    }

    /// It in words.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Wrong => "a wrong answer",
            Self::Unsupported => "unsupported",
            Self::Crash => "a crash",
            Self::Hang => "a hang",
            Self::Any => "a failure",
        }
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

/// Judges `case` by one reply for each of [`Case::runs`].
pub fn judge(case: &Case, replies: &[Reply], hello: &Hello) -> Verdict {
    let per_step = case.runs_per_step();
    if replies.len() != per_step * case.steps.len() {
        return Failure::new(
            ErrorCode::ProtocolBroken,
            "not every request of the case was answered",
        )
        .into();
    }
    for (step, replies) in case.steps.iter().zip(replies.chunks(per_step)) {
        // Answers that agree may still spell a number in different ways.
        let minds_spelling = step.wants.iter().any(|want| want.check.numbers != Numbers::Value);
        let mut judged = replies.iter().take(if minds_spelling { per_step } else { 1 });
        let verdict = refuse_disagreement(case, step, replies)
            .and_then(|()| judged.try_for_each(|reply| judge_step(case, step, reply, hello)));
        if let Err(failure) = verdict {
            return failure.within(&step.label).into();
        }
    }
    if case.steps.iter().any(|step| expectation(step, hello) != Expect::Unstated) {
        return Verdict::Passed;
    }
    match case.steps.as_slice() {
        [_] => Verdict::Recorded(replies[0].essence()),
        _ => Verdict::Recorded(replies.iter().step_by(per_step).map(Reply::essence).collect()),
    }
}

/// The runs of a step must agree with each other before any is compared with the case.
fn refuse_disagreement(case: &Case, step: &Step, replies: &[Reply]) -> Result<(), Failure> {
    for reply in replies {
        if let Answer::Unsupported(reason) = &reply.answer {
            return Err(Failure::new(ErrorCode::Unsupported, abridged(reason)));
        }
    }
    for (index, other) in replies.iter().enumerate().skip(1) {
        let (first, other) = (replies[0].essence(), other.essence());
        if first != other {
            let message = format!(
                "the runs disagree: {} (-) and {} (+)",
                case.run(step, 0).label,
                case.run(step, index).label
            );
            return Err(Failure::new(ErrorCode::RunsDisagree, message).with_diff(&differences(
                &Check::default(),
                &first,
                Some(&other),
            )));
        }
    }
    Ok(())
}

/// The reply that all runs of a case of one step agree on. To decline is a failure.
#[cfg(feature = "cli")]
pub fn one_reply(case: &Case, replies: Result<Vec<Reply>, Failure>) -> Result<Reply, Failure> {
    let mut replies = replies?;
    refuse_disagreement(case, &case.steps[0], &replies)?;
    Ok(replies.swap_remove(0))
}

fn binds(want: &Want, hello: &Hello) -> bool {
    want.check
        .requires
        .as_ref()
        .is_none_or(|feature| hello.features.iter().flatten().any(|declared| declared == feature))
}

/// A step with only optional checks expects something only of who declares one of them.
fn expectation(step: &Step, hello: &Hello) -> Expect {
    let is_bound = || step.wants.iter().any(|want| binds(want, hello));
    match step.expect {
        Expect::Unstated if is_bound() => Expect::Accept,
        Expect::Either if !step.wants.is_empty() && !is_bound() => Expect::Unstated,
        expect => expect,
    }
}

fn judge_step(case: &Case, step: &Step, reply: &Reply, hello: &Hello) -> Result<(), Failure> {
    let expect = expectation(step, hello);
    match (&reply.answer, expect) {
        (Answer::Output(output), Expect::Reject) => {
            return Err(Failure::new(
                ErrorCode::WronglyAccepted,
                format!("accepted input that must be rejected, with {}", show(output)),
            ));
        }
        (Answer::Error(error), Expect::Accept) => return Err(wrongly_rejected(error)),
        (Answer::Error(error), _)
            if step.expect == Expect::Unstated && case.kind.records_only_outputs() =>
        {
            return Err(wrongly_rejected(error));
        }
        _ => {}
    }
    let diagnostics = Value::Array(reply.diagnostics.clone());
    // Each want that binds, with the value that it is compared to.
    let binding = step.wants.iter().filter(|want| binds(want, hello)).filter_map(|want| {
        let source = match (want.check.from, &reply.answer) {
            (Source::Diagnostics, _) => Some(&diagnostics),
            (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
                Some(value)
            }
            (Source::Error, _) if expect == Expect::Accept && !is_blank(&want.value) => None,
            _ => return None,
        };
        Some((want, source.and_then(|source| want.check.got.get(source))))
    });
    let holds_at = |index: usize, (want, got): &(&Want, Option<&Value>)| {
        got.is_some_and(|got| holds(&want.check, alternative(want, index), got))
    };
    let alternatives = step.wants.iter().map(|want| want.alternatives().len()).max().unwrap_or(1);
    if (0..alternatives).any(|index| binding.clone().all(|pair| holds_at(index, &pair))) {
        return Ok(());
    }
    let differences_at = |index: usize| -> Vec<Difference> {
        binding
            .clone()
            .flat_map(|(want, got)| differences(&want.check, alternative(want, index), got))
            .collect()
    };
    let closest = (0..alternatives).map(differences_at).min_by_key(Vec::len).unwrap_or_default();
    let choice = if alternatives == 1 {
        String::new()
    } else {
        format!("the closest of {alternatives} alternatives")
    };
    Failure::unless_empty(&closest).map_err(|failure| failure.within(&choice))
}

fn wrongly_rejected(error: &Value) -> Failure {
    Failure::new(
        ErrorCode::WronglyRejected,
        format!("rejected input that must be accepted, with {}", abridged(&error.to_string())),
    )
}

/// The output of a reply that must have one.
pub fn output_of(reply: Reply) -> Result<Value, Failure> {
    match reply.answer {
        Answer::Output(output) => Ok(output),
        Answer::Error(error) => Err(wrongly_rejected(&error)),
        Answer::Unsupported(reason) => Err(Failure::new(ErrorCode::Unsupported, abridged(&reason))),
    }
}

fn alternative(want: &Want, index: usize) -> &Value {
    want.alternatives().get(index).unwrap_or(&*want.value)
}
