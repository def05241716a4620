//! `conformkit explore`.

mod findings;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use conformkit_suite::{Result, counted, visible};
use findings::Presenter;
use indicatif::{ProgressBar, ProgressStyle};

use super::adapter::{AdapterArgs, seconds};
use super::location::SelectionArgs;
use super::terminal::{BAD, GOOD, emit, say, warn};
use crate::drivers::adapters::Adapter;
use crate::ledger::Baseline;
use crate::report::percent;
use crate::tools::explore::{Exploration, Explored};
use crate::{ErrorCode, Value};

const USUAL_TRIES: usize = 10_000;
/// Made-up inputs hang more often than cases do.
const USUAL_TIMEOUT: Duration = Duration::from_secs(5);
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
    /// An adapter's command; give it once for each implementation
    #[arg(long = "impl", value_name = "COMMAND", required = true)]
    commands: Vec<String>,
    /// Set apart what follows from a failure that this baseline lists; give it once for each
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// Another seed makes up other inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many inputs to make up [default: 10000, or as many as --time allows]
    #[arg(long, value_name = "N")]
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

/// Two copies of one implementation have one name, so each gets its position too.
fn distinct_names(adapters: &[Adapter]) -> Vec<String> {
    let names = Vec::from_iter(adapters.iter().map(Adapter::name));
    let is_shared = |name: &String| names.iter().filter(|other| *other == name).count() > 1;
    (1..)
        .zip(&names)
        .map(
            |(number, name)| {
                if is_shared(name) { format!("{name} #{number}") } else { name.clone() }
            },
        )
        .collect()
}

impl Explore {
    pub fn execute(self) -> Result<u8> {
        let (opened, selection) = self.selection.open()?;
        let suite = &opened.suite;
        let baselines = self
            .baseline
            .iter()
            .map(|path| Baseline::existing(path, suite))
            .collect::<Result<Vec<_>, _>>()?;
        let options = self.adapter.with_usual_timeout(USUAL_TIMEOUT);
        let (adapters, _strays) = options.adapters(&self.commands, Some(suite))?;
        let tries = self.tries.map(usize::from).or(self.time.is_none().then_some(USUAL_TRIES));
        let bar = tries.map_or_else(ProgressBar::no_length, |tries| ProgressBar::new(tries as u64));
        let template = if tries.is_some() {
            "{wide_bar} {pos}/{len} {msg} {elapsed}"
        } else {
            "{spinner} {pos} inputs {msg} {elapsed}"
        };
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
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
            workers: options.workers(),
            seed: self.seed,
            tries: tries.unwrap_or(usize::MAX),
            time: self.time,
            progress: &progress,
        };
        let explored = exploration.run();
        bar.finish_and_clear();
        let (explored, names) = (explored?, distinct_names(&adapters));
        for (adapter, name) in adapters.iter().zip(&names) {
            adapter.remarks().into_iter().for_each(|remark| warn(&remark.within(name)));
        }
        let is_found =
            explored.unexplained > 0 || explored.findings.iter().any(|it| it.excuse.is_none());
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
            let report =
                Value::from_serialize(&presenter.report(&explored, self.seed)).unwrap_or_default();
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
        if !findings.is_empty() {
            say(
                "To keep a finding as a case, put the command of the implementation that is right in place of COMMAND.",
            );
        }
        for tally in &explored.tallies {
            let mut line = format!(
                "{}: {}, {} accepted",
                visible(&tally.name),
                counted(tally.tries, "input"),
                percent(tally.accepted, tally.tries)
            );
            line.extend((tally.declined > 0).then(|| format!("; {} declined", tally.declined)));
            line.extend((tally.crashed_all > 0).then(|| {
                format!(
                    "; {} crashed or hung every implementation, so explore one alone",
                    tally.crashed_all
                )
            }));
            line.extend(tally.is_exhausted.then_some("; no more could be made"));
            line.extend(
                tally
                    .has_partial_checks
                    .then_some("; what its checks only search for a part is not compared"),
            );
            say(line);
        }
        for (kind, reason) in &explored.unexplored {
            say(format!("{}: not explored, as {reason}", visible(kind)));
        }
        let tries = counted(explored.tallies.iter().map(|it| it.tries).sum(), "input");
        let mut line = match is_found {
            true => format!("{BAD}{}{BAD:#}", counted(findings.len(), "finding")),
            false => format!("{GOOD}no finding{GOOD:#}"),
        };
        line += &format!(" in {tries}, with seed {}", self.seed);
        line.extend((!apart.is_empty()).then(|| format!("; {} set apart", apart.len())));
        line.extend(
            (explored.unexplained > 0)
                .then(|| format!("; {} more that differ, not shrunk", explored.unexplained)),
        );
        line.extend(
            (!self.all && (findings.len() > SHOWN || !apart.is_empty()))
                .then_some("; --all shows each"),
        );
        line.extend(explored.is_interrupted.then_some("; interrupted"));
        say(line);
    }
}
