//! A JSON document as one flat list, called a tape. A tape needs no allocation for each container,
//! and borrows its strings, so it is much quicker to make than a [`Value`].
//!
//! The tape of `{"a": [1, 2]}` is `Object, Text("a"), Array, Number(1), Number(2)`.

use std::hash::{BuildHasher, Hash, Hasher};

use super::{Map, Number, Value, index_of};

/// The type of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum JsonType {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl std::fmt::Display for JsonType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        })
    }
}

/// One entry of a tape: a value, or the name of a member.
///
/// A container's slot is followed by the slots of all that is in it. Its `len` is the number of its
/// items or members. Its `size` is the number of slots that it spans, its own included, by which a
/// reader skips it in one step.
pub(super) enum Slot<'t> {
    Null,
    Bool(bool),
    Number(Number),
    /// A string that is borrowed from the source.
    Text(&'t str),
    /// A string that had escapes in the source, and so needed a copy.
    Unescaped(Box<str>),
    Array {
        len: usize,
        size: usize,
    },
    Object {
        len: usize,
        size: usize,
    },
}

impl Slot<'_> {
    #[inline]
    fn size(&self) -> usize {
        match self {
            Self::Array { size, .. } | Self::Object { size, .. } => *size,
            _ => 1,
        }
    }

    #[inline]
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Unescaped(text) => Some(text),
            _ => None,
        }
    }
}

/// A whole document.
pub struct Tape<'t>(pub(super) Vec<Slot<'t>>);

impl<'t> Tape<'t> {
    /// Lays `value` out as a tape.
    pub fn of(value: &'t Value) -> Self {
        Self::of_counted(value, 0)
    }

    /// Like [`Tape::of`], and quicker for a large `value`, given how many `values` are in it at
    /// any depth.
    #[doc(hidden)]
    pub fn of_counted(value: &'t Value, values: usize) -> Self {
        // A member takes two slots: one for its name, and one for its value.
        let mut tape = Self(Vec::with_capacity(2 * values));
        tape.push(value);
        tape
    }

    fn push(&mut self, value: &'t Value) {
        // A container's size is known only after its contents, so its slot is filled in last.
        let start = self.0.len();
        self.0.push(Slot::Null);
        self.0[start] = match value {
            Value::Null => Slot::Null,
            Value::Bool(flag) => Slot::Bool(*flag),
            Value::Number(number) => Slot::Number(number.clone()),
            Value::String(text) => Slot::Text(text),
            Value::Array(items) => {
                for item in items {
                    self.push(item);
                }
                Slot::Array { len: items.len(), size: self.0.len() - start }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    self.0.push(Slot::Text(name));
                    self.push(member);
                }
                Slot::Object { len: members.len(), size: self.0.len() - start }
            }
        };
    }

    /// The outermost value.
    pub fn root(&self) -> Json<'_> {
        Json(&self.0)
    }
}

/// One value on a [`Tape`]: its own slot and those of its contents. It compares as a [`Value`] does.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub(super) &'a [Slot<'a>]);

/// An iterator over the items of an array.
#[derive(Clone, Copy)]
pub struct Items<'a> {
    /// The slots of the items that are left.
    pub(super) slots: &'a [Slot<'a>],
    /// How many items are left.
    pub(super) len: usize,
}

/// An iterator over the names and values of an object's members. In the inner [`Items`], the slot of
/// a name stands before each value, and is not counted in `len`.
#[derive(Clone, Copy)]
pub struct Members<'a>(pub(super) Items<'a>);

impl<'a> Iterator for Items<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        let (item, rest) = self.slots.split_at(self.slots.first()?.size());
        self.slots = rest;
        self.len -= 1;
        Some(Json(item))
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Json<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (name, rest) = self.0.slots.split_first()?;
        self.0.slots = rest;
        Some((name.text()?, self.0.next()?))
    }
}

impl<'a> Members<'a> {
    /// Finds the member called `name`, by looking at each member in turn.
    #[inline]
    pub(super) fn named(mut self, name: &str) -> Option<Json<'a>> {
        self.find(|(candidate, _)| *candidate == name).map(|(_, value)| value)
    }
}

impl<'a> Json<'a> {
    #[inline]
    pub(super) fn slot(self) -> &'a Slot<'a> {
        &self.0[0]
    }

    /// A number that identifies this value among all those on its tape.
    #[inline]
    pub fn address(self) -> usize {
        self.0.as_ptr().addr()
    }

    #[inline]
    pub(super) fn json_type(self) -> JsonType {
        match self.slot() {
            Slot::Null => JsonType::Null,
            Slot::Bool(_) => JsonType::Boolean,
            Slot::Number(_) => JsonType::Number,
            Slot::Text(_) | Slot::Unescaped(_) => JsonType::String,
            Slot::Array { .. } => JsonType::Array,
            Slot::Object { .. } => JsonType::Object,
        }
    }

    #[inline]
    pub(super) fn text(self) -> Option<&'a str> {
        self.slot().text()
    }

    #[inline]
    pub(super) fn flag(self) -> Option<bool> {
        if let Slot::Bool(flag) = self.slot() { Some(*flag) } else { None }
    }

    #[inline]
    pub(super) fn number(self) -> Option<&'a Number> {
        if let Slot::Number(number) = self.slot() { Some(number) } else { None }
    }

    #[inline]
    pub(super) fn array(self) -> Option<Items<'a>> {
        match self.0 {
            [Slot::Array { len, .. }, slots @ ..] => Some(Items { slots, len: *len }),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn object(self) -> Option<Members<'a>> {
        match self.0 {
            [Slot::Object { len, .. }, slots @ ..] => Some(Members(Items { slots, len: *len })),
            _ => None,
        }
    }

    /// The member called `token`, or the item with that index.
    pub fn child(self, token: &str) -> Option<Self> {
        match self.object() {
            Some(members) => members.named(token),
            None => self.array()?.nth(index_of(token)?),
        }
    }

    /// A copy that owns its strings.
    pub fn to_value(self) -> Value {
        self.to_value_with(Self::to_value)
    }

    /// Like [`Json::to_value`], with `child` to convert each member or item.
    pub(super) fn to_value_with(self, child: impl Fn(Self) -> Value) -> Value {
        let slots = &self.0[1..];
        match *self.slot() {
            Slot::Null => Value::Null,
            Slot::Bool(flag) => Value::Bool(flag),
            Slot::Number(ref number) => Value::Number(number.clone()),
            Slot::Text(text) => text.into(),
            Slot::Unescaped(ref text) => (&**text).into(),
            Slot::Array { len, .. } => {
                let mut items = Vec::with_capacity(len);
                items.extend(Items { slots, len }.map(child));
                Value::Array(items)
            }
            Slot::Object { len, .. } => {
                let mut members = Map::with_capacity_and_hasher(len, Default::default());
                for (name, value) in Members(Items { slots, len }) {
                    members.insert(name.to_owned(), child(value));
                }
                Value::Object(members)
            }
        }
    }
}

/// In an object with up to this many members, a linear search for a name is quicker than hashing.
pub(super) const FEW_MEMBERS: usize = 32;

impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        // Equal values span the same number of slots, which rules out most pairs at once.
        if self.0.len() != other.0.len() {
            return false;
        }
        if let (Some(left), Some(right)) = (self.object(), other.object()) {
            return has_all_members_of(right, left);
        }
        if let (Some(left), Some(right)) = (self.array(), other.array()) {
            return left.eq(right);
        }
        match (self.slot(), other.slot()) {
            (Slot::Null, Slot::Null) => true,
            (Slot::Bool(left), Slot::Bool(right)) => left == right,
            (Slot::Number(left), Slot::Number(right)) => left == right,
            (left, right) => left.text().is_some_and(|text| Some(text) == right.text()),
        }
    }
}

/// Whether `object` has each of the `wanted` members, with an equal value. If the two span the same
/// number of slots, `object` then has no room for any other member.
fn has_all_members_of(object: Members<'_>, mut wanted: Members<'_>) -> bool {
    if wanted.0.len > FEW_MEMBERS {
        let by_name: Map<_, _> = object.collect();
        return wanted.all(|(name, value)| by_name.get(name) == Some(&value));
    }
    wanted.all(|(name, value)| object.named(name) == Some(value))
}

impl Eq for Json<'_> {}

impl Hash for Json<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.slot() {
            // A boolean is hashed as the byte 0 or 1.
            Slot::Null => state.write_u8(2),
            Slot::Bool(flag) => flag.hash(state),
            Slot::Number(number) => number.hash(state),
            Slot::Text(_) | Slot::Unescaped(_) => self.text().hash(state),
            Slot::Array { len, .. } => {
                len.hash(state);
                self.array().into_iter().flatten().for_each(|item| item.hash(state));
            }
            Slot::Object { .. } => {
                // A sum does not depend on the order of the members.
                let hasher = foldhash::quality::FixedState::default();
                let hashes =
                    self.object().into_iter().flatten().map(|member| hasher.hash_one(member));
                state.write_u64(hashes.fold(0, u64::wrapping_add));
            }
        }
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Tape::of(self).root().hash(state);
    }
}
