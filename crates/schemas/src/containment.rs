//! How the documents that one schema accepts relate to those of another.

use jsonschema::canonical::{self, CanonicalSchema, Containment};

use crate::LoadedSchema;
use crate::subschemas::edit_each;
use conformkit_exact::Value;

/// What a new version of a schema is, beside the old. `None` is undecided.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relation {
    /// Whether it rejects a document that the old one accepts.
    pub rejects_more: Option<bool>,
    /// Whether it accepts a document that the old one rejects.
    pub accepts_more: Option<bool>,
}

/// The comparison would take the `content` keywords of old drafts for assertions.
fn without_content(document: &Value) -> Value {
    let mut document = document.clone();
    edit_each(&mut document, &(), &mut |schema, ()| {
        schema
            .retain(|keyword, value| !(keyword.starts_with("content") && value.as_str().is_some()));
    });
    document
}

impl LoadedSchema {
    fn canonical(&self, pointer: &str) -> Option<CanonicalSchema> {
        let options = || {
            let options = canonical::options().offline().should_ignore_unknown_formats(true);
            options.should_validate_formats(self.copies.asserts_formats())
        };
        let contents =
            Vec::from_iter(self.documents.iter().map(|it| without_content(&it.contents)));
        let copies = self.copies_with(&contents);
        let registry = copies.registry().ok()?;
        let prepared = (options().with_registry(&registry).with_base_uri(&self.documents[0].uri))
            .prepare(copies.copies().next()?)
            .ok()?;
        // Two versions of one referenced file cannot be compared until each schema has its own.
        options().canonicalize(&prepared.canonicalize_at(pointer).ok()?.to_json_schema()).ok()
    }

    /// How the subschema at `pointer` relates to the one there in `old`.
    pub fn relation_to(&self, old: &Self, pointer: &str) -> Relation {
        let Some((new, old)) = self.canonical(pointer).zip(old.canonical(pointer)) else {
            return Relation::default();
        };
        let lacks_some_of = |one: &CanonicalSchema, other: &CanonicalSchema| match one.covers(other)
        {
            Ok(Containment::Yes) => Some(false),
            Ok(Containment::No) => Some(true),
            _ => None,
        };
        Relation {
            rejects_more: lacks_some_of(&new, &old),
            accepts_more: lacks_some_of(&old, &new),
        }
    }
}
