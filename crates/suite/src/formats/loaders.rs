//! Reads a file through a `loader`: a program of the suite's own, which prints the file as JSON.

use std::path::Path;
use std::time::Duration;

use super::Contents;
use super::stated_lines::with_stated_lines;
use crate::exact::Value;
use crate::limits::MAX_FILE_BYTES;
use crate::process::Helper;
use crate::{Document, Problem};

/// How long a loader may take over one file.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Has `loader` read the file at `path` within the suite.
pub(super) fn read(loader: &Helper, path: &str) -> Result<Contents, Problem> {
    if loader.is_persistent() { ask_persistent(loader, path) } else { run_once(loader, path) }
}

/// Starts `loader` with the path as its last argument, and parses all that it prints.
fn run_once(loader: &Helper, path: &str) -> Result<Contents, Problem> {
    // With `./`, a name that starts with a hyphen is not taken for an option.
    let mut running = loader.take(Some(&Path::new(".").join(path)))?;
    let output = loader.read_all(&mut running, TIMEOUT, MAX_FILE_BYTES)?;
    loader.give_back(running, path)?;
    parse_output(output).map(contents_of).map_err(|reason| loader.failed(reason))
}

/// Sends the path to a loader process that serves many files, and parses its one line of reply.
fn ask_persistent(loader: &Helper, path: &str) -> Result<Contents, Problem> {
    let mut running = loader.take(None)?;
    running.process.send(format!("{}\n", Value::object([("path", path.into())])).into_bytes());
    let line = loader.read_line(&mut running, TIMEOUT, MAX_FILE_BYTES)?;

    // After a bad reply the process is not given back, as its next line might be out of step too.
    let contents = parse_reply(line, path).map_err(|reason| loader.failed(reason))?;
    loader.give_back(running, path)?;
    Ok(contents)
}

/// Parses the reply `{"path": ..., "document": ...}` of a persistent loader. A reply must name its
/// file, so that a stray line cannot give one file the cases of another.
fn parse_reply(line: Vec<u8>, path: &str) -> Result<Contents, String> {
    let reply = parse_output(line)?;
    let names_the_file = reply.value.get("path").and_then(Value::as_str) == Some(path);
    let has_two_members = reply.value.child_values().count() == 2;
    match reply.member("document") {
        Some(document) if names_the_file && has_two_members => Ok(contents_of(document)),
        _ => Err(format!("did not print {{\"path\": {}, \"document\": ...}}", Value::from(path))),
    }
}

/// Parses the JSON that a loader printed. Fails with what the loader did wrong.
fn parse_output(output: Vec<u8>) -> Result<Document, String> {
    let text = String::from_utf8(output).map_err(|_| "printed text that is not UTF-8")?;
    let Document { value, has_repeats, .. } = Document::parse_fixture(&text, false)
        .map_err(|problem| format!("did not print JSON: {}", problem.message))?;
    let mut document = with_stated_lines(value)?;
    document.has_repeats = has_repeats;
    Ok(document)
}

/// The digest is of the value and not of the output, so that layout and line numbers do not change
/// it.
fn contents_of(document: Document) -> Contents {
    let source = document.value.to_string();
    Contents::whole(document, source)
}
