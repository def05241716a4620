//! `conformkit report`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::ErrorCode;
use crate::report::comparison::Comparison;
use crate::report::stored::Stored;
use crate::report::{merge, views};
use clap::Args;
use conformkit_suite::files::Staged;
use conformkit_suite::{Result, counted, visible};

use super::outputs::{Sort, refuse_repeats, spare};
use super::summary;
use super::terminal::{BAD, emit, say};

type View = fn(&[Stored], &mut dyn Write) -> io::Result<()>;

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
    /// Fail if the second of two runs has regressions, lost passes, or failed as a whole
    #[arg(long)]
    compare: bool,
}

impl Report {
    fn outputs(&self) -> Vec<(&PathBuf, Sort, View)> {
        let all: [(_, _, View); 5] = [
            (&self.html, Sort::ReportPage, views::html),
            (&self.markdown, Sort::Markdown, views::markdown),
            (&self.junit, Sort::Junit, views::junit),
            (&self.badge, Sort::Badge, views::badge),
            (&self.json, Sort::Report, views::json),
        ];
        all.into_iter()
            .filter_map(|(path, sort, view)| Some((path.as_ref()?, sort, view)))
            .collect()
    }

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
        let outputs = self.outputs();
        refuse_repeats(&Vec::from_iter(outputs.iter().map(|(path, ..)| *path)))?;
        for (path, sort, _) in &outputs {
            spare(&self.reports, path)?;
            sort.claim(path)?;
        }
        let runs = merge::read_runs(&self.reports)?;
        self.refuse_misuse(&runs)?;
        for (path, _, view) in outputs {
            Staged::new(path, |out| view(&runs, out))?.commit()?;
        }
        runs.iter().for_each(|run| say(summary::of_report(run)));
        let [before, after] = runs.as_slice() else { return Ok(0) };
        let name = |run: &Stored| run.head.implementation.as_ref().map(|it| it.name.clone());
        // Two implementations differ in hundreds of cases; that is what the matrix is for.
        if !self.compare && name(before) != name(after) {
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
