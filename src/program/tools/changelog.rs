//! The cases that one release of a suite adds, removes and changes.

use std::collections::BTreeMap;

use conformkit_harness::dialects::Dialects;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::Judge;
use conformkit_suite::scan::{Findings, Scan};
use conformkit_suite::{PerField, Problem, Result, files, visible};

use crate::program::report::views::markdown_text;

/// A section for a changelog.
pub struct Draft {
    /// In Markdown.
    pub text: String,
    /// The first fault of the old release. A release cannot be mended, so this is not an error.
    pub old_fault: Option<Problem>,
    /// The version, if the cases have changed and it has not.
    pub stale_version: Option<String>,
}

/// The fingerprint of each case and each asset, by the name that it has in a changelog.
type Fingerprints = BTreeMap<String, String>;

/// Drafts the section that says how the suite `new` differs from `old`.
pub fn draft(old: &ValidatedSuite, new: &ValidatedSuite) -> Result<Draft> {
    let (old_findings, old) = scan(old)?;
    let (new_findings, new) = scan(new)?;
    let version = new_findings.sound()?.inventory.version;

    let added = new.keys().filter(|id| !old.contains_key(*id));
    let removed = old.keys().filter(|id| !new.contains_key(*id));
    let changed = new.keys().filter(|id| old.get(*id).is_some_and(|before| *before != new[*id]));

    let mut text = format!("## {}\n", visible(&version));
    text += &subsection("Added", added);
    text += &subsection("Removed", removed);
    text += &subsection("Changed", changed);
    if old == new {
        text += "\nNo case was added, removed or changed.\n";
    }

    let is_version_stale = old != new && old_findings.inventory.version == version;
    Ok(Draft {
        text,
        old_fault: old_findings.problems().into_iter().next(),
        stale_version: is_version_stale.then_some(version),
    })
}

/// A list of `ids` under a `heading`, or nothing if there are no ids.
fn subsection<'a>(heading: &str, ids: impl Iterator<Item = &'a String>) -> String {
    let items: String = ids.map(|id| format!("- {}\n", markdown_text(id))).collect();
    if items.is_empty() { String::new() } else { format!("\n### {heading}\n\n{items}") }
}

fn scan(suite: &ValidatedSuite) -> Result<(Findings, Fingerprints)> {
    let mut fingerprints = Fingerprints::new();
    let mut digests = PerField::digests();
    let findings = Scan::whole(suite, &Dialects, |case| {
        let fingerprint =
            format!("{:?} {}", suite.config.interface, case.fingerprint(&mut digests));
        fingerprints.insert(case.id.clone(), fingerprint);
    })?;

    for path in suite.assets.iter().chain(judge_scripts(suite)) {
        fingerprints.insert(format!("the asset {path}"), suite.digest_of(path)?);
    }
    Ok((findings, fingerprints))
}

/// The files of `suite` that its judge commands name. A change to one can change a verdict.
fn judge_scripts(suite: &ValidatedSuite) -> impl Iterator<Item = &String> {
    let words = suite.config.kinds.iter().flat_map(|kind| match kind.judge() {
        Some(Judge::Command(command)) => command.words(),
        _ => &[],
    });
    words.filter(|word| files::stays_inside(word) && suite.root.join(word).is_file())
}
