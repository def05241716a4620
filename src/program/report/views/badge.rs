//! Renders the score of a run as an SVG badge.

use std::io::{self, Write};

use super::xml_line;
use crate::Outcome;
use crate::program::report::percent;
use crate::program::report::stored::Stored;

const RED: &str = "#c62828";
const AMBER: &str = "#9a6700";
const GREEN: &str = "#2e7d32";
/// A score below this percentage is red.
const LOWEST_AMBER_PERCENT: usize = 80;

/// An estimate in pixels, as the font is not at hand to measure text with.
const CHARACTER_WIDTH: usize = 7;
/// The pixels that are left free around a text, on both sides together.
const PADDING: usize = 12;

/// The right half of a badge.
struct Score {
    text: String,
    colour: &'static str,
}

impl Score {
    /// Cases that were not selected count against the score. It is green only if every case with
    /// something to compare passed, and no check was left out.
    fn of(report: &Stored) -> Self {
        let passed = report.tally.total.of(Outcome::Passed);
        let scored = report.tally.total.scored() + report.not_run();
        let left_out: Vec<&str> =
            report.head.left_out.iter().flatten().map(|(feature, _)| feature.as_str()).collect();

        let mut text = if report.is_partial() {
            "partial".to_owned()
        } else if report.failed_as_a_whole() {
            format!("failed, at {passed}/{scored}")
        } else {
            format!("{passed}/{scored} ({})", percent(passed, scored))
        };
        if !left_out.is_empty() {
            text += &format!(" without {}", left_out.join(", "));
        }

        let is_low = scored == 0 || passed * 100 / scored < LOWEST_AMBER_PERCENT;
        let colour = if report.failed_as_a_whole() || is_low {
            RED
        } else if passed == scored && left_out.is_empty() {
            GREEN
        } else {
            AMBER
        };
        Self { text, colour }
    }
}

fn width_for(text: &str) -> usize {
    CHARACTER_WIDTH * text.chars().count() + PADDING
}

/// Writes an SVG badge with the suite's name and the score. A badge shows one run, so of several
/// `reports` it shows the one that was named last.
pub fn badge(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let Some(report) = reports.last() else { return Ok(()) };
    let label = report.head.suite.as_ref().map_or("conformance", |suite| &suite.name);
    let Score { text: score, colour } = Score::of(report);

    let left = width_for(label);
    let right = width_for(&score);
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
