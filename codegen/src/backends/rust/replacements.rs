//! The Rust types that the settings put in place of generated ones.

use std::collections::BTreeMap;

use conformkit_suite::{Problem, Problems, Result};
use quote::ToTokens;

use super::rust_type::RustType;
use crate::ir::Mark;
use crate::settings::Settings;

/// The settings' `[replace]`, `[formats]` and `integer`, parsed as Rust types.
pub(super) struct Replacements {
    pub marked: BTreeMap<Mark, RustType>,
    /// The type of an integer whose bounds call for no particular type.
    pub integer: RustType,
}

/// Parses the `text` that the settings give to `key`.
pub(super) fn parse_type_path(
    settings: &Settings,
    key: &str,
    text: &str,
) -> Result<syn::TypePath, Problem> {
    syn::parse_str(text).map_err(|_| {
        settings.problem(key, format!("is given {text:?}, which is not the path of a Rust type"))
    })
}

impl Replacements {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let keys = &settings.keys;
        let mut problems = Problems::default();

        let mut marked = BTreeMap::new();
        let places =
            keys.replace.iter().map(|(key, text)| (Mark::Subschema(key.clone()), key, text));
        let formats = keys.formats.iter().map(|(key, text)| (Mark::Format(key.clone()), key, text));
        for (mark, key, text) in places.chain(formats) {
            if let Some(path) = problems.absorb(parse_type_path(settings, key, text)) {
                marked.insert(mark, RustType::of_path(&path.to_token_stream().to_string()));
            }
        }

        let integer = RustType::of_path(keys.integer.as_deref().unwrap_or("i128"));
        if !matches!(integer, RustType::Integer(_) | RustType::Number) {
            let message = "must be a primitive type such as \"i64\", or \"exact::Number\"";
            problems.push(settings.problem("integer", message));
        }
        problems.fail_or(Self { marked, integer })
    }
}
