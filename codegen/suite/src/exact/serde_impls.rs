//! `serde` for [`Value`] and [`Number`]. Through `serde_json`, numbers keep every digit.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Map, Number, Value, parse};

/// Asked for a newtype of this name, `serde_json` hands over the source text, as it does for its
/// own `RawValue`. Any other format treats it as an ordinary newtype.
const RAW_TEXT: &str = "$serde_json::private::RawValue";

impl Value {
    /// The JSON that `source` serializes to.
    pub fn from_serialize(source: &impl Serialize) -> Result<Self, serde_json::Error> {
        parse(&serde_json::to_string(source)?).map_err(serde_json::Error::custom)
    }

    /// Reads this value as any `serde` type, which meets the members in their written order.
    pub fn deserialize_as<T: de::DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_str(&self.to_string())
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (text, nearest) = (self.to_string(), self.to_serde());
        let stays_float_or_integer = nearest.is_f64() == text.contains(['.', 'e', 'E']);
        if stays_float_or_integer && Number::from_literal(&nearest.to_string()) == *self {
            return nearest.serialize(serializer);
        }
        serde_json::value::RawValue::from_string(text)
            .map_err(S::Error::custom)?
            .serialize(serializer)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(members) => members.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(RAW_TEXT, AnyValue { asked_for_text: true })
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct AnyValue {
    asked_for_text: bool,
}

const NESTED: AnyValue = AnyValue { asked_for_text: false };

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
        NESTED.deserialize(inner)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        NESTED.deserialize(inner)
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
        let number = Number::from_f64(float);
        number.map(Value::Number).ok_or_else(|| E::custom(format!("JSON cannot hold {float}")))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element_seed(NESTED).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::default();
        while let Some(name) = access.next_key::<String>()? {
            if self.asked_for_text && name == RAW_TEXT {
                return parse(&access.next_value::<String>()?).map_err(de::Error::custom);
            }
            if members.contains_key(&name) {
                return Err(de::Error::custom(format!("the key {name:?} appears twice")));
            }
            members.insert(name, access.next_value_seed(NESTED)?);
        }
        Ok(Value::Object(members))
    }
}
