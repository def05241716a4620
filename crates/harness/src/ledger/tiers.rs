//! Which tiers a run has reached.

use conformkit_suite::scan::{Findings, Suite};

use super::Tally;
use crate::Outcome;
use crate::types::report::{self, ReportFormat};

/// The format of the reports that are written.
pub const FORMAT: ReportFormat = ReportFormat::N12;

/// A report of format 1.0 is held to the rule by which it was written.
fn is_first(format: Option<ReportFormat>) -> bool {
    format.is_none_or(|format| format == ReportFormat::N10)
}

/// The tiers of a suite that has been read, with nothing passed yet.
pub fn of(suite: &Suite, findings: &Findings, format: Option<ReportFormat>) -> Vec<report::Tier> {
    let cases = |name: &str| match findings.tiers.iter().find(|tier| *tier.name == *name) {
        None => 0,
        Some(tier) if is_first(format) => tier.cases as u64,
        Some(tier) => (tier.cases - tier.skipped) as u64,
    };
    let declared = |name: &str| suite.tiers.iter().find(|tier| tier.name == name);
    let is_empty =
        |name: &str| cases(name) == 0 && declared(name).is_none_or(|tier| tier.missing_files == 0);
    let met = findings.tiers.iter().map(|tier| &*tier.name).filter(|name| declared(name).is_none());
    let names =
        suite.tiers.iter().map(|tier| tier.name.as_str()).chain(met).filter(|name| !is_empty(name));
    let below = |name: &str| declared(name)?.builds_on.as_deref();
    let tier = |name: &str| report::Tier {
        name: name.to_owned(),
        builds_on: std::iter::successors(below(name), |name| below(name))
            .take(suite.tiers.len())
            .find(|name| !is_empty(name))
            .map(str::to_owned),
        cases: cases(name),
        missing_files: declared(name)
            .map(|tier| tier.missing_files as u64)
            .filter(|count| *count > 0),
        passed: 0,
        reached: false,
    };
    names.map(tier).collect()
}

/// Fills in how the tiers of `report` stand. A tier is reached only if each of its cases passed or
/// gave its pinned answer, none of its files is missing, the tier below is reached, and nothing
/// failed the run as a whole.
pub fn fill_in_standings(report: &mut report::Root, tally: &Tally) {
    let is_first = is_first(report.report_format);
    let has_problems = report.problems.iter().flatten().next().is_some();
    let counts_at_all = report.partial != Some(true) && (is_first || !has_problems);
    let mut reached = Vec::new();
    for tier in report.tiers.iter_mut().flatten() {
        let counts = tally.tiers.get(&tier.name).copied().unwrap_or_default();
        tier.passed = counts.of(Outcome::Passed) as u64;
        let pinned = if is_first { 0 } else { counts.of(Outcome::Recorded) as u64 };
        tier.reached = counts_at_all
            && tier.builds_on.as_ref().is_none_or(|base| reached.contains(base))
            && tier.cases > 0
            && tier.passed + pinned == tier.cases
            && tier.missing_files.is_none();
        if tier.reached {
            reached.push(tier.name.clone());
        }
    }
}
