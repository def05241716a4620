//! Makes wants from one Gherkin `Then` step. The config's assertions have holes, such as `{0}` or
//! `{table}`, which are filled with the parts of the step. Each part must be used by some
//! assertion.

use std::sync::Arc;

use super::{Want, wanted};
use crate::config::{Assertion, Check, StepPart};
use crate::exact::{Map, Value};
use crate::fates::Claim;
use crate::{Held, Pointer, sample};

/// A `Then` step, with the parts of it that have been used so far.
pub(super) struct ThenStep<'a> {
    /// The arguments that are written in the step's text.
    captures: &'a [Value],
    /// The fixed arguments that the vocabulary adds after those.
    literals: &'a [Value],
    /// The rows of the step's table, with its header. There are none if it has no table.
    table: &'a [Value],
    doc_string: Option<&'a Value>,
    used: Vec<StepPart>,
}

impl<'a> ThenStep<'a> {
    pub(super) fn new(step: &'a Value) -> Self {
        let list = |name: &str| step.get(name).map_or(&[][..], Value::one_or_many);
        Self {
            captures: list("args"),
            literals: list("literals"),
            table: list("table"),
            doc_string: step.get("text"),
            used: Vec::new(),
        }
    }

    /// Fills the holes of `assertion` from this step. Fails with the reason if that gives no usable
    /// want.
    pub(super) fn want(&mut self, assertion: &Assertion) -> Result<Want, String> {
        let mut tokens = Vec::new();
        for token in assertion.check.got.tokens() {
            tokens.push(self.fill_holes(&token.as_str().into())?.to_text().into_owned());
        }
        let check = Check { got: Pointer::of(tokens), ..assertion.check.clone() };
        let want =
            Want { check: Arc::new(check), value: Held::Own(self.fill_holes(&assertion.want)?) };
        wanted::refuse_uncomparable(&want).map_err(|reason| format!("wants what {reason}"))?;

        // If no hole changed the value, the assertion is empty for every step, so the config is at
        // fault.
        if want.is_vacuous() && *want.value == assertion.want {
            return Err(format!(
                "wants {}, which by its rule any answer satisfies",
                assertion.want
            ));
        }
        Ok(want)
    }

    /// A copy of `template` in which each string that is a hole is replaced by that part of the
    /// step.
    fn fill_holes(&mut self, template: &Value) -> Result<Value, String> {
        match template {
            Value::String(text) => match StepPart::of_hole(text)? {
                Some((part, conversion)) => Ok(conversion.apply(&self.use_part(part)?)),
                None => Ok(template.clone()),
            },
            Value::Array(items) => items.iter().map(|item| self.fill_holes(item)).collect(),
            Value::Object(members) => {
                let mut filled = Map::default();
                for (name, member) in members {
                    filled.insert(name.clone(), self.fill_holes(member)?);
                }
                Ok(Value::Object(filled))
            }
            scalar => Ok(scalar.clone()),
        }
    }

    /// The value of a `part` of the step, which now counts as used. Fails if the step lacks it.
    fn use_part(&mut self, part: StepPart) -> Result<Value, String> {
        self.used.push(part);
        let header_and_rows =
            || self.table.split_first().ok_or("wants a table, and the step has none");
        match part {
            StepPart::Argument(index) => {
                let argument = self.captures.iter().chain(self.literals).nth(index);
                argument.cloned().ok_or_else(|| format!("has no argument {{{index}}}"))
            }
            StepPart::Text => {
                Ok(self.doc_string.ok_or("wants a doc string, and the step has none")?.clone())
            }
            StepPart::Table => {
                header_and_rows()?;
                Ok(Value::Array(self.table.to_vec()))
            }
            StepPart::Header => {
                let (header, _) = header_and_rows()?;
                Ok(header.clone())
            }
            StepPart::Rows => {
                let (header, rows) = header_and_rows()?;
                rows.iter().map(|row| named_cells(header, row)).collect()
            }
        }
    }

    fn uses(&self, part: StepPart) -> bool {
        self.used.contains(&part)
    }

    /// Describes a part of the step that no assertion has used, if there is one.
    pub(super) fn first_unused_part(&self) -> Option<String> {
        let mut captures = self.captures.iter().enumerate();
        let uses_rows = self.uses(StepPart::Table) || self.uses(StepPart::Rows);
        let is_only_a_header = self.table.len() == 1 && self.uses(StepPart::Header);

        if let Some((index, value)) =
            captures.find(|(index, _)| !self.uses(StepPart::Argument(*index)))
        {
            let value = sample(value);
            Some(format!("its argument {{{index}}}, which is {value}; a hole is a whole string"))
        } else if !self.table.is_empty() && !uses_rows && !is_only_a_header {
            Some("the rows of its table; add one with want = \"{table}\" or \"{rows}\"".to_owned())
        } else if self.doc_string.is_some() && !self.uses(StepPart::Text) {
            Some("its doc string; add one with want = \"{text}\"".to_owned())
        } else {
            None
        }
    }

    /// The claim for each member of the step. This assumes that no part of it is unused.
    pub(super) fn claims(&self) -> Vec<(Pointer, Claim)> {
        let mut claims = Vec::new();
        for name in ["assert", "args", "text"] {
            claims.push((Pointer::of([name]), Claim::Assertion));
        }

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

/// A `row` as an object, whose members are named by the `header`.
fn named_cells(header: &Value, row: &Value) -> Result<Value, String> {
    let mut cells = Map::default();
    for (name, cell) in header.child_values().zip(row.child_values()) {
        if cells.insert(name.to_text().into_owned(), cell.clone()).is_some() {
            return Err(format!("wants rows by name, and its table has the column {name} twice"));
        }
    }
    Ok(Value::Object(cells))
}
