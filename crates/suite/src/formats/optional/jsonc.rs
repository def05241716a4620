//! `format = "jsonc"`: JSON with comments and trailing commas. They become spaces, so that the rest
//! is read as any JSON is, with its lines.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::{Document, ErrorCode, Problem};

pub(super) fn read(text: &str) -> Result<Document, Problem> {
    // The scanner would refuse half a surrogate pair, and need not know what an escape stands for.
    let unescaped = text.replace(r"\\", "__").replace(r"\u", "__");
    let mut scanner = Scanner::new(&unescaped, &ScannerOptions::default());
    let mut json = text.as_bytes().to_vec();
    let (mut is_after_a_value, mut last_comma) = (false, None);
    loop {
        let token = scanner.scan().map_err(|error| {
            ErrorCode::SyntaxError.because(error.kind()).on_line(error.line_display() as u32)
        })?;
        let Some(token) = token else { break };
        let span = scanner.token_start()..scanner.token_end();
        if let Token::CommentLine(_) | Token::CommentBlock(_) = token {
            json[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            continue;
        }
        if let (Token::CloseBrace | Token::CloseBracket, Some(comma)) = (&token, last_comma) {
            json[comma] = b' ';
        }
        last_comma = (token == Token::Comma && is_after_a_value).then_some(span.start);
        is_after_a_value = !matches!(token, Token::OpenBrace | Token::OpenBracket | Token::Comma);
    }
    Document::parse_fixture(&String::from_utf8_lossy(&json), false)
}
