//! `format = "toml"`: tables are objects, and dates and times are text as it is written.

use std::ops::Range;

use toml_edit::{Item, TableLike};

use crate::document::decimal_literal;
use crate::exact::{Number, Value};
use crate::files::Lines;
use crate::{Document, ErrorCode, Problem};

pub(super) fn read(text: &str) -> Result<Document, Problem> {
    crate::toml_size::refuse_too_much(text)
        .map_err(|reason| ErrorCode::LimitExceeded.because(reason))?;
    let mut reader = Reader { text, breaks: Lines::of(text), lines: vec![1] };
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let line = reader.breaks.at(error.span().map_or(0, |span| span.start));
        ErrorCode::SyntaxError.because(error.message()).on_line(line)
    })?;
    let value = reader.members(document.as_table())?;
    super::refuse_too_many(reader.lines.len())?;
    Ok(Document::with_lines(value, reader.lines))
}

struct Reader<'a> {
    text: &'a str,
    breaks: Lines,
    /// Of each value so far.
    lines: Vec<u32>,
}

impl Reader<'_> {
    /// Notes that a value begins. A table that only a longer name implies has no place of its own.
    fn begin(&mut self, span: Option<Range<usize>>) -> u32 {
        let line = span.map(|span| self.breaks.at(span.start));
        self.lines.push(line.or(self.lines.last().copied()).unwrap_or(1));
        self.lines[self.lines.len() - 1]
    }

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
                    tables.iter().map(|it| self.table(it, it.span())).collect::<Result<_, _>>()?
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
            toml_edit::Value::Integer(whole) => Number::from(i128::from(*whole.value())).into(),
            toml_edit::Value::Datetime(_) => written.into(),
            toml_edit::Value::Float(_) => {
                let number =
                    decimal_literal(&written.replace('_', "")).and_then(|it| it.parse().ok());
                let message = || format!("JSON cannot hold {written}; quote it to pass it as text");
                number.ok_or_else(|| ErrorCode::SyntaxError.because(message()).on_line(line))?
            }
            toml_edit::Value::Array(items) => {
                items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?
            }
            toml_edit::Value::InlineTable(table) => self.members(table)?,
        })
    }
}
