//! The Rust types that the settings put in place of generated ones.

use std::collections::BTreeMap;

use conformkit_suite::{Problems, Result};
use quote::ToTokens;

use super::rust_type::RustType;
use crate::ir::Mark;
use crate::settings::Settings;

pub(super) struct Replacements {
    pub marked: BTreeMap<Mark, RustType>,
    /// For an integer whose bounds ask for no particular type.
    pub integer: RustType,
}

impl Replacements {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let (keys, mut problems, mut marked) =
            (&settings.keys, Problems::default(), BTreeMap::new());
        let places =
            keys.replace.iter().map(|(key, text)| (Mark::Subschema(key.clone()), key, text));
        let formats = keys.formats.iter().map(|(key, text)| (Mark::Format(key.clone()), key, text));
        for (mark, key, text) in places.chain(formats) {
            match syn::parse_str::<syn::TypePath>(text) {
                Ok(path) => drop(
                    marked.insert(mark, RustType::of_path(&path.to_token_stream().to_string())),
                ),
                Err(_) => problems.push(settings.problem(
                    key,
                    format!("is given {text:?}, which is not the path of a Rust type"),
                )),
            }
        }
        let integer = RustType::of_path(keys.integer.as_deref().unwrap_or("i128"));
        if !matches!(integer, RustType::Integer(_) | RustType::Number) {
            let message = "must be a primitive type such as \"i64\", or \"exact::Number\"";
            problems.push(settings.problem("integer", message));
        }
        problems.or(Self { marked, integer })
    }
}
