//! Finds where a file of data has its cases, from their shape and their names.

use std::collections::BTreeSet;

use super::words::{self, FAILURE, NESTING, SUCCESS};
use crate::{Map, Value};

/// Where cases are in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
    let start = CaseList { path: "$".to_owned(), ..CaseList::default() };
    match file {
        Value::Object(members) if is_case(members) => drop(found.insert(start)),
        _ => search(file, &start, is_table(file), &mut found),
    }
    found
}

/// Whether the `member` called `name` is a case, or has some.
pub fn holds_cases(name: &str, member: &Value) -> bool {
    let mut found = BTreeSet::new();
    search(member, &CaseList::default(), announces_cases(name, member), &mut found);
    !is_for_cases(name, member) && (!found.is_empty() || member.as_object().is_some_and(is_case))
}

/// Whether a member is meant for the cases beside it, whatever it looks like.
fn is_for_cases(name: &str, member: &Value) -> bool {
    words::is_input(name)
        || words::suggests(name, &["default", "defaults"]) && member.as_object().is_some()
}

fn announces_cases(name: &str, member: &Value) -> bool {
    verdict_in(name).is_some() && !name.contains(' ') || is_nesting(name, member)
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
    let has_containers = || member.child_values().any(|it| it.child_values().next().is_some());
    words::of(name).last().is_some_and(|last| NESTING.contains(&last.as_str()))
        && !name.contains(' ')
        && has_containers()
}

fn is_case(members: &Map) -> bool {
    // A name that decides a verdict can also be that of a group, whose items then are cases.
    let is_group = |name: &str, member: &Value| {
        let has_input =
            members.keys().any(|other| words::of(other).iter().any(|word| words::is_input(word)));
        let is_list = member.as_array().is_some_and(|items| !items.is_empty());
        let is_label = verdict_in(name).is_some() && is_list || name.contains(' ');
        is_nesting(name, member) || is_label && !has_input && member.child_values().next().is_some()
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
            let (mut inner, mut nestings) = (BTreeSet::new(), BTreeSet::new());
            for group in items.iter().filter(|item| item.as_object().is_some() && !is_a_case(item))
            {
                search(group, &below("[*]"), false, &mut inner);
                nestings.extend(
                    group
                        .children()
                        .filter(|(name, it)| is_nesting(name, it))
                        .map(|(name, _)| name),
                );
            }
            let has_positions = items.iter().all(|item| item.as_object().is_none());
            if items.iter().any(is_a_case) && !nestings.is_empty() {
                let tests =
                    Vec::from_iter(nestings.iter().map(|name| format!("!@{}", step_to(name))));
                found.insert(below(&format!("[?{}]", tests.join(" && "))));
                found.append(&mut inner);
            } else if items.iter().any(is_a_case)
                || inner.is_empty() && is_announced && !items.is_empty()
            {
                found.insert(CaseList { has_positions, ..below("[*]") });
            } else {
                found.append(&mut inner);
            }
        }
        Value::Object(members) => {
            let (each, mut groups) = (below(".*"), Vec::new());
            let has_nesting = members.iter().any(|(name, member)| is_nesting(name, member));
            for (name, member) in
                members.iter().filter(|(name, it)| !(has_nesting && is_for_cases(name, it)))
            {
                if announces_cases(name, member) {
                    let is_accepted = verdict_in(name).or(at.is_accepted);
                    search(member, &CaseList { is_accepted, ..below(&step_to(name)) }, true, found);
                } else if is_a_case(member) {
                    found.insert(each.clone());
                } else {
                    let mut inner = BTreeSet::new();
                    search(member, &each, false, &mut inner);
                    groups.extend((!inner.is_empty()).then_some((name, inner)));
                }
            }
            // One plain word is a part of the format, and many are the names of groups.
            let is_alone = groups.len() == 1;
            for (name, inner) in groups {
                let step =
                    if is_alone && !name.contains(' ') { step_to(name) } else { ".*".to_owned() };
                let path =
                    |list: &CaseList| format!("{}{step}{}", at.path, &list.path[each.path.len()..]);
                found.extend(inner.into_iter().map(|list| CaseList { path: path(&list), ..list }));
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
