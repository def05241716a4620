//! From the text of `--impl` to a program and its arguments.

use std::path::Path;

use crate::{ErrorCode, Problem};
use conformkit_suite::process::platform;

/// Outside quotes, a backslash escapes these. Before anything else it is a path's separator.
const ESCAPED: &str = " \t\n'\"\\$`|&;<>()*?[]~#";

/// `command` is split into words as a shell would. Only if it uses more of the shell, such as a
/// pipe or a variable, is it run by one: a shell would hide a missing program or a signal.
pub(super) fn words(command: &str, folder: &Path) -> Result<Vec<String>, Problem> {
    // Systems differ in the folder from which they look for a program.
    let is_path = |word: &str| word.contains(['/', '\\']);
    let placed = |word: &str| folder.join(word).to_string_lossy().into_owned();
    if is_path(command) && folder.join(command).is_file() {
        return Ok(vec![placed(command)]);
    }
    let (quoted, uses_shell) = read(command, cfg!(windows));
    let mut words = shlex::split(&quoted).filter(|words| !words.is_empty()).ok_or_else(|| {
        ErrorCode::UnusableAdapter.because("the command is empty, or has an unclosed quote")
    })?;
    let sets_a_variable = words[0].split('/').next().is_some_and(|start| start.contains('='));
    if is_path(&words[0]) {
        words[0] = placed(&words[0]);
    }
    Ok(if uses_shell || sets_a_variable { platform::shell_words(command) } else { words })
}

/// `command` with each backslash doubled that escapes nothing, and whether it needs a shell.
fn read(command: &str, is_windows: bool) -> (String, bool) {
    let (mut quoted, mut quote, mut uses_shell) = (String::new(), None, false);
    let mut characters = command.chars().peekable();
    while let Some(character) = characters.next() {
        quoted.push(character);
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => {
                let escaped = characters.next_if(|next| !is_windows && ESCAPED.contains(*next));
                quoted.push(escaped.unwrap_or('\\'));
            }
            (_, '$' | '`') | (None, '|' | '&' | ';' | '<' | '>' | '(' | '*' | '~' | '\n') => {
                uses_shell = true;
            }
            (None, '\'' | '"') => quote = Some(character),
            _ => {}
        }
    }
    (quoted, uses_shell)
}

#[test]
fn a_backslash_in_a_path_stays() {
    let split = |command, is_windows| shlex::split(&read(command, is_windows).0).unwrap();
    for is_windows in [false, true] {
        assert_eq!(
            split(r#"py ..\a\new.py "C:\my tools\b" '\'"#, is_windows),
            ["py", r"..\a\new.py", r"C:\my tools\b", r"\"]
        );
    }
    assert_eq!(split(r#"\\host\a.exe "C:\" d\ e"#, true), [r"\\host\a.exe", r"C:\", r"d\", "e"]);
    assert_eq!(split(r#"my\ tool \"a\" \$x"#, false), ["my tool", "\"a\"", "$x"]);
    assert!(read("a | b", false).1 && !read(r"a \| 'b | c'", false).1);
}
