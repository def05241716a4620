//! Decides whether a case held, given the implementation's replies. Nothing here reads a file or
//! starts a process.
//!
//! A case has one or more steps. Each step is sent once for each of its runs, and has wants: the
//! expected values, each with the check that says how to compare it. `step` judges one step,
//! `compare` one want, and this file makes a single verdict of all the steps.

mod candidates;
mod compare;
mod conversation;
mod diff;
mod failure;
mod html;
mod pairing;
mod parts;
mod preparation;
mod step;
#[cfg(test)]
mod tests;

pub use compare::{differences, holds};
use conformkit_suite::cases::{Case, Expect, Want};
pub use conversation::{ByChecks, Conversation, Procedure};
pub use diff::{Difference, abridged, abridged_to, escaped, short_digest, show};
pub use failure::Failure;
pub use preparation::in_any_order;
use step::{StepFailure, is_binding};

pub use crate::types::baseline::Way;
use crate::{Answer, ErrorCode, Hello, Reply, Value};

/// What the replies to a case amount to, before the baseline is consulted.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The case held.
    Passed,
    /// The suite skips the case.
    Skipped,
    /// The case expects nothing, so this answer can only be pinned in the baseline.
    Recorded(Value),
    /// The case did not hold.
    Failed(Box<Failure>),
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

/// Judges `case`, given one reply for each of [`Case::runs`]. `hello` tells which optional checks
/// the implementation wants to be held to.
pub fn judge(case: &Case, replies: &[Reply], hello: &Hello) -> Verdict {
    if replies.len() != case.runs_per_step() * case.steps.len() {
        let message = "not every request of the case was answered";
        return Failure::new(ErrorCode::ProtocolBroken, message).into();
    }

    let failed_steps = failed_steps(case, replies, hello);
    if !failed_steps.is_empty() {
        return case_failure(case, failed_steps, hello).into();
    }

    let expects_something =
        case.steps.iter().any(|step| step::effective_expectation(step, hello) != Expect::Unstated);
    if expects_something {
        Verdict::Passed
    } else {
        Verdict::Recorded(answer_to_pin(case, replies))
    }
}

/// Judges a case that ended in a `crash` after the `replies` to its first requests. Those replies
/// are judged too, so that a known crash cannot hide a new wrong answer before it.
pub fn judge_cut_short(case: &Case, replies: &[Reply], crash: Failure, hello: &Hello) -> Failure {
    let mut failed_steps = failed_steps(case, replies, hello);

    // The step that crashed and all later steps fail, since none of them was seen to hold.
    let crash = crash.at_request(case, replies.len());
    let answered_steps = replies.len() / case.runs_per_step();
    for (index, step) in case.steps.iter().enumerate().skip(answered_steps) {
        failed_steps.push((index, StepFailure::of_whole_step(step, crash.clone(), hello)));
    }
    case_failure(case, failed_steps, hello)
}

/// Returns the reply on which all runs of a one-step case agree. Fails if the runs disagree, or if
/// the implementation declined any of them.
pub fn one_reply(case: &Case, replies: Result<Vec<Reply>, Failure>) -> Result<Reply, Failure> {
    let mut replies = replies?;
    step::require_agreement(case, &case.steps[0], &replies)?;
    Ok(replies.swap_remove(0))
}

/// Returns the output of `reply`, or the failure of an implementation that had to give one.
pub fn output_of(reply: Reply) -> Result<Value, Failure> {
    match reply.answer {
        Answer::Output(output) => Ok(output),
        Answer::Error(error) => Err(step::wrongly_rejected(None, &error)),
        Answer::Unsupported(reason) => Err(Failure::unsupported(&reason)),
    }
}

/// The answer to a case that expects nothing: that of its only step, or a list with that of each
/// step. The runs of a step agree, so the first run stands for all.
fn answer_to_pin(case: &Case, replies: &[Reply]) -> Value {
    if case.steps.len() == 1 {
        return replies[0].essence();
    }
    replies.iter().step_by(case.runs_per_step()).map(Reply::essence).collect()
}

/// Judges each step whose runs all have `replies`. Returns the failures, each with its step's index.
fn failed_steps(case: &Case, replies: &[Reply], hello: &Hello) -> Vec<(usize, StepFailure)> {
    let mut failed = Vec::new();
    let replies_by_step = replies.chunks_exact(case.runs_per_step());
    for (index, (step, replies)) in case.steps.iter().zip(replies_by_step).enumerate() {
        if let Some(StepFailure { failure, parts }) = step::judge(case, step, replies, hello) {
            failed.push((index, StepFailure { failure: failure.within(&step.label), parts }));
        }
    }
    failed
}

/// Makes one failure of the `failed_steps`, of which there is at least one. The result is the most
/// severe failure, with the names of the parts that failed in any step.
fn case_failure(case: &Case, failed_steps: Vec<(usize, StepFailure)>, hello: &Hello) -> Failure {
    let mut failures = Vec::new();
    let mut failed_parts = vec![Vec::new(); case.steps.len()];
    for (index, StepFailure { failure, parts }) in failed_steps {
        failures.push(failure);
        failed_parts[index] = parts;
    }

    // Of equal items `max_by_key` takes the last. In reverse order, that is the earliest step.
    let mut failure = failures.into_iter().rev().max_by_key(severity).expect("some step failed");

    let failed_count = failed_parts.iter().map(Vec::len).sum();
    if needs_part_names(case, &failure, failed_count, hello) {
        failure.checks = parts::names(case, &failed_parts).into();
    }
    failure
}

/// Orders failures from a wrong answer up to a hang. A fault that is not the implementation's ranks
/// highest, so that no baseline can excuse the case.
fn severity(failure: &Failure) -> Way {
    Way::of(failure.code).unwrap_or(Way::Any)
}

/// Whether `failure` must say which parts of `case` failed. Names that would tell nothing are left
/// out, to keep baselines short.
fn needs_part_names(case: &Case, failure: &Failure, failed_count: usize, hello: &Hello) -> bool {
    let count_parts = |is_counted: &dyn Fn(&Want) -> bool| -> usize {
        case.steps.iter().map(|step| parts::of_step(step, is_counted).len()).sum()
    };

    // Optional checks count here, because the implementation may declare their features later.
    if count_parts(&|_| true) == 1 {
        return false;
    }

    // If the implementation gave no answer at all, it is plain that every part failed.
    let have_all_failed = failed_count == count_parts(&|want| is_binding(want, hello));
    severity(failure) == Way::Wrong || !have_all_failed
}
