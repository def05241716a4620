//! Stands in for `forms` without the feature `languages`, as Rust needs none.

use super::shaper::Shaper;
use crate::ir::{Declaration, Ir, TypeId};

pub(super) fn declarations(_: &mut Shaper, _: &Ir, _: &[TypeId]) -> Vec<Declaration> {
    Vec::new()
}
