//! Lists the values within an input, each with how likely it is to be changed.

use std::cell::LazyCell;

use conformkit_schemas::samples::tokens::{self, Class};

use super::text::Referents;
use crate::Value;

/// The weight that each field of an input divides between itself and the values within it.
const FIELD_WEIGHT: usize = 1 << 20;
/// A member whose name appears in a text field gets this many shares, where any other gets one.
const SHARES_OF_MENTIONED_MEMBER: usize = 20;

/// A field of an input, or a value within a field.
pub(super) struct Part<'a> {
    pub value: &'a Value,
    /// Where the value is within its container. A field has no container.
    slot: Option<Slot>,
    /// The name of the field that the value is, or is within.
    pub field: &'a str,
    /// The name of the member that the value is, or else of the nearest member around it.
    pub name: &'a str,
    /// How likely the value is to be changed.
    pub weight: usize,
}

#[derive(Clone, Copy)]
struct Slot {
    /// The index of the container among the parts.
    container: usize,
    /// The position among the container's items or members.
    position: usize,
}

impl Part<'_> {
    pub(super) fn is_field(&self) -> bool {
        self.slot.is_none()
    }

    /// Whether the value is a scalar, or an empty list or object.
    pub(super) fn is_leaf(&self) -> bool {
        self.value.child_values().next().is_none()
    }
}

/// The fields of `input`, and then all values within them, level by level.
pub(super) fn parts_of(input: &Value) -> Vec<Part<'_>> {
    let mut parts = Vec::with_capacity(32);
    for (name, value) in input.as_object().into_iter().flatten() {
        parts.push(Part { value, slot: None, field: name, name, weight: FIELD_WEIGHT });
    }

    let mentioned = LazyCell::new(|| words_of_text_fields(input));
    for container in 0.. {
        let Some(&Part { value, field, name, .. }) = parts.get(container) else { break };
        let first_child = parts.len();

        // Until the container's weight is divided, a child's weight is its number of shares.
        let mut add_child = |position, name, value, shares| {
            let slot = Some(Slot { container, position });
            parts.push(Part { value, slot, field, name, weight: shares });
        };
        match value {
            Value::Array(items) => {
                for (position, item) in items.iter().enumerate() {
                    add_child(position, name, item, 1);
                }
            }
            Value::Object(members) => {
                for (position, (name, member)) in members.iter().enumerate() {
                    let is_mentioned = mentioned.contains(&name.as_str());
                    let shares = if is_mentioned { SHARES_OF_MENTIONED_MEMBER } else { 1 };
                    add_child(position, name, member, shares);
                }
            }
            _ => continue,
        }

        let (earlier, children) = parts.split_at_mut(first_child);
        divide_weight(&mut earlier[container], children);
    }
    parts
}

/// Leaves `container` a quarter of its weight, and divides the rest among its `children` by their
/// shares. An empty container keeps half.
fn divide_weight(container: &mut Part<'_>, children: &mut [Part<'_>]) {
    let total_shares: usize = children.iter().map(|child| child.weight).sum();
    let for_children = container.weight * 3 / 4;
    container.weight /= if children.is_empty() { 2 } else { 4 };
    for child in children {
        child.weight = for_children * child.weight / total_shares + 1;
    }
}

/// The words of the fields that are text. Such words tend to name members of the other fields.
pub(super) fn words_of_text_fields(input: &Value) -> Vec<&str> {
    let texts = input.child_values().filter_map(Value::as_str);
    let mut words = Vec::with_capacity(16);
    words.extend(texts.flat_map(tokens::split).filter(|token| Class::of(token) == Class::Word));
    words
}

/// The names and lengths among `parts` that a text could refer to.
pub(super) fn referents<'a>(parts: &[Part<'a>]) -> Referents<'a> {
    let within_members = parts.iter().filter(|part| part.name != part.field);
    let lists = parts.iter().filter_map(|part| part.value.as_array());
    Referents {
        member_names: within_members.map(|part| part.name).collect(),
        list_lengths: lists.map(<[Value]>::len).filter(|length| *length > 1).collect(),
    }
}

/// The positions that lead from the input down to the part at `index`.
pub(super) fn path_to(parts: &[Part<'_>], mut index: usize) -> Vec<usize> {
    let mut path = Vec::new();
    while let Some(slot) = parts[index].slot {
        path.push(slot.position);
        index = slot.container;
    }
    // The fields come first among the parts, so a field's index is also its position.
    path.push(index);
    path.reverse();
    path
}

/// The value within `input` that a path from [`path_to`] leads to.
pub(super) fn follow_path<'a>(path: &[usize], input: &'a mut Value) -> Option<&'a mut Value> {
    path.iter().try_fold(input, |container, &position| match container {
        Value::Array(items) => items.get_mut(position),
        Value::Object(members) => members.get_index_mut(position).map(|(_, member)| member),
        _ => None,
    })
}
