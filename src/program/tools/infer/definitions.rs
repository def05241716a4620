//! The `$defs` of a schema that is being inferred. Each gives its name to a generated type.

use std::collections::BTreeMap;

use crate::{Map, Value};

#[derive(Default)]
pub(super) struct Definitions {
    schemas: Map,
    /// How often each name has been asked for.
    requests: BTreeMap<String, usize>,
}

impl Definitions {
    /// Takes a name for a schema that is still to be built, so that the schema can refer to itself.
    /// The name is the `noun`, after the name of the `field` if there is one.
    pub(super) fn reserve(&mut self, field: &str, noun: &str) -> String {
        // Any other character might need escaping in a reference.
        let words = field.split(|character: char| !character.is_ascii_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).chain([noun]).collect();
        let mut name = words.join("-");

        let count = self.requests.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            name = format!("{name}-{count}");
        }
        self.schemas.insert(name.clone(), Value::Null);
        name
    }

    pub(super) fn define(&mut self, name: &str, schema: Value) {
        self.schemas.insert(name.to_owned(), schema);
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.schemas.contains_key(name)
    }

    pub(super) fn into_schemas(self) -> Map {
        self.schemas
    }
}

/// A schema that refers to the definition called `name`.
pub(super) fn reference_to(name: &str) -> Value {
    Value::object([("$ref", format!("#/$defs/{name}").into())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_distinct_and_need_no_escaping() {
        let mut definitions = Definitions::default();
        let names = ["", "é", "a/b", "a~b"].map(|field| definitions.reserve(field, "node"));
        assert_eq!(names, ["node", "node-2", "a-b-node", "a-b-node-2"]);
    }
}
