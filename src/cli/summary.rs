//! The lines at the end of a run.

use crate::Outcome;
use crate::drivers::adapters::Finished;
use crate::ledger::Tally;
use crate::report::{merge, percent};
use crate::types::report::{Root, Tier};
use conformkit_suite::{counted, visible};

use super::terminal::{BAD, GOOD};

/// One line for each tier.
pub fn of_tiers(tiers: &[Tier], tally: &Tally) -> Vec<String> {
    let width = tiers.iter().map(|tier| tier.name.chars().count()).max().unwrap_or(0);
    let line = |tier: &Tier| {
        let counts = tally.tiers.get(&tier.name).copied().unwrap_or_default();
        let mut details =
            Vec::from_iter((counts.all() > counts.of(Outcome::Passed)).then(|| counts.to_string()));
        details.extend(
            tier.cases
                .checked_sub(counts.all() as u64 + 1)
                .map(|more| format!("{} not run", more + 1)),
        );
        details.extend(
            tier.missing_files.map(|count| format!("{} missing", counted(count as usize, "file"))),
        );
        if !tier.reached && details.is_empty() {
            details
                .extend(tier.builds_on.as_ref().map(|base| format!("builds on {}", visible(base))));
        }
        let standing = if tier.reached {
            format!("{GOOD}reached{GOOD:#}")
        } else if details.is_empty() {
            "not reached".to_owned()
        } else {
            format!("not reached ({})", details.join(", "))
        };
        format!(
            "  {:width$}  {:>11}  {standing}",
            visible(&tier.name),
            format!("{}/{}", tier.passed, tier.cases)
        )
    };
    tiers.iter().map(line).collect()
}

pub fn of_run(finished: &Finished) -> String {
    let (tally, mut lines) = (&finished.conclusion.tally, vec!["Tiers".to_owned()]);
    lines.extend(of_tiers(finished.report.tiers.as_deref().unwrap_or_default(), tally));
    let score = |passed: usize, of: usize| format!("{passed}/{of} ({})", percent(passed, of));
    if tally.to_reject.all() > 0 {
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
    if !tally.causes.is_empty() {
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
    lines.extend(finished.conclusion.note_on_features());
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

pub fn of_report(report: &Root) -> String {
    let tally = Tally::of(&report.cases);
    let mut lines = vec![format!(
        "{}: {} cases: {}",
        visible(&merge::title(report)),
        tally.total.all(),
        tally.total
    )];
    lines.extend(of_tiers(report.tiers.as_deref().unwrap_or_default(), &tally));
    lines.extend(report.problems.iter().flatten().map(|problem| format!("  {}", visible(problem))));
    lines.join("\n")
}
