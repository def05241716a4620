//! The backends, each of which turns the IR into source in one language.
//!
//! `rust` works from the IR's types and their shapes. The `languages`, TypeScript and Python, work
//! from its declarations and their forms. The comment of each says where to change what it writes.

#[cfg_attr(not(feature = "languages"), path = "backends/no_languages.rs")]
pub(crate) mod languages;
pub(crate) mod rust;

use conformkit_suite::config::Language;
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::scan::Suite;
use conformkit_suite::scan::registry::Registry;

use crate::identifiers::{Scope, camel};

/// Each file's path within the folder of its language, and its text.
pub(crate) type Files = Vec<(String, String)>;

/// The folder that has a suite's modules of types, within the folder of a language.
pub(crate) const TYPES_FOLDER: &str = "types";

/// The file that makes a folder a Python package.
pub(crate) const PACKAGE_FILE: &str = "__init__.py";

/// The title of an error code names it only if it has at most this many words.
const MAX_WORDS_IN_A_TITLE: usize = 6;

/// What an implementation is told of a suite, besides its types.
pub(crate) struct SuiteFacts<'a> {
    pub version: &'a str,
    pub registry: Option<&'a Registry>,
}

impl<'a> SuiteFacts<'a> {
    pub(crate) fn of(suite: &'a Suite, version: &'a str) -> Self {
        Self { version, registry: generated_registry(suite) }
    }
}

/// The error codes that become an `ErrorCode`. Only a suite with its own manifest has that enum.
pub(crate) fn generated_registry(suite: &Suite) -> Option<&Registry> {
    suite.registry.as_ref().filter(|_| suite.keeps_own_manifest())
}

/// The extension of a module of types.
pub(crate) fn extension(language: Language) -> &'static str {
    match language {
        Language::TypeScript => "ts",
        Language::JavaScript => "mts",
        Language::Python => "py",
    }
}

/// The files that an adapter imports, besides the modules of types.
pub(crate) fn interface_files(language: Language) -> &'static [&'static str] {
    match language {
        Language::TypeScript => &["implementation.ts", "kinds.ts"],
        Language::JavaScript => &["implementation.mjs", "implementation.d.mts", "kinds.d.mts"],
        Language::Python => &[PACKAGE_FILE, "_serve.py", "kinds.py"],
    }
}

/// The first line of a generated file. `comment` is what starts a comment in its language.
fn header(comment: &str) -> String {
    format!("{comment} {GENERATED_MARKER}. Do not edit: change the source and regenerate.\n")
}

/// The `UpperCamelCase` name of each error code: its title if that is short, and else the code.
pub(crate) fn error_code_names(registry: &Registry) -> Vec<String> {
    let mut scope = Scope::reserving(&["ALL"]);
    let mut names = Vec::new();
    for entry in &registry.entries {
        let words = entry.title.split_whitespace().count();
        if (1..=MAX_WORDS_IN_A_TITLE).contains(&words)
            && let Some(name) = scope.take(&camel(&entry.title))
        {
            names.push(name);
        } else {
            names.push(scope.take_numbered(&camel(&entry.code)));
        }
    }
    names
}
