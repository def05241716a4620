//! Looks for a document that shows a new version of a schema to be narrower than the old.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Sampler, Tried, Walker, mutations, shrunk};
use crate::{LoadedSchema, Node, NodeId};
use conformkit_exact::Value;
use conformkit_suite::Pointer;

/// How many random documents are made from the old schema.
const SAMPLES: usize = 400;
/// The samples take turns at these chances, in percent, of having each optional member.
const FULLNESSES: [usize; 4] = [0, 0, 30, 70];
/// After this many mutations of samples, the remaining samples are only tried as they are.
const MAX_MUTATIONS: usize = 20_000;
const MAX_SHRINKING_TRIES: usize = 2000;

/// A small document that `old` accepts and `new` rejects, if one is found. The same schemas always
/// give the same document.
pub fn newly_rejected(old: &LoadedSchema, new: &LoadedSchema) -> Option<Value> {
    let mut old_walker = Walker::new(old).ok()?;
    let mut new_walker = Walker::new(new).ok()?;
    let wanted = leading_to_changes(&old_walker, new);
    if wanted.is_empty() {
        return None;
    }

    let is_witness = |document: &Value| !new.accepts(document) && old.accepts(document);
    let mut random = Rng::with_seed(0);
    let mut mutation_count = 0;
    for fullness in FULLNESSES.into_iter().cycle().take(SAMPLES) {
        let sample = Sampler::new(&old_walker.graph, &mut random, fullness)
            .heading_for(&wanted)
            .value([old_walker.root]);

        let mut changes = Vec::new();
        if mutation_count < MAX_MUTATIONS && old.accepts(&sample) {
            changes.extend(mutations(&mut old_walker, &sample, &mut Tried::new()));
            changes.extend(mutations(&mut new_walker, &sample, &mut Tried::new()));
        }
        mutation_count += changes.len();

        let mutated = changes.iter().map(|change| change.applied_to(&sample));
        if let Some(witness) = std::iter::once(sample.clone()).chain(mutated).find(is_witness) {
            return Some(shrunk(witness, MAX_SHRINKING_TRIES, &is_witness));
        }
    }
    None
}
/// The subschemas of the `old` version that differ in the `new` one, and those that lead to them.
fn leading_to_changes(old: &Walker<'_>, new: &LoadedSchema) -> BTreeSet<NodeId> {
    let changed =
        old.graph.nodes().filter(|(_, node)| has_changed(node, old.schema, new) == Some(true));
    let mut leading: BTreeSet<NodeId> = changed.map(|(id, _)| id).collect();
    loop {
        let count_before = leading.len();
        for (id, node) in old.graph.nodes() {
            if node.in_place().chain(node.children()).any(|next| leading.contains(&next)) {
                leading.insert(id);
            }
        }
        if leading.len() == count_before {
            return leading;
        }
    }
}

/// Whether `new` has something else at the place of this `node` of `old`. `None` if the node is in
/// none of the documents of `old`.
fn has_changed(node: &Node, old: &LoadedSchema, new: &LoadedSchema) -> Option<bool> {
    let (old_document, pointer) = old.document_of(node.place.as_ref()?)?;
    let pointer: Pointer = pointer.parse().ok()?;
    let new_document = new.documents.iter().find(|document| document.uri == old_document.uri);
    let new_subschema = new_document.and_then(|document| pointer.get(&document.contents));
    Some(new_subschema != pointer.get(&old_document.contents))
}
