//! Lists the JSON Schemas of a suite, and finds the one that a fixture file names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::kind_of_schema;
use crate::Document;
use crate::config::{Config, Description};
use crate::exact::Value;

/// A suite's schemas. `paths`, `files` and `summaries` each have one entry for each schema.
pub struct SchemaFiles {
    root: PathBuf,
    paths: Vec<String>,
    files: Vec<PathBuf>,
    /// The config's `map`, from a URL to the local file or folder that stands for it.
    map: Vec<(String, PathBuf)>,
    /// These are read on first use, since many suites never need them.
    summaries: OnceLock<Vec<SchemaSummary>>,
}

/// What must be known of a schema to tell which files it is for.
struct SchemaSummary {
    canonical_path: Option<PathBuf>,
    /// The schema's `$id`, without a trailing `#`.
    id: Option<String>,
    describes_envelopes: bool,
}

impl SchemaSummary {
    /// Reads the schema that the suite calls `path` from `file`. An unreadable schema counts as
    /// empty here, and is reported when the schemas are validated.
    fn read(path: &str, file: &Path) -> Self {
        let schema = Document::read(file).map(|document| document.value).unwrap_or_default();
        let id = schema.get("$id").or_else(|| schema.get("id")).and_then(Value::as_str);
        let declares = |name| {
            schema.get("properties").is_some_and(|properties| properties.get(name).is_some())
        };
        Self {
            canonical_path: file.canonicalize().ok(),
            id: id.map(|id| id.trim_end_matches('#').to_owned()),
            // A registry of error codes may have the same members as an envelope.
            describes_envelopes: declares("schema")
                && declares("cases")
                && kind_of_schema(path) != "error-codes",
        }
    }
}

impl SchemaFiles {
    /// For the schemas at `paths`, which must be sorted, in the suite at `root`.
    pub(super) fn new(
        root: &Path,
        paths: Vec<String>,
        config: &Config,
        description: &Description,
    ) -> Self {
        let files = paths.iter().map(|path| description.locate(root, path)).collect();
        let map = config.map.iter().map(|(url, folder)| (url.clone(), root.join(folder))).collect();
        Self { root: root.to_owned(), summaries: OnceLock::new(), paths, files, map }
    }

    /// The paths of the schemas within the suite, sorted.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Where each schema is on disk, in the order of [`SchemaFiles::paths`].
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The URL prefixes that the schemas may refer to, each with the folder that stands for it.
    pub fn map(&self) -> &[(String, PathBuf)] {
        &self.map
    }

    /// The index of `path` in [`SchemaFiles::paths`], if it is a schema.
    pub fn position(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by(|schema| schema.as_str().cmp(path)).ok()
    }

    fn summaries(&self) -> &[SchemaSummary] {
        self.summaries.get_or_init(|| {
            self.paths
                .iter()
                .zip(&self.files)
                .map(|(path, file)| SchemaSummary::read(path, file))
                .collect()
        })
    }

    /// Whether the schema at `path` declares the members of an envelope: `schema` and `cases`.
    pub fn describes_envelopes(&self, path: &str) -> bool {
        self.position(path).is_some_and(|index| self.summaries()[index].describes_envelopes)
    }

    /// The path of the schema that `reference` stands for in the fixture file at `fixture_path`.
    pub(super) fn resolve(&self, reference: &str, fixture_path: &str) -> Option<&str> {
        if self.paths.is_empty() {
            return None;
        }
        let reference = reference.trim_end_matches('#');
        let index = self
            .find_by_path(reference, fixture_path)
            .or_else(|| self.find_by_id(reference))
            .or_else(|| self.find_by_file_name(reference))?;
        Some(&self.paths[index])
    }

    /// Takes `reference` for a URL in the config's `map`, or else for a path from the fixture file.
    fn find_by_path(&self, reference: &str, fixture_path: &str) -> Option<usize> {
        let target = match self.map.iter().find(|(url, _)| url == reference) {
            Some((_, file)) => file.canonicalize().ok()?,
            None => self.root.join(fixture_path).with_file_name(reference).canonicalize().ok()?,
        };
        self.summaries().iter().position(|schema| schema.canonical_path.as_ref() == Some(&target))
    }

    fn find_by_id(&self, reference: &str) -> Option<usize> {
        self.summaries().iter().position(|schema| schema.id.as_deref() == Some(reference))
    }

    /// Finds the schema with the file name that `reference` ends in, unless several have that name.
    fn find_by_file_name(&self, reference: &str) -> Option<usize> {
        let file_name = reference.rsplit('/').next();
        let has_that_name = |index: &usize| self.paths[*index].rsplit('/').next() == file_name;
        let mut namesakes = (0..self.paths.len()).filter(has_that_name);
        let first = namesakes.next()?;
        if namesakes.next().is_none() { Some(first) } else { None }
    }
}
