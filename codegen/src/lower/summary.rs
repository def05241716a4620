//! What a subschema says about a value without looking inside it: its JSON types, the values that
//! it lists, and its bounds.

use conformkit_schemas::{Graph, Node, Types};
use conformkit_suite::exact::{Map, Value};

/// The outside of a value, as far as some subschemas limit it. The default allows everything.
///
/// Each set of values is a map from a value's canonical text, so that `1.0` and `1` are one entry.
#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    pub types: Types,
    /// Every possible value, if they are listed.
    pub values: Option<Map>,
    /// Every possible string, if they are listed. Values of other types may still be unlimited.
    pub strings: Option<Map>,
    /// The values that a `not` rules out.
    pub excluded: Map,
    /// The inclusive lower bound on integers.
    pub minimum: Option<i128>,
    /// The inclusive upper bound on integers.
    pub maximum: Option<i128>,
}

/// `values` by their canonical text.
pub(super) fn value_set<'a>(values: impl IntoIterator<Item = &'a Value>) -> Map {
    values.into_iter().map(|value| (value.canonical(), value.clone())).collect()
}

/// The values in both sets, where `None` is the set of all values.
fn intersection(left: Option<Map>, right: Option<&Map>) -> Option<Map> {
    let Some(mut left) = left else { return right.cloned() };
    if let Some(right) = right {
        left.retain(|text, _| right.contains_key(text));
    }
    Some(left)
}

/// The values in either set, where `None` is the set of all values.
fn union(left: Option<Map>, right: Option<&Map>) -> Option<Map> {
    let mut left = left?;
    left.extend(right?.clone());
    Some(left)
}

impl Summary {
    /// The summary that allows no value.
    pub(super) fn nothing() -> Self {
        Self { types: Types::NONE, ..Self::default() }.settled()
    }

    /// What the keywords of `node` say, leaving aside its references, `allOf` and choices.
    pub(super) fn of_keywords(graph: &Graph, node: &Node) -> Self {
        // A bound that is exclusive, or has a fraction, is rounded outwards: wider is always safe.
        let bound = |keywords: [&str; 2], round: fn(f64) -> f64| {
            let number = keywords.iter().find_map(|keyword| node.number(keyword))?;
            Some(number.as_integer().unwrap_or(round(number.as_f64()) as i128))
        };
        let mut summary = Self {
            types: node.types,
            values: node.values.as_ref().map(value_set),
            minimum: bound(["minimum", "exclusiveMinimum"], f64::floor),
            maximum: bound(["maximum", "exclusiveMaximum"], f64::ceil),
            ..Self::default()
        };
        if let Some(not) = node.not {
            summary.exclude(&graph[not]);
        }
        summary
    }

    /// Rules out what `negated`, the schema of a `not`, allows, if it only lists types or values.
    fn exclude(&mut self, negated: &Node) {
        if negated.has_only(&["type"]) {
            let mut ruled_out = negated.types;
            // Draft 4 does not count 1.0 as an integer, so "not an integer" rules out no number.
            if !ruled_out.meets(Types::FRACTION) {
                ruled_out = ruled_out.without(Types::INTEGER);
            }
            self.types = self.types.without(ruled_out);
        } else if negated.has_only(&["const"]) || negated.has_only(&["enum"]) {
            self.excluded = value_set(negated.values.iter().flatten());
        }
    }

    /// Makes the fields agree with each other: the listed values with the types, and so on.
    pub(super) fn settled(mut self) -> Self {
        // Null and the booleans are few enough to list.
        if self.values.is_none() && self.types.without(Types::NULL | Types::BOOLEAN) == Types::NONE
        {
            self.values = Some(value_set(&[Value::Null, true.into(), false.into()]));
        }

        if let Some(values) = &mut self.values {
            values.retain(|text, value| {
                self.types.meets(Types::of(value)) && !self.excluded.contains_key(text)
            });
            self.types = Types::of_all(values.values());
            self.strings =
                Some(value_set(values.values().filter(|value| value.as_str().is_some())));

            let numbers = values.values().filter_map(Value::as_number);
            let integers =
                numbers.map(|number| number.as_integer().unwrap_or(number.as_f64() as i128));
            self.minimum = integers.clone().min();
            self.maximum = integers.max();
        }

        if !self.types.meets(Types::STRING) || self.strings.as_ref().is_some_and(Map::is_empty) {
            self.types = self.types.without(Types::STRING);
            self.strings = Some(Map::default());
        }
        self
    }

    /// What fits both summaries. The result is not [settled](Self::settled), which is costly, so
    /// that a caller can combine many summaries and settle once.
    pub(super) fn and(mut self, other: &Self) -> Self {
        self.excluded.extend(other.excluded.clone());
        Self {
            types: self.types & other.types,
            values: intersection(self.values, other.values.as_ref()),
            strings: intersection(self.strings, other.strings.as_ref()),
            excluded: self.excluded,
            minimum: self.minimum.max(other.minimum),
            maximum: self.maximum.into_iter().chain(other.maximum).min(),
        }
    }

    /// What fits either summary.
    pub(super) fn or(self, other: &Self) -> Self {
        // The bounds of a summary that allows no integer mean nothing.
        let (minimum, maximum) = if !self.types.meets(Types::INTEGER) {
            (other.minimum, other.maximum)
        } else if !other.types.meets(Types::INTEGER) {
            (self.minimum, self.maximum)
        } else {
            let maximum = match (self.maximum, other.maximum) {
                (Some(left), Some(right)) => Some(left.max(right)),
                _ => None,
            };
            (self.minimum.min(other.minimum), maximum)
        };

        Self {
            types: self.types | other.types,
            values: union(self.values, other.values.as_ref()),
            strings: union(self.strings, other.strings.as_ref()),
            excluded: Map::default(),
            minimum,
            maximum,
        }
    }

    /// Whether no value is allowed.
    pub(super) fn is_never(&self) -> bool {
        self.types == Types::NONE
    }

    /// The names of the JSON types that are possible. An integer counts as a number.
    pub(super) fn type_names(&self) -> Vec<&'static str> {
        Types::NAMED
            .iter()
            .filter(|(_, types)| self.types.meets(*types))
            .map(|(name, _)| *name)
            .collect()
    }

    /// Whether no value fits both summaries, in a way that a [`crate::ir::Fact`] can test.
    pub(super) fn is_disjoint_from(&self, other: &Self) -> bool {
        let share_a_type = Types::NAMED
            .iter()
            .any(|(_, types)| self.types.meets(*types) && other.types.meets(*types));
        !share_a_type || self.rules_out_values_of(other) || other.rules_out_values_of(self)
    }

    /// Whether `other` lists its values, and this summary allows none of them.
    fn rules_out_values_of(&self, other: &Self) -> bool {
        let Some(listed) = &other.values else { return false };
        listed.iter().all(|(text, value)| match &self.values {
            Some(values) => !values.contains_key(text),
            None => {
                self.excluded.contains_key(text)
                    || !self.types.meets(Types::named(value.type_name()))
            }
        })
    }
}
