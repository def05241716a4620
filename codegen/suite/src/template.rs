//! Text with holes that are filled from a case and from the objects around it.

use std::borrow::Cow;
use std::str::FromStr;

use crate::exact::Value;
use crate::pointer::{follow, from_config_string};
use crate::{Fields, Pointer};

/// Text with holes: `{/name}` is a field of the case. Holes can also be Relative JSON Pointers:
/// `{2/title}` starts two levels above the case, and `{0#}` is the case's own index or key.
#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

from_config_string!(Template);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Hole(Hole),
}

/// One hole of a template.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hole {
    /// How many levels above the case it starts.
    pub up: usize,
    /// `None` for the index or key.
    pub pointer: Option<Pointer>,
}

/// A case, and where it stands in its file.
#[derive(Clone, Copy)]
pub(crate) struct Situated<'a> {
    pub case: &'a Fields,
    pub place: &'a Pointer,
    pub document: &'a Value,
}

impl Hole {
    pub(crate) fn filling<'a>(&self, at: Situated<'a>) -> Option<Cow<'a, str>> {
        let tokens = at.place.tokens();
        let above = &tokens[..tokens.len().checked_sub(self.up)?];
        match &self.pointer {
            None => above.last().map(Into::into),
            Some(pointer) if self.up == 0 => at.case.get(pointer).map(Value::to_text),
            Some(pointer) => pointer.get(follow(at.document, above)?).map(Value::to_text),
        }
    }
}

impl std::fmt::Display for Hole {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.pointer, self.up) {
            (None, up) => write!(formatter, "{{{up}#}}"),
            (Some(pointer), 0) => write!(formatter, "{{{pointer}}}"),
            (Some(pointer), up) => write!(formatter, "{{{up}{pointer}}}"),
        }
    }
}

impl Template {
    pub(crate) fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.0.iter().filter_map(|part| match part {
            Part::Hole(hole) => Some(hole),
            Part::Text(_) => None,
        })
    }

    /// The fields of the case itself that it reads.
    pub fn fields(&self) -> impl Iterator<Item = &Pointer> {
        self.holes().filter(|hole| hole.up == 0).filter_map(|hole| hole.pointer.as_ref())
    }

    /// The text for a case. A hole with nothing to fill it is left empty.
    pub(crate) fn fill(&self, at: Situated<'_>) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Hole(hole) => text.push_str(&hole.filling(at).unwrap_or_default()),
            }
        }
        text
    }

    /// The text for a case, if every hole can be filled.
    pub(crate) fn fill_whole(&self, at: Situated<'_>) -> Option<String> {
        self.holes().all(|hole| hole.filling(at).is_some()).then(|| self.fill(at))
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((literal, rest)) = text.split_once('{') {
            let (hole, rest) = rest.split_once('}').ok_or("a `{` has no `}`")?;
            let target = hole.trim_start_matches(|character: char| character.is_ascii_digit());
            let up = hole[..hole.len() - target.len()].parse().unwrap_or(0);
            let pointer = if target == "#" { None } else { Some(target.parse()?) };
            parts.extend([Part::Text(literal.to_owned()), Part::Hole(Hole { up, pointer })]);
            text = rest;
        }
        parts.push(Part::Text(text.to_owned()));
        Ok(Self(parts))
    }
}
