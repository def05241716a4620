//! Single changes to a valid document, suggested by its schema: at each limit, and just past it.
//! Whether the result is valid is for the validator to say.

use std::collections::{BTreeSet, HashSet};

use super::Walker;
use crate::{Graph, Node, NodeId};
use conformkit_exact::{Number, Value};
use conformkit_suite::Pointer;

/// Strings and lists are not grown past this to reach a limit.
const MAX_LENGTH: usize = 10_000;
/// The name of a member that no schema is expected to declare.
const UNKNOWN: &str = "unknown-member";

/// The changes that have been made, each in words and with the subschemas that applied.
pub type Tried = HashSet<(BTreeSet<NodeId>, String)>;

/// One change to a document.
pub struct Mutation {
    /// The value that is changed, added or removed.
    pub place: Pointer,
    /// The change, in words.
    pub how: String,
    /// The new value. `None` removes the member.
    value: Option<Value>,
}

impl Mutation {
    /// A copy of `document` with this change.
    pub fn applied_to(&self, document: &Value) -> Value {
        let mut changed = document.clone();
        let Some(value) = &self.value else {
            self.place.remove(&mut changed);
            return changed;
        };

        if let Some((name, parent)) = self.place.tokens().split_last()
            && let Some(Value::Object(members)) = Pointer::of(parent).get_mut(&mut changed)
        {
            members.insert(name.clone(), value.clone());
        } else if let Some(old) = self.place.get_mut(&mut changed) {
            *old = value.clone();
        }
        changed
    }
}

/// The mutations of `document`. Each is made once for a set of subschemas, however many values of
/// however many documents those apply to; `tried` remembers which.
pub fn mutations(walker: &mut Walker<'_>, document: &Value, tried: &mut Tried) -> Vec<Mutation> {
    let mut mutations = Vec::new();
    walker.walk(document, &|_| true, &mut |graph, path, value, applying| {
        let mut add = |member: Option<&str>, how: String, value: Option<Value>| {
            if tried.insert((applying.clone(), format!("{member:?} {how}"))) {
                mutations.push(Mutation {
                    place: Pointer::of(path.iter().map(String::as_str).chain(member)),
                    how,
                    value,
                });
            }
        };
        for replacement in replacements(graph, applying, value) {
            add(None, replacement.how, Some(replacement.value));
        }
        if let Value::Object(members) = value {
            members.keys().for_each(|name| add(Some(name), "removed".to_owned(), None));
            add(Some(UNKNOWN), "added".to_owned(), Some(true.into()));
        }
    });
    mutations
}

/// A value to put in the place of another.
pub struct Replacement {
    /// The change, in words.
    pub how: String,
    /// The new value.
    pub value: Value,
}

/// What could stand in the place of `value`, to which these subschemas are `applying`: a value of
/// each type, each value of an `enum`, and values at each limit.
pub fn replacements(graph: &Graph, applying: &BTreeSet<NodeId>, value: &Value) -> Vec<Replacement> {
    let nodes = || applying.iter().map(|id| &graph[*id]);
    let of_each_type = ["null", "true", "0", "-1", "0.5", r#""""#, r#""§ other text""#, "[]", "{}"];

    // The listed values of every branch count: each is either another variant, or invalid.
    let with_branches = graph.reachable(applying.iter().copied(), Node::in_place);
    let listed = with_branches.iter().flat_map(|id| graph[*id].values.iter().flatten()).cloned();

    let new_values = (of_each_type.iter().filter_map(|text| text.parse().ok()))
        .chain(listed)
        .chain(nodes().flat_map(numbers_at_limits))
        .filter(|new| new != value);
    new_values
        .map(|new| Replacement { how: format!("as {new}"), value: new })
        .chain(nodes().flat_map(|node| resized(node, value)))
        .collect()
}

/// Each minimum and maximum of `node`, and the numbers one below and one above it.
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

/// The lengths that these `keywords` of `node` give, and those one below and one above.
fn lengths_at_limits(node: &Node, keywords: [&'static str; 2]) -> impl Iterator<Item = usize> {
    keywords
        .into_iter()
        .filter_map(|keyword| node.number(keyword)?.as_integer::<usize>())
        .filter(|limit| *limit < MAX_LENGTH)
        .flat_map(|limit| [limit.saturating_sub(1), limit, limit + 1])
}

/// A string or a list, cut or repeated to the lengths at the limits of `node`.
fn resized(node: &Node, value: &Value) -> Vec<Replacement> {
    let mut replacements = Vec::new();
    match value {
        Value::String(text) => {
            for length in lengths_at_limits(node, ["minLength", "maxLength"]) {
                let text: String = text.chars().chain(['x']).cycle().take(length).collect();
                replacements
                    .push(Replacement { how: format!("of length {length}"), value: text.into() });
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for length in lengths_at_limits(node, ["minItems", "maxItems"]) {
                let value = items.iter().cycle().take(length).cloned().collect();
                replacements.push(Replacement { how: format!("of length {length}"), value });
            }
            let value = items.iter().chain(items.first()).cloned().collect();
            replacements.push(Replacement { how: "with an item repeated".to_owned(), value });
        }
        _ => {}
    }
    replacements
}
