//! Text as the tokens of some small language, of which nothing is known.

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
    /// That of `token`.
    pub fn of(token: &str) -> Self {
        match token.as_bytes().first() {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => Self::Word,
            Some(b'0'..=b'9') => Self::Digits,
            _ => Self::Mark,
        }
    }
}

/// A token, with all words alike and all numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gist(u32);

impl Gist {
    /// That of `token`, which may be empty.
    pub fn of(token: &str) -> Self {
        Self(match Class::of(token) {
            Class::Word => 'a'.into(),
            Class::Digits => '0'.into(),
            Class::Mark => token.chars().next().map_or(u32::MAX, u32::from),
        })
    }
}

/// The tokens of `text`, which joined give it again.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let run = |is_in: fn(&u8) -> bool| rest.bytes().take_while(is_in).count();
        let length = match Class::of(rest) {
            Class::Word => run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
            Class::Digits => run(u8::is_ascii_digit),
            Class::Mark => rest.chars().next()?.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

/// Each pair of brackets or quotes among `tokens`, from the first of the two to just past the second.
pub fn groups(tokens: &[impl AsRef<str>]) -> Vec<Range<usize>> {
    let (mut found, mut open) = (Vec::new(), Vec::<(usize, &str)>::new());
    for (index, token) in tokens.iter().map(AsRef::as_ref).enumerate() {
        if let Some(depth) = open.iter().rev().take(4).position(|(_, closer)| *closer == token) {
            open.truncate(open.len() - depth);
            found.extend(open.pop().map(|(start, _)| start..index + 1));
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
    found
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

/// `value` with `new` for each token `old`, in its strings and in the names of its members.
pub fn renamed(value: &Value, old: &str, new: &str) -> Value {
    let text =
        |text: &str| String::from_iter(split(text).map(|it| if it == old { new } else { it }));
    match value {
        Value::String(own) => text(own).into(),
        Value::Array(items) => items.iter().map(|item| renamed(item, old, new)).collect(),
        Value::Object(members) => {
            Value::object(members.iter().map(|(name, it)| (text(name), renamed(it, old, new))))
        }
        other => other.clone(),
    }
}

/// Shows `visit` each string in `value`, and the name of each member.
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
    let tokens = Vec::from_iter(split("f_1(12é, a<'b')"));
    assert_eq!(tokens, ["f_1", "(", "12", "é", ",", " ", "a", "<", "'", "b", "'", ")"]);
    assert_eq!(groups(&tokens), [8..11, 1..12]);
}
