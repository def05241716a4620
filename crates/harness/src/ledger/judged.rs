//! The outcome of one case, and its description for a person.

use std::path::Path;
use std::sync::Arc;

use conformkit_suite::cases::Case;
use conformkit_suite::visible;

use crate::judge::{Failure, Way, abridged_to, escaped};
use crate::{ErrorCode, Outcome};

/// How much of a failed case's input is shown.
const MAX_INPUT_CHARACTERS: usize = 2000;

/// The outcome of a case, with all that a report says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    /// The outcome, after the baseline was consulted.
    pub outcome: Outcome,
    /// Why the case did not hold, whether or not that was expected.
    pub failure: Option<Box<Failure>>,
    /// Why the baseline expects the case to fail.
    pub reason: Option<Arc<str>>,
    /// The way in which the case may fail, if the baseline lists it as flaky.
    pub flaky_way: Option<Way>,
    /// A digest of the answer, if the case had nothing to compare it with.
    pub answer: Option<String>,
}

impl Outcome {
    /// Whether the case was judged and did not hold, expected or not. A flaky case never counts as
    /// holding.
    #[doc(hidden)]
    pub fn fell_short(self) -> bool {
        matches!(
            self,
            Self::Failed | Self::Errored | Self::Unsupported | Self::Xfailed | Self::Flaky
        )
    }

    /// Whether this outcome fails a run.
    #[doc(hidden)]
    pub fn is_red(self) -> bool {
        matches!(self, Self::Failed | Self::Errored | Self::Unsupported | Self::Xpassed)
    }
}

impl From<Failure> for Judged {
    fn from(failure: Failure) -> Self {
        let outcome = failure.outcome();
        Self { failure: Some(Box::new(failure)), ..Self::new(outcome) }
    }
}

impl Judged {
    pub(super) fn new(outcome: Outcome) -> Self {
        Self { outcome, failure: None, reason: None, flaky_way: None, answer: None }
    }

    /// The code of the failure, if there is one.
    pub fn code(&self) -> Option<ErrorCode> {
        self.failure.as_ref().map(|failure| failure.code)
    }

    /// Describes the outcome of `case` for a person: its id, its file and line, and any failure.
    pub fn describe(&self, case: &Case, suite_folder: &Path) -> String {
        let file = suite_folder.join(&*case.origin.file);
        let file = file.strip_prefix(".").unwrap_or(&file);
        let location = format!("{}:{}", file.display(), case.line);

        let mut lines = vec![
            format!("{} {}", self.outcome.as_str().to_uppercase(), visible(&case.id)),
            format!("  at {}", visible(&location)),
        ];
        if let Some(failure) = &self.failure {
            lines.extend(describe_failure(failure, case));
        }
        lines.join("\n")
    }
}

/// The indented lines that show a failure's input, message, diff and stderr.
fn describe_failure(failure: &Failure, case: &Case) -> Vec<String> {
    let input = failure.input_in(case).to_string();
    let mut lines =
        vec![format!("  input: {}", escaped(&abridged_to(&input, MAX_INPUT_CHARACTERS)))];

    let message = format!("[{}] {}", failure.code, failure.message);
    lines.extend(message.lines().map(|line| format!("  {}", visible(line))));
    lines.extend(failure.diff.lines().map(|line| format!("    {line}")));
    lines.extend(failure.stderr.lines().map(|line| format!("  stderr | {}", visible(line))));

    // The everyday failures need no advice, and it would be repeated for every case.
    let is_self_explanatory = matches!(
        failure.code,
        ErrorCode::WrongAnswer
            | ErrorCode::WronglyAccepted
            | ErrorCode::WronglyRejected
            | ErrorCode::Unsupported
    );
    if !is_self_explanatory {
        lines.push(format!("  help: {}", failure.code.help()));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::case;

    #[test]
    fn a_failure_is_described_with_advice_only_if_it_is_unusual() {
        let case = case("record = true", r#"{"a": 1}"#);
        let describe = |code| {
            let failure = Failure { stderr: "log".to_owned(), ..Failure::new(code, "why") };
            Judged::from(failure).describe(&case, Path::new("."))
        };

        let code = ErrorCode::WrongAnswer;
        let expected = format!(
            "FAILED a.json\n  at a.json:1\n  input: {{\"a\":1}}\n  [{code}] why\n  stderr | log"
        );
        assert_eq!(describe(code), expected);
        assert!(describe(ErrorCode::TimedOut).contains("\n  help: "));
    }

    #[test]
    fn falling_short_and_failing_the_run_differ_for_listed_cases() {
        assert!(Outcome::Xfailed.fell_short() && !Outcome::Xfailed.is_red());
        assert!(!Outcome::Xpassed.fell_short() && Outcome::Xpassed.is_red());
    }
}
