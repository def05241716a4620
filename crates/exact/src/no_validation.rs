//! Stands in for the module `validation` when the feature `validate` is off. A document is then read
//! by its shape alone, and whatever needs the validator fails.

use super::{Error, Json, Result, SubschemaRef};

/// Has the methods of the real `Validators`, and holds nothing.
pub(super) struct Validators;

fn needs_the_feature() -> Error {
    Error::new("this needs the feature `validate`")
}

impl Validators {
    pub(super) const fn new(_: &'static [(&'static str, &'static str)], _: bool) -> Self {
        Self
    }

    pub(super) fn check_before_reading(&self, _: SubschemaRef, _: Json<'_>) -> Result<()> {
        Ok(())
    }

    pub(super) fn validate(&self, _: SubschemaRef, _: Json<'_>) -> Result<()> {
        Err(needs_the_feature())
    }

    pub(super) fn accepts(&self, _: SubschemaRef, _: Json<'_>) -> Result<bool> {
        Err(needs_the_feature())
    }
}
