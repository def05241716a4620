//! Reports: the JSON record of a run, and all that is made from such records.
//!
//! This file makes the parts of a report. `writer` writes one, and `stored` reads one back. `merge`
//! joins the reports of shards, `comparison` sets two runs side by side, and `views` renders them.

pub mod comparison;
#[cfg(test)]
mod examples;
pub mod merge;
mod moves;
pub mod stored;
pub mod views;
pub mod web;
mod writer;

use conformkit_harness::judge::{Way, escaped};
use conformkit_harness::ledger::Judged;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;
use conformkit_suite::scan::Findings;
use conformkit_suite::{Fields, odd};
pub use writer::ReportWriter;

use crate::types::report;
use crate::{ErrorCode, Problem};

/// How much of a failing case's input a report keeps.
const MAX_INPUT_BYTES: usize = 4096;

/// `part` as a percentage of `whole`. It is rounded down, so that only everything is 100%.
pub fn percent(part: usize, whole: usize) -> String {
    let tenths = (part * 1000).checked_div(whole).unwrap_or(0);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// Gives `None` for an empty list, as the JSON formats leave such a member out.
pub fn non_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    if list.is_empty() { None } else { Some(list) }
}

/// What a report says of a suite that has been scanned.
pub fn suite_facts(suite: &ValidatedSuite, findings: &Findings) -> Result<report::Suite, Problem> {
    Ok(report::Suite {
        name: suite.name().to_owned(),
        version: findings.inventory.version.clone(),
        digest: suite.digest(findings)?,
        cases: findings.cases() as u64,
        spec_version: suite.spec_version.clone(),
    })
}

/// The name and version of the implementation in `report`.
pub fn title_of(report: &report::Root) -> String {
    match &report.implementation {
        Some(report::Implementation { name, version: Some(version), .. }) => {
            format!("{name} {version}")
        }
        Some(report::Implementation { name, .. }) if !name.is_empty() => name.clone(),
        _ => "implementation".to_owned(),
    }
}

/// A problem as a report has it: without paths of the machine, and without the adapter's stderr.
pub(crate) fn problem_line(problem: &Problem) -> String {
    format!("[{}] {}", problem.code, problem.message.lines().next().unwrap_or_default())
}

/// Cuts `text` to `limit` bytes and adds an ellipsis, if it is longer than that.
pub(crate) fn cut_short(text: String, limit: usize) -> String {
    if text.len() > limit {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    } else {
        text
    }
}

/// `input` as JSON that can be copied from a page. It is indented if it then still fits the limit.
fn input_for_pasting(input: &Fields) -> String {
    let compact = input.to_string();
    if compact.len() < MAX_INPUT_BYTES {
        let indented = odd::as_written(&format!("{:#}", input.to_value())).into_owned();
        if indented.len() <= MAX_INPUT_BYTES {
            return escaped(&indented);
        }
    }
    escaped(&cut_short(compact, MAX_INPUT_BYTES))
}

/// Makes the report's entry for one case.
pub fn entry(case: &Case, judged: Judged) -> report::Case {
    let failure = judged.failure.map(|failure| {
        let input = input_for_pasting(&failure.input_in(case));
        report::Failure {
            code: failure.code.to_string(),
            message: failure.message,
            checks: non_empty(failure.checks.into_vec()),
            input: Some(input),
            answer: failure.digest.map(String::from),
            diff: Some(failure.diff.into_string()).filter(|diff| !diff.is_empty()),
        }
    });

    report::Case {
        id: case.id.clone(),
        outcome: judged.outcome,
        tier: Some(case.origin.tier.to_string()),
        line: Some(case.line.into()),
        failure,
        reason: judged.reason.map(|reason| reason.to_string()),
        way: judged.flaky_way.map(|way| way.to_string()),
        answer: judged.answer,
    }
}

/// The way in which the case of `entry` failed or, if the case is flaky, is allowed to fail.
pub fn way_of(entry: &report::Case) -> Option<Way> {
    if let Some(allowed) = &entry.way
        && let Ok(way) = allowed.parse()
    {
        return Some(way);
    }
    Way::of(ErrorCode::from_code(&entry.failure.as_ref()?.code)?)
}
