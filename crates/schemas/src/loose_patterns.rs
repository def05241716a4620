//! Rewrites patterns so that the validator reads them as JavaScript does.
//!
//! Without the `u` flag, JavaScript accepts a looser syntax (annex B of ECMA-262), which published
//! schemas rely on. Its word boundaries also know only ASCII.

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

fn tokens_of(pattern: &str) -> Vec<&str> {
    TOKEN.find_iter(pattern).map(|token| token.as_str()).collect()
}

/// Whether `token` stands for a set of characters, as `\d` does.
fn is_set(token: &str) -> bool {
    token
        .strip_prefix('\\')
        .is_some_and(|escape| escape.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']))
}

/// The same pattern in the syntax of the `u` flag. `\p{…}`, `\u{…}`, `\x{…}`, `\A` and `\z`
/// keep the meaning that they have elsewhere, as nobody writes them for their letters.
pub(crate) fn strict(pattern: &str) -> String {
    let tokens = tokens_of(pattern);
    let in_class = in_class(&tokens);
    let opens_group = |index: &usize| tokens[*index] == "(" && !in_class[*index];
    let group_count = (0..tokens.len()).filter(opens_group).count();
    let is_beside_set = |index: usize| {
        (index > 0 && is_set(tokens[index - 1]))
            || tokens.get(index + 1).is_some_and(|next| is_set(next))
    };

    let mut strict = String::new();
    for (index, &token) in tokens.iter().enumerate() {
        let needs_backslash = match token {
            "{" | "}" => true,
            "]" => !in_class[index],
            // A range cannot start or end with a set, so such a hyphen stands for itself.
            "-" => in_class[index] && is_beside_set(index),
            _ => false,
        };
        if needs_backslash {
            strict.push('\\');
        }
        match token.strip_prefix('\\') {
            Some(escape) => strict += &respell_escape(escape, in_class[index], group_count),
            None => strict += token,
        }
    }
    strict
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
    let tokens = tokens_of(pattern);
    let mut respelt = String::new();
    for (token, is_in_class) in tokens.iter().zip(in_class(&tokens)) {
        let boundary = BOUNDARIES.iter().find(|(escape, _)| escape == token && !is_in_class);
        respelt += boundary.map_or(token, |(_, meaning)| meaning);
    }
    (respelt != pattern).then_some(respelt)
}

/// The strict spelling of a backslash and the `escape` after it, in a pattern with so many groups.
fn respell_escape(escape: &str, is_in_class: bool, group_count: usize) -> String {
    if escape.starts_with(|first: char| first.is_ascii_digit()) {
        return respell_digits(escape, is_in_class, group_count);
    }
    // Longer escapes are the same in both syntaxes.
    let Ok(character) = escape.parse::<char>() else { return format!("\\{escape}") };
    match character {
        // Without a letter after it, `\c` is a backslash and a `c`.
        'c' => "\\\\c".to_owned(),
        '<' | '>' => escape.to_owned(),
        'B' if is_in_class => escape.to_owned(),
        _ if character.is_ascii_punctuation() || "AbBdDfnrsStvwWz".contains(character) => {
            format!("\\{escape}")
        }
        // An escape without a meaning stands for its character.
        _ => escape.to_owned(),
    }
}

/// Digits after a backslash are a backreference if there is such a group, or else an octal code,
/// or else just digits.
fn respell_digits(digits: &str, is_in_class: bool, group_count: usize) -> String {
    let names_group = digits.parse().is_ok_and(|group: usize| group <= group_count);
    if names_group && !is_in_class && !digits.starts_with('0') {
        return format!("\\{digits}");
    }
    for length in (1..=3).rev() {
        if let Some((octal, rest)) = digits.split_at_checked(length)
            && let Ok(code) = u8::from_str_radix(octal, 8)
        {
            return format!("\\x{code:02x}{rest}");
        }
    }
    digits.to_owned()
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
