//! Cases: what is sent to an implementation, and what is wanted of its answer.
//!
//! A [`Case`] has one or more [`Step`]s. A step has an input, says whether that is to be accepted,
//! and has a [`Want`] for each value that the answer is compared with. A step is sent once or
//! several times, and each sending is a [`Run`].
//!
//! The submodules make cases from a parsed document and a table of the config, in this order:
//!
//! 1. `finding` finds the places at which cases stand.
//! 2. `extraction` completes the fields of each case, with defaults for example, and names it.
//! 3. `steps` takes the input out of those fields. The wants come from `expectation` or, for
//!    Gherkin, from `scenario`.
//! 4. `unused` reports the values that none of these claimed, and `ids` makes the ids unique.

mod expectation;
mod extraction;
mod finding;
mod ids;
mod labels;
mod scenario;
mod steps;
mod table_cases;
mod then_step;
mod unused;
mod usage;
mod wanted;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use extraction::{Extracted, Extraction};
pub(crate) use finding::Finder;
pub(crate) use ids::make_ids_unique;
pub(crate) use table_cases::TableCases;
pub(crate) use unused::UnusedValues;
pub(crate) use usage::UsageTally;

use crate::config::{Check, Compare, Judge, Kind, Source};
use crate::exact::Value;
use crate::fates::is_blank;
use crate::{Fields, Held, PerField, Pointer, files};

/// Where a case comes from. The cases of one file usually share all of this.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The file's path within the suite.
    pub file: Arc<str>,
    /// The file's tier, or the case's own if it states one.
    pub tier: Arc<str>,
    /// The name of the kind, as adapters are told it.
    pub kind_name: Arc<str>,
}

/// One case.
#[derive(Clone, Debug)]
pub struct Case {
    /// `path::name`, or the path alone for a file that is one case.
    pub id: String,
    /// The case's file, tier and kind name.
    pub origin: Origin,
    /// The line on which the case begins.
    pub line: u32,
    /// The text of its field `description`.
    pub description: Option<String>,
    /// The tags by which the case can be selected.
    pub tags: Vec<String>,
    /// The rules of the spec that the case covers.
    pub rules: Vec<String>,
    /// The operation that the case tests, if that is not simply its kind.
    pub operation: Option<String>,
    /// Whether the suite itself skips the case.
    pub is_skipped: bool,
    /// A step for the case itself, and then one for each of its follow-ups. If `runs` names a list
    /// in the input, each of those is repeated for every item of the list.
    pub steps: Vec<Step>,
    /// All of the case's fields if a judge is to read them, and otherwise none.
    pub fields: Fields,
    /// Roughly how many bytes of memory the case takes, as an equal share of its file's.
    pub weight: usize,
    /// The table of the config that found the case.
    pub kind: Arc<Kind>,
}

/// Whether an input is to be accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// The reply must have an output.
    Accept,
    /// The reply must have an error.
    Reject,
    /// The reply may have an error. If it has an output instead, that is checked.
    Either,
    /// The case does not say. Unless an optional check applies, the answer can only be recorded.
    Unstated,
}

/// One input, and what is wanted of the answer.
#[derive(Clone, Debug)]
pub struct Step {
    /// The input fields.
    pub input: Fields,
    /// Whether the input is to be accepted.
    pub expect: Expect,
    /// The values that the answer is compared with.
    pub wants: Vec<Want>,
    /// Names the step in messages, as in `follow-up 2`. It is empty for the case itself.
    pub label: String,
}

impl Step {
    fn new(input: Fields, expect: Expect, wants: Vec<Want>) -> Self {
        Self { input, expect, wants, label: String::new() }
    }
}

/// The label of a case's step with this `number`, where 0 is the case itself.
fn follow_up_label(number: usize) -> String {
    if number == 0 { String::new() } else { format!("follow-up {number}") }
}

/// A value that an answer is compared with.
#[derive(Clone, Debug)]
pub struct Want {
    /// Which part of the answer is compared, and by which rule.
    pub check: Arc<Check>,
    /// The value that the case has for it.
    pub value: Held,
}

/// One sending of a step.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// Says how this run differs from the step's other runs. It is empty if there are none.
    pub label: String,
    /// What the implementation gets.
    pub input: Cow<'a, Fields>,
}

impl Want {
    /// The wanted value, or each alternative.
    pub fn alternatives(&self) -> &[Value] {
        if self.check.any_of { self.value.one_or_many() } else { std::slice::from_ref(&self.value) }
    }

    /// Whether any answer of the right type satisfies this want, so that it asserts nothing.
    fn is_vacuous(&self) -> bool {
        let wants_no_error = self.check.from == Source::Error && is_blank(&self.value);
        wants_no_error || self.alternatives().iter().any(|wanted| self.matches_anything(wanted))
    }

    /// Whether the check's rule finds `wanted` in every answer, as with an empty substring.
    fn matches_anything(&self, wanted: &Value) -> bool {
        match (self.check.compare, wanted) {
            (Compare::Subset | Compare::TopSubset, Value::Object(members)) => {
                members.keys().all(|name| self.ignores_member(name))
            }
            (Compare::Includes | Compare::Prefix, Value::Array(items)) => items.is_empty(),
            (Compare::Prefix | Compare::Substring | Compare::Pattern, Value::String(text)) => {
                text.is_empty()
            }
            _ => false,
        }
    }

    /// Whether the check ignores all of the top-level member `name`.
    fn ignores_member(&self, name: &str) -> bool {
        let mut ignored = self.check.ignore.iter().map(Pointer::tokens);
        ignored.any(|tokens| matches!(tokens, [only] if only == name || only == crate::EACH))
    }
}

/// Splits a case's id into its path and the rest, which keeps its `::`. This takes the first `::`,
/// so use `Suite::file_of_id` instead if the suite is at hand.
pub fn split_id(id: &str) -> (&str, &str) {
    id.split_at(id.find("::").unwrap_or(id.len()))
}

impl Case {
    /// The part of the id after the file's path.
    pub fn name(&self) -> &str {
        let rest = &self.id[self.origin.file.len()..];
        rest.strip_prefix("::").unwrap_or(rest)
    }

    /// Makes a nameless case of the same file and kind, which sends `input` and wants nothing.
    pub fn sending(&self, input: Fields) -> Self {
        Self {
            id: String::new(),
            origin: self.origin.clone(),
            line: self.line,
            description: None,
            tags: Vec::new(),
            rules: Vec::new(),
            operation: None,
            is_skipped: false,
            steps: vec![Step::new(input, Expect::Unstated, Vec::new())],
            fields: Fields::default(),
            weight: 0,
            kind: Arc::clone(&self.kind),
        }
    }

    /// Whether the case has no expectation and no judge, so that its answer can only be recorded.
    pub fn states_nothing(&self) -> bool {
        let is_unstated = |step: &Step| step.expect == Expect::Unstated && step.wants.is_empty();
        self.kind.judge().is_none() && self.steps.iter().all(is_unstated)
    }

    /// A digest of all that an implementation is sent, all that decides the outcome, and the tier.
    /// It shows whether the case has changed. `digests` caches the digests of shared values.
    pub fn fingerprint(&self, digests: &mut PerField) -> String {
        let mut parts: Vec<String> =
            self.runs().map(|run| format!("{:?}", digests.of_all(&run.input))).collect();

        for step in &self.steps {
            let is_to_be_accepted =
                step.expect == Expect::Unstated && self.kind.records_only_outputs();
            parts.push(format!("{:?} {is_to_be_accepted}", step.expect));
            for want in &step.wants {
                parts.push(format!("{:?}{}", want.check, want.value.canonical()));
            }
        }

        match self.kind.judge() {
            Some(Judge::BuiltIn(name, options)) => parts.push(format!("{name}{options:?}")),
            Some(Judge::Command(command)) => parts.push(format!("{:?}", command.words())),
            None => {}
        }
        for field in self.kind.judged() {
            parts.push(self.fields.get(field).map(Value::to_string).unwrap_or_default());
        }

        let Origin { kind_name, tier, .. } = &self.origin;
        files::digest(format!("{:?}", (kind_name, tier, self.is_skipped, parts)))
    }

    /// In how many ways the text input is sent: whole, and then once for each size in `chunks`.
    fn chunkings(&self) -> usize {
        self.kind.sending.chunks.as_ref().map_or(1, |chunks| chunks.sizes.len() + 1)
    }

    /// How often each step is sent.
    pub fn runs_per_step(&self) -> usize {
        self.kind.sending.runs.len().max(1) * self.chunkings()
    }

    /// Every request of the case, in order: all runs of the first step, then of the next.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.steps
            .iter()
            .flat_map(move |step| (0..self.runs_per_step()).map(move |index| self.run(step, index)))
    }

    /// The run of `step` with this `index`. Each entry of the config's `runs` is sent in every
    /// chunking before the next entry is.
    pub fn run<'a>(&self, step: &'a Step, index: usize) -> Run<'a> {
        let sending = &self.kind.sending;
        let chunkings = self.chunkings();
        let mut labels = Vec::new();
        let mut input = Cow::Borrowed(&step.input);

        if let Some(added_fields) = sending.runs.get(index / chunkings) {
            for (name, value) in added_fields {
                labels.push(format!("{name} = {value}"));
                input.to_mut().set(&Pointer::of([name]), Held::Own(value.clone()));
            }
        }

        if let Some(chunks) = &sending.chunks {
            let chunk_size = match index % chunkings {
                0 => {
                    labels.push("whole".to_owned());
                    usize::MAX
                }
                chunking => {
                    let size = chunks.sizes[chunking - 1].get();
                    labels.push(format!("in chunks of {size}"));
                    size
                }
            };
            // A chunk may end in the middle of a character, so the chunks are sent as base64.
            let text = step.input.get(&chunks.at).and_then(Value::as_str).unwrap_or_default();
            let encoded = text
                .as_bytes()
                .chunks(chunk_size)
                .map(|chunk| data_encoding::BASE64.encode(chunk))
                .collect();
            input.to_mut().set(&chunks.at, Held::Own(encoded));
        }
        Run { label: labels.join(", "), input }
    }
}
