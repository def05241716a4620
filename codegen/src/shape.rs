//! Reduces schemas to shapes: Rust types that can hold every valid document without loss.
//!
//! A shape may admit more than its schema does, never less. Validity is decided at run time, by
//! the schema itself.

mod alternatives;
mod naming;
mod objects;
mod shaper;
mod summary;
mod unions;

use std::collections::BTreeSet;

use conformkit_suite::schemas::NodeId;
pub(crate) use shaper::Shaper;
pub(crate) use unions::{Arm, Fact};

/// Nodes that all apply.
pub(crate) type Conjunction = BTreeSet<NodeId>;
/// Conjunctions of which at least one applies.
pub(crate) type Expression = BTreeSet<Conjunction>;

pub(crate) fn just(node: NodeId) -> Expression {
    Expression::from([Conjunction::from([node])])
}

/// An index into the named types.
pub(crate) type TypeId = usize;
/// An index into the modules.
pub(crate) type ModuleId = usize;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Any,
    Never,
    Null,
    Bool,
    I64,
    U64,
    I128,
    Number,
    String,
    Bytes,
    Nullable(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>),
    Tuple(Vec<Shape>),
    Named(TypeId),
}

impl Shape {
    pub(crate) fn holds_any(&self) -> bool {
        match self {
            Self::Any => true,
            Self::Nullable(inner) | Self::List(inner) | Self::Map(inner) => inner.holds_any(),
            Self::Tuple(items) => items.iter().any(Self::holds_any),
            _ => false,
        }
    }
}

pub(crate) struct NamedType {
    pub module: ModuleId,
    /// Empty until all types are known.
    pub name: String,
    /// The subschema that it stands for, if it is exactly one.
    pub node: Option<NodeId>,
    pub hint: Hint,
    pub description: Option<String>,
    pub definition: Definition,
}

/// Where a type is used, which names it when its schema does not.
#[derive(Clone, Debug)]
pub(crate) struct Hint {
    pub module: ModuleId,
    pub parent: Option<TypeId>,
    pub suffix: String,
}

pub(crate) enum Definition {
    Struct {
        fields: Vec<Field>,
        rest: Option<Shape>,
    },
    /// Each string, with its description.
    Strings(Vec<(String, Option<String>)>),
    Union(Vec<Variant>, Vec<Arm>),
    Newtype(Shape),
}

pub(crate) struct Field {
    pub member: String,
    pub shape: Shape,
    pub is_required: bool,
    pub description: Option<String>,
    /// A subschema that declares it.
    pub node: Option<NodeId>,
}

pub(crate) struct Variant {
    pub name: String,
    pub shape: Shape,
    pub description: Option<String>,
}
