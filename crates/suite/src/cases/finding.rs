//! Finds the cases of one table in a document, and claims the values that stand around them.
//!
//! A *group* is any list or object that has cases somewhere inside it, up to the whole document. A
//! group may have labels for people, and defaults that its cases inherit.

use super::{UsageTally, labels};
use crate::config::{Completion, FilteredField, Kind, Probe};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, is_empty_container};
use crate::{CasePath, Document, Filter, Problem, ValueLocation};

/// The work of finding the cases of one table in one document.
pub(crate) struct Finder<'a> {
    pub kind: &'a Kind,
    pub document: &'a Document,
    pub usage: &'a mut UsageTally,
    pub fates: &'a mut Fates,
}

impl Finder<'_> {
    /// The places of the cases in the order of the file, without those that `aside` leaves out.
    pub(crate) fn find(mut self, problems: &mut impl Extend<Problem>) -> Vec<ValueLocation> {
        let layout = &self.kind.layout;
        let aside = self.find_aside(problems);
        let (mut cases, comments) = layout.find_cases(self.document);
        cases.retain(|case| !is_within_any(case, &aside));
        self.record_usage(&cases, &comments);

        let empty_lists = layout.cases.empty_lists(self.document);
        self.claim_all(&comments, Claim::Comments);
        self.claim_all(&empty_lists, Claim::Cases);
        self.for_each_group_around(&cases, Self::claim_labels_and_defaults);
        self.for_each_group_around(&aside, Self::claim_labels_and_defaults);
        // The defaults of a group without cases stay unclaimed, as they show that cases are
        // missing.
        self.for_each_group_around(&comments, Self::claim_labels);
        self.for_each_group_around(&empty_lists, Self::claim_labels);
        if self.document.relations.lacks_empty_lists {
            self.claim_labels_of_all_groups();
        }

        for (candidates, filter) in layout.cases.filters() {
            self.claim_filtered_values(candidates, filter, Claim::Cases);
        }
        for (candidates, filter) in layout.aside.iter().filter_map(CasePath::last_filter) {
            self.claim_filtered_values(&candidates, filter, Claim::AsideFilter);
        }
        self.claim_file_defaults();
        cases
    }

    /// Records which of the keys `cases`, `comments` and `markup` have matched in this document.
    fn record_usage(&mut self, cases: &[ValueLocation], comments: &[ValueLocation]) {
        if !cases.is_empty() {
            self.usage.mark_found(self.kind, &Probe::Cases);
        }
        if !comments.is_empty() {
            self.usage.mark_found(self.kind, &Probe::Comments);
        }
        for index in &self.document.relations.markup {
            self.usage.mark_found(self.kind, &Probe::Markup(*index));
        }
    }

    fn claim_all(&mut self, places: &[ValueLocation], claim: Claim) {
        for place in places {
            self.fates.claim(&Source::Written(place.index), claim);
        }
    }

    /// Claims what the table's `aside` finds. Returns the outermost of those places, in file order.
    fn find_aside(&mut self, problems: &mut impl Extend<Problem>) -> Vec<ValueLocation> {
        let mut aside = Vec::new();
        for (index, query) in self.kind.layout.aside.iter().enumerate() {
            let places = query.find(self.document);
            if !places.is_empty() {
                self.usage.mark_found(self.kind, &Probe::Aside(index));
            }
            self.report_misread_flags(query, problems);
            aside.extend(places);
        }

        aside.sort_by_key(|place| place.index);
        aside.dedup_by(|inner, outer| inner.pointer.is_within(&outer.pointer));
        self.claim_all(&aside, Claim::Aside);
        aside
    }

    /// Reports each part that a filter in the `aside` query selects against its author's intent.
    /// For example, `?@.draft` asks whether the member exists, and so also selects
    /// `"draft": false`.
    fn report_misread_flags(&self, query: &CasePath, problems: &mut impl Extend<Problem>) {
        for (query_up_to_filter, filter) in query.filters() {
            for place in query_up_to_filter.find(self.document) {
                let part = place.pointer.get(&self.document.value);
                if let Err(problem) = filter.refuse_misread("aside", |field| field.get(part?)) {
                    problems.extend([problem.on_line(place.line)]);
                }
            }
        }
    }

    /// Calls `visit` for each group on the way from the root to each of the `places`.
    fn for_each_group_around(
        &mut self,
        places: &[ValueLocation],
        visit: fn(&mut Self, &Value, &Source),
    ) {
        let mut previous_parent = None;
        for place in places {
            let Some((_, parent)) = place.pointer.tokens().split_last() else { continue };
            // Siblings have the same groups around them.
            if previous_parent == Some(parent) {
                continue;
            }
            previous_parent = Some(parent);

            let mut next_group = Some((&self.document.value, Source::ROOT));
            for token in place.pointer.tokens() {
                let Some((group, source)) = next_group else { break };
                visit(self, group, &source);
                next_group = self.fates.locate(group, &source, &[token]);
            }
        }
    }

    fn claim_labels(&mut self, group: &Value, source: &Source) {
        labels::claim_in_group(self.kind, group, source, self.fates);
    }

    /// Claims the labels of every value that could be a group. In XML, a group without cases has no
    /// empty list by which it could be found.
    fn claim_labels_of_all_groups(&mut self) {
        for place in self.kind.layout.cases.groups(self.document) {
            let group = place.pointer.get(&self.document.value).unwrap_or(&Value::Null);
            self.claim_labels(group, &Source::Written(place.index));
        }
    }

    /// Claims the labels of `group`, and the members that the cases in it may inherit.
    fn claim_labels_and_defaults(&mut self, group: &Value, source: &Source) {
        self.claim_labels(group, source);
        for name in self.kind.completion.iter().filter_map(Completion::inherited) {
            if let Some((_, default_source)) = self.fates.locate(group, source, &[name]) {
                self.fates.claim(&default_source, Claim::Default);
            }
        }
    }

    /// Puts `claim` on the values that `filter` compares, in each part that `candidates` finds.
    fn claim_filtered_values(&mut self, candidates: &CasePath, filter: &Filter, claim: Claim) {
        let mut fields = Vec::new();
        FilteredField::gather(&mut fields, filter, claim);
        // A filter that only asks whether a member exists does not use its value.
        fields.retain(|filtered| filter.compares(&filtered.field));
        if fields.is_empty() {
            return;
        }

        for place in candidates.find(self.document) {
            let Some(part) = place.pointer.get(&self.document.value) else { continue };
            let part_source = Source::Written(place.index);
            for filtered in &fields {
                if let Some((value, source)) =
                    self.fates.locate(part, &part_source, filtered.field.tokens())
                {
                    filtered.claim(value, &source, false, self.fates);
                }
            }
        }
    }

    /// Claims the object of defaults that the file offers to all of its cases, if it has one.
    fn claim_file_defaults(&mut self) {
        for completion in &self.kind.completion {
            let Completion::FileDefaults(pointer) = completion else { continue };
            let located = self.fates.locate(&self.document.value, &Source::ROOT, pointer.tokens());
            if let Some((defaults @ Value::Object(_), source)) = located {
                let claim =
                    if is_empty_container(defaults) { Claim::Blank } else { Claim::Default };
                self.fates.claim(&source, claim);
            }
        }
    }
}

/// Whether `place` is in one of the `parts`, which are in the order of the file and do not overlap.
fn is_within_any(place: &ValueLocation, parts: &[ValueLocation]) -> bool {
    let begun = parts.partition_point(|part| part.index <= place.index);
    parts[..begun].last().is_some_and(|part| place.pointer.is_within(&part.pointer))
}
