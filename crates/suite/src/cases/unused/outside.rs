//! Words the error for an unused value that is in no case. The remedy is an entry in `aside`.

use super::in_case::why_unused;
use super::{PathStep, Unused, UnusedValues, steps_on_route};
use crate::causes::Causes;
use crate::config::Kind;
use crate::document::{Key, sample};
use crate::fates::{Claim, is_scalar};
use crate::jsonpath::{Segment, step_to};
use crate::{CasePath, ErrorCode, Pointer, spelling};

impl UnusedValues<'_> {
    /// Reports an unused value that is in no case. All values that one query finds share one error.
    pub(super) fn report_outside(&self, unused: &Unused<'_>, causes: &mut Causes) {
        let table_index = self.nearest_table(unused);
        let kind = self.tables[table_index].kind;
        let query = query_for(&unused.path, self.route_of(table_index));
        // A list, an object or an item may well be cases that the table's query does not reach.
        let is_plain_member = is_scalar(unused.value) && unused.member_name().is_some();
        let code =
            if is_plain_member { ErrorCode::UnaccountedField } else { ErrorCode::UnreachedCase };

        let line = self.document.line_at(unused.number);
        causes.push_with(code, query.clone(), Some(line), || {
            let mut message = self.describe_outside(kind, unused);
            if self.would_hide_a_case(table_index, unused, &query) {
                message += "\nto ignore it, give `aside` a JSONPath with a filter that finds it and no case";
                return (code.because(message), None);
            }
            let entries = kind.layout.aside.iter().map(|entry| toml_edit::Value::from(entry.as_str()));
            let remedy = self.remedy(kind, "aside", entries, toml_edit::Value::from(&query));
            (code.because(message), Some(remedy))
        });
    }

    /// The route to the cases of a table. It is empty if the table has no fixed route.
    fn route_of(&self, table_index: usize) -> &[Segment] {
        self.routes[table_index].as_deref().unwrap_or_default()
    }

    /// The index of the table that the advice is for: the one whose route `unused` follows
    /// furthest. A tie goes to a table that sends or compares a field of that name, and then to the
    /// first.
    fn nearest_table(&self, unused: &Unused<'_>) -> usize {
        let nearness = |index: &usize| {
            let kind = self.tables[*index].kind;
            let uses_the_name =
                unused.member_name().is_some_and(|name| kind.sends_or_compares(name));
            (steps_on_route(self.route_of(*index), &unused.path), uses_the_name)
        };
        // `max_by_key` picks the last of equals, so the tables are tried in reverse.
        (0..self.tables.len()).rev().max_by_key(nearness).unwrap_or(0)
    }

    /// The message for `unused`, without its remedy.
    fn describe_outside(&self, kind: &Kind, unused: &Unused<'_>) -> String {
        let place = if unused.path.is_empty() {
            "the file".to_owned()
        } else {
            Pointer::of(unused.path.iter().map(|step| step.key.to_string())).to_string()
        };
        let queries: Vec<&str> =
            self.tables.iter().map(|table| table.kind.layout.cases.as_str()).collect();

        let mut lines = vec![format!(
            "{place} is in no case at {}, and has no use; it is {}",
            queries.join(" or "),
            sample(unused.value)
        )];
        if let Some(name) = unused.member_name() {
            lines.extend(self.hint_for_group_member(kind, name, unused));
        }
        lines.join("\n")
    }

    /// If the member `name` of a group seems to be meant for the cases in it, says what went wrong.
    fn hint_for_group_member(
        &self,
        kind: &Kind,
        name: &str,
        unused: &Unused<'_>,
    ) -> Option<String> {
        let claims = self.fates.claims_on(unused.number);
        if claims.has(Claim::Taken) {
            let reason = why_unused(kind, &Pointer::of([name]), claims.has(Claim::Moot));
            return Some(
                reason
                    .unwrap_or_else(|| "cases take it, and neither send nor compare it".to_owned()),
            );
        }
        if kind.completion.iter().any(|completion| completion.inherited() == Some(name)) {
            return Some("there is no case under it to take it".to_owned());
        }
        if kind.fields().any(|field| field.field() == Some(name)) {
            return Some(format!("cases would get it only if `inherit` listed \"{name}\""));
        }

        // The name may be a misspelling of a field, or of a step on the route to the cases.
        let route = kind.layout.cases.outline().unwrap_or_default();
        let pointers =
            kind.fields().chain(kind.templates().flat_map(|template| template.pointers()));
        let names_on_route = route.iter().filter_map(|segment| match segment {
            Segment::Name(name) => Some(name.as_str()),
            _ => None,
        });
        let meant =
            spelling::meant(name, pointers.filter_map(Pointer::field).chain(names_on_route))?;
        Some(format!("is `{meant}` meant?"))
    }

    /// Whether `query`, which finds `unused`, could also take a case out of the run if it were put
    /// in `aside`, be it in this file or in another. Such a query must not be advised.
    fn would_hide_a_case(&self, table_index: usize, unused: &Unused<'_>, query: &str) -> bool {
        let Some(route) = &self.routes[table_index] else {
            // With no fixed route to reason about, the query is simply tried on this document.
            let Ok(query) = query.parse::<CasePath>() else { return true };
            return query.find(self.document).iter().any(|place| self.holds_a_case(place.index));
        };

        let is_on_route = steps_on_route(route, &unused.path) == unused.path.len();
        // A member whose type rules out a group or a case is assumed to have that type in all
        // files.
        let cannot_lead_to_cases = match route.get(unused.path.len()) {
            Some(Segment::Name(_)) => unused.value.as_object().is_none(),
            _ => is_scalar(unused.value),
        };
        is_on_route && !(unused.member_name().is_some() && cannot_lead_to_cases)
    }
}

/// A JSONPath for the value at `path` and for its counterparts in other groups. It has a wildcard
/// for each list index, and wherever `route` has one before the last step.
fn query_for(path: &[PathStep<'_>], route: &[Segment]) -> String {
    let mut query = "$".to_owned();
    for (depth, step) in path.iter().enumerate() {
        let is_last = depth + 1 == path.len();
        let is_any_group = route.get(depth) == Some(&Segment::Each) && !is_last;
        match step.key {
            Key::Name(name) if !is_any_group => query += &step_to(name),
            _ => query += "[*]",
        }
    }
    query
}
