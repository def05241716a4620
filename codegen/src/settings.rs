//! Reads the TOML file in which a user adjusts generated types, and words the problems in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_suite::config::parse_toml;
use conformkit_suite::{ErrorCode, Problem, files};
use serde::Deserialize;

/// The trait of schemars. It is asked for as a derive, and gets an impl that conformkit writes.
pub(crate) const JSON_SCHEMA: &str = "JsonSchema";

/// The contents of the settings file. docs/type-settings.md explains each key.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Keys {
    pub assert_formats: bool,
    pub whole_floats: bool,
    pub integer: Option<String>,
    pub derive: BTreeMap<String, Vec<String>>,
    pub rename: BTreeMap<String, String>,
    pub replace: BTreeMap<String, String>,
    pub formats: BTreeMap<String, String>,
    pub drafts: BTreeMap<String, String>,
    pub input: BTreeMap<String, String>,
}

/// The user's settings, with the text that they were read from, so that a problem can name a line.
#[derive(Default)]
pub(crate) struct Settings {
    pub keys: Keys,
    /// Whether a language besides Rust is asked for. Only then are the IR's forms worked out, so
    /// that a build script does not pay for them.
    pub wants_forms: bool,
    file: PathBuf,
    text: String,
}

impl Settings {
    /// Reads `file`, or returns the defaults if there is none.
    pub(crate) fn read(file: Option<&Path>) -> Result<Self, Problem> {
        let Some(file) = file else { return Ok(Self::default()) };
        let unusable = |problem| Problem { code: ErrorCode::UnusableSettings, ..problem };
        let text = files::read_text(file).map_err(unusable)?;
        let keys = parse_toml(&text, ErrorCode::UnusableSettings)
            .map_err(|problem| problem.in_file(file))?;
        Ok(Self { keys, wants_forms: false, file: file.to_owned(), text })
    }

    /// Whether the settings come from a file, even an empty one.
    pub(crate) fn is_given(&self) -> bool {
        self.file != Path::new("")
    }

    /// The path of the crate schemars, if `[derive]` asks for its trait anywhere.
    pub(crate) fn schemars(&self) -> Option<&str> {
        self.keys.derive.values().flatten().find_map(|derive| match derive.rsplit_once("::") {
            Some((path, JSON_SCHEMA)) => Some(path),
            _ => (derive == JSON_SCHEMA).then_some("schemars"),
        })
    }

    /// The part of the settings that holds for the types of any schema. That is only `JsonSchema`,
    /// as the other derives may not compile on types that the user has not seen.
    pub(crate) fn for_other_schemas(&self) -> Self {
        let derives = self.schemars().iter().map(|path| format!("{path}::{JSON_SCHEMA}")).collect();

        let mut keys = Keys::default();
        keys.derive.insert("*".to_owned(), derives);
        Self { keys, wants_forms: false, file: self.file.clone(), text: self.text.clone() }
    }

    /// A digest for the lock, which changes with the meaning of the settings and not with their
    /// layout. It is `None` for the defaults.
    pub(crate) fn digest(&self) -> Option<String> {
        if self.keys == Keys::default() {
            return None;
        }

        // Every key is named, so that a new key cannot be forgotten here.
        let Keys {
            assert_formats,
            integer,
            derive,
            rename,
            replace,
            formats,
            drafts,
            input,
            whole_floats,
        } = &self.keys;
        let listed =
            serde_json::json!([assert_formats, integer, derive, rename, replace, formats, drafts]);
        // These two add nothing while they are unset, so a lock from before they existed holds.
        let inputs: String = input.iter().map(|entry| format!("{entry:?}")).collect();
        let floats = if *whole_floats { "whole_floats" } else { "" };
        Some(files::digest(format!("{listed}{inputs}{floats}")))
    }

    /// A problem that says `message` of `key`, on the line that sets the key.
    pub(crate) fn problem(&self, key: &str, message: impl std::fmt::Display) -> Problem {
        let sets_key = |line: &str| {
            let rest = line.trim_start().trim_start_matches(['"', '\'']).strip_prefix(key);
            rest.is_some_and(|rest| rest.starts_with(['"', '\'', ' ', '=']))
        };
        let lines = || self.text.lines();
        let index =
            lines().position(sets_key).or_else(|| lines().position(|line| line.contains(key)));

        let problem = ErrorCode::UnusableSettings.because(format!("`{key}` {message}"));
        problem.in_file(&self.file).on_line(index.unwrap_or(0) as u32 + 1)
    }

    /// A problem for a `key` that should name a `noun`, such as "kind", and is none of the `known`
    /// names. It suggests the nearest of those.
    pub(crate) fn unknown_key(
        &self,
        key: &str,
        noun: &str,
        known: impl IntoIterator<Item = String>,
    ) -> Problem {
        // In TOML, a top-level key that is written below a table becomes a key of that table.
        if key == "integer" {
            return self.problem(key, "must stand above the first table");
        }

        let distance = |name: &String| strsim::osa_distance(name, key);
        let max_typos = 1 + key.len() / 6;
        let last_word = |path: &str| path.rsplit(['/', ':']).next().map(str::to_lowercase);
        let is_near =
            |name: &String| last_word(name) == last_word(key) || distance(name) <= max_typos;
        match known.into_iter().filter(is_near).min_by_key(|name| (distance(name), name.clone())) {
            Some(near) => self.problem(key, format!("is no {noun}; is `{near}` meant?")),
            None => self.problem(key, format!("is no {noun}")),
        }
    }
}
