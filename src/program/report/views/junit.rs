//! Renders reports as JUnit XML, with a test suite for each report. If a run failed as a whole,
//! that shows as one more test.

use std::io::{self, Write};
use std::time::Duration;

use conformkit_suite::cases::split_id;

use super::xml_line;
use crate::program::report::stored::Stored;
use crate::types::report::{Case, Failure};
use crate::{Number, Outcome};

/// A line break survives in an attribute only as this reference.
const LINE_BREAK_IN_ATTRIBUTE: &str = "&#10;";

/// The element within a test case that says how the case went. A pass has none.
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

/// How long the run of `report` took, or 0 if that is not known.
fn seconds(report: &Stored) -> f64 {
    let measured = report.timings.as_ref().map(|timings| timings.of_run.as_secs_f64());
    let recorded = report.head.seconds.as_ref().map(Number::as_f64);
    measured.or(recorded).unwrap_or(0.0).max(0.0)
}

/// The attributes that sum up `reports`. Jenkins' schema allows no `skipped` on `testsuites`.
fn totals(reports: &[Stored]) -> String {
    let total_with =
        |element| -> usize { reports.iter().map(|report| count_with(element, report)).sum() };
    let failed_runs = reports.iter().filter(|report| report.failed_as_a_whole()).count();

    let tests = reports.iter().map(Stored::count).sum::<usize>() + failed_runs;
    let failures = total_with("failure");
    let errors = total_with("error") + failed_runs;
    // `sum` would give -0.0 for no reports.
    let time = reports.iter().fold(0.0, |total, report| total + seconds(report));
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{time:.3}""#)
}

/// Jenkins splits a class name at its last dot into a package and a class, so those are the folder
/// and the file: `divide/basic.json` is `divide.basic_json`.
fn class_name(id: &str) -> String {
    let (path, _name) = split_id(id);
    path.replace('.', "_").replace('/', ".")
}

/// Escapes each line of `text`, and joins the lines with `line_break`.
fn xml_lines(text: &str, line_break: &str) -> String {
    let lines: Vec<String> = text.lines().map(xml_line).collect();
    lines.join(line_break)
}

/// The message, the diff and the input of `failure`, as paragraphs.
fn details_of(failure: &Failure) -> String {
    let parts = std::iter::once(&failure.message).chain(&failure.diff).chain(&failure.input);
    let paragraphs: Vec<String> = parts.map(|part| xml_lines(part, "\n")).collect();
    paragraphs.join("\n\n")
}

fn write_case(case: &Case, duration: Duration, out: &mut dyn Write) -> io::Result<()> {
    let name = xml_line(&case.id);
    let class = xml_line(&class_name(&case.id));
    let time = duration.as_secs_f64();
    write!(out, r#"    <testcase name="{name}" classname="{class}" time="{time:.3}""#)?;
    let Some(element) = element_of(case.outcome) else { return writeln!(out, "/>") };

    let outcome = case.outcome.as_str();
    let failure = case.failure.as_ref();
    let why = case.reason.as_ref().or(failure.map(|failure| &failure.message));
    let message = xml_lines(why.map_or(outcome, String::as_str), LINE_BREAK_IN_ATTRIBUTE);
    let details = failure.map(details_of).unwrap_or_default();
    writeln!(
        out,
        r#"><{element} message="{message}" type="{outcome}">{details}</{element}></testcase>"#
    )
}

/// Writes the features that were declared and the checks that were left out, if there are any.
fn write_properties(report: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let property = |name: &str, value: &str| {
        format!(r#"<property name="{name}" value="{}"/>"#, xml_line(value))
    };

    let mut properties = String::new();
    if let Some(features) = &report.head.features {
        properties += &property("features", &features.join(", "));
    }
    if let Some(note) = report.note_on_features() {
        properties += &property("leftOut", &note);
    }

    if properties.is_empty() {
        return Ok(());
    }
    writeln!(out, "    <properties>{properties}</properties>")
}

fn write_suite(report: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let name = xml_line(&report.title());
    let totals = totals(std::slice::from_ref(report));
    let skipped = count_with("skipped", report);
    writeln!(out, r#"  <testsuite name="{name}" skipped="{skipped}" {totals}>"#)?;
    write_properties(report, out)?;

    let mut durations = report.timings.iter().flat_map(|timings| &timings.of_cases).copied();
    for case in report.cases() {
        write_case(&case, durations.next().unwrap_or_default(), out)?;
    }

    if report.failed_as_a_whole() {
        let message = xml_lines(&report.problems().join("\n"), LINE_BREAK_IN_ATTRIBUTE);
        let test = r#"name="the run as a whole" classname="conformkit" time="0.000""#;
        writeln!(out, r#"    <testcase {test}><error message="{message}"/></testcase>"#)?;
    }
    writeln!(out, "  </testsuite>")
}

/// Writes the XML for `reports`.
pub fn junit(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="conformkit" {}>"#, totals(reports))?;
    for report in reports {
        write_suite(report, out)?;
    }
    writeln!(out, "</testsuites>")
}

#[test]
fn the_run_and_each_case_have_their_times() {
    use crate::program::report::examples::{passed, report};
    use crate::program::report::stored::Timings;

    let mut timed = report(&[passed("a"), passed("b")]);
    timed.timings = Some(Timings {
        of_run: Duration::from_millis(1500),
        of_cases: vec![Duration::from_millis(8), Duration::from_millis(250)],
    });

    let mut xml = Vec::new();
    junit(&[timed], &mut xml).unwrap();

    let xml = String::from_utf8(xml).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let times: Vec<&str> =
        document.descendants().filter_map(|node| node.attribute("time")).collect();
    assert_eq!(times, ["1.500", "1.500", "0.008", "0.250"]);
}
