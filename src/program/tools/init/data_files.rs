//! Reads the files of a folder that may be fixtures written as data.

use std::path::Path;

use conformkit_suite::config::{DataOptions, Syntax};
use conformkit_suite::scan::declares_a_draft;
use conformkit_suite::{Document, formats};

use super::file_patterns::{extension_of, name_of};
use super::words;
use crate::Value;

/// What package managers and compilers keep beside a suite.
const FILES_OF_TOOLS: &str = "package.json package-lock.json tsconfig.json composer.json \
                              pnpm-lock.yaml Cargo.toml pyproject.toml";
/// A schema has one of these at its top level. That tells it from a fixture with a `$schema`.
const SCHEMA_KEYWORDS: &str = "type properties items $ref $defs definitions oneOf anyOf allOf";

/// What a file turns out to be.
pub enum Reading {
    /// Data, with the delimiter if it is CSV that needs one stated.
    Data(Box<Document>, Option<char>),
    /// It is named as data, and cannot be parsed.
    Unreadable,
    /// A schema, or the settings of a tool.
    Machinery,
    /// Anything else.
    Other,
}

/// Reads the file at `path` within `folder`.
pub fn read(folder: &Path, path: &str) -> Reading {
    let file = folder.join(path);
    let syntax = Syntax::by_extension(path);
    let attempts: &[(Syntax, char)] = match syntax {
        Some(Syntax::Csv) => &[(Syntax::Csv, ','), (Syntax::Csv, ';'), (Syntax::Csv, '\t')],
        None if extension_of(path).eq_ignore_ascii_case(".tsv") => &[(Syntax::Csv, '\t')],
        // As in a config, any other extension is read as JSON.
        other => &[(other.unwrap_or(Syntax::Json), ',')],
    };

    let attempt = |&(syntax, delimiter): &(Syntax, char)| {
        let options = DataOptions { delimiter: delimiter as u8, ..DataOptions::default() };
        Some((formats::read_data(&file, syntax, &options).ok()?.document, delimiter))
    };
    match attempts.iter().find_map(attempt) {
        Some((document, _)) if is_machinery(path, &document.value) => Reading::Machinery,
        Some((document, delimiter)) => {
            Reading::Data(Box::new(document), Some(delimiter).filter(|&delimiter| delimiter != ','))
        }
        None if is_of_a_tool(path) => Reading::Machinery,
        None if syntax.is_some() => Reading::Unreadable,
        None => Reading::Other,
    }
}

/// Whether `path` is named like the settings of a tool.
pub fn is_of_a_tool(path: &str) -> bool {
    words::is_among(name_of(path), FILES_OF_TOOLS)
}

/// Whether `file` is a schema or a tool's settings. A file that lists cases is neither.
fn is_machinery(path: &str, file: &Value) -> bool {
    let Some(members) = file.as_object() else { return false };
    let has_keywords = members.keys().any(|name| words::is_among(name, SCHEMA_KEYWORDS));
    let has_cases = members.keys().any(|name| name == "tests" || name == "cases");
    let is_schema = has_keywords && (declares_a_draft(file) || path.ends_with(".schema.json"));
    !has_cases && (is_schema || is_of_a_tool(path))
}

/// Whether `file` is of the form `{schema, version, cases}`.
pub fn is_envelope(file: &Value) -> bool {
    ["schema", "version", "cases"].iter().all(|member| file.get(member).is_some())
}
