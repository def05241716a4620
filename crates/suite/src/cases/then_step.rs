//! Fills the holes of assertions from one `Then` step, and keeps track of the parts that they use.

use std::sync::Arc;

use super::{Want, wanted};
use crate::config::{Assertion, Check, StepPart};
use crate::exact::{Map, Value};
use crate::fates::Claim;
use crate::{Held, Pointer, sample};

/// A `Then` step, as `formats::gherkin` gives it.
pub(super) struct ThenStep<'a> {
    captures: &'a [Value],
    literals: &'a [Value],
    /// Its rows; none if it has no table.
    table: &'a [Value],
    text: Option<&'a Value>,
    used: Vec<StepPart>,
}

impl<'a> ThenStep<'a> {
    pub(super) fn new(step: &'a Value) -> Self {
        let list = |name: &str| step.get(name).map_or(&[][..], Value::one_or_many);
        Self {
            captures: list("args"),
            literals: list("literals"),
            table: list("table"),
            text: step.get("text"),
            used: Vec::new(),
        }
    }

    /// What `assertion` wants of this step, or else why it cannot be made of it.
    pub(super) fn want(&mut self, assertion: &Assertion) -> Result<Want, String> {
        let mut tokens = Vec::new();
        for token in assertion.check.got.tokens() {
            tokens.push(self.filled(&token.as_str().into())?.to_text().into_owned());
        }
        let check = Check { got: Pointer::of(tokens), ..assertion.check.clone() };
        let want = Want { check: Arc::new(check), value: Held::Own(self.filled(&assertion.want)?) };
        let is_sound = wanted::refuse_misshapen(&want).and(wanted::refuse_misspelt_parts(&want));
        is_sound.map_err(|reason| format!("wants what {reason}"))?;

        // No other step could make this assertion say more, so the mistake is in the config.
        if want.is_vacuous() && *want.value == assertion.want {
            return Err(format!(
                "wants {}, which by its rule any answer satisfies",
                assertion.want
            ));
        }
        Ok(want)
    }

    /// `template`, with each string in it that is a hole filled.
    fn filled(&mut self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(text) => match StepPart::of_hole(text)? {
                Some((part, conversion)) => Ok(conversion.apply(&self.part(part)?)),
                None => Ok(template.clone()),
            },
            Value::Array(items) => items.iter().map(|item| self.filled(item)).collect(),
            Value::Object(members) => {
                let mut filled = Map::default();
                for (name, member) in members {
                    filled.insert(name.clone(), self.filled(member)?);
                }
                Ok(Value::Object(filled))
            }
            other => Ok(other.clone()),
        }
    }

    fn part(&mut self, part: StepPart) -> Result<Value, String> {
        self.used.push(part);
        let table = || self.table.split_first().ok_or("wants a table, and the step has none");
        match part {
            StepPart::Argument(index) => {
                let argument = self.captures.iter().chain(self.literals).nth(index);
                argument.cloned().ok_or_else(|| format!("has no argument {{{index}}}"))
            }
            StepPart::Text => {
                Ok(self.text.ok_or("wants a doc string, and the step has none")?.clone())
            }
            StepPart::Table => Ok(table().map(|_| Value::Array(self.table.to_vec()))?),
            StepPart::Header => Ok(table()?.0.clone()),
            StepPart::Rows => {
                let (header, rows) = table()?;
                rows.iter().map(|row| named_cells(header, row)).collect()
            }
        }
    }

    fn uses(&self, part: StepPart) -> bool {
        self.used.contains(&part)
    }

    /// A part of the step that nothing would check, in words.
    pub(super) fn first_unused(&self) -> Option<String> {
        let mut captures = self.captures.iter().enumerate();
        let uses_rows = self.uses(StepPart::Table) || self.uses(StepPart::Rows);
        let is_only_a_header = self.table.len() == 1 && self.uses(StepPart::Header);

        if let Some((index, value)) = captures.find(|(at, _)| !self.uses(StepPart::Argument(*at))) {
            let value = sample(value);
            Some(format!("its argument {{{index}}}, which is {value}; a hole is a whole string"))
        } else if !self.table.is_empty() && !uses_rows && !is_only_a_header {
            Some("the rows of its table; add one with want = \"{table}\" or \"{rows}\"".to_owned())
        } else if self.text.is_some() && !self.uses(StepPart::Text) {
            Some("its doc string; add one with want = \"{text}\"".to_owned())
        } else {
            None
        }
    }

    /// The use of each part of the step, once none is unused.
    pub(super) fn claims(&self) -> Vec<(Pointer, Claim)> {
        let compared =
            ["assert", "args", "text"].map(|name| (Pointer::of([name]), Claim::Assertion));
        let mut claims = compared.to_vec();

        // With no row below it, a header names nothing that `{rows}` would compare.
        let is_table_compared =
            self.table.len() > 1 || self.uses(StepPart::Table) || self.uses(StepPart::Header);
        if is_table_compared {
            claims.push((Pointer::of(["table"]), Claim::Assertion));
        }

        // A literal is the vocabulary's, and no part of the scenario, so it need not be used.
        for position in 0..self.literals.len() {
            let is_used = self.uses(StepPart::Argument(self.captures.len() + position));
            let claim = if is_used { Claim::Assertion } else { Claim::Default };
            claims.push((Pointer::of(["literals", &position.to_string()]), claim));
        }
        claims
    }
}

fn named_cells(header: &Value, row: &Value) -> Result<Value, String> {
    let mut cells = Map::default();
    for (name, cell) in header.child_values().zip(row.child_values()) {
        if cells.insert(name.to_text().into_owned(), cell.clone()).is_some() {
            return Err(format!("wants rows by name, and its table has the column {name} twice"));
        }
    }
    Ok(Value::Object(cells))
}
