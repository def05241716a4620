//! Describes how an answer differs from what is wanted, as labelled JSON in which every character
//! can be seen.

pub use conformkit_suite::escaped;
use conformkit_suite::{files, odd, visible};

use crate::Value;

/// How many differences a diff shows. The rest are only counted.
const MAX_LISTED: usize = 12;
/// How many differences are counted. The search stops after that, since each takes memory.
pub(super) const MAX_COUNTED: usize = 1000;
/// How many characters of one value are shown.
const MAX_CHARACTERS: usize = 400;
/// How many characters are shown before the point at which two long strings start to differ.
const CONTEXT: usize = 60;
/// How many hex digits of an answer's digest a report has.
const DIGEST_DIGITS: usize = 16;

/// One place where an answer falls short.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The JSON Pointer into the answer.
    pub place: String,
    /// What was wanted there, as it is shown.
    pub want: String,
    /// What is there, as it is shown.
    pub got: String,
    /// The canonical text of the whole value that is there, for the digest.
    canonical: Option<String>,
}

impl Difference {
    /// Describes a difference at `place`. A side that is `None` has no value there.
    ///
    /// `relation` says how `want` is meant, such as "containing", and is empty for equality. If
    /// nothing is wanted, it describes `got` instead.
    pub fn new(place: String, relation: &str, want: Option<&Value>, got: Option<&Value>) -> Self {
        let skipped = if relation.is_empty() { skippable_start(want, got) } else { 0 };
        let mut want_text = show_side(want, skipped);
        let mut got_text = show_side(got, skipped);

        if !relation.is_empty() {
            let described = if want.is_some() { &mut want_text } else { &mut got_text };
            *described = format!("{relation} {described}");
        }
        Self { place, want: want_text, got: got_text, canonical: got.map(Value::canonical) }
    }

    /// Describes an `output` that was given in place of an error. `want` is that error in words.
    pub(super) fn of_output(want: String, output: &Value) -> Self {
        Self { want, ..Self::new(String::new(), "", None, Some(output)) }
    }

    /// Describes an `error` that was given in place of an output. `want` is that output in words.
    /// The error stays out of the digest, so that rewording a message changes no report.
    pub(super) fn of_error(want: String, error: &Value) -> Self {
        let got = format!("the error {}", show(error));
        Self { place: String::new(), want, got, canonical: None }
    }
}

/// How many characters to leave out at the start of two strings, so that the point at which they
/// differ is not cut off. This is 0 unless both values are strings with a long common start.
fn skippable_start(want: Option<&Value>, got: Option<&Value>) -> usize {
    let (Some(Value::String(want)), Some(Value::String(got))) = (want, got) else { return 0 };
    let common = want.chars().zip(got.chars()).take_while(|(left, right)| left == right).count();
    if common > 2 * CONTEXT { common - CONTEXT } else { 0 }
}

/// Shows one side of a difference. A string is shown without its first `skipped` characters.
fn show_side(value: Option<&Value>, skipped: usize) -> String {
    match value {
        None => "(nothing)".to_owned(),
        Some(Value::String(text)) if skipped > 0 => {
            let rest: String = text.chars().skip(skipped).collect();
            format!("(from character {}) {}", skipped + 1, show(&rest.into()))
        }
        Some(value) => show(value),
    }
}

/// `text`, cut short if it is long.
pub fn abridged(text: &str) -> String {
    abridged_to(text, MAX_CHARACTERS)
}

/// `text`, cut short after so many `characters`.
pub fn abridged_to(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{}… ({} more bytes)", &text[..cut], text.len() - cut),
        None => text.to_owned(),
    }
}

/// Writes `value` as one line of JSON, with invisible characters escaped. A long line is cut short.
pub fn show(value: &Value) -> String {
    escaped(&abridged(&odd::as_written(&value.to_string())))
}

/// The digest that stands for an answer in a report, given the answer's `canonical` text.
pub fn short_digest(canonical: &str) -> String {
    files::digest(canonical)[..DIGEST_DIGITS].to_owned()
}

/// A digest that two answers share if they are wrong in the same places and with the same values.
pub(super) fn digest(differences: &[Difference]) -> String {
    let mut parts: Vec<String> = differences
        .iter()
        .map(|difference| format!("{:?}", (&difference.place, &difference.canonical)))
        .collect();
    parts.sort_unstable();
    short_digest(&parts.concat())
}

/// Writes `differences` as the lines of a diff. `labels` name the wanted side and the given side.
pub(super) fn render(differences: &[Difference], labels: [&str; 2]) -> String {
    let want_label = format!("{}:", labels[0]);
    let got_label = format!("{}:", labels[1]);

    let mut lines = Vec::new();
    for Difference { place, want, got, .. } in differences.iter().take(MAX_LISTED) {
        if !place.is_empty() {
            lines.push(format!("at {}", visible(place)));
        }
        lines.push(format!("{want_label:7} {want}"));
        lines.push(format!("{got_label:7} {got}"));
    }

    if differences.len() > MAX_COUNTED {
        lines.push(format!("and more: over {MAX_COUNTED} in all"));
    } else if differences.len() > MAX_LISTED {
        lines.push(format!("and {} more", differences.len() - MAX_LISTED));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(place: &str, want: u8, got: u8) -> Difference {
        let want = Value::from(usize::from(want));
        let got = Value::from(usize::from(got));
        Difference::new(place.to_owned(), "", Some(&want), Some(&got))
    }

    #[test]
    fn a_diff_lists_the_first_differences_and_counts_the_rest() {
        let rendered = |count| render(&vec![difference("/a", 1, 2); count], ["wanted", "given"]);
        assert_eq!(rendered(1), "at /a\nwanted: 1\ngiven:  2");
        assert!(rendered(12).ends_with("given:  2"));
        assert!(rendered(13).ends_with("given:  2\nand 1 more"));
        assert!(rendered(1000).ends_with("given:  2\nand 988 more"));
        assert!(rendered(1001).ends_with("given:  2\nand more: over 1000 in all"));
    }

    #[test]
    fn long_strings_are_shown_from_shortly_before_they_differ() {
        let shown = |common: usize, relation: &str| {
            let want = Value::from("a".repeat(common) + "x");
            let got = Value::from("a".repeat(common) + "y");
            Difference::new(String::new(), relation, Some(&want), Some(&got)).got
        };
        assert_eq!(shown(120, ""), format!("\"{}y\"", "a".repeat(120)));
        assert_eq!(shown(121, ""), format!("(from character 62) \"{}y\"", "a".repeat(60)));
        assert_eq!(shown(121, "containing"), format!("\"{}y\"", "a".repeat(121)));
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(abridged_to("éééé", 1), "é… (6 more bytes)");
        assert_eq!(abridged_to("éé", 2), "éé");
        assert!(abridged(&"a".repeat(403)).ends_with("a… (3 more bytes)"));
    }

    #[test]
    fn a_digest_depends_on_places_and_given_values_but_not_on_order() {
        let original = digest(&[difference("/a", 1, 2), difference("/b", 1, 3)]);
        assert_eq!(original.len(), 16);
        assert_eq!(original, digest(&[difference("/b", 9, 3), difference("/a", 9, 2)]));
        assert_ne!(original, digest(&[difference("/a", 1, 2), difference("/b", 1, 4)]));
        assert_ne!(original, digest(&[difference("/a", 1, 2), difference("/c", 1, 3)]));
    }
}
