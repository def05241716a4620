//! The syntax tree of a feature file, before backgrounds and outlines are expanded.

use super::languages::{Language, StepType};

/// A whole file.
#[derive(Debug)]
pub(super) struct Feature<'t> {
    pub language: &'static Language,
    /// The feature itself, and then each of its rules. It is empty if the file has only comments.
    pub sections: Vec<Section<'t>>,
    /// Each line of every description, with its line number.
    pub prose: Vec<(u32, &'t str)>,
}

/// A feature or a rule.
#[derive(Debug, Default)]
pub(super) struct Section<'t> {
    pub tags: Vec<&'t str>,
    pub background: Vec<Step>,
    pub scenarios: Vec<Scenario<'t>>,
}

/// A scenario, or an outline.
#[derive(Debug, Default)]
pub(super) struct Scenario<'t> {
    pub line: u32,
    pub name: &'t str,
    /// Whether the keyword is that of an outline. To Gherkin, only having examples makes it one.
    pub is_called_an_outline: bool,
    pub tags: Vec<&'t str>,
    pub description: Vec<&'t str>,
    pub steps: Vec<Step>,
    pub examples: Vec<Examples<'t>>,
}

/// One block of examples below an outline.
#[derive(Debug)]
pub(super) struct Examples<'t> {
    pub line: u32,
    pub tags: Vec<&'t str>,
    /// The first row names the columns.
    pub table: Vec<Row>,
}

/// One step, with its arguments.
#[derive(Clone, Debug)]
pub struct Step {
    /// The line of the step's keyword.
    pub line: u32,
    /// The type that the keyword gives.
    pub step_type: StepType,
    /// The text after the keyword.
    pub text: String,
    /// The rows of its data table, if it has one.
    pub table: Vec<Row>,
    /// The step's doc string, if it has one.
    pub doc_string: Option<DocString>,
}

/// One row of a table.
#[derive(Clone, Debug)]
pub struct Row {
    /// The row's line.
    pub line: u32,
    /// Its cells, without the white space around them.
    pub cells: Vec<String>,
    /// Whether more than a comment follows the last `|`. Gherkin drops that text.
    pub is_unfinished: bool,
}

/// The text between two lines of `"""`, or of three backticks.
#[derive(Clone, Debug)]
pub struct DocString {
    /// The line that opens it.
    pub line: u32,
    /// What follows the opening mark, such as `json`; often nothing.
    pub media_type: String,
    /// Its lines, less the indent of the opening mark, and with no line break at the end.
    pub content: String,
    /// Whether text follows the closing mark. Gherkin drops that text.
    pub is_unfinished: bool,
}

impl Row {
    /// Splits `text`, which starts with `|`, into cells.
    pub(super) fn parse(text: &str, line: u32) -> Self {
        let mut cells = Vec::new();
        let mut cell = String::new();
        let mut characters = text.chars().skip(1).peekable();
        while let Some(character) = characters.next() {
            match character {
                '|' => {
                    // A line break in a cell was written as an escape, and so is meant.
                    let is_padding = |edge: char| edge.is_whitespace() && edge != '\n';
                    cells.push(cell.trim_matches(is_padding).to_owned());
                    cell.clear();
                }
                // A backslash before any other character stands for itself.
                '\\' => cell.push(match characters.next_if(|next| "n|\\".contains(*next)) {
                    Some('n') => '\n',
                    escaped => escaped.unwrap_or('\\'),
                }),
                _ => cell.push(character),
            }
        }
        let rest = cell.trim();
        Self { line, cells, is_unfinished: !rest.is_empty() && !rest.starts_with('#') }
    }
}

#[test]
fn a_backslash_escapes_only_three_characters() {
    let row = Row::parse(r"| ^\d+$ | a\|b\\n | \nc\n || \ | # remark", 1);
    assert_eq!(row.cells, [r"^\d+$", r"a|b\n", "\nc\n", "", r"\"]);
    assert!(!row.is_unfinished && Row::parse("| a | b", 1).is_unfinished);
}
