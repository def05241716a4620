//! Converts JSON to a Rust type by its shape alone, without a schema. A conversion that succeeds has
//! lost nothing. Generated types implement [`Read`] with the helpers in this file.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tape::Slot;
use super::{Error, Json, Map, Number, Result, Tape, Value};

/// Reads a `T` from JSON.
///
/// Usually `Self` is `T`. A user's setting can put a type such as `Uuid` in a field, and that type
/// cannot implement this trait. `Self` is then `T` with [`Foreign`] in place of each such type, so
/// `Vec<Foreign>` reads a `Vec<Uuid>`.
pub trait Read<T = Self> {
    /// Converts `json`, or says where it does not fit.
    fn read(json: Json<'_>) -> Result<T>;
}

/// Conversion from a [`Value`], by shape alone.
pub trait FromValue: Read + Sized {
    /// Converts `value`, or says where it does not fit.
    fn from_value(value: &Value) -> Result<Self> {
        Self::read(Tape::of(value).root())
    }
}

impl<T: Read> FromValue for T {}

/// Stands for a type that is read by its own `Deserialize`.
pub struct Foreign;

impl<T: DeserializeOwned> Read<T> for Foreign {
    fn read(json: Json<'_>) -> Result<T> {
        json.to_value().deserialize_as().map_err(|error| Error::of_hidden_text(&error))
    }
}

/// One member of an object that is being read as a struct.
pub struct Member<'a> {
    /// The member's name.
    pub name: &'a str,
    value: Json<'a>,
}

impl Member<'_> {
    fn read<R: Read<T>, T>(&self) -> Result<T> {
        R::read(self.value).map_err(|error| error.within(self.name))
    }

    /// Reads the member into its `field`.
    pub fn fill<T: Read>(&self, field: &mut Option<T>) -> Result<()> {
        self.fill_as::<T, T>(field)
    }

    /// Like [`Member::fill`], for a field that has a [`Foreign`] type in it.
    pub fn fill_as<R: Read<T>, T>(&self, field: &mut Option<T>) -> Result<()> {
        *field = Some(self.read::<R, T>()?);
        Ok(())
    }

    /// Reads the member into `extra`, the struct's map for members that have no field.
    pub fn keep<R: Read<T>, T>(&self, extra: &mut Map<String, T>) -> Result<()> {
        extra.insert(self.name.to_owned(), self.read::<R, T>()?);
        Ok(())
    }

    /// Fails, for a member that the struct has no place for.
    pub fn refuse(&self) -> Result<()> {
        self.read::<Never, _>().map(drop)
    }
}

impl<'a> Json<'a> {
    /// The members. Fails unless this is an object.
    #[inline]
    pub fn members(self) -> Result<impl Iterator<Item = Member<'a>>> {
        let members = self.object().ok_or_else(|| Error::expected("an object", self))?;
        Ok(members.map(|(name, value)| Member { name, value }))
    }

    /// The text. Fails unless this is a string.
    #[inline]
    pub fn string(self) -> Result<&'a str> {
        self.text().ok_or_else(|| Error::expected("a string", self))
    }
}

/// Fails if a required member is missing. Each of `members` is a name, and whether it was found.
#[inline]
pub fn require(members: &[(&str, bool)]) -> Result<()> {
    match members.iter().find(|(_, is_found)| !is_found) {
        Some((name, _)) => Err(Error::new(format!("the member {name:?} is missing"))),
        None => Ok(()),
    }
}

/// Unwraps a required field, after [`require`] has made sure that it is there.
#[inline]
pub fn present<T>(field: Option<T>) -> T {
    field.expect("it was required")
}

/// The error for a string that is no variant of an enum.
#[cold]
pub fn unknown_variant(text: &str, variants: &[impl std::fmt::Display]) -> Error {
    let allowed = variants.iter().map(|variant| Value::from(variant.to_string()).to_string());
    Error::not_among(&text.into(), allowed)
}

/// The type of a place where the schema allows no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Never {}

impl Read for Never {
    fn read(_: Json<'_>) -> Result<Self> {
        Err(Error::new("no value is allowed here"))
    }
}

impl Read for Value {
    fn read(json: Json<'_>) -> Result<Self> {
        Ok(json.to_value())
    }
}

impl Read for () {
    fn read(json: Json<'_>) -> Result<Self> {
        if let Slot::Null = json.slot() { Ok(()) } else { Err(Error::expected("null", json)) }
    }
}

impl Read for bool {
    #[inline]
    fn read(json: Json<'_>) -> Result<Self> {
        json.flag().ok_or_else(|| Error::expected("a boolean", json))
    }
}

impl Read for String {
    #[inline]
    fn read(json: Json<'_>) -> Result<Self> {
        json.string().map(str::to_owned)
    }
}

impl Read for Number {
    #[inline]
    fn read(json: Json<'_>) -> Result<Self> {
        json.number().cloned().ok_or_else(|| Error::expected("a number", json))
    }
}

macro_rules! read_integer {
    ($($target:ty),*) => {$(
        impl Read for $target {
            #[inline]
            fn read(json: Json<'_>) -> Result<Self> {
                let number = Number::read(json)?;
                number.as_integer().ok_or_else(|| {
                    Error::new(format!("{number} does not fit the type {}", stringify!($target)))
                })
            }
        }
    )*};
}

read_integer!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize);

impl<T, R: Read<T>> Read<Option<T>> for Option<R> {
    fn read(json: Json<'_>) -> Result<Option<T>> {
        if let Slot::Null = json.slot() { Ok(None) } else { R::read(json).map(Some) }
    }
}

impl<T, R: Read<T>> Read<Box<T>> for Box<R> {
    fn read(json: Json<'_>) -> Result<Box<T>> {
        R::read(json).map(Box::new)
    }
}

impl<T, R: Read<T>> Read<Vec<T>> for Vec<R> {
    fn read(json: Json<'_>) -> Result<Vec<T>> {
        let items = json.array().ok_or_else(|| Error::expected("an array", json))?;
        let mut list = Vec::with_capacity(items.len);
        for (index, item) in items.enumerate() {
            list.push(R::read(item).map_err(|error| error.within(index))?);
        }
        Ok(list)
    }
}

impl<T, R: Read<T>> Read<Map<String, T>> for Map<String, R> {
    fn read(json: Json<'_>) -> Result<Map<String, T>> {
        let count = json.object().map_or(0, |members| members.0.len);
        let mut map = Map::with_capacity_and_hasher(count, Default::default());
        for member in json.members()? {
            member.keep::<R, T>(&mut map)?;
        }
        Ok(map)
    }
}

/// The items of an array that must have exactly `COUNT` of them.
fn tuple_items<const COUNT: usize>(json: Json<'_>) -> Result<[Json<'_>; COUNT]> {
    let mut items = json.array().ok_or_else(|| Error::expected("an array", json))?;
    if items.len != COUNT {
        return Err(Error::new(format!("expected {COUNT} items")));
    }
    // The length has been checked, so the fallback is never used.
    Ok(std::array::from_fn(|_| items.next().unwrap_or(json)))
}

/// Implements [`Read`] for tuples. Each line gives a length, and then for each item the name of its
/// type, the name of its reader's type, and its index.
macro_rules! read_tuple {
    ($($count:literal: $($item:ident $reader:ident $index:literal)*;)*) => {$(
        impl<$($item, $reader: Read<$item>),*> Read<($($item),*)> for ($($reader),*) {
            fn read(json: Json<'_>) -> Result<($($item),*)> {
                let items = tuple_items::<$count>(json)?;
                Ok(($($reader::read(items[$index]).map_err(|error| error.within($index))?),*))
            }
        }
    )*};
}

read_tuple! {
    2: A RA 0 B RB 1;
    3: A RA 0 B RB 1 C RC 2;
    4: A RA 0 B RB 1 C RC 2 D RD 3;
    5: A RA 0 B RB 1 C RC 2 D RD 3 E RE 4;
    6: A RA 0 B RB 1 C RC 2 D RD 3 E RE 4 F RF 5;
}
