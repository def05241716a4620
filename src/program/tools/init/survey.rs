//! Finds where a file of data has its cases, from their shape and their names.

use std::collections::BTreeSet;

use conformkit_suite::step_to;

use super::words::{self, FAILURE, INPUT, LIKELY_INPUT, NESTING, SUCCESS};
use crate::{Map, Value};

/// If an object has at most this many lists, each named by one word, they are of different kinds.
const FEW_LISTS: usize = 4;

/// Where cases are in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseList {
    /// Their JSONPath.
    pub path: String,
    /// Whether they are lists or plain values, and so have no names for their fields.
    pub has_positions: bool,
    /// Whether they must be accepted or rejected, if a name in their path says so.
    pub is_accepted: Option<bool>,
    /// The name in their path that tells them from the lists beside them.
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
    if are_case_fields(members) {
        return BTreeSet::from([start]);
    }

    // If no name suggests cases, any list of records is taken for them.
    let by_name = search_object(members, &start, false, false);
    if by_name.is_empty() { search_object(members, &start, false, true) } else { by_name }
}

/// Whether the `member` called `name` is a case, or has some.
pub fn holds_cases(name: &str, member: &Value) -> bool {
    let lists = search(member, &CaseList::default(), announces_cases(name, member));
    !is_for_cases(name, member)
        && (!lists.is_empty() || member.as_object().is_some_and(are_case_fields))
}

/// Whether a member has input or defaults for the cases beside it, even if it looks like a case.
fn is_for_cases(name: &str, member: &Value) -> bool {
    words::names_an_input(name) || is_defaults(name, member)
}

/// Whether a member of a file has the defaults of its cases.
pub fn is_defaults(name: &str, member: &Value) -> bool {
    words::suggests(name, "default defaults") && member.as_object().is_some()
}

/// Whether `name` is an identifier such as `valid` or `parse_errors`, and not a sentence.
fn is_about_validity(name: &str) -> bool {
    !name.contains(' ') && (words::suggests(name, FAILURE) || words::suggests(name, SUCCESS))
}

/// Whether the `name` of a member says that it holds cases.
fn announces_cases(name: &str, member: &Value) -> bool {
    is_about_validity(name) || is_nesting(name, member)
}

/// Whether `value` is a list of records, or of short lists of one length, such as pairs.
fn is_table(value: &Value) -> bool {
    let rows = value.as_array().unwrap_or_default();
    let lengths: BTreeSet<_> = rows.iter().map(|row| row.as_array().map(<[Value]>::len)).collect();
    let has_records = rows.iter().all(|row| row.as_object().is_some_and(|fields| fields.len() > 1));
    let has_tuples = lengths.len() == 1 && matches!(lengths.first(), Some(Some(2..=4)));
    has_records || has_tuples
}

/// Whether a member has a name such as `tests`, and holds lists or objects.
fn is_nesting(name: &str, member: &Value) -> bool {
    let has_containers = member.child_values().any(|child| child.child_values().next().is_some());
    let last_word = words::of(name).pop().unwrap_or_default();
    words::is_among(&last_word, NESTING) && !name.contains(' ') && has_containers
}

/// Whether an object with these `members` looks like one case, and not like a group of cases.
fn are_case_fields(members: &Map) -> bool {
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
        && !members.values().all(is_case)
}

fn is_case(value: &Value) -> bool {
    value.as_object().is_some_and(are_case_fields)
}

/// The lists of cases in `value`, which is `at` that place. If it `is_announced`, its name says that
/// it holds cases, so they need not look like cases.
fn search(value: &Value, at: &CaseList, is_announced: bool) -> BTreeSet<CaseList> {
    match value {
        Value::Array(items) => search_list(items, at, is_announced),
        Value::Object(members) => search_object(members, at, is_announced, false),
        _ => BTreeSet::new(),
    }
}

fn search_list(items: &[Value], at: &CaseList, is_announced: bool) -> BTreeSet<CaseList> {
    let mut inner = BTreeSet::new();
    // For each member that marks an item as a group, the filter for the items that lack it.
    let mut non_group_filters = BTreeSet::new();
    for group in items.iter().filter(|item| item.as_object().is_some() && !is_case(item)) {
        inner.append(&mut search(group, &at.below("[*]"), false));
        let nesting = group.children().filter(|(name, member)| is_nesting(name, member));
        non_group_filters.extend(nesting.map(|(name, _)| format!("!@{}", step_to(&name))));
    }

    // A field of an announced case may look like a case itself. So unless the items are plainly
    // groups, what was found inside them is discarded.
    let is_group = |item: &Value| {
        item.children()
            .any(|(name, member)| announces_cases(&name, member) && member.as_array().is_some())
    };
    if is_announced && non_group_filters.is_empty() && !items.iter().any(is_group) {
        inner.clear();
    }

    let has_cases = items.iter().any(is_case);
    if has_cases && !non_group_filters.is_empty() {
        let is_no_group = non_group_filters.into_iter().collect::<Vec<_>>().join(" && ");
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
        } else if announces_cases(name, member) && !(is_announced && is_case(member)) {
            let is_accepted = words::verdict_in(name).or(at.is_accepted);
            let inside = CaseList { is_accepted, ..at.below(&step_to(name)) };
            found.append(&mut search(member, &inside, true));
        } else if has_nesting && member.as_object().is_some() {
            // Beside a list of tests, an object is their setting, whatever is in it.
            continue;
        } else if is_case(member) {
            found.insert(at.below(".*"));
        } else {
            let has_records = takes_tables && is_table(member);
            let lists =
                search(member, &CaseList { path: String::new(), ..at.clone() }, has_records);
            if !lists.is_empty() {
                groups.push((name, lists));
            }
        }
    }

    found.extend(place_groups(groups, at));
    found
}

/// Gives full paths to the lists that were found in the members of the object `at` some place.
/// `groups` has the name of each such member, and its lists with paths that start from it.
fn place_groups(groups: Vec<(&String, BTreeSet<CaseList>)>, at: &CaseList) -> Vec<CaseList> {
    // A few one-word names are part of the format, so they go into the path. Many names, or
    // sentences, only label groups, so a wildcard stands for them.
    let are_kinds = groups.len() <= FEW_LISTS && groups.iter().all(|(name, _)| !name.contains(' '));
    let are_subjects = are_kinds && groups.len() > 1;

    let mut placed = Vec::new();
    for (name, lists) in groups {
        let step = if are_kinds { step_to(name) } else { ".*".to_owned() };
        for mut list in lists {
            list.path = format!("{}{step}{}", at.path, list.path);
            if are_subjects && list.subject.is_none() {
                list.subject = Some(name.clone());
            }
            placed.push(list);
        }
    }
    placed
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
