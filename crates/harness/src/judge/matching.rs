//! Finds which items of two lists could match, so that comparing them in any order does not take
//! the product of their lengths.
//!
//! Under the rules `exact`, `subset` and `top-subset`, every scalar in a wanted item must be at the
//! same place in the item that matches it. So a wanted item is looked up by its rarest scalar.
//! Two things with one hash are only compared in vain.

use std::collections::HashMap;

use conformkit_suite::config::{Check, Compare};
use conformkit_suite::files::quick_hash;

use super::preparation::in_any_order;
use crate::Value;

/// One scalar in an item.
#[derive(Clone, Copy)]
enum Leaf {
    /// Its place and its value, as one hash.
    Exact(u64),
    /// The hash of its place, and a number that may be off by the tolerance.
    Near(u64, f64),
}

/// The positions of items, by leaves that they have.
struct Index {
    exact: HashMap<u64, Vec<usize>>,
    /// For each place: the numbers in ascending order, and the position that each is from.
    near: HashMap<u64, (Vec<f64>, Vec<usize>)>,
    tolerance: f64,
}

impl Index {
    fn new(leaves: impl Iterator<Item = (Leaf, usize)>, tolerance: f64) -> Self {
        let (mut exact, mut near) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (leaf, position) in leaves {
            match leaf {
                Leaf::Exact(hash) => exact.entry(hash).or_default().push(position),
                Leaf::Near(place, number) => {
                    near.entry(place).or_default().push((number, position))
                }
            }
        }
        let sorted = |(place, mut numbers): (u64, Vec<(f64, usize)>)| {
            numbers.sort_by(|one, other| one.0.total_cmp(&other.0));
            (place, numbers.into_iter().unzip())
        };
        Self { exact, near: near.into_iter().map(sorted).collect(), tolerance }
    }

    fn with(&self, leaf: &Leaf) -> &[usize] {
        match leaf {
            Leaf::Exact(hash) => self.exact.get(hash).map_or(&[], Vec::as_slice),
            Leaf::Near(place, number) => {
                let Some((numbers, positions)) = self.near.get(place) else { return &[] };
                // Wide enough for all that rounding to `f64` has moved.
                let reach = self.tolerance
                    + 4.0 * f64::EPSILON * (number.abs() + self.tolerance)
                    + f64::MIN_POSITIVE;
                let start = numbers.partition_point(|other| *other < number - reach);
                &positions[start..numbers.partition_point(|other| *other <= number + reach)]
            }
        }
    }
}

/// For each item of either list, the items of the other that are worth comparing it with.
pub(super) struct Candidates<'a> {
    want: &'a [Value],
    got: &'a [Value],
    /// The position of each wanted item, and of each given one, by its hash.
    whole: [HashMap<u64, usize>; 2],
    reading: Reading,
    /// The rarest leaf of each wanted item, if it has any.
    keys: Vec<Option<Leaf>>,
    /// The positions of those that have none.
    keyless: Vec<usize>,
    wanted_by_key: Index,
    got_by_leaf: Index,
}

/// How items are taken apart.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    rule: Compare,
    tolerance: Option<f64>,
    ignores_order: bool,
}

impl Reading {
    /// For items that are compared by `rule`, with the options of `check`.
    pub(super) fn of(check: &Check, rule: Compare) -> Self {
        Self { rule, tolerance: check.tolerance, ignores_order: check.ignore_order }
    }

    /// Whether two items can match only if they have the same [`Reading::hash`].
    pub(super) fn needs_equal_items(self) -> bool {
        self.rule == Compare::Exact && self.tolerance.is_none()
    }

    /// A hash that equal items share.
    pub(super) fn hash(self, item: &Value) -> u64 {
        quick_hash(if self.ignores_order { in_any_order(item) } else { item.canonical() })
    }

    fn leaves(self, item: &Value) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        if self.needs_equal_items() {
            leaves.push(Leaf::Exact(self.hash(item)));
        } else if matches!(self.rule, Compare::Exact | Compare::Subset | Compare::TopSubset) {
            self.gather(item, 0, &mut leaves);
        }
        leaves
    }

    fn gather(self, value: &Value, place: u64, leaves: &mut Vec<Leaf>) {
        match value {
            // Where the order is ignored, all items of a list are at one place.
            Value::Array(items) if self.ignores_order => {
                items.iter().for_each(|item| self.gather(item, quick_hash(place), leaves));
            }
            Value::Array(_) | Value::Object(_) => {
                for (token, child) in value.children() {
                    self.gather(child, quick_hash((place, token)), leaves);
                }
            }
            Value::Number(number) if self.tolerance.is_some() => {
                leaves.push(Leaf::Near(place, number.as_f64().clamp(f64::MIN, f64::MAX)));
            }
            scalar => leaves.push(Leaf::Exact(quick_hash((place, scalar.canonical())))),
        }
    }
}

impl<'a> Candidates<'a> {
    pub(super) fn new(want: &'a [Value], got: &'a [Value], reading: Reading) -> Self {
        let distance = reading.tolerance.unwrap_or(0.0);
        let leaves_of_got = got.iter().enumerate().flat_map(|(position, item)| {
            reading.leaves(item).into_iter().map(move |leaf| (leaf, position))
        });
        let got_by_leaf = Index::new(leaves_of_got, distance);
        let rarest = |item: &Value| {
            reading.leaves(item).into_iter().min_by_key(|leaf| got_by_leaf.with(leaf).len())
        };
        let keys = Vec::from_iter(want.iter().map(rarest));
        let keyed = keys.iter().zip(0..).filter_map(|(key, position)| Some(((*key)?, position)));
        let by_hash =
            |items: &[Value]| items.iter().map(|item| reading.hash(item)).zip(0..).collect();
        Self {
            want,
            whole: [want, got].map(by_hash),
            got,
            reading,
            keyless: (0..keys.len()).filter(|position| keys[*position].is_none()).collect(),
            wanted_by_key: Index::new(keyed, distance),
            got_by_leaf,
            keys,
        }
    }

    /// Whether `fits` holds for the position of any given item that the wanted one could match.
    pub(super) fn any_for_wanted(
        &self,
        position: usize,
        mut fits: impl FnMut(usize) -> bool,
    ) -> bool {
        // An equal item mostly fits, and is found at once even if none of its scalars is rare.
        if self.whole[1]
            .get(&self.reading.hash(&self.want[position]))
            .is_some_and(|equal| fits(*equal))
        {
            return true;
        }
        match &self.keys[position] {
            Some(key) => self.got_by_leaf.with(key).iter().copied().any(fits),
            None => starting_at(position, self.got.len()).any(&mut fits),
        }
    }

    /// Whether `fits` holds for the position of any wanted item that the given one could match.
    pub(super) fn any_for_got(&self, position: usize, mut fits: impl FnMut(usize) -> bool) -> bool {
        let leaves = self.reading.leaves(&self.got[position]);
        let keyed = leaves.iter().flat_map(|leaf| self.wanted_by_key.with(leaf));
        let keyless = starting_at(position, self.keyless.len()).map(|at| &self.keyless[at]);
        let equal = self.whole[0].get(&self.reading.hash(&self.got[position]));
        equal.into_iter().chain(keyed).chain(keyless).any(|wanted| fits(*wanted))
    }
}

/// The numbers below `count`, starting at `first`, as answers tend to come in the wanted order.
fn starting_at(first: usize, count: usize) -> impl Iterator<Item = usize> {
    (first..count).chain(0..first.min(count))
}
