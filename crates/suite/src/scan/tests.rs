//! Quick tests of the scan, each on a small suite in a temporary folder.
//!
//! Many more suites, each with the cases or the error that it gives, are in `conformance/extract`.

mod advice;
mod fates;
mod files;

use std::ops::ControlFlow;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{Findings, Inspector, Scan, Suite};
use crate::cases::Case;
use crate::config::{CONFIG_FILE, Description};
use crate::{ErrorCode, Problem, Problems, Result};

/// The start of a table whose cases send `in` and want `out`.
const TABLE: &str =
    "[[fixtures]]\nkind = \"k\"\ninput = [\"/in\"]\ncheck = [{ want = \"/out\" }]\n";
/// A file with one sound case for [`TABLE`].
const ONE_CASE: &str = r#"[{"name": "x", "in": 1, "out": 2}]"#;

/// A config with one [`TABLE`] for all JSON files, which has these further `keys`.
fn json_table(keys: &str) -> String {
    format!("{TABLE}files = [\"*.json\"]\n{keys}\n")
}

/// A suite in a temporary folder.
struct TestSuite(TempDir);

impl TestSuite {
    /// Writes a suite with this `config`, unless that is empty, and these `files` by path.
    fn new(config: &str, files: &[(&str, &str)]) -> Self {
        let suite = Self(TempDir::new().unwrap());
        if !config.is_empty() {
            suite.write(CONFIG_FILE, config);
        }
        for (path, text) in files {
            suite.write(path, text);
        }
        suite
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        let file = self.path(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    /// Adds `text` to the end of the config.
    fn configure(&self, text: &str) {
        let config = std::fs::read_to_string(self.path(CONFIG_FILE)).unwrap_or_default();
        self.write(CONFIG_FILE, &format!("{config}\n{text}\n"));
    }

    fn open(&self) -> Result<Suite> {
        Suite::open_unvalidated(self.0.path(), &Description::Own, None)
    }

    fn findings(&self) -> Result<Findings> {
        Ok(Scan::inspect(&self.open()?, &())?)
    }

    /// All that is wrong with the suite, whether it shows on opening or in the scan.
    fn problems(&self) -> Problems {
        self.findings().map_or_else(|problems| problems, |findings| findings.problems())
    }

    fn codes(&self) -> Vec<ErrorCode> {
        self.problems().into_iter().map(|problem| problem.code).collect()
    }

    /// The problems as text, with their places.
    fn messages(&self) -> String {
        let located: Vec<String> = self.problems().0.iter().map(Problem::located).collect();
        located.join("\n")
    }

    #[track_caller]
    fn assert_reports(&self, fragment: &str) {
        let messages = self.messages();
        assert!(messages.contains(fragment), "{fragment:?} is not in:\n{messages}");
    }

    #[track_caller]
    fn assert_sound_with_cases(&self, count: usize) {
        assert_eq!(self.messages(), "");
        assert_eq!(self.findings().unwrap().cases(), count);
    }

    /// The sound cases, in the order in which a scan gives them.
    fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        Scan::whole(&self.open().unwrap(), &(), |case| cases.push(case.clone())).unwrap();
        cases
    }

    fn ids(&self) -> Vec<String> {
        self.cases().into_iter().map(|case| case.id).collect()
    }
}

#[test]
fn cases_come_in_the_order_of_their_files() {
    let suite = TestSuite::new(&json_table(""), &[]);
    let paths: Vec<String> = (10..30).map(|number| format!("{number}.json")).collect();
    for path in &paths {
        suite.write(path, ONE_CASE);
    }

    let expected: Vec<String> = paths.iter().map(|path| format!("{path}::x")).collect();
    assert_eq!(suite.ids(), expected);
}

#[test]
fn a_scan_that_is_stopped_resumes_at_the_next_file() {
    let files = [("a.json", ONE_CASE), ("b.json", ONE_CASE), ("c.json", ONE_CASE)];
    let folder = TestSuite::new(&json_table("skip = \"@.off == true\""), &files);
    let suite = folder.open().unwrap();
    let mut scan = Scan::new(&suite, &()).unwrap();

    let mut ids = Vec::new();
    while !scan.is_complete() {
        // A later file might still have the field `off`.
        assert!(scan.findings().faults.is_empty());
        scan.read(|cases| {
            ids.push(cases[0].id.clone());
            ControlFlow::Break(())
        });
    }

    assert_eq!(ids, ["a.json::x", "b.json::x", "c.json::x"]);
    assert_eq!(scan.findings().faults.0[0].code, ErrorCode::SelectsNothing);
}

#[test]
fn a_narrowed_scan_says_nothing_of_the_other_files() {
    let files = [("a.json", ONE_CASE), ("b.json", "not JSON")];
    let folder = TestSuite::new(&json_table("skip = \"@.off == true\""), &files);
    let suite = folder.open().unwrap();
    let mut scan = Scan::new(&suite, &()).unwrap().only(vec![suite.file("a.json").unwrap()]);

    scan.read(|_| ControlFlow::Continue(()));

    assert_eq!(scan.findings().sound().unwrap().cases(), 1);
}

#[test]
fn an_unreadable_file_is_the_only_error_and_the_others_still_give_cases() {
    let files = [("a.json", "[{"), ("b.json", ONE_CASE)];
    let suite = TestSuite::new(&json_table("skip = \"@.off == true\""), &files);

    assert_eq!(suite.codes(), [ErrorCode::SyntaxError]);
    assert_eq!(suite.ids(), ["b.json::x"]);
}

#[test]
fn a_misspelt_field_is_reported_and_what_the_case_then_lacks_is_not() {
    let cases = r#"[{"name": "x", "in": 1, "out": 2}, {"name": "y", "in": 1, "otu": 2}]"#;
    let suite = TestSuite::new(&json_table(""), &[("a.json", cases)]);
    assert_eq!(suite.codes(), [ErrorCode::UnaccountedField]);
    assert_eq!(suite.ids(), ["a.json::x"]);

    suite.write("a.json", &cases.replace(r#", "otu": 2"#, ""));
    assert_eq!(suite.codes(), [ErrorCode::AssertsNothing]);
}

#[test]
fn a_case_that_the_inspector_refuses_is_reported_and_left_out() {
    struct RefusesX;
    impl Inspector for RefusesX {
        fn case(&self, case: &Case) -> Result<(), Problem> {
            if case.name() == "x" { Err(ErrorCode::MalformedCase.because("no")) } else { Ok(()) }
        }
    }
    let cases =
        "[{\"name\": \"y\", \"in\": 1, \"out\": 2},\n{\"name\": \"x\", \"in\": 1, \"out\": 2}]";
    let folder = TestSuite::new(&json_table(""), &[("a.json", cases)]);
    let suite = folder.open().unwrap();

    let reading = suite.read(&suite.files[0], &RefusesX);

    assert_eq!(reading.cases.len(), 1);
    assert!(reading.report.problems().0[0].located().ends_with("a.json:2: case \"x\": no"));
}

#[test]
fn a_key_may_be_repeated_in_the_input_and_not_in_a_want() {
    let case = r#"[{"in": {"a": 1, "a": 2}, "out": {"b": 1}}]"#;
    let suite = TestSuite::new(&json_table(""), &[("a.json", case)]);
    suite.assert_sound_with_cases(1);

    suite.write("a.json", &case.replace(r#""b": 1"#, r#""b": 1, "b": 2"#));
    assert_eq!(suite.codes(), [ErrorCode::DuplicateKey]);
}

#[test]
fn a_stated_count_must_be_right() {
    let config = json_table("cases = \"$.tests[*]\"\ncount = \"/count\"");
    for (count, codes) in [("1", &[][..]), ("\"1\"", &[]), ("2", &[ErrorCode::CaseCountChanged])] {
        let file = format!(r#"{{"count": {count}, "tests": {ONE_CASE}}}"#);
        assert_eq!(TestSuite::new(&config, &[("a.json", &file)]).codes(), codes, "{count}");
    }
}

#[test]
fn the_id_of_a_nameless_case_does_not_depend_on_its_position() {
    let suite = TestSuite::new(&json_table(""), &[("a.json", r#"[{"in": 1, "out": 1}]"#)]);
    let id = suite.ids().remove(0);

    suite.write("a.json", r#"[{"in": 0, "out": 0}, {"in": 1, "out": 1}, {"in": 1, "out": 1}]"#);

    assert_eq!(suite.ids()[1..], [id.clone(), format!("{id}-2")]);
}

#[test]
fn tiers_count_their_cases_and_the_skipped_ones() {
    let cases = r#"[{"name": "x", "in": 1, "out": 2, "off": true, "tier": "extra"}]"#;
    let config = json_table("skip = \"@.off == true\"\ntier = \"{/tier}\"");
    let suite = TestSuite::new(&config, &[("a.json", cases), ("b.json", cases)]);
    assert!(suite.findings().unwrap().all_skipped().is_some());

    suite.write("c.json", ONE_CASE);
    let findings = suite.findings().unwrap();

    let sizes: Vec<_> =
        findings.tiers.iter().map(|tier| (&*tier.name, tier.cases, tier.skipped)).collect();
    assert_eq!(sizes, [("extra", 2, 2), ("core", 1, 0)]);
    assert!(findings.all_skipped().is_none());
}
