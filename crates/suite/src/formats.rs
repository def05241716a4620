//! Parses a fixture file into a [`Document`], with one module for each format. All later code works
//! on that document, without knowing which format it came from.
//!
//! # Adding a format
//!
//! Most formats are just another way to write data, like TOML or CSV. Such a format is a
//! [`Syntax`], and the config's `cases`, `input` and `check` work on it as they do on JSON. To add
//! one:
//!
//! 1. Write a module in `formats/` that parses the text, which `files::read_text` gives.
//!    - If each item is one line, copy `json_lines.rs`. Its `ListBuilder` applies the limits, and
//!      gives all values of an item one line.
//!    - Otherwise copy `toml.rs`, which gives `Document::with_lines` the line of each value: the
//!      root first, and each list or object before its contents.
//!    - A list of objects needs no `cases` in the config, and a member `name` names each case.
//!    - Never drop any text in silence. Fail, as for a repeated key, or put a problem in
//!      [`Contents::lost`]. Problems need a line, but no file name.
//! 2. Add a variant to [`Syntax`] in `config/format.rs`, and its extensions to
//!    [`Syntax::by_extension`]. Call the new module from [`read_data`] below. `init` and the search
//!    for misnamed files then read these extensions too, so list the settings files of tools that
//!    have them in `FILES_OF_TOOLS`, in the program's `tools/init/data_files.rs`.
//! 3. Add the word for `format = "..."` to the enum `Format` in `config/written.rs`. The compiler
//!    then shows where `config/format.rs` turns that word into the syntax. Run `cargo codegen` to
//!    update the config's JSON Schema, and describe the format in `docs/config.md`.
//! 4. If every value of the format is text, say so in [`Format::properties`]. Such a field
//!    then is a `String` in generated code, where the config names the format. If the format has
//!    keys of its own, add them in `config/written.rs`, have `config/format.rs` refuse them for
//!    other formats, pass them in [`DataOptions`], and name the syntax in `Format::reads_like`.
//! 5. If the parser needs another crate, put it in `formats/optional/` behind the feature `suites`.
//!    Give it a function in both `optional.rs` and `no_optional.rs`, and list the syntax in
//!    `Format::needs_more_crates`.
//! 6. Test the parser in its module. In `tests/end_to_end`, add a small suite to `slips.rs`, and
//!    one to `FORMATS` and `random` in `fates/suites.rs`. Those tests damage it in many ways, to
//!    see that no damage passes unnoticed.
//!
//! A format in which the config's `cases` does not say where the cases are, like `text` or `gherkin`, is a variant of
//! [`Format`] instead of a syntax. It is called from `read` below, and has an arm in
//! [`Format::properties`].
//!
//! Only this file and `config/format.rs` may name a variant of [`Format`]. If other code must treat
//! a format differently, add a field to the format's properties, or to the `Relations` of its
//! document.

mod bytes;
mod json_lines;
mod list_builder;
mod loaders;
mod loose_text;
#[cfg_attr(not(feature = "suites"), path = "formats/no_optional.rs")]
pub mod optional;
mod stated_lines;
mod text;
mod toml;

use std::path::Path;

use list_builder::ListBuilder;
pub(crate) use loose_text::LooseText;

use crate::config::{DataOptions, Format, Kind, Syntax};
use crate::limits::{MAX_TEXT_BYTES, MAX_VALUES};
use crate::{Document, ErrorCode, Problem, Problems, files};

/// After this many parts of one file could not be read, the rest of it is given up.
const MAX_LOST: usize = 100;

/// The result of parsing one file.
pub struct Contents {
    /// The values that the file holds.
    pub document: Document,
    /// A digest of all that the document was made from.
    pub digest: String,
    /// A problem for each part of the file that could not be read, and that the document lacks.
    pub lost: Problems,
    /// For a text file, the text that is in no value and is no comment.
    pub(crate) loose_text: Option<LooseText>,
}

impl Contents {
    /// The contents of a file of which nothing was lost. The digest is taken of `source`.
    pub(crate) fn whole(document: Document, source: impl AsRef<[u8]>) -> Self {
        Self {
            document,
            digest: files::digest(source),
            lost: Problems::default(),
            loose_text: None,
        }
    }
}

/// Parses the file at `path` within the suite at `root`, in the format of `kind`. Problems may lack
/// the file's name.
pub(crate) fn read(kind: &Kind, root: &Path, path: &str) -> Result<Contents, Problem> {
    let file = root.join(path);
    match &kind.format {
        Format::Data(configured, options) => {
            match configured.or_else(|| Syntax::by_extension(path)) {
                Some(syntax) => read_data(&file, syntax, options),
                None => read_data(&file, Syntax::Json, options).map_err(|problem| {
                    problem.within("with no `format` in its table, it is read as JSON")
                }),
            }
        }
        Format::Bytes(_) => bytes::read(root, path, kind.sidecar_of(path)),
        Format::Text(patterns) => text::read(&files::read_text_keeping_cr(&file)?, patterns, kind),
        Format::Loader(loader) => loaders::read(loader, path),
        Format::Gherkin(vocabulary) => optional::read_gherkin(&file, vocabulary),
    }
}

/// Parses `file` as data in this `syntax`. Problems may lack the file's name.
pub fn read_data(file: &Path, syntax: Syntax, options: &DataOptions) -> Result<Contents, Problem> {
    match syntax {
        Syntax::Json | Syntax::Yaml => {
            let text = files::read_text(file)?;
            let is_yaml = syntax == Syntax::Yaml;
            Ok(Contents::whole(Document::parse_fixture(&text, is_yaml)?, text))
        }
        Syntax::Toml => {
            let text = files::read_text_within(file, MAX_TEXT_BYTES)?;
            Ok(Contents::whole(toml::read(&text)?, text))
        }
        Syntax::JsonLines => json_lines::read(&files::read_text(file)?),
        Syntax::Jsonc => optional::read_jsonc(file),
        Syntax::Csv => optional::read_csv(file, options),
        Syntax::Xml => optional::read_xml(file, options),
    }
}

/// Fails if a document of `count` values would be past the limit.
fn refuse_too_many_values(count: usize) -> Result<(), Problem> {
    if count > MAX_VALUES {
        let message = format!("there are more values than the limit of {MAX_VALUES}");
        return Err(ErrorCode::LimitExceeded.because(message));
    }
    Ok(())
}
