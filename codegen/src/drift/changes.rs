//! Tells the user how the schemas differ from the stored lock, and what that means for documents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_schemas::samples::newly_rejected;
use conformkit_schemas::{LoadedSchema, Relation, SchemaDocument, ValidatedSuite};
use conformkit_suite::exact::Value;
use conformkit_suite::{Document, ErrorCode, Problem, Problems, visible};

use super::edits::describe_edits;
use super::interface::{self, keys_of_both};
use super::lock::{Lock, name_in_lock};
use super::outline::{self, Outline};
use super::verdicts::in_words;
use crate::ir::ModuleId;
use crate::lower::{Lowered, Sources};

/// A longer list of changes, or of rejected fixtures, is cut short.
const MAX_LISTED: usize = 20;

/// The lock that is on disk, beside the lock that would be written now.
pub(crate) struct Drift<'a> {
    pub stored: &'a Lock,
    pub current: &'a Lock,
    pub lowered: &'a Lowered,
    /// The folder at which the paths of the schemas start.
    pub folder: &'a Path,
    pub suite: Option<(&'a ValidatedSuite, &'a Sources)>,
}

/// A document that is in both locks, and differs.
struct Edited<'a> {
    document: &'a SchemaDocument,
    old: Outline,
    new: &'a Outline,
}

impl Edited<'_> {
    /// Whether `schema` is this document, or refers to it.
    fn is_part_of(&self, schema: &LoadedSchema) -> bool {
        let file = self.document.canonical_file();
        schema.documents.iter().any(|document| document.canonical_file() == file)
    }

    fn differs_only_in_prose(&self) -> bool {
        outline::real_differences(&self.old, self.new).next().is_none()
    }

    /// Whether the old outline may have only a digest of something that changed.
    fn may_hide_a_change(&self) -> bool {
        outline::real_differences(&self.old, self.new)
            .filter_map(|pointer| self.old.get(pointer))
            .any(outline::may_be_digest)
    }
}

impl<'a> Drift<'a> {
    /// One problem for each schema that was edited, added or removed.
    pub(crate) fn of_schemas(&self) -> Problems {
        let stored = &self.stored.schemas;
        let current = &self.current.schemas;
        let edited = self.edited_documents();
        let comparison = Comparison::new(self, &edited);

        let mut problems = Problems::default();
        for name in keys_of_both(stored, current) {
            let message = if !stored.contains_key(name) {
                "the schema was added".to_owned()
            } else if !current.contains_key(name) {
                "the schema was removed".to_owned()
            } else if let Some(edited) = edited.get(name) {
                format!("the schema changed\n{}", comparison.lines(edited).join("\n"))
            } else {
                continue;
            };
            let beside_config = self.lowered.beside_config.get(name).cloned();
            let file = beside_config.unwrap_or_else(|| self.folder.join(name));
            problems.push(ErrorCode::Drift.because(message.trim_end()).in_file(file));
        }
        problems
    }

    /// One problem for each change to the generated API that is not the change of a schema.
    pub(crate) fn of_interface(&self, lock_path: &Path) -> Problems {
        let changes = interface::changes(self.stored, self.current);
        changes.into_iter().map(|text| ErrorCode::Drift.because(text).in_file(lock_path)).collect()
    }

    fn name_of(&self, document: &SchemaDocument) -> String {
        name_in_lock(document, self.lowered, self.folder)
    }

    /// Whether both versions of `schema` are known exactly, given its `edited` documents.
    fn is_comparable(&self, schema: &LoadedSchema, edited: &[&Edited<'_>]) -> bool {
        // A lock of 0.1.0 has digests in place of some objects, and none of the types.
        let is_first_format = self.stored.schemas.values().all(|locked| locked.types.is_none());
        if is_first_format && edited.iter().any(|document| document.may_hide_a_change()) {
            return false;
        }

        let old = edited.iter().map(|document| &document.old);
        let new = schema.documents.iter().filter_map(|document| {
            Some(&self.current.schemas.get(&self.name_of(document))?.outline)
        });
        new.chain(old).all(outline::has_only_exact_numbers)
    }

    /// The edited documents, by their names in the lock.
    fn edited_documents(&self) -> BTreeMap<String, Edited<'a>> {
        let mut edited = BTreeMap::new();
        for document in self.lowered.schemas.iter().flat_map(|schema| &schema.documents) {
            let name = self.name_of(document);
            if let Some(old) = self.stored.schemas.get(&name)
                && let Some(new) = self.current.schemas.get(&name)
                && old.digest != new.digest
            {
                let old = outline::without_digests(&old.outline, &document.source.value);
                edited.insert(name, Edited { document, old, new: &new.outline });
            }
        }
        edited
    }
}

/// The schemas as they were, beside the schemas as they are.
struct Comparison<'a> {
    drift: &'a Drift<'a>,
    /// The old schema of each module that has an edited document.
    old: BTreeMap<ModuleId, OldSchema>,
}

/// What is known of a schema as it was.
enum OldSchema {
    /// Only its prose differs.
    Same,
    /// It was rebuilt from the outlines in the lock.
    Restored(Box<LoadedSchema>),
    Unknown,
}

impl<'a> Comparison<'a> {
    fn new(drift: &'a Drift<'a>, edited: &BTreeMap<String, Edited<'_>>) -> Self {
        let restored = edited.values().filter_map(|edited| {
            let text = outline::restore(&edited.old).to_string();
            Some((edited.document.canonical_file(), Document::parse(&text, false).ok()?))
        });
        let old_loader = drift.lowered.loader.as_if(restored);

        let mut old = BTreeMap::new();
        for (module, schema) in drift.lowered.schemas.iter().enumerate() {
            let edits: Vec<&Edited<'_>> =
                edited.values().filter(|edited| edited.is_part_of(schema)).collect();
            if edits.is_empty() {
                continue;
            }

            let old_schema = if edits.iter().all(|edited| edited.differs_only_in_prose()) {
                OldSchema::Same
            } else if drift.is_comparable(schema, &edits)
                && let Ok(restored) = old_loader.load(&schema.documents[0].file)
            {
                OldSchema::Restored(restored.into())
            } else {
                OldSchema::Unknown
            };
            old.insert(module, old_schema);
        }
        Self { drift, old }
    }

    /// Whether the subschema at `pointer` in `module` now accepts more, or rejects more.
    fn relation(&self, module: ModuleId, pointer: &str) -> Relation {
        match self.old.get(&module) {
            Some(OldSchema::Same) => {
                Relation { rejects_more: Some(false), accepts_more: Some(false) }
            }
            Some(OldSchema::Restored(old)) => {
                self.drift.lowered.schemas[module].relation_to(old, pointer)
            }
            Some(OldSchema::Unknown) | None => Relation::default(),
        }
    }

    /// The relation of the whole schema of `module`, and a document that only the old schema
    /// accepts, if one is found. Such a document also settles what could not be proved.
    fn relation_with_example(&self, module: ModuleId) -> (Relation, Option<Value>) {
        let mut relation = self.relation(module, "");
        let example = match self.old.get(&module) {
            Some(OldSchema::Restored(old)) if relation.rejects_more != Some(false) => {
                newly_rejected(old, &self.drift.lowered.schemas[module])
            }
            _ => None,
        };
        if example.is_some() {
            relation.rejects_more = Some(true);
        }
        (relation, example)
    }

    /// Lines on what changed in `edited`, and then on what that means for each schema that has it.
    fn lines(&self, edited: &Edited<'_>) -> Vec<String> {
        let mut lines = abridged(describe_edits(&edited.old, edited.new));
        for (module, schema) in self.drift.lowered.schemas.iter().enumerate() {
            if schema.documents[0].canonical_file() == edited.document.canonical_file() {
                for pointer in edited_definitions(&edited.old, edited.new).iter().take(MAX_LISTED) {
                    lines.push(format!("{pointer} {}", in_words(self.relation(module, pointer))));
                }
            }
            if edited.is_part_of(schema) {
                lines.extend(self.consequences(module, schema));
            }
        }
        lines
    }

    /// Lines on what the edits mean for the documents, the types and the fixtures of `schema`.
    fn consequences(&self, module: ModuleId, schema: &LoadedSchema) -> Vec<String> {
        let name = schema.name();
        let (relation, example) = self.relation_with_example(module);

        let mut lines = vec![format!("{name} {}", in_words(relation))];
        if let Some(document) = example {
            lines.push(format!("it accepted, and now rejects: {}", visible(&document.to_string())));
        }
        match self.types_changed(schema) {
            Some(true) => lines.push(format!("the types of {name} change")),
            Some(false) => lines.push(format!("the types of {name} stay the same")),
            None => {}
        }
        lines.extend(abridged(self.rejected_fixtures(module)));
        lines
    }

    /// Whether the types of `schema` changed; `None` if the stored lock has no digest of them.
    fn types_changed(&self, schema: &LoadedSchema) -> Option<bool> {
        let name = self.drift.name_of(&schema.documents[0]);
        let old = self.drift.stored.schemas.get(&name)?.types.as_ref()?;
        let new = self.drift.current.schemas.get(&name)?.types.as_ref()?;
        Some(old != new)
    }

    /// A line for each fixture file that the schema of `module` now rejects.
    fn rejected_fixtures(&self, module: ModuleId) -> Vec<String> {
        let Some((suite, sources)) = self.drift.suite else { return Vec::new() };
        let schema = &suite.schemas.paths()[module];
        let is_rejection = |problem: &Problem| problem.code == ErrorCode::FixtureBreaksItsSchema;

        let mut lines = Vec::new();
        for file in &suite.files {
            if sources.files.get(&file.path).and_then(Option::as_ref) == Some(schema)
                && let Err(problems) = suite.document(file)
                && let Some(rejection) = problems.into_iter().find(is_rejection)
            {
                lines.push(format!("it now rejects {}", rejection.located()));
            }
        }
        lines
    }
}

/// The first of `lines`, and then a count of the rest.
fn abridged(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

/// The pointers of the outermost definitions that are in both outlines, and differ.
fn edited_definitions<'a>(old: &'a Outline, new: &'a Outline) -> BTreeSet<&'a str> {
    outline::differences(old, new)
        .filter_map(|pointer| enclosing_definition(pointer))
        .filter(|definition| old.contains_key(*definition) && new.contains_key(*definition))
        .collect()
}

/// `/$defs/a` for `/$defs/a/type`; `None` for a pointer that is in no definition.
fn enclosing_definition(pointer: &str) -> Option<&str> {
    let inside = pointer.strip_prefix("/$defs/").or(pointer.strip_prefix("/definitions/"))?;
    let name = inside.split('/').next()?;
    Some(&pointer[..pointer.len() - inside.len() + name.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_definition_that_both_versions_have_counts_as_edited() {
        let outline = |text: &str| outline::outline(&text.parse().unwrap());
        let old = outline(r#"{"$defs": {"a": {"items": {"minimum": 1}}, "b": {}, "gone": {}}}"#);
        let new = outline(r#"{"$defs": {"a": {"items": {"minimum": 2}}, "b": {}}, "not": {}}"#);

        assert_eq!(edited_definitions(&old, &new), BTreeSet::from(["/$defs/a"]));
    }

    #[test]
    fn a_long_list_ends_in_a_count() {
        let lines = |count| abridged(vec!["line".to_owned(); count]);
        assert_eq!(lines(MAX_LISTED).last().unwrap(), "line");
        assert_eq!(lines(MAX_LISTED + 3)[MAX_LISTED..], ["and 3 more"]);
    }
}
