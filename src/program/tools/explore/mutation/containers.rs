//! Mutations of a list or an object: its entries are removed, added, repeated and reordered.

use super::edge_values;
use super::examples::Examples;
use super::text::{Referents, TextMutator, TextScope};
use crate::program::tools::explore::random::Random;
use crate::{Map, Value};

#[derive(Clone, Copy)]
enum ListChange {
    Remove,
    Clear,
    Duplicate,
    InsertExample,
    InsertEdgeValue,
    Rotate,
    Reverse,
    Resize,
}

/// A copy of `items` with one change.
pub(super) fn mutate_items(
    items: &[Value],
    examples: &Examples,
    random: &mut Random,
) -> Option<Vec<Value>> {
    let mut items = items.to_vec();
    let position = random.below(items.len() + 1);
    let change = random.weighted(&[
        (18, ListChange::Remove),
        (6, ListChange::Clear),
        (14, ListChange::Duplicate),
        (18, ListChange::InsertExample),
        (8, ListChange::InsertEdgeValue),
        (10, ListChange::Rotate),
        (8, ListChange::Reverse),
        (18, ListChange::Resize),
    ]);
    match change {
        ListChange::Remove => {
            if position < items.len() {
                items.remove(position);
            }
        }
        ListChange::Clear => items.clear(),
        ListChange::Duplicate => items.insert(position, random.pick(&items)?.clone()),
        ListChange::InsertExample => {
            let example = random.pick(&examples.values)?;
            items.insert(position, random.pick(example.one_or_many())?.clone());
        }
        ListChange::InsertEdgeValue => items.insert(position, edge_values::value(random)),
        ListChange::Rotate => items.rotate_left(position),
        ListChange::Reverse => items.reverse(),
        ListChange::Resize => {
            // The length often exceeds ten, as an index of two digits sorts and parses differently.
            let length = 3 + random.below(12);
            items = items.iter().cycle().take(length).cloned().collect();
        }
    }
    Some(items)
}

#[derive(Clone, Copy)]
enum ObjectChange {
    Remove,
    Clear,
    Insert,
    Rename,
    CopyFromExample,
    Reverse,
}

/// A copy of `members` with one change. `mentioned` has the words of the input's text fields.
pub(super) fn mutate_members(
    members: &Map,
    examples: &Examples,
    mentioned: &[&str],
    random: &mut Random,
) -> Option<Map> {
    let mut members = members.clone();
    let position = random.below(members.len());
    let old_name = members.get_index(position).map_or("", |(name, _)| name);
    let new_name = member_name(old_name, examples, mentioned, random)?;

    let change = random.weighted(&[
        (18, ObjectChange::Remove),
        (4, ObjectChange::Clear),
        (30, ObjectChange::Insert),
        (20, ObjectChange::Rename),
        (16, ObjectChange::CopyFromExample),
        (12, ObjectChange::Reverse),
    ]);
    match change {
        ObjectChange::Remove => {
            members.shift_remove_index(position);
        }
        ObjectChange::Clear => members.clear(),
        ObjectChange::Insert => {
            let value = if random.percent(40) {
                edge_values::value(random)
            } else {
                random.pick(&examples.values)?.clone()
            };
            members.insert(new_name, value);
        }
        ObjectChange::Rename => {
            let (_, value) = members.shift_remove_index(position)?;
            members.insert(new_name, value);
        }
        ObjectChange::CopyFromExample => {
            let example = random.pick(&examples.values)?.as_object()?;
            let (name, value) = example.get_index(random.below(example.len()))?;
            members.insert(name.clone(), value.clone());
        }
        ObjectChange::Reverse => members.reverse(),
    }
    Some(members)
}

#[derive(Clone, Copy)]
enum NameSource {
    Mentioned,
    Example,
    ReservedWord,
    OddCharacter,
    OldName,
}

/// A name for a member that is added or renamed.
fn member_name(
    old_name: &str,
    examples: &Examples,
    mentioned: &[&str],
    random: &mut Random,
) -> Option<String> {
    let source = random.weighted(&[
        (3, NameSource::Mentioned),
        (2, NameSource::Example),
        (1, NameSource::ReservedWord),
        (2, NameSource::OddCharacter),
        (2, NameSource::OldName),
    ]);
    Some(match source {
        NameSource::Mentioned if !mentioned.is_empty() => random.one_of(mentioned).to_owned(),
        NameSource::Mentioned | NameSource::Example => random.pick(&examples.member_names)?.clone(),
        NameSource::ReservedWord => edge_values::reserved_word(random).to_owned(),
        NameSource::OddCharacter => edge_values::character_once_or_twice(random),
        NameSource::OldName => {
            let referents =
                || Referents { member_names: mentioned.to_vec(), list_lengths: Vec::new() };
            TextMutator::new(old_name, &examples.texts, &referents, TextScope::Anything)
                .mutate(random)?
        }
    })
}
