//! `persistent_loader = [COMMAND...]`: a program of the suite's own is asked for one file after another.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Contents;
use super::loader::{contents, failed, failed_program};
use crate::Problem;
use crate::config::Command;
use crate::exact::Value;
use crate::limits::MAX_FILE_BYTES;

const PATIENCE: Duration = Duration::from_secs(30);
/// How long one whose status does not matter gets to finish what it is saying.
const A_MOMENT: Duration = Duration::from_secs(1);

/// The persistent loaders of a suite that have been started.
#[derive(Default)]
pub(crate) struct Loaders(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    idle: Vec<Loader>,
    /// The commands that gave no answer in time. Waiting again for each file would take hours.
    silent: Vec<Vec<String>>,
    /// What was wrong with the way in which some ended.
    bad_ends: Vec<Problem>,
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
        loader.last_answered = path.to_owned();
        self.pool().idle.push(loader);
        Ok(contents)
    }

    /// Ends those that are idle, and says which have failed. A loader that fails may have printed
    /// only a part of its last file, so its answers count only if it ends well.
    pub(crate) fn finish(&self) -> Vec<Problem> {
        let mut pool = self.pool();
        let mut loaders = std::mem::take(&mut pool.idle);
        // All are told first, so that they end side by side.
        loaders.iter_mut().for_each(|loader| drop(loader.process.stdin.take()));
        for mut loader in loaders {
            if let Some(reason) = loader.bad_end() {
                let file = loader.last_answered.clone();
                let reason = format!("answered for {file}, and then {reason}\n{}", loader.stderr());
                pool.bad_ends.push(failed_program(&loader.words[0], reason));
            }
        }
        pool.bad_ends.clone()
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
    /// The path of the last file that it gave a document for.
    last_answered: String,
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
        Ok(Self {
            words: command.words().to_vec(),
            process,
            lines,
            stderr,
            last_answered: String::new(),
        })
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
        self.stop(A_MOMENT);
        let after = match self.last_answered.as_str() {
            "" => String::new(),
            file => format!(", after one for {file}"),
        };
        format!("ended without an answer{after}\n{}", self.stderr())
    }

    /// Lets it end, and says what is wrong with how it does.
    fn bad_end(&mut self) -> Option<String> {
        match self.stop(PATIENCE) {
            None => Some("did not end when its input did".to_owned()),
            Some(status) if !status.success() => Some(format!("ended with {status}")),
            Some(_) => {
                let surplus = self.lines.recv_timeout(A_MOMENT).ok();
                let has_more = surplus.is_some_and(|line| !line.trim_ascii().is_empty());
                has_more.then(|| "printed a line that answers nothing".to_owned())
            }
        }
    }

    fn stderr(&mut self) -> String {
        let mut stderr = Vec::new();
        let _ = self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut stderr));
        String::from_utf8_lossy(&stderr).into_owned()
    }

    /// Its exit status, if it ends by itself within `patience`. Otherwise it is killed.
    fn stop(&mut self, patience: Duration) -> Option<ExitStatus> {
        drop(self.process.stdin.take());
        let start = Instant::now();
        while start.elapsed() < patience {
            match self.process.try_wait() {
                Ok(None) => std::thread::sleep(Duration::from_millis(1)),
                ended => return ended.ok().flatten(),
            }
        }
        let _ = self.process.kill().and_then(|()| self.process.wait());
        None
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.stop(A_MOMENT);
    }
}
