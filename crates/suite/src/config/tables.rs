//! Reads the `[[fixtures]]` tables, adds to each the keys that it takes from `[shared]`, and notes
//! the line of every key so that errors can point at it.

use std::ops::Range;

use toml_edit::{InlineTable, Item, TableLike};

use super::parsing::line_at;
use super::written::Fixtures;
use super::{migration, presets};
use crate::{ErrorCode, Problem};

/// One `[[fixtures]]` table, with the keys of `[shared]` added.
pub(super) struct Table {
    pub fixtures: Fixtures,
    pub keys: KeyLines,
}

/// Which keys a table has, and where they are in the config.
pub(super) struct KeyLines {
    /// The line of the table's header. The implied table for envelopes has none.
    table: Option<u32>,
    /// Each key with its line. A key that is `false` or `[]` is left out, as it asks for nothing.
    given: Vec<(String, u32)>,
    /// The keys that the table takes from `[shared]`.
    shared: Vec<String>,
}

/// A `[[fixtures]]` table as the TOML parser gives it.
struct RawTable<'a> {
    entries: &'a dyn TableLike,
    span: Option<Range<usize>>,
}

/// Reads the tables of the config `text`, which must already have parsed without an error. A config
/// with no table of its own has an implied one, from the preset for envelopes.
pub(super) fn read(text: &str) -> Result<Vec<Table>, Problem> {
    let config = toml_edit::Document::parse(text)
        .map_err(|error| ErrorCode::UnusableConfig.because(error.message()))?;
    let envelope = toml_edit::Document::parse(presets::ENVELOPE).expect("the preset is valid");

    let mut raw_tables = fixtures_in(&config);
    let is_implied = raw_tables.is_empty();
    if is_implied {
        raw_tables = fixtures_in(&envelope);
    }

    let nothing = InlineTable::new();
    let shared = config.get("shared").and_then(Item::as_table_like).unwrap_or(&nothing);
    let reader = TableReader { text, shared, is_implied };
    reader.refuse_unused_shared_keys(&raw_tables)?;
    raw_tables.into_iter().map(|raw| reader.read(raw)).collect()
}

/// What all the tables of one config have in common.
struct TableReader<'a> {
    text: &'a str,
    shared: &'a dyn TableLike,
    /// Whether the tables come from the preset for envelopes, and so have no lines in `text`.
    is_implied: bool,
}

impl TableReader<'_> {
    /// Refuses a key of `[shared]` that every table replaces with its own.
    fn refuse_unused_shared_keys(&self, tables: &[RawTable<'_>]) -> Result<(), Problem> {
        for (name, item) in self.shared.iter() {
            // A value that is itself a table is merged, and so is never replaced.
            if !item.is_table_like() && tables.iter().all(|table| table.entries.contains_key(name))
            {
                let message = format!("no `[[fixtures]]` table takes `{name}` from `[shared]`");
                let line = self.line_of(self.shared, name);
                return Err(ErrorCode::UnusableConfig.because(message).on_line(line));
            }
        }
        Ok(())
    }

    fn read(&self, raw: RawTable<'_>) -> Result<Table, Problem> {
        let merged = with_shared_keys(raw.entries, self.shared);
        let keys = self.key_lines(raw, &merged);

        let mut fixtures = toml_edit::de::from_document(toml_edit::DocumentMut::from(merged))
            .map_err(|error| keys.mistake("", error.message()))?;
        migration::respell(&mut fixtures, &keys)?;
        Ok(Table { fixtures, keys })
    }

    fn key_lines(&self, raw: RawTable<'_>, merged: &toml_edit::Table) -> KeyLines {
        let mut given = Vec::new();
        for (name, item) in merged {
            if !asks_for_nothing(item) {
                let holder = if raw.entries.contains_key(name) { raw.entries } else { self.shared };
                given.push((name.to_owned(), self.line_of(holder, name)));
            }
        }

        let shared_names = self.shared.iter().map(|(name, _)| name);
        let taken_names = shared_names.filter(|name| !raw.entries.contains_key(name));
        KeyLines {
            table: if self.is_implied { None } else { Some(line_at(self.text, raw.span)) },
            given,
            shared: taken_names.map(str::to_owned).collect(),
        }
    }

    /// The line of the key `name` in `table`, or 1 if the key is not written in the config.
    fn line_of(&self, table: &dyn TableLike, name: &str) -> u32 {
        if self.is_implied && !self.shared.contains_key(name) {
            return 1;
        }
        line_at(self.text, table.key(name).and_then(toml_edit::Key::span))
    }
}

/// Finds the tables, whether they are written as `[[fixtures]]` or as `fixtures = [{ ... }]`.
fn fixtures_in<'a>(config: &'a toml_edit::Document<&str>) -> Vec<RawTable<'a>> {
    match config.get("fixtures") {
        Some(Item::ArrayOfTables(tables)) => {
            tables.iter().map(|table| RawTable { entries: table, span: table.span() }).collect()
        }
        Some(Item::Value(toml_edit::Value::Array(values))) => values
            .iter()
            .filter_map(|value| {
                Some(RawTable { entries: value.as_inline_table()?, span: value.span() })
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Joins the keys of `table` and `shared`. Where both have a key, the value in `table` wins, except
/// that two values which are themselves tables are joined member by member.
fn with_shared_keys(table: &dyn TableLike, shared: &dyn TableLike) -> toml_edit::Table {
    let mut merged: toml_edit::Table =
        shared.iter().map(|(name, item)| (name, item.clone())).collect();

    for (name, item) in table.iter() {
        if let Some(merged_members) = merged.get_mut(name).and_then(Item::as_table_like_mut)
            && let Some(members) = item.as_table_like()
        {
            for (member_name, member) in members.iter() {
                let value = member.clone().into_value();
                merged_members.insert(member_name, value.map_or(Item::None, Item::Value));
            }
        } else {
            merged.insert(name, item.clone());
        }
    }
    merged
}

fn asks_for_nothing(item: &Item) -> bool {
    item.as_bool() == Some(false) || item.as_array().is_some_and(|items| items.is_empty())
}

impl KeyLines {
    /// Finds `key` under its present name or an old one, and returns its spelling and its line.
    fn find(&self, key: &str) -> Option<&(String, u32)> {
        let as_spelt = self.given.iter().find(|(name, _)| name == key);
        as_spelt
            .or_else(|| self.given.iter().find(|(name, _)| migration::new_key(name) == Some(key)))
    }

    /// Whether the table takes `key` from `[shared]`.
    pub(super) fn is_shared(&self, key: &str) -> bool {
        self.shared.iter().any(|name| name == key)
    }

    /// The line of `key` or, if that key is not given, the line of the table.
    pub(super) fn line_of(&self, key: &str) -> u32 {
        self.find(key).map(|(_, line)| *line).or(self.table).unwrap_or(1)
    }

    pub(super) fn table_line(&self) -> Option<u32> {
        self.table
    }

    /// Makes an error that points at the line of `key`.
    pub(super) fn mistake(&self, key: &str, message: impl std::fmt::Display) -> Problem {
        ErrorCode::UnusableConfig.because(message).on_line(self.line_of(key))
    }

    /// Fails if any of `keys` is given. `setting` ends the message "`key` would be ignored ...".
    pub(super) fn refuse(&self, keys: &[&str], setting: &str) -> Result<(), Problem> {
        match keys.iter().find_map(|key| self.find(key)) {
            Some((key, _)) => Err(self.mistake(key, format!("`{key}` would be ignored {setting}"))),
            None => Ok(()),
        }
    }
}
