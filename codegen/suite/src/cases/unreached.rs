//! Accounts for the parts of a file that are outside its cases: any of them that could be a case,
//! or could be meant to decide one, is a problem unless the config sets it aside.

use super::Sightings;
use crate::config::{Completion, Kind, Probe, REMARKS};
use crate::document::{Key, Node};
use crate::exact::Value;
use crate::{Document, ErrorCode, Fields, Place, Pointer, Problem, Problems, spelling};

/// What groups have as a matter of course, whatever filters ask of cases.
const LABELS: [&str; 2] = ["name", "description"];

/// What one kind reaches in a document.
pub(crate) struct Reached<'a> {
    pub(super) kind: &'a Kind,
    /// In the order of the file.
    pub cases: Vec<Place>,
    pub(super) aside: Vec<Place>,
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
            let places = query.find(document);
            if !places.is_empty() {
                sightings.found(kind, &Probe::Aside(index));
            }
            for (query, filter) in query.filters() {
                for place in query.find(document) {
                    let part = place.pointer.get(&document.value);
                    let misread = filter.refuse_misread("aside", |field| field.get(part?));
                    problems.extend(misread.err().map(|problem| problem.on_line(place.line)));
                }
            }
            aside.extend(places);
        }
        aside.sort_by_key(|place| place.index);
        aside.dedup_by(|inner, outer| inner.pointer.is_within(&outer.pointer));
        let (mut cases, comments) = kind.layout.find_cases(document);
        if !comments.is_empty() {
            sightings.found(kind, &Probe::Comments);
        }
        cases.retain(|case| {
            let before = aside.partition_point(|place| place.index <= case.index);
            !aside[..before].last().is_some_and(|place| case.pointer.is_within(&place.pointer))
        });
        if !cases.is_empty() {
            sightings.found(kind, &Probe::Cases);
        }
        aside.extend(comments);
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
    let is_plain = |case: &Place| {
        let value = case.pointer.get(&document.value);
        reached.iter().any(|one| one.kind.layout.has_positions)
            && !matches!(value, Some(Value::Array(_) | Value::Object(_)))
    };
    let is_member = |case: &Place| {
        let parent = case.pointer.tokens().split_last().map(|(_, parent)| Pointer::of(parent));
        matches!(parent.and_then(|parent| parent.get(&document.value)), Some(Value::Object(_)))
    };
    let mut search = Search {
        document,
        reached,
        cases: sorted(|reached| reached.cases.iter().map(|place| place.index).collect()),
        aside: sorted(|reached| reached.aside.iter().map(|place| place.index).collect()),
        cases_are_lists: first_cases().any(is_list),
        cases_are_plain: first_cases().any(is_plain),
        cases_are_members: first_cases().any(is_member),
        picks_members: reached.iter().any(|one| one.kind.layout.cases.ends_in_a_filter()),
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
    /// Whether they are strings or other plain values, so that any list could have more.
    cases_are_plain: bool,
    /// Whether cases are kept by name in an object, and not in a list.
    cases_are_members: bool,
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
            } else if has_cases_as_children
                && (self.cases_are_plain || self.has_the_shape_of_a_case(child.value))
            {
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
        let is_input = reached.kind.sending.lists_field(name);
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
        if self.document.is_aliased(node.value) {
            return;
        }
        let unsettled = |(_, child): &(Key<'_>, Node<'_>)| !self.is_settled(*child);
        let children: Vec<_> = node.children().filter(unsettled).collect();
        let mut parts = children.iter().map(|(_, child)| child.value);
        let could_hold_cases = match node.value {
            Value::Array(_) if self.cases_are_plain => parts.next().is_some(),
            Value::Array(_) => parts.any(|item| matches!(item, Value::Array(_) | Value::Object(_))),
            _ if self.cases_are_members => parts.any(|member| {
                self.has_the_shape_of_a_case(member) && !self.document.is_aliased(member)
            }),
            _ => false,
        };
        if could_hold_cases {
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

    /// Whether it has an input, or has an expectation beside a name or something to send. What a
    /// group would pass on to its cases does not count.
    fn looks_like_a_case(&self, value: &Value) -> bool {
        let has = |field: &Pointer| {
            let name = field.field().unwrap_or_default();
            field.finds_any(value)
                && !LABELS.contains(&name)
                && !self.inherited().any(|inherited| inherited == name)
        };
        let is_like_one_of = |kind: &Kind| {
            let is_name_or_sent = |name: &str| name == "name" || kind.is_envelope_input(name);
            kind.sending.listed().iter().any(has)
                || kind.expectations().any(has)
                    && value.children().any(|(name, _)| is_name_or_sent(&name))
        };
        self.has_the_shape_of_a_case(value) && self.kinds().any(is_like_one_of)
    }
}

/// Fails if a case has slipped into a field of another that nothing reads, as one does that is
/// indented too far in YAML.
pub(super) fn refuse_nested_cases(kind: &Kind, case: &Fields) -> Result<(), Problem> {
    for (name, value) in case.iter() {
        let Value::Array(items) = value else { continue };
        let mut labels = kind.naming.tags.iter().chain(&kind.naming.rules);
        let is_unread = REMARKS.contains(&name)
            || labels.any(|field| field.tokens() == [name])
            || kind.layout.is_envelope && name == "cases";
        let is_a_case = |item: &Value| item.as_object().is_some() && kind.has_expectation(item);
        if is_unread && items.iter().any(is_a_case) {
            let message = format!("/{name} has what looks like another case");
            return Err(ErrorCode::UnreachedCase.because(message));
        }
    }
    Ok(())
}
