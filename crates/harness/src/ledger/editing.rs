//! Changes a baseline file in place, keeping the reasons, comments, order and line ends that
//! people gave it.
//!
//! `toml_edit` stores comments and white space as the *decor* of the key, value or table beside
//! them: its prefix and its suffix. Removing an item would take its comments along, so the code here
//! moves them to a neighbour. A *remark* is a comment at the end of a line.

mod causes;
mod id_list;
mod pins;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use conformkit_suite::files::Editing;
use conformkit_suite::limits::MAX_TEXT_BYTES;
use toml_edit::{DocumentMut, Item, RawString, Table};

use super::FailureSignature;
use crate::judge::Way;
use crate::{ErrorCode, Problem, Value};

/// An update raises a file to at least this version of the format.
pub(super) const VERSION: u64 = 2;
/// The version that added `checks`. A file that needs none stays readable by earlier releases.
const VERSION_WITH_CHECKS: u64 = 3;

/// What a new baseline starts with.
const HEADER: &str = "# Known failures, grouped by cause, and the pinned answers of cases with nothing to compare.\n\
                      # An update keeps the reasons and comments that you write here.\n\
                      version = 2\n";

/// One change to a baseline, about the case with some id.
#[derive(Debug)]
pub(super) enum Edit {
    /// Adds a new failure under this reason.
    List { id: String, signature: FailureSignature, reason: String },
    /// Changes how a known failure fails, and keeps its reason.
    Relist { id: String, signature: FailureSignature },
    /// Removes a known failure whose case now holds.
    Unlist(String),
    /// Removes a known failure whose case the suite no longer has.
    Forget(String),
    /// Sets the pinned answer or, with `None`, removes it.
    Pin(String, Option<Value>),
}

/// How many entries of each sort an update changed in a baseline.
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

    /// Whether the update changed any entry.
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

/// What a cause without `way` excuses. Version 1 of the format had no ways, and excused any failure.
pub(super) fn default_way(version: Option<u64>) -> Way {
    if version > Some(1) { Way::Wrong } else { Way::Any }
}

/// Writes `text` as a TOML string in double quotes and on one line. Left to itself, `toml_edit`
/// would choose other quotes for some texts, or several lines.
pub(super) fn quoted(text: &str) -> toml_edit::Value {
    // A JSON string is a TOML string too, except that TOML needs DEL to be escaped.
    let literal = Value::from(text).to_string().replace('\u{7f}', "\\u007f");
    literal.parse().unwrap_or_else(|_| text.into())
}

/// Makes `edits` to the file at `path`, which is created if need be. The file is read and written
/// under a lock, since the tests of several fixture files may update it at once.
pub(super) fn apply(path: &Path, edits: &[Edit]) -> Result<(), Problem> {
    let unusable = |reason: String| ErrorCode::UnusableBaseline.because(reason).in_file(path);

    let file = Editing::begin(path)?;
    let saved = file.text();
    let old = if saved.trim().is_empty() { HEADER } else { &saved };
    let new = edited(old, edits).map_err(|error| unusable(error.to_string()))?;
    check_size(new.len()).map_err(unusable)?;
    file.write(&new)
}

/// Fails if a baseline of so many `bytes` would be too large to be read again.
fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_TEXT_BYTES {
        return Err(format!("it would grow past the limit of {} MiB", MAX_TEXT_BYTES >> 20));
    }
    Ok(())
}

/// The `text` of a baseline after `edits`.
fn edited(text: &str, edits: &[Edit]) -> Result<String, toml_edit::TomlError> {
    let mut document: DocumentMut = text.parse()?;
    let version = document.get("version").and_then(Item::as_integer).map(|number| number as u64);

    let comments_after_pins = pins::edit(&mut document, edits);

    let old_causes = document.remove_entry("known").map(|(key, item)| causes::tables(&key, item));
    let (causes, mut comments_after_causes) =
        causes::edited(old_causes.unwrap_or_default(), default_way(version), edits);

    let has_checks = causes.iter().any(|cause| cause.contains_key("checks"));
    let needed_version = if has_checks { VERSION_WITH_CHECKS } else { VERSION };
    let new_version = needed_version.max(version.unwrap_or_default());
    replace_keeping_remark(&mut document["version"], (new_version as i64).into());

    let last_cause_position = causes.iter().filter_map(Table::position).max();
    if !causes.is_empty() {
        document.insert("known", Item::ArrayOfTables(causes));
    }

    // Comments that have lost their item go above whatever came next: `[recorded]`, or the end.
    if let Some(pins) = document.get_mut("recorded").and_then(Item::as_table_mut)
        && pins.position() > last_cause_position
    {
        let comments = std::mem::take(&mut comments_after_causes) + raw(pins.decor().prefix());
        pins.decor_mut().set_prefix(comments);
    }
    let trailing = comments_after_causes + &comments_after_pins + raw(Some(document.trailing()));
    document.set_trailing(trailing);

    Ok(document.to_string())
}

/// Gives `item` a new value, and keeps the spaces and the remark around the old one.
fn replace_keeping_remark(item: &mut Item, mut new: toml_edit::Value) {
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = new.into();
}

/// The white space and comments in one piece of decor, which is empty if there is none.
fn raw(decor: Option<&RawString>) -> &str {
    decor.and_then(RawString::as_str).unwrap_or_default()
}

/// Whether a piece of decor holds more than white space.
fn has_comment(decor: &str) -> bool {
    decor.contains('#')
}
