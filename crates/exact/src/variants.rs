//! Decides which variant of a union a value belongs to. Quick tests usually settle that. If
//! several variants pass them, the module `validation` decides.

use std::any::TypeId;

use super::{Error, Json, JsonType, Result, Schema, SubschemaRef};

/// How to recognize one variant of a union.
pub struct Arm {
    /// The variant's position in the enum.
    pub variant: usize,
    /// What every value of the variant satisfies.
    pub facts: &'static [Fact],
    /// The subschemas that a value of the variant must satisfy. They are consulted only if the facts
    /// of several variants hold.
    pub branches: &'static [SubschemaRef],
}

/// A quick test on a value. A child is a member by its name, or an item by its index.
pub enum Fact {
    /// The value has this JSON type.
    Is(JsonType),
    /// The value has this child.
    Has(&'static str),
    /// The value lacks this child.
    Lacks(&'static str),
    /// This child is missing, or has one of these JSON types.
    ChildIs(&'static str, &'static [JsonType]),
    /// This child is missing, or is in one of the two lists. The first list has strings, and the
    /// second has values of other types, as canonical JSON.
    ChildIn(&'static str, &'static [&'static str], &'static [&'static str]),
    /// This child is missing, or is in neither list. The lists are as for [`Fact::ChildIn`].
    ChildNotIn(&'static str, &'static [&'static str], &'static [&'static str]),
}

/// Whether `json` is one of `strings`, or its canonical JSON is one of `non_strings`.
fn is_among(json: Json<'_>, strings: &[&str], non_strings: &[&str]) -> bool {
    match json.text() {
        Some(text) => strings.contains(&text),
        None => {
            !non_strings.is_empty() && non_strings.contains(&json.to_value().canonical().as_str())
        }
    }
}

impl Fact {
    fn holds(&self, json: Json<'_>) -> bool {
        match *self {
            Self::Is(json_type) => json.json_type() == json_type,
            Self::Has(name) => json.child(name).is_some(),
            Self::Lacks(name) => json.child(name).is_none(),
            Self::ChildIs(name, types) => {
                json.child(name).is_none_or(|child| types.contains(&child.json_type()))
            }
            Self::ChildIn(name, strings, non_strings) => {
                json.child(name).is_none_or(|child| is_among(child, strings, non_strings))
            }
            Self::ChildNotIn(name, strings, non_strings) => {
                json.child(name).is_none_or(|child| !is_among(child, strings, non_strings))
            }
        }
    }
}

/// The arms whose quick tests `json` passes.
fn candidates<'a>(json: Json<'_>, arms: &'a [Arm]) -> impl Iterator<Item = &'a Arm> {
    arms.iter().filter(move |arm| arm.facts.iter().all(|fact| fact.holds(json)))
}

#[cold]
fn no_variant(json: Json<'_>) -> Error {
    Error::new(format!("this {} is none of the allowed variants", json.json_type()))
}

/// The position of the variant that `json` belongs to, in a union whose quick tests tell all its
/// variants apart.
pub fn choose(json: Json<'_>, arms: &[Arm]) -> Result<usize> {
    candidates(json, arms).next().map(|arm| arm.variant).ok_or_else(|| no_variant(json))
}

/// A value that passes the quick tests of several variants.
pub(super) struct Ambiguity<'a> {
    pub json: Json<'a>,
    /// The union that is being read.
    #[allow(dead_code, reason = "it is needed only without the feature `validate`")]
    pub union: TypeId,
    /// The arms whose quick tests the value passes, in their order in the schema.
    pub candidates: Vec<&'a Arm>,
}

/// Reads a value as the variant at the given position, and keeps the result.
pub(super) type ReadVariant<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

impl Schema {
    /// Reads a union in which a value may pass the quick tests of several variants. `read` reads
    /// `json` as the variant at a position.
    pub fn read_overlapping<T: 'static>(
        &self,
        json: Json<'_>,
        arms: &[Arm],
        read: impl Fn(usize) -> Result<T>,
    ) -> Result<T> {
        let mut union = None;
        let mut read_variant = |variant| read(variant).map(|value| union = Some(value));
        self.read_some_variant(json, arms, TypeId::of::<T>(), &mut read_variant)?;
        union.ok_or_else(|| no_variant(json))
    }

    /// The part of [`Schema::read_overlapping`] that is compiled only once for all unions.
    fn read_some_variant(
        &self,
        json: Json<'_>,
        arms: &[Arm],
        union: TypeId,
        read: ReadVariant<'_>,
    ) -> Result<()> {
        let mut passed = candidates(json, arms);
        let first = passed.next().ok_or_else(|| no_variant(json))?;
        if passed.all(|later| later.variant == first.variant) {
            return read(first.variant);
        }
        let candidates = candidates(json, arms).collect();
        self.validators.read_ambiguous(&Ambiguity { json, union, candidates }, read)
    }
}
