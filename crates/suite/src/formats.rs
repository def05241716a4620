//! From a file to a [`Document`], with one module for each format. All else works on the document
//! without knowing which format it came from.

mod bytes;
mod json_lines;
mod loaders;
mod loose_text;
#[cfg_attr(not(feature = "suites"), path = "formats/no_optional.rs")]
pub mod optional;
mod printed;
mod text;
mod toml;

use std::path::Path;

pub(crate) use loose_text::LooseText;

use crate::config::{DataOptions, Format, Kind, Syntax};
use crate::exact::Value;
use crate::limits::{MAX_COPIED_BYTES, MAX_TEXT_BYTES, MAX_VALUES};
use crate::{Document, ErrorCode, Problem, Problems, files};

/// After so many faults in one file, the rest of it is not read.
const MAX_LOST: usize = 100;

/// A file, read.
pub struct Contents {
    /// What it holds.
    pub document: Document,
    /// A digest of all that the document was made from.
    pub digest: String,
    /// What is wrong with parts of the file, which the document then lacks.
    pub lost: Problems,
    /// Of a text file, what is in no value and is not set aside.
    pub(crate) loose_text: Option<LooseText>,
}

impl Contents {
    pub(crate) fn whole(document: Document, source: impl AsRef<[u8]>) -> Self {
        Self {
            document,
            digest: files::digest(source),
            lost: Problems::default(),
            loose_text: None,
        }
    }
}

/// The items of a format that is a list, as they are read.
#[derive(Default)]
struct Items {
    items: Vec<(Value, u32)>,
    values: usize,
    /// The bytes in the names of their fields. A header gives the same names to every row.
    name_bytes: usize,
    lost: Problems,
}

impl Items {
    fn push(&mut self, item: Value, line: u32) -> Result<(), Problem> {
        self.values += count_values(&item);
        refuse_too_many(self.values).map_err(|problem| problem.on_line(line))?;
        self.name_bytes +=
            item.as_object().into_iter().flatten().map(|(name, _)| name.len()).sum::<usize>();
        if self.name_bytes > MAX_COPIED_BYTES {
            let limit = MAX_COPIED_BYTES >> 20;
            let message =
                format!("the names of the fields of all cases are past the limit of {limit} MiB");
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }
        self.items.push((item, line));
        Ok(())
    }

    fn is_hopeless(&self) -> bool {
        self.lost.0.len() >= MAX_LOST
    }

    fn into_contents(self, source: &str) -> Contents {
        Contents { lost: self.lost, ..Contents::whole(Document::of_items(self.items), source) }
    }
}

fn refuse_too_many(values: usize) -> Result<(), Problem> {
    if values > MAX_VALUES {
        return Err(ErrorCode::LimitExceeded
            .because(format!("there are more values than the limit of {MAX_VALUES}")));
    }
    Ok(())
}

fn count_values(value: &Value) -> usize {
    1 + value.child_values().map(count_values).sum::<usize>()
}

/// Reads the file at `path` within the suite at `root`. Problems may lack the file's name.
pub(crate) fn read(kind: &Kind, root: &Path, path: &str) -> Result<Contents, Problem> {
    let file = root.join(path);
    match &kind.format {
        Format::Data(None, options) if Syntax::by_extension(path).is_none() => {
            let read = read_data(&file, Syntax::Json, options);
            read.map_err(|problem| {
                problem.within("with no `format` in its table, it is read as JSON")
            })
        }
        Format::Data(_, options) => {
            read_data(&file, kind.format.syntax_of(path).unwrap_or(Syntax::Json), options)
        }
        Format::Bytes(_) => bytes::read(root, path, kind.sidecar_of(path)),
        Format::Text(patterns) => text::read(&files::read_text_keeping_cr(&file)?, patterns, kind),
        Format::Loader(loader) => loaders::read(loader, path),
        Format::Gherkin(vocabulary) => optional::read_gherkin(&file, vocabulary),
    }
}

/// Reads a file of data. Problems may lack its name.
pub fn read_data(file: &Path, syntax: Syntax, options: &DataOptions) -> Result<Contents, Problem> {
    let parsed = |text: String, parse: fn(&str) -> Result<Document, Problem>| {
        Ok(Contents::whole(parse(&text)?, text))
    };
    match syntax {
        Syntax::Json => {
            parsed(files::read_text(file)?, |text| Document::parse_fixture(text, false))
        }
        Syntax::Yaml => parsed(files::read_text(file)?, |text| Document::parse_fixture(text, true)),
        Syntax::Toml => parsed(files::read_text_within(file, MAX_TEXT_BYTES)?, toml::read),
        Syntax::JsonLines => json_lines::read(&files::read_text(file)?),
        Syntax::Jsonc => optional::read_jsonc(file),
        Syntax::Csv => optional::read_csv(file, options),
        Syntax::Xml => optional::read_xml(file, options),
    }
}
