//! Makes random values from a schema. Most are valid, but only the validator can say which.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::mutations::numbers_at_limits;
use super::{below, patterns, pick};
use crate::{Graph, Node, NodeId, Types};
use conformkit_exact::{Map, Number, Value};

/// Past this depth, or this many values, only what is required is added.
const ROOMY_DEPTH: usize = 10;
const ROOMY_SIZE: usize = 200;
/// Past this depth, or this many values, null is given: a schema that requires itself has no end.
const MAX_DEPTH: usize = 32;
const MAX_SIZE: usize = 20_000;

/// How rarely any branch is taken, and not one that is being headed for. Those may have no valid
/// value, and the sampler must not be stuck with them.
const ANY_BRANCH_ONE_TIME_IN: usize = 4;

/// The chance, in percent, of adding a member or an item that is being headed for.
const WANTED_CHANCE: usize = 80;

/// A valid example of each `format`.
const FORMATS: [(&str, &str); 12] = [
    ("date", "2000-02-29"),
    ("date-time", "2000-02-29T23:59:59Z"),
    ("duration", "P1D"),
    ("email", "a@example.com"),
    ("hostname", "example.com"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("iri", "https://example.com/a"),
    ("json-pointer", "/a"),
    ("time", "23:59:59Z"),
    ("uri", "https://example.com/a"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
];

/// Makes one random value.
pub struct Sampler<'a> {
    graph: &'a Graph,
    random: &'a mut Rng,
    /// How likely an optional member or one more item is, in percent.
    fullness: usize,
    /// The subschemas to head for.
    wanted: Option<&'a BTreeSet<NodeId>>,
    /// How many values have been made so far, counting those within others.
    size: usize,
}

/// The value of a numeric `keyword` in each of the `nodes` that has it.
fn limits(nodes: &[&Node], keyword: &str) -> impl Iterator<Item = f64> {
    nodes.iter().filter_map(move |node| Some(node.number(keyword)?.as_f64()))
}

/// The same, for a keyword that limits a length.
fn length_limits(nodes: &[&Node], keyword: &str) -> impl Iterator<Item = usize> {
    limits(nodes, keyword).map(|limit| limit as usize)
}

/// Whether `node` says what a container of this type holds.
fn describes_contents(node: &Node, json_type: Types) -> bool {
    match json_type {
        Types::OBJECT => !node.properties.is_empty() || !node.required.is_empty(),
        Types::ARRAY => node.items.is_some() || !node.prefix.is_empty(),
        _ => false,
    }
}

/// `number`, written as an integer if it is one.
fn json_number(number: f64) -> Option<Number> {
    if number.fract() == 0.0 && number.abs() < 1e18 {
        Some((number as i128).into())
    } else {
        Number::from_f64(number)
    }
}

impl<'a> Sampler<'a> {
    /// With a `fullness` of 0, a value has only what it must; with 100, all that it may.
    pub fn new(graph: &'a Graph, random: &'a mut Rng, fullness: usize) -> Self {
        Self { graph, random, fullness, wanted: None, size: 0 }
    }

    /// Prefers the branches, members and items that are among `wanted`.
    pub(super) fn heading_for(self, wanted: &'a BTreeSet<NodeId>) -> Self {
        Self { wanted: Some(wanted), ..self }
    }

    /// A value to which all of `nodes` apply.
    pub fn value(mut self, nodes: impl IntoIterator<Item = NodeId>) -> Value {
        self.sample(nodes.into_iter().collect(), 0)
    }

    fn is_wanted(&self, id: &NodeId) -> bool {
        self.wanted.is_some_and(|wanted| wanted.contains(id))
    }

    /// Decides whether to add an optional member or item, to which `schemas` would apply.
    fn adds_optional(&mut self, schemas: &[NodeId], depth: usize) -> bool {
        let is_wanted = schemas.iter().any(|id| self.is_wanted(id));
        let chance = if is_wanted { WANTED_CHANCE } else { self.fullness };
        let is_possible = schemas.iter().all(|id| self.graph[*id].types != Types::NONE);
        is_possible
            && depth < ROOMY_DEPTH
            && self.size < ROOMY_SIZE
            && below(self.random, 100) < chance
    }

    /// The subschemas that a value is to satisfy: the `pending` ones, all that come with them, and
    /// one random branch of each choice and each condition.
    fn choose_subschemas(&mut self, mut pending: Vec<NodeId>) -> Vec<NodeId> {
        let mut chosen = Vec::new();
        while let Some(id) = pending.pop() {
            if chosen.contains(&id) {
                continue;
            }
            chosen.push(id);
            let node = &self.graph[id];
            pending.extend(&node.all);

            for choice in &node.choices {
                let mut wanted = choice.branches.clone();
                wanted.retain(|branch| self.is_wanted(branch));
                let takes_any =
                    wanted.is_empty() || below(self.random, ANY_BRANCH_ONE_TIME_IN) == 0;
                pending
                    .extend(pick(self.random, if takes_any { &choice.branches } else { &wanted }));
            }

            if let Some(condition) = node.condition {
                // Conditions often exclude each other, so the more subschemas are chosen already,
                // the less often one is met.
                let is_wanted = condition.then.is_some_and(|then| self.is_wanted(&then));
                let met_one_time_in = if is_wanted { 2 } else { chosen.len() + 1 };
                if below(self.random, met_one_time_in) == 0 {
                    pending.extend(condition.then);
                    pending.push(condition.test);
                } else {
                    pending.extend(condition.otherwise);
                }
            }
        }
        chosen
    }

    /// A value for `schemas`, which lies `depth` levels within the whole value.
    fn sample(&mut self, schemas: Vec<NodeId>, depth: usize) -> Value {
        self.size += 1;
        if depth > MAX_DEPTH || self.size > MAX_SIZE {
            return Value::Null;
        }
        let ids = self.choose_subschemas(schemas);
        let nodes: Vec<&Node> = ids.iter().map(|id| &self.graph[*id]).collect();

        let enums = nodes.iter().filter_map(|node| node.values.as_ref());
        if let Some(shortest_enum) = enums.min_by_key(|values| values.len()) {
            return pick(self.random, shortest_enum).cloned().unwrap_or_default();
        }

        let allowed = nodes.iter().fold(Types::ALL, |types, node| types & node.types);
        match self.choose_type(&nodes, allowed) {
            Some(Types::BOOLEAN) => self.random.bool().into(),
            Some(Types::NUMBER) => self.number(&nodes, allowed.meets(Types::FRACTION)),
            Some(Types::STRING) => self.string(&nodes).into(),
            Some(Types::ARRAY) => self.array(&nodes, depth),
            Some(Types::OBJECT) => self.object(&ids, &nodes, depth),
            _ => Value::Null,
        }
    }

    /// One of the `allowed` types. A schema that has `properties` or `items` and no `type` is taken
    /// to mean an object or a list.
    fn choose_type(&mut self, nodes: &[&Node], allowed: Types) -> Option<Types> {
        let all_types = Types::NAMED.iter().map(|(_, json_type)| *json_type);
        let mut options: Vec<Types> =
            all_types.filter(|json_type| allowed.meets(*json_type)).collect();

        let is_described =
            |json_type: &Types| nodes.iter().any(|node| describes_contents(node, *json_type));
        if allowed == Types::ALL && options.iter().any(is_described) {
            options.retain(is_described);
        }
        pick(self.random, &options).copied()
    }

    /// A number within the limits: near zero, in the middle of the range, or at one of its ends.
    fn number(&mut self, nodes: &[&Node], may_be_a_fraction: bool) -> Value {
        let minimums = limits(nodes, "minimum").chain(limits(nodes, "exclusiveMinimum"));
        let maximums = limits(nodes, "maximum").chain(limits(nodes, "exclusiveMaximum"));
        let least = minimums.fold(f64::MIN, f64::max);
        let most = maximums.fold(f64::MAX, f64::min);
        let default_step = if may_be_a_fraction { 0.5 } else { 1.0 };
        let step = limits(nodes, "multipleOf").next().unwrap_or(default_step);

        let steps_from_zero = (0_f64.max(least).min(most) / step).ceil();
        let near_zero = (-2..6).map(|offset| (steps_from_zero + f64::from(offset)) * step);
        let middle = least / 2.0 + most / 2.0;
        let mut options: Vec<Value> =
            near_zero.chain([middle]).filter_map(json_number).map(Value::Number).collect();
        options.extend(nodes.iter().flat_map(|node| numbers_at_limits(node)));

        let is_allowed = |number: &Number| {
            (least..=most).contains(&number.as_f64()) && (may_be_a_fraction || number.is_integer())
        };
        options.retain(|option| option.as_number().is_some_and(is_allowed));
        pick(self.random, &options).cloned().unwrap_or_default()
    }
    fn string(&mut self, nodes: &[&Node]) -> String {
        let pattern = nodes.iter().find_map(|node| node.scalars.get("pattern")?.as_str());
        if let Some(text) = pattern.and_then(|pattern| patterns::matching(pattern, self.random)) {
            return text;
        }
        for format in nodes.iter().filter_map(|node| node.format.as_deref()) {
            if let Some((_, example)) = FORMATS.iter().find(|(name, _)| *name == format) {
                return (*example).to_owned();
            }
        }
        let least = length_limits(nodes, "minLength").max().unwrap_or(0).min(MAX_SIZE);
        let length =
            length_limits(nodes, "maxLength").fold(least + below(self.random, 4), usize::min);
        (0..length).map(|_| self.random.lowercase()).collect()
    }

    fn array(&mut self, nodes: &[&Node], depth: usize) -> Value {
        let least = length_limits(nodes, "minItems").max().unwrap_or(0).min(MAX_SIZE);
        let prefix_length = nodes.iter().map(|node| node.prefix.len()).max().unwrap_or(0);
        let most = length_limits(nodes, "maxItems").fold(least.max(prefix_length) + 2, usize::min);

        let mut items = Vec::new();
        for index in 0..most {
            let schemas: Vec<NodeId> =
                nodes.iter().filter_map(|node| node.item_at(index)).collect();
            if index >= least {
                let stops_early = index > prefix_length && self.random.bool();
                if stops_early || !self.adds_optional(&schemas, depth) {
                    break;
                }
            }
            items.push(self.sample(schemas, depth + 1));
        }
        Value::Array(items)
    }

    fn object(&mut self, ids: &[NodeId], nodes: &[&Node], depth: usize) -> Value {
        let required: BTreeSet<&String> = nodes.iter().flat_map(|node| &node.required).collect();
        let mut names = BTreeSet::new();
        for node in nodes {
            names.extend(node.properties.keys().chain(&node.required).cloned());
            for (pattern, _) in &node.patterns {
                names.extend(patterns::matching(pattern, self.random));
            }
            if node.additional.is_some() {
                names.insert("other".to_owned());
            }
        }

        let least = length_limits(nodes, "minProperties").max().unwrap_or(0);
        let mut members = Map::default();
        for name in names {
            let schemas: Vec<_> = ids.iter().flat_map(|id| self.graph.member(*id, &name)).collect();
            if required.contains(&name)
                || members.len() < least
                || self.adds_optional(&schemas, depth)
            {
                members.insert(name, self.sample(schemas, depth + 1));
            }
        }
        Value::Object(members)
    }
}
