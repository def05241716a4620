//! The forms of values that a schema lists one by one.

use std::collections::HashMap;

use conformkit_schemas::{Graph, NodeId, Types};
use conformkit_suite::exact::{Map, Value};

use super::{FormBuilder, MAX_NESTING, either_within};
use crate::identifiers::camel_words;
use crate::ir::{Array, Form, Member, Notes, Object};
use crate::lower::expression::Expression;
use crate::lower::summary::{Summary, value_set};

/// Finds the values of one JSON type that a schema allows, where it lists them all. A list is a
/// map from each value's canonical text, and `None` means that the values are not listed.
struct ValueLister<'a> {
    graph: &'a Graph,
    json_type: Types,
    cache: HashMap<NodeId, Option<Map>>,
}

impl ValueLister<'_> {
    fn of_node(&mut self, id: NodeId) -> Option<Map> {
        if let Some(list) = self.cache.get(&id) {
            return list.clone();
        }
        // A reference that comes back to this node limits nothing.
        self.cache.insert(id, None);

        let node = &self.graph[id];
        let allowed = self.json_type & node.types;
        let mut lists = vec![self.of_all(node.all.iter().copied())];
        if allowed == Types::NONE {
            lists.push(Some(Map::default()));
        }
        if let Some(values) = &node.values {
            let fitting = values.iter().filter(|value| Types::of(value).meets(allowed));
            lists.push(Some(value_set(fitting)));
        }
        for choice in &node.choices {
            lists.push(in_any(choice.branches.iter().map(|branch| self.of_node(*branch))));
        }

        let list = in_all(lists);
        self.cache.insert(id, list.clone());
        list
    }

    fn of_all(&mut self, nodes: impl Iterator<Item = NodeId>) -> Option<Map> {
        in_all(nodes.map(|node| self.of_node(node)))
    }
}

/// The strings that the node `id` allows, by their canonical text, if it lists them all.
pub(super) fn listed_strings(graph: &Graph, id: NodeId) -> Option<Map> {
    ValueLister { graph, json_type: Types::STRING, cache: HashMap::new() }.of_node(id)
}

/// The values that are in every list.
pub(super) fn in_all(lists: impl IntoIterator<Item = Option<Map>>) -> Option<Map> {
    lists.into_iter().flatten().reduce(|mut kept, next| {
        kept.retain(|text, _| next.contains_key(text));
        kept
    })
}

/// The values that are in at least one list.
pub(super) fn in_any(lists: impl Iterator<Item = Option<Map>>) -> Option<Map> {
    Some(lists.collect::<Option<Vec<Map>>>()?.into_iter().flatten().collect())
}

impl FormBuilder<'_> {
    /// The union of the values of `json_type` that `expression` allows, if they can be listed.
    pub(super) fn constants(&mut self, expression: &Expression, json_type: Types) -> Option<Form> {
        let mut lister =
            ValueLister { graph: &self.schemas.graph, json_type, cache: HashMap::new() };
        let list = in_any(expression.iter().map(|nodes| lister.of_all(nodes.iter().copied())));
        let mut values: Vec<Value> = match (list, json_type) {
            (Some(list), _) => list.into_values().collect(),
            (None, Types::BOOLEAN) => vec![true.into(), false.into()],
            (None, Types::NULL) => vec![Value::Null],
            (None, _) => return None,
        };

        let summaries: Vec<Summary> =
            expression.iter().map(|nodes| self.schemas.summary_of_all(nodes)).collect();
        values.retain(|value| {
            summaries.iter().any(|summary| !summary.excluded.contains_key(&value.canonical()))
        });

        let mut options: Vec<Form> = values.iter().map(|value| self.constant(value, 0)).collect();
        Some(match options.len() {
            2 if json_type == Types::BOOLEAN => Form::Bool,
            1 => options.remove(0),
            _ if json_type == Types::OBJECT => either_within(options, Form::map(Form::Any)),
            _ => Form::Either(options),
        })
    }

    /// The form that only `value` fits. `depth` is how deep the value is within a listed value.
    fn constant(&mut self, value: &Value, depth: usize) -> Form {
        match value {
            Value::Null => Form::Null,
            Value::Array(_) | Value::Object(_) if depth > MAX_NESTING => Form::Any,
            Value::Array(items) => Form::Array(Box::new(Array {
                prefix: items.iter().map(|item| self.constant(item, depth + 1)).collect(),
                rest: Form::NEVER,
                min_length: items.len(),
                max_length: items.len(),
            })),
            Value::Object(_) if self.current.constant_objects_left == 0 => Form::map(Form::Any),
            Value::Object(members) if members.is_empty() => Form::map(Form::NEVER),
            Value::Object(members) => self.constant_object(members, depth),
            scalar => Form::Constant(scalar.clone(), Notes::default()),
        }
    }

    /// Declares an object that has exactly these members, and returns a reference to it.
    fn constant_object(&mut self, values: &Map, depth: usize) -> Form {
        self.current.constant_objects_left -= 1;
        let prefix = self.current.name_prefix.clone();
        let id = self.declare(&format!("{prefix}Object"), Notes::default());

        let mut members = Vec::new();
        for (name, value) in values {
            self.current.name_prefix = format!("{prefix}{}", camel_words(name));
            members.push(Member {
                name: name.clone(),
                form: self.constant(value, depth + 1),
                is_required: true,
                default: None,
                notes: Notes::default(),
            });
        }
        self.current.name_prefix = prefix;

        self.declarations[id].form = Form::Object(Box::new(Object::new(members, Form::NEVER)));
        Form::Named(id)
    }
}
