//! The values within an input, each with how likely it is to be changed.

use conformkit_suite::Pointer;
use conformkit_suite::samples::tokens::{self, Class};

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
    let texts = input.children().filter_map(|(_, field)| field.as_str());
    texts.flat_map(tokens::split).filter(|token| Class::of(token) == Class::Word).collect()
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
    let mentioned = mentions(input);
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

pub(super) fn place_of(parts: &[Part<'_>], mut index: usize) -> Pointer {
    let mut way = Vec::new();
    while let Some((holder, position)) = parts[index].holder {
        way.push(if parts[holder].value.as_array().is_some() {
            position.to_string()
        } else {
            parts[index].name.to_owned()
        });
        index = holder;
    }
    way.push(parts[index].field.to_owned());
    Pointer::of(way.into_iter().rev())
}
