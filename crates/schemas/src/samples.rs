//! Values that are made from schemas and from other values: at random, at each limit, and smaller.

mod mutations;
mod patterns;
mod sampler;
mod shrinking;
pub mod tokens;
mod walker;
mod witness;

pub use mutations::{Mutation, Tried, mutations, other_values};
pub use sampler::Sampler;
pub use shrinking::{Candidate, Shrinker, shrunk};
pub use walker::Walker;
pub use witness::newly_rejected;

/// One of `items`, if there are any. It is the same on every machine.
pub fn pick<'a, T>(random: &mut fastrand::Rng, items: &'a [T]) -> Option<&'a T> {
    items.get(below(random, items.len()))
}

/// A number from 0 up to and without `end`, or 0. Unlike `Rng::usize`, it is the same on every machine.
pub fn below(random: &mut fastrand::Rng, end: usize) -> usize {
    random.u64(..end.max(1) as u64) as usize
}
