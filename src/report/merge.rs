//! Reading reports, putting shards together, and comparing two runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use conformkit_suite::{Result, exact, files};

use crate::ledger::{Tally, tiers};
use crate::types::report::{Case, Root};
use crate::{ErrorCode, Outcome, Problem};

/// Reads a report, checking it against the report schema.
pub fn read(path: &Path) -> Result<Root, Problem> {
    let unusable =
        |problem: Problem| Problem { code: ErrorCode::UnusableReport, ..problem }.in_file(path);
    let text = files::read_text_within(path, conformkit_suite::limits::MAX_REPORT_BYTES)
        .map_err(unusable)?;
    let value = exact::parse(&text).map_err(|error| unusable(error.into()))?;
    value.deserialize_as().map_err(|error| ErrorCode::UnusableReport.because(error).in_file(path))
}

/// What a report calls its implementation.
pub fn title(report: &Root) -> String {
    let words = report.implementation.iter().flat_map(|implementation| {
        [&implementation.name].into_iter().chain(&implementation.version)
    });
    Some(words.cloned().collect::<Vec<_>>().join(" "))
        .filter(|title| !title.is_empty())
        .unwrap_or("implementation".to_owned())
}

/// Reads one report per run: the shards of an implementation become one. Reports whose summary
/// does not count their cases, or that are of different suites, are refused.
pub fn read_runs(paths: &[PathBuf]) -> Result<Vec<Root>> {
    let mut runs: Vec<Vec<(&Path, Root)>> = Vec::new();
    for path in paths {
        let report = read(path)?;
        if Tally::of(&report.cases).summary() != report.summary {
            return Err(ErrorCode::ClaimDoesNotHold
                .because("its summary does not count its cases")
                .in_file(path)
                .into());
        }
        let name = |report: &Root| report.suite.as_ref().map(|suite| suite.name.clone());
        if let Some((first, other)) =
            runs.first().map(|run| &run[0]).filter(|(_, other)| name(other) != name(&report))
        {
            let message = format!(
                "it is of another suite than {} ({})",
                first.display(),
                name(other).unwrap_or_default()
            );
            return Err(ErrorCode::ShardsDoNotFit.because(message).in_file(path).into());
        }
        match runs.iter_mut().find(|run| {
            report.shard.is_some()
                && run[0].1.shard.is_some()
                && run[0].1.implementation == report.implementation
        }) {
            Some(run) => run.push((path, report)),
            None => runs.push(vec![(path, report)]),
        }
    }
    runs.into_iter().map(|run| Ok(merged(run)?)).collect()
}

fn merged(mut parts: Vec<(&Path, Root)>) -> Result<Root, Problem> {
    let Some(first) = parts[0].1.shard.clone() else { return Ok(parts.remove(0).1) };
    let mut whole = Root { shard: None, seconds: None, cases: Vec::new(), ..parts[0].1.clone() };
    let mut shards = BTreeMap::new();
    for (path, part) in parts {
        let misfit =
            |message: String| Err(ErrorCode::ShardsDoNotFit.because(message).in_file(path));
        let shard = part.shard.unwrap_or(first.clone());
        let expected = (first.selected + first.count).saturating_sub(shard.index) / first.count;
        if part.suite != whole.suite
            || part.selection != whole.selection
            || (shard.count, shard.selected) != (first.count, first.selected)
            || shard.index > shard.count
        {
            return misfit(
                "it is of a different suite, selection or number of shards than the first"
                    .to_owned(),
            );
        } else if part.partial == Some(true) || part.cases.len() as u64 != expected {
            return misfit(format!(
                "shard {} is partial: it has {} of its {expected} cases",
                shard.index,
                part.cases.len()
            ));
        } else if shards.insert(shard.index, part.cases.into_iter()).is_some() {
            return misfit(format!("shard {}/{} is repeated", shard.index, shard.count));
        }
        let known = whole.problems.get_or_insert_default();
        known.extend(
            part.problems
                .into_iter()
                .flatten()
                .filter(|problem| !known.contains(problem))
                .collect::<Vec<_>>(),
        );
    }
    if let Some(missing) = (1..=first.count).find(|index| !shards.contains_key(index)) {
        return Err(ErrorCode::ShardsDoNotFit.because(format!(
            "shard {missing}/{} of {} is missing",
            first.count,
            title(&whole)
        )));
    }
    // Cases were dealt out in turn, so taking them in turn restores the suite's order.
    while (whole.cases.len() as u64) < first.selected {
        whole.cases.extend(shards.values_mut().filter_map(Iterator::next));
    }
    let mut ids = BTreeSet::new();
    if let Some(twice) = whole.cases.iter().find(|case| !ids.insert(&case.id)) {
        return Err(ErrorCode::ShardsDoNotFit.because(format!("{} is in two shards", twice.id)));
    }
    let tally = Tally::of(&whole.cases);
    Ok(Root {
        summary: tally.summary(),
        tiers: whole.tiers.take().map(|listed| tiers::standings(listed, &tally, false)),
        ..whole
    })
}

impl Outcome {
    /// Whether the case was judged and did not hold, expected or not.
    pub(crate) fn fell_short(self) -> bool {
        matches!(self, Self::Failed | Self::Errored | Self::Unsupported | Self::Xfailed)
    }
}

/// How a later run differs from an earlier one.
#[derive(Debug, Default)]
pub struct Comparison<'a> {
    /// Cases that held, and now do not.
    pub regressions: Vec<&'a Case>,
    /// Cases that did not hold, and now do.
    pub fixes: Vec<&'a Case>,
    /// Cases that only the later run has, or that only it does not skip.
    pub added: Vec<&'a Case>,
    /// Cases that only the earlier run has, or that only it does not skip.
    pub removed: Vec<&'a Case>,
}

impl<'a> Comparison<'a> {
    /// Listing a failure in the baseline does not hide a regression.
    pub fn of(before: &'a Root, after: &'a Root) -> Self {
        let run =
            |report: &'a Root| report.cases.iter().filter(|case| case.outcome != Outcome::Skipped);
        let mut earlier: HashMap<&str, Outcome> =
            run(before).map(|case| (case.id.as_str(), case.outcome)).collect();
        let mut comparison = Self::default();
        for case in run(after) {
            match (
                earlier.remove(case.id.as_str()).map(Outcome::fell_short),
                case.outcome.fell_short(),
            ) {
                (None, _) => comparison.added.push(case),
                (Some(false), true) => comparison.regressions.push(case),
                (Some(true), false) => comparison.fixes.push(case),
                _ => {}
            }
        }
        comparison
            .removed
            .extend(run(before).filter(|case| earlier.contains_key(case.id.as_str())));
        comparison
    }

    /// Each list with its heading.
    pub fn sections(&self) -> [(&'static str, &[&'a Case]); 4] {
        [
            ("Regressions", &self.regressions),
            ("Fixes", &self.fixes),
            ("New cases", &self.added),
            ("Cases that are gone", &self.removed),
        ]
    }
}
