//! A child process that is ended together with all that it starts.

use std::io;
use std::process::Command;

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::Pipes;

/// A process that has been started.
pub struct Child(Box<dyn ChildWrapper>);

impl Child {
    /// Starts `command`. In a group of its own, it can be ended together with everything it starts,
    /// but cannot read from the terminal.
    pub fn spawn(command: Command, has_own_group: bool) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        if has_own_group {
            #[cfg(unix)]
            command.wrap(process_wrap::std::ProcessGroup::leader());
            #[cfg(windows)]
            command.wrap(process_wrap::std::JobObject);
        }
        command.spawn().map(Self)
    }

    /// The process alone, without its group.
    pub fn without_group(&mut self) -> &mut dyn ChildWrapper {
        self.0.inner_mut()
    }

    pub(in crate::process) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(in crate::process) fn take_pipes(&mut self) -> Pipes {
        Pipes {
            stdin: self.0.stdin().take(),
            stdout: self.0.stdout().take(),
            stderr: self.0.stderr().take(),
        }
    }

    /// Kills the process, and every process in its group.
    pub(in crate::process) fn kill(&mut self) {
        let _ = self.0.start_kill();
        // The process may have left its group.
        let _ = self.without_group().start_kill();
    }

    /// Asks the process to end in good order. On Windows the console has done that already.
    pub fn ask_to_end(&self) {
        #[cfg(unix)]
        let _ = self.0.signal(rustix::process::Signal::TERM.as_raw());
    }
}
