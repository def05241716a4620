//! Holds what an implementation says about itself to the suite that it is run on.

use std::collections::BTreeSet;

use conformkit_suite::scan::Suite;

use crate::dialects::regelrecht;
use crate::{ErrorCode, Hello, Problem};

fn required_features(suite: &Suite) -> BTreeSet<&str> {
    let checks = suite.config.kinds.iter().flat_map(|kind| kind.comparisons());
    checks.filter_map(|check| check.requires.as_deref()).collect()
}

/// The features that checks require and `hello` does not declare. Those checks are left out.
pub(super) fn undeclared_features(suite: &Suite, hello: &Hello) -> Vec<String> {
    let declared = hello.features.as_deref().unwrap_or_default();
    let required = required_features(suite).into_iter().map(str::to_owned);
    required.filter(|feature| !declared.contains(feature)).collect()
}

/// What fails the run.
pub(super) fn mistakes(suite: &Suite, hello: &Hello) -> Vec<Problem> {
    let required = required_features(suite);
    let mut problems = Vec::new();
    for feature in hello.features.iter().flatten() {
        if !required.contains(feature.as_str()) {
            let known = match Vec::from_iter(required.iter().copied()).join(", ") {
                none if none.is_empty() => "the suite has no optional checks".to_owned(),
                names => format!("the suite's are {names}"),
            };
            problems.push(ErrorCode::UnknownFeature.because(format!(
                "the implementation declares the feature {feature:?}, which no check requires; {known}"
            )));
        }
    }
    if let Some(declared) = &hello.operations {
        problems.extend(regelrecht::compare_operations(suite, declared));
    }
    problems
}

/// What is worth a warning.
pub(super) fn doubts(suite: &Suite, hello: &Hello) -> Option<Problem> {
    let message =
        "the implementation declares no operations, so they were not compared with the levels";
    (!suite.levels.is_empty() && hello.operations.is_none())
        .then(|| ErrorCode::OperationsMismatch.because(message))
}
