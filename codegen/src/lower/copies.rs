//! Drops each enum that only repeats the enum of a subschema which it includes.
//!
//! `anyOf: [A, null]` has the variants of `A`, but is worked out apart from `A`. The two can be
//! compared only at the end, since `A` may hold itself.

use std::collections::HashMap;

use conformkit_schemas::{Node, NodeId};

use super::draft::Draft;
use super::expression::{nodes_in, only_node};
use super::name_paths::given_name;
use super::schema_set::SchemaSet;
use crate::ir::{Body, Role, Shape, TypeId};

/// The drafts that were made from each single node.
type DraftsByNode = HashMap<NodeId, Vec<TypeId>>;

/// Replaces every use of a copy with its original. The copy is then unused, and `freeze` drops it.
pub(super) fn replace_copies(schemas: &SchemaSet, drafts: &mut [Draft]) {
    let mut by_node = DraftsByNode::new();
    for (id, draft) in drafts.iter().enumerate() {
        if let Some(node) = only_node(&draft.expression) {
            by_node.entry(node).or_default().push(id);
        }
    }

    // Replacing one copy may make two more unions alike, so repeat until no copy is found.
    let mut original_of: HashMap<TypeId, TypeId> = HashMap::new();
    loop {
        let known_copies = original_of.len();
        for id in 0..drafts.len() {
            if original_of.contains_key(&id) {
                continue;
            }
            let original =
                candidates(schemas, &drafts[id], &by_node).into_iter().find(|candidate| {
                    *candidate != id
                        && !original_of.contains_key(candidate)
                        && are_alike(&drafts[id], &drafts[*candidate])
                });
            if let Some(original) = original {
                original_of.insert(id, original);
            }
        }

        if original_of.len() == known_copies {
            return;
        }
        redirect(drafts, &original_of);
    }
}

/// The drafts that `draft` could be a copy of. A type that its schema names is never a copy.
fn candidates(schemas: &SchemaSet, draft: &Draft, by_node: &DraftsByNode) -> Vec<TypeId> {
    if draft.role != Role::Part
        || draft.node.is_some_and(|node| given_name(schemas, node).is_some())
    {
        return Vec::new();
    }
    let included = schemas.graph.reachable(nodes_in(&draft.expression), Node::in_place);
    included.iter().filter_map(|node| by_node.get(node)).flatten().copied().collect()
}

/// Whether two drafts are enums with the same variants, whatever those are called.
fn are_alike(left: &Draft, right: &Draft) -> bool {
    match (&left.body, &right.body) {
        (Body::Strings(left), Body::Strings(right)) => {
            left.iter().map(|variant| &variant.text).eq(right.iter().map(|variant| &variant.text))
        }
        (
            Body::Union { variants: left_variants, arms: left_arms },
            Body::Union { variants: right_variants, arms: right_arms },
        ) => {
            let left_shapes = left_variants.iter().map(|variant| &variant.shape);
            let right_shapes = right_variants.iter().map(|variant| &variant.shape);
            // The address of a branch means something only in its own module.
            let are_arms_comparable =
                left.module == right.module || left_arms.iter().all(|arm| arm.branches.is_empty());
            left_shapes.eq(right_shapes) && are_arms_comparable && left_arms == right_arms
        }
        _ => false,
    }
}

/// Has every shape that names a copy name its original.
fn redirect(drafts: &mut [Draft], original_of: &HashMap<TypeId, TypeId>) {
    for draft in drafts {
        draft.body.edit_shapes(|shape| {
            while let Shape::Named(id) = shape
                && let Some(original) = original_of.get(id)
            {
                *id = *original;
            }
        });
    }
}
