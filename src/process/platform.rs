//! All that differs between operating systems in starting and ending processes.

use std::io;
use std::process::Command;

use process_wrap::std::{ChildWrapper, CommandWrap};

/// Starts `command`. In a group of its own, it can be ended together with everything it starts,
/// but cannot read from the terminal.
pub(crate) fn spawn(command: Command, has_own_group: bool) -> io::Result<Box<dyn ChildWrapper>> {
    let mut command = CommandWrap::from(command);
    if has_own_group {
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
    }
    command.spawn()
}

/// Lets `child` end in good order. On Windows, the console has told it already.
#[cfg(feature = "cli")]
pub(crate) fn ask_to_end(_child: &dyn ChildWrapper) {
    #[cfg(unix)]
    let _ = _child.signal(libc::SIGTERM);
}

/// The words that have the system's shell run `line`.
pub fn shell_words(line: &str) -> Vec<String> {
    let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    shell.into_iter().chain([line]).map(str::to_owned).collect()
}

/// While it lives, processes that leave an adapter's group are adopted; when it is dropped, they
/// are ended. Only Linux needs and has this. It is for a program that starts nothing but adapters.
#[derive(Clone)]
pub struct Strays {
    #[cfg(target_os = "linux")]
    inherited: Vec<rustix::process::Pid>,
}

#[cfg(not(target_os = "linux"))]
impl Strays {
    /// Does nothing on this system.
    pub fn adopt() -> Self {
        Self {}
    }
}

#[cfg(target_os = "linux")]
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

#[cfg(target_os = "linux")]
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
