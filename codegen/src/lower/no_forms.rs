//! Stands in for `forms` without the feature `languages`, since Rust needs no forms.

use super::shaper::Shaper;
use crate::ir::{Declaration, Ir, TypeId};

pub(super) fn declarations(_: &mut Shaper, _: &Ir, _: &[TypeId]) -> Vec<Declaration> {
    Vec::new()
}
