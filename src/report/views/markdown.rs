//! A summary for a CI page.

use conformkit_suite::visible;

use crate::Outcome;
use crate::ledger::Tally;
use crate::report::merge::{Comparison, title};
use crate::report::percent;
use crate::types::report::{Case, Root};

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

fn table(heading: &str, cases: &[&Case]) -> String {
    let row = |case: &&Case| {
        let why = case
            .failure
            .iter()
            .flat_map(|failure| [&failure.message].into_iter().chain(&failure.diff));
        let why = why.flat_map(|text| text.lines()).take(4).collect::<Vec<_>>().join(" ");
        format!("| {} | {} | {} |\n", plain(&case.id), case.outcome, plain(&why))
    };
    let rows: String = cases.iter().take(MAX_LISTED).map(row).collect();
    let more = if cases.len() > MAX_LISTED {
        format!("\nand {} more\n", cases.len() - MAX_LISTED)
    } else {
        String::new()
    };
    if cases.is_empty() {
        String::new()
    } else {
        format!(
            "\n### {heading} ({})\n\n| Case | Outcome | Why |\n|---|---|---|\n{rows}{more}",
            cases.len()
        )
    }
}

fn one(report: &Root) -> String {
    let counts = Tally::of(&report.cases).total;
    let suite = report
        .suite
        .as_ref()
        .map(|suite| format!(" on {} {}", suite.name, suite.version))
        .unwrap_or_default();
    let mut text = format!("## {}\n\n", plain(&(title(report) + &suite)));
    text += &format!(
        "**{}** of {} cases: {counts}\n",
        percent(counts.of(Outcome::Passed), counts.scored()),
        counts.all()
    );
    let notes = (report.partial == Some(true)).then(|| "the run is partial".to_owned()).into_iter();
    let notes = notes
        .chain(report.selection.iter().map(|selection| format!("only {selection}")))
        .chain(report.problems.iter().flatten().cloned());
    text.extend(notes.map(|note| format!("\n> Note: {}\n", plain(&note))));
    if let Some(tiers) = &report.tiers {
        text += "\n| Tier | Passed | Cases | Reached |\n|---|--:|--:|---|\n";
        text.extend(tiers.iter().map(|tier| {
            format!(
                "| {} | {} | {} | {} |\n",
                plain(&tier.name),
                tier.passed,
                tier.cases,
                if tier.reached { "yes" } else { "no" }
            )
        }));
    }
    text + &table(
        "Failures",
        &Vec::from_iter(report.cases.iter().filter(|case| case.outcome.is_red())),
    )
}

/// The score, tiers and failures of each report; for two, also how the second differs from the first.
pub fn markdown(reports: &[Root]) -> String {
    let mut parts: Vec<String> = reports.iter().map(one).collect();
    if let [before, after] = reports {
        let comparison = Comparison::of(before, after);
        let counts = comparison
            .sections()
            .map(|(heading, cases)| format!("{heading}: {}", cases.len()))
            .join(". ");
        let tables: String =
            comparison.sections().iter().map(|(heading, cases)| table(heading, cases)).collect();
        parts.push(format!(
            "## From {} to {}\n\n{counts}.\n{tables}",
            plain(&title(before)),
            plain(&title(after))
        ));
    }
    parts.join("\n")
}
