//! Shows on stderr what a process is sent and what it prints, as that happens. This is `--verbose`.

use std::io::Write;

use crate::escaped;

/// Copies `bytes` to stderr at once, so that a debugger's prompt is seen before its line ends.
pub(super) fn pass_on(bytes: &[u8]) {
    let _ = std::io::stderr().write_all(bytes);
}

/// Prints a remark of conformkit's among the traced lines.
pub fn note(text: impl std::fmt::Display) {
    pass_on(format!("== {text}\n").as_bytes());
}

/// Shows each line of a stream once the line is complete. An unfinished last line is shown when
/// this is dropped.
pub(super) struct Lines {
    prefix: &'static str,
    unfinished: Vec<u8>,
}

impl Lines {
    pub(super) fn with_prefix(prefix: &'static str) -> Self {
        Self { prefix, unfinished: Vec::new() }
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend(part);
            if part.ends_with(b"\n") {
                self.show();
            }
        }
    }

    fn show(&mut self) {
        let line = std::mem::take(&mut self.unfinished);
        let text = String::from_utf8_lossy(&line);
        pass_on(format!("{} {}\n", self.prefix, escaped(text.trim_end_matches('\n'))).as_bytes());
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        if !self.unfinished.is_empty() {
            self.show();
        }
    }
}
