//! The suite that a crate's tests run: where it is, and what is read of it once for all of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use conformkit_suite::Result;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Description;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::{FileReport, Findings, FixtureFile, Reading, Scan, Suite};

use crate::dialects::Dialects;
use crate::drivers::in_process::{InProcess, MakeDriver};
use crate::exact::FromValue;
use crate::judge::Verdict;
use crate::{ErrorCode, Problem, Problems};

/// The suite as `build.rs` was told of it. Paths start at the crate.
#[allow(missing_docs)]
pub struct TestedSuite {
    /// Where the crate was when it was built.
    pub crate_folder: &'static str,
    pub crate_name: &'static str,
    pub folder: &'static str,
    /// The environment variable that `folder` came from.
    pub variable: Option<&'static str>,
    pub config: Option<&'static str>,
    pub preset: Option<&'static str>,
    pub manifest: &'static str,
    pub baseline: &'static str,
    /// The command that regenerates.
    pub regenerate: &'static str,
    pub tests_each_case: bool,
    /// Sorted: the path of each file, and the id of each case, that has a test of its own.
    pub subjects: &'static [&'static str],
    /// Opens the suite, with whatever holds it to its schemas.
    pub open: fn(&Path, &Description) -> Result<Suite>,
    pub cache: Cache,
}

/// What is read once for all tests of a process.
pub struct Cache {
    suite: OnceLock<Result<Suite>>,
    files: OnceLock<Vec<CachedFile>>,
    scanned: OnceLock<Result<(Findings, Problems)>>,
}

#[derive(Default)]
struct CachedFile {
    /// So that `suite_integrity` need not read the file again.
    report: OnceLock<FileReport>,
    /// Kept only where each case has a test.
    cases: Mutex<Option<Arc<Cases>>>,
}

/// The sound cases of a file.
pub(super) struct Cases {
    pub all: Vec<Case>,
    pub position_of_id: HashMap<String, usize>,
}

impl Cache {
    /// With nothing read yet.
    pub const fn empty() -> Self {
        Self { suite: OnceLock::new(), files: OnceLock::new(), scanned: OnceLock::new() }
    }
}

impl TestedSuite {
    /// Tests may run far from where they were built, as from an archive of nextest. Cargo and nextest
    /// then both say where the crate is now.
    pub(super) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let is_this_crate =
            std::env::var_os("CARGO_PKG_NAME").is_some_and(|it| it == self.crate_name);
        let now = std::env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_this_crate);
        now.map_or_else(|| self.crate_folder.into(), PathBuf::from).join(path)
    }

    pub(super) fn suite(&self) -> Result<&Suite> {
        let open = || {
            let description = match (self.config, self.preset) {
                (Some(config), _) => Description::File(self.path(config)),
                (None, Some(preset)) => Description::Preset(preset.to_owned()),
                (None, None) => Description::Own,
            };
            let folder =
                self.variable.and_then(std::env::var_os).unwrap_or_else(|| self.folder.into());
            (self.open)(&self.path(folder), &description)
        };
        self.cache.suite.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    pub(super) fn file(&self, path: &str) -> Result<(&Suite, &FixtureFile)> {
        let suite = self.suite()?;
        let missing =
            || ErrorCode::MissingFile.because("the suite has no such fixture file").in_file(path);
        Ok((suite, suite.file(path).ok_or_else(missing)?))
    }

    fn cached(&self, suite: &Suite, file: &FixtureFile) -> &CachedFile {
        let all = self
            .cache
            .files
            .get_or_init(|| suite.files.iter().map(|_| CachedFile::default()).collect());
        &all[suite.files.partition_point(|other| other.path < file.path)]
    }

    pub(super) fn cases(&self, suite: &Suite, file: &FixtureFile) -> Arc<Cases> {
        let cached = self.cached(suite, file);
        let mut kept = cached.cases.lock().unwrap_or_else(PoisonError::into_inner);
        let cases = kept.take().unwrap_or_else(|| {
            let Reading { cases, report } = suite.read(file, &Dialects);
            cached.report.get_or_init(|| report);
            let position_of_id = cases.iter().map(|case| case.id.clone()).zip(0..).collect();
            Arc::new(Cases { all: cases, position_of_id })
        });
        *kept = self.tests_each_case.then(|| Arc::clone(&cases));
        cases
    }

    pub(super) fn report(&self, suite: &Suite, file: &FixtureFile) -> &FileReport {
        self.cached(suite, file).report.get_or_init(|| suite.read(file, &Dialects).report)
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
        report.problems().or(cases.into_iter().zip(verdicts).collect())
    }

    /// The suite may have grown since the tests were compiled, as for an archive of nextest.
    fn untested(&self, suite: &Suite, findings: &Findings) -> Vec<Problem> {
        let has_test = |subject: &str| self.subjects.binary_search(&subject).is_ok();
        let mut untested = Vec::new();
        for file in findings
            .inventory
            .files
            .keys()
            .filter(|path| !has_test(path))
            .filter_map(|it| suite.file(it))
        {
            let cases = self.cases(suite, file);
            if let Some(case) = cases.all.iter().find(|case| !has_test(&case.id)) {
                let message = format!(
                    "the case {:?} has no test, as the tests were compiled without it",
                    case.id
                );
                untested.push(
                    ErrorCode::StaleTests.because(message).in_file(suite.root.join(&*file.path)),
                );
            }
        }
        untested
    }

    /// Typed tests need a manifest. One that the scan has not found is where `build.rs` said.
    fn manifest_differences(&self, suite: &Suite, findings: &Findings) -> Result<Vec<Problem>> {
        if !matches!(suite.manifest, Ok(None)) {
            return Ok(Vec::new());
        }
        let path = self.path(self.manifest);
        Ok(match StoredManifest::read(&path)? {
            Some(stored) => stored.compare(&suite.root, &findings.inventory),
            None => vec![ErrorCode::StaleManifest.because("there is no manifest").in_file(path)],
        })
    }

    /// What a scan of the whole suite finds, and all that makes it broken.
    pub(super) fn scanned(&self, suite: &Suite) -> Result<&(Findings, Problems)> {
        let scan = || {
            let mut scan = Scan::new(suite, &Dialects)?;
            for file in &suite.files {
                scan.add(self.report(suite, file).clone());
            }
            let findings = scan.findings();
            let mut problems = findings.problems();
            problems.extend(self.manifest_differences(suite, &findings)?);
            problems.extend(self.untested(suite, &findings));
            Ok((findings, problems))
        };
        self.cache.scanned.get_or_init(scan).as_ref().map_err(Clone::clone)
    }
}
