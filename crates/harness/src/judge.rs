//! Decides whether a case held. Nothing here reads a file or starts a process.

mod compare;
mod conversation;
mod diff;
mod failure;
mod html;
mod matching;
mod pairing;
mod parts;
mod preparation;

pub use compare::{differences, holds};
use conformkit_suite::cases::{Case, Expect, Step, Want};
use conformkit_suite::config::{Check, Numbers, Source};
use conformkit_suite::fates::is_blank;
use conformkit_suite::visible;
pub use conversation::{ByChecks, Conversation, Procedure};
pub use diff::{Difference, abridged, abridged_to, escaped, short_digest, show};
pub use failure::Failure;
use parts::Part;
pub use preparation::in_any_order;

pub use crate::types::baseline::Way;
use crate::{Answer, ErrorCode, Hello, Reply, Value};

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
    let shortfalls = shortfalls(case, replies, hello);
    if !shortfalls.is_empty() {
        return combined(case, shortfalls, hello).into();
    }
    if case.steps.iter().any(|step| expectation(step, hello) != Expect::Unstated) {
        return Verdict::Passed;
    }
    match case.steps.as_slice() {
        [_] => Verdict::Recorded(replies[0].essence()),
        _ => Verdict::Recorded(replies.iter().step_by(per_step).map(Reply::essence).collect()),
    }
}

/// The failure of a case that ended in a `crash` after the `replies` to its first requests.
pub fn judge_cut_short(case: &Case, replies: &[Reply], crash: Failure, hello: &Hello) -> Failure {
    let mut shortfalls = shortfalls(case, replies, hello);
    let crash = crash.at_request(case, replies.len());
    // Nothing from here on was seen to hold.
    for step in replies.len() / case.runs_per_step()..case.steps.len() {
        let parts = parts::of_step(&case.steps[step], |want| binds(want, hello));
        shortfalls.push(Shortfall { step, parts, failure: crash.clone() });
    }
    combined(case, shortfalls, hello)
}

/// How one step fell short.
struct Shortfall {
    /// Its index.
    step: usize,
    failure: Failure,
    /// Those of its parts that failed, in order.
    parts: Vec<Part>,
}

/// Judges each step for which there are `replies`.
fn shortfalls(case: &Case, replies: &[Reply], hello: &Hello) -> Vec<Shortfall> {
    let mut all = Vec::new();
    let by_step = case.steps.iter().zip(replies.chunks_exact(case.runs_per_step()));
    for (index, (step, replies)) in by_step.enumerate() {
        // Answers that agree may still spell a number in different ways.
        let minds_spelling = step
            .wants
            .iter()
            .any(|want| matches!(want.check.numbers, Numbers::Signed | Numbers::Strict));
        let mut judged = replies.iter().take(if minds_spelling { replies.len() } else { 1 });
        let mut parts = Vec::new();
        let verdict = refuse_disagreement(case, step, replies).and_then(|()| {
            judged.try_for_each(|reply| judge_step(case, step, reply, hello, &mut parts))
        });
        if let Err(failure) = verdict {
            if parts.is_empty() {
                parts = parts::of_step(step, |want| binds(want, hello));
            }
            all.push(Shortfall { step: index, failure: failure.within(&step.label), parts });
        }
    }
    all
}

/// The first of the gravest of the `shortfalls`, with the names of all parts that failed.
fn combined(case: &Case, mut shortfalls: Vec<Shortfall>, hello: &Hello) -> Failure {
    let mut failing = vec![Vec::new(); case.steps.len()];
    for shortfall in &mut shortfalls {
        failing[shortfall.step] = std::mem::take(&mut shortfall.parts);
    }
    let gravity = |failure: &Failure| Way::of(failure.code).unwrap_or(Way::Any);
    let failures = shortfalls.into_iter().map(|shortfall| shortfall.failure);
    let mut failure = failures.rev().max_by_key(gravity).expect("some step fell short");

    let count = |counts: &dyn Fn(&Want) -> bool| -> usize {
        case.steps.iter().map(|step| parts::of_step(step, counts).len()).sum()
    };
    // An optional check may come to bind later.
    let has_only_one = count(&|_| true) == 1;
    let have_all_failed =
        failing.iter().map(Vec::len).sum::<usize>() == count(&|want| binds(want, hello));
    // With no answer at all, it goes without saying that all have failed.
    let is_plain = has_only_one || have_all_failed && gravity(&failure) != Way::Wrong;
    if !is_plain {
        failure.checks = parts::names(case, &failing).into();
    }
    failure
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
                "the runs disagree; the first is {}, and the second {}",
                case.run(step, 0).label,
                case.run(step, index).label
            );
            let differences = differences(&Check::default(), &first, Some(&other));
            return Err(Failure::new(ErrorCode::RunsDisagree, message)
                .with_labelled_diff(&differences, ["first", "second"]));
        }
    }
    Ok(())
}

/// The reply that all runs of a case of one step agree on. To decline is a failure.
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

/// If it is the checks that fail, and not the verdict, those that do are added to `failing`.
fn judge_step(
    case: &Case,
    step: &Step,
    reply: &Reply,
    hello: &Hello,
    failing: &mut Vec<Part>,
) -> Result<(), Failure> {
    let expect = expectation(step, hello);
    match (&reply.answer, expect) {
        (Answer::Output(output), Expect::Reject) => {
            let want = match wanted_in(Source::Error, step, hello) {
                Some(parts) => format!("an error with {parts}"),
                None => "an error".to_owned(),
            };
            let failure =
                Failure::new(ErrorCode::WronglyAccepted, "accepted input that must be rejected");
            return Err(failure.with_diff(&[Difference::of_output(want, output)]));
        }
        (Answer::Error(error), _)
            if expect == Expect::Accept
                || step.expect == Expect::Unstated && case.kind.records_only_outputs() =>
        {
            return Err(wrongly_rejected(wanted_in(Source::Output, step, hello), error));
        }
        _ => {}
    }
    let diagnostics = Value::Array(reply.diagnostics.clone());
    // Each want that binds, with its index and the value that it is compared to.
    let binding = step.wants.iter().enumerate().filter(|(_, want)| binds(want, hello));
    let binding = binding.filter_map(|(position, want)| {
        let source = match (want.check.from, &reply.answer) {
            (Source::Diagnostics, _) => Some(&diagnostics),
            (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
                Some(value)
            }
            (Source::Error, _) if expect == Expect::Accept && !is_blank(&want.value) => None,
            _ => return None,
        };
        Some((position, want, source.and_then(|source| want.check.got.get(source))))
    });
    let holds_at = |index: usize, (_, want, got): &(usize, &Want, Option<&Value>)| {
        got.is_some_and(|got| holds(&want.check, alternative(want, index), got))
    };
    let alternatives = step.wants.iter().map(|want| want.alternatives().len()).max().unwrap_or(1);
    if (0..alternatives).any(|index| binding.clone().all(|pair| holds_at(index, &pair))) {
        return Ok(());
    }
    let differences_at = |index: usize| -> Vec<Difference> {
        binding
            .clone()
            .flat_map(|(_, want, got)| differences(&want.check, alternative(want, index), got))
            .collect()
    };
    let each = (0..alternatives).map(|index| (index, differences_at(index)));
    let (index, closest) = each.min_by_key(|(_, found)| found.len()).unwrap_or_default();
    let failed = binding.clone().filter(|bound| !holds_at(index, bound));
    failing.extend(failed.map(|(position, ..)| Part::Check(position)));
    let choice = if alternatives == 1 {
        String::new()
    } else {
        format!("the closest of {alternatives} alternatives")
    };
    Failure::unless_empty(&closest).map_err(|failure| failure.within(&choice))
}

/// What `step` wants of one `source`, in words, if it wants anything.
fn wanted_in(source: Source, step: &Step, hello: &Hello) -> Option<String> {
    let wants = step.wants.iter().filter(|want| want.check.from == source && binds(want, hello));
    let in_words = |want: &Want| {
        let choice = if want.alternatives().len() > 1 { "one of " } else { "" };
        let value = if let [only] = want.alternatives() { only } else { &*want.value };
        match want.check.got.tokens() {
            [] => format!("{choice}{}", show(value)),
            _ => format!("{choice}{} at {}", show(value), visible(&want.check.got.to_string())),
        }
    };
    Some(Vec::from_iter(wants.map(in_words)).join(", and ")).filter(|words| !words.is_empty())
}

fn wrongly_rejected(want: Option<String>, error: &Value) -> Failure {
    let difference = Difference::of_error(want.unwrap_or_else(|| "an output".to_owned()), error);
    Failure::new(ErrorCode::WronglyRejected, "rejected input that must be accepted")
        .with_diff(&[difference])
}

/// The output of a reply that must have one.
pub fn output_of(reply: Reply) -> Result<Value, Failure> {
    match reply.answer {
        Answer::Output(output) => Ok(output),
        Answer::Error(error) => Err(wrongly_rejected(None, &error)),
        Answer::Unsupported(reason) => Err(Failure::new(ErrorCode::Unsupported, abridged(&reason))),
    }
}

fn alternative(want: &Want, index: usize) -> &Value {
    want.alternatives().get(index).unwrap_or(&*want.value)
}
