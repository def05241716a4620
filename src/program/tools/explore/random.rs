//! Random choices that are the same on every machine, given the same random seed.
//!
//! Every call advances the generator, even if there is nothing to choose from. So adding, removing
//! or reordering a call anywhere changes all the inputs that a seed gives from there on.

use conformkit_schemas::samples::{below, pick};
use fastrand::Rng;

/// The source of all random choices of a search.
pub(super) struct Random(Rng);

impl Random {
    pub(super) fn with_seed(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// The underlying generator, for code that draws from it directly.
    pub(super) fn rng(&mut self) -> &mut Rng {
        &mut self.0
    }

    /// A number in `0..end`, or 0 if that range is empty.
    pub(super) fn below(&mut self, end: usize) -> usize {
        below(&mut self.0, end)
    }

    /// Like [`Self::below`], but never above 31, and most often much smaller.
    pub(super) fn small_below(&mut self, end: usize) -> usize {
        let limit = self.one_of(&[2, 4, 8, 16, 32]);
        self.below(end.min(limit))
    }

    /// True with a `chance` in a hundred.
    pub(super) fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// True with a chance of one in `count`.
    pub(super) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// One of `items`, unless there are none.
    pub(super) fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        pick(&mut self.0, items)
    }

    /// One of `options`, which must not be empty.
    pub(super) fn one_of<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// One of `options`, each as likely as the weight beside it. Some weight must be above zero.
    pub(super) fn weighted<T: Copy>(&mut self, options: &[(usize, T)]) -> T {
        let index = self.weighted_index(options.iter().map(|(weight, _)| *weight));
        options[index].1
    }

    /// An index into `weights`, each as likely as its weight. If no weight is above zero, the
    /// result is the index just past the end.
    pub(super) fn weighted_index(&mut self, weights: impl Iterator<Item = usize> + Clone) -> usize {
        let mut remaining = self.below(weights.clone().sum());
        let mut index = 0;
        for weight in weights {
            if remaining < weight {
                break;
            }
            remaining -= weight;
            index += 1;
        }
        index
    }
}
