//! Drops each enum that only repeats that of a subschema which it includes.
//!
//! `anyOf: [A, null]` has the variants of `A`, and is worked out apart from it. Which variants
//! those are is known only at the end, since `A` may hold itself.

use std::collections::HashMap;

use conformkit_schemas::{Node, NodeId};

use super::draft::{Draft, only_node};
use super::shaper::Shaper;
use crate::ir::{Body, Role, Shape, TypeId};

fn are_alike(one: &Draft, other: &Draft) -> bool {
    match (&one.body, &other.body) {
        (Body::Strings(words), Body::Strings(others)) => {
            words.iter().map(|word| &word.text).eq(others.iter().map(|word| &word.text))
        }
        (Body::Union { variants, arms }, Body::Union { variants: others, arms: other_arms }) => {
            let shapes =
                [variants, others].map(|all| Vec::from_iter(all.iter().map(|it| &it.shape)));
            // The address of a branch means something only in its own module.
            let is_portable =
                one.module == other.module || arms.iter().all(|arm| arm.branches.is_empty());
            shapes[0] == shapes[1] && arms == other_arms && is_portable
        }
        _ => false,
    }
}

impl Shaper {
    /// Has every use of a copy use the original instead.
    pub(super) fn replace_copies(&mut self) {
        let mut made_from: HashMap<NodeId, Vec<TypeId>> = HashMap::new();
        for (id, draft) in self.types.iter().enumerate() {
            if let Some(node) = only_node(&draft.expression) {
                made_from.entry(node).or_default().push(id);
            }
        }
        let mut originals: HashMap<TypeId, TypeId> = HashMap::new();
        loop {
            let known = originals.len();
            for id in 0..self.types.len() {
                if !originals.contains_key(&id)
                    && let Some(original) =
                        self.included(id, &made_from).into_iter().find(|other| {
                            !originals.contains_key(other)
                                && are_alike(&self.types[id], &self.types[*other])
                        })
                {
                    originals.insert(id, original);
                }
            }
            if originals.len() == known {
                return;
            }
            for draft in &mut self.types {
                draft.body.edit_shapes(|shape| {
                    while let Shape::Named(id) = shape
                        && let Some(original) = originals.get(id)
                    {
                        *id = *original;
                    }
                });
            }
        }
    }

    /// The types that `id` could be a copy of. One that its schema names is no copy.
    fn included(&self, id: TypeId, made_from: &HashMap<NodeId, Vec<TypeId>>) -> Vec<TypeId> {
        let draft = &self.types[id];
        if draft.role != Role::Part
            || draft.node.is_some_and(|node| self.given_name(node).is_some())
        {
            return Vec::new();
        }
        let inside =
            self.graph.reachable(draft.expression.iter().flatten().copied(), Node::in_place);
        let others = inside.iter().filter_map(|node| made_from.get(node)).flatten().copied();
        others.filter(|other| *other != id).collect()
    }
}
