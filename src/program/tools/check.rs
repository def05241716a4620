//! `check`: all that the scan finds wrong with a suite, and the gaps in what the suite covers.

mod do_nothing;
mod properties;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use conformkit_harness::dialects::Dialects;
use conformkit_schemas::{ValidatedSuite, samples};
use conformkit_suite::Document;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Kind;
use conformkit_suite::scan::registry::REGISTRY_FILE;
use conformkit_suite::scan::{Findings, Inspector, Scan};
pub use do_nothing::Strategy;
use properties::Properties;

use crate::{ErrorCode, Problem, Problems, Value};

/// What [`check`] found.
#[derive(Debug)]
pub struct Checked {
    /// The problems, sorted by file and line.
    pub problems: Problems,
    /// How many cases there are.
    pub cases: usize,
    /// How many files hold them.
    pub files: usize,
    /// The files that gave no case. In a suite of envelopes, these were taken for other data.
    pub without_cases: Vec<Arc<str>>,
    /// How many cases each [`Strategy`] passes.
    pub do_nothing: [usize; Strategy::ALL.len()],
}

/// Gathers coverage while the suite is scanned. The scan's threads share it.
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

    Ok(Checked {
        problems,
        cases: findings.cases(),
        files: findings.fixture_files().count(),
        without_cases: files_without_cases(suite, &findings),
        do_nothing: checker.do_nothing.map(AtomicUsize::into_inner),
    })
}

fn files_without_cases(suite: &ValidatedSuite, findings: &Findings) -> Vec<Arc<str>> {
    suite
        .files
        .iter()
        .filter(|file| !file.is_in_tool_folder)
        .filter(|file| findings.files.get(&file.path).is_some_and(|report| report.cases == 0))
        .map(|file| Arc::clone(&file.path))
        .collect()
}

/// Looks for documents that a schema accepts in `old` and rejects in `new`. Returns the path of
/// each schema for which one is found, with that document.
pub fn newly_rejected<'a>(old: &ValidatedSuite, new: &'a ValidatedSuite) -> Vec<(&'a str, Value)> {
    let witness = |path: &'a String| {
        let document = samples::newly_rejected(old.loaded.get(path)?, new.loaded.get(path)?)?;
        Some((path.as_str(), document))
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

/// Most names are in the set already, and this does not allocate for those.
fn insert_if_new(names: &mut BTreeSet<String>, name: &str) {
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
            insert_if_new(&mut self.rules, rule);
        }
        insert_if_new(
            &mut self.operations,
            case.operation.as_deref().unwrap_or(&case.origin.kind_name),
        );
        for code in suite.registry.iter().flat_map(|registry| registry.codes_of(case)) {
            insert_if_new(&mut self.codes, code);
        }
    }

    /// A problem for each rule, operation and error code that `suite` lists and no case covers.
    fn gaps(&self, suite: &ValidatedSuite) -> Vec<Problem> {
        let config = &suite.config;
        let mut gaps = Vec::new();
        for (listed, covered, code) in [
            (&config.rules, &self.rules, ErrorCode::UncoveredRule),
            (&config.operations, &self.operations, ErrorCode::UncoveredOperation),
        ] {
            for name in listed.iter().filter(|name| !covered.contains(*name)) {
                let problem = code.because(format!("no case covers {name}"));
                gaps.push(config.point_at_text(problem, &format!("\"{name}\"")));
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
