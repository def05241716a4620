//! The one pass over a suite. It reads and validates each fixture file, checks that every value in
//! it has a use, and takes an inventory. Every command reads a suite through here, so no two
//! commands can disagree about whether a suite is *sound*, that is, free of problems.
//!
//! 1. [`Suite::open_unvalidated`] reads the config, and `discovery` finds the files.
//! 2. [`Suite::read`] turns one file into cases and a [`FileReport`]. A `file_reader` parses the
//!    file, `identity` tells its kind and schema, `validation` holds it to that schema, a
//!    `document_reader` extracts its cases, and `accounts` reports the values that none of them uses.
//! 3. A [`Scan`] does that for each file, on several threads. It adds up the reports, and then
//!    makes the checks that need the whole suite. The result is its [`Findings`].
//!
//! A *table* is one `[[fixtures]]` table of the config, which the code holds as a
//! [`Kind`](crate::config::Kind). An *envelope* is a file of the form `{schema, version, cases}`,
//! which can be read without any config.

mod accounts;
mod discovery;
mod document_reader;
mod envelopes;
mod excerpt;
mod explanation;
mod file_reader;
mod findings;
mod identity;
mod inspector;
mod inventory;
pub mod levels;
pub mod manifest;
mod misnamed;
mod opening;
mod orphans;
mod ownership;
mod parallel;
mod portions;
mod reading;
pub mod registry;
mod schema_files;
mod suite;
#[cfg(test)]
mod tests;
mod tiers;
mod unmatched;
mod validation;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

pub use discovery::LOCK_FILE;
pub use envelopes::{declares_a_draft, kind_of_schema};
pub use excerpt::{Excerpt, OWN_CASES_KEYWORD};
pub use explanation::{Explained, Explanation, Part};
pub use findings::{Findings, TierSize};
pub use identity::Identity;
pub use inspector::{Inspector, SchemaInspector};
use manifest::Inventory;
pub use ownership::GENERATED;
pub use portions::{Portion, SharedDocument};
pub use reading::{FileReport, FileSummary, Reading};
pub use schema_files::SchemaFiles;
pub use suite::{FixtureFile, Suite, Tier};

use crate::cases::{Case, UsageTally};
use crate::causes::Causes;
use crate::{ErrorCode, Problem, Problems, Result};

/// A pass over a suite that is under way. It can be stopped after any file, and resumed.
pub struct Scan<'a> {
    suite: &'a Suite,
    inspector: &'a dyn Inspector,
    /// Whether the caller wants the cases. If not, each thread drops the cases that it made, which
    /// is much faster than freeing them on another thread.
    keeps_cases: bool,
    /// The files to read, in the suite's order.
    files_to_read: Vec<&'a FixtureFile>,
    /// How many of those files have been read.
    read_count: usize,
    /// Whether no file is left out, and each so far could be parsed. Only then can the scan
    /// conclude that something is missing from the suite.
    sees_everything: bool,
    /// What is wrong with the files that have been read.
    causes: Causes,
    /// The summary of each readable file so far, by its path.
    summaries: BTreeMap<Arc<str>, FileSummary>,
    tiers: Vec<TierSize>,
    /// For each table of the config, which of the names in it have matched something so far.
    usage: Vec<UsageTally>,
}

impl<'a> Scan<'a> {
    /// Prepares to read every file of `suite`. Fails if `inspector` refuses a table of the config.
    pub fn new(suite: &'a Suite, inspector: &'a dyn Inspector) -> Result<Self, Problem> {
        for kind in &suite.config.kinds {
            let checked = inspector.check_kind(kind);
            checked.map_err(|problem| suite.config.point_at_key(problem, kind, "judge"))?;
        }
        Ok(Self {
            suite,
            inspector,
            keeps_cases: true,
            files_to_read: suite.files.iter().collect(),
            read_count: 0,
            sees_everything: true,
            causes: Causes::default(),
            summaries: BTreeMap::new(),
            tiers: Vec::new(),
            usage: suite.config.kinds.iter().map(|kind| UsageTally::new(kind)).collect(),
        })
    }

    /// Narrows the scan to these `files`. Of the others, it only notices if they are missing.
    pub fn only(self, files: Vec<&'a FixtureFile>) -> Self {
        let sees_everything = files.len() == self.suite.files.len();
        Self { sees_everything, files_to_read: files, ..self }
    }

    /// Scans all of `suite`, and calls `visit` with each sound case in order.
    pub fn whole(
        suite: &'a Suite,
        inspector: &'a dyn Inspector,
        mut visit: impl FnMut(&Case),
    ) -> Result<Findings, Problem> {
        let mut scan = Self::new(suite, inspector)?;
        scan.read(|cases| {
            cases.iter().for_each(&mut visit);
            ControlFlow::Continue(())
        });
        Ok(scan.findings())
    }

    /// Scans all of `suite` for its findings alone, which is faster than handing on its cases.
    pub fn inspect(suite: &'a Suite, inspector: &'a dyn Inspector) -> Result<Findings, Problem> {
        let mut scan = Self { keeps_cases: false, ..Self::new(suite, inspector)? };
        scan.read(|_| ControlFlow::Continue(()));
        Ok(scan.findings())
    }

    /// Whether all of the files to read have been read.
    pub fn is_complete(&self) -> bool {
        self.read_count == self.files_to_read.len()
    }

    /// Reads the remaining files, and calls `take` with the sound cases of each, in order. It stops
    /// early if `take` returns `Break`.
    pub fn read(&mut self, mut take: impl FnMut(Vec<Case>) -> ControlFlow<()>) {
        let Self { suite, inspector, keeps_cases, .. } = *self;
        let read_file = |file: &FixtureFile| {
            let mut reading = suite.read(file, inspector);
            if !keeps_cases {
                reading.cases = Vec::new();
            }
            reading
        };

        let remaining = self.files_to_read[self.read_count..].to_vec();
        parallel::read_in_order(suite, &remaining, &read_file, |reading| {
            self.add(reading.report);
            take(reading.cases)
        });
    }

    /// Adds the `report` on the next file. A caller that reads files itself must keep their order.
    pub fn add(&mut self, report: FileReport) {
        let file = self.files_to_read[self.read_count];
        self.read_count += 1;

        self.causes.merge(report.causes);
        if let Some(summary) = report.summary {
            self.summaries.insert(Arc::clone(&file.path), summary);
        } else {
            self.sees_everything = false;
        }
        for usage in &report.usage {
            self.usage[usage.kind_index].add(&usage.tally);
        }
        for tier in report.tiers {
            tier.add_to(&mut self.tiers);
        }
    }

    /// What has been found so far. The checks that need the whole suite are made only once the scan
    /// is complete.
    pub fn findings(&self) -> Findings {
        let faults = self.faults();
        let inventory = self.inventory();
        Findings {
            faults,
            manifest_differences: self.manifest_differences(&inventory),
            inventory,
            files: self.summaries.clone(),
            tiers: self.tiers.clone(),
        }
    }

    /// All that is wrong with the suite apart from its manifest, by file and line.
    fn faults(&self) -> Problems {
        let suite = self.suite;
        let mut faults = self.causes.to_problems();
        faults.extend(suite.faults.clone());
        if let Some(schema_inspector) = &suite.schema_inspector {
            faults.extend(schema_inspector.schemas());
        }
        faults.extend(suite.finish_loaders());

        // Otherwise, whatever seems to be missing may be in a file that was not read.
        if self.is_complete() && self.sees_everything {
            self.add_faults_of_whole_suite(&mut faults);
        }
        faults.sort();
        faults
    }

    /// Adds what only the whole suite can show: that it has no cases, that a file belongs to no
    /// case, or that a name in the config matches nothing.
    fn add_faults_of_whole_suite(&self, faults: &mut Problems) {
        let suite = self.suite;
        let has_cases = self.summaries.values().any(|summary| summary.cases > 0);
        if has_cases {
            // A case that could not be read may be the one that includes a file.
            if faults.is_empty() {
                faults.extend(suite.orphaned_files(&self.summaries));
            }
            faults.extend(unmatched::names_in_tables(&suite.config, &self.usage));
        } else if faults.is_empty() {
            let message = "no file is an envelope of `schema`, `version` and `cases`, and no config says otherwise";
            faults.push(ErrorCode::NoFixtureFiles.because(message).in_file(&suite.root));
        }
    }

    /// What the suite's manifest should list, as far as this scan can tell.
    fn inventory(&self) -> Inventory {
        let suite = self.suite;
        let mut inventory = suite.inventory(&self.summaries);
        if self.files_to_read.len() < suite.files.len() {
            // A file that was not read may hold no cases, and then the manifest rightly omits it.
            let is_listed = |path: &String| match &suite.manifest {
                Ok(Some(manifest)) => manifest.inventory.files.contains_key(path),
                _ => false,
            };
            inventory.files.retain(|path, facts| facts.is_some() || is_listed(path));
        }
        inventory
    }

    /// How the suite's stored manifest, if it has one, differs from the `inventory` just taken.
    fn manifest_differences(&self, inventory: &Inventory) -> Problems {
        match &self.suite.manifest {
            Ok(Some(manifest)) => {
                manifest.compare(&self.suite.root, inventory).into_iter().collect()
            }
            Ok(None) => Problems::default(),
            Err(problem) => problem.clone().into(),
        }
    }
}
