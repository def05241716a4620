//! Writes the input of each kind as a JSON Schema, for the tools that make up inputs.

use std::collections::BTreeMap;

use conformkit_schemas::{Graph, NodeId, Operand, ValidatedSuite, keywords_of_made_up};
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

/// A reference to the node `id` if a file has it. A made-up node is written out.
fn to_json(graph: &Graph, id: NodeId) -> Value {
    let node = &graph[id];
    if let Some(place) = &node.place {
        return Value::object([("$ref", place.reference().into())]);
    }

    let subschema = |id| to_json(graph, id);
    let written = |operand| match operand {
        Operand::Data(value) => value,
        Operand::One(id) => subschema(id),
        Operand::List(ids) => ids.into_iter().map(subschema).collect(),
        Operand::Named(named) => {
            Value::object(named.into_iter().map(|(name, id)| (name, subschema(id))))
        }
    };
    let keywords = keywords_of_made_up(node).into_iter();
    Value::object(keywords.map(|(keyword, operand)| (keyword, written(operand))))
}
