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

    /// The types that a name in `type` stands for. An unknown name allows all.
    pub fn named(name: &str) -> Self {
        if name == "integer" {
            return Self::INTEGER;
        }
        let entry = Self::NAMED.iter().find(|(known, _)| *known == name);
        entry.map_or(Self::ALL, |(_, types)| *types)
    }

    /// The type of `value`.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Number(number) if number.is_integer() => Self::INTEGER,
            Value::Number(_) => Self::FRACTION,
            _ => Self::named(value.type_name()),
        }
    }

    /// The types that `values` have.
    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self::NONE, |types, value| types | Self::of(value))
    }

    /// Each JSON type that the set meets, with its name as the `type` keyword writes it.
    pub fn keywords(self) -> impl Iterator<Item = (&'static str, Self)> {
        let met = Self::NAMED.into_iter().filter(move |(_, json_type)| self.meets(*json_type));
        met.map(move |(name, json_type)| {
            let is_integer = self & json_type == Self::INTEGER;
            (if is_integer { "integer" } else { name }, json_type)
        })
    }

    /// The set as the value of the `type` keyword: one name, or a list of them.
    pub fn to_keyword(self) -> Value {
        let names: Vec<Value> = self.keywords().map(|(name, _)| name.into()).collect();
        match <[Value; 1]>::try_from(names) {
            Ok([only]) => only,
            Err(names) => Value::Array(names),
        }
    }

    /// Whether the two sets have a type in common.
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
    /// The absolute URI that a `$ref` to this place would have.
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
    /// Where the subschema is written. `None` for a node that was made up by the program.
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
    /// The keywords that it has, and that mean nothing in its own draft.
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
    /// `propertyNames`
    pub property_names: Option<NodeId>,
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

    /// The node that applies to the item at `index` of a list.
    pub(crate) fn item_at(&self, index: usize) -> Option<NodeId> {
        self.prefix.get(index).copied().or(self.items)
    }

    /// The nodes that apply to its members and items.
    pub fn children(&self) -> impl Iterator<Item = NodeId> {
        let members =
            self.properties.values().chain(self.patterns.iter().map(|(_, schema)| schema));
        members.chain(&self.additional).chain(&self.prefix).chain(&self.items).copied()
    }

    /// The nodes that apply, or may apply, to the same value as this node, and not to a part of it.
    pub fn in_place(&self) -> impl Iterator<Item = NodeId> {
        let branches = self.choices.iter().flat_map(|choice| &choice.branches);
        let then = self.condition.and_then(|condition| condition.then);
        let otherwise = self.condition.and_then(|condition| condition.otherwise);
        let dependents = self.dependents.iter().map(|(_, node)| *node);
        self.all.iter().chain(branches).copied().chain(then).chain(otherwise).chain(dependents)
    }
}

/// The subschemas of some schemas. Each is there once, however many references lead to it.
#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    /// The node of each subschema that has been added.
    pub(crate) known: HashMap<Identity, NodeId>,
    /// A cache of compiled patterns, with `None` for a broken one.
    patterns: std::cell::RefCell<HashMap<String, Option<jsonschema::Validator>>>,
}

/// What makes two subschemas the same node.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub place: Place,
    pub draft: jsonschema::Draft,
    /// Each dynamic anchor, with the URI of the resource that it is bound to.
    pub dynamic_scope: Vec<(String, String)>,
}

impl Graph {
    /// Adds `node`, and returns its id.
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
        let mut reached = BTreeSet::new();
        let mut pending: Vec<NodeId> = start.into_iter().collect();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(next(&self[id]));
            }
        }
        reached
    }

    /// The nodes whose members and items count as evaluated for an `unevaluated` keyword of `start`.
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
        let declared = node.properties.get(name).into_iter();
        let mut schemas: Vec<NodeId> =
            declared.chain(patterned.map(|(_, id)| id)).copied().collect();
        if schemas.is_empty() {
            schemas.extend(node.additional);
        }
        schemas
    }
    /// Whether `pattern` matches `text`. The validator is asked, so that both read a pattern alike.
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

    /// `node`, then the target of its only reference, and so on. The annotations of those targets
    /// describe `node` too.
    pub fn with_targets(&self, node: NodeId) -> impl Iterator<Item = &Node> {
        let target = |node: &&Node| match node.all.as_slice() {
            [target] => Some(&self[*target]),
            _ => None,
        };
        // References can go round in a circle, so only a few are followed.
        const MAX_CHAIN: usize = 8;
        std::iter::successors(Some(&self[node]), target).take(MAX_CHAIN)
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
