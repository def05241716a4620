//! `conformkit run`.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::drivers::adapters::{self, Observer};
use crate::ledger::{Baseline, Judged, Mode};
use crate::report::{self, ReportWriter};
use crate::tools::archive::OpenSuite;
use crate::{ErrorCode, Number};
use clap::Args;
use conformkit_suite::cases::Case;
use conformkit_suite::files::{Staged, has_contents};
use conformkit_suite::scan::Suite;
use conformkit_suite::{Result, visible};
use indicatif::{ProgressBar, ProgressStyle};

use super::adapter::AdapterArgs;
use super::location::SelectionArgs;
use super::outputs::{Sort, spare, spare_suite};
use super::summary;
use super::terminal::{BAD, GOOD, complain, emit, say, shell_line, warn};

/// The baseline that the advice on pinning names, if the run has none.
const SUGGESTED_BASELINE: &str = "baseline.toml";

/// Run a suite against an implementation
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit run --impl 'python3 adapter.py'
  conformkit run conformance/render --impl ./adapter --baseline known.toml
  conformkit run ../toml-test --preset toml --impl ./decoder --full-report=claim.json")]
pub struct Run {
    /// The adapter's command
    #[arg(long = "impl", value_name = "COMMAND")]
    command: String,
    /// The implementation's name in the report [default: from its hello, or its file]
    #[arg(long)]
    name: Option<String>,
    /// The file of known failures and pinned answers
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Bring the baseline up to date for the selected cases
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// Write the JSON report to PATH, or to stdout
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = "-")]
    full_report: Option<PathBuf>,
    /// Put the run's duration in the report, which then differs from run to run
    #[arg(long, requires = "full_report")]
    timings: bool,
    /// Also show the failures that the baseline expects
    #[arg(long)]
    show_known: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    adapter: AdapterArgs,
}

struct Screen<'a> {
    folder: &'a Path,
    /// The commands that run a case again, and that pin its answer, but for its id.
    rerun: String,
    pin: String,
    shows_known: bool,
    progress: ProgressBar,
    report: Option<io::Result<ReportWriter>>,
}

impl Observer for Screen<'_> {
    fn begin(&mut self, cases: Option<usize>) {
        // It draws only if stderr is a terminal.
        self.progress =
            cases.map_or_else(ProgressBar::no_length, |cases| ProgressBar::new(cases as u64));
        let template = if cases.is_some() {
            "{wide_bar} {pos}/{len} {elapsed}"
        } else {
            "{spinner} {pos} cases {elapsed}"
        };
        self.progress.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
    }

    fn case(&mut self, case: &Case, judged: Judged) {
        if judged.outcome.is_red() || self.shows_known && judged.failure.is_some() {
            let colour = |(index, line): (usize, &str)| match line.get(..6) {
                _ if index == 0 => format!("{BAD}{line}{BAD:#}\n"),
                Some("    - ") => format!("{GOOD}{line}{GOOD:#}\n"),
                Some("    + ") => format!("{BAD}{line}{BAD:#}\n"),
                _ => format!("{line}\n"),
            };
            let text: String =
                judged.describe(case, self.folder).lines().enumerate().map(colour).collect();
            let (label, command) = match judged.code() {
                Some(ErrorCode::AnswerNotPinned) => ("pin", &self.pin),
                _ => ("rerun", &self.rerun),
            };
            let id = shell_line(std::slice::from_ref(&case.id));
            self.progress.suspend(|| complain(format!("{text}  {label}: {command} --id {id}\n")));
        }
        self.progress.inc(1);
        if let Some(Ok(writer)) = &mut self.report
            && let Err(error) = writer.add(&report::entry(case, judged))
        {
            self.report = Some(Err(error));
        }
    }
}

impl Run {
    fn open_baseline(&self, suite: &Suite) -> Result<Baseline> {
        match &self.baseline {
            None => Ok(Baseline::default()),
            Some(path) if self.update_baseline => {
                let baseline = Baseline::open(path, Mode::Update)?;
                Ok(baseline.refuse_other_suite(suite).map(|()| baseline)?)
            }
            Some(path) => Ok(Baseline::existing(path, suite)?),
        }
    }

    fn refuse_to_overwrite(&self, opened: &OpenSuite) -> Result<()> {
        let suite = &opened.suite;
        if let Some(baseline) = self.baseline.as_ref().filter(|_| self.update_baseline) {
            spare_suite(suite, baseline)?;
        }
        let Some(report) = self.full_report.as_ref().filter(|path| *path != Path::new("-")) else {
            return Ok(());
        };
        spare(self.baseline.iter().chain(&self.adapter.errors).chain([&opened.source]), report)?;
        Sort::Report.claim(report)?;
        // An earlier report among envelopes is found like a fixture, and is none.
        if !(suite.config.has_envelopes() && has_contents(report)) {
            spare_suite(suite, report)?;
        }
        Ok(())
    }

    pub fn execute(self) -> Result<u8> {
        let started = Instant::now();
        let (opened, selection) = self.selection.open()?;
        let suite = &opened.suite;
        self.refuse_to_overwrite(&opened)?;
        let baseline = self.open_baseline(suite)?;
        let (adapter, _strays) = self.adapter.adapter(&self.command, Some(suite))?;
        let mut rerun = ["conformkit", "run", "--impl", &self.command].map(str::to_owned).to_vec();
        rerun.extend(self.selection.to_words(&opened).into_iter().chain(self.adapter.to_words()));
        let file = self.baseline.as_deref().unwrap_or(Path::new(SUGGESTED_BASELINE));
        let with_baseline =
            [rerun.clone(), vec!["--baseline".to_owned(), file.display().to_string()]].concat();
        let report = self.full_report.is_some().then(ReportWriter::new);
        let mut screen = Screen {
            folder: &opened.source,
            rerun: shell_line(if self.baseline.is_some() { &with_baseline } else { &rerun }),
            pin: format!("{} --update-baseline", shell_line(&with_baseline)),
            shows_known: self.show_known,
            progress: ProgressBar::hidden(),
            report,
        };
        let run = adapters::Run {
            suite,
            selection: &selection,
            adapter: &adapter,
            baseline: &baseline,
            workers: self.adapter.workers(),
        };
        let finished = run.execute(&mut screen);
        screen.progress.finish_and_clear();
        let mut finished = finished?;

        let status = finished.conclusion.exit_status();
        if status != 0 && !finished.stderr.is_empty() {
            let lines: String = finished
                .stderr
                .lines()
                .map(|line| format!("  stderr | {}\n", visible(line)))
                .collect();
            complain(format!("The end of the stderr of an adapter that failed:\n{lines}"));
        }
        if finished.conclusion.tally.unpinned > 0 {
            complain(format!(
                "To pin every answer, and list every other failure as known:\n  {}\nLater runs then need the same --baseline.",
                screen.pin
            ));
        }
        finished.conclusion.warnings.iter().for_each(warn);
        if !finished.conclusion.problems.is_empty() {
            complain(&finished.conclusion.problems);
        }
        let is_on_stdout = self.full_report.as_deref() == Some(Path::new("-"));
        let summary = summary::of_run(&finished);
        if is_on_stdout {
            complain(summary)
        } else {
            say(summary)
        }

        if let (Some(path), Some(writer)) = (&self.full_report, screen.report) {
            let writer =
                writer.map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))?;
            finished.report.seconds =
                Number::from_f64(started.elapsed().as_secs_f64()).filter(|_| self.timings);
            if let (Some(implementation), Some(name)) =
                (&mut finished.report.implementation, self.name)
            {
                implementation.name = name;
            }
            let write = |out: &mut dyn io::Write| writer.finish(&finished.report, out);
            if is_on_stdout { emit(write)? } else { Staged::new(path, write)?.commit()? }
        }
        Ok(status)
    }
}
