//! Patterns as JavaScript reads them: without the `u` flag, by annex B of ECMA-262, and with its
//! own idea of a word.

use std::sync::LazyLock;

use regex::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// One piece of a pattern: a whole escape, a counted repeat, or any one character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let escape =
        r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[a-zA-Z]|[pPux]\{[\w=]+\}|k<\w+>|[0-9]+|.)";
    regex(&format!(r"(?s){escape}|\{{[0-9]+(?:,[0-9]*)?\}}|\(\?(?:<[=!]|[:=!])|\[\^|."))
});

/// The same pattern in the syntax of the `u` flag. `\p{…}`, `\u{…}`, `\x{…}`, `\A` and `\z`
/// keep the meaning that they have elsewhere, as nobody writes them for their letters.
pub(crate) fn strict(pattern: &str) -> String {
    let tokens = Vec::from_iter(TOKEN.find_iter(pattern).map(|token| token.as_str()));
    let is_set = |index: Option<usize>| {
        let escape = index.and_then(|index| tokens.get(index)?.strip_prefix('\\'));
        escape.is_some_and(|escape| escape.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']))
    };
    let in_class = in_class(&tokens);
    let pieces = || tokens.iter().copied().zip(in_class.iter().copied());
    let groups = pieces().filter(|piece| *piece == ("(", false)).count();
    let respell = |(index, (token, is_in_class)): (usize, (&str, bool))| match token {
        "{" | "}" => format!("\\{token}"),
        "]" if !is_in_class => "\\]".to_owned(),
        // A range cannot start or end with a set.
        "-" if is_in_class && (is_set(index.checked_sub(1)) || is_set(Some(index + 1))) => {
            "\\-".to_owned()
        }
        _ => match token.strip_prefix('\\') {
            Some(escape) => respell_escape(escape, is_in_class, groups),
            None => token.to_owned(),
        },
    };
    pieces().enumerate().map(respell).collect()
}

/// For each of the `tokens`, whether it stands inside `[...]`.
fn in_class(tokens: &[&str]) -> Vec<bool> {
    let mut is_in_class = false;
    let step = |token: &&str| {
        let was_in_class = is_in_class;
        is_in_class = if was_in_class { *token != "]" } else { token.starts_with('[') };
        was_in_class
    };
    tokens.iter().map(step).collect()
}

/// What `\b` and `\B` are in ECMA-262. The validator holds `\w` to ASCII, but takes any letter for
/// a part of a word at a `\b`.
pub(crate) const BOUNDARIES: [(&str, &str); 2] =
    [(r"\b", r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))"), (r"\B", r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))")];

/// `pattern` with its word boundaries spelt out; `None` if it has none.
pub(crate) fn with_ascii_boundaries(pattern: &str) -> Option<String> {
    if !BOUNDARIES.iter().any(|(escape, _)| pattern.contains(escape)) {
        return None;
    }
    let tokens: Vec<&str> = TOKEN.find_iter(pattern).map(|token| token.as_str()).collect();
    let mut respelt = String::new();
    for (token, is_in_class) in tokens.iter().zip(in_class(&tokens)) {
        let boundary = BOUNDARIES.iter().find(|(escape, _)| escape == token && !is_in_class);
        respelt += boundary.map_or(token, |(_, meaning)| meaning);
    }
    (respelt != pattern).then_some(respelt)
}

/// `escape` is what follows the backslash.
fn respell_escape(escape: &str, is_in_class: bool, groups: usize) -> String {
    if escape.starts_with(|first: char| first.is_ascii_digit()) {
        let is_group = escape.parse().is_ok_and(|group: usize| group <= groups);
        if is_group && !is_in_class && !escape.starts_with('0') {
            return format!("\\{escape}");
        }
        let code =
            |length: usize| Some((u8::from_str_radix(escape.get(..length)?, 8).ok()?, length));
        let octal = (1..=3).rev().find_map(code);
        return octal.map_or(escape.to_owned(), |(code, length)| {
            format!("\\x{code:02x}{}", &escape[length..])
        });
    }
    let mut characters = escape.chars();
    match (characters.next(), characters.next()) {
        (Some('c'), None) => "\\\\c".to_owned(),
        (Some('<' | '>'), None) => escape.to_owned(),
        (Some('B'), None) if is_in_class => escape.to_owned(),
        (Some(letter), None)
            if !letter.is_ascii_punctuation() && !"AbBdDfnrsStvwWz".contains(letter) =>
        {
            escape.to_owned()
        }
        _ => format!("\\{escape}"),
    }
}

#[test]
fn a_word_boundary_knows_only_ascii() {
    for (pattern, text, is_match) in [
        (r"a\b", "aé", true),
        (r"\bé", "é", false),
        (r"a\Bé", "aé", false),
        (r"^\w\b \b\d$", "a 1", true),
        (r"\b\d", "a ٣", false),
    ] {
        let schema = serde_json::json!({ "pattern": with_ascii_boundaries(pattern).unwrap() });
        assert_eq!(jsonschema::is_valid(&schema, &text.into()), is_match, "{pattern}");
    }
    assert_eq!(with_ascii_boundaries(r"[\b]\\b"), None);
}

#[test]
fn loose_patterns_keep_their_meaning() {
    for (loose, meant) in [
        (r"^{[a-z]+}{2}$", r"^\{[a-z]+\}{2}$"),
        (r"[\w-.][+-\d]a]", r"[\w\-.][+\-\d]a\]"),
        (r"a{,3}b{1,}", r"a\{,3\}b{1,}"),
        (r"\e\é\x4\u12\c1\k\.", r"eéx4u12\\c1k\."),
        (r"(a)(?:b)[(]\1\2\8\0\101\477[\1]", r"(a)(?:b)[(]\1\x028\x00\x41\x277[\x01]"),
        (r"\A\p{L}{\z", r"\A\p{L}\{\z"),
        (r"\<a{1, 2}\>\\<", r"<a\{1, 2\}>\\<"),
    ] {
        assert_eq!(strict(loose), meant);
    }
}
