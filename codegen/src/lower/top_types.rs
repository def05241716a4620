//! Drafts the types that exist even if nothing uses them: roots, definitions, inputs and outputs.
//!
//! The shaper often makes a struct or an enum for such a subschema anyway, and that draft is then
//! claimed. Any other shape is wrapped in a newtype.

use conformkit_schemas::{Graph, NodeId};
use conformkit_suite::Problem;

use super::draft::{Draft, NameHint};
use super::name_paths::{given_name, is_file_root};
use super::schema_set::SchemaSet;
use super::shaper::Shaper;
use crate::ir::{Body, ModuleId, Role, Shape, TypeId};

/// Drafts a type called `name` for `node`, which is a root, an input or an output.
pub(super) fn add_named(
    shaper: &mut Shaper,
    module: ModuleId,
    node: NodeId,
    role: Role,
    name: &str,
) -> Result<TypeId, Problem> {
    let first_new = shaper.drafts.len();
    let hint = NameHint { module, parent: None, word: String::new(), suffix: "Content".to_owned() };
    let shape = shaper.top_shape(node, &hint);

    let schemas = &shaper.schemas;
    let is_made_for_node = |id: TypeId| match shaper.drafts[id].node {
        Some(drafted) if schemas.graph[drafted].place.is_some() => {
            drafted == node || role == Role::Root && is_root_of(schemas, drafted, module)
        }
        // A draft that stands for no written subschema is this node's if it was made just now.
        _ => id >= first_new,
    };
    let id = match shape {
        Shape::Named(id) if is_unclaimed(&shaper.drafts[id], module) && is_made_for_node(id) => id,
        shape => shaper.add_draft(&hint, None, Body::Newtype(shape)),
    };

    name.clone_into(&mut shaper.drafts[id].name);
    claim(&mut shaper.drafts[id], node, role);
    shaper.finish_deferred(first_new)?;
    Ok(id)
}

/// Drafts a type for each of the `definitions` of `module`.
pub(super) fn add_definitions(
    shaper: &mut Shaper,
    module: ModuleId,
    definitions: &[NodeId],
) -> Result<(), Problem> {
    let first_new = shaper.drafts.len();
    for node in definitions.iter().copied() {
        let word = given_name(&shaper.schemas, node).unwrap_or_default();
        let hint = NameHint { module, parent: None, word, suffix: String::new() };
        let shape = shaper.top_shape(node, &hint);

        let id = match named_type_in(&shape) {
            Some(id)
                if is_unclaimed(&shaper.drafts[id], module)
                    && (stands_for(&shaper.schemas, &shaper.drafts[id], node)
                        || is_kept_elsewhere(&shaper.schemas, &shaper.drafts[id], node)) =>
            {
                id
            }
            _ => shaper.add_draft(&hint, None, Body::Newtype(shape)),
        };
        claim(&mut shaper.drafts[id], node, Role::Definition);
        shaper.finish_deferred(first_new)?;
    }
    Ok(())
}

/// The type that `shape` names, even if the shape is nullable or marked.
fn named_type_in(shape: &Shape) -> Option<TypeId> {
    match shape {
        Shape::Named(id) => Some(*id),
        Shape::Nullable(inner) | Shape::Marked(_, inner) => named_type_in(inner),
        _ => None,
    }
}

fn is_unclaimed(draft: &Draft, module: ModuleId) -> bool {
    draft.module == module && draft.role == Role::Part
}

fn claim(draft: &mut Draft, node: NodeId, role: Role) {
    draft.node = Some(node);
    draft.role = role;
}

/// Whether `node` is the root of the schema of `module`, or a part of that root's `allOf`.
fn is_root_of(schemas: &SchemaSet, node: NodeId, module: ModuleId) -> bool {
    let file = schemas.graph[node].place.as_ref().map(|place| &place.file);
    is_file_root(schemas, node) && file == schemas.file_of(module)
}

/// Whether `draft` is made from `definition` itself, and has no other name from the schema.
fn stands_for(schemas: &SchemaSet, draft: &Draft, definition: NodeId) -> bool {
    let is_in_definition = |node: NodeId| is_written_within(&schemas.graph, node, definition);
    let Some(node) = draft.node else {
        return schemas.resolve(definition).is_some_and(is_in_definition);
    };
    is_in_definition(node)
        && given_name(schemas, node)
            .is_none_or(|name| Some(name) == given_name(schemas, definition))
}

/// Whether `definition` is a component of OpenAPI that only refers to another file, from which
/// `draft` is made. Large documents list their schemas so, and each should be one type.
fn is_kept_elsewhere(schemas: &SchemaSet, draft: &Draft, definition: NodeId) -> bool {
    let Some(own) = &schemas.graph[definition].place else { return false };
    let Some(target) = schemas.resolve(definition) else { return false };
    let Some(other) = &schemas.graph[target].place else { return false };

    own.pointer.starts_with("/components/schemas/")
        && schemas.graph[definition].has_only(&["$ref"])
        && other.file != own.file
        && stands_for(schemas, draft, target)
}

/// Whether the subschema `inner` is written at the place of `outer`, or inside it.
fn is_written_within(graph: &Graph, inner: NodeId, outer: NodeId) -> bool {
    let Some(inner) = &graph[inner].place else { return false };
    let Some(outer) = &graph[outer].place else { return false };
    let rest = inner.pointer.strip_prefix(&outer.pointer);
    inner.file == outer.file && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
