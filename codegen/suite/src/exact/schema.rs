//! The original schema decides what is valid, and which variant of a union a value is.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Registry, ValidationError, Validator};
use serde::{Deserialize, Deserializer, de};

use super::{Error, FromValue, Result, Value};

/// Indexes `documents` by URI. Nothing is fetched.
pub fn registry<'a>(
    documents: impl IntoIterator<Item = (&'a str, &'a serde_json::Value)>,
) -> std::result::Result<Registry<'a>, jsonschema::ReferencingError> {
    Registry::new().extend(documents)?.prepare()
}

/// The validator for the schema at `pointer` in the document `uri`.
///
/// `format` and the `content` keywords are annotations in every draft.
pub fn compile(
    registry: &Registry<'_>,
    uri: &str,
    pointer: &str,
) -> std::result::Result<Validator, ValidationError<'static>> {
    jsonschema::options()
        .with_registry(registry)
        .offline()
        .should_validate_formats(false)
        .without_content_media_type_support("application/json")
        .without_content_encoding_support("base64")
        .build_at(uri, pointer)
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
    }
    let is_small = error.instance().to_string().len() <= 80;
    let message = if is_small { error.to_string() } else { error.masked().to_string() };
    Error { pointer, message }
}

/// A schema embedded in generated code, compiled on first use.
pub struct Schema {
    documents: &'static [(&'static str, &'static str)],
    parsed: OnceLock<Vec<serde_json::Value>>,
    validators: Mutex<BTreeMap<Place, Arc<Validator>>>,
}

/// A document's URI and a JSON Pointer into it.
type Place = (&'static str, &'static str);

/// How to recognize one variant of a union.
pub struct Arm {
    /// The variant's position in the enum.
    pub variant: usize,
    /// What every value of the variant satisfies.
    pub facts: &'static [Fact],
    /// The subschemas that settle it when the facts of several variants hold.
    pub branches: &'static [Place],
}

/// A quick test on a value.
pub enum Fact {
    /// It has this JSON type.
    Is(&'static str),
    /// It has this member.
    Has(&'static str),
    /// It lacks this member.
    Lacks(&'static str),
    /// If it has this member, that has one of these JSON types.
    MemberIs(&'static str, &'static [&'static str]),
    /// If it has this member, that is one of these values, in canonical JSON.
    MemberIn(&'static str, &'static [&'static str]),
    /// If it has this member, that is none of these values, in canonical JSON.
    MemberNotIn(&'static str, &'static [&'static str]),
}

impl Fact {
    fn holds(&self, value: &Value) -> bool {
        let member = |name: &str| value.as_object().and_then(|members| members.get(name));
        let among = |found: &Value, values: &[&str]| values.contains(&found.canonical().as_str());
        match *self {
            Self::Is(type_name) => value.type_name() == type_name,
            Self::Has(name) => member(name).is_some(),
            Self::Lacks(name) => member(name).is_none(),
            Self::MemberIs(name, types) => {
                member(name).is_none_or(|found| types.contains(&found.type_name()))
            }
            Self::MemberIn(name, values) => member(name).is_none_or(|found| among(found, values)),
            Self::MemberNotIn(name, values) => {
                member(name).is_none_or(|found| !among(found, values))
            }
        }
    }
}

impl Schema {
    /// `documents` pairs each URI with JSON text. The first is the schema itself.
    pub const fn new(documents: &'static [(&'static str, &'static str)]) -> Self {
        Self { documents, parsed: OnceLock::new(), validators: Mutex::new(BTreeMap::new()) }
    }

    fn validator(&self, place: Place) -> Result<Arc<Validator>> {
        let mut validators = self.validators.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(validator) = validators.get(&place) {
            return Ok(Arc::clone(validator));
        }
        let parsed = self.parsed.get_or_init(|| {
            let parse = |text| super::parse(text).map_or(false.into(), |value| value.to_serde());
            self.documents.iter().map(|(_, text)| parse(text)).collect()
        });
        let unusable =
            |reason: String| Error::new(format!("the embedded schema is unusable: {reason}"));
        let registry = registry(self.documents.iter().map(|(uri, _)| *uri).zip(parsed))
            .map_err(|error| unusable(error.to_string()))?;
        let validator =
            compile(&registry, place.0, place.1).map_err(|error| unusable(error.to_string()))?;
        Ok(Arc::clone(validators.entry(place).or_insert(Arc::new(validator))))
    }

    /// Converts `value` if the schema accepts it.
    pub fn convert<T: FromValue>(&self, value: Value) -> Result<T> {
        let uri = self.documents.first().map_or("", |(uri, _)| uri);
        self.validator((uri, ""))?
            .validate(&value.to_serde())
            .map_err(|error| innermost(&error))?;
        T::from_value(value)
    }

    /// `Deserialize` for the schema's root type.
    pub fn deserialize<'de, T: FromValue, D: Deserializer<'de>>(
        &self,
        deserializer: D,
    ) -> std::result::Result<T, D::Error> {
        self.convert(Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }

    /// The variant that `value` belongs to.
    pub fn choose(&self, value: &Value, arms: &[Arm]) -> Result<usize> {
        let fitting: Vec<&Arm> =
            arms.iter().filter(|arm| arm.facts.iter().all(|fact| fact.holds(value))).collect();
        for (position, arm) in fitting.iter().enumerate() {
            let is_last = fitting[position..].iter().all(|other| other.variant == arm.variant);
            if is_last || self.accepts(arm.branches, value)? {
                return Ok(arm.variant);
            }
        }
        Err(Error::new(format!("this {} is none of the allowed variants", value.type_name())))
    }

    fn accepts(&self, places: &[Place], value: &Value) -> Result<bool> {
        for place in places {
            if !self.validator(*place)?.is_valid(&value.to_serde()) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
