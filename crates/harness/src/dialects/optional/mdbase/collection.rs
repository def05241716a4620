//! The temporary folder of one mdbase case.

use std::path::PathBuf;

use conformkit_suite::{Document, Pointer, files};

use crate::judge::Failure;
use crate::{ErrorCode, Map, Problem, Value};

const CONFIG: &str = "mdbase.yaml";
const ALIAS: &str = "<collection>";

/// The files of a collection, as the bytes to write.
pub(super) struct Setup(Vec<(String, Vec<u8>)>);

fn malformed(message: impl std::fmt::Display) -> Problem {
    ErrorCode::MalformedCase.because(format!("setup: {message}"))
}

impl Setup {
    /// The field `setup` of `case` lists those of its file, of its group and its own.
    pub(super) fn of_case(case: &Value) -> Result<Self, Problem> {
        let input = case.get("input");
        let operand = input.and_then(|input| input.get("path").or(input.get("from"))?.as_str());
        let mut setup = Map::default();
        for layer in case.get("setup").map_or(&[][..], Value::one_or_many) {
            for (key, value) in layer.children() {
                match (setup.get_mut(&*key), value) {
                    (Some(Value::Object(outer)), Value::Object(own))
                        if key != "files" || !is_whole_collection(own, outer, operand) =>
                    {
                        outer.extend(own.clone());
                    }
                    _ => drop(setup.insert(key.into_owned(), value.clone())),
                }
            }
        }
        Self::of(&Value::Object(setup))
    }

    fn of(setup: &Value) -> Result<Self, Problem> {
        let config = setup.get("config").and_then(Value::as_str);
        // Some cases have a config that is broken on purpose.
        let settings = config.and_then(|text| Document::parse(text, true).ok());
        let settings = settings.map(|document| document.value).unwrap_or_default();
        let types = Pointer::of(["settings", "types_folder"])
            .get(&settings)
            .and_then(Value::as_str)
            .unwrap_or("_types");
        let mut found = Vec::new();
        for (key, value) in setup.children() {
            match (&*key, value) {
                (_, Value::Null) | ("encoding" | "line_endings", Value::String(_)) => {}
                ("config", Value::String(text)) => {
                    found.push((CONFIG.to_owned(), text.clone().into_bytes()))
                }
                ("types", Value::Object(entries)) => {
                    for (name, file) in entries {
                        found.push((format!("{types}/{name}"), contents(file, &Value::Null)?));
                    }
                }
                ("files" | "extra_files", Value::Object(entries)) => {
                    for (name, file) in entries {
                        found.push((name.clone(), contents(file, setup)?));
                    }
                }
                _ => {
                    return Err(ErrorCode::UnaccountedField.because(format!(
                        "setup: `{key}` is unknown, or is not of its usual type"
                    )));
                }
            }
        }
        match found.iter().find(|(path, _)| !files::stays_inside(path)) {
            Some((path, _)) => {
                Err(ErrorCode::UnsafePath
                    .because(format!("setup: `{path}` is outside the collection")))
            }
            None => Ok(Self(found)),
        }
    }
}

/// The reference runner replaces a group's `files` by a case's, yet many cases are written to add
/// to them. One that restates a file of its group, and has the file that it operates on, is not.
fn is_whole_collection(own: &Map, of_group: &Map, operand: Option<&str>) -> bool {
    own.keys().any(|path| of_group.contains_key(path))
        && operand.is_some_and(|path| own.contains_key(path))
}

/// A file is its text, or `{content, encoding, line_endings}`; `defaults` has the last two too.
fn contents(file: &Value, defaults: &Value) -> Result<Vec<u8>, Problem> {
    let option =
        |name| file.get(name).or(defaults.get(name)).map(|value| value.to_text().to_lowercase());
    if let Some((key, _)) =
        file.children().find(|(key, _)| !["content", "encoding", "line_endings"].contains(&&**key))
    {
        return Err(ErrorCode::UnaccountedField.because(format!("setup: a file has `{key}`")));
    }
    let written = if file.as_object().is_some() { file.get("content") } else { Some(file) };
    let written =
        written.filter(|text| **text != Value::Null).map(Value::to_text).unwrap_or_default();
    let text = match option("line_endings").as_deref() {
        None => written.into_owned(),
        Some("lf") => written.replace("\r\n", "\n"),
        Some("crlf") => written.replace("\r\n", "\n").replace('\n', "\r\n"),
        Some(other) => return Err(malformed(format!("`line_endings` is LF or CRLF, not {other}"))),
    };
    let label = option("encoding").unwrap_or("utf-8".to_owned()).replace("latin-", "latin");
    // For UTF-16, the library would write UTF-8 instead.
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes())
        .filter(|encoding| encoding.output_encoding() == *encoding);
    match encoding
        .ok_or_else(|| malformed(format!("files cannot be written in the encoding {label}")))?
        .encode(&text)
    {
        (bytes, _, false) => Ok(bytes.into_owned()),
        _ => Err(malformed(format!("a file has characters that {label} lacks"))),
    }
}

/// It is removed when dropped.
pub(super) struct Collection {
    /// The collection is a folder inside this one, so that what an implementation wrongly writes
    /// to `..` is cleared away too.
    _temporary: tempfile::TempDir,
    folder: PathBuf,
}

impl Collection {
    pub(super) fn create(setup: &Setup) -> Result<Self, Problem> {
        let create = || {
            let temporary = tempfile::Builder::new().prefix("conformkit-").tempdir()?;
            let folder = temporary.path().canonicalize()?.join("collection");
            std::fs::create_dir(&folder)?;
            for (path, bytes) in &setup.0 {
                let file = folder.join(path);
                std::fs::create_dir_all(file.parent().unwrap_or(&folder))?;
                std::fs::write(file, bytes)?;
            }
            Ok(Self { _temporary: temporary, folder })
        };
        create().map_err(|error: std::io::Error| {
            ErrorCode::CannotWrite.because(format!("the collection cannot be set up: {error}"))
        })
    }

    pub(super) fn path(&self) -> String {
        self.folder.to_string_lossy().into_owned()
    }

    /// The text of a file, with its line ends as they are. A path that leads outside is not read.
    pub(super) fn read(&self, path: &str) -> Option<String> {
        let file = self
            .folder
            .join(path)
            .canonicalize()
            .ok()
            .filter(|file| file.starts_with(&self.folder) && file.is_file())?;
        Some(String::from_utf8_lossy(&files::read_bytes(&file).ok()?).into_owned())
    }

    /// Takes the folder's random name out of `value`, so that reports do not vary with it.
    pub(super) fn anonymize(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = text.replace(&*self.folder.to_string_lossy(), ALIAS),
            Value::Array(items) => items.iter_mut().for_each(|item| self.anonymize(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.anonymize(member))
            }
            _ => {}
        }
    }

    pub(super) fn anonymized(&self, failure: Failure) -> Failure {
        Failure { message: failure.message.replace(&self.path(), ALIAS), ..failure }
    }
}
