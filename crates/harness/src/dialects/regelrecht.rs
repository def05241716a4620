//! Level manifests say which operations each level is responsible for, and an implementation
//! declares which it has. The two must be the same.

use conformkit_suite::scan::Suite;
use conformkit_suite::scan::levels::LevelManifest;

use crate::{ErrorCode, Problem};

/// Each operation that is `declared` and in no level of the newest manifest, or that is in a level
/// of any manifest and not declared.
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
