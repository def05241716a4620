//! `conformkit pack`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::dialects::Dialects;
use crate::tools::archive::{self, OpenSuite};
use clap::Args;
use conformkit_suite::config::{Description, Judge};
use conformkit_suite::scan::{Findings, Scan, Suite};
use conformkit_suite::{PerField, Result, files, visible};

use super::location::{DescriptionArgs, refuse_part_of_a_suite, usual_suite};
use super::outputs::{spare, spare_suite};
use super::terminal::{complain, say, warn};

/// Write a suite as a ZIP with checksums, the same bytes every time
#[derive(Args)]
#[command(after_help = "\
Examples:
  conformkit pack --out suite-1.2.0.zip
  conformkit pack --out suite-1.3.0.zip --since suite-1.2.0.zip")]
pub struct Pack {
    /// The suite's folder
    #[arg(default_value_os_t = usual_suite())]
    suite: PathBuf,
    #[command(flatten)]
    described: DescriptionArgs,
    /// The ZIP to write
    #[arg(long, value_name = "FILE.zip", required_unless_present = "since")]
    out: Option<PathBuf>,
    /// Print the cases added, removed and changed since this release, as a draft for the changelog
    #[arg(long, value_name = "OLD")]
    since: Option<PathBuf>,
}

/// What a scan of `suite` finds, and a fingerprint of each case and each asset, by its name.
fn fingerprints(suite: &Suite) -> Result<(Findings, BTreeMap<String, String>)> {
    let mut cases = BTreeMap::new();
    let mut digests = PerField::digests();
    let findings = Scan::whole(suite, &Dialects, |case| {
        cases.insert(
            case.id.clone(),
            format!("{:?} {}", suite.config.interface, case.fingerprint(&mut digests)),
        );
    })?;
    let scripts = suite.config.kinds.iter().flat_map(|kind| match kind.judge() {
        Some(Judge::Command(command)) => command.words(),
        _ => &[],
    });
    let scripts =
        scripts.filter(|word| files::stays_inside(word) && suite.root.join(word).is_file());
    for path in suite.assets.iter().chain(scripts) {
        cases.insert(format!("the asset {path}"), suite.digest_of(path)?);
    }
    Ok((findings, cases))
}

fn changelog_draft(old: &Suite, new: &Suite) -> Result<String> {
    let ((released, old), (findings, new)) = (fingerprints(old)?, fingerprints(new)?);
    let (old_version, version) = (&released.inventory.version, findings.sound()?.inventory.version);
    // A release cannot be mended, so its faults must not keep the next one from being made.
    if let Some(fault) = released.problems().0.first() {
        warn(
            &fault.clone().within("the old release is broken, so its cases may be listed as added"),
        );
    }
    let sections: [(&str, Vec<&String>); 3] = [
        ("Added", new.keys().filter(|id| !old.contains_key(*id)).collect()),
        ("Removed", old.keys().filter(|id| !new.contains_key(*id)).collect()),
        (
            "Changed",
            new.keys()
                .filter(|id| old.get(*id).is_some_and(|before| *before != new[*id]))
                .collect(),
        ),
    ];
    let mut draft = format!("## {}\n", visible(&version));
    for (heading, ids) in sections.iter().filter(|(_, ids)| !ids.is_empty()) {
        draft += &format!("\n### {heading}\n\n");
        draft.extend(
            ids.iter().map(|id| format!("- {}\n", crate::report::views::markdown_text(id))),
        );
    }
    if old == new {
        draft += "\nNo case was added, removed or changed.\n";
    } else if *old_version == version {
        complain(format!("The cases changed, and the version is still {}.", visible(&version)));
    }
    Ok(draft)
}

impl Pack {
    pub fn execute(self) -> Result<u8> {
        let description = self.described.description();
        refuse_part_of_a_suite(&self.suite, &description)?;
        let suite = Suite::open(&self.suite, &description)?;
        if let Some(out) = &self.out {
            spare(&self.since, out)?;
            spare_suite(&suite, out)?;
        }
        if let Some(since) = &self.since {
            // An archive carries its own config.
            let old = OpenSuite::open(
                since,
                if archive::is_archive(since) { &Description::Own } else { &description },
                None,
            )?;
            say(changelog_draft(&old.suite, &suite)?);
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
