//! Walks a document together with its schema, to tell which subschemas apply to each value.

use std::collections::{BTreeSet, HashMap};

use crate::{Condition, Graph, LoadedSchema, NodeId};
use conformkit_exact::validation::Validator;
use conformkit_exact::{Tape, Value};
use conformkit_suite::Problem;

/// Walks documents together with their schema.
pub struct Walker<'a> {
    /// The schema.
    pub schema: &'a LoadedSchema,
    /// The schema's subschemas.
    pub graph: Graph,
    /// The node of the whole schema.
    pub root: NodeId,
    /// The validator of each subschema that has been asked for.
    validators: HashMap<NodeId, Option<Validator>>,
}

/// Is called with each value, the path to it, and the subschemas that apply to it.
type Visit<'a> = &'a mut dyn FnMut(&Graph, &[String], &Value, &BTreeSet<NodeId>);

impl<'a> Walker<'a> {
    /// A walker for `schema`.
    pub fn new(schema: &'a LoadedSchema) -> Result<Self, Problem> {
        let mut graph = Graph::default();
        let root = graph.add_schema(schema)?;
        Ok(Self { schema, graph, root, validators: HashMap::new() })
    }

    /// Like [`Walker::new`], but the graph also has the definitions that nothing refers to.
    pub fn with_definitions(schema: &'a LoadedSchema) -> Result<Self, Problem> {
        let mut graph = Graph::default();
        let (root, _) = graph.add_whole_file(schema)?;
        Ok(Self { schema, graph, root, validators: HashMap::new() })
    }

    /// The validator of one subschema. `None` if the subschema cannot be checked on its own.
    pub fn validator(&mut self, id: NodeId) -> Option<&Validator> {
        let compile = || {
            if self.graph[id].is_dynamic {
                return None;
            }
            let place = self.graph[id].place.as_ref()?;
            let (document, pointer) = self.schema.document_of(place)?;
            self.schema.copies.compile(&document.uri, pointer).ok()
        };
        self.validators.entry(id).or_insert_with(compile).as_ref()
    }

    fn accepts(&mut self, id: NodeId, value: &Value) -> Option<bool> {
        self.validator(id).map(|validator| validator.accepts(Tape::of(value).root()))
    }

    /// Visits `document`, going only into subschemas that are `wanted`.
    pub fn walk(&mut self, document: &Value, wanted: &dyn Fn(NodeId) -> bool, visit: Visit<'_>) {
        self.descend(vec![self.root], document, &mut Vec::new(), wanted, visit);
    }

    /// Visits `value`, to which `schemas` apply, and then all values within it.
    fn descend(
        &mut self,
        schemas: Vec<NodeId>,
        value: &Value,
        path: &mut Vec<String>,
        wanted: &dyn Fn(NodeId) -> bool,
        visit: Visit<'_>,
    ) {
        let applying = self.all_applying(schemas, value, wanted);
        if applying.is_empty() {
            return;
        }
        visit(&self.graph, path, value, &applying);

        for (index, (token, child)) in value.children().enumerate() {
            let mut child_schemas = Vec::new();
            for &id in &applying {
                match value {
                    Value::Array(_) => child_schemas.extend(self.graph[id].item_at(index)),
                    _ => child_schemas.extend(self.graph.member(id, &token)),
                }
            }
            path.push(token.into_owned());
            self.descend(child_schemas, child, path, wanted, visit);
            path.pop();
        }
    }

    /// The `pending` subschemas, and those that they apply to the same `value`. A branch or a
    /// condition that cannot be checked on its own is taken to apply.
    fn all_applying(
        &mut self,
        mut pending: Vec<NodeId>,
        value: &Value,
        wanted: &dyn Fn(NodeId) -> bool,
    ) -> BTreeSet<NodeId> {
        let mut applying = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if !wanted(id) || !applying.insert(id) {
                continue;
            }
            let node = &self.graph[id];
            let dependents = node.dependents.iter().filter(|(name, _)| value.get(name).is_some());
            pending.extend(&node.all);
            pending.extend(dependents.map(|(_, schema)| schema));

            let condition = node.condition;
            let all_branches = node.choices.iter().flat_map(|choice| &choice.branches).copied();
            let branches: Vec<NodeId> = all_branches.filter(|branch| wanted(*branch)).collect();
            for branch in branches {
                if self.accepts(branch, value) != Some(false) {
                    pending.push(branch);
                }
            }

            if let Some(Condition { test, then, otherwise }) = condition {
                match self.accepts(test, value) {
                    Some(true) => pending.extend(then),
                    Some(false) => pending.extend(otherwise),
                    None => pending.extend(then.into_iter().chain(otherwise)),
                }
            }
        }
        applying
    }
}
