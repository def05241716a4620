//! `infer`: a schema for each kind, from its fixtures.

mod evidence;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Format, Kind};
use conformkit_suite::files::Editing;

use conformkit_suite::{Document, Result, Template, files};
use toml_edit::{DocumentMut, Item, TableLike};

use crate::{ErrorCode, Value};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";
const REMARK: &str = "Inferred by conformkit from the fixtures. Once it is edited, `conformkit infer` leaves it alone.";

/// One schema, and the tables that it is for.
pub struct Inferred {
    /// As the config names it.
    pub path: String,
    /// Where that is.
    pub file: PathBuf,
    /// The schema.
    pub text: String,
    /// The positions of the tables that do not name it yet.
    pub unpointed: BTreeSet<usize>,
}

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
        if matches!(kind.format, Format::Gherkin(_)) {
            continue;
        }
        let own_path = new_path(suite, name.map_or(format!("cases-{}", table + 1), file_stem));
        for file in &suite.files {
            if !suite.kinds_of(file).any(|it| std::ptr::eq(&**it, &**kind)) {
                continue;
            }
            let identities = suite.identify(file)?;
            let Some(identity) = identities.into_iter().find(|it| it.kind == table) else {
                continue;
            };
            let document = suite.unchecked_document(file, kind)?;
            let named = identity.schema.or_else(|| path_in_envelope(kind, &document));
            if named.is_none() && kind.layout.is_envelope {
                continue;
            }
            let sample =
                samples.entry(named.clone().unwrap_or(own_path.clone())).or_insert_with(|| {
                    Sample { kind, documents: Vec::new(), unpointed: BTreeSet::new() }
                });
            sample.documents.push(document);
            sample.unpointed.extend(named.is_none().then_some(table));
        }
    }
    Ok(samples.into_iter().map(|(path, sample)| inferred(suite, path, sample)).collect())
}

fn inferred(suite: &ValidatedSuite, path: String, sample: Sample<'_>) -> Inferred {
    let documents = Vec::from_iter(sample.documents.iter().map(|document| &document.value));
    let keywords =
        schema::of(&documents, sample.kind, sample.kind.layout.cases.outline().as_deref());
    let head = |comment: &str| {
        [("$schema", DIALECT), ("$comment", comment)]
            .map(|(key, text)| (key.to_owned(), text.into()))
    };
    let with = |comment: &str| Value::object(head(comment).into_iter().chain(keywords.clone()));
    let file = match &suite.description {
        Description::File(config)
            if !suite.place_of(&path).exists() && !suite.config.has_envelopes() =>
        {
            config.with_file_name(&path)
        }
        _ => suite.place_of(&path),
    };
    let text = format!("{:#}\n", with(&seal(&with(""))));
    Inferred { path, file, text, unpointed: sample.unpointed }
}

/// A schema for the `inputs` of some cases of `kind`.
pub fn input_schema(inputs: &[Value], kind: &Kind) -> Value {
    Value::Object(schema::of(&Vec::from_iter(inputs), kind, Some(&[])))
}

fn file_stem(kind: &str) -> String {
    kind.replace(|it: char| !it.is_alphanumeric() && it != '_', "-")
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

/// An envelope names its schema, and so its kind, even while there is no such file.
fn path_in_envelope(kind: &Kind, document: &Document) -> Option<String> {
    let stated = document.value.get("schema")?.as_str().filter(|_| kind.layout.is_envelope)?;
    let name = stated.rsplit(['/', '\\']).next().filter(|name| name.ends_with(".json"))?;
    Some(format!("schema/{name}"))
}

/// The comment that an inferred `schema` has for as long as it says the same, however it is laid out.
fn seal(schema: &Value) -> String {
    let keywords = schema.children().filter(|(name, _)| name != "$comment");
    let digest =
        files::digest(Value::object(keywords.map(|(name, it)| (name, it.clone()))).canonical());
    format!("{REMARK} {}", &digest[digest.len() - 16..])
}

/// Whether there is nothing at `file`, or an inferred schema that nobody has edited.
pub fn is_replaceable(file: &Path) -> bool {
    let is_sealed = |schema: Value| schema.get("$comment") == Some(&seal(&schema).into());
    file.symlink_metadata().is_err() || Document::read(file).is_ok_and(|it| is_sealed(it.value))
}

/// The text of the suite's config with each table naming its schema, unless they all do.
pub fn pointed_config(
    suite: &ValidatedSuite,
    schemas: &[Inferred],
) -> Result<Option<(Editing, String)>> {
    if schemas.iter().all(|schema| schema.unpointed.is_empty()) {
        return Ok(None);
    } else if let Description::Preset(name) = &suite.description {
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
            let table = config.get_mut("fixtures").and_then(|all| all.get_mut(position));
            let table: Option<&mut dyn TableLike> = table.and_then(Item::as_table_like_mut);
            table.map(|table| table.insert("schema", toml_edit::value(&schema.path)));
        }
    }
    Ok(Some((editing, config.to_string())))
}
