//! Makes random text that a regular expression matches.

use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};

use super::{below, pick};
use crate::loose_patterns::BOUNDARIES;

/// Nested repetitions multiply, so the text stops growing here.
const MAX_BYTES: usize = 10_000;

/// A repetition usually goes at most this far past its minimum.
const FEW_REPEATS: usize = 4;
/// To reach its maximum, a repetition goes at most this far past its minimum.
const MANY_REPEATS: usize = 300;

/// Some text that `pattern` is likely to match. `None` for a pattern with lookaround or
/// backreferences.
pub(super) fn matching(pattern: &str, random: &mut Rng) -> Option<String> {
    // Loading spelt out the word boundaries with lookaround, which this parser cannot read.
    let mut pattern = pattern.to_owned();
    for (escape, spelt_out) in BOUNDARIES {
        pattern = pattern.replace(spelt_out, escape);
    }

    let expression = regex_syntax::parse(&jsonschema_regex::to_rust_regex(&pattern).ok()?).ok()?;
    let mut text = String::new();
    append_match(&expression, random, &mut text);
    Some(text)
}

fn append_match(expression: &Hir, random: &mut Rng, text: &mut String) {
    if text.len() > MAX_BYTES {
        return;
    }
    match expression.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => text.extend(character_in(class, random)),
        HirKind::Repetition(repetition) => append_repeats(repetition, random, text),
        HirKind::Capture(capture) => append_match(&capture.sub, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| append_match(part, random, text)),
        HirKind::Alternation(options) => {
            append_match(&options[below(random, options.len())], random, text)
        }
    }
}

/// Mostly a printable ASCII character of `class`, and sometimes the end of one of its ranges.
fn character_in(class: &ClassUnicode, random: &mut Rng) -> Option<char> {
    let is_in_class = |character: &char| {
        class.iter().any(|range| (range.start()..=range.end()).contains(character))
    };
    let printable: Vec<char> = (' '..='~').filter(is_in_class).collect();
    let ends: Vec<char> = class.iter().flat_map(|range| [range.start(), range.end()]).collect();

    let is_printable = !printable.is_empty() && below(random, 8) > 0;
    pick(random, if is_printable { &printable } else { &ends }).copied()
}

/// Repeats as seldom as is allowed, as often, or some number of times in between.
fn append_repeats(repetition: &Repetition, random: &mut Rng, text: &mut String) {
    let least = (repetition.min as usize).min(MAX_BYTES);
    let most = match repetition.max {
        Some(max) => (max as usize).min(least + MANY_REPEATS),
        None => least + FEW_REPEATS,
    };
    let between = least + below(random, (most - least).min(FEW_REPEATS) + 1);

    for _ in 0..[least, most, between][below(random, 3)] {
        let length_before = text.len();
        append_match(&repetition.sub, random, text);
        if text.len() == length_before {
            break;
        }
    }
}
#[test]
fn what_is_made_matches() {
    let random = &mut Rng::with_seed(1);
    for pattern in [r"^[A-Z]{2}-\d+(\.(a|bc))?$", r"^[^a-z]\s.$", "^x*$"] {
        let regex = regex::Regex::new(&jsonschema_regex::to_rust_regex(pattern).unwrap()).unwrap();
        assert!((0..50).all(|_| regex.is_match(&matching(pattern, random).unwrap())), "{pattern}");
    }
}
