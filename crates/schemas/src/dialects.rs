//! What a schema's meta-schema switches on and off, where the validator is set for all alike.

use jsonschema::{Draft, Registry};
use referencing::Vocabulary;

use crate::subschemas::edit_each;
use conformkit_exact::Value;
use conformkit_exact::validation::Documents;

/// What holds for the subschemas under one `$schema`.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub draft: Draft,
    /// A custom meta-schema can switch off the validation keywords, or the applicators.
    pub validates: bool,
    pub applies: bool,
    pub asserts_formats: bool,
}

pub(crate) fn is_old(draft: Draft) -> bool {
    matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
}

impl Dialect {
    pub(crate) fn of(draft: Draft) -> Self {
        Self { draft, validates: true, applies: true, asserts_formats: false }
    }

    /// The dialect of `schema`, which stands within this one.
    pub(crate) fn within(self, schema: &serde_json::Value, registry: &Registry<'_>) -> Self {
        if schema.get("$schema").is_none_or(|uri| !uri.is_string()) {
            return self;
        }
        let draft = registry.detect_draft(self.draft, schema);
        if Draft::default().detect(schema) != Draft::Unknown || is_old(draft) {
            return Self::of(draft);
        }
        let vocabularies = registry.find_vocabularies(Draft::Unknown, schema);
        let has = |vocabulary| vocabularies.contains(&vocabulary);
        Self {
            draft,
            validates: has(Vocabulary::Validation),
            applies: has(Vocabulary::Applicator),
            asserts_formats: has(Vocabulary::FormatAssertion) || has(Vocabulary::Format),
        }
    }
}

/// Removes from `documents` each keyword that the validator would check against its dialect.
/// Returns whether the validator is to check `format`, which the user may ask for.
pub(crate) fn apply(
    documents: &mut [&mut Value],
    copies: &Documents,
    registry: &Registry<'_>,
    is_asked: bool,
) -> bool {
    let mut for_each = |visit: &mut dyn FnMut(&mut conformkit_exact::Map, Dialect)| {
        for document in &mut *documents {
            edit_each(document, &Dialect::of(Draft::default()), &mut |schema, around| {
                let dialect = schema.get("$schema").map_or(*around, |uri| {
                    around.within(&serde_json::json!({ "$schema": uri.as_str() }), registry)
                });
                visit(schema, dialect);
                dialect
            });
        }
    };
    let mut is_required = false;
    for_each(&mut |schema, dialect| {
        is_required |= dialect.asserts_formats;
        let is_off = |keyword: &&str| {
            !dialect.validates || *keyword == "const" && dialect.draft == Draft::Draft4
        };
        // Our keywords know no dialects. Those that are left to the validator need no help.
        for keyword in copies.exact_keywords().filter(is_off) {
            schema.shift_remove(keyword);
        }
    });
    if is_required && !is_asked {
        for_each(&mut |schema, dialect| {
            if !dialect.asserts_formats && schema.get("format").and_then(Value::as_str).is_some() {
                schema.shift_remove("format");
            }
        });
    }
    is_required || is_asked
}
