//! The scenarios of a feature as they are run, which Cucumber calls pickles: each has the steps
//! of its backgrounds and the tags around it, and an outline gives one for each row of examples.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::languages::StepType;
use super::syntax::{Feature, Row, Scenario, Section, Step};
use crate::fields::CopyBudget;
use crate::limits::MAX_DEPTH;
use crate::{ErrorCode, Problem};

/// A placeholder such as `<count>`, which stands for a cell in a row of examples.
pub(super) static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<([^<>]*)>").expect("the pattern is valid"));

/// A scenario, or an outline with one row of its examples.
#[derive(Debug)]
pub struct Pickle {
    /// The line of its row, or else of its heading.
    pub line: u32,
    /// The name as it is written, with any placeholders.
    pub title: String,
    /// The name, with its placeholders filled from its row.
    pub name: String,
    /// The prose below its heading.
    pub description: String,
    /// Its tags and those around it, without `@`.
    pub tags: Vec<String>,
    /// The steps of its backgrounds, and then its own. Each `And` has the type of the step before
    /// it.
    pub steps: Vec<Step>,
    /// The cells of its row.
    pub cells: Vec<Cell>,
}

/// One cell in a row of examples.
#[derive(Debug)]
pub struct Cell {
    /// The name of its column.
    pub column: String,
    /// The text of the cell.
    pub value: String,
    /// Whether some placeholder was filled from this cell.
    pub is_used: bool,
}

/// Calls `take` with each pickle of `feature`, in the order of the file.
pub(super) fn compile(
    feature: &Feature<'_>,
    mut take: impl FnMut(Pickle) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let mut copies = CopyBudget::default();
    for (index, section) in feature.sections.iter().enumerate() {
        // The first section is the feature itself, and each other is a rule within it.
        let enclosing =
            if index == 0 { vec![section] } else { vec![&feature.sections[0], section] };

        for scenario in &section.scenarios {
            let mut add_pickle = |mut filler: Filler<'_>, tags_of_examples: &[&str], line: u32| {
                let pickle = filler.pickle(&enclosing, scenario, tags_of_examples, line);
                take(pickle.map_err(|problem| problem.on_line(line))?)
            };
            if scenario.examples.is_empty() {
                add_pickle(Filler::new(&[], &[], &mut copies), &[], scenario.line)?;
            }
            for examples in &scenario.examples {
                let Some((header, rows)) = examples.table.split_first() else { continue };
                for row in rows {
                    let filler = Filler::new(&header.cells, &row.cells, &mut copies);
                    add_pickle(filler, &examples.tags, row.line)?;
                }
            }
        }
    }
    Ok(())
}

/// Makes one pickle, and fills its placeholders. It counts all text that it makes against a limit,
/// since each row of an outline copies all of the outline's steps.
struct Filler<'a> {
    /// The names of the columns of the examples. There are none for a plain scenario.
    columns: &'a [String],
    /// The cells of this pickle's row.
    values: &'a [String],
    /// For each name, the first column that has it.
    positions: HashMap<&'a str, usize>,
    /// For each column, whether a placeholder has been filled from it.
    is_used: Vec<bool>,
    copies: &'a mut CopyBudget,
}

impl<'a> Filler<'a> {
    fn new(columns: &'a [String], values: &'a [String], copies: &'a mut CopyBudget) -> Self {
        // In reverse, so that the first of two columns with one name wins.
        let numbered = columns.iter().enumerate().rev();
        Self {
            columns,
            values,
            positions: numbered.map(|(position, name)| (name.as_str(), position)).collect(),
            is_used: vec![false; columns.len()],
            copies,
        }
    }

    /// Makes the pickle of `scenario`, which is in the `enclosing` feature and rule.
    fn pickle(
        &mut self,
        enclosing: &[&Section<'_>],
        scenario: &Scenario<'_>,
        tags_of_examples: &[&str],
        line: u32,
    ) -> Result<Pickle, Problem> {
        let mut steps = Vec::new();
        // As in Cucumber, a scenario without steps does not get those of its backgrounds.
        if !scenario.steps.is_empty() {
            for step in enclosing.iter().flat_map(|section| &section.background) {
                steps.push(self.step(step, Self::copied)?);
            }
        }
        for step in &scenario.steps {
            steps.push(self.step(step, Self::filled)?);
        }
        resolve_conjunctions(&mut steps);

        let outer_tags = enclosing.iter().flat_map(|section| &section.tags);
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

    /// A copy of the step `written`, in which each text has gone through `convert`.
    fn step(
        &mut self,
        written: &Step,
        convert: fn(&mut Self, &str) -> Result<String, Problem>,
    ) -> Result<Step, Problem> {
        let mut step = written.clone();
        self.copies.count_bytes(size_of::<Row>() * step.table.len())?;
        let cells = step.table.iter_mut().flat_map(|row| &mut row.cells);
        for cell in cells {
            *cell = convert(self, cell)?;
        }
        if let Some(doc_string) = &mut step.doc_string {
            doc_string.content = convert(self, &doc_string.content)?;
            doc_string.media_type = convert(self, &doc_string.media_type)?;
        }
        step.text = convert(self, &step.text)?;
        Ok(step)
    }

    /// A copy of `text` that keeps its placeholders.
    fn copied(&mut self, text: &str) -> Result<String, Problem> {
        self.copies.count_bytes(size_of::<String>() + text.len())?;
        Ok(text.to_owned())
    }

    /// A copy of `text` with its placeholders filled.
    fn filled(&mut self, text: &str) -> Result<String, Problem> {
        let mut filled = String::new();
        self.append(text, 0, 0, &mut filled)?;
        Ok(filled)
    }

    /// Appends `text` to `filled`, and fills its placeholders for the columns from `first_column`
    /// on. Cucumber fills one column after another, so a cell may have placeholders for later
    /// columns.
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

        let mut copied_up_to = 0;
        for placeholder in PLACEHOLDER.find_iter(text) {
            let name = &text[placeholder.start() + 1..placeholder.end() - 1];
            let Some(&position) = self.positions.get(name) else { continue };
            if position < first_column {
                continue;
            }
            self.is_used[position] = true;
            filled.push_str(&text[copied_up_to..placeholder.start()]);
            self.append(&self.values[position], position + 1, depth + 1, filled)?;
            copied_up_to = placeholder.end();
        }
        filled.push_str(&text[copied_up_to..]);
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
