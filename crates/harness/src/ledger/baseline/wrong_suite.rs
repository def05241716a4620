//! Notices a baseline that is used with the wrong suite, or with the wrong folder of its suite.
//!
//! An update removes each entry whose case is gone. With the wrong suite that would be every entry,
//! with all the reasons that people have written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use conformkit_suite::cases::split_id;
use conformkit_suite::scan::Suite;
use conformkit_suite::{files, visible};

use super::Baseline;
use crate::{ErrorCode, Problem};

impl Baseline {
    /// Fails if the baseline has ids, and `suite` has a file for none of them.
    pub fn refuse_unrelated(self, suite: &Suite) -> Result<Self, Problem> {
        if let Some(example) = self.ids().next()
            && self.ids().all(|id| suite.file_of_id(id).is_none())
        {
            let message =
                format!("none of its ids, such as {}, is in this suite", visible(example));
            return Err(self.of_another_suite(message));
        }
        Ok(self)
    }

    /// Fails if the ids seem to start at a folder above `suite`, or if an update would remove them
    /// all because `suite` has none of their files.
    pub fn refuse_other_suite(&self, suite: &Suite) -> Result<(), Problem> {
        let foreign_ids: Vec<&str> =
            self.ids().filter(|id| suite.file_of_id(id).is_none()).collect();
        let Some(example) = foreign_ids.first() else { return Ok(()) };
        let are_all_foreign = foreign_ids.len() == self.entries.len();

        match enclosing_root(&foreign_ids, suite) {
            Some(root) if are_all_foreign || self.is_updating() => {
                let message = format!("its ids start at {}; pass that as --suite", root.display());
                Err(self.of_another_suite(message))
            }
            None if are_all_foreign && self.is_updating() => {
                Err(self.would_be_emptied(example, suite))
            }
            _ => Ok(()),
        }
    }

    /// Fails if a run found none of the baseline's cases, as when another suite has a file of the
    /// same name. A baseline with a single entry is let through: that case may have been renamed.
    pub(in crate::ledger) fn refuse_emptying(
        &self,
        unknown_ids: &[&str],
        suite: &Suite,
    ) -> Result<(), Problem> {
        if unknown_ids.len() == self.entries.len()
            && unknown_ids.len() > 1
            && let Some(example) = self.ids().next()
        {
            return Err(self.would_be_emptied(example, suite));
        }
        Ok(())
    }

    fn would_be_emptied(&self, example_id: &str, suite: &Suite) -> Problem {
        self.of_another_suite(format!(
            "none of its ids, such as {}, is in the suite {}, so an update would empty it\n\
             if that is the right folder and the cases have moved, correct the ids or delete the baseline",
            visible(example_id),
            suite.root.display()
        ))
    }

    fn of_another_suite(&self, message: String) -> Problem {
        ErrorCode::BaselineOfAnotherSuite.because(message).in_file(&self.path)
    }
}

/// The nearest folder above `suite` from which one of `ids` leads to a file.
///
/// A suite with no config or manifest has nothing to mark its top. A person may then name one of
/// its subfolders as the suite, which changes every id.
fn enclosing_root(ids: &[&str], suite: &Suite) -> Option<PathBuf> {
    let paths: BTreeSet<&str> = ids.iter().map(|id| split_id(id).0).collect();
    let root = files::real_path(&suite.root);
    let has_a_missing_file = |folder: &&Path| {
        paths.iter().any(|path| folder.join(path).is_file() && !root.join(path).exists())
    };
    root.ancestors().skip(1).find(has_a_missing_file).map(Path::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Mode;
    use crate::ledger::tests::{listing, small_suite};

    fn baseline(ids: &[&str], mode: Mode) -> Baseline {
        Baseline::parse(listing("", ids), "b.toml".as_ref(), mode).unwrap()
    }

    #[test]
    fn ids_of_another_folder_or_suite_are_refused() {
        let test = small_suite();
        for (ids, mode, advice) in [
            (&["a.json::x"][..], Mode::Update, None),
            (&["suite/a.json::x"], Mode::Check, Some("pass that as --suite")),
            (&["suite/a.json::x", "a.json::x"], Mode::Check, None),
            (&["suite/a.json::x", "a.json::x"], Mode::Update, Some("pass that as --suite")),
            (&["gone.json::x"], Mode::Check, None),
            (&["gone.json::x"], Mode::Update, Some("would empty it")),
            (&["gone.json::x", "a.json::x"], Mode::Update, None),
        ] {
            let result = baseline(ids, mode).refuse_other_suite(&test.suite);
            match advice {
                Some(advice) => assert!(result.unwrap_err().message.contains(advice), "{ids:?}"),
                None => assert_eq!(result, Ok(())),
            }
        }
    }

    #[test]
    fn one_id_in_the_suite_makes_a_baseline_related() {
        let test = small_suite();
        let checked = |ids: &[&str]| baseline(ids, Mode::Check).refuse_unrelated(&test.suite);
        assert_eq!(checked(&["gone.json::x", "a.json::x"]).unwrap().ids().count(), 2);
        assert_eq!(checked(&["gone.json::x"]).unwrap_err().code, ErrorCode::BaselineOfAnotherSuite);
    }

    #[test]
    fn a_baseline_to_check_against_must_exist_and_fit() {
        let test = small_suite();
        let path = test.path_beside("b.toml");
        assert!(Baseline::existing(&path, &test.suite).is_err());

        std::fs::write(&path, listing("", &["suite/a.json::x"])).unwrap();
        assert!(Baseline::existing(&path, &test.suite).is_err());

        std::fs::write(&path, listing("", &["a.json::x"])).unwrap();
        assert_eq!(Baseline::existing(&path, &test.suite).unwrap().ids().count(), 1);
    }
}
