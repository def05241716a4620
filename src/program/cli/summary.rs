//! The lines at the end of a run.

use crate::program::adapters::Finished;
use crate::program::report::percent;
use crate::program::report::stored::Stored;
use crate::types::report::{Root, Tier};
use crate::{ErrorCode, Outcome};
use conformkit_harness::ledger::Tally;
use conformkit_harness::ledger::tiers::FORMAT;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::{counted, visible};

use super::terminal::{BAD, GOOD, NOTE};

/// More than fit on a few screens.
const MANY_FAILURES: usize = 20;

/// One line for each tier.
fn of_tiers(report: &Root, tally: &Tally) -> Vec<String> {
    let tiers = report.tiers.as_deref().unwrap_or_default();
    let width = tiers.iter().map(|tier| tier.name.chars().count()).max().unwrap_or(0);
    let line = |tier: &Tier| {
        let details = details_of(tier, report, tally).join(", ");
        let details = if details.is_empty() { details } else { format!(" ({details})") };
        let standing =
            if tier.reached { format!("{GOOD}reached{GOOD:#}") } else { "not reached".into() };
        let counts = tally.tiers.get(&tier.name).filter(|_| report.report_format == Some(FORMAT));
        let pinned = counts.map_or(0, |counts| counts.of(Outcome::Recorded)) as u64;
        let score = format!("{}/{}", tier.passed + pinned, tier.cases);
        format!("  {:width$}  {score:>11}  {standing}{details}", visible(&tier.name))
    };
    tiers.iter().map(line).collect()
}

/// All that there is to say of `tier` besides its passes.
fn details_of(tier: &Tier, report: &Root, tally: &Tally) -> Vec<String> {
    let (counts, mut details) =
        (tally.tiers.get(&tier.name).copied().unwrap_or_default(), Vec::new());
    if counts.all() > counts.of(Outcome::Passed) {
        details.push(counts.to_string());
    }
    let outside =
        if report.report_format == Some(FORMAT) { counts.of(Outcome::Skipped) } else { 0 };
    let not_run = tier.cases.saturating_sub((counts.all() - outside) as u64);
    if not_run > 0 {
        details.push(format!("{not_run} not run"));
    }
    if let Some(count) = tier.missing_files {
        details.push(format!("{} missing", counted(count as usize, "file")));
    }
    let has_stopped = report.partial == Some(true) && not_run > 0;
    if !tier.reached && !has_stopped && report.problems.iter().flatten().next().is_some() {
        details.push("the run failed as a whole".to_owned());
    } else if let Some(base) =
        tier.builds_on.as_ref().filter(|_| !tier.reached && details.is_empty())
    {
        details.push(format!("builds on {}", visible(base)));
    }
    details
}

/// What stands before the run of the implementation with this `label`.
pub fn heading(label: &str) -> String {
    format!("{NOTE}Running {label}{NOTE:#}")
}

/// A line for each of the implementations `asked`, of which the first were run and had these `statuses`.
pub fn of_several<'a>(asked: impl Iterator<Item = &'a str>, statuses: &[u8]) -> String {
    let line = |(index, name)| match statuses.get(index) {
        Some(0) => format!("  {GOOD}ok{GOOD:#}       {}", visible(name)),
        Some(_) => format!("  {BAD}FAILED{BAD:#}   {}", visible(name)),
        None => format!("  not run  {}", visible(name)),
    };
    format!("Implementations\n{}", Vec::from_iter(asked.enumerate().map(line)).join("\n"))
}

pub fn of_run(finished: &Finished, suite: &ValidatedSuite) -> String {
    let (tally, mut lines) = (&finished.conclusion.tally, Vec::new());
    if let Some(count) = finished.only_files {
        lines.push(format!(
            "Only {count} of {} files {} read. The others, their part of the baseline, and the tiers were not checked.",
            suite.files.len(),
            if count == 1 { "was" } else { "were" }
        ));
    } else {
        lines.push("Tiers".to_owned());
        lines.extend(of_tiers(&finished.report, tally));
    }
    let score = |passed: usize, of: usize| format!("{passed}/{of} ({})", percent(passed, of));
    // A share of some of the cases would read as the implementation's score.
    let is_scored =
        finished.only_files.is_none() && !finished.conclusion.is_partial && tally.total.all() > 1;
    if is_scored && tally.to_reject.all() > 0 {
        lines.push("Buckets".to_owned());
        lines.push(format!(
            "  must be accepted  {}",
            score(tally.to_accept.of(Outcome::Passed), tally.to_accept.scored())
        ));
        lines.push(format!(
            "  must be rejected  {}, {} wrongly accepted",
            score(tally.to_reject.of(Outcome::Passed), tally.to_reject.scored()),
            tally.wrongly_accepted
        ));
        lines.extend(
            Some(tally.total.of(Outcome::Recorded))
                .filter(|count| *count > 0)
                .map(|count| format!("  recorded only     {count}")),
        );
    }
    if is_scored && !tally.causes.is_empty() {
        let (passed, scored) = (tally.total.of(Outcome::Passed), tally.total.scored());
        lines.push(format!(
            "Known failures, and the score that fixing each cause would give; it is now {}",
            score(passed, scored)
        ));
        let mut causes: Vec<_> = tally.causes.iter().collect();
        causes.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        lines.extend(causes.into_iter().map(|(reason, count)| {
            format!("  {count:>5}  {:>6}  {}", percent(passed + count, scored), visible(reason))
        }));
    }
    if finished.conclusion.problems.0.iter().any(|it| it.code == ErrorCode::StoppedAtAFailure) {
        lines.push("Stopped at the first failure.".to_owned());
    } else if tally.total.red() > MANY_FAILURES {
        lines.push(
            "With so many failures, --html FILE ranks them, and --fail-fast shows only the first."
                .to_owned(),
        );
    }
    lines.extend(finished.conclusion.notes());
    lines.extend(finished.conclusion.update.as_ref().map(ToString::to_string));
    let (style, verdict) = match finished.conclusion.exit_status() {
        3 => (BAD, "BROKEN SUITE"),
        _ if finished.conclusion.is_partial => (BAD, "PARTIAL"),
        0 => (GOOD, "ok"),
        _ => (BAD, "FAILED"),
    };
    lines.push(format!(
        "{style}{verdict}{style:#}: {}: {}",
        counted(tally.total.all(), "case"),
        tally.total
    ));
    lines.join("\n")
}

pub fn of_report(report: &Stored) -> String {
    let (title, counts) = (visible(&report.title()), report.tally.total);
    let mut lines = vec![format!("{title}: {}: {counts}", counted(counts.all(), "case"))];
    lines.extend(of_tiers(&report.head, &report.tally));
    let declared = report.head.features.as_ref().map(|all| visible(&all.join(", ")));
    lines.extend(declared.map(|features| format!("  Features declared: {features}")));
    lines.extend(report.note_on_features().map(|note| format!("  {note}")));
    lines.extend(report.problems().iter().map(|problem| format!("  {}", visible(problem))));
    lines.join("\n")
}
