//! JSON Pointers (RFC 6901).

use std::fmt;
use std::str::FromStr;

use crate::exact::{Map, Value, escape_token};

/// Reads a config string through `FromStr`, so that a mistake is reported on its line.
macro_rules! from_config_string {
    ($name:ident) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> String {
                stringify!($name).to_owned()
            }

            fn json_schema(
                generator: &mut schemars::r#gen::SchemaGenerator,
            ) -> schemars::schema::Schema {
                String::json_schema(generator)
            }
        }
    };
}
pub(crate) use from_config_string;

/// A JSON Pointer. The empty one is the whole value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointer(Vec<String>);

from_config_string!(Pointer);

impl Pointer {
    /// The pointer through these member names or indexes.
    pub fn of<T: Into<String>>(tokens: impl IntoIterator<Item = T>) -> Self {
        Self(tokens.into_iter().map(Into::into).collect())
    }

    /// Its member names or indexes, outermost first.
    pub fn tokens(&self) -> &[String] {
        &self.0
    }

    /// Whether it points at what `outer` does, or into that.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// Whether one of the two leads into the other, or both are the same.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.is_within(other) || other.is_within(self)
    }

    /// The name of the field that it starts at.
    pub fn field(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    /// The value that it points at.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        follow(value, &self.0)
    }

    /// The value that it points at, for changing it.
    pub fn get_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        follow_mut(value, &self.0)
    }

    /// Puts `new` where it points, making objects on the way.
    pub fn set(&self, value: &mut Value, new: Value) {
        let mut place = value;
        for token in &self.0 {
            if !matches!(place, Value::Object(_)) {
                *place = Value::Object(Map::default());
            }
            let Value::Object(members) = place else { return };
            place = members.entry(token.clone()).or_default();
        }
        *place = new;
    }

    /// Takes out the object member that it points at.
    pub fn remove(&self, value: &mut Value) -> Option<Value> {
        let (last, parents) = self.0.split_last()?;
        match follow_mut(value, parents)? {
            Value::Object(members) => members.shift_remove(last),
            _ => None,
        }
    }
}

/// The value that `tokens` lead to.
pub(crate) fn follow<'a>(value: &'a Value, tokens: &[String]) -> Option<&'a Value> {
    tokens.iter().try_fold(value, |value, token| value.get(token))
}

pub(crate) fn follow_mut<'a>(value: &'a mut Value, tokens: &[String]) -> Option<&'a mut Value> {
    tokens.iter().try_fold(value, |value, token| value.get_mut(token))
}

impl FromStr for Pointer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.is_empty() && !text.starts_with('/') {
            return Err(format!("a JSON Pointer starts with a slash: write \"/{text}\""));
        }
        Ok(Self::of(
            text.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~")),
        ))
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|token| write!(formatter, "/{}", escape_token(token)))
    }
}
