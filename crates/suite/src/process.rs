//! Runs adapters, loaders and judges as child processes. No pipe of a child can block its caller,
//! and no child outlives the [`Process`] that stands for it.

mod helper;
mod interruption;
mod pipes;
pub mod platform;
mod trace;

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use helper::{Helper, Running};
pub use interruption::{interrupt, is_interrupted, is_signalled, set_supervisor, stop};
pub use pipes::Output;
use platform::Child;
pub use trace::note;

/// The usual length of one wait. Between waits, a caller checks for deadlines and for Ctrl-C.
pub const TICK: Duration = Duration::from_millis(20);
/// The length of a wait while nothing reads the child's stderr. It is short, because the child may
/// be blocked on that pipe.
const SHORT_TICK: Duration = Duration::from_millis(4);
/// How long to wait for the rest of a child's output once the child has ended. The pipe may never
/// close, because a process that the child started may keep it open.
const WAIT_AFTER_EXIT: Duration = Duration::from_millis(200);
/// How long to poll for a child's exit without sleeping. A child that has closed its pipes is
/// usually microseconds from its end.
const BUSY_WAIT: Duration = Duration::from_micros(300);

/// How much of what a child process does is shown to the user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracing {
    /// Nothing is shown.
    Off,
    /// Everything that passes through the child's pipes is shown on stderr.
    Traffic,
    /// Everything is shown, and the child may use the terminal. For that it must stay in this
    /// process's group, so the processes that it starts are not ended with it.
    Debugger,
}

/// Why a process gave no line, or not all of its output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReadError {
    /// The child closed its stdout first.
    Ended,
    /// The child took too long.
    TimedOut,
    /// The child printed too much.
    TooLong,
    /// This process has been interrupted.
    Interrupted,
}

/// A child process. Dropping this ends the child, and everything that the child started.
pub struct Process {
    child: Child,
    stdin: pipes::Stdin,
    stdout: pipes::Stdout,
    stderr: pipes::Stderr,
    /// What has been read from stdout, and not yet returned by `read_line` or `read_rest`.
    received: Vec<u8>,
    /// The exit status, once the child is known to have ended.
    status: Option<ExitStatus>,
    /// Shows what the child prints on stdout, if its traffic is to be shown.
    trace: Option<trace::Lines>,
}

impl Process {
    /// Starts `command`, with pipes for its stdin, stdout and stderr.
    pub fn spawn(mut command: Command, tracing: Tracing) -> io::Result<Self> {
        // Ctrl-C does not reach a child in a group of its own, so that needs a supervisor.
        let is_supervised = interruption::start_supervisor();
        let has_own_group = is_supervised && tracing != Tracing::Debugger;
        let is_traced = tracing != Tracing::Off;

        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Child::spawn(command, has_own_group)?;
        let pipes = child.take_pipes();
        let stdout = pipes::Stdout::new(pipes.stdout.ok_or(io::ErrorKind::BrokenPipe)?)?;

        let mut process = Self {
            child,
            stdin: pipes::Stdin::new(pipes.stdin),
            stdout,
            stderr: pipes::Stderr::new(pipes.stderr, is_traced),
            received: Vec::new(),
            status: None,
            trace: None,
        };
        if is_traced {
            trace::note(format_args!("started the adapter as process {}", process.child.id()));
            process.trace = Some(trace::Lines::with_prefix("<-"));
            process.stderr.start_reading();
        }
        Ok(process)
    }

    /// Sends `bytes` to the child's stdin, and never waits. A child that has stopped reading is
    /// noticed when it fails to answer.
    pub fn send(&mut self, bytes: Vec<u8>) {
        if self.trace.is_some() {
            trace::Lines::with_prefix("->").add(&bytes);
        }
        self.stdin.write(bytes);
    }

    /// How many bytes have been sent, and are not yet in the child's pipe.
    pub fn unwritten(&self) -> usize {
        self.stdin.queued_bytes()
    }

    /// Closes the child's stdin. The child sees the end of its input once it has read what was
    /// sent.
    pub fn close_input(&mut self) {
        self.stdin.close();
    }

    /// Waits briefly for the child to print something.
    pub fn read(&mut self) -> Output {
        let had_ended = self.status.is_some();
        let timeout = if had_ended {
            WAIT_AFTER_EXIT
        } else if self.stderr.is_being_read() {
            TICK
        } else {
            SHORT_TICK
        };

        match self.stdout.read_within(timeout) {
            Output::Bytes(bytes) => {
                if let Some(trace) = &mut self.trace {
                    trace.add(&bytes);
                }
                Output::Bytes(bytes)
            }
            Output::Quiet if !had_ended => {
                // The child may be quiet because its stderr is full, or because it has ended.
                self.stderr.start_reading();
                self.poll();
                Output::Quiet
            }
            Output::Quiet | Output::Ended => Output::Ended,
        }
    }

    /// Reads the child's next line, of up to `limit` bytes. The last line need not end in a
    /// newline.
    pub fn read_line(&mut self, timeout: Duration, limit: usize) -> Result<Vec<u8>, ReadError> {
        let deadline = Instant::now() + timeout;
        let mut searched = 0;
        loop {
            if let Some(offset) = self.received[searched..].iter().position(|byte| *byte == b'\n') {
                let rest = self.received.split_off(searched + offset + 1);
                return Ok(std::mem::replace(&mut self.received, rest));
            }
            searched = self.received.len();

            match self.receive(deadline, limit) {
                Ok(()) => {}
                Err(ReadError::Ended) if !self.received.is_empty() => {
                    return Ok(std::mem::take(&mut self.received));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Reads everything that the child prints until it closes its stdout, up to `limit` bytes.
    pub fn read_rest(&mut self, deadline: Instant, limit: usize) -> Result<Vec<u8>, ReadError> {
        loop {
            match self.receive(deadline, limit) {
                Ok(()) => {}
                Err(ReadError::Ended) => return Ok(std::mem::take(&mut self.received)),
                Err(error) => return Err(error),
            }
        }
    }

    /// Waits briefly for output and adds it to `received`, unless there is a reason to give up.
    fn receive(&mut self, deadline: Instant, limit: usize) -> Result<(), ReadError> {
        if is_interrupted() {
            return Err(ReadError::Interrupted);
        }
        if self.received.len() > limit {
            return Err(ReadError::TooLong);
        }
        if Instant::now() > deadline {
            return Err(ReadError::TimedOut);
        }

        match self.read() {
            Output::Bytes(bytes) => self.received.extend(bytes),
            Output::Quiet => {}
            Output::Ended => return Err(ReadError::Ended),
        }
        Ok(())
    }

    /// Checks whether the child has ended. If it has, ends whatever it left running.
    fn poll(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            self.status = self.child.without_group().try_wait().ok().flatten();
            if self.status.is_some() {
                self.child.kill();
            }
        }
        self.status
    }

    /// Waits for the child to end. Returns `None` if it is still running at `deadline`, or when
    /// this process is interrupted.
    pub fn status_by(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let started = Instant::now();
        while self.poll().is_none() && Instant::now() < deadline && !is_interrupted() {
            let waited = started.elapsed();
            if waited < BUSY_WAIT {
                std::thread::yield_now();
                continue;
            }
            if waited > TICK {
                // The child may be unable to end because its stderr is full.
                self.stderr.start_reading();
            }
            // The pauses grow with the wait, so that a quick exit is noticed quickly.
            std::thread::sleep((waited / 4).min(TICK));
        }
        self.status
    }

    /// The last lines that the child has printed on stderr so far.
    pub fn stderr(&mut self) -> String {
        self.stderr.start_reading();
        if self.status.is_some() {
            self.stderr.wait_for_end(WAIT_AFTER_EXIT);
        }
        self.stderr.last_lines()
    }

    /// Ends the child now, with everything that it started.
    pub fn kill(&mut self) {
        if self.status.is_none() {
            self.child.kill();
            self.status = self.child.without_group().wait().ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
