//! Writes the input of each kind as a JSON Schema, for the tools that make up inputs.

use std::collections::BTreeMap;

use conformkit_schemas::{Graph, NodeId, Types, ValidatedSuite};
use conformkit_suite::Result;
use conformkit_suite::exact::Value;

use super::kinds::KindSchemas;
use super::schema_set::SchemaSet;
use super::sources::Sources;
use super::stack::with_deep_stack;

/// The schema of what an implementation is sent, for each kind whose files all have a schema.
/// These schemas refer to the suite's files.
pub fn input_schemas(suite: &ValidatedSuite) -> Result<BTreeMap<String, Value>> {
    with_deep_stack(|| {
        let mut schemas = SchemaSet::new();
        let mut roots = Vec::new();
        for file in suite.schemas.files() {
            let (root, _) = schemas.add_module(&suite.loaded.loader().load(file)?)?;
            roots.push(root);
        }

        let mut inputs = BTreeMap::new();
        for (name, sources) in Sources::of(suite).kinds {
            if sources.iter().all(|source| source.schema.is_some()) {
                let input = KindSchemas::of(&mut schemas, suite, &sources, &roots).input;
                inputs.insert(name, to_json(&schemas.graph, input));
            }
        }
        Ok(inputs)
    })
}

/// A reference to the node `id` if a file has it. A synthetic node is written out, with only the
/// keywords that lowering gives such nodes.
fn to_json(graph: &Graph, id: NodeId) -> Value {
    let node = &graph[id];
    if let Some(place) = &node.place {
        return Value::object([("$ref", place.reference().into())]);
    }
    if node.types == Types::NONE || node.choices.iter().any(|choice| choice.branches.is_empty()) {
        return false.into();
    }

    let mut keywords: Vec<(&str, Value)> = Vec::new();
    if node.types != Types::ALL {
        let names = node.types.keywords().map(|(name, _)| Value::from(name));
        keywords.push(("type", names.collect()));
    }
    if let Some(values) = &node.values {
        keywords.push(("enum", Value::Array(values.clone())));
    }

    let mut all_of: Vec<Value> = node.all.iter().map(|id| to_json(graph, *id)).collect();
    for choice in &node.choices {
        let branches = choice.branches.iter().map(|id| to_json(graph, *id));
        all_of.push(Value::object([("anyOf", branches.collect())]));
    }
    if !all_of.is_empty() {
        keywords.push(("allOf", Value::Array(all_of)));
    }

    let properties = node.properties.iter().map(|(name, id)| (name, to_json(graph, *id)));
    keywords.push(("properties", Value::object(properties)));
    let required = node.required.iter().map(|name| Value::from(name.as_str()));
    keywords.push(("required", required.collect()));

    for (keyword, subschema) in
        [("additionalProperties", node.additional), ("items", node.items), ("not", node.not)]
    {
        if let Some(subschema) = subschema {
            keywords.push((keyword, to_json(graph, subschema)));
        }
    }
    Value::object(keywords)
}
