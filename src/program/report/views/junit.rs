//! JUnit XML, with one test suite per report. What fails a run besides its cases is one more test.

use std::io::{self, Write};
use std::time::Duration;

use conformkit_suite::cases::split_id;

use super::xml_line;
use crate::program::report::stored::Stored;
use crate::types::report::Case;
use crate::{Number, Outcome};

/// The element within a test case that says how it went; none for a pass.
fn element_of(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Passed => None,
        Outcome::Errored => Some("error"),
        Outcome::Failed | Outcome::Unsupported | Outcome::Xpassed => Some("failure"),
        Outcome::Skipped | Outcome::Xfailed | Outcome::Recorded | Outcome::Flaky => Some("skipped"),
    }
}

/// How many cases of `report` have this `element`.
fn count_with(element: &str, report: &Stored) -> usize {
    let outcomes = Outcome::ALL.iter().filter(|outcome| element_of(**outcome) == Some(element));
    outcomes.map(|outcome| report.tally.total.of(*outcome)).sum()
}

/// How long the run of `report` took; 0 if that is not known.
fn seconds(report: &Stored) -> f64 {
    let measured = report.timings.as_ref().map(|timings| timings.of_run.as_secs_f64());
    measured.or(report.head.seconds.as_ref().map(Number::as_f64)).unwrap_or(0.0).max(0.0)
}

/// The attributes that sum up `reports`. Jenkins' schema allows no `skipped` on `testsuites`.
fn totals(reports: &[Stored]) -> String {
    let with = |element| reports.iter().map(|report| count_with(element, report)).sum::<usize>();
    let failed_runs = reports.iter().filter(|report| report.failed_as_a_whole()).count();
    format!(
        r#"tests="{}" failures="{}" errors="{}" time="{:.3}""#,
        reports.iter().map(Stored::count).sum::<usize>() + failed_runs,
        with("failure"),
        with("error") + failed_runs,
        reports.iter().map(seconds).fold(0.0, |sum, own| sum + own)
    )
}

/// Jenkins splits a class name at its last dot into a package and a class, so those are the folder
/// and the file: `divide/basic.json` is `divide.basic_json`.
fn class_name(id: &str) -> String {
    split_id(id).0.replace('.', "_").replace('/', ".")
}

/// Line breaks survive in an attribute only as references.
fn xml_lines(text: &str, line_break: &str) -> String {
    Vec::from_iter(text.lines().map(xml_line)).join(line_break)
}

fn test_case(case: &Case, duration: Duration, out: &mut dyn Write) -> io::Result<()> {
    let name = xml_line(&case.id);
    let class = xml_line(&class_name(&case.id));
    let time = duration.as_secs_f64();
    write!(out, r#"    <testcase name="{name}" classname="{class}" time="{time:.3}""#)?;
    let Some(element) = element_of(case.outcome) else { return writeln!(out, "/>") };
    let (outcome, failure) = (case.outcome.as_str(), case.failure.as_ref());
    let why = case.reason.as_ref().or(failure.map(|failure| &failure.message));
    let message = xml_lines(why.map_or(outcome, String::as_str), "&#10;");
    let parts =
        failure.into_iter().flat_map(|it| [Some(&it.message), it.diff.as_ref(), it.input.as_ref()]);
    let details = Vec::from_iter(parts.flatten().map(|part| xml_lines(part, "\n"))).join("\n\n");
    writeln!(
        out,
        r#"><{element} message="{message}" type="{outcome}">{details}</{element}></testcase>"#
    )
}

/// The features that were declared, and the checks that were left out.
fn properties(report: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let declared = report.head.features.as_ref().map(|all| ("features", all.join(", ")));
    let left_out = report.note_on_features().map(|note| ("leftOut", note));
    let property = |(name, value): (&str, String)| {
        format!(r#"<property name="{name}" value="{}"/>"#, xml_line(&value))
    };
    let all: String = declared.into_iter().chain(left_out).map(property).collect();
    if all.is_empty() { Ok(()) } else { writeln!(out, "    <properties>{all}</properties>") }
}

/// The XML for `reports`.
pub fn junit(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="conformkit" {}>"#, totals(reports))?;
    for report in reports {
        let name = xml_line(&report.title());
        let totals = totals(std::slice::from_ref(report));
        let skipped = count_with("skipped", report);
        writeln!(out, r#"  <testsuite name="{name}" skipped="{skipped}" {totals}>"#)?;
        properties(report, out)?;
        let mut durations = report.timings.iter().flat_map(|timings| &timings.of_cases).copied();
        for case in report.cases() {
            test_case(&case, durations.next().unwrap_or_default(), out)?;
        }
        if report.failed_as_a_whole() {
            let message = xml_lines(&report.problems().join("\n"), "&#10;");
            let test = r#"name="the run as a whole" classname="conformkit" time="0.000""#;
            writeln!(out, r#"    <testcase {test}><error message="{message}"/></testcase>"#)?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}
