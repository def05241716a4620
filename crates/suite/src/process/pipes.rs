//! The three pipes of a child process. None of them makes its user wait for long.

mod stderr;
mod stdin;
#[cfg_attr(all(unix, feature = "suites"), path = "pipes/polled_stdout.rs")]
mod stdout;

use std::io::{self, Read};

pub(super) use stderr::Stderr;
pub(super) use stdin::Stdin;
pub(super) use stdout::Stdout;

/// How many bytes fit into a pipe that nobody reads, on every system.
const PIPE_CAPACITY: usize = 4096;
const MAX_CHUNK_BYTES: usize = 1 << 16;
const READER_STACK_BYTES: usize = 1 << 16;

/// What came of waiting for a process to print.
pub enum Output {
    /// The process printed these bytes.
    Bytes(Vec<u8>),
    /// Nothing came in the time that was allowed.
    Quiet,
    /// There will be no more.
    Ended,
}

/// Reads a pipe in chunks. The buffer starts small, as most processes print little, and grows once
/// a read has filled it.
struct Chunks<R> {
    pipe: R,
    buffer: Vec<u8>,
}

impl<R: Read> Chunks<R> {
    fn new(pipe: R) -> Self {
        Self { pipe, buffer: vec![0; PIPE_CAPACITY] }
    }

    /// Waits for some bytes. Returns `None` at the end of the pipe, and on an error.
    fn next(&mut self) -> Option<&[u8]> {
        let count = loop {
            match self.pipe.read(&mut self.buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return None,
                Ok(count) => break count,
            }
        };
        if count == self.buffer.len() {
            self.buffer.resize(MAX_CHUNK_BYTES, 0);
        }
        Some(&self.buffer[..count])
    }
}

/// Reads `pipe` on a thread of its own, and passes each chunk to `consume` until that returns
/// false.
fn read_chunks(
    pipe: impl Read + Send + 'static,
    mut consume: impl FnMut(&[u8]) -> bool + Send + 'static,
) -> io::Result<()> {
    let mut chunks = Chunks::new(pipe);
    let read = move || {
        while let Some(chunk) = chunks.next() {
            if !consume(chunk) {
                break;
            }
        }
    };
    std::thread::Builder::new().stack_size(READER_STACK_BYTES).spawn(read).map(drop)
}
