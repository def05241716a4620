//! Stands in for the other languages when the feature `languages` is off. Only the program asks
//! for them, and it turns that feature on.

use conformkit_suite::config::Language;

use super::{Files, SuiteFacts};
use crate::ir::Ir;

pub(crate) fn files(_: Language, _: &Ir, _: Option<&SuiteFacts<'_>>) -> Files {
    Files::new()
}

pub(crate) fn stub(_: Language, _: &Ir, _: &str, _: &dyn Fn(&str) -> String) -> String {
    String::new()
}
