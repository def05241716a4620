//! Words the summary that is printed at the end of a run, or for a stored report.

use crate::program::adapters::Finished;
use crate::program::report::percent;
use crate::program::report::stored::Stored;
use crate::types::report::{Root, Tier};
use crate::{ErrorCode, Outcome};
use conformkit_harness::ledger::tiers::FORMAT;
use conformkit_harness::ledger::{Conclusion, Tally};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::{counted, visible};

use super::terminal::{BAD, GOOD, NOTE};

/// More failures than this do not fit on a few screens.
const MANY_FAILURES: usize = 20;
/// The exit status that says that the suite itself is broken.
const BROKEN_SUITE: u8 = 3;

/// One line for each tier.
fn tier_lines(report: &Root, tally: &Tally) -> Vec<String> {
    let tiers = report.tiers.as_deref().unwrap_or_default();
    let width = tiers.iter().map(|tier| tier.name.chars().count()).max().unwrap_or(0);

    let mut lines = Vec::new();
    for tier in tiers {
        let counts = tally.tiers.get(&tier.name).copied().unwrap_or_default();
        // In the current format, an answer that is as it was pinned counts towards its tier.
        let pinned = if is_current(report) { counts.of(Outcome::Recorded) } else { 0 };
        let score = format!("{}/{}", tier.passed + pinned as u64, tier.cases);
        let standing =
            if tier.reached { format!("{GOOD}reached{GOOD:#}") } else { "not reached".into() };

        let mut line = format!("  {:width$}  {score:>11}  {standing}", visible(&tier.name));
        let details = details_of(tier, report, tally);
        if !details.is_empty() {
            line += &format!(" ({})", details.join(", "));
        }
        lines.push(line);
    }
    lines
}

fn is_current(report: &Root) -> bool {
    report.report_format == Some(FORMAT)
}

/// What there is to say of `tier` besides its score, such as why it was not reached.
fn details_of(tier: &Tier, report: &Root, tally: &Tally) -> Vec<String> {
    let counts = tally.tiers.get(&tier.name).copied().unwrap_or_default();
    let mut details = Vec::new();
    if counts.all() > counts.of(Outcome::Passed) {
        details.push(counts.to_string());
    }

    // In the current format, the size of a tier leaves out the cases that the suite skips.
    let uncounted = if is_current(report) { counts.of(Outcome::Skipped) } else { 0 };
    let not_run = tier.cases.saturating_sub((counts.all() - uncounted) as u64);
    if not_run > 0 {
        details.push(format!("{not_run} not run"));
    }
    if let Some(count) = tier.missing_files {
        details.push(format!("{} missing", counted(count as usize, "file")));
    }
    if tier.reached {
        return details;
    }

    let has_stopped_early = report.partial == Some(true) && not_run > 0;
    let has_problems = report.problems.as_ref().is_some_and(|problems| !problems.is_empty());
    if has_problems && !has_stopped_early {
        details.push("the run failed as a whole".to_owned());
    } else if details.is_empty()
        && let Some(base) = &tier.builds_on
    {
        details.push(format!("builds on {}", visible(base)));
    }
    details
}

/// What stands before the run of the implementation with this `label`.
pub fn heading(label: &str) -> String {
    format!("{NOTE}Running {label}{NOTE:#}")
}

/// A line for each of the implementations with these `names`. Those that were run come first, and
/// have these exit `statuses`.
pub fn of_several<'a>(names: impl Iterator<Item = &'a str>, statuses: &[u8]) -> String {
    let mut lines = vec!["Implementations".to_owned()];
    for (index, name) in names.map(visible).enumerate() {
        lines.push(match statuses.get(index) {
            Some(0) => format!("  {GOOD}ok{GOOD:#}       {name}"),
            Some(_) => format!("  {BAD}FAILED{BAD:#}   {name}"),
            None => format!("  not run  {name}"),
        });
    }
    lines.join("\n")
}

/// The summary of a run that has just finished.
pub fn of_run(finished: &Finished, suite: &ValidatedSuite) -> String {
    let conclusion = &finished.conclusion;
    let tally = &conclusion.tally;

    let mut lines = Vec::new();
    if let Some(count) = finished.only_files {
        lines.push(format!(
            "Only {count} of {} files {} read. The others, their part of the baseline, and the tiers were not checked.",
            suite.files.len(),
            if count == 1 { "was" } else { "were" }
        ));
    } else {
        lines.push("Tiers".to_owned());
        lines.extend(tier_lines(&finished.report, tally));
    }

    // A percentage of only some cases would be misread as the implementation's score.
    if finished.only_files.is_none() && !conclusion.is_partial && tally.total.all() > 1 {
        lines.extend(bucket_lines(tally));
        lines.extend(known_failure_lines(tally));
    }

    if conclusion.problems.0.iter().any(|problem| problem.code == ErrorCode::StoppedAtAFailure) {
        lines.push("Stopped at the first failure.".to_owned());
    } else if tally.total.red() > MANY_FAILURES {
        let advice =
            "With so many failures, --html FILE ranks them, and --fail-fast shows only the first.";
        lines.push(advice.to_owned());
    }
    lines.extend(conclusion.notes());
    lines.extend(conclusion.update.as_ref().map(ToString::to_string));
    lines.push(verdict_line(conclusion));
    lines.join("\n")
}

fn score(passed: usize, scored: usize) -> String {
    format!("{passed}/{scored} ({})", percent(passed, scored))
}

/// Scores apart the cases that must be accepted and those that must be rejected, if there are any.
fn bucket_lines(tally: &Tally) -> Vec<String> {
    if tally.to_reject.all() == 0 {
        return Vec::new();
    }

    let accepted = score(tally.to_accept.of(Outcome::Passed), tally.to_accept.scored());
    let rejected = score(tally.to_reject.of(Outcome::Passed), tally.to_reject.scored());
    let mut lines = vec![
        "Buckets".to_owned(),
        format!("  must be accepted  {accepted}"),
        format!("  must be rejected  {rejected}, {} wrongly accepted", tally.wrongly_accepted),
    ];

    let recorded = tally.total.of(Outcome::Recorded);
    if recorded > 0 {
        lines.push(format!("  recorded only     {recorded}"));
    }
    lines
}

/// Lists the reasons that the baseline gives for failures, with the most common first.
fn known_failure_lines(tally: &Tally) -> Vec<String> {
    if tally.causes.is_empty() {
        return Vec::new();
    }

    let passed = tally.total.of(Outcome::Passed);
    let scored = tally.total.scored();
    let mut lines = vec![format!(
        "Known failures, and the score that fixing each cause would give; it is now {}",
        score(passed, scored)
    )];

    let mut causes: Vec<_> = tally.causes.iter().collect();
    causes.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    for (reason, count) in causes {
        let score_if_fixed = percent(passed + count, scored);
        lines.push(format!("  {count:>5}  {score_if_fixed:>6}  {}", visible(reason)));
    }
    lines
}

fn verdict_line(conclusion: &Conclusion) -> String {
    let (style, verdict) = match conclusion.exit_status() {
        BROKEN_SUITE => (BAD, "BROKEN SUITE"),
        _ if conclusion.is_partial => (BAD, "PARTIAL"),
        0 => (GOOD, "ok"),
        _ => (BAD, "FAILED"),
    };
    let counts = conclusion.tally.total;
    format!("{style}{verdict}{style:#}: {}: {counts}", counted(counts.all(), "case"))
}

/// The summary of a report that has been read back.
pub fn of_report(report: &Stored) -> String {
    let title = visible(&report.title());
    let counts = report.tally.total;
    let mut lines = vec![format!("{title}: {}: {counts}", counted(counts.all(), "case"))];
    lines.extend(tier_lines(&report.head, &report.tally));

    if let Some(features) = &report.head.features {
        lines.push(format!("  Features declared: {}", visible(&features.join(", "))));
    }
    lines.extend(report.note_on_features().map(|note| format!("  {note}")));
    lines.extend(report.problems().iter().map(|problem| format!("  {}", visible(problem))));
    lines.join("\n")
}
