//! Checks a report against the suite that it claims to be of.

use std::collections::BTreeSet;

use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::Way;
use conformkit_harness::ledger::{Baseline, Judged, Tally, left_out, tiers};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::scan::{Findings, Scan};
use conformkit_suite::{Result, visible};

use crate::program::adapters::{Adapter, Finished, Observer, Run};
use crate::program::report::stored::{ById, Stored};
use crate::program::report::{problem_line, suite_facts, title_of, way_of};
use crate::program::selection::Selection;
use crate::types::report;
use crate::{ErrorCode, Outcome, Problem, Problems, Value};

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

    let claimed = ById::new(claim);
    let mut found = Mismatches::default();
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
        if let Some(fault) = why_impossible(&entry, case) {
            found.add(&case.id, &fault);
        }
    })?
    .sound()?;

    for index in (0..claim.count()).filter(|index| !is_in_suite[*index]) {
        let id = claim.case(index).id;
        // A repeated id was reported above, so only its first entry counts here.
        if claimed.find(&id).is_some_and(|(first, _)| first == index) {
            found.add(&id, "is not a case of the suite");
        }
    }

    let mut problems = head_inconsistencies(claim, suite, &findings, &tally)?;
    problems.extend(found.into_problems());
    Ok(problems)
}

/// What is wrong with the head of `claim`, which is all of it but the list of cases. `tally` has
/// the features that the suite's cases require.
fn head_inconsistencies(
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

    let mut found = differences_in_heads(stated, &actual);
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

/// Compares the members of a report's head that follow from the suite and the cases, one level deep.
fn differences_in_heads(stated: &report::Root, actual: &report::Root) -> Vec<Problem> {
    let stated = Value::from_serialize(stated).unwrap_or_default();
    let actual = Value::from_serialize(actual).unwrap_or_default();
    let shown = |value: Option<&Value>| value.map_or("missing".to_owned(), Value::to_string);

    let mut differences = Vec::new();
    for member in ["suite", "summary", "tiers", "leftOut"] {
        let stated = stated.get(member).unwrap_or(&Value::Null);
        let actual = actual.get(member).unwrap_or(&Value::Null);
        let keys: BTreeSet<_> =
            stated.children().chain(actual.children()).map(|(key, _)| key).collect();
        for key in keys.iter().filter(|key| stated.get(key) != actual.get(key)) {
            differences.push(mismatch(format!(
                "{member}/{key} is {}, and should be {}",
                shown(stated.get(key)),
                shown(actual.get(key))
            )));
        }
    }
    differences
}

/// Why no run could have given `entry` for `case`, or `None` if one could.
fn why_impossible(entry: &report::Case, case: &Case) -> Option<String> {
    let outcome = entry.outcome;
    if entry.tier.as_deref() != Some(&case.origin.tier) {
        Some(format!("is in the tier {}, and the report has it in another", case.origin.tier))
    } else if !can_have_outcome(case, outcome) || !failure_fits_outcome(entry) {
        Some(format!(
            "cannot have the outcome {outcome} with the rest of its entry, or in this suite"
        ))
    } else {
        None
    }
}

fn can_have_outcome(case: &Case, outcome: Outcome) -> bool {
    match outcome {
        Outcome::Skipped => case.is_skipped,
        _ if case.is_skipped => false,
        Outcome::Passed => !case.states_nothing(),
        Outcome::Recorded => case.kind.judge().is_some() || may_expect_nothing(case),
        _ => true,
    }
}

/// Whether `case` expects nothing of some implementations. A check that requires a feature binds
/// only those that declare the feature.
fn may_expect_nothing(case: &Case) -> bool {
    case.steps.iter().all(|step| {
        matches!(step.expect, Expect::Unstated | Expect::Either)
            && step.wants.iter().all(|want| want.check.requires.is_some())
    })
}

/// Whether `entry` has a failure exactly if its outcome calls for one. A flaky case may go either way.
fn failure_fits_outcome(entry: &report::Case) -> bool {
    let has_failed = entry.outcome.is_red() || entry.outcome == Outcome::Xfailed;
    entry.outcome == Outcome::Flaky || entry.failure.is_some() == has_failed
}

/// Compares each case of a second run with its entry in the claim.
struct Rerun<'a> {
    claimed: ById<'a>,
    /// Whether the claim says which checks fail.
    has_checks: bool,
    differences: Mismatches,
}

impl Observer for Rerun<'_> {
    fn case(&mut self, case: &Case, judged: Judged, _: std::time::Duration) {
        let Some((_, entry)) = self.claimed.find(&case.id) else { return };
        if let Some(difference) = self.difference(entry, judged) {
            self.differences.add(&case.id, &difference);
        }
    }
}

impl Rerun<'_> {
    /// How the case that was `judged` in the second run differs from its `entry`, if it does.
    fn difference(&self, entry: report::Case, judged: Judged) -> Option<String> {
        if !bears_out(&entry, &judged) {
            let claimed = outcome_in_words(entry.outcome, way_of(&entry));
            let (outcome, way) = outcome_without_baseline(&judged);
            let found = outcome_in_words(outcome, way);
            return Some(format!("is {claimed} in the report, and {found} when run again"));
        }

        let has_recorded_answer = entry.outcome == Outcome::Recorded && entry.answer.is_some();
        if has_recorded_answer && entry.answer != judged.answer {
            return Some("has another answer than the recorded one when run again".to_owned());
        }

        if self.has_checks && entry.outcome != Outcome::Flaky {
            let claimed = entry.failure.and_then(|failure| failure.checks).unwrap_or_default();
            let found = judged.failure.map(|failure| failure.checks).unwrap_or_default();
            if *claimed != *found {
                let claimed = listed(&claimed, "every check");
                let found = listed(&found, "every check");
                return Some(format!(
                    "fails in {claimed} in the report, and in {found} when run again"
                ));
            }
        }
        None
    }
}

/// Whether the second run agrees with the outcome in `entry`. That run has no baseline, so an
/// outcome that a baseline changed is compared as it would have been without one.
fn bears_out(entry: &report::Case, judged: &Judged) -> bool {
    let claimed_code =
        entry.failure.as_ref().and_then(|failure| ErrorCode::from_code(&failure.code));
    if matches!(claimed_code, Some(ErrorCode::PinnedAnswerChanged | ErrorCode::AnswerNotPinned)) {
        return is_unpinned(judged);
    }

    let (outcome, way) = outcome_without_baseline(judged);
    let holds = matches!(outcome, Outcome::Passed | Outcome::Recorded);
    let claimed_way = way_of(entry);
    let fails_as_claimed = way.is_some() && way == claimed_way;
    match entry.outcome {
        Outcome::Xpassed => holds,
        Outcome::Xfailed => fails_as_claimed,
        Outcome::Flaky => {
            holds || fails_as_claimed || (way.is_some() && claimed_way == Some(Way::Any))
        }
        claimed => outcome == claimed && way == claimed_way,
    }
}

/// The outcome in the second run, and the way in which the case failed. That run has no pinned
/// answers, so an answer that is not pinned counts as recorded.
fn outcome_without_baseline(judged: &Judged) -> (Outcome, Option<Way>) {
    if is_unpinned(judged) {
        (Outcome::Recorded, None)
    } else {
        (judged.outcome, judged.code().and_then(Way::of))
    }
}

fn is_unpinned(judged: &Judged) -> bool {
    judged.code() == Some(ErrorCode::AnswerNotPinned)
}

fn outcome_in_words(outcome: Outcome, way: Option<Way>) -> String {
    match way {
        Some(way @ (Way::Crash | Way::Hang)) => format!("{outcome} by {}", way.noun()),
        _ => outcome.to_string(),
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
    /// Other differences, which do not make the claim false.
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
    let run = Run {
        suite,
        selection: &Selection::default(),
        adapter,
        baseline: &Baseline::default(),
        workers,
        fails_fast: false,
    };
    let Finished { conclusion, report, .. } = run.execute(&mut rerun)?;
    if conclusion.is_partial {
        return Err(conclusion.problems);
    }

    let mut differences = rerun.differences.into_problems();
    differences.extend(unreported_problems(claim, &conclusion.problems));

    let mut remarks = Vec::new();
    if claim.is_detailed() {
        differences.extend(difference_in_features(&claim.head, &report));
    } else {
        if report.left_out.is_some() {
            remarks.push("The report is too old to say which features were declared.".to_owned());
        }
        remarks.extend(conclusion.notes());
    }

    let claimed_title = visible(&title_of(&claim.head));
    let title = visible(&title_of(&report));
    if claimed_title != title {
        remarks.push(format!(
            "The report is of {claimed_title}, and what was run calls itself {title}."
        ));
    }
    Ok(Reproduction { differences, remarks })
}

/// A mismatch for each of the second run's `problems` that `claim` does not mention.
fn unreported_problems(claim: &Stored, problems: &Problems) -> Vec<Problem> {
    let reported = claim.problems();
    problems
        .0
        .iter()
        .filter(|problem| problem.code != ErrorCode::NothingJudged)
        .map(problem_line)
        .filter(|line| !reported.contains(line))
        .map(|line| mismatch(format!("the run has a problem that the report does not: {line}")))
        .collect()
}

fn difference_in_features(claim: &report::Root, rerun: &report::Root) -> Option<Problem> {
    let claimed = listed(claim.features.as_deref().unwrap_or_default(), "none");
    let declared = listed(rerun.features.as_deref().unwrap_or_default(), "none");
    (claimed != declared).then(|| {
        mismatch(format!(
            "the features differ: the report has {claimed}, and the implementation declares {declared}"
        ))
    })
}
