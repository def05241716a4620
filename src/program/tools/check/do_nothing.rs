//! Implementations that do no work. The more cases they pass, the less a score means.

use conformkit_suite::Fields;
use conformkit_suite::cases::{Case, Expect, Want};
use conformkit_suite::config::Source;

use crate::{Answer, Hello, Map, Reply, Value};
use conformkit_harness::dialects;
use conformkit_harness::judge::{Conversation, Failure, Verdict, holds};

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
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Accept, Self::Reject, Self::Empty];

    /// What it is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accept => "always accept",
            Self::Reject => "always reject",
            Self::Empty => "always empty",
        }
    }

    pub(super) fn passes(mut self, case: &Case) -> bool {
        if case.kind.judge().is_some() {
            return dialects::conduct(case, &mut self) == Verdict::Passed;
        }
        case.steps.iter().any(|step| step.expect != Expect::Unstated)
            && case.steps.iter().all(|step| {
                let is_error = self == Self::Reject && step.expect != Expect::Accept;
                let mut binding = step.wants.iter().filter(|want| want.check.requires.is_none());
                let is_met = |want: &Want| {
                    want.check.from == if is_error { Source::Output } else { Source::Error }
                        || self.meets(want)
                };
                let needs_a_verdict = self == Self::Reject && !is_error;
                (is_error || step.expect != Expect::Reject)
                    && !(needs_a_verdict && step.wants.is_empty())
                    && binding.all(is_met)
            })
    }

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
