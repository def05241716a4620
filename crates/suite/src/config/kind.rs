//! A [`Kind`] is one `[[fixtures]]` table after lowering. Its types leave no room for settings that
//! contradict each other, so the code that reads a kind need not check them again.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Assertion, Check, Chunks, Completion, FilteredField, Format, Record, Rewrite, SchemaPath,
    Unchecked, Use,
};
use crate::exact::{Value, index_of};
use crate::patterns::{Exclusions, Patterns};
use crate::process::Helper;
use crate::{
    CasePath, Document, FileName, Filter, Pointer, Template, ValueLocation, odd, spelling,
};

/// The names under which a case, or an object around cases, may have text that is only for people.
pub const LABELS: [&str; 6] = ["name", "title", "description", "comment", "$comment", "$schema"];
/// The [`LABELS`] that an envelope does not send as input.
pub const REMARKS: [&str; 4] = ["name", "description", "comment", "$comment"];

/// Whether `name` is one of the [`LABELS`].
pub fn is_label(name: &str) -> bool {
    LABELS.contains(&name)
}

/// A kind of fixture: where its cases are, what is sent of them, and how answers are judged.
#[derive(Debug)]
pub struct Kind {
    /// The name that adapters are told. It is `None` if it follows from each envelope's schema.
    pub name: Option<Template>,
    /// Which files belong to this kind.
    pub files: Files,
    /// How the files are read.
    pub format: Format,
    /// Where the cases are in each file.
    pub layout: Layout,
    /// The steps that turn a case as written into a complete case, in order.
    pub completion: Vec<Completion>,
    /// How cases are named and sorted.
    pub naming: Naming,
    /// A case for which this filter holds is not run.
    pub skip: Option<Filter>,
    /// What the implementation is sent.
    pub sending: Sending,
    /// How the implementation's answer is judged.
    pub judging: Judging,
    /// The fields that are knowingly ignored.
    pub unchecked: Vec<Unchecked>,
    /// The fields that filters read.
    pub(crate) filtered: Vec<FilteredField>,
    /// The pointers among [`Kind::fields`] that lead into a field, such as `/a/b`.
    pub(crate) nested_fields: Vec<Pointer>,
    /// The line of the table in the config. The implied table for envelopes has none.
    pub(crate) line: Option<u32>,
    /// The fields, holes and queries that the table names. Each must find something in the suite.
    pub(crate) uses: Vec<Use>,
}

/// Which files belong to a kind.
#[derive(Debug)]
pub struct Files {
    /// A file must match one of these patterns.
    pub patterns: Patterns,
    /// A file must match none of these patterns.
    pub exclude: Exclusions,
    /// The path of a list of files. If there is such a list, a file must also be on it.
    pub list: Option<String>,
    /// Whether the suite may have no such files at all.
    pub may_be_absent: bool,
    /// How many folders all of the patterns start with.
    pub(super) fixed_folders: usize,
}

/// Where the cases are in a document.
#[derive(Debug)]
pub struct Layout {
    /// Whether files are `{schema, version, cases}`, among which other data may lie.
    pub is_envelope: bool,
    /// The path of the files' schema, if the config names it.
    pub schema: Option<SchemaPath>,
    /// The query that finds the cases.
    pub cases: CasePath,
    /// Whether a list that the query finds is one case, whose items are its fields. Otherwise such
    /// a list is a list of cases.
    pub has_positions: bool,
    /// With `flat`, the number of consecutive items of a list that make up one case.
    pub items_per_case: Option<usize>,
    /// The names of the items that a case must have if it is written as a list.
    pub(crate) required_items: Vec<String>,
    /// Whether strings among the cases are comments.
    pub has_comments: bool,
    /// The queries that find the parts of a file which are knowingly ignored.
    pub aside: Vec<CasePath>,
    /// Where a file states how many cases it has.
    pub count: Option<Pointer>,
}

/// How cases are named and sorted.
#[derive(Debug)]
pub struct Naming {
    /// The template for a case's name. By default the name is the field `name`.
    pub id: Option<Template>,
    /// Whether names may repeat within a file.
    pub repeated_names: bool,
    /// The fields that hold tags.
    pub tags: Vec<Pointer>,
    /// The template for a case's tier, if cases state their own.
    pub tier: Option<Template>,
    /// The tier of a case that states none, and whose file belongs to no tier.
    pub usual_tier: Option<String>,
    /// The field with the rules that a case covers.
    pub rules: Option<Pointer>,
    /// The field that names a case's operation.
    pub operation: Option<Pointer>,
}

/// What an implementation is sent for each case.
#[derive(Debug)]
pub struct Sending {
    /// Which fields are sent.
    pub input: Input,
    /// A case is sent once for each of these tables, whose members are added to the input.
    pub runs: Vec<BTreeMap<String, Value>>,
    /// An input field that holds a list. The case is sent once for each item of the list.
    pub runs_from: Option<Pointer>,
    /// How a text field is split, if the case is also sent in chunks.
    pub chunks: Option<Chunks>,
}

/// Which fields are input.
#[derive(Debug)]
pub enum Input {
    /// The fields that the config lists.
    Listed(Vec<Pointer>),
    /// Every field that has no other use, as in an envelope.
    Rest,
    /// The actions of a scenario.
    Actions,
}

/// How an answer is judged.
#[derive(Debug)]
pub enum Judging {
    /// The answer is compared with fields of the case.
    Checks(Box<Checks>),
    /// A judge talks to the implementation and gives the verdict. It reads these fields of the
    /// case.
    Judge(Judge, Vec<Pointer>),
    /// The `Then` steps of a scenario make assertions about the answer. The map has the assertions
    /// for each action.
    Assertions(BTreeMap<String, Vec<Assertion>>),
}

/// Expectations that are fields of the case.
#[derive(Debug)]
pub struct Checks {
    /// The comparisons.
    pub checks: Vec<Arc<Check>>,
    /// A case for which this filter holds must be rejected.
    pub fails: Option<Filter>,
    /// A case for which this filter holds must be accepted, even if it has nothing to compare.
    pub accepts: Option<Filter>,
    /// A case for which this filter holds may be rejected.
    pub may_fail: Option<Filter>,
    /// What the baseline pins for a case with nothing to compare. With `None`, such a case is an
    /// error.
    pub record: Option<Record>,
    /// The field that holds follow-up steps, which are read like cases.
    pub steps: Option<Pointer>,
}

/// A judge, for cases that checks cannot describe.
#[derive(Debug)]
pub enum Judge {
    /// The built-in judge of this name, with these options.
    BuiltIn(String, Vec<String>),
    /// A program of the suite's.
    Command(Helper),
}

impl Kind {
    /// Wraps `path` so that a template can take parts from it, such as `{file.stem}`.
    pub(crate) fn file_name<'a>(&self, path: &'a str) -> FileName<'a> {
        FileName { path, fixed_folders: self.files.fixed_folders }
    }

    /// Glob patterns that match every path which `template` could give for a case of this kind.
    pub(crate) fn patterns_of(&self, template: &Template) -> Vec<String> {
        let pattern_for = |pattern: &String| {
            let files = self.file_name(pattern.trim_start_matches("./"));
            crate::files::simplified(&template.pattern_for(files))
        };
        self.files.patterns.texts().iter().filter_map(pattern_for).collect()
    }

    /// The path of the sidecar for the file at `path`, if this kind has sidecars.
    pub fn sidecar_of(&self, path: &str) -> Option<String> {
        Some(self.format.sidecar()?.path_for(self.file_name(path)))
    }

    /// The template for the kind's name, if it has holes and so may differ from case to case.
    pub fn name_by_case(&self) -> Option<&Template> {
        self.name.as_ref().filter(|name| name.literal().is_none())
    }

    /// Whether the table gives several kinds, each of which has a schema of its own.
    pub fn has_schema_by_kind(&self) -> bool {
        matches!(self.layout.schema, Some(SchemaPath::ByKind(_)))
    }

    /// Whether two cases of one file may be given different kind names.
    pub fn differs_within_files(&self) -> bool {
        self.name.as_ref().is_some_and(Template::differs_within_files)
    }

    /// The checks, unless a judge or a scenario's assertions judge the answers.
    pub fn checks(&self) -> Option<&Checks> {
        if let Judging::Checks(checks) = &self.judging { Some(checks) } else { None }
    }

    /// The judge, if there is one.
    pub fn judge(&self) -> Option<&Judge> {
        if let Judging::Judge(judge, _) = &self.judging { Some(judge) } else { None }
    }

    /// The fields that the judge reads. There are none without a judge.
    pub fn judged(&self) -> &[Pointer] {
        if let Judging::Judge(_, fields) = &self.judging { fields } else { &[] }
    }

    /// The comparisons. There are none unless checks judge the answers.
    pub fn comparisons(&self) -> &[Arc<Check>] {
        self.judging.comparisons()
    }

    /// The rewrites, in the order in which they are applied.
    pub(crate) fn rewrites(&self) -> impl Iterator<Item = &Rewrite> {
        self.completion.iter().filter_map(Completion::rewrite)
    }

    /// Every filter of this kind, with the key of the config that holds it.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (&'static str, &Filter)> {
        let of_verdicts = self.checks().into_iter().flat_map(|checks| {
            [("fails", &checks.fails), ("accepts", &checks.accepts), ("may_fail", &checks.may_fail)]
        });
        of_verdicts
            .chain([("skip", &self.skip)])
            .chain(self.comparisons().iter().map(|check| ("when", &check.when)))
            .chain(self.rewrites().map(|rewrite| ("when", &rewrite.when)))
            .chain(self.unchecked.iter().map(|entry| ("unchecked", &entry.when)))
            .filter_map(|(key, filter)| Some((key, filter.as_ref()?)))
    }

    /// Every template of this kind that is filled from a case.
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let completing = self.completion.iter().filter_map(Completion::template);
        completing.chain(&self.naming.id).chain(&self.naming.tier).chain(&self.name)
    }

    /// Every pointer into a case to which some key of the config gives a use.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Pointer> {
        let inputs = self.sending.listed().iter();
        inputs
            .chain(self.expectations())
            .chain(&self.naming.tags)
            .chain(&self.naming.rules)
            .chain(&self.naming.operation)
            .chain(self.templates().flat_map(Template::fields))
            .chain(self.unchecked.iter().map(|entry| &entry.at))
    }

    /// The names that `positions` gives to the items of a case.
    pub(crate) fn position_names(&self) -> &[String] {
        match self.completion.first() {
            Some(Completion::Positions { names, .. }) => names,
            _ => &[],
        }
    }

    /// The fields that decide a verdict.
    pub(crate) fn expectations(&self) -> impl Iterator<Item = &Pointer> {
        let wants = self.comparisons().iter().map(|check| &check.want);
        wants
            .chain(self.filters().flat_map(|(_, filter)| filter.fields()))
            .chain(self.judged())
            .chain(self.checks().and_then(|checks| checks.steps.as_ref()))
    }

    /// Whether the field `name`, or a part of it, is listed as input or is wanted by a check.
    pub(crate) fn sends_or_compares(&self, name: &str) -> bool {
        let wants = self.comparisons().iter().map(|check| &check.want);
        self.sending.listed().iter().chain(wants).any(|field| field.field() == Some(name))
    }

    /// Whether `value` has a field that the config lists as input.
    pub(crate) fn has_input(&self, value: &Value) -> bool {
        self.sending.listed().iter().any(|field| field.finds_any(value))
    }

    /// Whether `value` has a field that decides a verdict.
    pub(crate) fn has_expectation(&self, value: &Value) -> bool {
        self.expectations().any(|field| field.finds_any(value))
    }

    /// Whether an envelope sends the field `name` of a case as input. It sends every field that has
    /// no other use, except one that looks like an expectation.
    pub fn is_envelope_input(&self, name: &str) -> bool {
        matches!(self.sending.input, Input::Rest)
            && !REMARKS.contains(&name)
            && odd::repeated(name).is_none()
            && !self.fields().any(|field| field.field() == Some(name))
            && !self.looks_like_expectation(name)
    }

    /// Whether `name` starts with "expect", or is a typo for an expectation. If such a field were
    /// taken for input, the adapter would get the answer and nothing would check it.
    fn looks_like_expectation(&self, name: &str) -> bool {
        const PREFIX: &str = "expect";
        if name.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX)) {
            return true;
        }
        self.expectations().filter_map(Pointer::field).any(|meant| spelling::is_slip(name, meant))
    }

    /// Whether the table has `record = "output"`, so that even a case with no expectation must be
    /// accepted.
    pub fn records_only_outputs(&self) -> bool {
        self.checks().is_some_and(|checks| checks.record == Some(Record::Output))
    }

    /// Whether typed tests of the file at `path` need the feature `suites`.
    pub fn needs_more_crates(&self, path: &str) -> bool {
        self.format.needs_more_crates(path) || self.judge().is_some()
    }

    /// Whether reading or judging the cases runs a program that the suite brings along.
    pub fn runs_commands(&self) -> bool {
        self.format.loader().is_some() || matches!(self.judge(), Some(Judge::Command(_)))
    }
}

impl Judging {
    /// The comparisons. There are none unless checks judge the answers.
    pub(super) fn comparisons(&self) -> &[Arc<Check>] {
        match self {
            Self::Checks(checks) => &checks.checks,
            Self::Judge(..) | Self::Assertions(_) => &[],
        }
    }
}

impl Layout {
    /// Returns the places of the cases in `document`, and the places of the comments among them.
    pub fn find_cases(&self, document: &Document) -> (Vec<ValueLocation>, Vec<ValueLocation>) {
        let mut places = self.cases.find_with(document, !self.has_positions);

        // In a flat list, a case is found at the first of its items.
        if let Some(items_per_case) = self.items_per_case {
            let index = |place: &ValueLocation| index_of(place.pointer.tokens().last()?);
            places.retain(|place| index(place).unwrap_or(0) % items_per_case == 0);
        }

        if !self.has_comments {
            return (places, Vec::new());
        }
        let is_case =
            |place: &ValueLocation| !place.pointer.get(&document.value).is_some_and(is_comment);
        places.into_iter().partition(is_case)
    }
}

/// Whether `value` is a string, or an object that has only text under `comment`.
fn is_comment(value: &Value) -> bool {
    let is_remark = |(name, text): (&String, &Value)| {
        name.trim_start_matches('$') == "comment"
            && text.one_or_many().iter().all(|line| line.as_str().is_some())
    };
    match value {
        Value::Object(members) => !members.is_empty() && members.iter().all(is_remark),
        _ => value.as_str().is_some(),
    }
}

impl Sending {
    /// Whether the field `name`, or a part of it, is listed as input.
    pub fn lists_field(&self, name: &str) -> bool {
        self.listed().iter().any(|sent| sent.field() == Some(name))
    }

    /// The fields that the config lists as input.
    pub fn listed(&self) -> &[Pointer] {
        if let Input::Listed(fields) = &self.input { fields } else { &[] }
    }
}
