//! An SVG of the score.

use std::io::{self, Write};

use super::xml_line;
use crate::Outcome;
use crate::program::report::percent;
use crate::program::report::stored::Stored;

/// The badge of the last of `reports`. Cases that were not selected count against it, and it is
/// green only if every case with something to compare passed, with no check left out.
pub fn badge(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let Some(report) = reports.last() else { return Ok(()) };
    let (counts, suite) = (report.tally.total, report.head.suite.as_ref());
    let (passed, scored) = (counts.of(Outcome::Passed), counts.scored() + report.not_run());
    let label = suite.map_or("conformance", |suite| &suite.name);
    let mut score = match report.is_partial() {
        true => "partial".to_owned(),
        false if report.failed_as_a_whole() => format!("failed, at {passed}/{scored}"),
        false => format!("{passed}/{scored} ({})", percent(passed, scored)),
    };
    let left_out: Vec<&str> =
        report.head.left_out.iter().flatten().map(|(name, _)| &**name).collect();
    if !left_out.is_empty() {
        score += &format!(" without {}", left_out.join(", "));
    }
    let colour = if report.failed_as_a_whole() || passed * 5 < scored * 4 || scored == 0 {
        "#c62828"
    } else if passed == scored && left_out.is_empty() {
        "#2e7d32"
    } else {
        "#9a6700"
    };
    let [left, right] = [label, &score].map(|text| 7 * text.chars().count() + 12);
    let width = left + right;
    let label = xml_line(label);
    let score = xml_line(&score);
    write!(
        out,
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
