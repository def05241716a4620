//! `conformkit pack`, which writes a suite as a ZIP, or drafts its changelog.

use std::path::PathBuf;

use crate::program::tools::archive::{self, OpenSuite};
use crate::program::tools::changelog;
use clap::Args;
use conformkit_schemas::ValidatedSuite;

use conformkit_suite::{Result, visible};

use super::location::{DescriptionArgs, refuse_part_of_a_suite};
use super::outputs::{refuse_input, refuse_suite_file};
use super::terminal::{complain, say, warn};

/// Write a suite as a ZIP with checksums, the same bytes every time
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit pack --out suite-1.2.0.zip
  conformkit pack --out suite-1.3.0.zip --since suite-1.2.0.zip")]
pub struct Pack {
    /// The suite's folder [default: conformance]
    suite: Option<PathBuf>,
    #[command(flatten)]
    description_args: DescriptionArgs,
    /// The ZIP to write
    #[arg(long, value_name = "FILE.zip", required_unless_present = "since")]
    out: Option<PathBuf>,
    /// Print the cases added, removed and changed since this release, as a draft for the changelog
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
}

impl Pack {
    pub fn execute(self) -> Result<u8> {
        let folder = self.description_args.suite_or_default(self.suite.as_deref());
        let description = self.description_args.description();
        refuse_part_of_a_suite(&folder, &description)?;
        let suite = ValidatedSuite::open(&folder, &description)?;
        if let Some(out) = &self.out {
            refuse_input(&self.since, out)?;
            refuse_suite_file(&suite, out)?;
        }
        if let Some(since) = &self.since {
            let draft = changelog::draft(&OpenSuite::release(since, &description)?.suite, &suite)?;
            if let Some(fault) = draft.old_fault {
                warn(
                    &fault.within("the old release is broken, so its cases may be listed as added"),
                );
            }
            if let Some(version) = draft.stale_version {
                complain(format!(
                    "The cases changed, and the version is still {}.",
                    visible(&version)
                ));
            }
            say(draft.text);
        }
        if let Some(out) = &self.out {
            let packed = archive::pack(&suite, out)?;
            let has_changelog =
                packed.entries.iter().any(|name| name.to_uppercase().starts_with("CHANGELOG"));
            let remark = if has_changelog { "" } else { "; the suite has no CHANGELOG.md" };
            complain(format!(
                "wrote {}: {} {}, {} files{remark}",
                out.display(),
                visible(suite.name()),
                visible(&packed.version),
                packed.entries.len()
            ));
        }
        Ok(0)
    }
}
