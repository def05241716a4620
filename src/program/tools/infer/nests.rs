//! Finds the lists and maps that nest to no fixed depth, such as `[1, [2, [3]]]`. They are trees
//! too, but have no member names by which `trees` could know a node.

use std::collections::BTreeSet;

use conformkit_suite::odd;

use super::evidence;
use crate::{Map, Value};

/// Leaves at two depths are a common shorthand, as in "a text or a list of texts".
const FEWEST_DEPTHS: usize = 3;
/// With more types of leaves than these, the values are more likely to be arbitrary JSON. A list may
/// have names beside its operands, as in `["add", 1, 2]`.
const MOST_LEAF_TYPES_IN_LISTS: usize = 2;
const MOST_LEAF_TYPES_IN_MAPS: usize = 1;

/// Some lists with all the lists that are nested in them, or some maps with their maps.
pub(super) struct Nest<'a> {
    pub containers: Vec<&'a Value>,
}

impl<'a> Nest<'a> {
    /// The nest that starts at those of `values` which satisfy `is_container`, if they form one.
    /// Any other value within them is a leaf.
    pub(super) fn find(
        values: &[&'a Value],
        is_container: impl Fn(&Value) -> bool,
    ) -> Option<Self> {
        let mut levels = Vec::new();
        let mut containers: Vec<&Value> =
            values.iter().copied().filter(|value| is_container(value)).collect();
        while !containers.is_empty() {
            let entries = containers.iter().copied().flat_map(entries_of);
            let (inner, leaves) = entries.partition(|entry| is_container(entry));
            levels.push(Level { containers, leaves });
            containers = inner;
        }

        if !has_no_fixed_depth(&levels) || has_mixed_leaves(&levels) || has_structs(&levels) {
            return None;
        }
        Some(Self { containers: levels.into_iter().flat_map(|level| level.containers).collect() })
    }
}

/// The containers at one depth, and the leaves that are directly in them.
struct Level<'a> {
    containers: Vec<&'a Value>,
    leaves: Vec<&'a Value>,
}

/// The items of a list, or the members of an object. A schema sees only the first of a repeated key.
fn entries_of(container: &Value) -> Vec<&Value> {
    let Some(members) = container.as_object() else { return container.child_values().collect() };
    members
        .iter()
        .filter(|(name, _)| odd::repeated(name).is_none())
        .map(|(_, value)| value)
        .collect()
}

/// Whether a branch may end at the first level, and at several others.
fn has_no_fixed_depth(levels: &[Level<'_>]) -> bool {
    // An empty list in a matrix is no sign of a tree, so it counts only if there are no leaves.
    let has_leaves = levels.iter().any(|level| !level.leaves.is_empty());
    let ends_a_branch = |level: &Level<'_>| {
        if has_leaves {
            !level.leaves.is_empty()
        } else {
            level.containers.iter().flat_map(|container| container.child_values()).any(is_empty)
        }
    };

    levels.first().is_some_and(ends_a_branch)
        && levels.iter().filter(|level| ends_a_branch(level)).count() >= FEWEST_DEPTHS
}

fn is_empty(container: &Value) -> bool {
    container.child_values().next().is_none()
}

fn has_mixed_leaves(levels: &[Level<'_>]) -> bool {
    let leaves = levels.iter().flat_map(|level| &level.leaves);
    let mut types: BTreeSet<&str> = leaves.map(|leaf| leaf.type_name()).collect();
    types.remove("null");

    let mut containers = levels.iter().flat_map(|level| &level.containers);
    let are_lists = containers.any(|container| container.as_array().is_some());
    types.len() > if are_lists { MOST_LEAF_TYPES_IN_LISTS } else { MOST_LEAF_TYPES_IN_MAPS }
}

/// Whether the outermost objects are structs, or hold some. Deeper levels have too few objects to tell.
fn has_structs(levels: &[Level<'_>]) -> bool {
    levels.iter().take(2).any(|level| {
        let objects: Vec<&Map> =
            level.containers.iter().filter_map(|container| container.as_object()).collect();
        evidence::is_struct(&objects, "")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many containers the nest has that starts at the JSON `values`, if they form one.
    fn size(values: &[&str]) -> Option<usize> {
        let values: Vec<Value> = values.iter().map(|value| value.parse().unwrap()).collect();
        let values: Vec<&Value> = values.iter().collect();
        let sort = values[0].type_name();
        let nest = Nest::find(&values, |value| value.type_name() == sort)?;
        Some(nest.containers.len())
    }

    #[test]
    fn lists_nest_if_their_leaves_are_at_three_depths() {
        assert_eq!(size(&["[1, [2, [3]]]"]), Some(3));
        assert_eq!(size(&["[1]", "[[2]]", "[[[3]]]"]), Some(6));
        assert_eq!(size(&["[[], [[], [[]]]]"]), Some(6));
        assert_eq!(size(&["[1, [2]]"]), None);
    }

    #[test]
    fn a_matrix_and_arbitrary_json_are_no_nest() {
        assert_eq!(size(&["[[[[1]]], [], [[]], [[[]]]]"]), None);
        assert_eq!(size(&[r#"[1, ["a", [true]]]"#]), None);
        assert_eq!(size(&[r#"{"a b": 1, "c d": {"e f": "", "g h": {"i j": 3}}}"#]), None);
    }

    #[test]
    fn objects_nest_only_if_they_are_maps() {
        let folders = r#"{"a b": 1, "c d": {"e f": 2, "g h": {"i j": 3}}}"#;
        assert_eq!(size(&[folders]), Some(3));
        let dependencies = r#"{"a b": "1", "c d": {"version": "2", "source": {"git": "x"}}}"#;
        assert_eq!(size(&[dependencies]), None);
    }
}
