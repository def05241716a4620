//! A summary for a CI page.

use std::io::{self, Write};

use conformkit_suite::visible;

use crate::Outcome;
use crate::program::report::comparison::Comparison;
use crate::program::report::percent;
use crate::program::report::stored::Stored;
use crate::types::report::Case;

/// CI pages cut a summary off at about a megabyte.
const MAX_LISTED: usize = 100;

/// `text` on one line, meaning nothing to Markdown or HTML.
pub fn plain(text: &str) -> String {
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

/// The first of `cases`, of which there are `count`.
fn table(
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
        let texts = case.failure.iter().flat_map(|it| [&it.message].into_iter().chain(&it.diff));
        let why = Vec::from_iter(texts.flat_map(|text| text.lines()).take(4)).join("; ");
        writeln!(out, "| {} | {} | {} |", plain(&case.id), case.outcome, plain(&why))?;
    }
    if count > MAX_LISTED {
        writeln!(out, "\nand {} more", count - MAX_LISTED)?;
    }
    Ok(())
}

fn one(report: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let (head, counts) = (&report.head, report.tally.total);
    let suite = head.suite.as_ref().map(|suite| format!(" on {} {}", suite.name, suite.version));
    writeln!(out, "## {}\n", plain(&(report.title() + &suite.unwrap_or_default())))?;
    if report.not_run() == 0 {
        let score = percent(counts.of(Outcome::Passed), counts.scored());
        writeln!(out, "**{score}** of {} cases: {counts}", counts.all())?;
    } else {
        writeln!(
            out,
            "**{}** of {} cases run: {counts}",
            counts.all(),
            counts.all() + report.not_run()
        )?;
    }
    let mut notes = Vec::from_iter(report.is_partial().then(|| "the run is partial".to_owned()));
    notes.extend(head.selection.iter().map(|selection| format!("only {selection}")));
    notes.extend(head.features.iter().map(|all| format!("features declared: {}", all.join(", "))));
    notes.extend(report.note_on_features());
    for note in notes.iter().chain(report.problems()) {
        writeln!(out, "\n> Note: {}", plain(note))?;
    }
    if let Some(tiers) = &head.tiers {
        writeln!(out, "\n| Tier | Passed | Cases | Reached |\n|---|--:|--:|---|")?;
        for tier in tiers {
            let reached = if tier.reached { "yes" } else { "no" };
            writeln!(
                out,
                "| {} | {} | {} | {reached} |",
                plain(&tier.name),
                tier.passed,
                tier.cases
            )?;
        }
    }
    table("Failures", counts.red(), report.cases().filter(|case| case.outcome.is_red()), out)
}

/// The score, tiers and failures of each report; for two runs of one implementation, also how the second differs from the first.
pub fn markdown(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    for (index, report) in reports.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        one(report, out)?;
    }
    let [before, after] = reports else { return Ok(()) };
    if !before.is_of_one_implementation_with(after) {
        return Ok(());
    }
    let comparison = Comparison::of(before, after);
    let counts = comparison.sections().map(|it| format!("{}: {}", it.heading, it.count()));
    let (from, to) = (plain(&before.title()), plain(&after.title()));
    writeln!(out, "\n## From {from} to {to}\n\n{}.", counts.join(". "))?;
    if let Some(features) = comparison.dropped_features() {
        writeln!(out, "\nNo longer declared, so no longer checked: {}.", plain(&features))?;
    }
    comparison.sections().iter().try_for_each(|it| table(it.heading, it.count(), it.cases(), out))
}
