//! Which file stands for a URI.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use conformkit_exact::{Value, escape_token};
use conformkit_suite::{Document, Problem, files};

pub(crate) const FILE_SCHEME: &str = "file:///";
pub(crate) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

pub(crate) struct Locator {
    files: Vec<PathBuf>,
    map: Vec<(String, PathBuf)>,
    /// For each `$id` in `files`, its file and its place in that file.
    ids: OnceLock<BTreeMap<String, (PathBuf, String)>>,
    parsed: Mutex<HashMap<PathBuf, Arc<Document>>>,
}

impl Locator {
    pub(crate) fn new(files: &[PathBuf], map: &[(String, PathBuf)]) -> Self {
        let mut map = map.to_vec();
        map.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        Self { files: files.to_vec(), map, ids: OnceLock::new(), parsed: Mutex::default() }
    }

    pub(crate) fn as_if(&self, files: impl IntoIterator<Item = (PathBuf, Document)>) -> Self {
        let parsed = files.into_iter().map(|(file, document)| (file, Arc::new(document)));
        Self { parsed: Mutex::new(parsed.collect()), ..Self::new(&self.files, &self.map) }
    }

    pub(crate) fn read(&self, file: &Path) -> Result<Arc<Document>, Problem> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let real = files::real_path(file);
        if !parsed.contains_key(&real) {
            parsed.insert(real.clone(), Arc::new(Document::read(file)?));
        }
        Ok(Arc::clone(&parsed[&real]))
    }

    /// The file and the JSON Pointer within it. Servers of schemas let `.json` be left out.
    pub(crate) fn locate(&self, uri: &str) -> Option<(PathBuf, String)> {
        self.locate_exactly(uri).or_else(|| self.locate_exactly(&format!("{uri}.json")))
    }

    /// By the map, as a file, by an `$id`, or as the neighbour of a file whose `$id` is in the
    /// same place.
    fn locate_exactly(&self, uri: &str) -> Option<(PathBuf, String)> {
        let whole = |folder: &Path, rest: &str| {
            let rest = percent_decode_str(rest.trim_start_matches('/')).decode_utf8().ok()?;
            let file = if rest.is_empty() { folder.to_owned() } else { folder.join(&*rest) };
            (files::stays_inside(&rest) && file.is_file()).then(|| (file, String::new()))
        };
        if let Some(mapped) =
            self.map.iter().find_map(|(prefix, folder)| whole(folder, uri.strip_prefix(prefix)?))
        {
            return Some(mapped);
        }
        if let Some(path) = uri.strip_prefix(FILE_SCHEME) {
            let path = percent_decode_str(path).decode_utf8().ok()?;
            let file =
                PathBuf::from(if cfg!(windows) { path.into_owned() } else { format!("/{path}") });
            if file.is_file() {
                return Some((file, String::new()));
            }
        }
        let ids = self.ids.get_or_init(|| self.index());
        ids.get(uri).cloned().or_else(|| {
            ids.iter().filter(|(_, (_, pointer))| pointer.is_empty()).find_map(|(id, (file, _))| {
                let file = std::path::absolute(file).ok()?;
                let places = id
                    .rmatch_indices('/')
                    .map(|(at, _)| &id[..=at])
                    .take_while(|place| !place.ends_with("//"));
                places
                    .zip(file.ancestors().skip(1))
                    .find_map(|(place, folder)| whole(folder, uri.strip_prefix(place)?))
            })
        })
    }

    fn index(&self) -> BTreeMap<String, (PathBuf, String)> {
        let mut found = Vec::new();
        for file in &self.files {
            if let Ok(document) = self.read(file) {
                collect_ids(&document.value, &file_uri(file), String::new(), &mut |id, pointer| {
                    found.push((id, (file.clone(), pointer)))
                });
            }
        }
        // Of two with one `$id`, a whole file wins, and then the first.
        found.sort_by_key(|(_, (_, pointer))| !pointer.is_empty());
        found.into_iter().rev().collect()
    }
}

fn collect_ids(value: &Value, base: &str, pointer: String, found: &mut impl FnMut(String, String)) {
    let id = value
        .get("$id")
        .or_else(|| value.get("id"))
        .and_then(Value::as_str)
        .filter(|id| !id.starts_with('#'));
    let resolve = |id: &str| {
        referencing::uri::resolve_against(
            &referencing::uri::from_str(base).ok()?.borrow(),
            id.trim_end_matches('#'),
        )
        .ok()
    };
    let own = id.and_then(resolve).map(|uri| uri.to_string());
    if let Some(own) = &own {
        found(own.clone(), pointer.clone());
    }
    for container in ["$defs", "definitions"] {
        for (name, child) in value.get(container).and_then(Value::as_object).into_iter().flatten() {
            collect_ids(
                child,
                own.as_deref().unwrap_or(base),
                format!("{pointer}/{container}/{}", escape_token(name)),
                found,
            );
        }
    }
}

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
