//! Accounts for the parts of a file that are outside its cases: any of them that could be a case,
//! or could be meant to decide one, is a problem unless the config sets it aside.

use super::Sightings;
use crate::config::{Completion, Kind, Probe};
use crate::document::{Key, Node};
use crate::exact::Value;
use crate::{Document, ErrorCode, Place, Pointer, Problem, Problems, spelling};

/// What groups have as a matter of course, whatever filters ask of cases.
const LABELS: [&str; 2] = ["name", "description"];

/// What one kind reaches in a document.
pub(crate) struct Reached<'a> {
    kind: &'a Kind,
    /// In the order of the file.
    pub cases: Vec<Place>,
    aside: Vec<Place>,
}

impl<'a> Reached<'a> {
    /// Finds the cases of `kind`, less those that it sets aside.
    pub(crate) fn find(
        kind: &'a Kind,
        document: &Document,
        sightings: &mut Sightings,
        problems: &mut Problems,
    ) -> Self {
        let mut aside = Vec::new();
        for (index, query) in kind.layout.aside.iter().enumerate() {
            let (places, filter) = (query.find(document), query.last_filter());
            if !places.is_empty() {
                sightings.found(kind, &Probe::Aside(index));
            }
            for (place, filter) in places.iter().zip(filter.iter().cycle()) {
                let part = place.pointer.get(&document.value);
                let misread = filter.refuse_misread("aside", |field| field.get(part?));
                problems.extend(misread.err().map(|problem| problem.on_line(place.line)));
            }
            aside.extend(places);
        }
        aside.sort_by_key(|place| place.index);
        aside.dedup_by(|inner, outer| inner.pointer.is_within(&outer.pointer));
        let mut cases = kind.layout.cases.find(document);
        cases.retain(|case| {
            let before = aside.partition_point(|place| place.index <= case.index);
            !aside[..before].last().is_some_and(|place| case.pointer.is_within(&place.pointer))
        });
        if !cases.is_empty() {
            sightings.found(kind, &Probe::Cases);
        }
        Self { kind, cases, aside }
    }
}

/// What none of the kinds accounts for. Problems lack the file's name.
pub(crate) fn unreached(document: &Document, reached: &[Reached<'_>]) -> Vec<Problem> {
    let sorted = |places: fn(&Reached<'_>) -> Vec<usize>| {
        let mut indexes: Vec<usize> = reached.iter().flat_map(places).collect();
        indexes.sort_unstable();
        indexes
    };
    let first_cases = || reached.iter().filter_map(|reached| reached.cases.first());
    let is_list = |case: &Place| matches!(case.pointer.get(&document.value), Some(Value::Array(_)));
    let mut search = Search {
        document,
        reached,
        cases: sorted(|reached| reached.cases.iter().map(|place| place.index).collect()),
        aside: sorted(|reached| reached.aside.iter().map(|place| place.index).collect()),
        cases_are_lists: first_cases().any(is_list),
        picks_members: reached.iter().any(|one| one.kind.layout.cases.last_filter().is_some()),
        path: Vec::new(),
        found: Vec::new(),
    };
    if !search.is_settled(document.root()) {
        search.group(document.root());
    }
    search.found
}

struct Search<'a> {
    document: &'a Document,
    reached: &'a [Reached<'a>],
    /// The numbers of the values that are cases, and of those that are set aside; both sorted.
    cases: Vec<usize>,
    aside: Vec<usize>,
    cases_are_lists: bool,
    /// Whether a filter picks the cases, which it may do among the members of an object.
    picks_members: bool,
    path: Vec<Key<'a>>,
    found: Vec<Problem>,
}

impl<'a> Search<'a> {
    fn kinds(&self) -> impl Iterator<Item = &'a Kind> + use<'a> {
        self.reached.iter().map(|reached| reached.kind)
    }

    fn pointer(&self) -> Pointer {
        Pointer::of(self.path.iter().map(Key::to_string))
    }

    fn report(&mut self, code: ErrorCode, node: Node<'_>, what: &str) {
        self.found.push(code.because(format!("{} {what}", self.pointer())).on_line(node.line()));
    }

    fn report_unreached(&mut self, node: Node<'_>, what: &str) {
        let paths: Vec<&str> = self.kinds().map(|kind| kind.layout.cases.as_str()).collect();
        let what = format!("{what}, and {} does not reach it", paths.join(" or "));
        self.report(ErrorCode::UnreachedCase, node, &what);
    }

    fn is_case(&self, node: Node<'_>) -> bool {
        self.cases.binary_search(&node.index).is_ok()
    }

    fn is_settled(&self, node: Node<'_>) -> bool {
        self.is_case(node) || self.aside.binary_search(&node.index).is_ok()
    }

    fn holds_a_case(&self, node: Node<'_>) -> bool {
        let next = self.cases.partition_point(|index| *index < node.index);
        self.cases.get(next).is_some_and(|index| node.span().contains(index))
    }

    fn inherited(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.kinds().flat_map(|kind| &kind.completion).filter_map(Completion::inherited)
    }

    fn file_defaults(&self) -> impl Iterator<Item = &'a Pointer> + use<'a> {
        self.kinds().flat_map(|kind| &kind.completion).filter_map(|step| match step {
            Completion::FileDefaults(pointer) => Some(pointer),
            _ => None,
        })
    }

    /// Whether the member that the path ends in is passed on to cases.
    fn is_passed_on(&self) -> bool {
        let Some(Key::Name(name)) = self.path.last() else { return false };
        self.inherited().any(|inherited| inherited == *name)
            || self.file_defaults().any(|pointer| *pointer == self.pointer())
    }

    fn has_the_shape_of_a_case(&self, value: &Value) -> bool {
        matches!(value, Value::Object(_))
            || self.cases_are_lists && matches!(value, Value::Array(_))
    }

    /// Looks at the children of `group`, a value that has cases inside it.
    fn group(&mut self, group: Node<'a>) {
        let may_drop = matches!(group.value, Value::Array(_)) || self.picks_members;
        let has_cases_as_children =
            may_drop && group.children().any(|(_, child)| self.is_case(child));
        for (key, child) in group.children() {
            if self.is_settled(child) {
                continue;
            }
            self.path.push(key);
            if self.holds_a_case(child) {
                self.group(child);
            } else if self.is_passed_on() {
                // Its cases account for it.
            } else if has_cases_as_children && self.has_the_shape_of_a_case(child.value) {
                self.report_unreached(child, "stands among the cases");
            } else if let Some(what) = self.meant_for_cases(group, key) {
                self.report(ErrorCode::UnaccountedField, child, &what);
            } else {
                self.outside(child);
            }
            self.path.pop();
        }
    }

    /// Says how the member `key` of `group` seems to be meant for the cases in it.
    fn meant_for_cases(&self, group: Node<'_>, key: Key<'_>) -> Option<String> {
        let Key::Name(name) = key else { return None };
        let deciding = || self.kinds().flat_map(Kind::expectations).filter_map(Pointer::field);
        if LABELS.contains(&name) {
            return None;
        } else if deciding().any(|field| field == name) {
            return Some("would decide the cases beside it, and `inherit` does not list it".into());
        } else if self.reached.iter().any(|reached| self.lacks_input(reached, group, name)) {
            return Some(
                "is input that a case beside it lacks, and `inherit` does not list it".into(),
            );
        }
        let defaults = self.file_defaults().filter_map(|pointer| pointer.tokens().last());
        let meant = (deciding().chain(self.inherited()).chain(defaults.map(String::as_str)))
            .find(|meant| spelling::is_slip(name, meant) && group.value.get(meant).is_none())?;
        Some(format!("has no use, and looks like a slip for `{meant}`"))
    }

    fn lacks_input(&self, reached: &Reached<'_>, group: Node<'_>, name: &str) -> bool {
        let is_input = reached.kind.sending.listed().iter().any(|sent| sent.field() == Some(name));
        let first = reached.cases.partition_point(|case| case.index < group.index);
        let mut inside =
            reached.cases[first..].iter().take_while(|case| group.span().contains(&case.index));
        is_input
            && inside.any(|case| {
                case.pointer.get(&self.document.value).is_some_and(|case| case.get(name).is_none())
            })
    }

    /// Looks at a value that has no case inside it.
    fn outside(&mut self, node: Node<'a>) {
        let unsettled = |(_, child): &(Key<'_>, Node<'_>)| !self.is_settled(*child);
        let children: Vec<_> = node.children().filter(unsettled).collect();
        let is_list = matches!(node.value, Value::Array(_));
        if is_list && children.iter().any(|(_, item)| self.has_the_shape_of_a_case(item.value)) {
            return self.report_unreached(node, "could be a list of cases");
        } else if self.looks_like_a_case(node.value) {
            return self.report_unreached(node, "looks like a case");
        }
        for (key, child) in children {
            self.path.push(key);
            if !self.is_passed_on() {
                self.outside(child);
            }
            self.path.pop();
        }
    }

    /// Whether it has two of a name, an input and an expectation. What a group would pass on to
    /// its cases does not count.
    fn looks_like_a_case(&self, value: &Value) -> bool {
        let has = |field: &Pointer| {
            let name = field.field().unwrap_or_default();
            field.get(value).is_some()
                && !LABELS.contains(&name)
                && !self.inherited().any(|inherited| inherited == name)
        };
        let is_like_one_of = |kind: &Kind| {
            let has_input = kind.sending.listed().iter().any(has)
                || value.children().any(|(name, _)| kind.is_envelope_input(&name));
            let has_expectation = kind.expectations().any(has);
            has_input && has_expectation
                || value.get("name").is_some()
                    && (has_expectation || kind.sending.listed().iter().any(has))
        };
        matches!(value, Value::Object(_)) && self.kinds().any(is_like_one_of)
    }
}
