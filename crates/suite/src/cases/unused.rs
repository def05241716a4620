//! Reports the values that nothing has claimed. Each error names one field, guesses why it is
//! unused, and gives the line of config that would ignore it.
//!
//! This file searches for the values. `in_case` words the error for a value inside a case, and
//! `outside` the error for any other.

mod in_case;
mod outside;

use std::fmt::Display;

use super::{Extracted, TableCases};
use crate::causes::{Causes, Remedy};
use crate::config::{Config, Kind, is_label};
use crate::document::Key;
use crate::exact::Value;
use crate::fates::{Addition, Claim, Fates, is_scalar};
use crate::jsonpath::Segment;
use crate::{Document, Pointer};

/// One step on the way from the root of a value to a part of it.
#[derive(Clone, Copy)]
struct PathStep<'v> {
    key: Key<'v>,
    /// The number of the value that this step arrives at.
    number: usize,
}

/// A value in which nothing is claimed.
struct Unused<'v> {
    /// The way to the value from the root of the document, or of the added value that it is in.
    path: Vec<PathStep<'v>>,
    number: usize,
    value: &'v Value,
}

impl<'v> Unused<'v> {
    /// The name under which the value stands, if it is a member of an object.
    fn member_name(&self) -> Option<&'v str> {
        match self.path.last()?.key {
            Key::Name(name) => Some(name),
            Key::Position(_) => None,
        }
    }
}

/// The search for the unused values of one document, once all claims on it are made.
pub(crate) struct UnusedValues<'a> {
    config: &'a Config,
    document: &'a Document,
    fates: &'a Fates,
    tables: &'a [TableCases<'a>],
    /// For each table, the route to its cases: the segments of its query, with a wildcard for each
    /// filter. It is `None` for a query that has no fixed route, as when it goes to any depth.
    routes: Vec<Option<Vec<Segment>>>,
}

impl<'a> UnusedValues<'a> {
    pub(crate) fn new(
        config: &'a Config,
        document: &'a Document,
        fates: &'a Fates,
        tables: &'a [TableCases<'a>],
    ) -> Self {
        let routes = tables.iter().map(|table| table.kind.layout.cases.outline()).collect();
        Self { config, document, fates, tables, routes }
    }

    /// Adds an error to `causes` for each unused value, in the document or added to its cases.
    pub(crate) fn report(&self, causes: &mut Causes) {
        self.search(&self.document.value, 0, &mut Vec::new(), &mut |unused| {
            self.report_written(unused, causes);
        });
        for addition in self.fates.additions_with_unused_leaves() {
            self.report_addition(addition, causes);
        }
    }

    /// Reports an unused value that is written in the document.
    fn report_written(&self, unused: &Unused<'_>, causes: &mut Causes) {
        let Some((kind, case)) = self.case_containing(unused.number) else {
            return self.report_outside(unused, causes);
        };
        let field = self.field_at(kind, case, &unused.path);
        let line = self.document.line_at(unused.number);
        self.report_field(kind, case, &field, unused, line, causes);
    }

    /// Reports the unused parts of an included or parsed value. Those have no lines in the
    /// document, so they are reported on the line of their case.
    fn report_addition(&self, addition: &Addition, causes: &mut Causes) {
        let Addition { number, added } = addition;
        let Some((kind, case)) = self.case_containing(added.case) else { return };
        self.search(&added.value, *number, &mut Vec::new(), &mut |unused| {
            let inner_tokens = unused.path.iter().map(|step| wildcard_token(step.key));
            let field = Pointer::of(added.field.tokens().iter().cloned().chain(inner_tokens));
            self.report_field(kind, case, &field, unused, case.line, causes);
        });
    }

    /// Calls `visit` with each largest part of `value` in which nothing is claimed. `value` has
    /// this `number`, and is at `path`.
    fn search<'v>(
        &self,
        value: &'v Value,
        number: usize,
        path: &mut Vec<PathStep<'v>>,
        visit: &mut dyn FnMut(&Unused<'v>),
    ) {
        if !self.fates.has_unused_leaf(self.fates.span(number)) {
            return;
        }
        let has_children = value.child_values().next().is_some();
        let is_partly_used = self.fates.has_used_leaf(self.fates.span(number));
        if !has_children || !(is_partly_used || self.is_reported_by_field(value, number, path)) {
            return visit(&Unused { path: path.clone(), number, value });
        }

        // The labels of a group that has lost its cases are unused only because of that loss.
        let has_lost_its_cases = !is_partly_used
            && self.is_in_place_of_a_group(path, value)
            && !self.holds_a_case(number)
            && Key::children(value).any(|(key, _)| !is_label_key(key));
        for ((key, child), child_number) in
            Key::children(value).zip(self.fates.child_numbers(number))
        {
            if has_lost_its_cases && is_label_key(key) && is_scalar(child) {
                continue;
            }
            path.push(PathStep { key, number: child_number });
            self.search(child, child_number, path, visit);
            path.pop();
        }
    }

    /// Whether a wholly unused `value` still gets an error for each member. A case, a group and an
    /// object of defaults do, because it is their members that the config would have to name.
    fn is_reported_by_field(&self, value: &Value, number: usize, path: &[PathStep<'_>]) -> bool {
        let is_in_document = number < self.fates.span(0).end;
        let is_inherited = |number: usize| self.fates.claims_on(number).has(Claim::Taken);
        self.holds_a_case(number)
            || (is_in_document && self.is_in_place_of_a_group(path, value))
            || (!is_inherited(number) && self.fates.span(number).any(is_inherited))
    }

    /// Whether the value with this number is a case, or has one inside it.
    fn holds_a_case(&self, number: usize) -> bool {
        let span = self.fates.span(number);
        self.tables.iter().any(|table| table.has_case_within(&span))
    }

    /// Whether some table's route leads through `value`, which is at `path`, on the way to its
    /// cases. The list that directly holds the cases does not count.
    fn is_in_place_of_a_group(&self, path: &[PathStep<'_>], value: &Value) -> bool {
        self.routes.iter().flatten().any(|route| {
            if steps_on_route(route, path) < path.len() {
                return false;
            }
            match route.get(path.len()) {
                Some(Segment::Name(_)) => value.as_object().is_some(),
                Some(_) => path.len() + 1 < route.len(),
                None => false,
            }
        })
    }

    /// The innermost case that contains the value with this number, with its table.
    fn case_containing(&self, number: usize) -> Option<(&Kind, &Extracted)> {
        self.tables.iter().find_map(|table| Some((table.kind, table.case_containing(number)?)))
    }

    /// The advice to add `new_entry` after the `entries` that the table `kind` has under `key`.
    fn remedy(
        &self,
        kind: &Kind,
        key: &str,
        entries: impl IntoIterator<Item = impl Display>,
        new_entry: impl Display,
    ) -> Remedy {
        let entries: String = entries.into_iter().map(|entry| format!("{entry}, ")).collect();
        let lead_in = self.config.advice(kind, &format!("{key} = [{entries}"));
        Remedy { lead_in, entry: new_entry.to_string() }
    }
}

/// How many steps at the start of `path` follow `route`.
fn steps_on_route(route: &[Segment], path: &[PathStep<'_>]) -> usize {
    route.iter().zip(path).take_while(|(segment, step)| segment.selects(step.key)).count()
}

fn is_label_key(key: Key<'_>) -> bool {
    matches!(key, Key::Name(name) if is_label(name))
}

/// The token for `key` in a pointer of the config, where `*` stands for every item of a list.
fn wildcard_token(key: Key<'_>) -> String {
    match key {
        Key::Name(name) => name.to_owned(),
        Key::Position(_) => crate::EACH.to_owned(),
    }
}
