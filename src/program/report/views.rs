//! Renders reports for people and for other tools.
//!
//! Each view is made from reports alone, and is written out as it is made. Text from a report is
//! always escaped, so that it cannot become markup.

mod badge;
mod junit;
mod markdown;

use std::io::{self, Write};

pub use badge::badge;
use conformkit_suite::visible;
pub use junit::junit;
pub use markdown::{markdown, markdown_text};

use super::stored::Stored;
use super::web;
use super::writer::{CASE_INDENT, write_report};
use crate::{ErrorCode, Value};

/// Writes one self-contained page. Several reports make a matrix.
pub fn html(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let suite = reports.first().and_then(|report| report.head.suite.as_ref());
    let suite_name = suite.map_or("Conformance", |suite| &suite.name);
    let error_titles =
        Value::object(ErrorCode::ALL.iter().map(|code| (code.to_string(), code.title().into())));

    web::REPORT.write(suite_name, out, |data| {
        write!(data, r#"{{"titles":{error_titles},"reports":["#)?;
        for (index, report) in reports.iter().enumerate() {
            data.write_all(comma_before(index).as_bytes())?;
            write_report(&report.head, data, |data| copy_cases(report, data))?;
        }
        data.write_all(b"]}")
    })
}

/// Writes the cases of `report` as they were read, without parsing them again.
fn copy_cases(report: &Stored, out: &mut dyn Write) -> io::Result<()> {
    for index in 0..report.count() {
        write!(out, "{}{}", comma_before(index), report.text_of(index))?;
    }
    Ok(())
}

/// Writes the first of `reports` as JSON, laid out as `run` writes it.
pub fn json(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let Some(report) = reports.first() else { return Ok(()) };
    write_report(&report.head, out, |out| {
        for (index, case) in report.cases().enumerate() {
            write!(out, "{}{CASE_INDENT}", comma_before(index))?;
            serde_json::to_writer(&mut *out, &case)?;
        }
        Ok(())
    })
}

/// What separates the item at `index` of a JSON list from the item before it.
fn comma_before(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}

/// Puts `text` on one line, with everything escaped that XML cannot hold or would take for markup.
fn xml_line(text: &str) -> String {
    let holdable = visible(text).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}");
    web::escaped(&holdable)
}
