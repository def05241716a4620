//! `conformkit report`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::ErrorCode;
use crate::program::report::comparison::Comparison;
use crate::program::report::stored::Stored;
use crate::program::report::{merge, views};
use clap::Args;
use conformkit_suite::{Result, counted, visible};

use super::outputs::{Sort, spare};
use super::summary;
use super::terminal::{BAD, emit, say};
use super::views::{ViewArgs, claim, write};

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
    fn refuse_misuse(&self, runs: &[Stored]) -> Result<()> {
        let message = if self.compare && runs.len() != 2 || self.json.is_some() && runs.len() != 1 {
            format!("--compare takes two runs and --json one, not {}", runs.len())
        } else if self.compare
            && (runs.iter().any(Stored::is_partial)
                || runs[0].head.selection != runs[1].head.selection)
        {
            "a partial run, or runs of different selections, would hide regressions".to_owned()
        } else {
            return Ok(());
        };
        Err(ErrorCode::UnusableCall.because(message).into())
    }

    pub fn execute(self) -> Result<u8> {
        let mut outputs = self.views.all();
        if let Some(path) = &self.json {
            outputs.push((path, Sort::Report, views::json));
        }
        claim(&outputs, |path| spare(&self.reports, path))?;
        let runs = merge::read_runs(&self.reports)?;
        self.refuse_misuse(&runs)?;
        write(&outputs, &runs)?;
        runs.iter().for_each(|run| say(summary::of_report(run)));
        let [before, after] = runs.as_slice() else { return Ok(0) };
        // Two implementations differ in hundreds of cases; that is what the matrix is for.
        if !self.compare && !before.is_of_one_implementation_with(after) {
            return Ok(0);
        }
        let comparison = Comparison::of(before, after);
        emit(|out| list(&comparison, out))?;
        if comparison.lost_passes > 0 {
            say(format!(
                "{BAD}Gone, and held before: {}{BAD:#}",
                counted(comparison.lost_passes, "case")
            ));
        }
        if !before.is_detailed() || !after.is_detailed() {
            say("A report is of an older format, so features and single checks were not compared.");
        }
        if let Some(features) = comparison.dropped_features() {
            say(format!(
                "{BAD}No longer declared, so no longer checked: {}{BAD:#}",
                visible(&features)
            ));
        }
        if after.failed_as_a_whole() {
            say(format!("{BAD}The second run failed as a whole.{BAD:#}"));
        }
        Ok(u8::from(self.compare && (comparison.is_a_step_back() || after.failed_as_a_whole())))
    }
}

fn list(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    for section in comparison.sections() {
        writeln!(out, "{}: {}", section.heading, section.count())?;
        for case in section.cases() {
            writeln!(out, "  {} ({})", visible(&case.id), case.outcome)?;
        }
    }
    Ok(())
}
