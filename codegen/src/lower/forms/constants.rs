//! The forms of values that a schema lists one by one.

use std::collections::HashMap;

use conformkit_schemas::{Graph, NodeId, Types};
use conformkit_suite::exact::{Map, Value};

use super::{Former, MAX_NESTING, either_within};
use crate::identifiers::camel_words;
use crate::ir::{Array, Form, Member, Notes, Object};
use crate::lower::draft::Expression;

/// Finds the values of one JSON type that a schema allows, where it lists them all.
struct Lister<'a> {
    graph: &'a Graph,
    kind: Types,
    known: HashMap<NodeId, Option<Map>>,
}

impl Lister<'_> {
    /// The values by their canonical text, or `None` if there is no list.
    fn of_node(&mut self, id: NodeId) -> Option<Map> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        // A reference that comes back here adds nothing.
        self.known.insert(id, None);
        let node = &self.graph[id];
        let mut lists = vec![self.of_all(node.all.iter().copied())];
        lists.push((!node.types.meets(self.kind)).then(Map::default));
        lists.push(node.values.as_ref().map(|values| {
            let fitting =
                values.iter().filter(|value| Types::of(value).meets(self.kind & node.types));
            fitting.map(|value| (value.canonical(), value.clone())).collect()
        }));
        for choice in &node.choices {
            lists.push(united(choice.branches.iter().map(|branch| self.of_node(*branch))));
        }
        let list = shared(lists);
        self.known.insert(id, list.clone());
        list
    }

    fn of_all(&mut self, nodes: impl Iterator<Item = NodeId>) -> Option<Map> {
        shared(nodes.map(|node| self.of_node(node)))
    }
}

fn shared(lists: impl IntoIterator<Item = Option<Map>>) -> Option<Map> {
    lists.into_iter().flatten().reduce(|mut kept, other| {
        kept.retain(|text, _| other.contains_key(text));
        kept
    })
}

fn united(lists: impl Iterator<Item = Option<Map>>) -> Option<Map> {
    Some(lists.collect::<Option<Vec<Map>>>()?.into_iter().flatten().collect())
}

impl Former<'_> {
    /// The values of the JSON type `kind` that `expression` allows, if it lists them.
    pub(super) fn listed(&mut self, expression: &Expression, kind: Types) -> Option<Form> {
        let mut lister = Lister { graph: &self.shaper.graph, kind, known: HashMap::new() };
        let list = united(expression.iter().map(|nodes| lister.of_all(nodes.iter().copied())));
        let mut values = match (list, kind) {
            (Some(list), _) => Vec::from_iter(list.into_values()),
            (None, Types::BOOLEAN) => vec![true.into(), false.into()],
            (None, Types::NULL) => vec![Value::Null],
            (None, _) => return None,
        };
        let summaries = Vec::from_iter(expression.iter().map(|it| self.shaper.summary_of_all(it)));
        values.retain(|value| {
            summaries.iter().any(|it| !it.excluded.contains_key(&value.canonical()))
        });
        Some(match values.as_slice() {
            [_, _] if kind == Types::BOOLEAN => Form::Bool,
            [only] => self.constant(only, 0),
            many if kind == Types::OBJECT => either_within(
                many.iter().map(|it| self.constant(it, 0)).collect(),
                Form::map(Form::Any),
            ),
            many => Form::Either(many.iter().map(|it| self.constant(it, 0)).collect()),
        })
    }

    fn constant(&mut self, value: &Value, depth: usize) -> Form {
        match value {
            Value::Null => Form::Null,
            Value::Array(_) | Value::Object(_) if depth > MAX_NESTING => Form::Any,
            Value::Object(_) if self.objects_left == 0 => Form::map(Form::Any),
            Value::Array(items) => {
                let first = items.iter().map(|item| self.constant(item, depth + 1)).collect();
                let (least, most) = (items.len(), items.len());
                Form::Array(Box::new(Array { first, rest: Form::NEVER, least, most }))
            }
            Value::Object(members) if members.is_empty() => Form::map(Form::NEVER),
            Value::Object(members) => {
                self.objects_left -= 1;
                let name = self.wanted_name.clone();
                let id = self.declare(&format!("{name}Object"), Notes::default());
                let members = members.iter().map(|(member, value)| {
                    self.wanted_name = format!("{name}{}", camel_words(member));
                    Member {
                        name: member.clone(),
                        form: self.constant(value, depth + 1),
                        is_required: true,
                        default: None,
                        notes: Notes::default(),
                    }
                });
                let object = Object::with(members.collect(), Form::NEVER);
                self.declarations[id].form = Form::Object(Box::new(object));
                self.wanted_name = name;
                Form::Named(id)
            }
            plain => Form::Constant(plain.clone(), Notes::default()),
        }
    }
}
