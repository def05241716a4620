//! Compares two versions of a schema by the documents that they accept.

use jsonschema::canonical::{self, CanonicalSchema, Containment};

use crate::LoadedSchema;
use crate::subschemas::edit_each;
use conformkit_exact::Value;

/// How a new version of a schema differs from the old. `None` means that it could not be decided.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relation {
    /// Whether it rejects a document that the old one accepts.
    pub rejects_more: Option<bool>,
    /// Whether it accepts a document that the old one rejects.
    pub accepts_more: Option<bool>,
}

/// `document` without keywords such as `contentEncoding`. The comparison would take those of old
/// drafts for assertions, and the validator does not.
fn without_content(document: &Value) -> Value {
    let mut document = document.clone();
    edit_each(&mut document, &(), &mut |schema, ()| {
        schema
            .retain(|keyword, value| !(keyword.starts_with("content") && value.as_str().is_some()));
    });
    document
}

impl LoadedSchema {
    /// The subschema at `pointer`, in the normal form in which schemas can be compared.
    fn canonical(&self, pointer: &str) -> Option<CanonicalSchema> {
        let options = || {
            let options = canonical::options().offline().should_ignore_unknown_formats(true);
            options.should_validate_formats(self.copies.asserts_formats())
        };
        let contents: Vec<_> =
            self.documents.iter().map(|document| without_content(&document.contents)).collect();
        let copies = self.copies_with(&contents);
        let registry = copies.registry().ok()?;
        let prepared = (options().with_registry(&registry).with_base_uri(&self.documents[0].uri))
            .prepare(copies.copies().next()?)
            .ok()?;

        // Both versions may refer to a file by one URI. A round trip through JSON embeds it in each.
        options().canonicalize(&prepared.canonicalize_at(pointer).ok()?.to_json_schema()).ok()
    }

    /// How the subschema at `pointer` relates to the one there in `old`.
    pub fn relation_to(&self, old: &Self, pointer: &str) -> Relation {
        let (Some(new), Some(old)) = (self.canonical(pointer), old.canonical(pointer)) else {
            return Relation::default();
        };

        Relation {
            rejects_more: rejects_some_of(&new, &old),
            accepts_more: rejects_some_of(&old, &new),
        }
    }
}

/// Whether `schema` rejects a document that `reference` accepts, if that can be decided.
fn rejects_some_of(schema: &CanonicalSchema, reference: &CanonicalSchema) -> Option<bool> {
    match schema.covers(reference) {
        Ok(Containment::Yes) => Some(false),
        Ok(Containment::No) => Some(true),
        _ => None,
    }
}
