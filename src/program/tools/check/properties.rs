//! Finds the properties that a suite's schemas declare and that no fixture has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use conformkit_schemas::ValidatedSuite;
use conformkit_schemas::coverage::{Coverage, Property};
use conformkit_suite::Document;
use conformkit_suite::scan::kind_of_schema;

use crate::{ErrorCode, Problem, Problems};

/// Properties that say nothing about behaviour, and so need no fixture.
const NEED_NO_FIXTURE: [&str; 4] = ["$schema", "$comment", "comment", "description"];

/// Tracks which properties of a suite's schemas its fixtures exercise.
pub(super) struct Properties<'a> {
    suite: &'a ValidatedSuite,
    /// The use of each schema, by its path.
    schemas: BTreeMap<&'a str, Mutex<SchemaUse<'a>>>,
}

struct SchemaUse<'a> {
    coverage: Coverage<'a>,
    /// Whether any fixture has this schema.
    is_used: bool,
}

impl<'a> Properties<'a> {
    /// Adds to `problems` the schemas that cannot be walked, and the config's wrong exemptions.
    pub(super) fn new(suite: &'a ValidatedSuite, problems: &mut Problems) -> Self {
        let is_exempt = |property: &Property| {
            NEED_NO_FIXTURE.contains(&property.name.as_str())
                || suite.config.unexercised.keys().any(|exemption| property.is_named_by(exemption))
        };

        let mut schemas = BTreeMap::new();
        let mut declared = BTreeSet::new();
        for path in suite.schemas.paths() {
            let Some(schema) = suite.loaded.get(path) else { continue };
            let Some(mut coverage) = problems.absorb(Coverage::new(schema)) else { continue };
            // No fixture has been seen yet, so every declared property is still missing.
            declared.extend(coverage.missing());
            coverage.exempt(is_exempt);
            schemas.insert(path.as_str(), Mutex::new(SchemaUse { coverage, is_used: false }));
        }

        let properties = Self { suite, schemas };
        problems.extend(properties.wrong_exemptions(&declared));
        properties
    }

    /// A problem for each exemption that has no reason, or that names no `declared` property.
    fn wrong_exemptions(&self, declared: &BTreeSet<Property>) -> Vec<Problem> {
        let config = &self.suite.config;
        // A schema that failed to load might declare any property.
        let are_all_loaded = self.schemas.len() == self.suite.schemas.paths().len();
        let is_declared = |name: &str| declared.iter().any(|property| property.is_named_by(name));

        let mut problems = Vec::new();
        for (name, reason) in &config.unexercised {
            let mistake = if reason.trim().is_empty() {
                "without a reason"
            } else if are_all_loaded && !is_declared(name) {
                "and no schema declares it"
            } else {
                continue;
            };
            let problem =
                ErrorCode::UnexercisedProperty.because(format!("{name} is exempted {mistake}"));
            problems.push(config.point_at_text(problem, "unexercised"));
        }
        problems
    }

    /// Notes what `document` exercises of the schema at `path`.
    pub(super) fn add(&self, document: &Document, path: &str) {
        let Some(schema) = self.schemas.get(path) else { return };
        let mut schema = schema.lock().unwrap_or_else(PoisonError::into_inner);
        schema.coverage.add(&document.value);
        schema.is_used = true;
    }

    /// A problem for each property, and for each envelope schema, that no fixture has.
    pub(super) fn gaps(self) -> Vec<Problem> {
        let suite = self.suite;
        let mut gaps = Vec::new();
        let mut missing = BTreeMap::new();
        let mut exercised = BTreeSet::new();
        for (path, schema) in self.schemas {
            let SchemaUse { coverage, is_used } =
                schema.into_inner().unwrap_or_else(PoisonError::into_inner);
            if is_used {
                let schema = coverage.walker.schema;
                missing.extend(coverage.missing().into_iter().map(|property| (property, schema)));
                exercised.extend(coverage.exercised);
            } else if suite.config.has_envelopes() && suite.schemas.describes_envelopes(path) {
                let message = format!("no case is of the kind {}", kind_of_schema(path));
                let problem = ErrorCode::UncoveredOperation.because(message);
                gaps.push(problem.in_file(suite.root.join(path)).on_line(1));
            }
        }

        // Schemas share definitions, so a property is exercised if a fixture of any schema has it.
        missing.retain(|property, _| !exercised.contains(property));
        gaps.extend(missing.iter().map(|(property, schema)| property.unexercised(schema)));
        gaps
    }
}
