//! `conformkit verify`, which checks a report against its suite.

use std::path::PathBuf;

use crate::program::report::stored::Stored;
use crate::program::tools::archive::OpenSuite;
use crate::program::tools::verify;
use clap::Args;
use conformkit_suite::{Problems, Result};

use super::implementation::{AdapterArgs, ConfiguredImplementations, DEFAULT_TIMEOUT, Subject};
use super::location::DescriptionArgs;
use super::summary;
use super::terminal::{GOOD, say};

/// Check that a report is a true claim about a suite
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit verify claim.json suite-1.2.0.zip
  conformkit verify claim.json conformance --impl ./adapter")]
pub struct Verify {
    /// What `run --full-report` wrote
    report: PathBuf,
    /// The suite's folder or ZIP
    suite: PathBuf,
    #[command(flatten)]
    description_args: DescriptionArgs,
    /// Also run every case again against this adapter, or the implementation of this name
    #[arg(long = "impl", value_name = "COMMAND")]
    command: Option<String>,
    #[command(flatten)]
    adapter: AdapterArgs,
}

impl Verify {
    pub fn execute(self) -> Result<u8> {
        let report = Stored::read(&self.report)?;
        let spec_version =
            report.head.suite.as_ref().and_then(|suite| suite.spec_version.as_deref());
        let opened =
            OpenSuite::open(&self.suite, &self.description_args.description(), spec_version)?;
        let mut problems = verify::inconsistencies(&report, &opened.suite)?;
        if let Some(command) = &self.command {
            let configured =
                ConfiguredImplementations::read(&self.suite, &self.description_args.description())?;
            let Subject { adapter, label, .. } =
                self.adapter.subject(command, &configured, Some(&opened.suite), DEFAULT_TIMEOUT)?;
            say(summary::heading(&label));
            let again =
                verify::reproduce(&report, &opened.suite, &adapter, self.adapter.workers())?;
            again.remarks.into_iter().for_each(say);
            problems.extend(again.differences);
        }
        let count = report.count();
        say(match self.command {
            Some(_) => {
                format!("Checked the report against the suite, and ran its {count} cases again.")
            }
            None => format!(
                "Checked the report against the suite only. Its {count} cases were not run again, so their outcomes are taken on trust; --impl runs them."
            ),
        });
        Problems(problems.into_iter().map(|problem| problem.in_file(&self.report)).collect())
            .fail_or(())?;
        say(format!(
            "{}\n{GOOD}{}{GOOD:#}",
            summary::of_report(&report),
            if self.command.is_some() {
                "The claim is reproduced."
            } else {
                "The claim is consistent."
            }
        ));
        Ok(0)
    }
}
