//! Checks a report against the suite that it claims to be of.

use std::collections::BTreeSet;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::scan::{Findings, Scan};
use conformkit_suite::{Result, visible};

use crate::program::adapters::{Adapter, Finished, Observer, Run};
use crate::program::report::stored::{ById, Stored};
use crate::program::report::{suite_facts, title_of, way_of};
use crate::program::selection::Selection;
use crate::types::report;
use crate::{ErrorCode, Outcome, Problem, Value};
use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::Way;
use conformkit_harness::ledger::{Baseline, Judged, Tally, left_out, tiers};

fn mismatch(message: impl std::fmt::Display) -> Problem {
    ErrorCode::ClaimDoesNotHold.because(message)
}

/// The mismatches of single cases. A report of another suite has one for each, so most are only
/// counted.
#[derive(Default)]
struct Mismatches {
    listed: Vec<Problem>,
    unlisted: usize,
}

impl Mismatches {
    const MAX_LISTED: usize = 1000;

    fn add(&mut self, id: &str, fault: &str) {
        if self.listed.len() < Self::MAX_LISTED {
            self.listed.push(mismatch(format!("{} {fault}", visible(id))));
        } else {
            self.unlisted += 1;
        }
    }

    fn into_problems(mut self) -> Vec<Problem> {
        if self.unlisted > 0 {
            self.listed.push(mismatch(format!("and {} more", self.unlisted)));
        }
        self.listed
    }
}

/// Every way in which `claim` does not follow from `suite` and from its own cases. Nothing is run.
pub fn inconsistencies(claim: &Stored, suite: &ValidatedSuite) -> Result<Vec<Problem>> {
    if let Some(problem) = suite.config.unconfirmed() {
        return Err(problem.into());
    }
    let (claimed, mut found) = (ById::new(claim), Mismatches::default());
    for id in claimed.repeated() {
        found.add(&id, "appears more than once");
    }
    let mut is_in_suite = vec![false; claim.count()];
    let mut tally = Tally::default();
    let findings = Scan::whole(suite, &Dialects, |case| {
        tally.add_features_of(case);
        let Some((index, entry)) = claimed.find(&case.id) else {
            return found.add(&case.id, "is missing from the report");
        };
        is_in_suite[index] = true;
        if let Some(fault) = impossible(&entry, case) {
            found.add(&case.id, &fault);
        }
    })?
    .sound()?;
    for index in (0..claim.count()).filter(|index| !is_in_suite[*index]) {
        let id = claim.case(index).id;
        if claimed.find(&id).is_some_and(|(first, _)| first == index) {
            found.add(&id, "is not a case of the suite");
        }
    }
    Ok([in_the_head(claim, suite, &findings, &tally)?, found.into_problems()].concat())
}

/// What is wrong with all of `claim` but its cases. `tally` has the features that the cases require.
fn in_the_head(
    claim: &Stored,
    suite: &ValidatedSuite,
    findings: &Findings,
    tally: &Tally,
) -> Result<Vec<Problem>> {
    let stated = &claim.head;
    let mut actual = report::Root {
        suite: Some(suite_facts(suite, findings)?),
        summary: claim.tally.summary(),
        tiers: Some(tiers::of(suite, findings, stated.report_format)),
        left_out: claim.is_detailed().then(|| left_out(tally, stated.features.as_deref())),
        ..stated.clone()
    };
    tiers::fill_in_standings(&mut actual, &claim.tally);
    let both = [stated, &actual].map(|head| Value::from_serialize(head).unwrap_or_default());
    let mut found = Vec::new();
    for member in ["suite", "summary", "tiers", "leftOut"] {
        let sides = both.each_ref().map(|head| head.get(member).unwrap_or(&Value::Null));
        let parts: BTreeSet<_> =
            sides.iter().flat_map(|side| side.children()).map(|it| it.0).collect();
        for part in parts {
            let [stated, actual] = sides.map(|side| side.get(&part));
            if stated != actual {
                let [stated, actual] =
                    [stated, actual].map(|it| it.map_or("missing".into(), Value::to_string));
                found
                    .push(mismatch(format!("{member}/{part} is {stated}, and should be {actual}")));
            }
        }
    }
    if stated.implementation.is_none() {
        found.push(mismatch("the report names no implementation"));
    }
    if stated.partial != Some(false) {
        found.push(mismatch("the report is of a run that did not finish"));
    }
    if stated.shard.is_some() {
        found.push(mismatch("the report is one shard; merge them with `conformkit report --json`"));
    }
    Ok(found)
}

/// Why no run could have given `entry` for `case`.
fn impossible(entry: &report::Case, case: &Case) -> Option<String> {
    // Whether an optional check binds depends on the implementation.
    let is_open = case.steps.iter().all(|step| {
        matches!(step.expect, Expect::Unstated | Expect::Either)
            && step.wants.iter().all(|want| want.check.requires.is_some())
    });
    let is_declared = case.kind.judge().is_none();
    let outcome = entry.outcome;
    let is_possible = case.is_skipped == (outcome == Outcome::Skipped)
        && !(outcome == Outcome::Passed && case.states_nothing())
        && !(outcome == Outcome::Recorded && is_declared && !is_open)
        && (outcome == Outcome::Flaky
            || entry.failure.is_some() == (outcome.is_red() || outcome == Outcome::Xfailed));
    if entry.tier.as_deref() != Some(&case.origin.tier) {
        Some(format!("is in the tier {}, and the report has it in another", case.origin.tier))
    } else {
        (!is_possible).then(|| {
            format!(
                "cannot have the outcome {outcome} with the rest of its entry, or in this suite"
            )
        })
    }
}

struct Rerun<'a> {
    claimed: ById<'a>,
    /// Whether the claim says which checks fail.
    has_checks: bool,
    differences: Mismatches,
}

impl Observer for Rerun<'_> {
    fn case(&mut self, case: &Case, judged: Judged, _: std::time::Duration) {
        let Some((_, entry)) = self.claimed.find(&case.id) else { return };
        // The rerun has no baseline, so what a baseline did to an outcome is undone.
        let code = entry.failure.as_ref().and_then(|failure| ErrorCode::from_code(&failure.code));
        let is_unpinned = judged.code() == Some(ErrorCode::AnswerNotPinned);
        let (outcome, way) = match is_unpinned {
            true => (Outcome::Recorded, None),
            false => (judged.outcome, judged.code().and_then(Way::of)),
        };
        let holds = matches!(outcome, Outcome::Passed | Outcome::Recorded);
        let claimed_way = way_of(&entry);
        let agrees = match (entry.outcome, code) {
            (_, Some(ErrorCode::PinnedAnswerChanged | ErrorCode::AnswerNotPinned)) => is_unpinned,
            (Outcome::Xpassed, _) => holds,
            (Outcome::Flaky, _) => {
                holds || way.is_some() && [way, Some(Way::Any)].contains(&claimed_way)
            }
            (Outcome::Xfailed, _) => way.is_some() && way == claimed_way,
            (claimed, _) => outcome == claimed && way == claimed_way,
        };
        if agrees
            && entry.outcome == Outcome::Recorded
            && entry.answer.is_some()
            && entry.answer != judged.answer
        {
            self.differences
                .add(&case.id, "has another answer than the recorded one when run again");
        } else if agrees && self.has_checks && entry.outcome != Outcome::Flaky {
            let claimed = entry.failure.and_then(|failure| failure.checks).unwrap_or_default();
            let found = judged.failure.map(|failure| failure.checks).unwrap_or_default();
            if *claimed != *found {
                let [claimed, found] =
                    [&*claimed, &*found].map(|checks| listed(checks, "every check"));
                self.differences.add(
                    &case.id,
                    &format!("fails in {claimed} in the report, and in {found} when run again"),
                );
            }
        } else if !agrees {
            let told = |outcome: Outcome, way: Option<Way>| match way {
                Some(way @ (Way::Crash | Way::Hang)) => format!("{outcome} by {}", way.noun()),
                _ => outcome.to_string(),
            };
            let (claimed, found) = (told(entry.outcome, claimed_way), told(outcome, way));
            self.differences
                .add(&case.id, &format!("is {claimed} in the report, and {found} when run again"));
        }
    }
}

/// `names` for a message, or `otherwise` if there are none.
fn listed(names: &[String], otherwise: &str) -> String {
    if names.is_empty() { otherwise.to_owned() } else { visible(&names.join(", ")) }
}

/// What a second run shows about a claim.
pub struct Reproduction {
    /// Each way in which it does not bear the claim out.
    pub differences: Vec<Problem>,
    /// What else differs, and fails nothing.
    pub remarks: Vec<String>,
}

/// Runs the suite again, and names each case whose outcome is not the one claimed.
pub fn reproduce(
    claim: &Stored,
    suite: &ValidatedSuite,
    adapter: &Adapter,
    workers: usize,
) -> Result<Reproduction> {
    let mut rerun = Rerun {
        claimed: ById::new(claim),
        has_checks: claim.is_detailed(),
        differences: Mismatches::default(),
    };
    let (selection, baseline) = (&Selection::default(), &Baseline::default());
    let Finished { conclusion: finished, report, .. } =
        Run { suite, selection, adapter, baseline, workers, fails_fast: false }
            .execute(&mut rerun)?;
    if finished.is_partial {
        return Err(finished.problems);
    }
    let admitted = claim.problems();
    let concealed = finished
        .problems
        .0
        .iter()
        .filter(|problem| problem.code != ErrorCode::NothingJudged)
        .map(crate::program::report::problem_line)
        .filter(|line| !admitted.contains(line));
    let mut differences = rerun.differences.into_problems();
    differences.extend(
        concealed.map(|line| {
            mismatch(format!("the run has a problem that the report does not: {line}"))
        }),
    );

    let mut remarks = Vec::new();
    let [claimed, declared] = [&claim.head, &report]
        .map(|head| listed(head.features.as_deref().unwrap_or_default(), "none"));
    if !claim.is_detailed() {
        let is_in_doubt = report.left_out.is_some();
        remarks.extend(
            is_in_doubt
                .then(|| "The report is too old to say which features were declared.".to_owned()),
        );
        remarks.extend(finished.notes());
    } else if claimed != declared {
        differences.push(mismatch(format!(
            "the features differ: the report has {claimed}, and the implementation declares {declared}"
        )));
    }
    let [claimed, run] = [&claim.head, &report].map(|head| visible(&title_of(head)));
    if claimed != run {
        remarks.push(format!("The report is of {claimed}, and what was run calls itself {run}."));
    }
    Ok(Reproduction { differences, remarks })
}
