//! `infer`: writes a schema for each kind, from its fixtures.
//!
//! `evidence` decides what some values are likely to be, and `schema` builds a schema from that.

mod evidence;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Kind};
use conformkit_suite::files::Editing;

use conformkit_suite::{Document, Result, Template, files};
use toml_edit::{DocumentMut, Item};

use crate::{ErrorCode, Value};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";
/// The start of an inferred schema's `$comment`, which ends with a digest of the schema.
const REMARK: &str = "Inferred by conformkit from the fixtures. Once it is edited, `conformkit infer` leaves it alone.";

/// One schema, and the tables that it is for.
pub struct Inferred {
    /// The schema's path, as the config names it.
    pub path: String,
    /// The file to write the schema to.
    pub file: PathBuf,
    /// The schema as JSON.
    pub text: String,
    /// The indexes of the config's tables that do not name the schema yet.
    pub unpointed: BTreeSet<usize>,
}

/// The fixtures that one schema is inferred from.
struct Sample<'a> {
    /// The first of the tables that the schema is for.
    kind: &'a Kind,
    documents: Vec<Document>,
    unpointed: BTreeSet<usize>,
}

/// A schema for each kind of `suite`, whether or not it has one.
pub fn schemas(suite: &ValidatedSuite) -> Result<Vec<Inferred>> {
    let mut samples = BTreeMap::<String, Sample<'_>>::new();
    for (table, kind) in suite.config.kinds.iter().enumerate() {
        let name = kind.name.as_ref().and_then(Template::literal);
        // The steps of a scenario are not written as data.
        if kind.format.properties().has_scenarios {
            continue;
        }
        let default_path = new_path(suite, name.map_or(format!("cases-{}", table + 1), file_stem));
        for file in &suite.files {
            if !suite.kinds_of(file).any(|file_kind| std::ptr::eq(&**file_kind, &**kind)) {
                continue;
            }
            let identities = suite.identify(file)?;
            let Some(identity) = identities.into_iter().find(|identity| identity.kind == table)
            else {
                continue;
            };
            let document = suite.unchecked_document(file, kind)?;
            let named_path = identity.schema.or_else(|| path_in_envelope(kind, &document));
            if named_path.is_none() && kind.layout.is_envelope {
                continue;
            }

            let sample =
                samples.entry(named_path.clone().unwrap_or(default_path.clone())).or_insert_with(
                    || Sample { kind, documents: Vec::new(), unpointed: BTreeSet::new() },
                );
            sample.documents.push(document);
            if named_path.is_none() {
                sample.unpointed.insert(table);
            }
        }
    }
    Ok(samples.into_iter().map(|(path, sample)| inferred(suite, path, sample)).collect())
}

/// The schema of `sample`, which is to be at `path`.
fn inferred(suite: &ValidatedSuite, path: String, sample: Sample<'_>) -> Inferred {
    let documents: Vec<&Value> = sample.documents.iter().map(|document| &document.value).collect();
    let path_to_cases = sample.kind.layout.cases.outline();
    let keywords = schema::of(&documents, sample.kind, path_to_cases.as_deref());

    let with_comment = |comment: &str| {
        let head =
            [("$schema".to_owned(), DIALECT.into()), ("$comment".to_owned(), comment.into())];
        Value::object(head.into_iter().chain(keywords.clone()))
    };
    let comment = seal(&with_comment(""));
    let text = format!("{:#}\n", with_comment(&comment));
    Inferred { file: file_for(suite, &path), path, text, unpointed: sample.unpointed }
}

/// Where the schema at `path` is written. If the config is kept apart from its suite, a new schema
/// goes beside the config.
fn file_for(suite: &ValidatedSuite, path: &str) -> PathBuf {
    let in_suite = suite.place_of(path);
    match &suite.description {
        Description::File(config) if !in_suite.exists() && !suite.config.has_envelopes() => {
            config.with_file_name(path)
        }
        _ => in_suite,
    }
}

/// A schema for the `inputs` of some cases of `kind`.
pub fn input_schema(inputs: &[Value], kind: &Kind) -> Value {
    let inputs: Vec<&Value> = inputs.iter().collect();
    Value::Object(schema::of(&inputs, kind, Some(&[])))
}

fn file_stem(kind: &str) -> String {
    kind.replace(|character: char| !character.is_alphanumeric() && character != '_', "-")
}

/// A path for a new schema, at which the suite has nothing of its own.
fn new_path(suite: &ValidatedSuite, stem: String) -> String {
    let is_free = |path: &String| {
        let beside_config = suite.config.file.with_file_name(path);
        [suite.root.join(path), beside_config].iter().all(|file| is_replaceable(file))
    };
    let numbered = (2..).map(|number| format!("schema/{stem}-{number}.schema.json"));
    let mut paths = [format!("schema/{stem}.schema.json")].into_iter().chain(numbered);
    paths.find(is_free).unwrap_or_default()
}

/// The path of the schema that an envelope names, even if there is no such file yet.
fn path_in_envelope(kind: &Kind, document: &Document) -> Option<String> {
    if !kind.layout.is_envelope {
        return None;
    }
    let stated = document.value.get("schema")?.as_str()?;
    let name = stated.rsplit(['/', '\\']).next()?;
    name.ends_with(".json").then(|| format!("schema/{name}"))
}

/// The `$comment` for an inferred `schema`. It ends with a digest of the other keywords, so an edit
/// can be told from a change of layout.
fn seal(schema: &Value) -> String {
    let keywords = schema.children().filter(|(name, _)| name != "$comment");
    let digest = files::digest(
        Value::object(keywords.map(|(name, value)| (name, value.clone()))).canonical(),
    );
    format!("{REMARK} {}", &digest[digest.len() - 16..])
}

/// Whether there is nothing at `file`, or an inferred schema that nobody has edited.
pub fn is_replaceable(file: &Path) -> bool {
    let is_sealed = |schema: Value| schema.get("$comment") == Some(&seal(&schema).into());
    file.symlink_metadata().is_err()
        || Document::read(file).is_ok_and(|document| is_sealed(document.value))
}

/// The config's file and its new text, in which each table names its schema. `None` if all tables
/// do so already.
pub fn pointed_config(
    suite: &ValidatedSuite,
    schemas: &[Inferred],
) -> Result<Option<(Editing, String)>> {
    if schemas.iter().all(|schema| schema.unpointed.is_empty()) {
        return Ok(None);
    }
    if let Description::Preset(name) = &suite.description {
        let message = format!(
            "a preset cannot be pointed at new schemas; write it to a config with `conformkit preset {name}`, or give --out"
        );
        return Err(ErrorCode::UnusableCall.because(message).into());
    }

    let file = &suite.config.file;
    let editing = Editing::begin(file)?;
    let mut config: DocumentMut = (editing.text().parse())
        .map_err(|error| ErrorCode::UnusableConfig.because(error).in_file(file))?;
    for schema in schemas {
        for position in &schema.unpointed {
            let table = config.get_mut("fixtures").and_then(|tables| tables.get_mut(position));
            if let Some(table) = table.and_then(Item::as_table_like_mut) {
                table.insert("schema", toml_edit::value(&schema.path));
            }
        }
    }
    Ok(Some((editing, config.to_string())))
}
