//! What the generated tests call.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CONFORMKIT_CASE=<id>` | runs only that case |
//! | `CONFORMKIT_UPDATE=1` | brings the baseline up to date instead of failing |

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use conformkit_suite::cases::Case;
use conformkit_suite::config::Description;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::{FileReport, Findings, FixtureFile, Reading, Scan, Suite};
use conformkit_suite::{CASE_VARIABLE, Result, counted, visible};

use super::in_process::{InProcess, MakeDriver};
use crate::dialects::Dialects;
use crate::exact::FromValue;
use crate::judge::Verdict;
use crate::ledger::{Baseline, Circumstances, Conclusion, Judged, Ledger, Mode};
use crate::{ErrorCode, Problem, Problems};

const UPDATE_VARIABLE: &str = "CONFORMKIT_UPDATE";

/// The suite that a crate's tests run, as `build.rs` was told of it. Paths start at the crate.
#[allow(missing_docs)]
pub struct TestedSuite {
    pub crate_folder: &'static str,
    pub folder: &'static str,
    pub config: Option<&'static str>,
    pub preset: Option<&'static str>,
    pub manifest: &'static str,
    pub baseline: &'static str,
    /// The command that regenerates.
    pub regenerate: &'static str,
    pub cache: Cache,
}

/// What is read once for all tests of a process.
pub struct Cache {
    suite: OnceLock<Result<Suite>>,
    baseline: OnceLock<Result<Baseline, Problem>>,
    /// What the tests of files have learnt, so that `suite_integrity` need not read them again.
    reports: OnceLock<Mutex<HashMap<Arc<str>, FileReport>>>,
}

impl Cache {
    /// With nothing read yet.
    pub const fn empty() -> Self {
        Self { suite: OnceLock::new(), baseline: OnceLock::new(), reports: OnceLock::new() }
    }

    fn reports(&self) -> MutexGuard<'_, HashMap<Arc<str>, FileReport>> {
        self.reports.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
    }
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

impl TestedSuite {
    fn path(&self, path: &str) -> PathBuf {
        Path::new(self.crate_folder).join(path)
    }

    fn suite(&self) -> Result<&Suite> {
        let description = || match (self.config, self.preset) {
            (Some(config), _) => Description::File(self.path(config)),
            (None, Some(preset)) => Description::Preset(preset.to_owned()),
            (None, None) => Description::Own,
        };
        let open = || Suite::open(self.path(self.folder), &description());
        self.cache.suite.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    fn file(&self, path: &str) -> Result<(&Suite, &FixtureFile)> {
        let suite = self.suite()?;
        let missing =
            || ErrorCode::MissingFile.because("the suite has no such fixture file").in_file(path);
        Ok((suite, suite.file(path).ok_or_else(missing)?))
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
            let baseline = Baseline::open(&self.path(self.baseline), mode)?;
            if baseline.is_updating() {
                baseline.refuse_other_suite(suite)?;
            }
            Ok(baseline)
        };
        self.cache.baseline.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Reads the fixture file at `path` within the suite as its schema's `Root`.
    pub fn load<T: FromValue>(&self, path: &str) -> Result<T> {
        let (suite, file) = self.file(path)?;
        T::from_value(&suite.document(file)?.value).map_err(|error| {
            ErrorCode::FixtureBreaksItsSchema.because(error).in_file(suite.root.join(path)).into()
        })
    }

    /// The verdict on each case of one file, with no baseline: for showing that the suite catches
    /// an implementation that is wrong on purpose.
    pub fn verdicts(
        &self,
        path: &str,
        make_driver: MakeDriver<'_>,
    ) -> Result<Vec<(Case, Verdict)>> {
        let (suite, file) = self.file(path)?;
        let Reading { cases, report } = suite.read(file, &Dialects);
        let mut implementation = InProcess::new(make_driver);
        let verdicts: Vec<Verdict> =
            cases.iter().map(|case| implementation.conduct(case)).collect();
        report.problems.or(cases.into_iter().zip(verdicts).collect())
    }

    /// Runs every case of one file, and reports each that does not hold.
    pub fn test_file(&self, path: &str, make_driver: MakeDriver<'_>) -> ExitCode {
        let is_elsewhere = |id: String| {
            let file = self.suite().ok().and_then(|suite| suite.file_of_id(&id));
            file.is_some_and(|file| *file.path != *path)
        };
        if only_case().is_some_and(is_elsewhere) {
            notice(format!("{path} was not run: {CASE_VARIABLE} names a case of another file"));
            return ExitCode::SUCCESS;
        }
        self.exit(self.run_file(path, make_driver))
    }

    fn run_file(&self, path: &str, make_driver: MakeDriver<'_>) -> Result<Conclusion> {
        let (suite, file) = self.file(path)?;
        let (baseline, only) = (self.baseline(suite)?, only_case());
        let Reading { cases, report } = suite.read(file, &Dialects);
        let mut obstacles = report.problems.clone();
        self.cache.reports().insert(Arc::clone(&file.path), report);

        let (mut ledger, mut implementation) = (Ledger::new(baseline), InProcess::new(make_driver));
        for case in cases.iter().filter(|case| only.as_ref().is_none_or(|id| *id == case.id)) {
            let judged = ledger.enter(case, implementation.conduct(case));
            if judged.outcome.is_red() {
                self.show_failure(case, &judged);
            }
        }
        let ids: HashSet<&str> = cases.iter().map(|case| case.id.as_str()).collect();
        match &only {
            _ if !obstacles.is_empty() => {}
            Some(id) if !ids.contains(id.as_str()) => {
                obstacles.push(no_such_case(id).in_file(path))
            }
            Some(id) => notice(format!("{CASE_VARIABLE} is set, so only {id} was run")),
            None if cases.is_empty() => {
                obstacles.push(ErrorCode::NoCases.because("it holds no cases").in_file(path));
            }
            None => {}
        }
        let conclusion = ledger.close(Circumstances {
            suite,
            hello: implementation.hello(),
            obstacles,
            faults: Problems::default(),
            unknown_ids: baseline.ids_in(path).filter(|id| !ids.contains(id)).collect(),
            is_a_part: only.is_none(),
        });
        let counts = &conclusion.tally.total;
        println!("{path}: {}: {counts}", counted(counts.all(), "case"));
        if counts.red() > 0 {
            eprintln!("To record these in {}: {UPDATE_VARIABLE}=1 cargo test", self.baseline);
        }
        Ok(conclusion)
    }

    fn show_failure(&self, case: &Case, judged: &Judged) {
        let (id, thread) = (shlex::try_quote(&case.id).unwrap_or_default(), std::thread::current());
        let test = thread.name().filter(|name| *name != "main").unwrap_or_default();
        let command = format!("{CASE_VARIABLE}={id} cargo test {test}");
        let next = match judged.code() {
            Some(ErrorCode::AnswerNotPinned) => format!("pin: {UPDATE_VARIABLE}=1 {command}"),
            _ => format!("rerun: {command}"),
        };
        eprintln!("{}\n  {next}\n", judged.describe(case, Path::new(self.folder)));
    }

    /// Checks the suite itself, and that each entry of the baseline belongs to some file.
    pub fn test_integrity(&self) -> ExitCode {
        self.exit(self.check_integrity())
    }

    fn check_integrity(&self) -> Result<Conclusion> {
        let suite = self.suite()?;
        let baseline = self.baseline(suite)?;
        let mut scan = Scan::new(suite, &Dialects)?;
        for file in &suite.files {
            let known = self.cache.reports().remove(&file.path);
            scan.add(known.unwrap_or_else(|| suite.read(file, &Dialects).report));
        }
        let findings = scan.findings();
        let has_test = |id: &str| {
            let file = suite.file_of_id(id);
            file.is_some_and(|file| findings.inventory.files.contains_key(&*file.path))
        };
        let mut obstacles = findings.problems();
        obstacles.extend(self.manifest_differences(suite, &findings)?);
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

    /// Typed tests need a manifest. That of a suite which is described from outside is in the crate.
    fn manifest_differences(&self, suite: &Suite, findings: &Findings) -> Result<Vec<Problem>> {
        let path = self.path(self.manifest);
        if !path.exists() {
            return Ok(vec![
                ErrorCode::StaleManifest.because("there is no manifest").in_file(path),
            ]);
        } else if suite.keeps_own_manifest() {
            return Ok(Vec::new());
        }
        let stored = StoredManifest::read(&path)?;
        Ok(stored.map(|it| it.compare(&suite.root, &findings.inventory)).unwrap_or_default())
    }

    fn exit(&self, result: Result<Conclusion>) -> ExitCode {
        let (status, problems) = match result {
            Ok(conclusion) => {
                for warning in &conclusion.warnings {
                    println!("warning{}", warning.headline());
                }
                if let Some(note) = conclusion.note_on_features() {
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
                self.regenerate
            );
        }
        if status == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
