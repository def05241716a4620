//! `conformkit check`, which reports all that is wrong with a suite.

use std::path::PathBuf;

use crate::program::report::percent;
use crate::program::tools::archive::{OpenSuite, is_archive};
use crate::program::tools::check::{self, Strategy};
use clap::Args;
use conformkit_codegen::Generator;
use conformkit_suite::{Result, counted, visible};

use super::location::DescriptionArgs;
use super::terminal::{BAD, GOOD, complain, say, warn};

/// Report everything that is wrong with a suite
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit check
  conformkit check ../golden-liquid --preset liquid
  conformkit check suite-1.2.0.zip")]
pub struct Check {
    /// The suite's folder or ZIP [default: conformance]
    suite: Option<PathBuf>,
    #[command(flatten)]
    description_args: DescriptionArgs,
    /// Show a document that each schema accepted in this folder or ZIP, and now rejects [default: since the lock]
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
}

impl Check {
    pub fn execute(self) -> Result<u8> {
        let folder = self.description_args.suite_or_default(self.suite.as_deref());
        let description = self.description_args.description();
        let suite = &OpenSuite::open(&folder, &description, None)?.suite;
        let findings = check::check(suite)?;
        if let Some(old) = &self.since {
            let old = OpenSuite::release(old, &description)?;
            for (path, document) in check::newly_rejected(&old.suite, suite) {
                say(format!(
                    "{} accepted, and now rejects: {}",
                    visible(path),
                    visible(&document.to_string())
                ));
            }
        } else if !is_archive(&folder) {
            // What keeps the schemas from being compared is among the problems, or is for `generate` to say.
            let changes = Generator::suite(&folder)
                .described_by(description)
                .schema_changes()
                .unwrap_or_default();
            changes.0.iter().for_each(|change| {
                say(format!("Since `conformkit generate` was run, {}", change.located()))
            });
        }
        suite.config.unconfirmed().iter().for_each(warn);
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
