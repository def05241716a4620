//! Types while they are being worked out. `freeze` turns them into the IR.

use std::collections::BTreeSet;

use conformkit_schemas::{NodeId, Types};

use crate::ir::{Body, ModuleId, Role, TypeId};

/// Nodes that all apply.
pub(super) type Conjunction = BTreeSet<NodeId>;
/// Conjunctions of which at least one applies.
pub(super) type Expression = BTreeSet<Conjunction>;

pub(super) fn just(node: NodeId) -> Expression {
    Expression::from([Conjunction::from([node])])
}

pub(super) fn only_node(expression: &Expression) -> Option<NodeId> {
    let nodes = expression.first().filter(|nodes| expression.len() == 1 && nodes.len() == 1)?;
    nodes.first().copied()
}

pub(super) struct Draft {
    /// The inputs of a suite are in one more module, after those of the schemas.
    pub module: ModuleId,
    /// Empty until all types are known, unless it is a root or an input.
    pub name: String,
    pub role: Role,
    /// The subschema that it stands for, if it is exactly one.
    pub node: Option<NodeId>,
    /// What it was made from; empty for the newtype of a root or a definition, and for the struct
    /// of a variant.
    pub expression: Expression,
    /// The one JSON type of `expression` that a union or a newtype stands for, if not all.
    pub kind: Option<Types>,
    pub hint: Hint,
    pub body: Body,
}

/// Where a type is used, which names it when its schema does not.
#[derive(Clone, Debug)]
pub(super) struct Hint {
    pub module: ModuleId,
    pub parent: Option<TypeId>,
    /// A word for its place in the parent, such as the name of a field; or empty.
    pub word: String,
    /// What follows the word, and would say nothing without one, such as `Item`.
    pub ending: String,
}

impl Hint {
    pub(super) fn within(module: ModuleId, parent: TypeId, word: &str, ending: &str) -> Self {
        Self { module, parent: Some(parent), word: word.to_owned(), ending: ending.to_owned() }
    }

    pub(super) fn followed_by(&self, ending: &str) -> Self {
        Self { ending: format!("{}{ending}", self.ending), ..self.clone() }
    }

    /// The hint for the items of a list or the values of a map. `ending` serves if its word is no plural.
    pub(super) fn one_of_many(&self, ending: &str) -> Self {
        if self.ending.is_empty() && !self.word.is_empty() {
            return Self { word: crate::identifiers::singular(&self.word, ending), ..self.clone() };
        }
        self.followed_by(ending)
    }
}
