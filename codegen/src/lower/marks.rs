//! Finds the subschemas and shapes that the settings replace with a type of the user's own.

use std::collections::HashMap;
use std::path::Path;

use conformkit_schemas::{Graph, Node, NodeId, Place, Types};

use super::expression::{Conjunction, Expression};
use super::keywords::{has_structure, is_only_or_null};
use super::schema_set::SchemaSet;
use crate::ir::{Mark, Shape};
use crate::settings::Settings;

/// The mark of each node that the settings name, by its place or by its `format`.
pub(super) fn find(graph: &Graph, settings: &Settings) -> HashMap<NodeId, Mark> {
    graph.nodes().filter_map(|(id, node)| Some((id, mark_of_node(node, settings)?))).collect()
}

fn mark_of_node(node: &Node, settings: &Settings) -> Option<Mark> {
    if let Some(place) = &node.place
        && let Some(key) = settings.keys.replace.keys().find(|key| names_place(key, place))
    {
        return Some(Mark::Subschema(key.clone()));
    }
    let format = node.format.as_ref()?;
    settings.keys.formats.contains_key(format).then(|| Mark::Format(format.clone()))
}

/// Whether `key`, written as `file#/pointer`, names `place`. The key may leave out the folders.
fn names_place(key: &str, place: &Place) -> bool {
    let (file, pointer) = key.split_once('#').unwrap_or((key, ""));
    pointer == place.pointer && place.file.ends_with(Path::new(file))
}

/// Wraps `shape` in `mark`. A nullable shape stays nullable, as the user's type does not stand
/// for `null`. An earlier mark is kept if it names a subschema, and replaced if it names a format.
pub(super) fn marked(mark: Mark, shape: Shape) -> Shape {
    match shape {
        Shape::Nullable(inner) => Shape::Nullable(Box::new(marked(mark, *inner))),
        Shape::Marked(Mark::Subschema(_), _) => shape,
        Shape::Marked(Mark::Format(_), inner) => Shape::Marked(mark, inner),
        shape => Shape::Marked(mark, Box::new(shape)),
    }
}

/// The mark that applies to every value of `expression`, if there is one. With a `json_type`,
/// only the values of that type are considered.
pub(super) fn common_mark(
    schemas: &mut SchemaSet,
    expression: &Expression,
    json_type: Option<Types>,
) -> Option<Mark> {
    if schemas.marks.is_empty() {
        return None;
    }

    let considered = json_type.unwrap_or(Types::ALL.without(Types::NULL));
    let mut marks = Vec::new();
    for nodes in expression {
        let types = schemas.summary_of_all(nodes).types;
        if types.meets(considered) {
            marks.push(mark_of_conjunction(schemas, nodes, types, json_type)?);
        }
    }

    marks.dedup();
    if marks.len() == 1 { marks.pop() } else { None }
}

/// The mark that applies to the values of `nodes`, which allow these `types`.
fn mark_of_conjunction(
    schemas: &SchemaSet,
    nodes: &Conjunction,
    types: Types,
    json_type: Option<Types>,
) -> Option<Mark> {
    let closure = schemas.graph.closure(nodes.iter().copied());
    // The mark of a node itself wins over the marks of what it refers to.
    for node in nodes.iter().chain(&closure) {
        let Some(mark) = schemas.marks.get(node) else { continue };
        let applies = match mark {
            // A format describes the strings or, if there are none, the numbers.
            Mark::Format(_) if types.meets(Types::STRING) => json_type == Some(Types::STRING),
            Mark::Format(_) => json_type == Some(Types::NUMBER),
            Mark::Subschema(_) => {
                json_type.is_none_or(|json_type| is_only_or_null(types, json_type))
                    && !is_extended(&schemas.graph, *node, &closure)
            }
        };
        if applies {
            return Some(mark.clone());
        }
    }
    None
}

/// Whether other subschemas among `applying` add members or items to those of `node`. The user's
/// type for `node` would have no room for them.
fn is_extended(graph: &Graph, node: NodeId, applying: &Conjunction) -> bool {
    applying.difference(&graph.closure([node])).any(|added| {
        has_structure(&graph[*added], Types::OBJECT) || has_structure(&graph[*added], Types::ARRAY)
    })
}
