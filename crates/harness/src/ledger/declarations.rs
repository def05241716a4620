//! Holds what an implementation says about itself to the suite that it is run on.

use std::collections::BTreeSet;

use conformkit_suite::scan::Suite;
use conformkit_suite::{counted, visible};

use super::Tally;
use crate::dialects::regelrecht;
use crate::{ErrorCode, Hello, Map, Problem};

fn required_features(suite: &Suite) -> BTreeSet<&str> {
    let checks = suite.config.kinds.iter().flat_map(|kind| kind.comparisons());
    checks.filter_map(|check| check.requires.as_deref()).collect()
}

/// For each feature that is not `declared`, how many of the cases in `tally` have a check that
/// requires it. Those checks are left out.
pub fn left_out(tally: &Tally, declared: Option<&[String]>) -> Map<String, u64> {
    let all = tally.cases_by_feature.iter().map(|(feature, count)| (feature.clone(), *count));
    all.filter(|(feature, _)| !declared.unwrap_or_default().contains(feature)).collect()
}

/// Says which checks were [`left_out`], if any were.
pub fn note_on_features(left_out: &Map<String, u64>) -> Option<String> {
    let in_words = |(feature, count): (&String, &u64)| {
        format!("{} ({})", visible(feature), counted(*count as usize, "case"))
    };
    let features = left_out.iter().map(in_words).collect::<Vec<_>>().join(", ");
    (!features.is_empty())
        .then(|| format!("Checks that require these features were left out: {features}"))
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
