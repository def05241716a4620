//! How the files of a table are read.
//!
//! Only this file and `formats.rs` tell one format from another. All other code asks a format for
//! its [`Properties`], or for a part such as its vocabulary.

use std::path::Path;
use std::str::FromStr;

use fancy_regex::{Regex, RegexBuilder};

use super::Vocabulary;
use super::lowering::{CHECK_KEYS, DATA_KEYS, Origin};
use super::tables::KeyLines;
use super::written::{self, Comments, Fixtures, Role};
use crate::limits::MAX_FILE_BYTES;
use crate::pointer::from_config_string;
use crate::process::Helper;
use crate::template::Hole;
use crate::{FileName, Problem, Template, files};

/// How a file becomes a document.
#[derive(Debug, PartialEq)]
pub enum Format {
    /// Data in this syntax or, without one, in that which the file's extension names.
    Data(Option<Syntax>, DataOptions),
    /// The file's bytes are the case, and a sidecar may have the expectation.
    Bytes(Option<Sidecar>),
    /// Regular expressions find the cases in it.
    Text(Box<TextPatterns>),
    /// Gherkin, whose steps this binds to actions.
    Gherkin(Vocabulary),
    /// Whatever this program prints for the file.
    Loader(Helper),
}

/// What code that works on documents needs to know of the format that made them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Properties {
    /// The author of a file chose the shape of its document, so the file may name its own schema.
    pub has_own_shape: bool,
    /// The document is a list of cases, so the config does not say where they are.
    pub is_a_list: bool,
    /// The document is one case, with the fields `path`, `base64` and `text`.
    pub is_bytes: bool,
    /// Each case is a scenario, whose steps are its input and its expectation.
    pub has_scenarios: bool,
    /// Each field of a case is text.
    pub has_only_text: bool,
    /// What a case is found at, for messages, if that is not the config's `cases`.
    pub cases_are_at: Option<&'static str>,
}

/// A way to write data.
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

/// What some syntaxes need to be told.
#[derive(Clone, Debug, PartialEq)]
pub struct DataOptions {
    /// What stands between the cells of CSV.
    pub delimiter: u8,
    /// How many columns of CSV the config names. If it names none, the first row does.
    pub positions: usize,
    /// The elements of XML whose content is kept as it is written.
    pub markup: Vec<String>,
}

impl Default for DataOptions {
    fn default() -> Self {
        Self { delimiter: b',', positions: 0, markup: Vec::new() }
    }
}

/// Where the expectation of a file is.
#[derive(Debug, PartialEq)]
pub enum Sidecar {
    /// Beside it, with this extension.
    Extension(String),
    /// At this path.
    Path(Template),
}

/// What finds the cases in text.
#[derive(Debug, PartialEq)]
pub struct TextPatterns {
    pub(crate) starts: LinePattern,
    pub(crate) case: LinePattern,
    /// The same, for searching.
    pub(crate) any_case: LinePattern,
    pub(crate) context: Vec<LinePattern>,
    pub(crate) comments: Vec<LinePattern>,
}

/// A regular expression in which `^` and `$` match at lines, and which may look ahead.
#[derive(Clone, Debug)]
pub(crate) struct LinePattern(pub Regex);

from_config_string!(LinePattern);

impl FromStr for LinePattern {
    type Err = fancy_regex::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        RegexBuilder::new(text).multi_line(true).build().map(Self)
    }
}

impl PartialEq for LinePattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl LinePattern {
    /// For searching a whole file, where each place that is tried counts as a step back.
    fn for_searching(&self) -> Self {
        let mut builder = RegexBuilder::new(self.0.as_str());
        let built = builder.multi_line(true).backtrack_limit(2 * MAX_FILE_BYTES).build();
        built.map_or_else(|_| self.clone(), Self)
    }

    /// The number and the name of each named group.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.capture_names().enumerate().filter_map(|(number, name)| Some((number, name?)))
    }
}

impl Syntax {
    /// The one that the extension of `path` names, if any.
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
    /// What its documents are like.
    pub fn properties(&self) -> Properties {
        let none = Properties::default();
        match self {
            Self::Data(Some(Syntax::Csv), _) => {
                Properties { has_own_shape: true, has_only_text: true, ..none }
            }
            Self::Data(..) | Self::Loader(_) => Properties { has_own_shape: true, ..none },
            Self::Bytes(_) => Properties { is_bytes: true, ..none },
            Self::Text(_) => Properties {
                is_a_list: true,
                has_only_text: true,
                cases_are_at: Some("a match of `starts`"),
                ..none
            },
            Self::Gherkin(_) => Properties { is_a_list: true, has_scenarios: true, ..none },
        }
    }

    /// Whether reading the file at `path` needs the feature `suites`.
    pub(crate) fn needs_more_crates(&self, path: &str) -> bool {
        matches!(self, Self::Gherkin(_))
            || matches!(self.syntax_of(path), Some(Syntax::Csv | Syntax::Jsonc | Syntax::Xml))
    }

    /// What its syntax is told, if it reads files as data.
    pub(crate) fn data_options(&self) -> Option<&DataOptions> {
        if let Self::Data(_, options) = self { Some(options) } else { None }
    }

    /// Where the expectation of a file is, if that is in another file.
    pub(crate) fn sidecar(&self) -> Option<&Sidecar> {
        if let Self::Bytes(sidecar) = self { sidecar.as_ref() } else { None }
    }

    /// What the steps of its scenarios mean, if it has scenarios.
    pub(crate) fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Self::Gherkin(vocabulary) = self { Some(vocabulary) } else { None }
    }

    /// The program that reads its files, if one does.
    pub(crate) fn loader(&self) -> Option<&Helper> {
        if let Self::Loader(loader) = self { Some(loader) } else { None }
    }

    /// The syntax of the file at `path`, if it is read as data.
    pub fn syntax_of(&self, path: &str) -> Option<Syntax> {
        let Self::Data(syntax, _) = self else { return None };
        Some(syntax.or_else(|| Syntax::by_extension(path)).unwrap_or(Syntax::Json))
    }

    /// Whether it and `other` make the same of the file at `path`.
    pub(crate) fn reads_like(&self, other: &Self, path: &str) -> bool {
        match (self, other) {
            (Self::Data(_, options), Self::Data(_, others)) => {
                let syntax = self.syntax_of(path);
                syntax == other.syntax_of(path)
                    && (!matches!(syntax, Some(Syntax::Csv | Syntax::Xml)) || options == others)
            }
            _ => self == other,
        }
    }

    /// If `path` has the extension of a sidecar, all that comes before that.
    pub(crate) fn stem_of_sidecar<'a>(&self, path: &'a str) -> Option<&'a str> {
        let Self::Bytes(Some(Sidecar::Extension(extension))) = self else { return None };
        path.strip_suffix(extension.as_str())?.strip_suffix('.')
    }

    pub(super) fn of(
        table: &Fixtures,
        keys: &KeyLines,
        origin: &Origin<'_>,
    ) -> Result<Self, Problem> {
        use written::Format as Written;
        if table.format == Some(Written::Gherkin) {
            let ignored = [&CHECK_KEYS[..], &DATA_KEYS].concat();
            keys.refuse(&ignored, "in Gherkin, where steps are the input and the expectation")?;
        }
        for (format, name, own_keys) in [
            (Written::Bytes, "bytes", &["sidecar"][..]),
            (Written::Gherkin, "gherkin", &["vocabulary", "assertions"]),
            (Written::Text, "text", &["starts", "pattern", "context"]),
            (Written::Csv, "csv", &["delimiter"]),
        ] {
            if table.format != Some(format) {
                keys.refuse(own_keys, &format!("without `format = \"{name}\"`"))?;
            }
        }
        if !matches!(table.format, None | Some(Written::Xml)) || !table.loader.is_empty() {
            keys.refuse(&["markup"], "unless the files are read as XML")?;
        }
        let has_prose = matches!(table.format, Some(Written::Text | Written::Gherkin));
        if !has_prose && matches!(table.comments, Comments::Matching(_)) {
            let message = "`comments` is true or false, unless `format` is \"text\" or \"gherkin\"";
            return Err(keys.mistake("comments", message));
        }
        if let Some(loader) = origin.helper(table, Role::Loader, &table.loader) {
            keys.refuse(&["format"], "with a `loader`")?;
            return Ok(Self::Loader(loader));
        }
        let syntax = match table.format {
            None => None,
            Some(Written::Json) => Some(Syntax::Json),
            Some(Written::Yaml) => Some(Syntax::Yaml),
            Some(Written::Jsonl) => Some(Syntax::JsonLines),
            Some(Written::Jsonc) => Some(Syntax::Jsonc),
            Some(Written::Toml) => Some(Syntax::Toml),
            Some(Written::Csv) => Some(Syntax::Csv),
            Some(Written::Xml) => Some(Syntax::Xml),
            Some(Written::Text) => return Ok(Self::Text(text_patterns(table, keys)?.into())),
            Some(Written::Bytes) => {
                keys.refuse(&["envelope", "positions", "comments"], "with `format = \"bytes\"`")?;
                let sidecar = table.sidecar.as_ref().map(Sidecar::of).transpose();
                return Ok(Self::Bytes(sidecar.map_err(|why| keys.mistake("sidecar", why))?));
            }
            Some(Written::Gherkin) => {
                let path = table.vocabulary.as_ref().ok_or_else(|| {
                    keys.mistake("format", "`format = \"gherkin\"` needs a `vocabulary`")
                })?;
                let prose = match &table.comments {
                    Comments::Flag(false) => Vec::new(),
                    Comments::Matching(patterns) => patterns.as_slice().to_vec(),
                    Comments::Flag(true) => {
                        let message = "in Gherkin, `comments` is a regular expression for the lines of a description";
                        return Err(keys.mistake("comments", message));
                    }
                };
                return Ok(Self::Gherkin(Vocabulary::read(&origin.locate(path), path, prose)?));
            }
        };
        let delimiter = match table.delimiter.as_deref().unwrap_or(",").as_bytes() {
            [byte] if !b"\"\r\n".contains(byte) => *byte,
            _ => {
                let message = "`delimiter` is one character of ASCII, such as \";\" or \"\\t\"";
                return Err(keys.mistake("delimiter", message));
            }
        };
        let markup = table.markup.clone();
        Ok(Self::Data(syntax, DataOptions { delimiter, positions: table.positions.len(), markup }))
    }
}

fn text_patterns(table: &Fixtures, keys: &KeyLines) -> Result<TextPatterns, Problem> {
    let setting = "with `format = \"text\"`, where the cases are the matches of `pattern`";
    keys.refuse(&["cases", "envelope", "count", "positions"], setting)?;
    if table.defaults.pointer.is_some() {
        return Err(keys.mistake("defaults", format!("a file has no defaults {setting}")));
    }
    let (Some(starts), Some(case)) = (table.starts.clone(), table.pattern.clone()) else {
        return Err(keys.mistake("format", "`format = \"text\"` needs `starts` and `pattern`"));
    };
    let context = table.context.as_ref().map_or(&[][..], written::OneOrMany::as_slice).to_vec();
    let mut names = Vec::new();
    for (key, pattern) in
        [("pattern", &case)].into_iter().chain(context.iter().map(|it| ("context", it)))
    {
        if pattern.groups().next().is_none() {
            let message =
                format!("`{key}` has no named group, such as (?<input>.*), to be a field");
            return Err(keys.mistake(key, message));
        }
        for (_, name) in pattern.groups() {
            if names.contains(&name) {
                return Err(keys.mistake(key, format!("two groups are called `{name}`")));
            }
            names.push(name);
        }
    }
    let context = context.iter().map(LinePattern::for_searching).collect();
    let comments = match &table.comments {
        Comments::Flag(false) => Vec::new(),
        // Only whole lines, so that what is left over on the line of a case still shows.
        Comments::Flag(true) => vec!["^.+$".parse().expect("the pattern is valid")],
        Comments::Matching(all) => all.as_slice().iter().map(LinePattern::for_searching).collect(),
    };
    let any_case = case.for_searching();
    Ok(TextPatterns { starts: starts.for_searching(), case, any_case, context, comments })
}

impl Sidecar {
    fn of(template: &Template) -> Result<Self, &'static str> {
        let Some(text) = template.literal() else {
            return match template.holes().all(|hole| matches!(hole, Hole::File(_))) {
                true => Ok(Self::Path(template.clone())),
                false => Err("the holes of `sidecar` are parts of the path, such as {file.stem}"),
            };
        };
        let extension = text.trim_start_matches('.');
        if extension.is_empty() || extension.contains(['/', '\\', '\0']) {
            return Err("`sidecar` is an extension, such as \"json\", \
                        or a path with a hole, such as \"expected/{file.stem}.json\"");
        }
        Ok(Self::Extension(extension.to_owned()))
    }

    /// The path of the sidecar of `file`.
    pub(super) fn of_file(&self, file: FileName<'_>) -> String {
        match self {
            Self::Extension(it) => files::slashed(&Path::new(file.path).with_extension(it)),
            Self::Path(template) => {
                let path = template.fill_from(file);
                files::simplified(&path).unwrap_or(path)
            }
        }
    }
}
