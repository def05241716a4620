//! What a conjunction of subschemas says about the members of an object.

use std::collections::BTreeSet;

use conformkit_schemas::{Graph, NodeId};

use super::expression::{Conjunction, Expression, anything};
use super::keywords::sole_requirement;
use super::schema_set::SchemaSet;

/// The patterns of several subschemas multiply. Those that would make an expression longer than
/// this are ignored, which only makes the type wider.
const MAX_CONJUNCTIONS: usize = 1024;

/// The members that `nodes` require.
pub(super) fn required(schemas: &SchemaSet, nodes: &Conjunction) -> BTreeSet<String> {
    nodes.iter().flat_map(|node| schemas.graph[*node].required.iter().cloned()).collect()
}

/// The members that `nodes` name, as properties or as required.
pub(super) fn declared(schemas: &SchemaSet, nodes: &Conjunction) -> BTreeSet<String> {
    let nodes = nodes.iter().map(|node| &schemas.graph[*node]);
    nodes.flat_map(|node| node.properties.keys().chain(&node.required)).cloned().collect()
}

/// The members that `nodes` forbid with `not: {required: [name]}`, or with a `not` around an
/// `anyOf` of such schemas.
pub(super) fn forbidden(schemas: &SchemaSet, nodes: &Conjunction) -> Vec<String> {
    let graph = &schemas.graph;
    let mut names = Vec::new();
    for not in nodes.iter().filter_map(|id| graph[*id].not) {
        let negated = &graph[not];
        if negated.has_only(&["anyOf"]) {
            for branch in negated.choices.iter().flat_map(|choice| &choice.branches) {
                names.extend(sole_requirement(&graph[*branch]).cloned());
            }
        }
        names.extend(sole_requirement(negated).cloned());
    }
    names
}

/// The subschemas that apply to the member `name` of an object that satisfies `nodes`.
pub(super) fn named(schemas: &SchemaSet, nodes: &Conjunction, name: &str) -> Conjunction {
    let graph = &schemas.graph;
    let mut applying = Conjunction::new();
    for id in nodes {
        applying.extend(graph.member(*id, name));
        if let Some(unevaluated) = Unevaluated::of(graph, *id)
            && unevaluated.evaluators.iter().all(|node| graph.member(*node, name).is_empty())
        {
            applying.insert(unevaluated.schema);
        }
    }
    if forbidden(schemas, nodes).iter().any(|forbidden| forbidden == name) {
        applying.insert(schemas.never);
    }
    applying
}

/// The expression for the members that no property of `nodes` names.
pub(super) fn undeclared(schemas: &SchemaSet, nodes: &Conjunction) -> Expression {
    let mut expression = anything();
    for id in nodes {
        let patterns = &schemas.graph[*id].patterns;
        let for_every_name: Vec<NodeId> = patterns
            .iter()
            .filter(|(pattern, _)| Graph::matches_everything(pattern))
            .map(|(_, schema)| *schema)
            .collect();
        if !for_every_name.is_empty() {
            expression = with_all_of(&expression, &for_every_name);
            continue;
        }

        // Without a fallback, a member that matches no pattern may be anything.
        let Some(fallback) = fallback(&schemas.graph, nodes, *id) else { continue };
        let options: Vec<NodeId> =
            patterns.iter().map(|(_, schema)| *schema).chain([fallback]).collect();
        if expression.len() * options.len() <= MAX_CONJUNCTIONS {
            expression = with_any_of(&expression, &options);
        }
    }
    expression
}

/// What satisfies `expression` and all of `added`.
fn with_all_of(expression: &Expression, added: &[NodeId]) -> Expression {
    expression.iter().map(|nodes| nodes.iter().chain(added).copied().collect()).collect()
}

/// What satisfies `expression` and at least one of `options`.
fn with_any_of(expression: &Expression, options: &[NodeId]) -> Expression {
    options.iter().flat_map(|option| with_all_of(expression, &[*option])).collect()
}

/// The schema that the node `id`, one of `nodes`, is sure to apply to a member that has no field
/// and matches none of its patterns.
fn fallback(graph: &Graph, nodes: &Conjunction, id: NodeId) -> Option<NodeId> {
    if let Some(additional) = graph[id].additional {
        return Some(additional);
    }

    let unevaluated = Unevaluated::of(graph, id)?;
    // A property of a subschema that only may apply has no field. So it ends up among the
    // undeclared members, though `unevaluatedProperties` does not apply to it.
    let evaluates_only_fields = |evaluator: &NodeId| {
        let node = &graph[*evaluator];
        node.additional.is_none()
            && (*evaluator == id || node.patterns.is_empty())
            && (nodes.contains(evaluator) || node.properties.is_empty())
    };
    unevaluated.evaluators.iter().all(evaluates_only_fields).then_some(unevaluated.schema)
}

/// The `unevaluatedProperties` of a node.
struct Unevaluated {
    schema: NodeId,
    /// Every node that might evaluate a member, so that `schema` does not apply to that member.
    evaluators: Conjunction,
}

impl Unevaluated {
    /// `None` if the node `id` lacks the keyword, or if a subschema within it has the keyword too
    /// and so may evaluate every member.
    fn of(graph: &Graph, id: NodeId) -> Option<Self> {
        let schema = graph[id].unevaluated?;
        let evaluators = graph.evaluators(id);
        let is_alone =
            evaluators.iter().all(|node| *node == id || graph[*node].unevaluated.is_none());
        is_alone.then_some(Self { schema, evaluators })
    }
}
