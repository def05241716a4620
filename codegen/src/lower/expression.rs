//! Expressions over subschemas, which are the things that get a type.
//!
//! One value is often described by several subschemas. A member that two parts of an `allOf`
//! declare must satisfy both, and a member that two branches of an `anyOf` declare must satisfy
//! either. An expression writes that down as an "any of" over "all of".

use std::collections::BTreeSet;

use conformkit_schemas::NodeId;

/// Nodes that all apply to a value. An empty conjunction allows every value.
pub(super) type Conjunction = BTreeSet<NodeId>;

/// Conjunctions of which at least one applies to a value. An empty expression allows no value.
pub(super) type Expression = BTreeSet<Conjunction>;

/// The expression that allows every value.
pub(super) fn anything() -> Expression {
    Expression::from([Conjunction::new()])
}

/// The expression that allows what `node` allows.
pub(super) fn just(node: NodeId) -> Expression {
    Expression::from([Conjunction::from([node])])
}

/// The node of an expression that consists of exactly one.
pub(super) fn only_node(expression: &Expression) -> Option<NodeId> {
    let nodes = expression.first()?;
    if expression.len() == 1 && nodes.len() == 1 { nodes.first().copied() } else { None }
}

/// Every node that `expression` mentions.
pub(super) fn nodes_in(expression: &Expression) -> impl Iterator<Item = NodeId> + Clone {
    expression.iter().flatten().copied()
}
