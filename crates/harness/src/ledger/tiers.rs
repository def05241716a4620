//! Works out which tiers a run has reached.

use conformkit_suite::scan::{Findings, Suite, Tier};

use super::Tally;
use crate::Outcome;
use crate::types::report::{self, ReportFormat};

/// The format in which reports are written.
pub const FORMAT: ReportFormat = ReportFormat::N12;

/// Whether a report is of format 1.0. Such a report is verified by the rules of its time: skipped
/// cases count towards a tier's size, pinned answers do not count as held, and problems are ignored.
fn is_first_format(format: Option<ReportFormat>) -> bool {
    format.is_none_or(|format| format == ReportFormat::N10)
}

/// The tiers of a suite that has been scanned, with nothing passed yet. The declared tiers come
/// first, then those that only cases name. Empty tiers are left out.
pub fn of(suite: &Suite, findings: &Findings, format: Option<ReportFormat>) -> Vec<report::Tier> {
    let tiers = SuiteTiers { suite, findings, format };

    let declared = suite.tiers.iter().map(|tier| tier.name.as_str());
    let named_by_cases = findings.tiers.iter().map(|tier| &*tier.name);
    let undeclared = named_by_cases.filter(|name| !tiers.is_declared(name));

    let names = declared.chain(undeclared).filter(|name| !tiers.is_empty(name));
    names.map(|name| tiers.report_entry(name)).collect()
}

/// Answers questions about a tier, from both what the suite declares and what its scan found.
struct SuiteTiers<'a> {
    suite: &'a Suite,
    findings: &'a Findings,
    format: Option<ReportFormat>,
}

impl SuiteTiers<'_> {
    fn declaration(&self, name: &str) -> Option<&Tier> {
        self.suite.tiers.iter().find(|tier| tier.name == name)
    }

    fn is_declared(&self, name: &str) -> bool {
        self.declaration(name).is_some()
    }

    /// How many cases must hold for the tier to be reached.
    fn case_count(&self, name: &str) -> usize {
        match self.findings.tiers.iter().find(|tier| *tier.name == *name) {
            None => 0,
            Some(tier) if is_first_format(self.format) => tier.cases,
            Some(tier) => tier.cases - tier.skipped,
        }
    }

    /// How many files the tier's level manifest names that are not written yet.
    fn missing_files(&self, name: &str) -> usize {
        self.declaration(name).map_or(0, |tier| tier.missing_files)
    }

    fn is_empty(&self, name: &str) -> bool {
        self.case_count(name) == 0 && self.missing_files(name) == 0
    }

    /// The nearest tier that `name` builds on and that is not empty.
    fn base_of(&self, name: &str) -> Option<&str> {
        let below = |name: &str| self.declaration(name)?.builds_on.as_deref();
        std::iter::successors(below(name), |name| below(name))
            // The limit ends the walk even if the tiers build on each other in a circle.
            .take(self.suite.tiers.len())
            .find(|name| !self.is_empty(name))
    }

    fn report_entry(&self, name: &str) -> report::Tier {
        let missing_files = self.missing_files(name) as u64;
        report::Tier {
            name: name.to_owned(),
            builds_on: self.base_of(name).map(str::to_owned),
            cases: self.case_count(name) as u64,
            missing_files: if missing_files > 0 { Some(missing_files) } else { None },
            passed: 0,
            reached: false,
        }
    }
}

/// Fills in how many cases of each tier of `report` passed, and whether the tier is reached.
///
/// A tier is reached only if each of its cases passed or gave its pinned answer, none of its files
/// is missing, the tier below is reached, and nothing failed the run as a whole.
pub fn fill_in_standings(report: &mut report::Root, tally: &Tally) {
    let is_first_format = is_first_format(report.report_format);
    let has_problems = report.problems.as_ref().is_some_and(|problems| !problems.is_empty());
    let is_run_sound = report.partial != Some(true) && (is_first_format || !has_problems);

    let mut reached = Vec::new();
    for tier in report.tiers.iter_mut().flatten() {
        let counts = tally.tiers.get(&tier.name).copied().unwrap_or_default();
        let pinned = if is_first_format { 0 } else { counts.of(Outcome::Recorded) as u64 };

        tier.passed = counts.of(Outcome::Passed) as u64;
        tier.reached = is_run_sound
            && tier.builds_on.as_ref().is_none_or(|base| reached.contains(base))
            && tier.cases > 0
            && tier.passed + pinned == tier.cases
            && tier.missing_files.is_none();
        if tier.reached {
            reached.push(tier.name.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestSuite;

    fn tier(name: &str, cases: u64, base: Option<&str>) -> report::Tier {
        report::Tier {
            name: name.to_owned(),
            builds_on: base.map(str::to_owned),
            cases,
            missing_files: None,
            passed: 0,
            reached: false,
        }
    }

    #[test]
    fn empty_tiers_are_left_out_and_stepped_over() {
        let keys = "record = true\nskip = '@.skip'\ntier = '{/tier}'\n\
                    [[tiers]]\nname = 'low'\n\
                    [[tiers]]\nname = 'skipped'\nbuilds_on = 'low'\n\
                    [[tiers]]\nname = 'high'\nbuilds_on = 'skipped'";
        let fixture = r#"[
            {"name": "x", "a": 1, "tier": "high"},
            {"name": "y", "a": 2, "tier": "skipped", "skip": true},
            {"name": "z", "a": 3, "tier": "low"}
        ]"#;
        let mut test = TestSuite::new(keys, fixture);
        let expected = [tier("low", 1, None), tier("high", 1, Some("low"))];
        assert_eq!(of(&test.suite, &test.findings, Some(FORMAT)), expected);
        assert_eq!(of(&test.suite, &test.findings, None)[1], tier("skipped", 1, Some("low")));

        // A tier whose files are still to be written stays, and one that is not declared goes last.
        test.suite.tiers[1].missing_files = 2;
        test.suite.tiers.pop();
        let planned = report::Tier { missing_files: Some(2), ..tier("skipped", 0, Some("low")) };
        let expected = [tier("low", 1, None), planned, tier("high", 1, None)];
        assert_eq!(of(&test.suite, &test.findings, Some(FORMAT)), expected);
    }

    /// The tiers that are reached if a case of `low` and one of `high` pass, and another of `high`
    /// gives its pinned answer. `adjust` changes the report first.
    fn reached(adjust: impl FnOnce(&mut report::Root)) -> Vec<String> {
        let mut tally = Tally::default();
        tally.add("low", Outcome::Passed);
        tally.add("high", Outcome::Passed);
        tally.add("high", Outcome::Recorded);

        let mut report = report::Root::new(tally.summary(), Vec::new());
        report.report_format = Some(FORMAT);
        report.tiers =
            Some(vec![tier("low", 1, None), tier("high", 2, Some("low")), tier("empty", 0, None)]);
        adjust(&mut report);

        fill_in_standings(&mut report, &tally);
        let tiers = report.tiers.unwrap().into_iter();
        tiers.filter(|tier| tier.reached).map(|tier| tier.name).collect()
    }

    #[test]
    fn a_tier_needs_all_its_cases_and_files_and_the_tier_below() {
        assert_eq!(reached(|report| report.problems = Some(Vec::new())), ["low", "high"]);
        assert_eq!(reached(|report| report.tiers.as_mut().unwrap()[1].cases = 3), ["low"]);
        assert!(
            reached(|report| report.tiers.as_mut().unwrap()[0].missing_files = Some(1)).is_empty()
        );
        assert!(reached(|report| report.partial = Some(true)).is_empty());
        assert!(reached(|report| report.problems = Some(vec!["any".to_owned()])).is_empty());
    }

    #[test]
    fn the_first_format_counts_neither_pins_nor_problems() {
        let reached = reached(|report| {
            report.report_format = Some(ReportFormat::N10);
            report.problems = Some(vec!["any".to_owned()]);
        });
        assert_eq!(reached, ["low"]);
    }
}
