//! An adapter command, and the interfaces by which it can be asked.

use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use conformkit_suite::config::Interface;
use conformkit_suite::limits::MAX_REPLY_BYTES;

use super::session::Session;
use crate::dialects::Conversation;
use crate::exact::FromValue;
use crate::judge::{Failure, abridged};
use crate::process::{Output, Process, platform};
use crate::{Answer, Bytes, ErrorCode, Hello, Problem, Reply, Value};

/// How to reach an implementation, and what has been learnt about it.
#[derive(Debug)]
pub struct Adapter {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// The interface that it speaks.
    pub interface: Interface,
    /// Whether each case gets a process of its own. Only JSON lines can do without.
    pub is_one_shot: bool,
    /// How long one answer may take.
    pub timeout: Duration,
    pub(super) hello: OnceLock<Hello>,
    /// How many lines on its stdout were not replies, and the first of them.
    pub(super) logs: Mutex<(usize, String)>,
}

impl Adapter {
    /// `command` is split into words as a shell would. Only if it uses more of the shell, such as
    /// a pipe or a variable, is it run by one: a shell would hide a missing program or a signal.
    pub fn new(command: &str, timeout: Duration) -> Result<Self, Problem> {
        let (mut quote, mut is_escaped) = (None, false);
        let uses_shell = command.chars().any(|character| {
            match (quote, character) {
                _ if is_escaped => is_escaped = false,
                (Some('\''), _) => quote = quote.filter(|open| *open != character),
                (_, '\\') => is_escaped = true,
                (_, '$' | '`') | (None, '|' | '&' | ';' | '<' | '>' | '(' | '*' | '~' | '\n') => {
                    return true;
                }
                (Some(open), _) => quote = (open != character).then_some(open),
                (None, _) => quote = "'\"".contains(character).then_some(character),
            }
            false
        });
        let words = match shlex::split(command).filter(|words| !words.is_empty()) {
            _ if command.contains(['/', '\\']) && Path::new(command).is_file() => {
                vec![command.to_owned()]
            }
            Some(words)
                if uses_shell
                    || words[0].split('/').next().is_some_and(|start| start.contains('=')) =>
            {
                platform::shell_words(command)
            }
            Some(words) => words,
            None => {
                return Err(ErrorCode::UnusableAdapter
                    .because("the command is empty, or has an unclosed quote"));
            }
        };
        Ok(Self {
            words,
            interface: Interface::Lines,
            is_one_shot: false,
            timeout,
            hello: OnceLock::new(),
            logs: Mutex::default(),
        })
    }

    /// What it has said about itself, if anything.
    pub fn hello(&self) -> &Hello {
        static SILENT: std::sync::LazyLock<Hello> = std::sync::LazyLock::new(Hello::default);
        self.hello.get().unwrap_or(&SILENT)
    }

    /// Its own name, or else its script's or program's. The whole command could hold a secret.
    pub fn name(&self) -> String {
        let script = self.words.iter().take(3).skip(1).find(|word| Path::new(word).is_file());
        let file = Path::new(script.unwrap_or(&self.words[0])).file_name().unwrap_or_default();
        self.hello().name.clone().unwrap_or_else(|| file.to_string_lossy().into_owned())
    }

    /// A diagnosis, if it printed anything on stdout that is not a reply.
    pub fn log_warning(&self) -> Option<Problem> {
        let (count, first) = &*self.logs.lock().unwrap_or_else(PoisonError::into_inner);
        (*count > 0).then(|| ErrorCode::LogOnStdout.because(format!("{count} lines on the adapter's stdout are not replies, and were taken for log lines; the first: {first}")))
    }

    pub(super) fn spawn(&self) -> Result<Process, Failure> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        Process::spawn(command).map_err(|error| {
            Failure::new(
                ErrorCode::UnusableAdapter,
                format!("`{}` cannot start: {error}", self.words[0]),
            )
        })
    }

    /// Talks to it one request at a time.
    pub fn converse(&self) -> Turns<'_> {
        Turns {
            adapter: self,
            session: None,
            kind: String::new(),
            seq: 0,
            stderr: String::new(),
            has_answered: false,
        }
    }

    /// One request through an interface of one process per request.
    fn ask_plainly(&self, process: &mut Process, input: &Value) -> Result<Reply, Failure> {
        let file = input
            .get("base64")
            .filter(|_| self.interface == Interface::Decoder)
            .and_then(|text| Bytes::from_value(text.clone()).ok());
        process.send(file.map_or_else(|| format!("{input}\n").into_bytes(), |bytes| bytes.0));
        process.close_input();
        let (deadline, mut printed) = (Instant::now() + self.timeout, Vec::new());
        loop {
            match process.read() {
                Output::Bytes(bytes) => printed.extend(bytes),
                Output::Quiet => {}
                Output::Ended => break,
            }
            keep_waiting(printed.len(), deadline, self.timeout)?;
        }
        let status = process.status_by(deadline).ok_or_else(|| timed_out(self.timeout))?;
        // A shell reports a missing program as 126 or 127, and a signal as 128 plus its number.
        let is_refusal = |code: i32| (1..126).contains(&code) || (160..=255).contains(&code);
        if self.interface == Interface::Decoder && status.code().is_some_and(is_refusal) {
            return Ok(Reply::rejected(status));
        } else if !status.success() {
            return Err(crashed(Some(status)));
        }
        let output = str::from_utf8(&printed)
            .map_err(|error| error.to_string())
            .and_then(|text| text.parse::<Value>().map_err(|error| error.to_string()));
        output.map(|output| Answer::Output(output).into()).map_err(|error| {
            Failure::new(
                ErrorCode::ProtocolBroken,
                format!(
                    "stdout is not one JSON value ({error}); a log line may be in it: {:?}",
                    abridged(&String::from_utf8_lossy(&printed))
                ),
            )
        })
    }
}

fn timed_out(timeout: Duration) -> Failure {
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
    if crate::process::is_interrupted() {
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

/// A conversation with an adapter, in which each request waits for its reply.
pub struct Turns<'a> {
    adapter: &'a Adapter,
    session: Option<Session<'a>>,
    kind: String,
    seq: u64,
    /// The end of the stderr of the last process.
    pub stderr: String,
    pub(super) has_answered: bool,
}

impl Turns<'_> {
    /// Says what the next requests are, and how to number them.
    pub fn begin(&mut self, kind: &str, seq: u64) -> &mut Self {
        kind.clone_into(&mut self.kind);
        self.seq = seq;
        self
    }

    fn exchange(&mut self, input: &Value) -> Result<Reply, Failure> {
        if self.adapter.interface != Interface::Lines {
            let mut process = self.adapter.spawn()?;
            let reply = self.adapter.ask_plainly(&mut process, input);
            process.kill();
            self.stderr = process.stderr();
            return reply;
        }
        let mut session = self.session.take().map_or_else(|| Session::start(self.adapter), Ok)?;
        session.queue(self.seq, &self.kind, input);
        session.flush(self.adapter.is_one_shot);
        let mut reply = session.reply_to(self.seq, &mut |_| {});
        if self.adapter.is_one_shot {
            reply = reply.and_then(|reply| session.finish().map(|()| reply));
        }
        if reply.is_ok() && !self.adapter.is_one_shot {
            self.stderr = session.process.stderr();
            self.session = Some(session);
        } else {
            self.stderr = session.end();
        }
        reply
    }
}

impl Conversation for Turns<'_> {
    fn ask(&mut self, input: Value) -> Result<Reply, Failure> {
        let reply = self.exchange(&input);
        self.seq += 1;
        self.has_answered |= reply.is_ok();
        reply.map_err(|failure| Failure { stderr: self.stderr.clone(), ..failure })
    }

    fn hello(&self) -> Hello {
        self.adapter.hello().clone()
    }
}

impl Drop for Turns<'_> {
    fn drop(&mut self) {
        // Every reply has been judged by now; this only lets the adapter end in peace.
        let _ = self.session.as_mut().map(Session::finish);
    }
}
