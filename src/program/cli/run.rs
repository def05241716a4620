//! `conformkit run`, which runs a suite against one or more implementations.

mod last_failed;
mod plan;
mod screen;
mod subject_run;
mod watch;

use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_harness::ledger::{Baseline, Mode};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::{Result, process};
use subject_run::SubjectRun;

use super::implementation::{AdapterArgs, Subject, distinct_names};
use super::location::SelectionArgs;
use super::summary;
use super::terminal::{complain, say};
use super::views::{self, View, ViewArgs};
use crate::program::report::stored::Stored;

/// The path that stands for stdout.
const STDOUT: &str = "-";

/// Run a suite against an implementation
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit run
  conformkit run --impl 'python3 adapter.py' --junit junit.xml
  conformkit run --watch --last-failed --fail-fast
  conformkit run --verbose --id 'render/if.json::else-branch'
  conformkit run ../toml-test --preset toml --impl ./decoder --full-report=claim.json")]
pub struct Run {
    /// An adapter's command, or a name in the config; may be repeated [default: all in the config]
    #[arg(long = "impl", value_name = "COMMAND")]
    commands: Vec<String>,
    /// The file of known failures and pinned answers [default: that in the config]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Bring the baseline up to date for the selected cases
    #[arg(long)]
    update_baseline: bool,
    /// Also show the failures that the baseline expects
    #[arg(long)]
    show_known: bool,
    /// Stop at the first failure
    #[arg(short = 'x', long, conflicts_with = "update_baseline")]
    fail_fast: bool,
    /// Only the cases that failed when they were last run; all, if none did
    #[arg(long)]
    last_failed: bool,
    /// Run again whenever a file changes in the suite, or in PATH [default: this folder]
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = ".")]
    watch: Vec<PathBuf>,
    /// This is one of the runs that --watch starts
    #[arg(long, hide = true)]
    watched: bool,
    /// Show requests, replies and stderr as they come, a case at a time, with no time-out
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    adapter: AdapterArgs,
    #[command(flatten)]
    views: ViewArgs,
    /// Write the JSON report to PATH, or to stdout
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = STDOUT, help_heading = "Reports")]
    full_report: Option<PathBuf>,
    /// The implementation's name in reports [default: from the config, its hello, or its file]
    #[arg(long, help_heading = "Reports")]
    name: Option<String>,
    /// Put the run's duration in the report, which then differs from run to run
    #[arg(long, requires = "full_report", help_heading = "Reports")]
    timings: bool,
}

impl Run {
    /// Runs each implementation in turn. The exit status is the highest that any of them gets.
    pub fn execute(self) -> Result<u8> {
        if !self.watch.is_empty() && !self.watched {
            return watch::watch(&self);
        }

        let plan = self.prepare()?;
        let mut baselines = Vec::new();
        for subject in &plan.subjects {
            baselines.push(self.open_baseline(subject, &plan.opened.suite)?);
        }

        let has_several = plan.subjects.len() > 1;
        let mut statuses = Vec::new();
        let mut reports = Vec::new();
        for (subject, baseline) in plan.subjects.iter().zip(&baselines) {
            if process::is_interrupted() {
                break;
            }
            if has_several || subject.adapter.configured_name.is_some() {
                self.print_summary(summary::heading(&subject.label));
            }
            let outcome = SubjectRun::new(&self, &plan, subject, baseline).execute()?;
            statuses.push(outcome.status);
            reports.extend(outcome.report);
        }

        make_names_distinct(&mut reports);
        if reports.len() < plan.subjects.len() {
            reports.push(Stored::unfinished());
        }
        views::write(&self.views.requested(), &reports)?;

        if has_several {
            let names = plan.subjects.iter().map(|subject| subject.argument.as_str());
            self.print_summary(summary::of_several(names, &statuses));
        }
        Ok(statuses.into_iter().max().unwrap_or(0))
    }

    /// An implementation that has no baseline gets an empty one.
    fn open_baseline(&self, subject: &Subject, suite: &ValidatedSuite) -> Result<Baseline> {
        let Some(path) = &subject.baseline else { return Ok(Baseline::default()) };
        if !self.update_baseline {
            return Ok(Baseline::existing(path, suite)?);
        }

        let baseline = Baseline::open(path, Mode::Update)?;
        baseline.refuse_other_suite(suite)?;
        Ok(baseline)
    }

    /// Whether the JSON report has to be made, be it for its own sake or for a view.
    fn wants_a_report(&self) -> bool {
        self.full_report.is_some() || !self.views.requested().is_empty()
    }

    fn is_report_on_stdout(&self) -> bool {
        self.full_report.as_deref() == Some(Path::new(STDOUT))
    }

    /// Prints a part of the summary. It goes to stderr if stdout is kept for the report.
    fn print_summary(&self, text: String) {
        if self.is_report_on_stdout() { complain(text) } else { say(text) }
    }

    /// The files to which the run writes its report and its views.
    fn outputs(&self) -> Vec<View<'_>> {
        let mut outputs = self.views.requested();
        if let Some(path) = &self.full_report
            && !self.is_report_on_stdout()
        {
            outputs.insert(0, View::json(path));
        }
        outputs
    }
}

/// Numbers the implementations in `reports` that share a name, so that a view can tell them apart.
fn make_names_distinct(reports: &mut [Stored]) {
    let implementations: Vec<_> =
        reports.iter_mut().filter_map(|report| report.head.implementation.as_mut()).collect();
    let names: Vec<String> =
        implementations.iter().map(|implementation| implementation.name.clone()).collect();

    for (implementation, name) in implementations.into_iter().zip(distinct_names(&names)) {
        implementation.name = name;
    }
}
