//! The entries of `include`: fields whose value is in another file of the suite.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::exact::Value;
use crate::fates::{Added, Claim, Fates, Source, Traced};
use crate::fields::CopyBudget;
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

impl Include {
    /// Whether the field gets a string, whichever file a case names.
    pub(super) fn gives_text(&self) -> bool {
        let reading = self.reading.or_else(|| {
            let (_, extension) = self.file.ending().rsplit_once('.')?;
            let example = format!("file.{extension}");
            Some(FileReading::by_extension(Path::new(&example)))
        });
        matches!(reading, Some(FileReading::Text | FileReading::Base64))
    }

    /// Whether the field is one of those that name the file, and so is replaced by its contents.
    pub(super) fn replaces_the_name(&self) -> bool {
        self.file.fields().any(|field| *field == self.at)
    }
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
    /// How to read `file` if the config does not say.
    pub(crate) fn by_extension(file: &Path) -> Self {
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            Self::Json
        } else if Document::is_yaml(file) {
            Self::Yaml
        } else {
            Self::Text
        }
    }

    /// Reads `file` as a value. An object in it may repeat a key only if the value `is_input`.
    pub(crate) fn read(self, file: &Path, is_input: bool) -> Result<Value, Problem> {
        match self {
            Self::Text => Ok(files::read_verbatim(file)?.into()),
            Self::Base64 => Ok(data_encoding::BASE64.encode(&files::read_bytes(file)?).into()),
            Self::Json | Self::Yaml => {
                let in_file = |problem: Problem| problem.in_file(file);
                let text = files::read_text(file)?;
                let document =
                    Document::parse_fixture(&text, self == Self::Yaml).map_err(in_file)?;
                if !is_input {
                    document.refuse_repeats(|_| false).map_err(in_file)?;
                }
                Ok(document.value)
            }
        }
    }
}

/// The files that the cases of one fixture file include. Each is read once, and then shared.
pub(crate) struct Included {
    /// The suite's folder.
    root: PathBuf,
    values: HashMap<Request, (Arc<Value>, Source)>,
    /// For the path of each included file, the digests of the values that were made of it.
    pub digests: BTreeMap<String, String>,
}

/// A file, and everything else that decides which value is made of it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    /// The path within the suite.
    path: String,
    reading: FileReading,
    is_input: bool,
}

impl Included {
    pub(crate) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), values: HashMap::new(), digests: BTreeMap::new() }
    }

    /// Gives `case` the field that `include` describes, if the case names a file for it.
    pub(super) fn add_to(
        &mut self,
        case: &mut Traced,
        include: &Include,
        location: CaseLocation<'_>,
        copies: &mut CopyBudget,
        fates: &mut Fates,
    ) -> Result<(), Problem> {
        include.file.claim(case, location, Claim::Include, fates);
        let Some(written_path) = include.file.fill_whole(case, location) else { return Ok(()) };
        let path = files::simplified(&written_path).ok_or_else(|| outside_suite(&written_path))?;
        let reading =
            include.reading.unwrap_or_else(|| FileReading::by_extension(&self.root.join(&path)));
        let request = Request { path, reading, is_input: include.is_input };

        if !self.values.contains_key(&request) {
            let Some(value) = self.read(&request, include, &written_path)? else { return Ok(()) };
            copies.count(&value)?;
            let digest = files::digest(value.to_string());
            self.digests.entry(request.path.clone()).or_default().push_str(&digest);

            let value = Arc::new(value);
            let source = fates.add(Added {
                value: Arc::clone(&value),
                made_from: None,
                field: include.at.clone(),
                case: location.number,
            });
            self.values.insert(request.clone(), (value, source));
        }
        let (value, source) = self.values[&request].clone();

        // A field may be replaced only if what it holds is the name of the file.
        if case.has(&include.at) && !include.replaces_the_name() {
            fates.claim(&source, Claim::Unread);
            let message =
                format!("it has its own {}, and also takes that from {}", include.at, request.path);
            return Err(ErrorCode::MalformedCase.because(message));
        }
        case.set(&include.at, Held::Shared(value), source, fates);
        Ok(())
    }

    /// Reads the requested file. Returns `None` if it is missing and `include` allows that.
    fn read(
        &self,
        request: &Request,
        include: &Include,
        written_path: &str,
    ) -> Result<Option<Value>, Problem> {
        let file = self.root.join(&request.path);
        // The path has no `..` by now, but it may still lead out through a link.
        if !files::real_path(&file).starts_with(files::real_path(&self.root)) {
            return Err(outside_suite(written_path));
        }
        if include.if_present && file.symlink_metadata().is_err() {
            return Ok(None);
        }
        if !file.is_file() {
            let message = format!(
                "{} is to come from {}, which is not in the suite's folder",
                include.at, request.path
            );
            return Err(ErrorCode::MissingFile.because(message));
        }
        request.reading.read(&file, request.is_input).map(Some)
    }
}

fn outside_suite(written_path: &str) -> Problem {
    ErrorCode::UnsafePath.because(format!(
        "it names {written_path}, which is outside the suite\n\
         a path starts at the top of the suite, unless `file` begins with `{{file.folder}}/`"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gives_text(file: &str, reading: Option<FileReading>) -> bool {
        let at = Pointer::of(["source"]);
        let file = file.parse().unwrap();
        Include { at, file, reading, if_present: false, is_input: true }.gives_text()
    }

    #[test]
    fn a_file_is_text_if_the_config_says_so_or_fixes_such_an_extension() {
        assert!(gives_text("{/name}", Some(FileReading::Text)));
        assert!(gives_text("{/name}.json", Some(FileReading::Base64)));
        assert!(gives_text("{/name}.txt", None));

        for file in ["{/name}", "{/name}.JSON", "{/name}.yml", "a.txt/{/name}", "a.{/name}t"] {
            assert!(!gives_text(file, None), "{file}");
        }
    }
}
