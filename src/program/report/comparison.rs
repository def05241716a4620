//! How a later run differs from an earlier one.

use super::moves::Moves;
use super::stored::{ById, Stored};
use super::{manner_of, way_of};
use crate::Outcome;
use crate::types::report::Case;
use conformkit_harness::judge::Way;

/// Some of the cases of one report.
pub struct Section<'a> {
    /// What they have in common.
    pub heading: &'static str,
    report: &'a Stored,
    indexes: Vec<usize>,
}

impl Section<'_> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.indexes.len()
    }

    /// The cases, in the order of their report.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        self.indexes.iter().map(|index| self.report.case(*index))
    }
}

/// The differences between two runs. A case that a suite skips counts as absent.
pub struct Comparison<'a> {
    /// Cases that held and now do not, that have come to crash or hang, or in which one more check fails.
    regressions: Section<'a>,
    fixes: Section<'a>,
    /// Recorded cases whose answer has been pinned anew.
    repinned: Section<'a>,
    added: Section<'a>,
    removed: Section<'a>,
    /// How many of the removed cases held.
    pub lost_passes: usize,
    /// Those that the earlier run declared, and whose checks the later one leaves out.
    dropped_features: Vec<&'a str>,
}

impl<'a> Comparison<'a> {
    /// Listing a failure in the baseline does not hide a regression.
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
        let (moves, earlier) = (Moves::between(before, after), ById::new(before));
        let mut is_still_there = vec![false; before.count()];
        for (index, case) in after.cases().enumerate().filter(|(_, case)| was_run(case)) {
            let old_id = moves.old_id(&case.id);
            let Some((old_index, old)) = earlier.find(&old_id).filter(|(_, old)| was_run(old))
            else {
                comparison.added.indexes.push(index);
                continue;
            };
            is_still_there[old_index] = true;
            if is_worse(&old, &case, before.is_detailed()) {
                comparison.regressions.indexes.push(index);
            } else if old.outcome.fell_short() && !case.outcome.fell_short() {
                comparison.fixes.indexes.push(index);
            } else if old.answer.zip(case.answer).is_some_and(|(old, new)| old != new) {
                comparison.repinned.indexes.push(index);
            }
        }
        for index in (0..before.count()).filter(|index| !is_still_there[*index]) {
            let old = before.case(index);
            if was_run(&old) {
                comparison.removed.indexes.push(index);
                comparison.lost_passes += usize::from(!old.outcome.fell_short());
            }
        }
        comparison
    }

    /// Whether the later run shows less to hold than the earlier one did.
    pub fn is_a_step_back(&self) -> bool {
        self.regressions.count() + self.lost_passes + self.dropped_features.len() > 0
    }

    /// The features whose checks only the earlier run has made, if there are any.
    pub fn dropped_features(&self) -> Option<String> {
        (!self.dropped_features.is_empty()).then(|| self.dropped_features.join(", "))
    }

    /// Each list of cases.
    pub fn sections(&self) -> [&Section<'a>; 5] {
        [&self.regressions, &self.fixes, &self.repinned, &self.added, &self.removed]
    }
}

fn dropped_features<'a>(before: &'a Stored, after: &Stored) -> Vec<&'a str> {
    let is_left_out =
        |feature: &&str| after.head.left_out.as_ref().is_some_and(|all| all.contains_key(*feature));
    before.head.features.iter().flatten().map(String::as_str).filter(is_left_out).collect()
}

fn was_run(case: &Case) -> bool {
    case.outcome != Outcome::Skipped
}

/// `is_detailed` if the report of `old` says which checks fail.
fn is_worse(old: &Case, new: &Case, is_detailed: bool) -> bool {
    let (was, is) = (way_of(old), way_of(new));
    let has_come_to_die =
        matches!(is, Some(Way::Crash | Way::Hang)) && was != is && was != Some(Way::Any);
    // A flaky case may fail in other checks from one run to the next.
    let manners = manner_of(old).zip(manner_of(new)).filter(|_| old.outcome != Outcome::Flaky);
    let fails_in_more = manners.is_some_and(|(old, new)| {
        let had_one_check = is_detailed && old.way == Way::Wrong && old.checks.is_empty();
        !old.covers_checks_of(&new) || had_one_check && new.checks.len() > 1
    });
    new.outcome.fell_short() && !old.outcome.fell_short() || has_come_to_die || fails_in_more
}
