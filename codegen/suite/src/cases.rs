//! Cases: what is sent to an implementation, and what is wanted of its answer.

mod accounting;
mod completion;
mod table;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use table::Table;

use crate::config::{Check, Compare, Source};
use crate::exact::Value;
use crate::files;

/// What all cases of one file share.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The file's path within the suite.
    pub file: Arc<str>,
    /// The file's tier.
    pub tier: Arc<str>,
    /// The kind of fixture.
    pub kind: Arc<str>,
}

/// One case.
#[derive(Clone, Debug)]
pub struct Case {
    /// `path::name`, or the path alone for a file that is one case.
    pub id: String,
    /// Whether another case of the file has the same name, so that the id has a digest in it.
    pub has_repeated_name: bool,
    /// Its file, kind and tier.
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
    /// The case itself, then its follow-ups.
    pub steps: Vec<Step>,
    /// All of its fields, for a table with a `judge`; otherwise null.
    pub fields: Value,
    /// The table that describes it.
    pub table: Arc<Table>,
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
    /// An object of the input fields.
    pub input: Value,
    /// Whether it is to be accepted.
    pub expect: Expect,
    /// The expectations that the case has.
    pub wants: Vec<Want>,
}

/// One expectation.
#[derive(Clone, Debug)]
pub struct Want {
    /// How it is compared.
    pub check: Arc<Check>,
    /// What the case says.
    pub value: Value,
}

/// One sending of a step.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// How it differs from the step's other runs; empty if there are none.
    pub label: String,
    /// What the implementation gets.
    pub input: Cow<'a, Value>,
}

impl Want {
    /// The wanted value, or each alternative.
    pub fn alternatives(&self) -> &[Value] {
        if self.check.any_of { self.value.one_or_many() } else { std::slice::from_ref(&self.value) }
    }

    /// Whether it is about an output that a step with this `expect` must not have.
    pub fn is_moot(&self, expect: Expect) -> bool {
        expect == Expect::Reject && self.check.from == Source::Output && self.value != Value::Null
    }

    /// Whether any answer of the right type satisfies it.
    pub fn is_vacuous(&self) -> bool {
        let is_open = !matches!(self.check.compare, Compare::Exact | Compare::Set);
        is_open
            && self.alternatives().iter().any(|wanted| match wanted {
                Value::String(text) => {
                    text.is_empty()
                        && !matches!(self.check.compare, Compare::Subset | Compare::TopSubset)
                }
                Value::Array(items) => {
                    items.is_empty()
                        && matches!(self.check.compare, Compare::Includes | Compare::Prefix)
                }
                Value::Object(members) => members.is_empty(),
                _ => false,
            })
    }
}

impl Case {
    /// The part of the id after the file's path.
    pub fn name(&self) -> &str {
        let rest = &self.id[self.origin.file.len()..];
        rest.strip_prefix("::").unwrap_or(rest)
    }

    /// An envelope takes any field for input, so this is all that catches a misspelt `expect`.
    pub fn lacks_its_expectation(&self) -> bool {
        let config = &self.table.config;
        let needs_one = config.envelope && !config.record && config.judge.is_none();
        needs_one && !self.is_skipped && self.states_nothing()
    }

    /// Whether there is nothing that any implementation's answer would be compared with.
    pub fn states_nothing(&self) -> bool {
        self.table.config.judge.is_none()
            && self
                .steps
                .iter()
                .all(|step| step.expect == Expect::Unstated && step.wants.is_empty())
    }

    /// A digest of all that decides its outcome, and of its tier.
    pub fn fingerprint(&self) -> String {
        let step = |step: &Step| {
            let wants =
                step.wants.iter().map(|want| format!("{:?}{}", want.check, want.value.canonical()));
            format!("{}{:?}{}", step.input, step.expect, wants.collect::<String>())
        };
        let judged = self
            .table
            .config
            .judged
            .iter()
            .map(|field| field.get(&self.fields).map(Value::canonical));
        let steps: String = self.steps.iter().map(step).collect();
        files::digest(format!(
            "{:?}",
            (&self.origin.kind, &self.origin.tier, self.is_skipped, steps, Vec::from_iter(judged))
        ))
    }

    /// How often each step is sent.
    pub fn runs_per_step(&self) -> usize {
        let config = &self.table.config;
        config.runs.len().max(1) * config.chunks.as_ref().map_or(1, |chunks| chunks.sizes.len() + 1)
    }

    /// Every request of the case, in order: all runs of the first step, then of the next.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.steps
            .iter()
            .flat_map(move |step| (0..self.runs_per_step()).map(move |index| self.run(step, index)))
    }

    /// Run number `index` of `step`.
    pub fn run<'a>(&self, step: &'a Step, index: usize) -> Run<'a> {
        let config = &self.table.config;
        let splits = config.chunks.as_ref().map_or(1, |chunks| chunks.sizes.len() + 1);
        let (mut labels, mut input) = (Vec::new(), Cow::Borrowed(&step.input));
        for (name, value) in config.runs.get(index / splits).into_iter().flatten() {
            labels.push(format!("{name} = {value}"));
            crate::Pointer::of([name]).set(input.to_mut(), value.clone());
        }
        if let Some(chunks) = &config.chunks {
            let size = (index % splits).checked_sub(1).map(|position| chunks.sizes[position].get());
            labels.push(size.map_or("whole".to_owned(), |size| format!("in chunks of {size}")));
            if let Some(field) = chunks.at.get_mut(input.to_mut()) {
                let pieces = field
                    .as_str()
                    .unwrap_or_default()
                    .as_bytes()
                    .chunks(size.unwrap_or(usize::MAX));
                *field = pieces.map(|piece| data_encoding::BASE64.encode(piece)).collect();
            }
        }
        Run { label: labels.join(", "), input }
    }
}

/// `render` for `schema/render-fixture.schema.json`.
pub fn kind_of_schema(reference: &str) -> String {
    let name = reference.trim_end_matches('#').rsplit('/').next().unwrap_or_default();
    let stem = [".json", ".yaml", ".yml"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .unwrap_or(name);
    let stem = stem.replace(".schema", "");
    ["-fixture", "_fixture", ".fixture"]
        .iter()
        .find_map(|suffix| stem.strip_suffix(suffix))
        .unwrap_or(&stem)
        .to_owned()
}

/// Gives cases whose name is missing or repeated a digest of their input, which unlike a position
/// stays the same when other cases are added. Only cases with equal input are numbered.
pub fn make_ids_unique(cases: &mut [Case]) {
    let mut first_with: HashMap<&str, usize, foldhash::fast::RandomState> = HashMap::default();
    first_with.reserve(cases.len());
    let mut ambiguous = std::collections::BTreeSet::new();
    for (index, case) in cases.iter().enumerate() {
        let first = *first_with.entry(&case.id).or_insert(index);
        if first != index {
            ambiguous.extend([first, index]);
        } else if case.id.ends_with("::") {
            ambiguous.insert(index);
        }
    }
    if ambiguous.is_empty() {
        return;
    }
    let mut taken: HashSet<String> = first_with.into_keys().map(str::to_owned).collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for index in ambiguous {
        let case = &mut cases[index];
        let inputs: Value = case.steps.iter().map(|step| step.input.clone()).collect();
        case.has_repeated_name = !case.name().is_empty();
        let name = if case.has_repeated_name { format!("{} ", case.name()) } else { String::new() };
        let base =
            format!("{}::{name}#{}", case.origin.file, &files::digest(inputs.canonical())[..8]);
        let repeat = repeats.entry(base.clone()).or_insert(1);
        case.id.clone_from(&base);
        while !taken.insert(case.id.clone()) {
            *repeat += 1;
            case.id = format!("{base}-{repeat}");
        }
    }
}
