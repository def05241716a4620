//! The JSON-lines protocol with one process.

use std::fmt::Write;
use std::time::{Duration, Instant};

use conformkit_suite::{Fields, odd};

use super::adapter::{Adapter, crashed, keep_waiting};
use crate::exact::{self, FromValue, Json, write_string};
use crate::{ErrorCode, Hello, Map, Reply, Value};
use conformkit_harness::judge::{Failure, abridged};
use conformkit_harness::refuse_slips;
use conformkit_suite::process::{Output, Process, is_interrupted};

/// How long an adapter that has answered everything gets to end, which shows how it ends.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
/// How long one gets that has closed its stdout, or is known not to end by itself.
const GRACE: Duration = Duration::from_secs(1);

const MAX_UNREAD_BYTES: usize = 8 << 20;
const MAX_TRACE_LINES: usize = 40;

/// No adapter that flushes each reply takes less than this for one.
const QUICKEST_REPLY: Duration = Duration::from_micros(2);
/// A shorter sleep cannot be had.
const SHORTEST_PAUSE: Duration = Duration::from_micros(60);
/// In a longer one, a pipe may fill.
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
/// A read of fewer bytes has found the pipe nearly empty.
const TRICKLE: usize = 4096;

/// A reply, or a crash of the implementation that its adapter has caught and outlived.
pub(super) type Replied = Result<Reply, Failure>;

pub(super) struct Session<'a> {
    adapter: &'a Adapter,
    pub process: Process,
    unsent: String,
    /// How many requests have no reply yet.
    awaited: u32,
    /// Whether the last read brought little.
    is_trickling: bool,
    received: Vec<u8>,
    /// How much of `received` has been used, and how much is known to have no line break.
    used: usize,
    searched: usize,
    /// Since the last reply: how many bytes came, and the first line that was no reply.
    bytes_waited: usize,
    stray_line: Option<String>,
    is_past_hello: bool,
    /// Whether the last fault was a second reply to a request that had been answered.
    pub repeated_a_reply: bool,
}

fn broken(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::ProtocolBroken, message)
}

/// The lines after the first are a stack trace, whose paths differ between machines.
fn survived_crash(account: &str) -> Failure {
    let (how, trace) = account.trim().split_once('\n').unwrap_or((account.trim(), ""));
    let failure = Failure::new(
        ErrorCode::AdapterCrashed,
        format!("the implementation crashed: {}", abridged(how)),
    );
    let trace = Vec::from_iter(trace.lines().take(MAX_TRACE_LINES).map(abridged));
    Failure { stderr: trace.join("\n"), ..failure }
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
            awaited: 0,
            is_trickling: false,
            received: Vec::new(),
            used: 0,
            searched: 0,
            bytes_waited: 0,
            stray_line: None,
            is_past_hello: false,
            repeated_a_reply: false,
        })
    }

    pub(super) fn queue(&mut self, seq: u64, kind: &str, input: &Fields) {
        let _ = write!(self.unsent, "{{\"seq\":{seq},\"kind\":");
        write_string(kind, &mut self.unsent);
        self.unsent.push_str(",\"input\":");
        input.write_compact(&mut self.unsent);
        self.unsent.push_str("}\n");
        self.awaited += 1;
    }

    /// Whether the process has so much left to read that more would only take memory.
    pub(super) fn is_full(&self) -> bool {
        self.unsent.len() + self.process.unwritten() > MAX_UNREAD_BYTES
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
    ) -> Result<Replied, Failure> {
        let failure = match self.next_reply(self.adapter.timeout, when_quiet) {
            Ok(Some((answered, reply))) if answered == seq => return Ok(reply),
            Ok(Some((answered, _))) => {
                self.repeated_a_reply = answered < seq;
                broken("the reply has the `seq` of another request")
            }
            Ok(None) => match self.process.status_by(Instant::now() + GRACE) {
                Some(status) if status.success() && self.stray_line.is_some() => {
                    broken("the adapter ended without a reply")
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

    /// Lets the adapter end after its last reply. A reply too many is the last case's fault; so,
    /// with a process per case, is any end but a clean one. Otherwise such an end fails the run.
    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        self.flush(true);
        let adapter = self.adapter;
        let patience = match adapter.is_one_shot {
            true => adapter.timeout,
            false if adapter.misbehaviour().has_lingered => GRACE,
            false => TIME_TO_EXIT.min(adapter.timeout),
        };
        let deadline = Instant::now() + patience;
        let failure = match self.next_reply(patience, &mut |_| {}) {
            Ok(Some(_)) => {
                self.repeated_a_reply = true;
                return Err(broken("the adapter replied twice to one request"));
            }
            Ok(None) => match self.process.status_by(deadline) {
                Some(status) if status.success() => return Ok(()),
                Some(status) => crashed(Some(status)),
                None => lingers(),
            },
            Err(failure) if failure.code == ErrorCode::TimedOut => lingers(),
            Err(failure) => failure,
        };
        match failure.code {
            _ if adapter.is_one_shot => return Err(failure),
            _ if is_interrupted() => {}
            ErrorCode::TimedOut => adapter.misbehaviour().has_lingered = true,
            _ => {
                let failure = Failure { stderr: self.process.stderr(), ..failure };
                adapter.note_fault(failure, "this was after its last reply");
            }
        }
        Ok(())
    }

    /// Ends the process, and returns the end of its stderr.
    pub(super) fn end(mut self) -> String {
        self.process.kill();
        self.process.stderr()
    }

    fn has_crashed(&mut self) -> bool {
        self.process.status_by(Instant::now() + GRACE).is_some_and(|status| !status.success())
    }

    /// `None` at the end of the output.
    fn next_reply(
        &mut self,
        timeout: Duration,
        when_quiet: &mut dyn FnMut(&mut Self),
    ) -> Result<Option<(u64, Replied)>, Failure> {
        let (mut deadline, mut has_ended) = (None, false);
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.received[self.searched..]) {
                let line = self.used..self.searched + length;
                (self.used, self.searched) = (line.end + 1, line.end + 1);
                match self.read_line(line) {
                    Ok(None) => {}
                    Ok(Some(reply)) => {
                        self.bytes_waited = self.received.len() - self.used;
                        self.awaited = self.awaited.saturating_sub(1);
                        self.stray_line = None;
                        self.is_past_hello = true;
                        return Ok(Some(reply));
                    }
                    // A crash cuts off the last line wherever the adapter's buffer had got to.
                    Err(_) if has_ended && self.has_crashed() => return Ok(None),
                    Err(failure) => return Err(failure),
                }
            }
            if has_ended {
                return Ok(None);
            }
            self.received.drain(..self.used);
            (self.used, self.searched) = (0, self.received.len());
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + timeout);
            keep_waiting(self.bytes_waited, deadline, timeout)?;
            self.let_replies_gather();
            match self.process.read() {
                Output::Bytes(bytes) => {
                    self.is_trickling = bytes.len() < TRICKLE;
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

    /// To wake this thread for each reply costs the adapter more than a small case does. So it sleeps
    /// for a moment, in which the adapter cannot run out of requests.
    fn let_replies_gather(&mut self) {
        let pause = (QUICKEST_REPLY * self.awaited).min(LONGEST_PAUSE);
        if std::mem::take(&mut self.is_trickling) && pause >= SHORTEST_PAUSE {
            std::thread::sleep(pause);
        }
    }

    /// Takes in a hello. Its features decide what is checked, so it must precede every answer.
    fn greet(&mut self, hello: &Value) -> Result<(), Failure> {
        let hello = Hello::from_value(hello)
            .and_then(|hello| {
                refuse_slips(&hello.extra, &["features", "operations"]).map(|()| hello)
            })
            .map_err(|error| broken(format!("the hello is malformed {error}")))?;
        if std::mem::replace(&mut self.is_past_hello, true) {
            return Err(broken("a hello comes once, and before the first reply"));
        }
        self.adapter.hello.get_or_init(|| hello);
        Ok(())
    }

    /// `None` for a line that is not meant as a reply.
    fn read_line(
        &mut self,
        range: std::ops::Range<usize>,
    ) -> Result<Option<(u64, Replied)>, Failure> {
        let line = &self.received[range];
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Ok(None);
        }
        if !self.is_past_hello
            && let Some(hello) = hello_at_end(line)
        {
            return self.greet(&hello).map(|()| None);
        }
        let parsed = match str::from_utf8(line) {
            _ if !line.starts_with(b"{") => Ok(Line::Other(Value::Null)),
            Ok(text) => odd::parse_reply(text, Line::of).map_err(|error| error.message),
            Err(_) => Err("it is not UTF-8".to_owned()),
        };
        match parsed {
            Ok(Line::Reply(reply)) => {
                reply.map(Some).map_err(|error| broken(format!("the reply is malformed {error}")))
            }
            Ok(Line::Other(Value::Object(members))) if is_hello(&members) => {
                self.greet(&members["hello"]).map(|()| None)
            }
            Err(reason) if memchr::memmem::find(line, b"\"seq\"").is_some() => {
                let shown = abridged(&String::from_utf8_lossy(line));
                Err(broken(format!("the reply is not JSON: {reason}\n{shown}")))
            }
            Err(reason) if line.starts_with(b"{\"hello\"") => {
                Err(broken(format!("the hello is not JSON: {reason}")))
            }
            _ => {
                // One is enough to show, and a flood must stay cheap.
                let shown =
                    self.stray_line.get_or_insert_with(|| abridged(&String::from_utf8_lossy(line)));
                let mut misbehaviour = self.adapter.misbehaviour();
                if misbehaviour.log_lines == 0 {
                    misbehaviour.first_log_line.clone_from(shown);
                }
                misbehaviour.log_lines += 1;
                Ok(None)
            }
        }
    }
}

/// A print with no line break must not hide a hello, or the checks of its features would be left out.
pub(super) fn hello_at_end(printed: &[u8]) -> Option<Value> {
    let start = memchr::memmem::rfind(printed, b"{\"hello\"")?;
    let greeting: Value = str::from_utf8(&printed[start..]).ok()?.parse().ok()?;
    greeting.get("hello").filter(|hello| hello.as_object().is_some()).cloned()
}

fn is_hello(line: &Map) -> bool {
    line.get("hello").is_some_and(|hello| line.len() == 1 || hello.as_object().is_some())
}

/// A line of JSON from an adapter.
enum Line {
    Reply(exact::Result<(u64, Replied)>),
    Other(Value),
}

impl Line {
    fn of(json: Json<'_>) -> Self {
        if is_reply(json) {
            Self::Reply(
                Reply::from_wire(json)
                    .map(|(seq, reply)| (seq, reply.map_err(|it| survived_crash(&it)))),
            )
        } else {
            Self::Other(json.to_value())
        }
    }
}

/// A request that is echoed for debugging has a `seq` too.
fn is_reply(line: Json<'_>) -> bool {
    let has = |name: &str| line.child(name).is_some();
    has("seq") && (!has("input") || has("output") || has("error") || has("unsupported"))
}
