//! The JSON-lines protocol with one process.

use std::fmt::Write;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use super::adapter::{Adapter, crashed, keep_waiting};
use crate::exact::{FromValue, write_string};
use crate::judge::{Failure, abridged};
use crate::process::{Output, Process};
use crate::{ErrorCode, Hello, Reply, Value};

/// How long an adapter that has answered everything gets to end by itself.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Session<'a> {
    adapter: &'a Adapter,
    pub process: Process,
    unsent: String,
    received: Vec<u8>,
    /// How much of `received` has been used, and how much is known to have no line break.
    used: usize,
    searched: usize,
    /// Since the last reply: how many bytes came, and the first line that was no reply.
    bytes_waited: usize,
    stray_line: Option<String>,
    /// Whether the last fault was a second reply to a request that had been answered.
    pub repeated_a_reply: bool,
    /// Whether the last fault was an exit with status 0.
    pub ended_cleanly: bool,
}

fn broken(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::ProtocolBroken, message)
}

fn lingers() -> Failure {
    Failure::new(
        ErrorCode::TimedOut,
        "the adapter answered, and then did not exit at the end of its input",
    )
}

impl<'a> Session<'a> {
    pub(super) fn start(adapter: &'a Adapter) -> Result<Self, Failure> {
        Ok(Self {
            adapter,
            process: adapter.spawn()?,
            unsent: String::new(),
            received: Vec::new(),
            used: 0,
            searched: 0,
            bytes_waited: 0,
            stray_line: None,
            repeated_a_reply: false,
            ended_cleanly: false,
        })
    }

    pub(super) fn queue(&mut self, seq: u64, kind: &str, input: &Value) {
        let _ = write!(self.unsent, "{{\"seq\":{seq},\"kind\":");
        write_string(kind, &mut self.unsent);
        self.unsent.push_str(",\"input\":");
        input.write_compact(&mut self.unsent);
        self.unsent.push_str("}\n");
    }

    /// Sends what is queued. After the last request, stdin is closed, which also makes an adapter
    /// that never flushes give up its replies.
    pub(super) fn flush(&mut self, is_last: bool) {
        if !self.unsent.is_empty() {
            self.process.send(std::mem::take(&mut self.unsent).into_bytes());
        }
        if is_last {
            self.process.close_input();
        }
    }

    /// The next reply, which must be to `seq`. `when_quiet` is called while there is none.
    pub(super) fn reply_to(
        &mut self,
        seq: u64,
        when_quiet: &mut dyn FnMut(&mut Self),
    ) -> Result<Reply, Failure> {
        let failure = match self.next_reply(self.adapter.timeout, when_quiet) {
            Ok(Some((answered, reply))) if answered == seq => return Ok(reply),
            Ok(Some((answered, _))) => {
                self.repeated_a_reply = answered < seq;
                broken("the reply has the `seq` of another request")
            }
            Ok(None) => match self.process.status_by(Instant::now() + GRACE) {
                Some(status) if status.success() => {
                    self.ended_cleanly = true;
                    if self.stray_line.is_some() {
                        broken("the adapter ended without a reply")
                    } else {
                        crashed(Some(status))
                    }
                }
                status => crashed(status),
            },
            Err(failure) => failure,
        };
        let stray = self.stray_line.take().map(|line| {
            format!("\nthis was on its stdout, and is a log line or a garbled reply: {line}")
        });
        Err(Failure { message: failure.message + &stray.unwrap_or_default(), ..failure })
    }

    /// Lets the adapter end after its last reply. A reply too many is a fault; so, with a process
    /// per case, is any end but a clean one.
    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        self.flush(true);
        let (is_strict, started) = (self.adapter.is_one_shot, Instant::now());
        let patience = if is_strict { self.adapter.timeout } else { GRACE };
        match self.next_reply(patience, &mut |_| {}) {
            Ok(Some(_)) => {
                self.repeated_a_reply = true;
                Err(broken("the adapter replied twice to one request"))
            }
            Err(failure) if is_strict && failure.code == ErrorCode::TimedOut => Err(lingers()),
            Err(failure) if is_strict => Err(failure),
            Err(_) => Ok(()),
            Ok(None) => match self.process.status_by(started + patience) {
                Some(status) if is_strict && !status.success() => Err(crashed(Some(status))),
                None if is_strict => Err(lingers()),
                _ => Ok(()),
            },
        }
    }

    /// Ends the process, and returns the end of its stderr.
    pub(super) fn end(mut self) -> String {
        self.process.kill();
        self.process.stderr()
    }

    /// `None` at the end of the output.
    fn next_reply(
        &mut self,
        timeout: Duration,
        when_quiet: &mut dyn FnMut(&mut Self),
    ) -> Result<Option<(u64, Reply)>, Failure> {
        let (mut deadline, mut has_ended) = (None, false);
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.received[self.searched..]) {
                let line = self.used..self.searched + length;
                (self.used, self.searched) = (line.end + 1, line.end + 1);
                if let Some(reply) = self.read_line(line)? {
                    (self.bytes_waited, self.stray_line) = (self.received.len() - self.used, None);
                    return Ok(Some(reply));
                }
            }
            if has_ended {
                return Ok(None);
            }
            self.received.drain(..self.used);
            (self.used, self.searched) = (0, self.received.len());
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + timeout);
            keep_waiting(self.bytes_waited, deadline, timeout)?;
            match self.process.read() {
                Output::Bytes(bytes) => {
                    self.bytes_waited += bytes.len();
                    self.received.extend(bytes);
                }
                Output::Quiet => when_quiet(self),
                Output::Ended => {
                    // The last line need not end in a line break.
                    self.received.push(b'\n');
                    has_ended = true;
                }
            }
        }
    }

    /// `None` for a line that is not meant as a reply.
    fn read_line(
        &mut self,
        range: std::ops::Range<usize>,
    ) -> Result<Option<(u64, Reply)>, Failure> {
        let line = &self.received[range];
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let parsed = line
            .starts_with(b"{")
            .then(|| str::from_utf8(line).ok())
            .flatten()
            .map(str::parse::<Value>);
        match parsed {
            // A request that is echoed for debugging has a `seq` too.
            Some(Ok(value))
                if value.get("seq").is_some()
                    && (value.get("input").is_none()
                        || ["output", "error", "unsupported"]
                            .iter()
                            .any(|name| value.get(name).is_some())) =>
            {
                Reply::from_wire(value)
                    .map(Some)
                    .map_err(|error| broken(format!("the reply is malformed {error}")))
            }
            Some(Ok(Value::Object(mut members)))
                if members.len() == 1 && members.contains_key("hello") =>
            {
                let hello = Hello::from_value(members.swap_remove("hello").unwrap_or_default());
                let _ = self
                    .adapter
                    .hello
                    .set(hello.map_err(|error| broken(format!("the hello is malformed {error}")))?);
                Ok(None)
            }
            Some(Err(error)) if line.starts_with(b"{\"seq\"") => {
                Err(broken(format!("the reply is not JSON: {}", error.message)))
            }
            _ if line.is_empty() => Ok(None),
            _ => {
                let mut logs = self.adapter.logs.lock().unwrap_or_else(PoisonError::into_inner);
                // One is enough to show, and a flood must stay cheap.
                let shown =
                    self.stray_line.get_or_insert_with(|| abridged(&String::from_utf8_lossy(line)));
                if logs.0 == 0 {
                    logs.1.clone_from(shown);
                }
                logs.0 += 1;
                Ok(None)
            }
        }
    }
}
