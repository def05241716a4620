//! Reports for people and for other tools. Each view is made from reports alone, is written as it
//! is made, and shows the text in the reports as text.

mod badge;
mod junit;
mod markdown;

use std::io::{self, Write};

pub use badge::badge;
use conformkit_suite::visible;
pub use junit::junit;
pub use markdown::{markdown, plain as markdown_text};

use super::stored::Stored;
use super::{CASE_INDENT, web, write_report};
use crate::{ErrorCode, Value};

/// One page that needs nothing else. Several reports make a matrix.
pub fn html(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let suite = reports.first().and_then(|report| report.head.suite.as_ref());
    let name = suite.map_or("Conformance", |suite| &suite.name);
    let titles =
        Value::object(ErrorCode::ALL.iter().map(|code| (code.to_string(), code.title().into())));
    web::REPORT.write(name, out, |data| {
        write!(data, r#"{{"titles":{titles},"reports":["#)?;
        for (index, report) in reports.iter().enumerate() {
            data.write_all(if index == 0 { b"" } else { b"," })?;
            write_report(&report.head, data, |data| {
                (0..report.count()).try_for_each(|index| {
                    write!(data, "{}{}", if index == 0 { "" } else { "," }, report.text_of(index))
                })
            })?;
        }
        data.write_all(b"]}")
    })
}

/// The first of `reports` as JSON, in the form that `run` writes.
pub fn json(reports: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let Some(report) = reports.first() else { return Ok(()) };
    write_report(&report.head, out, |out| {
        for (index, case) in report.cases().enumerate() {
            write!(out, "{}{CASE_INDENT}", if index == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut *out, &case)?;
        }
        Ok(())
    })
}

/// Text on one line, with everything escaped that XML cannot hold or would take for markup.
fn xml_line(text: &str) -> String {
    let holdable = visible(text).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}");
    web::escaped(&holdable)
}
