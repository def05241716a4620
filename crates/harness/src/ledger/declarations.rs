//! Compares what an implementation declares in its `hello` with the suite that it is run on.

use std::collections::BTreeSet;

use conformkit_suite::scan::Suite;
use conformkit_suite::{counted, visible};

use super::Tally;
use crate::dialects::regelrecht;
use crate::{ErrorCode, Hello, Map, Problem};

/// For each feature that is not `declared`, how many of the cases in `tally` have a check that
/// requires it. Those checks were left out of the run.
pub fn left_out(tally: &Tally, declared: Option<&[String]>) -> Map<String, u64> {
    let declared = declared.unwrap_or_default();
    let undeclared =
        tally.cases_by_feature.iter().filter(|(feature, _)| !declared.contains(feature));
    undeclared.map(|(feature, count)| (feature.clone(), *count)).collect()
}

/// Says which checks were [`left_out`], if any were.
pub fn note_on_features(left_out: &Map<String, u64>) -> Option<String> {
    if left_out.is_empty() {
        return None;
    }
    let features: Vec<String> = left_out
        .iter()
        .map(|(feature, count)| {
            format!("{} ({})", visible(feature), counted(*count as usize, "case"))
        })
        .collect();
    Some(format!("Checks that require these features were left out: {}", features.join(", ")))
}

/// The declarations that fail the run: a feature that no check requires, which is probably
/// misspelt, and operations that differ from those of the suite's levels.
pub(super) fn problems(suite: &Suite, hello: &Hello) -> Vec<Problem> {
    let required = required_features(suite);
    let mut problems = Vec::new();
    for feature in hello.features.iter().flatten() {
        if !required.contains(feature.as_str()) {
            problems.push(unknown_feature(feature, &required));
        }
    }

    if let Some(declared) = &hello.operations {
        problems.extend(regelrecht::compare_operations(suite, declared));
    }
    problems
}

/// Warns if the suite's levels list operations, and the implementation does not say which it has.
pub(super) fn warning(suite: &Suite, hello: &Hello) -> Option<Problem> {
    if suite.levels.is_empty() || hello.operations.is_some() {
        return None;
    }
    Some(ErrorCode::OperationsMismatch.because(
        "the implementation declares no operations, so they were not compared with the levels",
    ))
}

fn required_features(suite: &Suite) -> BTreeSet<&str> {
    let checks = suite.config.kinds.iter().flat_map(|kind| kind.comparisons());
    checks.filter_map(|check| check.requires.as_deref()).collect()
}

fn unknown_feature(feature: &str, required: &BTreeSet<&str>) -> Problem {
    let names = required.iter().copied().collect::<Vec<_>>().join(", ");
    let hint = if names.is_empty() {
        "the suite has no optional checks".to_owned()
    } else {
        format!("the suite's are {names}")
    };
    ErrorCode::UnknownFeature.because(format!(
        "the implementation declares the feature {feature:?}, which no check requires; {hint}"
    ))
}
