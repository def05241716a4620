//! Checks a handwritten `serde` type against a schema, in both directions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_schemas::samples::{Tried, mutations};
use conformkit_schemas::{LoadedSchema, SchemaLoader};
use conformkit_suite::config::{Check, Compare};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Pointer, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{ErrorCode, Problem, Problems, Value, exact};
use conformkit_harness::judge::{differences, show};
use conformkit_schemas::coverage::Coverage;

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
    map: Vec<(String, PathBuf)>,
    /// Each pattern, with whether its documents are said to be valid.
    documents: Vec<(String, Option<bool>)>,
    known_gaps: BTreeMap<String, String>,
    exemptions: BTreeMap<String, String>,
}

/// What a [`ModelCheck`] that held was run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModelSummary {
    /// Files.
    pub documents: usize,
    /// Single changes to them.
    pub mutations: usize,
    /// Gaps that were found, all of them listed.
    pub known_gaps: usize,
}

impl ModelCheck {
    /// For the schema in this file.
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
        self.documents.push((pattern.to_owned(), None));
        self
    }

    /// Adds files that the schema must accept.
    pub fn valid(mut self, pattern: &str) -> Self {
        self.documents.push((pattern.to_owned(), Some(true)));
        self
    }

    /// Adds files that the schema must reject.
    pub fn invalid(mut self, pattern: &str) -> Self {
        self.documents.push((pattern.to_owned(), Some(false)));
        self
    }

    /// Lists a gap, by the name that the failure gives it. It fails once the gap is closed.
    pub fn known_gap(mut self, gap: &str, reason: &str) -> Self {
        self.known_gaps.insert(gap.to_owned(), reason.to_owned());
        self
    }

    /// Lets a property go unexercised, by its name or its JSON Pointer in the schema. It fails
    /// once a document has the property.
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

    fn run_with(
        &self,
        round_trip: &dyn Fn(&Value) -> Result<Value, String>,
    ) -> Result<ModelSummary> {
        let schema =
            SchemaLoader::new(std::slice::from_ref(&self.schema), &self.map).load(&self.schema)?;
        let mut coverage = Coverage::new(&schema)?;
        let (mut problems, mut summary) = (Problems::default(), ModelSummary::default());
        let (mut gaps, mut tried) = (BTreeMap::<String, Problem>::new(), Tried::new());
        for (file, said_valid) in self.files()? {
            let Some(document) = problems.absorb(Document::read(&file)) else { continue };
            let violations = schema.violations(&document);
            match said_valid {
                Some(true) => problems
                    .0
                    .extend(violations.iter().map(|problem| problem.clone().in_file(&file))),
                Some(false) if violations.is_empty() => problems.0.push(
                    ErrorCode::MalformedCase
                        .because("it is given as invalid, and the schema accepts it")
                        .in_file(&file),
                ),
                _ => {}
            }
            let mut try_on = |value: &Value, change: Option<(&Pointer, &str)>| {
                for (gap, detail) in find_gaps(&schema, value, change, round_trip) {
                    let place = change.map_or(String::new(), |(place, _)| place.to_string());
                    let how = change.map_or(String::new(), |(_, how)| {
                        format!(" (with {place} changed: {how})")
                    });
                    let problem = ErrorCode::ModelGap
                        .because(format!("\"{gap}\": {detail}{how}"))
                        .in_file(&file)
                        .on_line(document.line_of(&place));
                    gaps.entry(gap).or_insert(problem);
                }
            };
            try_on(&document.value, None);
            summary.documents += 1;
            if violations.is_empty() {
                coverage.add(&document.value);
                for mutation in mutations(&mut coverage.walker, &document.value, &mut tried) {
                    try_on(
                        &mutation.applied_to(&document.value),
                        Some((&mutation.place, &mutation.how)),
                    );
                    summary.mutations += 1;
                }
            }
        }
        let stale = |kind: &str, entry: &str, state: &str| {
            ErrorCode::StaleEntry
                .because(format!("the {kind} \"{entry}\" {state}"))
                .in_file(&self.schema)
        };
        let missing = coverage.missing();
        let unexplained = self
            .known_gaps
            .iter()
            .chain(&self.exemptions)
            .filter(|(_, reason)| reason.trim().is_empty());
        problems.0.extend(unexplained.map(|(entry, _)| {
            ErrorCode::UnusableCall.because(format!("\"{entry}\" is listed without a reason"))
        }));
        problems.0.extend(
            self.known_gaps
                .keys()
                .filter(|gap| !gaps.contains_key(*gap))
                .map(|gap| stale("known gap", gap, "was not found")),
        );
        let needless = self
            .exemptions
            .keys()
            .filter(|exemption| !missing.iter().any(|property| property.is_named_by(exemption)));
        problems.0.extend(
            needless
                .map(|exemption| stale("exemption", exemption, "names no unexercised property")),
        );
        summary.known_gaps = gaps.len();
        problems.0.extend(
            gaps.into_iter()
                .filter(|(gap, _)| !self.known_gaps.contains_key(gap))
                .map(|(_, problem)| problem),
        );
        let unexempted = missing.iter().filter(|property| {
            !self.exemptions.keys().any(|exemption| property.is_named_by(exemption))
        });
        problems.0.extend(unexempted.map(|property| property.unexercised(&schema)));
        problems.or(summary)
    }

    fn files(&self) -> Result<Vec<(PathBuf, Option<bool>)>, Problem> {
        let mut files = Vec::new();
        for (pattern, said_valid) in &self.documents {
            let (folder, within) =
                pattern.strip_prefix('/').map_or((".", pattern.as_str()), |within| ("/", within));
            let found = patterns::find(Path::new(folder), within, Reach::Authored)?;
            if found.is_empty() {
                return Err(
                    ErrorCode::NoFixtureFiles.because(format!("no file matches `{pattern}`"))
                );
            }
            files.extend(found.into_iter().map(|path| (Path::new(folder).join(path), *said_valid)));
        }
        if files.is_empty() {
            Err(ErrorCode::NothingSelected.because("no documents were given"))
        } else {
            Ok(files)
        }
    }
}

/// `pointer` with `*` for each index, so that a gap has one name wherever in a list it shows.
fn generalized(pointer: &str) -> String {
    let tokens =
        pointer.split('/').map(|token| if token.parse::<usize>().is_ok() { "*" } else { token });
    if pointer.is_empty() {
        "the document".to_owned()
    } else {
        tokens.collect::<Vec<_>>().join("/")
    }
}

/// The name and detail of each gap that `value` shows.
fn find_gaps(
    schema: &LoadedSchema,
    value: &Value,
    change: Option<(&Pointer, &str)>,
    round_trip: &dyn Fn(&Value) -> Result<Value, String>,
) -> Vec<(String, String)> {
    let fault = |value: &Value| schema.validator.first_error(exact::Tape::of(value).root());
    let changed = change.map(|(place, _)| generalized(&place.to_string()));
    match (fault(value), round_trip(value)) {
        (Some(_), Err(_)) => Vec::new(),
        (Some((error, keyword)), Ok(_)) => {
            let place = changed.unwrap_or_else(|| generalized(&error.pointer));
            vec![(
                format!("accepts {place} against {keyword}"),
                format!("the type accepts what the schema rejects {error}"),
            )]
        }
        (None, Err(error)) => {
            let name = change
                .zip(changed)
                .map_or("rejects a valid document".to_owned(), |((_, how), place)| {
                    format!("rejects {place} {how}")
                });
            vec![(name, format!("the type rejects what the schema accepts: {error}"))]
        }
        (None, Ok(written)) => {
            let kept = Check { compare: Compare::Subset, ..Check::default() };
            let losses = differences(&kept, value, Some(&written)).into_iter().map(|loss| {
                (
                    format!("loses {}", generalized(&loss.place)),
                    format!("the type reads {} and writes {}", loss.want, loss.got),
                )
            });
            let mut gaps: Vec<_> = losses.collect();
            if let Some((error, _)) = fault(&written).filter(|_| gaps.is_empty()) {
                gaps.push((
                    format!("writes {} invalid", generalized(&error.pointer)),
                    format!("the type writes {}, which the schema rejects {error}", show(&written)),
                ));
            }
            gaps
        }
    }
}
