//! Implementations that do no work. The more cases they pass, the less a score means.

use conformkit_harness::dialects;
use conformkit_harness::judge::{Conversation, Failure, Verdict, holds};
use conformkit_suite::Fields;
use conformkit_suite::cases::{Case, Expect, Step, Want};
use conformkit_suite::config::Source;

use crate::{Answer, Hello, Map, Reply, Value};

/// A way to answer without looking at the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// The output is `true`.
    Accept,
    /// An error without a code or, where a verdict is the output, `false`.
    Reject,
    /// Every part of the output that is checked is `null`, or an empty string, list or object.
    Empty,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 3] = [Self::Accept, Self::Reject, Self::Empty];

    /// The strategy's name in the output of `check`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accept => "always accept",
            Self::Reject => "always reject",
            Self::Empty => "always empty",
        }
    }

    /// Whether an implementation that follows this strategy would pass `case`.
    pub(super) fn passes(mut self, case: &Case) -> bool {
        if case.kind.judge().is_some() {
            return dialects::conduct(case, &mut self) == Verdict::Passed;
        }

        let expects_something = case.steps.iter().any(|step| step.expect != Expect::Unstated);
        expects_something && case.steps.iter().all(|step| self.passes_step(step))
    }

    fn passes_step(self, step: &Step) -> bool {
        let gives_error = self == Self::Reject && step.expect != Expect::Accept;
        if step.expect == Expect::Reject && !gives_error {
            return false;
        }
        // Where an output is expected, rejecting means to answer `false`. That makes sense only if
        // the output is compared with something.
        if self == Self::Reject && !gives_error && step.wants.is_empty() {
            return false;
        }

        // An answer is an output or an error, and the checks of the other one do not apply.
        let absent = if gives_error { Source::Output } else { Source::Error };
        step.wants
            .iter()
            .filter(|want| want.check.requires.is_none() && want.check.from != absent)
            .all(|want| self.meets(want))
    }

    /// Whether the strategy's answer satisfies `want`. An empty answer takes the type that is wanted.
    fn meets(self, want: &Want) -> bool {
        want.alternatives().iter().any(|wanted| {
            let got = match (want.check.from, self, wanted) {
                (Source::Diagnostics, ..) | (Source::Output, Self::Empty, Value::Array(_)) => {
                    Value::Array(Vec::new())
                }
                (Source::Output, Self::Empty, Value::String(_)) => "".into(),
                (Source::Output, Self::Empty, Value::Object(_)) => Value::Object(Map::default()),
                (Source::Output, Self::Empty, _) => Value::Null,
                (Source::Output, ..) if want.check.got.tokens().is_empty() => {
                    (self == Self::Accept).into()
                }
                _ => return false,
            };
            holds(&want.check, wanted, &got)
        })
    }
}

impl Conversation for Strategy {
    fn ask(&mut self, _: &Fields) -> Result<Reply, Failure> {
        let nothing = Value::Object(Map::default());
        Ok(Reply::from(match self {
            Self::Accept => Answer::Output(true.into()),
            Self::Reject => Answer::Error(nothing),
            Self::Empty => Answer::Output(nothing),
        }))
    }

    fn hello(&self) -> &Hello {
        Hello::silence()
    }
}
