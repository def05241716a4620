//! Cases: what is sent to an implementation, and what is wanted of its answer.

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

/// What all cases of one file share.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The file's path within the suite.
    pub file: Arc<str>,
    /// The file's tier.
    pub tier: Arc<str>,
    /// What adapters are told of the kind.
    pub kind_name: Arc<str>,
}

/// One case.
#[derive(Clone, Debug)]
pub struct Case {
    /// `path::name`, or the path alone for a file that is one case.
    pub id: String,
    /// Its file, tier and kind's name.
    pub origin: Origin,
    /// Its place in the file.
    pub line: u32,
    /// Its `description` field.
    pub description: Option<String>,
    /// Its tags.
    pub tags: Vec<String>,
    /// The rules of the spec that it covers.
    pub rules: Vec<String>,
    /// Its operation, if that is not its kind.
    pub operation: Option<String>,
    /// Whether the suite itself skips it.
    pub is_skipped: bool,
    /// The case itself, then its follow-ups; each once for every item of a list that `runs` names.
    pub steps: Vec<Step>,
    /// All of its fields, if it has a judge; otherwise none.
    pub fields: Fields,
    /// About how many bytes of memory it takes: its share of its file's.
    pub weight: usize,
    /// What describes it.
    pub kind: Arc<Kind>,
}

/// Whether an input is to be accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// The reply must have an output.
    Accept,
    /// The reply must have an error.
    Reject,
    /// An error will do; an output is checked.
    Either,
    /// The case does not say. Unless an optional check binds, the answer can only be recorded.
    Unstated,
}

/// One input, and what is wanted of the answer.
#[derive(Clone, Debug)]
pub struct Step {
    /// The input fields.
    pub input: Fields,
    /// Whether it is to be accepted.
    pub expect: Expect,
    /// The expectations that the case has.
    pub wants: Vec<Want>,
    /// Which of the case's steps it is, for messages; empty for the case itself.
    pub label: String,
}

impl Step {
    fn new(input: Fields, expect: Expect, wants: Vec<Want>) -> Self {
        Self { input, expect, wants, label: String::new() }
    }
}

fn follow_up_label(number: usize) -> String {
    if number == 0 { String::new() } else { format!("follow-up {number}") }
}

/// One expectation.
#[derive(Clone, Debug)]
pub struct Want {
    /// How it is compared.
    pub check: Arc<Check>,
    /// What the case says.
    pub value: Held,
}

/// One sending of a step.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// How it differs from the step's other runs; empty if there are none.
    pub label: String,
    /// What the implementation gets.
    pub input: Cow<'a, Fields>,
}

impl Want {
    /// The wanted value, or each alternative.
    pub fn alternatives(&self) -> &[Value] {
        if self.check.any_of { self.value.one_or_many() } else { std::slice::from_ref(&self.value) }
    }

    /// Whether any answer of the right type satisfies it.
    fn is_vacuous(&self) -> bool {
        let wants_no_error = self.check.from == Source::Error && is_blank(&self.value);
        let is_ignored = |name: &String| {
            let mut ignored = self.check.ignore.iter().map(Pointer::tokens);
            ignored.any(|tokens| matches!(tokens, [only] if only == name || only == crate::EACH))
        };
        wants_no_error
            || self.alternatives().iter().any(|wanted| match (self.check.compare, wanted) {
                (Compare::Subset | Compare::TopSubset, Value::Object(members)) => {
                    members.keys().all(is_ignored)
                }
                (Compare::Includes | Compare::Prefix, Value::Array(items)) => items.is_empty(),
                (Compare::Prefix | Compare::Substring | Compare::Pattern, Value::String(text)) => {
                    text.is_empty()
                }
                _ => false,
            })
    }
}

/// The path in a case's id and the rest, with its `::`, for when the suite is not at hand.
pub fn split_id(id: &str) -> (&str, &str) {
    id.split_at(id.find("::").unwrap_or(id.len()))
}

impl Case {
    /// The part of the id after the file's path.
    pub fn name(&self) -> &str {
        let rest = &self.id[self.origin.file.len()..];
        rest.strip_prefix("::").unwrap_or(rest)
    }

    /// A case of the same file and kind, which has no name, sends `input` and wants nothing.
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

    /// Whether there is nothing that any implementation's answer would be compared with.
    pub fn states_nothing(&self) -> bool {
        let is_open = |step: &Step| step.expect == Expect::Unstated && step.wants.is_empty();
        self.kind.judge().is_none() && self.steps.iter().all(is_open)
    }

    /// A digest of all that an implementation is sent, of all that decides the outcome, and of
    /// the tier. `digests` gives those of values.
    pub fn fingerprint(&self, digests: &mut PerField) -> String {
        let mut parts =
            Vec::from_iter(self.runs().map(|run| format!("{:?}", digests.of_all(&run.input))));
        for step in &self.steps {
            let is_to_be_accepted =
                step.expect == Expect::Unstated && self.kind.records_only_outputs();
            parts.push(format!("{:?} {is_to_be_accepted}", step.expect));
            let wants = step.wants.iter();
            parts.extend(wants.map(|want| format!("{:?}{}", want.check, want.value.canonical())));
        }
        match self.kind.judge() {
            Some(Judge::BuiltIn(name, options)) => parts.push(format!("{name}{options:?}")),
            Some(Judge::Command(command)) => parts.push(format!("{:?}", command.words())),
            None => {}
        }
        let judged = self.kind.judged().iter().map(|field| self.fields.get(field));
        parts.extend(judged.map(|field| field.map(Value::to_string).unwrap_or_default()));
        let Origin { kind_name, tier, .. } = &self.origin;
        files::digest(format!("{:?}", (kind_name, tier, self.is_skipped, parts)))
    }

    fn splits(&self) -> usize {
        self.kind.sending.chunks.as_ref().map_or(1, |chunks| chunks.sizes.len() + 1)
    }

    /// How often each step is sent.
    pub fn runs_per_step(&self) -> usize {
        self.kind.sending.runs.len().max(1) * self.splits()
    }

    /// Every request of the case, in order: all runs of the first step, then of the next.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.steps
            .iter()
            .flat_map(move |step| (0..self.runs_per_step()).map(move |index| self.run(step, index)))
    }

    /// Run number `index` of `step`.
    pub fn run<'a>(&self, step: &'a Step, index: usize) -> Run<'a> {
        let (sending, splits) = (&self.kind.sending, self.splits());
        let (mut labels, mut input) = (Vec::new(), Cow::Borrowed(&step.input));
        for (name, value) in sending.runs.get(index / splits).into_iter().flatten() {
            labels.push(format!("{name} = {value}"));
            input.to_mut().set(&Pointer::of([name]), Held::Own(value.clone()));
        }
        if let Some(chunks) = &sending.chunks {
            let size = (index % splits).checked_sub(1).map(|position| chunks.sizes[position].get());
            labels.push(size.map_or("whole".to_owned(), |size| format!("in chunks of {size}")));
            let text = step.input.get(&chunks.at).and_then(Value::as_str).unwrap_or_default();
            let pieces = text.as_bytes().chunks(size.unwrap_or(usize::MAX));
            let encoded = pieces.map(|piece| data_encoding::BASE64.encode(piece)).collect();
            input.to_mut().set(&chunks.at, Held::Own(encoded));
        }
        Run { label: labels.join(", "), input }
    }
}
