//! From a [`Value`] to a Rust type. A conversion that succeeds has lost nothing.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Map, Number, Value, escape_token};

/// Why a document is not of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The JSON Pointer of the value at fault.
    pub pointer: String,
    /// What is wrong with it.
    pub message: String,
}

/// The result of a conversion.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error about the value being converted.
    pub fn new(message: impl Into<String>) -> Self {
        Self { pointer: String::new(), message: message.into() }
    }

    /// An error about a value that is not `what` was needed.
    pub fn expected(what: &str, found: &Value) -> Self {
        Self::new(format!("expected {what}, found {}", found.type_name()))
    }

    fn within(mut self, token: &str) -> Self {
        self.pointer = format!("/{}{}", escape_token(token), self.pointer);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.pointer.is_empty() { "the top level" } else { &self.pointer };
        write!(formatter, "at {place}: {}", self.message)
    }
}

impl std::error::Error for Error {}

/// Conversion by shape alone. To have the whole schema checked, deserialize a `Root`.
pub trait FromValue: Sized {
    /// Converts `value`, or says where it does not fit.
    fn from_value(value: Value) -> Result<Self>;
}

/// `Deserialize` for a type that has [`FromValue`].
pub fn deserialize<'de, T: FromValue, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    T::from_value(Value::deserialize(deserializer)?).map_err(de::Error::custom)
}

/// The one of `variants` whose name is the string `value`.
pub fn variant<T: Copy>(value: &Value, variants: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let text = value.as_str().ok_or_else(|| Error::expected("a string", value))?;
    let found = variants.iter().copied().find(|variant| name(*variant) == text);
    found.ok_or_else(|| Error::new(format!("{value} is not one of the allowed strings")))
}

/// The members of an object, taken out one field at a time.
pub struct Members(Vec<(String, Option<Value>)>, Map<String, usize>);

impl Members {
    /// Few members are searched faster than an index is built.
    const SEARCHED: usize = 16;

    /// Fails unless `value` is an object.
    pub fn of(value: Value) -> Result<Self> {
        let Value::Object(members) = value else {
            return Err(Error::expected("an object", &value));
        };
        let indexed = members.keys().skip(Self::SEARCHED).cloned().zip(Self::SEARCHED..).collect();
        Ok(Self(members.into_iter().map(|(name, value)| (name, Some(value))).collect(), indexed))
    }

    /// Takes a member that may be absent.
    pub fn optional<T: FromValue>(&mut self, name: &str) -> Result<Option<T>> {
        let early = self.0.iter().take(Self::SEARCHED).position(|(found, _)| found == name);
        let value = early.or_else(|| self.1.get(name).copied()).and_then(|at| self.0[at].1.take());
        value.map(T::from_value).transpose().map_err(|error| error.within(name))
    }

    /// Takes a member that must be there.
    pub fn required<T: FromValue>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| Error::new(format!("the member {name:?} is missing")))
    }

    /// Takes all that is left.
    pub fn rest<T: FromValue>(self) -> Result<Map<String, T>> {
        let left = self.0.into_iter().filter_map(|(name, value)| Some((name, value?)));
        left.map(|(name, value)| match T::from_value(value) {
            Ok(value) => Ok((name, value)),
            Err(error) => Err(error.within(&name)),
        })
        .collect()
    }

    /// Gives `finished` back, unless a member is left that it has no room for.
    pub fn end<T>(self, finished: T) -> Result<T> {
        self.rest::<Never>().map(|_| finished)
    }
}

/// The type of a place where the schema allows no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Never {}

impl FromValue for Never {
    fn from_value(_: Value) -> Result<Self> {
        Err(Error::new("no value is allowed here"))
    }
}

impl FromValue for Value {
    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl FromValue for () {
    fn from_value(value: Value) -> Result<Self> {
        if value == Value::Null { Ok(()) } else { Err(Error::expected("null", &value)) }
    }
}

macro_rules! from_variant {
    ($($target:ty: $variant:ident, $what:literal;)*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Result<Self> {
                match value {
                    Value::$variant(inner) => Ok(inner),
                    other => Err(Error::expected($what, &other)),
                }
            }
        }
    )*};
}

from_variant! {
    bool: Bool, "a boolean";
    Number: Number, "a number";
    String: String, "a string";
}

macro_rules! from_integer {
    ($($target:ty),*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Result<Self> {
                let number = Number::from_value(value)?;
                number.as_integer().ok_or_else(|| {
                    Error::new(format!("{number} does not fit the type {}", stringify!($target)))
                })
            }
        }
    )*};
}

from_integer!(i64, u64, i128);

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self> {
        if matches!(value, Value::Null) { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: FromValue> FromValue for Box<T> {
    fn from_value(value: Value) -> Result<Self> {
        T::from_value(value).map(Box::new)
    }
}

fn item<T: FromValue>((index, value): (usize, Value)) -> Result<T> {
    T::from_value(value).map_err(|error| error.within(&index.to_string()))
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: Value) -> Result<Self> {
        let Value::Array(items) = value else { return Err(Error::expected("an array", &value)) };
        items.into_iter().enumerate().map(item).collect()
    }
}

impl<T: FromValue> FromValue for Map<String, T> {
    fn from_value(value: Value) -> Result<Self> {
        Members::of(value)?.rest()
    }
}

macro_rules! from_tuple {
    ($($count:literal: $($name:ident $index:literal)*;)*) => {$(
        impl<$($name: FromValue),*> FromValue for ($($name),*) {
            fn from_value(value: Value) -> Result<Self> {
                let mut items: [Value; $count] = Vec::from_value(value)?
                    .try_into()
                    .map_err(|_| Error::new(format!("expected {} items", $count)))?;
                Ok(($(item::<$name>(($index, std::mem::take(&mut items[$index])))?),*))
            }
        }
    )*};
}

from_tuple! {
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}
