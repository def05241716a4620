//! How a part of an mdbase `expect` is matched with a part of the reply.

use std::sync::LazyLock;

use regex::Regex;

use crate::Value;
use crate::judge::Difference;

/// Under these keys are a user's own values, whose names mean nothing to the suite.
const DATA: &[&str] = &[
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
/// Lists that must have a match for each wanted item, and may have more.
const INCLUDING: &[&str] = &[
    "issues",
    "warnings",
    "references_updated",
    "broken_links",
    "details",
    "failed",
    "events",
    "events_contain",
];
const SETS: &[&str] = &["types", "last_known_types", "affected_files", "changed_fields"];

/// One difference, unless `holds`.
pub(super) fn unless(
    holds: bool,
    place: &str,
    relation: &str,
    want: &Value,
    got: Option<&Value>,
) -> Vec<Difference> {
    Vec::from_iter((!holds).then(|| Difference::new(place.to_owned(), relation, Some(want), got)))
}

/// A user's value: objects may have more members, and `matches`, `not_null` and `not_equals` apply.
pub(super) fn data(want: &Value, got: Option<&Value>, place: &str) -> Vec<Difference> {
    let matcher =
        want.as_object().filter(|members| members.len() == 1).and_then(|members| members.first());
    let holds = match (matcher.map(|(name, operand)| (name.as_str(), operand)), want, got) {
        (Some(("matches", Value::String(pattern))), _, Some(got)) => {
            *got != Value::Null
                && Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&got.to_text()))
        }
        (Some(("not_null", Value::Bool(is_wanted))), ..) => {
            got.is_some_and(|got| *got != Value::Null) == *is_wanted
        }
        (Some(("not_equals", unwanted)), _, Some(got)) => got != unwanted,
        (_, Value::Object(_), Some(got @ Value::Object(_))) => return each(want, got, place, data),
        (_, Value::Array(wanted), Some(got @ Value::Array(items)))
            if wanted.len() == items.len() =>
        {
            return each(want, got, place, data);
        }
        _ => got == Some(want),
    };
    unless(holds, place, "", want, got)
}

fn each(
    want: &Value,
    got: &Value,
    place: &str,
    compare: fn(&Value, Option<&Value>, &str) -> Vec<Difference>,
) -> Vec<Difference> {
    want.children()
        .flat_map(|(token, wanted)| compare(wanted, got.get(&token), &format!("{place}/{token}")))
        .collect()
}

/// A part of the reply's own structure, in which keys can be assertions.
fn structure(want: &Value, got: Option<&Value>, place: &str) -> Vec<Difference> {
    match (want, got) {
        (Value::Object(members), Some(got))
            if members.contains_key("contains") || got.as_object().is_some() =>
        {
            members.iter().flat_map(|(key, wanted)| member(key, wanted, got, place)).collect()
        }
        (Value::Array(wanted), Some(got @ Value::Array(items))) if wanted.len() == items.len() => {
            each(want, got, place, structure)
        }
        _ => data(want, got, place),
    }
}

/// What `key: want` asserts about the object `parent`, which is at `place`.
pub(super) fn member(key: &str, want: &Value, parent: &Value, place: &str) -> Vec<Difference> {
    static DATETIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d").expect("the pattern is valid")
    });
    let suffixes = ["_present", "_positive", "_contains_all", "_contains", "_not_contain"];
    let (name, suffix) = suffixes
        .into_iter()
        .find_map(|suffix| Some((key.strip_suffix(suffix)?, suffix)))
        .unwrap_or((key, ""));
    let (got, here) = (parent.get(name), format!("{place}/{name}"));
    let flag = |is_so: bool, relation| unless(*want == is_so.into(), &here, relation, want, got);
    let all = |holds: &dyn Fn(&Value) -> bool, relation| {
        want.one_or_many()
            .iter()
            .flat_map(|part| unless(holds(part), &here, relation, part, got))
            .collect()
    };
    match (name, suffix) {
        ("mtime" | "ctime", "_present") => flag(
            got.and_then(Value::as_str).is_some_and(|text| DATETIME.is_match(text)),
            "a datetime:",
        ),
        (_, "_present") => {
            flag(got.is_some_and(|got| *got != Value::Null && got.as_str() != Some("")), "present:")
        }
        (_, "_positive") => flag(
            got.and_then(Value::as_number)
                .is_some_and(|number| number.is_integer() && number.as_f64() > 0.0),
            "a positive integer:",
        ),
        (_, "_contains" | "_contains_all") => all(
            &|part| got.is_some_and(|got| got.to_text().contains(&*part.to_text())),
            "containing",
        ),
        (_, "_not_contain") => all(
            &|part| got.and_then(Value::as_array).is_some_and(|items| !items.contains(part)),
            "a list without",
        ),
        ("has_fields", _) => all(&|field| parent.get(&field.to_text()).is_some(), "a member"),
        ("contains", _) => unless(
            parent.to_text().to_lowercase().contains(&want.to_text().to_lowercase()),
            place,
            "containing",
            want,
            Some(parent),
        ),
        // A body that was not asked for may be left out.
        ("body", _) if *want == Value::Null && got.is_none() => Vec::new(),
        _ if DATA.contains(&name) => data(want, got, &here),
        _ => match (want.as_array(), got.and_then(Value::as_array)) {
            (Some(wanted @ [_, ..]), Some(items)) => list(name, wanted, items, &here),
            _ => structure(want, got, &here),
        },
    }
}

/// An empty list never comes here: it means that there are none.
fn list(name: &str, wanted: &[Value], items: &[Value], place: &str) -> Vec<Difference> {
    let fits = |want: &Value, item: &Value| match want {
        // A message's wording is free, and a warning given as text is a part of one.
        Value::Object(members) if name == "issues" => members
            .iter()
            .all(|(key, want)| key == "message" || member(key, want, item, "").is_empty()),
        Value::String(_) if name == "warnings" => member("contains", want, item, "").is_empty(),
        _ => structure(want, Some(item), "").is_empty(),
    };
    let [want, got] = [wanted, items].map(|list| Value::Array(list.to_vec()));
    match name {
        "results" => each(&want, &got, place, structure),
        "events_ordered" => {
            let mut rest = items.iter();
            unless(
                wanted.iter().all(|want| rest.any(|item| fits(want, item))),
                place,
                "in this order",
                &want,
                Some(&got),
            )
        }
        _ if SETS.contains(&name) => unless(
            wanted.iter().all(|item| items.contains(item))
                && items.iter().all(|item| wanted.contains(item)),
            place,
            "in any order",
            &want,
            Some(&got),
        ),
        _ if INCLUDING.contains(&name) => wanted
            .iter()
            .flat_map(|want| {
                unless(
                    items.iter().any(|item| fits(want, item)),
                    place,
                    "an item like",
                    want,
                    Some(&got),
                )
            })
            .collect(),
        _ => structure(&want, Some(&got), place),
    }
}
