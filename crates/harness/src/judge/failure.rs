//! Why a case did not hold, and in which way.

use std::borrow::Cow;

use conformkit_suite::Fields;
use conformkit_suite::cases::Case;

use super::Way;
use super::diff::{self, Difference};
use crate::{ErrorCode, Outcome};

/// Why a case did not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What happened, in a line or two.
    pub message: String,
    /// The label of the step or run in which it happened; empty if the case has only one.
    pub place: Box<str>,
    /// The sorted names of the checks that failed. There are none if the case has only one, or if
    /// it got no answer at all.
    pub checks: Box<[String]>,
    /// How the answer differs; may be empty.
    pub diff: Box<str>,
    /// A digest of the parts of the answer that differ, if there is a diff.
    pub digest: Option<Box<str>>,
    /// The end of the adapter's stderr. It is shown, but kept out of reports, as it can vary.
    pub stderr: String,
}

impl Failure {
    /// A failure with no diff.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let (place, checks, diff, stderr) = Default::default();
        Self { code, message: message.into(), place, checks, diff, digest: None, stderr }
    }

    /// Puts what the adapter wrote to `stderr` before any stack trace that it sent.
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
            Self { message: format!("{place}: {}", self.message), place: place.into(), ..self }
        }
    }

    /// Says that it happened at the request with this index among the runs of `case`.
    pub(super) fn at_request(self, case: &Case, index: usize) -> Self {
        let step = &case.steps[index / case.runs_per_step()];
        self.within(&case.run(step, index % case.runs_per_step()).label).within(&step.label)
    }

    /// The input of the step or run of `case` in which it happened.
    pub fn input_in<'a>(&self, case: &'a Case) -> Cow<'a, Fields> {
        let own =
            case.steps.iter().find(|step| *step.label == *self.place).unwrap_or(&case.steps[0]);
        case.runs().find(|run| *run.label == *self.place).unwrap_or_else(|| case.run(own, 0)).input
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

    /// It in words.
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
