//! `conformkit report`.

use std::path::PathBuf;

use crate::ErrorCode;
use crate::report::merge::{self, Comparison};
use crate::report::views;
use crate::types::report::Root;
use clap::Args;
use conformkit_suite::files::write_atomically;
use conformkit_suite::{Result, visible};

use super::location::spare;
use super::summary;
use super::terminal::say;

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
    /// Write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a summary for a CI page
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write an SVG badge of the score; of the last run, if there are several
    #[arg(long, value_name = "FILE")]
    badge: Option<PathBuf>,
    /// Write the report that the shards add up to
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Fail if the second of two runs has regressions
    #[arg(long)]
    compare: bool,
}

impl Report {
    pub fn execute(self) -> Result<u8> {
        let runs = merge::read_runs(&self.reports)?;
        if self.compare && runs.len() != 2 || self.json.is_some() && runs.len() != 1 {
            return Err(ErrorCode::UnusableCall
                .because(format!(
                    "--compare takes two runs, and --json one; these are {}",
                    runs.len()
                ))
                .into());
        }
        for output in
            [&self.html, &self.markdown, &self.junit, &self.badge, &self.json].into_iter().flatten()
        {
            spare(self.reports.iter().cloned(), output)?;
        }
        if self.compare
            && (runs.iter().any(|run| run.partial == Some(true))
                || runs[0].selection != runs[1].selection)
        {
            return Err(ErrorCode::UnusableCall
                .because("a partial run, or runs of different selections, would hide regressions")
                .into());
        }
        type Render = fn(&[Root]) -> String;
        let renderers: [(_, Render); 4] = [
            (&self.html, views::html),
            (&self.markdown, views::markdown),
            (&self.junit, views::junit),
            (&self.badge, |runs| runs.last().map(views::badge).unwrap_or_default()),
        ];
        for (path, render) in renderers {
            path.iter().try_for_each(|path| write_atomically(path, render(&runs)))?;
        }
        if let Some(path) = &self.json {
            write_atomically(
                path,
                views::json(&runs[0])
                    .map_err(|error| ErrorCode::CannotWrite.because(error).in_file(path))?,
            )?;
        }
        runs.iter().for_each(|run| say(summary::of_report(run)));
        let [before, after] = runs.as_slice() else { return Ok(0) };
        let comparison = Comparison::of(before, after);
        // Two implementations differ in hundreds of cases; that is what the matrix is for.
        if self.compare
            || before.implementation.as_ref().map(|one| &one.name)
                == after.implementation.as_ref().map(|other| &other.name)
        {
            for (heading, cases) in comparison.sections() {
                say(format!(
                    "{heading}: {}{}",
                    cases.len(),
                    cases
                        .iter()
                        .map(|case| format!("\n  {} ({})", visible(&case.id), case.outcome))
                        .collect::<String>()
                ));
            }
        }
        Ok((self.compare && !comparison.regressions.is_empty()).into())
    }
}
