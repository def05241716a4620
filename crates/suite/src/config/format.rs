//! The formats of fixture files: which there are, and which keys of the config belong to each.
//!
//! A format's only job is to turn a file into a [`Document`](crate::Document). Only this file and
//! `formats.rs` may name a variant of [`Format`]. All other code asks a format for its
//! [`Properties`], or for a part such as its vocabulary, and so needs no change for a new format.
//! `formats.rs` says how to add one.

use super::origin::Origin;
use super::tables::KeyLines;
use super::written::{self, CHECK_KEYS, Comments, Fixtures, Role};
use super::{Sidecar, TextPatterns, Vocabulary};
use crate::Problem;
use crate::process::Helper;

/// How a file becomes a document.
#[derive(Debug, PartialEq)]
pub enum Format {
    /// The file is data in this syntax. If none is given, the file's extension decides.
    Data(Option<Syntax>, DataOptions),
    /// The file's bytes are the case, and a sidecar may have the expectation.
    Bytes(Option<Sidecar>),
    /// The file is text, in which regular expressions find the cases.
    Text(Box<TextPatterns>),
    /// The file is Gherkin, and the vocabulary says what each of its steps means.
    Gherkin(Vocabulary),
    /// A program of the suite's reads the file, and prints the document as JSON.
    Loader(Helper),
}

/// What code that works on documents needs to know of the format that made them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Properties {
    /// The author of a file chose the shape of its document, so the file may name its own schema.
    pub has_own_shape: bool,
    /// The document is always a list of cases, so the config's `cases` has nothing to say.
    pub fixes_where_cases_are: bool,
    /// The document is one case, with the fields `path`, `base64` and `text`.
    pub is_bytes: bool,
    /// Each case is a scenario, whose steps are its input and its expectation.
    pub has_scenarios: bool,
    /// Each field of a case is text. It is false if each file's extension decides the format.
    pub has_only_text: bool,
    /// How messages describe where the cases are, if the config's `cases` does not find them.
    pub cases_are_at: Option<&'static str>,
}

/// A way to write data, in which the file's author chooses the shape of the document.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Syntax {
    Json,
    Yaml,
    JsonLines,
    Jsonc,
    Toml,
    Csv,
    Xml,
}

/// The settings that the readers of CSV and XML take from the config.
#[derive(Clone, Debug, PartialEq)]
pub struct DataOptions {
    /// The byte that separates the cells of CSV.
    pub delimiter: u8,
    /// How many columns of CSV the config names. If it names none, the first row has the names.
    pub positions: usize,
    /// The elements of XML whose content is kept as it is written.
    pub markup: Vec<String>,
}

impl Default for DataOptions {
    fn default() -> Self {
        Self { delimiter: b',', positions: 0, markup: Vec::new() }
    }
}

impl Syntax {
    /// The syntax that the extension of `path` stands for, if any.
    pub fn by_extension(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "json" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "jsonl" | "ndjson" => Self::JsonLines,
            "jsonc" => Self::Jsonc,
            "toml" => Self::Toml,
            "csv" => Self::Csv,
            "xml" => Self::Xml,
            _ => return None,
        })
    }
}

impl Format {
    /// Describes the documents that this format makes.
    pub fn properties(&self) -> Properties {
        let none = Properties::default();
        match self {
            Self::Data(Some(Syntax::Csv), _) => {
                Properties { has_own_shape: true, has_only_text: true, ..none }
            }
            Self::Data(..) | Self::Loader(_) => Properties { has_own_shape: true, ..none },
            Self::Bytes(_) => Properties { is_bytes: true, ..none },
            Self::Text(_) => Properties {
                fixes_where_cases_are: true,
                has_only_text: true,
                cases_are_at: Some("a match of `starts`"),
                ..none
            },
            Self::Gherkin(_) => {
                Properties { fixes_where_cases_are: true, has_scenarios: true, ..none }
            }
        }
    }

    /// Whether reading the file at `path` needs the feature `suites`.
    pub(crate) fn needs_more_crates(&self, path: &str) -> bool {
        matches!(self, Self::Gherkin(_))
            || matches!(self.syntax_of(path), Some(Syntax::Csv | Syntax::Jsonc | Syntax::Xml))
    }

    /// The settings for the reader, if this format reads files as data.
    pub(crate) fn data_options(&self) -> Option<&DataOptions> {
        if let Self::Data(_, options) = self { Some(options) } else { None }
    }

    /// How to find the file with an input file's expectation, if this format has such files.
    pub(crate) fn sidecar(&self) -> Option<&Sidecar> {
        if let Self::Bytes(sidecar) = self { sidecar.as_ref() } else { None }
    }

    /// The meanings of the steps, if this format has scenarios.
    pub(crate) fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Self::Gherkin(vocabulary) = self { Some(vocabulary) } else { None }
    }

    /// The program that reads the files, if there is one.
    pub(crate) fn loader(&self) -> Option<&Helper> {
        if let Self::Loader(loader) = self { Some(loader) } else { None }
    }

    /// The syntax of the file at `path`, if it is read as data.
    pub fn syntax_of(&self, path: &str) -> Option<Syntax> {
        let Self::Data(syntax, _) = self else { return None };
        Some(syntax.or_else(|| Syntax::by_extension(path)).unwrap_or(Syntax::Json))
    }

    /// Whether this format and `other` would make the same document of the file at `path`.
    pub(crate) fn reads_like(&self, other: &Self, path: &str) -> bool {
        let (Self::Data(_, options), Self::Data(_, other_options)) = (self, other) else {
            return self == other;
        };
        let syntax = self.syntax_of(path);
        let uses_options = matches!(syntax, Some(Syntax::Csv | Syntax::Xml));
        syntax == other.syntax_of(path) && (!uses_options || options == other_options)
    }

    /// Removes the sidecars' extension from `path`. Returns `None` if `path` lacks that extension.
    pub(crate) fn stem_of_sidecar<'a>(&self, path: &'a str) -> Option<&'a str> {
        let Self::Bytes(Some(Sidecar::Extension(extension))) = self else { return None };
        path.strip_suffix(extension.as_str())?.strip_suffix('.')
    }

    /// Works out the format of `table`, and refuses the keys that this format would ignore.
    pub(super) fn lower(
        table: &Fixtures,
        keys: &KeyLines,
        origin: &Origin<'_>,
    ) -> Result<Self, Problem> {
        refuse_keys_of_other_formats(table, keys)?;

        if let Some(loader) = origin.helper(table, Role::Loader, &table.loader) {
            keys.refuse(&["format"], "with a `loader`")?;
            return Ok(Self::Loader(loader));
        }

        let data = |syntax| Ok(Self::Data(syntax, lower_data_options(table, keys)?));
        let Some(format) = table.format else { return data(None) };
        match format {
            written::Format::Json => data(Some(Syntax::Json)),
            written::Format::Yaml => data(Some(Syntax::Yaml)),
            written::Format::Jsonl => data(Some(Syntax::JsonLines)),
            written::Format::Jsonc => data(Some(Syntax::Jsonc)),
            written::Format::Toml => data(Some(Syntax::Toml)),
            written::Format::Csv => data(Some(Syntax::Csv)),
            written::Format::Xml => data(Some(Syntax::Xml)),
            written::Format::Text => Ok(Self::Text(Box::new(TextPatterns::lower(table, keys)?))),
            written::Format::Bytes => lower_bytes(table, keys),
            written::Format::Gherkin => lower_gherkin(table, keys, origin),
        }
    }
}

/// The keys that only one format takes: that format, its name in the config, and the keys.
const OWN_KEYS: &[(written::Format, &str, &[&str])] = &[
    (written::Format::Bytes, "bytes", &["sidecar"]),
    (written::Format::Gherkin, "gherkin", &["vocabulary", "assertions"]),
    (written::Format::Text, "text", &["starts", "pattern", "context"]),
    (written::Format::Csv, "csv", &["delimiter"]),
];

/// The keys that work only on cases whose fields the suite chose, and so not on scenarios.
const DATA_KEYS: &[&str] = &[
    "carry",
    "inherit",
    "aside",
    "positions",
    "derive",
    "include",
    "envelope",
    "schema",
    "cases",
    "count",
    "defaults",
    "rewrite",
    "input",
    "chunks",
    "judge",
    "judged",
];

fn refuse_keys_of_other_formats(table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    if table.format == Some(written::Format::Gherkin) {
        let ignored = [&CHECK_KEYS[..], DATA_KEYS].concat();
        keys.refuse(&ignored, "in Gherkin, where steps are the input and the expectation")?;
    }

    for (format, name, own_keys) in OWN_KEYS {
        if table.format != Some(*format) {
            keys.refuse(own_keys, &format!("without `format = \"{name}\"`"))?;
        }
    }

    // With no `format`, a file is read as XML if its extension says so.
    let may_be_xml =
        matches!(table.format, None | Some(written::Format::Xml)) && table.loader.is_empty();
    if !may_be_xml {
        keys.refuse(&["markup"], "unless the files are read as XML")?;
    }

    let has_prose = matches!(table.format, Some(written::Format::Text | written::Format::Gherkin));
    if !has_prose && matches!(table.comments, Comments::Matching(_)) {
        let message = "`comments` is true or false, unless `format` is \"text\" or \"gherkin\"";
        return Err(keys.mistake("comments", message));
    }
    Ok(())
}

fn lower_data_options(table: &Fixtures, keys: &KeyLines) -> Result<DataOptions, Problem> {
    let delimiter = match table.delimiter.as_deref().unwrap_or(",").as_bytes() {
        // Quotes and line ends already have a meaning in CSV.
        [byte] if !matches!(byte, b'"' | b'\r' | b'\n') => *byte,
        _ => {
            let message = "`delimiter` is one character of ASCII, such as \";\" or \"\\t\"";
            return Err(keys.mistake("delimiter", message));
        }
    };
    Ok(DataOptions { delimiter, positions: table.positions.len(), markup: table.markup.clone() })
}

fn lower_bytes(table: &Fixtures, keys: &KeyLines) -> Result<Format, Problem> {
    keys.refuse(&["envelope", "positions", "comments"], "with `format = \"bytes\"`")?;

    let Some(template) = &table.sidecar else { return Ok(Format::Bytes(None)) };
    let sidecar = Sidecar::lower(template).map_err(|mistake| keys.mistake("sidecar", mistake))?;
    Ok(Format::Bytes(Some(sidecar)))
}

fn lower_gherkin(
    table: &Fixtures,
    keys: &KeyLines,
    origin: &Origin<'_>,
) -> Result<Format, Problem> {
    let Some(path) = &table.vocabulary else {
        return Err(keys.mistake("format", "`format = \"gherkin\"` needs a `vocabulary`"));
    };
    let prose = match &table.comments {
        Comments::Flag(false) => Vec::new(),
        Comments::Matching(patterns) => patterns.as_slice().to_vec(),
        Comments::Flag(true) => {
            let message =
                "in Gherkin, `comments` is a regular expression for the lines of a description";
            return Err(keys.mistake("comments", message));
        }
    };
    Ok(Format::Gherkin(Vocabulary::read(&origin.locate(path), path, prose)?))
}
