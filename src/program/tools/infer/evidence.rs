//! Judges from some values what the values that are still to come will be like: whether objects are
//! structs or maps, strings are words or free text, and arrays are tuples or lists.
//!
//! The main measure is how often something was seen only once. That share estimates how likely the
//! next fixture is to bring something new.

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
/// Fields that usually say which variant an object is.
const TAG_NAMES: [&str; 6] = ["type", "kind", "op", "tag", "action", "operation"];
/// The most values of an enum, and the most variants of an object.
const MOST_WORDS: usize = 16;
/// The most variants of a tree's nodes. A grammar has many.
const MOST_NODE_VARIANTS: usize = 128;
const MOST_FIELDS: usize = 48;
const LONGEST_TUPLE: usize = 6;
const LONGEST_WORD: usize = 32;
/// How many types JSON has besides null.
const NON_NULL_TYPES: usize = 5;
/// The values of each member, in the order in which the members first appear.
pub(super) fn members<'a>(objects: &[&'a Map]) -> Map<&'a str, Vec<&'a Value>> {
    let mut members = Map::<&str, Vec<&Value>>::default();
    for (name, value) in objects.iter().copied().flatten() {
        // A schema is held to the first of each repeated key.
        if odd::repeated(name).is_none() {
            members.entry(name).or_default().push(value);
        }
    }
    members
}

/// The names of the types among `values`, except null.
fn types<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeSet<&'static str> {
    values.into_iter().map(Value::type_name).filter(|name| *name != "null").collect()
}

pub(super) fn is_container(value: &Value) -> bool {
    matches!(value, Value::Array(_) | Value::Object(_))
}

/// Whether `text` could be an identifier in a program.
fn is_word(text: &str) -> bool {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "_-$@.".contains(character);
    text.len() <= LONGEST_WORD && text.chars().all(is_allowed) && text.contains(char::is_alphabetic)
}

/// Whether `part` is at most this `percent` of `whole`.
fn is_at_most(part: usize, percent: usize, whole: usize) -> bool {
    part * 100 <= percent * whole
}

/// Whether the `values` of the field `name` are arbitrary JSON, and not one of a few forms.
pub(super) fn is_payload(values: &[&Value], name: &str) -> bool {
    let seen = types(values.iter().copied());
    let mixes_containers = seen.contains("array") && seen.contains("object");
    if seen.len() < 3 && !mixes_containers {
        return false;
    }

    // A field that is a text, a list of texts or a map of texts still has a few plain forms.
    let hold_only_scalars = |container_type: &str| {
        let containers = values.iter().filter(|value| value.type_name() == container_type);
        let inside = types(containers.flat_map(|container| container.child_values()));
        inside.len() <= 2 && !inside.contains("array") && !inside.contains("object")
    };
    OPEN_NAMES.contains(&name)
        || seen.len() == NON_NULL_TYPES
        || !hold_only_scalars("array")
        || !hold_only_scalars("object")
}

/// Whether the `objects` of the field `name` are structs, whose members a program would know by
/// name. If not, they are maps, whose keys are data.
pub(super) fn is_struct(objects: &[&Map], name: &str) -> bool {
    let objects = distinct_and_not_empty(objects);
    let count = objects.len();
    let members = members(&objects);

    let odd_names = members.keys().filter(|name| !is_word(name)).count();
    let could_be_fields =
        (1..=MOST_FIELDS).contains(&members.len()) && is_at_most(odd_names, 25, members.len());
    if !could_be_fields || are_records_by_key(&members, count) {
        return false;
    }

    // An object is novel if it has a key that no other object has.
    let is_unique =
        |key: &String| members.get(key.as_str()).is_some_and(|values| values.len() == 1);
    let novel_objects = objects.iter().filter(|object| object.keys().any(is_unique)).count();
    // A core member is one that few objects lack.
    let has_core_member =
        members.values().any(|values| is_at_most(count - values.len(), 20, count));
    let has_many_types = |(name, values): &(&&str, &Vec<&Value>)| {
        !OPEN_NAMES.contains(name) && types(values.iter().copied()).len() > 2
    };
    let mixed_members = members.iter().filter(has_many_types).count();

    if OPEN_NAMES.contains(&name) {
        // The name speaks for a map, so it takes strong evidence to overrule it.
        has_core_member && count >= 5 && is_at_most(novel_objects, 5, count) && mixed_members == 0
    } else if count <= 2 {
        // With so few objects, only many members of a single type speak for a map.
        let has_several_types = types(members.values().flatten().copied()).len() > 1;
        has_core_member && (members.len() <= 12 || has_several_types)
    } else if has_core_member {
        is_at_most(novel_objects, 50, count)
    } else {
        // All members are optional, so each name must recur.
        is_at_most(novel_objects, 10, count)
            && is_at_most(mixed_members, 25, members.len())
            && count >= members.len()
    }
}

/// An object that many cases share is only one piece of evidence, and an empty one is none.
fn distinct_and_not_empty<'a>(objects: &[&'a Map]) -> Vec<&'a Map> {
    let contents = |object: &Map| -> Vec<(String, String)> {
        object.iter().map(|(name, value)| (name.clone(), value.canonical())).collect()
    };
    let mut seen = BTreeSet::new();
    objects
        .iter()
        .copied()
        .filter(|object| !object.is_empty() && seen.insert(contents(object)))
        .collect()
}

/// Whether the `members` of so many objects are all records with the same fields, under keys that
/// differ from object to object. Such objects are maps.
fn are_records_by_key(members: &Map<&str, Vec<&Value>>, object_count: usize) -> bool {
    let mut field_sets = BTreeSet::<BTreeSet<&String>>::new();
    for value in members.values().flatten() {
        let Some(record) = value.as_object() else { return false };
        field_sets.insert(record.keys().collect());
    }
    let are_alike_records =
        field_sets.len() == 1 && field_sets.iter().all(|fields| fields.len() > 1);
    are_alike_records && members.values().any(|values| values.len() < object_count)
}

/// The few words that the `texts` of the field `name` are taken from, if they look like an enum.
pub(super) fn words<'a>(texts: &[&'a str], name: &str) -> Option<Vec<&'a str>> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for text in texts {
        *counts.entry(text).or_default() += 1;
        if counts.len() > MOST_WORDS || !is_word(text) {
            return None;
        }
    }

    let seen_once = counts.values().filter(|count| **count == 1).count();
    let has_enough_texts = texts.len() >= (4 * counts.len()).max(10);
    let is_settled = has_enough_texts && is_at_most(seen_once, 5, texts.len());
    let is_free_text =
        REMARKS.contains(&name) || OPEN_NAMES.contains(&name) || LABEL_NAMES.contains(&name);
    (counts.len() >= 2 && is_settled && !is_free_text).then(|| counts.into_keys().collect())
}
/// Whether `arrays` are tuples, in which each position has its own meaning, and not lists.
pub(super) fn are_tuples(arrays: &[&[Value]]) -> bool {
    let can_be_tuple = |items: &&[Value]| (2..=LONGEST_TUPLE).contains(&items.len());
    if arrays.len() < 3 || !arrays.iter().all(can_be_tuple) {
        return false;
    }
    let column_types: Vec<_> = columns(arrays).into_iter().map(types).collect();
    if column_types[0].is_disjoint(&column_types[1]) {
        return true;
    }

    // The less the positions differ in type, the more arrays of one length it takes.
    let have_one_length = arrays.iter().all(|items| items.len() == arrays[0].len());
    let types_differ = column_types.iter().any(|types| *types != column_types[0]);
    let are_flat = !arrays.iter().copied().flatten().any(is_container);
    have_one_length && ((types_differ && arrays.len() >= 5) || (are_flat && arrays.len() >= 12))
}

/// For each position, the items that `arrays` have there.
pub(super) fn columns<'a>(arrays: &[&'a [Value]]) -> Vec<Vec<&'a Value>> {
    let longest = arrays.iter().map(|items| items.len()).max().unwrap_or(0);
    let column = |position: usize| arrays.iter().filter_map(|items| items.get(position)).collect();
    (0..longest).map(column).collect()
}

/// The fields of a group of objects, each as its name and perhaps its type.
struct FieldSets<'a> {
    /// The fields that every object has.
    always: BTreeSet<(&'a str, &'static str)>,
    /// The fields that any object has.
    ever: BTreeSet<(&'a str, &'static str)>,
}

impl<'a> FieldSets<'a> {
    /// With `by_type`, fields of one name differ if their types do.
    fn of(objects: &[&'a Map], by_type: bool) -> Self {
        let mut counts = BTreeMap::<_, usize>::new();
        for (name, value) in objects.iter().copied().flatten() {
            let type_name = if by_type { value.type_name() } else { "" };
            *counts.entry((name.as_str(), type_name)).or_default() += 1;
        }
        let always =
            counts.iter().filter(|(_, count)| **count == objects.len()).map(|(field, _)| *field);
        Self { always: always.collect(), ever: counts.into_keys().collect() }
    }
}

/// Objects that are the variants of a tagged union.
pub(super) struct Variants<'a> {
    /// The member whose word says which variant an object is.
    pub tag: &'a str,
    pub objects_by_word: Map<&'a str, Vec<&'a Map>>,
}

fn is_named_like_a_tag(name: &str) -> bool {
    TAG_NAMES.contains(&name.trim_start_matches(['_', '$', '@']))
}

/// The word that `object` has in a member that is named like a tag.
pub(super) fn tag(object: &Map) -> Option<&str> {
    let tags = object.iter().filter(|(name, _)| is_named_like_a_tag(name));
    let words =
        tags.filter_map(|(name, value)| Some((name, value.as_str().filter(|word| is_word(word))?)));
    // If there are several, the choice must not depend on the order of the members.
    words.max().map(|(_, word)| word)
}

/// Splits `objects` by the first member whose word tells which other members an object has.
pub(super) fn variants<'a>(objects: &[&'a Map]) -> Option<Variants<'a>> {
    at_most_variants(MOST_WORDS, objects)
}

/// Like [`variants`], for all the `nodes` of a tree.
pub(super) fn variants_of_nodes<'a>(nodes: &[&'a Map]) -> Option<Variants<'a>> {
    at_most_variants(MOST_NODE_VARIANTS, nodes)
}

fn at_most_variants<'a>(most: usize, objects: &[&'a Map]) -> Option<Variants<'a>> {
    let mut tags = objects.first()?.keys().filter(|name| !REMARKS.contains(&name.as_str()));
    tags.find_map(|tag| variants_by(tag, objects, most))
}

/// Splits `objects` by their member `tag`, if that gives convincing variants, and at `most` so many.
fn variants_by<'a>(tag: &'a str, objects: &[&'a Map], most: usize) -> Option<Variants<'a>> {
    let mut groups = Map::<&str, Vec<&Map>>::default();
    for object in objects {
        let word = object.get(tag)?.as_str().filter(|word| is_word(word))?;
        groups.entry(word).or_default().push(object);
    }
    if !(2..=most).contains(&groups.len()) || objects.len() < 2 * groups.len() {
        return None;
    }

    // Some group must always have a field that another group never has.
    let is_named_like_a_tag = is_named_like_a_tag(tag);
    let field_sets: Vec<_> =
        groups.values().map(|group| FieldSets::of(group, is_named_like_a_tag)).collect();
    let has_distinctive_field =
        |ours: &FieldSets<'_>| field_sets.iter().any(|theirs| !ours.always.is_subset(&theirs.ever));
    if !field_sets.iter().any(has_distinctive_field) {
        return None;
    }

    // Under any other name, the word must decide the fields exactly, in several objects each.
    let decides_exactly = field_sets.iter().all(|fields| fields.always == fields.ever)
        && groups.values().all(|group| group.len() >= 3);
    (is_named_like_a_tag || decides_exactly).then_some(Variants { tag, objects_by_word: groups })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `count` values, each the JSON `template` with its number in place of `#`.
    fn numbered(count: usize, template: &str) -> Vec<Value> {
        (0..count)
            .map(|number| template.replace('#', &number.to_string()).parse().unwrap())
            .collect()
    }

    fn objects(values: &[Value]) -> Vec<&Map> {
        values.iter().map(|value| value.as_object().unwrap()).collect()
    }

    #[test]
    fn objects_are_structs_if_their_keys_recur() {
        let are_structs =
            |count, template| is_struct(&objects(&numbered(count, template)), "options");
        assert!(are_structs(6, r#"{"x": #, "y": 1}"#));
        assert!(!are_structs(6, r#"{"key#": 1}"#));
        assert!(!are_structs(6, r#"{"x": 1, "key#": 1}"#));
        assert!(!are_structs(6, r#"{"two words": #}"#));
    }

    #[test]
    fn a_field_that_is_usually_a_map_takes_five_distinct_objects_to_be_a_struct() {
        let are_structs = |count, template| is_struct(&objects(&numbered(count, template)), "data");
        assert!(are_structs(5, r#"{"x": #}"#));
        assert!(!are_structs(4, r#"{"x": #}"#));
        assert!(!are_structs(50, r#"{"x": 1}"#));
    }

    #[test]
    fn texts_are_an_enum_if_a_few_words_recur_often() {
        let modes = ["strict", "lax"].repeat(5);
        assert_eq!(words(&modes, "mode"), Some(vec!["lax", "strict"]));
        assert_eq!(words(&modes[1..], "mode"), None);
        assert_eq!(words(&modes, "category"), None);
        assert_eq!(words(&["a sentence", "lax"].repeat(5), "mode"), None);

        // A word that was seen only once suggests that there are more.
        let with_stray = [&modes[..], &["lax", "lax", "new"]].concat();
        assert_eq!(words(&with_stray, "mode"), None);
    }

    #[test]
    fn arrays_are_tuples_if_positions_differ_in_type_or_the_length_never_varies() {
        let are_tuples_of = |count, template| {
            let values = numbered(count, template);
            let arrays: Vec<_> = values.iter().filter_map(Value::as_array).collect();
            are_tuples(&arrays)
        };
        assert!(are_tuples_of(3, r#"["a", #]"#));
        assert!(!are_tuples_of(2, r#"["a", #]"#));
        assert!(are_tuples_of(12, "[#, 1]"));
        assert!(!are_tuples_of(11, "[#, 1]"));
        assert!(!are_tuples_of(12, "[[#], [1]]"));
    }

    #[test]
    fn mixed_values_are_payload_unless_they_have_a_few_plain_forms() {
        let are_payload = |list: &str, name| {
            let list: Value = list.parse().unwrap();
            is_payload(&list.child_values().collect::<Vec<_>>(), name)
        };
        let plain_forms = r#"["a", ["a"], {"k": "a"}]"#;
        assert!(!are_payload(plain_forms, "names"));
        assert!(are_payload(plain_forms, "data"));
        assert!(are_payload(r#"["a", [["a"]], {"k": "a"}]"#, "names"));
        assert!(!are_payload(r#"["a", 1, null]"#, "data"));
    }

    #[test]
    fn a_word_that_decides_the_other_members_is_a_tag() {
        let tag_of = |count, first, second| {
            let values = [numbered(count, first), numbered(count, second)].concat();
            variants(&objects(&values)).map(|variants| variants.tag.to_owned())
        };
        assert_eq!(tag_of(2, r#"{"op": "add", "n": #}"#, r#"{"op": "clear"}"#).unwrap(), "op");
        assert_eq!(tag_of(2, r#"{"op": "add", "n": #}"#, r#"{"op": "sub", "n": #}"#), None);

        // A member that is not named like a tag needs more objects.
        assert_eq!(tag_of(2, r#"{"do": "add", "n": #}"#, r#"{"do": "clear"}"#), None);
        assert_eq!(tag_of(3, r#"{"do": "add", "n": #}"#, r#"{"do": "clear"}"#).unwrap(), "do");
    }
}
