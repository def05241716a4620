//! Reports: writing a run down.

pub mod comparison;
pub mod merge;
mod moves;
pub mod stored;
pub mod views;
pub mod web;

use std::io::{self, BufWriter, Seek, Write};

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;
use conformkit_suite::scan::Findings;
use conformkit_suite::{Fields, odd};

use crate::types::report;
use crate::{ErrorCode, Problem, Value};
use conformkit_harness::judge::{Way, escaped};
use conformkit_harness::ledger::{Judged, Manner};

/// How much of a failing case's input a report keeps.
const MAX_INPUT_BYTES: usize = 4096;
/// What stands before each case of a report.
const CASE_INDENT: &str = "\n    ";

/// `part` of `whole`, rounded down so that only everything is 100%.
pub fn percent(part: usize, whole: usize) -> String {
    let tenths = (part * 1000).checked_div(whole).unwrap_or(0);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// What a report says of a suite that has been read.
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
        Some(own) if !own.name.is_empty() => own.name.clone(),
        _ => "implementation".to_owned(),
    }
}

/// A problem as a report has it: without paths of the machine, and without the adapter's stderr.
pub(crate) fn problem_line(problem: &Problem) -> String {
    format!("[{}] {}", problem.code, problem.message.lines().next().unwrap_or_default())
}

pub(crate) fn cut_short(text: String, limit: usize) -> String {
    if text.len() > limit {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    } else {
        text
    }
}

/// JSON that can be copied from a page. It is indented if it then fits.
fn pasteable(input: &Fields) -> String {
    let compact = input.to_string();
    let indented = (compact.len() < MAX_INPUT_BYTES)
        .then(|| odd::as_written(&format!("{:#}", input.to_value())).into_owned());
    let json = indented.filter(|it| it.len() <= MAX_INPUT_BYTES).unwrap_or(compact);
    escaped(&cut_short(json, MAX_INPUT_BYTES))
}

/// The entry of one case.
pub fn entry(case: &Case, judged: Judged) -> report::Case {
    let failure = judged.failure.map(|failure| {
        let input = pasteable(&failure.input_in(case));
        report::Failure {
            code: failure.code.to_string(),
            message: failure.message,
            checks: Some(failure.checks.into_vec()).filter(|checks| !checks.is_empty()),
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

/// The way in which the case of `entry` failed or, if it is flaky, may fail.
pub fn way_of(entry: &report::Case) -> Option<Way> {
    let listed = entry.way.as_deref().and_then(|way| way.parse().ok());
    listed.or_else(|| Way::of(ErrorCode::from_code(&entry.failure.as_ref()?.code)?))
}

/// The way in which the case of `entry` failed and the checks that did, if it failed.
pub fn manner_of(entry: &report::Case) -> Option<Manner> {
    let checks = entry.failure.as_ref()?.checks.clone().unwrap_or_default();
    Some(Manner::new(way_of(entry)?, checks))
}

/// Writes all of `report` but its `cases`, and then those that `write_cases` writes.
fn write_report(
    report: &report::Root,
    out: &mut dyn Write,
    write_cases: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut head = Value::from_serialize(report)?;
    conformkit_suite::Pointer::of(["cases"]).remove(&mut head);
    write!(out, "{},\n  \"cases\": [", format!("{head:#}").trim_end_matches('}').trim_end())?;
    write_cases(out)?;
    out.write_all(b"\n  ]\n}\n")
}

/// Writes a report whose cases come before its summary is known. They wait in a temporary file.
pub struct ReportWriter {
    spool: BufWriter<std::fs::File>,
    is_empty: bool,
}

impl ReportWriter {
    /// With no cases yet.
    pub fn new() -> io::Result<Self> {
        Ok(Self { spool: BufWriter::with_capacity(1 << 16, tempfile::tempfile()?), is_empty: true })
    }

    /// Adds the next case.
    pub fn add(&mut self, case: &report::Case) -> io::Result<()> {
        if !std::mem::take(&mut self.is_empty) {
            self.spool.write_all(b",")?;
        }
        self.spool.write_all(CASE_INDENT.as_bytes())?;
        Ok(serde_json::to_writer(&mut self.spool, case)?)
    }

    /// Writes all of `report` but its `cases`, then the cases that were added, one to a line.
    pub fn write(&mut self, report: &report::Root, out: &mut dyn Write) -> io::Result<()> {
        self.spool.rewind()?;
        let mut cases = io::BufReader::with_capacity(1 << 16, self.spool.get_mut());
        write_report(report, out, |out| io::copy(&mut cases, out).map(drop))
    }
}
