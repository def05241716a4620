//! The keys that an object can have, where `propertyNames` lists them all.

use std::collections::HashMap;

use conformkit_schemas::{Graph, NodeId, Types};
use conformkit_suite::exact::{Map, Value};

use super::FormBuilder;
use super::constants::{in_all, in_any, listed_strings};
use crate::ir::{Form, Notes};
use crate::lower::expression::{Conjunction, Expression, nodes_in};

/// Finds the keys that a schema allows. As for constants, a list is a map from each key's canonical
/// text, and `None` means that the keys are not listed.
struct KeyLister<'a> {
    graph: &'a Graph,
    cache: HashMap<NodeId, Option<Map>>,
}

impl KeyLister<'_> {
    fn of_node(&mut self, id: NodeId) -> Option<Map> {
        if let Some(list) = self.cache.get(&id) {
            return list.clone();
        }
        // A reference that comes back to this node limits nothing.
        self.cache.insert(id, None);

        let node = &self.graph[id];
        let mut lists = vec![self.of_all(node.all.iter().copied())];
        if !node.types.meets(Types::OBJECT) {
            lists.push(Some(Map::default()));
        }
        if let Some(names) = node.property_names {
            lists.push(listed_strings(self.graph, names));
        }
        for choice in &node.choices {
            lists.push(in_any(choice.branches.iter().map(|branch| self.of_node(*branch))));
        }

        let list = in_all(lists);
        self.cache.insert(id, list.clone());
        list
    }

    fn of_all(&mut self, nodes: impl Iterator<Item = NodeId>) -> Option<Map> {
        in_all(nodes.map(|node| self.of_node(node)))
    }
}

/// Every key that an object which satisfies `expression` can have, if they can be listed.
pub(super) fn listed_keys(graph: &Graph, expression: &Expression) -> Option<Vec<String>> {
    let mut lister = KeyLister { graph, cache: HashMap::new() };
    let list = in_any(expression.iter().map(|nodes| lister.of_all(nodes.iter().copied())))?;
    Some(list.values().filter_map(Value::as_str).map(str::to_owned).collect())
}

impl FormBuilder<'_> {
    /// The form of the `keys` that `expression` lists. It is the name of a definition, if a
    /// `propertyNames` refers to one that has just those strings.
    pub(super) fn form_of_keys(&mut self, expression: &Expression, keys: &[String]) -> Form {
        for id in nodes_in(expression) {
            if let Some(names) = self.schemas.graph[id].property_names
                && let Some(target) = self.schemas.resolve(names)
                && let Some(definition) = self.definitions.get(&target).copied()
                && self.allows_just(target, keys)
            {
                return Form::Named(definition);
            }
        }

        let constant = |key: &String| Form::Constant(key.as_str().into(), Notes::default());
        let constants = Form::Either(keys.iter().map(constant).collect());
        Form::either([constants])
    }

    /// Whether the values of the node `id` are these `keys`, and no others.
    fn allows_just(&mut self, id: NodeId, keys: &[String]) -> bool {
        let Some(strings) = listed_strings(&self.schemas.graph, id) else { return false };
        let has_the_keys = strings.values().filter_map(Value::as_str).eq(keys);
        has_the_keys && self.schemas.summary_of_node(id).types == Types::STRING
    }

    /// `expression`, normalized unless that would lose a list of keys. Rust has no use for
    /// `propertyNames`, so normalizing passes over a node that has nothing else of its own.
    pub(super) fn normalized(&mut self, expression: Expression) -> Expression {
        if nodes_in(&expression).all(|id| self.skipped_key_list(id).is_none()) {
            return self.schemas.normalized(expression);
        }

        let resolve = |id: &NodeId| self.skipped_key_list(*id).or(self.schemas.resolve(*id));
        let resolve_all = |nodes: &Conjunction| nodes.iter().filter_map(resolve).collect();
        expression.iter().map(resolve_all).collect()
    }

    /// The first node that lists keys, among those that resolving `id` passes over.
    fn skipped_key_list(&self, mut id: NodeId) -> Option<NodeId> {
        let graph = &self.schemas.graph;
        let target = self.schemas.resolve(id);
        let mut seen = Conjunction::new();
        while Some(id) != target && seen.insert(id) {
            if let Some(names) = graph[id].property_names
                && listed_strings(graph, names).is_some()
            {
                return Some(id);
            }
            id = *graph[id].all.first()?;
        }
        None
    }
}
