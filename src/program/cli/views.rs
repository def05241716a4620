//! The options that write a report for people and for other tools, which `run` and `report` share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_suite::files::{Staged, has_contents};
use conformkit_suite::{Problem, Problems, Result};

use super::outputs::{OutputKind, refuse_repeats};
use crate::program::report::stored::Stored;
use crate::program::report::views;

/// A file that is to be made from reports.
pub struct View<'a> {
    pub path: &'a PathBuf,
    kind: OutputKind,
    render: fn(&[Stored], &mut dyn Write) -> io::Result<()>,
}

impl<'a> View<'a> {
    /// The report itself, as JSON at `path`.
    pub fn json(path: &'a PathBuf) -> Self {
        Self { path, kind: OutputKind::Report, render: views::json }
    }

    fn write(&self, reports: &[Stored]) -> Result<()> {
        let render = |out: &mut dyn Write| (self.render)(reports, out);
        Staged::new(self.path, |out| self.kind.write_sealed(out, render))?.commit()?;
        Ok(())
    }
}

#[derive(Args)]
pub struct ViewArgs {
    /// Write one self-contained page; several implementations make a matrix
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
    /// Write a summary for a CI page
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    markdown: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write an SVG badge of the score; of several runs, the one named last
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    badge: Option<PathBuf>,
}

impl ViewArgs {
    /// The views that the options ask for.
    pub fn requested(&self) -> Vec<View<'_>> {
        let mut requested = Vec::new();
        if let Some(path) = &self.html {
            requested.push(View { path, kind: OutputKind::ReportPage, render: views::html });
        }
        if let Some(path) = &self.markdown {
            requested.push(View { path, kind: OutputKind::Markdown, render: views::markdown });
        }
        if let Some(path) = &self.junit {
            requested.push(View { path, kind: OutputKind::Junit, render: views::junit });
        }
        if let Some(path) = &self.badge {
            requested.push(View { path, kind: OutputKind::Badge, render: views::badge });
        }
        requested
    }
}

/// Fails if one of the `views` would replace a file that it must not. `check_path` adds the
/// command's own refusals, such as of its inputs.
///
/// Each earlier output is rewritten to say that the command did not finish. So however the command
/// ends, no old result is taken for a new one.
pub fn claim(views: &[View<'_>], check_path: impl Fn(&Path) -> Result<(), Problem>) -> Result<()> {
    let paths: Vec<&PathBuf> = views.iter().map(|view| view.path).collect();
    let mut refusals = Problems::default();
    refusals.absorb(refuse_repeats(&paths));

    for view in views {
        if let Err(refusal) =
            check_path(view.path).and_then(|()| view.kind.refuse_overwrite(view.path))
        {
            refusals.push(refusal);
        } else if has_contents(view.path) {
            refusals.absorb(view.write(&[Stored::unfinished()]));
        }
    }
    refusals.fail_or(())
}

/// Writes each of the `views` of `reports`.
pub fn write(views: &[View<'_>], reports: &[Stored]) -> Result<()> {
    views.iter().try_for_each(|view| view.write(reports))
}
