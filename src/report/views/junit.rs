//! JUnit XML, with one test suite per report. What fails a run besides its cases is one more test.

use std::io::{self, Write};

use conformkit_suite::cases::split_id;

use super::xml_line;
use crate::Outcome;
use crate::report::stored::Stored;
use crate::types::report::Case;

/// The element within a test case that says how it went; none for a pass.
fn element_of(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Passed => None,
        Outcome::Errored => Some("error"),
        Outcome::Failed | Outcome::Unsupported | Outcome::Xpassed => Some("failure"),
        Outcome::Skipped | Outcome::Xfailed | Outcome::Recorded | Outcome::Flaky => Some("skipped"),
    }
}

/// The attributes that count the tests of `reports`.
fn counts(reports: &[Stored]) -> String {
    let with = |element: &str| -> usize {
        let outcomes = Outcome::ALL.iter().filter(|outcome| element_of(**outcome) == Some(element));
        outcomes.flat_map(|outcome| reports.iter().map(|it| it.tally.total.of(*outcome))).sum()
    };
    let failed_runs = reports.iter().filter(|report| report.failed_as_a_whole()).count();
    format!(
        r#"tests="{}" skipped="{}" failures="{}" errors="{}""#,
        reports.iter().map(Stored::count).sum::<usize>() + failed_runs,
        with("skipped"),
        with("failure"),
        with("error") + failed_runs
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

fn test_case(case: &Case, out: &mut dyn Write) -> io::Result<()> {
    let (name, class) = (xml_line(&case.id), xml_line(&class_name(&case.id)));
    write!(out, r#"    <testcase name="{name}" classname="{class}""#)?;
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
    writeln!(out, r#"<testsuites name="conformkit" {}>"#, counts(reports))?;
    for report in reports {
        let (name, counts) = (xml_line(&report.title()), counts(std::slice::from_ref(report)));
        writeln!(out, r#"  <testsuite name="{name}" {counts}>"#)?;
        properties(report, out)?;
        report.cases().try_for_each(|case| test_case(&case, out))?;
        if report.failed_as_a_whole() {
            let message = xml_lines(&report.problems().join("\n"), "&#10;");
            let test = r#"name="the run as a whole" classname="conformkit""#;
            writeln!(out, r#"    <testcase {test}><error message="{message}"/></testcase>"#)?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}
