//! JSON Pointers (RFC 6901).

use std::fmt;
use std::str::FromStr;

use crate::exact::{Map, Value, escape_token, index_of};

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

/// In a pointer into a case, this token stands for each item of a list.
pub const EACH: &str = "*";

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
        let covers = |each: &str, index: &str| each == EACH && index_of(index).is_some();
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.all(|(one, other)| one == other || covers(one, other) || covers(other, one))
    }

    /// How many of its tokens are [`EACH`].
    pub(crate) fn wildcards(&self) -> usize {
        self.0.iter().filter(|token| *token == EACH).count()
    }

    /// For each of its wildcards, the pointer to the list whose items that stands for.
    pub(crate) fn lists(&self) -> impl Iterator<Item = Self> {
        let wildcards = (0..self.0.len()).filter(|position| self.0[*position] == EACH);
        wildcards.map(|position| Self::of(&self.0[..position]))
    }

    /// This pointer with, for each of its wildcards, the item that `found` has for one of `pattern`.
    pub(crate) fn at_same_items(&self, pattern: &Self, found: &Self) -> Self {
        let pairs = pattern.0.iter().zip(&found.0);
        let mut items = pairs.filter(|(token, _)| *token == EACH).map(|(_, item)| item);
        Self::of(self.0.iter().map(|token| match token.as_str() {
            EACH => items.next().unwrap_or(token),
            _ => token,
        }))
    }

    /// The name of the field that it starts at.
    pub fn field(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    /// The value that it points at.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        follow(value, &self.0)
    }

    /// Whether it points at something in `value`, where [`EACH`] stands for any item of a list.
    pub(crate) fn finds_any(&self, value: &Value) -> bool {
        fn finds(tokens: &[String], value: &Value) -> bool {
            match (tokens, value) {
                ([], _) => true,
                ([each, rest @ ..], Value::Array(items)) if each == EACH => {
                    items.iter().any(|item| finds(rest, item))
                }
                ([token, rest @ ..], _) => value.get(token).is_some_and(|inner| finds(rest, inner)),
            }
        }
        finds(&self.0, value)
    }

    /// The value that it points at, for changing it.
    pub fn get_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        follow_mut(value, &self.0)
    }

    /// Puts `new` where it points. A list on the way stays a list, and is filled up with `null`;
    /// anything else becomes an object.
    pub fn set(&self, value: &mut Value, new: Value) {
        let mut place = value;
        for token in &self.0 {
            let index = index_of(token).filter(|_| place.as_array().is_some());
            if index.is_none() && place.as_object().is_none() {
                *place = Value::Object(Map::default());
            }
            place = match (place, index) {
                (Value::Array(items), Some(index)) => {
                    items.resize(items.len().max(index + 1), Value::Null);
                    &mut items[index]
                }
                (Value::Object(members), _) => members.entry(token.clone()).or_default(),
                _ => return,
            };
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
        } else if text.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
            return Err(
                "in a JSON Pointer, `~` is written `~0`, and `/` is written `~1`".to_owned()
            );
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
