//! Adapters, loaders and judges: child processes whose pipes can never block their caller, and
//! which end when it does.

mod helper;
mod pipes;
pub mod platform;
mod trace;

use std::io::{self, Write};
use std::process::{ChildStderr, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub use helper::{Helper, Running};
pub use pipes::Output;
use pipes::{PIPE_CAPACITY, read_chunks};
use platform::Child;
pub use trace::note;

/// How long a wait lasts before the caller gets to look around.
pub const TICK: Duration = Duration::from_millis(20);
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 20;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static IS_OWN_CHOICE: AtomicBool = AtomicBool::new(false);

static SUPERVISOR: OnceLock<fn()> = OnceLock::new();

/// Has `start` called before the first process is. It must see to it that a signal leads to [`interrupt`].
pub fn set_supervisor(start: fn()) {
    let _ = SUPERVISOR.set(start);
}

/// Starts the supervisor, if there is one. Without one, a child stays in this process's group,
/// where Ctrl-C reaches it.
fn supervise() -> bool {
    static STARTED: Once = Once::new();
    SUPERVISOR.get().inspect(|start| STARTED.call_once(**start)).is_some()
}

/// Stops every run in this process, as Ctrl-C does. They end their adapters and return.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Like [`interrupt`], for a command that has itself chosen to stop. It then ends with its usual status.
pub fn stop() {
    IS_OWN_CHOICE.store(true, Ordering::Relaxed);
    interrupt();
}

/// Whether it has been interrupted from outside.
pub fn is_signalled() -> bool {
    is_interrupted() && !IS_OWN_CHOICE.load(Ordering::Relaxed)
}

/// Whether [`interrupt`] has been called.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Who follows a process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    /// Only the runner.
    Nobody,
    /// All that passes its pipes is shown on stderr.
    Reader,
    /// The same, and it may use the terminal. What it starts is then not ended with it.
    Debugger,
}

/// Why a process gave no line, or not all of its output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    /// It closed its stdout first.
    Ended,
    /// It took too long.
    TimedOut,
    /// It printed too much.
    TooLong,
    /// This process has been interrupted.
    Interrupted,
}

enum Input {
    /// The pipe, and how much it has been given.
    Direct(ChildStdin, usize),
    Queued(Sender<Vec<u8>>),
    Closed,
}

/// Dropping it ends the process and all that the process started.
pub struct Process {
    child: Child,
    input: Input,
    /// How many bytes are queued for it.
    unwritten: Arc<AtomicUsize>,
    output: pipes::Stdout,
    /// What has been read of stdout for a line, and not yet given out.
    received: Vec<u8>,
    /// Until a thread reads it.
    stderr_pipe: Option<ChildStderr>,
    stderr: Arc<Mutex<Vec<u8>>>,
    /// Disconnects when stderr has been read to its end.
    stderr_open: Option<Receiver<()>>,
    status: Option<ExitStatus>,
    /// Shows its stdout, if it is traced.
    trace: Option<trace::Lines>,
}

impl Process {
    /// Starts `command`, with pipes for its stdin, stdout and stderr.
    pub fn spawn(mut command: Command, audience: Audience) -> io::Result<Self> {
        let is_traced = audience != Audience::Nobody;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Child::spawn(command, supervise() && audience != Audience::Debugger)?;
        let (stdin, stdout, stderr_pipe) = child.take_pipes();
        let input = stdin.map_or(Input::Closed, |stdin| Input::Direct(stdin, 0));
        let output = pipes::Stdout::of(stdout.ok_or(io::ErrorKind::BrokenPipe)?)?;
        let mut process = Self {
            child,
            input,
            unwritten: Arc::default(),
            output,
            received: Vec::new(),
            stderr_pipe,
            stderr: Arc::default(),
            stderr_open: None,
            status: None,
            trace: is_traced.then(|| trace::Lines::after("<-")),
        };
        if is_traced {
            trace::note(format_args!("started the adapter as process {}", process.child.id()));
            process.drain_stderr();
        }
        Ok(process)
    }

    /// Most short-lived processes end before their stderr matters, so its thread starts late: when
    /// the process falls quiet, as it would on a full pipe, or when the text is asked for.
    fn drain_stderr(&mut self) {
        let Some(pipe) = self.stderr_pipe.take() else { return };
        let ((still_open, stderr_open), tail) = (channel(), Arc::clone(&self.stderr));
        self.stderr_open = Some(stderr_open);
        let is_traced = self.trace.is_some();
        let _ = read_chunks(pipe, move |chunk| {
            if is_traced {
                trace::pass_on(chunk);
            }
            let (_held, mut tail) =
                (&still_open, tail.lock().unwrap_or_else(PoisonError::into_inner));
            tail.extend_from_slice(chunk);
            let excess = tail.len().saturating_sub(STDERR_BYTES);
            tail.drain(..excess);
            true
        });
    }

    /// Never waits. A process that has stopped reading is noticed by its silence.
    pub fn send(&mut self, bytes: Vec<u8>) {
        if self.trace.is_some() {
            trace::Lines::after("->").add(&bytes);
        }
        self.write(bytes);
    }

    fn write(&mut self, bytes: Vec<u8>) {
        match std::mem::replace(&mut self.input, Input::Closed) {
            Input::Direct(mut pipe, given) if given + bytes.len() <= PIPE_CAPACITY => {
                let _ = pipe.write_all(&bytes);
                self.input = Input::Direct(pipe, given + bytes.len());
            }
            Input::Direct(mut pipe, _) => {
                let (queue, queued) = channel::<Vec<u8>>();
                let unwritten = Arc::clone(&self.unwritten);
                let write = move || {
                    for bytes in
                        queued.into_iter().take_while(|bytes| pipe.write_all(bytes).is_ok())
                    {
                        unwritten.fetch_sub(bytes.len(), Ordering::Relaxed);
                    }
                };
                if std::thread::Builder::new().spawn(write).is_ok() {
                    self.input = Input::Queued(queue);
                    self.write(bytes);
                }
            }
            Input::Queued(queue) => {
                self.unwritten.fetch_add(bytes.len(), Ordering::Relaxed);
                let _ = queue.send(bytes);
                self.input = Input::Queued(queue);
            }
            Input::Closed => {}
        }
    }

    /// How many bytes have been sent, and are not yet in its pipe.
    pub fn unwritten(&self) -> usize {
        self.unwritten.load(Ordering::Relaxed)
    }

    /// The process sees the end of its input once it has read what was sent.
    pub fn close_input(&mut self) {
        self.input = Input::Closed;
    }

    /// What it prints within a moment.
    pub fn read(&mut self) -> Output {
        // Something it started may keep the pipe open, so its own end counts as the pipe's.
        let had_ended = self.status.is_some();
        let patience = if had_ended {
            10 * TICK
        } else if self.stderr_open.is_none() {
            TICK / 5
        } else {
            TICK
        };
        match self.output.read_within(patience) {
            Output::Bytes(bytes) => {
                if let Some(trace) = &mut self.trace {
                    trace.add(&bytes);
                }
                Output::Bytes(bytes)
            }
            Output::Quiet if !had_ended => {
                self.drain_stderr();
                self.poll();
                Output::Quiet
            }
            _ => Output::Ended,
        }
    }

    /// Its next line, or else the last one that has no end. That may have up to `limit` bytes.
    pub fn read_line(&mut self, patience: Duration, limit: usize) -> Result<Vec<u8>, Silence> {
        let deadline = Instant::now() + patience;
        let mut searched = 0;
        loop {
            if let Some(length) = self.received[searched..].iter().position(|byte| *byte == b'\n') {
                let rest = self.received.split_off(searched + length + 1);
                return Ok(std::mem::replace(&mut self.received, rest));
            }
            searched = self.received.len();
            match self.receive(deadline, limit) {
                Err(Silence::Ended) if searched > 0 => {
                    return Ok(std::mem::take(&mut self.received));
                }
                received => received?,
            }
        }
    }

    /// All that it prints until it closes its stdout, up to `limit` bytes.
    pub fn read_rest(&mut self, deadline: Instant, limit: usize) -> Result<Vec<u8>, Silence> {
        loop {
            match self.receive(deadline, limit) {
                Err(Silence::Ended) => return Ok(std::mem::take(&mut self.received)),
                received => received?,
            }
        }
    }

    fn receive(&mut self, deadline: Instant, limit: usize) -> Result<(), Silence> {
        if is_interrupted() {
            return Err(Silence::Interrupted);
        } else if self.received.len() > limit {
            return Err(Silence::TooLong);
        } else if Instant::now() > deadline {
            return Err(Silence::TimedOut);
        }
        match self.read() {
            Output::Bytes(bytes) => self.received.extend(bytes),
            Output::Quiet => {}
            Output::Ended => return Err(Silence::Ended),
        }
        Ok(())
    }

    fn poll(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            self.status = self.child.own().try_wait().ok().flatten();
            if self.status.is_some() {
                self.child.kill();
            }
        }
        self.status
    }

    /// How it ended, unless it is still running at `deadline`.
    pub fn status_by(&mut self, deadline: Instant) -> Option<ExitStatus> {
        let started = Instant::now();
        while self.poll().is_none() && Instant::now() < deadline && !is_interrupted() {
            // A process that has closed its pipes is usually microseconds from its end.
            match started.elapsed() {
                waited if waited < Duration::from_micros(300) => std::thread::yield_now(),
                waited => {
                    if waited > TICK {
                        self.drain_stderr();
                    }
                    std::thread::sleep((waited / 4).min(TICK));
                }
            }
        }
        self.status
    }

    /// The last lines of its stderr so far.
    pub fn stderr(&mut self) -> String {
        self.drain_stderr();
        if let (Some(_), Some(open)) = (self.status, &self.stderr_open) {
            let _ = open.recv_timeout(10 * TICK);
        }
        let tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(&tail);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
    }

    /// Ends it now, with all that it started.
    pub fn kill(&mut self) {
        if self.status.is_none() {
            self.child.kill();
            self.status = self.child.own().wait().ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
