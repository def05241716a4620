//! A config for a folder of fixtures, from how they look.

mod cases;
mod judging;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit_suite::config::{Columns, Syntax};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Result, formats};

use super::file_patterns::{extension_of, folder_of, patterns_for, stem_of};
use super::references::Directory;
use super::survey::CaseList;
use super::table::{Table, list, quoted};
use super::{file_pairs, survey};
use crate::Value;
use cases::Cases;

const HEADER: &str =
    "# A guess from the fixtures. Make sure that nothing in `input` gives the answer away.\n";
/// What package managers and compilers keep beside a suite.
const FILES_OF_TOOLS: [&str; 7] = [
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "composer.json",
    "pnpm-lock.yaml",
    "Cargo.toml",
    "pyproject.toml",
];
const NOTICES: [&str; 7] =
    ["README", "LICEN", "COPYING", "NOTICE", "CHANGE", "CONTRIBUT", "AUTHORS"];
const PROSE_AND_CODE: [&str; 16] = [
    "md", "rst", "py", "js", "mjs", "ts", "rb", "rs", "go", "java", "c", "h", "sh", "lock", "png",
    "svg",
];

/// The kind of the files of which a guess cannot tell whether they have cases.
pub const UNSURE_KIND: &str = "unsure";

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
    let (documents, unreadable) = read_data(folder, &all);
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
    let mut sorting = Sorting::new(&all, &documents);
    let twins = sorting.take_twins();
    let of_pairs = sorting.take_pairs();
    let mut tables = sorting.take_cases(unreadable);
    tables.extend(of_pairs);
    let Some(first) = tables.first_mut() else { return Ok(None) };
    if let Some(twin) = twins.first() {
        first
            .notes
            .push(format!("YAML such as {twin} only repeats the JSON beside it, and is left out."));
    }
    let mut guess = assembled(&tables, &exclusion);
    if let Some(table) = sorting.table_of_the_rest() {
        guess.config += &format!("\n{}", table.to_toml(UNSURE_KIND));
        guess.remarks.extend(table.remarks());
    }
    Ok(Some(guess))
}

/// Gives each file of a folder its use.
struct Sorting<'a> {
    all: &'a BTreeSet<String>,
    documents: &'a BTreeMap<&'a str, Document>,
    /// The files that have no use yet.
    left: BTreeSet<&'a str>,
    /// The cases in each file that has some.
    lists: BTreeMap<&'a str, BTreeSet<CaseList>>,
}

impl<'a> Sorting<'a> {
    fn new(all: &'a BTreeSet<String>, documents: &'a BTreeMap<&'a str, Document>) -> Self {
        let lists = documents.iter().map(|(file, it)| (*file, survey::case_lists(&it.value)));
        let lists = lists.filter(|(_, lists)| !lists.is_empty()).collect();
        Self { all, documents, left: all.iter().map(String::as_str).collect(), lists }
    }

    fn take(&mut self, file: &str) {
        self.left.remove(file);
        self.lists.remove(file);
    }

    /// The files that only repeat, in YAML, the JSON beside them.
    fn take_twins(&mut self) -> Vec<&'a str> {
        let is_twin = |file: &&str| {
            let json = self.documents.get(format!("{}.json", stem_of(file)).as_str());
            Document::is_yaml(Path::new(file))
                && json.is_some_and(|it| Cases::repeat(&self.documents[file], it))
        };
        let twins = Vec::from_iter(self.lists.keys().copied().filter(is_twin));
        twins.iter().for_each(|twin| self.take(twin));
        twins
    }

    /// The tables of the files that are cases.
    fn take_pairs(&mut self) -> Vec<Table> {
        let (files, with_cases) = (self.left.clone(), self.lists.len());
        let mut tables = Vec::new();
        // A few files that happen to look like pairs do not decide what the suite is.
        for sort in file_pairs::find(&files).iter().filter(|it| it.answers.len() > with_cases) {
            let inputs = files.iter().filter(|file| sort.is_like_an_input(file));
            inputs.chain(sort.answers.values()).for_each(|file| self.take(file));
            tables.extend(sort.tables(&files));
        }
        tables
    }

    /// The tables of the cases in files of data. Such a file in which none was found joins the first
    /// table, which may yet describe it, and otherwise asks.
    fn take_cases(&mut self, unreadable: BTreeSet<&'a str>) -> Vec<Table> {
        let (directory, mut sorts) =
            (Directory::of(self.all), Cases::sorted(&self.lists, self.documents));
        let mut named = BTreeSet::new();
        for cases in &mut sorts {
            named.extend(cases.find_references(&directory, |file| self.lists.contains_key(file)));
        }
        sorts.retain(|cases| !cases.files().iter().all(|file| named.contains(*file)));
        named.iter().for_each(|file| self.take(file));
        let mut unplaced = unreadable;
        unplaced.extend(self.documents.keys().filter(|file| !self.lists.contains_key(*file)));
        unplaced.retain(|file| self.left.contains(file));
        let mut tables = Vec::new();
        for cases in &sorts {
            let mut files = cases.files();
            files.append(&mut unplaced);
            files.iter().for_each(|file| self.take(file));
            tables.push(cases.table(patterns_for(&files, self.all)));
        }
        tables
    }

    /// A table for the files that are left and could be cases. It asserts nothing, so no run is green with it.
    fn table_of_the_rest(mut self) -> Option<Table> {
        self.left.retain(|file| {
            let is_data = self.documents.contains_key(file) || Syntax::by_extension(file).is_none();
            is_data && !is_of_a_tool(file) && !is_prose_or_code(file)
        });
        let mut table = Table::new(&self.left, BTreeSet::new());
        table.notes.push(format!(
            "Unsure of files such as {}: describe them in the table of the kind `unsure` or, if they have no cases, delete it.",
            self.left.first()?
        ));
        let (files, exclude) = patterns_for(&self.left, self.all);
        table.set("files", list(files));
        table.set_list("exclude", exclude);
        table.set("format", quoted("bytes"));
        Some(table)
    }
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
    conformkit_suite::scan::declares_a_draft(file)
        || name.ends_with(".schema.json") && file.get("properties").is_some()
}

/// Whether `path` is named like what a repository has besides its tests.
fn is_prose_or_code(path: &str) -> bool {
    let name = &path[folder_of(path).len()..];
    let is_notice = NOTICES.iter().any(|start| name.to_uppercase().starts_with(start));
    let extension = extension_of(name).trim_start_matches('.');
    is_notice
        || name.starts_with('.')
        || name.ends_with("file")
        || PROSE_AND_CODE.contains(&extension)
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
