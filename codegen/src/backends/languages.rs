//! The backends for the languages besides Rust, which need the feature `languages`.
//!
//! In each, `types` writes a module of types, `interface` writes what an adapter imports, and the
//! handwritten `runtime` file, which is copied into the output, has the loop behind `serve`.

mod python;
mod typescript;

use conformkit_suite::config::Language;
use conformkit_suite::exact::Value;
use conformkit_suite::visible;
use typescript::Flavour;

use super::{Files, SuiteFacts};
use crate::ir::{Ir, Notes};

/// A module for each schema and, for a `suite`, all that an adapter needs.
pub(crate) fn files(language: Language, ir: &Ir, suite: Option<&SuiteFacts<'_>>) -> Files {
    match language {
        Language::TypeScript => typescript::files(ir, suite, Flavour::TypeScript),
        Language::JavaScript => typescript::files(ir, suite, Flavour::JavaScript),
        Language::Python => python::files(ir, suite),
    }
}

/// An adapter that declines every case. It is to be saved beside `folder`, which has the [`files`]
/// of a suite. `remark` gives the comment in each kind's method.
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
