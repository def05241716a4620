//! Works out, from the `setup` of an mdbase case, which files its collection starts with.

use conformkit_suite::{Document, Pointer, files};
use encoding_rs::Encoding;

use crate::{ErrorCode, Map, Problem, Value};

const CONFIG_FILE: &str = "mdbase.yaml";
const DEFAULT_TYPES_FOLDER: &str = "_types";
/// The keys of a file that is given as an object.
const FILE_KEYS: [&str; 3] = ["content", "encoding", "line_endings"];

/// The files that a collection starts with.
pub(super) struct Setup {
    /// Each file's path within the collection, and its bytes.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Setup {
    /// Reads the setup of `case`. Fails if it is malformed, or names a file outside the collection.
    pub(super) fn of_case(case: &Value) -> Result<Self, Problem> {
        let files = files_of(&merged_setup(case))?;
        if let Some((path, _)) = files.iter().find(|(path, _)| !files::stays_inside(path)) {
            let message = format!("setup: `{path}` is outside the collection");
            return Err(ErrorCode::UnsafePath.because(message));
        }
        Ok(Self { files })
    }
}

/// Merges the layers in the field `setup` of `case`: that of its file, that of its group, and its
/// own. Where two layers have an object under one key, the inner adds to the outer. Any other value
/// of the inner layer replaces that of the outer.
fn merged_setup(case: &Value) -> Value {
    let input = case.get("input");
    let operand = input.and_then(|input| input.get("path").or(input.get("from"))?.as_str());

    let mut merged = Map::default();
    for layer in case.get("setup").map_or(&[][..], Value::one_or_many) {
        for (key, value) in layer.children() {
            match (merged.get_mut(&*key), value) {
                (Some(Value::Object(outer)), Value::Object(inner))
                    if key != "files" || !is_whole_collection(inner, outer, operand) =>
                {
                    outer.extend(inner.clone());
                }
                _ => {
                    merged.insert(key.into_owned(), value.clone());
                }
            }
        }
    }
    Value::Object(merged)
}

/// Whether the `inner` files replace the `outer` files, rather than add to them.
///
/// The reference runner always replaces them, yet many cases are written to add. A case is taken to
/// mean a replacement if it restates an outer file and also has the `operand`, the file that its
/// operation is about.
fn is_whole_collection(inner: &Map, outer: &Map, operand: Option<&str>) -> bool {
    inner.keys().any(|path| outer.contains_key(path))
        && operand.is_some_and(|path| inner.contains_key(path))
}

/// The path and the bytes of each file that the merged `setup` describes.
fn files_of(setup: &Value) -> Result<Vec<(String, Vec<u8>)>, Problem> {
    let types_folder = types_folder(setup);
    let mut files = Vec::new();
    for (key, value) in setup.children() {
        match (&*key, value) {
            // `encoding` and `line_endings` are defaults, which `file_bytes` reads.
            (_, Value::Null) | ("encoding" | "line_endings", Value::String(_)) => {}
            ("config", Value::String(text)) => {
                files.push((CONFIG_FILE.to_owned(), text.clone().into_bytes()));
            }
            ("types", Value::Object(entries)) => {
                for (name, file) in entries {
                    files.push((format!("{types_folder}/{name}"), file_bytes(file, &Value::Null)?));
                }
            }
            ("files" | "extra_files", Value::Object(entries)) => {
                for (name, file) in entries {
                    files.push((name.clone(), file_bytes(file, setup)?));
                }
            }
            _ => {
                let message = format!("setup: `{key}` is unknown, or is not of its usual type");
                return Err(ErrorCode::UnaccountedField.because(message));
            }
        }
    }
    Ok(files)
}

/// The folder for type definitions, which the collection's config may choose.
fn types_folder(setup: &Value) -> String {
    // A config that does not parse is no error here, as some cases break theirs on purpose.
    let text = setup.get("config").and_then(Value::as_str);
    let config = text.and_then(|text| Document::parse(text, true).ok());
    let config = config.map(|document| document.value).unwrap_or_default();

    let folder = Pointer::of(["settings", "types_folder"]).get(&config);
    folder.and_then(Value::as_str).unwrap_or(DEFAULT_TYPES_FOLDER).to_owned()
}

/// The bytes of a `file`, which is given as its text or as an object with [`FILE_KEYS`]. An encoding
/// or line ends that the file does not state are taken from `defaults`.
fn file_bytes(file: &Value, defaults: &Value) -> Result<Vec<u8>, Problem> {
    if let Some((key, _)) = file.children().find(|(key, _)| !FILE_KEYS.contains(&&**key)) {
        return Err(ErrorCode::UnaccountedField.because(format!("setup: a file has `{key}`")));
    }
    let option =
        |name| file.get(name).or(defaults.get(name)).map(|value| value.to_text().to_lowercase());

    let content = if file.as_object().is_some() { file.get("content") } else { Some(file) };
    let content =
        content.filter(|text| **text != Value::Null).map(Value::to_text).unwrap_or_default();
    let text = match option("line_endings").as_deref() {
        None => content.into_owned(),
        Some("lf") => content.replace("\r\n", "\n"),
        Some("crlf") => content.replace("\r\n", "\n").replace('\n', "\r\n"),
        Some(style) => return Err(malformed(format!("`line_endings` is LF or CRLF, not {style}"))),
    };

    encode(&text, option("encoding").as_deref().unwrap_or("utf-8"))
}

/// Writes `text` in the encoding with this lower-case `label`.
fn encode(text: &str, label: &str) -> Result<Vec<u8>, Problem> {
    // The suite writes `latin-1`, which `encoding_rs` knows only as `latin1`.
    let label = label.replace("latin-", "latin");

    // `encoding_rs` cannot write UTF-16, and would silently write UTF-8 instead.
    let encoding = Encoding::for_label(label.as_bytes())
        .filter(|encoding| encoding.output_encoding() == *encoding)
        .ok_or_else(|| malformed(format!("files cannot be written in the encoding {label}")))?;

    let (bytes, _, has_unmappable_characters) = encoding.encode(text);
    if has_unmappable_characters {
        return Err(malformed(format!("a file has characters that {label} lacks")));
    }
    Ok(bytes.into_owned())
}

fn malformed(message: String) -> Problem {
    ErrorCode::MalformedCase.because(format!("setup: {message}"))
}
