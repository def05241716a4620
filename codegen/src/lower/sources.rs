//! Which kinds a suite has, and the tables, schemas and files that each comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Problems;
use conformkit_suite::scan::{FixtureFile, Identity, kind_of_schema};

/// What types and tests are generated from. Cases are not looked at, so that a suite with a broken
/// case still builds, and its tests can say what is wrong.
#[derive(Default)]
pub(crate) struct Sources {
    /// The files that hold cases or could not be read, each with its schema.
    pub files: BTreeMap<Arc<str>, Option<String>>,
    /// Where the cases of each kind come from, by the kind's name.
    pub kinds: BTreeMap<String, BTreeSet<KindSource>>,
    /// Why files could not be read. Their own tests will report this.
    pub problems: Problems,
}

/// A table of the config that gives cases of a kind, and the schema of the files that it reads.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KindSource {
    /// The table's index in the config.
    pub table: usize,
    pub schema: Option<String>,
}

impl Sources {
    pub(crate) fn of(suite: &ValidatedSuite) -> Self {
        let mut sources = Self::default();
        for file in &suite.files {
            match suite.identify(file) {
                Ok(identities) => sources.add_file(file, identities),
                Err(problem) => {
                    sources.problems.push(problem);
                    sources.files.insert(Arc::clone(&file.path), None);
                }
            }
        }
        sources.add_unused_schemas(suite);
        sources
    }

    fn add_file(&mut self, file: &FixtureFile, identities: Vec<Identity>) {
        for Identity { kind, kind_name, schema, .. } in identities {
            self.files.entry(Arc::clone(&file.path)).or_insert_with(|| schema.clone());
            self.kinds.entry(kind_name).or_default().insert(KindSource { table: kind, schema });
        }
    }

    /// Adds a kind for each envelope schema that no file uses yet, so that an implementation can
    /// be written before its fixtures.
    fn add_unused_schemas(&mut self, suite: &ValidatedSuite) {
        // This table takes envelopes of any schema, and names their kind after the schema.
        let open_table = suite.config.kinds.iter().position(|kind| {
            kind.layout.is_envelope && kind.name.is_none() && kind.layout.schema.is_none()
        });
        let Some(table) = open_table else { return };

        let used: BTreeSet<String> =
            self.kinds.values().flatten().filter_map(|source| source.schema.clone()).collect();
        for schema in suite.schemas.paths() {
            if !used.contains(schema) && suite.schemas.describes_envelopes(schema) {
                let sources = self.kinds.entry(kind_of_schema(schema)).or_default();
                sources.insert(KindSource { table, schema: Some(schema.clone()) });
            }
        }
    }
}
