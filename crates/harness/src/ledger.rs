//! From verdicts and a baseline to outcomes, tiers and the exit status. Typed tests and runs of an
//! adapter are both concluded here.

mod baseline;
mod declarations;
mod editing;
mod judged;
mod manner;
mod tally;
pub mod tiers;

use std::sync::Arc;

pub use baseline::{Baseline, Mode};
use conformkit_suite::cases::Case;
use conformkit_suite::config::Check;
use conformkit_suite::scan::Suite;
use conformkit_suite::{counted, visible};
pub use declarations::left_out;
pub use declarations::note_on_features;
use editing::Edit;
pub use editing::Update;
pub use judged::Judged;
pub use manner::Manner;
pub use tally::Tally;

use crate::judge::{Failure, Verdict, Way, differences, short_digest, show};
use crate::{ErrorCode, Hello, Map, Outcome, Problem, Problems, Value};

/// The outcomes of a run so far.
pub struct Ledger<'a> {
    baseline: &'a Baseline,
    tally: Tally,
    edits: Vec<Edit>,
    /// The pinned ids whose cases have gained an expectation.
    needless_pins: Vec<String>,
    /// The ids of the cases on which the suite or its judge failed.
    unjudged: Vec<String>,
}

/// What a run found besides its verdicts.
pub struct Circumstances<'a> {
    /// The suite.
    pub suite: &'a Suite,
    /// What the implementation said about itself, if it was asked anything.
    pub hello: Option<&'a Hello>,
    /// Why cases may be missing from the run: the suite is broken, or the run was stopped.
    pub obstacles: Problems,
    /// Faults of the implementation that belong to no one case.
    pub faults: Problems,
    /// The ids in the baseline that this run has looked for, and that no case has.
    pub unknown_ids: Vec<&'a str>,
    /// Whether this is one part of a run that judges other cases, so that it may judge none.
    pub is_a_part: bool,
}

/// What a run came to.
pub struct Conclusion {
    /// The counts of its outcomes.
    pub tally: Tally,
    /// Whether cases may be missing from it.
    pub is_partial: bool,
    /// What fails the run besides its cases.
    pub problems: Problems,
    /// What is worth knowing, and fails nothing.
    pub warnings: Vec<Problem>,
    /// For each feature that the implementation does not declare, how many cases have a check that requires it.
    pub left_out: Map<String, u64>,
    /// What was done to the baseline, if it was updated.
    pub update: Option<Update>,
}

impl Conclusion {
    /// Says what the run has not checked, though it fails nothing.
    pub fn notes(&self) -> Vec<String> {
        let vague = Some(self.tally.listed_without_checks).filter(|count| *count > 0).map(|count| {
            format!(
                "The baseline does not say which checks fail in {}, so it excuses all; an update records that.",
                counted(count, "case")
            )
        });
        note_on_features(&self.left_out).into_iter().chain(vague).collect()
    }

    /// The exit status: 0 only if every selected case was found, was judged, and held.
    pub fn exit_status(&self) -> u8 {
        self.problems.exit_status().max(u8::from(self.tally.total.red() > 0))
    }
}

impl<'a> Ledger<'a> {
    /// With no outcome yet.
    pub fn new(baseline: &'a Baseline) -> Self {
        Self {
            baseline,
            tally: Tally::default(),
            edits: Vec::new(),
            needless_pins: Vec::new(),
            unjudged: Vec::new(),
        }
    }

    /// Counts `case`, and returns its outcome. When updating, that is its outcome under the new
    /// baseline.
    pub fn enter(&mut self, case: &Case, verdict: Verdict) -> Judged {
        let judged = match verdict {
            Verdict::Skipped => Judged::plainly(Outcome::Skipped),
            Verdict::Failed(failure) => self.failed(&case.id, *failure),
            Verdict::Passed => self.held(&case.id, None),
            Verdict::Recorded(answer) => {
                let digest = short_digest(&answer.canonical());
                Judged { answer: Some(digest), ..self.held(&case.id, Some(answer)) }
            }
        };
        self.tally.add_case(case, &judged);
        judged
    }

    fn failed(&mut self, id: &str, mut failure: Failure) -> Judged {
        let Some(way) = Way::of(failure.code) else {
            if failure.code == ErrorCode::CommandFailed || failure.code.exit_status() == 3 {
                self.unjudged.push(id.to_owned());
            }
            return failure.into();
        };
        let found = Manner::new(way, failure.checks.to_vec());
        let (is_updating, id) = (self.baseline.is_updating(), id.to_owned());
        let Some(cause) = self.baseline.cause(&id) else {
            if !is_updating {
                return failure.into();
            }
            let reason = format!("not yet explained: {}", failure.code.title());
            self.edits.push(Edit::List { id, manner: found, reason: reason.clone() });
            return Judged {
                outcome: Outcome::Xfailed,
                reason: Some(reason.into()),
                ..failure.into()
            };
        };

        let mut known = cause.manner.clone();
        if is_updating {
            known = known.updated(found, cause.is_flaky);
            if known != cause.manner {
                self.edits.push(Edit::Relist { id, manner: known.clone() });
            }
        } else if let Some(objection) = known.objection_to(&found, cause.is_flaky) {
            failure.message += &format!("\n{objection}: {}", cause.reason);
            return failure.into();
        } else if known.checks.is_empty() && !found.checks.is_empty() && !cause.is_flaky {
            self.tally.listed_without_checks += 1;
        }
        let flaky_way = cause.is_flaky.then_some(known.way);
        let outcome = if cause.is_flaky { Outcome::Flaky } else { Outcome::Xfailed };
        Judged { outcome, reason: Some(Arc::clone(&cause.reason)), flaky_way, ..failure.into() }
    }

    /// For a case that passed or, if it has an `answer`, that had nothing to compare.
    fn held(&mut self, id: &str, answer: Option<Value>) -> Judged {
        let (cause, pinned) = (self.baseline.cause(id), self.baseline.pinned(id));
        let reason = cause.map(|cause| &cause.reason);
        if let Some(cause) = cause.filter(|cause| cause.is_flaky) {
            return Judged {
                reason: reason.cloned(),
                flaky_way: Some(cause.manner.way),
                ..Judged::plainly(Outcome::Flaky)
            };
        }
        let outcome = if answer.is_some() { Outcome::Recorded } else { Outcome::Passed };
        if self.baseline.is_updating() {
            if reason.is_some() {
                self.edits.push(Edit::Unlist(id.to_owned()));
            }
            if pinned != answer.as_ref() {
                self.edits.push(Edit::Pin(id.to_owned(), answer));
            }
            return Judged::plainly(outcome);
        }
        match (reason, pinned, answer) {
            (Some(reason), ..) => {
                let message = format!("it holds, and is listed as failing: {reason}");
                let failure = Failure::new(ErrorCode::UnexpectedPass, message);
                Judged { reason: Some(Arc::clone(reason)), ..failure.into() }
            }
            (None, Some(pinned), Some(answer)) if *pinned != answer => {
                let message = "the answer differs from the pinned one";
                let diff = differences(&Check::default(), pinned, Some(&answer));
                Failure::new(ErrorCode::PinnedAnswerChanged, message)
                    .with_labelled_diff(&diff, ["pinned", "given"])
                    .into()
            }
            (None, None, Some(answer)) => {
                let message = format!("there is nothing to compare {} with", show(&answer));
                Failure::new(ErrorCode::AnswerNotPinned, message).into()
            }
            (None, Some(_), None) => {
                self.needless_pins.push(id.to_owned());
                Judged::plainly(outcome)
            }
            (None, ..) => Judged::plainly(outcome),
        }
    }

    /// Ends the run. An update of the baseline is written now, unless cases may be missing.
    pub fn close(mut self, run: Circumstances<'_>) -> Conclusion {
        let (mut problems, mut warnings) = (run.obstacles, Vec::new());
        problems.extend(run.suite.config.unconfirmed());
        if let Some(first) = self.unjudged.first() {
            let (count, first) = (counted(self.unjudged.len(), "case"), visible(first));
            let message = format!("{count} could not be judged; the first is {first}");
            problems.push(ErrorCode::CaseNotJudged.because(message));
        }
        let is_partial = !problems.is_empty();
        problems.extend(run.faults);
        let mut left_out = Map::default();
        if let Some(hello) = run.hello {
            left_out = declarations::left_out(&self.tally, hello.features.as_deref());
            problems.extend(declarations::mistakes(run.suite, hello));
            warnings.extend(declarations::doubts(run.suite, hello));
        }
        let mut update = None;
        if !is_partial
            && !run.is_a_part
            && self.tally.total.all() == self.tally.total.of(Outcome::Skipped)
        {
            problems.push(ErrorCode::NothingJudged.because("the suite skips every selected case"));
        }
        // With a feature misspelt, an update would pin the answers that the feature's checks judge.
        if !is_partial && problems.0.iter().all(|problem| problem.code != ErrorCode::UnknownFeature)
        {
            let refusal = self.baseline.refuse_emptying(&run.unknown_ids, run.suite);
            let mut stale = run.unknown_ids;
            stale.extend(self.needless_pins.iter().map(String::as_str));
            if self.baseline.is_updating() {
                self.edits.extend(stale.into_iter().flat_map(|id| self.baseline.removal_of(id)));
                update = problems.absorb(refusal.and_then(|()| self.baseline.update(&self.edits)));
            } else {
                problems.extend(self.baseline.stale_entries(stale));
            }
        }
        Conclusion { tally: self.tally, is_partial, problems, warnings, left_out, update }
    }
}
