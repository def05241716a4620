//! Reports for people and for other tools. Each view is made from reports alone, and shows the
//! text in them as text.

mod markdown;

use conformkit_suite::visible;
pub use markdown::{markdown, plain as markdown_text};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::merge::title;
use super::percent;
use super::web;
use crate::Outcome;
use crate::ledger::Tally;
use crate::types::report::{Case, Root};

/// One page that needs nothing else. Several reports make a matrix.
pub fn html(reports: &[Root]) -> String {
    let suite = reports
        .first()
        .and_then(|report| report.suite.as_ref())
        .map_or("Conformance", |suite| &suite.name);
    web::page(
        &format!("{suite} results"),
        web::REPORT_SCRIPT,
        &serde_json::to_string(reports).unwrap_or_default(),
    )
}

/// Text on several lines, with everything escaped that XML cannot hold.
fn xml_text(text: &str) -> String {
    text.lines()
        .map(visible)
        .collect::<Vec<_>>()
        .join("\n")
        .replace('\u{fffe}', "\\u{fffe}")
        .replace('\u{ffff}', "\\u{ffff}")
}

fn test_case(case: &Case) -> TestCase {
    let mut status = match case.outcome {
        Outcome::Passed => TestCaseStatus::success(),
        Outcome::Errored => TestCaseStatus::non_success(NonSuccessKind::Error),
        Outcome::Failed | Outcome::Unsupported | Outcome::Xpassed => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Outcome::Skipped | Outcome::Xfailed | Outcome::Recorded => TestCaseStatus::skipped(),
    };
    let why = case.reason.as_ref().or(case.failure.as_ref().map(|failure| &failure.message));
    status
        .set_type(case.outcome.as_str())
        .set_message(xml_text(why.map_or(case.outcome.as_str(), String::as_str)));
    if let Some(failure) = &case.failure {
        let parts = [Some(&failure.message), failure.diff.as_ref(), failure.input.as_ref()]
            .into_iter()
            .flatten();
        status.set_description(xml_text(&parts.cloned().collect::<Vec<_>>().join("\n\n")));
    }
    let mut test = TestCase::new(xml_text(&visible(&case.id)), status);
    test.set_classname(xml_text(&visible(case.id.split("::").next().unwrap_or_default())));
    test
}

/// JUnit XML, with one test suite per report. What fails a run besides its cases is one more test.
pub fn junit(reports: &[Root]) -> String {
    let mut all = quick_junit::Report::new("conformkit");
    for report in reports {
        let mut suite = TestSuite::new(xml_text(&title(report)));
        suite.add_test_cases(report.cases.iter().map(test_case));
        if has_problems(report) {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status
                .set_message(xml_text(&report.problems.as_deref().unwrap_or_default().join("\n")));
            suite.add_test_case(TestCase::new("the run as a whole", status));
        }
        all.add_test_suite(suite);
    }
    all.to_string().unwrap_or_default()
}

fn has_problems(report: &Root) -> bool {
    report.partial == Some(true)
        || report.problems.as_ref().is_some_and(|problems| !problems.is_empty())
}

/// An SVG of the score. Cases that were not selected count against it, and it is green only if
/// every case with something to compare passed.
pub fn badge(report: &Root) -> String {
    let counts = Tally::of(&report.cases).total;
    let not_run = report
        .suite
        .as_ref()
        .map_or(0, |suite| (suite.cases as usize).saturating_sub(counts.all()));
    let (passed, scored) = (counts.of(Outcome::Passed), counts.scored() + not_run);
    let label = report
        .suite
        .as_ref()
        .map_or("conformance".to_owned(), |suite| xml_text(&visible(&suite.name)));
    let score = if report.partial == Some(true) {
        "partial".to_owned()
    } else {
        format!("{passed}/{scored} ({})", percent(passed, scored))
    };
    let colour = match () {
        () if has_problems(report) || passed * 5 < scored * 4 || scored == 0 => "#c62828",
        () if passed == scored => "#2e7d32",
        () => "#9a6700",
    };
    let [left, right] = [&label, &score].map(|text| 7 * text.chars().count() + 12);
    let (label, width) = (web::escaped(&label), left + right);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{label}: {score}">
  <rect width="{width}" height="20" rx="3" fill="#555"/>
  <rect x="{left}" width="{right}" height="20" rx="3" fill="{colour}"/>
  <g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
    <text x="{}" y="14">{label}</text>
    <text x="{}" y="14">{score}</text>
  </g>
</svg>
"##,
        left / 2,
        left + right / 2
    )
}

/// A report as JSON, in the form that `run` writes.
pub fn json(report: &Root) -> std::io::Result<Vec<u8>> {
    let (mut writer, mut text) = (super::ReportWriter::new()?, Vec::new());
    report.cases.iter().try_for_each(|case| writer.add(case))?;
    writer.finish(report, &mut text).map(|()| text)
}
