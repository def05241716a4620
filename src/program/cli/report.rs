//! `conformkit report`, which reads reports, and merges, renders or compares them.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::ErrorCode;
use crate::program::report::comparison::Comparison;
use crate::program::report::merge;
use crate::program::report::stored::Stored;
use clap::Args;
use conformkit_suite::{Result, counted, visible};

use super::outputs::refuse_input;
use super::summary;
use super::terminal::{BAD, emit, say};
use super::views::{self, View, ViewArgs};

/// Render reports. Shards are merged; several runs make a matrix
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit report ours.json theirs.json --html matrix.html
  conformkit report shard-*.json --json whole.json --junit junit.xml --badge badge.svg
  conformkit report main.json branch.json --compare")]
pub struct Report {
    /// What `run --full-report` wrote
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    views: ViewArgs,
    /// Write the report that the shards add up to
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,
    /// Fail if the second of two runs has regressions, lost passes, or failed as a whole
    #[arg(long)]
    compare: bool,
}

impl Report {
    pub fn execute(self) -> Result<u8> {
        let mut outputs = self.views.requested();
        outputs.extend(self.json.as_ref().map(View::json));
        views::claim(&outputs, |path| refuse_input(&self.reports, path))?;

        let runs = merge::read_runs(&self.reports)?;
        self.refuse_unfitting_options(&runs)?;
        views::write(&outputs, &runs)?;
        for run in &runs {
            say(summary::of_report(run));
        }

        let [before, after] = runs.as_slice() else { return Ok(0) };
        // Two implementations differ in hundreds of cases, which the matrix shows better.
        if !self.compare && !before.has_same_implementation_as(after) {
            return Ok(0);
        }
        let comparison = Comparison::of(before, after);
        emit(|out| write_sections(&comparison, out))?;
        say_remarks(&comparison, before, after);

        let is_worse = comparison.is_a_step_back() || after.failed_as_a_whole();
        Ok(if self.compare && is_worse { 1 } else { 0 })
    }

    /// Refuses `--compare` and `--json` if they make no sense for these `runs`.
    fn refuse_unfitting_options(&self, runs: &[Stored]) -> Result<()> {
        if (self.compare && runs.len() != 2) || (self.json.is_some() && runs.len() != 1) {
            let message = format!("--compare takes two runs and --json one, not {}", runs.len());
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        if self.compare
            && let [before, after] = runs
            && (runs.iter().any(Stored::is_partial)
                || before.head.selection != after.head.selection)
        {
            let message = "a partial run, or runs of different selections, would hide regressions";
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        Ok(())
    }
}

/// Says what the lists of changed cases do not show.
fn say_remarks(comparison: &Comparison<'_>, before: &Stored, after: &Stored) {
    if comparison.lost_passes > 0 {
        let cases = counted(comparison.lost_passes, "case");
        say(format!("{BAD}Gone, and held before: {cases}{BAD:#}"));
    }
    if !before.is_detailed() || !after.is_detailed() {
        say("A report is of an older format, so features and single checks were not compared.");
    }
    if let Some(features) = comparison.dropped_features() {
        let features = visible(&features);
        say(format!("{BAD}No longer declared, so no longer checked: {features}{BAD:#}"));
    }
    if after.failed_as_a_whole() {
        say(format!("{BAD}The second run failed as a whole.{BAD:#}"));
    }
}

fn write_sections(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    for section in comparison.sections() {
        writeln!(out, "{}: {}", section.heading, section.count())?;
        for case in section.cases() {
            writeln!(out, "  {} ({})", visible(&case.id), case.outcome)?;
        }
    }
    Ok(())
}
