//! Makes values from schemas and from other values: random ones, ones at each limit, and smaller ones.

mod mutations;
mod patterns;
mod sampler;
mod shrinking;
pub mod tokens;
mod walker;
mod witness;

pub use mutations::{Mutation, Replacement, Tried, mutations, replacements};
pub use sampler::Sampler;
pub use shrinking::{Candidate, Shrinker, shrunk};
pub use walker::Walker;
pub use witness::newly_rejected;

/// One of `items`, unless there are none. A seed gives the same choice on every machine.
pub fn pick<'a, T>(random: &mut fastrand::Rng, items: &'a [T]) -> Option<&'a T> {
    items.get(below(random, items.len()))
}

/// A number in `0..end`, or 0 if that range is empty. Unlike `Rng::usize`, this gives the same
/// numbers on 32-bit and 64-bit machines.
pub fn below(random: &mut fastrand::Rng, end: usize) -> usize {
    random.u64(..end.max(1) as u64) as usize
}
