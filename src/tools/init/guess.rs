//! A config for a folder of fixtures, from how they look.

mod cases;
mod judging;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_suite::config::{Columns, Syntax};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Result, formats};

use super::file_patterns::{extension_of, patterns_for, stem_of};
use super::references::Directory;
use super::table::{Table, list};
use super::{file_pairs, survey};
use crate::Value;
use cases::Cases;

const HEADER: &str =
    "# A guess from the fixtures. Make sure that nothing in `input` gives the answer away.\n";
/// What package managers and compilers keep beside a suite.
const FILES_OF_TOOLS: [&str; 5] =
    ["package.json", "package-lock.json", "tsconfig.json", "composer.json", "pnpm-lock.yaml"];

/// A config, and what to tell its reader.
pub struct Guess {
    /// Its text.
    pub config: String,
    /// What is unsure or assumed in it, a line for each.
    pub remarks: Vec<String>,
}

/// The guess for `folder`, or `None` if nothing in it looks like a fixture. `excluded` is the folder
/// that the adapter will be in, if it needs one.
pub fn guess(folder: &Path, excluded: Option<&str>) -> Result<Option<Guess>> {
    let all = patterns::find(folder, "**/*", Reach::Authored)?;
    let (documents, mut unplaced) = read_data(folder, &all);
    // All JSON in a folder of schemas would be taken for a schema.
    let is_no_schema = |file: &&str| file.starts_with("schema") && is_of_a_tool(file);
    let excluded =
        Vec::from_iter(all.iter().map(String::as_str).filter(is_no_schema).chain(excluded));
    let exclusion =
        if excluded.is_empty() { String::new() } else { format!("exclude = {}\n", list(excluded)) };
    if documents.values().any(|file| is_envelope(&file.value)) {
        let config = format!("# The files are envelopes, which need no [[fixtures]].\n{exclusion}");
        return Ok(Some(Guess { config, remarks: Vec::new() }));
    }
    let mut lists = BTreeMap::from_iter(
        documents.iter().map(|(file, it)| (*file, survey::case_lists(&it.value))),
    );
    lists.retain(|_, lists| !lists.is_empty());
    let twins = Vec::from_iter(lists.keys().copied().filter(|file| is_twin(file, &documents)));
    lists.retain(|file, _| !twins.contains(file));

    let free = BTreeSet::from_iter(all.iter().map(String::as_str).filter(|it| !twins.contains(it)));
    let mut pairs = file_pairs::find(&free);
    // A few files that happen to look like cases, or like pairs, do not decide what the suite is.
    pairs.retain(|sort| lists.len() < sort.answers.len());
    let mut spoken_for = BTreeSet::from_iter(twins.iter().map(|file| (*file).to_owned()));
    for sort in &pairs {
        let inputs = free.iter().filter(|file| sort.is_like_an_input(file));
        spoken_for.extend(inputs.chain(sort.answers.values()).map(|file| (*file).to_owned()));
    }
    lists.retain(|file, _| !spoken_for.contains(*file));

    let directory = Directory::of(&all);
    let mut sorts = Cases::sorted(&lists, &documents);
    for cases in &mut sorts {
        spoken_for.extend(cases.find_references(&directory, |file| lists.contains_key(file)));
    }
    sorts.retain(|cases| !cases.files().iter().all(|file| spoken_for.contains(*file)));
    // Data in which no case was found joins the first table, so that the first run asks about it.
    unplaced.extend(documents.keys().filter(|file| !lists.contains_key(*file)));
    let has_toml = lists.keys().any(|file| extension_of(file) == ".toml");
    unplaced
        .retain(|file| !spoken_for.contains(*file) && (has_toml || extension_of(file) != ".toml"));
    let mut tables = Vec::new();
    for cases in &sorts {
        let mut files = cases.files();
        files.append(&mut unplaced);
        tables.push(cases.table(patterns_for(&files, &all)));
    }
    tables.extend(pairs.iter().flat_map(|sort| sort.tables(&free)));
    Ok((!tables.is_empty()).then(|| assembled(&tables, &exclusion)))
}

/// The files of data that may be fixtures, and apart from them those that cannot be read.
fn read_data<'a>(
    folder: &Path,
    all: &'a BTreeSet<String>,
) -> (BTreeMap<&'a str, Document>, BTreeSet<&'a str>) {
    let (mut documents, mut unreadable) = (BTreeMap::new(), BTreeSet::new());
    for file in all {
        let Some(syntax) = Syntax::by_extension(file).filter(|_| !is_of_a_tool(file)) else {
            continue;
        };
        match formats::read_data(&folder.join(file), syntax, Columns::default()) {
            Ok(contents) if is_schema(file, &contents.document.value) => {}
            Ok(contents) => drop(documents.insert(file.as_str(), contents.document)),
            Err(_) => drop(unreadable.insert(file.as_str())),
        }
    }
    (documents, unreadable)
}

fn is_of_a_tool(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| FILES_OF_TOOLS.contains(&name))
}

fn is_envelope(file: &Value) -> bool {
    ["schema", "version", "cases"].iter().all(|member| file.get(member).is_some())
}

fn is_schema(name: &str, file: &Value) -> bool {
    let draft = file.get("$schema").and_then(Value::as_str);
    draft.is_some_and(|uri| uri.contains("json-schema.org"))
        || name.ends_with(".schema.json") && file.get("properties").is_some()
}

/// Whether `file` only repeats, in YAML, the file of JSON beside it.
fn is_twin(file: &str, documents: &BTreeMap<&str, Document>) -> bool {
    let json = format!("{}.json", stem_of(file));
    let other = documents.get(json.as_str()).filter(|_| Document::is_yaml(Path::new(file)));
    other.is_some_and(|other| Cases::outline(other) == Cases::outline(&documents[file]))
}

fn assembled(tables: &[Table], exclusion: &str) -> Guess {
    let mut kinds: Vec<&Table> = Vec::new();
    let kind_of = |table: &Table, kinds: &[&Table]| {
        let is_alike =
            |it: &&Table| it.inputs.is_subset(&table.inputs) || table.inputs.is_subset(&it.inputs);
        kinds.iter().position(is_alike)
    };
    for table in tables {
        kinds.extend(kind_of(table, &kinds).is_none().then_some(table));
    }
    let mut names: Vec<String> = Vec::new();
    for (number, kind) in (1..).zip(&kinds) {
        let name = if kinds.len() == 1 || kind.subject.is_empty() { "case" } else { &kind.subject };
        names.push(if names.iter().any(|it| it == name) {
            format!("{name}_{number}")
        } else {
            name.to_owned()
        });
    }
    let texts =
        tables.iter().map(|table| table.to_toml(&names[kind_of(table, &kinds).unwrap_or(0)]));
    let config = format!("{HEADER}{exclusion}\n{}", Vec::from_iter(texts).join("\n"));
    Guess { config, remarks: tables.iter().flat_map(Table::remarks).collect() }
}
