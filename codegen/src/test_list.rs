//! Decides which tests `build.rs` generates: one for each file, or one for each case.

use std::collections::BTreeSet;
use std::path::Path;

use conformkit_harness::ledger::{Baseline, Mode};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::{CASE_VARIABLE, ErrorCode, Result, UPDATE_VARIABLE, named_baseline};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::backends::rust::{self, Test};
use crate::generator::Generator;
use crate::lower::Sources;

/// The source of a suite's tests, which `conformkit::tests!` includes.
pub(crate) struct TestList {
    /// The tests of an implementation that has no name.
    pub unnamed: TokenStream,
    /// A macro that gives the tests of an implementation by its name.
    pub by_name: TokenStream,
    /// The path of each file, and the id of each case, that has a test of its own.
    pub subjects: BTreeSet<String>,
}

impl TestList {
    pub(crate) fn empty() -> Self {
        let by_name = macro_by_name(&[], &quote!());
        Self { unnamed: quote!(), by_name, subjects: BTreeSet::new() }
    }
}

/// The one case that the environment asks for. Every other test is then ignored.
struct ChosenCase {
    id: String,
    file: String,
}

impl ChosenCase {
    /// `None` if the variable is not set, or names nothing in a file of `suite`.
    fn from_env(suite: &ValidatedSuite) -> Option<Self> {
        // A test can be marked as ignored, so that it does not say `ok`, only when it is compiled.
        println!("cargo::rerun-if-env-changed={CASE_VARIABLE}");
        let id = std::env::var(CASE_VARIABLE).ok()?;
        let file = suite.file_of_id(&id)?.path.to_string();
        Some(Self { id, file })
    }
}

fn not_chosen() -> String {
    format!("{CASE_VARIABLE} names another case")
}

impl Generator {
    /// The tests of `suite`. It fails if no file holds cases.
    pub(crate) fn tests(&self, suite: &ValidatedSuite, sources: &Sources) -> Result<TestList> {
        if sources.files.is_empty() {
            let problem = ErrorCode::NoFixtureFiles.because("no file holds cases");
            return Err(problem.in_file(&suite.root).into());
        }
        let chosen = ChosenCase::from_env(suite);
        let chosen = chosen.as_ref();
        let paths = sources.files.keys();

        let tests: Vec<Test<'_>> = if self.tests_each_case {
            paths.flat_map(|path| tests_of_cases(suite, path, chosen)).collect()
        } else {
            paths.map(|path| test_of_file(path, chosen)).collect()
        };
        let subjects = tests.iter().map(|test| test.subject().to_owned()).collect();

        let without_baseline = rust::tests(&tests, &BTreeSet::new());
        if !self.tests_each_case {
            let by_name = macro_by_name(&[], &without_baseline);
            return Ok(TestList { unnamed: without_baseline, by_name, subjects });
        }

        // The name of a case's test says whether it is a known failure, so it depends on the
        // baseline. An update may make a baseline that was not there to be watched.
        println!("cargo::rerun-if-env-changed={UPDATE_VARIABLE}");
        let mut arms = Vec::new();
        for name in self.implementations() {
            let baseline = named_baseline(&self.baseline, &name.to_string());
            let module = rust::tests(&tests, &known_failures(&baseline));
            arms.push(quote!((#name) => { #module };));
        }
        Ok(TestList {
            unnamed: rust::tests(&tests, &known_failures(&self.baseline)),
            by_name: macro_by_name(&arms, &without_baseline),
            subjects,
        })
    }

    /// The names of the implementations that have baselines of their own.
    fn implementations(&self) -> Vec<Ident> {
        let folder = Path::new(".").join(&self.baseline).with_file_name("");
        let Ok(entries) = folder.read_dir() else { return Vec::new() };
        let files: BTreeSet<String> =
            entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();

        let mut names = Vec::new();
        for file in files {
            // The name of the implementation stands before the file's extension.
            if let Some(name) = file.rsplit('.').nth(1)
                && named_baseline(&self.baseline, name).ends_with(&file)
                && let Ok(name) = syn::parse_str(name)
            {
                names.push(name);
            }
        }
        names
    }
}

/// A macro with these `arms` for some names, which gives `otherwise` for any other name.
fn macro_by_name(arms: &[TokenStream], otherwise: &TokenStream) -> TokenStream {
    quote!(
        macro_rules! __conformkit_named_tests { #(#arms)* ($other:ident) => { #otherwise }; }
    )
}

fn test_of_file<'a>(path: &'a str, chosen: Option<&ChosenCase>) -> Test<'a> {
    let is_ignored = chosen.is_some_and(|chosen| chosen.file != path);
    Test { path, case: None, ignored: is_ignored.then(not_chosen) }
}

/// A test for each case in the file at `path`. A broken file gets one test, which will say what is
/// wrong. So does a file that lacks the case that was chosen in it.
fn tests_of_cases<'a>(
    suite: &ValidatedSuite,
    path: &'a str,
    chosen: Option<&ChosenCase>,
) -> Vec<Test<'a>> {
    let Some(file) = suite.file(path) else { return vec![test_of_file(path, chosen)] };
    let reading = suite.read(file, &());
    let lacks_chosen_case = chosen.is_some_and(|chosen| {
        chosen.file == path && reading.cases.iter().all(|case| case.id != chosen.id)
    });
    if lacks_chosen_case || !reading.report.problems().is_empty() {
        return vec![test_of_file(path, chosen)];
    }

    let tests = reading.cases.into_iter().map(|case| {
        let ignored = if chosen.is_some_and(|chosen| chosen.id != case.id) {
            Some(not_chosen())
        } else {
            case.is_skipped.then(|| "the suite skips it".to_owned())
        };
        Test { path, case: Some(case.id), ignored }
    });
    tests.collect()
}

/// The ids that a baseline lists as failing. If it cannot be read, the tests will say so.
fn known_failures(baseline: &Path) -> BTreeSet<String> {
    if !baseline.exists() {
        return BTreeSet::new();
    }
    println!("cargo::rerun-if-changed={}", baseline.display());
    let baseline = Baseline::open(baseline, Mode::Update).unwrap_or_default();
    baseline.failing_ids().map(str::to_owned).collect()
}
