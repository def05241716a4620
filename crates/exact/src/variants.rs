//! Decides which variant of a union a value belongs to. Quick tests usually settle that, and the
//! validator is asked only if several variants pass them.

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

impl Schema {
    /// The position of the variant that `json` belongs to. The first of `arms` that fits wins.
    pub fn choose(&self, json: Json<'_>, arms: &[Arm]) -> Result<usize> {
        let mut candidates =
            arms.iter().filter(|arm| arm.facts.iter().all(|fact| fact.holds(json)));
        while let Some(arm) = candidates.next() {
            // If no later candidate is another variant, the validator could not change the choice.
            let has_no_rival = || candidates.clone().all(|later| later.variant == arm.variant);
            if arm.branches.is_empty() || has_no_rival() || self.all_accept(arm.branches, json)? {
                return Ok(arm.variant);
            }
        }
        Err(Error::new(format!("this {} is none of the allowed variants", json.json_type())))
    }

    /// Whether the subschemas at `places` all accept `json`.
    fn all_accept(&self, places: &[SubschemaRef], json: Json<'_>) -> Result<bool> {
        for place in places {
            if !self.validators.accepts(*place, json)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
