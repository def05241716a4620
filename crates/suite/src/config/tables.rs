//! The `[[fixtures]]` tables, each with what it takes from `[shared]`, and the lines of their keys.

use toml_edit::{InlineTable, Item, TableLike};

use super::written::Fixtures;
use super::{line_at, migration, presets};
use crate::{ErrorCode, Problem};

/// Where a table and its keys are in the config. A key that is empty or false is not given.
pub(super) struct KeyLines {
    /// `None` for the table of envelopes that a config with no tables stands for.
    table: Option<u32>,
    given: Vec<(String, u32)>,
    /// The keys that it takes from `[shared]`.
    shared: Vec<String>,
}

/// The tables of the config `text`, which has been read without an error. With none of its own, it
/// has the one for envelopes.
pub(super) fn of(text: &str) -> Result<Vec<(Fixtures, KeyLines)>, Problem> {
    let unusable = |message: &str| ErrorCode::UnusableConfig.because(message);
    let document = toml_edit::Document::parse(text).map_err(|error| unusable(error.message()))?;
    let envelope = toml_edit::Document::parse(presets::ENVELOPE).expect("the preset is valid");
    let mut tables = fixtures_in(&document);
    let is_implied = tables.is_empty();
    if is_implied {
        tables = fixtures_in(&envelope);
    }
    let nothing = InlineTable::new();
    let shared = document.get("shared").and_then(Item::as_table_like).unwrap_or(&nothing);
    let line_of = |table: &dyn TableLike, name: &str| {
        let is_written = !is_implied || shared.contains_key(name);
        line_at(text, table.key(name).and_then(toml_edit::Key::span).filter(|_| is_written))
    };
    for (name, item) in shared.iter() {
        if tables.iter().all(|(table, _)| table.contains_key(name) && !item.is_table_like()) {
            let message = format!("no `[[fixtures]]` table takes `{name}` from `[shared]`");
            return Err(unusable(&message).on_line(line_of(shared, name)));
        }
    }
    let mut lowered = Vec::new();
    for (own, span) in tables {
        let merged = merged(own, shared);
        let source = |name: &str| if own.contains_key(name) { own } else { shared };
        let given = merged.iter().filter(|(_, item)| !says_nothing(item));
        let taken = shared.iter().map(|(name, _)| name).filter(|name| !own.contains_key(name));
        let keys = KeyLines {
            table: (!is_implied).then(|| line_at(text, span)),
            given: given.map(|(name, _)| (name.to_owned(), line_of(source(name), name))).collect(),
            shared: taken.map(str::to_owned).collect(),
        };
        let table = toml_edit::de::from_document(toml_edit::DocumentMut::from(merged));
        let mut table = table.map_err(|error| keys.mistake("", error.message()))?;
        migration::respell(&mut table, &keys)?;
        lowered.push((table, keys));
    }
    Ok(lowered)
}

/// Each `[[fixtures]]` table, with its place.
fn fixtures_in<'a>(
    config: &'a toml_edit::Document<&str>,
) -> Vec<(&'a dyn TableLike, Option<std::ops::Range<usize>>)> {
    match config.get("fixtures") {
        Some(Item::ArrayOfTables(tables)) => {
            tables.iter().map(|table| (table as &dyn TableLike, table.span())).collect()
        }
        Some(Item::Value(toml_edit::Value::Array(values))) => (values.iter())
            .filter_map(|value| Some((value.as_inline_table()? as &dyn TableLike, value.span())))
            .collect(),
        _ => Vec::new(),
    }
}

/// A table's own key replaces a shared one, except that two tables are joined member by member.
fn merged(own: &dyn TableLike, shared: &dyn TableLike) -> toml_edit::Table {
    let mut merged: toml_edit::Table = shared.iter().map(|(name, it)| (name, it.clone())).collect();
    for (name, item) in own.iter() {
        match (merged.get_mut(name).and_then(Item::as_table_like_mut), item.as_table_like()) {
            (Some(members), Some(own_members)) => {
                for (name, member) in own_members.iter() {
                    let value = member.clone().into_value();
                    members.insert(name, value.map_or(Item::None, Item::Value));
                }
            }
            _ => drop(merged.insert(name, item.clone())),
        }
    }
    merged
}

fn says_nothing(item: &Item) -> bool {
    item.as_bool() == Some(false) || item.as_array().is_some_and(|items| items.is_empty())
}

impl KeyLines {
    /// How `key` is spelt in the config, and its line, if it is given.
    fn find(&self, key: &str) -> Option<&(String, u32)> {
        let as_spelt = self.given.iter().find(|(name, _)| name == key);
        as_spelt
            .or_else(|| self.given.iter().find(|(name, _)| migration::new_key(name) == Some(key)))
    }

    pub(super) fn is_shared(&self, key: &str) -> bool {
        self.shared.iter().any(|name| name == key)
    }

    /// The line of `key`, or else of the table.
    pub(super) fn line_of(&self, key: &str) -> u32 {
        self.find(key).map(|(_, line)| *line).or(self.table).unwrap_or(1)
    }

    pub(super) fn table_line(&self) -> Option<u32> {
        self.table
    }

    pub(super) fn mistake(&self, key: &str, message: impl std::fmt::Display) -> Problem {
        ErrorCode::UnusableConfig.because(message).on_line(self.line_of(key))
    }

    /// Fails if any of `keys` is given, as it would have no effect in this `setting`.
    pub(super) fn refuse(&self, keys: &[&str], setting: &str) -> Result<(), Problem> {
        match keys.iter().find_map(|key| self.find(key)) {
            Some((key, _)) => Err(self.mistake(key, format!("`{key}` would be ignored {setting}"))),
            None => Ok(()),
        }
    }
}
