//! One `[[fixtures]]` table of a guess, as text.

use std::collections::BTreeSet;

use conformkit_suite::visible;

use super::file_patterns::{common_folder, stem_of};
use super::words;

/// `text` as a TOML string.
pub fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

pub fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", Vec::from_iter(texts.into_iter().map(|text| quoted(text.as_ref()))).join(", "))
}

/// An inline table of keys and their values, which are TOML.
pub fn inline(members: &[(&str, String)]) -> String {
    let member = |(key, value): &(&str, String)| format!("{} = {value}", toml_edit::Key::new(*key));
    format!("{{ {} }}", Vec::from_iter(members.iter().map(member)).join(", "))
}

/// A table without its kind.
pub struct Table {
    /// What its kind is called, if the suite has several.
    pub subject: String,
    /// The names of its input fields. Tables that send the same are of one kind.
    pub inputs: BTreeSet<String>,
    /// The fields whose use it does not know.
    pub unsure: Vec<String>,
    /// What a reader should know of the guess.
    pub notes: Vec<String>,
    lines: Vec<String>,
}

impl Table {
    pub fn new(files: &BTreeSet<&str>, inputs: BTreeSet<String>) -> Self {
        let place = match files.first() {
            Some(only) if files.len() == 1 => stem_of(only),
            _ => common_folder(files).trim_end_matches('/'),
        };
        let subject = words::of(place.rsplit('/').next().unwrap_or_default()).join("_");
        Self { subject, inputs, unsure: Vec::new(), notes: Vec::new(), lines: Vec::new() }
    }

    /// Adds `key`, with a `value` that is TOML.
    pub fn set(&mut self, key: &str, value: String) {
        self.lines.push(format!("{key} = {value}"));
    }

    /// Adds `key`, unless there are no `texts`.
    pub fn set_list(&mut self, key: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let texts = Vec::from_iter(texts);
        if !texts.is_empty() {
            self.set(key, list(texts));
        }
    }

    /// Adds a list of inline tables, unless there are none.
    pub fn set_rows(&mut self, key: &str, rows: Vec<String>) {
        match rows.as_slice() {
            [] => {}
            [only] => self.set(key, format!("[{only}]")),
            _ => self.set(key, format!("[\n  {},\n]", rows.join(",\n  "))),
        }
    }

    /// Notes what is assumed of these `fields`, if there are any.
    pub fn note_of(&mut self, fields: &[&str], assumption: &str) {
        if !fields.is_empty() {
            self.notes.push(format!("{assumption}: `{}`.", fields.join("`, `")));
        }
    }

    /// What it is unsure of and what it assumes, a line for each.
    pub fn remarks(&self) -> Vec<String> {
        let names = Vec::from_iter(self.unsure.iter().map(|name| format!("`{name}`"))).join(", ");
        let unsure = format!("Unsure of {names}: list each under `input`, `check` or `unchecked`.");
        let remarks = (!self.unsure.is_empty()).then_some(&unsure).into_iter().chain(&self.notes);
        remarks.map(|remark| visible(remark)).collect()
    }

    pub fn to_toml(&self, kind: &str) -> String {
        let comments =
            String::from_iter(self.remarks().iter().map(|remark| format!("# {remark}\n")));
        format!("{comments}[[fixtures]]\nkind = {}\n{}\n", quoted(kind), self.lines.join("\n"))
    }
}
