//! Takes the place of `optional.rs` when the feature `suites` is off. It has the same functions,
//! and each of them fails with advice.

use std::path::Path;

use super::Contents;
use crate::config::{DataOptions, Vocabulary};
use crate::{ErrorCode, Problem};

fn needs_the_feature() -> Result<Contents, Problem> {
    Err(ErrorCode::UnusableConfig
        .because("reading it needs the `suites` feature of both conformkit and conformkit-codegen"))
}

pub(super) fn read_csv(_: &Path, _: &DataOptions) -> Result<Contents, Problem> {
    needs_the_feature()
}

pub(super) fn read_gherkin(_: &Path, _: &Vocabulary) -> Result<Contents, Problem> {
    needs_the_feature()
}

pub(super) fn read_jsonc(_: &Path) -> Result<Contents, Problem> {
    needs_the_feature()
}

pub(super) fn read_xml(_: &Path, _: &DataOptions) -> Result<Contents, Problem> {
    needs_the_feature()
}
