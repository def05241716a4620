//! Finds NaN and the infinities in a value. `serde_json` writes them as `null`, which would let a
//! failed calculation pass for a case that wants `null`.

use serde::ser::{self, Error as _, Serialize, Serializer};

type Error = std::fmt::Error;

/// The first float in `value` that JSON cannot hold.
pub(super) fn first_non_finite(value: &impl Serialize) -> Option<f64> {
    let mut search = Search(None);
    let _ = value.serialize(&mut search);
    search.0
}

/// A serializer that writes nothing. It keeps the first float that is not finite, and then fails in
/// order to end the walk.
struct Search(Option<f64>);

/// Defines methods that do nothing, for values that cannot hold a float.
macro_rules! skip_value {
    ($($method:ident($($argument:ty),*);)*) => {
        $(fn $method(self, $(_: $argument),*) -> Result<(), Error> { Ok(()) })*
    };
}

/// Defines methods that begin a compound value, whose parts are then passed to the same search.
macro_rules! begin_compound {
    ($($method:ident($($argument:ty),*);)*) => {
        $(fn $method(self, $(_: $argument),*) -> Result<Self, Error> { Ok(self) })*
    };
}

/// Defines methods that search the one value that a wrapper such as `Some` holds.
macro_rules! search_wrapped {
    ($($method:ident($($argument:ty),*);)*) => {
        $(fn $method<T: Serialize + ?Sized>(self, $(_: $argument,)* value: &T) -> Result<(), Error> {
            value.serialize(self)
        })*
    };
}

/// The name of a type, a variant or a field, as serde passes it.
type Name = &'static str;

impl Serializer for &mut Search {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, float: f32) -> Result<(), Error> {
        self.serialize_f64(float.into())
    }

    fn serialize_f64(self, float: f64) -> Result<(), Error> {
        if float.is_finite() {
            return Ok(());
        }
        self.0 = Some(float);
        Err(Error::custom("the search is over"))
    }

    skip_value! {
        serialize_bool(bool); serialize_char(char); serialize_str(&str); serialize_bytes(&[u8]);
        serialize_i8(i8); serialize_i16(i16); serialize_i32(i32); serialize_i64(i64);
        serialize_u8(u8); serialize_u16(u16); serialize_u32(u32); serialize_u64(u64);
        serialize_i128(i128); serialize_u128(u128); serialize_none(); serialize_unit();
        serialize_unit_struct(Name); serialize_unit_variant(Name, u32, Name);
    }

    search_wrapped! {
        serialize_some(); serialize_newtype_struct(Name); serialize_newtype_variant(Name, u32, Name);
    }

    begin_compound! {
        serialize_seq(Option<usize>); serialize_map(Option<usize>); serialize_tuple(usize);
        serialize_tuple_struct(Name, usize); serialize_tuple_variant(Name, u32, Name, usize);
        serialize_struct(Name, usize); serialize_struct_variant(Name, u32, Name, usize);
    }
}

/// Implements serde's traits for compound values, so that each of their parts is searched.
macro_rules! search_parts {
    ($($parts:ident { $($method:ident($($name:ty)?)),* })*) => {
        $(impl ser::$parts for &mut Search {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Result<(), Error> {
                part.serialize(&mut **self)
            })*

            skip_value! { end(); }
        })*
    };
}

search_parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}

#[test]
fn a_float_is_found_at_any_depth() {
    #[derive(serde::Serialize)]
    enum Shape {
        Point { at: (u8, Option<f32>) },
    }
    let shapes =
        |float| std::collections::BTreeMap::from([("a", [Shape::Point { at: (1, float) }])]);
    assert_eq!(first_non_finite(&shapes(Some(f32::NEG_INFINITY))), Some(f64::NEG_INFINITY));
    assert_eq!(first_non_finite(&shapes(Some(1.5))), None);
    assert_eq!(first_non_finite(&shapes(None)), None);
}
