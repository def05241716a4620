//! What a set of values says about the values that are still to come.
//!
//! The measure throughout is how often something was seen only once: that share estimates how
//! likely the next fixture is to bring something new.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::config::REMARKS;
use conformkit_suite::odd;

use crate::Value;
use crate::exact::Map;

/// Fields that usually hold whatever the case is about, with keys of its author's choice.
const OPEN_NAMES: [&str; 17] = [
    "bindings",
    "context",
    "data",
    "doc",
    "document",
    "env",
    "files",
    "headers",
    "instance",
    "json",
    "params",
    "partials",
    "payload",
    "schema",
    "templates",
    "value",
    "variables",
];
/// Fields whose words repeat, though the next case may well coin another.
const LABEL_NAMES: [&str; 6] = ["category", "id", "rules", "section", "tag", "tags"];
const TAG_NAMES: [&str; 6] = ["type", "kind", "op", "tag", "action", "operation"];
const MOST_WORDS: usize = 16;
const MOST_FIELDS: usize = 48;
const LONGEST_TUPLE: usize = 6;

/// The values of each member, in the order in which the members first appear.
pub(super) fn members<'a>(objects: &[&'a Map]) -> Map<&'a str, Vec<&'a Value>> {
    let mut all = Map::<&str, Vec<&Value>>::default();
    for (name, value) in objects.iter().copied().flatten() {
        // A schema is held to the first of each repeated key.
        if odd::repeated(name).is_none() {
            all.entry(name).or_default().push(value);
        }
    }
    all
}

fn types<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeSet<&'static str> {
    values.into_iter().map(Value::type_name).filter(|name| *name != "null").collect()
}

fn is_container(value: &Value) -> bool {
    matches!(value, Value::Array(_) | Value::Object(_))
}

fn is_word(text: &str) -> bool {
    let is_part = |it: char| it.is_ascii_alphanumeric() || "_-$@.".contains(it);
    text.len() <= 32 && text.chars().all(is_part) && text.contains(|it: char| it.is_alphabetic())
}

/// Whether `values`, of the field `name`, are JSON of any sort, and not one of a few forms.
pub(super) fn is_payload(values: &[&Value], name: &str) -> bool {
    let seen = types(values.iter().copied());
    let mixes_containers = seen.contains("array") && seen.contains("object");
    if seen.len() < 3 && !mixes_containers {
        return false;
    }
    // A text, a list of texts or a map of them is still a form.
    let is_plain = |sort: &str| {
        let containers = values.iter().filter(|value| value.type_name() == sort);
        let inside = types(containers.flat_map(|it| it.child_values()));
        inside.len() <= 2 && !inside.contains("array") && !inside.contains("object")
    };
    OPEN_NAMES.contains(&name) || seen.len() == 5 || !is_plain("array") || !is_plain("object")
}

/// Whether `objects`, of the field `name`, have fields that a program would know by name.
pub(super) fn is_struct(objects: &[&Map], name: &str) -> bool {
    // A value that many cases share is one piece of evidence.
    let mut seen = BTreeSet::new();
    let text_of =
        |object: &Map| Vec::from_iter(object.iter().map(|(k, v)| (k.clone(), v.canonical())));
    let distinct = Vec::from_iter(
        objects.iter().copied().filter(|it| !it.is_empty() && seen.insert(text_of(it))),
    );
    let (members, count) = (members(&distinct), distinct.len());
    let strange_names = members.keys().filter(|name| !is_word(name)).count();
    if members.is_empty() || members.len() > MOST_FIELDS || strange_names * 4 > members.len() {
        return false;
    }
    let is_alone = |name: &String| members.get(name.as_str()).is_some_and(|all| all.len() == 1);
    let novel = distinct.iter().filter(|object| object.keys().any(is_alone)).count();
    let has_core = members.values().any(|values| values.len() * 5 >= count * 4);
    let is_unsteady = |(name, values): &(&&str, &Vec<&Value>)| {
        !OPEN_NAMES.contains(name) && types(values.iter().copied()).len() > 2
    };
    let unsteady = members.iter().filter(is_unsteady).count();
    if are_entries(&members, count) {
        false
    } else if OPEN_NAMES.contains(&name) {
        has_core && count >= 5 && novel * 20 <= count && unsteady == 0
    } else if count <= 2 {
        has_core && (members.len() <= 12 || types(members.values().flatten().copied()).len() > 1)
    } else if has_core {
        novel * 2 <= count
    } else {
        novel * 10 <= count && unsteady * 4 <= members.len() && count >= members.len()
    }
}

/// Whether `members`, which not all of `count` objects have, are records of one form under several keys.
fn are_entries(members: &Map<&str, Vec<&Value>>, count: usize) -> bool {
    let form_of = |value: &&Value| Some(BTreeSet::from_iter(value.as_object()?.keys().cloned()));
    let forms = BTreeSet::from_iter(members.values().flatten().map(form_of));
    forms.len() == 1
        && forms.iter().flatten().any(|fields| fields.len() > 1)
        && members.values().any(|values| values.len() < count)
}

/// The few words that `texts`, of the field `name`, are all taken from.
pub(super) fn words<'a>(texts: &[&'a str], name: &str) -> Option<Vec<&'a str>> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for text in texts {
        *counts.entry(text).or_default() += 1;
        if counts.len() > MOST_WORDS || !is_word(text) {
            return None;
        }
    }
    let seen_once = counts.values().filter(|count| **count == 1).count();
    let is_settled = texts.len() >= (4 * counts.len()).max(10) && seen_once * 20 <= texts.len();
    let is_free = [&REMARKS[..], &OPEN_NAMES, &LABEL_NAMES].iter().any(|all| all.contains(&name));
    (counts.len() >= 2 && is_settled && !is_free).then(|| counts.into_keys().collect())
}

/// The values at each position, if `arrays` are tuples and not lists.
pub(super) fn positions<'a>(arrays: &[&'a [Value]], is_known: bool) -> Option<Vec<Vec<&'a Value>>> {
    let shortest = arrays.iter().map(|items| items.len()).min()?;
    let longest = arrays.iter().map(|items| items.len()).max()?;
    if !is_known && (shortest < 2 || longest > LONGEST_TUPLE) {
        return None;
    }
    let column = |at: usize| Vec::from_iter(arrays.iter().filter_map(|items| items.get(at)));
    let columns = Vec::from_iter((0..longest).map(column));
    let sorts = Vec::from_iter(columns.iter().map(|column| types(column.iter().copied())));
    let is_plain = |value: &&Value| !is_container(value);
    let is_tuple = is_known
        || arrays.len() >= 3 && sorts[0].is_disjoint(&sorts[1])
        || shortest == longest && arrays.len() >= 5 && sorts.iter().any(|it| *it != sorts[0])
        || shortest == longest && arrays.len() >= 12 && columns.iter().flatten().all(is_plain);
    is_tuple.then_some(columns)
}

/// The fields that all of some objects have, and those that any has.
struct Form<'a> {
    always: BTreeSet<(&'a str, &'static str)>,
    ever: BTreeSet<(&'a str, &'static str)>,
}

impl<'a> Form<'a> {
    /// With `by_type`, fields of one name differ if their types do.
    fn of(objects: &[&'a Map], by_type: bool) -> Self {
        let mut counts = BTreeMap::<_, usize>::new();
        for (name, value) in objects.iter().copied().flatten() {
            let sort = if by_type { value.type_name() } else { "" };
            *counts.entry((name.as_str(), sort)).or_default() += 1;
        }
        let always =
            counts.iter().filter(|(_, count)| **count == objects.len()).map(|(field, _)| *field);
        Self { always: always.collect(), ever: counts.into_keys().collect() }
    }
}

/// The member whose word tells which others an object has, and the objects with each word.
pub(super) fn variants<'a>(objects: &[&'a Map]) -> Option<(&'a str, Map<&'a str, Vec<&'a Map>>)> {
    let split_by = |tag: &'a String| {
        let mut groups = Map::<&str, Vec<&Map>>::default();
        for object in objects {
            let word = object.get(tag)?.as_str().filter(|word| is_word(word))?;
            groups.entry(word).or_default().push(object);
        }
        if !(2..=MOST_WORDS).contains(&groups.len()) || objects.len() < 2 * groups.len() {
            return None;
        }
        let is_named_so = TAG_NAMES.contains(&tag.trim_start_matches(['_', '$', '@']));
        let forms = Vec::from_iter(groups.values().map(|group| Form::of(group, is_named_so)));
        // What all of one group have, none of another has.
        let differs =
            |ours: &Form<'_>| forms.iter().any(|theirs| !ours.always.is_subset(&theirs.ever));
        let is_exact = forms.iter().all(|form| form.always == form.ever)
            && groups.values().all(|group| group.len() >= 3);
        let is_convincing = (is_named_so || is_exact) && forms.iter().any(differs);
        is_convincing.then_some((tag.as_str(), groups))
    };
    objects.first()?.keys().filter(|name| !REMARKS.contains(&name.as_str())).find_map(split_by)
}
