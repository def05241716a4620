//! What describes a suite: the TOML as it is written, lowered once to a [`Kind`] per table.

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
pub mod presets;
mod rewrite;
mod sources;
mod tables;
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
pub use completion::{Completion, Effect};
pub use description::{CONFIG_FILE, Description};
pub(crate) use filtered::FilteredField;
pub(crate) use format::LinePattern;
pub use format::{DataOptions, Format, Sidecar, Syntax, TextPatterns};
pub(crate) use inclusion::Included;
pub use inclusion::{FileReading, Include};
pub use kind::{Checks, Files, Input, Judge, Judging, Kind, Layout, Naming, Sending};
pub use kind::{LABELS, REMARKS, is_label};
pub use languages::Language;
use lowering::Origin;
pub use rewrite::Rewrite;
pub use unchecked::Unchecked;
pub(crate) use uses::{Probe, Usage, Use};
pub use vocabulary::{Phrase, Vocabulary};
use written::Written;
pub use written::{Chunks, Implementation, Interface, Levels, Record, TierRule};

use crate::exact::Value;
use crate::limits::MAX_TEXT_BYTES;
use crate::patterns::{Exclusions, Patterns};
use crate::{ErrorCode, Problem};

/// The tier of a case for which nothing names another.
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
    /// One for each `[[fixtures]]` table or, with none, the one for envelopes.
    pub kinds: Vec<Arc<Kind>>,
    /// The config as written, but for its key `suite`; empty if there is none.
    pub text: String,
    /// Where it is, for messages.
    pub file: PathBuf,
    /// The preset that it is, or started as a copy of.
    pub preset: Option<String>,
    /// Whether it is a draft from `init` that nobody has confirmed yet.
    pub is_guessed: bool,
}

impl Config {
    /// Reads the config of the suite at `root`.
    pub fn read(root: &Path, description: &Description) -> Result<Self, Problem> {
        let (text, file) = (without_suite_key(description.text(root)?), description.file(root));
        Self::lower(text, file.clone(), &Origin { root, description })
            .map_err(|problem| problem.or_in_file(file))
    }

    fn lower(text: String, file: PathBuf, origin: &Origin<'_>) -> Result<Self, Problem> {
        let written = parse_config(&text)?;
        refuse_misplaced_tiers(&written.tiers)?;
        let mut tables = tables::of(&text)?;
        let mut preset = written.preset.clone();
        if let Some(name) = &preset {
            presets::text(name).map_err(|problem| {
                let line = line_with(&text, "preset");
                Problem { code: ErrorCode::UnusableConfig, ..problem }.on_line(line)
            })?;
        } else if let Some(name) = &written.name {
            preset = migration::of_released_preset(name, &text, &mut tables)?;
        }
        let kind = |(table, keys)| lowering::kind(table, &keys, &written, origin).map(Arc::new);
        let kinds = tables.into_iter().map(kind).collect::<Result<_, _>>()?;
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

    /// The text that is in the suite's digest and archive: all but the [`LOCAL_KEYS`].
    pub fn shared_text(&self) -> String {
        without_local_keys(&self.text)
    }

    /// Whether any of its kinds is of envelopes.
    pub fn has_envelopes(&self) -> bool {
        self.kinds.iter().any(|kind| kind.layout.is_envelope)
    }

    /// Places `problem` at the first line of the config that has `text`, comments aside.
    pub fn place(&self, problem: Problem, text: &str) -> Problem {
        problem.in_file(&self.file).on_line(line_with(&self.text, text))
    }

    /// Says where to write `setting`, which is a line for the table of `kind`.
    pub(crate) fn advice(&self, kind: &Kind, setting: &str) -> String {
        let file = self.file.strip_prefix(".").unwrap_or(&self.file).display();
        match kind.line {
            Some(line) => format!("the table at {file}:{line} needs: {setting}"),
            None => format!("{file} needs this under `[shared]`: {setting}"),
        }
    }

    /// Says so if it is a guess that nobody has confirmed, on which no run may be green.
    pub fn unconfirmed(&self) -> Option<Problem> {
        let problem = ErrorCode::UnconfirmedGuess.because("the config is still a guess");
        self.is_guessed.then(|| self.place(problem, "guessed"))
    }

    /// The JSON Schema of the config, for editors.
    pub fn json_schema() -> Value {
        Value::from_serialize(&schemars::schema_for!(Written)).unwrap_or_default()
    }
}

/// The first line of a `config` that has `text`, comments aside.
fn line_with(config: &str, text: &str) -> u32 {
    let has_it = |line: &str| !line.trim_start().starts_with('#') && line.contains(text);
    config.lines().position(has_it).unwrap_or(0) as u32 + 1
}

/// Where a suite is checked out is no part of it, and must not get into its digest or its archive.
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

fn without_local_keys(text: &str) -> String {
    match text.parse::<toml_edit::DocumentMut>() {
        Ok(mut config) if LOCAL_KEYS.iter().any(|key| config.contains_key(key)) => {
            config.retain(|key, _| !LOCAL_KEYS.contains(&key));
            config.to_string()
        }
        _ => text.to_owned(),
    }
}

fn refuse_misplaced_tiers(tiers: &[TierRule]) -> Result<(), Problem> {
    for (index, TierRule { name, builds_on, .. }) in tiers.iter().enumerate() {
        let is_earlier = |name: &String| tiers[..index].iter().any(|other| other.name == *name);
        let mistake = match builds_on {
            _ if is_earlier(name) => format!("there are two tiers `{name}`"),
            Some(base) if !is_earlier(base) => {
                format!("tier `{name}` builds on `{base}`, which is not a tier before it")
            }
            _ => continue,
        };
        return Err(ErrorCode::UnusableConfig.because(mistake));
    }
    Ok(())
}

/// Reads TOML as `T`; a fault is reported under `code`, with its line.
pub fn parse_toml<T: serde::de::DeserializeOwned>(
    text: &str,
    code: ErrorCode,
) -> Result<T, Problem> {
    if text.len() > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(code.because(format!("the file is larger than the limit of {limit} MiB")));
    }
    crate::toml_size::refuse_too_much(text).map_err(|reason| code.because(reason))?;
    toml_edit::de::from_str(text).map_err(|error| {
        let message = error.message().replace("expected f64", "expected a number");
        code.because(message).on_line(line_at(text, error.span()))
    })
}

/// Reads a config. A line that is added at its end falls into its last table, so that is pointed out.
fn parse_config(text: &str) -> Result<Written, Problem> {
    parse_toml(text, ErrorCode::UnusableConfig).map_err(|problem| {
        let line =
            problem.line.and_then(|line| text.lines().nth(line as usize - 1)).unwrap_or_default();
        let is_unknown = problem.message.starts_with("unknown field") && !line.starts_with('[');
        match is_unknown && parse_toml::<Written>(line, problem.code).is_ok() {
            true => Problem {
                message: "this key is not one of a table; move it above the first `[`".to_owned(),
                ..problem
            },
            false if line.trim() == "[fixtures]" => {
                Problem { message: "write `[[fixtures]]`, with two brackets".to_owned(), ..problem }
            }
            false => Problem { message: migration::without_old_keys(problem.message), ..problem },
        }
    })
}

fn line_at(text: &str, span: Option<std::ops::Range<usize>>) -> u32 {
    crate::files::line_at(text, span.map_or(0, |span| span.start))
}
