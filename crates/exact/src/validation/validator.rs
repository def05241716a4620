//! Schemas in the form that the `jsonschema` crate compiles, and the errors that it finds.

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ReferencingError, Registry, ValidationError};

use super::super::{Error, Json, Value};
use super::blame::within_bounds;
use super::keywords::{self, BOUNDS, CONSTANTS};
use super::representation::OnTape;

/// By the address of its rounded copy, the value of each keyword that has a long number in it.
type Unrounded = HashMap<usize, Value>;

fn exact_in(unrounded: &Unrounded, copy: &serde_json::Value) -> Value {
    unrounded.get(&std::ptr::from_ref(copy).addr()).cloned().unwrap_or_else(|| copy.into())
}

fn has_long_number(value: &Value) -> bool {
    value.as_number().is_some_and(|number| !number.is_short())
        || value.child_values().any(has_long_number)
}

/// A schema and all that it refers to, in the form that `jsonschema` reads.
#[derive(Debug)]
pub struct Documents {
    copies: Vec<(String, serde_json::Value)>,
    unrounded: Arc<Unrounded>,
    has_long_constants: bool,
    asserts_formats: bool,
}

impl Documents {
    /// Each document comes with its URI. The `content` keywords are annotations in every draft,
    /// and so is `format`, unless `asserts_formats`.
    pub fn new(documents: &[(&str, &Value)], asserts_formats: bool) -> Self {
        let copy = |(uri, document): &(&str, &Value)| ((*uri).to_owned(), document.to_serde());
        let copies = Vec::from_iter(documents.iter().map(copy));
        let mut pending =
            Vec::from_iter(documents.iter().zip(&copies).map(|(exact, copy)| (exact.1, &copy.1)));
        let (mut unrounded, mut has_long_constants) = (Unrounded::new(), false);
        while let Some((exact, copy)) = pending.pop() {
            pending.extend(
                exact.as_array().into_iter().flatten().zip(copy.as_array().into_iter().flatten()),
            );
            for (name, member) in exact.as_object().into_iter().flatten() {
                let is_constant = CONSTANTS.contains(&name.as_str());
                let is_bound = BOUNDS.contains(&name.as_str()) && member.as_number().is_some();
                if (is_constant || is_bound || name == "default") && has_long_number(member) {
                    unrounded.insert(std::ptr::from_ref(&copy[name]).addr(), member.clone());
                    has_long_constants |= is_constant;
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
        BOUNDS.into_iter().chain(CONSTANTS.into_iter().filter(|_| self.has_long_constants))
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
        within_bounds(json, explain).unwrap_or_else(|error| Some((error, "oneOf".to_owned())))
    }

    /// Everything that is wrong with `json`.
    pub fn errors(&self, json: Json<'_>) -> Vec<Error> {
        if self.accepts(json) {
            return Vec::new();
        }
        let explain = || self.0.iter_errors(json).map(|error| innermost(&error)).collect();
        within_bounds(json, explain).unwrap_or_else(|error| vec![error])
    }
}

/// The place and reason of `error`. Of a union's branches, the one that got furthest speaks.
pub fn innermost(error: &ValidationError<'_>) -> Error {
    let pointer = error.instance_path().to_string();
    if let ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } =
        error.kind()
    {
        let is_other_variant = |error: &ValidationError<'_>| match error.kind() {
            ValidationErrorKind::Constant { .. } | ValidationErrorKind::FalseSchema => true,
            ValidationErrorKind::Type { .. } => error.instance_path().as_str() == pointer,
            _ => false,
        };
        let closest = context.iter().min_by_key(|errors| {
            (errors.iter().filter(|error| is_other_variant(error)).count(), errors.len())
        });
        if let Some(first) =
            closest.and_then(|errors| errors.first()).filter(|e| !is_other_variant(e))
        {
            return innermost(first);
        }
        let reasons =
            context.iter().filter_map(|errors| errors.iter().find(|it| is_other_variant(it)));
        if let Some(error) = unknown_tag(&Vec::from_iter(reasons), context.len()) {
            return error;
        }
    }
    let is_small = error.instance().to_string().len() <= 80;
    let message = if is_small { error.to_string() } else { error.masked().to_string() };
    Error { pointer, ..Error::new(message) }
}

/// The error for a union whose `branches` each want another constant in one place, if the
/// `reasons` why the value is none of them say so. Branches of another JSON type do not count.
fn unknown_tag(reasons: &[&ValidationError<'_>], branches: usize) -> Option<Error> {
    let constants = Vec::from_iter(reasons.iter().filter_map(|error| match error.kind() {
        ValidationErrorKind::Constant { expected_value } => {
            Some((error, expected_value.to_string()))
        }
        _ => None,
    }));
    let (first, _) = constants.first().filter(|_| reasons.len() == branches)?;
    let pointer = first.instance_path().to_string();
    constants.iter().all(|(error, _)| error.instance_path().as_str() == pointer).then(|| {
        let allowed = constants.iter().map(|(_, constant)| constant.clone());
        Error { pointer, ..Error::not_among(&Value::from(&**first.instance()), allowed) }
    })
}
