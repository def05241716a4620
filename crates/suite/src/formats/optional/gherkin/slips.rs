//! What is valid Gherkin, and yet loses a case or a part of one.

use std::collections::BTreeSet;

use super::languages::{Language, StepType};
use super::pickles::PLACEHOLDER;
use super::syntax::{Feature, Row, Scenario, Step};
use crate::config::Vocabulary;
use crate::formats::MAX_LOST;
use crate::{ErrorCode, Problem, spelling};

/// The slips in `feature`.
pub(super) fn find(feature: &Feature<'_>, vocabulary: &Vocabulary) -> Vec<Problem> {
    let mut problems = taken_for_prose(feature, vocabulary);
    for scenario in feature.sections.iter().flat_map(|section| &section.scenarios) {
        problems.extend(lacking_rows(scenario));
        problems.extend(misspelt_placeholder(scenario));
        problems.extend(scenario.examples.iter().filter_map(|own| unfinished_row(&own.table)));
    }
    for section in &feature.sections {
        let of_scenarios = section.scenarios.iter().flat_map(|scenario| &scenario.steps);
        problems
            .extend(section.background.iter().chain(of_scenarios).filter_map(text_beside_a_mark));
    }
    problems.truncate(MAX_LOST);
    problems
}

/// Gherkin takes a line that starts with no keyword for a description, so a misspelt keyword turns
/// a step, or a whole scenario, into prose.
fn taken_for_prose(feature: &Feature<'_>, vocabulary: &Vocabulary) -> Vec<Problem> {
    let language = feature.language;
    let mut problems = Vec::new();
    let mut last_found = None;
    let mut line_above = "";
    for &(number, line) in &feature.prose {
        let is_suspect = is_like_a_heading(line, language)
            || is_like_a_step(line, language, vocabulary)
            || is_like_a_scenario(line_above, line, language)
            || line.ends_with('|') && !line.starts_with('|');
        line_above = line;
        if !is_suspect || vocabulary.is_prose(line) {
            continue;
        }
        // The steps below a lost heading are lost only because of that.
        let follows_another = last_found.replace(number) == Some(number - 1);
        if !follows_another {
            let message = format!(
                "`{line}` would be taken for a description; is a keyword misspelt or out of place?\n\
                 if it is a description, reword it, or give `comments` in the config a regular expression for it"
            );
            problems.push(ErrorCode::UnreachedCase.because(message).on_line(number));
        }
    }
    problems
}

fn is_like_a_heading(line: &str, language: &Language) -> bool {
    let Some((before_colon, _)) = line.split_once([':', '：']) else { return false };
    let headings =
        [&language.scenario, &language.outline, &language.background, &language.examples];
    headings.into_iter().flatten().any(|keyword| spelling::is_slip(before_colon.trim(), keyword))
}

/// A `Then` right below another step, or below a heading that lacks its colon, ends a scenario. This
/// finds one whose steps the vocabulary does not have either.
fn is_like_a_scenario(line_above: &str, line: &str, language: &Language) -> bool {
    let is_outcome = matches!(language.step(line), Some((StepType::Outcome, _)));
    let mut headings = language.scenario.iter().chain(&language.outline);
    is_outcome
        && (language.step(line_above).is_some()
            || headings.any(|keyword| line_above.starts_with(keyword)))
}

fn is_like_a_step(line: &str, language: &Language, vocabulary: &Vocabulary) -> bool {
    let keywords = || language.step_keywords().map(|(keyword, _)| keyword);
    let (first_word, rest) = line.split_once(char::is_whitespace).unwrap_or_default();
    // A placeholder may stand for any words, so such a line cannot be looked up.
    if PLACEHOLDER.is_match(rest)
        && keywords().any(|keyword| spelling::is_slip(first_word, keyword.trim_end()))
    {
        return true;
    }

    // The text of a step would start after the keyword, which may have a letter too many.
    let line = PLACEHOLDER.replace_all(line, "0");
    let longest = keywords().map(|keyword| keyword.chars().count()).max().unwrap_or(0);
    let starts = line.char_indices().take(longest + 2).map(|(at, _)| at);
    let mut texts = starts.chain([first_word.len()]).filter_map(|start| line.get(start..));
    texts.any(|text| vocabulary.recognises(text.trim_start()))
}

/// Says so where an outline is meant to have rows of examples, and has none.
fn lacking_rows(scenario: &Scenario<'_>) -> Vec<Problem> {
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
    let found = texts.flat_map(|text| PLACEHOLDER.find_iter(text));
    found.map(|placeholder| placeholder.as_str().trim_matches(['<', '>']))
}

/// Gherkin leaves a misspelt placeholder as it is, and the column that was meant has no use.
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

/// Gherkin takes the rest of the opening line for a media type, and drops that of the closing line.
fn text_beside_a_mark(step: &Step) -> Option<Problem> {
    let doc_string = step.doc_string.as_ref()?;
    let media_type = &doc_string.media_type;
    let is_on_one_line = ["\"\"\"", "```"].iter().any(|mark| media_type.ends_with(mark));
    let is_all_media_type = !media_type.is_empty() && doc_string.content.is_empty();
    let is_lost = is_on_one_line
        || doc_string.is_unfinished
        || is_all_media_type && media_type.contains(char::is_whitespace);

    let message =
        "a doc string starts on the line below its opening mark, and ends at a line of its own";
    is_lost.then(|| ErrorCode::SyntaxError.because(message).on_line(doc_string.line))
}

/// Says so if Gherkin drops the end of a row of `table`.
fn unfinished_row(table: &[Row]) -> Option<Problem> {
    let row = table.iter().find(|row| row.is_unfinished)?;
    let message = "the text after the last `|` would be lost; end the row with `|`";
    Some(ErrorCode::SyntaxError.because(message).on_line(row.line))
}
