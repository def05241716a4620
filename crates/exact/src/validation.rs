//! Validation by the `jsonschema` crate, on a tape and with exact numbers.

mod blame;
mod keywords;
mod representation;
mod validator;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

pub use keywords::{BOUNDS, CONSTANTS};
pub use validator::{Documents, Validator, innermost};

use super::{Error, Json, Place, Result, Value, parse};

/// The validators for the subschemas of one embedded schema, each compiled on first use.
pub(super) struct Validators {
    texts: &'static [(&'static str, &'static str)],
    asserts_formats: bool,
    documents: OnceLock<Documents>,
    /// Nearly all questions are about the root, so that is kept behind no lock.
    root: OnceLock<Result<Validator>>,
    others: RwLock<BTreeMap<Place, Arc<Validator>>>,
}

impl Validators {
    pub(super) const fn new(
        texts: &'static [(&'static str, &'static str)],
        asserts_formats: bool,
    ) -> Self {
        let others = RwLock::new(BTreeMap::new());
        Self { texts, asserts_formats, documents: OnceLock::new(), root: OnceLock::new(), others }
    }

    /// Fails if `json` is not fit to be read as the subschema at `place`.
    pub(super) fn check_before_reading(&self, place: Place, json: Json<'_>) -> Result<()> {
        self.validate(place, json)
    }

    /// Fails at the first fault that the subschema at `place` finds in `json`.
    pub(super) fn validate(&self, place: Place, json: Json<'_>) -> Result<()> {
        match self.ask(place, |validator| validator.first_error(json))? {
            Some((error, _)) => Err(error),
            None => Ok(()),
        }
    }

    /// Whether the subschema at `place` accepts `json`.
    pub(super) fn accepts(&self, place: Place, json: Json<'_>) -> Result<bool> {
        self.ask(place, |validator| validator.accepts(json))
    }

    fn ask<T>(&self, place: Place, question: impl FnOnce(&Validator) -> T) -> Result<T> {
        if place == (0, "") {
            let root = self.root.get_or_init(|| self.compile(place));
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

    fn compile(&self, (document, pointer): Place) -> Result<Validator> {
        let documents = self.documents.get_or_init(|| self.parse_documents());
        let uri = self.texts.get(document).map_or("", |(uri, _)| uri);
        let unusable = |error| Error::new(format!("the embedded schema is unusable: {error}"));
        documents.compile(uri, pointer).map_err(unusable)
    }

    fn parse_documents(&self) -> Documents {
        let parsed: Vec<Value> =
            self.texts.iter().map(|(_, text)| parse(text).unwrap_or(false.into())).collect();
        let uris = self.texts.iter().map(|(uri, _)| *uri);
        let documents: Vec<(&str, &Value)> = uris.zip(&parsed).collect();
        Documents::new(&documents, self.asserts_formats)
    }
}
