//! `format = "jsonc"`: JSON with comments and trailing commas. They become spaces, so that the rest
//! is read as any JSON is, with its lines.

use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::{Document, ErrorCode, Problem};

/// Parses `text` into a document whose lines are those of the file.
pub(super) fn read(text: &str) -> Result<Document, Problem> {
    let json = blank_out_extensions(text)?;
    Document::parse_fixture(&String::from_utf8_lossy(&json), false)
}

/// The bytes of `text`, with spaces in place of its comments and trailing commas.
fn blank_out_extensions(text: &str) -> Result<Vec<u8>, Problem> {
    // The scanner would refuse half a surrogate pair, so it gets a copy with those escapes masked.
    let masked = text.replace(r"\\", "__").replace(r"\u", "__");
    let mut scanner = Scanner::new(&masked, &ScannerOptions::default());
    let syntax_error = |error: ParseError| {
        ErrorCode::SyntaxError.because(error.kind()).on_line(error.line_display() as u32)
    };

    let mut json = text.as_bytes().to_vec();
    let mut is_after_a_value = false;
    // The offset of the previous token, if that is a comma after a value.
    let mut pending_comma = None;
    while let Some(token) = scanner.scan().map_err(syntax_error)? {
        let span = scanner.token_start()..scanner.token_end();
        if let Token::CommentLine(_) | Token::CommentBlock(_) = token {
            for byte in json[span].iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
            continue;
        }

        if matches!(token, Token::CloseBrace | Token::CloseBracket)
            && let Some(comma) = pending_comma
        {
            json[comma] = b' ';
        }
        pending_comma = (token == Token::Comma && is_after_a_value).then_some(span.start);
        is_after_a_value = !matches!(token, Token::OpenBrace | Token::OpenBracket | Token::Comma);
    }
    Ok(json)
}
