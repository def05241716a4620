//! Reports the names and patterns in a config that match nothing in the whole suite. Such a name is
//! probably misspelt, and then something that was meant to be checked is not.

use super::Suite;
use crate::cases::UsageTally;
use crate::config::{Config, Judging, Kind, Usage, Use, presets};
use crate::patterns::Patterns;
use crate::{ErrorCode, Problem};

/// A name or a pattern that matches nothing.
struct Unmatched {
    /// The name as the config has it.
    name: String,
    problem: Problem,
}

impl Unmatched {
    /// For a `name` whose line is found by searching the text of the config.
    fn in_config(config: &Config, name: &str, message: String) -> Self {
        let problem = config.point_at_text(ErrorCode::SelectsNothing.because(message), name);
        Self { name: name.to_owned(), problem }
    }
}

/// A problem for each name in a table that no case or file has. `tallies` has one for each table.
pub(super) fn names_in_tables(config: &Config, tallies: &[UsageTally]) -> Vec<Problem> {
    let mut unmatched = Vec::new();
    for (kind, tally) in config.kinds.iter().zip(tallies) {
        let has_seen_nothing = tally.entries(kind).all(|(_, usage)| usage == Usage::NotYet);
        if kind.files.may_be_absent && has_seen_nothing {
            continue;
        }
        for (name, usage) in tally.entries(kind) {
            if name.probe.is_idle(usage) && !matches_in_related_table(config, tallies, kind, name) {
                unmatched.push(unmatched_name(config, name));
            }
        }
    }
    without_names_of_preset(config, unmatched)
}

/// Whether the `name` in the table `kind` has matched in a table that repeats it. Tables with the
/// same kind name repeat one another's keys, and all tables repeat those of `[shared]`, which have
/// the same line. Only `cases` must match in every table.
fn matches_in_related_table(
    config: &Config,
    tallies: &[UsageTally],
    kind: &Kind,
    name: &Use,
) -> bool {
    if name.key == "cases" {
        return false;
    }
    config.kinds.iter().zip(tallies).any(|(other_kind, tally)| {
        tally.entries(other_kind).any(|(other_name, usage)| {
            let is_same_name = other_name.key == name.key && other_name.text == name.text;
            let is_related = other_kind.name == kind.name || other_name.line == name.line;
            is_same_name && is_related && usage == Usage::Found
        })
    })
}

fn unmatched_name(config: &Config, name: &Use) -> Unmatched {
    let Use { key, text, line, .. } = name;
    let nothing_has = match *key {
        "cases" | "aside" | "defaults" => "no file has anything at",
        "markup" => "no file has the element",
        "comments" => "no file has",
        "by" | "ignore" => "no wanted value has",
        _ => "no case has",
    };
    let message = format!("{nothing_has} {text}, which `{key}` names");
    let problem = ErrorCode::SelectsNothing.because(message).in_file(&config.file).on_line(*line);
    Unmatched { name: text.clone(), problem }
}

/// A problem for each action in `assertions` that no `Then` step of the vocabulary has.
pub(super) fn assertions(config: &Config) -> Vec<Problem> {
    let mut unmatched = Vec::new();
    for kind in &config.kinds {
        let Some(vocabulary) = kind.format.vocabulary() else { continue };
        let Judging::Assertions(assertions) = &kind.judging else { continue };
        for action in assertions.keys().filter(|action| !vocabulary.asserts(action)) {
            let message = format!("no `Then` step has `{action}`, which `assertions` names");
            unmatched.push(Unmatched::in_config(config, action, message));
        }
    }
    without_names_of_preset(config, unmatched)
}

/// A problem for each pattern in `tiers`, `assets` or `schemas` that matches no file, and for each
/// folder in `map` that is missing.
pub(super) fn file_patterns(suite: &Suite) -> Result<Vec<Problem>, Problem> {
    let config = &suite.config;
    let mut unmatched = Vec::new();
    let mut report = |key: &str, pattern: &str| {
        let message = format!("no file matches `{pattern}`, which `{key}` names");
        unmatched.push(Unmatched::in_config(config, pattern, message));
    };

    for tier in &config.tiers {
        let fixture_paths = suite.files.iter().map(|file| &*file.path);
        for pattern in Patterns::new(&tier.files)?.unmatched(fixture_paths) {
            report("tiers", pattern);
        }
    }
    for pattern in config.assets.unmatched(suite.assets.iter().map(String::as_str)) {
        report("assets", pattern);
    }
    if let Some(schema_patterns) = &config.schemas {
        for pattern in schema_patterns.unmatched(suite.schemas.paths().iter().map(String::as_str)) {
            report("schemas", pattern);
        }
    }
    for folder in config.map.values() {
        if !suite.root.join(folder).exists() {
            report("map", folder);
        }
    }
    Ok(without_names_of_preset(config, unmatched))
}

/// The problems of the `unmatched` names, but for the names that come from the config's preset. A
/// preset is written for all of a public suite, and a partial checkout need not use all of it.
fn without_names_of_preset(config: &Config, mut unmatched: Vec<Unmatched>) -> Vec<Problem> {
    if !unmatched.is_empty()
        && let Some(preset) = &config.preset
        && let Ok(preset_names) = presets::names_in(preset)
    {
        unmatched.retain(|entry| !preset_names.contains(&entry.name));
    }
    unmatched.into_iter().map(|entry| entry.problem).collect()
}
