//! Finds where a file of data has its cases, from their shape and their names.

use std::collections::BTreeSet;

use conformkit_suite::step_to;

use super::words::{self, FAILURE, INPUT, LIKELY_INPUT, NESTING, SUCCESS};
use crate::{Map, Value};

/// Up to so many lists under one object, each with a word for its name, are of different kinds.
const FEW_LISTS: usize = 4;

/// Where cases are in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseList {
    /// Their JSONPath.
    pub path: String,
    /// Whether they are lists or plain values, and so have no names for their fields.
    pub has_positions: bool,
    /// Whether a name on the way says that they must be accepted, or rejected.
    pub is_accepted: Option<bool>,
    /// The name on the way that tells them from the lists beside them.
    pub subject: Option<String>,
}

impl CaseList {
    fn below(&self, step: &str) -> Self {
        Self { path: format!("{}{step}", self.path), ..self.clone() }
    }
}

/// The lists of cases in `file`.
pub fn case_lists(file: &Value) -> BTreeSet<CaseList> {
    let start = CaseList { path: "$".to_owned(), ..CaseList::default() };
    let Value::Object(members) = file else { return search(file, &start, is_table(file)) };
    if is_case(members) {
        return BTreeSet::from([start]);
    }
    // Where no name tells of cases, any list of records is taken for them.
    let by_name = search_object(members, &start, false, false);
    if by_name.is_empty() { search_object(members, &start, false, true) } else { by_name }
}

/// Whether the `member` called `name` is a case, or has some.
pub fn holds_cases(name: &str, member: &Value) -> bool {
    let lists = search(member, &CaseList::default(), announces_cases(name, member));
    !is_for_cases(name, member) && (!lists.is_empty() || member.as_object().is_some_and(is_case))
}

/// Whether a member is meant for the cases beside it, whatever it looks like.
fn is_for_cases(name: &str, member: &Value) -> bool {
    let is_input = words::is_among(name, INPUT) || words::is_among(name, LIKELY_INPUT);
    is_input || is_defaults(name, member)
}

/// Whether a member of a file has the defaults of its cases.
pub fn is_defaults(name: &str, member: &Value) -> bool {
    words::suggests(name, "default defaults") && member.as_object().is_some()
}

fn is_about_validity(name: &str) -> bool {
    !name.contains(' ') && (words::suggests(name, FAILURE) || words::suggests(name, SUCCESS))
}

fn announces_cases(name: &str, member: &Value) -> bool {
    is_about_validity(name) || is_nesting(name, member)
}

/// Whether `value` is a list of records, or of short lists of one length, such as pairs.
fn is_table(value: &Value) -> bool {
    let rows = value.as_array().unwrap_or_default();
    let lengths: BTreeSet<_> = rows.iter().map(|row| row.as_array().map(<[Value]>::len)).collect();
    let has_records = rows.iter().all(|row| row.as_object().is_some_and(|fields| fields.len() > 1));
    has_records || lengths.len() == 1 && matches!(lengths.first(), Some(Some(2..=4)))
}

fn is_nesting(name: &str, member: &Value) -> bool {
    let has_containers = member.child_values().any(|child| child.child_values().next().is_some());
    let last_word = words::of(name).pop().unwrap_or_default();
    words::is_among(&last_word, NESTING) && !name.contains(' ') && has_containers
}

fn is_case(members: &Map) -> bool {
    let has_input = members
        .keys()
        .any(|name| words::suggests(name, INPUT) || words::suggests(name, LIKELY_INPUT));
    // A name that decides a verdict can also be that of a group, whose items then are cases.
    let is_group = |(name, member): (&String, &Value)| {
        let is_heading =
            is_about_validity(name) && member.as_array().is_some() || name.contains(' ');
        is_nesting(name, member)
            || is_heading && !has_input && member.child_values().next().is_some()
    };
    members.len() > 1
        && members.keys().any(|name| words::decides(name) || name == "code")
        && !members.iter().any(is_group)
        && !members.values().all(is_a_case)
}

fn is_a_case(value: &Value) -> bool {
    value.as_object().is_some_and(is_case)
}

/// `is_announced` if the name of `value` says that it holds cases, whatever they look like.
fn search(value: &Value, at: &CaseList, is_announced: bool) -> BTreeSet<CaseList> {
    match value {
        Value::Array(items) => search_list(items, at, is_announced),
        Value::Object(members) => search_object(members, at, is_announced, false),
        _ => BTreeSet::new(),
    }
}

fn search_list(items: &[Value], at: &CaseList, is_announced: bool) -> BTreeSet<CaseList> {
    let mut inner = BTreeSet::new();
    let mut nestings = BTreeSet::new();
    for group in items.iter().filter(|item| item.as_object().is_some() && !is_a_case(item)) {
        inner.append(&mut search(group, &at.below("[*]"), false));
        let nesting = group.children().filter(|(name, member)| is_nesting(name, member));
        nestings.extend(nesting.map(|(name, _)| format!("!@{}", step_to(&name))));
    }

    // A member of an announced case may look like a case itself.
    let is_group = |item: &Value| {
        item.children()
            .any(|(name, member)| announces_cases(&name, member) && member.as_array().is_some())
    };
    if is_announced && nestings.is_empty() && !items.iter().any(is_group) {
        inner.clear();
    }
    let has_cases = items.iter().any(is_a_case);
    if has_cases && !nestings.is_empty() {
        let is_no_group = nestings.into_iter().collect::<Vec<_>>().join(" && ");
        inner.insert(at.below(&format!("[?{is_no_group}]")));
    } else if has_cases || inner.is_empty() && is_announced && !items.is_empty() {
        let has_positions = items.iter().all(|item| item.as_object().is_none());
        return BTreeSet::from([CaseList { has_positions, ..at.below("[*]") }]);
    }
    inner
}

/// With `takes_tables`, a member that is a list of records has cases, whatever it is called.
fn search_object(
    members: &Map,
    at: &CaseList,
    is_announced: bool,
    takes_tables: bool,
) -> BTreeSet<CaseList> {
    let has_nesting = members.iter().any(|(name, member)| is_nesting(name, member));
    let mut found = BTreeSet::new();
    let mut groups = Vec::new();
    for (name, member) in members {
        if has_nesting && is_for_cases(name, member) {
            continue;
        } else if announces_cases(name, member) && !(is_announced && is_a_case(member)) {
            let is_accepted = words::verdict_in(name).or(at.is_accepted);
            let inside = CaseList { is_accepted, ..at.below(&step_to(name)) };
            found.append(&mut search(member, &inside, true));
        } else if has_nesting && member.as_object().is_some() {
            // Beside a list of tests, an object is their setting, whatever is in it.
            continue;
        } else if is_a_case(member) {
            found.insert(at.below(".*"));
        } else {
            let has_records = takes_tables && is_table(member);
            let lists =
                search(member, &CaseList { path: String::new(), ..at.clone() }, has_records);
            groups.extend((!lists.is_empty()).then_some((name, lists)));
        }
    }

    // A few plain words are a part of the format. Many, or sentences, are the names of groups.
    let are_kinds = groups.len() <= FEW_LISTS && groups.iter().all(|(name, _)| !name.contains(' '));
    let are_several = groups.len() > 1;
    for (name, lists) in groups {
        let step = if are_kinds { step_to(name) } else { ".*".to_owned() };
        for list in lists {
            let subject = list.subject.clone().or((are_kinds && are_several).then(|| name.clone()));
            found.insert(CaseList {
                path: format!("{}{step}{}", at.path, list.path),
                subject,
                ..list
            });
        }
    }
    found
}

#[test]
fn the_cases_of_a_file_are_found() {
    let paths = |text: &str| {
        let lists = case_lists(&text.parse().unwrap()).into_iter();
        lists.map(|list| format!("{} {:?}", list.path, list.is_accepted)).collect::<Vec<_>>()
    };
    assert_eq!(paths(r#"[{"given": 1, "tests": [{"p": 1, "q": 2}]}]"#), ["$[*].tests[*] None"]);
    assert_eq!(
        paths(r#"{"valid": [1], "not_valid": [2]}"#),
        ["$.not_valid[*] None", "$.valid[*] Some(true)"]
    );
    let directions = r#"{"up": [{"p": 1, "q": 2}], "down": [{"p": 1, "q": 0}]}"#;
    assert_eq!(paths(directions), ["$.down[*] None", "$.up[*] None"]);
    assert_eq!(paths(r#"{"a case": {"in": 1, "out": 2}}"#), ["$.* None"]);
}
