//! `conformkit run`.

mod last_failed;
mod screen;
mod watch;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::files::{Staged, has_contents};

use conformkit_suite::{Problems, Result, process, visible};
use last_failed::LastFailed;
use screen::Screen;

use super::adapter::{AdapterArgs, Configured, Subject, USUAL_TIMEOUT, distinct_names};
use super::location::SelectionArgs;
use super::outputs::{Sort, refuse_repeats, spare, spare_suite};
use super::summary;
use super::terminal::{complain, emit, say, shell_line};
use super::views::{self, View, ViewArgs};
use crate::program::adapters::{self, Finished};
use crate::program::report::stored::{Stored, Timings};
use crate::program::report::{self, ReportWriter};
use crate::program::selection::Selection;
use crate::program::tools::archive::OpenSuite;
use crate::{ErrorCode, Number};
use conformkit_harness::ledger::{Baseline, Mode};
use conformkit_suite::process::Audience;

/// The baseline that the advice on pinning names, if the run has none.
const SUGGESTED_BASELINE: &str = "baseline.toml";
/// As long as anyone sits in a debugger.
const NO_TIMEOUT: Duration = Duration::from_secs(100_000_000);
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

/// What the arguments come to.
struct Plan {
    opened: OpenSuite,
    selection: Selection,
    subjects: Vec<Subject>,
}

/// A path after `--full-report` or `--watch`, with no `=`, is taken for the suite's.
fn with_advice_on_values(mut problems: Problems) -> Problems {
    let words = Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let is_slip = |pair: &&[String]| {
        ["--full-report", "--watch"].contains(&&*pair[0]) && !pair[1].starts_with('-')
    };
    if let (Some([option, path]), Some(first)) =
        (words.windows(2).find(is_slip), problems.0.first_mut())
    {
        first.message += &format!("\na path for {option} follows a `=`, as in {option}={path}");
    }
    problems
}

fn make_names_distinct(runs: &mut [Stored]) {
    let implementations: Vec<_> =
        runs.iter_mut().flat_map(|run| &mut run.head.implementation).collect();
    let names: Vec<String> = implementations.iter().map(|own| own.name.clone()).collect();
    for (implementation, name) in implementations.into_iter().zip(distinct_names(&names)) {
        implementation.name = name;
    }
}

impl Run {
    pub fn execute(self) -> Result<u8> {
        if !self.watch.is_empty() && !self.watched {
            return watch::watch(&self);
        }
        let plan = self.prepare()?;
        let baselines = plan.subjects.iter().map(|it| self.open_baseline(it, &plan.opened.suite));
        let baselines = baselines.collect::<Result<Vec<_>>>()?;
        let mut statuses = Vec::new();
        let mut runs = Vec::new();
        for (subject, baseline) in plan.subjects.iter().zip(&baselines) {
            if process::is_interrupted() {
                break;
            } else if plan.subjects.len() > 1 || subject.adapter.configured_name.is_some() {
                self.tell(summary::heading(&subject.label));
            }
            statuses.push(self.run_one(&plan, subject, baseline, &mut runs)?);
        }
        make_names_distinct(&mut runs);
        if runs.len() < plan.subjects.len() {
            runs.push(Stored::unfinished());
        }
        views::write(&self.views.all(), &runs)?;
        if plan.subjects.len() > 1 {
            self.tell(summary::of_several(plan.subjects.iter().map(|it| &*it.asked), &statuses));
        }
        Ok(statuses.into_iter().max().unwrap_or(0))
    }

    /// Makes the plan, and claims the files that the run will write.
    fn prepare(&self) -> Result<Plan> {
        let plan = self.plan();
        let claimed = self.claim_outputs(plan.as_ref().ok());
        let plan = plan?;
        claimed?;
        self.refuse_to_overwrite_with_a_baseline(&plan)?;
        Ok(plan)
    }

    fn plan(&self) -> Result<Plan> {
        let (opened, mut selection) = self.selection.open().map_err(with_advice_on_values)?;
        // A report and an update of the baseline are about the whole suite.
        selection.is_only_about_cases = !self.wants_a_report() && !self.update_baseline;
        let configured = Configured::read(&opened.source, &self.selection.described.description())?;
        let mut subjects = Vec::new();
        for asked in configured.or_all(&self.commands)? {
            let mut subject =
                self.adapter.subject(&asked, &configured, Some(&opened.suite), USUAL_TIMEOUT)?;
            subject.baseline = self.baseline.clone().or(subject.baseline);
            if self.verbose && self.adapter.has_timeout() {
                subject.adapter.audience = Audience::Reader;
            } else if self.verbose {
                (subject.adapter.audience, subject.adapter.timeout) =
                    (Audience::Debugger, NO_TIMEOUT);
            }
            subjects.push(subject);
        }
        let for_one = [
            ("--baseline", self.baseline.is_some()),
            ("--full-report", self.full_report.is_some()),
            ("--name", self.name.is_some()),
        ];
        if let Some((option, _)) =
            for_one.iter().find(|(_, is_given)| *is_given && subjects.len() > 1)
        {
            let names = Vec::from_iter(subjects.iter().map(|it| visible(&it.asked))).join(", ");
            let message =
                format!("{option} is for one implementation; choose it with --impl, of: {names}");
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        if self.update_baseline && subjects.iter().all(|it| it.baseline.is_none()) {
            let message = "there is no baseline to update; pass --baseline FILE, or give the implementation `baseline` in the config";
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        Ok(Plan { opened, selection, subjects })
    }

    fn wants_a_report(&self) -> bool {
        self.full_report.is_some() || !self.views.all().is_empty()
    }

    fn is_report_on_stdout(&self) -> bool {
        self.full_report.as_deref() == Some(Path::new(STDOUT))
    }

    /// Prints a part of the summary.
    fn tell(&self, text: String) {
        if self.is_report_on_stdout() { complain(text) } else { say(text) }
    }

    /// The reports that it writes to files.
    fn outputs(&self) -> Vec<View<'_>> {
        let path = self.full_report.as_ref().filter(|_| !self.is_report_on_stdout());
        let report = path.map(|path| (path, Sort::Report, report::views::json as _));
        report.into_iter().chain(self.views.all()).collect()
    }

    fn open_baseline(&self, subject: &Subject, suite: &ValidatedSuite) -> Result<Baseline> {
        match (&subject.baseline, self.update_baseline) {
            (None, _) => Ok(Baseline::default()),
            (Some(path), false) => Ok(Baseline::existing(path, suite)?),
            (Some(path), true) => {
                let baseline = Baseline::open(path, Mode::Update)?;
                Ok(baseline.refuse_other_suite(suite).map(|()| baseline)?)
            }
        }
    }

    fn refuse_to_overwrite_with_a_baseline(&self, plan: &Plan) -> Result<()> {
        let baselines: Vec<_> =
            plan.subjects.iter().flat_map(|subject| &subject.baseline).collect();
        if self.update_baseline {
            refuse_repeats(&baselines)?;
            baselines.iter().try_for_each(|baseline| spare_suite(&plan.opened.suite, baseline))?;
        }
        Ok(())
    }

    /// Even a run that has no `plan`, as it fails at once, must leave no earlier results in place.
    fn claim_outputs(&self, plan: Option<&Plan>) -> Result<()> {
        views::claim(&self.outputs(), |path| {
            let Some(Plan { opened, subjects, .. }) = plan else { return Ok(()) };
            let own_files =
                subjects.iter().flat_map(|subject| subject.baseline.iter().chain(&subject.errors));
            spare(own_files.chain([&opened.source]), path)?;
            // An earlier report among envelopes is found like a fixture, and is none.
            let is_earlier_report = opened.suite.config.has_envelopes() && has_contents(path);
            if is_earlier_report { Ok(()) } else { spare_suite(&opened.suite, path) }
        })
    }

    /// The commands that run a case again, and that pin its answer, but for its id.
    fn advice(&self, plan: &Plan, subject: &Subject) -> [String; 2] {
        let mut words = ["conformkit", "run", "--impl", &subject.asked].map(str::to_owned).to_vec();
        words.extend(
            self.selection.to_words(&plan.opened).into_iter().chain(self.adapter.to_words()),
        );
        let with_baseline = |file: Option<&Path>| {
            let option = file.map(|file| ["--baseline".to_owned(), file.display().to_string()]);
            shell_line(&Vec::from_iter(words.iter().cloned().chain(option.into_iter().flatten())))
        };
        let suggested = subject.baseline.is_none().then_some(Path::new(SUGGESTED_BASELINE));
        let given = self.baseline.as_deref();
        [with_baseline(given), with_baseline(given.or(suggested)) + " --update-baseline"]
    }

    /// Gives its exit status. If views are wanted, its report is added to `runs`.
    fn run_one(
        &self,
        plan: &Plan,
        subject: &Subject,
        baseline: &Baseline,
        runs: &mut Vec<Stored>,
    ) -> Result<u8> {
        let mut last_failed = LastFailed::of(&plan.opened.source, &subject.asked);
        if self.last_failed
            && let Some(narrow) = last_failed.among(&plan.selection, &plan.opened.suite)
        {
            let earlier_runs = runs.len();
            match self.run_selection(plan, &narrow, subject, baseline, &mut last_failed, runs) {
                Err(problems)
                    if problems.0.iter().all(|it| it.code == ErrorCode::NothingSelected) =>
                {
                    complain("None of those is among the selected cases, so none is left out.");
                }
                // A watch must not come to rest on a green that the other cases may not share.
                Ok(0) if self.watched => complain("Those hold now, so the others are run too."),
                Ok(0) => {
                    self.tell(last_failed.all_held());
                    return Ok(0);
                }
                outcome => return outcome,
            }
            runs.truncate(earlier_runs);
        }
        self.run_selection(plan, &plan.selection, subject, baseline, &mut last_failed, runs)
    }

    fn run_selection(
        &self,
        plan: &Plan,
        selection: &Selection,
        subject: &Subject,
        baseline: &Baseline,
        last_failed: &mut LastFailed,
        runs: &mut Vec<Stored>,
    ) -> Result<u8> {
        let (started, OpenSuite { suite, source, .. }) = (Instant::now(), &plan.opened);
        let folder = if source.is_dir() { &suite.root } else { source };
        let unwritable =
            |error| ErrorCode::CannotWrite.because(error).in_file(std::env::temp_dir());
        let report = self.wants_a_report().then(ReportWriter::new);
        let mut screen = Screen::new(folder, self.advice(plan, subject), report, last_failed);
        (screen.shows_known, screen.is_verbose) = (self.show_known, self.verbose);
        let run = adapters::Run {
            suite,
            selection,
            adapter: &subject.adapter,
            baseline,
            workers: if self.verbose { 1 } else { self.adapter.workers() },
            fails_fast: self.fail_fast,
        };
        let finished = run.execute(&mut screen);
        let of_cases = std::mem::take(&mut screen.durations);
        let writer = screen.finish(finished.as_ref().ok());
        let mut finished = finished?;
        last_failed.store(!finished.conclusion.is_partial && plan.selection.is_everything());
        self.tell(summary::of_run(&finished, suite));
        if let Some(writer) = writer {
            let timings = Timings { of_run: started.elapsed(), of_cases };
            finished.report.seconds =
                Number::from_f64(timings.of_run.as_secs_f64()).filter(|_| self.timings);
            self.write_report(writer.map_err(unwritable)?, &mut finished, timings, runs)?;
        }
        Ok(finished.conclusion.exit_status())
    }

    fn write_report(
        &self,
        mut writer: ReportWriter,
        finished: &mut Finished,
        timings: Timings,
        runs: &mut Vec<Stored>,
    ) -> Result<()> {
        if let (Some(implementation), Some(name)) =
            (&mut finished.report.implementation, &self.name)
        {
            (implementation.name, implementation.configured) = (name.clone(), None);
        }
        let mut write = |out: &mut dyn io::Write| writer.write(&finished.report, out);
        match &self.full_report {
            Some(_) if self.is_report_on_stdout() => emit(&mut write)?,
            Some(path) => Staged::new(path, &mut write)?.commit()?,
            None => {}
        }
        if !self.views.all().is_empty() {
            let mut json = Vec::new();
            let text =
                write(&mut json).and_then(|()| String::from_utf8(json).map_err(io::Error::other));
            let mut report =
                Stored::parse(text.map_err(|error| ErrorCode::CannotWrite.because(error))?)?;
            report.timings = Some(timings);
            runs.push(report);
        }
        Ok(())
    }
}
