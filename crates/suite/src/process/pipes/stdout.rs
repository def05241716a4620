//! Reads a process's stdout on a thread of its own, where a pipe cannot be read with a timeout.

use std::io;
use std::process::ChildStdout;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use super::{Output, read_chunks};

/// The thread reads no further ahead than this, so a process that floods its pipe cannot fill
/// memory.
const MAX_QUEUED_CHUNKS: usize = 64;

pub struct Stdout(Receiver<Vec<u8>>);

impl Stdout {
    pub fn new(pipe: ChildStdout) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(MAX_QUEUED_CHUNKS);
        read_chunks(pipe, move |chunk| sender.send(chunk.to_vec()).is_ok())?;
        Ok(Self(chunks))
    }

    pub fn read_within(&mut self, timeout: Duration) -> Output {
        match self.0.recv_timeout(timeout) {
            Ok(bytes) => Output::Bytes(bytes),
            Err(RecvTimeoutError::Timeout) => Output::Quiet,
            Err(RecvTimeoutError::Disconnected) => Output::Ended,
        }
    }
}
