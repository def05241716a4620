//! `infer`: writes a schema for each kind, from its fixtures.
//!
//! `samples` gathers the fixtures of each schema. `evidence` decides what some values are likely to
//! be, `trees` and `nests` find those that need a recursive type, and `schema` builds a schema
//! from that.

mod definitions;
mod evidence;
mod nests;
mod position;
mod samples;
mod schema;
mod seal;
mod trees;

use std::collections::BTreeMap;
use std::path::PathBuf;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;
use conformkit_suite::config::{Description, Kind};
use conformkit_suite::files::Editing;
use conformkit_suite::scan::OWN_CASES_KEYWORD;
use samples::Sample;
pub use seal::is_replaceable;
use toml_edit::{DocumentMut, Item};

use crate::{ErrorCode, Value};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

/// One schema, and the tables that it is for.
pub struct Inferred {
    /// The schema's path, as the config names it.
    pub path: String,
    /// The file to write the schema to.
    pub file: PathBuf,
    /// The schema as JSON.
    pub text: String,
    /// The config's tables that do not name the schema yet, by their index, each with the value
    /// that its key `schema` is to have.
    pub unpointed: BTreeMap<usize, String>,
}

/// A schema for each kind of `suite`, whether or not it has one.
pub fn schemas(suite: &ValidatedSuite) -> Result<Vec<Inferred>> {
    let samples = samples::gather(suite)?;
    Ok(samples.into_iter().map(|(path, sample)| inferred(suite, path, sample)).collect())
}

/// The schema of `sample`, which is to be at `path`.
fn inferred(suite: &ValidatedSuite, path: String, sample: Sample<'_>) -> Inferred {
    let excerpts = sample.excerpts();
    let documents: Vec<&Value> = match &excerpts {
        Some(excerpts) => excerpts.iter().map(|excerpt| &excerpt.document.value).collect(),
        None => sample.whole_files().collect(),
    };
    let path_to_cases = sample.kind.layout.cases.outline();
    let mut keywords = schema::of(&documents, sample.kind, path_to_cases.as_deref());
    if excerpts.is_some() {
        keywords.shift_insert(0, OWN_CASES_KEYWORD.to_owned(), true.into());
    }

    let with_comment = |comment: &str| {
        let head =
            [("$schema".to_owned(), DIALECT.into()), ("$comment".to_owned(), comment.into())];
        Value::object(head.into_iter().chain(keywords.clone()))
    };
    let comment = seal::comment_for(&with_comment(""));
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
        for (position, written) in &schema.unpointed {
            let table = config.get_mut("fixtures").and_then(|tables| tables.get_mut(position));
            if let Some(table) = table.and_then(Item::as_table_like_mut) {
                table.insert("schema", toml_edit::value(written));
            }
        }
    }
    Ok(Some((editing, config.to_string())))
}
