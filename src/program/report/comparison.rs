//! Finds how a later run differs from an earlier one.

use conformkit_harness::judge::Way;
use conformkit_harness::ledger::Manner;

use super::moves::Moves;
use super::stored::{ById, Stored};
use super::way_of;
use crate::Outcome;
use crate::types::report::Case;

/// The cases of one report that have changed in the same way.
pub struct Section<'a> {
    pub heading: &'static str,
    report: &'a Stored,
    /// The positions of the cases in `report`.
    indexes: Vec<usize>,
}

impl Section<'_> {
    /// How many cases the section has.
    pub fn count(&self) -> usize {
        self.indexes.len()
    }

    /// The cases, in the order of their report.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        self.indexes.iter().map(|index| self.report.case(*index))
    }
}

/// The differences between two runs. A case that the suite skips counts as absent.
pub struct Comparison<'a> {
    /// Cases that held and now fail, that now crash or hang, or in which one more check fails.
    regressions: Section<'a>,
    fixes: Section<'a>,
    /// Cases with no expected answer, whose pinned answer has changed.
    repinned: Section<'a>,
    added: Section<'a>,
    removed: Section<'a>,
    /// How many of the removed cases held.
    pub lost_passes: usize,
    /// The features that the earlier run declared, and whose checks the later run leaves out.
    dropped_features: Vec<&'a str>,
}

impl<'a> Comparison<'a> {
    /// Compares two runs. A new failure is a regression even if the baseline now lists it.
    pub fn of(before: &'a Stored, after: &'a Stored) -> Self {
        let section = |heading, report| Section { heading, report, indexes: Vec::new() };
        let mut comparison = Self {
            regressions: section("Regressions", after),
            fixes: section("Fixes", after),
            repinned: section("Changed answers", after),
            added: section("New cases", after),
            removed: section("Cases that are gone", before),
            lost_passes: 0,
            dropped_features: dropped_features(before, after),
        };

        let moves = Moves::between(before, after);
        let old_cases = ById::new(before);
        let mut is_still_there = vec![false; before.count()];
        for (index, new) in after.cases().enumerate().filter(|(_, case)| was_run(case)) {
            match old_cases.find(&moves.old_id(&new.id)) {
                Some((old_index, old)) if was_run(&old) => {
                    is_still_there[old_index] = true;
                    if let Some(section) = comparison.section_for(&old, &new, before.is_detailed())
                    {
                        section.indexes.push(index);
                    }
                }
                _ => comparison.added.indexes.push(index),
            }
        }

        for index in (0..before.count()).filter(|index| !is_still_there[*index]) {
            comparison.note_removed(index, &before.case(index));
        }
        comparison
    }

    /// The section for a case that both runs have, unless the case has not changed.
    fn section_for(
        &mut self,
        old: &Case,
        new: &Case,
        old_lists_checks: bool,
    ) -> Option<&mut Section<'a>> {
        if is_regression(old, new, old_lists_checks) {
            Some(&mut self.regressions)
        } else if old.outcome.fell_short() && !new.outcome.fell_short() {
            Some(&mut self.fixes)
        } else if old.answer.is_some() && new.answer.is_some() && old.answer != new.answer {
            Some(&mut self.repinned)
        } else {
            None
        }
    }

    /// Notes that the later run lacks the case `old`, which is at `index` in the earlier run.
    fn note_removed(&mut self, index: usize, old: &Case) {
        if !was_run(old) {
            return;
        }
        self.removed.indexes.push(index);
        if !old.outcome.fell_short() {
            self.lost_passes += 1;
        }
    }

    /// Whether the later run fails to show something that the earlier run showed to hold.
    pub fn is_a_step_back(&self) -> bool {
        self.regressions.count() > 0 || self.lost_passes > 0 || !self.dropped_features.is_empty()
    }

    /// The names of the features that only the earlier run checked, if there are any.
    pub fn dropped_features(&self) -> Option<String> {
        (!self.dropped_features.is_empty()).then(|| self.dropped_features.join(", "))
    }

    /// All sections, in the order in which they are shown.
    pub fn sections(&self) -> [&Section<'a>; 5] {
        [&self.regressions, &self.fixes, &self.repinned, &self.added, &self.removed]
    }
}

fn dropped_features<'a>(before: &'a Stored, after: &Stored) -> Vec<&'a str> {
    let Some(left_out) = &after.head.left_out else { return Vec::new() };
    let declared = before.head.features.iter().flatten().map(String::as_str);
    declared.filter(|feature| left_out.contains_key(*feature)).collect()
}

fn was_run(case: &Case) -> bool {
    case.outcome != Outcome::Skipped
}

/// `old_lists_checks` says whether the format of the earlier report records which checks fail.
fn is_regression(old: &Case, new: &Case, old_lists_checks: bool) -> bool {
    let has_begun_to_fail = new.outcome.fell_short() && !old.outcome.fell_short();
    has_begun_to_fail
        || has_begun_to_crash_or_hang(old, new)
        || fails_more_checks(old, new, old_lists_checks)
}

fn has_begun_to_crash_or_hang(old: &Case, new: &Case) -> bool {
    let old_way = way_of(old);
    let new_way = way_of(new);
    let was_allowed = old_way == new_way || old_way == Some(Way::Any);
    matches!(new_way, Some(Way::Crash | Way::Hang)) && !was_allowed
}

fn fails_more_checks(old: &Case, new: &Case, old_lists_checks: bool) -> bool {
    // A flaky case may fail in other checks from one run to the next.
    if old.outcome == Outcome::Flaky {
        return false;
    }
    let Some(old) = manner_of(old) else { return false };
    let Some(new) = manner_of(new) else { return false };

    // A wrong answer lists no checks if its case has only one.
    let had_one_check = old_lists_checks && old.way == Way::Wrong && old.checks.is_empty();
    !old.covers_checks_of(&new) || (had_one_check && new.checks.len() > 1)
}

/// The way in which `case` failed and the checks that failed, if it failed at all.
fn manner_of(case: &Case) -> Option<Manner> {
    let checks = case.failure.as_ref()?.checks.clone().unwrap_or_default();
    Some(Manner::new(way_of(case)?, checks))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::ErrorCode;
    use crate::program::report::examples::{case, failed, failing, passed, report, report_with};

    const UNCHANGED: [&str; 0] = [];
    const REGRESSION: [&str; 1] = ["Regressions: a"];

    /// A line for each case that has changed, with the heading of its section.
    fn changes(before: &[Value], after: &[Value]) -> Vec<String> {
        let before = report(before);
        let after = report(after);

        let mut lines = Vec::new();
        for section in Comparison::of(&before, &after).sections() {
            lines.extend(section.cases().map(|case| format!("{}: {}", section.heading, case.id)));
        }
        lines
    }

    fn wrong_in(checks: &[&str]) -> Value {
        failing("a", "failed", ErrorCode::WrongAnswer, checks)
    }

    #[test]
    fn each_change_has_its_section() {
        let pinned = |answer| json!({"id": "d", "outcome": "recorded", "answer": answer});
        let before = [passed("a"), failed("b"), passed("c"), pinned("1"), passed("gone")];
        let after = [failed("a"), passed("b"), passed("c"), pinned("2"), passed("new")];

        assert_eq!(
            changes(&before, &after),
            [
                "Regressions: a",
                "Fixes: b",
                "Changed answers: d",
                "New cases: new",
                "Cases that are gone: gone"
            ]
        );
    }

    #[test]
    fn listing_a_failure_as_known_does_not_hide_it() {
        let known = || failing("a", "xfailed", ErrorCode::WrongAnswer, &[]);

        assert_eq!(changes(&[passed("a")], &[known()]), REGRESSION);
        assert_eq!(changes(&[failed("a")], &[known()]), UNCHANGED);
    }

    #[test]
    fn a_crash_is_worse_than_a_wrong_answer() {
        let crashed = || failing("a", "errored", ErrorCode::AdapterCrashed, &[]);

        assert_eq!(changes(&[failed("a")], &[crashed()]), REGRESSION);
        assert_eq!(changes(&[crashed()], &[crashed()]), UNCHANGED);
        assert_eq!(changes(&[crashed()], &[failed("a")]), UNCHANGED);
    }

    #[test]
    fn one_more_failing_check_is_a_regression() {
        assert_eq!(changes(&[wrong_in(&["x"])], &[wrong_in(&["x", "y"])]), REGRESSION);
        assert_eq!(changes(&[wrong_in(&[])], &[wrong_in(&["x", "y"])]), REGRESSION);
        assert_eq!(changes(&[wrong_in(&["x", "y"])], &[wrong_in(&["y"])]), UNCHANGED);
    }

    #[test]
    fn an_old_format_does_not_say_how_many_checks_failed() {
        let before = report_with(json!({"reportFormat": "1.1"}), &[wrong_in(&[])]);

        assert!(!Comparison::of(&before, &report(&[wrong_in(&["x", "y"])])).is_a_step_back());
    }

    #[test]
    fn a_skipped_case_counts_as_absent() {
        assert_eq!(changes(&[passed("a")], &[case("a", "skipped")]), ["Cases that are gone: a"]);
        assert_eq!(changes(&[case("a", "skipped")], &[failed("a")]), ["New cases: a"]);
    }

    #[test]
    fn losing_a_pass_or_a_feature_is_a_step_back_and_losing_a_failure_is_not() {
        let is_a_step_back = |before, after| Comparison::of(&before, &after).is_a_step_back();
        let declared = report_with(json!({"features": ["x"]}), &[]);
        let left_out = report_with(json!({"leftOut": {"x": 1}}), &[]);

        assert!(is_a_step_back(declared, left_out));
        assert!(is_a_step_back(report(&[passed("a")]), report(&[])));
        assert!(!is_a_step_back(report(&[failed("a")]), report(&[])));
    }

    #[test]
    fn a_renamed_file_is_known_by_its_cases() {
        let before = [passed("old.json::x"), passed("old.json::y")];
        let after = [passed("new.json::x"), failed("new.json::y")];

        assert_eq!(changes(&before, &after), ["Regressions: new.json::y"]);
    }

    #[test]
    fn moved_files_with_the_same_cases_are_told_apart_by_their_names() {
        let before = [passed("old/a.json::x"), failed("old/b.json::x")];
        let after = [failed("new/b.json::x"), passed("new/a.json::x")];

        assert_eq!(changes(&before, &after), UNCHANGED);
    }
}
