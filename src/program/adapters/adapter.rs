//! An adapter's command and settings, and the starting of its processes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use conformkit_harness::judge::Failure;
use conformkit_suite::config::Interface;
use conformkit_suite::process::{Process, Tracing};

use super::command_line;
use super::messages::Messages;
use super::misbehaviour::Misbehaviour;
use crate::{ErrorCode, Hello, Problem};

/// The environment variable that tells an adapter where the suite and its assets are.
const SUITE_VARIABLE: &str = "CONFORMKIT_SUITE";
/// The environment variable that tells an adapter that a person is watching, who may have a
/// debugger on the terminal.
const VERBOSE_VARIABLE: &str = "CONFORMKIT_VERBOSE";

/// How to reach an implementation, and what its processes have shown so far.
pub struct Adapter {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// The folder in which the program starts. It is empty for the current folder.
    folder: PathBuf,
    /// The implementation's name in the config, if it is from there.
    pub configured_name: Option<String>,
    /// The absolute path of the suite that the adapter is run on.
    pub suite_folder: Option<PathBuf>,
    /// What the messages of this implementation's rejections must contain.
    pub messages: Option<Messages>,
    /// How requests and replies pass to and from the process.
    pub interface: Interface,
    /// Whether each case gets a process of its own. Interfaces other than JSON lines always do that.
    pub is_one_shot: bool,
    /// Who watches the processes. An adapter that is watched gets one case at a time.
    pub tracing: Tracing,
    /// How long one answer may take.
    pub timeout: Duration,
    /// The first hello that any of the processes sent.
    pub(super) hello: OnceLock<Hello>,
    misbehaviour: Mutex<Misbehaviour>,
    /// A process that was started ahead of need, and that the next `spawn` returns.
    spare_process: Mutex<Option<Process>>,
}

impl Adapter {
    /// Describes the adapter that `command` starts in `folder`. No process is started yet.
    pub fn new(command: &str, folder: &Path, timeout: Duration) -> Result<Self, Problem> {
        Ok(Self {
            words: command_line::words(command, folder)?,
            folder: folder.to_owned(),
            configured_name: None,
            tracing: Tracing::Off,
            suite_folder: None,
            messages: None,
            interface: Interface::Lines,
            is_one_shot: false,
            timeout,
            hello: OnceLock::new(),
            misbehaviour: Mutex::default(),
            spare_process: Mutex::default(),
        })
    }

    /// What the adapter has said about itself. The hello is empty if it has said nothing.
    pub fn hello(&self) -> &Hello {
        self.hello.get().unwrap_or(Hello::silence())
    }

    /// The name for reports: from the config, from the hello, or else that of the script or program.
    /// The whole command is never used, as it could hold a secret.
    pub fn name(&self) -> String {
        if let Some(name) = self.configured_name.as_ref().or(self.hello().name.as_ref()) {
            return name.clone();
        }

        // A script is the first or second argument, as in `python3 -u adapter.py`.
        let script = self.words[1..].iter().take(2).find(|word| Path::new(word).is_file());
        let file = Path::new(script.unwrap_or(&self.words[0]));
        file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The files that the command names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.words.iter().map(|word| self.folder.join(word)).filter(|path| path.is_file())
    }

    /// The faults that belong to no one request, with one fault for each error code.
    pub fn distinct_faults(&self) -> Vec<Problem> {
        let mut faults = self.misbehaviour().faults().0;
        faults.dedup_by_key(|fault| fault.code);
        faults
    }

    /// The misbehaviour that belongs to no one request, and fails nothing.
    pub fn warnings(&self) -> Vec<Problem> {
        self.misbehaviour().warnings()
    }

    pub(super) fn misbehaviour(&self) -> MutexGuard<'_, Misbehaviour> {
        self.misbehaviour.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records a fault that fails the run and no case. `circumstances` say when it happened.
    pub(super) fn note_fault(&self, failure: Failure, circumstances: &str) {
        self.misbehaviour().add_fault(failure, circumstances);
    }

    /// Starts a process and then does `work`, so that an interpreter loads while the suite is read.
    pub(super) fn with_process_started<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.interface == Interface::Lines && !self.is_traced() {
            let process = self.spawn().ok();
            *self.spare_process() = process;
        }

        let result = work();
        *self.spare_process() = None;
        result
    }

    /// Whether requests and replies are shown as they pass, as with `--verbose`.
    pub(super) fn is_traced(&self) -> bool {
        self.tracing != Tracing::Off
    }

    fn spare_process(&self) -> MutexGuard<'_, Option<Process>> {
        self.spare_process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives a process that has had no request yet.
    pub(super) fn spawn(&self) -> Result<Process, Failure> {
        if let Some(process) = self.spare_process().take() {
            return Ok(process);
        }

        let program = &self.words[0];
        let mut command = Command::new(program);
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

        Process::spawn(command, self.tracing).map_err(|error| {
            Failure::new(ErrorCode::UnusableAdapter, format!("`{program}` cannot start: {error}"))
        })
    }
}
