//! What the generated tests call.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CONFORMKIT_CASE=<id>` | runs only that case |
//! | `CONFORMKIT_UPDATE=1` | brings the baseline up to date instead of failing |
//! | `CONFORMKIT_TIMEOUT=<seconds>` | how long one case may take; 0 is for ever |

mod location;
mod supervision;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use conformkit_suite::cases::Case;
use conformkit_suite::files::real_path;
use conformkit_suite::scan::Suite;
use conformkit_suite::{CASE_VARIABLE, Result, UPDATE_VARIABLE, counted, named_baseline, visible};
pub use location::{Cache, TestedSuite};

use super::in_process::Driver;
use crate::ledger::{Baseline, Circumstances, Conclusion, Judged, Ledger, Mode};
use crate::{ErrorCode, Outcome, Problem, Problems};

/// One implementation under test.
pub struct Subject {
    tested: &'static TestedSuite,
    /// Of several in a crate, each has a name and a baseline of its own.
    name: Option<&'static str>,
    make_driver: fn() -> Box<dyn Driver>,
    baseline: OnceLock<Result<Baseline, Problem>>,
}

fn only_case() -> Option<String> {
    std::env::var(CASE_VARIABLE).ok().filter(|id| !id.is_empty())
}

fn no_such_case(id: &str) -> Problem {
    ErrorCode::NothingSelected
        .because(format!("{CASE_VARIABLE} is {id:?}, which is the id of no case"))
}

/// Prints what must be seen even if the test passes. The test harness captures only `eprintln!`.
fn notice(text: impl std::fmt::Display) {
    let line = format!("note: {}\n", visible(&text.to_string()));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

impl Subject {
    /// With nothing read yet.
    pub const fn new(
        tested: &'static TestedSuite,
        name: Option<&'static str>,
        make_driver: fn() -> Box<dyn Driver>,
    ) -> Self {
        Self { tested, name, make_driver, baseline: OnceLock::new() }
    }

    /// From the crate's folder.
    fn baseline_file(&self) -> PathBuf {
        let usual = Path::new(self.tested.baseline);
        self.name.map_or_else(|| usual.to_owned(), |name| named_baseline(usual, name))
    }

    fn baseline(&self, suite: &Suite) -> Result<&Baseline, Problem> {
        let open = || {
            let mode = match std::env::var(UPDATE_VARIABLE).as_deref() {
                Ok("" | "0" | "false") | Err(_) => Mode::Check,
                Ok("1" | "true") => Mode::Update,
                Ok(other) => {
                    let message =
                        format!("{UPDATE_VARIABLE} is {other:?}; set it to 1, or unset it");
                    return Err(ErrorCode::UnusableCall.because(message));
                }
            };
            let baseline = Baseline::open(&self.tested.path(self.baseline_file()), mode)?;
            if baseline.is_updating() {
                baseline.refuse_other_suite(suite)?;
            }
            Ok(baseline)
        };
        self.baseline.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Runs the `case` with this id, or else every case of the file at `path`, and reports each
    /// that does not hold.
    pub fn test(&self, path: &str, case: Option<&str>) -> ExitCode {
        let only = only_case();
        let is_elsewhere = |id: &String| {
            let file = self.tested.suite().ok().and_then(|suite| suite.file_of_id(id));
            file.is_some_and(|file| *file.path != *path || case.is_some_and(|own| own != id))
        };
        if only.as_ref().is_some_and(is_elsewhere) {
            notice(format!(
                "{} was not run: {CASE_VARIABLE} names another case",
                case.unwrap_or(path)
            ));
            return ExitCode::SUCCESS;
        }
        let status = self.exit(self.run(path, case.or(only.as_deref())));
        if let Some(id) = only.filter(|_| status == ExitCode::SUCCESS) {
            notice(format!("{CASE_VARIABLE} is set, so only {id} was run"));
        }
        status
    }

    fn run(&self, path: &str, only: Option<&str>) -> Result<Conclusion> {
        let (suite, file) = self.tested.file(path)?;
        let (baseline, cases) = (self.baseline(suite)?, self.tested.cases(suite, file));
        let mut obstacles = self.tested.report(suite, file).problems();
        let chosen = match only {
            Some(id) => cases.position_of_id.get(id).map_or(0..0, |at| *at..at + 1),
            None => 0..cases.all.len(),
        };
        if chosen.is_empty() && obstacles.is_empty() {
            let problem =
                only.map_or_else(|| ErrorCode::NoCases.because("it holds no cases"), no_such_case);
            obstacles.push(problem.in_file(path));
        }
        // An update would take a case that the suite has lost for one that was removed on purpose.
        if baseline.is_updating() && obstacles.is_empty() {
            let (_, problems) = self.tested.scanned(suite)?;
            let lead = "nothing is recorded, as the suite is broken";
            obstacles.extend(problems.0.first().map(|first| first.clone().within(lead)));
        }
        let mut ledger = Ledger::new(baseline);
        let hello = supervision::conduct(&cases, chosen, self.make_driver, |case, verdict| {
            let judged = ledger.enter(case, verdict);
            if judged.outcome.is_red() {
                self.show_failure(case, &judged);
            } else if only.is_some() && judged.outcome == Outcome::Xfailed {
                println!("{}", judged.describe(case, &self.shown(self.tested.folder)));
            }
        })?;
        obstacles.extend(suite.finish_judges());
        // The tests of single cases leave the entries that belong to no case to `suite_integrity`.
        let ids =
            (!self.tested.tests_each_case).then(|| baseline.ids_in(path)).into_iter().flatten();
        let conclusion = ledger.close(Circumstances {
            suite,
            hello: hello.as_ref(),
            obstacles,
            faults: Problems::default(),
            unknown_ids: ids.filter(|id| !cases.position_of_id.contains_key(*id)).collect(),
            is_a_part: only.is_none(),
        });
        let counts = &conclusion.tally.total;
        println!("{path}: {}: {counts}", counted(counts.all(), "case"));
        if counts.red() > 0 {
            let (baseline, name) =
                (self.baseline_file(), self.name.map(|name| format!(" {name}::")));
            let command = format!("{}{}", self.cargo_test(), name.unwrap_or_default());
            let baseline = self.shown(&baseline);
            eprintln!("To record these in {}: {UPDATE_VARIABLE}=1 {command}", baseline.display());
        }
        Ok(conclusion)
    }

    /// Cargo is seldom run in the folder of a test crate, whose suite is outside it.
    fn is_in_a_test_crate(&self) -> bool {
        self.tested.folder.trim_start_matches("./").starts_with("..")
    }

    /// `path`, which starts at the crate, for a person.
    fn shown(&self, path: impl AsRef<Path>) -> PathBuf {
        match self.is_in_a_test_crate() {
            true => real_path(&self.tested.path(path)),
            false => path.as_ref().to_owned(),
        }
    }

    /// The command that runs these tests.
    fn cargo_test(&self) -> String {
        match self.is_in_a_test_crate() {
            true => format!("cargo test -p {}", self.tested.crate_name),
            false => "cargo test".to_owned(),
        }
    }

    fn show_failure(&self, case: &Case, judged: &Judged) {
        let (id, thread) = (shlex::try_quote(&case.id).unwrap_or_default(), std::thread::current());
        let test = thread.name().filter(|name| *name != "main").unwrap_or_default();
        let command = match self.tested.tests_each_case {
            true => format!("{} {test} -- --exact", self.cargo_test()),
            false => format!("{CASE_VARIABLE}={id} {} {test}", self.cargo_test()),
        };
        let next = match judged.code() {
            Some(ErrorCode::AnswerNotPinned) => format!("pin: {UPDATE_VARIABLE}=1 {command}"),
            _ => format!("rerun: {command}"),
        };
        eprintln!("{}\n  {next}\n", judged.describe(case, &self.shown(self.tested.folder)));
    }

    /// Checks the suite itself, and that each entry of the baseline belongs to some file.
    pub fn test_integrity(&self) -> ExitCode {
        self.exit(self.check_integrity())
    }

    fn check_integrity(&self) -> Result<Conclusion> {
        let suite = self.tested.suite()?;
        let baseline = self.baseline(suite)?;
        let (findings, problems) = self.tested.scanned(suite)?;
        let has_test = |id: &str| {
            let file = suite.file_of_id(id);
            file.is_some_and(|file| match self.tested.tests_each_case {
                true => self.tested.cases(suite, file).position_of_id.contains_key(id),
                false => findings.inventory.files.contains_key(&*file.path),
            })
        };
        let mut obstacles = problems.clone();
        obstacles.extend(findings.all_skipped());
        obstacles.extend(only_case().filter(|id| !has_test(id)).map(|id| no_such_case(&id)));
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

    fn exit(&self, result: Result<Conclusion>) -> ExitCode {
        let (status, problems) = match result {
            Ok(conclusion) => {
                for warning in &conclusion.warnings {
                    println!("warning{}", warning.headline());
                }
                for note in conclusion.notes() {
                    println!("{note}");
                }
                if let Some(update) = conclusion.update.as_ref().filter(|it| it.has_changes()) {
                    notice(update);
                }
                (conclusion.exit_status(), conclusion.problems)
            }
            Err(problems) => (problems.exit_status(), problems),
        };
        if !problems.is_empty() {
            eprintln!("{problems}");
        }
        if status == 3 {
            eprintln!(
                "The suite is at fault, not the implementation. If it was meant to change, run `{}`.",
                self.tested.regenerate
            );
        }
        if status == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
