//! `format = "csv"`: a list of rows. Each is an object with the names of the first, or else a list.

use std::collections::HashSet;

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

use super::{Contents, Items};
use crate::config::Columns;
use crate::exact::Value;
use crate::files::Lines;
use crate::{ErrorCode, Problem, counted};

pub(super) fn read(text: &str, columns: Columns) -> Result<Contents, Problem> {
    // One row is held whole before its cells could be counted.
    let outside_quotes = text.split('"').step_by(2);
    super::refuse_too_many(
        outside_quotes.map(|part| part.matches(char::from(columns.delimiter)).count()).sum(),
    )?;
    let mut reader = ReaderBuilder::new()
        .delimiter(columns.delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (lines, well_quoted) = (Lines::of(text), well_quoted_row(columns.delimiter));
    let (mut items, mut header, mut row) = (Items::default(), None, StringRecord::new());
    let mut end = 0;
    while !items.is_hopeless()
        && reader.read_record(&mut row).map_err(|error| ErrorCode::SyntaxError.because(error))?
    {
        let start = std::mem::replace(&mut end, reader.position().byte() as usize);
        let written = text.get(start..end).unwrap_or_default().trim_start_matches(['\r', '\n']);
        let line = lines.at(end - written.len());
        let broken = |message: String| ErrorCode::SyntaxError.because(message).on_line(line);
        // The reader would let a quote that is never closed swallow the rows after it.
        if written.contains('"') && !well_quoted.is_match(written) {
            return Err(broken(
                "a quoted cell is not closed, or has a `\"` that is not doubled".into(),
            ));
        }
        match &header {
            Some(names)
                if StringRecord::len(names) > 1
                    && written.trim_matches([' ', '\r', '\n']).is_empty() => {}
            _ if row.len() > 1
                && !written.contains('"')
                && row.iter().all(|cell| cell.trim().is_empty()) =>
            {
                let message = "the row has only empty cells; delete it or, if it is a case, write its first cell as \"\"";
                items.lost.push(broken(message.to_owned()));
            }
            _ if !columns.has_header => items.push(row.iter().collect(), line)?,
            None => header = Some(names(&row, columns).map_err(|problem| problem.on_line(line))?),
            Some(names) if names.len() == row.len() => {
                items.push(Value::object(names.iter().zip(row.iter().map(Value::from))), line)?;
            }
            Some(names) => items.lost.push(broken(format!(
                "the row has {}, and the first row has {}",
                counted(row.len(), "cell"),
                names.len()
            ))),
        }
    }
    Ok(items.into_contents(text))
}

fn well_quoted_row(delimiter: u8) -> Regex {
    let delimiter = format!(r"\x{delimiter:02x}");
    let cell = format!(r#"(?:"(?:[^"]|"")*"|[^"{delimiter}][^{delimiter}]*|)"#);
    Regex::new(&format!(r"^{cell}(?:{delimiter}{cell})*[\r\n]*$")).expect("the pattern is valid")
}

fn names(row: &StringRecord, columns: Columns) -> Result<StringRecord, Problem> {
    let mut seen = HashSet::new();
    if let Some(name) = row.iter().find(|name| !seen.insert(*name)) {
        return Err(ErrorCode::DuplicateKey.because(match name {
            "" => {
                "several columns have no name; name them or, if they are empty, delete them".into()
            }
            _ => format!("the column {name:?} appears twice"),
        }));
    } else if row[0].starts_with("sep=") {
        let message = "a line that names the separator is no part of CSV; delete it";
        return Err(ErrorCode::SyntaxError.because(message));
    }
    let other =
        [';', '\t', ','].into_iter().find(|other| row.len() == 1 && row[0].contains(*other));
    match other {
        Some(other) => Err(ErrorCode::SyntaxError.because(format!(
            "the cells have {other:?} between them, and not {:?}; say so with `format = \"csv\"` and `delimiter`",
            char::from(columns.delimiter)
        ))),
        None => Ok(row.clone()),
    }
}
