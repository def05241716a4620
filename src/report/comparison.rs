//! How a later run differs from an earlier one.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::stored::{ById, Stored};
use super::way_of;
use crate::Outcome;
use crate::judge::Way;
use crate::types::report::Case;

impl Outcome {
    /// Whether the case was judged and did not hold, expected or not. A flaky one never holds.
    fn fell_short(self) -> bool {
        matches!(
            self,
            Self::Failed | Self::Errored | Self::Unsupported | Self::Xfailed | Self::Flaky
        )
    }
}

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
    /// Cases that held and now do not, or that have come to crash or hang.
    regressions: Section<'a>,
    fixes: Section<'a>,
    added: Section<'a>,
    removed: Section<'a>,
    /// How many of the removed cases held.
    pub lost_passes: usize,
}

impl<'a> Comparison<'a> {
    /// Listing a failure in the baseline does not hide a regression.
    pub fn of(before: &'a Stored, after: &'a Stored) -> Self {
        let section = |heading, report| Section { heading, report, indexes: Vec::new() };
        let mut comparison = Self {
            regressions: section("Regressions", after),
            fixes: section("Fixes", after),
            added: section("New cases", after),
            removed: section("Cases that are gone", before),
            lost_passes: 0,
        };
        let (earlier, old_paths) = (ById::new(before), old_paths(before, after));
        let mut is_still_there = vec![false; before.count()];
        for (index, case) in after.cases().enumerate().filter(|(_, case)| was_run(case)) {
            let (path, name) = split(&case.id);
            let old_id = format!("{}{name}", old_paths.get(path).map_or(path, String::as_str));
            let Some((old_index, old)) = earlier.find(&old_id).filter(|(_, old)| was_run(old))
            else {
                comparison.added.indexes.push(index);
                continue;
            };
            is_still_there[old_index] = true;
            if is_worse(&old, &case) {
                comparison.regressions.indexes.push(index);
            } else if old.outcome.fell_short() && !case.outcome.fell_short() {
                comparison.fixes.indexes.push(index);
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
        self.regressions.count() + self.lost_passes > 0
    }

    /// Each list of cases.
    pub fn sections(&self) -> [&Section<'a>; 4] {
        [&self.regressions, &self.fixes, &self.added, &self.removed]
    }
}

fn was_run(case: &Case) -> bool {
    case.outcome != Outcome::Skipped
}

fn is_worse(old: &Case, new: &Case) -> bool {
    let has_come_to_die = matches!(way_of(new), Some(Way::Crash | Way::Hang))
        && way_of(new) != way_of(old)
        && (old.outcome, new.outcome) != (Outcome::Flaky, Outcome::Flaky);
    new.outcome.fell_short() && !old.outcome.fell_short() || has_come_to_die
}

/// The path in an id, and the rest.
fn split(id: &str) -> (&str, &str) {
    id.split_at(id.find("::").unwrap_or(id.len()))
}

/// For each file that was moved or renamed, its path in the earlier run. It is known by the names
/// of its cases or, if it is one case, by its own name.
fn old_paths(before: &Stored, after: &Stored) -> HashMap<String, String> {
    let (old, new) = (signatures(before), signatures(after));
    let mut gone = HashMap::<u64, Vec<&String>>::new();
    for (path, signature) in old.iter().filter(|(path, _)| !new.contains_key(*path)) {
        gone.entry(*signature).or_default().push(path);
    }
    let moved = new.iter().filter(|(path, _)| !old.contains_key(*path));
    moved.filter_map(|(path, it)| Some((path.clone(), gone.get_mut(it)?.pop()?.clone()))).collect()
}

/// A hash for each file of `report`.
fn signatures(report: &Stored) -> BTreeMap<String, u64> {
    let mut signatures = BTreeMap::<String, u64>::new();
    for case in report.cases() {
        let (path, name) = split(&case.id);
        let name = if name.is_empty() { path.rsplit('/').next().unwrap_or(path) } else { name };
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(name);
        *signatures.entry(path.to_owned()).or_default() ^= hash;
    }
    signatures
}
