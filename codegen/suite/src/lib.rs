//! Reads a conformance suite: its config, its files, its cases and its schemas.
//!
//! This is the part of conformkit that is needed both at build time
//! and at run time. Depend on `conformkit` and `conformkit-codegen` rather than on this crate.

pub mod cases;
pub mod config;
mod discovery;
mod document;
#[rustfmt::skip]
mod error_codes;
pub mod exact;
pub mod files;
mod filter;
#[cfg(feature = "gherkin")]
mod gherkin;
pub mod integrity;
pub mod levels;
pub mod limits;
mod pointer;
pub mod presets;
mod problem;
pub mod registry;
pub mod schemas;
mod suite;
mod yaml;

pub use discovery::find as find_files;
pub use document::Document;
pub use error_codes::ErrorCode;
pub use filter::{CasePath, Filter, Segment};
pub use pointer::{Pointer, Template};
pub use problem::{Problem, Problems, Result, counted, visible};
pub use suite::{CONFIG_FILE, Description, FileSummary, FixtureFile, LoadedFile, Suite, Tier};

/// The source of [`exact`], file by file, for crates that are generated to stand alone.
pub const EXACT_SOURCES: &[(&str, &str)] = &[
    ("convert.rs", include_str!("exact/convert.rs")),
    ("mod.rs", include_str!("exact/mod.rs")),
    ("number.rs", include_str!("exact/number.rs")),
    ("parse.rs", include_str!("exact/parse.rs")),
    ("schema.rs", include_str!("exact/schema.rs")),
    ("serde_impls.rs", include_str!("exact/serde_impls.rs")),
    ("value.rs", include_str!("exact/value.rs")),
];
