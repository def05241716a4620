//! The stdout of a process, which a thread of its own reads.

use std::io;
use std::process::ChildStdout;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use super::{Output, read_chunks};

pub struct Stdout(Receiver<Vec<u8>>);

impl Stdout {
    pub fn of(pipe: ChildStdout) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(64);
        read_chunks(pipe, move |chunk| sender.send(chunk.to_vec()).is_ok())?;
        Ok(Self(chunks))
    }

    pub fn read_within(&mut self, patience: Duration) -> Output {
        match self.0.recv_timeout(patience) {
            Ok(bytes) => Output::Bytes(bytes),
            Err(RecvTimeoutError::Timeout) => Output::Quiet,
            Err(RecvTimeoutError::Disconnected) => Output::Ended,
        }
    }
}
