//! A child process whose pipes can never block the runner.

mod pipes;
pub mod platform;
mod trace;

use std::io::{self, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use pipes::Output;
use pipes::{PIPE_CAPACITY, read_chunks};
use process_wrap::std::ChildWrapper;
#[cfg(feature = "cli")]
pub(crate) use trace::note;

/// How long a wait lasts before the caller gets to look around.
pub(crate) const TICK: Duration = Duration::from_millis(20);
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 20;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
#[cfg(feature = "cli")]
static IS_OWN_CHOICE: AtomicBool = AtomicBool::new(false);

/// Stops every run in this process, as Ctrl-C does. They end their adapters and return.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Like [`interrupt`], for a command that has itself chosen to stop. It then ends with its usual status.
#[cfg(feature = "cli")]
pub fn stop() {
    IS_OWN_CHOICE.store(true, Ordering::Relaxed);
    interrupt();
}

/// Whether it has been interrupted from outside.
#[cfg(feature = "cli")]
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
    #[cfg(feature = "cli")]
    Reader,
    /// The same, and it may use the terminal. What it starts is then not ended with it.
    Debugger,
}

enum Input {
    /// The pipe, and how much it has been given.
    Direct(ChildStdin, usize),
    Queued(Sender<Vec<u8>>),
    Closed,
}

/// Dropping it ends the process and all that the process started.
pub(crate) struct Process {
    child: Box<dyn ChildWrapper>,
    input: Input,
    /// How many bytes are queued for it.
    unwritten: Arc<AtomicUsize>,
    output: pipes::Stdout,
    stderr: Arc<Mutex<Vec<u8>>>,
    /// Disconnects when stderr has been read to its end.
    stderr_open: Option<Receiver<()>>,
    status: Option<ExitStatus>,
    /// Shows its stdout, if it is traced.
    trace: Option<trace::Lines>,
}

impl Process {
    pub(crate) fn spawn(mut command: Command, audience: Audience) -> io::Result<Self> {
        let is_traced = audience != Audience::Nobody;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = platform::spawn(command, audience != Audience::Debugger)?;
        let input = child.stdin().take().map_or(Input::Closed, |stdin| Input::Direct(stdin, 0));
        let output = pipes::Stdout::of(child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?)?;
        let mut process = Self {
            child,
            input,
            unwritten: Arc::default(),
            output,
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
        let Some(pipe) = self.child.stderr().take() else { return };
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
    pub(crate) fn send(&mut self, bytes: Vec<u8>) {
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
    pub(crate) fn unwritten(&self) -> usize {
        self.unwritten.load(Ordering::Relaxed)
    }

    /// The process sees the end of its input once it has read what was sent.
    pub(crate) fn close_input(&mut self) {
        self.input = Input::Closed;
    }

    pub(crate) fn read(&mut self) -> Output {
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

    fn poll(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            self.status = self.child.inner_mut().try_wait().ok().flatten();
            if self.status.is_some() {
                let _ = self.child.start_kill();
            }
        }
        self.status
    }

    /// How it ended, unless it is still running at `deadline`.
    pub(crate) fn status_by(&mut self, deadline: Instant) -> Option<ExitStatus> {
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
    pub(crate) fn stderr(&mut self) -> String {
        self.drain_stderr();
        if let (Some(_), Some(open)) = (self.status, &self.stderr_open) {
            let _ = open.recv_timeout(10 * TICK);
        }
        let tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(&tail);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
    }

    pub(crate) fn kill(&mut self) {
        if self.status.is_none() {
            let _ = (self.child.start_kill(), self.child.inner_mut().start_kill());
            self.status = self.child.inner_mut().wait().ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
