//! The two ways to put cases to an implementation: typed tests, and adapters.

#[cfg(feature = "cli")]
pub mod adapters;
pub mod in_process;
mod last_words;
#[cfg(feature = "cli")]
pub mod selection;
pub mod serving;
pub mod typed;
