//! From the IR to source, in one language each.

mod python;
pub(crate) mod rust;
mod typescript;

use conformkit_suite::config::Language;
use conformkit_suite::exact::Value;
use conformkit_suite::files::GENERATED_MARKER;
use conformkit_suite::scan::registry::Registry;
use conformkit_suite::visible;
pub(crate) use python::PACKAGE_FILE;
use typescript::Flavour;

use crate::identifiers::{Scope, camel};
use crate::ir::{Ir, Notes};

/// Each file's path within the folder of its language, and its text.
pub(crate) type Files = Vec<(String, String)>;

/// The folder of a suite's modules of types, within that of a language.
pub(crate) const TYPES_FOLDER: &str = "types";

/// What an implementation is told of a suite, besides its types.
pub(crate) struct SuiteFacts<'a> {
    pub version: &'a str,
    pub registry: Option<&'a Registry>,
}

/// A module for each schema and, for a `suite`, all that an adapter needs.
pub(crate) fn files(language: Language, ir: &Ir, suite: Option<&SuiteFacts<'_>>) -> Files {
    match language {
        Language::TypeScript => typescript::files(ir, suite, Flavour::TypeScript),
        Language::JavaScript => typescript::files(ir, suite, Flavour::JavaScript),
        Language::Python => python::files(ir, suite),
    }
}

/// The extension of a module of types.
pub(crate) fn extension(language: Language) -> &'static str {
    match language {
        Language::TypeScript => "ts",
        Language::JavaScript => "mts",
        Language::Python => "py",
    }
}

/// Those [`files`] of a suite that are not among its modules of types.
pub(crate) fn interface_files(language: Language) -> &'static [&'static str] {
    match language {
        Language::TypeScript => &["implementation.ts", "kinds.ts"],
        Language::JavaScript => &["implementation.mjs", "implementation.d.mts", "kinds.d.mts"],
        Language::Python => &[PACKAGE_FILE, "_serve.py", "kinds.py"],
    }
}

/// An adapter that declines every case. It is beside `folder`, which has the [`files`] of a suite,
/// and each method has what `remark` says of its kind.
pub(crate) fn stub(
    language: Language,
    ir: &Ir,
    folder: &str,
    remark: &dyn Fn(&str) -> String,
) -> String {
    match language {
        Language::Python => python::stub(ir, folder, remark),
        Language::TypeScript | Language::JavaScript => typescript::stub(ir, folder, remark),
    }
}

fn header(comment: &str) -> String {
    format!("{comment} {GENERATED_MARKER}. Do not edit: change the source and regenerate.\n")
}

/// A literal that JavaScript and Python both read as `text`.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The lines of `text`, with nothing in them that could end a comment's line or hide its text.
fn plain_lines(text: &str) -> Vec<String> {
    text.trim().lines().map(|line| visible(line.replace('\t', "    ").trim_end())).collect()
}

fn description_lines(notes: &Notes) -> Vec<String> {
    plain_lines(notes.description.as_deref().unwrap_or_default())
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
