//! Refuses TOML that has too many values or tables, before the parser has spent memory on them.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::limits::{MAX_TOML_TABLES, MAX_VALUES};

/// Fails, with the reason, if `text` is past a limit. The counts are estimates from the tokens
/// alone.
pub(crate) fn refuse_too_much(text: &str) -> Result<(), String> {
    // Each table and each value takes at least a byte, so a short text cannot be past a limit.
    if text.len() <= MAX_TOML_TABLES {
        return Ok(());
    }

    let mut tables = 0;
    let mut commas = 0;
    // The dots since the last key or value began. They count only if they turn out to be in a key.
    let mut dots = 0;
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => tables += 1,
            TokenKind::Dot => dots += 1,
            // These end a key, in which each dot makes a table.
            TokenKind::Equals | TokenKind::RightSquareBracket => {
                tables += std::mem::take(&mut dots)
            }
            TokenKind::Comma => {
                commas += 1;
                dots = 0;
            }
            TokenKind::Newline => dots = 0,
            _ => {}
        }
    }

    if commas > MAX_VALUES {
        Err(format!("there are more values than the limit of {MAX_VALUES}"))
    } else if tables > MAX_TOML_TABLES {
        Err(format!("there are more tables and lists than the limit of {MAX_TOML_TABLES}"))
    } else {
        Ok(())
    }
}

#[test]
fn dots_count_in_keys_and_not_in_numbers_or_text() {
    assert!(refuse_too_much(&"a.b.c = 1\n".repeat(MAX_TOML_TABLES / 2 + 1)).is_err());
    assert!(refuse_too_much(&format!("a = [{}]", "1.5,'{.',".repeat(MAX_TOML_TABLES + 1))).is_ok());
}
