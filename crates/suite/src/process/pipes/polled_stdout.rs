//! Reads a process's stdout on Unix, where `poll` can wait on a pipe with a timeout. That saves a
//! thread for each process.

use std::io;
use std::process::ChildStdout;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Chunks, Output};

pub struct Stdout(Chunks<ChildStdout>);

impl Stdout {
    pub fn new(pipe: ChildStdout) -> io::Result<Self> {
        Ok(Self(Chunks::new(pipe)))
    }

    pub fn read_within(&mut self, timeout: Duration) -> Output {
        let timeout = Timespec::try_from(timeout).unwrap_or_default();
        match poll(&mut [PollFd::new(&self.0.pipe, PollFlags::IN)], Some(&timeout)) {
            Ok(0) | Err(_) => Output::Quiet,
            Ok(_) => self.0.next().map_or(Output::Ended, |bytes| Output::Bytes(bytes.to_vec())),
        }
    }
}
