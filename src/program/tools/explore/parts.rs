//! The values within an input, each with how likely it is to be changed.

use std::cell::LazyCell;

use conformkit_schemas::samples::tokens::{self, Class};

use super::texts::Surroundings;
use crate::Value;

/// A value within an input.
pub(super) struct Part<'a> {
    pub value: &'a Value,
    /// The index of the part that holds it, and its position there.
    pub holder: Option<(usize, usize)>,
    /// The input's field that it is in, and the nearest name of a member.
    pub field: &'a str,
    pub name: &'a str,
    /// How likely it is to be changed.
    pub weight: usize,
}

/// The words of the fields that are text, which tend to refer to the other fields' members.
pub(super) fn mentions(input: &Value) -> Vec<&str> {
    let (texts, mut words) =
        (input.child_values().filter_map(Value::as_str), Vec::with_capacity(16));
    words.extend(texts.flat_map(tokens::split).filter(|token| Class::of(token) == Class::Word));
    words
}

pub(super) fn surroundings<'a>(parts: &[Part<'a>]) -> Surroundings<'a> {
    Surroundings {
        names: parts.iter().filter(|part| part.name != part.field).map(|part| part.name).collect(),
        lengths: parts
            .iter()
            .filter_map(|part| Some(part.value.as_array()?.len()))
            .filter(|length| *length > 1)
            .collect(),
    }
}

/// The fields and all within them. The fields share the weight, and so do the parts of each.
pub(super) fn parts_of(input: &Value) -> Vec<Part<'_>> {
    let mut parts = Vec::with_capacity(32);
    for (name, value) in input.as_object().into_iter().flatten() {
        parts.push(Part { value, holder: None, field: name, name, weight: 1 << 20 });
    }
    let mentioned = LazyCell::new(|| mentions(input));
    for index in 0.. {
        let Some(&Part { value, field, name, weight, .. }) = parts.get(index) else { break };
        let first_child = parts.len();
        let child = |position, name, value, share| Part {
            value,
            holder: Some((index, position)),
            field,
            name,
            weight: share,
        };
        match value {
            Value::Array(items) => {
                parts.extend(items.iter().enumerate().map(|(at, item)| child(at, name, item, 1)))
            }
            Value::Object(members) => {
                parts.extend(members.iter().enumerate().map(|(at, (name, member))| {
                    child(at, name, member, if mentioned.contains(&name.as_str()) { 20 } else { 1 })
                }))
            }
            _ => continue,
        }
        let shares: usize = parts[first_child..].iter().map(|child| child.weight).sum();
        parts[index].weight = if shares == 0 { weight / 2 } else { weight / 4 };
        for child in &mut parts[first_child..] {
            child.weight = weight * 3 / 4 * child.weight / shares + 1;
        }
    }
    parts
}

/// The positions that lead from the input to the part at `index`, the last first.
pub(super) fn way_to(parts: &[Part<'_>], mut index: usize) -> Vec<usize> {
    let mut way = Vec::new();
    while let Some((holder, position)) = parts[index].holder {
        way.push(position);
        index = holder;
    }
    // The fields are the first parts.
    way.push(index);
    way
}

/// The value at the end of such a `way`.
pub(super) fn at_end_of<'a>(way: &[usize], input: &'a mut Value) -> Option<&'a mut Value> {
    way.iter().rev().try_fold(input, |holder, position| match holder {
        Value::Array(items) => items.get_mut(*position),
        Value::Object(members) => members.get_index_mut(*position).map(|(_, member)| member),
        _ => None,
    })
}
