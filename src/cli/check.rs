//! `conformkit check`.

use std::path::PathBuf;

use crate::report::percent;
use crate::tools::archive::OpenSuite;
use crate::tools::check::{self, Strategy};
use clap::Args;
use conformkit_suite::{Result, counted, visible};

use super::location::{DescriptionArgs, usual_suite};
use super::terminal::{BAD, GOOD, complain, say};

/// Report everything that is wrong with a suite
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit check
  conformkit check ../golden-liquid --preset liquid
  conformkit check suite-1.2.0.zip")]
pub struct Check {
    /// The suite's folder or ZIP
    #[arg(default_value_os_t = usual_suite())]
    suite: PathBuf,
    #[command(flatten)]
    described: DescriptionArgs,
}

impl Check {
    pub fn execute(self) -> Result<u8> {
        let findings = check::check(
            &OpenSuite::open(&self.suite, &self.described.description(), None)?.suite,
        )?;
        let count = findings.problems.0.len();
        if count > 0 {
            complain(&findings.problems);
        }
        if !findings.without_cases.is_empty() {
            say("Files that gave no cases, and were taken for other data");
            for path in &findings.without_cases {
                say(format!("  {}", visible(path)));
            }
        }
        say("Cases that an implementation would pass by doing nothing");
        for (strategy, passed) in Strategy::ALL.iter().zip(findings.do_nothing) {
            say(format!(
                "  {:<13}  {passed} of {} ({})",
                strategy.name(),
                findings.cases,
                percent(passed, findings.cases)
            ));
        }
        let verdict = if count == 0 {
            format!("{GOOD}ok{GOOD:#}")
        } else {
            format!("{BAD}{}{BAD:#}", counted(count, "problem"))
        };
        say(format!(
            "{verdict}: {} in {}",
            counted(findings.cases, "case"),
            counted(findings.files, "file")
        ));
        Ok(findings.problems.exit_status())
    }
}
