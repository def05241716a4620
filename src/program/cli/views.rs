//! The options that write a report for people and for other tools, which `run` and `report` share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use conformkit_suite::files::{Staged, has_contents};
use conformkit_suite::{Problem, Problems, Result};

use super::outputs::{Sort, refuse_repeats};
use crate::program::report::stored::Stored;
use crate::program::report::views;

/// A file to write, what it is, and what writes it.
pub type View<'a> = (&'a PathBuf, Sort, fn(&[Stored], &mut dyn Write) -> io::Result<()>);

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
    /// Write an SVG badge of the score; of the last run, if there are several
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    badge: Option<PathBuf>,
}

impl ViewArgs {
    /// Those that are asked for.
    pub fn all(&self) -> Vec<View<'_>> {
        let all: [Option<View<'_>>; 4] = [
            self.html.as_ref().map(|path| (path, Sort::ReportPage, views::html as _)),
            self.markdown.as_ref().map(|path| (path, Sort::Markdown, views::markdown as _)),
            self.junit.as_ref().map(|path| (path, Sort::Junit, views::junit as _)),
            self.badge.as_ref().map(|path| (path, Sort::Badge, views::badge as _)),
        ];
        all.into_iter().flatten().collect()
    }
}

/// Fails if one of the `views` would replace what it must not; `spare` refuses the command's own
/// inputs. Each earlier output is made to say that the command did not finish, so that no old
/// result is taken for a new one, however the command ends.
pub fn claim(views: &[View<'_>], spare: impl Fn(&Path) -> Result<(), Problem>) -> Result<()> {
    let paths: Vec<&PathBuf> = views.iter().map(|(path, ..)| *path).collect();
    let mut refusals = Problems::default();
    refusals.absorb(refuse_repeats(&paths));
    for view @ (path, sort, _) in views {
        let is_claimed = refusals.absorb(spare(path).and_then(|()| sort.claim(path))).is_some();
        if is_claimed && has_contents(path) {
            refusals.absorb(write(&[*view], &[Stored::unfinished()]));
        }
    }
    refusals.or(())
}

pub fn write(views: &[View<'_>], runs: &[Stored]) -> Result<()> {
    for (path, sort, view) in views {
        Staged::new(path, |out| sort.write_sealed(out, |out| view(runs, out)))?.commit()?;
    }
    Ok(())
}
