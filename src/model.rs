//! Checks a handwritten `serde` type against a schema, in both directions.

mod gaps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_schemas::coverage::Coverage;
use conformkit_schemas::samples::{Tried, mutations};
use conformkit_schemas::{LoadedSchema, SchemaLoader};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Result};
use gaps::{Change, GapFinder, RoundTrip};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ErrorCode, Problem, Problems, Value};

/// Holds a type to a schema: it accepts nothing that the schema rejects, and loses nothing that
/// the schema accepts. It is tried on the documents given, and on single changes to them.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # std::fs::write("point.schema.json", r#"{"type": "object", "required": ["x"], "additionalProperties": false,
/// #   "properties": {"x": {"type": "string", "minLength": 1}}}"#)?;
/// # std::fs::write("a.point.json", r#"{"x": "1"}"#)?;
/// #[derive(serde::Serialize, serde::Deserialize)]
/// #[serde(deny_unknown_fields)]
/// struct Point {
///     x: String,
/// }
///
/// conformkit::ModelCheck::new("point.schema.json")
///     .valid("*.point.json")
///     .known_gap("accepts /x against minLength", "checked later, with a better message")
///     .run::<Point>()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ModelCheck {
    schema: PathBuf,
    /// For the start of a URL, the folder from which such references are read.
    map: Vec<(String, PathBuf)>,
    /// Patterns of files, each with what is said of the validity of those files.
    patterns: Vec<(String, Validity)>,
    /// The reason for each listed gap, by the gap's name.
    known_gaps: BTreeMap<String, String>,
    /// The reason for each property that no document needs to have.
    exemptions: BTreeMap<String, String>,
}

/// What the caller says of a document.
#[derive(Clone, Copy, Debug)]
enum Validity {
    Valid,
    Invalid,
    Unstated,
}

/// What a [`ModelCheck`] that held was run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModelSummary {
    /// How many files were read.
    pub documents: usize,
    /// How many single changes to those files were tried.
    pub mutations: usize,
    /// How many gaps were found. All of them are listed as known.
    pub known_gaps: usize,
}

impl ModelCheck {
    /// Starts a check against the schema in this file.
    pub fn new(schema: impl Into<PathBuf>) -> Self {
        Self { schema: schema.into(), ..Self::default() }
    }

    /// Reads references that start with `url` from `folder`.
    pub fn map(mut self, url: &str, folder: impl Into<PathBuf>) -> Self {
        self.map.push((url.to_owned(), folder.into()));
        self
    }

    /// Adds the JSON or YAML files that match `pattern`. The schema says which are valid.
    pub fn corpus(mut self, pattern: &str) -> Self {
        self.patterns.push((pattern.to_owned(), Validity::Unstated));
        self
    }

    /// Adds files that the schema must accept.
    pub fn valid(mut self, pattern: &str) -> Self {
        self.patterns.push((pattern.to_owned(), Validity::Valid));
        self
    }

    /// Adds files that the schema must reject.
    pub fn invalid(mut self, pattern: &str) -> Self {
        self.patterns.push((pattern.to_owned(), Validity::Invalid));
        self
    }

    /// Lists a gap, by the name that the failure gives it. The check fails once the gap is
    /// closed.
    pub fn known_gap(mut self, gap: &str, reason: &str) -> Self {
        self.known_gaps.insert(gap.to_owned(), reason.to_owned());
        self
    }

    /// Lets a property go unexercised, by its name or its JSON Pointer in the schema. The check
    /// fails once a document has the property.
    pub fn exempt(mut self, property: &str, reason: &str) -> Self {
        self.exemptions.insert(property.to_owned(), reason.to_owned());
        self
    }

    /// Checks `T`. Every unlisted gap, unexercised property and stale entry is a problem.
    pub fn run<T: Serialize + DeserializeOwned>(&self) -> Result<ModelSummary> {
        let round_trip = |value: &Value| {
            value
                .deserialize_as::<T>()
                .and_then(|model| Value::from_serialize(&model))
                .map_err(|error| error.to_string())
        };
        self.run_with(&round_trip)
    }

    /// Does the work of [`Self::run`]. It is not generic, so that it is compiled only once.
    fn run_with(&self, round_trip: RoundTrip<'_>) -> Result<ModelSummary> {
        let loader = SchemaLoader::new(std::slice::from_ref(&self.schema), &self.map);
        let schema = loader.load(&self.schema)?;
        let mut coverage = Coverage::new(&schema)?;
        let mut finder = GapFinder::new(&schema, round_trip);
        let mut tried = Tried::new();
        let mut problems = Problems::default();
        let mut summary = ModelSummary::default();

        for (file, validity) in self.files()? {
            let Some(document) = problems.absorb(Document::read(&file)) else { continue };
            let violations = schema.violations(&document);
            problems.extend(validity.contradictions(&violations, &file));

            finder.try_value(&document.value, None, &document, &file);
            summary.documents += 1;
            if !violations.is_empty() {
                continue;
            }

            coverage.add(&document.value);
            for mutation in mutations(&mut coverage.walker, &document.value, &mut tried) {
                let change = Change { place: &mutation.place, how: &mutation.how };
                let changed = mutation.applied_to(&document.value);
                finder.try_value(&changed, Some(change), &document, &file);
                summary.mutations += 1;
            }
        }

        summary.known_gaps = finder.gaps.len();
        problems.extend(self.entries_without_a_reason());
        problems.extend(self.compare_with_lists(finder.gaps, &coverage, &schema));
        problems.fail_or(summary)
    }

    fn entries_without_a_reason(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (entry, reason) in self.known_gaps.iter().chain(&self.exemptions) {
            if reason.trim().is_empty() {
                let message = format!("\"{entry}\" is listed without a reason");
                problems.push(ErrorCode::UnusableCall.because(message));
            }
        }
        problems
    }

    /// Holds the known gaps and the exemptions to what was found. An entry that is not needed is a
    /// problem, and so is each of the `gaps` and unexercised properties that has no entry.
    fn compare_with_lists(
        &self,
        gaps: BTreeMap<String, Problem>,
        coverage: &Coverage<'_>,
        schema: &LoadedSchema,
    ) -> Vec<Problem> {
        let unexercised = coverage.missing();
        let stale = |message: String| ErrorCode::StaleEntry.because(message).in_file(&self.schema);
        let mut problems = Vec::new();

        for gap in self.known_gaps.keys() {
            if !gaps.contains_key(gap) {
                problems.push(stale(format!("the known gap \"{gap}\" was not found")));
            }
        }
        for exemption in self.exemptions.keys() {
            if !unexercised.iter().any(|property| property.is_named_by(exemption)) {
                let message =
                    format!("the exemption \"{exemption}\" names no unexercised property");
                problems.push(stale(message));
            }
        }

        for (gap, problem) in gaps {
            if !self.known_gaps.contains_key(&gap) {
                problems.push(problem);
            }
        }
        for property in &unexercised {
            if !self.exemptions.keys().any(|exemption| property.is_named_by(exemption)) {
                problems.push(property.unexercised(schema));
            }
        }
        problems
    }

    /// The files that the patterns match. It is an error if any pattern matches none.
    fn files(&self) -> Result<Vec<(PathBuf, Validity)>, Problem> {
        if self.patterns.is_empty() {
            return Err(ErrorCode::NothingSelected.because("no documents were given"));
        }

        let mut files = Vec::new();
        for (pattern, validity) in &self.patterns {
            let folder = Path::new(if pattern.starts_with('/') { "/" } else { "." });
            let relative_pattern = pattern.strip_prefix('/').unwrap_or(pattern);

            let paths = patterns::find(folder, relative_pattern, Reach::Authored)?;
            if paths.is_empty() {
                let message = format!("no file matches `{pattern}`");
                return Err(ErrorCode::NoFixtureFiles.because(message));
            }
            files.extend(paths.into_iter().map(|path| (folder.join(path), *validity)));
        }
        Ok(files)
    }
}

impl Validity {
    /// The problems of a `file` whose `violations` of the schema are not what the caller said.
    fn contradictions(self, violations: &[Problem], file: &Path) -> Vec<Problem> {
        match self {
            Self::Valid => violations.iter().map(|problem| problem.clone().in_file(file)).collect(),
            Self::Invalid if violations.is_empty() => {
                let message = "it is given as invalid, and the schema accepts it";
                vec![ErrorCode::MalformedCase.because(message).in_file(file)]
            }
            Self::Invalid | Self::Unstated => Vec::new(),
        }
    }
}
