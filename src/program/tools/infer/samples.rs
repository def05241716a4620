//! Decides which schemas a suite is to have, and which cases each is inferred from.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Kind, PathByKind, SchemaPath};
use conformkit_suite::scan::{Excerpt, FixtureFile, Portion, SharedDocument};
use conformkit_suite::{Document, Pointer, Result, ValueLocation};

use super::seal::is_replaceable;
use crate::Value;

/// The fixtures that one schema is inferred from.
pub(super) struct Sample<'a> {
    /// The first of the tables that the schema is for.
    pub kind: &'a Kind,
    /// The tables that do not name the schema yet, each with the value for its key `schema`.
    pub unpointed: BTreeMap<usize, String>,
    parts: Vec<Part<'a>>,
    /// Whether its files have cases that are for another schema, or could gain some.
    shares_files: bool,
}

/// Some cases that one table finds in one file.
struct Part<'a> {
    /// The index of the table in the config.
    table: usize,
    kind: &'a Kind,
    document: Rc<Document>,
    cases: Vec<ValueLocation>,
    schema: Destination,
}

/// Where the schema of some cases is to be.
enum Destination {
    /// At this path, which the config or the file names for all the cases of the table.
    Named(String),
    /// At this path, which the config names for one of the table's kinds.
    OfKind(String),
    /// At a path that is still to be chosen for the kind of this name.
    New(String),
}

impl Sample<'_> {
    /// The excerpt of each file with the cases for this schema. `None` if the files are all its own.
    pub(super) fn excerpts(&self) -> Option<Vec<Excerpt>> {
        let with_cases = self.parts.iter().filter(|part| !part.cases.is_empty());
        let excerpts = with_cases.map(|part| Excerpt::of(part.kind, &part.document, &part.cases));
        self.shares_files.then(|| excerpts.collect())
    }

    pub(super) fn whole_files(&self) -> impl Iterator<Item = &Value> {
        self.parts.iter().map(|part| &part.document.value)
    }
}

/// The sample of each schema, by the schema's path.
pub(super) fn gather(suite: &ValidatedSuite) -> Result<BTreeMap<String, Sample<'_>>> {
    let mut parts = Vec::new();
    for file in &suite.files {
        // The steps of a scenario are not written as data.
        if suite.kinds_of(file).all(|kind| kind.format.properties().has_scenarios) {
            continue;
        }
        for shared in suite.unchecked_portions(file)? {
            parts.extend(parts_of(suite, file, shared));
        }
    }
    parts.sort_by_key(|part| part.table);

    let new_paths = choose_new_paths(suite, &parts);
    let mut samples = BTreeMap::<String, Sample<'_>>::new();
    for part in parts {
        let (path, key) = match &part.schema {
            Destination::Named(path) | Destination::OfKind(path) => (path.clone(), None),
            Destination::New(name) => {
                let paths = &new_paths[&part.table];
                let path = paths.path_of(name);
                let is_template = part.kind.name_by_case().is_some();
                (path.clone(), Some(if is_template { paths.written() } else { path }))
            }
        };

        let sample = samples.entry(path).or_insert_with(|| Sample {
            kind: part.kind,
            unpointed: BTreeMap::new(),
            parts: Vec::new(),
            shares_files: false,
        });
        let is_of_one_kind = !matches!(part.schema, Destination::Named(_));
        sample.shares_files |= is_of_one_kind && part.kind.differs_within_files();
        sample.unpointed.extend(key.map(|key| (part.table, key)));
        sample.parts.push(part);
    }

    mark_shared_files(&mut samples);
    Ok(samples)
}

/// Splits the cases of one parsed file by their table, and by their kind if each kind is to have a
/// schema of its own.
fn parts_of<'a>(
    suite: &'a ValidatedSuite,
    file: &FixtureFile,
    shared: SharedDocument,
) -> Vec<Part<'a>> {
    let document = Rc::new(shared.document);
    let mut parts = Vec::new();
    for portion in shared.portions {
        let table = portion.identity.kind;
        let kind: &Kind = &suite.config.kinds[table];
        let mut add = |cases, schema| {
            parts.push(Part { table, kind, document: Rc::clone(&document), cases, schema });
        };
        if kind.format.properties().has_scenarios {
            continue;
        }

        if let Some(SchemaPath::ByKind(paths)) = &kind.layout.schema {
            for Portion { identity, cases } in suite.split_by_kind(file, &document, &portion) {
                add(cases, Destination::OfKind(paths.path_of(&identity.kind_name)));
            }
        } else if let Some(path) = named_path(kind, &portion, &document) {
            add(portion.cases, Destination::Named(path));
        } else if !kind.layout.is_envelope {
            for Portion { identity, cases } in suite.split_by_kind(file, &document, &portion) {
                add(cases, Destination::New(identity.kind_name));
            }
        }
    }
    parts
}

/// The path of the schema that the config or the file names. That of an envelope need not exist yet.
fn named_path(kind: &Kind, portion: &Portion, document: &Document) -> Option<String> {
    if portion.identity.schema.is_some() || !kind.layout.is_envelope {
        return portion.identity.schema.clone();
    }
    let stated = document.value.get("schema")?.as_str()?;
    let name = stated.rsplit(['/', '\\']).next()?;
    name.ends_with(".json").then(|| format!("schema/{name}"))
}

/// For each table that needs new schemas, paths at which the suite has nothing of its own.
fn choose_new_paths(suite: &ValidatedSuite, parts: &[Part<'_>]) -> BTreeMap<usize, PathByKind> {
    let mut names_by_table = BTreeMap::<usize, BTreeSet<&str>>::new();
    for part in parts {
        if let Destination::New(name) = &part.schema {
            names_by_table.entry(part.table).or_default().insert(name);
        }
    }
    names_by_table.into_iter().map(|(table, names)| (table, free_paths(suite, &names))).collect()
}

/// The first form of path that is free for the kinds of all these `names`.
fn free_paths(suite: &ValidatedSuite, names: &BTreeSet<&str>) -> PathByKind {
    let is_free = |path: String| {
        let beside_config = suite.config.file.with_file_name(&path);
        [suite.root.join(path), beside_config].iter().all(|file| is_replaceable(file))
    };

    let mut paths = PathByKind::new("schema/", ".schema.json");
    let mut number = 1;
    while !names.iter().all(|name| is_free(paths.path_of(name))) {
        number += 1;
        paths = PathByKind::new("schema/", &format!("-{number}.schema.json"));
    }
    paths
}

/// Marks each sample that lacks some of the cases in one of its files.
fn mark_shared_files(samples: &mut BTreeMap<String, Sample<'_>>) {
    let all_counts = count_cases(samples.values().flat_map(|sample| &sample.parts));
    for sample in samples.values_mut() {
        let own_counts = count_cases(sample.parts.iter());
        sample.shares_files |= own_counts.iter().any(|(file, count)| *count < all_counts[file]);
    }
}

/// How many cases the `parts` have in each document. One that several tables find counts once.
fn count_cases<'a>(parts: impl Iterator<Item = &'a Part<'a>>) -> BTreeMap<*const Document, usize> {
    let mut places = BTreeMap::<_, BTreeSet<&Pointer>>::new();
    for part in parts {
        let in_document = places.entry(Rc::as_ptr(&part.document)).or_default();
        in_document.extend(part.cases.iter().map(|case| &case.pointer));
    }
    places.into_iter().map(|(document, places)| (document, places.len())).collect()
}
