//! Finds the gaps between a handwritten type and its schema: values that the two treat differently.

use std::collections::BTreeMap;
use std::path::Path;

use conformkit_harness::judge::{differences, show};
use conformkit_schemas::LoadedSchema;
use conformkit_suite::config::{Check, Compare};
use conformkit_suite::{Document, Pointer};

use crate::exact::Tape;
use crate::{ErrorCode, Problem, Value};

/// Reads a value as the type under test and writes it out again, or says why the type rejects it.
pub(super) type RoundTrip<'a> = &'a dyn Fn(&Value) -> Result<Value, String>;

/// The single change by which a value was made from a document.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub place: &'a Pointer,
    pub how: &'a str,
}

/// One way in which the type differs from the schema.
struct Gap {
    /// The name by which the gap is listed as known. It is the same for every value that shows it.
    name: String,
    /// What happened to the value at hand.
    detail: String,
}

/// Tries values on a type and a schema, and collects the gaps.
pub(super) struct GapFinder<'a> {
    schema: &'a LoadedSchema,
    round_trip: RoundTrip<'a>,
    /// For the name of each gap, a problem that tells of the first value that showed it.
    pub gaps: BTreeMap<String, Problem>,
}

impl<'a> GapFinder<'a> {
    pub(super) fn new(schema: &'a LoadedSchema, round_trip: RoundTrip<'a>) -> Self {
        Self { schema, round_trip, gaps: BTreeMap::new() }
    }

    /// Notes the gaps that `value` shows. The value is the `document` in `file`, after any `change`.
    pub(super) fn try_value(
        &mut self,
        value: &Value,
        change: Option<Change<'_>>,
        document: &Document,
        file: &Path,
    ) {
        for Gap { name, detail } in self.gaps_shown_by(value, change) {
            let mut message = format!("\"{name}\": {detail}");
            let mut pointer = String::new();
            if let Some(Change { place, how }) = change {
                message += &format!(" (with {place} changed: {how})");
                pointer = place.to_string();
            }

            let problem = ErrorCode::ModelGap.because(message).in_file(file);
            self.gaps.entry(name).or_insert(problem.on_line(document.line_of(&pointer)));
        }
    }

    fn gaps_shown_by(&self, value: &Value, change: Option<Change<'_>>) -> Vec<Gap> {
        let violation = self.schema.validator.first_error(Tape::of(value).root());
        match (violation, (self.round_trip)(value)) {
            (Some(_), Err(_)) => Vec::new(),
            (Some((error, keyword)), Ok(_)) => {
                let place = match change {
                    Some(change) => generalized(&change.place.to_string()),
                    None => generalized(&error.pointer),
                };
                let name = format!("accepts {place} against {keyword}");
                let detail = format!("the type accepts what the schema rejects {error}");
                vec![Gap { name, detail }]
            }
            (None, Err(error)) => {
                let name = match change {
                    Some(Change { place, how }) => {
                        format!("rejects {} {how}", generalized(&place.to_string()))
                    }
                    None => "rejects a valid document".to_owned(),
                };
                let detail = format!("the type rejects what the schema accepts: {error}");
                vec![Gap { name, detail }]
            }
            (None, Ok(written)) => self.gaps_in_writing(value, &written),
        }
    }

    /// The gaps of a type that accepts the valid value `read`, and writes it out as `written`.
    fn gaps_in_writing(&self, read: &Value, written: &Value) -> Vec<Gap> {
        // The type may add members, such as defaults, but may not lose or change any.
        let all_is_kept = Check { compare: Compare::Subset, ..Check::default() };
        let mut gaps = Vec::new();
        for loss in differences(&all_is_kept, read, Some(written)) {
            gaps.push(Gap {
                name: format!("loses {}", generalized(&loss.place)),
                detail: format!("the type reads {} and writes {}", loss.want, loss.got),
            });
        }

        if gaps.is_empty()
            && let Some((error, _)) = self.schema.validator.first_error(Tape::of(written).root())
        {
            let written = show(written);
            gaps.push(Gap {
                name: format!("writes {} invalid", generalized(&error.pointer)),
                detail: format!("the type writes {written}, which the schema rejects {error}"),
            });
        }
        gaps
    }
}

/// `pointer` with `*` for each index, so that a gap has one name wherever in a list it shows.
fn generalized(pointer: &str) -> String {
    if pointer.is_empty() {
        return "the document".to_owned();
    }
    let is_index = |token: &str| token.parse::<usize>().is_ok();
    let tokens: Vec<&str> =
        pointer.split('/').map(|token| if is_index(token) { "*" } else { token }).collect();
    tokens.join("/")
}
