//! Writes a report as JSON, with its cases last and one to a line.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};

use conformkit_suite::Pointer;

use crate::Value;
use crate::types::report::{Case, Root};

/// What stands before each case of a report.
pub(super) const CASE_INDENT: &str = "\n    ";
const BUFFER_BYTES: usize = 1 << 16;

/// Writes all of `report` but its `cases`, and then the cases that `write_cases` writes.
pub(super) fn write_report(
    report: &Root,
    out: &mut dyn Write,
    write_cases: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut head = Value::from_serialize(report)?;
    Pointer::of(["cases"]).remove(&mut head);
    let head = format!("{head:#}");
    let unclosed_head = head.trim_end_matches('}').trim_end();

    write!(out, "{unclosed_head},\n  \"cases\": [")?;
    write_cases(out)?;
    out.write_all(b"\n  ]\n}\n")
}

/// Writes the report of a run that is going on. The summary comes first in the report and is known
/// last, so the cases wait in a temporary file.
pub struct ReportWriter {
    spool: BufWriter<File>,
    has_cases: bool,
}

impl ReportWriter {
    pub fn new() -> io::Result<Self> {
        let spool = BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile()?);
        Ok(Self { spool, has_cases: false })
    }

    /// Adds the next case.
    pub fn add(&mut self, case: &Case) -> io::Result<()> {
        if self.has_cases {
            self.spool.write_all(b",")?;
        }
        self.has_cases = true;

        self.spool.write_all(CASE_INDENT.as_bytes())?;
        Ok(serde_json::to_writer(&mut self.spool, case)?)
    }

    /// Writes `report` with the cases that were added, in place of its own.
    pub fn write(&mut self, report: &Root, out: &mut dyn Write) -> io::Result<()> {
        self.spool.rewind()?;
        let mut cases = BufReader::with_capacity(BUFFER_BYTES, self.spool.get_mut());
        write_report(report, out, |out| io::copy(&mut cases, out).map(drop))
    }
}
