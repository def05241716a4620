//! Turns the drafts into the IR: drops those that nothing uses, and names the rest.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_suite::{Problem, Problems, Result};

use super::copies::replace_copies;
use super::draft::Draft;
use super::marks::marked;
use super::naming::assign_names;
use super::schema_set::SchemaSet;
use crate::ir::{Ir, Kind, Mark, Module, Role, Shape, Type, TypeId};
use crate::settings::Settings;

/// Makes the IR. Also returns, for each of its types, the index of the draft that it came from.
pub(super) fn freeze(
    schemas: &SchemaSet,
    drafts: &mut [Draft],
    modules: Vec<Module>,
    mut kinds: Vec<Kind>,
    settings: &Settings,
) -> Result<(Ir, Vec<TypeId>)> {
    replace_copies(schemas, drafts);
    mark_uses_of_replaced_types(schemas, drafts);
    let used = Used::find(drafts);
    unused_marks(schemas, &used.marks, settings).fail_or(())?;
    assign_names(schemas, drafts, &used.drafts);

    let new_ids: BTreeMap<TypeId, TypeId> = used.drafts.iter().copied().zip(0..).collect();
    let mut types: Vec<Type> =
        used.drafts.iter().map(|id| frozen_type(schemas, &drafts[*id], &new_ids)).collect();

    for Kind { name, input, output } in &mut kinds {
        *input = new_ids[input];
        *output = new_ids[output];
        types[*input].notes.description =
            Some(format!("The input of a case of the kind \"{name}\"."));
        types[*output].notes.description =
            Some(format!("What is checked of an answer to a case of the kind \"{name}\"."));
    }

    let has_whole_floats = settings.keys.whole_floats;
    let ir = Ir {
        modules,
        types,
        kinds,
        declarations: Vec::new(),
        api_schemas: Vec::new(),
        has_whole_floats,
    };
    Ok((ir, used.drafts.into_iter().collect()))
}

/// The type of `draft`. `new_ids` has the index in the IR of each draft that is kept.
fn frozen_type(schemas: &SchemaSet, draft: &Draft, new_ids: &BTreeMap<TypeId, TypeId>) -> Type {
    let mut body = draft.body.clone();
    body.edit_shapes(|shape| {
        if let Shape::Named(id) = shape {
            *id = new_ids[id];
        }
    });

    let mut notes = schemas.notes(draft.node);
    // The title of a root does not name its type, so it can serve as a description.
    if draft.role == Role::Root && notes.description.is_none() {
        notes.description = draft.node.and_then(|node| schemas.graph[node].title.clone());
    }

    Type {
        module: schemas.file_of(draft.module).is_some().then_some(draft.module),
        name: draft.name.clone(),
        role: draft.role,
        notes,
        subschema: draft.node.and_then(|node| schemas.address(node, draft.module)),
        body,
    }
}

/// Marks every use of a type whose subschema the settings replace. The shaper has marked most
/// uses, but not those within the type's own recursion, nor those as a variant.
fn mark_uses_of_replaced_types(schemas: &SchemaSet, drafts: &mut [Draft]) {
    let mark_of = |draft: &Draft| {
        schemas.marks.get(&draft.node?).filter(|mark| matches!(mark, Mark::Subschema(_)))
    };
    let marks: Vec<Option<&Mark>> = drafts.iter().map(mark_of).collect();

    for draft in drafts {
        draft.body.edit_shapes(|shape| match shape {
            Shape::Named(id) if let Some(mark) = marks[*id] => {
                *shape = marked(mark.clone(), shape.clone());
            }
            // The inner shape may have been marked just now, and only one mark must stay.
            Shape::Marked(mark, inner) => *shape = marked(mark.clone(), (**inner).clone()),
            _ => {}
        });
    }
}

/// What the roots, definitions, inputs and outputs lead to.
#[derive(Default)]
struct Used {
    drafts: BTreeSet<TypeId>,
    marks: BTreeSet<Mark>,
}

impl Used {
    fn find(drafts: &mut [Draft]) -> Self {
        let mut used = Self::default();
        let mut pending: Vec<TypeId> =
            (0..drafts.len()).filter(|id| drafts[*id].role != Role::Part).collect();
        while let Some(id) = pending.pop() {
            if !used.drafts.insert(id) {
                continue;
            }
            drafts[id].body.edit_shapes(|shape| match shape {
                Shape::Named(held) => pending.push(*held),
                Shape::Marked(mark, _) => {
                    used.marks.insert(mark.clone());
                }
                _ => {}
            });
        }
        used
    }
}

/// A problem for each key of `[replace]` and `[formats]` that has no effect on any type.
fn unused_marks(schemas: &SchemaSet, used: &BTreeSet<Mark>, settings: &Settings) -> Problems {
    let subschemas = settings.keys.replace.keys().cloned().map(Mark::Subschema);
    let formats = settings.keys.formats.keys().cloned().map(Mark::Format);
    let unused = subschemas.chain(formats).filter(|mark| !used.contains(mark));
    unused.map(|mark| why_unused(schemas, &mark, settings)).collect()
}

fn why_unused(schemas: &SchemaSet, mark: &Mark, settings: &Settings) -> Problem {
    let names_a_node = schemas.marks.values().any(|known| known == mark);
    let nodes = schemas.graph.nodes();
    match mark {
        Mark::Subschema(key) | Mark::Format(key) if names_a_node => {
            let message = "replaces nothing, as no field, item or variant has just that schema";
            settings.problem(key, message)
        }
        Mark::Subschema(key) => {
            settings.unknown_key(key, "subschema", nodes.filter_map(|(id, _)| schemas.source(id)))
        }
        Mark::Format(key) => {
            let formats = nodes.filter_map(|(_, node)| node.format.clone());
            settings.unknown_key(key, "format of these schemas", formats)
        }
    }
}
