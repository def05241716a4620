//! Handles odd JSON, which JSON text can hold and a [`Value`] cannot: half a surrogate pair, and a
//! key that is repeated within an object.
//!
//! Suites have both as input on purpose, and JavaScript cuts pairs in two when it quotes a
//! character in a message. So each is read as ordinary text with a mark, U+FDD0, which Unicode
//! keeps for such uses inside a program:
//!
//! - The half `\ud83d` becomes the mark, followed by the six characters of that escape.
//! - A repeated key becomes the key, the mark, `\#` and the member's position, which makes it unique.
//!
//! [`as_written`] restores the original text on the way to an adapter.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::exact::{Json, Lenience, ParseError, Tape, Value};
use crate::limits::{MAX_REPEATED_KEYS, MAX_VALUES};

const MARK: char = '\u{fdd0}';
/// Stands between a repeated key and the position of its member.
const REPEAT: &str = "\u{fdd0}\\#";

/// Marks odd JSON while a text is parsed.
pub(crate) struct Marking {
    allowed_repeats: usize,
    /// How many repeated keys have been met.
    pub repeats: usize,
}

impl Marking {
    /// The marking for fixtures, which may have both halves of pairs and repeated keys.
    pub(crate) fn of_fixture() -> Self {
        Self { allowed_repeats: MAX_REPEATED_KEYS, repeats: 0 }
    }
}

impl Lenience for Marking {
    fn string(&mut self, literal: &str) -> Option<Box<str>> {
        // Whole pairs and other escapes are matched too, so that no half is seen inside them.
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
            Regex::new(&format!(r"{pair}|\\u(?<half>[dD][89a-fA-F][[:xdigit:]]{{2}})|\\."))
                .expect("the pattern is valid")
        });
        let marked =
            ESCAPE.replace_all(literal, |escape: &Captures<'_>| match escape.name("half") {
                Some(half) => format!(r"{MARK}\\u{}", half.as_str().to_lowercase()),
                None => escape[0].to_owned(),
            });
        serde_json::from_str(&marked).ok()
    }

    fn repeated_key(&mut self, name: &str, position: usize) -> Option<Box<str>> {
        self.repeats += 1;
        if self.repeats > self.allowed_repeats {
            return None;
        }
        Some(format!("{name}{REPEAT}{position}").into())
    }
}

/// Parses JSON that an implementation printed, and passes it to `read`. The JSON may have halves of
/// surrogate pairs, but no repeated key.
pub fn parse_reply<T>(text: &str, read: impl FnOnce(Json<'_>) -> T) -> Result<T, ParseError> {
    let marking = &mut Marking { allowed_repeats: 0, repeats: 0 };
    Ok(read(Tape::parse_leniently(text, MAX_VALUES, marking)?.root()))
}

/// Decodes UTF-16 code `units`, and marks each half of a pair that stands alone.
pub(crate) fn from_utf16(units: impl Iterator<Item = u16>) -> String {
    let mut text = String::new();
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok(character) => text.push(character),
            Err(half) => text += &format!(r"{MARK}\u{:04x}", half.unpaired_surrogate()),
        }
    }
    text
}

/// The original key, if `name` is the marked form of a repeated key.
pub fn repeated(name: &str) -> Option<&str> {
    let (key, _position) = name.rsplit_once(REPEAT)?;
    Some(key)
}

/// Copies `value`, keeping only the first member for each repeated key.
pub(crate) fn without_repeats(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_repeats).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|(name, _)| repeated(name).is_none());
            Value::object(kept.map(|(name, member)| (name, without_repeats(member))))
        }
        scalar => scalar.clone(),
    }
}

/// Removes the marks from `json`, the text of a value, so that odd JSON reads as it was written.
pub fn as_written(json: &str) -> Cow<'_, str> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{MARK}\\(?:(?<half>\\ud[89a-f][0-9a-f]{{2}})|\\#[0-9]+)"))
            .expect("the pattern is valid")
    });
    // For a repeated key, the group `half` is empty, so its whole suffix is removed.
    if json.contains(MARK) { MARKED.replace_all(json, "$half") } else { json.into() }
}

/// Whether `value` holds half a surrogate pair or a repeated key, at any depth.
pub fn is_in(value: &Value) -> bool {
    // A string may have U+FDD0 of its own, which `as_written` leaves alone.
    let is_marked = |text: &str| {
        text.contains(MARK) && matches!(as_written(&Value::from(text).to_string()), Cow::Owned(_))
    };
    match value {
        Value::String(text) => is_marked(text),
        Value::Array(items) => items.iter().any(is_in),
        Value::Object(members) => {
            members.iter().any(|(name, member)| is_marked(name) || is_in(member))
        }
        _ => false,
    }
}

#[test]
fn what_is_marked_is_written_again_as_it_was() {
    let text =
        "{\"a\":\"\\ud83d \u{1f600} \\\\ud83d \u{fdd0}\",\"b\":1,\"a\":2,\"\\udc00\":3,\"a\":4}";
    let marking = &mut Marking::of_fixture();
    let value = Tape::parse_leniently(text, 99, marking).unwrap().root().to_value();
    assert_eq!(as_written(&value.to_string()), text);
    assert_eq!(marking.repeats, 2);
    assert!(is_in(&value) && !is_in(&"\u{fdd0} \\ud83d".into()));
    assert!(parse_reply(text, |_| ()).is_err() && parse_reply(r#""\ud83d""#, |_| ()).is_ok());
}
