//! `format = "toml"`: tables become objects, and dates and times become text, as they are written.

use std::ops::Range;

use toml_edit::{Item, TableLike};

use crate::document::decimal_literal;
use crate::exact::{Number, Value};
use crate::files::Lines;
use crate::{Document, ErrorCode, Problem};

/// Parses `text` into a document that knows the line of each value.
pub(super) fn read(text: &str) -> Result<Document, Problem> {
    crate::toml_size::refuse_too_much(text)
        .map_err(|reason| ErrorCode::LimitExceeded.because(reason))?;

    // The root is the first value, and is on line 1.
    let mut reader = Reader { text, line_index: Lines::of(text), lines: vec![1] };
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let line = reader.line_index.at(error.span().map_or(0, |span| span.start));
        ErrorCode::SyntaxError.because(error.message()).on_line(line)
    })?;
    let value = reader.members(document.as_table())?;
    super::refuse_too_many_values(reader.lines.len())?;
    Ok(Document::with_lines(value, reader.lines))
}

/// Converts TOML to values, in the order in which a [`Document`] numbers them.
struct Reader<'a> {
    text: &'a str,
    line_index: Lines,
    /// The line of each value so far.
    lines: Vec<u32>,
}

impl Reader<'_> {
    /// Records and returns the line of the next value, which has this `span` in the text. The table
    /// `a` that `[a.b]` only implies has no span, and gets the line of the value before it.
    fn begin(&mut self, span: Option<Range<usize>>) -> u32 {
        let line = match span {
            Some(span) => self.line_index.at(span.start),
            None => self.lines.last().copied().unwrap_or(1),
        };
        self.lines.push(line);
        line
    }

    /// Converts a table whose own line has been recorded already.
    fn members(&mut self, table: &dyn TableLike) -> Result<Value, Problem> {
        let mut members = Vec::new();
        for (name, item) in table.iter() {
            let span = item.span().or_else(|| table.key(name)?.span());
            let value = match item {
                Item::None => continue,
                Item::Value(value) => self.value(value)?,
                Item::Table(table) => self.table(table, span)?,
                Item::ArrayOfTables(tables) => {
                    self.begin(span);
                    tables
                        .iter()
                        .map(|table| self.table(table, table.span()))
                        .collect::<Result<_, _>>()?
                }
            };
            members.push((name, value));
        }
        Ok(Value::object(members))
    }

    fn table(
        &mut self,
        table: &dyn TableLike,
        span: Option<Range<usize>>,
    ) -> Result<Value, Problem> {
        self.begin(span);
        self.members(table)
    }

    fn value(&mut self, value: &toml_edit::Value) -> Result<Value, Problem> {
        let line = self.begin(value.span());
        let written = value.span().and_then(|span| self.text.get(span)).unwrap_or_default();
        Ok(match value {
            toml_edit::Value::String(text) => text.value().as_str().into(),
            toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
            toml_edit::Value::Integer(integer) => Number::from(i128::from(*integer.value())).into(),
            toml_edit::Value::Datetime(_) => written.into(),
            toml_edit::Value::Float(_) => {
                float(written).map_err(|problem| problem.on_line(line))?
            }
            toml_edit::Value::Array(items) => {
                items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?
            }
            toml_edit::Value::InlineTable(table) => self.members(table)?,
        })
    }
}

/// The number that a float is `written` as, with all of its digits. Fails for `inf` and `nan`.
fn float(written: &str) -> Result<Value, Problem> {
    let number =
        decimal_literal(&written.replace('_', "")).and_then(|literal| literal.parse().ok());
    number.ok_or_else(|| {
        ErrorCode::SyntaxError
            .because(format!("JSON cannot hold {written}; quote it to pass it as text"))
    })
}
