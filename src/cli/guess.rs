//! A first config for a folder of fixtures, from how they look.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use conformkit::exact::escape_token;
use conformkit::suite::{Document, Result};
use conformkit::{ErrorCode, Map, Value};

const REMARKS: &[&str] = &["name", "description", "comment", "$comment"];
const NAMES: &[&str] = &["name", "id", "title", "description"];
const NOTES: &[&str] =
    &["id", "title", "note", "notes", "section", "spec", "source", "url", "reason"];
const EXPECTATIONS: &[&str] = &["expect", "want", "result", "output", "answer"];
const FAILURES: &[&str] = &["error", "invalid", "fail", "throw", "raise", "reject"];

/// The lists of objects in `value`, by their JSONPath. Lists called `tests` or `cases` are looked
/// for inside them, and then count instead.
fn case_lists<'a>(value: &'a Value, path: &str, found: &mut BTreeMap<String, Vec<&'a Map>>) {
    for (name, member) in value.as_object().into_iter().flatten() {
        case_lists(member, &format!("{path}[{}]", Value::from(name.as_str())), found);
    }
    for item in value.as_array().into_iter().flatten().filter_map(Value::as_object) {
        let nested = ["tests", "cases"].into_iter().find_map(|name| {
            Some((name, item.get(name).filter(|list| list.as_array().is_some())?))
        });
        match nested {
            Some((name, list)) => case_lists(list, &format!("{path}[*].{name}"), found),
            None => found.entry(format!("{path}[*]")).or_default().push(item),
        }
    }
}

pub fn config(folder: &Path, files: &BTreeSet<String>) -> Result<String> {
    let read = |path: &'_ String| Ok((path.clone(), Document::read(&folder.join(path))?.value));
    let mut documents = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    if documents.iter().any(|(_, file)| {
        ["schema", "version", "cases"].iter().all(|member| file.get(member).is_some())
    }) {
        return Ok("# The files are envelopes, which need no [[fixtures]].\n".to_owned());
    }
    let is_schema = |file: &Value| {
        file.get("$schema")
            .and_then(Value::as_str)
            .is_some_and(|uri| uri.contains("json-schema.org"))
    };
    documents.retain(|(_, file)| !is_schema(file));
    let mut lists = BTreeMap::new();
    documents.iter().for_each(|(_, file)| case_lists(file, "$", &mut lists));
    let (path, cases) =
        lists.into_iter().max_by_key(|(_, cases)| cases.len()).unwrap_or_else(|| {
            ("$".to_owned(), documents.iter().filter_map(|(_, file)| file.as_object()).collect())
        });
    let has_cases = |file: &Value| {
        let mut own = BTreeMap::new();
        case_lists(file, "$", &mut own);
        path == "$" || own.contains_key(&path)
    };
    let used: BTreeSet<&String> =
        documents.iter().filter(|(_, file)| has_cases(file)).map(|(path, _)| path).collect();
    let fields: BTreeSet<&str> =
        cases.iter().flat_map(|case| case.keys()).map(String::as_str).collect();
    let (mut input, mut wants, mut fails, mut unchecked) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let name = NAMES.iter().find(|name| fields.contains(**name));
    let pointer = |field: &str| format!("/{}", escape_token(field));
    let mut extra = String::new();
    for field in
        fields.iter().copied().filter(|field| !REMARKS.contains(field) && Some(field) != name)
    {
        let (lowercase, selector) = (field.to_lowercase(), format!("@[{}]", Value::from(field)));
        let is_set = format!("{selector} && {selector} != false && {selector} != null");
        match lowercase.as_str() {
            "tags" => extra += &format!("tags = [{}]\n", quoted(&pointer(field))),
            "skip" if !extra.contains("skip =") => {
                extra += &format!("skip = {}\n", quoted(&is_set))
            }
            _ if NOTES.contains(&lowercase.as_str()) => unchecked.push(pointer(field)),
            _ if FAILURES.iter().any(|word| lowercase.contains(word)) => fails.push(is_set),
            _ if ["out", "exp", "valid"].contains(&lowercase.as_str())
                || EXPECTATIONS.iter().any(|word| lowercase.contains(word)) =>
            {
                wants.push(pointer(field))
            }
            _ => input.push(pointer(field)),
        }
    }
    if input.is_empty() || wants.is_empty() && fails.is_empty() {
        let message = format!(
            "the cases at {path} have the fields {fields:?}, and it is not plain which are input and which are expected; write the config by hand"
        );
        return Err(ErrorCode::UnusableConfig.because(message).in_file(folder).into());
    }
    let list = |texts: &mut dyn Iterator<Item = &String>| {
        format!("[{}]", texts.map(|text| quoted(text)).collect::<Vec<_>>().join(", "))
    };
    let patterns: BTreeSet<String> =
        used.iter().filter_map(|path| Some(format!("**/*.{}", path.rsplit_once('.')?.1))).collect();
    let excluded: Vec<String> = files
        .iter()
        .filter(|path| !used.contains(path))
        .map(|path| path.replace(['*', '?', '[', ']', '{', '}'], "?"))
        .collect();
    let got = |want: &String| {
        if wants.len() == 1 { String::new() } else { format!(", got = {}", quoted(want)) }
    };
    let checks: String = wants
        .iter()
        .map(|want| format!("  {{ want = {}{} }},\n", quoted(want), got(want)))
        .collect();
    let lines = [
        Some("# A guess from the fixtures. Above all, make sure that nothing in `input` gives the answer away.\n[[fixtures]]\nkind = \"case\"".to_owned()),
        Some(format!("files = {}", list(&mut patterns.iter()))),
        (!excluded.is_empty()).then(|| format!("exclude = {}", list(&mut excluded.iter()))),
        Some(format!("cases = {}", quoted(&path))),
        name.map(|name| format!("id = \"{{/{name}}}\"")),
        Some(format!("input = {}", list(&mut input.iter()))),
        (!fails.is_empty()).then(|| format!("fails = {}", quoted(&fails.join(" || ")))),
        (!unchecked.is_empty()).then(|| format!("unchecked = {}", list(&mut unchecked.iter()))),
        Some(format!("{extra}check = [\n{checks}]\n")),
    ];
    Ok(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}
