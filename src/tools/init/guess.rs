//! A first config for a folder of fixtures, from how they look.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::exact::escape_token;
use crate::{ErrorCode, Map, Value};
use conformkit_suite::patterns::{self, Reach};
use conformkit_suite::{Document, Result};

const HEADER: &str =
    "# A guess from the fixtures. Make sure that nothing in `input` gives the answer away.\n";
const REMARKS: &[&str] = &["name", "description", "comment", "$comment"];
const NAMES: &[&str] = &["name", "id", "title", "description"];
const NOTES: &[&str] =
    &["id", "title", "note", "notes", "section", "spec", "source", "url", "reason"];
const EXPECTATIONS: &[&str] = &["expect", "want", "result", "output", "answer"];
const FAILURES: &[&str] = &["error", "invalid", "fail", "throw", "raise", "reject"];
const NESTINGS: &[&str] = &["tests", "cases", "groups", "suites"];

fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", Vec::from_iter(texts.into_iter().map(|text| quoted(text.as_ref()))).join(", "))
}

fn suggests(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.to_lowercase().contains(word))
}

/// The config for `folder`, or `None` if nothing in it looks like a fixture.
pub fn config(folder: &Path) -> Result<Option<String>> {
    if let Some(config) = file_per_case(&patterns::find(folder, "**/*.*", Reach::Authored)?) {
        return Ok(Some(config));
    }
    let files = patterns::find(folder, "**/*.{json,yaml,yml}", Reach::Authored)?;
    if files.is_empty() {
        return Ok(None);
    }
    let read = |path: &String| Ok(Document::read(&folder.join(path))?.value);
    let documents = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    if documents
        .iter()
        .any(|file| ["schema", "version", "cases"].iter().all(|member| file.get(member).is_some()))
    {
        return Ok(Some("# The files are envelopes, which need no [[fixtures]].\n".to_owned()));
    }
    let is_schema = |file: &Value| {
        file.get("$schema")
            .and_then(Value::as_str)
            .is_some_and(|uri| uri.contains("json-schema.org"))
    };
    let data = || files.iter().zip(&documents).filter(|(_, document)| !is_schema(document));
    let mut lists = BTreeMap::new();
    data().for_each(|(file, document)| case_lists(file, document, "$", &mut lists));
    if lists.is_empty() {
        lists.insert(
            "$".to_owned(),
            data().filter_map(|(file, document)| Some((file, document.as_object()?))).collect(),
        );
    }
    let fields = |cases: &Cases<'_>| {
        cases
            .iter()
            .flat_map(|(_, case)| case.keys().cloned())
            .filter(|field| !NAMES.contains(&field.as_str()))
            .collect::<BTreeSet<_>>()
    };
    let usual = lists.values().max_by_key(|cases| cases.len()).map(fields).unwrap_or_default();
    // Every list that is like the longest gets a table, so that none is lost.
    let tables = lists
        .iter()
        .filter(|(_, cases)| !fields(cases).is_disjoint(&usual))
        .map(|(path, cases)| table(path, cases, &files));
    match tables.collect::<Option<Vec<_>>>().filter(|tables| !tables.is_empty()) {
        Some(tables) => Ok(Some(format!("{HEADER}{}", tables.join("\n")))),
        None => Err(ErrorCode::UnusableCall
            .because(format!("nothing was written: of the fields {usual:?}, it is not plain which are input and which are expected\nwrite a conformkit.toml as docs/config.md describes, or name a new folder"))
            .in_file(folder)
            .into()),
    }
}

/// Files with a like-named file beside them, and more of their type in folders such as `invalid`.
fn file_per_case(files: &BTreeSet<String>) -> Option<String> {
    let is_answer = |extension: &str| {
        ["json", "out", "expected"].contains(&extension) || suggests(extension, EXPECTATIONS)
    };
    let split = || files.iter().filter_map(|path| path.rsplit_once('.'));
    let answers: BTreeMap<&str, &str> =
        split().filter(|(_, extension)| is_answer(extension)).collect();
    let (input, sidecar) = split()
        .filter(|(_, extension)| !is_answer(extension))
        .find_map(|(stem, extension)| Some((extension, answers.get(stem)?)))?;
    let folders = split()
        .filter(|(_, extension)| *extension == input)
        .flat_map(|(stem, _)| stem.rsplit('/').skip(1));
    let failing: BTreeSet<String> = folders
        .filter(|folder| suggests(folder, FAILURES))
        .map(|folder| format!("**/{folder}/**/*.{input}"))
        .collect();
    let table =
        |rest: String| format!("[[fixtures]]\nkind = \"case\"\nformat = \"bytes\"\n{rest}\n");
    let valid = table(format!(
        "files = {}\nexclude = {}\nsidecar = {}\ncheck = [{{ want = \"/sidecar\" }}]",
        list([format!("**/*.{input}")]),
        list(&failing),
        quoted(sidecar)
    ));
    let invalid =
        (!failing.is_empty()).then(|| table(format!("files = {}\nfails = \"@\"", list(&failing))));
    Some(format!("{HEADER}{valid}\n{}", invalid.unwrap_or_default()))
}

/// Each case with its file.
type Cases<'a> = Vec<(&'a String, &'a Map)>;

/// The lists of objects in `value`, by their JSONPath. An object that has a list called `tests`,
/// or the like, is a group and no case.
fn case_lists<'a>(
    file: &'a String,
    value: &'a Value,
    path: &str,
    found: &mut BTreeMap<String, Cases<'a>>,
) {
    for (name, member) in value.as_object().into_iter().flatten() {
        let is_plain =
            !name.is_empty() && name.chars().all(|character| character.is_ascii_alphabetic());
        case_lists(
            file,
            member,
            &if is_plain {
                format!("{path}.{name}")
            } else {
                format!("{path}[{}]", Value::from(name.as_str()))
            },
            found,
        );
    }
    for item in value.as_array().into_iter().flatten().filter_map(Value::as_object) {
        let mut nested = item
            .iter()
            .filter(|(name, list)| NESTINGS.contains(&name.as_str()) && list.as_array().is_some())
            .peekable();
        if nested.peek().is_none() {
            found.entry(format!("{path}[*]")).or_default().push((file, item));
        }
        nested.for_each(|(name, list)| case_lists(file, list, &format!("{path}[*].{name}"), found));
    }
}

/// `None` unless there is both an input and an expectation.
fn table(path: &str, cases: &Cases<'_>, all_files: &BTreeSet<String>) -> Option<String> {
    let fields: BTreeSet<&str> =
        cases.iter().flat_map(|(_, case)| case.keys()).map(String::as_str).collect();
    let name = NAMES.iter().find(|name| fields.contains(**name));
    let (mut input, mut wants, mut unchecked, mut lines) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut error_checks = Vec::new();
    let mut fails = Vec::from_iter(suggests(path, FAILURES).then(|| "@".to_owned()));
    for field in fields
        .iter()
        .copied()
        .filter(|field| !REMARKS.contains(field) && Some(*field) != name.copied())
    {
        let (pointer, selector) =
            (format!("/{}", escape_token(field)), format!("@[{}]", Value::from(field)));
        let is_set = format!("{selector} && {selector} != false && {selector} != null");
        match field {
            "tags" => lines.push(format!("tags = {}", list([pointer]))),
            "skip" => lines.push(format!("skip = {}", quoted(&is_set))),
            _ if NOTES.contains(&field) => unchecked.push(pointer),
            _ if suggests(field, FAILURES) => {
                fails.push(is_set);
                let mut values = cases.iter().filter_map(|(_, case)| case.get(field));
                if values.clone().all(|value| value.as_str().is_some()) {
                    let want = quoted(&pointer);
                    error_checks
                        .push(format!("{{ want = {want}, from = \"error\", got = \"/code\" }}"));
                } else if values.any(|value| !matches!(value, Value::Bool(_) | Value::Null)) {
                    unchecked.push(pointer);
                }
            }
            _ if ["out", "exp", "valid"].contains(&field) || suggests(field, EXPECTATIONS) => {
                wants.push(pointer)
            }
            _ => input.push(pointer),
        }
    }
    if input.is_empty() || wants.is_empty() && fails.is_empty() {
        return None;
    }
    let used: BTreeSet<&String> = cases.iter().map(|(file, _)| *file).collect();
    let patterns: BTreeSet<String> =
        used.iter().filter_map(|file| Some(format!("**/*.{}", file.rsplit_once('.')?.1))).collect();
    let excluded = Vec::from_iter(
        all_files
            .iter()
            .filter(|file| !used.contains(file))
            .map(|file| file.replace(['*', '?', '[', ']', '{', '}'], "?")),
    );
    let got = |want: &str| {
        if wants.len() == 1 { String::new() } else { format!(", got = {}", quoted(want)) }
    };
    let checks = wants.iter().map(|want| format!("{{ want = {}{} }}", quoted(want), got(want)));
    let checks = Vec::from_iter(checks.chain(error_checks));
    let mut names = BTreeSet::new();
    let mut named =
        cases.iter().filter_map(|(file, case)| Some((file, case.get(*name?)?.to_text())));
    if !named.all(|name| names.insert(name)) {
        lines.push("repeated_names = true".to_owned());
    }
    lines.extend((!excluded.is_empty()).then(|| format!("exclude = {}", list(excluded))));
    lines.extend(name.map(|name| format!("id = \"{{/{name}}}\"")));
    lines.push(format!("input = {}", list(input)));
    lines.extend((!fails.is_empty()).then(|| format!("fails = {}", quoted(&fails.join(" || ")))));
    lines.extend((!unchecked.is_empty()).then(|| format!("unchecked = {}", list(unchecked))));
    lines.extend((!checks.is_empty()).then(|| format!("check = [{}]", checks.join(", "))));
    Some(format!(
        "[[fixtures]]\nkind = \"case\"\nfiles = {}\ncases = {}\n{}\n",
        list(patterns),
        quoted(path),
        lines.join("\n")
    ))
}
