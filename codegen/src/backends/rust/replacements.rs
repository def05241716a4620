//! The Rust types that the settings put in place of generated ones.

use std::collections::BTreeMap;

use conformkit_suite::{Problems, Result};
use quote::ToTokens;

use crate::ir::Mark;
use crate::settings::Settings;

/// The least and greatest value of the primitive integer type `name`, on any machine.
pub(super) fn integer_range(name: &str) -> Option<(i128, i128)> {
    Some(match name {
        "i8" => (i8::MIN.into(), i8::MAX.into()),
        "i16" => (i16::MIN.into(), i16::MAX.into()),
        "i32" | "isize" => (i32::MIN.into(), i32::MAX.into()),
        "i64" => (i64::MIN.into(), i64::MAX.into()),
        "i128" => (i128::MIN, i128::MAX),
        "u8" => (0, u8::MAX.into()),
        "u16" => (0, u16::MAX.into()),
        "u32" | "usize" => (0, u32::MAX.into()),
        "u64" => (0, u64::MAX.into()),
        _ => return None,
    })
}

/// Each is the text of a Rust type, in one spelling.
pub(super) struct Replacements {
    pub marked: BTreeMap<Mark, String>,
    /// For an integer whose bounds ask for no particular type.
    pub integer: String,
}

impl Replacements {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let (keys, mut problems, mut marked) =
            (&settings.keys, Problems::default(), BTreeMap::new());
        let places = keys.replace.iter().map(|(key, text)| (Mark::Place(key.clone()), key, text));
        let formats = keys.formats.iter().map(|(key, text)| (Mark::Format(key.clone()), key, text));
        for (mark, key, text) in places.chain(formats) {
            match syn::parse_str::<syn::TypePath>(text) {
                Ok(path) => drop(marked.insert(mark, path.to_token_stream().to_string())),
                Err(_) => problems.push(settings.fault(
                    key,
                    format!("is given {text:?}, which is not the path of a Rust type"),
                )),
            }
        }
        let integer = keys.integer.clone().unwrap_or_else(|| "i128".to_owned());
        if integer_range(&integer).is_none() {
            let message = format!("is {integer:?}, and must be a primitive type such as \"i64\"");
            problems.push(settings.fault("integer", message));
        }
        problems.or(Self { marked, integer })
    }
}
