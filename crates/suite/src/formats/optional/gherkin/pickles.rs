//! The scenarios of a feature as they are run, which Cucumber calls pickles: each has the steps
//! of its backgrounds and the tags around it, and an outline gives one for each row of examples.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::languages::StepType;
use super::syntax::{Examples, Feature, Row, Scenario, Section, Step};
use crate::fields::Copies;
use crate::limits::MAX_DEPTH;
use crate::{ErrorCode, Problem};

pub(super) static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<([^<>]*)>").expect("the pattern is valid"));

/// A scenario, or an outline with one row of its examples.
#[derive(Debug)]
pub struct Pickle {
    /// The line of its row, or else of its heading.
    pub line: u32,
    /// The name as it is written, with any placeholders.
    pub title: String,
    /// The name with the cells of its row.
    pub name: String,
    /// The prose below its heading.
    pub description: String,
    /// Its tags and those around it, without `@`.
    pub tags: Vec<String>,
    /// Its steps. None of them is a conjunction any more.
    pub steps: Vec<Step>,
    /// The cells of its row.
    pub cells: Vec<Cell>,
}

/// One cell in a row of examples.
#[derive(Debug)]
pub struct Cell {
    /// The name of its column.
    pub column: String,
    /// Its text.
    pub value: String,
    /// Whether a placeholder has asked for it.
    pub is_used: bool,
}

/// Gives `take` each pickle of `feature`, in the order of the file.
pub(super) fn compile(
    feature: &Feature<'_>,
    mut take: impl FnMut(Pickle) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let mut copies = Copies::default();
    for (index, section) in feature.sections.iter().enumerate() {
        let mut around = vec![&feature.sections[0]];
        around.extend((index > 0).then_some(section));

        for scenario in &section.scenarios {
            let mut add = |examples: Option<&Examples<'_>>, row: Option<&Row>| {
                let line = row.map_or(scenario.line, |row| row.line);
                let mut filler = Filler::new(examples.map(|own| &own.table[0]), row, &mut copies);
                let tags = examples.map_or(&[][..], |own| &own.tags);
                let pickle = filler.pickle(&around, scenario, tags, line);
                take(pickle.map_err(|problem| problem.on_line(line))?)
            };
            if scenario.examples.is_empty() {
                add(None, None)?;
            }
            for examples in &scenario.examples {
                for row in examples.table.iter().skip(1) {
                    add(Some(examples), Some(row))?;
                }
            }
        }
    }
    Ok(())
}

/// Makes the text of one pickle, and counts it: each row of an outline copies all of its steps.
struct Filler<'a> {
    columns: &'a [String],
    values: &'a [String],
    /// For each name, the first column that has it.
    positions: HashMap<&'a str, usize>,
    is_used: Vec<bool>,
    copies: &'a mut Copies,
}

impl<'a> Filler<'a> {
    fn new(header: Option<&'a Row>, row: Option<&'a Row>, copies: &'a mut Copies) -> Self {
        let columns = header.map_or(&[][..], |header| &header.cells);
        let numbered = columns.iter().enumerate().rev();
        Self {
            columns,
            values: row.map_or(&[][..], |row| &row.cells),
            positions: numbered.map(|(position, name)| (name.as_str(), position)).collect(),
            is_used: vec![false; columns.len()],
            copies,
        }
    }

    fn pickle(
        &mut self,
        around: &[&Section<'_>],
        scenario: &Scenario<'_>,
        tags_of_examples: &[&str],
        line: u32,
    ) -> Result<Pickle, Problem> {
        let mut steps = Vec::new();
        // A background does not make a scenario of a bare heading.
        if !scenario.steps.is_empty() {
            for step in around.iter().flat_map(|section| &section.background) {
                steps.push(self.step(step, Self::copied)?);
            }
        }
        for step in &scenario.steps {
            steps.push(self.step(step, Self::filled)?);
        }
        resolve_conjunctions(&mut steps);

        let outer_tags = around.iter().flat_map(|section| &section.tags);
        let tags = outer_tags.chain(&scenario.tags).chain(tags_of_examples);
        Ok(Pickle {
            line,
            title: self.copied(scenario.name)?,
            name: self.filled(scenario.name)?,
            description: self.copied(&scenario.description.join("\n"))?,
            tags: tags.map(|tag| self.copied(tag)).collect::<Result<_, _>>()?,
            steps,
            cells: self.cells()?,
        })
    }

    fn cells(&mut self) -> Result<Vec<Cell>, Problem> {
        let mut cells = Vec::new();
        for (position, (column, value)) in self.columns.iter().zip(self.values).enumerate() {
            let is_used = self.is_used[position];
            cells.push(Cell { column: self.copied(column)?, value: value.clone(), is_used });
        }
        Ok(cells)
    }

    /// `written`, with `make` applied to each of its texts.
    fn step(
        &mut self,
        written: &Step,
        make: fn(&mut Self, &str) -> Result<String, Problem>,
    ) -> Result<Step, Problem> {
        let mut step = written.clone();
        self.copies.count_bytes(size_of::<Row>() * step.table.len())?;
        let cells = step.table.iter_mut().flat_map(|row| &mut row.cells);
        let of_doc_string =
            step.doc_string.iter_mut().flat_map(|own| [&mut own.content, &mut own.media_type]);
        for text in cells.chain(of_doc_string).chain([&mut step.text]) {
            *text = make(self, text)?;
        }
        Ok(step)
    }

    fn copied(&mut self, text: &str) -> Result<String, Problem> {
        self.copies.count_bytes(size_of::<String>() + text.len())?;
        Ok(text.to_owned())
    }

    fn filled(&mut self, text: &str) -> Result<String, Problem> {
        let mut filled = String::new();
        self.append(text, 0, 0, &mut filled)?;
        Ok(filled)
    }

    /// Appends `text`, with the cells of the columns from `first_column` on in their placeholders.
    /// Cucumber fills one column after another, so a cell may have placeholders for later columns.
    fn append(
        &mut self,
        text: &str,
        first_column: usize,
        depth: usize,
        filled: &mut String,
    ) -> Result<(), Problem> {
        self.copies.count_bytes(size_of::<String>() + text.len())?;
        if depth > MAX_DEPTH {
            let message = format!("placeholders are nested past the limit of {MAX_DEPTH}");
            return Err(ErrorCode::LimitExceeded.because(message));
        }

        let mut done = 0;
        for placeholder in PLACEHOLDER.find_iter(text) {
            let name = &text[placeholder.start() + 1..placeholder.end() - 1];
            let Some(&position) = self.positions.get(name).filter(|at| **at >= first_column) else {
                continue;
            };
            self.is_used[position] = true;
            filled.push_str(&text[done..placeholder.start()]);
            self.append(&self.values[position], position + 1, depth + 1, filled)?;
            done = placeholder.end();
        }
        filled.push_str(&text[done..]);
        Ok(())
    }
}

/// Gives each `And` and `But` the type of the step before it.
fn resolve_conjunctions(steps: &mut [Step]) {
    let mut before = StepType::Unknown;
    for step in steps {
        if step.step_type == StepType::Conjunction {
            step.step_type = before;
        }
        before = step.step_type;
    }
}

#[cfg(test)]
mod tests {
    use super::super::pickles;
    use super::*;

    #[test]
    fn an_outline_fills_its_own_steps_and_not_those_of_a_background() {
        let text = "@f\nFeature:\nBackground:\nGiven <a>\n@r\nRule:\nBackground:\nAnd b\n\
                    Scenario: <b>\nThen <a> <c> <<b>>\n@e\nExamples:\n| a | b | d |\n| <b> | <a> | 1 |";
        let [pickle] = &pickles(text).unwrap()[..] else { panic!() };
        let steps: Vec<_> = pickle.steps.iter().map(|step| (step.step_type, &*step.text)).collect();
        let context = StepType::Context;
        assert_eq!(steps, [(context, "<a>"), (context, "b"), (StepType::Outcome, "<a> <c> <<a>>")]);
        assert_eq!(pickle.tags, ["f", "r", "e"]);
        assert_eq!(pickle.line, 14);
        assert_eq!(pickle.cells.iter().filter(|cell| cell.is_used).count(), 2);
    }

    #[test]
    fn cells_that_multiply_one_another_are_refused() {
        let header: String = (0..40).map(|column| format!("{column}|")).collect();
        let padding = "x".repeat(10_000);
        let row: String = (1..41).map(|next| format!("<{next}><{next}>{padding}|")).collect();
        let text = format!("Feature:\nScenario:\nThen <0>\nExamples:\n|{header}\n|{row}");
        assert_eq!(pickles(&text).unwrap_err().0[0].code, ErrorCode::LimitExceeded);
    }
}
