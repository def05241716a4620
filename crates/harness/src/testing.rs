//! Small suites in temporary folders, from which the unit tests take real cases.

use std::path::PathBuf;

use conformkit_suite::cases::Case;
use conformkit_suite::config::Description;
use conformkit_suite::scan::{Findings, Scan, Suite};
use tempfile::TempDir;

use crate::{Answer, Hello, Reply, Value};

/// The start of a config with one kind, whose cases are in `a.json` and send their field `a`.
pub const TABLE: &str = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\n";

/// A sound suite that has been read. Its files are removed when it is dropped.
pub struct TestSuite {
    folder: TempDir,
    pub suite: Suite,
    pub findings: Findings,
    pub cases: Vec<Case>,
}

impl TestSuite {
    /// Makes a suite whose config is [`TABLE`] with more `keys`, and whose `a.json` is `fixture`.
    pub fn new(keys: &str, fixture: &str) -> Self {
        Self::with_files(&format!("{TABLE}{keys}"), &[("a.json", fixture)])
    }

    /// Makes a suite from a whole config, and from the path and text of each other file.
    pub fn with_files(config: &str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("suite");
        for (path, text) in files.iter().chain(&[("conformkit.toml", config)]) {
            let file = root.join(path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }

        let suite = Suite::open_unvalidated(&root, &Description::Own, None).unwrap();
        let mut cases = Vec::new();
        let findings = Scan::whole(&suite, &(), |case| cases.push(case.clone())).unwrap();
        assert!(findings.problems().is_empty(), "{}", findings.problems());
        Self { folder, suite, findings, cases }
    }

    /// The path of a file called `name` beside the suite's folder.
    pub fn path_beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// The first case of the suite that [`TestSuite::new`] makes.
pub fn case(keys: &str, fixture: &str) -> Case {
    TestSuite::new(keys, fixture).cases.remove(0)
}

pub fn json(text: &str) -> Value {
    text.parse().unwrap()
}

/// A reply that accepts its input, with the JSON `text` as its output.
pub fn output(text: &str) -> Reply {
    Answer::Output(json(text)).into()
}

/// The hello of an implementation that has one optional feature.
pub fn declaring(feature: &str) -> Hello {
    Hello { features: Some(vec![feature.to_owned()]), ..Hello::default() }
}
