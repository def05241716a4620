//! What became of one case, and how that is told to a person.

use std::path::Path;
use std::sync::Arc;

use conformkit_suite::cases::Case;
use conformkit_suite::visible;

use crate::judge::{Failure, Way, abridged_to, escaped};
use crate::{ErrorCode, Outcome};

const MAX_INPUT_CHARACTERS: usize = 2000;

/// What became of a case.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    /// Its outcome.
    pub outcome: Outcome,
    /// Why it did not hold, whether or not that was expected.
    pub failure: Option<Box<Failure>>,
    /// Why the baseline expects it to fail.
    pub reason: Option<Arc<str>>,
    /// The way in which it may fail, if it is flaky.
    pub flaky_way: Option<Way>,
    /// A digest of its answer, if there was nothing to compare that with.
    pub answer: Option<String>,
}

impl Outcome {
    /// Whether the case was judged and did not hold, expected or not. A flaky one never holds.
    #[doc(hidden)]
    pub fn fell_short(self) -> bool {
        matches!(
            self,
            Self::Failed | Self::Errored | Self::Unsupported | Self::Xfailed | Self::Flaky
        )
    }

    /// Whether it fails a run.
    #[doc(hidden)]
    pub fn is_red(self) -> bool {
        matches!(self, Self::Failed | Self::Errored | Self::Unsupported | Self::Xpassed)
    }
}

impl From<Failure> for Judged {
    fn from(failure: Failure) -> Self {
        let outcome = failure.outcome();
        Self { failure: Some(Box::new(failure)), ..Self::plainly(outcome) }
    }
}

impl Judged {
    pub(super) fn plainly(outcome: Outcome) -> Self {
        Self { outcome, failure: None, reason: None, flaky_way: None, answer: None }
    }

    /// The code of its failure, if it has one.
    pub fn code(&self) -> Option<ErrorCode> {
        self.failure.as_ref().map(|failure| failure.code)
    }

    /// The failure of `case`, for a person: its id, file and line, the diff and the adapter's stderr.
    pub fn describe(&self, case: &Case, suite_folder: &Path) -> String {
        let file = suite_folder.join(&*case.origin.file);
        let place = format!("{}:{}", file.strip_prefix(".").unwrap_or(&file).display(), case.line);
        let mut lines = vec![
            format!("{} {}", self.outcome.as_str().to_uppercase(), visible(&case.id)),
            format!("  at {}", visible(&place)),
        ];
        if let Some(failure) = &self.failure {
            let input = failure.input_in(case).to_string();
            lines.push(format!("  input: {}", escaped(&abridged_to(&input, MAX_INPUT_CHARACTERS))));
            let message = format!("[{}] {}", failure.code, failure.message);
            lines.extend(message.lines().map(|line| format!("  {}", visible(line))));
            lines.extend(failure.diff.lines().map(|line| format!("    {line}")));
            lines
                .extend(failure.stderr.lines().map(|line| format!("  stderr | {}", visible(line))));
            let is_plain_failure = matches!(
                failure.code,
                ErrorCode::WrongAnswer
                    | ErrorCode::WronglyAccepted
                    | ErrorCode::WronglyRejected
                    | ErrorCode::Unsupported
            );
            if !is_plain_failure {
                lines.push(format!("  help: {}", failure.code.help()));
            }
        }
        lines.join("\n")
    }
}
