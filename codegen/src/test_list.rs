//! Which tests `build.rs` generates: one for each file, or one for each case.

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

pub(crate) struct TestList {
    /// The tests of an implementation with no name, and a macro that gives those of one by its name.
    pub sources: [TokenStream; 2],
    /// The path of each file, and the id of each case, that has a test of its own.
    pub subjects: BTreeSet<String>,
}

impl Generator {
    pub(crate) fn tests(&self, suite: &ValidatedSuite, sources: &Sources) -> Result<TestList> {
        if sources.files.is_empty() {
            let problem = ErrorCode::NoFixtureFiles.because("no file holds cases");
            return Err(problem.in_file(&suite.root).into());
        }
        // Only when it is compiled can a test be marked as ignored, so that it does not say `ok`.
        println!("cargo::rerun-if-env-changed={CASE_VARIABLE}");
        let only = std::env::var(CASE_VARIABLE).ok().filter(|id| suite.file_of_id(id).is_some());
        let (only_file, other) = (only.as_ref().and_then(|id| suite.file_of_id(id)), || {
            format!("{CASE_VARIABLE} names another case")
        });
        let of_file = |path| Test {
            path,
            case: None,
            ignored: only_file.filter(|it| *it.path != *path).map(|_| other()),
        };
        let (files, mut tests) = (sources.files.keys().map(|path| &**path), Vec::new());
        if !self.tests_each_case {
            let module = rust::tests(&Vec::from_iter(files.map(of_file)), &BTreeSet::new());
            let subjects = sources.files.keys().map(|path| path.to_string()).collect();
            return Ok(TestList {
                sources: [module.clone(), by_name(Vec::new(), &module)],
                subjects,
            });
        }
        let ids = Vec::from_iter(files.map(|path| (path, ids_in(suite, path))));
        for (path, ids) in &ids {
            // The test of a broken file says what is wrong, and so does that of an id which is no case's.
            let is_wanted = |ids: &&Vec<(String, bool)>| {
                only_file.is_none_or(|it| *it.path != **path)
                    || ids.iter().any(|(id, _)| Some(id) == only.as_ref())
            };
            let Some(ids) = ids.as_ref().filter(is_wanted) else {
                tests.push(of_file(path));
                continue;
            };
            for (id, is_skipped) in ids {
                let ignored = only.as_ref().filter(|only| *only != id).map(|_| other());
                let ignored =
                    ignored.or_else(|| is_skipped.then(|| "the suite skips it".to_owned()));
                tests.push(Test { path, case: Some(id), ignored });
            }
        }
        // An update may make a baseline that was not there to be watched.
        println!("cargo::rerun-if-env-changed={UPDATE_VARIABLE}");
        let module_for = |baseline: &Path| rust::tests(&tests, &known_failures(baseline));
        let named = self.implementations().into_iter().map(|name| {
            let module = module_for(&named_baseline(&self.baseline, &name.to_string()));
            quote!((#name) => { #module };)
        });
        let named = by_name(named.collect(), &rust::tests(&tests, &BTreeSet::new()));
        let subject = |test: &Test<'_>| test.case.unwrap_or(test.path).to_owned();
        Ok(TestList {
            sources: [module_for(&self.baseline), named],
            subjects: tests.iter().map(subject).collect(),
        })
    }

    /// The names of the implementations that have baselines of their own.
    fn implementations(&self) -> Vec<Ident> {
        let beside = Path::new(".").join(&self.baseline).with_file_name("").read_dir();
        let name_in = |file: String| {
            let name = file.rsplit('.').nth(1)?;
            named_baseline(&self.baseline, name)
                .ends_with(&file)
                .then(|| syn::parse_str(name).ok())?
        };
        let files = beside
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|it| it.file_name().into_string().ok());
        BTreeSet::from_iter(files).into_iter().filter_map(name_in).collect()
    }
}

pub(crate) fn by_name(arms: Vec<TokenStream>, otherwise: &TokenStream) -> TokenStream {
    quote!(
        macro_rules! __conformkit_named_tests { #(#arms)* ($other:ident) => { #otherwise }; }
    )
}

/// The id of each case in a file, with whether the suite skips it; `None` if the file is broken.
fn ids_in(suite: &ValidatedSuite, path: &str) -> Option<Vec<(String, bool)>> {
    let reading = suite.read(suite.file(path)?, &());
    let ids = reading.cases.into_iter().map(|case| (case.id, case.is_skipped));
    reading.report.problems().is_empty().then(|| ids.collect())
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
