//! Putting the shards of a run together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use conformkit_suite::{Result, visible};

use super::stored::{ById, Stored};
use crate::types::report::{Root, Shard};
use crate::{ErrorCode, Map, Problem};
use conformkit_harness::ledger::tiers;

/// Reads one report per run: the shards of an implementation become one. Reports whose summary
/// does not count their cases, or that are of different suites, are refused.
pub fn read_runs(paths: &[PathBuf]) -> Result<Vec<Stored>> {
    let mut runs: Vec<Vec<(&Path, Stored)>> = Vec::new();
    let suite_of = |report: &Stored| report.head.suite.as_ref().map(|suite| suite.name.clone());
    for path in paths {
        let report = Stored::read(path)?;
        if report.tally.summary() != report.head.summary {
            let message = "its summary does not count its cases";
            return Err(ErrorCode::ClaimDoesNotHold.because(message).in_file(path).into());
        }
        if let Some((first, other)) = runs.first().map(|run| &run[0])
            && suite_of(other) != suite_of(&report)
        {
            let name = suite_of(other).unwrap_or_default();
            let message = format!("it is of another suite than {} ({name})", first.display());
            return Err(ErrorCode::UnusableCall.because(message).in_file(path).into());
        }
        let is_of_one_run = |other: &Root| {
            other.shard.is_some()
                && report.head.shard.is_some()
                && other.implementation == report.head.implementation
        };
        match runs.iter_mut().find(|run| is_of_one_run(&run[0].1.head)) {
            Some(run) => run.push((path, report)),
            None => runs.push(vec![(path, report)]),
        }
    }
    runs.into_iter().map(|run| Ok(merged(run)?)).collect()
}

fn merged(mut parts: Vec<(&Path, Stored)>) -> Result<Stored, Problem> {
    let (title, first) = (parts[0].1.title(), parts[0].1.head.clone());
    let Some(count) = first.shard.as_ref().map(|shard| shard.count) else {
        return Ok(parts.remove(0).1);
    };
    let (mut shards, mut problems) = (BTreeMap::new(), Vec::new());
    let mut left_out = Map::<String, u64>::default();
    for (path, part) in parts {
        for (feature, count) in part.head.left_out.iter().flatten() {
            let sum = left_out.entry(feature.clone()).or_default();
            *sum = sum.saturating_add(*count);
        }
        let misfit = |message: String| ErrorCode::ShardsDoNotFit.because(message).in_file(path);
        let index = index_beside(&first, &part).map_err(misfit)?;
        for problem in part.problems() {
            if !problems.contains(problem) {
                problems.push(problem.clone());
            }
        }
        if shards.insert(index, part).is_some() {
            return Err(misfit(format!("shard {index}/{count} is repeated")));
        }
    }
    if let Some(missing) = (1..=count).find(|index| !shards.contains_key(index)) {
        let message = format!("shard {missing}/{count} of {title} is missing");
        return Err(ErrorCode::ShardsDoNotFit.because(message));
    }
    left_out.sort_keys();
    let left_out = Some(left_out).filter(|all| !all.is_empty());
    let head = Root { shard: None, seconds: None, problems: Some(problems), left_out, ..first };
    let mut whole = Stored::of_shards(head, shards.into_values().collect());
    if let Some(twice) = ById::new(&whole).repeated().next() {
        let message = format!("{} is in two shards", visible(&twice));
        return Err(ErrorCode::ShardsDoNotFit.because(message));
    }
    whole.head.summary = whole.tally.summary();
    tiers::fill_in_standings(&mut whole.head, &whole.tally);
    Ok(whole)
}

/// The number of the shard `part`, or why it does not belong with the shard `first`.
fn index_beside(first: &Root, part: &Stored) -> Result<u64, String> {
    let run_of = |head: &Root| {
        let size = head.shard.as_ref().map(|shard| (shard.count, shard.selected));
        (head.report_format, head.suite.clone(), head.selection.clone(), size)
    };
    let fitting = part.head.shard.as_ref().filter(|shard| shard.index <= shard.count);
    let Some(Shard { index, count, selected }) =
        fitting.filter(|_| run_of(first) == run_of(&part.head))
    else {
        return Err(
            "it is of a different suite, selection, format or number of shards than the first"
                .into(),
        );
    };
    if first.features != part.head.features {
        return Err("its implementation declares other features than in the first".into());
    }
    let (found, expected) =
        (part.count() as u64, selected.saturating_sub(index - 1).div_ceil(*count));
    if part.is_partial() || found != expected {
        return Err(format!("shard {index} is partial: it has {found} of its {expected} cases"));
    }
    Ok(*index)
}
