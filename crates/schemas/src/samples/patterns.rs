//! Text that a regular expression matches.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::{below, pick};
use crate::loose_patterns::BOUNDARIES;

/// Nested repetitions multiply, so the text stops growing here.
const MAX_BYTES: usize = 10_000;

/// `None` for a pattern that looks around or back.
pub(super) fn matching(pattern: &str, random: &mut Rng) -> Option<String> {
    let short = |pattern: String, (escape, meaning)| pattern.replace::<&str>(meaning, escape);
    let pattern = BOUNDARIES.into_iter().fold(pattern.to_owned(), short);
    let expression = regex_syntax::parse(&jsonschema_regex::to_rust_regex(&pattern).ok()?).ok()?;
    let mut text = String::new();
    add(&expression, random, &mut text);
    Some(text)
}

fn add(expression: &Hir, random: &mut Rng, text: &mut String) {
    match expression.kind() {
        _ if text.len() > MAX_BYTES => {}
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let is_in =
                |it: &char| class.iter().any(|range| (range.start()..=range.end()).contains(it));
            let printable = Vec::from_iter((' '..='~').filter(is_in));
            let ends = Vec::from_iter(class.iter().flat_map(|range| [range.start(), range.end()]));
            let is_plain = !printable.is_empty() && below(random, 8) > 0;
            text.extend(pick(random, if is_plain { &printable } else { &ends }));
        }
        HirKind::Repetition(repetition) => {
            let least = (repetition.min as usize).min(MAX_BYTES);
            let most = repetition.max.map_or(least + 4, |most| (most as usize).min(least + 300));
            let counts = [least, most, least + below(random, (most - least).min(4) + 1)];
            for _ in 0..counts[below(random, 3)] {
                let before = text.len();
                add(&repetition.sub, random, text);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(capture) => add(&capture.sub, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| add(part, random, text)),
        HirKind::Alternation(options) => add(&options[below(random, options.len())], random, text),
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
