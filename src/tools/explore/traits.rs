//! What in an input is likely to cause a disagreement: a trait that it keeps when it is shrunk, and
//! with which that disagreement is far more common than without.

use std::collections::HashMap;

use conformkit_suite::files::quick_hash;
use conformkit_suite::samples::tokens::{self, Class};

use crate::Value;

/// The inputs of a kind whose traits are counted.
const MAX_COUNTED: usize = 20_000;
/// A trait tells if it makes a split this many times as common,
const LIFT: f64 = 8.0;
/// or as common as this.
const LIKELY: f64 = 0.8;
/// Of so many of the best traits, each pair is tried too.
const PAIRED: usize = 10;

/// A hash of something that a field has, such as a token, two tokens in a row, or a negative number.
pub(super) type Trait = u64;

/// Sorted. A larger or odder value has all the traits of a smaller one, so that shrinking adds few.
pub(super) fn of(input: &Value) -> Vec<Trait> {
    let mut found = Vec::new();
    for (name, field) in input.children() {
        let name = quick_hash(name);
        add_value(field, &mut |what| found.push(what ^ name));
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn add_value(value: &Value, add: &mut impl FnMut(Trait)) {
    add(quick_hash(value.type_name()));
    let count = match value {
        Value::String(text) => return add_text(text, add),
        Value::Number(number) => {
            return add_number(number.as_f64(), number.is_written_as_integer(), add);
        }
        Value::Bool(flag) => return add(quick_hash(flag)),
        Value::Null => return,
        _ => value.children().count(),
    };
    let is_unsorted = value.as_object().is_some_and(|members| !members.keys().is_sorted());
    let sizes = [count == 0, count > 1, count > 2, count > 10, is_unsorted].into_iter().enumerate();
    sizes.filter(|(_, holds)| *holds).for_each(|size| add(quick_hash((value.type_name(), size))));
    value.as_object().into_iter().flatten().for_each(|(name, _)| add_text(name, add));
    value.children().for_each(|(_, child)| add_value(child, add));
}

fn add_number(number: f64, is_integer: bool, add: &mut impl FnMut(Trait)) {
    let sizes =
        [2.0, 10.0, 100.0, 1e3, 65_535.0, 2e9, 1e12, 9e15].map(|limit| number.abs() >= limit);
    let all = [number.is_sign_negative(), number == 0.0, !is_integer]
        .into_iter()
        .chain(sizes)
        .enumerate();
    all.filter(|(_, holds)| *holds).for_each(|what| add(quick_hash(what)));
}

fn add_text(text: &str, add: &mut impl FnMut(Trait)) {
    let mut before = "";
    for token in tokens::split(text).chain([""]) {
        let general = match Class::of(token) {
            Class::Word => "word",
            Class::Digits => "digits",
            Class::Mark if token.len() > 1 => "not ASCII",
            Class::Mark if token.starts_with(|it: char| it.is_control()) => "control",
            Class::Mark => token,
        };
        add(quick_hash((before, general)));
        add(quick_hash(general));
        match Class::of(token) {
            Class::Digits => add_number(
                token.parse().unwrap_or(0.0),
                !token.starts_with('0') || token == "0",
                add,
            ),
            // A single letter is what shrinking leaves of any name.
            Class::Word if token.len() == 1 => {}
            _ => add(quick_hash(token)),
        }
        if token.len() == 4 && general == "not ASCII"
            || token.contains(|it: char| it.is_ascii_uppercase())
        {
            add(quick_hash((general, "odd")));
        }
        before = general;
    }
}

/// The traits of some inputs of one kind, and what became of each.
#[derive(Default)]
pub(super) struct Statistics {
    /// For each input, the hash of its split, or `None` if there was agreement.
    splits: Vec<Option<u64>>,
    /// The inputs that have each trait.
    having: HashMap<Trait, Vec<u32>>,
}

impl Statistics {
    pub(super) fn add(&mut self, input: &Value, split: Option<u64>) {
        if self.splits.len() < MAX_COUNTED {
            for found in of(input) {
                self.having.entry(found).or_default().push(self.splits.len() as u32);
            }
            self.splits.push(split);
        }
    }

    /// How many of `inputs` have `split`, and which share that is of those that could have had it.
    fn share(&self, inputs: impl Iterator<Item = u32>, split: u64) -> (usize, f64) {
        let (mut with, mut without) = (0, 0);
        for input in inputs {
            match self.splits[input as usize] {
                Some(own) => with += usize::from(own == split),
                None => without += 1,
            }
        }
        // A trait that is seen once or twice shows nothing.
        (with, with as f64 / (with + without + 1) as f64)
    }

    /// Those of the `traits` of a shrunk input that other inputs with its cause are taken to have:
    /// the telling one or pair that explains the most, or else all of them.
    pub(super) fn telling(&self, traits: &[Trait], split: u64) -> Vec<Trait> {
        let having = |found: &Trait| self.having.get(found).map_or(&[][..], Vec::as_slice);
        let needed = LIKELY.min(LIFT * self.share(0..self.splits.len() as u32, split).1);
        let mut singles = Vec::from_iter(
            traits.iter().map(|it| (vec![*it], self.share(having(it).iter().copied(), split))),
        );
        singles.sort_by(|(_, one), (_, other)| other.1.total_cmp(&one.1));
        let best_of = |options: &[(Vec<Trait>, (usize, f64))]| {
            let telling =
                options.iter().filter(|(_, (count, share))| *count >= 2 && *share >= needed);
            telling
                .max_by(|(_, one), (_, other)| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)))
                .map(|(traits, _)| traits.clone())
        };
        let pairs = || {
            let best = Vec::from_iter(singles.iter().take(PAIRED).map(|(traits, _)| traits[0]));
            let mut pairs = Vec::new();
            for (index, one) in best.iter().enumerate() {
                for other in &best[..index] {
                    let both = having(one)
                        .iter()
                        .copied()
                        .filter(|input| having(other).binary_search(input).is_ok());
                    pairs.push((vec![*one, *other], self.share(both, split)));
                }
            }
            pairs
        };
        best_of(&singles).or_else(|| best_of(&pairs())).unwrap_or_else(|| traits.to_vec())
    }
}
