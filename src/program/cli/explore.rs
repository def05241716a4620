//! `conformkit explore`, which makes up inputs, and shows where implementations disagree.

mod findings;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use conformkit_suite::{Problem, Problems, Result, counted, visible};
use findings::{Presenter, reason};

use super::implementation::{
    AdapterArgs, ConfiguredImplementations, count, distinct_names, seconds,
};
use super::location::SelectionArgs;
use super::terminal::{BAD, GOOD, complain, emit, progress_bar, say, warn};
use crate::program::adapters::Adapter;
use crate::program::report::percent;
use crate::program::tools::explore::{Exploration, Explored, KindTally};
use crate::{ErrorCode, Value};
use conformkit_harness::ledger::Baseline;

const DEFAULT_TRIES: usize = 10_000;
/// Made-up inputs hang more often than cases do.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const SHOWN: usize = 10;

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
    pub fn execute(self) -> Result<u8> {
        let (opened, selection) = self.selection.open()?;
        let suite = &opened.suite;
        let configured = ConfiguredImplementations::read(
            &opened.source,
            &self.selection.description_args.description(),
        )?;
        let mut adapters = Vec::new();
        let mut baselines = Vec::new();
        for asked in configured.given_or_all(&self.commands)? {
            let subject =
                self.adapter.subject(&asked, &configured, Some(suite), DEFAULT_TIMEOUT)?;
            let open = |path: &PathBuf| Baseline::existing(path, suite)?.refuse_unrelated(suite);
            let own = self.baseline.iter().chain(&subject.baseline).map(open);
            baselines.push(own.collect::<Result<Vec<_>, _>>()?);
            adapters.push(subject.adapter);
        }
        let tries = self.tries.map(usize::from).or(self.time.is_none().then_some(DEFAULT_TRIES));
        let bar = progress_bar(tries, "inputs");
        let progress = |tries: usize, causes: usize| {
            if tries.is_multiple_of(50) {
                bar.set_position(tries as u64);
                bar.set_message(format!("{causes} shrunk"));
            }
        };
        let exploration = Exploration {
            suite,
            selection: &selection,
            adapters: &adapters,
            baselines: &baselines,
            workers: self.adapter.workers(),
            seed: self.seed,
            tries: tries.unwrap_or(usize::MAX),
            time: self.time,
            progress: &progress,
        };
        let explored = exploration.run();
        bar.finish_and_clear();
        let (explored, names) =
            (explored?, distinct_names(&Vec::from_iter(adapters.iter().map(Adapter::name))));
        let mut faults = Problems::default();
        for (index, (adapter, name)) in adapters.iter().zip(&names).enumerate() {
            let (own, warnings) = (adapter.distinct_faults(), adapter.warnings());
            warnings.into_iter().for_each(|warning| warn(&warning.within(name)));
            faults.extend(own.into_iter().map(|fault| fault.within(name)));
            faults.extend(
                failed_cases(&explored.failed_cases[index]).map(|fault| fault.within(name)),
            );
            let mut tried = explored.tallies.iter().filter(|tally| tally.tries > 0).peekable();
            if tried.peek().is_some() && tried.all(|tally| tally.declined_by[index] == tally.tries)
            {
                return Err(ErrorCode::UnusableAdapter
                    .because("it declined every input")
                    .within(name)
                    .into());
            }
        }
        if !faults.is_empty() {
            complain(&faults);
        }
        let is_found = !faults.is_empty() || explored.findings.iter().any(|it| it.excuse.is_none());
        if !is_found && explored.tallies.iter().all(|it| explored.unexplored.contains_key(&it.name))
        {
            let reasons = explored
                .unexplored
                .iter()
                .map(|(kind, reason)| format!("\n{}: {reason}", visible(kind)));
            return Err(ErrorCode::NothingSelected
                .because(format!("no kind could be explored{}", String::from_iter(reasons)))
                .into());
        }
        let presenter = Presenter { opened: &opened, names: &names };
        if self.json {
            let report = Value::from_serialize(&presenter.report(&explored, &faults, self.seed))
                .unwrap_or_default();
            emit(|out| {
                writeln!(out, "{}", conformkit_suite::odd::as_written(&format!("{report:#}")))
            })?;
        } else {
            self.show(&explored, &presenter, is_found);
        }
        Ok(is_found.into())
    }

    fn show(&self, explored: &Explored, presenter: &Presenter<'_>, is_found: bool) {
        let (findings, apart): (Vec<_>, Vec<_>) =
            explored.findings.iter().partition(|it| it.excuse.is_none());
        let shown = findings.iter().chain(&apart).take(if self.all {
            usize::MAX
        } else {
            findings.len().min(SHOWN)
        });
        for (number, finding) in (1..).zip(shown) {
            say(presenter.text(number, finding));
        }
        for tally in &explored.tallies {
            say(in_words(tally, presenter.names));
        }
        for (kind, reason) in &explored.unexplored {
            say(format!("{}: not explored, as {reason}", visible(kind)));
        }
        let mut set_apart = BTreeMap::<String, usize>::new();
        for finding in &apart {
            *set_apart
                .entry(finding.excuse.as_ref().map(|it| reason(it).to_string()).unwrap_or_default())
                .or_default() += finding.count;
        }
        for (reason, count) in set_apart {
            say(format!("set apart as {reason}: {}", counted(count, "input")));
        }
        let mut line = match findings.len() {
            0 if is_found => format!("{BAD}a fault of an adapter{BAD:#}"),
            0 => format!("{GOOD}no finding{GOOD:#}"),
            count => format!("{BAD}{}{BAD:#}", counted(count, "finding")),
        };
        let tries = counted(explored.tallies.iter().map(|it| it.tries).sum(), "input");
        line += &format!(" in {tries}, with seed {}", self.seed);
        line.extend(
            (!self.all && (findings.len() > SHOWN || !apart.is_empty()))
                .then_some("; --all shows the rest"),
        );
        line.extend(explored.is_interrupted.then_some("; interrupted"));
        say(line);
    }
}

/// The fault of an implementation that fails the suite's own cases with these `ids`, if there are any.
fn failed_cases(ids: &[String]) -> Option<Problem> {
    Some(ErrorCode::WrongAnswer.because(format!(
        "it fails {} of the suite, such as {}\n\
         see `conformkit run`; if that is known, give it a baseline that says so",
        counted(ids.len(), "case"),
        visible(ids.first()?)
    )))
}

fn in_words(tally: &KindTally, names: &[String]) -> String {
    let (tries, accepted) = (counted(tally.tries, "input"), percent(tally.accepted, tally.tries));
    let mut text = format!("{}: {tries}, {accepted} accepted", visible(&tally.name));
    text.extend(tally.is_exhausted.then_some("; no more could be made"));
    for (name, count) in names.iter().zip(&tally.declined_by).filter(|(_, count)| **count > 0) {
        text += &format!("\n  {} declined {count}", visible(name));
    }
    if tally.crashed_all > 0 {
        text += &format!("\n  {} crashed or hung every implementation", tally.crashed_all);
    }
    text.extend(
        tally
            .has_partial_checks
            .then_some("\n  its checks by prefix, substring, pattern or includes were not made"),
    );
    text
}
