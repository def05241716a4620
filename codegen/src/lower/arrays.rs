//! Decides whether an array is a list, a tuple, or a union of those.

use conformkit_schemas::Types;

use super::alternatives::Alternative;
use super::expression::Expression;
use super::items::{Items, tuple_length};
use super::schema_set::SchemaSet;
use super::unions::{self, UnionPlan};
use crate::ir::ModuleId;

/// An array that is no union, with the expressions for its items.
pub(super) enum Sequence {
    List(Expression),
    Tuple(Vec<Expression>),
}

/// The union that `alternatives` call for, if any. Only a tuple is worth a variant: several lists
/// become one list that takes the items of all.
pub(super) fn union_plan(
    schemas: &mut SchemaSet,
    alternatives: &[Alternative],
    module: ModuleId,
) -> Option<UnionPlan> {
    let is_tuple = |alternative: &Alternative| tuple_length(schemas, &alternative.nodes).is_some();
    if alternatives.len() < 2 || !alternatives.iter().any(is_tuple) {
        return None;
    }
    let plan = unions::plan(schemas, alternatives.to_vec(), Types::ARRAY, module);
    (plan.variants.len() > 1).then_some(plan)
}

/// A tuple if all of `alternatives` are tuples of one length, and otherwise a list.
pub(super) fn sequence(schemas: &mut SchemaSet, alternatives: &[Alternative]) -> Sequence {
    let mut items = Vec::new();
    let mut lengths = Vec::new();
    for alternative in alternatives {
        items.push(Items::of(schemas, &alternative.nodes));
        lengths.push(tuple_length(schemas, &alternative.nodes));
    }

    lengths.dedup();
    if let [Some(length)] = lengths[..] {
        let item = |index: usize| items.iter().map(|items| items.prefix[index].clone()).collect();
        return Sequence::Tuple((0..length).map(item).collect());
    }
    Sequence::List(items.into_iter().flat_map(Items::into_all).collect())
}
