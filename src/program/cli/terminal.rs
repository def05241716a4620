//! Prints to stdout and stderr. Colour is used only on a terminal and without NO_COLOR, and a closed
//! pipe never causes a panic.

use std::fmt::Display;
use std::io::Write;

use crate::Problem;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTE: Style = AnsiColor::Yellow.on_default().bold();

/// Prints a line on stdout. A reader that has gone away changes neither the work nor the status.
pub fn say(text: impl Display) {
    let _ = anstream::stdout().write_all(format!("{text}\n").as_bytes());
}

/// Prints a line on stderr.
pub fn complain(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Prints `problem` on stderr as a warning.
pub fn warn(problem: &Problem) {
    complain(format!("{NOTE}warning{NOTE:#}{}", problem.headline()));
}

/// A bar that fills up to `length` or, if that is not known, a spinner that counts `things`. It is
/// drawn only if stderr is a terminal.
pub fn progress_bar(length: Option<usize>, things: &str) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length as u64), "{wide_bar} {pos}/{len}".to_owned()),
        None => (ProgressBar::no_length(), format!("{{spinner}} {{pos}} {things}")),
    };
    let style = ProgressStyle::with_template(&(template + " {msg} {elapsed}"));
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Writes data to stdout, byte for byte. Unlike a closed pipe, a full disk is an error.
pub fn emit(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<(), Problem> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::ErrorCode::CannotWrite.because(error).in_file("stdout"))
        }
        _ => Ok(()),
    }
}

/// `words` as one line that a shell reads back as the same words.
pub fn shell_line(words: &[String]) -> String {
    let quoted: Vec<String> = words.iter().map(|word| shell_word(word)).collect();
    quoted.join(" ")
}

/// Quotes `word` for a shell. A word with characters that cannot be shown is spelt out in bytes.
fn shell_word(word: &str) -> String {
    if conformkit_suite::visible(word) == word {
        return shlex::try_quote(word).unwrap_or_default().into_owned();
    }
    let bytes: String = word.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
    format!("$'{bytes}'")
}

/// `path` as one word of a command.
pub fn shell_path(path: &std::path::Path) -> String {
    shell_word(&path.display().to_string())
}
