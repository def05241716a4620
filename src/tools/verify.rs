//! Checks a report against the suite that it claims to be of.

use std::collections::{BTreeMap, HashSet};

use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::scan::{Scan, Suite};
use conformkit_suite::{Result, visible};

use crate::dialects::Dialects;
use crate::drivers::adapters::{Adapter, Observer, Run};
use crate::drivers::selection::Selection;
use crate::ledger::{Baseline, Judged, Tally, tiers};
use crate::report::suite_facts;
use crate::types::report;
use crate::{ErrorCode, Outcome, Problem, Value};

fn mismatch(message: impl std::fmt::Display) -> Problem {
    ErrorCode::ClaimDoesNotHold.because(message)
}

/// Every way in which `claim` does not follow from `suite` and from its own cases. Nothing is run.
pub fn inconsistencies(claim: &report::Root, suite: &Suite) -> Result<Vec<Problem>> {
    let mut found = Vec::new();
    let mut claimed = BTreeMap::new();
    for entry in &claim.cases {
        found.extend(
            claimed
                .insert(entry.id.as_str(), entry)
                .map(|_| mismatch(format!("{} appears more than once", visible(&entry.id)))),
        );
    }
    let findings = Scan::whole(suite, &Dialects, |case| {
        let fault = claimed
            .remove(case.id.as_str())
            .map_or(Some("is missing from the report".to_owned()), |entry| impossible(entry, case));
        found.extend(fault.map(|fault| mismatch(format!("{} {fault}", visible(&case.id)))));
    })?
    .sound()?;
    found.extend(
        claimed.keys().map(|id| mismatch(format!("{} is not a case of the suite", visible(id)))),
    );
    let facts = suite_facts(suite, &findings)?;
    let tally = Tally::of(&claim.cases);
    let json = |value: Option<Value>| value.map_or("missing".to_owned(), |value| value.to_string());
    let mut whole = Vec::new();
    let mut compare = |what: &str, stated: Option<Value>, actual: Option<Value>| {
        let parts: HashSet<_> = [&stated, &actual]
            .into_iter()
            .flatten()
            .flat_map(|value| value.children().map(|(name, _)| name.into_owned()))
            .collect();
        for part in parts.into_iter().collect::<std::collections::BTreeSet<_>>() {
            let [stated, actual] = [&stated, &actual]
                .map(|value| value.as_ref().and_then(|value| value.get(&part)).cloned());
            whole.extend((stated != actual).then(|| {
                mismatch(format!(
                    "{what}/{part} is {}, and should be {}",
                    json(stated),
                    json(actual)
                ))
            }));
        }
    };
    compare("suite", Value::from_serialize(&claim.suite).ok(), Value::from_serialize(&facts).ok());
    compare(
        "summary",
        Value::from_serialize(&claim.summary).ok(),
        Value::from_serialize(&tally.summary()).ok(),
    );
    compare(
        "tiers",
        Value::from_serialize(&claim.tiers).ok(),
        Value::from_serialize(&tiers::standings(tiers::of(suite, &findings), &tally, false)).ok(),
    );
    whole.extend(
        claim.implementation.is_none().then(|| mismatch("the report names no implementation")),
    );
    whole.extend(
        (claim.partial != Some(false))
            .then(|| mismatch("the report is of a run that did not finish")),
    );
    whole.extend(
        claim.shard.as_ref().map(|_| {
            mismatch("the report is one shard; merge them with `conformkit report --json`")
        }),
    );
    Ok([whole, found].concat())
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
        && entry.failure.is_some() == (outcome.is_red() || outcome == Outcome::Xfailed);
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
    claimed: BTreeMap<&'a str, &'a report::Case>,
    differences: Vec<Problem>,
}

impl Observer for Rerun<'_> {
    fn case(&mut self, case: &Case, judged: Judged) {
        let Some(entry) = self.claimed.get(case.id.as_str()) else { return };
        // The rerun has no baseline, so what a baseline did to an outcome is undone.
        let code = entry.failure.as_ref().and_then(|failure| ErrorCode::from_code(&failure.code));
        let is_unpinned = judged.code() == Some(ErrorCode::AnswerNotPinned);
        let outcome = if is_unpinned { Outcome::Recorded } else { judged.outcome };
        let agrees = match (entry.outcome, code) {
            (_, Some(ErrorCode::PinnedAnswerChanged | ErrorCode::AnswerNotPinned)) => is_unpinned,
            (Outcome::Xpassed, _) => matches!(outcome, Outcome::Passed | Outcome::Recorded),
            (Outcome::Xfailed, _) => outcome.is_red(),
            (claimed, _) => outcome == claimed,
        };
        if !agrees {
            self.differences.push(mismatch(format!(
                "{} is {} in the report, and {} when run again",
                visible(&case.id),
                entry.outcome,
                outcome
            )));
        }
    }
}

/// Runs the suite again, and names each case whose outcome is not the one claimed.
pub fn differences(
    claim: &report::Root,
    suite: &Suite,
    adapter: &Adapter,
    workers: usize,
) -> Result<Vec<Problem>> {
    let mut rerun = Rerun {
        claimed: claim.cases.iter().map(|entry| (entry.id.as_str(), entry)).collect(),
        differences: Vec::new(),
    };
    let (selection, baseline) = (&Selection::default(), &Baseline::default());
    let finished =
        Run { suite, selection, adapter, baseline, workers }.execute(&mut rerun)?.conclusion;
    if finished.is_partial {
        return Err(finished.problems);
    }
    let admitted = claim.problems.as_deref().unwrap_or_default();
    let concealed = finished
        .problems
        .0
        .iter()
        .filter(|problem| problem.code != ErrorCode::NothingJudged)
        .map(crate::report::problem_line)
        .filter(|line| !admitted.contains(line));
    rerun.differences.extend(
        concealed.map(|line| {
            mismatch(format!("the run has a problem that the report does not: {line}"))
        }),
    );
    Ok(rerun.differences)
}
