//! A fixture file with the fate of each value, for `conformkit show`.

use crate::document::Key;
use crate::exact::Value;
use crate::fates::{Fate, Fates};
use crate::{Document, Problems};

/// What became of a file.
pub struct Explanation {
    /// What it holds. Tables that read it in different formats each make a document of it.
    pub documents: Vec<Explained>,
    /// What is wrong with it.
    pub problems: Problems,
}

/// A document with the fates of its values.
pub struct Explained {
    pub(super) document: Document,
    pub(super) fates: Fates,
}

/// One value of an [`Explained`] document.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    explained: &'a Explained,
    number: usize,
    /// The value.
    pub value: &'a Value,
}

impl Explained {
    /// The whole.
    pub fn root(&self) -> Part<'_> {
        Part { explained: self, number: 0, value: &self.document.value }
    }
}

impl<'a> Part<'a> {
    /// The line on which it begins.
    pub fn line(self) -> u32 {
        self.explained.document.line_at(self.number)
    }

    /// How many values it has, counting itself.
    pub fn size(self) -> usize {
        self.explained.fates.span(self.number).len()
    }

    /// Its items or members, each with its index or name.
    pub fn children(self) -> impl Iterator<Item = (String, Part<'a>)> {
        let numbers = self.explained.fates.child_numbers(self.number);
        let children = Key::children(self.value).zip(numbers);
        children
            .map(move |((key, value), number)| (key.to_string(), Part { number, value, ..self }))
    }

    /// Its fate, and the config key that gave it, if all that is in it has the same.
    pub fn fate(self) -> Option<(Fate, &'static str)> {
        let fates = &self.explained.fates;
        let leaves = fates.span(self.number).filter(|inner| fates.span(*inner).len() == 1);
        let mut of_leaves = leaves.map(|leaf| fates.claims_on(leaf).fate());
        let first = of_leaves.next()?;
        of_leaves.all(|other| other == first).then_some(first)
    }
}
