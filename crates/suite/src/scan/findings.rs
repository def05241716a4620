//! The result of a scan: what is wrong with a suite, and what it holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::FileSummary;
use super::manifest::Inventory;
use crate::{ErrorCode, Problem, Problems, Result};

/// What a scan found.
#[derive(Clone, Debug)]
pub struct Findings {
    /// What is broken, by file and line.
    pub faults: Problems,
    /// How the suite differs from its own manifest. Regenerating the manifest mends these.
    pub manifest_differences: Problems,
    /// What the suite's manifest should list.
    pub inventory: Inventory,
    /// The summary of each readable file, by its path.
    pub files: BTreeMap<Arc<str>, FileSummary>,
    /// Each tier that has cases, in the order in which the scan met them.
    pub tiers: Vec<TierSize>,
}

impl Findings {
    /// All that makes the suite broken: the faults, and then the differences from the manifest.
    pub fn problems(&self) -> Problems {
        self.faults.clone().into_iter().chain(self.manifest_differences.clone()).collect()
    }

    /// Returns these findings if the suite is sound, and fails with its problems otherwise.
    pub fn sound(self) -> Result<Self> {
        self.problems().fail_or(self)
    }

    /// A problem if the suite has no faults but skips every case, so that no run could judge
    /// anything.
    pub fn all_skipped(&self) -> Option<Problem> {
        let skips_everything = self.tiers.iter().all(|tier| tier.skipped == tier.cases);
        if self.faults.is_empty() && skips_everything {
            Some(ErrorCode::NothingJudged.because("the suite skips every case that it has"))
        } else {
            None
        }
    }

    /// How many cases the suite has.
    pub fn cases(&self) -> usize {
        self.files.values().map(|summary| summary.cases).sum()
    }

    /// The paths of the files that have at least one case.
    pub fn fixture_files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.files.iter().filter(|(_, summary)| summary.cases > 0).map(|(path, _)| path)
    }
}

/// How many cases a tier has.
#[derive(Clone, Debug)]
pub struct TierSize {
    /// The name of the tier.
    pub name: Arc<str>,
    /// How many cases it has, with the skipped ones.
    pub cases: usize,
    /// How many of them the suite skips.
    pub skipped: usize,
}

impl TierSize {
    /// Adds these counts to the tier of the same name in `totals`, or appends them as a new tier.
    pub(super) fn add_to(self, totals: &mut Vec<Self>) {
        match totals.iter_mut().find(|total| total.name == self.name) {
            Some(total) => {
                total.cases += self.cases;
                total.skipped += self.skipped;
            }
            None => totals.push(self),
        }
    }
}
