//! Turns verdicts and a baseline into outcomes, tiers and the exit status.
//!
//! A *verdict* says whether a case held. Its *outcome* also depends on the baseline: a failure that
//! the baseline lists is `xfailed`, and a listed case that holds is `xpassed`. Typed tests and runs
//! of an adapter both enter each verdict in a [`Ledger`], and then close it to get a [`Conclusion`].

mod baseline;
mod conclusion;
mod declarations;
mod editing;
mod judged;
mod signature;
mod tally;
#[cfg(test)]
mod tests;
pub mod tiers;

use std::sync::Arc;

use baseline::Cause;
pub use baseline::{Baseline, Mode};
pub use conclusion::Conclusion;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Check;
use conformkit_suite::scan::Suite;
use conformkit_suite::{counted, visible};
pub use declarations::{left_out, note_on_features};
use editing::Edit;
pub use editing::Update;
pub use judged::Judged;
pub use signature::FailureSignature as Manner;
pub use signature::FailureSignature;
pub use tally::Tally;

use crate::judge::{Failure, Verdict, Way, differences, short_digest, show};
use crate::{ErrorCode, Hello, Map, Outcome, Problem, Problems, Value};

/// The exit status that blames the suite, rather than the implementation or the call.
pub(crate) const BROKEN_SUITE_STATUS: u8 = 3;

/// The outcomes of a run so far.
pub struct Ledger<'a> {
    baseline: &'a Baseline,
    tally: Tally,
    /// The changes to make to the baseline when the run ends, if it is being updated.
    edits: Vec<Edit>,
    /// The ids of cases that have a pinned answer and no longer need it, as they now expect something.
    needless_pins: Vec<String>,
    /// The ids of cases that could not be judged, by a fault of the suite or of its judge.
    unjudged: Vec<String>,
}

/// What a run found besides its verdicts.
pub struct Circumstances<'a> {
    /// The suite that was run.
    pub suite: &'a Suite,
    /// What the implementation said about itself, if it was asked anything.
    pub hello: Option<&'a Hello>,
    /// Why cases may be missing from the run: the suite is broken, or the run was stopped.
    pub obstacles: Problems,
    /// Faults of the implementation that belong to no one case.
    pub faults: Problems,
    /// The ids in the baseline that this run has looked for, and that no case has.
    pub unknown_ids: Vec<&'a str>,
    /// Whether this is a part of a larger run, such as a shard or the test of one file. Unlike a
    /// whole run, a part may consist only of skipped cases.
    pub is_a_part: bool,
}

impl<'a> Ledger<'a> {
    /// Starts a run that is held to `baseline`.
    pub fn new(baseline: &'a Baseline) -> Self {
        Self {
            baseline,
            tally: Tally::default(),
            edits: Vec::new(),
            needless_pins: Vec::new(),
            unjudged: Vec::new(),
        }
    }

    /// Counts `case`, and returns its outcome. If the baseline is being updated, that is the outcome
    /// under the new baseline.
    pub fn enter(&mut self, case: &Case, verdict: Verdict) -> Judged {
        let judged = match verdict {
            Verdict::Skipped => Judged::new(Outcome::Skipped),
            Verdict::Failed(failure) => self.enter_failure(&case.id, *failure),
            Verdict::Passed => self.enter_success(&case.id, None),
            Verdict::Recorded(answer) => {
                let digest = short_digest(&answer.canonical());
                Judged { answer: Some(digest), ..self.enter_success(&case.id, Some(answer)) }
            }
        };
        self.tally.add_case(case, &judged);
        judged
    }

    fn enter_failure(&mut self, id: &str, failure: Failure) -> Judged {
        // A baseline can excuse only the implementation's own faults.
        let Some(way) = Way::of(failure.code) else {
            if failure.code == ErrorCode::CommandFailed
                || failure.code.exit_status() == BROKEN_SUITE_STATUS
            {
                self.unjudged.push(id.to_owned());
            }
            return failure.into();
        };

        let observed = FailureSignature::new(way, failure.checks.to_vec());
        match (self.baseline.cause(id), self.baseline.is_updating()) {
            (None, false) => failure.into(),
            (None, true) => self.list_failure(id, observed, failure),
            (Some(cause), false) => self.check_known_failure(cause, &observed, failure),
            (Some(cause), true) => self.update_known_failure(id, cause, observed, failure),
        }
    }

    /// Adds a new failure to the baseline, with a reason for a person to replace.
    fn list_failure(&mut self, id: &str, signature: FailureSignature, failure: Failure) -> Judged {
        let reason = format!("not yet explained: {}", failure.code.title());
        self.edits.push(Edit::List { id: id.to_owned(), signature, reason: reason.clone() });
        Judged { outcome: Outcome::Xfailed, reason: Some(reason.into()), ..failure.into() }
    }

    /// Excuses the failure of a listed case, unless the case now fails differently.
    fn check_known_failure(
        &mut self,
        cause: &Cause,
        observed: &FailureSignature,
        mut failure: Failure,
    ) -> Judged {
        let known = &cause.signature;
        if let Some(objection) = known.objection_to(observed, cause.is_flaky) {
            failure.message += &format!("\n{objection}: {}", cause.reason);
            return failure.into();
        }

        if known.checks.is_empty() && !observed.checks.is_empty() && !cause.is_flaky {
            self.tally.listed_without_checks += 1;
        }
        excused(failure, cause, known.way)
    }

    /// Keeps a listed case under its reason, and records how it fails now.
    fn update_known_failure(
        &mut self,
        id: &str,
        cause: &Cause,
        observed: FailureSignature,
        failure: Failure,
    ) -> Judged {
        let signature = cause.signature.updated(observed, cause.is_flaky);
        let judged = excused(failure, cause, signature.way);
        if signature != cause.signature {
            self.edits.push(Edit::Relist { id: id.to_owned(), signature });
        }
        judged
    }

    /// Enters a case that did not fail. Either it passed, or it had nothing to compare, in which
    /// case `answer` is what the implementation answered.
    fn enter_success(&mut self, id: &str, answer: Option<Value>) -> Judged {
        let cause = self.baseline.cause(id);
        let pinned = self.baseline.pinned(id);
        let outcome = if answer.is_some() { Outcome::Recorded } else { Outcome::Passed };

        // One good run does not show that a flaky case is mended, so even an update keeps it listed.
        if let Some(cause) = cause
            && cause.is_flaky
        {
            return Judged {
                reason: Some(Arc::clone(&cause.reason)),
                flaky_way: Some(cause.signature.way),
                ..Judged::new(Outcome::Flaky)
            };
        }

        if self.baseline.is_updating() {
            if cause.is_some() {
                self.edits.push(Edit::Unlist(id.to_owned()));
            }
            if pinned != answer.as_ref() {
                self.edits.push(Edit::Pin(id.to_owned(), answer));
            }
            return Judged::new(outcome);
        }

        if let Some(cause) = cause {
            return unexpected_pass(cause);
        }
        match (pinned, answer) {
            (Some(pinned), Some(answer)) if *pinned != answer => changed_answer(pinned, &answer),
            (None, Some(answer)) => unpinned_answer(&answer),
            (Some(_), None) => {
                self.needless_pins.push(id.to_owned());
                Judged::new(outcome)
            }
            _ => Judged::new(outcome),
        }
    }

    /// Ends the run. An update of the baseline is written now, unless cases may be missing.
    pub fn close(mut self, run: Circumstances<'_>) -> Conclusion {
        // The problems gathered up to `is_partial` are those that may have kept cases from the run.
        let mut problems = run.obstacles;
        problems.extend(run.suite.config.unconfirmed());
        problems.extend(self.unjudged_problem());
        let is_partial = !problems.is_empty();
        problems.extend(run.faults);

        let mut warnings = Vec::new();
        let mut left_out = Map::default();
        if let Some(hello) = run.hello {
            left_out = declarations::left_out(&self.tally, hello.features.as_deref());
            problems.extend(declarations::problems(run.suite, hello));
            warnings.extend(declarations::warning(run.suite, hello));
        }

        let are_all_skipped = self.tally.total.all() == self.tally.total.of(Outcome::Skipped);
        if are_all_skipped && !is_partial && !run.is_a_part {
            problems.push(ErrorCode::NothingJudged.because("the suite skips every selected case"));
        }

        // With a feature misspelt, an update would pin the answers that the feature's checks judge.
        let has_unknown_feature =
            problems.0.iter().any(|problem| problem.code == ErrorCode::UnknownFeature);
        let mut update = None;
        if !is_partial && !has_unknown_feature {
            if self.baseline.is_updating() {
                update = problems.absorb(self.update_baseline(&run.unknown_ids, run.suite));
            } else {
                problems.extend(self.stale_entries(&run.unknown_ids));
            }
        }

        Conclusion { tally: self.tally, is_partial, problems, warnings, left_out, update }
    }

    /// One problem for all the cases that could not be judged, if there were any.
    fn unjudged_problem(&self) -> Option<Problem> {
        let first = visible(self.unjudged.first()?);
        let cases = counted(self.unjudged.len(), "case");
        let message = format!("{cases} could not be judged; the first is {first}");
        Some(ErrorCode::CaseNotJudged.because(message))
    }

    /// The ids whose entries in the baseline no longer fit the suite.
    fn stale_ids<'ids>(&'ids self, unknown_ids: &[&'ids str]) -> Vec<&'ids str> {
        let needless_pins = self.needless_pins.iter().map(String::as_str);
        unknown_ids.iter().copied().chain(needless_pins).collect()
    }

    fn stale_entries(&self, unknown_ids: &[&str]) -> Vec<Problem> {
        self.baseline.stale_entries(self.stale_ids(unknown_ids))
    }

    /// Writes the edits of this run to the baseline's file, and removes its stale entries.
    fn update_baseline(&mut self, unknown_ids: &[&str], suite: &Suite) -> Result<Update, Problem> {
        self.baseline.refuse_emptying(unknown_ids, suite)?;

        let mut edits = std::mem::take(&mut self.edits);
        for id in self.stale_ids(unknown_ids) {
            edits.extend(self.baseline.removal_of(id));
        }
        self.baseline.update(&edits)
    }
}

/// The outcome of a `failure` that the baseline expects, for this `cause` and in this `way`.
fn excused(failure: Failure, cause: &Cause, way: Way) -> Judged {
    let judged = Judged { reason: Some(Arc::clone(&cause.reason)), ..failure.into() };
    if cause.is_flaky {
        Judged { outcome: Outcome::Flaky, flaky_way: Some(way), ..judged }
    } else {
        Judged { outcome: Outcome::Xfailed, ..judged }
    }
}

/// A listed case that holds fails the run, since its entry would excuse the next regression.
fn unexpected_pass(cause: &Cause) -> Judged {
    let message = format!("it holds, and is listed as failing: {}", cause.reason);
    let failure = Failure::new(ErrorCode::UnexpectedPass, message);
    Judged { reason: Some(Arc::clone(&cause.reason)), ..failure.into() }
}

fn changed_answer(pinned: &Value, answer: &Value) -> Judged {
    let differences = differences(&Check::default(), pinned, Some(answer));
    Failure::new(ErrorCode::PinnedAnswerChanged, "the answer differs from the pinned one")
        .with_labelled_diff(&differences, ["pinned", "given"])
        .into()
}

/// A case with neither an expectation nor a pin fails the run, since nothing was checked.
fn unpinned_answer(answer: &Value) -> Judged {
    let message = format!("there is nothing to compare {} with", show(answer));
    Failure::new(ErrorCode::AnswerNotPinned, message).into()
}
