//! A fixture file with the fate of each value, for `conformkit show`.

use crate::document::Key;
use crate::exact::Value;
use crate::fates::{Fate, Fates};
use crate::{Document, Problems};

/// What became of each value in a file, and what is wrong with the file.
pub struct Explanation {
    /// The file's contents. There is one document for each format in which tables read the file.
    pub documents: Vec<Explained>,
    /// What is wrong with the file.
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
    /// The value itself.
    pub value: &'a Value,
}

impl Explained {
    /// The value that is the whole document.
    pub fn root(&self) -> Part<'_> {
        Part { explained: self, number: 0, value: &self.document.value }
    }
}

impl<'a> Part<'a> {
    /// The line on which the value begins.
    pub fn line(self) -> u32 {
        self.explained.document.line_at(self.number)
    }

    /// How many values this one consists of, counting itself.
    pub fn size(self) -> usize {
        self.explained.fates.span(self.number).len()
    }

    /// The items or members of the value, each with its index or name.
    pub fn children(self) -> impl Iterator<Item = (String, Part<'a>)> {
        let numbers = self.explained.fates.child_numbers(self.number);
        let children = Key::children(self.value).zip(numbers);
        children
            .map(move |((key, value), number)| (key.to_string(), Part { number, value, ..self }))
    }

    /// The value's fate, and the config key that gave it. For a list or an object, this is `None`
    /// unless all of its leaves agree.
    pub fn fate(self) -> Option<(Fate, &'static str)> {
        let fates = &self.explained.fates;
        let leaves = fates.span(self.number).filter(|inner| fates.is_leaf(*inner));
        let mut leaf_fates = leaves.map(|leaf| fates.claims_on(leaf).fate());
        let first = leaf_fates.next()?;
        leaf_fates.all(|fate| fate == first).then_some(first)
    }
}
