//! A child process without the feature `suites`, which brings the crates for process groups.

use std::io;
use std::process::Command;

use super::Pipes;

/// A process that has been started. Killing it does not end the processes that it started.
pub struct Child(std::process::Child);

impl Child {
    pub(in crate::process) fn spawn(
        mut command: Command,
        _has_own_group: bool,
    ) -> io::Result<Self> {
        command.spawn().map(Self)
    }

    pub(in crate::process) fn without_group(&mut self) -> &mut std::process::Child {
        &mut self.0
    }

    pub(in crate::process) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(in crate::process) fn take_pipes(&mut self) -> Pipes {
        Pipes {
            stdin: self.0.stdin.take(),
            stdout: self.0.stdout.take(),
            stderr: self.0.stderr.take(),
        }
    }

    pub(in crate::process) fn kill(&mut self) {
        let _ = self.0.kill();
    }
}
