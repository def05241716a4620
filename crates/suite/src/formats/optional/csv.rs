//! `format = "csv"`: a list of rows. Each is an object with the names of the first, or else a list.

use std::collections::HashSet;

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

use crate::config::DataOptions;
use crate::exact::Value;
use crate::files::Lines;
use crate::formats::{Contents, Items};
use crate::{ErrorCode, Problem, counted, sample};

/// One row as it is written.
struct Row {
    cells: StringRecord,
    line: u32,
    has_quotes: bool,
}

impl Row {
    fn error(&self, message: impl std::fmt::Display) -> Problem {
        ErrorCode::SyntaxError.because(message).on_line(self.line)
    }

    /// How many cells it has up to the last one with something in it.
    fn filled_width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| is_blank(cell)).count()
    }

    /// Whether nothing but white space and delimiters is written on its line.
    fn is_blank(&self) -> bool {
        !self.has_quotes && self.filled_width() == 0
    }
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// The line breaks inside a quoted cell are data, so `text` is as it was saved.
pub(super) fn read(text: &str, options: &DataOptions) -> Result<Contents, Problem> {
    let mut rows = rows(text, options.delimiter)?;
    // Line ends that are no data must not change the digest.
    let has_cr = rows.iter().any(|row| row.cells.as_slice().contains('\r'));
    let source = if has_cr { text.to_owned() } else { text.replace("\r\n", "\n") };

    let header = (options.positions == 0 && !rows.is_empty()).then(|| rows.remove(0));
    if header.as_ref().is_some_and(|header| header.cells.len() > 1) {
        // A line of spaces could be a row only in a table of one column.
        rows.retain(|row| row.cells.len() > 1 || !row.is_blank());
    }
    let columns = header.as_ref().map(|header| columns(header, &rows, options)).transpose()?;
    let width = rows.iter().map(Row::filled_width).max().unwrap_or(0).max(options.positions);

    let mut items = Items::default();
    for row in &rows {
        if items.is_hopeless() {
            break;
        }
        match (&header, &columns) {
            _ if row.cells.len() > 1 && row.is_blank() => items.lost.push(row.error(
                "the row has only empty cells; delete it or, if it is a case, write its first cell as \"\"",
            )),
            (Some(header), _) if header.cells.len() != row.cells.len() => {
                items.lost.push(other_width(header, row, options));
            }
            (_, Some(columns)) => {
                let cell = |(position, name): &(usize, &str)| (name.to_string(), row.cells[*position].into());
                items.push(Value::object(columns.iter().map(cell)), row.line)?;
            }
            // Past the `positions`, a column that is empty throughout is left by trailing delimiters.
            (_, None) => items.push(row.cells.iter().take(width).collect(), row.line)?,
        }
    }
    Ok(items.into_contents(&source))
}

fn rows(text: &str, delimiter: u8) -> Result<Vec<Row>, Problem> {
    // All rows are held, so their cells are counted first.
    let outside_quotes = text.split('"').step_by(2);
    let ends_of_cells = [char::from(delimiter), '\n'];
    crate::formats::refuse_too_many(
        outside_quotes.map(|part| part.matches(ends_of_cells).count()).sum(),
    )?;

    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let lines = Lines::of(text);
    let well_quoted = well_quoted_row(delimiter);

    let mut rows = Vec::new();
    let mut cells = StringRecord::new();
    let mut end = 0;
    while reader.read_record(&mut cells).map_err(|error| ErrorCode::SyntaxError.because(error))? {
        let start = std::mem::replace(&mut end, reader.position().byte() as usize);
        let written = text.get(start..end).unwrap_or_default().trim_start_matches(['\r', '\n']);
        let row = Row {
            cells: cells.iter().collect(),
            line: lines.at(end - written.len()),
            has_quotes: written.contains('"'),
        };
        // The reader would let a quote that is never closed swallow the rows after it.
        if row.has_quotes && !well_quoted.is_match(written) {
            return Err(row.error("a quoted cell is not closed, or has a `\"` that is not doubled"));
        }
        rows.push(row);
        crate::formats::refuse_too_many(rows.len())?;
    }
    Ok(rows)
}

fn well_quoted_row(delimiter: u8) -> Regex {
    let delimiter = format!(r"\x{delimiter:02x}");
    let cell = format!(r#"(?:"(?:[^"]|"")*"|[^"{delimiter}][^{delimiter}]*|)"#);
    Regex::new(&format!(r"^{cell}(?:{delimiter}{cell})*[\r\n]*$")).expect("the pattern is valid")
}

/// The position and the name of each column. One with neither a name nor a value is left out, as
/// spreadsheets add those.
fn columns<'a>(
    header: &'a Row,
    rows: &[Row],
    options: &DataOptions,
) -> Result<Vec<(usize, &'a str)>, Problem> {
    refuse_false_header(header, rows, options)?;

    let mut has_values = vec![false; header.cells.len()];
    for row in rows {
        for (is_filled, cell) in has_values.iter_mut().zip(&row.cells) {
            *is_filled |= !is_blank(cell);
        }
    }
    let numbered = header.cells.iter().enumerate();
    let columns: Vec<(usize, &str)> =
        numbered.filter(|(position, name)| !is_blank(name) || has_values[*position]).collect();

    let mut seen = HashSet::new();
    let message = match columns.iter().find(|(_, name)| !seen.insert(*name)) {
        None => return Ok(columns),
        Some((_, "")) => {
            "several columns have values and no name; name them in the first row".into()
        }
        Some((_, name)) => format!("the column {name:?} appears twice"),
    };
    Err(ErrorCode::DuplicateKey.because(message).on_line(header.line))
}

/// Fails if the first row is something else than the names of the columns.
fn refuse_false_header(header: &Row, rows: &[Row], options: &DataOptions) -> Result<(), Problem> {
    let first_cell = &header.cells[0];
    let delimiter = char::from(options.delimiter);
    let mut other_delimiters = [';', '\t', ','].into_iter().filter(|other| *other != delimiter);
    let is_narrow = |row: &Row| row.filled_width() <= header.filled_width();
    // A title is one cell above a wider table, or else it is narrower than every row below it.
    let is_a_title = match header.filled_width() {
        0 | 1 => !rows.iter().take(5).all(is_narrow),
        _ => {
            !rows.is_empty()
                && !rows.iter().any(is_narrow)
                && header.cells.len() < rows[0].cells.len()
        }
    };
    let may_have = |other: &char| first_cell.contains(*other) && header.cells.len() == 1;

    let message = if first_cell.starts_with("sep=") {
        "a line that names the separator is no part of CSV; delete it".to_owned()
    } else if let Some(other) = other_delimiters.find(may_have) {
        format!(
            "the cells have {other:?} between them, and not {delimiter:?}; say so with `format = \"csv\"` and `delimiter = {:?}`",
            other.to_string()
        )
    } else if header.is_blank() {
        "the first row is empty, and must name the columns; delete it".to_owned()
    } else if is_a_title {
        format!(
            "the first row, which starts with {}, names fewer columns than the rows below have\n\
             if it is a title row, delete it; otherwise name each column in it",
            sample(&first_cell.into())
        )
    } else {
        return Ok(());
    };
    Err(header.error(message))
}

/// A cell too many or too few may have moved the others, so none of them can be trusted.
fn other_width(header: &Row, row: &Row, options: &DataOptions) -> Problem {
    let mut message = format!(
        "the row has {}, and the first row has {}",
        counted(row.cells.len(), "cell"),
        header.cells.len()
    );
    let is_longer = row.cells.len() > header.cells.len();
    let (longer, shorter) = if is_longer { (row, header) } else { (header, row) };
    if longer.filled_width() <= shorter.cells.len() {
        let which = if is_longer { "this" } else { "the first" };
        let delimiter = char::from(options.delimiter);
        message += &format!("; is the trailing {delimiter:?} of {which} row a slip?");
    }
    row.error(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows as JSON, or else the first message.
    fn outcome(text: &str, positions: usize) -> String {
        match read(text, &DataOptions { positions, ..DataOptions::default() }) {
            Ok(contents) if contents.lost.is_empty() => contents.document.value.to_string(),
            Ok(contents) => contents.lost.0[0].message.clone(),
            Err(problem) => problem.message,
        }
    }

    #[test]
    fn a_quoted_cell_keeps_its_line_breaks() {
        assert_eq!(outcome("a,b\r\n\"x\r\ny\",\"x\ny\"\r\n", 0), r#"[{"a":"x\r\ny","b":"x\ny"}]"#);
        let digest = |text: &str| read(text, &DataOptions::default()).unwrap().digest;
        assert_eq!(digest("a\r\n\"x\ny\"\r\n"), digest("a\n\"x\ny\"\n"));
        assert_ne!(digest("a\r\n\"x\r\ny\"\r\n"), digest("a\n\"x\ny\"\n"));
    }

    #[test]
    fn a_column_of_nothing_is_left_out() {
        assert_eq!(outcome(",a,b,,\n,1,,,\n", 0), r#"[{"a":"1","b":""}]"#);
        assert_eq!(outcome("1,,\n2,,\n", 2), r#"[["1",""],["2",""]]"#);
        assert_eq!(outcome("a,b,\n1,2,3\n", 0), r#"[{"a":"1","b":"2","":"3"}]"#);
    }

    #[test]
    fn a_message_names_the_cause() {
        for (text, cause) in [
            ("Cases\na,b\n1,2\n", "title row"),
            ("Cases,\n,\na,b\n1,2\n", "title row"),
            ("Cases, v2\na,b,c\n1,2,3\n", "title row"),
            ("a;b\n1,5;2\n", "`delimiter = \";\"`"),
            ("a,b\n1,2,\n", "trailing ',' of this row"),
            ("a,b,\n1,2\n", "trailing ',' of the first row"),
            (",\na,b\n1,2\n", "first row is empty"),
        ] {
            assert!(outcome(text, 0).contains(cause), "{text}: {}", outcome(text, 0));
        }
    }
}
