//! Keeps the last lines that a process printed on stderr, for error messages.

use std::process::ChildStderr;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::read_chunks;
use crate::process::trace;

const KEPT_BYTES: usize = 4096;
const SHOWN_LINES: usize = 20;

/// The stderr of a process.
///
/// Most short-lived processes end before their stderr matters. So the thread that reads the pipe
/// does not start until [`Stderr::start_reading`] is called.
pub struct Stderr {
    /// The pipe, until the thread takes it.
    pipe: Option<ChildStderr>,
    /// Whether the thread also copies what it reads to this process's stderr.
    is_traced: bool,
    tail: Arc<Mutex<Vec<u8>>>,
    /// Nothing is sent on this channel. It disconnects when the thread has read the pipe to its
    /// end.
    end_of_pipe: Option<Receiver<()>>,
}

impl Stderr {
    pub fn new(pipe: Option<ChildStderr>, is_traced: bool) -> Self {
        Self { pipe, is_traced, tail: Arc::default(), end_of_pipe: None }
    }

    pub fn is_being_read(&self) -> bool {
        self.end_of_pipe.is_some()
    }

    /// Starts the thread that reads the pipe, unless it has been started already.
    pub fn start_reading(&mut self) {
        let Some(pipe) = self.pipe.take() else { return };
        let (sender, receiver) = channel();
        self.end_of_pipe = Some(receiver);
        let tail = Arc::clone(&self.tail);
        let is_traced = self.is_traced;

        let _ = read_chunks(pipe, move |chunk| {
            // This moves the sender into the closure, so that it is dropped when the thread ends.
            let _sender = &sender;
            if is_traced {
                trace::pass_on(chunk);
            }
            let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
            tail.extend_from_slice(chunk);
            let excess = tail.len().saturating_sub(KEPT_BYTES);
            tail.drain(..excess);
            true
        });
    }

    /// Waits until the thread has read the pipe to its end, but no longer than `timeout`.
    pub fn wait_for_end(&self, timeout: Duration) {
        if let Some(end_of_pipe) = &self.end_of_pipe {
            let _ = end_of_pipe.recv_timeout(timeout);
        }
    }

    /// The last lines that have been read so far.
    pub fn last_lines(&self) -> String {
        let tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(&tail);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
    }
}
