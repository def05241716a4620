//! Generates exact Rust types, a test per fixture file and a drift check from a conformance suite.
//!
//! ```no_run
//! // in the `main` of build.rs
//! conformkit_codegen::build("conformance");
//! ```
//!
//! Run `conformkit generate` once, and put `conformkit::tests!(MyImplementation);` in a test file.
//! [`Generator`] has the options.

// Schemas become source in two steps. `lower` turns them into the IR, a model of the types that
// is the same for every language, and `backends` turns the IR into source.
//
// - To change which type a schema gets, or its name, start at `lower.rs`.
// - To add a method to every generated Rust type, edit `backends/rust/common.rs`.
// - To add a method to the traits that an implementation has, edit `backends/rust/traits.rs`.
//
// Each module may use only those declared before it.
mod identifiers;

mod ir;

mod settings;

mod lower;

mod backends;

mod drift;

mod artefacts;

mod types_crate;

mod plan;

mod rendering;

mod generator;

mod test_list;

mod build_script;

mod standalone;

pub use generator::Generator;

/// What the `conformkit` program needs of this crate. It may change without notice.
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
