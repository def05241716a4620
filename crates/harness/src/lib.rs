//! All that a test of conformkit runs: the judge, the baseline, the ledger and the typed driver.
//!
//! Depend on `conformkit` rather than on this crate.

// Generated types name `exact` by that crate's path.
extern crate self as conformkit;

// Each of these may use those before it, and none after it.
/// The types of conformkit's own formats, which `cargo codegen` generates from `schema/`.
#[rustfmt::skip]
pub mod types;

mod reply;

pub mod judge;

pub mod dialects;

pub mod ledger;

pub mod drivers;

pub use conformkit_exact as exact;
use conformkit_exact::{Map, Number, Value};
use conformkit_suite::{ErrorCode, Problem, Problems};
pub use reply::{Answer, Bytes, Refusal, Reply, refuse_slips};
pub use types::hello::Root as Hello;
pub use types::report::Outcome;
