//! The stdout of a process on Unix, which can wait on a pipe for a time. That spares a thread for each.

use std::io;
use std::process::ChildStdout;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Chunks, Output};

pub struct Stdout(Chunks<ChildStdout>);

impl Stdout {
    pub fn of(pipe: ChildStdout) -> io::Result<Self> {
        Ok(Self(Chunks::of(pipe)))
    }

    pub fn read_within(&mut self, patience: Duration) -> Output {
        let timeout = Timespec::try_from(patience).unwrap_or_default();
        match poll(&mut [PollFd::new(&self.0.pipe, PollFlags::IN)], Some(&timeout)) {
            Ok(0) | Err(_) => Output::Quiet,
            Ok(_) => self.0.next().map_or(Output::Ended, |bytes| Output::Bytes(bytes.to_vec())),
        }
    }
}
