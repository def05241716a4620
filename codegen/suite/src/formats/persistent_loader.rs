//! `persistent_loader = [COMMAND...]`: a program of the suite's own is asked for one file after another.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Contents;
use super::loader::{contents, failed};
use crate::Problem;
use crate::config::Command;
use crate::exact::Value;
use crate::limits::MAX_FILE_BYTES;

const PATIENCE: Duration = Duration::from_secs(30);

/// The persistent loaders of a suite that have been started.
#[derive(Default)]
pub(crate) struct Loaders(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    idle: Vec<Loader>,
    /// The commands that gave no answer in time. Waiting again for each file would take hours.
    silent: Vec<Vec<String>>,
}

impl Loaders {
    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read(&self, command: &Command, path: &str) -> Result<Contents, Problem> {
        let silence = || {
            let seconds = PATIENCE.as_secs();
            failed(command, format!("gave no line in {seconds} seconds; does it flush after each?"))
        };
        if self.pool().silent.iter().any(|words| words == command.words()) {
            return Err(silence());
        }
        let idle = self.pool().idle.extract_if(.., |it| it.words == command.words()).next();
        let mut loader = (idle.map_or_else(|| Loader::start(command), Ok))
            .map_err(|error| failed(command, format!("cannot start: {error}")))?;
        let line = match loader.ask(path) {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(failed(command, loader.last_words()));
            }
            Err(RecvTimeoutError::Timeout) => {
                self.pool().silent.push(command.words().to_vec());
                return Err(silence());
            }
        };
        // After a line that is wrong, the next might not be the answer to the next question.
        let contents = answer(line, path).map_err(|reason| failed(command, reason))?;
        self.pool().idle.push(loader);
        Ok(contents)
    }
}

/// The reply names its file, so that a stray line cannot give one file the cases of another.
fn answer(line: Vec<u8>, path: &str) -> Result<Contents, String> {
    let mut reply = contents(line)?;
    let named = reply.document.value.get("path").and_then(Value::as_str);
    let is_all = named == Some(path) && reply.document.value.child_values().count() == 2;
    let document = reply.document.member("document").filter(|_| is_all);
    reply.document = document.ok_or_else(|| {
        format!("did not print {{\"path\": {}, \"document\": ...}}", Value::from(path))
    })?;
    Ok(Contents { digest: crate::files::digest(reply.document.value.to_string()), ..reply })
}

struct Loader {
    words: Vec<String>,
    process: Child,
    lines: Receiver<Vec<u8>>,
    stderr: File,
}

impl Loader {
    fn start(command: &Command) -> io::Result<Self> {
        let stderr = tempfile::tempfile()?;
        let mut process = (command.to_process().stdin(Stdio::piped()).stdout(Stdio::piped()))
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let mut stdout = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let (sender, lines) = sync_channel(1);
        std::thread::Builder::new().spawn(move || {
            loop {
                let mut line = Vec::new();
                let read = (&mut stdout).take(MAX_FILE_BYTES as u64).read_until(b'\n', &mut line);
                if read.unwrap_or(0) == 0 || sender.send(line).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { words: command.words().to_vec(), process, lines, stderr })
    }

    fn ask(&mut self, path: &str) -> Result<Vec<u8>, RecvTimeoutError> {
        if let Some(stdin) = &mut self.process.stdin {
            // If it has ended, there is no line either, and that says more.
            let _ =
                stdin.write_all(format!("{}\n", Value::object([("path", path.into())])).as_bytes());
        }
        self.lines.recv_timeout(PATIENCE)
    }

    fn last_words(mut self) -> String {
        self.stop();
        let mut stderr = Vec::new();
        let _ = self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut stderr));
        format!("ended without an answer\n{}", String::from_utf8_lossy(&stderr))
    }

    /// It gets a moment to end by itself, and to finish what it is saying.
    fn stop(&mut self) {
        drop(self.process.stdin.take());
        for _ in 0..200 {
            if !matches!(self.process.try_wait(), Ok(None)) {
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.stop();
    }
}
