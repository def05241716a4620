//! Lets the `jsonschema` crate read a tape, so that no document is copied to be validated.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{self, JsonNumber, NodeIdentity};

use super::super::tape::{Items, Members, Slot};
use super::super::{Json, Number, Tape, Value};
use super::error_limit::{count_error, is_limit_reached};

/// Each error holds a copy of the value at fault. If that value spans more slots than this, each of
/// its children is replaced by an ellipsis, so that an error about a large document stays cheap.
const MAX_COPIED_SLOTS: usize = 256;
/// For `uniqueItems`, up to this many items are compared in pairs. That is quicker than hashing them,
/// since most comparisons end at the first member.
const FEW_ITEMS: usize = 8;

/// Tells `jsonschema` that the values it validates are [`Json`]s on a tape.
pub(super) struct OnTape;

/// Hides the contents of a container once there are too many errors, to make the validator finish.
#[inline]
fn unless_limit_reached(items: Items<'_>) -> Items<'_> {
    if is_limit_reached() { Items { slots: &[], len: 0 } } else { items }
}

impl json::Json for OnTape {
    type Node<'a> = Json<'a>;
    type PreparedKey = Box<str>;
    type StringBuffer = ();

    // On a tape, looking up one name takes a pass over the members. These high costs make the
    // validator prefer one pass of its own to a lookup for each property.
    const KEYS_PER_LOOKUP: usize = 64;
    const MEMBERS_PER_PROPERTY: usize = 64;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> Box<str> {
        key.into()
    }

    fn with_string_node<T>((): &mut (), text: &str, visit: impl FnOnce(Json<'_>) -> T) -> T {
        visit(Json(&[Slot::Text(text)]))
    }
}

impl<'a> json::Node<'a, OnTape> for Json<'a> {
    type Object = Members<'a>;
    type Array = Items<'a>;
    type Number = &'a Number;

    #[inline]
    fn as_object(&self) -> Option<Members<'a>> {
        self.object().map(|Members(items)| Members(unless_limit_reached(items)))
    }

    #[inline]
    fn as_array(&self) -> Option<Items<'a>> {
        self.array().map(unless_limit_reached)
    }

    #[inline]
    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.text().map(Cow::Borrowed)
    }

    #[inline]
    fn as_number(&self) -> Option<&'a Number> {
        self.number()
    }

    #[inline]
    fn as_boolean(&self) -> Option<bool> {
        self.flag()
    }

    #[inline]
    fn is_null(&self) -> bool {
        matches!(self.slot(), Slot::Null)
    }

    #[inline]
    fn json_type(&self) -> JsonType {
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
    fn string_length_within(&self, least: u64, most: u64) -> Option<bool> {
        let text = self.text()?;
        // A character takes from one to four bytes, so the length in bytes often settles it.
        let is_sure = least <= text.len().div_ceil(4) as u64 && text.len() as u64 <= most;
        Some(is_sure || (least..=most).contains(&(text.chars().count() as u64)))
    }

    fn equals_value(&self, expected: &serde_json::Value) -> bool {
        match expected {
            serde_json::Value::String(text) => self.text() == Some(text),
            serde_json::Value::Bool(flag) => self.flag() == Some(*flag),
            _ => {
                json::Node::json_type(self) == JsonType::from(expected)
                    && *self == Tape::of(&Value::from(expected)).root()
            }
        }
    }

    /// The validator calls this once for each error that it makes, and for nothing else. So this is
    /// where errors are counted.
    fn to_value(&self) -> Cow<'a, serde_json::Value> {
        count_error(*self);
        let is_large = self.0.len() > MAX_COPIED_SLOTS;
        let copy = self.to_value_with(|child| if is_large { "…".into() } else { child.to_value() });
        Cow::Owned(copy.to_serde())
    }

    #[inline]
    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(self.address()))
    }
}

impl<'a> json::Object<'a, OnTape> for Members<'a> {
    type Node = Json<'a>;
    type MemberName = &'a str;
    type MembersIter = Self;

    #[inline]
    fn len(&self) -> usize {
        self.0.len
    }

    #[inline]
    fn get(&self, name: &Box<str>) -> Option<Json<'a>> {
        self.named(name)
    }

    #[inline]
    fn members(&self) -> Self {
        *self
    }
}

impl<'a> json::Array<'a, OnTape> for Items<'a> {
    type Node = Json<'a>;
    type ElementsIter = Self;

    #[inline]
    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn elements(&self) -> Self {
        *self
    }

    fn is_unique(&self) -> bool {
        let mut rest = *self;
        if self.len > FEW_ITEMS {
            return rest.collect::<foldhash::HashSet<_>>().len() == self.len;
        }
        while let Some(item) = rest.next() {
            let mut later_items = rest;
            if later_items.any(|later| later == item) {
                return false;
            }
        }
        true
    }
}

/// Bounds are checked in `keywords`, so the validator uses these methods only for types and equality.
impl JsonNumber for &Number {
    #[inline]
    fn as_u64(&self) -> Option<u64> {
        self.as_integer()
    }

    #[inline]
    fn as_i64(&self) -> Option<i64> {
        self.as_integer()
    }

    /// Returns `None` unless the float is exact, so that a long number never equals a short one near it.
    fn as_f64(&self) -> Option<f64> {
        self.exact_f64()
    }

    fn as_str(&self) -> Cow<'_, str> {
        Cow::Owned(self.to_string())
    }

    fn to_number(&self) -> Cow<'_, serde_json::Number> {
        Cow::Owned(self.to_serde())
    }

    #[inline]
    fn is_integer(&self) -> bool {
        Number::is_integer(self)
    }

    #[inline]
    fn is_written_as_integer(&self) -> bool {
        Number::is_written_as_integer(self)
    }
}
