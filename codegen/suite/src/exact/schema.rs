//! The schema that is embedded in generated code. It decides what is valid.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use serde::{Deserializer, Serialize};

use super::deserialize::deserialize_by;
use super::parse::read_text;
use super::{Documents, Error, Json, Read, Result, Tape, Validator, parse};

/// A document's position among those of a [`Schema`], and a JSON Pointer into it.
pub type Place = (usize, &'static str);

const ROOT: Place = (0, "");

/// A schema and all that it refers to, compiled on first use.
pub struct Schema {
    texts: &'static [(&'static str, &'static str)],
    asserts_formats: bool,
    documents: OnceLock<Documents>,
    root: OnceLock<Result<Validator>>,
    others: RwLock<BTreeMap<Place, Arc<Validator>>>,
}

impl Schema {
    /// `texts` pairs each URI with JSON text. The first is the schema itself.
    pub const fn new(
        texts: &'static [(&'static str, &'static str)],
        asserts_formats: bool,
    ) -> Self {
        let others = RwLock::new(BTreeMap::new());
        Self { texts, asserts_formats, documents: OnceLock::new(), root: OnceLock::new(), others }
    }

    fn compile(&self, (document, pointer): Place) -> Result<Validator> {
        let documents = self.documents.get_or_init(|| {
            let parsed = self.texts.iter().map(|(_, text)| parse(text).unwrap_or(false.into()));
            let (parsed, uris) = (Vec::from_iter(parsed), self.texts.iter().map(|(uri, _)| *uri));
            Documents::new(&Vec::from_iter(uris.zip(&parsed)), self.asserts_formats)
        });
        let uri = self.texts.get(document).map_or("", |(uri, _)| uri);
        let unusable = |error| Error::new(format!("the embedded schema is unusable: {error}"));
        documents.compile(uri, pointer).map_err(unusable)
    }

    pub(super) fn ask<T>(&self, place: Place, question: impl FnOnce(&Validator) -> T) -> Result<T> {
        if place == ROOT {
            let root = self.root.get_or_init(|| self.compile(ROOT));
            return root.as_ref().map(question).map_err(Error::clone);
        }
        let known = self.others.read().unwrap_or_else(PoisonError::into_inner).get(&place).cloned();
        let validator = match known {
            Some(validator) => validator,
            None => {
                let validator = Arc::new(self.compile(place)?);
                let mut others = self.others.write().unwrap_or_else(PoisonError::into_inner);
                Arc::clone(others.entry(place).or_insert(validator))
            }
        };
        Ok(question(&validator))
    }

    fn check(&self, place: Place, json: Json<'_>) -> Result<()> {
        match self.ask(place, |validator| validator.first_error(json))? {
            Some((error, _)) => Err(error),
            None => Ok(()),
        }
    }

    fn read<T: Read>(&self, place: Place, json: Json<'_>) -> Result<T> {
        self.check(place, json)?;
        T::read(json)
    }

    /// `Deserialize` for the schema's root type.
    pub fn deserialize<'de, T: Read, D: Deserializer<'de>>(
        &self,
        from: D,
    ) -> std::result::Result<T, D::Error> {
        deserialize_by(from, |json| self.read(ROOT, json))
    }

    /// Reads `text` if the subschema at `place` accepts it.
    pub fn parse<T: Read>(&self, place: Place, text: &str) -> Result<T> {
        read_text(text.strip_prefix('\u{feff}').unwrap_or(text), |json| self.read(place, json))
    }

    /// Checks what `value` serializes to against the subschema at `place`.
    pub fn validate(&self, place: Place, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(value).map_err(|error| Error::new(error.to_string()))?;
        let tape = Tape::parse(&text, usize::MAX).map_err(|error| Error::new(error.message))?;
        self.check(place, tape.root())
    }
}
