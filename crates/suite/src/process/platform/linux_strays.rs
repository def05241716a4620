//! Processes that leave the group of the child that started them.

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

/// While it lives, such processes are adopted; when it is dropped, they are ended. It is for a
/// program that starts nothing but adapters, loaders and judges.
pub struct Strays {
    inherited: Vec<Pid>,
}

impl Strays {
    /// Starts adopting.
    pub fn adopt() -> Self {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // A shell can hand its own children to the program that it becomes.
        Self { inherited: Self::children() }
    }

    fn children() -> Vec<Pid> {
        let own = std::process::id().to_string();
        let child = |entry: std::fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            (String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)? == own)
                .then_some(pid)
        };
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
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
