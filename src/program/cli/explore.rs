//! `conformkit explore`, which makes up inputs, and shows where implementations disagree.

mod findings;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use conformkit_harness::ledger::Baseline;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::{Problem, Problems, Result, counted, odd, visible};
use findings::{Presenter, reason};

use super::implementation::{
    AdapterArgs, ConfiguredImplementations, Subject, count, distinct_names, seconds,
};
use super::location::SelectionArgs;
use super::terminal::{BAD, GOOD, complain, emit, progress_bar, say, warn};
use crate::program::adapters::Adapter;
use crate::program::report::percent;
use crate::program::selection::Selection;
use crate::program::tools::explore::{Exploration, Explored, Finding, KindTally};
use crate::{ErrorCode, Value};

const DEFAULT_TRIES: usize = 10_000;
/// Made-up inputs hang more often than cases do.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// How many findings are shown without `--all`.
const MAX_SHOWN_FINDINGS: usize = 10;
const TRIES_PER_PROGRESS_UPDATE: usize = 50;

/// Make up inputs, and report where implementations disagree, crash or hang
#[derive(Args)]
#[command(after_help = "\
The inputs are made up, so take care with an adapter that has side effects.

Examples:
  conformkit explore --impl 'node adapter.mjs' --impl ./adapter
  conformkit explore ../cts --preset jsonpath --impl ./old --impl ./new --time 60
  conformkit explore --impl ./adapter --seed 7 --tries 50000 --json")]
pub struct Explore {
    /// An adapter's command, or a name in the config; give it once for each [default: all in the config]
    #[arg(long = "impl", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Set apart what follows from a failure that this baseline lists; give it once for each
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// Another seed makes up other inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many inputs to make up [default: 10000, or as many as --time allows]
    #[arg(long, value_name = "N", value_parser = count)]
    tries: Option<std::num::NonZeroUsize>,
    /// Stop after about this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Show every finding, and what is set apart
    #[arg(long)]
    all: bool,
    /// Print JSON, as `conformkit schema exploration` describes it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    adapter: AdapterArgs,
}

impl Explore {
    /// The exit status is 1 if an adapter has a fault, or if a finding is not set apart.
    pub fn execute(self) -> Result<u8> {
        let (opened, selection) = self.selection.open()?;
        let suite = &opened.suite;
        let description = self.selection.description_args.description();
        let configured = ConfiguredImplementations::read(&opened.source, &description)?;

        let mut adapters = Vec::new();
        let mut baselines = Vec::new();
        for argument in configured.given_or_all(&self.commands)? {
            let subject =
                self.adapter.subject(&argument, &configured, Some(suite), DEFAULT_TIMEOUT)?;
            baselines.push(self.open_baselines(&subject, suite)?);
            adapters.push(subject.adapter);
        }

        let explored = self.explore(suite, &selection, &adapters, &baselines)?;

        // An adapter may give its name in its hello, so the names are known only now.
        let names: Vec<String> = adapters.iter().map(Adapter::name).collect();
        let names = distinct_names(&names);
        let faults = review_adapters(&adapters, &names, &explored)?;
        if !faults.is_empty() {
            complain(&faults);
        }

        let has_findings = explored.findings.iter().any(|finding| finding.excuse.is_none());
        let has_failed = has_findings || !faults.is_empty();
        if !has_failed {
            refuse_if_nothing_was_explored(&explored)?;
        }

        let presenter = Presenter { opened: &opened, names: &names };
        if self.json {
            let report = presenter.report(&explored, &faults, self.seed);
            let json = format!("{:#}", Value::from_serialize(&report).unwrap_or_default());
            emit(|out| writeln!(out, "{}", odd::as_written(&json)))?;
        } else {
            self.show(&explored, &presenter, &faults);
        }
        Ok(has_failed.into())
    }

    /// Opens the baselines given by `--baseline`, and the one that the config gives `subject`.
    fn open_baselines(
        &self,
        subject: &Subject,
        suite: &ValidatedSuite,
    ) -> Result<Vec<Baseline>, Problem> {
        let paths = self.baseline.iter().chain(&subject.baseline);
        paths.map(|path| Baseline::existing(path, suite)?.refuse_unrelated(suite)).collect()
    }

    /// How many inputs to make up, or `None` if only `--time` limits that.
    fn max_tries(&self) -> Option<usize> {
        match (self.tries, self.time) {
            (Some(tries), _) => Some(tries.get()),
            (None, Some(_)) => None,
            (None, None) => Some(DEFAULT_TRIES),
        }
    }

    /// Runs the exploration, with a progress bar.
    fn explore(
        &self,
        suite: &ValidatedSuite,
        selection: &Selection,
        adapters: &[Adapter],
        baselines: &[Vec<Baseline>],
    ) -> Result<Explored> {
        let max_tries = self.max_tries();
        let bar = progress_bar(max_tries, "inputs");
        let progress = |tries: usize, causes: usize| {
            if tries.is_multiple_of(TRIES_PER_PROGRESS_UPDATE) {
                bar.set_position(tries as u64);
                bar.set_message(format!("{causes} shrunk"));
            }
        };

        let exploration = Exploration {
            suite,
            selection,
            adapters,
            baselines,
            workers: self.adapter.workers(),
            seed: self.seed,
            tries: max_tries.unwrap_or(usize::MAX),
            time: self.time,
            progress: &progress,
        };
        let explored = exploration.run();
        bar.finish_and_clear();
        explored
    }

    /// Prints the findings, what became of each kind's inputs, and a summary.
    fn show(&self, explored: &Explored, presenter: &Presenter<'_>, faults: &Problems) {
        let (findings, set_apart): (Vec<_>, Vec<_>) =
            explored.findings.iter().partition(|finding| finding.excuse.is_none());
        let shown_count =
            if self.all { explored.findings.len() } else { findings.len().min(MAX_SHOWN_FINDINGS) };
        let shown = findings.iter().chain(&set_apart).take(shown_count);
        for (number, finding) in (1..).zip(shown) {
            say(presenter.text(number, finding));
        }

        for tally in &explored.tallies {
            say(tally_in_words(tally, presenter.names));
        }
        for (kind, reason) in &explored.unexplored {
            say(format!("{}: not explored, as {reason}", visible(kind)));
        }
        for (reason, count) in inputs_by_reason(&set_apart) {
            say(format!("set apart as {reason}: {}", counted(count, "input")));
        }

        let verdict = match findings.len() {
            0 if faults.is_empty() => format!("{GOOD}no finding{GOOD:#}"),
            0 => format!("{BAD}a fault of an adapter{BAD:#}"),
            count => format!("{BAD}{}{BAD:#}", counted(count, "finding")),
        };
        let tries = explored.tallies.iter().map(|tally| tally.tries).sum();
        let mut summary =
            format!("{verdict} in {}, with seed {}", counted(tries, "input"), self.seed);
        if shown_count < explored.findings.len() {
            summary += "; --all shows the rest";
        }
        if explored.is_interrupted {
            summary += "; interrupted";
        }
        say(summary);
    }
}

/// Prints the warnings of each adapter, and returns the faults of all. Fails if an adapter declined
/// every input.
fn review_adapters(
    adapters: &[Adapter],
    names: &[String],
    explored: &Explored,
) -> Result<Problems> {
    let mut faults = Problems::default();
    for (index, (adapter, name)) in adapters.iter().zip(names).enumerate() {
        let mut own_faults = adapter.distinct_faults();
        own_faults.extend(fault_for_failed_cases(&explored.failed_cases[index]));
        faults.extend(own_faults.into_iter().map(|fault| fault.within(name)));

        for warning in adapter.warnings() {
            warn(&warning.within(name));
        }
        if has_declined_everything(index, &explored.tallies) {
            let problem = ErrorCode::UnusableAdapter.because("it declined every input");
            return Err(problem.within(name).into());
        }
    }
    Ok(faults)
}

/// Whether inputs were tried, and the adapter with this `index` declined them all.
fn has_declined_everything(index: usize, tallies: &[KindTally]) -> bool {
    let mut tried = tallies.iter().filter(|tally| tally.tries > 0).peekable();
    tried.peek().is_some() && tried.all(|tally| tally.declined_by[index] == tally.tries)
}

/// The fault of an implementation that fails the suite's own cases with these `ids`, if any.
fn fault_for_failed_cases(ids: &[String]) -> Option<Problem> {
    let example = ids.first()?;
    Some(ErrorCode::WrongAnswer.because(format!(
        "it fails {} of the suite, such as {}\n\
         see `conformkit run`; if that is known, give it a baseline that says so",
        counted(ids.len(), "case"),
        visible(example)
    )))
}

/// An exploration that compared nothing must not pass for one that found nothing wrong.
fn refuse_if_nothing_was_explored(explored: &Explored) -> Result<(), Problem> {
    if explored.tallies.iter().any(|tally| !explored.unexplored.contains_key(&tally.name)) {
        return Ok(());
    }

    let mut message = "no kind could be explored".to_owned();
    for (kind, reason) in &explored.unexplored {
        message += &format!("\n{}: {reason}", visible(kind));
    }
    Err(ErrorCode::NothingSelected.because(message))
}

/// How many inputs were set apart for each reason.
fn inputs_by_reason(set_apart: &[&Finding]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for finding in set_apart {
        if let Some(excuse) = &finding.excuse {
            *counts.entry(reason(excuse).to_string()).or_default() += finding.count;
        }
    }
    counts
}

/// `names` are those of the implementations.
fn tally_in_words(tally: &KindTally, names: &[String]) -> String {
    let tries = counted(tally.tries, "input");
    let accepted = percent(tally.accepted, tally.tries);
    let mut text = format!("{}: {tries}, {accepted} accepted", visible(&tally.name));
    if tally.is_exhausted {
        text += "; no more could be made";
    }

    for (name, &count) in names.iter().zip(&tally.declined_by) {
        if count > 0 {
            text += &format!("\n  {} declined {count}", visible(name));
        }
    }
    if tally.crashed_all > 0 {
        text += &format!("\n  {} crashed or hung every implementation", tally.crashed_all);
    }
    if tally.has_partial_checks {
        text += "\n  its checks that want only a part of an answer were not made";
    }
    text
}
