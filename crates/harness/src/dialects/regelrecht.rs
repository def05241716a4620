//! The rule on operations that comes with the level manifests of the regelrecht suite.
//!
//! A level manifest says which operations each conformance level is responsible for, and an
//! implementation declares which operations it has. The two must be the same.

use conformkit_suite::scan::Suite;
use conformkit_suite::scan::levels::LevelManifest;

use crate::{ErrorCode, Problem};

/// A problem for each operation that is `declared` and is in no level of the newest manifest, and
/// for each that is in a level of any manifest and is not declared.
pub fn compare_operations(suite: &Suite, declared: &[String]) -> Vec<Problem> {
    let mismatch = |manifest: &LevelManifest, message: String| {
        ErrorCode::OperationsMismatch.because(message).in_file(suite.root.join(&manifest.path))
    };
    let Some(newest) = suite.levels.last() else { return Vec::new() };

    let mut problems = Vec::new();
    for operation in declared {
        if newest.operations().all(|(_, listed)| listed != operation) {
            let message = format!("the implementation declares {operation}, which is in no level");
            problems.push(mismatch(newest, message));
        }
    }

    for manifest in &suite.levels {
        for (level, operation) in manifest.operations() {
            if !declared.contains(operation) {
                let message = format!(
                    "level `{}` lists {operation}, which the implementation does not declare",
                    level.name
                );
                problems.push(mismatch(manifest, message).on_line(level.line));
            }
        }
    }
    problems
}
