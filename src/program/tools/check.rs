//! `check`: all that the scan finds wrong with a suite, and the gaps in what the suite covers.

mod do_nothing;
mod properties;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use conformkit_schemas::{ValidatedSuite, samples};
use conformkit_suite::Document;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Kind;
use conformkit_suite::scan::registry::REGISTRY_FILE;
use conformkit_suite::scan::{Inspector, Scan};
pub use do_nothing::Strategy;
use properties::Properties;

use crate::{ErrorCode, Problem, Problems, Value};
use conformkit_harness::dialects::Dialects;

/// What [`check`] found.
#[derive(Debug)]
pub struct Checked {
    /// By file and line.
    pub problems: Problems,
    /// How many cases there are.
    pub cases: usize,
    /// How many files hold them.
    pub files: usize,
    /// The files among envelopes that were taken for other data.
    pub without_cases: Vec<Arc<str>>,
    /// How many cases each [`Strategy`] passes.
    pub do_nothing: [usize; Strategy::ALL.len()],
}

/// The work that is done on the scan's threads.
struct Checker<'a> {
    suite: &'a ValidatedSuite,
    properties: Properties<'a>,
    covered: Mutex<Covered>,
    do_nothing: [AtomicUsize; Strategy::ALL.len()],
}

impl Inspector for Checker<'_> {
    fn check_kind(&self, kind: &Kind) -> Result<(), Problem> {
        Dialects.check_kind(kind)
    }

    fn document(&self, document: &Document, schema: &str) {
        self.properties.add(document, schema);
    }

    fn case(&self, case: &Case) -> Result<(), Problem> {
        Dialects.case(case)?;
        self.covered.lock().unwrap_or_else(PoisonError::into_inner).add(self.suite, case);
        for (strategy, passed) in Strategy::ALL.iter().zip(&self.do_nothing) {
            if !case.is_skipped && strategy.passes(case) {
                passed.fetch_add(1, Ordering::Relaxed);
            }
        }
        Ok(())
    }
}

/// Checks `suite`. An error means that its config is unusable.
pub fn check(suite: &ValidatedSuite) -> Result<Checked, Problem> {
    let mut problems = Problems::default();
    let properties = Properties::new(suite, &mut problems);
    let checker =
        Checker { suite, properties, covered: Mutex::default(), do_nothing: Default::default() };
    let findings = Scan::inspect(suite, &checker)?;
    let covered = checker.covered.into_inner().unwrap_or_else(PoisonError::into_inner);
    problems.extend(findings.problems());
    problems.extend(findings.all_skipped().map(|problem| problem.in_file(&suite.root)));
    problems.extend(covered.gaps(suite));
    problems.extend(checker.properties.gaps());
    problems.extend(suite.levels.iter().flat_map(|manifest| manifest.missing_files(&suite.root)));
    problems.sort();
    let gave_no_cases = suite.files.iter().filter(|file| {
        !file.is_in_tool_folder && findings.files.get(&file.path).is_some_and(|it| it.cases == 0)
    });
    Ok(Checked {
        problems,
        cases: findings.cases(),
        files: findings.fixture_files().count(),
        without_cases: gave_no_cases.map(|file| Arc::clone(&file.path)).collect(),
        do_nothing: checker.do_nothing.map(AtomicUsize::into_inner),
    })
}

/// For each schema of `new` that is found to be narrower than in `old`, a document that shows it.
pub fn newly_rejected<'a>(old: &ValidatedSuite, new: &'a ValidatedSuite) -> Vec<(&'a str, Value)> {
    let witness = |path: &'a String| {
        Some((
            path.as_str(),
            samples::newly_rejected(old.loaded.get(path)?, new.loaded.get(path)?)?,
        ))
    };
    new.schemas.paths().iter().filter_map(witness).collect()
}

/// The rules, operations and error codes that the cases cover.
#[derive(Default)]
struct Covered {
    rules: BTreeSet<String>,
    operations: BTreeSet<String>,
    codes: BTreeSet<String>,
}

fn note(names: &mut BTreeSet<String>, name: &str) {
    if !names.contains(name) {
        names.insert(name.to_owned());
    }
}

impl Covered {
    fn add(&mut self, suite: &ValidatedSuite, case: &Case) {
        // A case that is never run covers nothing.
        if case.is_skipped {
            return;
        }
        for rule in &case.rules {
            note(&mut self.rules, rule);
        }
        note(&mut self.operations, case.operation.as_deref().unwrap_or(&case.origin.kind_name));
        for code in suite.registry.iter().flat_map(|registry| registry.codes_of(case)) {
            note(&mut self.codes, code);
        }
    }

    fn gaps(&self, suite: &ValidatedSuite) -> Vec<Problem> {
        let (config, mut gaps) = (&suite.config, Vec::new());
        for (listed, covered, code) in [
            (&config.rules, &self.rules, ErrorCode::UncoveredRule),
            (&config.operations, &self.operations, ErrorCode::UncoveredOperation),
        ] {
            for name in listed.iter().filter(|name| !covered.contains(*name)) {
                let problem = code.because(format!("no case covers {name}"));
                gaps.push(config.place(problem, &format!("\"{name}\"")));
            }
        }
        for entry in suite.registry.iter().flat_map(|registry| &registry.entries) {
            if entry.untested.trim().is_empty() && !self.codes.contains(&entry.code) {
                let problem =
                    ErrorCode::UnusedCode.because(format!("no case expects {}", entry.code));
                gaps.push(problem.in_file(suite.root.join(REGISTRY_FILE)).on_line(entry.line));
            }
        }
        gaps
    }
}
