//! Splits text into tokens, without knowing which language it is written in.

use std::ops::Range;

use conformkit_exact::Value;

/// What a token is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// ASCII letters and `_`, and the digits among them.
    Word,
    /// ASCII digits.
    Digits,
    /// Any other single character.
    Mark,
}

impl Class {
    /// The class of `token`. The empty token counts as a mark.
    pub fn of(token: &str) -> Self {
        match token.as_bytes().first() {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => Self::Word,
            Some(b'0'..=b'9') => Self::Digits,
            _ => Self::Mark,
        }
    }
}

/// A token without its particulars: all words have one shape, all numbers another, and each mark
/// has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape(u32);

impl Shape {
    /// The shape of `token`, which may be empty.
    pub fn of(token: &str) -> Self {
        Self(match Class::of(token) {
            Class::Word => 'a'.into(),
            Class::Digits => '0'.into(),
            Class::Mark => token.chars().next().map_or(u32::MAX, u32::from),
        })
    }
}

/// The tokens of `text`. Joined, they give the text again.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let run_length = |belongs: fn(&u8) -> bool| rest.bytes().take_while(belongs).count();
        let length = match Class::of(rest) {
            Class::Word => run_length(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
            Class::Digits => run_length(u8::is_ascii_digit),
            Class::Mark => rest.chars().next()?.len_utf8(),
        };
        let (token, after_token) = rest.split_at(length);
        rest = after_token;
        Some(token)
    })
}

/// The range of each pair of brackets or quotes among `tokens`, with both of those marks in it.
pub fn groups(tokens: &[impl AsRef<str>]) -> Vec<Range<usize>> {
    /// A mark such as `<` may never be closed, so a closer is matched with this many openers.
    const OPENERS_SEARCHED: usize = 4;

    let mut groups = Vec::new();
    // The index of each unclosed opener, and the token that would close it.
    let mut open = Vec::<(usize, &str)>::new();
    for (index, token) in tokens.iter().map(AsRef::as_ref).enumerate() {
        let mut innermost = open.iter().rev().take(OPENERS_SEARCHED);
        if let Some(unclosed) = innermost.position(|(_, closer)| *closer == token) {
            open.truncate(open.len() - unclosed);
            groups.extend(open.pop().map(|(start, _)| start..index + 1));
            continue;
        }
        let closer = match token {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            "<" => ">",
            "\"" | "'" | "`" => token,
            _ => continue,
        };
        open.push((index, closer));
    }
    groups
}

/// How many more brackets `tokens` open than they close.
pub fn imbalance(tokens: &[impl AsRef<str>]) -> isize {
    let change = |token: &str| match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    };
    tokens.iter().map(|token| change(token.as_ref())).sum()
}

/// `value` with `new` in place of each token `old`, in its strings and in the names of its members.
pub fn renamed(value: &Value, old: &str, new: &str) -> Value {
    let rename_in = |text: &str| -> String {
        split(text).map(|token| if token == old { new } else { token }).collect()
    };
    match value {
        Value::String(text) => rename_in(text).into(),
        Value::Array(items) => items.iter().map(|item| renamed(item, old, new)).collect(),
        Value::Object(members) => Value::object(
            members.iter().map(|(name, member)| (rename_in(name), renamed(member, old, new))),
        ),
        scalar => scalar.clone(),
    }
}

/// Calls `visit` with each string in `value`, and with the name of each member.
pub fn each_text<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Value::Object(members) => {
            for (name, member) in members {
                visit(name);
                each_text(member, visit);
            }
        }
        _ => {}
    }
}

#[test]
fn text_is_split_and_its_groups_are_found() {
    let tokens: Vec<_> = split("f_1(12é, a<'b')").collect();
    assert_eq!(tokens, ["f_1", "(", "12", "é", ",", " ", "a", "<", "'", "b", "'", ")"]);
    assert_eq!(groups(&tokens), [8..11, 1..12]);
}
