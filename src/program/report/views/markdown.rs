//! Renders reports as a summary in Markdown, for a CI page.

use std::io::{self, Write};

use conformkit_suite::visible;

use crate::Outcome;
use crate::program::report::comparison::Comparison;
use crate::program::report::percent;
use crate::program::report::stored::Stored;
use crate::types::report::{Case, Tier};

/// A table lists at most this many cases, as CI pages cut a summary off at about a megabyte.
const MAX_LISTED: usize = 100;
/// How many lines of its message and diff a failure shows.
const MAX_REASON_LINES: usize = 4;

/// Puts `text` on one line, escaped so that it means nothing to Markdown or HTML.
pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in visible(text).chars() {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' | '!' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Writes the score, tiers and failures of each report. For two runs of one implementation, it also
/// writes how the second differs from the first.
pub fn markdown(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    for (index, report) in reports.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_run(report, out)?;
    }

    match reports {
        [before, after] if before.has_same_implementation_as(after) => {
            write_comparison(before, after, out)
        }
        _ => Ok(()),
    }
}

fn write_run(report: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let mut title = report.title();
    if let Some(suite) = &report.head.suite {
        title += &format!(" on {} {}", suite.name, suite.version);
    }
    writeln!(out, "## {}\n", markdown_text(&title))?;

    let counts = report.tally.total;
    let cases_run = counts.all();
    if report.not_run() == 0 {
        let score = percent(counts.of(Outcome::Passed), counts.scored());
        writeln!(out, "**{score}** of {cases_run} cases: {counts}")?;
    } else {
        writeln!(out, "**{cases_run}** of {} cases run: {counts}", cases_run + report.not_run())?;
    }

    for note in notes_on(report) {
        writeln!(out, "\n> Note: {}", markdown_text(&note))?;
    }
    if let Some(tiers) = &report.head.tiers {
        write_tiers(tiers, out)?;
    }

    let failures = report.cases().filter(|case| case.outcome.is_red());
    write_cases("Failures", counts.red(), failures, out)
}

/// What a reader must know in order not to misread the score.
fn notes_on(report: &Stored) -> Vec<String> {
    let mut notes = Vec::new();
    if report.is_partial() {
        notes.push("the run is partial".to_owned());
    }
    if let Some(selection) = &report.head.selection {
        notes.push(format!("only {selection}"));
    }
    if let Some(features) = &report.head.features {
        notes.push(format!("features declared: {}", features.join(", ")));
    }
    notes.extend(report.note_on_features());
    notes.extend_from_slice(report.problems());
    notes
}

fn write_tiers(tiers: &[Tier], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n| Tier | Passed | Cases | Reached |\n|---|--:|--:|---|")?;
    for tier in tiers {
        let name = markdown_text(&tier.name);
        let reached = if tier.reached { "yes" } else { "no" };
        writeln!(out, "| {name} | {} | {} | {reached} |", tier.passed, tier.cases)?;
    }
    Ok(())
}

fn write_comparison(before: &Stored, after: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let comparison = Comparison::of(before, after);
    let sections = comparison.sections();

    let from = markdown_text(&before.title());
    let to = markdown_text(&after.title());
    let counts = sections.map(|section| format!("{}: {}", section.heading, section.count()));
    writeln!(out, "\n## From {from} to {to}\n\n{}.", counts.join(". "))?;

    if let Some(features) = comparison.dropped_features() {
        writeln!(out, "\nNo longer declared, so no longer checked: {}.", markdown_text(&features))?;
    }
    for section in sections {
        write_cases(section.heading, section.count(), section.cases(), out)?;
    }
    Ok(())
}

/// Writes a table of the first of `cases`, of which there are `count` in all.
fn write_cases(
    heading: &str,
    count: usize,
    cases: impl Iterator<Item = Case>,
    out: &mut dyn Write,
) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }

    writeln!(out, "\n### {heading} ({count})\n\n| Case | Outcome | Why |\n|---|---|---|")?;
    for case in cases.take(MAX_LISTED.min(count)) {
        let id = markdown_text(&case.id);
        writeln!(out, "| {id} | {} | {} |", case.outcome, markdown_text(&reason_for(&case)))?;
    }
    if count > MAX_LISTED {
        writeln!(out, "\nand {} more", count - MAX_LISTED)?;
    }
    Ok(())
}

/// The first lines of the message and diff of a failing `case`, joined into one.
fn reason_for(case: &Case) -> String {
    let Some(failure) = &case.failure else { return String::new() };
    let diff = failure.diff.as_deref().unwrap_or_default();
    let lines: Vec<&str> =
        failure.message.lines().chain(diff.lines()).take(MAX_REASON_LINES).collect();
    lines.join("; ")
}
