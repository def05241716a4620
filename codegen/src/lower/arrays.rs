//! The shapes of arrays: lists, tuples, and enums of those.

use conformkit_schemas::{NodeId, Types};

use super::alternatives::Alternative;
use super::draft::{Conjunction, Expression, Hint};
use super::shaper::{Shaper, Unfilled};
use crate::ir::{Shape, TypeId};

pub(super) const TUPLE_LENGTHS: std::ops::RangeInclusive<usize> = 2..=6;

impl Shaper {
    pub(super) fn array(
        &mut self,
        expression: &Expression,
        node: Option<NodeId>,
        hint: &Hint,
    ) -> Shape {
        let alternatives = self.alternatives(expression, Types::ARRAY);
        if alternatives.len() > 1
            && alternatives.iter().any(|it| self.tuple_length(&it.nodes).is_some())
        {
            let (groups, arms) = self.group(alternatives.clone(), Types::ARRAY, hint.module);
            if groups.len() > 1 {
                // Its variants are worked out later, so that one which holds it again finds it.
                let id = self.add_union(expression, Some(Types::ARRAY), node, hint);
                self.unfilled.push_back((id, Unfilled::Arrays(groups, arms)));
                return Shape::Named(id);
            }
        }
        self.sequence(&alternatives, hint)
    }

    pub(super) fn array_variant(
        &mut self,
        union: TypeId,
        name: &str,
        alternatives: &[Alternative],
    ) -> Shape {
        self.sequence(alternatives, &Hint::within(self.types[union].module, union, name, ""))
    }

    /// How many items an array has at least, and at most.
    pub(super) fn lengths(&mut self, nodes: &Conjunction) -> (usize, usize) {
        let graph = &self.graph;
        let bounds = |keyword| {
            let numbers = nodes.iter().filter_map(move |node| graph[*node].number(keyword));
            numbers.map(|number| number.as_f64() as usize)
        };
        let (least, most) = (bounds("minItems").max(), bounds("maxItems").min());
        let (first, rest) = self.items(nodes);
        let end = self.summary_of_all(&rest).is_never().then_some(first.len());
        (least.unwrap_or(0), most.into_iter().chain(end).min().unwrap_or(usize::MAX))
    }

    pub(super) fn tuple_length(&mut self, nodes: &Conjunction) -> Option<usize> {
        let (length, (least, most)) = (self.items(nodes).0.len(), self.lengths(nodes));
        (TUPLE_LENGTHS.contains(&length) && least >= length && most <= length).then_some(length)
    }

    /// A tuple if all of `alternatives` are tuples of one length, and otherwise a list.
    fn sequence(&mut self, alternatives: &[Alternative], hint: &Hint) -> Shape {
        let items = Vec::from_iter(alternatives.iter().map(|it| self.items(&it.nodes)));
        let mut lengths =
            Vec::from_iter(alternatives.iter().map(|it| self.tuple_length(&it.nodes)));
        lengths.dedup();
        if let [Some(length)] = lengths[..] {
            let shape = |index: usize| {
                let item = items.iter().map(|(first, _)| first[index].clone()).collect();
                self.shape(item, &hint.followed_by(&format!("Item{index}")))
            };
            return Shape::Tuple((0..length).map(shape).collect());
        }
        let any_item = items.into_iter().flat_map(|(first, rest)| first.into_iter().chain([rest]));
        Shape::List(Box::new(self.shape(any_item.collect(), &hint.one_of_many("Item"))))
    }
}
