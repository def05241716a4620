//! One `[[fixtures]]` table, in a form that cannot contradict itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{
    Assertion, Check, Chunks, Completion, FilteredField, Format, Record, Rewrite, Unchecked, Use,
};
use crate::exact::{Value, index_of};
use crate::patterns::{Exclusions, Patterns};
use crate::process::Helper;
use crate::{CasePath, Document, FileName, Filter, Place, Pointer, Template, odd, spelling};

/// The names under which a case, or an object around cases, may have text for people.
pub const LABELS: [&str; 6] = ["name", "title", "description", "comment", "$comment", "$schema"];
/// Those of them that an envelope does not send as input.
pub const REMARKS: [&str; 4] = ["name", "description", "comment", "$comment"];

/// Whether text under `name` is a label.
pub fn is_label(name: &str) -> bool {
    LABELS.contains(&name)
}

/// A kind of fixture: where its cases are, what is sent of them, and how answers are judged.
#[derive(Debug)]
pub struct Kind {
    /// What adapters are told. `None` if it follows from each envelope's schema.
    pub name: Option<Template>,
    /// Which files it has.
    pub files: Files,
    /// How they are read.
    pub format: Format,
    /// Where the cases are in them.
    pub layout: Layout,
    /// What is done to each case as written, in order.
    pub completion: Vec<Completion>,
    /// How cases are named and sorted.
    pub naming: Naming,
    /// When this holds, a case is not run.
    pub skip: Option<Filter>,
    /// What the implementation gets.
    pub sending: Sending,
    /// What is wanted of its answer.
    pub judging: Judging,
    /// The fields that are knowingly ignored.
    pub unchecked: Vec<Unchecked>,
    /// The fields that filters read.
    pub(crate) filtered: Vec<FilteredField>,
    /// Those of [`Kind::fields`] that are parts of a field.
    pub(crate) nested_fields: Vec<Pointer>,
    /// The line of its table in the config. The table for envelopes has none unless it is written.
    pub(crate) line: Option<u32>,
    /// What the table names, each of which must select something.
    pub(crate) uses: Vec<Use>,
}

/// Which files a kind has.
#[derive(Debug)]
pub struct Files {
    /// Those that these match,
    pub patterns: Patterns,
    /// and these do not,
    pub exclude: Exclusions,
    /// and that this file lists, if there is one.
    pub list: Option<String>,
    /// Whether there may be none.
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
    pub schema: Option<String>,
    /// Finds the cases.
    pub cases: CasePath,
    /// Whether a list that is found is one case, whose items are its fields, or a list of cases.
    pub has_positions: bool,
    /// How many items of a list make one case, if cases follow one another in it with no brackets.
    pub items_per_case: Option<usize>,
    /// The items that a case which is a list must have.
    pub(crate) required_items: Vec<String>,
    /// Whether strings among the cases are comments.
    pub has_comments: bool,
    /// Find the parts that are knowingly not run.
    pub aside: Vec<CasePath>,
    /// Where a file states how many cases it has.
    pub count: Option<Pointer>,
}

/// How cases are named and sorted.
#[derive(Debug)]
pub struct Naming {
    /// The name; by default the field `name`.
    pub id: Option<Template>,
    /// Whether names may repeat within a file.
    pub repeated_names: bool,
    /// The fields with tags.
    pub tags: Vec<Pointer>,
    /// A case's own tier.
    pub tier: Option<Template>,
    /// The tier of a case that states none, in a file that no tier names.
    pub usual_tier: Option<String>,
    /// The field with the rules that a case covers.
    pub rules: Option<Pointer>,
    /// The field with its operation.
    pub operation: Option<Pointer>,
}

/// What the implementation gets.
#[derive(Debug)]
pub struct Sending {
    /// Which fields.
    pub input: Input,
    /// Members to add, for each time that a case is sent.
    pub runs: Vec<BTreeMap<String, Value>>,
    /// The input whose items are sent one at a time.
    pub runs_from: Option<Pointer>,
    /// How a text field is split.
    pub chunks: Option<Chunks>,
}

/// Which fields are input.
#[derive(Debug)]
pub enum Input {
    /// These.
    Listed(Vec<Pointer>),
    /// All that have no other use, as in an envelope.
    Rest,
    /// The actions of a scenario.
    Actions,
}

/// What is wanted of an answer.
#[derive(Debug)]
pub enum Judging {
    /// Fields of the case are compared with it.
    Checks(Box<Checks>),
    /// A judge conducts the case, and reads these fields.
    Judge(Judge, Vec<Pointer>),
    /// A scenario's `Then` steps assert things of it: for each action, these.
    Assertions(BTreeMap<String, Vec<Assertion>>),
}

/// Expectations that are fields of the case.
#[derive(Debug)]
pub struct Checks {
    /// The comparisons.
    pub checks: Vec<Arc<Check>>,
    /// When this holds, the case must be rejected.
    pub fails: Option<Filter>,
    /// When this holds, it must be accepted even with nothing to compare.
    pub accepts: Option<Filter>,
    /// When this holds, it may be rejected.
    pub may_fail: Option<Filter>,
    /// What is pinned of cases with nothing to compare, if such cases are meant.
    pub record: Option<Record>,
    /// The field with follow-ups, which are read like cases.
    pub steps: Option<Pointer>,
}

/// Who conducts a case.
#[derive(Debug)]
pub enum Judge {
    /// The built-in judge of this name, with these options.
    BuiltIn(String, Vec<String>),
    /// A command.
    Command(Helper),
}

impl Kind {
    /// The file at `path`, for templates.
    pub(crate) fn file_name<'a>(&self, path: &'a str) -> FileName<'a> {
        FileName { path, fixed_folders: self.files.fixed_folders }
    }

    /// Patterns for all the paths that `template` could give for its cases.
    pub(crate) fn patterns_of(&self, template: &Template) -> Vec<String> {
        let pattern_for = |pattern: &String| {
            let files = self.file_name(pattern.trim_start_matches("./"));
            crate::files::simplified(&template.pattern_for(files))
        };
        self.files.patterns.texts().iter().filter_map(pattern_for).collect()
    }

    /// The path of the sidecar of the file at `path`, if it has sidecars.
    pub fn sidecar_of(&self, path: &str) -> Option<String> {
        Some(self.format.sidecar()?.of_file(self.file_name(path)))
    }

    /// The template for its name, if each case has a name of its own for it.
    pub(crate) fn name_by_case(&self) -> Option<&Template> {
        self.name.as_ref().filter(|name| name.literal().is_none())
    }

    /// Its checks, unless something else judges it.
    pub fn checks(&self) -> Option<&Checks> {
        if let Judging::Checks(checks) = &self.judging { Some(checks) } else { None }
    }

    /// Its judge, if it has one.
    pub fn judge(&self) -> Option<&Judge> {
        if let Judging::Judge(judge, _) = &self.judging { Some(judge) } else { None }
    }

    /// The fields that its judge reads.
    pub fn judged(&self) -> &[Pointer] {
        if let Judging::Judge(_, fields) = &self.judging { fields } else { &[] }
    }

    /// Each of its comparisons.
    pub fn comparisons(&self) -> &[Arc<Check>] {
        self.checks().map_or(&[], |checks| &checks.checks)
    }

    /// Each of its rewrites, in order.
    pub(crate) fn rewrites(&self) -> impl Iterator<Item = &Rewrite> {
        self.completion.iter().filter_map(Completion::rewrite)
    }

    /// Each of its filters, with its key.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (&'static str, &Filter)> {
        let verdicts = self.checks().into_iter().flat_map(|checks| {
            [("fails", &checks.fails), ("accepts", &checks.accepts), ("may_fail", &checks.may_fail)]
        });
        let all = verdicts.chain([("skip", &self.skip)]);
        let all = all.chain(self.comparisons().iter().map(|check| ("when", &check.when)));
        let all = all.chain(self.rewrites().map(|rewrite| ("when", &rewrite.when)));
        let all = all.chain(self.unchecked.iter().map(|entry| ("unchecked", &entry.when)));
        all.filter_map(|(key, filter)| Some((key, filter.as_ref()?)))
    }

    /// Each of its templates that is filled from a case.
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let completing = self.completion.iter().filter_map(Completion::template);
        completing.chain(&self.naming.id).chain(&self.naming.tier).chain(&self.name)
    }

    /// Each field of a case that some key gives a use.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Pointer> {
        let naming = &self.naming;
        (self.sending.listed().iter())
            .chain(self.expectations())
            .chain(naming.tags.iter().chain(&naming.rules).chain(&naming.operation))
            .chain(self.templates().flat_map(Template::fields))
            .chain(self.unchecked.iter().map(|entry| &entry.at))
    }

    /// The names of the items of a case that is a list.
    pub(crate) fn position_names(&self) -> &[String] {
        match self.completion.first() {
            Some(Completion::Positions { names, .. }) => names,
            _ => &[],
        }
    }

    /// The fields that decide a verdict.
    pub(crate) fn expectations(&self) -> impl Iterator<Item = &Pointer> {
        (self.comparisons().iter().map(|check| &check.want))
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

    /// Whether an envelope's case sends its field `name` as input: it has no other use, and is
    /// not named like an expectation, which must never be taken for input.
    pub fn is_envelope_input(&self, name: &str) -> bool {
        let starts_like_one =
            || name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("expect"));
        let is_slip_for_one = || {
            self.expectations()
                .filter_map(Pointer::field)
                .any(|meant| spelling::is_slip(name, meant))
        };
        matches!(self.sending.input, Input::Rest)
            && !REMARKS.contains(&name)
            && odd::repeated(name).is_none()
            && !self.fields().any(|field| field.field() == Some(name))
            && !starts_like_one()
            && !is_slip_for_one()
    }

    /// Whether a case that states nothing must be accepted all the same.
    pub fn records_only_outputs(&self) -> bool {
        self.checks().is_some_and(|checks| checks.record == Some(Record::Output))
    }

    /// Whether typed tests of the file at `path` need the feature `suites`.
    pub fn needs_more_crates(&self, path: &str) -> bool {
        self.format.needs_more_crates(path) || self.judge().is_some()
    }

    /// Whether reading or judging its cases runs a program of the suite's.
    pub fn runs_commands(&self) -> bool {
        self.format.loader().is_some() || matches!(self.judge(), Some(Judge::Command(_)))
    }
}

impl Layout {
    /// The cases in `document`, and apart from them the comments among them.
    pub fn find_cases(&self, document: &Document) -> (Vec<Place>, Vec<Place>) {
        let mut found = self.cases.find_with(document, !self.has_positions);
        if let Some(length) = self.items_per_case {
            let index = |place: &Place| index_of(place.pointer.tokens().last()?);
            found.retain(|place| index(place).unwrap_or(0) % length == 0);
        }
        if !self.has_comments {
            return (found, Vec::new());
        }
        found
            .into_iter()
            .partition(|place| !place.pointer.get(&document.value).is_some_and(is_comment))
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
        other => other.as_str().is_some(),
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
