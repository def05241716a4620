//! Which variant of a union a value is: by quick tests, and where those leave it open, by the schema.

use super::{Error, Json, JsonType, Place, Result, Schema};

/// How to recognize one variant of a union.
pub struct Arm {
    /// The variant's position in the enum.
    pub variant: usize,
    /// What every value of the variant satisfies.
    pub facts: &'static [Fact],
    /// The subschemas that settle it when the facts of several variants hold.
    pub branches: &'static [Place],
}

/// A quick test on a value. A child is a member by its name, or an item by its index.
pub enum Fact {
    /// It has this JSON type.
    Is(JsonType),
    /// It has this child.
    Has(&'static str),
    /// It lacks this child.
    Lacks(&'static str),
    /// If it has this child, that has one of these JSON types.
    ChildIs(&'static str, &'static [JsonType]),
    /// If it has this child, that is one of these strings, or of these values in canonical JSON.
    ChildIn(&'static str, &'static [&'static str], &'static [&'static str]),
    /// If it has this child, that is none of these strings and values.
    ChildNotIn(&'static str, &'static [&'static str], &'static [&'static str]),
}

fn is_among(json: Json<'_>, strings: &[&str], others: &[&str]) -> bool {
    match json.text() {
        Some(text) => strings.contains(&text),
        None => !others.is_empty() && others.contains(&json.to_value().canonical().as_str()),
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
            Self::ChildIn(name, strings, others) => {
                json.child(name).is_none_or(|child| is_among(child, strings, others))
            }
            Self::ChildNotIn(name, strings, others) => {
                json.child(name).is_none_or(|child| !is_among(child, strings, others))
            }
        }
    }
}

impl Schema {
    /// The variant that `json` belongs to.
    pub fn choose(&self, json: Json<'_>, arms: &[Arm]) -> Result<usize> {
        let mut fitting = arms.iter().filter(|arm| arm.facts.iter().all(|fact| fact.holds(json)));
        while let Some(arm) = fitting.next() {
            if arm.branches.is_empty()
                || fitting.clone().all(|other| other.variant == arm.variant)
                || self.accepts(arm.branches, json)?
            {
                return Ok(arm.variant);
            }
        }
        Err(Error::new(format!("this {} is none of the allowed variants", json.json_type())))
    }

    fn accepts(&self, places: &[Place], json: Json<'_>) -> Result<bool> {
        for place in places {
            if !self.validators.accepts(*place, json)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
