//! Printing that survives a closed pipe.

use std::fmt::Display;
use std::io::Write;

/// Prints a line on stdout. A reader that has gone away changes neither the work nor the status.
pub fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// Prints a line on stderr.
pub fn complain(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
