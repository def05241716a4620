//! All that a test of conformkit runs: the judge, the baseline, the ledger and the typed driver.
//!
//! Depend on `conformkit` rather than on this crate.

// The generated `types` refer to `conformkit::exact`, so this crate answers to that name too.
extern crate self as conformkit;

// The modules are in layers: each may use those declared before it, and none after it.
/// The types of conformkit's own formats, which `cargo codegen` generates from `schema/`.
#[rustfmt::skip]
pub mod types;

mod reply;

#[cfg(test)]
mod testing;

pub mod judge;

pub mod dialects;

pub mod ledger;

pub mod drivers;

pub use conformkit_exact as exact;
use conformkit_exact::{Map, Number, Value};
use conformkit_suite::{ErrorCode, Problem, Problems};
pub use reply::{Answer, Refusal, Reply, refuse_slips};
pub use types::hello::Root as Hello;
pub use types::report::Outcome;
