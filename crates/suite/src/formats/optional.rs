//! The formats that need more crates, and so are behind the feature `suites`. Each function here
//! has a stand-in of the same signature in `no_optional.rs`.

mod csv;
pub mod gherkin;
mod jsonc;
mod xml;

use std::path::Path;

use super::Contents;
use crate::config::{DataOptions, Vocabulary};
use crate::limits::MAX_TEXT_BYTES;
use crate::{Problem, files};

pub(super) fn read_csv(file: &Path, options: &DataOptions) -> Result<Contents, Problem> {
    // A line break in a quoted cell is data, so only a byte order mark is removed.
    let text = files::read_verbatim(file)?;
    csv::read(text.strip_prefix('\u{feff}').unwrap_or(&text), options)
}

pub(super) fn read_gherkin(file: &Path, vocabulary: &Vocabulary) -> Result<Contents, Problem> {
    gherkin::read(&files::read_text_within(file, MAX_TEXT_BYTES)?, vocabulary)
}

pub(super) fn read_jsonc(file: &Path) -> Result<Contents, Problem> {
    let text = files::read_text(file)?;
    Ok(Contents::whole(jsonc::read(&text)?, text))
}

pub(super) fn read_xml(file: &Path, options: &DataOptions) -> Result<Contents, Problem> {
    xml::read(&files::read_bytes_within(file, MAX_TEXT_BYTES)?, &options.markup)
}
