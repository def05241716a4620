//! Random values from a schema. Most are valid; which are is for the validator to say.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::mutations::numbers_at_limits;
use super::{below, patterns, pick};
use crate::{Graph, Node, NodeId, Types};
use conformkit_exact::{Map, Number, Value};

/// Past this depth, or this many values, only what is required is added.
const ROOMY_DEPTH: usize = 10;
const ROOMY_SIZE: usize = 200;
/// A schema that requires itself has no end.
const MAX_DEPTH: usize = 32;
const MAX_SIZE: usize = 20_000;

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

/// Makes one value.
pub struct Sampler<'a> {
    graph: &'a Graph,
    random: &'a mut Rng,
    /// How likely an optional member or one more item is, in percent.
    fullness: usize,
    /// The subschemas to head for.
    wanted: Option<&'a BTreeSet<NodeId>>,
    size: usize,
}

fn bound(nodes: &[&Node], keyword: &str) -> impl Iterator<Item = usize> {
    nodes.iter().filter_map(move |node| Some(node.number(keyword)?.as_f64() as usize))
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
        self.at(nodes.into_iter().collect(), 0)
    }

    fn is_wanted(&self, id: &NodeId) -> bool {
        self.wanted.is_some_and(|wanted| wanted.contains(id))
    }

    fn adds(&mut self, schemas: &[NodeId], depth: usize) -> bool {
        let chance = if schemas.iter().any(|it| self.is_wanted(it)) { 80 } else { self.fullness };
        let is_possible = schemas.iter().all(|id| self.graph[*id].types != Types::NONE);
        is_possible
            && depth < ROOMY_DEPTH
            && self.size < ROOMY_SIZE
            && below(self.random, 100) < chance
    }

    /// `pending`, all that comes with them, and one way through each choice.
    fn decided(&mut self, mut pending: Vec<NodeId>) -> Vec<NodeId> {
        let mut found = Vec::new();
        while let Some(id) = pending.pop() {
            if found.contains(&id) {
                continue;
            }
            found.push(id);
            let node = &self.graph[id];
            pending.extend(&node.all);
            for choice in &node.choices {
                let wanted =
                    Vec::from_iter(choice.branches.iter().copied().filter(|it| self.is_wanted(it)));
                let is_free = wanted.is_empty() || below(self.random, 4) == 0;
                pending.extend(pick(self.random, if is_free { &choice.branches } else { &wanted }));
            }
            if let Some(condition) = node.condition {
                // Of many conditions, most are about different values.
                let is_wanted = condition.then.is_some_and(|it| self.is_wanted(&it));
                match below(self.random, if is_wanted { 2 } else { found.len() + 1 }) {
                    0 => pending.extend(condition.then.into_iter().chain([condition.test])),
                    _ => pending.extend(condition.otherwise),
                }
            }
        }
        found
    }

    fn at(&mut self, start: Vec<NodeId>, depth: usize) -> Value {
        self.size += 1;
        if depth > MAX_DEPTH || self.size > MAX_SIZE {
            return Value::Null;
        }
        let (graph, ids) = (self.graph, self.decided(start));
        let nodes = Vec::from_iter(ids.iter().map(|id| &graph[*id]));
        let types = nodes.iter().fold(Types::ALL, |types, node| types & node.types);
        if let Some(listed) =
            nodes.iter().filter_map(|it| it.values.as_ref()).min_by_key(|it| it.len())
        {
            return pick(self.random, listed).cloned().unwrap_or_default();
        }
        let is_described = |kind: &Types| {
            nodes.iter().any(|node| match *kind {
                Types::OBJECT => !node.properties.is_empty() || !node.required.is_empty(),
                Types::ARRAY => node.items.is_some() || !node.prefix.is_empty(),
                _ => false,
            })
        };
        let mut kinds =
            Vec::from_iter(Types::NAMED.iter().map(|it| it.1).filter(|it| types.meets(*it)));
        if types == Types::ALL && kinds.iter().any(is_described) {
            kinds.retain(is_described);
        }
        match pick(self.random, &kinds).copied() {
            Some(Types::BOOLEAN) => self.random.bool().into(),
            Some(Types::NUMBER) => self.number(&nodes, types.meets(Types::FRACTION)),
            Some(Types::STRING) => self.string(&nodes).into(),
            Some(Types::ARRAY) => self.array(&nodes, depth),
            Some(Types::OBJECT) => self.object(&ids, &nodes, depth),
            _ => Value::Null,
        }
    }

    fn number(&mut self, nodes: &[&Node], may_be_a_fraction: bool) -> Value {
        let numbers =
            |keyword| nodes.iter().filter_map(move |node| Some(node.number(keyword)?.as_f64()));
        let least = numbers("minimum").chain(numbers("exclusiveMinimum")).fold(f64::MIN, f64::max);
        let most = numbers("maximum").chain(numbers("exclusiveMaximum")).fold(f64::MAX, f64::min);
        let step =
            numbers("multipleOf").next().unwrap_or(if may_be_a_fraction { 0.5 } else { 1.0 });
        let start = (0_f64.max(least).min(most) / step).ceil();
        let near = (-2..6)
            .map(|steps| (start + f64::from(steps)) * step)
            .chain([least / 2.0 + most / 2.0]);
        let number = |it: f64| {
            if it.fract() == 0.0 && it.abs() < 1e18 {
                Some((it as i128).into())
            } else {
                Number::from_f64(it)
            }
        };
        let mut options = Vec::from_iter(near.filter_map(number).map(Value::Number));
        options.extend(nodes.iter().flat_map(|node| numbers_at_limits(node)));
        options.retain(|option| {
            option.as_number().is_some_and(|it| {
                (least..=most).contains(&it.as_f64()) && (may_be_a_fraction || it.is_integer())
            })
        });
        pick(self.random, &options).cloned().unwrap_or_default()
    }

    fn string(&mut self, nodes: &[&Node]) -> String {
        let pattern = nodes.iter().find_map(|node| node.scalars.get("pattern")?.as_str());
        let format = nodes
            .iter()
            .find_map(|node| FORMATS.iter().find(|it| Some(it.0) == node.format.as_deref()));
        if let Some(text) = pattern.and_then(|pattern| patterns::matching(pattern, self.random)) {
            return text;
        } else if let Some((_, example)) = format {
            return (*example).to_owned();
        }
        let least = bound(nodes, "minLength").max().unwrap_or(0).min(MAX_SIZE);
        let length = bound(nodes, "maxLength").fold(least + below(self.random, 4), usize::min);
        (0..length).map(|_| self.random.lowercase()).collect()
    }

    fn array(&mut self, nodes: &[&Node], depth: usize) -> Value {
        let least = bound(nodes, "minItems").max().unwrap_or(0).min(MAX_SIZE);
        let listed = nodes.iter().map(|node| node.prefix.len()).max().unwrap_or(0);
        let mut items = Vec::new();
        for index in 0..bound(nodes, "maxItems").fold(least.max(listed) + 2, usize::min) {
            let schemas = Vec::from_iter(
                nodes.iter().filter_map(|it| it.prefix.get(index).copied().or(it.items)),
            );
            if index >= least
                && (index > listed && self.random.bool() || !self.adds(&schemas, depth))
            {
                break;
            }
            items.push(self.at(schemas, depth + 1));
        }
        Value::Array(items)
    }

    fn object(&mut self, ids: &[NodeId], nodes: &[&Node], depth: usize) -> Value {
        let required = BTreeSet::from_iter(nodes.iter().flat_map(|node| &node.required));
        let mut names = BTreeSet::from_iter(
            nodes.iter().flat_map(|it| it.properties.keys().chain(&it.required)).cloned(),
        );
        for node in nodes {
            names.extend(
                node.patterns
                    .iter()
                    .filter_map(|(pattern, _)| patterns::matching(pattern, self.random)),
            );
            names.extend(node.additional.map(|_| "other".to_owned()));
        }
        let (least, mut members) =
            (bound(nodes, "minProperties").max().unwrap_or(0), Map::default());
        for name in names {
            let schemas = Vec::from_iter(ids.iter().flat_map(|id| self.graph.member(*id, &name)));
            if required.contains(&name) || members.len() < least || self.adds(&schemas, depth) {
                members.insert(name, self.at(schemas, depth + 1));
            }
        }
        Value::Object(members)
    }
}
