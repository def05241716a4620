//! The file in which a user adjusts generated types.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_suite::config::parse_toml;
use conformkit_suite::{ErrorCode, Problem, files};
use serde::Deserialize;

/// docs/type-settings.md explains each key.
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

#[derive(Default)]
pub(crate) struct Settings {
    pub keys: Keys,
    /// Whether there is a language besides Rust. A build script then does not pay for its types.
    pub wants_forms: bool,
    file: PathBuf,
    text: String,
}

impl Settings {
    /// The defaults if there is no `file`.
    pub(crate) fn read(file: Option<&Path>) -> Result<Self, Problem> {
        let Some(file) = file else { return Ok(Self::default()) };
        let unusable = |problem| Problem { code: ErrorCode::UnusableSettings, ..problem };
        let text = files::read_text(file).map_err(unusable)?;
        let keys = parse_toml(&text, ErrorCode::UnusableSettings).map_err(|it| it.in_file(file))?;
        Ok(Self { keys, wants_forms: false, file: file.to_owned(), text })
    }

    /// Changes with their meaning, and not with their layout. `None` for the defaults.
    pub(crate) fn digest(&self) -> Option<String> {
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
        let all =
            serde_json::json!([assert_formats, integer, derive, rename, replace, formats, drafts]);
        let inputs = String::from_iter(input.iter().map(|entry| format!("{entry:?}")));
        let floats = if *whole_floats { "whole_floats" } else { "" };
        (self.keys != Keys::default()).then(|| files::digest(format!("{all}{inputs}{floats}")))
    }

    /// A problem on the line that sets `key`.
    pub(crate) fn fault(&self, key: &str, message: impl std::fmt::Display) -> Problem {
        let sets_it = |line: &str| {
            let rest = line.trim_start().trim_start_matches(['"', '\'']).strip_prefix(key);
            rest.is_some_and(|rest| rest.starts_with(['"', '\'', ' ', '=']))
        };
        let lines = || self.text.lines();
        let line =
            lines().position(sets_it).or_else(|| lines().position(|line| line.contains(key)));
        let problem = ErrorCode::UnusableSettings.because(format!("`{key}` {message}"));
        problem.in_file(&self.file).on_line(line.unwrap_or(0) as u32 + 1)
    }

    /// A problem for a `key` that is none of the `known` ones, which are each `what`.
    pub(crate) fn unknown(
        &self,
        key: &str,
        what: &str,
        known: impl IntoIterator<Item = String>,
    ) -> Problem {
        let distance = |name: &String| strsim::osa_distance(name, key);
        let last_word = |path: &str| path.rsplit(['/', ':']).next().map(str::to_lowercase);
        let is_near = |name: &String| {
            last_word(name) == last_word(key) || distance(name) <= 1 + key.len() / 6
        };
        if key == "integer" {
            return self.fault(key, "must stand above the first table");
        }
        match known.into_iter().filter(is_near).min_by_key(|name| (distance(name), name.clone())) {
            Some(near) => self.fault(key, format!("is no {what}; is `{near}` meant?")),
            None => self.fault(key, format!("is no {what}")),
        }
    }
}
