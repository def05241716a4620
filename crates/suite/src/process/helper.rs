//! Runs a helper: a program that a suite brings along, to load its files or to judge its cases.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Process, ReadError, Tracing, is_interrupted};
use crate::limits::MAX_FILE_BYTES;
use crate::{ErrorCode, Problem};

/// How long a helper may take to end after its input has been closed.
const TIME_TO_END: Duration = Duration::from_secs(30);
/// How long a helper whose exit status no longer matters is given to finish what it is doing.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// The command of a loader or a judge, with a pool of its processes that are waiting for work.
pub struct Helper {
    /// "loader" or "judge", for messages.
    role: &'static str,
    /// The program and its arguments, as the config has them.
    words: Vec<String>,
    /// The same words, in which each file that had to be looked for has its absolute path.
    resolved_words: Vec<OsString>,
    /// The folder in which the program runs.
    folder: PathBuf,
    is_persistent: bool,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Running>,
    /// The timeout that a process has run into, if one has. All later work then fails at once,
    /// because waiting that long for each file or case could take hours.
    timed_out: Option<Duration>,
    /// The problems of processes that failed as they ended.
    failed_exits: Vec<Problem>,
}

/// One process of a helper.
pub struct Running {
    /// The process.
    pub process: Process,
    /// The file or the case for which this process last gave an answer.
    last_answered: Option<String>,
}

impl Helper {
    /// Makes a helper that runs in `folder`, or returns `None` if there are no `words`. `locate`
    /// finds the file that a word names, if that file is not in `folder`.
    pub(crate) fn new(
        role: &'static str,
        words: &[String],
        folder: &Path,
        is_persistent: bool,
        locate: impl Fn(&str) -> Option<PathBuf>,
    ) -> Option<Self> {
        let (program, arguments) = words.split_first()?;

        let mut resolved_words = Vec::new();
        if program.contains('/') {
            let file = locate(program).unwrap_or_else(|| folder.join(program));
            resolved_words.push(absolute_or_word(file, program));
        } else {
            // A bare name is looked up in PATH.
            resolved_words.push(program.into());
        }
        for argument in arguments {
            resolved_words.push(match locate(argument) {
                Some(file) => absolute_or_word(file, argument),
                None => argument.into(),
            });
        }

        Some(Self {
            role,
            words: words.to_vec(),
            resolved_words,
            folder: folder.to_owned(),
            is_persistent,
            pool: Mutex::default(),
        })
    }

    /// The program and its arguments, as the config has them.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether one process serves many files or cases.
    pub fn is_persistent(&self) -> bool {
        self.is_persistent
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes an error about this helper. `reason` continues a sentence that starts "the loader
    /// `name`".
    pub fn failed(&self, reason: impl fmt::Display) -> Problem {
        ErrorCode::CommandFailed.because(format!("the {} `{}` {reason}", self.role, self.words[0]))
    }

    /// Takes an idle process from the pool, or starts a new one. A new process gets `last_argument`
    /// after the arguments in the config.
    pub fn take(&self, last_argument: Option<&Path>) -> Result<Running, Problem> {
        if is_interrupted() {
            return Err(stopped());
        }
        if let Some(timeout) = self.pool().timed_out {
            return Err(self.too_slow(timeout));
        }
        if let Some(idle) = self.pool().idle.pop() {
            return Ok(idle);
        }

        let mut command = std::process::Command::new(&self.resolved_words[0]);
        command.args(&self.resolved_words[1..]).args(last_argument).current_dir(&self.folder);
        let process = Process::spawn(command, Tracing::Off)
            .map_err(|error| self.failed(format!("cannot start: {error}")))?;
        Ok(Running { process, last_answered: None })
    }

    /// Takes back a process that has answered for `subject`, which is a file or a case. A process
    /// that is not persistent is ended now, and its answer counts only if it ends successfully.
    pub fn give_back(&self, mut running: Running, subject: &str) -> Result<(), Problem> {
        running.last_answered = Some(subject.to_owned());
        if self.is_persistent {
            self.pool().idle.push(running);
            return Ok(());
        }
        running.process.close_input();
        self.await_end(&mut running)
    }

    /// Ends the idle processes, and returns the problems of those that failed. A process that fails
    /// may have given only a part of its last answer.
    pub fn finish(&self) -> Vec<Problem> {
        let mut pool = self.pool();
        let mut idle = std::mem::take(&mut pool.idle);
        // All inputs are closed before any waiting, so that the processes end in parallel.
        for running in &mut idle {
            running.process.close_input();
        }
        for running in &mut idle {
            if let Err(problem) = self.await_end(running) {
                pool.failed_exits.push(problem);
            }
        }
        pool.failed_exits.clone()
    }

    /// Waits for a process whose input has been closed. It must succeed, and print nothing more.
    fn await_end(&self, running: &mut Running) -> Result<(), Problem> {
        let deadline = Instant::now() + TIME_TO_END;
        let surplus = running.process.read_rest(deadline, MAX_FILE_BYTES);
        let fault = match running.process.status_by(deadline) {
            None if is_interrupted() => return Err(stopped()),
            None => "did not end when its input did".to_owned(),
            Some(status) if !status.success() => format!("ended with {status}"),
            Some(_) if surplus.is_ok_and(|rest| rest.trim_ascii().is_empty()) => return Ok(()),
            Some(_) => "printed a line that answers nothing".to_owned(),
        };
        let stderr = running.process.stderr();

        // If the process served only one file or case, the caller names that one.
        if self.is_persistent
            && let Some(subject) = &running.last_answered
        {
            return Err(self.failed(format!("answered for {subject}, and then {fault}\n{stderr}")));
        }
        Err(self.failed(format!("{fault}\n{stderr}")))
    }

    /// Reads the next line of a process, which must come within `timeout` and have at most `limit`
    /// bytes.
    pub fn read_line(
        &self,
        running: &mut Running,
        timeout: Duration,
        limit: usize,
    ) -> Result<Vec<u8>, Problem> {
        let line = running.process.read_line(timeout, limit);
        line.map_err(|error| self.explain_read_error(running, error, timeout, limit))
    }

    /// Closes the input of a process and reads everything that it prints, within `timeout` and
    /// `limit`.
    pub fn read_all(
        &self,
        running: &mut Running,
        timeout: Duration,
        limit: usize,
    ) -> Result<Vec<u8>, Problem> {
        running.process.close_input();
        let output = running.process.read_rest(Instant::now() + timeout, limit);
        output.map_err(|error| self.explain_read_error(running, error, timeout, limit))
    }

    /// Turns a failure to read into a problem for the user. A timeout is also remembered in the
    /// pool.
    fn explain_read_error(
        &self,
        running: &mut Running,
        error: ReadError,
        timeout: Duration,
        limit: usize,
    ) -> Problem {
        match error {
            ReadError::Interrupted => stopped(),
            ReadError::TooLong => {
                self.failed(format!("printed more than the limit of {} MiB", limit >> 20))
            }
            ReadError::TimedOut => {
                self.pool().timed_out = Some(timeout);
                self.too_slow(timeout)
            }
            ReadError::Ended => {
                let status = running.process.status_by(Instant::now() + GRACE_PERIOD);
                let mut reason = "ended without an answer".to_owned();
                if let Some(subject) = &running.last_answered {
                    reason += &format!(", after one for {subject}");
                    if status.is_some_and(|status| status.success()) {
                        reason += "; as it is `persistent`, it must go on until its input ends";
                    }
                }
                self.failed(format!("{reason}\n{}", running.process.stderr()))
            }
        }
    }

    fn too_slow(&self, timeout: Duration) -> Problem {
        let seconds = timeout.as_secs();
        self.failed(format!(
            "gave no whole answer in {seconds} seconds; does it flush after each line?"
        ))
    }
}

/// The absolute path of `file` or, if that cannot be had, the `word` that named the file.
fn absolute_or_word(file: PathBuf, word: &str) -> OsString {
    std::path::absolute(file).map_or_else(|_| word.into(), OsString::from)
}

fn stopped() -> Problem {
    ErrorCode::Interrupted.because("the run was stopped")
}

impl PartialEq for Helper {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words && self.is_persistent == other.is_persistent
    }
}

impl fmt::Debug for Helper {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.words.fmt(formatter)
    }
}

impl Drop for Running {
    /// Gives the process a moment to end by itself, as it may have temporary files to remove.
    fn drop(&mut self) {
        self.process.close_input();
        self.process.status_by(Instant::now() + GRACE_PERIOD);
    }
}
