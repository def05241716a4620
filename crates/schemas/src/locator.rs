//! Finds the file that stands for a URI, since nothing is ever fetched.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use conformkit_exact::{Value, escape_token};
use conformkit_suite::{Document, Problem, files};

pub(crate) const FILE_SCHEME: &str = "file:///";
/// The characters that are percent-encoded when a path or a pointer becomes part of a URI.
pub(crate) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

/// Where a schema is stored.
#[derive(Clone)]
pub(crate) struct SchemaLocation {
    pub file: PathBuf,
    /// The schema's JSON Pointer in that file; empty if it is the whole file.
    pub pointer: String,
}

impl SchemaLocation {
    fn whole(file: PathBuf) -> Self {
        Self { file, pointer: String::new() }
    }
}

/// Finds and reads the files of schemas.
pub(crate) struct Locator {
    /// The files that can be referred to by their `$id`.
    files: Vec<PathBuf>,
    /// URL prefixes with the folders that stand for them, the longest prefix first.
    map: Vec<(String, PathBuf)>,
    /// The location of each `$id` in `files`, gathered when it is first needed.
    ids: OnceLock<BTreeMap<String, SchemaLocation>>,
    /// A cache of parsed files, by their canonical paths.
    parsed: Mutex<HashMap<PathBuf, Arc<Document>>>,
}

impl Locator {
    pub(crate) fn new(files: &[PathBuf], map: &[(String, PathBuf)]) -> Self {
        let mut map = map.to_vec();
        map.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        Self { files: files.to_vec(), map, ids: OnceLock::new(), parsed: Mutex::default() }
    }

    /// A copy that reads each of `files` as the document beside it, whatever is on disk.
    pub(crate) fn as_if(&self, files: impl IntoIterator<Item = (PathBuf, Document)>) -> Self {
        let parsed = files.into_iter().map(|(file, document)| (file, Arc::new(document)));
        Self { parsed: Mutex::new(parsed.collect()), ..Self::new(&self.files, &self.map) }
    }

    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn read(&self, file: &Path) -> Result<Arc<Document>, Problem> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let real = files::real_path(file);
        if !parsed.contains_key(&real) {
            parsed.insert(real.clone(), Arc::new(Document::read(file)?));
        }
        Ok(Arc::clone(&parsed[&real]))
    }

    /// Where the schema with this `uri` is. Servers of schemas often let `.json` be left out.
    pub(crate) fn locate(&self, uri: &str) -> Option<SchemaLocation> {
        self.locate_exactly(uri).or_else(|| self.locate_exactly(&format!("{uri}.json")))
    }

    /// Tries the map, then `uri` as a path, then the known `$id`s, and then their neighbours.
    fn locate_exactly(&self, uri: &str) -> Option<SchemaLocation> {
        let by_map =
            |(prefix, folder): &(String, PathBuf)| file_within(folder, uri.strip_prefix(prefix)?);
        if let Some(file) = self.map.iter().find_map(by_map) {
            return Some(SchemaLocation::whole(file));
        }

        if let Some(path) = uri.strip_prefix(FILE_SCHEME) {
            let path = percent_decode_str(path).decode_utf8().ok()?;
            let file =
                PathBuf::from(if cfg!(windows) { path.into_owned() } else { format!("/{path}") });
            if file.is_file() {
                return Some(SchemaLocation::whole(file));
            }
        }

        let ids = self.ids.get_or_init(|| self.index_ids());
        if let Some(location) = ids.get(uri) {
            return Some(location.clone());
        }
        let mut whole_files = ids.iter().filter(|(_, location)| location.pointer.is_empty());
        whole_files
            .find_map(|(id, location)| neighbour(uri, id, &location.file))
            .map(SchemaLocation::whole)
    }

    /// The location of each `$id`. Of two schemas with one `$id`, a whole file wins, and then the first.
    fn index_ids(&self) -> BTreeMap<String, SchemaLocation> {
        let mut ids = Vec::new();
        for file in &self.files {
            let Ok(document) = self.read(file) else { continue };
            visit_ids(&document.value, &file_uri(file), String::new(), &mut |id, pointer| {
                ids.push((id, SchemaLocation { file: file.clone(), pointer }));
            });
        }
        ids.sort_by_key(|(_, location)| !location.pointer.is_empty());
        ids.into_iter().rev().collect()
    }
}

/// The file at the percent-encoded `path` within `folder`, if it exists and does not lead out.
fn file_within(folder: &Path, path: &str) -> Option<PathBuf> {
    let path = percent_decode_str(path.trim_start_matches('/')).decode_utf8().ok()?;
    let file = if path.is_empty() { folder.to_owned() } else { folder.join(&*path) };
    (files::stays_inside(&path) && file.is_file()).then_some(file)
}

/// The file that lies relative to `known_file` as `uri` lies relative to that file's `known_id`.
fn neighbour(uri: &str, known_id: &str, known_file: &Path) -> Option<PathBuf> {
    let known_file = std::path::absolute(known_file).ok()?;
    let uri_folders = known_id
        .rmatch_indices('/')
        .map(|(slash, _)| &known_id[..=slash])
        .take_while(|uri_folder| !uri_folder.ends_with("//"));
    let disk_folders = known_file.ancestors().skip(1);
    uri_folders.zip(disk_folders).find_map(|(uri_folder, disk_folder)| {
        file_within(disk_folder, uri.strip_prefix(uri_folder)?)
    })
}

/// Calls `visit` with the absolute `$id` and the JSON Pointer of `schema`, and of each definition
/// within it, as far as they have ids.
fn visit_ids(schema: &Value, base: &str, pointer: String, visit: &mut impl FnMut(String, String)) {
    let id = absolute_id(schema, base);
    if let Some(id) = &id {
        visit(id.clone(), pointer.clone());
    }

    let base = id.as_deref().unwrap_or(base);
    for keyword in ["$defs", "definitions"] {
        for (name, child) in schema.get(keyword).and_then(Value::as_object).into_iter().flatten() {
            visit_ids(child, base, format!("{pointer}/{keyword}/{}", escape_token(name)), visit);
        }
    }
}

/// The id of `schema`, resolved against `base`. An id that is only a fragment does not count.
pub(crate) fn absolute_id(schema: &Value, base: &str) -> Option<String> {
    let id = schema.get("$id").or_else(|| schema.get("id"))?.as_str()?;
    if id.starts_with('#') {
        return None;
    }
    let base = referencing::uri::from_str(base).ok()?;
    let resolved = referencing::uri::resolve_against(&base.borrow(), id.trim_end_matches('#'));
    Some(resolved.ok()?.to_string())
}

/// The `file:` URI of `file`.
pub(crate) fn file_uri(file: &Path) -> String {
    let absolute = file
        .canonicalize()
        .unwrap_or_else(|_| file.to_owned())
        .to_string_lossy()
        .replace('\\', "/");
    format!(
        "{FILE_SCHEME}{}",
        utf8_percent_encode(absolute.trim_start_matches(['/', '?']), ESCAPED)
    )
}
