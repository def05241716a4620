//! Why a case did not hold, and in which way.

use std::borrow::Cow;

use conformkit_suite::Fields;
use conformkit_suite::cases::Case;

use super::Way;
use super::diff::{self, Difference, abridged};
use crate::{ErrorCode, Outcome};

/// Why a case did not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What happened, in a line or two.
    pub message: String,
    /// The label of the step or run that failed. It is empty if the case has only one.
    pub place: Box<str>,
    /// The sorted names of the checks that failed. The list is empty if the case has only one check,
    /// or if the implementation gave no answer at all.
    pub checks: Box<[String]>,
    /// How the answer differs from what is wanted, as lines of text. It may be empty.
    pub diff: Box<str>,
    /// A digest of the parts of the answer that differ, if there is a diff.
    pub digest: Option<Box<str>>,
    /// The end of the adapter's stderr. It is shown, but kept out of reports, as it can vary.
    pub stderr: String,
}

impl Failure {
    /// A failure with no diff.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            place: Box::default(),
            checks: Box::default(),
            diff: Box::default(),
            digest: None,
            stderr: String::new(),
        }
    }

    /// The failure of an implementation that declines to answer, for this `reason`.
    pub(crate) fn unsupported(reason: &str) -> Self {
        Self::new(ErrorCode::Unsupported, abridged(reason))
    }

    /// Adds what the adapter wrote to `stderr`, in front of any stack trace that the failure already
    /// has. Adding the same text again changes nothing.
    pub fn add_stderr(&mut self, stderr: &str) {
        if !self.stderr.starts_with(stderr) {
            self.stderr = format!("{}\n{}", stderr.trim_end(), self.stderr).trim_end().to_owned();
        }
    }

    /// Adds a diff of what was wanted and what was given.
    pub fn with_diff(self, differences: &[Difference]) -> Self {
        self.with_labelled_diff(differences, ["wanted", "given"])
    }

    /// Adds a diff whose two sides have these `labels`.
    pub fn with_labelled_diff(self, differences: &[Difference], labels: [&str; 2]) -> Self {
        Self {
            diff: diff::render(differences, labels).into(),
            digest: Some(diff::digest(differences).into()),
            ..self
        }
    }

    /// Fails with a wrong answer if there are any `differences`.
    pub fn unless_empty(differences: &[Difference]) -> Result<(), Self> {
        if differences.is_empty() {
            Ok(())
        } else {
            Err(Self::new(ErrorCode::WrongAnswer, "the answer differs from what is wanted")
                .with_diff(differences))
        }
    }

    /// Says in which step or run the failure happened. An empty `place` changes nothing.
    pub fn within(self, place: &str) -> Self {
        if place.is_empty() {
            self
        } else {
            Self { message: format!("{place}: {}", self.message), place: place.into(), ..self }
        }
    }

    /// Says that the failure happened at the request with this `index` in [`Case::runs`].
    pub(super) fn at_request(self, case: &Case, index: usize) -> Self {
        let step = &case.steps[index / case.runs_per_step()];
        let run = case.run(step, index % case.runs_per_step());
        self.within(&run.label).within(&step.label)
    }

    /// The input of the run or step of `case` that failed. If the failure names neither, this is
    /// the case's first input.
    pub fn input_in<'a>(&self, case: &'a Case) -> Cow<'a, Fields> {
        if let Some(run) = case.runs().find(|run| *run.label == *self.place) {
            return run.input;
        }
        let step = case.steps.iter().find(|step| *step.label == *self.place);
        case.run(step.unwrap_or(&case.steps[0]), 0).input
    }

    /// The outcome of the case, if the baseline does not excuse this failure.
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
    /// The way in which an implementation failed, given the failure's `code`. Returns `None` if the
    /// fault is not the implementation's, in which case no baseline can excuse it.
    #[doc(hidden)]
    pub fn of(code: ErrorCode) -> Option<Self> {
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

    /// The way in words, for a message.
    #[doc(hidden)]
    pub fn noun(self) -> &'static str {
        match self {
            Self::Wrong => "a wrong answer",
            Self::Unsupported => "unsupported",
            Self::Crash => "a crash",
            Self::Hang => "a hang",
            Self::Any => "a failure",
        }
    }
}
