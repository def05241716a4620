//! Finds where a file of data has its cases, from their shape and their names.

use std::collections::BTreeSet;

use super::words::{self, FAILURE, INPUT, NESTING, SUCCESS};
use crate::{Map, Value};

/// Where cases are in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseList {
    /// Their JSONPath.
    pub path: String,
    /// Whether they are lists or plain values, and so have no names for their fields.
    pub has_positions: bool,
    /// Whether a name on the way says that they must be accepted, or rejected.
    pub is_accepted: Option<bool>,
}

/// The lists of cases in `file`.
pub fn case_lists(file: &Value) -> BTreeSet<CaseList> {
    let mut found = BTreeSet::new();
    let start = CaseList { path: "$".to_owned(), has_positions: false, is_accepted: None };
    match file {
        Value::Object(members) if is_case(members) => drop(found.insert(start)),
        _ => search(file, &start, is_table(file), &mut found),
    }
    found
}

/// Whether the `member` called `name` is a case, or has some.
pub fn holds_cases(name: &str, member: &Value) -> bool {
    !words::suggests(name, &["default", "defaults"])
        && !INPUT.contains(&name)
        && !case_lists(&Value::object([(name, member.clone())])).is_empty()
}

/// Whether `value` is a list of short lists of one length, such as pairs.
fn is_table(value: &Value) -> bool {
    let rows = value.as_array().unwrap_or_default().iter();
    let lengths = BTreeSet::from_iter(rows.map(|row| row.as_array().map(<[Value]>::len)));
    lengths.len() == 1 && matches!(lengths.first(), Some(Some(2..=4)))
}

/// What `name` says of the cases under it: that they are valid, or invalid.
fn verdict_in(name: &str) -> Option<bool> {
    let is_label = words::of(name).len() <= 2;
    let says = |words| is_label && words::suggests(name, words);
    if says(FAILURE) { Some(false) } else { says(SUCCESS).then_some(true) }
}

fn is_nesting(name: &str, member: &Value) -> bool {
    let has_containers = || member.children().any(|(_, it)| it.children().next().is_some());
    words::of(name).last().is_some_and(|last| NESTING.contains(&last.as_str()))
        && !name.contains(' ')
        && has_containers()
}

fn is_case(members: &Map) -> bool {
    // A name that decides a verdict can also be that of a group, whose items then are cases.
    let is_group = |name: &str, member: &Value| {
        let has_input = members.keys().any(|other| words::suggests(other, INPUT));
        let is_list = member.as_array().is_some_and(|items| !items.is_empty());
        let is_label = verdict_in(name).is_some() && is_list || name.contains(' ');
        is_nesting(name, member) || is_label && !has_input && member.children().next().is_some()
    };
    members.len() > 1
        && members.keys().any(|name| words::decides(name) || name == "code")
        && !members.iter().any(|(name, member)| is_group(name, member))
}

/// `is_announced` if the name of `value` says that it holds cases, whatever they look like.
fn search(value: &Value, at: &CaseList, is_announced: bool, found: &mut BTreeSet<CaseList>) {
    let below = |step: &str| CaseList { path: format!("{}{step}", at.path), ..at.clone() };
    let is_a_case = |child: &Value| child.as_object().is_some_and(is_case);
    match value {
        Value::Array(items) => {
            let (each, mut inner) = (below("[*]"), BTreeSet::new());
            if !items.iter().any(is_a_case) {
                let objects = items.iter().filter(|item| item.as_object().is_some());
                objects.for_each(|item| search(item, &each, false, &mut inner));
            }
            let has_objects = items.iter().any(|item| item.as_object().is_some());
            if !inner.is_empty() {
                found.append(&mut inner);
            } else if items.iter().any(is_a_case) || is_announced && !items.is_empty() {
                found.insert(CaseList { has_positions: !has_objects, ..each });
            }
        }
        Value::Object(members) => {
            let mut groups = Vec::new();
            for (name, member) in members {
                let is_accepted = verdict_in(name).filter(|_| !name.contains(' '));
                let is_announced = is_accepted.is_some() || is_nesting(name, member);
                if INPUT.contains(&name.as_str())
                    && members.iter().any(|(other, it)| is_nesting(other, it))
                    || words::suggests(name, &["default", "defaults"])
                        && member.as_object().is_some()
                {
                    // It is meant for the cases beside it, whatever it looks like.
                } else if is_announced {
                    let own = CaseList {
                        is_accepted: is_accepted.or(at.is_accepted),
                        ..below(&step_to(name))
                    };
                    search(member, &own, true, found);
                } else if is_a_case(member) {
                    found.insert(below(".*"));
                } else {
                    let mut inner = BTreeSet::new();
                    search(member, &below(".*"), false, &mut inner);
                    groups.extend((!inner.is_empty()).then_some((name, member, inner)));
                }
            }
            match groups.as_slice() {
                // One plain word is a part of the format, and many are the names of groups.
                [(name, member, _)] if !name.contains(' ') => {
                    search(member, &below(&step_to(name)), false, found);
                }
                _ => found.extend(groups.into_iter().flat_map(|(.., inner)| inner)),
            }
        }
        _ => {}
    }
}

/// The step of a JSONPath to the member `name`.
pub fn step_to(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_plain { format!(".{name}") } else { format!("[{}]", Value::from(name)) }
}
