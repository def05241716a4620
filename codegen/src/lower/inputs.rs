//! Makes up a schema for the input that an implementation is sent, from the config and the schema
//! of the cases.

use std::collections::{BTreeMap, BTreeSet};

use conformkit_schemas::{Node, NodeId, Types};
use conformkit_suite::config::Input;
use conformkit_suite::exact::index_of;
use conformkit_suite::{EACH, Pointer};

use super::alternatives::alternatives;
use super::cases::{CaseSchema, FieldSchema, one_or_each};
use super::expression::just;
use super::members;
use super::schema_set::SchemaSet;

/// The input of the cases of one table of the config.
pub(super) struct InputSchema {
    pub node: NodeId,
    /// The pointer of each input field, for the lock.
    pub pointers: Vec<String>,
}

/// The input fields, nested as their pointers say. A leaf is a field, and any other tree an object.
#[derive(Default)]
struct FieldTree {
    /// The schema of a leaf.
    node: Option<NodeId>,
    is_required: bool,
    children: BTreeMap<String, FieldTree>,
}

impl FieldTree {
    /// Adds `field` at the end of `path`. A required field makes the objects around it required.
    fn insert(&mut self, path: &[String], field: FieldSchema) {
        let mut tree = self;
        for name in path {
            tree = tree.children.entry(name.clone()).or_default();
            tree.is_required |= field.is_required;
        }
        tree.node = Some(field.node);
    }

    /// The schema of the object with these fields, whose other members satisfy `additional`.
    fn into_object(self, schemas: &mut SchemaSet, additional: NodeId) -> NodeId {
        let mut object =
            Node { types: Types::OBJECT, additional: Some(additional), ..Node::default() };
        for (name, child) in self.children {
            if child.is_required {
                object.required.push(name.clone());
            }
            let node = child.node.unwrap_or_else(|| child.into_object(schemas, schemas.never));
            object.properties.insert(name, node);
        }
        schemas.graph.add(object)
    }
}

/// The schema of the input that is taken from `cases`.
pub(super) fn input_schema(cases: &mut CaseSchema<'_>) -> InputSchema {
    let sending = &cases.kind.sending;
    let (fields, additional) = match &sending.input {
        Input::Listed(pointers) => (pointers.clone(), cases.schemas.never),
        Input::Rest => envelope_fields(cases),
        Input::Actions => (Vec::new(), cases.schemas.node_of_anything()),
    };

    let mut tree = FieldTree::default();
    let mut pointers = Vec::new();
    for pointer in &fields {
        match list_on_the_way(cases, pointer) {
            // Only parts of the list are sent, so its schema does not describe what arrives.
            Some(list) => {
                let node = cases.schemas.node_of_anything();
                tree.insert(list, FieldSchema { node, is_required: false });
            }
            None => {
                let field = sent_field(cases, pointer);
                if !is_only_for_other_kinds(cases, field) {
                    tree.insert(pointer.tokens(), field);
                }
            }
        }
        pointers.push(pointer.to_string());
    }

    // Each case is sent once for each of the config's runs, with that run's fields added.
    let run_fields: BTreeSet<&String> = sending.runs.iter().flat_map(BTreeMap::keys).collect();
    for name in run_fields {
        let types = Types::of_all(sending.runs.iter().filter_map(|run| run.get(name)));
        let leaf = FieldTree {
            node: Some(cases.schemas.node_of_types(types)),
            is_required: sending.runs.iter().all(|run| run.contains_key(name)),
            children: BTreeMap::new(),
        };
        tree.children.insert(name.clone(), leaf);
        pointers.push(format!("/{name}"));
    }

    InputSchema { node: tree.into_object(cases.schemas, additional), pointers }
}

/// Whether the table lists `field` only for the sake of its other kinds, as no case of this one has it.
fn is_only_for_other_kinds(cases: &mut CaseSchema<'_>, field: FieldSchema) -> bool {
    cases.kind.has_schema_by_kind() && cases.schemas.summary_of_node(field.node).is_never()
}

/// The declared fields of an envelope's case that are input, and the schema of undeclared fields.
fn envelope_fields(cases: &mut CaseSchema<'_>) -> (Vec<Pointer>, NodeId) {
    let objects = alternatives(cases.schemas, &cases.case, Types::OBJECT);
    let conjunctions = || objects.iter().map(|object| &object.nodes);

    let mut names: BTreeSet<String> =
        conjunctions().flat_map(|nodes| members::declared(cases.schemas, nodes)).collect();
    names.retain(|name| cases.kind.is_envelope_input(name));
    let pointers = names.into_iter().map(|name| Pointer::of([name])).collect();

    let undeclared =
        conjunctions().flat_map(|nodes| members::undeclared(cases.schemas, nodes)).collect();
    (pointers, cases.schemas.node_for(&undeclared))
}

/// The first tokens of `pointer`, if they could lead to a list from which the pointer picks items.
fn list_on_the_way<'p>(cases: &mut CaseSchema<'_>, pointer: &'p Pointer) -> Option<&'p [String]> {
    let tokens = pointer.tokens();
    for (depth, token) in tokens.iter().enumerate().skip(1) {
        if token != EACH && index_of(token).is_none() {
            continue;
        }
        let parent = cases.look_up(cases.case.clone(), &tokens[..depth]);
        if !parent.is_declared
            || !alternatives(cases.schemas, &parent.expression, Types::ARRAY).is_empty()
        {
            return Some(&tokens[..depth]);
        }
    }
    None
}

/// The schema of the field at `pointer` as it is sent, which may be in chunks, or one item at a
/// time, or as bytes.
fn sent_field(cases: &mut CaseSchema<'_>, pointer: &Pointer) -> FieldSchema {
    let kind = cases.kind;
    let mut field = cases.field(pointer);
    let schemas = &mut *cases.schemas;

    let chunked = kind.sending.chunks.as_ref().map(|chunks| &chunks.at);
    let runs_from = kind.sending.runs_from.as_ref();
    let is_bytes = kind.format.properties().is_bytes;

    if chunked == Some(pointer) {
        let list = Node { types: Types::ARRAY, items: Some(schemas.bytes), ..Node::default() };
        field = FieldSchema { node: schemas.graph.add(list), is_required: true };
    } else if chunked.is_none() && runs_from == Some(pointer) {
        let one_run = one_or_each(schemas, &just(field.node));
        field.node = schemas.node_for(&one_run);
    } else if chunked.into_iter().chain(runs_from).any(|changed| changed.overlaps(pointer)) {
        field.node = schemas.node_of_anything();
    } else if is_bytes && pointer.field() == Some("base64") {
        return FieldSchema { node: schemas.bytes, is_required: true };
    } else if is_bytes && pointer.field() == Some("text") {
        field.node = schemas.node_of_types(Types::STRING);
    }

    // Follow-up steps have the same input type, and may lack any field.
    if kind.checks().is_some_and(|checks| checks.steps.is_some()) {
        field.is_required = false;
    }
    field
}
