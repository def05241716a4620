//! Which of the properties that a suite's schemas declare no fixture has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Document;
use conformkit_suite::scan::kind_of_schema;

use crate::{ErrorCode, Problem, Problems};
use conformkit_schemas::coverage::{Coverage, Property};

/// Properties that say nothing about behaviour, and so need no fixture.
const NEED_NO_FIXTURE: [&str; 4] = ["$schema", "$comment", "comment", "description"];

pub(super) struct Properties<'a> {
    suite: &'a ValidatedSuite,
    /// By the schema's path, each with whether a fixture has that schema.
    schemas: BTreeMap<&'a str, Mutex<(Coverage<'a>, bool)>>,
}

impl<'a> Properties<'a> {
    pub(super) fn new(suite: &'a ValidatedSuite, problems: &mut Problems) -> Self {
        let config = &suite.config;
        let (mut schemas, mut declared) = (BTreeMap::new(), BTreeSet::new());
        for path in suite.schemas.paths() {
            let coverage = suite.loaded.get(path).map(Coverage::new);
            let Some(mut coverage) = coverage.and_then(|it| problems.absorb(it)) else { continue };
            declared.extend(coverage.missing());
            coverage.exempt(|property: &Property| {
                NEED_NO_FIXTURE.contains(&property.name.as_str())
                    || config.unexercised.keys().any(|exemption| property.is_named_by(exemption))
            });
            schemas.insert(path.as_str(), Mutex::new((coverage, false)));
        }
        let are_all_loaded = schemas.len() == suite.schemas.paths().len();
        for (name, reason) in &config.unexercised {
            let mistake = if reason.trim().is_empty() {
                "without a reason"
            } else if are_all_loaded && !declared.iter().any(|property| property.is_named_by(name))
            {
                "and no schema declares it"
            } else {
                continue;
            };
            let problem =
                ErrorCode::UnexercisedProperty.because(format!("{name} is exempted {mistake}"));
            problems.push(config.place(problem, "unexercised"));
        }
        Self { suite, schemas }
    }

    /// Notes what `document` exercises of the schema at `path`.
    pub(super) fn add(&self, document: &Document, path: &str) {
        let Some(schema) = self.schemas.get(path) else { return };
        let (coverage, is_used) = &mut *schema.lock().unwrap_or_else(PoisonError::into_inner);
        coverage.add(&document.value);
        *is_used = true;
    }

    /// The properties that no fixture has, and the envelope schemas that none has.
    pub(super) fn gaps(self) -> Vec<Problem> {
        let (suite, mut gaps) = (self.suite, Vec::new());
        // Schemas share definitions: a property is exercised if a fixture of any of them has it.
        let (mut missing, mut exercised) = (BTreeMap::new(), BTreeSet::new());
        for (path, schema) in self.schemas {
            let (coverage, is_used) = schema.into_inner().unwrap_or_else(PoisonError::into_inner);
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
        missing.retain(|property, _| !exercised.contains(property));
        gaps.extend(missing.iter().map(|(property, schema)| property.unexercised(schema)));
        gaps
    }
}
