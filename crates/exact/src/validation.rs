//! Validates documents with the `jsonschema` crate, on a tape and with exact numbers.
//!
//! `representation` lets that crate read a tape, and `keywords` replaces its keywords that would
//! round numbers. `validator` compiles schemas with both. `explanation` and `error_limit` turn the
//! crate's errors into short messages, at a bounded cost.

mod error_limit;
mod explanation;
mod keywords;
mod representation;
mod validator;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

pub use explanation::innermost;
pub use keywords::{BOUNDS, CONSTANTS};
pub use validator::{Documents, Validator};

use super::schema::ROOT;
use super::variants::{Ambiguity, ReadVariant};
use super::{Error, Json, Result, SubschemaRef, Value, parse};

/// The validators for the subschemas of one embedded schema, each compiled on first use.
pub(super) struct Validators {
    /// The URI and the JSON text of each document.
    texts: &'static [(&'static str, &'static str)],
    asserts_formats: bool,
    documents: OnceLock<Documents>,
    /// Nearly all documents are validated against the root, so its validator needs no lock.
    root: OnceLock<Result<Validator>>,
    subschemas: RwLock<BTreeMap<SubschemaRef, Arc<Validator>>>,
}

impl Validators {
    pub(super) const fn new(
        texts: &'static [(&'static str, &'static str)],
        asserts_formats: bool,
    ) -> Self {
        let subschemas = RwLock::new(BTreeMap::new());
        Self {
            texts,
            asserts_formats,
            documents: OnceLock::new(),
            root: OnceLock::new(),
            subschemas,
        }
    }

    /// The check that comes before each conversion. It is a method of its own because, without the
    /// feature `validate`, this passes while [`Validators::validate`] fails.
    pub(super) fn check_before_reading(&self, place: SubschemaRef, json: Json<'_>) -> Result<()> {
        self.validate(place, json)
    }

    /// Fails at the first fault that the subschema at `place` finds in `json`.
    pub(super) fn validate(&self, place: SubschemaRef, json: Json<'_>) -> Result<()> {
        match self.with_validator(place, |validator| validator.first_error(json))? {
            Some((error, _)) => Err(error),
            None => Ok(()),
        }
    }

    /// Reads the value as the first of its candidates whose subschemas accept it.
    pub(super) fn read_ambiguous(
        &self,
        Ambiguity { json, candidates, .. }: &Ambiguity<'_>,
        read: ReadVariant<'_>,
    ) -> Result<()> {
        for (index, arm) in candidates.iter().enumerate() {
            // If no later candidate is another variant, the validator could not change the choice.
            let has_no_rival = candidates[index..].iter().all(|later| later.variant == arm.variant);
            if has_no_rival || self.all_accept(arm.branches, *json)? {
                return read(arm.variant);
            }
        }
        Ok(())
    }

    /// Whether the subschemas at `places` all accept `json`.
    fn all_accept(&self, places: &[SubschemaRef], json: Json<'_>) -> Result<bool> {
        for place in places {
            if !self.with_validator(*place, |validator| validator.accepts(json))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Calls `work` with the validator for the subschema at `place`.
    fn with_validator<T>(
        &self,
        place: SubschemaRef,
        work: impl FnOnce(&Validator) -> T,
    ) -> Result<T> {
        if place == ROOT {
            let root = self.root.get_or_init(|| self.compile(place));
            return root.as_ref().map(work).map_err(Error::clone);
        }
        Ok(work(&*self.subschema_validator(place)?))
    }

    /// No lock is held while a validator is compiled. If two threads both compile one, the first to
    /// finish is kept.
    fn subschema_validator(&self, place: SubschemaRef) -> Result<Arc<Validator>> {
        let cached =
            self.subschemas.read().unwrap_or_else(PoisonError::into_inner).get(&place).cloned();
        if let Some(validator) = cached {
            return Ok(validator);
        }

        let validator = Arc::new(self.compile(place)?);
        let mut subschemas = self.subschemas.write().unwrap_or_else(PoisonError::into_inner);
        Ok(Arc::clone(subschemas.entry(place).or_insert(validator)))
    }

    fn compile(&self, (document, pointer): SubschemaRef) -> Result<Validator> {
        let documents = self.documents.get_or_init(|| self.parse_documents());
        let uri = self.texts.get(document).map_or("", |(uri, _)| uri);
        let unusable = |error| Error::new(format!("the embedded schema is unusable: {error}"));
        documents.compile(uri, pointer).map_err(unusable)
    }

    fn parse_documents(&self) -> Documents {
        // A text that does not parse becomes the schema `false`, which accepts nothing.
        let parsed: Vec<Value> =
            self.texts.iter().map(|(_, text)| parse(text).unwrap_or(false.into())).collect();
        let uris = self.texts.iter().map(|(uri, _)| *uri);
        let documents: Vec<(&str, &Value)> = uris.zip(&parsed).collect();
        Documents::new(&documents, self.asserts_formats)
    }
}
