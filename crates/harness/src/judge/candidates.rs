//! Finds which items of two lists could match, so that comparing the lists in any order does not
//! take time in proportion to the product of their lengths.
//!
//! Under the rules `exact`, `subset` and `top-subset`, each scalar in a wanted item must be at the
//! same path in the item that matches it. So a wanted item is looked up by its rarest scalar. Every
//! candidate is compared in full afterwards, so a collision of hashes costs only time.

use std::collections::HashMap;

use conformkit_suite::config::{Check, Compare};
use conformkit_suite::files::quick_hash;

use super::preparation::in_any_order;
use crate::Value;

/// One scalar in an item, in a form that can be looked up.
#[derive(Clone, Copy)]
enum Leaf {
    /// A hash of the scalar's path and value.
    Exact(u64),
    /// A hash of a number's path, and the number, which may be off by the tolerance.
    Near { path: u64, number: f64 },
}

/// The rule by which two items are compared, with the options that decide which items can match.
#[derive(Clone, Copy)]
pub(super) struct ItemRule {
    rule: Compare,
    tolerance: Option<f64>,
    ignores_order: bool,
}

impl ItemRule {
    /// Describes items that are compared by `rule`, with the options of `check`.
    pub(super) fn new(check: &Check, rule: Compare) -> Self {
        Self { rule, tolerance: check.tolerance, ignores_order: check.ignore_order }
    }

    /// Whether two items can match only if they have the same [`ItemRule::hash`].
    pub(super) fn needs_equal_items(self) -> bool {
        self.rule == Compare::Exact && self.tolerance.is_none()
    }

    /// A hash that equal items share.
    pub(super) fn hash(self, item: &Value) -> u64 {
        quick_hash(if self.ignores_order { in_any_order(item) } else { item.canonical() })
    }

    /// The leaves of `item`. A given item can match a wanted item only if it has all of the wanted
    /// item's leaves. A rule such as `pattern` promises nothing of the kind, and gives no leaves.
    fn leaves(self, item: &Value) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        if self.needs_equal_items() {
            leaves.push(Leaf::Exact(self.hash(item)));
        } else if matches!(self.rule, Compare::Exact | Compare::Subset | Compare::TopSubset) {
            self.collect_leaves(item, 0, &mut leaves);
        }
        leaves
    }

    /// Adds each scalar in `value` to `leaves`. `path` is a hash of where `value` is in its item.
    fn collect_leaves(self, value: &Value, path: u64, leaves: &mut Vec<Leaf>) {
        match value {
            // Where order is ignored, all items of a list share one path.
            Value::Array(items) if self.ignores_order => {
                for item in items {
                    self.collect_leaves(item, quick_hash(path), leaves);
                }
            }
            Value::Array(_) | Value::Object(_) => {
                for (token, child) in value.children() {
                    self.collect_leaves(child, quick_hash((path, token)), leaves);
                }
            }
            Value::Number(number) if self.tolerance.is_some() => {
                // A number such as 1e400 would be infinite, and no range could be built around it.
                let number = number.as_f64().clamp(f64::MIN, f64::MAX);
                leaves.push(Leaf::Near { path, number });
            }
            scalar => leaves.push(Leaf::Exact(quick_hash((path, scalar.canonical())))),
        }
    }
}

/// Finds the positions of the items that have a leaf.
struct LeafIndex {
    exact: HashMap<u64, Vec<usize>>,
    /// The numbers at each path.
    near: HashMap<u64, SortedNumbers>,
    tolerance: f64,
}

/// Numbers in ascending order, each with the position of the item that it came from.
struct SortedNumbers {
    numbers: Vec<f64>,
    positions: Vec<usize>,
}

impl SortedNumbers {
    fn new(mut entries: Vec<(f64, usize)>) -> Self {
        entries.sort_by(|(left, _), (right, _)| left.total_cmp(right));
        let (numbers, positions) = entries.into_iter().unzip();
        Self { numbers, positions }
    }

    /// The positions of the items whose number may be within `tolerance` of `target`.
    fn positions_near(&self, target: f64, tolerance: f64) -> &[usize] {
        // The comparison uses exact decimals, and these numbers were rounded to `f64`. The margin
        // covers that rounding, so that no true match is missed.
        let margin = 4.0 * f64::EPSILON * (target.abs() + tolerance);
        let reach = tolerance + margin + f64::MIN_POSITIVE;

        let start = self.numbers.partition_point(|number| *number < target - reach);
        let end = self.numbers.partition_point(|number| *number <= target + reach);
        &self.positions[start..end]
    }
}

impl LeafIndex {
    /// Indexes `leaves`, each of which comes with the position of its item.
    fn new(leaves: impl Iterator<Item = (Leaf, usize)>, tolerance: f64) -> Self {
        let mut exact = HashMap::<u64, Vec<usize>>::new();
        let mut near = HashMap::<u64, Vec<(f64, usize)>>::new();
        for (leaf, position) in leaves {
            match leaf {
                Leaf::Exact(hash) => exact.entry(hash).or_default().push(position),
                Leaf::Near { path, number } => {
                    near.entry(path).or_default().push((number, position));
                }
            }
        }

        let near = near.into_iter().map(|(path, entries)| (path, SortedNumbers::new(entries)));
        Self { exact, near: near.collect(), tolerance }
    }

    fn positions_with(&self, leaf: &Leaf) -> &[usize] {
        match leaf {
            Leaf::Exact(hash) => self.exact.get(hash).map_or(&[], Vec::as_slice),
            Leaf::Near { path, number } => match self.near.get(path) {
                Some(numbers) => numbers.positions_near(*number, self.tolerance),
                None => &[],
            },
        }
    }
}

/// For each item of either list, the items of the other list that are worth comparing with it.
pub(super) struct Candidates<'a> {
    want: &'a [Value],
    got: &'a [Value],
    rule: ItemRule,
    /// The position of a wanted item, by the hash of the whole item.
    wanted_by_hash: HashMap<u64, usize>,
    /// The position of a given item, by the hash of the whole item.
    given_by_hash: HashMap<u64, usize>,
    /// The key of each wanted item: the one of its leaves that the fewest given items have.
    keys: Vec<Option<Leaf>>,
    /// The positions of the wanted items that have no leaf, and so may match anything.
    keyless: Vec<usize>,
    wanted_by_key: LeafIndex,
    given_by_leaf: LeafIndex,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(want: &'a [Value], got: &'a [Value], rule: ItemRule) -> Self {
        let tolerance = rule.tolerance.unwrap_or(0.0);
        let given_leaves = got.iter().enumerate().flat_map(|(position, item)| {
            rule.leaves(item).into_iter().map(move |leaf| (leaf, position))
        });
        let given_by_leaf = LeafIndex::new(given_leaves, tolerance);

        let rarest_leaf = |item: &Value| {
            rule.leaves(item)
                .into_iter()
                .min_by_key(|leaf| given_by_leaf.positions_with(leaf).len())
        };
        let keys: Vec<Option<Leaf>> = want.iter().map(rarest_leaf).collect();
        let keyed = keys.iter().enumerate().filter_map(|(position, &key)| Some((key?, position)));

        Self {
            want,
            got,
            rule,
            wanted_by_hash: positions_by_hash(want, rule),
            given_by_hash: positions_by_hash(got, rule),
            keyless: (0..keys.len()).filter(|position| keys[*position].is_none()).collect(),
            wanted_by_key: LeafIndex::new(keyed, tolerance),
            given_by_leaf,
            keys,
        }
    }

    /// Offers `fits` the position of each given item that could match the wanted item at `wanted`,
    /// until `fits` accepts one. Returns whether it did.
    pub(super) fn any_for_wanted(
        &self,
        wanted: usize,
        mut fits: impl FnMut(usize) -> bool,
    ) -> bool {
        // An equal item usually fits, and this finds it at once even if no scalar in it is rare.
        let equal = self.given_by_hash.get(&self.rule.hash(&self.want[wanted]));
        if equal.is_some_and(|given| fits(*given)) {
            return true;
        }

        match &self.keys[wanted] {
            Some(key) => self.given_by_leaf.positions_with(key).iter().copied().any(fits),
            None => rotated_range(wanted, self.got.len()).any(fits),
        }
    }

    /// Offers `fits` the position of each wanted item that the given item at `given` could match,
    /// until `fits` accepts one. Returns whether it did.
    pub(super) fn any_for_given(&self, given: usize, mut fits: impl FnMut(usize) -> bool) -> bool {
        let leaves = self.rule.leaves(&self.got[given]);

        let equal = self.wanted_by_hash.get(&self.rule.hash(&self.got[given]));
        let keyed = leaves.iter().flat_map(|leaf| self.wanted_by_key.positions_with(leaf));
        let keyless = rotated_range(given, self.keyless.len()).map(|index| &self.keyless[index]);
        equal.into_iter().chain(keyed).chain(keyless).any(|wanted| fits(*wanted))
    }
}

fn positions_by_hash(items: &[Value], rule: ItemRule) -> HashMap<u64, usize> {
    items.iter().enumerate().map(|(position, item)| (rule.hash(item), position)).collect()
}

/// The numbers below `count`, starting at `first` and wrapping round. Answers tend to come in the
/// wanted order, so an item's own position is the best place to start a search.
fn rotated_range(first: usize, count: usize) -> impl Iterator<Item = usize> {
    (first..count).chain(0..first.min(count))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::json;

    /// The given items that are offered for the first wanted item, if none of them fits.
    fn offered(check: &Check, want: &str, got: &str) -> Vec<usize> {
        let want = json(want);
        let got = json(got);
        let rule = ItemRule::new(check, check.items);
        let candidates = Candidates::new(want.one_or_many(), got.one_or_many(), rule);

        let mut offered = Vec::new();
        candidates.any_for_wanted(0, |given| {
            offered.push(given);
            false
        });
        offered
    }

    fn with_items(items: Compare) -> Check {
        Check { items, ..Check::default() }
    }

    fn with_tolerance(tolerance: f64) -> Check {
        Check { tolerance: Some(tolerance), ..Check::default() }
    }

    #[test]
    fn only_items_with_the_rarest_scalar_are_offered() {
        let subset = with_items(Compare::Subset);
        let got = r#"[{"a": 1, "b": 1}, {"a": 1, "b": 2, "c": 0}, {"a": 1, "c": 2}]"#;
        assert_eq!(offered(&subset, r#"[{"a": 1, "b": 2}]"#, got), [1]);
        assert_eq!(offered(&subset, "[[1, 2]]", "[[2, 1], [1, 2, 3]]"), [1]);
        assert!(offered(&subset, "[1]", "[1.0000000000000000001]").is_empty());
        assert!(offered(&Check::default(), r#"[{"a": 1}]"#, got).is_empty());
    }

    #[test]
    fn an_equal_item_is_offered_first_and_a_pattern_is_offered_all() {
        assert_eq!(offered(&with_items(Compare::Pattern), r#"["b"]"#, r#"["a", "b"]"#), [1, 0, 1]);
        assert_eq!(rotated_range(2, 4).collect::<Vec<_>>(), [2, 3, 0, 1]);
    }

    #[test]
    fn only_numbers_near_the_tolerance_are_offered() {
        let got = "[9, 10.5, 9.49, 9.5, 10.51, 0]";
        assert_eq!(offered(&with_tolerance(0.5), "[10]", got), [3, 1]);
    }

    #[test]
    fn rounding_to_floats_loses_no_candidate() {
        for (tolerance, want, got) in [
            (0.1, "0.7", "0.8"),
            (0.1, "0.8", "0.7"),
            (0.1, "1000000.2", "1000000.3"),
            (0.1, "1000000.3", "1000000.2"),
            (0.7, "0.1", "0.8"),
            (1e-17, "1.000000000000000111", "1.000000000000000112"),
            (0.0, "1e-400", "2e-400"),
            (0.1, "1e400", "2e400"),
        ] {
            assert_eq!(offered(&with_tolerance(tolerance), want, got), [0], "{want} {got}");
        }
    }
}
