//! Reads a feature file, line by line.
//!
//! What a line means depends on what came before it. Below a heading, any line that cannot be
//! something else there is a part of the description.

use std::sync::LazyLock;

use regex::Regex;

use super::languages::{Language, title};
use super::syntax::{DocString, Examples, Feature, Row, Scenario, Section, Step};
use crate::formats::{MAX_LOST, refuse_too_many_values};
use crate::{ErrorCode, Problem, Problems, counted, sample};

/// The mark that opens and closes a doc string.
#[derive(Clone, Copy)]
struct Fence {
    mark: &'static str,
    /// How the mark is written inside the doc string.
    escaped: &'static str,
}

const FENCES: [Fence; 2] =
    [Fence { mark: "\"\"\"", escaped: r#"\"\"\""# }, Fence { mark: "```", escaped: r"\`\`\`" }];

static LANGUAGE_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^#\s*language\s*:\s*([a-zA-Z_-]+)$").expect("the pattern is valid")
});

/// Parses `text`. On failure it gives a problem for each faulty line, and not just for the first.
pub(super) fn parse(text: &str) -> Result<Feature<'_>, Problems> {
    let feature =
        Feature { language: Language::english(), sections: Vec::new(), prose: Vec::new() };
    let mut parser = Parser {
        feature,
        block: Block::None,
        has_language: false,
        is_in_description: false,
        tags: Vec::new(),
        tags_line: 0,
    };

    // Each cell and each tag is held in memory, so they are counted first.
    refuse_too_many_values(text.matches(['\n', '|', '@']).count())?;
    let mut problems = Problems::default();
    let mut lines = (1..).zip(text.lines());
    while problems.0.len() < MAX_LOST
        && let Some((number, line)) = lines.next()
    {
        if let Err(problem) = parser.read_line(number, line, &mut lines) {
            problems.push(problem);
        }
    }

    if let Some(missing) = parser.missing_at_end() {
        // Cucumber counts the end of the file as one more line.
        let end = text.lines().count() as u32 + 1;
        problems.push(syntax_error(format!("the file ends, and {missing}"), end));
    }
    problems.fail_or(parser.feature)
}

fn syntax_error(message: impl std::fmt::Display, line: u32) -> Problem {
    ErrorCode::SyntaxError.because(message).on_line(line)
}

/// The sort of block that the parser is in, as the last heading says.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    None,
    FeatureOrRule,
    Background,
    Scenario,
    Examples,
}

/// The state of the parser between two lines.
struct Parser<'t> {
    feature: Feature<'t>,
    block: Block,
    /// Whether a comment has named the file's language.
    has_language: bool,
    /// Whether there has been only prose since the last heading.
    is_in_description: bool,
    /// The tags that have been read, and that belong to the next heading.
    tags: Vec<&'t str>,
    /// The line of the last of those tags.
    tags_line: u32,
}

impl<'t> Parser<'t> {
    /// Reads the `line` with this `number`. If it opens a doc string, the rest of that is taken
    /// from the lines `below`.
    fn read_line(
        &mut self,
        number: u32,
        line: &'t str,
        below: &mut impl Iterator<Item = (u32, &'t str)>,
    ) -> Result<(), Problem> {
        let text = line.trim_start();
        match text.chars().next() {
            None => return Ok(()),
            Some('#') => return self.read_comment(number, text.trim_end()),
            Some('@') => return self.read_tags(number, text),
            Some(_) => {}
        }

        // Only a heading may follow tags.
        if self.tags.is_empty() {
            if self.try_step(number, text) {
                return Ok(());
            }
            if text.starts_with('|')
                && let Some(table) = self.open_table()
            {
                let outcome = add_row(table, Row::parse(text, number));
                self.is_in_description = false;
                return outcome;
            }
            if let Some(fence) = FENCES.iter().find(|fence| text.starts_with(fence.mark))
                && let Some(step) = self.last_step()
                && step.doc_string.is_none()
            {
                step.doc_string = Some(read_doc_string(number, line, *fence, below)?);
                return Ok(());
            }
        }

        if self.try_heading(number, text) {
            self.is_in_description = true;
        } else if self.is_in_description {
            self.add_prose(number, text.trim_end());
        } else {
            return Err(self.unexpected(number, text.trim_end()));
        }
        Ok(())
    }

    /// What is still owed if the file ends here, in words.
    fn missing_at_end(&self) -> Option<String> {
        if !self.tags.is_empty() {
            Some(format!("no heading follows the tags on line {}", self.tags_line))
        } else if self.has_language && self.block == Block::None {
            Some("no feature follows the line with its language".to_owned())
        } else {
            None
        }
    }

    /// Reads a comment. It means nothing, unless it names the language before anything else is
    /// read.
    fn read_comment(&mut self, number: u32, text: &str) -> Result<(), Problem> {
        let may_name_language =
            self.block == Block::None && self.tags.is_empty() && !self.has_language;
        if may_name_language && let Some(comment) = LANGUAGE_COMMENT.captures(text) {
            let code = &comment[1];
            let unknown =
                format!("Gherkin has no language `{code}`; a code is like `fr` or `zh-CN`");
            self.feature.language =
                Language::named(code).ok_or_else(|| syntax_error(unknown, number))?;
            self.has_language = true;
        }
        Ok(())
    }

    /// Reads a line of tags, and keeps them for the next heading.
    fn read_tags(&mut self, number: u32, text: &'t str) -> Result<(), Problem> {
        // A `#` starts a comment only after white space, so a tag may have one.
        let mut hashes = text.match_indices('#').map(|(offset, _)| offset);
        let comment = hashes.find(|offset| text[..*offset].ends_with(char::is_whitespace));
        let written = &text[..comment.unwrap_or(text.len())];

        let tags: Vec<&str> = written.split('@').skip(1).map(str::trim).collect();
        if let Some(tag) = tags.iter().find(|tag| tag.contains(char::is_whitespace)) {
            let tag = sample(&format!("@{tag}").into());
            let message = format!("the tag {tag} has white space; start each tag with `@`");
            return Err(syntax_error(message, number));
        }
        self.tags.extend(tags);
        self.tags_line = number;
        self.is_in_description = false;
        Ok(())
    }

    fn last_scenario(&mut self) -> Option<&mut Scenario<'t>> {
        self.feature.sections.last_mut()?.scenarios.last_mut()
    }

    /// The steps of the current block, if that is a background or a scenario.
    fn steps(&mut self) -> Option<&mut Vec<Step>> {
        match self.block {
            Block::Background => Some(&mut self.feature.sections.last_mut()?.background),
            Block::Scenario => Some(&mut self.last_scenario()?.steps),
            _ => None,
        }
    }

    fn last_step(&mut self) -> Option<&mut Step> {
        self.steps()?.last_mut()
    }

    /// Adds the step in `text`, if there is one and it may stand here. Returns whether it did.
    fn try_step(&mut self, line: u32, text: &str) -> bool {
        let Some((step_type, text)) = self.feature.language.step(text) else { return false };
        let Some(steps) = self.steps() else { return false };
        let text = text.to_owned();
        steps.push(Step { line, step_type, text, table: Vec::new(), doc_string: None });
        self.is_in_description = false;
        true
    }

    /// The table to which a row would belong here, if any.
    fn open_table(&mut self) -> Option<&mut Vec<Row>> {
        if self.block == Block::Examples {
            return Some(&mut self.last_scenario()?.examples.last_mut()?.table);
        }
        let step = self.last_step()?;
        // A doc string after a step's table ends that table.
        let is_closed = match (step.table.first(), &step.doc_string) {
            (Some(row), Some(doc_string)) => row.line < doc_string.line,
            _ => false,
        };
        (!is_closed).then_some(&mut step.table)
    }

    /// Starts a new block, if `text` is a heading that may stand here. Returns whether it did.
    fn try_heading(&mut self, line: u32, text: &'t str) -> bool {
        let language = self.feature.language;
        let is_heading = |keywords: &[&str]| title(keywords, text).is_some();
        let outline_name = title(&language.outline, text);

        let section_keywords =
            if self.block == Block::None { &language.feature } else { &language.rule };
        if is_heading(section_keywords) {
            let tags = std::mem::take(&mut self.tags);
            self.feature.sections.push(Section { tags, ..Section::default() });
            self.block = Block::FeatureOrRule;
            return true;
        }

        let Some(section) = self.feature.sections.last_mut() else { return false };
        if let Some(name) = title(&language.scenario, text).or(outline_name) {
            section.scenarios.push(Scenario {
                line,
                name,
                is_called_an_outline: outline_name.is_some(),
                tags: std::mem::take(&mut self.tags),
                ..Scenario::default()
            });
            self.block = Block::Scenario;
        } else if is_heading(&language.examples)
            && let Some(scenario) = section.scenarios.last_mut()
        {
            let tags = std::mem::take(&mut self.tags);
            scenario.examples.push(Examples { line, tags, table: Vec::new() });
            self.block = Block::Examples;
        } else if is_heading(&language.background)
            && self.block == Block::FeatureOrRule
            && self.tags.is_empty()
        {
            self.block = Block::Background;
        } else {
            return false;
        }
        true
    }

    /// Adds a line of description.
    fn add_prose(&mut self, number: u32, text: &'t str) {
        self.feature.prose.push((number, text));
        if self.block == Block::Scenario
            && let Some(scenario) = self.last_scenario()
        {
            scenario.description.push(text);
        }
    }

    /// The problem with a line that cannot stand here, with a guess at the mistake.
    fn unexpected(&self, number: u32, text: &str) -> Problem {
        let language = self.feature.language;
        let advice = if self.block == Block::None {
            let keyword = language.feature[0];
            format!(
                "a file starts with `{keyword}:`, or with `# language: CODE` for another language"
            )
        } else if !self.tags.is_empty() {
            format!("the tags on line {} need a scenario, examples or a rule", self.tags_line)
        } else if text.starts_with(['|', '"', '`']) {
            "a step has at most one table and one doc string, and examples have only a table".into()
        } else if title(&language.background, text).is_some() {
            "a feature or a rule has one background, before its scenarios".into()
        } else if self.block == Block::Examples && language.step(text).is_some() {
            "the steps of a scenario come before its examples".into()
        } else {
            "look for a misspelt keyword, a heading without its colon, or a row without its first `|`"
                .into()
        };
        syntax_error(format!("{} cannot stand here; {advice}", sample(&text.into())), number)
    }
}

/// Appends `row` to `table`. Fails if it is not as wide as the first row.
fn add_row(table: &mut Vec<Row>, row: Row) -> Result<(), Problem> {
    if let Some(first) = table.first()
        && first.cells.len() != row.cells.len()
    {
        let advice = if row.is_unfinished || first.is_unfinished {
            "end each row with `|`"
        } else {
            "a `|` inside a cell is written `\\|`"
        };
        let message = format!(
            "the row has {}, and the first row of its table has {}; {advice}",
            counted(row.cells.len(), "cell"),
            first.cells.len()
        );
        return Err(syntax_error(message, row.line));
    }
    table.push(row);
    Ok(())
}

/// Reads a doc string from the lines `below`. `opening` is the text of the `line` that opens it.
fn read_doc_string<'t>(
    line: u32,
    opening: &str,
    fence: Fence,
    below: &mut impl Iterator<Item = (u32, &'t str)>,
) -> Result<DocString, Problem> {
    let Fence { mark, escaped } = fence;
    let indent = opening.chars().take_while(|character| character.is_whitespace()).count();
    let media_type = opening.trim()[mark.len()..].trim_start().to_owned();

    let mut lines = Vec::new();
    let mut last_line = line;
    for (number, text) in below {
        if let Some(rest) = text.trim().strip_prefix(mark) {
            let content = lines.join("\n").replace(escaped, mark);
            let is_unfinished = !rest.is_empty() && !rest.trim_start().starts_with('#');
            return Ok(DocString { line, media_type, content, is_unfinished });
        }

        // Each line loses as much of its indent as the opening mark has.
        let blanks = text.chars().take(indent).take_while(|character| character.is_whitespace());
        lines.push(&text[blanks.map(char::len_utf8).sum()..]);
        last_line = number;
    }
    let message = format!("the file ends, and the doc string from line {line} lacks its {mark}");
    Err(syntax_error(message, last_line + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faulty_lines(text: &str) -> Vec<u32> {
        let problems = parse(text).err().unwrap_or_default();
        problems.0.iter().filter_map(|problem| problem.line).collect()
    }

    #[test]
    fn a_doc_string_loses_only_the_indent_of_its_mark() {
        let text =
            "Feature:\nScenario:\n* a\n  \"\"\"json\n     x\n\n y \n  # \\\"\\\"\\\" ```\n  \"\"\"";
        let feature = parse(text).unwrap();
        let doc_string = feature.sections[0].scenarios[0].steps[0].doc_string.as_ref().unwrap();
        assert_eq!(doc_string.content, "   x\n\ny \n# \"\"\" ```");
        assert_eq!(doc_string.media_type, "json");
    }

    #[test]
    fn below_a_heading_what_cannot_stand_there_is_prose() {
        let text =
            "Feature:\nGiven a\n| b |\nScenario:\nBackground:\n```\nGiven c\nExamples:\nThen d";
        let lines: Vec<u32> = parse(text).unwrap().prose.iter().map(|(line, _)| *line).collect();
        assert_eq!(lines, [2, 3, 5, 6, 9]);
    }

    #[test]
    fn each_fault_has_its_line() {
        let start = "Feature:\nScenario:\nGiven a\n";
        for (rest, lines) in [
            ("Thn b\nThen c\nScenario d", &[4, 6][..]),
            ("| a |\n| a | b |\n| a", &[5, 6]),
            ("| a |\n```\n```\n| b |", &[7]),
            ("```\n```\n| a |\n| b |", &[]),
            ("```\nx\n", &[6]),
            ("@a b\n", &[4]),
            ("@a\nThen b\nScenario:", &[5]),
            ("@a\n", &[5]),
            ("Background:", &[4]),
            ("Feature:", &[4]),
            ("# language: none", &[]),
        ] {
            assert_eq!(faulty_lines(&format!("{start}{rest}")), lines, "{rest}");
        }
        assert_eq!(faulty_lines("\n# language: none\nFeature:"), [2]);
        assert_eq!(faulty_lines("Scenario:"), [1]);
    }
}
