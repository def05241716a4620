//! Finds the cases in a document, and claims what stands around them.

use super::{UsageTally, labels};
use crate::config::{Completion, FilteredField, Kind, Probe};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, is_empty_container};
use crate::{CasePath, Document, Filter, Place, Problem};

/// The work of finding the cases of one kind in one document.
pub(crate) struct Finder<'a> {
    pub kind: &'a Kind,
    pub document: &'a Document,
    pub usage: &'a mut UsageTally,
    pub fates: &'a mut Fates,
}

impl Finder<'_> {
    /// The cases in the order of the file, less those that are set aside.
    pub(crate) fn find(mut self, problems: &mut impl Extend<Problem>) -> Vec<Place> {
        let layout = &self.kind.layout;
        let aside = self.set_aside(problems);
        let (mut cases, comments) = layout.find_cases(self.document);
        cases.retain(|case| {
            let before = aside.partition_point(|place| place.index <= case.index);
            !aside[..before].last().is_some_and(|place| case.pointer.is_within(&place.pointer))
        });
        if !cases.is_empty() {
            self.usage.found(self.kind, &Probe::Cases);
        }
        if !comments.is_empty() {
            self.usage.found(self.kind, &Probe::Comments);
        }

        for index in &self.document.relations.markup {
            self.usage.found(self.kind, &Probe::Markup(*index));
        }

        let empty_lists = layout.cases.empty_lists(self.document);
        self.claim_all(&comments, Claim::Comments);
        self.claim_all(&empty_lists, Claim::Cases);
        for places in [&cases, &aside] {
            self.for_groups_around(places, Self::claim_group);
        }
        // With no case to override them, defaults would be lost.
        for places in [&comments, &empty_lists] {
            self.for_groups_around(places, Self::claim_labels);
        }
        if self.document.relations.lacks_empty_lists {
            for group in layout.cases.groups(self.document) {
                let value = group.pointer.get(&self.document.value).unwrap_or(&Value::Null);
                self.claim_labels(value, &Source::Written(group.index));
            }
        }
        for (query, filter) in layout.cases.filters() {
            self.claim_compared(query, filter, Claim::Cases);
        }
        for (candidates, filter) in layout.aside.iter().filter_map(CasePath::last_filter) {
            self.claim_compared(&candidates, filter, Claim::AsideFilter);
        }
        self.claim_file_defaults();
        cases
    }

    fn claim_all(&mut self, places: &[Place], claim: Claim) {
        for place in places {
            self.fates.claim(&Source::Written(place.index), claim);
        }
    }

    /// The outermost parts that `aside` finds, in the order of the file.
    fn set_aside(&mut self, problems: &mut impl Extend<Problem>) -> Vec<Place> {
        let mut aside = Vec::new();
        for (index, query) in self.kind.layout.aside.iter().enumerate() {
            let places = query.find(self.document);
            if !places.is_empty() {
                self.usage.found(self.kind, &Probe::Aside(index));
            }
            for (query, filter) in query.filters() {
                for place in query.find(self.document) {
                    let part = place.pointer.get(&self.document.value);
                    let misread = filter.refuse_misread("aside", |field| field.get(part?));
                    problems.extend(misread.err().map(|problem| problem.on_line(place.line)));
                }
            }
            aside.extend(places);
        }
        aside.sort_by_key(|place| place.index);
        aside.dedup_by(|inner, outer| inner.pointer.is_within(&outer.pointer));
        self.claim_all(&aside, Claim::Aside);
        aside
    }

    /// Calls `claim` for each value around the `places`.
    fn for_groups_around(&mut self, places: &[Place], claim: fn(&mut Self, &Value, &Source)) {
        let mut last_parent = None;
        for place in places {
            let Some((_, parent)) = place.pointer.tokens().split_last() else { continue };
            if last_parent.replace(parent) == Some(parent) {
                continue;
            }
            let mut around = Some((&self.document.value, Source::ROOT));
            for token in place.pointer.tokens() {
                let Some((group, source)) = around else { break };
                claim(self, group, &source);
                around = self.fates.locate(group, &source, &[token]);
            }
        }
    }

    fn claim_labels(&mut self, group: &Value, source: &Source) {
        labels::claim_in_group(self.kind, group, source, self.fates);
    }

    /// Claims the labels of `group`, and what it offers to the cases in it.
    fn claim_group(&mut self, group: &Value, source: &Source) {
        self.claim_labels(group, source);
        for name in self.kind.completion.iter().filter_map(Completion::inherited) {
            if let Some((_, default)) = self.fates.locate(group, source, &[name]) {
                self.fates.claim(&default, Claim::Default);
            }
        }
    }

    /// Records what `filter` makes of the values that it compares in all that `query` finds.
    fn claim_compared(&mut self, query: &CasePath, filter: &Filter, claim: Claim) {
        let mut fields = Vec::new();
        FilteredField::gather(&mut fields, filter, claim);
        // To ask whether a member exists says nothing of its value.
        fields.retain(|filtered| filter.compares(&filtered.field));
        if fields.is_empty() {
            return;
        }
        for place in query.find(self.document) {
            let Some(part) = place.pointer.get(&self.document.value) else { continue };
            for filtered in &fields {
                let source = Source::Written(place.index);
                if let Some((value, source)) =
                    self.fates.locate(part, &source, filtered.field.tokens())
                {
                    filtered.claim(value, &source, false, self.fates);
                }
            }
        }
    }

    fn claim_file_defaults(&mut self) {
        for step in &self.kind.completion {
            let Completion::FileDefaults(pointer) = step else { continue };
            let found = self.fates.locate(&self.document.value, &Source::ROOT, pointer.tokens());
            if let Some((defaults @ Value::Object(_), source)) = found {
                let claim =
                    if is_empty_container(defaults) { Claim::Blank } else { Claim::Default };
                self.fates.claim(&source, claim);
            }
        }
    }
}
