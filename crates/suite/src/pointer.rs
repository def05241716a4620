//! JSON Pointers (RFC 6901).

use std::fmt;
use std::str::FromStr;

use crate::exact::{Map, Value, escape_token, index_of};

/// Implements `Deserialize` and `JsonSchema` for a type that the config spells as a string. The
/// string is parsed with `FromStr` while the TOML is read, so that a mistake is reported on its
/// line.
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

    /// The member names or indexes that the pointer goes through, outermost first.
    pub fn tokens(&self) -> &[String] {
        &self.0
    }

    /// The pointer to the item or member `token` of the value that this one points at.
    pub(crate) fn child(&self, token: String) -> Self {
        Self(self.0.iter().cloned().chain([token]).collect())
    }

    /// Whether this pointer equals `outer`, or leads into the value at `outer`.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// Whether the two pointers are the same, or one leads into the value at the other. A `*`
    /// matches any index.
    pub fn overlaps(&self, other: &Self) -> bool {
        let covers = |wildcard: &str, index: &str| wildcard == EACH && index_of(index).is_some();
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.all(|(left, right)| left == right || covers(left, right) || covers(right, left))
    }

    /// How many of the tokens are [`EACH`].
    pub(crate) fn wildcards(&self) -> usize {
        self.0.iter().filter(|token| *token == EACH).count()
    }

    /// For each `*`, the pointer to the list that it ranges over. `/a/*/b/*` gives `/a` and
    /// `/a/*/b`.
    pub(crate) fn lists(&self) -> impl Iterator<Item = Self> {
        let wildcards = (0..self.0.len()).filter(|position| self.0[*position] == EACH);
        wildcards.map(|position| Self::of(&self.0[..position]))
    }

    /// Replaces each `*` in this pointer with the index that `expanded` has for the corresponding
    /// `*` of `pattern`. If `/want/*` was expanded to `/want/3`, then `/got/*/a` gives `/got/3/a`.
    pub(crate) fn at_same_items(&self, pattern: &Self, expanded: &Self) -> Self {
        let pairs = pattern.0.iter().zip(&expanded.0);
        let mut indexes = pairs.filter(|(token, _)| *token == EACH).map(|(_, index)| index);
        Self::of(self.0.iter().map(|token| match token.as_str() {
            EACH => indexes.next().unwrap_or(token),
            _ => token,
        }))
    }

    /// The first token, which in a pointer into a case is the name of a field.
    pub fn field(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    /// The part of `value` that this pointer points at.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        follow(value, &self.0)
    }

    /// Whether this pointer finds something in `value`, where [`EACH`] stands for any item of a
    /// list.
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

    /// The part of `value` that this pointer points at, for changing it.
    pub fn get_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        follow_mut(value, &self.0)
    }

    /// Puts `new` into `value` where this pointer points. A list on the way stays a list if the
    /// token is an index, and is padded with `null` as needed. Anything else on the way becomes an
    /// object.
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

    /// Removes the member that this pointer points at from `value`. An item of a list is not
    /// removed.
    pub fn remove(&self, value: &mut Value) -> Option<Value> {
        let (last, parents) = self.0.split_last()?;
        match follow_mut(value, parents)? {
            Value::Object(members) => members.shift_remove(last),
            _ => None,
        }
    }
}

/// The part of `value` that `tokens` lead to.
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
        let has_bad_escape = text.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1']));
        if has_bad_escape {
            return Err(
                "in a JSON Pointer, `~` is written `~0`, and `/` is written `~1`".to_owned()
            );
        }

        let unescape = |token: &str| token.replace("~1", "/").replace("~0", "~");
        Ok(Self::of(text.split('/').skip(1).map(unescape)))
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|token| write!(formatter, "/{}", escape_token(token)))
    }
}
