//! Reading what a process prints, without ever waiting on it for long.

#[cfg_attr(all(unix, feature = "suites"), path = "pipes/polled_stdout.rs")]
mod stdout;

use std::io::{self, Read};

pub(super) use stdout::Stdout;

/// Every system's pipes take this much without a reader.
pub(super) const PIPE_CAPACITY: usize = 4096;
const CHUNK: usize = 1 << 16;

/// What came of waiting for a process to print.
pub enum Output {
    /// It printed these.
    Bytes(Vec<u8>),
    /// Nothing came in the time that was allowed.
    Quiet,
    /// There will be no more.
    Ended,
}

/// A pipe, and a buffer that grows once the pipe has filled it.
struct Chunks<R> {
    pipe: R,
    buffer: Vec<u8>,
}

impl<R: Read> Chunks<R> {
    fn of(pipe: R) -> Self {
        Self { pipe, buffer: vec![0; PIPE_CAPACITY] }
    }

    /// Waits for some bytes. `None` is the end.
    fn next(&mut self) -> Option<&[u8]> {
        let count = loop {
            match self.pipe.read(&mut self.buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => break read.ok().filter(|count| *count > 0)?,
            }
        };
        if count == self.buffer.len() {
            self.buffer.resize(CHUNK, 0);
        }
        Some(&self.buffer[..count])
    }
}

/// Reads `pipe` on a thread of its own, for as long as `take` says that it wants more.
pub(super) fn read_chunks(
    pipe: impl Read + Send + 'static,
    mut take: impl FnMut(&[u8]) -> bool + Send + 'static,
) -> io::Result<()> {
    let mut chunks = Chunks::of(pipe);
    let read = move || while chunks.next().is_some_and(&mut take) {};
    std::thread::Builder::new().stack_size(CHUNK).spawn(read).map(drop)
}
