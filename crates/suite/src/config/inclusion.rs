//! Fields whose value is in another file of the suite.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::exact::Value;
use crate::fates::{Added, Claim, Fates, Source, Traced};
use crate::fields::Copies;
use crate::template::CaseLocation;
use crate::{Document, ErrorCode, Held, Pointer, Problem, Template, files};

/// Gives a field the contents of a file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Include {
    /// The field.
    pub at: Pointer,
    /// The file's path, from the suite's folder. A case that cannot fill its holes includes nothing.
    pub file: Template,
    /// How it is read. By default JSON and YAML are parsed, and any other file is text.
    #[serde(rename = "as")]
    pub reading: Option<FileReading>,
    /// A file that is missing is no error: the case then lacks the field.
    #[serde(default)]
    pub if_present: bool,
    /// Whether adapters get the field, which may then have a key twice.
    #[serde(skip)]
    pub(super) is_input: bool,
}

/// How a file becomes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileReading {
    /// Parsed as JSON.
    Json,
    /// Parsed as YAML.
    Yaml,
    /// Text as it is, with its line ends, which may be what the case is about.
    Text,
    /// Its bytes, in base64.
    Base64,
}

impl FileReading {
    pub(crate) fn by_extension(file: &Path) -> Self {
        if file.extension().is_some_and(|found| found.eq_ignore_ascii_case("json")) {
            Self::Json
        } else if Document::is_yaml(file) {
            Self::Yaml
        } else {
            Self::Text
        }
    }

    pub(crate) fn read(self, file: &Path, is_input: bool) -> Result<Value, Problem> {
        let is_yaml = match self {
            Self::Text => return Ok(files::read_verbatim(file)?.into()),
            Self::Base64 => {
                return Ok(data_encoding::BASE64.encode(&files::read_bytes(file)?).into());
            }
            Self::Json | Self::Yaml => self == Self::Yaml,
        };
        let text = files::read_text(file)?;
        let document = Document::parse_fixture(&text, is_yaml).and_then(|document| {
            if !is_input {
                document.refuse_repeats(|_| false)?;
            }
            Ok(document)
        });
        Ok(document.map_err(|problem| problem.in_file(file))?.value)
    }
}

/// The files that the cases of one fixture file include. Each is read once.
pub(crate) struct Included {
    root: PathBuf,
    values: HashMap<(String, FileReading, bool), (Arc<Value>, Source)>,
    /// The digest of what each gave, by its path.
    pub digests: BTreeMap<String, String>,
}

impl Included {
    pub(crate) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), values: HashMap::new(), digests: BTreeMap::new() }
    }

    pub(super) fn add_to(
        &mut self,
        case: &mut Traced,
        include: &Include,
        at: CaseLocation<'_>,
        copies: &mut Copies,
        fates: &mut Fates,
    ) -> Result<(), Problem> {
        include.file.claim(case, at, Claim::Include, fates);
        let Some(named) = include.file.fill_whole(case, at) else { return Ok(()) };
        let outside = || {
            ErrorCode::UnsafePath.because(format!(
                "it names {named}, which is outside the suite\n\
                 a path starts at the top of the suite, unless `file` begins with `{{file.folder}}/`"
            ))
        };
        let path = files::simplified(&named).ok_or_else(outside)?;
        let file = self.root.join(&path);
        let reading = include.reading.unwrap_or_else(|| FileReading::by_extension(&file));
        let key = (path.clone(), reading, include.is_input);
        if !self.values.contains_key(&key) {
            if !files::real_path(&file).starts_with(files::real_path(&self.root)) {
                return Err(outside());
            } else if include.if_present && file.symlink_metadata().is_err() {
                return Ok(());
            } else if !file.is_file() {
                let message = format!(
                    "{} is to come from {path}, which is not in the suite's folder",
                    include.at
                );
                return Err(ErrorCode::MissingFile.because(message));
            }
            let value = reading.read(&file, include.is_input)?;
            copies.count(&value)?;
            self.digests
                .entry(path.clone())
                .or_default()
                .push_str(&files::digest(value.to_string()));
            let value = Arc::new(value);
            let source = fates.add(Added {
                value: Arc::clone(&value),
                made_from: None,
                field: include.at.clone(),
                case: at.number,
            });
            self.values.insert(key.clone(), (value, source));
        }
        let (value, source) = self.values[&key].clone();
        if case.has(&include.at) && !include.file.fields().any(|field| *field == include.at) {
            fates.claim(&source, Claim::Unread);
            let message = format!("it has its own {}, and also takes that from {path}", include.at);
            return Err(ErrorCode::MalformedCase.because(message));
        }
        case.set(&include.at, Held::Shared(value), source, fates);
        Ok(())
    }
}
