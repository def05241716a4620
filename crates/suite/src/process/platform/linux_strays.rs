//! Ends strays: processes that an adapter started, and that then left the adapter's process group.
//! Killing the group misses them.

use std::fs::{self, DirEntry};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

/// While this lives, a stray whose parent ends becomes a child of this process. Dropping it kills
/// every new child, so it suits only a program that starts nothing but adapters, loaders and
/// judges.
pub struct Strays {
    /// The children that this process already had, which are left alone.
    inherited: Vec<Pid>,
}

impl Strays {
    /// Starts adopting strays.
    pub fn adopt() -> Self {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // A shell that replaces itself with this program passes on its own children.
        Self { inherited: children() }
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        // When a stray ends, its own children are adopted in turn, so this goes in rounds.
        loop {
            let mut has_ended_any = false;
            for pid in children() {
                if !self.inherited.contains(&pid) && kill_and_wait(pid) {
                    has_ended_any = true;
                }
            }
            if !has_ended_any {
                return;
            }
        }
    }
}

/// Returns whether the process could be ended.
fn kill_and_wait(pid: Pid) -> bool {
    kill_process(pid, Signal::KILL).is_ok() && waitpid(Some(pid), WaitOptions::empty()).is_ok()
}

/// The processes whose parent is this process.
fn children() -> Vec<Pid> {
    let Ok(entries) = fs::read_dir("/proc") else { return Vec::new() };
    let mut children = Vec::new();
    for entry in entries.flatten() {
        if let Some(pid) = pid_of(&entry)
            && parent_of(&entry) == Some(std::process::id())
        {
            children.push(pid);
        }
    }
    children
}

/// The process that an `entry` of `/proc` describes, if it describes one.
fn pid_of(entry: &DirEntry) -> Option<Pid> {
    Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)
}

fn parent_of(entry: &DirEntry) -> Option<u32> {
    // The file reads `PID (NAME) STATE PARENT ...`, and the name may have spaces and brackets.
    let stat = fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, after_name) = stat.rsplit_once(')')?;
    after_name.split_whitespace().nth(1)?.parse().ok()
}
