//! Compiles schemas with the `jsonschema` crate, and validates tapes against them.
//!
//! That crate takes a schema as a `serde_json::Value`, which rounds long numbers. So each document is
//! copied to that form, and the exact value of each keyword with a long number is kept beside it.

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::{ReferencingError, Registry, ValidationError};

use super::super::{Error, Json, Value};
use super::error_limit::with_error_limit;
use super::explanation::innermost;
use super::keywords::{self, BOUNDS, CONSTANTS};
use super::representation::OnTape;

/// The exact value of each keyword that has a long number in it, by the address of its rounded copy.
/// `jsonschema` hands a custom keyword only a reference to that copy, so the address identifies it.
type Unrounded = HashMap<usize, Value>;

fn address_of(copy: &serde_json::Value) -> usize {
    std::ptr::from_ref(copy).addr()
}

/// The value of a keyword as it was written, given its `copy`.
fn exact_in(unrounded: &Unrounded, copy: &serde_json::Value) -> Value {
    unrounded.get(&address_of(copy)).cloned().unwrap_or_else(|| copy.into())
}

/// Whether the member `name: value` of a schema is a keyword in which rounding would matter.
fn must_stay_exact(name: &str, value: &Value) -> bool {
    let is_bound = BOUNDS.contains(&name) && value.as_number().is_some();
    is_bound || CONSTANTS.contains(&name) || name == "default"
}

/// Whether `value` holds, at any depth, a number that `serde_json` might round.
fn has_long_number(value: &Value) -> bool {
    value.as_number().is_some_and(|number| !number.is_short())
        || value.child_values().any(has_long_number)
}

/// A schema and all that it refers to, in the form that `jsonschema` reads.
#[derive(Debug)]
pub struct Documents {
    /// The URI and the rounded copy of each document. They must never change, since `unrounded` has
    /// addresses within them.
    copies: Vec<(String, serde_json::Value)>,
    unrounded: Arc<Unrounded>,
    /// Whether some `const` or `enum` has a long number.
    has_long_constants: bool,
    asserts_formats: bool,
}

impl Documents {
    /// Each document comes with its URI. The `content` keywords are annotations in every draft,
    /// and so is `format`, unless `asserts_formats`.
    pub fn new(documents: &[(&str, &Value)], asserts_formats: bool) -> Self {
        let mut copies = Vec::new();
        for (uri, document) in documents {
            copies.push(((*uri).to_owned(), document.to_serde()));
        }

        // Each document is walked side by side with its copy.
        let originals = documents.iter().map(|(_, document)| *document);
        let mut pending: Vec<(&Value, &serde_json::Value)> =
            originals.zip(copies.iter().map(|(_, copy)| copy)).collect();
        let mut unrounded = Unrounded::new();
        let mut has_long_constants = false;
        while let Some((original, copy)) = pending.pop() {
            if let (Some(items), Some(copied_items)) = (original.as_array(), copy.as_array()) {
                pending.extend(items.iter().zip(copied_items));
            }
            for (name, member) in original.as_object().into_iter().flatten() {
                if must_stay_exact(name, member) && has_long_number(member) {
                    unrounded.insert(address_of(&copy[name]), member.clone());
                    has_long_constants |= CONSTANTS.contains(&name.as_str());
                }
                pending.push((member, &copy[name]));
            }
        }

        Self { copies, unrounded: Arc::new(unrounded), has_long_constants, asserts_formats }
    }

    /// The documents, with long numbers rounded.
    pub fn copies(&self) -> impl Iterator<Item = &serde_json::Value> {
        self.copies.iter().map(|(_, copy)| copy)
    }

    /// The value of a keyword in one of [`Documents::copies`], as it was written.
    pub fn exact(&self, copy: &serde_json::Value) -> Value {
        exact_in(&self.unrounded, copy)
    }

    /// Whether `format` is checked.
    pub fn asserts_formats(&self) -> bool {
        self.asserts_formats
    }

    /// Indexes the documents by URI. Nothing is fetched.
    pub fn registry(&self) -> Result<Registry<'_>, ReferencingError> {
        Registry::new().extend(self.copies.iter().map(|(uri, copy)| (uri, copy)))?.prepare()
    }

    /// The keywords that are checked exactly here, whichever dialect they stand in.
    pub fn exact_keywords(&self) -> impl Iterator<Item = &'static str> {
        let constants: &[&str] = if self.has_long_constants { &CONSTANTS } else { &[] };
        BOUNDS.iter().chain(constants).copied()
    }

    /// The validator for the schema at `pointer` in the document `uri`.
    pub fn compile(&self, uri: &str, pointer: &str) -> Result<Validator, ValidationError<'static>> {
        let registry = self.registry()?;
        let mut options = jsonschema::options_for::<OnTape>()
            .with_registry(&registry)
            .offline()
            .should_validate_formats(self.asserts_formats)
            .without_content_media_type_support("application/json")
            .without_content_encoding_support("base64");

        for keyword in self.exact_keywords() {
            let unrounded = Arc::clone(&self.unrounded);
            options = options.with_keyword(keyword, move |parent, value, _| {
                Ok(keywords::compile(keyword, exact_in(&unrounded, value), parent))
            });
        }
        options.build_at(uri, pointer).map(Validator)
    }
}

/// Decides what is valid against one schema.
#[derive(Debug)]
pub struct Validator(jsonschema::Validator<OnTape>);

impl Validator {
    /// Whether `json` is valid.
    pub fn accepts(&self, json: Json<'_>) -> bool {
        self.0.is_valid(json)
    }

    /// The first thing that is wrong with `json`, and the keyword that objects.
    pub fn first_error(&self, json: Json<'_>) -> Option<(Error, String)> {
        if self.accepts(json) {
            return None;
        }
        let explain = || {
            let error = self.0.validate(json).err()?;
            Some((innermost(&error), error.kind().keyword().to_owned()))
        };
        // Only nested unions can reach the limit.
        with_error_limit(json, explain).unwrap_or_else(|error| Some((error, "oneOf".to_owned())))
    }

    /// Everything that is wrong with `json`.
    pub fn errors(&self, json: Json<'_>) -> Vec<Error> {
        if self.accepts(json) {
            return Vec::new();
        }
        let explain = || self.0.iter_errors(json).map(|error| innermost(&error)).collect();
        with_error_limit(json, explain).unwrap_or_else(|error| vec![error])
    }
}
