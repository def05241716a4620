//! Single changes to a valid document, suggested by its schema: at each limit, and just past it.
//! Whether the result is valid is for the validator to say.

use std::collections::{BTreeSet, HashSet};

use super::Walker;
use crate::{Graph, Node, NodeId};
use conformkit_exact::{Number, Value};
use conformkit_suite::Pointer;

/// Strings and lists are not grown past this to reach a limit.
const MAX_LENGTH: usize = 10_000;
const UNKNOWN: &str = "unknown-member";

/// The changes that have been made, each with the subschemas that applied.
pub type Tried = HashSet<(BTreeSet<NodeId>, String)>;

/// One change.
pub struct Mutation {
    /// Where it is.
    pub place: Pointer,
    /// What it is, in words.
    pub how: String,
    /// `None` removes the member.
    value: Option<Value>,
}

impl Mutation {
    /// `document` with this change.
    pub fn applied_to(&self, document: &Value) -> Value {
        let mut changed = document.clone();
        let (last, parents) = self.place.tokens().split_last().unzip();
        match (&self.value, last, Pointer::of(parents.unwrap_or_default()).get_mut(&mut changed)) {
            (Some(value), Some(name), Some(Value::Object(members))) => {
                drop(members.insert(name.clone(), value.clone()))
            }
            (Some(value), ..) => {
                self.place.get_mut(&mut changed).into_iter().for_each(|old| *old = value.clone())
            }
            (None, ..) => drop(self.place.remove(&mut changed)),
        }
        changed
    }
}

/// The mutations of `document`. Each is made once for a set of subschemas, however many values of
/// however many documents those apply to; `tried` remembers which.
pub fn mutations(walker: &mut Walker<'_>, document: &Value, tried: &mut Tried) -> Vec<Mutation> {
    let mut found = Vec::new();
    walker.walk(document, &|_| true, &mut |graph, path, value, applying| {
        let mut add = |member: Option<&str>, how: String, value: Option<Value>| {
            if tried.insert((applying.clone(), format!("{member:?} {how}"))) {
                found.push(Mutation {
                    place: Pointer::of(path.iter().map(String::as_str).chain(member)),
                    how,
                    value,
                });
            }
        };
        for (how, other) in other_values(graph, applying, value) {
            add(None, how, Some(other));
        }
        if let Value::Object(members) = value {
            members.keys().for_each(|name| add(Some(name), "removed".to_owned(), None));
            add(Some(UNKNOWN), "added".to_owned(), Some(true.into()));
        }
    });
    found
}

/// What could stand in the place of `value`, to which these subschemas are `applying`, each in words too.
pub fn other_values(
    graph: &Graph,
    applying: &BTreeSet<NodeId>,
    value: &Value,
) -> Vec<(String, Value)> {
    let nodes = || applying.iter().map(|id| &graph[*id]);
    // The values of every branch: each is either another variant, or a fault.
    let around = graph.reachable(applying.iter().copied(), Node::in_place);
    let listed = around.iter().flat_map(|id| graph[*id].values.iter().flatten()).cloned();
    let of_each_type = ["null", "true", "0", "-1", "0.5", r#""""#, r#""§ other text""#, "[]", "{}"];
    let others = (of_each_type.iter().filter_map(|text| text.parse().ok()))
        .chain(listed)
        .chain(nodes().flat_map(numbers_at_limits))
        .filter(|other| other != value);
    others
        .map(|other| (format!("as {other}"), other))
        .chain(nodes().flat_map(|node| resized(node, value)))
        .collect()
}

pub(super) fn numbers_at_limits(node: &Node) -> Vec<Value> {
    let limits =
        conformkit_exact::validation::BOUNDS.into_iter().filter_map(|keyword| node.number(keyword));
    let near = limits.flat_map(|limit| {
        [-1, 0, 1].into_iter().filter_map(|step: i8| match limit.as_integer::<i128>() {
            Some(whole) => Some(whole.saturating_add(step.into()).into()),
            None => Number::from_f64(limit.as_f64() + f64::from(step)),
        })
    });
    near.map(Value::Number).collect()
}

fn resized(node: &Node, value: &Value) -> Vec<(String, Value)> {
    let lengths = |keywords: [&'static str; 2]| {
        let limits = keywords
            .into_iter()
            .filter_map(|keyword| node.number(keyword)?.as_integer::<usize>())
            .filter(|limit| *limit < MAX_LENGTH);
        limits.flat_map(|limit| [limit.saturating_sub(1), limit, limit + 1])
    };
    match value {
        Value::String(text) => {
            let characters = || text.chars().chain(['x']).cycle();
            lengths(["minLength", "maxLength"])
                .map(|length| {
                    (
                        format!("of length {length}"),
                        characters().take(length).collect::<String>().into(),
                    )
                })
                .collect()
        }
        Value::Array(items) if !items.is_empty() => {
            let repeated = (
                "with an item repeated".to_owned(),
                items.iter().chain(items.first()).cloned().collect(),
            );
            let sized = lengths(["minItems", "maxItems"]).map(|length| {
                (
                    format!("of length {length}"),
                    items.iter().cycle().take(length).cloned().collect(),
                )
            });
            sized.chain([repeated]).collect()
        }
        _ => Vec::new(),
    }
}
