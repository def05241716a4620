//! All the schemas that are being lowered, as one graph, and what can be read off that graph
//! without looking inside a value.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use conformkit_schemas::{Choice, Definitions, Graph, LoadedSchema, Node, NodeId, Place, Types};
use conformkit_suite::Problem;
use conformkit_suite::exact::Value;

use super::expression::{Conjunction, Expression, just, nodes_in, only_node};
use super::keywords::affects_shape;
use super::summary::Summary;
use crate::ir::{Address, Mark, ModuleId, Notes};

/// The schemas that are being lowered.
///
/// Lowering adds nodes to the graph that no file has, such as "an object without the member `a`".
/// Those are called synthetic, and have no place.
pub(super) struct SchemaSet {
    pub graph: Graph,
    /// The schema `false`.
    pub never: NodeId,
    /// A synthetic node that stands for bytes, which JSON has as base64 text.
    pub bytes: NodeId,
    /// Each title that is short enough to name a type, by where it is written.
    pub titles: HashMap<Place, String>,
    /// The nodes that the settings replace with a type of the user's own.
    pub marks: HashMap<NodeId, Mark>,
    /// For each module, where each of its documents starts. The first document is its schema.
    /// The module of inputs and outputs has none.
    modules: Vec<Vec<Place>>,
    summaries: HashMap<NodeId, Summary>,
    /// Synthetic nodes are made once, so that a condition which recurs gives the same types.
    member_rules: HashMap<MemberRule, NodeId>,
    negations: HashMap<NodeId, NodeId>,
}

/// What a synthetic node says of one member of an object.
#[derive(PartialEq, Eq, Hash)]
struct MemberRule {
    name: String,
    schema: Option<NodeId>,
    is_required: bool,
}

// Modules, and where nodes are written.
impl SchemaSet {
    pub(super) fn new() -> Self {
        let mut graph = Graph::default();
        let never = graph.add(Node { types: Types::NONE, ..Node::default() });
        let bytes = graph.add(Node { types: Types::STRING, ..Node::default() });
        Self {
            graph,
            never,
            bytes,
            titles: HashMap::new(),
            marks: HashMap::new(),
            modules: Vec::new(),
            summaries: HashMap::new(),
            member_rules: HashMap::new(),
            negations: HashMap::new(),
        }
    }

    /// Adds the next module, and returns the root and the definitions of its schema.
    pub(super) fn add_module(
        &mut self,
        schema: &LoadedSchema,
    ) -> Result<(NodeId, Definitions), Problem> {
        let places = schema.documents.iter().map(|document| Place {
            file: document.canonical_file().into(),
            pointer: document.pointer.clone(),
        });
        self.modules.push(places.collect());
        self.graph.add_whole_file(schema)
    }

    /// Adds the module of a suite's inputs and outputs, which has no schema file.
    pub(super) fn add_module_of_kinds(&mut self) -> ModuleId {
        self.modules.push(Vec::new());
        self.modules.len() - 1
    }

    pub(super) fn module_count(&self) -> usize {
        self.modules.len()
    }

    /// The schema file of `module`; `None` for the module of inputs and outputs.
    pub(super) fn file_of(&self, module: ModuleId) -> Option<&Arc<Path>> {
        self.modules[module].first().map(|place| &place.file)
    }

    /// The module in which the type of `expression` belongs. If all its nodes are from one file
    /// that has a module, the type goes there. Otherwise it stays in `user`, which needs it.
    pub(super) fn home_module(&self, user: ModuleId, expression: &Expression) -> ModuleId {
        let files: BTreeSet<&Arc<Path>> = nodes_in(expression)
            .filter_map(|node| Some(&self.graph[node].place.as_ref()?.file))
            .collect();
        let is_home = |module: &ModuleId| self.file_of(*module) == files.first().copied();
        if files.len() != 1 || is_home(&user) {
            return user;
        }
        (0..self.modules.len()).find(is_home).unwrap_or(user)
    }

    /// Where `node` is among the documents of `module`, so that generated code can validate a
    /// value against it. `None` if the module does not embed the node.
    pub(super) fn address(&self, node: NodeId, module: ModuleId) -> Option<Address> {
        let place = self.graph[node].place.as_ref()?;
        for (document, start) in self.modules[module].iter().enumerate() {
            if let Some(pointer) = place.pointer.strip_prefix(&start.pointer)
                && start.file == place.file
            {
                return Some(Address { document, pointer: pointer.to_owned() });
            }
        }
        None
    }

    /// Where `node` is written, as `file#/pointer`.
    pub(super) fn source(&self, node: NodeId) -> Option<String> {
        let place = self.graph[node].place.as_ref()?;
        Some(format!("{}#{}", place.file.file_name()?.display(), place.pointer))
    }

    /// The notes of `nodes`, which all describe one thing. The first description is taken, and
    /// any of the nodes can deprecate the thing.
    pub(super) fn notes(&self, nodes: impl IntoIterator<Item = NodeId> + Clone) -> Notes {
        let nodes = || nodes.clone().into_iter();
        Notes {
            description: nodes().find_map(|node| self.graph.description(node)).map(str::to_owned),
            is_deprecated: nodes()
                .flat_map(|node| self.graph.with_targets(node))
                .any(|node| node.is_deprecated),
            source: nodes().find_map(|node| self.source(node)),
        }
    }

    /// The first `default` in the nodes of `expression`, or in what they refer to.
    pub(super) fn default_of(&self, expression: &Expression) -> Option<Value> {
        let mut nodes = nodes_in(expression).flat_map(|node| self.graph.with_targets(node));
        nodes.find_map(|node| node.default.clone())
    }
}

// Summaries.
impl SchemaSet {
    pub(super) fn summary_of_node(&mut self, id: NodeId) -> Summary {
        if let Some(summary) = self.summaries.get(&id) {
            return summary.clone();
        }
        // A reference that comes back to this node finds a summary that limits nothing.
        self.summaries.insert(id, Summary::default());

        let node = self.graph[id].clone();
        let mut summary = Summary::of_keywords(&self.graph, &node);
        summary = summary.and(&self.summary_of_all(&node.all.iter().copied().collect()));
        for choice in &node.choices {
            let branches = choice.branches.iter().map(|branch| Conjunction::from([*branch]));
            summary = summary.and(&self.summary(&branches.collect()));
        }

        let summary = summary.settled();
        self.summaries.insert(id, summary.clone());
        summary
    }

    /// The summary of the values that satisfy all of `nodes`.
    pub(super) fn summary_of_all(&mut self, nodes: &Conjunction) -> Summary {
        let summaries = nodes.iter().map(|node| self.summary_of_node(*node));
        summaries.reduce(|combined, next| combined.and(&next)).unwrap_or_default().settled()
    }

    pub(super) fn summary(&mut self, expression: &Expression) -> Summary {
        let mut summary = Summary::nothing();
        for nodes in expression {
            summary = summary.or(&self.summary_of_all(nodes));
        }
        summary
    }
}

// Simplifying expressions, so that equal ones share a type.
impl SchemaSet {
    /// Follows plain references from `id` to the first node that affects the shape. `None` if
    /// there is no such node, so that any value will do.
    pub(super) fn resolve(&self, mut id: NodeId) -> Option<NodeId> {
        let mut seen = HashSet::new();
        while seen.insert(id) {
            let node = &self.graph[id];
            if affects_shape(node) || self.marks.contains_key(&id) {
                return Some(id);
            }
            id = *node.all.first()?;
        }
        None
    }

    /// `expression` with its references resolved, and without the conjunctions that allow
    /// nothing, or nothing more than another one does.
    pub(super) fn normalized(&mut self, expression: Expression) -> Expression {
        let mut resolved: Expression = expression
            .iter()
            .map(|nodes| nodes.iter().filter_map(|node| self.resolve(*node)).collect())
            .collect();
        resolved.retain(|nodes| !self.summary_of_all(nodes).is_never());

        let is_redundant = |nodes: &Conjunction| {
            resolved.iter().any(|wider| wider != nodes && wider.is_subset(nodes))
        };
        resolved.iter().filter(|nodes| !is_redundant(nodes)).cloned().collect()
    }

    /// An expression for the values of `json_type` that `expression` allows. It goes down through
    /// each choice in which only one branch allows that type, so that the branch's type is reused.
    pub(super) fn narrowed(&mut self, expression: &Expression, json_type: Types) -> Expression {
        let mut expression = expression.clone();
        let mut seen = HashSet::new();
        while let Some(id) = only_node(&expression)
            && seen.insert(id)
            && let Some(branch) = self.only_branch_for(id, json_type)
        {
            expression = self.normalized(just(branch));
        }
        expression
    }

    /// The one branch that allows `json_type`, if the node `id` is nothing but a choice.
    fn only_branch_for(&mut self, id: NodeId, json_type: Types) -> Option<NodeId> {
        let node = &self.graph[id];
        let [choice] = node.choices.as_slice() else { return None };
        let is_synthetic_choice = node.place.is_none() && node.properties.is_empty();
        if !is_synthetic_choice && !node.has_only(&["anyOf", "oneOf"]) {
            return None;
        }

        let mut branches = choice.branches.clone();
        branches.retain(|branch| self.summary_of_node(*branch).types.meets(json_type));
        match branches[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

// Synthetic nodes.
impl SchemaSet {
    /// Adds a node that allows every value of these `types`.
    pub(super) fn node_of_types(&mut self, types: Types) -> NodeId {
        self.graph.add(Node { types, ..Node::default() })
    }

    /// Adds a node that allows every value.
    pub(super) fn node_of_anything(&mut self) -> NodeId {
        self.node_of_types(Types::ALL)
    }

    /// Adds a node that allows what `expression` allows.
    pub(super) fn node_for(&mut self, expression: &Expression) -> NodeId {
        let mut branches = Vec::new();
        for nodes in expression {
            let all = nodes.iter().copied().collect();
            branches.push(self.graph.add(Node { all, ..Node::default() }));
        }
        if let [only] = branches[..] {
            return only;
        }
        let choices = vec![Choice { branches, is_exclusive: false }];
        self.graph.add(Node { choices, ..Node::default() })
    }

    /// A node that allows every value but those that the node `constant` lists.
    pub(super) fn other_than(&mut self, constant: NodeId) -> NodeId {
        *self.negations.entry(constant).or_insert_with(|| {
            let listed = self.graph.add(Node {
                values: self.graph[constant].values.clone(),
                assertions: vec!["enum".to_owned()],
                ..Node::default()
            });
            self.graph.add(Node { not: Some(listed), ..Node::default() })
        })
    }

    /// A node that gives the member `name` a schema, or requires it, or both.
    pub(super) fn with_member(
        &mut self,
        name: &str,
        schema: Option<NodeId>,
        is_required: bool,
    ) -> NodeId {
        let rule = MemberRule { name: name.to_owned(), schema, is_required };
        *self.member_rules.entry(rule).or_insert_with(|| {
            let mut node = Node::default();
            if let Some(schema) = schema {
                node.properties.insert(name.to_owned(), schema);
            }
            if is_required {
                node.required.push(name.to_owned());
            }
            self.graph.add(node)
        })
    }

    /// A node that forbids the member `name`.
    pub(super) fn without_member(&mut self, name: &str) -> NodeId {
        self.with_member(name, Some(self.never), false)
    }
}
