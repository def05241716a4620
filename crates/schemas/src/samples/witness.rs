//! A document that shows a schema to have become narrower.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Sampler, Tried, Walker, mutations, shrunk};
use crate::{LoadedSchema, Node, NodeId};
use conformkit_exact::Value;
use conformkit_suite::Pointer;

const SAMPLES: usize = 400;
/// Documents in all, with the single changes to the samples.
const MAX_TRIED: usize = 20_000;

/// A small document that `old` accepts and `new` rejects, if one is found. It is always the same one.
pub fn newly_rejected(old: &LoadedSchema, new: &LoadedSchema) -> Option<Value> {
    let mut walkers = [Walker::new(old).ok()?, Walker::new(new).ok()?];
    let (wanted, random) = (leading_to_changes(&walkers[0], new), &mut Rng::with_seed(0));
    let shows = |document: &Value| !new.accepts(document) && old.accepts(document);
    if wanted.is_empty() {
        return None;
    }
    let mut tried = 0;
    for number in 0..SAMPLES {
        let fullness = [0, 0, 30, 70][number % 4];
        let sample = Sampler::new(&walkers[0].graph, random, fullness)
            .heading_for(&wanted)
            .value([walkers[0].root]);
        let mut changes = Vec::new();
        if tried < MAX_TRIED && old.accepts(&sample) {
            changes.extend(
                walkers.iter_mut().flat_map(|walker| mutations(walker, &sample, &mut Tried::new())),
            );
        }
        tried += changes.len();
        let changed = changes.iter().map(|change| change.applied_to(&sample));
        if let Some(found) = [sample.clone()].into_iter().chain(changed).find(shows) {
            return Some(shrunk(found, 2000, &shows));
        }
    }
    None
}

/// The subschemas of the old version that differ in the `new` one, and those that lead to them.
fn leading_to_changes(old: &Walker<'_>, new: &LoadedSchema) -> BTreeSet<NodeId> {
    let differs = |node: &Node| {
        let (document, pointer) = old.schema.document_of(node.place.as_ref()?)?;
        let pointer: Pointer = pointer.parse().ok()?;
        let now = new.documents.iter().find(|it| it.uri == document.uri);
        Some(now.and_then(|it| pointer.get(&it.contents)) != pointer.get(&document.contents))
    };
    let changed = old.graph.nodes().filter(|(_, node)| differs(node) == Some(true));
    let mut found = BTreeSet::from_iter(changed.map(|(id, _)| id));
    loop {
        let leads_there =
            |node: &Node| node.in_place().chain(node.children()).any(|it| found.contains(&it));
        let more = old.graph.nodes().filter(|(id, node)| !found.contains(id) && leads_there(node));
        let more = Vec::from_iter(more.map(|(id, _)| id));
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
}
