//! Splits an `if`/`then`/`else` on the members of an object into cases that exclude each other,
//! so that each case can become a variant.

use conformkit_schemas::{Condition, Graph, Node, NodeId, Types};

use super::expression::Conjunction;
use super::members;
use super::schema_set::SchemaSet;

/// Whether splitting `condition` is worth the variants. It is if `then` or `else` gives a type to
/// a member that would be any value, or an object without fields, under `unconditional` alone.
pub(super) fn adds_types(
    schemas: &mut SchemaSet,
    condition: Condition,
    unconditional: &Conjunction,
) -> bool {
    let outcomes = condition.then.into_iter().chain(condition.otherwise);
    let outcomes = schemas.graph.reachable(outcomes, Node::in_place);
    let properties: Vec<(String, NodeId)> =
        outcomes.iter().flat_map(|node| schemas.graph[*node].properties.clone()).collect();

    properties.into_iter().any(|(name, narrowed)| {
        let before = members::named(schemas, unconditional, &name);
        let gains_fields = has_fields(&schemas.graph, [narrowed])
            && !has_fields(&schemas.graph, before.iter().copied());
        if gains_fields {
            return true;
        }

        let was_any_value = schemas.summary_of_all(&before).types == Types::ALL;
        was_any_value
            && ![Types::ALL, Types::NONE].contains(&schemas.summary_of_node(narrowed).types)
    })
}

/// Whether `nodes`, or any subschema that may apply with them, declare a property.
fn has_fields(graph: &Graph, nodes: impl IntoIterator<Item = NodeId>) -> bool {
    graph.reachable(nodes, Node::in_place).iter().any(|node| !graph[*node].properties.is_empty())
}

/// The cases of `condition`, each as the nodes that apply in it: the test holds, or it fails at
/// its first member, or at its second, and so on.
///
/// `None` unless the test only asks whether members are present and whether they are constants.
pub(super) fn cases(schemas: &mut SchemaSet, condition: Condition) -> Option<Vec<Vec<NodeId>>> {
    let test = schemas.graph[condition.test].clone();
    let is_simple = test.has_only(&["properties", "required", "type"])
        && test.types.meets(Types::OBJECT)
        && test.properties.values().all(|node| only_lists_values(&schemas.graph[*node]));
    if !is_simple {
        return None;
    }

    let when_test_holds = [condition.test].into_iter().chain(condition.then).collect();
    let mut cases = vec![when_test_holds];

    // `else`, and the parts of the test that have held before the part that fails.
    let mut so_far: Vec<NodeId> = condition.otherwise.into_iter().collect();
    for name in tested_members(&schemas.graph, &test) {
        let is_required = test.required.contains(name);
        let constant = test.properties.get(name).copied();

        if is_required {
            let is_absent = schemas.without_member(name);
            cases.push([so_far.as_slice(), &[is_absent]].concat());
        }
        if let Some(constant) = constant {
            let other_value = schemas.other_than(constant);
            let has_other_value = schemas.with_member(name, Some(other_value), true);
            cases.push([so_far.as_slice(), &[has_other_value]].concat());
        }
        so_far.push(schemas.with_member(name, constant, is_required));
    }
    Some(cases)
}

/// Whether a value satisfies `node` exactly when it is among the node's `const` or `enum`.
fn only_lists_values(node: &Node) -> bool {
    let Some(values) = &node.values else { return false };
    if node.has_only(&["const"]) || node.has_only(&["enum"]) {
        return true;
    }

    // Drafts disagree on whether 1.0 is an integer, so `type` may rule out a listed number.
    let type_adds_nothing = values
        .iter()
        .all(|value| value.as_number().is_none() && node.types.meets(Types::of(value)));
    type_adds_nothing && (node.has_only(&["const", "type"]) || node.has_only(&["enum", "type"]))
}

/// The members that `test` asks about. Those that it compares with strings come first, as
/// strings make the best names for variants.
fn tested_members<'a>(graph: &Graph, test: &'a Node) -> Vec<&'a String> {
    let is_compared_with_strings = |name: &String| {
        test.properties.get(name).is_some_and(|node| {
            graph[*node].values.iter().flatten().all(|value| value.as_str().is_some())
        })
    };
    let mut names: Vec<&String> = test.required.iter().chain(test.properties.keys()).collect();
    names.sort_by_key(|name| (!is_compared_with_strings(name), *name));
    names.dedup();
    names
}
