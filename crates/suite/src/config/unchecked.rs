//! The entries of `unchecked`: fields that are knowingly ignored.

use std::fmt;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::exact::Value;
use crate::{Filter, Pointer};

/// A field that may go unused without being reported.
#[derive(Clone, Debug)]
pub struct Unchecked {
    /// The field.
    pub at: Pointer,
    /// The cases in which the field may go unused. By default it may in all of them.
    pub when: Option<Filter>,
}

/// A field, or a table with a field and a filter.
#[derive(JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[allow(dead_code, reason = "it only describes the two spellings to editors")]
enum Spelling {
    Always(Pointer),
    InSomeCases {
        /// The field.
        at: Pointer,
        /// A filter for the cases in which it is ignored.
        when: Filter,
    },
}

impl JsonSchema for Unchecked {
    fn schema_name() -> String {
        "Unchecked".to_owned()
    }

    fn json_schema(generator: &mut schemars::r#gen::SchemaGenerator) -> schemars::schema::Schema {
        Spelling::json_schema(generator)
    }
}

impl<'de> Deserialize<'de> for Unchecked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Value::deserialize(deserializer)?;
        if let Some(pointer) = written.as_str() {
            return Ok(Self { at: pointer.parse().map_err(D::Error::custom)?, when: None });
        }

        let member = |name: &str| written.get(name).and_then(Value::as_str);
        if let Some(pointer) = member("at")
            && let Some(filter) = member("when")
            && written.child_values().count() == 2
        {
            return Ok(Self {
                at: pointer.parse().map_err(D::Error::custom)?,
                when: Some(filter.parse().map_err(D::Error::custom)?),
            });
        }
        Err(D::Error::custom("expected a pointer, or a table of `at` and `when`"))
    }
}

/// Prints the entry as it is written in the config.
impl fmt::Display for Unchecked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = toml_edit::Value::from(self.at.to_string());
        match &self.when {
            None => at.fmt(formatter),
            Some(when) => {
                let when = toml_edit::Value::from(when.as_str());
                write!(formatter, "{{ at = {at}, when = {when} }}")
            }
        }
    }
}
