//! A program that a suite brings along: a loader or a judge.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Audience, Process, Silence, is_interrupted};
use crate::limits::MAX_FILE_BYTES;
use crate::{ErrorCode, Problem};

/// How long one may take to end, once its input has.
const TIME_TO_END: Duration = Duration::from_secs(30);
/// How long one whose status does not matter gets to finish what it is doing.
const A_MOMENT: Duration = Duration::from_secs(1);

/// The command of a loader or a judge, and those of its processes that wait for work.
pub struct Helper {
    /// "loader" or "judge", for messages.
    role: &'static str,
    /// As the config has them.
    words: Vec<String>,
    /// The same words, with each file where it was found.
    found: Vec<OsString>,
    folder: PathBuf,
    is_persistent: bool,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Running>,
    /// How long it was waited for in vain. To wait again for each file or case would take hours.
    timed_out: Option<Duration>,
    /// What was wrong with the way in which some processes ended.
    bad_ends: Vec<Problem>,
}

/// One process of a helper.
pub struct Running {
    /// The process.
    pub process: Process,
    /// The file or the case that it last answered for.
    last_answered: Option<String>,
}

impl Helper {
    /// It runs in `folder`. `locate` gives the file that a word names, if that is not in `folder`.
    /// There is no helper without `words`.
    pub(crate) fn new(
        role: &'static str,
        words: &[String],
        folder: &Path,
        is_persistent: bool,
        locate: impl Fn(&str) -> Option<PathBuf>,
    ) -> Option<Self> {
        let (program, arguments) = words.split_first()?;
        let absolute = |path: PathBuf| std::path::absolute(path).ok().map(OsString::from);

        // A bare name is looked up in PATH.
        let program_file =
            program.contains('/').then(|| locate(program).unwrap_or(folder.join(program)));
        let mut found = vec![program_file.and_then(absolute).unwrap_or(program.into())];
        for argument in arguments {
            found.push(locate(argument).and_then(absolute).unwrap_or(argument.into()));
        }
        Some(Self {
            role,
            words: words.to_vec(),
            found,
            folder: folder.to_owned(),
            is_persistent,
            pool: Mutex::default(),
        })
    }

    /// Its program and arguments, as the config has them.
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

    /// A problem of this helper. `reason` goes on from its name.
    pub fn failed(&self, reason: impl fmt::Display) -> Problem {
        ErrorCode::CommandFailed.because(format!("the {} `{}` {reason}", self.role, self.words[0]))
    }

    /// A process that is idle, or else a new one, which gets the `last_argument`.
    pub fn take(&self, last_argument: Option<&Path>) -> Result<Running, Problem> {
        let timed_out = self.pool().timed_out;
        if is_interrupted() {
            return Err(stopped());
        } else if let Some(patience) = timed_out {
            return Err(self.too_slow(patience));
        } else if let Some(idle) = self.pool().idle.pop() {
            return Ok(idle);
        }

        let mut command = std::process::Command::new(&self.found[0]);
        command.args(&self.found[1..]).args(last_argument).current_dir(&self.folder);
        let process = Process::spawn(command, Audience::Nobody)
            .map_err(|error| self.failed(format!("cannot start: {error}")))?;
        Ok(Running { process, last_answered: None })
    }

    /// Takes back a process that has answered for `subject`. One that is not persistent ends now,
    /// and its answer counts only if it ends well.
    pub fn give_back(&self, mut running: Running, subject: &str) -> Result<(), Problem> {
        running.last_answered = Some(subject.to_owned());
        if self.is_persistent {
            self.pool().idle.push(running);
            return Ok(());
        }
        running.process.close_input();
        self.await_end(&mut running)
    }

    /// Ends the processes that are idle, and says which have failed. One that fails may have given
    /// only a part of its last answer.
    pub fn finish(&self) -> Vec<Problem> {
        let mut pool = self.pool();
        let mut idle = std::mem::take(&mut pool.idle);
        // All are told first, so that they end side by side.
        for running in &mut idle {
            running.process.close_input();
        }
        for running in &mut idle {
            pool.bad_ends.extend(self.await_end(running).err());
        }
        pool.bad_ends.clone()
    }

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
        // A process that serves one file or case is reported at that.
        let subject = running.last_answered.as_ref().filter(|_| self.is_persistent);
        let before = subject.map(|subject| format!("answered for {subject}, and then "));
        Err(self.failed(format!("{}{fault}\n{stderr}", before.unwrap_or_default())))
    }

    /// The next line of a process. It may take `patience`, and have `limit` bytes.
    pub fn read_line(
        &self,
        running: &mut Running,
        patience: Duration,
        limit: usize,
    ) -> Result<Vec<u8>, Problem> {
        let line = running.process.read_line(patience, limit);
        line.map_err(|silence| self.gave_nothing(running, silence, patience, limit))
    }

    /// All that a process prints, within the same bounds.
    pub fn read_all(
        &self,
        running: &mut Running,
        patience: Duration,
        limit: usize,
    ) -> Result<Vec<u8>, Problem> {
        running.process.close_input();
        let output = running.process.read_rest(Instant::now() + patience, limit);
        output.map_err(|silence| self.gave_nothing(running, silence, patience, limit))
    }

    fn gave_nothing(
        &self,
        running: &mut Running,
        silence: Silence,
        patience: Duration,
        limit: usize,
    ) -> Problem {
        match silence {
            Silence::Interrupted => stopped(),
            Silence::TooLong => {
                self.failed(format!("printed more than the limit of {} MiB", limit >> 20))
            }
            Silence::TimedOut => {
                self.pool().timed_out = Some(patience);
                self.too_slow(patience)
            }
            Silence::Ended => {
                let status = running.process.status_by(Instant::now() + A_MOMENT);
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

    fn too_slow(&self, patience: Duration) -> Problem {
        let seconds = patience.as_secs();
        self.failed(format!(
            "gave no whole answer in {seconds} seconds; does it flush after each line?"
        ))
    }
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
    /// It may have files of its own to clear away.
    fn drop(&mut self) {
        self.process.close_input();
        self.process.status_by(Instant::now() + A_MOMENT);
    }
}
