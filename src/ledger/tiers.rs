//! Which tiers a run has reached.

use conformkit_suite::scan::{Findings, Suite};

use super::Tally;
use crate::Outcome;
use crate::types::report;

/// The tiers of a suite that has been read, with nothing passed yet.
pub fn of(suite: &Suite, findings: &Findings) -> Vec<report::Tier> {
    let cases = |name: &str| {
        findings
            .tiers
            .iter()
            .find(|(tier, _)| **tier == *name)
            .map_or(0, |(_, count)| *count as u64)
    };
    let declared = |name: &str| suite.tiers.iter().find(|tier| tier.name == name);
    let is_empty =
        |name: &str| cases(name) == 0 && declared(name).is_none_or(|tier| tier.missing_files == 0);
    let met =
        findings.tiers.iter().map(|(name, _)| &**name).filter(|name| declared(name).is_none());
    let names =
        suite.tiers.iter().map(|tier| tier.name.as_str()).chain(met).filter(|name| !is_empty(name));
    let below = |name: &str| declared(name)?.builds_on.as_deref();
    let tier = |name: &str| report::Tier {
        name: name.to_owned(),
        builds_on: std::iter::successors(below(name), |name| below(name))
            .take(suite.tiers.len())
            .find(|name| !is_empty(name))
            .map(str::to_owned),
        cases: cases(name),
        missing_files: declared(name)
            .map(|tier| tier.missing_files as u64)
            .filter(|count| *count > 0),
        passed: 0,
        reached: false,
    };
    names.map(tier).collect()
}

/// Fills in how `tiers` stand. A tier is reached only if every case that the suite has in it
/// passed, none of its files is missing, the tier below is reached and the run was whole.
pub fn standings(
    mut tiers: Vec<report::Tier>,
    tally: &Tally,
    is_partial: bool,
) -> Vec<report::Tier> {
    for index in 0..tiers.len() {
        let (below, [tier, ..]) = tiers.split_at_mut(index) else { break };
        tier.passed =
            tally.tiers.get(&tier.name).map_or(0, |counts| counts.of(Outcome::Passed)) as u64;
        let stands = tier
            .builds_on
            .as_ref()
            .is_none_or(|base| below.iter().any(|other| other.name == *base && other.reached));
        tier.reached = !is_partial
            && stands
            && tier.cases > 0
            && tier.passed == tier.cases
            && tier.missing_files.is_none();
    }
    tiers
}
