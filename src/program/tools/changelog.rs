//! The cases that one release of a suite adds, removes and changes.

use std::collections::BTreeMap;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::Judge;
use conformkit_suite::scan::{Findings, Scan};
use conformkit_suite::{PerField, Problem, Result, files, visible};

use conformkit_harness::dialects::Dialects;

/// A section for a changelog.
pub struct Draft {
    /// In Markdown.
    pub text: String,
    /// The first fault of the old release. That cannot be mended, so it must not keep the next from being made.
    pub old_fault: Option<Problem>,
    /// The version, if the cases have changed and it has not.
    pub stale_version: Option<String>,
}

/// What a scan of `suite` finds, and a fingerprint of each case and each asset, by its name.
fn fingerprints(suite: &ValidatedSuite) -> Result<(Findings, BTreeMap<String, String>)> {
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

/// How `new` differs from `old`.
pub fn draft(old: &ValidatedSuite, new: &ValidatedSuite) -> Result<Draft> {
    let ((released, old), (findings, new)) = (fingerprints(old)?, fingerprints(new)?);
    let (old_version, version) = (&released.inventory.version, findings.sound()?.inventory.version);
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
            ids.iter()
                .map(|id| format!("- {}\n", crate::program::report::views::markdown_text(id))),
        );
    }
    if old == new {
        draft += "\nNo case was added, removed or changed.\n";
    }
    let stale_version = (old != new && *old_version == version).then_some(version);
    Ok(Draft { text: draft, old_fault: released.problems().0.into_iter().next(), stale_version })
}
