//! Reading through `serde`. From `serde_json`, the text itself is taken, so numbers keep every digit.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::number::F64_DIGITS;
use super::parse::read_text;
use super::serialize::is_serde_json;
use super::{Json, Map, Number, Read, Tape, Value};

/// Asked for a newtype of this name, `serde_json` hands over the source text, as it does for its
/// own `RawValue`. Any other format treats it as an ordinary newtype.
const RAW_TEXT: &str = "$serde_json::private::RawValue";
/// With its feature `arbitrary_precision`, `serde_json` gives a number as a map with this key.
const RAW_NUMBER: &str = "$serde_json::private::Number";
/// TOML gives a date or a time as a map with this key.
const TOML_DATE: &str = "$__toml_private_datetime";

/// `Deserialize` for a type that is read by its shape alone.
pub fn deserialize<'de, T: Read, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    deserialize_by(from, T::read)
}

pub(super) fn deserialize_by<'de, T, D: Deserializer<'de>>(
    from: D,
    read: impl FnOnce(Json<'_>) -> super::Result<T>,
) -> Result<T, D::Error> {
    let read = match from.deserialize_newtype_struct(RAW_TEXT, TextOrValue)? {
        Given::Text(Text(text)) => read_text(&text, read),
        Given::Value(value) => read(Tape::of(&value).root()),
    };
    read.map_err(de::Error::custom)
}

impl Value {
    /// Reads this value as any `serde` type, which meets the members in their written order.
    pub fn deserialize_as<T: de::DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize(from)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize(from)
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

enum Given<'de> {
    Text(Text<'de>),
    Value(Value),
}

/// Some deserializers take no notice of a newtype, and give its contents at once.
macro_rules! visit_as_value {
    ($($method:ident($($argument:ident: $given:ty)?);)*) => {$(
        fn $method<E: de::Error>(self $(, $argument: $given)?) -> Result<Given<'de>, E> {
            AnyValue.$method($($argument)?).map(Given::Value)
        }
    )*};
}

struct TextOrValue;

impl<'de> Visitor<'de> for TextOrValue {
    type Value = Given<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        AnyValue.expecting(formatter)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Given<'de>, D::Error> {
        AnyValue.deserialize(inner).map(Given::Value)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Given<'de>, A::Error> {
        match access.next_key::<Text<'de>>()? {
            Some(Text(name)) if name == RAW_TEXT => access.next_value().map(Given::Text),
            first => members(first.map(|Text(name)| name.into_owned()), access).map(Given::Value),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<Given<'de>, A::Error> {
        AnyValue.visit_seq(access).map(Given::Value)
    }

    visit_as_value! {
        visit_unit();
        visit_none();
        visit_bool(flag: bool);
        visit_i64(whole: i64);
        visit_u64(whole: u64);
        visit_i128(whole: i128);
        visit_u128(whole: u128);
        visit_f64(float: f64);
        visit_str(text: &str);
    }
}

/// Whether `number`, the shortest spelling of an `f64`, may well stand for a longer one.
fn looks_rounded(number: &Number) -> bool {
    let digits = F64_DIGITS as usize;
    number.decimal().digits.len() > digits || number.as_f64().abs() >= 10_f64.powi(digits as i32)
}

#[derive(Clone, Copy)]
struct AnyValue;

impl<'de> DeserializeSeed<'de> for AnyValue {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        self.deserialize(inner)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        self.deserialize(inner)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<Value, E> {
        self.visit_i128(whole.into())
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<Value, E> {
        self.visit_i128(whole.into())
    }

    fn visit_i128<E>(self, whole: i128) -> Result<Value, E> {
        Ok(Value::Number(whole.into()))
    }

    fn visit_u128<E>(self, whole: u128) -> Result<Value, E> {
        Ok(Value::Number(Number::from_literal(&whole.to_string())))
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        match Number::from_f64(float) {
            None => Err(E::custom(format!("JSON cannot hold {float}"))),
            // JSON comes here, and not as text, only after serde has buffered it.
            Some(number) if is_serde_json::<E>() && looks_rounded(&number) => {
                Err(E::custom(format!(
                    "the number {number} may have been rounded, as serde read it as an f64 for a tagged or \
                 untagged enum or a flattened field; read the text as an `exact::Value` first"
                )))
            }
            Some(number) => Ok(Value::Number(number)),
        }
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        members(access.next_key()?, access)
    }
}

/// An object whose first name has been read.
fn members<'de, A: MapAccess<'de>>(
    first: Option<String>,
    mut access: A,
) -> Result<Value, A::Error> {
    let (mut members, mut next) = (Map::default(), first);
    while let Some(name) = next {
        if members.contains_key(&name) {
            return Err(de::Error::custom(format!("the key {name:?} appears twice")));
        }
        members.insert(name, access.next_value_seed(AnyValue)?);
        next = access.next_key()?;
    }
    let only = members.first().filter(|_| members.len() == 1);
    let scalar =
        only.and_then(|(name, value)| match (name.as_str(), is_serde_json::<A::Error>()) {
            (RAW_NUMBER, true) => value.as_str()?.parse().ok().map(Value::Number),
            (TOML_DATE, false) => Some(value.clone()),
            _ => None,
        });
    Ok(scalar.unwrap_or(Value::Object(members)))
}
