//! Finds which items of two lists could match, so that comparing them in any order does not take
//! the product of their lengths.
//!
//! Under the rules `exact`, `subset` and `top-subset`, every scalar in a wanted item must be at the
//! same place in the item that matches it. So a wanted item is looked up by its rarest scalar.

use std::collections::HashMap;

use conformkit_suite::config::Compare;
use conformkit_suite::exact::escape_token;

use crate::Value;

/// One scalar in an item.
#[derive(Clone)]
enum Leaf {
    /// Its place and its value, as one text.
    Exact(String),
    /// Its place, and a number that may be off by the tolerance.
    Near(String, f64),
}

/// The positions of items, by leaves that they have.
struct Index {
    exact: HashMap<String, Vec<usize>>,
    /// For each place: the numbers in ascending order, and the position that each is from.
    near: HashMap<String, (Vec<f64>, Vec<usize>)>,
    tolerance: f64,
}

impl Index {
    fn new(leaves: impl Iterator<Item = (Leaf, usize)>, tolerance: f64) -> Self {
        let (mut exact, mut near) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (leaf, position) in leaves {
            match leaf {
                Leaf::Exact(text) => exact.entry(text).or_default().push(position),
                Leaf::Near(place, number) => {
                    near.entry(place).or_default().push((number, position))
                }
            }
        }
        let sorted = |(place, mut numbers): (String, Vec<(f64, usize)>)| {
            numbers.sort_by(|one, other| one.0.total_cmp(&other.0));
            (place, numbers.into_iter().unzip())
        };
        Self { exact, near: near.into_iter().map(sorted).collect(), tolerance }
    }

    fn with(&self, leaf: &Leaf) -> &[usize] {
        match leaf {
            Leaf::Exact(text) => self.exact.get(text).map_or(&[], Vec::as_slice),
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
    got: &'a [Value],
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
struct Reading {
    rule: Compare,
    tolerance: Option<f64>,
}

impl Reading {
    fn leaves(self, item: &Value) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        if matches!(self.rule, Compare::Exact | Compare::Subset | Compare::TopSubset) {
            self.gather(item, String::new(), &mut leaves);
        }
        leaves
    }

    fn gather(self, value: &Value, place: String, leaves: &mut Vec<Leaf>) {
        match value {
            Value::Array(_) | Value::Object(_) => {
                for (token, child) in value.children() {
                    self.gather(child, format!("{place}/{}", escape_token(&token)), leaves);
                }
            }
            Value::Number(number) if self.tolerance.is_some() => {
                leaves.push(Leaf::Near(place, number.as_f64().clamp(f64::MIN, f64::MAX)));
            }
            scalar => leaves.push(Leaf::Exact(format!("{place}={}", scalar.canonical()))),
        }
    }
}

impl<'a> Candidates<'a> {
    pub(super) fn new(
        want: &[Value],
        got: &'a [Value],
        rule: Compare,
        tolerance: Option<f64>,
    ) -> Self {
        let (reading, distance) = (Reading { rule, tolerance }, tolerance.unwrap_or(0.0));
        let leaves_of_got = got.iter().enumerate().flat_map(|(position, item)| {
            reading.leaves(item).into_iter().map(move |leaf| (leaf, position))
        });
        let got_by_leaf = Index::new(leaves_of_got, distance);
        let rarest = |item: &Value| {
            reading.leaves(item).into_iter().min_by_key(|leaf| got_by_leaf.with(leaf).len())
        };
        let keys = Vec::from_iter(want.iter().map(rarest));
        let keyed =
            keys.iter().zip(0..).filter_map(|(key, position)| Some((key.clone()?, position)));
        Self {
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
        keyed.chain(keyless).any(|wanted| fits(*wanted))
    }
}

/// The numbers below `count`, starting at `first`, as answers tend to come in the wanted order.
fn starting_at(first: usize, count: usize) -> impl Iterator<Item = usize> {
    (first..count).chain(0..first.min(count))
}
