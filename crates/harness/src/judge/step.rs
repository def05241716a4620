//! Judges one step of a case: its runs must agree, the input must be accepted or rejected as the
//! step expects, and each of its wants must hold.

use conformkit_suite::cases::{Case, Expect, Step, Want};
use conformkit_suite::config::{Check, Numbers, Source};
use conformkit_suite::fates::is_blank;
use conformkit_suite::visible;

use super::parts::{self, Part};
use super::{Difference, Failure, differences, holds, show};
use crate::{Answer, ErrorCode, Hello, Reply, Value};

/// Why one step failed.
pub(super) struct StepFailure {
    pub failure: Failure,
    /// The parts of the step that failed, in the order of [`parts::of_step`].
    pub parts: Vec<Part>,
}

impl StepFailure {
    /// A failure that left no check to be made, such as a crash, and so counts against every part.
    pub(super) fn of_whole_step(step: &Step, failure: Failure, hello: &Hello) -> Self {
        Self { failure, parts: parts::of_step(step, |want| is_binding(want, hello)) }
    }
}

/// Whether the implementation is held to `want`. A check that `requires` a feature binds only the
/// implementations that declare that feature.
pub(super) fn is_binding(want: &Want, hello: &Hello) -> bool {
    match &want.check.requires {
        Some(feature) => hello.features.iter().flatten().any(|declared| declared == feature),
        None => true,
    }
}

/// Whether this implementation must accept or reject the input of `step`.
///
/// A check that `requires` a feature counts only if `hello` declares that feature. If some check
/// counts, the input must be accepted even where the case does not say so. If the step has checks
/// and none counts, nothing is left to judge. A case with only such steps is recorded, not passed.
pub(super) fn effective_expectation(step: &Step, hello: &Hello) -> Expect {
    let has_binding_want = || step.wants.iter().any(|want| is_binding(want, hello));
    match step.expect {
        Expect::Unstated if has_binding_want() => Expect::Accept,
        Expect::Either if !step.wants.is_empty() && !has_binding_want() => Expect::Unstated,
        expect => expect,
    }
}

/// Judges `step` by the `replies` to all of its runs. Returns `None` if the step holds.
pub(super) fn judge(
    case: &Case,
    step: &Step,
    replies: &[Reply],
    hello: &Hello,
) -> Option<StepFailure> {
    if let Err(failure) = require_agreement(case, step, replies) {
        return Some(StepFailure::of_whole_step(step, failure, hello));
    }

    // Replies that agree may still spell a number differently, as 1 and 1.0. Unless a check tells
    // such numbers apart, the first reply stands for all.
    let minds_spelling = step
        .wants
        .iter()
        .any(|want| matches!(want.check.numbers, Numbers::Signed | Numbers::Strict));
    let replies = if minds_spelling { replies } else { &replies[..1] };

    for reply in replies {
        let exchange = Exchange::new(step, reply, hello);
        if let Err(failure) = exchange.check_acceptance(case) {
            return Some(StepFailure::of_whole_step(step, failure, hello));
        }
        if !exchange.satisfies_wants() {
            return exchange.wrong_answer();
        }
    }
    None
}

/// Fails if the implementation declined a run of `step`, or if two runs got different answers.
pub(super) fn require_agreement(
    case: &Case,
    step: &Step,
    replies: &[Reply],
) -> Result<(), Failure> {
    for reply in replies {
        if let Answer::Unsupported(reason) = &reply.answer {
            return Err(Failure::unsupported(reason));
        }
    }

    for (index, reply) in replies.iter().enumerate().skip(1) {
        let first = replies[0].essence();
        let later = reply.essence();
        if first != later {
            let message = format!(
                "the runs disagree; the first is {}, and the second {}",
                case.run(step, 0).label,
                case.run(step, index).label
            );
            let differences = differences(&Check::default(), &first, Some(&later));
            return Err(Failure::new(ErrorCode::RunsDisagree, message)
                .with_labelled_diff(&differences, ["first", "second"]));
        }
    }
    Ok(())
}

/// The failure of an implementation that gave `error` for valid input. `wanted` describes the
/// output that it should have given, if that is known.
pub(super) fn wrongly_rejected(wanted: Option<String>, error: &Value) -> Failure {
    let wanted = wanted.unwrap_or_else(|| "an output".to_owned());
    Failure::new(ErrorCode::WronglyRejected, "rejected input that must be accepted")
        .with_diff(&[Difference::of_error(wanted, error)])
}

/// The failure of an implementation that gave `output` for invalid input. `wanted` describes what
/// its error should have held, if the case says.
fn wrongly_accepted(wanted: Option<String>, output: &Value) -> Failure {
    let wanted = match wanted {
        Some(contents) => format!("an error with {contents}"),
        None => "an error".to_owned(),
    };
    Failure::new(ErrorCode::WronglyAccepted, "accepted input that must be rejected")
        .with_diff(&[Difference::of_output(wanted, output)])
}

/// A step, and one reply to it.
struct Exchange<'a> {
    step: &'a Step,
    reply: &'a Reply,
    hello: &'a Hello,
    /// The step's [`expectation`] of this implementation.
    expect: Expect,
    /// The reply's diagnostics as one list, into which a check can point.
    diagnostics: Value,
}

impl<'a> Exchange<'a> {
    fn new(step: &'a Step, reply: &'a Reply, hello: &'a Hello) -> Self {
        let diagnostics = Value::Array(reply.diagnostics.clone());
        Self { step, reply, hello, expect: effective_expectation(step, hello), diagnostics }
    }

    /// Fails if the input was accepted and must be rejected, or the other way round.
    fn check_acceptance(&self, case: &Case) -> Result<(), Failure> {
        // With `record = "output"`, even a step that states nothing must be accepted.
        let must_accept = || {
            self.expect == Expect::Accept
                || (self.step.expect == Expect::Unstated && case.kind.records_only_outputs())
        };
        match &self.reply.answer {
            Answer::Output(output) if self.expect == Expect::Reject => {
                Err(wrongly_accepted(self.describe_wants(Source::Error), output))
            }
            Answer::Error(error) if must_accept() => {
                Err(wrongly_rejected(self.describe_wants(Source::Output), error))
            }
            _ => Ok(()),
        }
    }

    /// Says in words what the step wants of `source`, or returns `None` if it wants nothing there.
    fn describe_wants(&self, source: Source) -> Option<String> {
        let descriptions: Vec<String> = (self.step.wants.iter())
            .filter(|want| want.check.from == source && is_binding(want, self.hello))
            .map(describe_want)
            .collect();
        if descriptions.is_empty() { None } else { Some(descriptions.join(", and ")) }
    }

    /// The wants that apply to this reply, each with the value that it is compared with.
    fn assertions(&self) -> impl Iterator<Item = Assertion<'_>> {
        self.step.wants.iter().enumerate().filter_map(|(index, want)| self.assertion(index, want))
    }

    /// Finds the value that `want` is about. Returns `None` if the want does not apply.
    fn assertion(&self, index: usize, want: &'a Want) -> Option<Assertion<'_>> {
        if !is_binding(want, self.hello) {
            return None;
        }

        let source = match (want.check.from, &self.reply.answer) {
            (Source::Diagnostics, _) => &self.diagnostics,
            (Source::Output, Answer::Output(output)) => output,
            (Source::Error, Answer::Error(error)) => error,
            // A step that must be accepted and yet wants an error must not pass unnoticed.
            (Source::Error, _) if self.expect == Expect::Accept && !is_blank(&want.value) => {
                return Some(Assertion { index, want, got: None });
            }
            // The want is about the kind of answer that the implementation rightly did not give.
            _ => return None,
        };
        Some(Assertion { index, want, got: want.check.got.get(source) })
    }

    /// How many answers the step allows. This is 1 unless a check has `any_of`.
    fn alternative_count(&self) -> usize {
        self.step.wants.iter().map(|want| want.alternatives().len()).max().unwrap_or(1)
    }

    /// Whether all wants hold for one and the same alternative.
    fn satisfies_wants(&self) -> bool {
        (0..self.alternative_count())
            .any(|alternative| self.assertions().all(|assertion| assertion.holds(alternative)))
    }

    /// Describes a reply that satisfies no alternative, by the one from which it differs least.
    fn wrong_answer(&self) -> Option<StepFailure> {
        let count = self.alternative_count();
        let (closest, differences) = (0..count)
            .map(|alternative| (alternative, self.differences(alternative)))
            .min_by_key(|(_, differences)| differences.len())?;

        let mut failure = Failure::unless_empty(&differences).err()?;
        if count > 1 {
            failure = failure.within(&format!("the closest of {count} alternatives"));
        }

        let failed = self.assertions().filter(|assertion| !assertion.holds(closest));
        let parts = failed.map(|assertion| Part::Check(assertion.index)).collect();
        Some(StepFailure { failure, parts })
    }

    fn differences(&self, alternative: usize) -> Vec<Difference> {
        self.assertions().flat_map(|assertion| assertion.differences(alternative)).collect()
    }
}

/// One want, and the value in a reply that it is compared with.
struct Assertion<'a> {
    /// The want's index in its step.
    index: usize,
    want: &'a Want,
    /// `None` if the reply lacks the value, in which case the assertion fails.
    got: Option<&'a Value>,
}

impl Assertion<'_> {
    /// The wanted value for this `alternative`. A want without `any_of` is the same for all.
    fn wanted(&self, alternative: usize) -> &Value {
        self.want.alternatives().get(alternative).unwrap_or(&*self.want.value)
    }

    fn holds(&self, alternative: usize) -> bool {
        self.got.is_some_and(|got| holds(&self.want.check, self.wanted(alternative), got))
    }

    fn differences(&self, alternative: usize) -> Vec<Difference> {
        differences(&self.want.check, self.wanted(alternative), self.got)
    }
}

/// Puts `want` in words, such as `one of [1,2] at /sum`.
fn describe_want(want: &Want) -> String {
    let value = match want.alternatives() {
        [only] => show(only),
        _ => format!("one of {}", show(&want.value)),
    };
    if want.check.got.tokens().is_empty() {
        return value;
    }
    format!("{value} at {}", visible(&want.check.got.to_string()))
}
