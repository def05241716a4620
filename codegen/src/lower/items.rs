//! What a conjunction of subschemas says about the items of an array, and about its length.

use std::ops::RangeInclusive;

use super::expression::Conjunction;
use super::schema_set::SchemaSet;

/// An array of fixed length becomes a tuple only if it has this many items.
pub(super) const TUPLE_LENGTHS: RangeInclusive<usize> = 2..=6;

/// The subschemas that apply to the items of an array.
pub(super) struct Items {
    /// For each of the first items, by position.
    pub prefix: Vec<Conjunction>,
    /// For each item after those.
    pub rest: Conjunction,
}

impl Items {
    /// The items of an array that satisfies `nodes`.
    pub(super) fn of(schemas: &SchemaSet, nodes: &Conjunction) -> Self {
        let nodes = || nodes.iter().map(|node| &schemas.graph[*node]);
        let item = |index: usize| {
            nodes().filter_map(|node| node.prefix.get(index).copied().or(node.items)).collect()
        };

        let prefix_length = nodes().map(|node| node.prefix.len()).max().unwrap_or(0);
        let mut limits = nodes().filter_map(|node| node.number("maxItems"));
        let ends_with_prefix =
            prefix_length > 0 && limits.any(|limit| limit.as_f64() <= prefix_length as f64);

        let rest =
            if ends_with_prefix { Conjunction::from([schemas.never]) } else { item(prefix_length) };
        Self { prefix: (0..prefix_length).map(item).collect(), rest }
    }

    /// The subschemas of the item at `index`.
    pub(super) fn into_item(self, index: usize) -> Conjunction {
        self.prefix.into_iter().nth(index).unwrap_or(self.rest)
    }

    /// The subschemas of each item of the prefix, and then those of the rest.
    pub(super) fn into_all(self) -> impl Iterator<Item = Conjunction> {
        self.prefix.into_iter().chain([self.rest])
    }
}

/// The inclusive bounds on the length of an array.
pub(super) struct Length {
    pub min: usize,
    /// `usize::MAX` if there is no limit.
    pub max: usize,
}

impl Length {
    /// The length of an array that satisfies `nodes`.
    pub(super) fn of(schemas: &mut SchemaSet, nodes: &Conjunction) -> Self {
        let graph = &schemas.graph;
        let bounds = |keyword| {
            let numbers = nodes.iter().filter_map(move |node| graph[*node].number(keyword));
            numbers.map(|number| number.as_f64() as usize)
        };
        let min = bounds("minItems").max().unwrap_or(0);
        let mut max = bounds("maxItems").min().unwrap_or(usize::MAX);

        let items = Items::of(schemas, nodes);
        if schemas.summary_of_all(&items.rest).is_never() {
            max = max.min(items.prefix.len());
        }
        Self { min, max }
    }
}

/// The length of the tuple that `nodes` describe; `None` if they describe a list.
pub(super) fn tuple_length(schemas: &mut SchemaSet, nodes: &Conjunction) -> Option<usize> {
    let prefix_length = Items::of(schemas, nodes).prefix.len();
    let length = Length::of(schemas, nodes);
    let is_fixed = length.min >= prefix_length && length.max <= prefix_length;
    (is_fixed && TUPLE_LENGTHS.contains(&prefix_length)).then_some(prefix_length)
}
