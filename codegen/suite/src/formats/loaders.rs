//! Programs of the suite's own that read its files. A `loader` is started for each file, and a
//! `persistent_loader` is asked for one after another.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Contents, printed};
use crate::config::Command;
use crate::exact::Value;
use crate::limits::MAX_FILE_BYTES;
use crate::process::{Audience, Process, Silence, is_interrupted};
use crate::{ErrorCode, Problem};

/// How long a loader may take over one file, and over its end.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long one whose status does not matter gets to finish what it is saying.
const A_MOMENT: Duration = Duration::from_secs(1);

/// The loaders of a suite.
#[derive(Default)]
pub(crate) struct Loaders(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    idle: Vec<Persistent>,
    /// The commands that gave no answer in time. Waiting again for each file would take hours.
    silent: Vec<Vec<String>>,
    /// What was wrong with the way in which some ended.
    bad_ends: Vec<Problem>,
}

struct Persistent {
    words: Vec<String>,
    process: Process,
    /// The path of the last file that it gave a document for.
    last_answered: String,
}

fn failed(program: &str, reason: impl std::fmt::Display) -> Problem {
    ErrorCode::CommandFailed.because(format!("the loader `{program}` {reason}"))
}

impl Loaders {
    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts `command`, with `path` as its last argument if there is one.
    fn start(&self, command: &Command, path: Option<&str>) -> Result<Process, Problem> {
        if is_interrupted() {
            return Err(self.gave_nothing(command, Silence::Interrupted));
        } else if self.pool().silent.iter().any(|words| words == command.words()) {
            return Err(self.gave_nothing(command, Silence::TimedOut));
        }
        let mut process = command.to_process();
        process.args(path.map(|path| Path::new(".").join(path)));
        Process::spawn(process, Audience::Nobody)
            .map_err(|error| failed(command.program(), format!("cannot start: {error}")))
    }

    fn gave_nothing(&self, command: &Command, silence: Silence) -> Problem {
        let reason = match silence {
            Silence::Interrupted => return ErrorCode::Interrupted.because("reading was stopped"),
            Silence::Ended => "ended without an answer".to_owned(),
            Silence::TooLong => {
                format!("printed more than the limit of {} MiB", MAX_FILE_BYTES >> 20)
            }
            Silence::TimedOut => {
                let mut pool = self.pool();
                if !pool.silent.iter().any(|words| words == command.words()) {
                    pool.silent.push(command.words().to_vec());
                }
                let seconds = PATIENCE.as_secs();
                format!(
                    "gave no whole answer in {seconds} seconds; if it is persistent, does it flush after each line?"
                )
            }
        };
        failed(command.program(), reason)
    }

    /// Has a plain `loader` read the file at `path`.
    pub(super) fn read_once(&self, command: &Command, path: &str) -> Result<Contents, Problem> {
        let mut process = self.start(command, Some(path))?;
        process.close_input();
        let deadline = Instant::now() + PATIENCE;
        let output = process.read_rest(deadline, MAX_FILE_BYTES);
        let output = output.map_err(|silence| self.gave_nothing(command, silence))?;
        let reason = match process.status_by(deadline) {
            Some(status) if status.success() => {
                return printed::contents(output)
                    .map_err(|reason| failed(command.program(), reason));
            }
            Some(status) => format!("ended with {status}\n{}", process.stderr()),
            None if is_interrupted() => {
                return Err(self.gave_nothing(command, Silence::Interrupted));
            }
            None => return Err(self.gave_nothing(command, Silence::TimedOut)),
        };
        Err(failed(command.program(), reason))
    }

    /// Asks a `persistent_loader` for the file at `path`.
    pub(super) fn ask(&self, command: &Command, path: &str) -> Result<Contents, Problem> {
        let idle = self.pool().idle.extract_if(.., |idle| idle.words == command.words()).next();
        let mut loader = match idle {
            Some(loader) => loader,
            None => Persistent {
                words: command.words().to_vec(),
                process: self.start(command, None)?,
                last_answered: String::new(),
            },
        };
        loader.process.send(format!("{}\n", Value::object([("path", path.into())])).into_bytes());
        let line = loader.process.read_line(PATIENCE, MAX_FILE_BYTES).map_err(|silence| {
            let mut problem = self.gave_nothing(command, silence);
            problem.message.extend((silence == Silence::Ended).then(|| loader.last_words()));
            problem
        })?;
        // After a line that is wrong, the next might not be the answer to the next question.
        let contents =
            printed::answer(line, path).map_err(|reason| failed(command.program(), reason))?;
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
        loaders.iter_mut().for_each(|loader| loader.process.close_input());
        for mut loader in loaders {
            if let Some(reason) = loader.bad_end() {
                let stderr = loader.process.stderr();
                let reason =
                    format!("answered for {}, and then {reason}\n{stderr}", loader.last_answered);
                pool.bad_ends.push(failed(&loader.words[0], reason));
            }
        }
        pool.bad_ends.clone()
    }
}

impl Persistent {
    /// What is known of why it gave no answer.
    fn last_words(&mut self) -> String {
        self.process.status_by(Instant::now() + A_MOMENT);
        let after = match self.last_answered.as_str() {
            "" => String::new(),
            file => format!(", after one for {file}"),
        };
        format!("{after}\n{}", self.process.stderr())
    }

    /// Lets it end, and says what is wrong with how it does.
    fn bad_end(&mut self) -> Option<String> {
        let deadline = Instant::now() + PATIENCE;
        let surplus = self.process.read_rest(deadline, MAX_FILE_BYTES);
        match self.process.status_by(deadline) {
            None => Some("did not end when its input did".to_owned()),
            Some(status) if !status.success() => Some(format!("ended with {status}")),
            Some(_) if surplus.is_ok_and(|rest| rest.trim_ascii().is_empty()) => None,
            Some(_) => Some("printed a line that answers nothing".to_owned()),
        }
    }
}

impl Drop for Persistent {
    /// It may have files of its own to clear away.
    fn drop(&mut self) {
        self.process.close_input();
        self.process.status_by(Instant::now() + A_MOMENT);
    }
}
