//! Typed fixtures, generated tests and a runner for language-neutral conformance suites.
//!
//! One rule governs it all: a green run means every case was found, was judged, and held.
//!
//! With `conformkit_codegen::build("conformance")` in `build.rs`, [`tests!`] gives a `#[test]` per
//! fixture file, and a trait to implement with one method per kind of fixture. Each method
//! returns a [`Reply`]. The types of conformkit's own files are in [`types`].

// Without the command line, what only it calls is left unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

extern crate self as conformkit;

// Each of these may use those before it, and none after it.
mod reply;

mod judge;

#[cfg(feature = "suites")]
use conformkit_suite::process;

mod dialects;

mod ledger;

#[cfg(feature = "cli")]
mod report;

mod drivers;

mod tools;

#[cfg(feature = "cli")]
mod cli;

#[doc(inline)]
pub use conformkit_suite::exact::{Map, Number, Value};
#[doc(inline)]
pub use conformkit_suite::{ErrorCode, Problem, Problems};
pub use reply::{Bytes, Refusal, Reply};
pub use tools::model::{ModelCheck, ModelSummary};
#[doc(inline)]
pub use types::hello::Root as Hello;

// Generated code that users have committed names these.
#[doc(hidden)]
pub use conformkit_suite::exact;
#[doc(hidden)]
pub use drivers::in_process::Driver;
pub use drivers::serving::serve;
#[doc(hidden)]
pub use reply::Answer;
#[doc(hidden)]
pub use types::report::Outcome;

/// For generated code, the program and conformkit's own tests. It changes without notice.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "cli")]
    pub use crate::cli::main;
    pub use crate::dialects::conduct;
    pub use crate::drivers::typed::{Cache, Subject, TestedSuite};
    pub use crate::judge::{Conversation, Failure, Verdict, differences, holds, judge};
    pub use crate::ledger::{Baseline, Ledger, Mode};
}

generated!(
    /// The types of conformkit's own formats, generated from the schemas in `schema/`.
    ///
    /// ```
    /// let text = r#"{"manifestFormat": "1.1", "suiteVersion": "2.0.0", "files": []}"#;
    /// let manifest: conformkit::types::manifest::Root = serde_json::from_str(text)?;
    /// assert_eq!(manifest.suite_version, "2.0.0");
    /// # Ok::<(), serde_json::Error>(())
    /// ```
    pub mod types
);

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
