//! Works out from the arguments of `run` what is to be run, and refuses what cannot or must not be.

use std::time::Duration;

use conformkit_suite::files::has_contents;
use conformkit_suite::process::Tracing;
use conformkit_suite::{Problems, Result, visible};

use super::Run;
use crate::ErrorCode;
use crate::program::adapters::Adapter;
use crate::program::cli::implementation::{ConfiguredImplementations, DEFAULT_TIMEOUT, Subject};
use crate::program::cli::outputs::{refuse_input, refuse_repeats, refuse_suite_file};
use crate::program::cli::views;
use crate::program::selection::Selection;
use crate::program::tools::archive::OpenSuite;

/// A time-out that is longer than anyone sits in a debugger.
const NO_TIMEOUT: Duration = Duration::from_secs(100_000_000);

/// The suite, the cases and the implementations that the arguments name.
pub(super) struct Plan {
    pub opened: OpenSuite,
    pub selection: Selection,
    pub subjects: Vec<Subject>,
}

impl Run {
    /// Makes the plan, and claims the files that the run will write.
    pub(super) fn prepare(&self) -> Result<Plan> {
        // Even a run that fails at once must not leave earlier results in place. So the outputs are
        // claimed before any problem with the plan is reported.
        let plan = self.plan();
        let claimed = self.claim_outputs(plan.as_ref().ok());
        let plan = plan?;
        claimed?;

        if self.update_baseline {
            refuse_harmful_baselines(&plan)?;
        }
        Ok(plan)
    }

    /// Opens the suite and resolves the implementations. No output file is touched.
    pub(super) fn plan(&self) -> Result<Plan> {
        let (opened, mut selection) = self.selection.open().map_err(with_hint_on_missing_equals)?;
        // A report and an update of the baseline are about the whole suite.
        selection.may_leave_files_unread = !self.wants_a_report() && !self.update_baseline;

        let description = self.selection.description_args.description();
        let configured = ConfiguredImplementations::read(&opened.source, &description)?;
        let suite = Some(&opened.suite);
        let mut subjects = Vec::new();
        for argument in configured.given_or_all(&self.commands)? {
            let mut subject =
                self.adapter.subject(&argument, &configured, suite, DEFAULT_TIMEOUT)?;
            subject.baseline = self.baseline.clone().or(subject.baseline);
            if self.verbose {
                self.make_verbose(&mut subject.adapter);
            }
            subjects.push(subject);
        }

        self.refuse_unfitting_options(&subjects)?;
        Ok(Plan { opened, selection, subjects })
    }

    /// Shows all that passes to and from `adapter`. Unless `--timeout` is given, the adapter may also
    /// stop in a debugger.
    fn make_verbose(&self, adapter: &mut Adapter) {
        if self.adapter.has_timeout() {
            adapter.tracing = Tracing::Traffic;
        } else {
            adapter.tracing = Tracing::Debugger;
            adapter.timeout = NO_TIMEOUT;
        }
    }

    /// Refuses the options that make no sense for these `subjects`.
    fn refuse_unfitting_options(&self, subjects: &[Subject]) -> Result<()> {
        let options_for_one = [
            ("--baseline", self.baseline.is_some()),
            ("--full-report", self.full_report.is_some()),
            ("--name", self.name.is_some()),
        ];
        for (option, is_given) in options_for_one {
            if is_given && subjects.len() > 1 {
                let names: Vec<String> =
                    subjects.iter().map(|subject| visible(&subject.argument)).collect();
                let names = names.join(", ");
                let message = format!(
                    "{option} is for one implementation; choose it with --impl, of: {names}"
                );
                return Err(ErrorCode::UnusableCall.because(message).into());
            }
        }

        if self.update_baseline && subjects.iter().all(|subject| subject.baseline.is_none()) {
            let message = "there is no baseline to update; pass --baseline FILE, or give the implementation `baseline` in the config";
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        Ok(())
    }

    /// Claims the report and the views. With a `plan`, none of them may be a file that the run reads.
    fn claim_outputs(&self, plan: Option<&Plan>) -> Result<()> {
        views::claim(&self.outputs(), |path| {
            let Some(Plan { opened, subjects, .. }) = plan else { return Ok(()) };
            let subject_files =
                subjects.iter().flat_map(|subject| subject.baseline.iter().chain(&subject.errors));
            refuse_input(subject_files.chain([&opened.source]), path)?;

            // In a suite of envelopes, the scan finds an earlier report as it finds a fixture. Such a
            // file is told from a fixture by its contents, which the claim goes on to check.
            let may_be_earlier_report = opened.suite.config.has_envelopes() && has_contents(path);
            if may_be_earlier_report { Ok(()) } else { refuse_suite_file(&opened.suite, path) }
        })
    }
}

/// Refuses to update a baseline that two implementations share, or that is a file of the suite.
fn refuse_harmful_baselines(plan: &Plan) -> Result<()> {
    let baselines: Vec<_> =
        plan.subjects.iter().filter_map(|subject| subject.baseline.as_ref()).collect();
    refuse_repeats(&baselines)?;
    for baseline in baselines {
        refuse_suite_file(&plan.opened.suite, baseline)?;
    }
    Ok(())
}

/// A path after `--full-report` or `--watch`, with no `=`, is taken for the suite's path. If the
/// suite then cannot be opened, this adds a hint to the first of the `problems`.
fn with_hint_on_missing_equals(mut problems: Problems) -> Problems {
    let words: Vec<String> =
        std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let lacks_equals = |pair: &&[String]| {
        ["--full-report", "--watch"].contains(&pair[0].as_str()) && !pair[1].starts_with('-')
    };

    if let Some([option, path]) = words.windows(2).find(lacks_equals)
        && let Some(first) = problems.0.first_mut()
    {
        first.message += &format!("\na path for {option} follows a `=`, as in {option}={path}");
    }
    problems
}
