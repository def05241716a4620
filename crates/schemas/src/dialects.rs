//! Which keywords a schema's meta-schema switches on and off.
//!
//! The validator has one setting for all documents, while each `$schema` may choose its own dialect.
//! So keywords that a dialect switches off are removed before the validator sees them.

use jsonschema::{Draft, Registry};
use referencing::Vocabulary;

use crate::subschemas::edit_each;
use conformkit_exact::validation::Documents;
use conformkit_exact::{Map, Value};

/// The rules for the subschemas under one `$schema`.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub draft: Draft,
    /// Whether keywords such as `type` and `minimum` count. A custom meta-schema can switch them off.
    pub has_validation: bool,
    /// Whether keywords such as `properties` and `allOf` count.
    pub has_applicators: bool,
    /// Whether the meta-schema makes `format` an assertion.
    pub asserts_formats: bool,
}

/// Whether `draft` is one of those without vocabularies, in which `$ref` overrides its siblings.
pub(crate) fn is_before_2019(draft: Draft) -> bool {
    matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
}

impl Dialect {
    /// The standard dialect of `draft`.
    pub(crate) fn of(draft: Draft) -> Self {
        Self { draft, has_validation: true, has_applicators: true, asserts_formats: false }
    }

    /// The dialect of `schema`, which is enclosed by a schema of this dialect.
    pub(crate) fn within(self, schema: &serde_json::Value, registry: &Registry<'_>) -> Self {
        if schema.get("$schema").is_none_or(|uri| !uri.is_string()) {
            return self;
        }
        let draft = registry.detect_draft(self.draft, schema);
        let names_standard_draft = Draft::default().detect(schema) != Draft::Unknown;
        if names_standard_draft || is_before_2019(draft) {
            return Self::of(draft);
        }

        let vocabularies = registry.find_vocabularies(Draft::Unknown, schema);
        let has = |vocabulary| vocabularies.contains(&vocabulary);
        Self {
            draft,
            has_validation: has(Vocabulary::Validation),
            has_applicators: has(Vocabulary::Applicator),
            asserts_formats: has(Vocabulary::FormatAssertion) || has(Vocabulary::Format),
        }
    }
}

/// Removes from `documents` each keyword that the validator would check although its dialect says
/// not to. Returns whether the validator is to check `format`.
pub(crate) fn apply(
    documents: &mut [&mut Value],
    copies: &Documents,
    registry: &Registry<'_>,
    user_asserts_formats: bool,
) -> bool {
    let mut some_dialect_asserts_formats = false;
    edit_with_dialects(documents, registry, |schema, dialect| {
        some_dialect_asserts_formats |= dialect.asserts_formats;

        // The keywords that conformkit implements itself, to be exact, know nothing of dialects.
        for keyword in copies.exact_keywords() {
            if !dialect.has_validation || (keyword == "const" && dialect.draft == Draft::Draft4) {
                schema.shift_remove(keyword);
            }
        }
    });

    if some_dialect_asserts_formats && !user_asserts_formats {
        edit_with_dialects(documents, registry, |schema, dialect| {
            if !dialect.asserts_formats && schema.get("format").and_then(Value::as_str).is_some() {
                schema.shift_remove("format");
            }
        });
    }
    some_dialect_asserts_formats || user_asserts_formats
}

/// Calls `visit` with each subschema of `documents`, and its dialect.
fn edit_with_dialects(
    documents: &mut [&mut Value],
    registry: &Registry<'_>,
    mut visit: impl FnMut(&mut Map, Dialect),
) {
    for document in documents {
        edit_each(document, &Dialect::of(Draft::default()), &mut |schema, outer| {
            let dialect = match schema.get("$schema") {
                Some(uri) => {
                    outer.within(&serde_json::json!({ "$schema": uri.as_str() }), registry)
                }
                None => *outer,
            };
            visit(schema, dialect);
            dialect
        });
    }
}
