//! `format = "csv"`: a list of rows.
//!
//! The first row is a header, and each other row becomes an object with its names. If the table
//! names the columns with `positions`, there is no header, and each row becomes a list.

use std::collections::HashSet;

use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

use crate::config::DataOptions;
use crate::exact::Value;
use crate::files::Lines;
use crate::formats::{Contents, ListBuilder, refuse_too_many_values};
use crate::{ErrorCode, Problem, counted, sample};

/// How many rows below a first row of one cell are looked at, to see whether that row is a title.
const ROWS_SAMPLED_FOR_TITLE: usize = 5;

/// A column of a file that has a header.
struct Column<'a> {
    position: usize,
    name: &'a str,
}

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

    /// How many cells the row has, up to the last one with something in it.
    fn filled_width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| is_blank(cell)).count()
    }

    /// Whether nothing but white space and delimiters is written on the row's line.
    fn is_blank(&self) -> bool {
        !self.has_quotes && self.filled_width() == 0
    }
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// Parses `text`, which must have its line ends as they were saved, since those in a cell are data.
pub(super) fn read(text: &str, options: &DataOptions) -> Result<Contents, Problem> {
    let mut rows = parse_rows(text, options.delimiter)?;
    // Line ends that are not data must not change the digest.
    let has_cr_in_a_cell = rows.iter().any(|row| row.cells.as_slice().contains('\r'));
    let source = if has_cr_in_a_cell { text.to_owned() } else { text.replace("\r\n", "\n") };

    let list = if options.positions == 0 && !rows.is_empty() {
        let header = rows.remove(0);
        rows_as_objects(&header, rows, options)?
    } else {
        rows_as_lists(&rows, options)?
    };
    Ok(list.into_contents(&source))
}

/// Makes an object of each of the `rows`, with the names in `header`.
fn rows_as_objects(
    header: &Row,
    mut rows: Vec<Row>,
    options: &DataOptions,
) -> Result<ListBuilder, Problem> {
    if header.cells.len() > 1 {
        // A line of spaces could be a row only in a table of one column.
        rows.retain(|row| row.cells.len() > 1 || !row.is_blank());
    }
    refuse_false_header(header, &rows, options)?;
    let columns = columns(header, &rows)?;

    convert_rows(&rows, |row| {
        if row.cells.len() != header.cells.len() {
            return Err(wrong_width(header, row, options));
        }
        let member =
            |column: &Column<'_>| (column.name.to_owned(), row.cells[column.position].into());
        Ok(Value::object(columns.iter().map(member)))
    })
}

/// Makes a list of each of the `rows`.
fn rows_as_lists(rows: &[Row], options: &DataOptions) -> Result<ListBuilder, Problem> {
    // Past the named positions, columns that are empty throughout come from trailing delimiters.
    let width = rows.iter().map(Row::filled_width).max().unwrap_or(0).max(options.positions);
    convert_rows(rows, |row| Ok(row.cells.iter().take(width).collect()))
}

/// Makes an item of each row with `convert`. A row is lost if that fails, or if its cells are all
/// empty.
fn convert_rows(
    rows: &[Row],
    convert: impl Fn(&Row) -> Result<Value, Problem>,
) -> Result<ListBuilder, Problem> {
    let mut list = ListBuilder::default();
    for row in rows {
        if list.has_lost_too_many() {
            break;
        }
        if row.cells.len() > 1 && row.is_blank() {
            let message = "the row has only empty cells; delete it or, if it is a case, write its first cell as \"\"";
            list.lost.push(row.error(message));
            continue;
        }
        match convert(row) {
            Ok(item) => list.push(item, row.line)?,
            Err(problem) => list.lost.push(problem),
        }
    }
    Ok(list)
}

/// Splits `text` into rows and cells.
fn parse_rows(text: &str, delimiter: u8) -> Result<Vec<Row>, Problem> {
    // All rows are held in memory, so their cells are counted first.
    let outside_quotes = text.split('"').step_by(2);
    let ends_of_cells = [char::from(delimiter), '\n'];
    refuse_too_many_values(outside_quotes.map(|part| part.matches(ends_of_cells).count()).sum())?;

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
        let start = end;
        end = reader.position().byte() as usize;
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
        refuse_too_many_values(rows.len())?;
    }
    Ok(rows)
}

/// Matches a row in which each quoted cell is closed, and has its inner quotes doubled.
fn well_quoted_row(delimiter: u8) -> Regex {
    let delimiter = format!(r"\x{delimiter:02x}");
    let cell = format!(r#"(?:"(?:[^"]|"")*"|[^"{delimiter}][^{delimiter}]*|)"#);
    Regex::new(&format!(r"^{cell}(?:{delimiter}{cell})*[\r\n]*$")).expect("the pattern is valid")
}

/// The columns that `header` names. One with neither a name nor a value is left out, as
/// spreadsheets add those. Fails if two columns have the same name.
fn columns<'a>(header: &'a Row, rows: &[Row]) -> Result<Vec<Column<'a>>, Problem> {
    let mut has_values = vec![false; header.cells.len()];
    for row in rows {
        for (is_filled, cell) in has_values.iter_mut().zip(&row.cells) {
            *is_filled |= !is_blank(cell);
        }
    }
    let columns: Vec<Column<'_>> = header
        .cells
        .iter()
        .enumerate()
        .map(|(position, name)| Column { position, name })
        .filter(|column| !is_blank(column.name) || has_values[column.position])
        .collect();

    let mut seen = HashSet::new();
    let repeated_name = columns.iter().map(|column| column.name).find(|name| !seen.insert(*name));
    let message = match repeated_name {
        None => return Ok(columns),
        Some("") => "several columns have values and no name; name them in the first row".into(),
        Some(name) => format!("the column {name:?} appears twice"),
    };
    Err(ErrorCode::DuplicateKey.because(message).on_line(header.line))
}

/// Fails if the first row is something other than the names of the columns.
fn refuse_false_header(header: &Row, rows: &[Row], options: &DataOptions) -> Result<(), Problem> {
    let first_cell = &header.cells[0];
    let delimiter = char::from(options.delimiter);
    let is_real_delimiter = |candidate: &char| {
        *candidate != delimiter && header.cells.len() == 1 && first_cell.contains(*candidate)
    };

    let message = if first_cell.starts_with("sep=") {
        "a line that names the separator is no part of CSV; delete it".to_owned()
    } else if let Some(real) = [';', '\t', ','].into_iter().find(is_real_delimiter) {
        format!(
            "the cells have {real:?} between them, and not {delimiter:?}; say so with `format = \"csv\"` and `delimiter = {:?}`",
            real.to_string()
        )
    } else if header.is_blank() {
        "the first row is empty, and must name the columns; delete it".to_owned()
    } else if is_a_title(header, rows) {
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

/// Whether the `first` row seems to be a title. A title is one cell above a wider table, or else it
/// is narrower than every one of the `rows` below it.
fn is_a_title(first: &Row, rows: &[Row]) -> bool {
    let is_wider = |row: &Row| row.filled_width() > first.filled_width();
    if first.filled_width() <= 1 {
        return rows.iter().take(ROWS_SAMPLED_FOR_TITLE).any(is_wider);
    }
    rows.first().is_some_and(|second| second.cells.len() > first.cells.len())
        && rows.iter().all(is_wider)
}

/// The problem with a row that is not as wide as the header. A cell too many or too few may have
/// shifted the others, so none of them can be trusted.
fn wrong_width(header: &Row, row: &Row, options: &DataOptions) -> Problem {
    let mut message = format!(
        "the row has {}, and the first row has {}",
        counted(row.cells.len(), "cell"),
        header.cells.len()
    );
    let is_longer = row.cells.len() > header.cells.len();
    let are_extra_cells_empty = if is_longer {
        row.filled_width() <= header.cells.len()
    } else {
        header.filled_width() <= row.cells.len()
    };
    if are_extra_cells_empty {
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
