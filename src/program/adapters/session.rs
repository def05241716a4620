//! Speaks the JSON-lines protocol with one adapter process.

mod line;
mod line_buffer;

use std::fmt::Write;
use std::time::{Duration, Instant};

use conformkit_harness::judge::{Failure, abridged};
use conformkit_harness::refuse_slips;
use conformkit_suite::Fields;
use conformkit_suite::process::{Output, Process, is_interrupted};
use line::{Line, NumberedReply};
pub(super) use line::{ReplyOrCrash, hello_at_end};
use line_buffer::LineBuffer;

use super::adapter::Adapter;
use super::backlog::RequestSink;
use super::failures::{check_limits, crashed, did_not_exit, protocol_broken};
use crate::exact::{FromValue, write_string};
use crate::{ErrorCode, Hello, Value};

/// How long an adapter that has answered everything may take to exit. Its status is worth waiting
/// for, as a crash at the very end fails the run.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
/// How long an adapter may take to exit if it has closed its stdout, or has failed to exit before.
const SHORT_TIME_TO_EXIT: Duration = Duration::from_secs(1);

/// No more requests are queued while the process has this many bytes left to read.
const MAX_UNREAD_BYTES: usize = 8 << 20;

/// No adapter that flushes each reply answers faster than this.
const QUICKEST_REPLY: Duration = Duration::from_micros(2);
/// The system cannot sleep for less than this.
const SHORTEST_PAUSE: Duration = Duration::from_micros(60);
/// In a longer pause, the adapter might fill the pipe and have to wait.
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
/// A read of fewer bytes than this has found the pipe nearly empty.
const SMALL_READ_BYTES: usize = 4096;

/// One adapter process, with the state of the protocol.
pub(super) struct Session<'a> {
    adapter: &'a Adapter,
    process: Process,
    /// The requests that are queued for the next flush.
    unsent: String,
    /// How many requests have no reply yet.
    unanswered: u32,
    /// What the process has printed, and has not been parsed yet.
    output: LineBuffer,
    was_last_read_small: bool,
    bytes_since_reply: usize,
    /// The first line since the last reply that was no reply. It may explain why none comes.
    stray_line: Option<String>,
    /// Whether a hello may still come, which it may until the first hello or reply.
    may_get_hello: bool,
    /// Whether the last fault was a second reply to a request that had been answered.
    pub has_repeated_a_reply: bool,
}

impl RequestSink for Session<'_> {
    fn queue(&mut self, seq: u64, kind: &str, input: &Fields) {
        let _ = write!(self.unsent, "{{\"seq\":{seq},\"kind\":");
        write_string(kind, &mut self.unsent);
        self.unsent.push_str(",\"input\":");
        input.write_compact(&mut self.unsent);
        self.unsent.push_str("}\n");
        self.unanswered += 1;
    }

    fn is_full(&self) -> bool {
        self.unsent.len() + self.process.unwritten() > MAX_UNREAD_BYTES
    }

    /// After the last request, stdin is closed. That also makes an adapter that never flushes give
    /// up its replies.
    fn flush(&mut self, is_last: bool) {
        if !self.unsent.is_empty() {
            self.process.send(std::mem::take(&mut self.unsent).into_bytes());
        }
        if is_last {
            self.process.close_input();
        }
    }
}

impl<'a> Session<'a> {
    /// Starts a process of `adapter`.
    pub(super) fn start(adapter: &'a Adapter) -> Result<Self, Failure> {
        Ok(Self {
            adapter,
            process: adapter.spawn()?,
            unsent: String::new(),
            unanswered: 0,
            output: LineBuffer::default(),
            was_last_read_small: false,
            bytes_since_reply: 0,
            stray_line: None,
            may_get_hello: true,
            has_repeated_a_reply: false,
        })
    }

    /// Waits for the next reply, which must be to request `seq`. `when_quiet` is called again and
    /// again while the process prints nothing. After an error, the session is of no more use.
    pub(super) fn reply_to(
        &mut self,
        seq: u64,
        when_quiet: &mut dyn FnMut(&mut Self),
    ) -> Result<ReplyOrCrash, Failure> {
        let mut failure = match self.next_reply(self.adapter.timeout, when_quiet) {
            Ok(Some(numbered)) if numbered.seq == seq => return Ok(numbered.reply),
            Ok(Some(numbered)) => {
                self.has_repeated_a_reply = numbered.seq < seq;
                protocol_broken("the reply has the `seq` of another request")
            }
            Ok(None) => self.failure_for_ended_output(),
            Err(failure) => failure,
        };

        if let Some(line) = self.stray_line.take() {
            failure.message +=
                &format!("\nthis was on its stdout, and is a log line or a garbled reply: {line}");
        }
        Err(failure)
    }

    /// The failure of a process whose stdout ended while a reply was due.
    fn failure_for_ended_output(&mut self) -> Failure {
        match self.process.status_by(Instant::now() + SHORT_TIME_TO_EXIT) {
            Some(status) if status.success() && self.stray_line.is_some() => {
                protocol_broken("the adapter ended without a reply")
            }
            status => crashed(status),
        }
    }

    /// Lets the adapter exit after its last reply.
    ///
    /// An error is the fault of the last case: a reply too many or, with a process per case, any
    /// end but a clean one. Other bad ends are noted on the adapter, as they belong to no one case.
    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        self.flush(true);
        let patience = self.time_to_exit();
        let deadline = Instant::now() + patience;

        let failure = match self.next_reply(patience, &mut |_| {}) {
            Ok(Some(_)) => {
                self.has_repeated_a_reply = true;
                return Err(protocol_broken("the adapter replied twice to one request"));
            }
            Ok(None) => match self.process.status_by(deadline) {
                Some(status) if status.success() => return Ok(()),
                Some(status) => crashed(Some(status)),
                None => did_not_exit(),
            },
            Err(failure) if failure.code == ErrorCode::TimedOut => did_not_exit(),
            Err(failure) => failure,
        };

        if self.adapter.is_one_shot {
            return Err(failure);
        }
        if !is_interrupted() {
            self.note_bad_end(failure);
        }
        Ok(())
    }

    fn time_to_exit(&self) -> Duration {
        if self.adapter.is_one_shot {
            self.adapter.timeout
        } else if self.adapter.misbehaviour().has_lingered {
            SHORT_TIME_TO_EXIT
        } else {
            TIME_TO_EXIT.min(self.adapter.timeout)
        }
    }

    /// A process that does not exit only earns a warning. Any other bad end fails the run.
    fn note_bad_end(&mut self, failure: Failure) {
        if failure.code == ErrorCode::TimedOut {
            self.adapter.misbehaviour().has_lingered = true;
        } else {
            let failure = Failure { stderr: self.stderr(), ..failure };
            self.adapter.note_fault(failure, "this was after its last reply");
        }
    }

    /// The end of what the process has written to stderr so far.
    pub(super) fn stderr(&mut self) -> String {
        self.process.stderr()
    }

    /// Kills the process, and returns the end of its stderr.
    pub(super) fn end(mut self) -> String {
        self.process.kill();
        self.stderr()
    }

    fn has_crashed(&mut self) -> bool {
        let status = self.process.status_by(Instant::now() + SHORT_TIME_TO_EXIT);
        status.is_some_and(|status| !status.success())
    }

    /// Waits up to `timeout` for a reply to any request. Returns `None` at the end of the output.
    fn next_reply(
        &mut self,
        timeout: Duration,
        when_quiet: &mut dyn FnMut(&mut Self),
    ) -> Result<Option<NumberedReply>, Failure> {
        // Most replies have been read already, so the clock is asked only when one has not.
        let mut deadline = None;
        let mut has_output_ended = false;
        loop {
            match self.next_buffered_reply() {
                Ok(None) if !has_output_ended => {}
                // A crash cuts off the last line wherever the adapter's buffer had got to.
                Err(_) if has_output_ended && self.has_crashed() => return Ok(None),
                outcome => return outcome,
            }

            let deadline = *deadline.get_or_insert_with(|| Instant::now() + timeout);
            check_limits(self.bytes_since_reply, deadline, timeout)?;

            self.let_replies_gather();
            match self.process.read() {
                Output::Bytes(bytes) => {
                    self.was_last_read_small = bytes.len() < SMALL_READ_BYTES;
                    self.bytes_since_reply += bytes.len();
                    self.output.append(&bytes);
                }
                Output::Quiet => when_quiet(self),
                Output::Ended => {
                    // The last line need not end in a line break.
                    self.output.append(b"\n");
                    has_output_ended = true;
                }
            }
        }
    }

    /// Goes through the whole lines that have been read, up to and including the next reply.
    fn next_buffered_reply(&mut self) -> Result<Option<NumberedReply>, Failure> {
        while let Some(bytes) = self.output.next_line() {
            match Line::parse(bytes, self.may_get_hello)? {
                Line::Blank => {}
                Line::Hello(hello) => self.take_hello(&hello)?,
                Line::Log(text) => {
                    // One line is enough to show, and a flood of them must stay cheap.
                    let shown = || abridged(&String::from_utf8_lossy(text));
                    let first_line = self.stray_line.get_or_insert_with(shown);
                    self.adapter.misbehaviour().count_log_line(first_line);
                }
                Line::Reply(reply) => {
                    self.bytes_since_reply = self.output.unread_bytes();
                    self.unanswered = self.unanswered.saturating_sub(1);
                    self.stray_line = None;
                    self.may_get_hello = false;
                    return Ok(Some(reply));
                }
            }
        }
        Ok(None)
    }

    /// Waking this thread for each reply costs the adapter more than a small case does. So when
    /// replies trickle in, the thread sleeps for a moment, too short for the adapter to run out of
    /// requests.
    fn let_replies_gather(&mut self) {
        let pause = (QUICKEST_REPLY * self.unanswered).min(LONGEST_PAUSE);
        if self.was_last_read_small && pause >= SHORTEST_PAUSE {
            std::thread::sleep(pause);
        }
        self.was_last_read_small = false;
    }

    /// Stores the adapter's hello. Its features decide what is checked, so it must precede every reply.
    fn take_hello(&mut self, hello: &Value) -> Result<(), Failure> {
        let malformed = |error| protocol_broken(format!("the hello is malformed {error}"));
        let hello = Hello::from_value(hello).map_err(malformed)?;
        refuse_slips(&hello.extra, &["features", "operations"]).map_err(malformed)?;

        if !self.may_get_hello {
            return Err(protocol_broken("a hello comes once, and before the first reply"));
        }
        self.may_get_hello = false;
        self.adapter.hello.get_or_init(|| hello);
        Ok(())
    }
}
