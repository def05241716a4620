//! What in an input is likely to cause a disagreement: a trait that it keeps when it is shrunk, and
//! with which that disagreement is far more common than without.

use foldhash::HashMap;

use super::traits::Trait;

/// The inputs whose traits are counted.
const MAX_COUNTED: usize = 40_000;
/// A trait tells if it makes a split this many times as common,
const LIFT: f64 = 6.0;
/// or as common as this.
const LIKELY: f64 = 0.5;
/// Of so many of the best traits, each pair is tried too.
const PAIRED: usize = 10;

/// The traits of some inputs, and what became of each.
#[derive(Default)]
pub(super) struct Statistics {
    /// For each input, the hash of its split, or `None` if there was agreement.
    splits: Vec<Option<u64>>,
    /// The inputs that have each trait.
    having: HashMap<Trait, Vec<u32>>,
}

impl Statistics {
    pub(super) fn add(&mut self, traits: &[Trait], split: Option<u64>) {
        if self.splits.len() < MAX_COUNTED {
            for found in traits {
                self.having.entry(*found).or_default().push(self.splits.len() as u32);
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
