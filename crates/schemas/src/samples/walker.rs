//! Which subschemas apply to which parts of a document.

use std::collections::{BTreeSet, HashMap};

use crate::{Graph, LoadedSchema, NodeId};
use conformkit_exact::validation::Validator;
use conformkit_exact::{Tape, Value};
use conformkit_suite::Problem;

/// Walks documents together with their schema.
pub struct Walker<'a> {
    /// The schema.
    pub schema: &'a LoadedSchema,
    /// Its subschemas.
    pub graph: Graph,
    /// All of it.
    pub root: NodeId,
    validators: HashMap<NodeId, Option<Validator>>,
}

/// Is shown each value, with the way to it and the subschemas that apply to it.
type Visit<'a> = &'a mut dyn FnMut(&Graph, &[String], &Value, &BTreeSet<NodeId>);

impl<'a> Walker<'a> {
    /// For `schema`.
    pub fn new(schema: &'a LoadedSchema) -> Result<Self, Problem> {
        let mut graph = Graph::default();
        let root = graph.add_schema(schema)?;
        Ok(Self { schema, graph, root, validators: HashMap::new() })
    }

    /// Its graph also has the definitions that nothing refers to.
    pub fn with_definitions(schema: &'a LoadedSchema) -> Result<Self, Problem> {
        let mut graph = Graph::default();
        let (root, _) = graph.add_whole_file(schema)?;
        Ok(Self { schema, graph, root, validators: HashMap::new() })
    }

    /// `None` for a subschema that cannot be checked on its own.
    pub fn validator(&mut self, id: NodeId) -> Option<&Validator> {
        let compile = || {
            let place = self.graph[id].place.as_ref().filter(|_| !self.graph[id].is_dynamic)?;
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

    fn descend(
        &mut self,
        mut pending: Vec<NodeId>,
        value: &Value,
        path: &mut Vec<String>,
        wanted: &dyn Fn(NodeId) -> bool,
        visit: Visit<'_>,
    ) {
        let mut applying = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if !wanted(id) || !applying.insert(id) {
                continue;
            }
            let node = &self.graph[id];
            let dependents = node.dependents.iter().filter(|(name, _)| value.get(name).is_some());
            pending.extend(node.all.iter().chain(dependents.map(|(_, schema)| schema)));
            let branches: Vec<NodeId> = node
                .choices
                .iter()
                .flat_map(|choice| &choice.branches)
                .copied()
                .filter(|branch| wanted(*branch))
                .collect();
            let condition = node.condition;
            pending.extend(
                branches.into_iter().filter(|branch| self.accepts(*branch, value) != Some(false)),
            );
            if let Some(condition) = condition {
                let holds = self.accepts(condition.test, value);
                pending.extend(condition.then.filter(|_| holds != Some(false)));
                pending.extend(condition.otherwise.filter(|_| holds != Some(true)));
            }
        }
        if applying.is_empty() {
            return;
        }
        visit(&self.graph, path, value, &applying);
        for (index, (token, child)) in value.children().enumerate() {
            let schemas = |id: &NodeId| match value {
                Value::Array(_) => Vec::from_iter(
                    self.graph[*id].prefix.get(index).copied().or(self.graph[*id].items),
                ),
                _ => self.graph.member(*id, &token),
            };
            let inner = applying.iter().flat_map(schemas).collect();
            path.push(token.into_owned());
            self.descend(inner, child, path, wanted, visit);
            path.pop();
        }
    }
}
