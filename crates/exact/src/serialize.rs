//! Writes values through `serde`. A number is written with its exact value, or not at all.

use std::any::type_name;
use std::marker::PhantomData;

use serde::ser::{Error as _, SerializeTuple};
use serde::{Serialize, Serializer};

use super::{Map, Number, Value, parse};

/// Whether the format at hand is `serde_json`, judged by its error type `E`. The serializer's own
/// type would not tell, since wrappers and serde's buffers change that and keep the error type.
pub(super) fn is_serde_json<E>() -> bool {
    type_name::<E>() == type_name::<serde_json::Error>()
}

impl Value {
    /// The JSON that `source` serializes to.
    pub fn from_serialize(source: &impl Serialize) -> Result<Self, serde_json::Error> {
        parse(&serde_json::to_string(source)?).map_err(serde_json::Error::custom)
    }
}

impl Serialize for Number {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.written_integer() {
            Some(whole) => to.serialize_i64(whole),
            None => serialize_fraction_or_long(self, to),
        }
    }
}

/// Writes a number that is not a plain `i64`, in the first way that keeps its value: as a float, as
/// raw JSON text, or as a wide integer.
fn serialize_fraction_or_long<S: Serializer>(number: &Number, to: S) -> Result<S::Ok, S::Error> {
    if !number.is_written_as_integer()
        && let Some(float) = number.exact_f64()
    {
        return to.serialize_f64(float);
    }

    // Only `serde_json` takes a number as text. When it builds a `serde_json::Value`, it parses that
    // text again, and may round it.
    let would_be_rounded = || {
        type_name::<S::Ok>() == type_name::<serde_json::Value>()
            && Number::from(&number.to_serde()) != *number
    };
    if is_serde_json::<S::Error>() && !would_be_rounded() {
        let text = serde_json::value::RawValue::from_string(number.to_string());
        return text.map_err(S::Error::custom)?.serialize(to);
    }

    match number.as_integer::<i128>() {
        Some(whole) => i128::write(&whole, to),
        None => Err(S::Error::custom(format!("this format cannot hold the number {number}"))),
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => to.serialize_unit(),
            Self::Bool(flag) => flag.serialize(to),
            Self::Number(number) => number.serialize(to),
            Self::String(text) => text.serialize(to),
            Self::Array(items) => items.serialize(to),
            Self::Object(members) => members.serialize(to),
        }
    }
}

/// Serializes a `T` that has an `i128` in it. Many formats refuse that type even for a small value,
/// so each such integer is written with 64 bits if it fits.
///
/// `Self` is `T` with [`Plain`] in place of each part that holds no `i128`. So `(i128, Plain)` writes
/// an `(i128, String)`.
pub trait Write<T> {
    /// Writes `value`. The signature is the one that serde's attribute `serialize_with` needs.
    fn write<S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error>;
}

/// Stands for a part that is written by its own `Serialize`.
pub struct Plain;

impl<T: Serialize> Write<T> for Plain {
    fn write<S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        value.serialize(to)
    }
}

impl Write<i128> for i128 {
    fn write<S: Serializer>(value: &i128, to: S) -> Result<S::Ok, S::Error> {
        match (i64::try_from(*value), u64::try_from(*value)) {
            (Ok(signed), _) => to.serialize_i64(signed),
            (_, Ok(unsigned)) => to.serialize_u64(unsigned),
            _ => to.serialize_i128(*value),
        }
    }
}

/// Implements `Serialize` for a `T` by way of the writer `W`, so that serde's own code for containers
/// can write it.
struct Written<'a, W, T>(&'a T, PhantomData<W>);

fn written<W, T>(value: &T) -> Written<'_, W, T> {
    Written(value, PhantomData)
}

impl<T, W: Write<T>> Serialize for Written<'_, W, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        W::write(self.0, to)
    }
}

impl<T, W: Write<T>> Write<Option<T>> for Option<W> {
    fn write<S: Serializer>(value: &Option<T>, to: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(written::<W, T>).serialize(to)
    }
}

impl<T, W: Write<T>> Write<Box<T>> for Box<W> {
    fn write<S: Serializer>(value: &Box<T>, to: S) -> Result<S::Ok, S::Error> {
        W::write(value, to)
    }
}

impl<T, W: Write<T>> Write<Vec<T>> for Vec<W> {
    fn write<S: Serializer>(items: &Vec<T>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(items.iter().map(written::<W, T>))
    }
}

impl<T, W: Write<T>> Write<Map<String, T>> for Map<String, W> {
    fn write<S: Serializer>(members: &Map<String, T>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(members.iter().map(|(name, value)| (name, written::<W, T>(value))))
    }
}

/// Implements [`Write`] for tuples. Each line gives a length, and then for each item the name of its
/// type, the name of its writer's type, and its index.
macro_rules! write_tuple {
    ($($count:literal: $($item:ident $writer:ident $index:tt)*;)*) => {$(
        impl<$($item, $writer: Write<$item>),*> Write<($($item),*)> for ($($writer),*) {
            fn write<S: Serializer>(items: &($($item),*), to: S) -> Result<S::Ok, S::Error> {
                let mut tuple = to.serialize_tuple($count)?;
                $(tuple.serialize_element(&written::<$writer, $item>(&items.$index))?;)*
                tuple.end()
            }
        }
    )*};
}

write_tuple! {
    2: A WA 0 B WB 1;
    3: A WA 0 B WB 1 C WC 2;
    4: A WA 0 B WB 1 C WC 2 D WD 3;
    5: A WA 0 B WB 1 C WC 2 D WD 3 E WE 4;
    6: A WA 0 B WB 1 C WC 2 D WD 3 E WE 4 F WF 5;
}
