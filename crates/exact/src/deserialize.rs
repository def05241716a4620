//! Reads values through `serde`.
//!
//! `serde_json` is asked for the source text itself, so that numbers keep every digit. Any other
//! format is first read into a [`Value`].

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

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

/// Takes one value out of the deserializer, and converts it with `read`.
pub(super) fn deserialize_by<'de, T, D: Deserializer<'de>>(
    from: D,
    read: impl FnOnce(Json<'_>) -> super::Result<T>,
) -> Result<T, D::Error> {
    let result = match from.deserialize_newtype_struct(RAW_TEXT, TextOrValue)? {
        Given::Text(Text(text)) => read_text(&text, read),
        Given::Value(value) => read(Tape::of(&value).root()),
    };
    result.map_err(de::Error::custom)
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

/// A string that is borrowed from the input if possible. A bare `Cow` would always be copied.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// What a deserializer gives when it is asked for [`RAW_TEXT`].
enum Given<'de> {
    Text(Text<'de>),
    Value(Value),
}

/// Defines visitor methods that pass a scalar on to [`AnyValue`]. They are needed because some
/// deserializers ignore the request for a newtype, and give its contents at once.
macro_rules! visit_as_value {
    ($($method:ident($($argument:ident: $given:ty)?);)*) => {$(
        fn $method<E: de::Error>(self $(, $argument: $given)?) -> Result<Given<'de>, E> {
            AnyValue.$method($($argument)?).map(Given::Value)
        }
    )*};
}

/// The visitor that accepts either source text or an ordinary value.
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
        // `serde_json` gives the text as a map with one member, whose name is `RAW_TEXT`.
        match access.next_key::<Text<'de>>()? {
            Some(Text(name)) if name == RAW_TEXT => access.next_value().map(Given::Text),
            first => {
                let first_name = first.map(|Text(name)| name.into_owned());
                finish_object(first_name, access).map(Given::Value)
            }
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

/// Whether `float` may be an integer that has been rounded. From 2^53 on, several integers have the
/// same nearest `f64`.
fn may_be_a_long_integer(float: f64) -> bool {
    float.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64
}

/// The visitor that builds a [`Value`] from whatever a format gives.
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
        let Some(number) = Number::from_f64(float) else {
            return Err(E::custom(format!("JSON cannot hold {float}")));
        };

        // A number from `serde_json` arrives here, and not as text, only if serde has buffered it.
        // A float is then taken as it is. But an integer must not lose digits unnoticed.
        if is_serde_json::<E>() && may_be_a_long_integer(float) {
            return Err(E::custom(format!(
                "the number {number} may be a rounded integer, as serde read it as an f64 for a tagged or \
                 untagged enum or a flattened field; read the text as an `exact::Value` first"
            )));
        }
        Ok(Value::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        finish_object(access.next_key()?, access)
    }
}

/// Reads the rest of an object whose `first_name` has been read already.
fn finish_object<'de, A: MapAccess<'de>>(
    first_name: Option<String>,
    mut access: A,
) -> Result<Value, A::Error> {
    let mut members = Map::default();
    let mut next_name = first_name;
    while let Some(name) = next_name {
        if members.contains_key(&name) {
            return Err(de::Error::custom(format!("the key {name:?} appears twice")));
        }
        members.insert(name, access.next_value_seed(AnyValue)?);
        next_name = access.next_key()?;
    }
    Ok(disguised_scalar::<A::Error>(&members).unwrap_or(Value::Object(members)))
}

/// The scalar that `members` stand for, if they are a format's way to pass a scalar that serde has
/// no type for. `E` is that format's error.
fn disguised_scalar<E>(members: &Map) -> Option<Value> {
    if members.len() != 1 {
        return None;
    }
    let (name, value) = members.first()?;
    match name.as_str() {
        RAW_NUMBER if is_serde_json::<E>() => value.as_str()?.parse().ok().map(Value::Number),
        TOML_DATE if !is_serde_json::<E>() => Some(value.clone()),
        _ => None,
    }
}
