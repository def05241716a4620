//! Matches a part of an mdbase `expect` with a part of the reply.
//!
//! A reply has two sorts of content. In its *structure*, the suite chose the names, and a key of
//! `expect` such as `path_contains` is an assertion about the member `path`. In its *data*, such as
//! frontmatter, the names are a user's, and are always taken literally.
//!
//! Each `check` function returns the differences that it finds, and is given the `place` of its
//! value in the reply.

use std::sync::LazyLock;

use regex::Regex;

use crate::Value;
use crate::judge::Difference;

/// The members that hold data.
const DATA_MEMBERS: &[&str] = &[
    "frontmatter",
    "result",
    "value",
    "formulas",
    "summaries",
    "fields",
    "previous",
    "updated",
    "config",
    "key",
];
/// The lists that must have a match for each wanted item, and may have more items.
const OPEN_LISTS: &[&str] = &[
    "issues",
    "warnings",
    "references_updated",
    "broken_links",
    "details",
    "failed",
    "events",
    "events_contain",
];
/// The lists in which neither order nor repeats count.
const SETS: &[&str] = &["types", "last_known_types", "affected_files", "changed_fields"];
/// The endings that turn a member's name into an assertion about that member.
const SUFFIXES: [&str; 5] = ["_present", "_positive", "_contains_all", "_contains", "_not_contain"];

static DATETIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d").expect("the pattern is valid"));

/// A list of one difference. [`Difference::new`] describes the arguments.
pub(super) fn mismatch(
    place: &str,
    relation: &str,
    want: &Value,
    got: Option<&Value>,
) -> Vec<Difference> {
    vec![Difference::new(place.to_owned(), relation, Some(want), got)]
}

/// No difference if `holds` is true, and otherwise a [`mismatch`].
pub(super) fn require(
    holds: bool,
    place: &str,
    relation: &str,
    want: &Value,
    got: Option<&Value>,
) -> Vec<Difference> {
    if holds { Vec::new() } else { mismatch(place, relation, want, got) }
}

/// Checks data. An object may have more members than are wanted, and `want` may be a matcher.
pub(super) fn check_data(want: &Value, got: Option<&Value>, place: &str) -> Vec<Difference> {
    if let Some(holds) = apply_matcher(want, got) {
        return require(holds, place, "", want, got);
    }
    match (want, got) {
        (Value::Object(_), Some(got @ Value::Object(_))) => {
            check_children(want, got, place, check_data)
        }
        (Value::Array(wanted), Some(got @ Value::Array(items))) if wanted.len() == items.len() => {
            check_children(want, got, place, check_data)
        }
        _ => require(got == Some(want), place, "", want, got),
    }
}

/// If `want` is a matcher, says whether `got` satisfies it. A matcher is an object whose only member
/// is `matches`, `not_null` or `not_equals`. Only `not_null` applies to a missing value.
fn apply_matcher(want: &Value, got: Option<&Value>) -> Option<bool> {
    let members = want.as_object().filter(|members| members.len() == 1)?;
    let (name, operand) = members.first()?;
    match (name.as_str(), operand) {
        ("matches", Value::String(pattern)) => {
            let got = got?;
            let is_match = |pattern: Regex| pattern.is_match(&got.to_text());
            Some(*got != Value::Null && Regex::new(pattern).is_ok_and(is_match))
        }
        ("not_null", Value::Bool(is_wanted)) => {
            Some(got.is_some_and(|got| *got != Value::Null) == *is_wanted)
        }
        ("not_equals", unwanted) => Some(got? != unwanted),
        _ => None,
    }
}

/// Applies `check` to each member or item of `want`, and its counterpart in `got`.
fn check_children(
    want: &Value,
    got: &Value,
    place: &str,
    check: fn(&Value, Option<&Value>, &str) -> Vec<Difference>,
) -> Vec<Difference> {
    want.children()
        .flat_map(|(token, wanted)| check(wanted, got.get(&token), &format!("{place}/{token}")))
        .collect()
}

/// Checks a part of the reply's structure, in which each key of `want` is an assertion.
fn check_structure(want: &Value, got: Option<&Value>, place: &str) -> Vec<Difference> {
    match (want, got) {
        // `contains` is the one assertion that also applies to a value that is not an object.
        (Value::Object(members), Some(got))
            if members.contains_key("contains") || got.as_object().is_some() =>
        {
            members.iter().flat_map(|(key, wanted)| check_member(key, wanted, got, place)).collect()
        }
        (Value::Array(wanted), Some(got @ Value::Array(items))) if wanted.len() == items.len() => {
            check_children(want, got, place, check_structure)
        }
        _ => check_data(want, got, place),
    }
}

/// Checks what `key: want` asserts about the object `parent`, which is at `parent_place`.
pub(super) fn check_member(
    key: &str,
    want: &Value,
    parent: &Value,
    parent_place: &str,
) -> Vec<Difference> {
    let (name, suffix) = split_suffix(key);
    let got = parent.get(name);
    let place = format!("{parent_place}/{name}");

    // For an assertion whose `want` is true or false.
    let flag = |is_so: bool, relation| require(*want == is_so.into(), &place, relation, want, got);
    // For an assertion whose `want` is one value or a list of values, each of which must hold.
    let for_each = |holds: &dyn Fn(&Value) -> bool, relation| {
        let parts = want.one_or_many().iter();
        parts.flat_map(|part| require(holds(part), &place, relation, part, got)).collect()
    };

    match (name, suffix) {
        ("mtime" | "ctime", "_present") => flag(got.is_some_and(is_datetime), "a datetime:"),
        (_, "_present") => flag(got.is_some_and(has_content), "present:"),
        (_, "_positive") => flag(got.is_some_and(is_positive_integer), "a positive integer:"),
        (_, "_contains" | "_contains_all") => {
            let contains =
                |part: &Value| got.is_some_and(|got| got.to_text().contains(&*part.to_text()));
            for_each(&contains, "containing")
        }
        (_, "_not_contain") => {
            let items = got.and_then(Value::as_array);
            for_each(&|part| items.is_some_and(|items| !items.contains(part)), "a list without")
        }
        ("has_fields", _) => for_each(&|field| parent.get(&field.to_text()).is_some(), "a member"),
        ("contains", _) => {
            let holds = contains_ignoring_case(parent, want);
            require(holds, parent_place, "containing", want, Some(parent))
        }
        // A body that was not asked for may be left out.
        ("body", _) if *want == Value::Null && got.is_none() => Vec::new(),
        _ if DATA_MEMBERS.contains(&name) => check_data(want, got, &place),
        _ => match (want.as_array(), got.and_then(Value::as_array)) {
            // An empty wanted list always means that there must be no items.
            (Some(wanted), Some(items)) if !wanted.is_empty() => {
                check_list(name, wanted, items, &place)
            }
            _ => check_structure(want, got, &place),
        },
    }
}

/// Splits `key` into a member's name and one of [`SUFFIXES`], or else an empty suffix.
fn split_suffix(key: &str) -> (&str, &'static str) {
    for suffix in SUFFIXES {
        if let Some(name) = key.strip_suffix(suffix) {
            return (name, suffix);
        }
    }
    (key, "")
}

fn is_datetime(value: &Value) -> bool {
    value.as_str().is_some_and(|text| DATETIME.is_match(text))
}

fn has_content(value: &Value) -> bool {
    *value != Value::Null && value.as_str() != Some("")
}

fn is_positive_integer(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number.is_integer() && number.as_f64() > 0.0)
}

fn contains_ignoring_case(whole: &Value, part: &Value) -> bool {
    whole.to_text().to_lowercase().contains(&part.to_text().to_lowercase())
}

/// Checks the `items` of the list called `name`, by the rule that the suite has for that list.
fn check_list(name: &str, wanted: &[Value], items: &[Value], place: &str) -> Vec<Difference> {
    let want = Value::Array(wanted.to_vec());
    let got = Value::Array(items.to_vec());

    match name {
        // The wanted results may be only the first few.
        "results" => check_children(&want, &got, place, check_structure),
        "events_ordered" => {
            // Each search goes on from where the previous one found its item.
            let mut rest = items.iter();
            let holds = wanted.iter().all(|want| rest.any(|item| item_fits(name, want, item)));
            require(holds, place, "in this order", &want, Some(&got))
        }
        _ if SETS.contains(&name) => {
            let holds = wanted.iter().all(|item| items.contains(item))
                && items.iter().all(|item| wanted.contains(item));
            require(holds, place, "in any order", &want, Some(&got))
        }
        _ if OPEN_LISTS.contains(&name) => {
            let mut differences = Vec::new();
            for want in wanted {
                let is_found = items.iter().any(|item| item_fits(name, want, item));
                differences.extend(require(is_found, place, "an item like", want, Some(&got)));
            }
            differences
        }
        _ => check_structure(&want, Some(&got), place),
    }
}

/// Whether `item` of the list called `list_name` satisfies `want`.
fn item_fits(list_name: &str, want: &Value, item: &Value) -> bool {
    match (list_name, want) {
        // An implementation may word its messages as it likes.
        ("issues", Value::Object(members)) => members
            .iter()
            .all(|(key, want)| key == "message" || check_member(key, want, item, "").is_empty()),
        // A warning that is wanted as text need only be a part of the given warning.
        ("warnings", Value::String(_)) => contains_ignoring_case(item, want),
        _ => check_structure(want, Some(item), "").is_empty(),
    }
}
