//! Reads a conformance suite: its config, its files, its cases and its schemas.
//!
//! This is the part of conformkit that is needed both at build time
//! and at run time. Depend on `conformkit` and `conformkit-codegen` rather than on this crate.

// Each of these may use those before it, and none after it.
pub mod exact;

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

pub mod schemas;

pub mod samples;

pub mod config;

pub mod formats;

pub mod cases;

pub mod scan;

pub use document::{Document, TEXT, sample};
pub use error_codes::ErrorCode;
pub use fields::{Fields, Held, PerField};
pub use jsonpath::{CasePath, Filter, Place, Segment, step_to};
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

/// The source of [`exact`], file by file, for crates that are generated to stand alone.
pub const EXACT_SOURCES: &[(&str, &str)] = &[
    ("blame.rs", include_str!("exact/blame.rs")),
    ("decimal.rs", include_str!("exact/decimal.rs")),
    ("deserialize.rs", include_str!("exact/deserialize.rs")),
    ("error.rs", include_str!("exact/error.rs")),
    ("keywords.rs", include_str!("exact/keywords.rs")),
    ("mod.rs", include_str!("exact/mod.rs")),
    ("number.rs", include_str!("exact/number.rs")),
    ("parse.rs", include_str!("exact/parse.rs")),
    ("read.rs", include_str!("exact/read.rs")),
    ("representation.rs", include_str!("exact/representation.rs")),
    ("schema.rs", include_str!("exact/schema.rs")),
    ("serialize.rs", include_str!("exact/serialize.rs")),
    ("tape.rs", include_str!("exact/tape.rs")),
    ("validator.rs", include_str!("exact/validator.rs")),
    ("value.rs", include_str!("exact/value.rs")),
    ("variants.rs", include_str!("exact/variants.rs")),
];
