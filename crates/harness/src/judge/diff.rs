//! Differences as labelled JSON in which every character can be seen.

pub use conformkit_suite::escaped;
use conformkit_suite::{files, odd, visible};

use crate::Value;

const MAX_LISTED: usize = 12;
/// The search for differences ends here, as each takes memory.
pub(super) const MAX_COUNTED: usize = 1000;
const MAX_CHARACTERS: usize = 400;
/// How much is kept of the common start of two long strings.
const CONTEXT: usize = 60;
/// How much of the digest of an answer a report has.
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
    /// All that is there, written in one way for equal values.
    canonical: Option<String>,
}

impl Difference {
    /// `relation` says how `want` is meant, such as "containing"; it is empty for equality.
    pub fn new(place: String, relation: &str, want: Option<&Value>, got: Option<&Value>) -> Self {
        let mut shown = [want, got].map(|value| value.map_or("(nothing)".to_owned(), show));
        if let (Some(Value::String(want)), Some(Value::String(got)), "") = (want, got, relation) {
            let common =
                want.chars().zip(got.chars()).take_while(|(left, right)| left == right).count();
            if common > 2 * CONTEXT {
                let skipped = common - CONTEXT;
                shown = [want, got].map(|text| {
                    format!(
                        "(from character {}) {}",
                        skipped + 1,
                        show(&text.chars().skip(skipped).collect::<String>().into())
                    )
                });
            }
        }
        let [mut want_text, mut got_text] = shown;
        if !relation.is_empty() {
            let related = if want.is_some() { &mut want_text } else { &mut got_text };
            *related = format!("{relation} {related}");
        }
        Self { place, want: want_text, got: got_text, canonical: got.map(Value::canonical) }
    }

    /// An `output` where `want`, which is in words, says that there should be none.
    pub(super) fn of_output(want: String, output: &Value) -> Self {
        Self { want, ..Self::new(String::new(), "", None, Some(output)) }
    }

    /// An `error` where `want` says that there should be none. Its wording never counts.
    pub(super) fn of_error(want: String, error: &Value) -> Self {
        Self {
            place: String::new(),
            want,
            got: format!("the error {}", show(error)),
            canonical: None,
        }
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

/// JSON on one line, in which all that is invisible is escaped. It is cut short if it is long.
pub fn show(value: &Value) -> String {
    escaped(&abridged(&odd::as_written(&value.to_string())))
}

/// What stands for an answer in a report, given its `canonical` text.
pub fn short_digest(canonical: &str) -> String {
    files::digest(canonical)[..DIGEST_DIGITS].to_owned()
}

/// It is the same for two answers that are wrong in the same places and with the same values.
pub(super) fn digest(differences: &[Difference]) -> String {
    let parts = differences.iter().map(|it| format!("{:?}", (&it.place, &it.canonical)));
    let mut parts = Vec::from_iter(parts);
    parts.sort_unstable();
    short_digest(&parts.concat())
}

/// `labels` say what the two sides are.
pub(super) fn render(differences: &[Difference], labels: [&str; 2]) -> String {
    let mut lines = Vec::new();
    let [first, second] = labels.map(|label| format!("{label}:"));
    for Difference { place, want, got, .. } in differences.iter().take(MAX_LISTED) {
        lines.extend((!place.is_empty()).then(|| format!("at {}", visible(place))));
        lines.extend([format!("{first:7} {want}"), format!("{second:7} {got}")]);
    }
    match differences.len() {
        ..=MAX_LISTED => {}
        count @ ..=MAX_COUNTED => lines.push(format!("and {} more", count - MAX_LISTED)),
        _ => lines.push(format!("and more: over {MAX_COUNTED} in all")),
    }
    lines.join("\n")
}
