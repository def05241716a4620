//! Generates exact Rust types, a test per fixture file and a drift check from a conformance suite.
//!
//! ```no_run
//! // in the `main` of build.rs
//! conformkit_codegen::build("conformance");
//! ```
//!
//! Run `conformkit generate` once, and put `conformkit::tests!(MyImplementation);` in a test file.
//! [`Generator`] has the options.

// Each of these may use those before it, and none after it.
mod identifiers;

mod ir;

mod settings;

mod lower;

mod backends;

mod drift;

mod artefacts;

mod plan;

mod rendering;

mod generator;

mod test_list;

mod build_script;

mod standalone;

pub use generator::Generator;

/// For the `conformkit` program. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::artefacts::Artefacts;
    pub use crate::generator::error_codes_file;
    pub use crate::lower::input_schemas;
    pub use crate::plan::Plan;
    pub use crate::standalone::TypesCrate;
}

/// Checks for drift and generates the types and tests of the suite in `folder`. For `build.rs`.
pub fn build(folder: impl Into<std::path::PathBuf>) {
    Generator::suite(folder).build();
}
