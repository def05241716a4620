//! Lets the `jsonschema` crate read a tape, so that no document is copied to be validated.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{self, JsonNumber, NodeIdentity};

use super::super::tape::{Items, Members, Slot};
use super::super::{Json, Number, Tape, Value};
use super::blame::{blame, is_given_up};

/// Errors copy the value at fault. Of one with more slots than this, they copy only the outline.
const COPIED_SLOTS: usize = 256;
/// Up to this many items are compared in pairs, which mostly ends at their first member.
const FEW_ITEMS: usize = 8;

pub(super) struct OnTape;

#[inline]
fn unless_given_up(items: Items<'_>) -> Items<'_> {
    if is_given_up() { Items { slots: &[], len: 0 } } else { items }
}

impl json::Json for OnTape {
    type Node<'a> = Json<'a>;
    type PreparedKey = Box<str>;
    type StringBuffer = ();

    // A lookup is itself a pass over the members.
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
        self.object().map(|Members(items)| Members(unless_given_up(items)))
    }

    #[inline]
    fn as_array(&self) -> Option<Items<'a>> {
        self.array().map(unless_given_up)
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
        // A character takes from one to four bytes.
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

    /// It is asked for once for each error, and for nothing else.
    fn to_value(&self) -> Cow<'a, serde_json::Value> {
        blame(*self);
        let is_large = self.0.len() > COPIED_SLOTS;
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
            if { rest }.any(|later| later == item) {
                return false;
            }
        }
        true
    }
}

/// As bounds are checked by keywords of our own, these serve only for types and for equality.
impl JsonNumber for &Number {
    #[inline]
    fn as_u64(&self) -> Option<u64> {
        self.as_integer()
    }

    #[inline]
    fn as_i64(&self) -> Option<i64> {
        self.as_integer()
    }

    /// `None` unless it is exact, so that a long number does not equal a short one near it.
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
