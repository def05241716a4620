//! Reports the values that nothing has claimed: one error for each field, with the line of config
//! that would set it aside.

use std::fmt::Display;
use std::ops::Range;

use super::{Extracted, TableCases};
use crate::causes::{Causes, Remedy};
use crate::config::{Config, Kind, Unchecked, is_label};
use crate::document::{Key, sample};
use crate::exact::{Value, index_of};
use crate::fates::{Addition, Claim, Fates, is_scalar};
use crate::jsonpath::{Segment, step_to};
use crate::{Document, ErrorCode, Filter, Pointer, spelling};

/// A part of a value in which nothing is claimed.
struct Unused<'v> {
    /// The way to it, with the number of each value on that way.
    path: Vec<(Key<'v>, usize)>,
    number: usize,
    value: &'v Value,
}

/// What is unused in one document, once its fates are settled.
pub(crate) struct UnusedValues<'a> {
    config: &'a Config,
    document: &'a Document,
    fates: &'a Fates,
    tables: &'a [TableCases<'a>],
    /// For each table, the steps to its cases, unless they are at any depth.
    outlines: Vec<Option<Vec<Segment>>>,
}

impl<'a> UnusedValues<'a> {
    pub(crate) fn new(
        config: &'a Config,
        document: &'a Document,
        fates: &'a Fates,
        tables: &'a [TableCases<'a>],
    ) -> Self {
        let outlines = tables.iter().map(|table| table.kind.layout.cases.outline()).collect();
        Self { config, document, fates, tables, outlines }
    }

    /// Adds an error for each to `causes`.
    pub(crate) fn report(&self, causes: &mut Causes) {
        self.search(&self.document.value, 0, &mut Vec::new(), &mut |unused| match self
            .case_around(unused.number)
        {
            Some((kind, case)) => {
                let field = field_of(kind, &case.span, &unused.path, self.fates);
                let line = self.document.line_at(unused.number);
                self.report_field(kind, case, &field, unused, line, causes);
            }
            None => self.report_outside(unused, causes),
        });
        for Addition { number, added } in self.fates.additions_with_unused_leaves() {
            let Some((kind, case)) = self.case_around(added.case) else { continue };
            self.search(&added.value, *number, &mut Vec::new(), &mut |unused| {
                let inside = unused.path.iter().map(|(key, _)| general_token(*key));
                let field = Pointer::of(added.field.tokens().iter().cloned().chain(inside));
                self.report_field(kind, case, &field, unused, case.line, causes);
            });
        }
    }

    /// Shows `found` each largest part of `value` in which nothing is claimed. Cases, groups and
    /// defaults are looked into all the same, as their fields are what the config names.
    fn search<'v>(
        &self,
        value: &'v Value,
        number: usize,
        path: &mut Vec<(Key<'v>, usize)>,
        found: &mut dyn FnMut(&Unused<'v>),
    ) {
        if !self.fates.has_unused_leaf(self.fates.span(number)) {
            return;
        }
        let has_parts = value.child_values().next().is_some();
        let has_a_claim = self.fates.has_used_leaf(self.fates.span(number));
        let is_taken = |inner: usize| self.fates.claims_on(inner).has(Claim::Taken);
        let has_fields = || {
            self.holds_a_case(number)
                || number < self.fates.span(0).end && self.is_where_a_group_is(path, value)
                || !is_taken(number) && self.fates.span(number).any(is_taken)
        };
        if !has_parts || !has_a_claim && !has_fields() {
            return found(&Unused { path: path.clone(), number, value });
        }
        // The labels of a group that has lost its cases are unused only because of that.
        let is_a_label = |key: &Key<'_>| matches!(key, Key::Name(name) if is_label(name));
        let has_lost_its_cases = !has_a_claim
            && self.is_where_a_group_is(path, value)
            && !self.holds_a_case(number)
            && Key::children(value).any(|(key, _)| !is_a_label(&key));
        for ((key, child), child_number) in
            Key::children(value).zip(self.fates.child_numbers(number))
        {
            if has_lost_its_cases && is_a_label(&key) && is_scalar(child) {
                continue;
            }
            path.push((key, child_number));
            self.search(child, child_number, path, found);
            path.pop();
        }
    }

    /// Whether the value with this number is a case, or has one inside it.
    fn holds_a_case(&self, number: usize) -> bool {
        let span = self.fates.span(number);
        self.tables.iter().any(|table| table.has_case_within(&span))
    }

    /// Whether the way to some table's cases leads through `value`, which is at `path`.
    fn is_where_a_group_is(&self, path: &[(Key<'_>, usize)], value: &Value) -> bool {
        self.outlines.iter().flatten().any(|outline| {
            steps_taken(outline, path) == path.len()
                && match outline.get(path.len()) {
                    Some(Segment::Name(_)) => value.as_object().is_some(),
                    Some(_) => path.len() + 1 < outline.len(),
                    None => false,
                }
        })
    }

    /// The innermost case that the value with this number is a part of.
    fn case_around(&self, number: usize) -> Option<(&Kind, &Extracted)> {
        self.tables.iter().find_map(|table| Some((table.kind, table.case_around(number)?)))
    }

    fn report_field(
        &self,
        kind: &Kind,
        case: &Extracted,
        field: &Pointer,
        unused: &Unused<'_>,
        line: u32,
        causes: &mut Causes,
    ) {
        let is_moot = self.fates.claims_on(unused.number).has(Claim::Moot);
        let cause = format!("{:?} {field} {is_moot}", kind.name);
        causes.push_with(ErrorCode::UnaccountedField, cause, Some(line), || {
            let mut lines = vec![format!(
                "the config does not account for {field}, which is {}",
                sample(unused.value)
            )];
            lines.extend(why_unused(kind, field, is_moot));
            // A field that some cases use must stay guarded in those.
            let fails = kind.checks().and_then(|checks| checks.fails.as_ref());
            let when = fails.filter(|_| is_moot).cloned();
            let entry =
                Unchecked { at: field.clone(), when: when.or_else(|| unless_checked(kind, field)) };
            let remedy = self.remedy(kind, "unchecked", &kind.unchecked, entry);
            let problem = ErrorCode::UnaccountedField.because(lines.join("\n"));
            (problem.of_case(&case.name), Some(remedy))
        });
    }

    /// The `entry` that the list under `key` needs, besides those that it has.
    fn remedy(
        &self,
        kind: &Kind,
        key: &str,
        known: impl IntoIterator<Item = impl Display>,
        entry: impl Display,
    ) -> Remedy {
        let known: String = known.into_iter().map(|entry| format!("{entry}, ")).collect();
        let lead_in = self.config.advice(kind, &format!("{key} = [{known}"));
        Remedy { lead_in, entry: entry.to_string() }
    }

    /// The index of the table whose cases `unused` stands nearest to.
    fn nearest_table(&self, unused: &Unused<'_>) -> usize {
        let nearness = |index: &usize| {
            let outline = self.outlines[*index].as_deref().unwrap_or_default();
            let is_named = matches!(unused.path.last(), Some((Key::Name(name), _))
                if self.tables[*index].kind.sends_or_compares(name));
            (steps_taken(outline, &unused.path), is_named)
        };
        (0..self.tables.len()).rev().max_by_key(nearness).unwrap_or(0)
    }

    fn report_outside(&self, unused: &Unused<'_>, causes: &mut Causes) {
        let table = self.nearest_table(unused);
        let outline = self.outlines[table].as_deref().unwrap_or_default();
        let mut general = Vec::new();
        for (depth, (key, _)) in unused.path.iter().enumerate() {
            let is_last = depth + 1 == unused.path.len();
            let is_any = outline.get(depth) == Some(&Segment::Each) && !is_last;
            general.push(match key {
                Key::Name(name) if !is_any => step_to(name),
                _ => "[*]".to_owned(),
            });
        }
        let query = format!("${}", general.concat());
        let is_plain =
            is_scalar(unused.value) && matches!(unused.path.last(), Some((Key::Name(_), _)));
        let code = if is_plain { ErrorCode::UnaccountedField } else { ErrorCode::UnreachedCase };
        let line = self.document.line_at(unused.number);
        causes.push_with(code, query.clone(), Some(line), || {
            let kind = self.tables[table].kind;
            let mut lines = self.describe_outside(kind, unused);
            if self.would_hide_a_case(table, unused, &query) {
                lines += "\nto ignore it, give `aside` a JSONPath with a filter that finds it and no case";
                return (code.because(lines), None);
            }
            let known = kind.layout.aside.iter().map(|known| toml_edit::Value::from(known.as_str()));
            let remedy = self.remedy(kind, "aside", known, toml_edit::Value::from(&query));
            (code.because(lines), Some(remedy))
        });
    }

    fn describe_outside(&self, kind: &Kind, unused: &Unused<'_>) -> String {
        let pointer = Pointer::of(unused.path.iter().map(|(key, _)| key.to_string()));
        let place =
            if unused.path.is_empty() { "the file".to_owned() } else { pointer.to_string() };
        let paths: Vec<&str> =
            self.tables.iter().map(|table| table.kind.layout.cases.as_str()).collect();
        let mut lines = vec![format!(
            "{place} is in no case at {}, and has no use; it is {}",
            paths.join(" or "),
            sample(unused.value)
        )];
        if let Some((Key::Name(name), _)) = unused.path.last() {
            lines.extend(self.meant_for_cases(kind, name, unused));
        }
        lines.join("\n")
    }

    /// Says how the member `name` of a group may be meant for the cases in it.
    fn meant_for_cases(&self, kind: &Kind, name: &str, unused: &Unused<'_>) -> Option<String> {
        if self.fates.claims_on(unused.number).has(Claim::Taken) {
            let field = Pointer::of([name]);
            let is_moot = self.fates.claims_on(unused.number).has(Claim::Moot);
            let unnamed = "cases take it, and neither send nor compare it".to_owned();
            return Some(why_unused(kind, &field, is_moot).unwrap_or(unnamed));
        } else if kind.completion.iter().any(|step| step.inherited() == Some(name)) {
            return Some("there is no case under it to take it".to_owned());
        } else if kind.fields().any(|field| field.field() == Some(name)) {
            return Some(format!("cases would get it only if `inherit` listed \"{name}\""));
        }
        let outline = kind.layout.cases.outline().unwrap_or_default();
        let pointers =
            kind.fields().chain(kind.templates().flat_map(|template| template.pointers()));
        let steps = outline.iter().filter_map(|segment| match segment {
            Segment::Name(name) => Some(name.as_str()),
            _ => None,
        });
        let meant = spelling::meant(name, pointers.filter_map(Pointer::field).chain(steps))?;
        Some(format!("is `{meant}` meant?"))
    }

    /// Whether `query`, which finds `unused`, could also take a case out of the run if it were an
    /// entry of `aside`, be it in this file or in another.
    fn would_hide_a_case(&self, table: usize, unused: &Unused<'_>, query: &str) -> bool {
        let Some(outline) = &self.outlines[table] else {
            let Ok(query) = query.parse::<crate::CasePath>() else { return true };
            return query.find(self.document).iter().any(|place| self.holds_a_case(place.index));
        };
        let is_on_the_way = steps_taken(outline, &unused.path) == unused.path.len();
        // A group or a case is taken to be of one type in all files.
        let is_of_another_type = match outline.get(unused.path.len()) {
            Some(Segment::Name(_)) => unused.value.as_object().is_none(),
            _ => is_scalar(unused.value),
        };
        let is_named = matches!(unused.path.last(), Some((Key::Name(_), _)));
        is_on_the_way && !(is_named && is_of_another_type)
    }
}

/// How many steps of `outline` the start of `path` takes.
fn steps_taken(outline: &[Segment], path: &[(Key<'_>, usize)]) -> usize {
    outline.iter().zip(path).take_while(|(step, (key, _))| step.selects(*key)).count()
}

/// What the config would call the value at `path`, which is in the case that has this `span`.
fn field_of(kind: &Kind, span: &Range<usize>, path: &[(Key<'_>, usize)], fates: &Fates) -> Pointer {
    let depth = path.iter().position(|(_, number)| span.contains(number)).unwrap_or(0);
    let is_root = span.start == 0;
    let is_item = kind.layout.items_per_case.is_some() || span.len() == 1;
    let (first, rest) = match &path[depth..] {
        // The case has no brackets of its own, so its items are counted from its first.
        [(_, number), rest @ ..] if is_item && !is_root => {
            let items = std::iter::successors(Some(span.start), |item| Some(fates.span(*item).end));
            (items.take_while(|item| item != number).count().to_string(), rest)
        }
        [(key, _), rest @ ..] if is_root => (key.to_string(), rest),
        [_, (key, _), rest @ ..] => (key.to_string(), rest),
        _ => return Pointer::default(),
    };
    let name = index_of(&first).and_then(|index| kind.position_names().get(index)).cloned();
    let inside = rest.iter().map(|(key, _)| general_token(*key));
    Pointer::of([name.unwrap_or(first)].into_iter().chain(inside))
}

/// The token of a pointer that stands for `key` and, in a list, for all that are like it.
fn general_token(key: Key<'_>) -> String {
    match key {
        Key::Name(name) => name.to_owned(),
        Key::Position(_) => crate::EACH.to_owned(),
    }
}

/// Why a key that names `field`, or nearly does, has not claimed it.
fn why_unused(kind: &Kind, field: &Pointer, is_moot: bool) -> Option<String> {
    if is_moot {
        return Some(
            "it is never checked, as the case must be rejected; a check with `from = \"error\"` would compare it"
                .to_owned(),
        );
    }
    let mut checks = kind.comparisons().iter().filter(|check| field.overlaps(&check.want));
    if let Some(when) = checks.find_map(|check| check.when.as_ref()) {
        return Some(format!("it is checked only when `{}`", when.as_str()));
    }
    let mut filters = kind.filters();
    if let Some((key, filter)) =
        filters.find(|(_, filter)| filter.fields().any(|read| read == field))
    {
        return Some(format!(
            "`{key}` is `{}`, which does not compare that value",
            filter.as_str()
        ));
    }
    let (name, around) = field.tokens().split_last()?;
    let beside = kind.fields().filter_map(|known| known.tokens().strip_prefix(around)?.first());
    let meant = spelling::meant(name, beside.map(String::as_str))?;
    Some(format!("is `{meant}` meant?"))
}

/// The filter for the cases of which no check of `field` is made, if some check has one.
fn unless_checked(kind: &Kind, field: &Pointer) -> Option<Filter> {
    let checks = kind.comparisons().iter().filter(|check| field.overlaps(&check.want));
    let filters = checks.filter_map(|check| check.when.as_ref());
    let negated: Vec<String> = filters.map(|when| format!("!({})", when.as_str())).collect();
    negated.join(" && ").parse().ok()
}
