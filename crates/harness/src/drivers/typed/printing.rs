//! What a typed test prints: its failures, its conclusion, and the commands to run next.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use conformkit_suite::cases::Case;
use conformkit_suite::files::real_path;
use conformkit_suite::{CASE_VARIABLE, UPDATE_VARIABLE, visible};

use super::Subject;
use crate::ErrorCode;
use crate::ledger::{Conclusion, Judged};

/// Prints a note that must be seen even if the test passes. The test harness captures the printing
/// macros, and does not capture a direct write to stderr.
pub(super) fn notice(text: impl Display) {
    let line = format!("note: {}\n", visible(&text.to_string()));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Prints what a `conclusion` has to say that fails no test.
pub(super) fn print_remarks(conclusion: &Conclusion) {
    for warning in &conclusion.warnings {
        println!("warning{}", warning.headline());
    }
    for note in conclusion.notes() {
        println!("{note}");
    }
    if let Some(update) = &conclusion.update
        && update.has_changes()
    {
        notice(update);
    }
}

impl Subject {
    pub(super) fn describe(&self, case: &Case, judged: &Judged) -> String {
        judged.describe(case, &self.path_to_show(self.tested.folder))
    }

    /// Prints a failed case, with the command that reruns it or that pins its answer.
    pub(super) fn print_failure(&self, case: &Case, judged: &Judged) {
        let command = self.command_for(case);
        let hint = match judged.code() {
            Some(ErrorCode::AnswerNotPinned) => format!("pin: {UPDATE_VARIABLE}=1 {command}"),
            _ => format!("rerun: {command}"),
        };
        eprintln!("{}\n  {hint}\n", self.describe(case, judged));
    }

    /// Prints the command that records this implementation's failures in its baseline.
    pub(super) fn print_how_to_record(&self) {
        let baseline = self.path_to_show(self.baseline_file());
        let command = match self.name {
            Some(name) => format!("{} {name}::", self.cargo_test()),
            None => self.cargo_test(),
        };
        eprintln!("To record these in {}: {UPDATE_VARIABLE}=1 {command}", baseline.display());
    }

    /// The command that runs only `case`, which belongs to the test that is running now.
    fn command_for(&self, case: &Case) -> String {
        // The test harness names a test's thread after the test.
        let thread = std::thread::current();
        let test = thread.name().filter(|name| *name != "main").unwrap_or_default();

        if self.tested.tests_each_case {
            format!("{} {test} -- --exact", self.cargo_test())
        } else {
            let id = shlex::try_quote(&case.id).unwrap_or_default();
            format!("{CASE_VARIABLE}={id} {} {test}", self.cargo_test())
        }
    }

    /// The command that runs this crate's tests.
    fn cargo_test(&self) -> String {
        if self.is_in_a_test_crate() {
            format!("cargo test -p {}", self.tested.crate_name)
        } else {
            "cargo test".to_owned()
        }
    }

    /// Turns a `path` that starts at the crate into one that the user can open.
    fn path_to_show(&self, path: impl AsRef<Path>) -> PathBuf {
        if self.is_in_a_test_crate() {
            real_path(&self.tested.path(path))
        } else {
            path.as_ref().to_owned()
        }
    }

    /// Whether the suite lies outside the crate, as for a crate that holds only the tests. The user
    /// then seldom runs Cargo in the crate's folder, so paths and commands must work from elsewhere.
    fn is_in_a_test_crate(&self) -> bool {
        self.tested.folder.trim_start_matches("./").starts_with("..")
    }
}
