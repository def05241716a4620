//! Schemas of any draft as one graph, with every reference followed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{BitAnd, BitOr, Index};
use std::path::Path;
use std::sync::Arc;

use crate::locator;
use conformkit_exact::{Map, Value};

/// A node's index in its [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) usize);

/// A set of JSON types, in which whole numbers and fractions are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Types(u8);

#[allow(missing_docs)]
impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(12);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ALL: Self = Self(127);

    /// JSON's six types, by name.
    pub const NAMED: [(&str, Self); 6] = [
        ("null", Self::NULL),
        ("boolean", Self::BOOLEAN),
        ("number", Self::NUMBER),
        ("string", Self::STRING),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
    ];

    /// What a name in `type` stands for.
    pub fn named(name: &str) -> Self {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map_or(if name == "integer" { Self::INTEGER } else { Self::ALL }, |(_, types)| *types)
    }

    /// The type of `value`.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Number(number) if number.is_integer() => Self::INTEGER,
            Value::Number(_) => Self::FRACTION,
            other => Self::named(other.type_name()),
        }
    }

    /// The types that `values` have.
    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self::NONE, |types, value| types | Self::of(value))
    }

    /// Whether the two share a type.
    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// This set, less `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Default for Types {
    fn default() -> Self {
        Self::ALL
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Where a subschema is written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The canonical path of its file, or the URI of a built-in meta-schema.
    pub file: Arc<Path>,
    /// Its JSON Pointer in that file.
    pub pointer: String,
}

impl Place {
    /// What a `$ref` to it says.
    pub fn reference(&self) -> String {
        let file = if self.file.is_file() {
            locator::file_uri(&self.file)
        } else {
            self.file.display().to_string()
        };
        format!("{file}#{}", percent_encoding::utf8_percent_encode(&self.pointer, locator::ESCAPED))
    }
}

/// `anyOf` or `oneOf`.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The branches.
    pub branches: Vec<NodeId>,
    /// Whether exactly one must hold.
    pub is_exclusive: bool,
}

/// `if`, `then` and `else`.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// `if`
    pub test: NodeId,
    /// `then`
    pub then: Option<NodeId>,
    /// `else`
    pub otherwise: Option<NodeId>,
}

/// One subschema. The default allows everything.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// `None` for a node that no file has.
    pub place: Option<Place>,
    /// Whether its meaning may depend on the path by which it was reached.
    pub is_dynamic: bool,
    /// `title`
    pub title: Option<String>,
    /// `description`
    pub description: Option<String>,
    /// `format`
    pub format: Option<String>,
    /// `default`
    pub default: Option<Value>,
    /// `deprecated`
    pub is_deprecated: bool,
    /// The names of all its keywords that are not annotations.
    pub assertions: Vec<String>,
    /// Its keywords that only another draft has.
    pub foreign_keywords: Vec<String>,
    /// Those of its assertions whose value is a number, string or boolean.
    pub scalars: Map,
    /// `type`; empty for the schema `false`.
    pub types: Types,
    /// `enum` and `const`
    pub values: Option<Vec<Value>>,
    /// `properties`
    pub properties: BTreeMap<String, NodeId>,
    /// `required`
    pub required: Vec<String>,
    /// `patternProperties`
    pub patterns: Vec<(String, NodeId)>,
    /// `additionalProperties`
    pub additional: Option<NodeId>,
    /// `unevaluatedProperties`
    pub unevaluated: Option<NodeId>,
    /// The schemas of the first items.
    pub prefix: Vec<NodeId>,
    /// The schema of the other items.
    pub items: Option<NodeId>,
    /// `allOf`, and the targets of references.
    pub all: Vec<NodeId>,
    /// `anyOf` and `oneOf`
    pub choices: Vec<Choice>,
    /// `if`
    pub condition: Option<Condition>,
    /// `not`
    pub not: Option<NodeId>,
    /// Schemas that apply when the named member is there.
    pub dependents: Vec<(String, NodeId)>,
}

impl Node {
    /// Whether it asserts nothing but some of `keywords`.
    pub fn has_only(&self, keywords: &[&str]) -> bool {
        self.assertions.iter().all(|keyword| keywords.contains(&keyword.as_str()))
    }

    /// The value of a numeric keyword.
    pub fn number(&self, keyword: &str) -> Option<&conformkit_exact::Number> {
        self.scalars.get(keyword)?.as_number()
    }

    /// The nodes that apply to its members and items.
    pub fn children(&self) -> impl Iterator<Item = NodeId> {
        let members =
            self.properties.values().chain(self.patterns.iter().map(|(_, schema)| schema));
        members.chain(&self.additional).chain(&self.prefix).chain(&self.items).copied()
    }

    /// The nodes that apply, or may apply, to the same value.
    pub fn in_place(&self) -> impl Iterator<Item = NodeId> {
        let branches = self.choices.iter().flat_map(|choice| &choice.branches);
        let outcomes = self
            .condition
            .iter()
            .flat_map(|condition| [condition.then, condition.otherwise])
            .flatten();
        self.all
            .iter()
            .chain(branches)
            .copied()
            .chain(outcomes)
            .chain(self.dependents.iter().map(|(_, node)| *node))
    }
}

/// Subschemas, each once however many schemas lead to it.
#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) known: HashMap<Identity, NodeId>,
    patterns: std::cell::RefCell<HashMap<String, Option<jsonschema::Validator>>>,
}

/// What makes two subschemas the same node.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Identity(pub Place, pub jsonschema::Draft, pub Vec<(String, String)>);

impl Graph {
    /// Adds a node that no file has.
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    /// Every node.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index), node))
    }

    /// `start`, and every node that `next` leads to from there.
    pub fn reachable<'a, I: IntoIterator<Item = NodeId>>(
        &'a self,
        start: impl IntoIterator<Item = NodeId>,
        next: impl Fn(&'a Node) -> I,
    ) -> BTreeSet<NodeId> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(next(&self[id]));
            }
        }
        found
    }

    /// The nodes whose evaluations an `unevaluated` keyword of `start` sees.
    pub fn evaluators(&self, start: NodeId) -> BTreeSet<NodeId> {
        self.reachable([start], |node| {
            node.in_place().chain(node.condition.map(|condition| condition.test))
        })
    }

    /// `start`, and every node that is sure to apply with it.
    pub fn closure(&self, start: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        self.reachable(start, |node| node.all.iter().copied())
    }

    /// The subschemas that `node` itself applies to a member called `name`.
    pub fn member(&self, node: NodeId, name: &str) -> Vec<NodeId> {
        let node = &self[node];
        let patterned =
            node.patterns.iter().filter(|(pattern, _)| self.pattern_matches(pattern, name));
        let found: Vec<NodeId> = node
            .properties
            .get(name)
            .into_iter()
            .chain(patterned.map(|(_, id)| id))
            .copied()
            .collect();
        if found.is_empty() { Vec::from_iter(node.additional) } else { found }
    }

    /// Asks the validator, so that patterns mean here what they mean there.
    pub fn pattern_matches(&self, pattern: &str, text: &str) -> bool {
        let mut patterns = self.patterns.borrow_mut();
        let validator = patterns.entry(pattern.to_owned()).or_insert_with(|| {
            jsonschema::validator_for(&serde_json::json!({ "pattern": pattern })).ok()
        });
        validator.as_ref().is_some_and(|validator| validator.is_valid(&text.into()))
    }

    /// Whether `pattern` is sure to match any text at all.
    pub fn matches_everything(pattern: &str) -> bool {
        jsonschema_regex::to_rust_regex(pattern)
            .is_ok_and(|pattern| jsonschema_regex::matches_every_string(&pattern))
    }

    /// `node`, the schema that it only refers to, and so on. Their annotations are its own.
    pub fn with_targets(&self, node: NodeId) -> impl Iterator<Item = &Node> {
        let target = |node: &&Node| match node.all.as_slice() {
            [target] => Some(&self[*target]),
            _ => None,
        };
        // References can go round in a circle.
        std::iter::successors(Some(&self[node]), target).take(8)
    }

    /// The description of `node`, or of the schema that it only refers to.
    pub fn description(&self, node: NodeId) -> Option<&str> {
        self.with_targets(node).find_map(|node| node.description.as_deref())
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
