//! What a person sees of a run while it goes on.

use std::io;
use std::path::Path;
use std::time::Duration;

use conformkit_suite::cases::Case;
use conformkit_suite::visible;
use indicatif::ProgressBar;

use super::last_failed::LastFailed;
use crate::program::adapters::{Finished, Observer};
use crate::program::cli::terminal::{BAD, GOOD, complain, progress_bar, shell_line, warn};
use crate::program::report::{self, ReportWriter};
use crate::{ErrorCode, Problems};
use conformkit_harness::ledger::Judged;

pub struct Screen<'a> {
    pub shows_known: bool,
    /// Whether the adapter's stderr is shown as it comes.
    pub is_verbose: bool,
    /// How long each case in the report took.
    pub durations: Vec<Duration>,
    folder: &'a Path,
    /// The commands that run a case again, and that pin its answer, but for its id.
    rerun: String,
    pin: String,
    progress: ProgressBar,
    report: Option<io::Result<ReportWriter>>,
    last_failed: &'a mut LastFailed,
}

impl<'a> Screen<'a> {
    /// It also hands each case on to the `report` and to `last_failed`.
    pub fn new(
        folder: &'a Path,
        [rerun, pin]: [String; 2],
        report: Option<io::Result<ReportWriter>>,
        last_failed: &'a mut LastFailed,
    ) -> Self {
        let progress = ProgressBar::hidden();
        Self {
            shows_known: false,
            is_verbose: false,
            durations: Vec::new(),
            folder,
            rerun,
            pin,
            progress,
            report,
            last_failed,
        }
    }

    fn show(&self, case: &Case, judged: &Judged) {
        let colour =
            |(index, line): (usize, &str)| match line.split_once(':').map(|(label, _)| label) {
                _ if index == 0 => format!("{BAD}{line}{BAD:#}\n"),
                Some("    wanted" | "    pinned") => format!("{GOOD}{line}{GOOD:#}\n"),
                Some("    given") => format!("{BAD}{line}{BAD:#}\n"),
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

    /// Shows what a run that has `finished` found besides its cases, and gives back the report.
    pub fn finish(self, finished: Option<&Finished>) -> Option<io::Result<ReportWriter>> {
        self.progress.finish_and_clear();
        let Finished { conclusion, stderr, .. } = finished?;
        if conclusion.exit_status() != 0 && !stderr.is_empty() && !self.is_verbose {
            let lines: String =
                stderr.lines().map(|line| format!("  stderr | {}\n", visible(line))).collect();
            complain(format!("The end of the stderr of an adapter that failed:\n{lines}"));
        }
        if conclusion.tally.unpinned > 0 {
            complain(format!(
                "To pin every answer, and list every other failure as known:\n  {}\nLater runs then need the same baseline.",
                self.pin
            ));
        }
        conclusion.warnings.iter().for_each(warn);
        // A stop that was asked for is no error; the summary tells of it.
        let errors =
            conclusion.problems.0.iter().filter(|it| it.code != ErrorCode::StoppedAtAFailure);
        let errors = Problems::from_iter(errors.cloned());
        if !errors.is_empty() {
            complain(errors);
        }
        self.report
    }
}

impl Observer for Screen<'_> {
    fn begin(&mut self, cases: Option<usize>) {
        if !self.is_verbose {
            self.progress = progress_bar(cases, "cases");
        }
    }

    fn case(&mut self, case: &Case, judged: Judged, duration: Duration) {
        if judged.outcome.is_red()
            || (self.shows_known || self.is_verbose) && judged.failure.is_some()
        {
            self.show(case, &judged);
        }
        self.progress.inc(1);
        self.last_failed.note(&case.id, judged.outcome.is_red());
        self.durations.extend(self.report.is_some().then_some(duration));
        if let Some(Ok(writer)) = &mut self.report
            && let Err(error) = writer.add(&report::entry(case, judged))
        {
            self.report = Some(Err(error));
        }
    }
}
