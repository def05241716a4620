//! Typed fixtures, generated tests and a runner for language-neutral conformance suites.
//!
//! One rule governs it all: a green run means every case was found, was judged, and held.
//!
//! With `conformkit_codegen::build("conformance")` in `build.rs`, [`tests!`] gives a `#[test]` per
//! fixture file, and a trait to implement with one method per kind of fixture. Each method
//! returns a [`Reply`]. The types of conformkit's own files are in [`types`].

// Each of these modules may use those before it, and none after it.
mod model;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod program;

#[doc(inline)]
pub use conformkit_harness::drivers::serving::serve;
/// The types of conformkit's own formats, generated from the schemas in `schema/`.
///
/// ```
/// let text = r#"{"manifestFormat": "1.1", "suiteVersion": "2.0.0", "files": []}"#;
/// let manifest: conformkit::types::manifest::Root = serde_json::from_str(text)?;
/// assert_eq!(manifest.suite_version, "2.0.0");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[doc(inline)]
pub use conformkit_harness::types;
#[doc(inline)]
pub use conformkit_harness::{Hello, Refusal, Reply};
#[doc(inline)]
pub use conformkit_suite::exact::{Bytes, Map, Number, Value};
#[doc(inline)]
pub use conformkit_suite::{ErrorCode, Problem, Problems};
pub use model::{ModelCheck, ModelSummary};

// Generated code names `Driver` and `exact`. The program and its tests name the other two.
#[doc(hidden)]
pub use conformkit_harness::drivers::in_process::Driver;
#[doc(hidden)]
pub use conformkit_harness::{Answer, Outcome, exact};

/// For generated code and conformkit's own tests. It changes without notice.
#[doc(hidden)]
pub mod internal {
    use std::path::Path;

    pub use conformkit_harness::dialects::conduct;
    pub use conformkit_harness::drivers::typed::{Cache, Subject, TestedSuite};
    pub use conformkit_harness::judge::{
        Conversation, Failure, Verdict, differences, holds, judge,
    };
    pub use conformkit_harness::ledger::{Baseline, Ledger, Mode};
    use conformkit_schemas::ValidatedSuite;
    use conformkit_suite::Result;
    use conformkit_suite::config::Description;
    use conformkit_suite::scan::Suite;

    /// Opens a suite for typed tests, which hold it to its schemas.
    pub fn open_suite(folder: &Path, description: &Description) -> Result<Suite> {
        ValidatedSuite::open(folder, description).map(ValidatedSuite::into_suite)
    }
}

/// Declares the module that `build.rs` generated: `conformkit::generated!(pub mod fixtures);`.
///
/// [`tests!`] does this itself. Use it where the types or the trait are needed outside a test.
#[macro_export]
macro_rules! generated {
    ($(#[$attribute:meta])* $visibility:vis mod $name:ident) => {
        $(#[$attribute])*
        $visibility mod $name {
            include!(concat!(env!("OUT_DIR"), "/conformkit/", stringify!($name), ".rs"));
        }
    };
}

/// Declares the module `fixtures`, a test per fixture file, and the test `suite_integrity`.
///
/// The argument is an expression that makes the implementation. It is evaluated for each file, and
/// again after a panic. If the generated module is already in scope, name it as a second argument:
/// `conformkit::tests!(Engine::new(), fixtures);`.
///
/// Several implementations each get a name, a module of tests and a baseline:
/// `conformkit::tests!(fast: Fast, safe: Safe::new());`, or `tests!(fixtures => fast: Fast)`.
#[macro_export]
macro_rules! tests {
    ($($name:ident: $implementation:expr),+ $(,)?) => {
        $crate::generated!(#[doc = "The types and the traits of the suite."] pub mod fixtures);
        $crate::tests!(fixtures => $($name: $implementation),+);
    };
    ($fixtures:ident => $($name:ident: $implementation:expr),+ $(,)?) => {$(
        mod $name {
            use super::*;

            $crate::tests!(@ $fixtures, Some(stringify!($name)), $implementation);
            include!(concat!(env!("OUT_DIR"), "/conformkit/", stringify!($fixtures), "_named_tests.rs"));
            __conformkit_named_tests!($name);
        }
    )+};
    (@ $fixtures:ident, $name:expr, $implementation:expr) => {
        #[allow(clippy::redundant_closure)]
        static __CONFORMKIT_SUBJECT: $crate::internal::Subject = $crate::internal::Subject::new(
            &$fixtures::SUITE,
            $name,
            || ::std::boxed::Box::new($fixtures::driver($implementation)),
        );

        #[allow(dead_code)]
        fn __conformkit_test(path: &str, case: ::std::option::Option<&str>) -> ::std::process::ExitCode {
            __CONFORMKIT_SUBJECT.test(path, case)
        }

        #[test]
        fn suite_integrity() -> ::std::process::ExitCode {
            __CONFORMKIT_SUBJECT.test_integrity()
        }
    };
    ($implementation:expr $(,)?) => {
        $crate::generated!(#[doc = "The types and the traits of the suite."] pub mod fixtures);
        $crate::tests!($implementation, fixtures);
    };
    ($implementation:expr, $fixtures:ident $(,)?) => {
        $crate::tests!(@ $fixtures, None, $implementation);
        include!(concat!(env!("OUT_DIR"), "/conformkit/", stringify!($fixtures), "_tests.rs"));
    };
}
