//! Tells a schema that is still as `infer` wrote it from one that someone wrote or edited.

use std::path::Path;

use conformkit_suite::{Document, files};

use crate::Value;

/// The start of an inferred schema's `$comment`, which ends with a digest of the schema.
const REMARK: &str = "Inferred by conformkit from the fixtures. Once it is edited, `conformkit infer` leaves it alone.";

/// The `$comment` for an inferred `schema`. It ends with a digest of the other keywords, so an edit
/// can be told from a change of layout.
pub(super) fn comment_for(schema: &Value) -> String {
    let keywords = schema.children().filter(|(name, _)| name != "$comment");
    let digest = files::digest(
        Value::object(keywords.map(|(name, value)| (name, value.clone()))).canonical(),
    );
    format!("{REMARK} {}", &digest[digest.len() - 16..])
}

/// Whether there is nothing at `file`, or an inferred schema that nobody has edited.
pub fn is_replaceable(file: &Path) -> bool {
    let is_sealed = |schema: Value| schema.get("$comment") == Some(&comment_for(&schema).into());
    file.symlink_metadata().is_err()
        || Document::read(file).is_ok_and(|document| is_sealed(document.value))
}
