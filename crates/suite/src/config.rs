//! A suite's config, `conformkit.toml`.
//!
//! [`Config::read`] goes through these modules in turn:
//!
//! 1. `description` finds the config's text: the suite's own file, another file, or a preset.
//! 2. `parsing` reads the text into the types in `written`, which mirror the TOML.
//! 3. `tables` adds the keys of `[shared]` to each `[[fixtures]]` table, and notes their lines.
//! 4. `lowering` checks each table, and turns it into a [`Kind`]. The rest of conformkit works with
//!    kinds, and never sees the tables.
//!
//! Most of the other modules hold one key, or one part of a kind.

mod assertion;
mod check;
mod completion;
mod description;
mod filtered;
mod format;
mod inclusion;
mod kind;
mod languages;
mod lowering;
mod migration;
mod origin;
mod parsing;
pub mod presets;
mod rewrite;
mod schema_path;
mod shorthand;
mod sidecar;
mod tables;
mod text_patterns;
mod unchecked;
mod uses;
mod vocabulary;
mod written;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use assertion::{Assertion, Conversion, StepPart};
pub use check::{Check, Compare, Numbers, Source};
pub(crate) use completion::FileState;
pub use completion::{Completion, Effect, Filling, OwnValue};
pub use description::{CONFIG_FILE, Description};
pub(crate) use filtered::FilteredField;
pub use format::{DataOptions, Format, Syntax};
pub(crate) use inclusion::Included;
pub use inclusion::{FileReading, Include};
pub use kind::{Checks, Files, Input, Judge, Judging, Kind, Layout, Naming, Sending};
pub use kind::{LABELS, REMARKS, is_label};
pub use languages::{Language, Targets};
use origin::Origin;
use parsing::parse_config;
pub use parsing::parse_toml;
pub use rewrite::Rewrite;
pub use schema_path::{PathByKind, SchemaPath};
pub use sidecar::Sidecar;
use tables::Table;
pub(crate) use text_patterns::LinePattern;
pub use text_patterns::TextPatterns;
pub use unchecked::Unchecked;
pub(crate) use uses::{Probe, Usage, Use};
pub use vocabulary::{Phrase, Vocabulary};
use written::Written;
pub use written::{Chunks, Implementation, Interface, Levels, Record, TierRule};

use crate::exact::Value;
use crate::patterns::{Exclusions, Patterns};
use crate::{ErrorCode, Problem};

/// The tier of a case that neither the config nor the case itself puts in another tier.
pub(crate) const DEFAULT_TIER: &str = "core";

/// The keys that say how one user works with a suite, and nothing about the suite itself.
pub const LOCAL_KEYS: [&str; 2] = ["generate", "implementations"];

/// A suite's config, ready for use. docs/config.md explains each key.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Config {
    pub name: Option<String>,
    pub version: Option<String>,
    pub schemas: Option<Patterns>,
    pub map: BTreeMap<String, String>,
    pub assert_formats: bool,
    pub assets: Patterns,
    pub exclude: Exclusions,
    pub interface: Interface,
    pub tiers: Vec<TierRule>,
    pub levels: Option<Levels>,
    pub rules: Vec<String>,
    pub operations: Vec<String>,
    pub unexercised: BTreeMap<String, String>,
    /// One kind for each `[[fixtures]]` table. A config with no table has the kind for envelopes.
    pub kinds: Vec<Arc<Kind>>,
    /// The config as written, without its key `suite`. It is empty if the suite has no config.
    pub text: String,
    /// Where the config is, for messages.
    pub file: PathBuf,
    /// The preset that this config is, or started as a copy of.
    pub preset: Option<String>,
    /// Whether the config is a draft from `init` that nobody has confirmed yet.
    pub is_guessed: bool,
}

impl Config {
    /// Reads the config of the suite at `root`.
    pub fn read(root: &Path, description: &Description) -> Result<Self, Problem> {
        let text = without_suite_key(description.text(root)?);
        let file = description.file(root);
        Self::lower(text, file.clone(), &Origin { root, description })
            .map_err(|problem| problem.or_in_file(file))
    }

    /// Makes a config from its `text`. `file` is only kept for messages.
    fn lower(text: String, file: PathBuf, origin: &Origin<'_>) -> Result<Self, Problem> {
        let written = parse_config(&text)?;
        refuse_misplaced_tiers(&written.tiers)?;

        let mut tables = tables::read(&text)?;
        let preset = identify_preset(&written, &text, &mut tables)?;

        let mut kinds = Vec::new();
        for Table { fixtures, keys } in &tables {
            kinds.push(Arc::new(lowering::lower_table(fixtures, keys, &written, origin)?));
        }

        Ok(Self {
            kinds,
            name: written.name,
            version: written.version,
            schemas: written.schemas.as_deref().map(Patterns::new).transpose()?,
            map: written.map,
            assert_formats: written.assert_formats,
            assets: Patterns::new(&written.assets)?,
            exclude: Exclusions::new(&written.exclude)?,
            interface: written.interface,
            tiers: written.tiers,
            levels: written.levels,
            rules: written.rules,
            operations: written.operations,
            unexercised: written.unexercised,
            preset,
            is_guessed: written.guessed,
            text,
            file,
        })
    }

    /// The text that goes into the suite's digest and archive: everything except the
    /// [`LOCAL_KEYS`].
    pub fn shared_text(&self) -> String {
        without_local_keys(&self.text)
    }

    /// Whether any of the kinds reads envelopes, which are files of `{schema, version, cases}`.
    pub fn has_envelopes(&self) -> bool {
        self.kinds.iter().any(|kind| kind.layout.is_envelope)
    }

    /// Points `problem` at the first line of the config that contains `text` and is not a comment.
    pub fn point_at_text(&self, problem: Problem, text: &str) -> Problem {
        problem.in_file(&self.file).on_line(line_with(&self.text, text))
    }

    /// Points `problem` at the line that gives `kind` its `key`: in its table, or else in `[shared]`.
    pub fn point_at_key(&self, problem: Problem, kind: &Kind, key: &str) -> Problem {
        let shared = line_with(&self.text, "[shared");
        let in_table = kind.line.and_then(|table| line_of_key(&self.text, table, key));
        let line = in_table.or_else(|| line_of_key(&self.text, shared, key)).or(kind.line);
        problem.in_file(&self.file).on_line(line.unwrap_or(shared))
    }

    /// Tells the user to add the line `setting` to the table of `kind`, and where that table is.
    pub(crate) fn advice(&self, kind: &Kind, setting: &str) -> String {
        let file = self.file.strip_prefix(".").unwrap_or(&self.file).display();
        match kind.line {
            Some(line) => format!("the table at {file}:{line} needs: {setting}"),
            None => format!("{file} needs this under `[shared]`: {setting}"),
        }
    }

    /// Returns a problem if the config is still a draft, because no run may pass on a guess.
    pub fn unconfirmed(&self) -> Option<Problem> {
        let problem = ErrorCode::UnconfirmedGuess.because("the config is still a guess");
        self.is_guessed.then(|| self.point_at_text(problem, "guessed"))
    }

    /// The JSON Schema of the config, for editors.
    pub fn json_schema() -> Value {
        Value::from_serialize(&schemars::schema_for!(Written)).unwrap_or_default()
    }
}

/// Names the preset that a config is a copy of, if any. A copy that an earlier release made does
/// not name its preset, and its `tables` are brought up to date here.
fn identify_preset(
    written: &Written,
    text: &str,
    tables: &mut [Table],
) -> Result<Option<String>, Problem> {
    if let Some(preset) = &written.preset {
        if let Err(unknown) = presets::text(preset) {
            let problem = Problem { code: ErrorCode::UnusableConfig, ..unknown };
            return Err(problem.on_line(line_with(text, "preset")));
        }
        return Ok(Some(preset.clone()));
    }
    match &written.name {
        Some(name) => migration::upgrade_released_preset(name, text, tables),
        None => Ok(None),
    }
}

/// The first line of `config` that contains `text` and is not a comment, or else line 1.
fn line_with(config: &str, text: &str) -> u32 {
    let is_match = |line: &str| !line.trim_start().starts_with('#') && line.contains(text);
    config.lines().position(is_match).unwrap_or(0) as u32 + 1
}

/// The line on which the table that starts on the line `table` sets `key`.
fn line_of_key(config: &str, table: u32, key: &str) -> Option<u32> {
    let starts_a_table = |line: &str| line.starts_with("[[fixtures]]") || line == "[shared]";
    let sets_key = |line: &str| line.split(['=', '.']).next().map(str::trim) == Some(key);

    let body = config.lines().map(str::trim).skip(table as usize);
    let offset = body.take_while(|line| !starts_a_table(line)).position(sets_key)?;
    Some(table + 1 + offset as u32)
}

/// Removes the key `suite`. It says where one user has checked the suite out, which must not get
/// into the suite's digest or archive.
fn without_suite_key(mut text: String) -> String {
    let span = toml_edit::Document::parse(&text).ok().and_then(|config| {
        let (key, item) = config.get_key_value("suite").filter(|(_, item)| item.is_str())?;
        Some(key.span()?.start..item.span()?.end)
    });
    if let Some(span) = span {
        text.replace_range(span, "");
    }
    text
}

/// Removes the [`LOCAL_KEYS`]. A config that has none of them is returned byte for byte.
fn without_local_keys(text: &str) -> String {
    match text.parse::<toml_edit::DocumentMut>() {
        Ok(mut config) if LOCAL_KEYS.iter().any(|key| config.contains_key(key)) => {
            config.retain(|key, _| !LOCAL_KEYS.contains(&key));
            config.to_string()
        }
        _ => text.to_owned(),
    }
}

/// Refuses a tier whose name is taken, or that builds on a tier which is not listed before it.
fn refuse_misplaced_tiers(tiers: &[TierRule]) -> Result<(), Problem> {
    for (index, TierRule { name, builds_on, .. }) in tiers.iter().enumerate() {
        let is_earlier = |name: &str| tiers[..index].iter().any(|earlier| earlier.name == name);
        if is_earlier(name) {
            return Err(ErrorCode::UnusableConfig.because(format!("there are two tiers `{name}`")));
        }
        if let Some(base) = builds_on
            && !is_earlier(base)
        {
            let message =
                format!("tier `{name}` builds on `{base}`, which is not a tier before it");
            return Err(ErrorCode::UnusableConfig.because(message));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::line_of_key;

    #[test]
    fn a_key_is_looked_for_in_one_table_only() {
        let config =
            "[[fixtures]]\njudge = 'a'\n[[fixtures]]\njudged = []\n  judge='b'\n[[fixtures]]";
        assert_eq!(line_of_key(config, 1, "judge"), Some(2));
        assert_eq!(line_of_key(config, 3, "judge"), Some(5));
        assert_eq!(line_of_key(config, 1, "judged"), None);
        assert_eq!(line_of_key(config, 6, "judge"), None);
    }
}
