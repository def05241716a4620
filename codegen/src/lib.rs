//! Generates exact Rust types, a test per fixture file and a drift check from a conformance suite.
//!
//! ```no_run
//! // in the `main` of build.rs
//! conformkit_codegen::build("conformance");
//! ```
//!
//! Run `conformkit generate` once, and put `conformkit::tests!(MyImplementation);` in a test file.
//! [`Generator`] has the options.

mod artefacts;
mod build_script;
mod changes;
mod emit;
mod generator;
mod identifiers;
mod kinds;
mod lock;
mod model;
mod rendering;
mod shape;
mod standalone;

pub use generator::Generator;

/// For the `conformkit` program. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::artefacts::Artefacts;
    pub use crate::generator::{Plan, error_codes_file};
    pub use crate::standalone::TypesCrate;
}

/// Checks for drift and generates the types and tests of the suite in `folder`. For `build.rs`.
pub fn build(folder: impl Into<std::path::PathBuf>) {
    Generator::suite(folder).build();
}
