//! Small suites in temporary folders, for the unit tests that need real cases.

use conformkit_harness::dialects::Dialects;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;
use conformkit_suite::config::{CONFIG_FILE, Description};
use conformkit_suite::files::write_atomically;
use conformkit_suite::scan::Scan;
use serde_json::{Value, json};

/// The config line that compares an answer with the field `out` of a case.
pub const CHECK: &str = "check = [{ want = '/out' }]";

/// An open suite, whose folder is removed when this is dropped.
pub struct TestSuite {
    pub suite: ValidatedSuite,
    _folder: tempfile::TempDir,
}

impl TestSuite {
    /// Writes and opens a suite of one kind, whose cases send their field `in`. `config_lines` are
    /// added to the kind's table, and each of the `files` is a path with a list of cases.
    pub fn new(config_lines: &str, files: &[(&str, Value)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let table = "[[fixtures]]\nkind = 'k'\nfiles = ['**/*.json']\ninput = ['/in']";
        let config = format!("{table}\n{config_lines}");
        write_atomically(&folder.path().join(CONFIG_FILE), &config).unwrap();
        for (path, cases) in files {
            write_atomically(&folder.path().join(path), cases.to_string()).unwrap();
        }

        let suite = ValidatedSuite::open(folder.path(), &Description::Own).unwrap();
        Self { suite, _folder: folder }
    }
}

/// Makes `count` cases of the kind that `config_lines` describe.
pub fn cases(count: usize, config_lines: &str) -> Vec<Case> {
    let file = json!([{"name": "case", "in": 1, "out": 1}]);
    let test_suite = TestSuite::new(config_lines, &[("a.json", file)]);

    let mut only_case = None;
    Scan::whole(&test_suite.suite, &Dialects, |case| only_case = Some(case.clone())).unwrap();
    vec![only_case.unwrap(); count]
}
