//! Refuses TOML that is too much to parse, before the parser has spent the memory.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::limits::{MAX_TOML_TABLES, MAX_VALUES};

/// Says which limit `text` is past, if any.
pub(crate) fn refuse_too_much(text: &str) -> Result<(), String> {
    // Each table and each value takes a byte at the least.
    if text.len() <= MAX_TOML_TABLES {
        return Ok(());
    }
    let mut tables = 0;
    let mut commas = 0;
    let mut dots = 0;
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => tables += 1,
            TokenKind::Dot => dots += 1,
            // In a key, each dot makes a table.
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
