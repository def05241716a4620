//! Which schemas a suite has, and which of them a file names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::kind_of_schema;
use crate::Document;
use crate::config::{Config, Description};
use crate::exact::Value;

/// A suite's schemas.
pub struct SchemaFiles {
    root: PathBuf,
    paths: Vec<String>,
    /// For each path.
    files: Vec<PathBuf>,
    /// The config's `map`.
    map: Vec<(String, PathBuf)>,
    outlines: OnceLock<Vec<Outline>>,
}

/// What is needed of a schema to tell which files it is for.
struct Outline {
    file: Option<PathBuf>,
    id: Option<String>,
    describes_envelopes: bool,
}

impl SchemaFiles {
    /// `paths` are sorted, and start at `root`.
    pub(super) fn new(
        root: &Path,
        paths: Vec<String>,
        config: &Config,
        description: &Description,
    ) -> Self {
        let files: Vec<PathBuf> = paths.iter().map(|path| description.locate(root, path)).collect();
        let map: Vec<_> =
            config.map.iter().map(|(url, folder)| (url.clone(), root.join(folder))).collect();
        Self { root: root.to_owned(), outlines: OnceLock::new(), paths, files, map }
    }

    /// Their paths within the suite, sorted.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Where each of them is.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The URL prefixes that they may refer to, each with the folder that stands for it.
    pub fn map(&self) -> &[(String, PathBuf)] {
        &self.map
    }

    /// Where `path` is among them.
    pub fn position(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).ok()
    }

    fn outlines(&self) -> &[Outline] {
        let outline = |(path, file): (&String, &PathBuf)| {
            let schema = Document::read(file).map(|document| document.value).unwrap_or_default();
            let id = schema.get("$id").or_else(|| schema.get("id")).and_then(Value::as_str);
            let declares = |name| schema.get("properties").and_then(|all| all.get(name)).is_some();
            Outline {
                file: file.canonicalize().ok(),
                id: id.map(|id| id.trim_end_matches('#').to_owned()),
                describes_envelopes: declares("schema")
                    && declares("cases")
                    && kind_of_schema(path) != "error-codes",
            }
        };
        self.outlines.get_or_init(|| self.paths.iter().zip(&self.files).map(outline).collect())
    }

    /// Whether the schema at `path` declares the members of an envelope: `schema` and `cases`.
    pub fn describes_envelopes(&self, path: &str) -> bool {
        self.position(path).is_some_and(|index| self.outlines()[index].describes_envelopes)
    }

    /// The schema that `reference`, written in the file `from`, stands for: by its path from that
    /// file or the config's `map`, by its `$id`, or by its file name if only one has it.
    pub(super) fn named(&self, reference: &str, from: &str) -> Option<&str> {
        let (reference, outlines) = (reference.trim_end_matches('#'), self.outlines());
        let by_path = || {
            let mapped = self.map.iter().find(|(url, _)| url == reference);
            let written = self.root.join(from).with_file_name(reference);
            let target = mapped.map_or(&written, |(_, file)| file).canonicalize().ok()?;
            outlines.iter().position(|outline| outline.file.as_ref() == Some(&target))
        };
        let by_id = || outlines.iter().position(|outline| outline.id.as_deref() == Some(reference));
        let by_name = || {
            let name = reference.rsplit('/').next();
            let mut same =
                (0..self.paths.len()).filter(|at| self.paths[*at].rsplit('/').next() == name);
            same.next().filter(|_| same.next().is_none())
        };
        if self.paths.is_empty() {
            return None;
        }
        by_path().or_else(by_id).or_else(by_name).map(|index| self.paths[index].as_str())
    }
}
