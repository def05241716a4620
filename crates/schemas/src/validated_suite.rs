//! A suite together with its schemas. Whenever one of its files is read, the file is validated too.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use conformkit_exact::validation::{Documents, Validator};
use conformkit_exact::{Tape, Value};
use conformkit_suite::config::{Config, Description, Kind};
use conformkit_suite::scan::{Excerpt, OWN_CASES_KEYWORD, SchemaInspector, Suite};
use conformkit_suite::{Document, ErrorCode, Pointer, Problem, Result, ValueLocation};

use crate::loading::violations;
use crate::{LoadedSchema, SchemaLoader, defaults};

/// A copy of `schema/fixture.schema.json`, which `cargo codegen` keeps up to date.
pub const ENVELOPE_SCHEMA: &str = include_str!("envelope.schema.json");

/// An opened suite, with its schemas.
pub struct ValidatedSuite {
    suite: Suite,
    /// Its schemas, which its scan uses too.
    pub loaded: Arc<LoadedSchemas>,
}

/// The schemas of a suite, each of which is loaded when it is first needed.
pub struct LoadedSchemas {
    loader: SchemaLoader,
    /// Sorted by path.
    entries: Vec<Entry>,
}

struct Entry {
    /// The schema's path, as the suite's config would name it.
    path: String,
    file: PathBuf,
    loaded: OnceLock<Result<LoadedSchema>>,
}

impl ValidatedSuite {
    /// Opens the suite that `folder` stands for, with the newest of its level manifests.
    pub fn open(folder: impl AsRef<Path>, description: &Description) -> Result<Self> {
        Self::open_version(folder.as_ref(), description, None)
    }

    /// Opens the suite that `folder` stands for, with the levels of `spec_version`.
    pub fn open_version(
        folder: &Path,
        description: &Description,
        spec_version: Option<&str>,
    ) -> Result<Self> {
        let mut suite = Suite::open_unvalidated(folder, description, spec_version)?;
        let loaded = Arc::new(LoadedSchemas::of(&suite));
        suite.schema_inspector = Some(loaded.clone());
        Ok(Self { suite, loaded })
    }

    /// The inner suite, which goes on validating its files.
    pub fn into_suite(self) -> Suite {
        self.suite
    }
}

impl Deref for ValidatedSuite {
    type Target = Suite;

    fn deref(&self) -> &Suite {
        &self.suite
    }
}

impl LoadedSchemas {
    fn of(suite: &Suite) -> Self {
        let schemas = &suite.schemas;
        let loader = SchemaLoader::new(schemas.files(), schemas.map());
        let entry = |(path, file): (&String, &PathBuf)| Entry {
            path: path.clone(),
            file: file.clone(),
            loaded: OnceLock::new(),
        };
        Self {
            loader: loader.asserting_formats(suite.config.assert_formats),
            entries: schemas.paths().iter().zip(schemas.files()).map(entry).collect(),
        }
    }

    /// The loader of the suite's schemas, which knows their `$id`s and the mapped folders.
    pub fn loader(&self) -> &SchemaLoader {
        &self.loader
    }

    /// The schema that the suite calls `path`, unless it is broken.
    pub fn get(&self, path: &str) -> Option<&LoadedSchema> {
        let index = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()?;
        self.load(&self.entries[index]).as_ref().ok()
    }

    fn load<'a>(&self, entry: &'a Entry) -> &'a Result<LoadedSchema> {
        entry.loaded.get_or_init(|| self.loader.load(&entry.file))
    }
}

impl SchemaInspector for LoadedSchemas {
    fn schemas(&self) -> Vec<Problem> {
        self.entries
            .iter()
            .filter_map(|entry| self.load(entry).as_ref().err().cloned())
            .flatten()
            .collect()
    }

    fn document(&self, schema: &str, document: &Document) -> Vec<Problem> {
        self.get(schema).map(|schema| schema.violations(document)).unwrap_or_default()
    }

    fn fixture(
        &self,
        config: &Config,
        kind: &Kind,
        schema: Option<&str>,
        document: &Document,
        cases: &[ValueLocation],
    ) -> Vec<Problem> {
        let Some(path) = schema else { return envelope_violations(kind, document) };
        let mut problems = self.document(path, document);
        if let Some(schema) = self.get(path) {
            problems.extend(defaults::violations(config, kind, schema, &document.value, cases));
        }
        problems
    }

    fn describes_excerpts(&self, schema: &str) -> bool {
        let keyword =
            self.get(schema).and_then(|schema| schema.documents[0].contents.get(OWN_CASES_KEYWORD));
        keyword == Some(&Value::from(true))
    }

    fn excerpt(
        &self,
        config: &Config,
        kind: &Kind,
        schema: &str,
        excerpt: &Excerpt,
        file: &Document,
    ) -> Vec<Problem> {
        let Some(schema) = self.get(schema) else { return Vec::new() };
        let value = excerpt.document.without_repeats();

        let mut problems = Vec::new();
        for mut error in schema.validator.errors(Tape::of(&value).root()) {
            if let Ok(pointer) = error.pointer.parse::<Pointer>() {
                error.pointer = excerpt.pointer_in_file(file, &pointer).to_string();
            }
            let message = format!("breaks {} {error}", schema.name());
            let line = file.line_of(&error.pointer);
            problems.push(ErrorCode::FixtureBreaksItsSchema.because(message).on_line(line));
        }
        problems.extend(defaults::violations(config, kind, schema, &value, &excerpt.cases));
        problems
    }
}

/// Validates a file that has no schema of its own against the envelope format, if `kind` reads the
/// file as a plain envelope.
fn envelope_violations(kind: &Kind, document: &Document) -> Vec<Problem> {
    static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
        let schema = conformkit_exact::parse(ENVELOPE_SCHEMA).expect("the schema is JSON");
        let uri = "file:///envelope.schema.json";
        Documents::new(&[(uri, &schema)], false).compile(uri, "").expect("the schema is valid")
    });
    let is_plain_envelope = kind.layout.is_envelope
        && kind.layout.cases.as_str() == "$.cases[*]"
        && kind.naming.id.is_none();
    if !is_plain_envelope {
        return Vec::new();
    }
    violations(&VALIDATOR, "the envelope format", document)
}
