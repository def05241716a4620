//! JSON Pointers (RFC 6901), and text templates built from them.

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

    /// Whether one of the two leads into the other, or both are the same.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0) || other.0.starts_with(&self.0)
    }

    /// The value that it points at.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(value, |value, token| value.get(token))
    }

    /// The value that it points at, for changing it.
    pub fn get_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(value, |value, token| value.get_mut(token))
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
        match parents.iter().try_fold(value, |value, token| value.get_mut(token))? {
            Value::Object(members) => members.shift_remove(last),
            _ => None,
        }
    }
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

/// Text with holes: `{/name}` is a field of the case. Holes can also be Relative JSON Pointers:
/// `{2/title}` starts two levels above the case, and `{0#}` is the case's own index or key.
#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

from_config_string!(Template);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Field { up: usize, pointer: Pointer },
    Key { up: usize },
}

impl Template {
    /// The fields of the case itself that it reads.
    pub fn fields(&self) -> impl Iterator<Item = &Pointer> {
        self.0.iter().filter_map(|part| match part {
            Part::Field { up: 0, pointer } => Some(pointer),
            _ => None,
        })
    }

    /// The text for `case`, which was at `place` in `document`, and whether every hole was filled.
    pub fn fill(&self, case: &Value, place: &Pointer, document: &Value) -> (String, bool) {
        let (mut text, mut is_whole) = (String::new(), true);
        let above = |up: usize| place.0.get(..place.0.len().checked_sub(up)?);
        for part in &self.0 {
            let filling = match part {
                Part::Text(literal) => Some(literal.into()),
                Part::Key { up } => above(*up).and_then(<[String]>::last).map(Into::into),
                Part::Field { up: 0, pointer } => pointer.get(case).map(Value::to_text),
                Part::Field { up, pointer } => above(*up)
                    .and_then(|tokens| {
                        tokens.iter().try_fold(document, |value, token| value.get(token))
                    })
                    .and_then(|ancestor| pointer.get(ancestor))
                    .map(Value::to_text),
            };
            is_whole &= filling.is_some();
            text.push_str(&filling.unwrap_or_default());
        }
        (text, is_whole)
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((literal, rest)) = text.split_once('{') {
            let (hole, rest) = rest.split_once('}').ok_or("a `{` has no `}`")?;
            let target = hole.trim_start_matches(|character: char| character.is_ascii_digit());
            let up = hole[..hole.len() - target.len()].parse().unwrap_or(0);
            parts.push(Part::Text(literal.to_owned()));
            parts.push(if target == "#" {
                Part::Key { up }
            } else {
                Part::Field { up, pointer: target.parse()? }
            });
            text = rest;
        }
        parts.push(Part::Text(text.to_owned()));
        Ok(Self(parts))
    }
}
