//! An adapter command, and what has been learnt about it.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use conformkit_suite::config::Interface;
use conformkit_suite::counted;
use conformkit_suite::limits::MAX_REPLY_BYTES;

use super::{Messages, command_line};
use crate::{ErrorCode, Hello, Problem, Problems};
use conformkit_harness::judge::Failure;
use conformkit_suite::process::{Audience, Process};

/// The environment variable that tells an adapter where the suite and its assets are.
const SUITE_VARIABLE: &str = "CONFORMKIT_SUITE";
/// The one that tells it that a person is watching, who may have a debugger on the terminal.
const VERBOSE_VARIABLE: &str = "CONFORMKIT_VERBOSE";

/// How to reach an implementation, and what has been learnt about it.
pub struct Adapter {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// The folder in which it starts; empty for the current one.
    folder: PathBuf,
    /// What the config calls it.
    pub configured_name: Option<String>,
    /// The folder of the suite that it is run on, as an absolute path.
    pub suite_folder: Option<PathBuf>,
    /// What its own rejections must say.
    pub messages: Option<Messages>,
    /// The interface that it speaks.
    pub interface: Interface,
    /// Whether each case gets a process of its own. Only JSON lines can do without.
    pub is_one_shot: bool,
    /// If anyone follows it, it gets a case at a time.
    pub audience: Audience,
    /// How long one answer may take.
    pub timeout: Duration,
    pub(super) hello: OnceLock<Hello>,
    misbehaviour: Mutex<Misbehaviour>,
    /// A process that has been started ahead of its first request.
    warming_up: Mutex<Option<Process>>,
}

/// What an adapter has done wrong that belongs to no one case.
#[derive(Debug, Default)]
pub(super) struct Misbehaviour {
    faults: Problems,
    /// How many lines on its stdout were not replies.
    pub log_lines: usize,
    pub first_log_line: String,
    /// Whether a process had to be ended after its last reply.
    pub has_lingered: bool,
    /// The end of the stderr of a process that had a fault, or served a case that failed.
    pub stderr: String,
}

impl Misbehaviour {
    /// What fails the run, each once and in an order that does not depend on the workers.
    pub(super) fn faults(&self) -> Problems {
        let mut faults = self.faults.clone();
        faults.sort();
        faults
    }

    pub(super) fn warnings(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        if self.log_lines > 0 {
            warnings.push(ErrorCode::LogOnStdout.because(format!(
                "the adapter's stdout had {} that no reply is in; the first: {}",
                counted(self.log_lines, "line"),
                self.first_log_line
            )));
        }
        if self.has_lingered {
            let message = "the adapter did not exit at the end of its input, and was ended";
            warnings.push(ErrorCode::AdapterLingers.because(message));
        }
        warnings
    }
}

impl Adapter {
    /// The adapter that `command` starts in `folder`.
    pub fn new(command: &str, folder: &Path, timeout: Duration) -> Result<Self, Problem> {
        Ok(Self {
            words: command_line::words(command, folder)?,
            folder: folder.to_owned(),
            configured_name: None,
            audience: Audience::Nobody,
            suite_folder: None,
            messages: None,
            interface: Interface::Lines,
            is_one_shot: false,
            timeout,
            hello: OnceLock::new(),
            misbehaviour: Mutex::default(),
            warming_up: Mutex::default(),
        })
    }

    /// What it has said about itself, if anything.
    pub fn hello(&self) -> &Hello {
        self.hello.get().unwrap_or(Hello::silence())
    }

    /// Its name in the config, its own, or else its script's or program's. The whole command could hold a secret.
    pub fn name(&self) -> String {
        let script = self.words.iter().take(3).skip(1).find(|word| Path::new(word).is_file());
        let file = Path::new(script.unwrap_or(&self.words[0])).file_name().unwrap_or_default();
        let given = self.configured_name.as_ref().or(self.hello().name.as_ref());
        given.cloned().unwrap_or_else(|| file.to_string_lossy().into_owned())
    }

    /// The files that its command names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.words.iter().map(|word| self.folder.join(word)).filter(|path| path.is_file())
    }

    /// What it has done wrong that belongs to no one request: one fault of each sort, and the warnings.
    pub fn faults_and_warnings(&self) -> (Vec<Problem>, Vec<Problem>) {
        let misbehaviour = self.misbehaviour();
        let mut faults = misbehaviour.faults().0;
        faults.dedup_by_key(|fault| fault.code);
        (faults, misbehaviour.warnings())
    }

    pub(super) fn misbehaviour(&self) -> MutexGuard<'_, Misbehaviour> {
        self.misbehaviour.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a fault that fails the run and no case. `when` says what is known of it.
    pub(super) fn note_fault(&self, failure: Failure, when: &str) {
        let mut misbehaviour = self.misbehaviour();
        misbehaviour.faults.push(failure.code.because(format!("{}\n{when}", failure.message)));
        misbehaviour.stderr = failure.stderr;
    }

    /// Does `work` with a process started ahead, so that an interpreter loads while the suite is read.
    pub(super) fn warmed_up<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.interface == Interface::Lines && !self.is_traced() {
            let process = self.spawn().ok();
            *self.warming_up() = process;
        }
        let done = work();
        *self.warming_up() = None;
        done
    }

    pub(super) fn is_traced(&self) -> bool {
        self.audience != Audience::Nobody
    }

    fn warming_up(&self) -> MutexGuard<'_, Option<Process>> {
        self.warming_up.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn spawn(&self) -> Result<Process, Failure> {
        if let Some(process) = self.warming_up().take() {
            return Ok(process);
        }
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        if let Some(folder) = &self.suite_folder {
            command.env(SUITE_VARIABLE, folder);
        }
        if self.folder != Path::new("") {
            command.current_dir(&self.folder);
        }
        if self.is_traced() {
            command.env(VERBOSE_VARIABLE, "1");
        }
        Process::spawn(command, self.audience).map_err(|error| {
            Failure::new(
                ErrorCode::UnusableAdapter,
                format!("`{}` cannot start: {error}", self.words[0]),
            )
        })
    }
}

pub(super) fn timed_out(timeout: Duration) -> Failure {
    Failure::new(
        ErrorCode::TimedOut,
        format!(
            "no answer within {} s: the implementation hangs, or the adapter is not flushing its output",
            timeout.as_secs_f64()
        ),
    )
}

pub(super) fn crashed(status: Option<ExitStatus>) -> Failure {
    Failure::new(
        ErrorCode::AdapterCrashed,
        status.map_or("the adapter closed its stdout".to_owned(), |status| {
            format!("the adapter ended ({status})")
        }),
    )
}

/// Fails if an answer, of which `received` bytes have come, is not to be waited for any longer.
pub(super) fn keep_waiting(
    received: usize,
    deadline: Instant,
    timeout: Duration,
) -> Result<(), Failure> {
    if conformkit_suite::process::is_interrupted() {
        Err(Failure::new(ErrorCode::Interrupted, "the run was stopped"))
    } else if received > MAX_REPLY_BYTES {
        Err(Failure::new(
            ErrorCode::ReplyTooLarge,
            format!(
                "the output for one request is past the limit of {} MiB",
                MAX_REPLY_BYTES >> 20
            ),
        ))
    } else if Instant::now() > deadline {
        Err(timed_out(timeout))
    } else {
        Ok(())
    }
}
