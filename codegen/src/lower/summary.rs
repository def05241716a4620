//! What a subschema says about a value without looking inside it.

use conformkit_schemas::{Node, NodeId, Types};
use conformkit_suite::exact::{Map, Value};

use super::draft::{Conjunction, Expression};
use super::shaper::Shaper;

/// The default admits everything.
#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    pub types: Types,
    /// All values that are possible, by their canonical text.
    pub values: Option<Map>,
    /// All strings that are possible, even where other types are unlimited.
    pub strings: Option<Map>,
    /// Values that are not, likewise.
    pub excluded: Map,
    /// Bounds on integers.
    pub minimum: Option<i128>,
    pub maximum: Option<i128>,
}

fn by_text<'a>(values: impl IntoIterator<Item = &'a Value>) -> Map {
    values.into_iter().map(|value| (value.canonical(), value.clone())).collect()
}

fn common(left: Option<Map>, right: &Option<Map>) -> Option<Map> {
    let Some(mut left) = left else { return right.clone() };
    left.retain(|text, _| right.as_ref().is_none_or(|right| right.contains_key(text)));
    Some(left)
}

impl Summary {
    fn nothing() -> Self {
        Self { types: Types::NONE, ..Self::default() }.settled()
    }

    fn of_keywords(node: &Node) -> Self {
        // A bound that is exclusive, or has a fraction, is rounded outwards: wider is always safe.
        let bound = |keywords: [&str; 2], round: fn(f64) -> f64| {
            let number = keywords.iter().find_map(|keyword| node.number(keyword))?;
            Some(number.as_integer().unwrap_or(round(number.as_f64()) as i128))
        };
        Self {
            types: node.types,
            values: node.values.as_ref().map(by_text),
            minimum: bound(["minimum", "exclusiveMinimum"], f64::floor),
            maximum: bound(["maximum", "exclusiveMaximum"], f64::ceil),
            ..Self::default()
        }
    }

    /// Makes the parts agree with each other.
    fn settled(mut self) -> Self {
        if self.values.is_none() && self.types.without(Types::NULL | Types::BOOLEAN) == Types::NONE
        {
            self.values = Some(by_text(&[Value::Null, true.into(), false.into()]));
        }
        if let Some(values) = &mut self.values {
            values.retain(|text, value| {
                self.types.meets(Types::of(value)) && !self.excluded.contains_key(text)
            });
            self.types = Types::of_all(values.values());
            self.strings = Some(by_text(values.values().filter(|value| value.as_str().is_some())));
            let integers = values
                .values()
                .filter_map(Value::as_number)
                .map(|number| number.as_integer().unwrap_or(number.as_f64() as i128));
            (self.minimum, self.maximum) = (integers.clone().min(), integers.max());
        }
        if !self.types.meets(Types::STRING) || self.strings.as_ref().is_some_and(Map::is_empty) {
            self.types = self.types.without(Types::STRING);
            self.strings = Some(Map::default());
        }
        self
    }

    /// What fits both. It is not [settled](Self::settled), which is costly and can wait for the last.
    fn and(mut self, other: &Self) -> Self {
        self.excluded.extend(other.excluded.clone());
        Self {
            types: self.types & other.types,
            values: common(self.values, &other.values),
            strings: common(self.strings, &other.strings),
            excluded: self.excluded,
            minimum: self.minimum.max(other.minimum),
            maximum: self.maximum.into_iter().chain(other.maximum).min(),
        }
    }

    fn or(self, other: &Self) -> Self {
        let either = |left: Option<Map>, right: &Option<Map>| {
            left.zip(right.as_ref()).map(|(mut left, right)| {
                left.extend(right.clone());
                left
            })
        };
        let (minimum, maximum) =
            match (self.types.meets(Types::INTEGER), other.types.meets(Types::INTEGER)) {
                (true, true) => (
                    self.minimum.min(other.minimum),
                    self.maximum.zip(other.maximum).map(|(left, right)| left.max(right)),
                ),
                (true, false) => (self.minimum, self.maximum),
                (false, _) => (other.minimum, other.maximum),
            };
        let (values, strings) =
            (either(self.values, &other.values), either(self.strings, &other.strings));
        Self {
            types: self.types | other.types,
            values,
            strings,
            excluded: Map::default(),
            minimum,
            maximum,
        }
    }

    pub(super) fn is_never(&self) -> bool {
        self.types == Types::NONE
    }

    /// The names of the JSON types that are possible.
    pub(super) fn type_names(&self) -> Vec<&'static str> {
        Types::NAMED
            .iter()
            .filter(|(_, types)| self.types.meets(*types))
            .map(|(name, _)| *name)
            .collect()
    }

    /// Whether no value fits both, in a way that a [`crate::ir::Fact`] can test.
    pub(super) fn is_apart_from(&self, other: &Self) -> bool {
        let rules_out = |listed: &Self, other: &Self| {
            let is_out = |(text, value): (&String, &Value)| match &other.values {
                Some(values) => !values.contains_key(text),
                None => {
                    other.excluded.contains_key(text)
                        || !other.types.meets(Types::named(value.type_name()))
                }
            };
            listed.values.as_ref().is_some_and(|values| values.iter().all(is_out))
        };
        rules_out(self, other)
            || rules_out(other, self)
            || !Types::NAMED
                .iter()
                .any(|(_, types)| self.types.meets(*types) && other.types.meets(*types))
    }
}

impl Shaper {
    pub(super) fn summary_of_node(&mut self, id: NodeId) -> Summary {
        if let Some(known) = self.summaries.get(&id) {
            return known.clone();
        }
        // A reference that comes back here adds nothing.
        self.summaries.insert(id, Summary::default());
        let node = self.graph[id].clone();
        let mut summary = Summary::of_keywords(&node);
        if let Some(not) = node.not.map(|not| &self.graph[not]) {
            if not.has_only(&["type"]) {
                // Draft 4 does not count 1.0 as an integer, so "not an integer" rules out no number.
                let whole_numbers =
                    if not.types.meets(Types::FRACTION) { Types::NONE } else { Types::INTEGER };
                summary.types = summary.types.without(not.types.without(whole_numbers));
            } else if not.has_only(&["const"]) || not.has_only(&["enum"]) {
                summary.excluded = by_text(not.values.iter().flatten());
            }
        }
        summary = summary.and(&self.summary_of_all(&node.all.iter().copied().collect()));
        for choice in &node.choices {
            summary = summary.and(&self.summary(
                &choice.branches.iter().map(|branch| Conjunction::from([*branch])).collect(),
            ));
        }
        let summary = summary.settled();
        self.summaries.insert(id, summary.clone());
        summary
    }

    pub(super) fn summary_of_all(&mut self, nodes: &Conjunction) -> Summary {
        let summaries = nodes.iter().map(|node| self.summary_of_node(*node));
        summaries.reduce(|all, next| all.and(&next)).unwrap_or_default().settled()
    }

    pub(super) fn summary(&mut self, expression: &Expression) -> Summary {
        expression
            .iter()
            .fold(Summary::nothing(), |summary, nodes| summary.or(&self.summary_of_all(nodes)))
    }
}
