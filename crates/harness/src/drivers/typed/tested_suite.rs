//! The suite that a crate's tests run: where it is, and what is read of it once for all the tests.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use conformkit_suite::Result;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Description;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::{FileReport, Findings, FixtureFile, Reading, Scan, Suite};
use serde::de::DeserializeOwned;

use crate::dialects::Dialects;
use crate::drivers::in_process::{InProcess, MakeDriver};
use crate::exact::{Foreign, Read, Tape};
use crate::judge::Verdict;
use crate::{ErrorCode, Problem, Problems};

/// The suite as `build.rs` was told of it. Generated code declares this as a `static`. Unless a
/// field says otherwise, its path starts at the crate's folder.
pub struct TestedSuite {
    /// The absolute path of the crate's folder when the crate was built.
    pub crate_folder: &'static str,
    /// The crate's package name.
    pub crate_name: &'static str,
    /// The suite's folder.
    pub folder: &'static str,
    /// The environment variable that `folder` came from. If it is set when the tests run, its value
    /// is used instead.
    pub variable: Option<&'static str>,
    /// The config file, if it is not the suite's own.
    pub config: Option<&'static str>,
    /// The name of the preset that describes the suite, if one does.
    pub preset: Option<&'static str>,
    /// Where the manifest is, if the suite does not have its own.
    pub manifest: &'static str,
    /// The baseline of an implementation that has no name.
    pub baseline: &'static str,
    /// The command that brings the generated files up to date with the suite.
    pub regenerate: &'static str,
    /// Whether each case has a test, rather than each file.
    pub tests_each_case: bool,
    /// The path in the suite of each file, and the id of each case, that has a test. The list is sorted.
    pub subjects: &'static [&'static str],
    /// Opens the suite. Generated code supplies this, so that this crate need not depend on the
    /// validator that holds the suite to its schemas.
    pub open: fn(&Path, &Description) -> Result<Suite>,
    /// What the tests have read so far.
    pub cache: Cache,
}

/// What is read once for all tests of a process.
pub struct Cache {
    suite: OnceLock<Result<Suite>>,
    /// One entry for each of the suite's files, in the same order.
    files: OnceLock<Vec<CachedFile>>,
    scanned: OnceLock<Result<ScannedSuite>>,
}

impl Cache {
    /// A cache with nothing read yet.
    pub const fn empty() -> Self {
        Self { suite: OnceLock::new(), files: OnceLock::new(), scanned: OnceLock::new() }
    }
}

#[derive(Default)]
struct CachedFile {
    /// Kept so that `suite_integrity` need not read the file again.
    report: OnceLock<FileReport>,
    /// Kept only if each case has a test. A file's single test can free its cases when it ends.
    cases: Mutex<Option<Arc<FileCases>>>,
}

/// The result of scanning the whole suite.
pub(super) struct ScannedSuite {
    pub findings: Findings,
    /// All that makes the suite broken, or its tests out of date.
    pub problems: Problems,
}

/// The sound cases of one file.
pub(super) struct FileCases {
    pub cases: Vec<Case>,
    index_by_id: HashMap<String, usize>,
}

impl FileCases {
    fn new(cases: Vec<Case>) -> Self {
        let index_by_id =
            cases.iter().enumerate().map(|(index, case)| (case.id.clone(), index)).collect();
        Self { cases, index_by_id }
    }

    pub(super) fn contains(&self, id: &str) -> bool {
        self.index_by_id.contains_key(id)
    }

    /// The indexes of all cases, or of `only` the case with that id. An unknown id selects nothing.
    pub(super) fn select(&self, only: Option<&str>) -> Range<usize> {
        let Some(id) = only else { return 0..self.cases.len() };
        match self.index_by_id.get(id) {
            Some(&index) => index..index + 1,
            None => 0..0,
        }
    }
}

impl TestedSuite {
    /// Reads the fixture file at `path` within the suite as its schema's `Root`.
    pub fn load<T: Read>(&self, path: &str) -> Result<T> {
        self.load_by::<T, T>(path)
    }

    /// Like [`TestedSuite::load`], for a `Root` from a crate of types, which has its own `Read`.
    pub fn deserialize<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.load_by::<Foreign, T>(path)
    }

    fn load_by<R: Read<T>, T>(&self, path: &str) -> Result<T> {
        let (suite, file) = self.file(path)?;
        let document = suite.document(file)?;
        R::read(Tape::of(&document.value).root()).map_err(|error| {
            ErrorCode::FixtureBreaksItsSchema.because(error).in_file(suite.root.join(path)).into()
        })
    }

    /// The verdict on each case of one file, with no baseline. This serves to show that the suite
    /// catches an implementation that is wrong on purpose.
    pub fn verdicts(
        &self,
        path: &str,
        make_driver: MakeDriver<'_>,
    ) -> Result<Vec<(Case, Verdict)>> {
        let (suite, file) = self.file(path)?;
        let Reading { cases, report } = suite.read(file, &Dialects);

        let mut implementation = InProcess::new(make_driver);
        let mut verdicts = Vec::new();
        for case in cases {
            let verdict = implementation.conduct(&case);
            verdicts.push((case, verdict));
        }
        report.problems().fail_or(verdicts)
    }

    /// Joins `path` to the crate's folder.
    ///
    /// Tests may run far from where they were built, as from an archive of nextest. Both Cargo and
    /// nextest say where the crate under test is now, and that is used if it is this crate.
    pub(super) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let is_this_crate =
            std::env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == self.crate_name);
        match std::env::var_os("CARGO_MANIFEST_DIR") {
            Some(folder) if is_this_crate => Path::new(&folder).join(path),
            _ => Path::new(self.crate_folder).join(path),
        }
    }

    pub(super) fn suite(&self) -> Result<&Suite> {
        self.cache.suite.get_or_init(|| self.open_suite()).as_ref().map_err(Clone::clone)
    }

    fn open_suite(&self) -> Result<Suite> {
        let description = match (self.config, self.preset) {
            (Some(config), _) => Description::File(self.path(config)),
            (None, Some(preset)) => Description::Preset(preset.to_owned()),
            (None, None) => Description::Own,
        };
        let folder = self.variable.and_then(std::env::var_os).unwrap_or_else(|| self.folder.into());
        (self.open)(&self.path(folder), &description)
    }

    /// The suite, and its fixture file at `path`.
    pub(super) fn file(&self, path: &str) -> Result<(&Suite, &FixtureFile)> {
        let suite = self.suite()?;
        let missing =
            || ErrorCode::MissingFile.because("the suite has no such fixture file").in_file(path);
        Ok((suite, suite.file(path).ok_or_else(missing)?))
    }

    fn cached(&self, suite: &Suite, file: &FixtureFile) -> &CachedFile {
        let empty_entries = || suite.files.iter().map(|_| CachedFile::default()).collect();
        let index = suite.files.partition_point(|earlier| earlier.path < file.path);
        &self.cache.files.get_or_init(empty_entries)[index]
    }

    /// The cases of `file`. The lock is held while the file is read, so that tests which start
    /// together read it only once.
    pub(super) fn cases(&self, suite: &Suite, file: &FixtureFile) -> Arc<FileCases> {
        let cached = self.cached(suite, file);
        let mut kept = cached.cases.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cases) = &*kept {
            return Arc::clone(cases);
        }

        let Reading { cases, report } = suite.read(file, &Dialects);
        cached.report.get_or_init(|| report);
        let cases = Arc::new(FileCases::new(cases));
        if self.tests_each_case {
            *kept = Some(Arc::clone(&cases));
        }
        cases
    }

    /// What reading `file` found besides its cases, such as its problems.
    pub(super) fn report(&self, suite: &Suite, file: &FixtureFile) -> &FileReport {
        self.cached(suite, file).report.get_or_init(|| suite.read(file, &Dialects).report)
    }

    /// The result of scanning the whole suite, which is done only once.
    pub(super) fn scanned(&self, suite: &Suite) -> Result<&ScannedSuite> {
        self.cache.scanned.get_or_init(|| self.scan(suite)).as_ref().map_err(Clone::clone)
    }

    fn scan(&self, suite: &Suite) -> Result<ScannedSuite> {
        let mut scan = Scan::new(suite, &Dialects)?;
        for file in &suite.files {
            scan.add(self.report(suite, file).clone());
        }
        let findings = scan.findings();

        let mut problems = findings.problems();
        problems.extend(self.manifest_differences(suite, &findings)?);
        problems.extend(self.untested_cases(suite, &findings));
        Ok(ScannedSuite { findings, problems })
    }

    /// Compares the suite with the manifest that `build.rs` named, as typed tests always need one.
    /// If the suite came with a manifest, the scan has compared that one already.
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

    /// A problem for each file with a case that no test runs. The suite may have grown since the
    /// tests were compiled, as when they are run from an archive of nextest.
    fn untested_cases(&self, suite: &Suite, findings: &Findings) -> Vec<Problem> {
        let has_test = |subject: &str| self.subjects.binary_search(&subject).is_ok();

        let mut problems = Vec::new();
        for path in findings.inventory.files.keys().filter(|path| !has_test(path)) {
            let Some(file) = suite.file(path) else { continue };
            let file_cases = self.cases(suite, file);
            if let Some(case) = file_cases.cases.iter().find(|case| !has_test(&case.id)) {
                let message = format!(
                    "the case {:?} has no test, as the tests were compiled without it",
                    case.id
                );
                problems
                    .push(ErrorCode::StaleTests.because(message).in_file(suite.root.join(path)));
            }
        }
        problems
    }
}
