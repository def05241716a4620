//! The one type for errors. A [`Problem`] has a registered code, a message and a place.

use std::fmt;
use std::path::Path;

use crate::ErrorCode;

/// The result of anything that can meet a [`Problem`].
pub type Result<T, E = Problems> = std::result::Result<T, E>;

/// One error: its code, what happened and where. The advice on what to do belongs to the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The error's entry in the registry of codes.
    pub code: ErrorCode,
    /// What happened.
    pub message: String,
    /// The file at fault.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
}

impl ErrorCode {
    /// A problem with this code.
    #[doc(hidden)]
    pub fn because(self, message: impl fmt::Display) -> Problem {
        Problem { code: self, message: message.to_string(), file: None, line: None }
    }

    /// The command's exit status: the first digit of the code.
    pub fn exit_status(self) -> u8 {
        const BROKEN_SUITE: u8 = 3;
        let first_digit = self.code().bytes().find(u8::is_ascii_digit);
        first_digit.map_or(BROKEN_SUITE, |digit| digit - b'0')
    }
}

impl Problem {
    /// Names the file. A leading `./` is left out.
    #[doc(hidden)]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        let file = file.as_ref();
        let shown = match file.strip_prefix(".") {
            Ok(rest) if !rest.as_os_str().is_empty() => rest,
            _ => file,
        };
        self.file = Some(shown.display().to_string());
        self
    }

    /// Names `file`, unless the problem already names a file.
    pub(crate) fn or_in_file(self, file: impl AsRef<Path>) -> Self {
        if self.file.is_some() { self } else { self.in_file(file) }
    }

    /// Names the line.
    #[doc(hidden)]
    pub fn on_line(mut self, line: u32) -> Self {
        self.line = Some(line);
        self
    }

    /// Starts the message with the `part` of the file or case in which the problem is.
    #[doc(hidden)]
    pub fn within(self, part: impl fmt::Display) -> Self {
        Self { message: format!("{part}: {}", self.message), ..self }
    }

    /// Starts the message with the `name` of the case, unless that name is empty.
    pub(crate) fn of_case(self, name: &str) -> Self {
        if name.is_empty() { self } else { self.within(format_args!("case {name:?}")) }
    }

    /// The code, place and message, without the advice.
    #[doc(hidden)]
    pub fn headline(&self) -> String {
        format!("[{}] {}", self.code.code(), self.located())
    }

    /// The place and message.
    #[doc(hidden)]
    pub fn located(&self) -> String {
        let place = match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: "),
            (Some(file), None) => format!("{file}: "),
            (None, _) => String::new(),
        };
        let lines: Vec<String> = self.message.lines().map(visible).collect();
        format!("{}{}", visible(&place), lines.join("\n  "))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "error{}\n  help: {}", self.headline(), self.code.help())
    }
}

/// One or more problems, found in one pass.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// Adds a problem.
    #[doc(hidden)]
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Whether there is no problem.
    #[doc(hidden)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Names `file` in each problem that names no file yet.
    #[doc(hidden)]
    pub fn in_file(self, file: impl AsRef<Path>) -> Self {
        self.0.into_iter().map(|problem| problem.or_in_file(&file)).collect()
    }

    /// Sorts the problems by file and line, and drops duplicates.
    #[doc(hidden)]
    pub fn sort(&mut self) {
        self.0.sort_by(|left, right| {
            let by_place = (&left.file, left.line).cmp(&(&right.file, right.line));
            by_place.then_with(|| (left.code, &left.message).cmp(&(right.code, &right.message)))
        });
        self.0.dedup();
    }

    /// Returns the value of `result`. If it failed, adds its problems to these and returns `None`.
    #[doc(hidden)]
    pub fn absorb<T>(&mut self, result: Result<T, impl Into<Problems>>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(problems) => {
                self.extend(problems.into());
                None
            }
        }
    }

    /// Fails with these problems, or returns `value` if there are none.
    #[doc(hidden)]
    pub fn fail_or<T>(self, value: T) -> Result<T> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }

    /// The highest exit status among the problems, or 0 if there are none.
    pub fn exit_status(&self) -> u8 {
        self.0.iter().map(|problem| problem.code.exit_status()).max().unwrap_or(0)
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            // Of consecutive problems with the same code, only the last shows the advice.
            if self.0.get(index + 1).is_some_and(|next| next.code == problem.code) {
                write!(formatter, "{separator}error{}", problem.headline())?;
            } else {
                write!(formatter, "{separator}{problem}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Problem {}
impl std::error::Error for Problems {}

/// Rewrites `json` with a `\u` escape for each character that is invisible or easily mistaken. The
/// result is JSON for the same value.
pub fn escaped(json: &str) -> String {
    let mut shown = String::new();
    for character in json.chars() {
        // Rust's own debug output leaves exactly the printable characters as they are.
        let is_plain = character.is_ascii_graphic()
            || matches!(character, ' ' | '\n')
            || character.escape_debug().len() == 1;
        if is_plain {
            shown.push(character);
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                shown += &format!("\\u{unit:04x}");
            }
        }
    }
    shown
}

/// Puts `text` on one line, and escapes every character that could steer a terminal or reorder the
/// line.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        // These are Unicode's separators of lines, and its controls for the direction of text.
        let affects_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || affects_layout {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Puts a count before a noun, as in "1 case" or "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
