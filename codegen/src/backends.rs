//! From the IR to source, in one language each.

#[cfg_attr(not(feature = "languages"), path = "backends/no_languages.rs")]
pub(crate) mod languages;
pub(crate) mod rust;

use conformkit_suite::config::Language;
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::scan::registry::Registry;

use crate::identifiers::{Scope, camel};

/// Each file's path within the folder of its language, and its text.
pub(crate) type Files = Vec<(String, String)>;

/// The folder of a suite's modules of types, within that of a language.
pub(crate) const TYPES_FOLDER: &str = "types";

/// The file that makes a folder a Python package.
pub(crate) const PACKAGE_FILE: &str = "__init__.py";

/// What an implementation is told of a suite, besides its types.
pub(crate) struct SuiteFacts<'a> {
    pub version: &'a str,
    pub registry: Option<&'a Registry>,
}

/// The extension of a module of types.
pub(crate) fn extension(language: Language) -> &'static str {
    match language {
        Language::TypeScript => "ts",
        Language::JavaScript => "mts",
        Language::Python => "py",
    }
}

/// Those files of a suite that are not among its modules of types.
pub(crate) fn interface_files(language: Language) -> &'static [&'static str] {
    match language {
        Language::TypeScript => &["implementation.ts", "kinds.ts"],
        Language::JavaScript => &["implementation.mjs", "implementation.d.mts", "kinds.d.mts"],
        Language::Python => &[PACKAGE_FILE, "_serve.py", "kinds.py"],
    }
}

fn header(comment: &str) -> String {
    format!("{comment} {GENERATED_MARKER}. Do not edit: change the source and regenerate.\n")
}

/// The `UpperCamelCase` name of each error code: its title if that is short, and else the code.
fn error_code_names(registry: &Registry) -> Vec<String> {
    let mut scope = Scope::reserving(&["ALL"]);
    let names = registry.entries.iter().map(|entry| {
        let is_short = (1..=6).contains(&entry.title.split_whitespace().count());
        let by_title = is_short.then(|| scope.take(&camel(&entry.title))).flatten();
        by_title.unwrap_or_else(|| scope.take_numbered(&camel(&entry.code)))
    });
    names.collect()
}
