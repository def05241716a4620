//! Changes a baseline file in place, keeping the reasons, comments, order and line ends that
//! people gave it.

mod causes;
mod id_list;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use conformkit_suite::files::Editing;
use conformkit_suite::limits::MAX_TEXT_BYTES;
use id_list::raw;
use toml_edit::{DocumentMut, Item, Table};

use super::Manner;
use crate::judge::Way;
use crate::{ErrorCode, Problem, Value};

/// The oldest version of the format that an update leaves.
pub(super) const VERSION: u64 = 2;
/// The version that has `checks`. A file that needs none stays readable by earlier releases.
const VERSION_WITH_CHECKS: u64 = 3;

const HEADER: &str = "# Known failures, grouped by cause, and the pinned answers of cases with nothing to compare.\n\
                      # An update keeps the reasons and comments that you write here.\n\
                      version = 2\n";

#[derive(Debug)]
pub(super) enum Edit {
    /// A new failure, and the reason to list it under.
    List { id: String, manner: Manner, reason: String },
    /// A known failure, which keeps its reason.
    Relist { id: String, manner: Manner },
    /// A known failure that now holds.
    Unlist(String),
    /// A known failure that the suite no longer has.
    Forget(String),
    /// An id, and its answer or none.
    Pin(String, Option<Value>),
}

/// What an update did to a baseline.
#[derive(Debug)]
pub struct Update {
    path: PathBuf,
    listed: usize,
    relisted: usize,
    unlisted: usize,
    pins: usize,
}

impl Update {
    pub(super) fn of(path: &Path, edits: &[Edit]) -> Self {
        let mut update =
            Self { path: path.to_owned(), listed: 0, relisted: 0, unlisted: 0, pins: 0 };
        for edit in edits {
            match edit {
                Edit::List { .. } => update.listed += 1,
                Edit::Relist { .. } => update.relisted += 1,
                Edit::Unlist(_) | Edit::Forget(_) => update.unlisted += 1,
                Edit::Pin(..) => update.pins += 1,
            }
        }
        update
    }

    /// Whether it changed any entry.
    pub fn has_changes(&self) -> bool {
        self.listed + self.relisted + self.unlisted + self.pins > 0
    }
}

impl std::fmt::Display for Update {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, listed, relisted, unlisted, pins } = self;
        let path = path.display();
        write!(
            formatter,
            "updated {path}: {listed} listed, {unlisted} unlisted, {pins} pins changed"
        )?;
        if *relisted > 0 {
            write!(formatter, ", {relisted} given a new `way` or `checks`")?;
        }
        Ok(())
    }
}

/// What a cause that states no way excuses in this `version` of the format.
pub(super) fn usual_way(version: Option<u64>) -> Way {
    if version > Some(1) { Way::Wrong } else { Way::Any }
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
    let file = Editing::begin(path)?;
    let saved = file.text();
    let old = if saved.trim().is_empty() { HEADER.to_owned() } else { saved };
    let unusable = |reason: String| ErrorCode::UnusableBaseline.because(reason).in_file(path);
    let new = edited(&old, edits).map_err(|error| unusable(error.to_string()))?;
    if new.len() > MAX_TEXT_BYTES {
        return Err(unusable(format!(
            "it would grow past the limit of {} MiB",
            MAX_TEXT_BYTES >> 20
        )));
    }
    file.write(&new)
}

fn edited(text: &str, edits: &[Edit]) -> Result<String, toml_edit::TomlError> {
    let mut document: DocumentMut = text.parse()?;
    let version = document.get("version").and_then(Item::as_integer).map(|number| number as u64);
    let after_pins = pin_all(&mut document, edits);
    let old = document.remove_entry("known").map(|(key, item)| causes::tables(&key, item));
    let (causes, mut orphaned) = causes::edited(old.unwrap_or_default(), usual_way(version), edits);
    let has_checks = causes.iter().any(|cause| cause.contains_key("checks"));
    let needed = if has_checks { VERSION_WITH_CHECKS } else { VERSION };
    let new_version = needed.max(version.unwrap_or_default());
    replace_keeping_remark(&mut document["version"], (new_version as i64).into());
    let last_position = causes.iter().filter_map(Table::position).max();
    if !causes.is_empty() {
        document.insert("known", Item::ArrayOfTables(causes));
    }
    if let Some(pins) = document.get_mut("recorded").and_then(Item::as_table_mut)
        && pins.position() > last_position
    {
        let comments = std::mem::take(&mut orphaned) + raw(pins.decor().prefix());
        pins.decor_mut().set_prefix(comments);
    }
    document.set_trailing(orphaned + &after_pins + raw(Some(document.trailing())));
    Ok(document.to_string())
}

fn replace_keeping_remark(item: &mut Item, mut new: toml_edit::Value) {
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = new.into();
}

/// Returns the comments above dropped pins that no pin follows.
fn pin_all(document: &mut DocumentMut, edits: &[Edit]) -> String {
    let mut dropped = HashSet::new();
    for edit in edits {
        match edit {
            Edit::Pin(id, Some(answer)) => {
                let pins = document.entry("recorded").or_insert(toml_edit::table());
                replace_keeping_remark(&mut pins[id], answer.to_string().into());
            }
            Edit::Pin(id, None) => drop(dropped.insert(id.as_str())),
            _ => {}
        }
    }
    // They go all at once, as removing one moves all that follow it.
    let mut comments = String::new();
    match document.get_mut("recorded") {
        Some(Item::Table(pins)) => {
            for (mut key, _) in pins.iter_mut() {
                comments += raw(key.leaf_decor().prefix());
                if !dropped.contains(key.get()) {
                    key.leaf_decor_mut().set_prefix(std::mem::take(&mut comments));
                } else if !comments.contains('#') {
                    comments.clear();
                }
            }
            pins.retain(|id, _| !dropped.contains(id));
        }
        Some(Item::Value(toml_edit::Value::InlineTable(pins))) => {
            pins.retain(|id, _| !dropped.contains(id));
        }
        _ => {}
    }
    comments
}
