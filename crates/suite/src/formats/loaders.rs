//! A `loader`: a program of the suite's own that reads its files.

use std::path::Path;
use std::time::Duration;

use super::{Contents, printed};
use crate::Problem;
use crate::exact::Value;
use crate::limits::MAX_FILE_BYTES;
use crate::process::Helper;

/// How long a loader may take over one file.
const PATIENCE: Duration = Duration::from_secs(30);

/// Has `loader` read the file at `path`.
pub(super) fn read(loader: &Helper, path: &str) -> Result<Contents, Problem> {
    if loader.is_persistent() { ask(loader, path) } else { read_once(loader, path) }
}

/// Starts `loader` with the path as its last argument.
fn read_once(loader: &Helper, path: &str) -> Result<Contents, Problem> {
    // With `./`, a name that starts with a hyphen is not taken for an option.
    let mut running = loader.take(Some(&Path::new(".").join(path)))?;
    let output = loader.read_all(&mut running, PATIENCE, MAX_FILE_BYTES)?;
    loader.give_back(running, path)?;
    printed::contents(output).map_err(|reason| loader.failed(reason))
}

/// Asks a process that serves many files.
fn ask(loader: &Helper, path: &str) -> Result<Contents, Problem> {
    let mut running = loader.take(None)?;
    running.process.send(format!("{}\n", Value::object([("path", path.into())])).into_bytes());
    let line = loader.read_line(&mut running, PATIENCE, MAX_FILE_BYTES)?;
    // After a line that is wrong, the process is dropped: its next might not answer the next question.
    let contents = printed::answer(line, path).map_err(|reason| loader.failed(reason))?;
    loader.give_back(running, path)?;
    Ok(contents)
}
