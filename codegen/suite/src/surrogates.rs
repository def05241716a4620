//! Half a surrogate pair, which JSON text can hold and a Rust string cannot.
//!
//! JavaScript cuts pairs in two when it quotes a character in an error message, so a reply with
//! such a half must still be read. The half becomes U+FDD0, a noncharacter, followed by the text
//! of its escape. It then equals no well-formed string that a case would want.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::exact::{Json, ParseError, Tape};
use crate::limits::MAX_VALUES;

/// Parses JSON that an implementation printed, for `read`.
pub fn parse_leniently<T>(text: &str, read: impl FnOnce(Json<'_>) -> T) -> Result<T, ParseError> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"{pair}|\\u(?<half>[dD][89a-fA-F][[:xdigit:]]{{2}})|\\."))
            .expect("the pattern is valid")
    });
    if let Ok(tape) = Tape::parse(text, MAX_VALUES) {
        return Ok(read(tape.root()));
    }
    let marked = ESCAPE.replace_all(text, |escape: &Captures<'_>| match escape.name("half") {
        Some(half) => format!(r"\ufdd0\\u{}", half.as_str().to_lowercase()),
        None => escape[0].to_owned(),
    });
    Ok(read(Tape::parse(&marked, MAX_VALUES)?.root()))
}

#[test]
fn only_a_lone_half_is_marked() {
    let read = parse_leniently(r#""\uD83D \ud83d\ude00 \\ud83d""#, |json| json.to_value()).unwrap();
    assert_eq!(read.as_str(), Some("\u{fdd0}\\ud83d \u{1f600} \\ud83d"));
}
