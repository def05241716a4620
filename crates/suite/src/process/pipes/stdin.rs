//! Writes to a process's stdin without ever waiting for the process to read.

use std::io::Write;
use std::process::ChildStdin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};

use super::PIPE_CAPACITY;

/// The stdin of a process.
///
/// The first few kilobytes always fit into the pipe, and are written directly. More could block, so
/// a thread takes over then. A process that gets one small request thus needs no thread.
pub struct Stdin {
    state: State,
    /// How many bytes are waiting for the thread to write them.
    queued_bytes: Arc<AtomicUsize>,
}

enum State {
    Direct { pipe: ChildStdin, written_bytes: usize },
    Queued(Sender<Vec<u8>>),
    Closed,
}

impl Stdin {
    pub fn new(pipe: Option<ChildStdin>) -> Self {
        let state = match pipe {
            Some(pipe) => State::Direct { pipe, written_bytes: 0 },
            None => State::Closed,
        };
        Self { state, queued_bytes: Arc::default() }
    }

    /// Writes or queues `bytes`. Errors are ignored: a process that has stopped reading is noticed
    /// when it fails to answer.
    pub fn write(&mut self, bytes: Vec<u8>) {
        if let State::Direct { pipe, written_bytes } = &mut self.state {
            if *written_bytes + bytes.len() <= PIPE_CAPACITY {
                let _ = pipe.write_all(&bytes);
                *written_bytes += bytes.len();
                return;
            }
            self.start_thread();
        }

        if let State::Queued(queue) = &self.state {
            self.queued_bytes.fetch_add(bytes.len(), Ordering::Relaxed);
            let _ = queue.send(bytes);
        }
    }

    /// Hands the pipe to a thread that writes whatever is queued. If no thread can be started, the
    /// pipe is closed.
    fn start_thread(&mut self) {
        let State::Direct { mut pipe, .. } = std::mem::replace(&mut self.state, State::Closed)
        else {
            return;
        };
        let (sender, receiver) = channel::<Vec<u8>>();
        let queued_bytes = Arc::clone(&self.queued_bytes);

        let write_queued = move || {
            for bytes in receiver {
                if pipe.write_all(&bytes).is_err() {
                    break;
                }
                queued_bytes.fetch_sub(bytes.len(), Ordering::Relaxed);
            }
        };
        if std::thread::Builder::new().spawn(write_queued).is_ok() {
            self.state = State::Queued(sender);
        }
    }

    pub fn queued_bytes(&self) -> usize {
        self.queued_bytes.load(Ordering::Relaxed)
    }

    /// Closes the pipe, once everything that is queued has been written.
    pub fn close(&mut self) {
        self.state = State::Closed;
    }
}
