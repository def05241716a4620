//! Decodes the bytes of an XML file.

use std::sync::LazyLock;

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::{ErrorCode, Problem};

/// The text of a file, in the encoding that its byte order mark or its declaration names, or else
/// in UTF-8. Fails if the bytes are not valid in that encoding.
pub(super) fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let label = declared_label(bytes).unwrap_or_else(|| "utf-8".to_owned());
    let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
        let message = format!("the encoding {label} is unknown; save it as UTF-8");
        return Err(ErrorCode::UnreadableFile.because(message).on_line(1));
    };

    // `encoding_rs` follows browsers, which take each name of ASCII and of Latin-1 for
    // windows-1252.
    if encoding == WINDOWS_1252 && !label.contains("1252") {
        let text = encoding_rs::mem::decode_latin1(bytes).into_owned();
        let means_ascii = label.contains("ascii") || label.starts_with("ansi");
        if means_ascii && let Some(offset) = text.find(|character: char| !character.is_ascii()) {
            return Err(wrong_encoding("ASCII", &text, offset));
        }
        return Ok(text);
    }

    // A declaration that could be read as ASCII is not in UTF-16, whatever it says. For such a
    // label `output_encoding` gives UTF-8, and `decode` still obeys a byte order mark.
    let (text, encoding, has_errors) = encoding.output_encoding().decode(bytes);
    if has_errors {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(wrong_encoding(encoding.name(), &text, offset));
    }
    Ok(text.into_owned())
}

/// The name in `<?xml ... encoding="NAME"?>` at the start of the file, in lower case.
fn declared_label(bytes: &[u8]) -> Option<String> {
    static DECLARATION: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let pattern = r#"(?-u)^<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)"#;
        regex::bytes::Regex::new(pattern).expect("the pattern is valid")
    });
    let declaration = DECLARATION.captures(bytes)?;
    Some(String::from_utf8_lossy(&declaration[1]).to_ascii_lowercase())
}

/// The problem that `text` is not in `encoding`, as the character at `offset` shows.
fn wrong_encoding(encoding: &str, text: &str, offset: usize) -> Problem {
    let message = format!("the text is not {encoding}, which the file must be by its start");
    ErrorCode::UnreadableFile.because(message).on_line(crate::files::line_at(text, offset))
}
