//! The parts of a config that select nothing in the whole suite.

use std::sync::Arc;

use super::Suite;
use crate::cases::UsageTally;
use crate::config::{Config, Judging, Kind, Usage, Use, presets};
use crate::patterns::Patterns;
use crate::{ErrorCode, Problem};

/// The names in tables that no case has, given each kind's `usage`.
pub(super) fn in_tables(config: &Config, usage: &[UsageTally]) -> Vec<Problem> {
    let tables = || config.kinds.iter().zip(usage);
    // Tables of one kind repeat one another's keys, and any tables those of `[shared]`, so such a name
    // need select something in only one.
    let is_found_elsewhere = |kind: &Kind, idle: &Use| {
        tables().any(|(other, seen)| {
            seen.of(other).any(|(used, usage)| {
                (used.key, &used.text) == (idle.key, &idle.text)
                    && usage == Usage::Found
                    && (other.name == kind.name || used.line == idle.line)
            })
        }) && idle.key != "cases"
    };
    let is_present = |(kind, seen): &(&Arc<Kind>, &UsageTally)| {
        !kind.files.may_be_absent || seen.of(kind).any(|(_, usage)| usage != Usage::NotYet)
    };
    let idle = tables().filter(is_present).flat_map(|(kind, seen)| {
        seen.of(kind)
            .filter(|(used, usage)| used.probe.is_idle(*usage) && !is_found_elsewhere(kind, used))
    });
    let problem = |(Use { key, text, line, .. }, _): (&Use, Usage)| {
        let holder = match *key {
            "cases" | "aside" | "defaults" => "file has anything at",
            "markup" => "file has the element",
            "comments" => "file has",
            "by" | "ignore" => "wanted value has",
            _ => "case has",
        };
        let message = format!("no {holder} {text}, which `{key}` names");
        let problem = ErrorCode::SelectsNothing.because(message);
        (text.clone(), problem.in_file(&config.file).on_line(*line))
    };
    beyond_the_preset(config, idle.map(problem).collect())
}

/// A preset is written for all of a public suite, so a checkout need not use every name in it.
/// Of the `idle` names, each with its problem, this keeps those that the preset does not have.
fn beyond_the_preset(config: &Config, idle: Vec<(String, Problem)>) -> Vec<Problem> {
    let preset = config.preset.as_deref().filter(|_| !idle.is_empty());
    let excused = preset.and_then(|name| presets::names_in(name).ok()).unwrap_or_default();
    idle.into_iter()
        .filter(|(name, _)| !excused.contains(name))
        .map(|(_, problem)| problem)
        .collect()
}

/// The actions in `assertions` that no `Then` step of the vocabulary has.
pub(super) fn assertions(config: &Config) -> Vec<Problem> {
    let mut problems = Vec::new();
    for kind in &config.kinds {
        if let (Some(vocabulary), Judging::Assertions(all)) =
            (kind.format.vocabulary(), &kind.judging)
        {
            for action in all.keys().filter(|action| !vocabulary.asserts(action)) {
                let message = format!("no `Then` step has `{action}`, which `assertions` names");
                let problem = config.place(ErrorCode::SelectsNothing.because(message), action);
                problems.push((action.clone(), problem));
            }
        }
    }
    beyond_the_preset(config, problems)
}

/// The patterns of tiers, assets and schemas that match no file, and mapped folders that are missing.
pub(super) fn patterns(suite: &Suite) -> Result<Vec<Problem>, Problem> {
    let config = &suite.config;
    let mut idle: Vec<(&str, String)> = Vec::new();
    let mut add = |key, patterns: &Patterns, paths: Vec<&str>| {
        let unmatched = patterns.unmatched(paths.into_iter());
        idle.extend(unmatched.into_iter().map(|pattern| (key, pattern.to_owned())));
    };
    for tier in &config.tiers {
        let fixtures = suite.files.iter().map(|file| &*file.path);
        add("tiers", &Patterns::new(&tier.files)?, fixtures.collect());
    }
    add("assets", &config.assets, suite.assets.iter().map(String::as_str).collect());
    if let Some(patterns) = &config.schemas {
        add("schemas", patterns, suite.schemas.paths().iter().map(String::as_str).collect());
    }
    let missing = config.map.values().filter(|folder| !suite.root.join(folder).exists());
    idle.extend(missing.map(|folder| ("map", folder.clone())));
    let problem = |(key, pattern): (&str, String)| {
        let message = format!("no file matches `{pattern}`, which `{key}` names");
        let problem = config.place(ErrorCode::SelectsNothing.because(message), &pattern);
        (pattern, problem)
    };
    Ok(beyond_the_preset(config, idle.into_iter().map(problem).collect()))
}
