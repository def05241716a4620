//! `loader = [COMMAND...]`: a program of the suite's own is started for a file, and prints it as JSON.

use std::path::Path;
use std::process::Stdio;

use super::Contents;
use crate::config::Command;
use crate::exact::{Number, Value};
use crate::{Document, ErrorCode, Problem};

/// The member by which an object says on which line of the file it begins.
pub(super) const LINE: &str = "$line";

pub(super) fn failed(command: &Command, reason: impl std::fmt::Display) -> Problem {
    failed_program(command.program(), reason)
}

pub(super) fn failed_program(program: &str, reason: impl std::fmt::Display) -> Problem {
    ErrorCode::CommandFailed.because(format!("the loader `{program}` {reason}"))
}

pub(super) fn read_once(command: &Command, path: &str) -> Result<Contents, Problem> {
    let output = (command.to_process().arg(Path::new(".").join(path)).stdin(Stdio::null()))
        .output()
        .map_err(|error| failed(command, format!("cannot start: {error}")))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(failed(command, format!("ended with {}\n{stderr}", output.status)));
    }
    contents(output.stdout).map_err(|reason| failed(command, reason))
}

pub(super) fn contents(printed: Vec<u8>) -> Result<Contents, String> {
    let text = String::from_utf8(printed).map_err(|_| "printed text that is not UTF-8")?;
    let Document { value, has_repeats, .. } = Document::parse_fixture(&text, false)
        .map_err(|problem| format!("did not print JSON: {}", problem.message))?;
    let mut document = with_stated_lines(value)?;
    document.has_repeats = has_repeats;
    let source = document.value.to_string();
    Ok(Contents::whole(document, source))
}

/// A document of `value`, whose objects may say in [`LINE`] where they begin.
pub(super) fn with_stated_lines(mut value: Value) -> Result<Document, String> {
    let mut lines = Vec::new();
    take_lines(&mut value, 1, &mut lines)?;
    Ok(Document::with_lines(value, lines))
}

/// Gives `lines` one for each value. An object's own line holds for all that is in it.
fn take_lines(value: &mut Value, mut line: u32, lines: &mut Vec<u32>) -> Result<(), String> {
    if let Value::Object(members) = value
        && let Some(stated) = members.shift_remove(LINE)
    {
        let number = stated.as_number().and_then(Number::as_integer).filter(|line| *line > 0);
        line = number.ok_or_else(|| format!("gave {stated} for `{LINE}`, which counts from 1"))?;
    }
    lines.push(line);
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|it| take_lines(it, line, lines)),
        Value::Object(members) => {
            members.values_mut().try_for_each(|it| take_lines(it, line, lines))
        }
        _ => Ok(()),
    }
}
