//! Stands in for the languages besides Rust without the feature `languages`. Only the program asks
//! for those, and it has that feature.

use conformkit_suite::config::Language;

use super::{Files, SuiteFacts};
use crate::ir::Ir;

pub(crate) fn files(_: Language, _: &Ir, _: Option<&SuiteFacts<'_>>) -> Files {
    Files::new()
}

pub(crate) fn stub(_: Language, _: &Ir, _: &str, _: &dyn Fn(&str) -> String) -> String {
    String::new()
}
