//! Changes a baseline file in place, keeping the reasons, comments and order that people gave it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use conformkit_suite::files;
use toml_edit::{Array, ArrayOfTables, Decor, DocumentMut, Item, RawString, Table};

use crate::{ErrorCode, Problem, Value};

const HEADER: &str = "# Known failures, grouped by cause, and the pinned answers of cases with nothing to compare.\n\
                      # An update keeps the reasons and comments that you write here.\n\
                      version = 1\n";

#[derive(Debug)]
pub(super) enum Edit {
    /// An id, and the reason to list it under.
    List(String, String),
    Unlist(String),
    /// An id, and its answer or none.
    Pin(String, Option<Value>),
}

/// What an update did to a baseline.
#[derive(Debug)]
pub struct Update {
    path: PathBuf,
    listed: usize,
    unlisted: usize,
    pins: usize,
}

impl Update {
    pub(super) fn of(path: &Path, edits: &[Edit]) -> Self {
        let mut update = Self { path: path.to_owned(), listed: 0, unlisted: 0, pins: 0 };
        for edit in edits {
            match edit {
                Edit::List(..) => update.listed += 1,
                Edit::Unlist(_) => update.unlisted += 1,
                Edit::Pin(..) => update.pins += 1,
            }
        }
        update
    }

    /// Whether it changed any entry.
    pub fn has_changes(&self) -> bool {
        self.listed + self.unlisted + self.pins > 0
    }
}

impl std::fmt::Display for Update {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, listed, unlisted, pins } = self;
        let path = path.display();
        write!(
            formatter,
            "updated {path}: {listed} listed, {unlisted} unlisted, {pins} pins changed"
        )
    }
}

/// A basic string on one line, whatever the text holds.
pub(super) fn quoted(text: &str) -> toml_edit::Value {
    Value::from(text)
        .to_string()
        .replace('\u{7f}', "\\u007f")
        .parse()
        .unwrap_or_else(|_| text.into())
}

pub(super) fn apply(path: &Path, edits: &[Edit]) -> Result<(), Problem> {
    let cannot_write = |error: std::io::Error| ErrorCode::CannotWrite.because(error).in_file(path);
    // Generated tests update one file from many threads or processes. The baseline itself is
    // replaced by each of them, so it cannot be what is locked.
    let name = files::digest(
        std::path::absolute(path).map_err(cannot_write)?.as_os_str().as_encoded_bytes(),
    );
    let lock = File::options()
        .create(true)
        .append(true)
        .open(std::env::temp_dir().join(format!("conformkit-{}.lock", &name[..16])));
    let lock = lock.map_err(cannot_write)?;
    lock.lock().map_err(cannot_write)?;
    if edits.is_empty() && path.exists() {
        return Ok(());
    }
    let old = if path.exists() { files::read_text(path)? } else { String::new() };
    let text = edited(if old.trim().is_empty() { HEADER } else { &old }, edits)
        .map_err(|error| ErrorCode::UnusableBaseline.because(error).in_file(path))?;
    files::write_atomically(path, text)
}

fn edited(text: &str, edits: &[Edit]) -> Result<String, toml_edit::TomlError> {
    let mut document: DocumentMut = text.parse()?;
    let (mut unlisted, mut listed) = (HashSet::new(), BTreeMap::<&str, BTreeSet<&str>>::new());
    for edit in edits {
        match edit {
            Edit::List(id, reason) => drop(listed.entry(reason).or_default().insert(id)),
            Edit::Unlist(id) => drop(unlisted.insert(id.as_str())),
            Edit::Pin(id, answer) => pin(&mut document, id, answer.as_ref()),
        }
    }
    let old = document
        .remove("known")
        .and_then(|known| known.into_array_of_tables().ok())
        .unwrap_or_default();
    let (mut causes, mut orphaned) = (ArrayOfTables::new(), String::new());
    for mut cause in old {
        let added = cause
            .get("reason")
            .and_then(Item::as_str)
            .and_then(|reason| listed.remove(reason))
            .unwrap_or_default();
        let comments = prefix(cause.decor());
        let Some(cases) = cause.get_mut("cases").and_then(Item::as_array_mut) else { continue };
        let had_cases = !cases.is_empty();
        change_cases(cases, &unlisted, added);
        if cases.is_empty() && had_cases {
            // A comment that touches the table is about it; one set off by a blank line is not.
            orphaned += comments.rsplit_once("\n\n").map_or("", |(apart, _)| apart);
            orphaned += if orphaned.is_empty() { "" } else { "\n" };
        } else {
            cause.decor_mut().set_prefix(std::mem::take(&mut orphaned) + &comments);
            causes.push(cause);
        }
    }
    for (reason, ids) in listed {
        let (mut cause, mut cases) = (Table::new(), Array::new());
        change_cases(&mut cases, &unlisted, ids);
        cause.insert("reason", quoted(reason).into());
        cause.insert("cases", cases.into());
        causes.push(cause);
    }
    if !causes.is_empty() {
        document.insert("known", Item::ArrayOfTables(causes));
    }
    document.set_trailing(orphaned + raw(Some(document.trailing())));
    Ok(document.to_string())
}

fn pin(document: &mut DocumentMut, id: &str, answer: Option<&Value>) {
    let Some(pins) = document.entry("recorded").or_insert(toml_edit::table()).as_table_like_mut()
    else {
        return;
    };
    let Some(answer) = answer else {
        pins.remove(id);
        return;
    };
    let mut new = toml_edit::Value::from(answer.to_string());
    if let Some(old) = pins.get_mut(id).and_then(Item::as_value_mut) {
        *new.decor_mut() = old.decor().clone();
        *old = new;
    } else {
        pins.insert(id, new.into());
    }
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

fn prefix(decor: &Decor) -> String {
    raw(decor.prefix()).to_owned()
}

/// Rewrites the list with one id to a line. Each id keeps the comment at the end of its line;
/// comments on lines of their own all stay.
fn change_cases(cases: &mut Array, unlisted: &HashSet<&str>, added: BTreeSet<&str>) {
    let is_unlisted =
        |case: &toml_edit::Value| case.as_str().is_some_and(|id| unlisted.contains(id));
    if added.is_empty() && !cases.iter().any(is_unlisted) {
        return;
    }
    // The text before each id, and before the closing bracket, holds the comments.
    let mut gaps = vec![String::new()];
    for case in cases.iter() {
        gaps.last_mut().into_iter().for_each(|gap| *gap += &prefix(case.decor()));
        gaps.push(raw(case.decor().suffix()).to_owned());
    }
    gaps.last_mut().into_iter().for_each(|gap| *gap += raw(Some(cases.trailing())));
    let line_end = |gap: &str| gap.lines().next().unwrap_or_default().trim_end().to_owned();
    let own_lines = |gap: &str| -> String {
        gap.lines()
            .skip(1)
            .filter(|line| line.contains('#'))
            .map(|line| format!("\n  {}", line.trim()))
            .collect()
    };
    let old: Vec<toml_edit::Value> = cases.iter().cloned().collect();
    cases.clear();
    let mut added = added.into_iter().peekable();
    let mut pending = line_end(&gaps[0]);
    let mut push = |case: toml_edit::Value, pending: &mut String| {
        cases.push_formatted(case.decorated(std::mem::take(pending) + "\n  ", ""))
    };
    for (index, case) in old.into_iter().enumerate() {
        while let Some(id) = added.next_if(|id| Some(*id) < case.as_str()) {
            push(quoted(id), &mut pending);
        }
        pending += &own_lines(&gaps[index]);
        if !is_unlisted(&case) {
            push(case, &mut pending);
            pending = line_end(&gaps[index + 1]);
        }
    }
    added.for_each(|id| push(quoted(id), &mut pending));
    cases.set_trailing_comma(true);
    cases.set_trailing(pending + &own_lines(&gaps[gaps.len() - 1]) + "\n");
}
