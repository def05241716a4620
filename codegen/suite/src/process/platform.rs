//! All that differs between operating systems in starting and ending processes.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command};

#[cfg(feature = "suites")]
use process_wrap::std::{ChildWrapper, CommandWrap};

/// A process that has been started.
#[cfg(feature = "suites")]
pub struct Child(Box<dyn ChildWrapper>);

#[cfg(feature = "suites")]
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
    pub fn own(&mut self) -> &mut dyn ChildWrapper {
        self.0.inner_mut()
    }

    pub(super) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(super) fn take_pipes(&mut self) -> Pipes {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// Kills it, and all that is in its group.
    pub(super) fn kill(&mut self) {
        let _ = (self.0.start_kill(), self.own().start_kill());
    }

    /// Lets it end in good order. On Windows, the console has told it already.
    pub fn ask_to_end(&self) {
        #[cfg(unix)]
        let _ = self.0.signal(rustix::process::Signal::TERM.as_raw());
    }
}

/// A process that has been started. Without the crates for groups, it is ended alone.
#[cfg(not(feature = "suites"))]
pub struct Child(std::process::Child);

#[cfg(not(feature = "suites"))]
impl Child {
    pub(super) fn spawn(mut command: Command, _has_own_group: bool) -> io::Result<Self> {
        command.spawn().map(Self)
    }

    pub(super) fn own(&mut self) -> &mut std::process::Child {
        &mut self.0
    }

    pub(super) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(super) fn take_pipes(&mut self) -> Pipes {
        (self.0.stdin.take(), self.0.stdout.take(), self.0.stderr.take())
    }

    pub(super) fn kill(&mut self) {
        let _ = self.0.kill();
    }
}

type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

/// The words that have the system's shell run `line`.
pub fn shell_words(line: &str) -> Vec<String> {
    let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    shell.into_iter().chain([line]).map(str::to_owned).collect()
}

/// While it lives, processes that leave a child's group are adopted; when it is dropped, they
/// are ended. Only Linux needs and has this. It is for a program that starts nothing but adapters,
/// loaders and judges.
pub struct Strays {
    #[cfg(all(target_os = "linux", feature = "suites"))]
    inherited: Vec<rustix::process::Pid>,
}

#[cfg(not(all(target_os = "linux", feature = "suites")))]
impl Strays {
    /// Does nothing on this system.
    pub fn adopt() -> Self {
        Self {}
    }
}

#[cfg(all(target_os = "linux", feature = "suites"))]
impl Strays {
    /// Starts adopting.
    pub fn adopt() -> Self {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // A shell can hand its own children to the program that it becomes.
        Self { inherited: Self::children() }
    }

    fn children() -> Vec<rustix::process::Pid> {
        let own = std::process::id().to_string();
        let child = |entry: std::fs::DirEntry| {
            let pid = rustix::process::Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            (String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)? == own)
                .then_some(pid)
        };
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
    }
}

#[cfg(all(target_os = "linux", feature = "suites"))]
impl Drop for Strays {
    fn drop(&mut self) {
        use rustix::process::{Signal, WaitOptions, kill_process, waitpid};
        // Ending one hands its children to this process, so there are rounds.
        loop {
            let strays = Self::children().into_iter().filter(|pid| !self.inherited.contains(pid));
            let ended = strays.filter(|pid| {
                kill_process(*pid, Signal::KILL).is_ok()
                    && waitpid(Some(*pid), WaitOptions::empty()).is_ok()
            });
            if ended.count() == 0 {
                return;
            }
        }
    }
}
