//! All that differs between operating systems in starting and ending processes.

#[cfg_attr(feature = "suites", path = "platform/grouped_child.rs")]
mod child;
#[cfg_attr(all(target_os = "linux", feature = "suites"), path = "platform/linux_strays.rs")]
mod strays;

use std::process::{ChildStderr, ChildStdin, ChildStdout};

pub use child::Child;
pub use strays::Strays;

/// The ends of a child's pipes that this process holds.
pub(super) struct Pipes {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
}

/// The program and arguments that make the system's shell run `line`.
pub fn shell_words(line: &str) -> Vec<String> {
    let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    shell.into_iter().chain([line]).map(str::to_owned).collect()
}
