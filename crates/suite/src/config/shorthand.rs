//! The values of `inherit`, `defaults` and `runs`, each of which has a short and a long spelling.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::Pointer;
use crate::exact::Value;

/// How a case takes a field from the objects around it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Inheritance {
    /// A case that lacks the field takes it from the nearest object that has it.
    Nearest,
    /// Its objects are merged, at every depth, with those of all enclosing objects.
    Merged,
    /// It becomes a list of what each enclosing object has, and last the case itself.
    Stacked,
}

/// The fields that `inherit` names, in order.
#[derive(Clone, Debug, Default, JsonSchema)]
pub(super) struct Inherited(#[schemars(with = "InheritSpelling")] pub Vec<(String, Inheritance)>);

/// A list of names, or a table with a way for each name.
#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a list of names, or a table that gives each \"nearest\", \"merged\" or \"stacked\""
)]
enum InheritSpelling {
    Names(Vec<String>),
    Ways(BTreeMap<String, Inheritance>),
}

impl<'de> Deserialize<'de> for Inherited {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match InheritSpelling::deserialize(deserializer)? {
            InheritSpelling::Names(names) => {
                names.into_iter().map(|name| (name, Inheritance::Nearest)).collect()
            }
            InheritSpelling::Ways(ways) => ways.into_iter().collect(),
        }))
    }
}

/// The value of `defaults` or `runs`: values that the fixtures hold, values that the config holds,
/// or both.
#[derive(Clone, Debug, Default)]
pub(super) struct PointerAndTables {
    /// Where the fixtures hold the values.
    pub pointer: Option<Pointer>,
    /// The values that are written in the config.
    pub tables: Vec<BTreeMap<String, Value>>,
}

/// A pointer, a table, or a list of them.
#[derive(JsonSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "it only describes the spellings to editors")]
enum Spelling {
    One(PointerOrTable),
    Many(Vec<PointerOrTable>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "it only describes the spellings to editors")]
enum PointerOrTable {
    Pointer(Pointer),
    Table(BTreeMap<String, serde_json::Value>),
}

impl JsonSchema for PointerAndTables {
    fn schema_name() -> String {
        "PointerAndTables".to_owned()
    }

    fn json_schema(generator: &mut schemars::r#gen::SchemaGenerator) -> schemars::schema::Schema {
        Spelling::json_schema(generator)
    }
}

impl<'de> Deserialize<'de> for PointerAndTables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut sources = Self::default();
        for entry in Value::deserialize(deserializer)?.one_or_many() {
            match entry {
                Value::Object(table) => sources.tables.push(table.clone().into_iter().collect()),
                Value::String(text) if sources.pointer.is_none() => {
                    sources.pointer = Some(text.parse().map_err(D::Error::custom)?);
                }
                _ => return Err(D::Error::custom("expected tables, and one pointer at most")),
            }
        }
        Ok(sources)
    }
}
