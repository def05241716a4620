//! Shows the progress and the failures of a run while it goes on.

use std::io;
use std::path::Path;
use std::time::Duration;

use anstyle::Style;
use conformkit_suite::cases::Case;
use conformkit_suite::visible;
use indicatif::ProgressBar;

use super::last_failed::LastFailed;
use crate::ErrorCode;
use crate::program::adapters::{Finished, Observer};
use crate::program::cli::terminal::{BAD, GOOD, complain, progress_bar, shell_line, warn};
use crate::program::report::{self, ReportWriter};
use conformkit_harness::ledger::Judged;

/// The commands that are suggested beside a failure, to which the case's `--id` is added.
pub struct Advice {
    /// The command that runs a case again.
    pub rerun: String,
    /// The command that pins a case's answer in the baseline.
    pub pin: String,
}

/// The observer of `conformkit run`. It also hands each case on to the report and to `--last-failed`.
pub struct Screen<'a> {
    /// Whether the failures that the baseline expects are shown too.
    pub shows_known: bool,
    /// Whether the adapter's stderr is shown as it comes.
    pub is_verbose: bool,
    /// The writer of the report if one is wanted, or the error that ended the writing.
    pub writer: Option<io::Result<ReportWriter>>,
    /// How long each case in the report took.
    pub durations: Vec<Duration>,
    /// The suite's folder or ZIP, which is shown before the path of a failing case.
    folder: &'a Path,
    advice: Advice,
    progress: ProgressBar,
    last_failed: &'a mut LastFailed,
}

/// Colours the heading of a failure's `description`, and the lines with the two sides of its diff.
fn coloured(description: &str) -> String {
    let mut text = String::new();
    for (index, line) in description.lines().enumerate() {
        let style = match line.split_once(':') {
            _ if index == 0 => BAD,
            Some(("    wanted" | "    pinned", _)) => GOOD,
            Some(("    given", _)) => BAD,
            _ => Style::new(),
        };
        text += &format!("{style}{line}{style:#}\n");
    }
    text
}

impl<'a> Screen<'a> {
    pub fn new(
        folder: &'a Path,
        advice: Advice,
        writer: Option<io::Result<ReportWriter>>,
        last_failed: &'a mut LastFailed,
    ) -> Self {
        Self {
            shows_known: false,
            is_verbose: false,
            writer,
            durations: Vec::new(),
            folder,
            advice,
            progress: ProgressBar::hidden(),
            last_failed,
        }
    }

    fn show_failure(&self, case: &Case, judged: &Judged) {
        let text = coloured(&judged.describe(case, self.folder));
        let (label, command) = match judged.code() {
            Some(ErrorCode::AnswerNotPinned) => ("pin", &self.advice.pin),
            _ => ("rerun", &self.advice.rerun),
        };
        let id = shell_line(std::slice::from_ref(&case.id));
        self.progress.suspend(|| complain(format!("{text}  {label}: {command} --id {id}\n")));
    }

    pub fn clear_progress(&self) {
        self.progress.finish_and_clear();
    }

    /// Shows the warnings and problems of a `finished` run that belong to no one case.
    pub fn show_problems(&self, finished: &Finished) {
        let Finished { conclusion, stderr, .. } = finished;
        if conclusion.exit_status() != 0 && !stderr.is_empty() && !self.is_verbose {
            let lines: String =
                stderr.lines().map(|line| format!("  stderr | {}\n", visible(line))).collect();
            complain(format!("The end of the stderr of an adapter that failed:\n{lines}"));
        }
        if conclusion.tally.unpinned > 0 {
            complain(format!(
                "To pin every answer, and list every other failure as known:\n  {}\nLater runs then need the same baseline.",
                self.advice.pin
            ));
        }
        conclusion.warnings.iter().for_each(warn);

        // A stop that `--fail-fast` asked for is no error, and the summary tells of it.
        let mut errors = conclusion.problems.clone();
        errors.0.retain(|problem| problem.code != ErrorCode::StoppedAtAFailure);
        if !errors.is_empty() {
            complain(errors);
        }
    }
}

impl Observer for Screen<'_> {
    fn begin(&mut self, cases: Option<usize>) {
        if !self.is_verbose {
            self.progress = progress_bar(cases, "cases");
        }
    }

    fn case(&mut self, case: &Case, judged: Judged, duration: Duration) {
        let is_red = judged.outcome.is_red();
        let shows_every_failure = self.shows_known || self.is_verbose;
        if is_red || (shows_every_failure && judged.failure.is_some()) {
            self.show_failure(case, &judged);
        }
        self.progress.inc(1);
        self.last_failed.note(&case.id, is_red);

        if let Some(Ok(writer)) = &mut self.writer {
            self.durations.push(duration);
            if let Err(error) = writer.add(&report::entry(case, judged)) {
                self.writer = Some(Err(error));
            }
        }
    }
}
