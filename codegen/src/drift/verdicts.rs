//! Says in words what a change means for the documents that a schema accepts.

use conformkit_schemas::Relation;

/// The rest of a sentence that starts with the name of a schema, or the pointer of a definition.
pub(super) fn in_words(relation: Relation) -> &'static str {
    match (relation.rejects_more, relation.accepts_more) {
        (Some(false), Some(false)) => "is equal: it accepts the same documents as before",
        (Some(false), Some(true)) => "is wider: it accepts all that it did, and more",
        (Some(true), Some(false)) => "is narrower: it rejects some documents that it accepted",
        (Some(true), Some(true)) => {
            "is both wider and narrower: it accepts new documents, and rejects some that it accepted"
        }
        (Some(false), None) => "accepts all that it did; whether it accepts more cannot be decided",
        (Some(true), None) => {
            "rejects some documents that it accepted; whether it accepts new ones cannot be decided"
        }
        (None, Some(false)) => "accepts nothing new; whether it rejects more cannot be decided",
        (None, Some(true)) => "accepts new documents; whether it rejects others cannot be decided",
        (None, None) => "may be wider or narrower: that cannot be decided",
    }
}
