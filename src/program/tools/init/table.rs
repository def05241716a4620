//! One `[[fixtures]]` table of a draft, as text.

use std::collections::BTreeSet;

use conformkit_suite::{Pointer, visible};

use super::file_patterns::{common_folder, stem_of};
use super::roles::Role;

/// `text` as a TOML string.
pub fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// `texts` as a TOML list.
pub fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items: Vec<String> = texts.into_iter().map(|text| quoted(text.as_ref())).collect();
    format!("[{}]", items.join(", "))
}

/// An inline table of keys and their values, which are TOML.
pub fn inline(members: &[(&str, String)]) -> String {
    let member = |(key, value): &(&str, String)| format!("{} = {value}", toml_edit::Key::new(*key));
    format!("{{ {} }}", members.iter().map(member).collect::<Vec<_>>().join(", "))
}

/// The pointer to the field `name`.
pub fn pointer(name: &str) -> String {
    Pointer::of([name]).to_string()
}

/// A table of a draft. Its kind is named later, when all the tables are known.
pub struct Table {
    /// What its kind is called, if the suite has several.
    pub subject: String,
    /// Tables with the same key are of one kind.
    pub kind_key: String,
    /// Which cases it has, in words.
    pub summary: String,
    /// Each field, with its role and a sample.
    pub fields: Vec<(String, Role, String)>,
    /// What else a reader should decide.
    pub notes: Vec<String>,
    /// Its keys and values, as lines of TOML.
    lines: Vec<String>,
}

impl Table {
    /// A table for `files`, which the `patterns` and `exclusions` select. Its subject is the name of
    /// their folder, or else that of the only file.
    pub fn new(files: &BTreeSet<&str>, patterns: &[String], exclusions: &BTreeSet<String>) -> Self {
        let folder = common_folder(files).trim_end_matches('/');
        let has_a_folder =
            !folder.is_empty() && patterns.iter().all(|pattern| pattern.contains('*'));
        let place = match files.first() {
            Some(only) if files.len() == 1 && !has_a_folder => stem_of(only),
            _ => folder,
        };

        let mut table = Self {
            subject: place.rsplit('/').next().unwrap_or_default().to_owned(),
            kind_key: String::new(),
            summary: patterns.join(", "),
            fields: Vec::new(),
            notes: Vec::new(),
            lines: Vec::new(),
        };
        table.set("files", list(patterns));
        table.set_list("exclude", exclusions);
        table
    }

    /// Like [`Table::new`], for files that are each the input of one case.
    pub fn of_bytes(
        files: &BTreeSet<&str>,
        patterns: &[String],
        exclusions: &BTreeSet<String>,
    ) -> Self {
        let mut table = Self::new(files, patterns, exclusions);
        table.fields.push(("text".to_owned(), Role::Input, "the file itself".to_owned()));
        table.set("format", quoted("bytes"));
        table
    }

    /// Says that all of its cases must be accepted, or that they must be rejected.
    pub fn set_verdict(&mut self, is_accepted: bool) {
        self.summary +=
            if is_accepted { ", which must be accepted" } else { ", which must be rejected" };
        self.set(if is_accepted { "accepts" } else { "fails" }, quoted("@"));
    }

    /// Adds `key`, with a `value` that is TOML.
    pub fn set(&mut self, key: &str, value: String) {
        self.lines.push(format!("{key} = {value}"));
    }

    /// Adds `key`, unless there are no `texts`.
    pub fn set_list(&mut self, key: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let texts: Vec<_> = texts.into_iter().collect();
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

    /// What a reader should check, a line for each.
    pub fn remarks(&self, kind: &str) -> Vec<String> {
        let mut remarks = vec![format!("Kind `{kind}`: {}", self.summary)];
        let width = self.fields.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0);
        for (name, role, sample) in &self.fields {
            remarks.push(format!("  {name:width$}  {:18}  {sample}", role.in_words()));
        }

        let undecided = self.fields.iter().filter(|(_, role, _)| *role == Role::Undecided);
        let names: Vec<String> = undecided.map(|(name, ..)| format!("`{name}`")).collect();
        if !names.is_empty() {
            remarks.push(format!(
                "Unsure of {}: give each a key, such as `input`, `check`, `fails`, `id` or `unchecked`.",
                names.join(", ")
            ));
        }
        remarks.extend(self.notes.iter().cloned());
        remarks.iter().map(|remark| visible(remark)).collect()
    }

    /// The table as one of `kind`, with its remarks as comments above it.
    pub fn to_toml(&self, kind: &str) -> String {
        let comments: String =
            self.remarks(kind).iter().map(|remark| format!("# {remark}\n")).collect();
        format!("{comments}[[fixtures]]\nkind = {}\n{}\n", quoted(kind), self.lines.join("\n"))
    }
}
