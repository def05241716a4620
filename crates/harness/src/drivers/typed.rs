//! Runs a suite under `cargo test`. Each generated test calls [`Subject::test`], except
//! `suite_integrity`, which calls [`Subject::test_integrity`].
//!
//! A test reads the cases of its fixture file, has them conducted on another thread, enters each
//! verdict in a [`Ledger`], and turns the ledger's conclusion into an exit code.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CONFORMKIT_CASE=<id>` | runs only that case |
//! | `CONFORMKIT_UPDATE=1` | brings the baseline up to date instead of failing |
//! | `CONFORMKIT_TIMEOUT=<seconds>` | how long one case may take; 0 is for ever |

mod environment;
mod printing;
mod supervision;
mod tested_suite;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use conformkit_suite::scan::{Findings, Suite};
use conformkit_suite::{CASE_VARIABLE, Result, UPDATE_VARIABLE, counted, named_baseline};
use printing::notice;
use tested_suite::FileCases;
pub use tested_suite::{Cache, TestedSuite};

use super::in_process::Driver;
use crate::ledger::{BROKEN_SUITE_STATUS, Baseline, Circumstances, Conclusion, Ledger};
use crate::{ErrorCode, Outcome, Problem, Problems};

/// One implementation under test. The macro `tests!` declares it as a `static`.
pub struct Subject {
    tested: &'static TestedSuite,
    /// If a crate tests several implementations, each has a name, which selects its baseline.
    name: Option<&'static str>,
    make_driver: fn() -> Box<dyn Driver>,
    /// The baseline, which the first test to need it reads.
    baseline: OnceLock<Result<Baseline, Problem>>,
}

impl Subject {
    /// Describes an implementation. No file is read until a test runs.
    pub const fn new(
        tested: &'static TestedSuite,
        name: Option<&'static str>,
        make_driver: fn() -> Box<dyn Driver>,
    ) -> Self {
        Self { tested, name, make_driver, baseline: OnceLock::new() }
    }

    /// Runs the `case` with this id, or else every case of the file at `path`, and reports each
    /// that does not hold.
    pub fn test(&self, path: &str, case: Option<&str>) -> ExitCode {
        let chosen = environment::chosen_case();
        if chosen.as_deref().is_some_and(|id| self.belongs_to_another_test(id, path, case)) {
            let test = case.unwrap_or(path);
            notice(format!("{test} was not run: {CASE_VARIABLE} names another case"));
            return ExitCode::SUCCESS;
        }

        let status = self.finish(self.run(path, case.or(chosen.as_deref())));

        // A variable that was left set must not make a partial run look like a whole one.
        if let Some(id) = chosen
            && status == ExitCode::SUCCESS
        {
            notice(format!("{CASE_VARIABLE} is set, so only {id} was run"));
        }
        status
    }

    /// Checks the suite itself, and that each entry of the baseline belongs to some test.
    pub fn test_integrity(&self) -> ExitCode {
        self.finish(self.check_integrity())
    }

    /// Whether the case `id` is left to another test than that of `path` and `case`. An id that is
    /// in no file is left to none, so that a misspelt id fails instead of skipping every test.
    fn belongs_to_another_test(&self, id: &str, path: &str, case: Option<&str>) -> bool {
        let Some(file) = self.tested.suite().ok().and_then(|suite| suite.file_of_id(id)) else {
            return false;
        };
        *file.path != *path || case.is_some_and(|case| case != id)
    }

    /// Runs the cases of the file at `path`: all of them, or `only` the case with that id.
    fn run(&self, path: &str, only: Option<&str>) -> Result<Conclusion> {
        let (suite, file) = self.tested.file(path)?;
        let baseline = self.baseline(suite)?;
        let cases = self.tested.cases(suite, file);
        let selected = cases.select(only);

        let mut obstacles = self.tested.report(suite, file).problems();
        if obstacles.is_empty() && selected.is_empty() {
            obstacles.push(nothing_to_run(only).in_file(path));
        }
        if obstacles.is_empty() && baseline.is_updating() {
            obstacles.extend(self.obstacle_to_updating(suite)?);
        }

        let mut ledger = Ledger::new(baseline);
        let hello = supervision::conduct(&cases, selected, self.make_driver, |case, verdict| {
            let judged = ledger.enter(case, verdict);
            if judged.outcome.is_red() {
                self.print_failure(case, &judged);
            } else if only.is_some() && judged.outcome == Outcome::Xfailed {
                println!("{}", self.describe(case, &judged));
            }
        })?;
        obstacles.extend(suite.finish_judges());

        let conclusion = ledger.close(Circumstances {
            suite,
            hello: hello.as_ref(),
            obstacles,
            faults: Problems::default(),
            unknown_ids: self.unknown_ids_in(path, baseline, &cases),
            is_a_part: only.is_none(),
        });

        let counts = &conclusion.tally.total;
        println!("{path}: {}: {counts}", counted(counts.all(), "case"));
        if counts.red() > 0 {
            self.print_how_to_record();
        }
        Ok(conclusion)
    }

    /// The first problem of the whole suite, if it is broken. An update would mistake a case that a
    /// broken suite has lost for one that was removed on purpose.
    fn obstacle_to_updating(&self, suite: &Suite) -> Result<Option<Problem>> {
        let first = self.tested.scanned(suite)?.problems.0.first().cloned();
        Ok(first.map(|problem| problem.within("nothing is recorded, as the suite is broken")))
    }

    /// The ids that `baseline` has for the file at `path`, and that none of the file's `cases` has.
    fn unknown_ids_in<'a>(
        &self,
        path: &'a str,
        baseline: &'a Baseline,
        cases: &FileCases,
    ) -> Vec<&'a str> {
        // If each case has a test, all of a file's tests would report the same ids. So they leave
        // this to `suite_integrity`.
        if self.tested.tests_each_case {
            return Vec::new();
        }
        baseline.ids_in(path).filter(|id| !cases.contains(id)).collect()
    }

    fn check_integrity(&self) -> Result<Conclusion> {
        let suite = self.tested.suite()?;
        let baseline = self.baseline(suite)?;
        let scanned = self.tested.scanned(suite)?;
        let findings = &scanned.findings;
        let has_test = |id: &str| self.has_test_for(id, suite, findings);

        let mut obstacles = scanned.problems.clone();
        obstacles.extend(findings.all_skipped());
        if let Some(id) = environment::chosen_case()
            && !has_test(&id)
        {
            obstacles.push(no_such_case(&id));
        }

        if baseline.is_updating() {
            notice(format!("{UPDATE_VARIABLE} is set, so failures are recorded and fail no test"));
        }
        println!("{} cases in {} files", findings.cases(), findings.fixture_files().count());

        Ok(Ledger::new(baseline).close(Circumstances {
            suite,
            hello: None,
            obstacles,
            faults: Problems::default(),
            unknown_ids: baseline.ids().filter(|id| !has_test(id)).collect(),
            is_a_part: true,
        }))
    }

    /// Whether another test answers for `id`: the test of that case, or else that of its file.
    fn has_test_for(&self, id: &str, suite: &Suite, findings: &Findings) -> bool {
        let Some(file) = suite.file_of_id(id) else { return false };
        if self.tested.tests_each_case {
            self.tested.cases(suite, file).contains(id)
        } else {
            findings.inventory.files.contains_key(&*file.path)
        }
    }

    /// The path of this implementation's baseline, from the crate's folder.
    fn baseline_file(&self) -> PathBuf {
        let unnamed = Path::new(self.tested.baseline);
        match self.name {
            Some(name) => named_baseline(unnamed, name),
            None => unnamed.to_owned(),
        }
    }

    fn baseline(&self, suite: &Suite) -> Result<&Baseline, Problem> {
        let open = || {
            let mode = environment::baseline_mode()?;
            let baseline = Baseline::open(&self.tested.path(self.baseline_file()), mode)?;
            if baseline.is_updating() {
                baseline.refuse_other_suite(suite)?;
            }
            Ok(baseline)
        };
        self.baseline.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Prints the end of a test's output, and returns its exit code.
    fn finish(&self, result: Result<Conclusion>) -> ExitCode {
        let (status, problems) = match result {
            Ok(conclusion) => {
                printing::print_remarks(&conclusion);
                (conclusion.exit_status(), conclusion.problems)
            }
            Err(problems) => (problems.exit_status(), problems),
        };

        if !problems.is_empty() {
            eprintln!("{problems}");
        }
        if status == BROKEN_SUITE_STATUS {
            eprintln!(
                "The suite is at fault, not the implementation. If it was meant to change, run `{}`.",
                self.tested.regenerate
            );
        }
        if status == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// The problem of a test that found no case to run, given the id of the `only` case it wanted.
fn nothing_to_run(only: Option<&str>) -> Problem {
    match only {
        Some(id) => no_such_case(id),
        None => ErrorCode::NoCases.because("it holds no cases"),
    }
}

fn no_such_case(id: &str) -> Problem {
    ErrorCode::NothingSelected
        .because(format!("{CASE_VARIABLE} is {id:?}, which is the id of no case"))
}
