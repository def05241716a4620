//! Runs one implementation, prints its summary and writes its report.

use std::io;
use std::time::Instant;

use conformkit_harness::ledger::Baseline;
use conformkit_suite::files::Staged;
use conformkit_suite::{Problems, Result};

use super::Run;
use super::last_failed::LastFailed;
use super::plan::Plan;
use super::screen::{Advice, Screen};
use crate::program::adapters;
use crate::program::cli::implementation::Subject;
use crate::program::cli::summary;
use crate::program::cli::terminal::{complain, emit, shell_line};
use crate::program::report::ReportWriter;
use crate::program::report::stored::{Stored, Timings};
use crate::program::selection::Selection;
use crate::program::tools::archive::OpenSuite;
use crate::types::report::Root;
use crate::{ErrorCode, Number};

/// The baseline that the advice on pinning names, if the run has none.
const SUGGESTED_BASELINE: &str = "baseline.toml";

/// The part of `conformkit run` that is about one implementation.
pub(super) struct SubjectRun<'a> {
    args: &'a Run,
    plan: &'a Plan,
    subject: &'a Subject,
    baseline: &'a Baseline,
    last_failed: LastFailed,
}

pub(super) struct RunOutcome {
    /// The exit status that this implementation alone would give.
    pub status: u8,
    /// The report, which is kept only if a view is to be made of it.
    pub report: Option<Stored>,
}

impl<'a> SubjectRun<'a> {
    pub(super) fn new(
        args: &'a Run,
        plan: &'a Plan,
        subject: &'a Subject,
        baseline: &'a Baseline,
    ) -> Self {
        let last_failed = LastFailed::load(&plan.opened.source, &subject.argument);
        Self { args, plan, subject, baseline, last_failed }
    }

    /// Runs the selected cases or, with `--last-failed`, those of them that failed before.
    pub(super) fn execute(mut self) -> Result<RunOutcome> {
        let plan = self.plan;
        if self.args.last_failed
            && let Some(failures) = self.last_failed.narrow(&plan.selection, &plan.opened.suite)
        {
            match self.run_cases(&failures) {
                Err(problems) if is_nothing_selected(&problems) => {
                    complain("None of those is among the selected cases, so none is left out.");
                }
                // A watch must not come to rest on a green that the other cases may not share.
                Ok(outcome) if outcome.status == 0 && self.args.watched => {
                    complain("Those hold now, so the others are run too.");
                }
                Ok(outcome) if outcome.status == 0 => {
                    self.args.print_summary(self.last_failed.message_when_all_hold());
                    return Ok(outcome);
                }
                failed => return failed,
            }
        }
        self.run_cases(&plan.selection)
    }

    fn run_cases(&mut self, selection: &Selection) -> Result<RunOutcome> {
        let started = Instant::now();
        let args = self.args;
        let OpenSuite { suite, source, .. } = &self.plan.opened;

        let folder = if source.is_dir() { &suite.root } else { source };
        let writer = args.wants_a_report().then(ReportWriter::new);
        let mut screen = Screen::new(folder, self.advice(), writer, &mut self.last_failed);
        screen.shows_known = args.show_known;
        screen.is_verbose = args.verbose;

        let run = adapters::Run {
            suite,
            selection,
            adapter: &self.subject.adapter,
            baseline: self.baseline,
            workers: if args.verbose { 1 } else { args.adapter.workers() },
            fails_fast: args.fail_fast,
        };
        let finished = run.execute(&mut screen);
        screen.clear_progress();
        let mut finished = finished?;
        screen.show_problems(&finished);
        let Screen { writer, durations, .. } = screen;

        let has_run_every_case =
            !finished.conclusion.is_partial && self.plan.selection.is_everything();
        self.last_failed.store(has_run_every_case);
        args.print_summary(summary::of_run(&finished, suite));

        let status = finished.conclusion.exit_status();
        let Some(writer) = writer else { return Ok(RunOutcome { status, report: None }) };
        let writer = writer
            .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(std::env::temp_dir()))?;
        let timings = Timings { of_run: started.elapsed(), of_cases: durations };
        let report = self.write_report(writer, &mut finished.report, timings)?;
        Ok(RunOutcome { status, report })
    }

    /// The commands that are suggested beside a failure. They repeat the options of this run.
    fn advice(&self) -> Advice {
        let mut words = ["conformkit", "run", "--impl"].map(str::to_owned).to_vec();
        words.push(self.subject.argument.clone());
        words.extend(self.args.selection.to_words(&self.plan.opened));
        words.extend(self.args.adapter.to_words());
        if let Some(baseline) = &self.args.baseline {
            words.extend(["--baseline".to_owned(), baseline.display().to_string()]);
        }
        let rerun = shell_line(&words);

        if self.subject.baseline.is_none() {
            words.extend(["--baseline".to_owned(), SUGGESTED_BASELINE.to_owned()]);
        }
        Advice { rerun, pin: shell_line(&words) + " --update-baseline" }
    }

    /// Writes the report to where `--full-report` says. If views are wanted, it also returns it.
    fn write_report(
        &self,
        mut writer: ReportWriter,
        head: &mut Root,
        timings: Timings,
    ) -> Result<Option<Stored>> {
        if self.args.timings {
            head.seconds = Number::from_f64(timings.of_run.as_secs_f64());
        }
        if let Some(name) = &self.args.name
            && let Some(implementation) = &mut head.implementation
        {
            implementation.name.clone_from(name);
            implementation.configured = None;
        }

        let mut write = |out: &mut dyn io::Write| writer.write(head, out);
        match &self.args.full_report {
            Some(_) if self.args.is_report_on_stdout() => emit(&mut write)?,
            Some(path) => Staged::new(path, &mut write)?.commit()?,
            None => {}
        }
        if self.args.views.requested().is_empty() {
            return Ok(None);
        }

        // Views are made from a stored report, just as they are by `conformkit report`.
        let mut json = Vec::new();
        write(&mut json).map_err(|error| ErrorCode::CannotWrite.because(error))?;
        let text =
            String::from_utf8(json).map_err(|error| ErrorCode::CannotWrite.because(error))?;
        let mut report = Stored::parse(text)?;
        report.timings = Some(timings);
        Ok(Some(report))
    }
}

fn is_nothing_selected(problems: &Problems) -> bool {
    problems.0.iter().all(|problem| problem.code == ErrorCode::NothingSelected)
}
