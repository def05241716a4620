//! How the schemas, the kinds and the settings differ from a lock, in words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_schemas::samples::newly_rejected;
use conformkit_schemas::{LoadedSchema, Relation, SchemaDocument, ValidatedSuite};
use conformkit_suite::exact::Value;
use conformkit_suite::{Document, ErrorCode, Problems, visible};

use super::lock::{Lock, name_of};
use super::outline::{self, Outline};
use super::verdicts::in_words;
use crate::lower::{Lowered, Sources};

const MAX_LISTED: usize = 20;

/// A lock that is on disk, beside what it would be now.
pub(crate) struct Drift<'a> {
    pub stored: &'a Lock,
    pub current: &'a Lock,
    pub lowered: &'a Lowered,
    /// That of the schemas.
    pub folder: &'a Path,
    pub suite: Option<(&'a ValidatedSuite, &'a Sources)>,
}

/// A document that is in both locks, and differs.
struct Edited<'a> {
    document: &'a SchemaDocument,
    old: Outline,
    new: &'a Outline,
}

fn abridged(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines = Vec::from_iter(lines);
    if lines.len() > MAX_LISTED {
        let more = lines.split_off(MAX_LISTED).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

impl<'a> Drift<'a> {
    /// One problem for each schema that was edited, added or removed.
    pub(crate) fn of_schemas(&self) -> Problems {
        let (stored, current, edited) =
            (&self.stored.schemas, &self.current.schemas, self.edited());
        let comparison = Comparison::new(self, &edited);
        let change = |name: &String| {
            let text = match (stored.contains_key(name), current.contains_key(name)) {
                (false, _) => "the schema was added".to_owned(),
                (_, false) => "the schema was removed".to_owned(),
                _ => format!(
                    "the schema changed\n{}",
                    comparison.lines(edited.get(name)?).join("\n")
                ),
            };
            let file = self
                .lowered
                .beside_config
                .get(name)
                .cloned()
                .unwrap_or_else(|| self.folder.join(name));
            Some(ErrorCode::Drift.because(text.trim_end()).in_file(file))
        };
        BTreeSet::from_iter(stored.keys().chain(current.keys()))
            .into_iter()
            .filter_map(change)
            .collect()
    }

    /// One problem for each kind that differs, and one if the settings do.
    pub(crate) fn of_the_rest(&self, lock_path: &Path) -> Problems {
        let (stored, current) = (&self.stored.kinds, &self.current.kinds);
        let change = |name: &String| match (stored.get(name), current.get(name)) {
            (Some(before), Some(after)) => (before != after)
                .then(|| format!("the input of the kind `{name}` was {before}, and is {after}")),
            (None, _) => {
                Some(format!("the kind `{name}` was added; implementations need a method for it"))
            }
            (_, None) => Some(format!("the kind `{name}` was removed")),
        };
        let kinds =
            BTreeSet::from_iter(stored.keys().chain(current.keys())).into_iter().filter_map(change);
        let settings = match (&self.stored.settings, &self.current.settings) {
            (before, after) if before == after => None,
            (None, _) => Some("the types were generated without settings, and now have some"),
            (_, None) => Some("the types were generated with settings, and now have none"),
            _ => Some("the settings of the types changed"),
        };
        let changes = kinds.chain(settings.map(str::to_owned));
        changes.map(|text| ErrorCode::Drift.because(text).in_file(lock_path)).collect()
    }

    /// Whether both versions of `schema`, of whose documents some are `edited`, are known exactly.
    fn is_comparable(&self, schema: &LoadedSchema, edited: &[&Edited<'_>]) -> bool {
        let has_digests = self.stored.schemas.values().all(|locked| locked.types.is_none());
        let lost = |it: &&Edited<'_>| {
            let mut changed =
                outline::real_differences(&it.old, it.new).filter_map(|at| it.old.get(at));
            has_digests && changed.any(outline::may_be_digest)
        };
        let names =
            schema.documents.iter().map(|document| name_of(document, self.lowered, self.folder));
        let current = names.filter_map(|name| Some(&self.current.schemas.get(&name)?.outline));
        !edited.iter().any(lost)
            && current.chain(edited.iter().map(|it| &it.old)).all(outline::has_only_exact_numbers)
    }

    fn edited(&self) -> BTreeMap<String, Edited<'a>> {
        let mut edited = BTreeMap::new();
        for document in self.lowered.schemas.iter().flat_map(|schema| &schema.documents) {
            let name = name_of(document, self.lowered, self.folder);
            if let Some((old, new)) =
                self.stored.schemas.get(&name).zip(self.current.schemas.get(&name))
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
    /// For each module that has an edited document.
    old: BTreeMap<usize, Old>,
}

/// What is known of a schema as it was.
enum Old {
    /// Only prose differs.
    Same,
    Loaded(Box<LoadedSchema>),
    Unknown,
}

fn has(schema: &LoadedSchema, edited: &Edited<'_>) -> bool {
    let file = edited.document.canonical_file();
    schema.documents.iter().any(|document| document.canonical_file() == file)
}

impl<'a> Comparison<'a> {
    fn new(drift: &'a Drift<'a>, edited: &BTreeMap<String, Edited<'_>>) -> Self {
        let restored = edited.values().filter_map(|it| {
            let document = Document::parse(&outline::restore(&it.old).to_string(), false).ok()?;
            Some((it.document.canonical_file(), document))
        });
        let loader = drift.lowered.loader.as_if(restored);
        let mut old = BTreeMap::new();
        for (module, schema) in drift.lowered.schemas.iter().enumerate() {
            let own = Vec::from_iter(edited.values().filter(|it| has(schema, it)));
            if own.is_empty() {
                continue;
            }
            let known =
                if own.iter().all(|it| outline::real_differences(&it.old, it.new).next().is_none())
                {
                    Old::Same
                } else if drift.is_comparable(schema, &own) {
                    loader
                        .load(&schema.documents[0].file)
                        .map_or(Old::Unknown, |old| Old::Loaded(old.into()))
                } else {
                    Old::Unknown
                };
            old.insert(module, known);
        }
        Self { drift, old }
    }

    fn relation(&self, module: usize, pointer: &str) -> Relation {
        match self.old.get(&module) {
            Some(Old::Same) => Relation { rejects_more: Some(false), accepts_more: Some(false) },
            Some(Old::Loaded(old)) => self.drift.lowered.schemas[module].relation_to(old, pointer),
            Some(Old::Unknown) | None => Relation::default(),
        }
    }

    /// A document that only the old schema accepts also settles what could not be proved.
    fn relation_with_witness(&self, module: usize) -> (Relation, Option<Value>) {
        let mut relation = self.relation(module, "");
        let witness = match self.old.get(&module) {
            Some(Old::Loaded(old)) if relation.rejects_more != Some(false) => {
                newly_rejected(old, &self.drift.lowered.schemas[module])
            }
            _ => None,
        };
        relation.rejects_more = relation.rejects_more.or(witness.as_ref().map(|_| true));
        (relation, witness)
    }

    /// What changed in `edited`, and then what that means for each schema that has it.
    fn lines(&self, edited: &Edited<'_>) -> Vec<String> {
        let mut lines = abridged(outline::describe(&edited.old, edited.new));
        for (module, schema) in
            self.drift.lowered.schemas.iter().enumerate().filter(|(_, it)| has(it, edited))
        {
            let name = schema.name();
            if schema.documents[0].canonical_file() == edited.document.canonical_file() {
                let definitions = edited_definitions(edited).into_iter().take(MAX_LISTED);
                lines.extend(
                    definitions.map(|at| format!("{at} {}", in_words(self.relation(module, at)))),
                );
            }
            let (relation, witness) = self.relation_with_witness(module);
            lines.push(format!("{name} {}", in_words(relation)));
            lines.extend(witness.map(|document| {
                format!("it accepted, and now rejects: {}", visible(&document.to_string()))
            }));
            lines.extend(self.types_changed(schema).map(|has_changed| {
                format!(
                    "the types of {name} {}",
                    if has_changed { "change" } else { "stay the same" }
                )
            }));
            lines.extend(abridged(self.rejected_fixtures(module)));
        }
        lines
    }

    /// `None` if the stored lock does not say.
    fn types_changed(&self, schema: &LoadedSchema) -> Option<bool> {
        let name = name_of(&schema.documents[0], self.drift.lowered, self.drift.folder);
        let [old, new] = [self.drift.stored, self.drift.current]
            .map(|lock| lock.schemas.get(&name)?.types.as_ref());
        Some(old? != new?)
    }

    fn rejected_fixtures(&self, module: usize) -> Vec<String> {
        let Some((suite, sources)) = self.drift.suite else { return Vec::new() };
        let path = &suite.schemas.paths()[module];
        let own = suite
            .files
            .iter()
            .filter(|file| sources.files.get(&file.path).and_then(Option::as_ref) == Some(path));
        let rejections = own.filter_map(|file| {
            let problems = suite.document(file).err()?;
            problems.into_iter().find(|problem| problem.code == ErrorCode::FixtureBreaksItsSchema)
        });
        rejections.map(|problem| format!("it now rejects {}", problem.located())).collect()
    }
}

/// The pointers of the outermost definitions that are in both versions, and differ.
fn edited_definitions<'a>(edited: &'a Edited<'_>) -> BTreeSet<&'a str> {
    let definition = |pointer: &'a String| {
        let inside =
            ["/$defs/", "/definitions/"].iter().find_map(|start| pointer.strip_prefix(start))?;
        let own = &pointer[..pointer.len() - inside.find('/').map_or(0, |end| inside.len() - end)];
        (edited.old.contains_key(own) && edited.new.contains_key(own)).then_some(own)
    };
    outline::differences(&edited.old, edited.new).filter_map(definition).collect()
}
