//! Turns the text of `--impl` into a program and its arguments.

use std::path::Path;

use conformkit_suite::process::platform;

use crate::{ErrorCode, Problem};

/// The characters that a backslash escapes. Before any other, a backslash separates folders.
const ESCAPABLE: &str = " \t\n'\"\\$`|&;<>()*?[]~#";

/// Splits `command`, which is to start in `folder`, into words as a shell would.
///
/// A real shell would hide a missing program or a signal. So the command is handed to one only if
/// it needs more than splitting, as with a pipe or a variable.
pub(super) fn words(command: &str, folder: &Path) -> Result<Vec<String>, Problem> {
    // Systems differ in the folder from which they look for a program, so its path is spelt out.
    let is_path = |word: &str| word.contains(['/', '\\']);
    let in_folder = |word: &str| folder.join(word).to_string_lossy().into_owned();
    if is_path(command) && folder.join(command).is_file() {
        return Ok(vec![in_folder(command)]);
    }

    let prepared = PreparedCommand::new(command, cfg!(windows));
    let mut words = shlex::split(&prepared.text).unwrap_or_default();
    let Some(program) = words.first_mut() else {
        let message = "the command is empty, or has an unclosed quote";
        return Err(ErrorCode::UnusableAdapter.because(message));
    };

    let sets_a_variable = program.split('/').next().is_some_and(|start| start.contains('='));
    if prepared.needs_shell || sets_a_variable {
        return Ok(platform::shell_words(command));
    }
    if is_path(program) {
        *program = in_folder(program);
    }
    Ok(words)
}

/// A command that is ready to be split into words.
struct PreparedCommand {
    /// The command with each backslash doubled that escapes nothing, so that splitting keeps it.
    text: String,
    /// Whether the command has a pipe, a variable, a wildcard or the like.
    needs_shell: bool,
}

impl PreparedCommand {
    /// On Windows, a backslash never escapes anything.
    fn new(command: &str, is_windows: bool) -> Self {
        let mut text = String::new();
        let mut needs_shell = false;
        let mut open_quote = None;

        let mut characters = command.chars().peekable();
        while let Some(character) = characters.next() {
            text.push(character);
            match (open_quote, character) {
                (Some(quote), _) if character == quote => open_quote = None,
                (Some('\''), _) => {}
                (_, '\\') => {
                    let escaped =
                        characters.next_if(|next| !is_windows && ESCAPABLE.contains(*next));
                    text.push(escaped.unwrap_or('\\'));
                }
                (_, '$' | '`') | (None, '|' | '&' | ';' | '<' | '>' | '(' | '*' | '~' | '\n') => {
                    needs_shell = true;
                }
                (None, '\'' | '"') => open_quote = Some(character),
                _ => {}
            }
        }
        Self { text, needs_shell }
    }
}

#[test]
fn a_backslash_in_a_path_stays() {
    let split = |command, is_windows| {
        shlex::split(&PreparedCommand::new(command, is_windows).text).unwrap()
    };

    for is_windows in [false, true] {
        assert_eq!(
            split(r#"py ..\a\new.py "C:\my tools\b" '\'"#, is_windows),
            ["py", r"..\a\new.py", r"C:\my tools\b", r"\"]
        );
    }
    assert_eq!(split(r#"\\host\a.exe "C:\" d\ e"#, true), [r"\\host\a.exe", r"C:\", r"d\", "e"]);
    assert_eq!(split(r#"my\ tool \"a\" \$x"#, false), ["my tool", "\"a\"", "$x"]);
}

#[test]
fn only_a_bare_pipe_needs_a_shell() {
    assert!(PreparedCommand::new("a | b", false).needs_shell);
    assert!(!PreparedCommand::new(r"a \| 'b | c'", false).needs_shell);
}
