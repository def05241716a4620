//! Finds the mistakes that are valid Gherkin, and that would silently lose a case or a part of one.

use std::collections::BTreeSet;

use super::languages::{Language, StepType};
use super::pickles::PLACEHOLDER;
use super::syntax::{Feature, Row, Scenario, Step};
use crate::config::Vocabulary;
use crate::formats::MAX_LOST;
use crate::{ErrorCode, Problem, spelling};

/// A problem for each such mistake in `feature`.
pub(super) fn check(feature: &Feature<'_>, vocabulary: &Vocabulary) -> Vec<Problem> {
    let mut problems = lines_taken_for_prose(feature, vocabulary);
    for scenario in feature.sections.iter().flat_map(|section| &section.scenarios) {
        problems.extend(missing_rows(scenario));
        problems.extend(misspelt_placeholder(scenario));
        for examples in &scenario.examples {
            problems.extend(unfinished_row(&examples.table));
        }
    }
    for section in &feature.sections {
        let scenario_steps = section.scenarios.iter().flat_map(|scenario| &scenario.steps);
        for step in section.background.iter().chain(scenario_steps) {
            problems.extend(text_beside_a_fence(step));
        }
    }
    problems.truncate(MAX_LOST);
    problems
}

/// Reports the lines of descriptions that look like something else. Gherkin takes a line that
/// starts with no keyword for a description, so a misspelt keyword turns a step or a scenario into
/// prose.
fn lines_taken_for_prose(feature: &Feature<'_>, vocabulary: &Vocabulary) -> Vec<Problem> {
    let language = feature.language;
    let mut problems = Vec::new();
    let mut last_suspect = None;
    let mut line_above = "";
    for &(number, line) in &feature.prose {
        let is_like_a_row = line.ends_with('|') && !line.starts_with('|');
        let is_suspect = is_like_a_heading(line, language)
            || is_like_a_step(line, language, vocabulary)
            || is_like_end_of_scenario(line_above, line, language)
            || is_like_a_row;
        line_above = line;
        if !is_suspect || vocabulary.is_prose(line) {
            continue;
        }

        // The steps below a lost heading are lost only because of it, so they get no error.
        let follows_a_suspect = last_suspect == Some(number - 1);
        last_suspect = Some(number);
        if !follows_a_suspect {
            let message = format!(
                "`{line}` would be taken for a description; is a keyword misspelt or out of place?\n\
                 if it is a description, reword it, or give `comments` in the config a regular expression for it"
            );
            problems.push(ErrorCode::UnreachedCase.because(message).on_line(number));
        }
    }
    problems
}

/// Whether `line` has a colon after what is nearly the keyword of a heading.
fn is_like_a_heading(line: &str, language: &Language) -> bool {
    let Some((before_colon, _)) = line.split_once([':', '：']) else { return false };
    let headings =
        [&language.scenario, &language.outline, &language.background, &language.examples];
    headings.into_iter().flatten().any(|keyword| spelling::is_slip(before_colon.trim(), keyword))
}

/// Whether `line` is a `Then` right below another step, or below a heading that lacks its colon.
/// This finds a lost scenario even if the vocabulary has none of its steps.
fn is_like_end_of_scenario(line_above: &str, line: &str, language: &Language) -> bool {
    let is_outcome = matches!(language.step(line), Some((StepType::Outcome, _)));
    let mut headings = language.scenario.iter().chain(&language.outline);
    is_outcome
        && (language.step(line_above).is_some()
            || headings.any(|keyword| line_above.starts_with(keyword)))
}

/// Whether `line` is a step of the vocabulary, after a keyword that may be misspelt or missing.
fn is_like_a_step(line: &str, language: &Language, vocabulary: &Vocabulary) -> bool {
    let keywords = || language.step_keywords().map(|(keyword, _)| keyword);
    let (first_word, rest) = line.split_once(char::is_whitespace).unwrap_or_default();
    // A placeholder may stand for any words, so such a line cannot be looked up.
    if PLACEHOLDER.is_match(rest)
        && keywords().any(|keyword| spelling::is_slip(first_word, keyword.trim_end()))
    {
        return true;
    }

    // Try each place at which the text could start, up to just after a keyword with a letter too
    // many.
    let line = PLACEHOLDER.replace_all(line, "0");
    let longest = keywords().map(|keyword| keyword.chars().count()).max().unwrap_or(0);
    let starts = line.char_indices().map(|(offset, _)| offset).take(longest + 2);
    let mut texts = starts.chain([first_word.len()]).filter_map(|start| line.get(start..));
    texts.any(|text| vocabulary.recognises(text.trim_start()))
}

/// Reports each block of examples that has no row below its header, and an outline that has
/// placeholders and no examples at all.
fn missing_rows(scenario: &Scenario<'_>) -> Vec<Problem> {
    let empty = scenario.examples.iter().filter(|examples| examples.table.len() < 2);
    let mut lines: Vec<u32> = empty.map(|examples| examples.line).collect();
    let lacks_examples = scenario.is_called_an_outline && scenario.examples.is_empty();
    if lacks_examples && placeholders(scenario).next().is_some() {
        lines.push(scenario.line);
    }
    let problem = ErrorCode::NoCases.because("the outline has no rows of examples here");
    lines.into_iter().map(|line| problem.clone().on_line(line)).collect()
}

/// The name in each placeholder of the steps of `scenario`.
fn placeholders<'s>(scenario: &'s Scenario<'_>) -> impl Iterator<Item = &'s str> {
    let texts = scenario.steps.iter().flat_map(|step| {
        let cells = step.table.iter().flat_map(|row| &row.cells);
        let content = step.doc_string.iter().map(|doc_string| &doc_string.content);
        cells.chain(content).chain([&step.text])
    });
    texts
        .flat_map(|text| PLACEHOLDER.find_iter(text))
        .map(|placeholder| placeholder.as_str().trim_matches(['<', '>']))
}

/// Reports a placeholder that no column fills, if an unused column has nearly its name. Gherkin
/// would leave that placeholder in the step as plain text.
fn misspelt_placeholder(scenario: &Scenario<'_>) -> Option<Problem> {
    let header = scenario.examples.first()?.table.first()?;
    let columns: BTreeSet<&str> = header.cells.iter().map(String::as_str).collect();
    let names: BTreeSet<&str> = placeholders(scenario).collect();
    let unused: Vec<&str> = columns.difference(&names).copied().take(MAX_LOST).collect();

    names.difference(&columns).find_map(|name| {
        let meant = spelling::meant(name, unused.iter().copied())?;
        let message =
            format!("no column fills <{name}>, and no step uses `{meant}`; spell them alike");
        Some(ErrorCode::MalformedCase.because(message).on_line(header.line))
    })
}

/// Reports a doc string that has text on the line of its opening or closing mark. Gherkin would
/// take the first for a media type, and drop the second.
fn text_beside_a_fence(step: &Step) -> Option<Problem> {
    let doc_string = step.doc_string.as_ref()?;
    let media_type = &doc_string.media_type;
    let is_on_one_line = ["\"\"\"", "```"].iter().any(|mark| media_type.ends_with(mark));
    let is_all_media_type = !media_type.is_empty() && doc_string.content.is_empty();
    let is_lost = is_on_one_line
        || doc_string.is_unfinished
        || (is_all_media_type && media_type.contains(char::is_whitespace));

    let message =
        "a doc string starts on the line below its opening mark, and ends at a line of its own";
    is_lost.then(|| ErrorCode::SyntaxError.because(message).on_line(doc_string.line))
}

/// Reports the first row of `table` that has text after its last `|`, which Gherkin would drop.
fn unfinished_row(table: &[Row]) -> Option<Problem> {
    let row = table.iter().find(|row| row.is_unfinished)?;
    let message = "the text after the last `|` would be lost; end the row with `|`";
    Some(ErrorCode::SyntaxError.because(message).on_line(row.line))
}
