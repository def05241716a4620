//! The input of each kind as a JSON Schema, for those who make up inputs.

use std::collections::BTreeMap;

use conformkit_schemas::{Graph, NodeId, Types, ValidatedSuite};
use conformkit_suite::Result;
use conformkit_suite::exact::{Map, Value};

use super::inputs::KindNodes;
use super::shaper::Shaper;
use super::{Sources, with_deep_stack};

/// For each kind whose files all have a schema, one of what an implementation is sent. It refers to the suite's files.
pub fn input_schemas(suite: &ValidatedSuite) -> Result<BTreeMap<String, Value>> {
    with_deep_stack(|| {
        let (mut shaper, mut roots) = (Shaper::new(), Vec::new());
        for file in suite.schemas.files() {
            roots.push(shaper.add_module(&suite.loaded.loader().load(file)?)?.0);
        }
        let mut schemas = BTreeMap::new();
        for (name, sources) in Sources::of(suite).kinds {
            if sources.iter().all(|(_, schema)| schema.is_some()) {
                let input = KindNodes::of(&sources, suite, &roots, &mut shaper).input;
                schemas.insert(name, written(&shaper.graph, input));
            }
        }
        Ok(schemas)
    })
}

/// A reference to the node or, for one that no file has, the keywords that such nodes are given.
fn written(graph: &Graph, id: NodeId) -> Value {
    let node = &graph[id];
    if let Some(place) = &node.place {
        return Value::object([("$ref", place.reference().into())]);
    } else if node.types == Types::NONE || node.choices.iter().any(|it| it.branches.is_empty()) {
        return false.into();
    }
    let each = |ids: &[NodeId]| Value::from_iter(ids.iter().map(|id| written(graph, *id)));
    let choices =
        node.choices.iter().map(|choice| Value::object([("anyOf", each(&choice.branches))]));
    let all = Vec::from_iter(node.all.iter().map(|id| written(graph, *id)).chain(choices));
    let names = Types::NAMED.iter().filter(|(_, kind)| node.types.meets(*kind));
    let names = names
        .map(|(name, kind)| if node.types & *kind == Types::INTEGER { "integer" } else { name });
    let properties = node.properties.iter().map(|(name, id)| (name, written(graph, *id)));
    let keywords = [
        ("type", (node.types != Types::ALL).then(|| names.map(Value::from).collect())),
        ("enum", node.values.clone().map(Value::Array)),
        ("allOf", (!all.is_empty()).then_some(Value::Array(all))),
        ("properties", Some(Value::object(properties))),
        ("required", Some(node.required.iter().map(|name| Value::from(name.as_str())).collect())),
        ("additionalProperties", node.additional.map(|id| written(graph, id))),
        ("items", node.items.map(|id| written(graph, id))),
        ("not", node.not.map(|id| written(graph, id))),
    ];
    let present = keywords.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    Value::Object(Map::from_iter(present))
}
