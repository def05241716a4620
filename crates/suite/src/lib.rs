//! Reads a conformance suite: its config, its files and its cases.
//!
//! This is the part of conformkit that is needed both at build time
//! and at run time. Depend on `conformkit` and `conformkit-codegen` rather than on this crate.

// Each of these may use those before it, and none after it.
#[rustfmt::skip]
mod error_codes;

mod problem;

mod causes;

pub mod limits;

pub mod files;

pub mod spelling;

pub mod odd;

pub mod patterns;

pub mod process;

mod toml_size;

mod pointer;

mod fields;

mod document;

pub mod fates;

mod template;

mod jsonpath;

pub mod config;

pub mod formats;

pub mod cases;

pub mod scan;

pub use conformkit_exact as exact;
pub use document::{Document, TEXT, sample};
pub use error_codes::ErrorCode;
pub use fields::{Fields, Held, PerField};
pub use jsonpath::{CasePath, Filter, Segment, ValueLocation, step_to};
pub use pointer::{EACH, Pointer};
pub use problem::{Problem, Problems, Result, counted, escaped, visible};
pub use template::{FileName, Template};

/// A suite's folder, unless another is named.
pub const USUAL_SUITE: &str = "conformance";

/// The environment variable that narrows typed tests to the case with this id.
pub const CASE_VARIABLE: &str = "CONFORMKIT_CASE";

/// The environment variable that has typed tests bring their baseline up to date.
pub const UPDATE_VARIABLE: &str = "CONFORMKIT_UPDATE";

/// The baseline of the implementation called `name`, where that of one with no name is `usual`.
pub fn named_baseline(usual: &std::path::Path, name: &str) -> std::path::PathBuf {
    usual.with_extension(format!("{name}.toml"))
}
