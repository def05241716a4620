//! Differences as text in which whitespace can be seen.

use crate::Value;

const MAX_LISTED: usize = 12;
/// The search for differences ends here, as each takes memory.
pub(super) const MAX_COUNTED: usize = 1000;
const MAX_CHARACTERS: usize = 400;
/// How much is kept of the common start of two long strings.
const CONTEXT: usize = 60;

/// One place where an answer falls short.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The JSON Pointer into the answer.
    pub place: String,
    /// What was wanted there, as it is shown.
    pub want: String,
    /// What is there, as it is shown.
    pub got: String,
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
        Self { place, want: want_text, got: got_text }
    }
}

/// `text`, cut short if it is long.
pub fn abridged(text: &str) -> String {
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((cut, _)) => format!("{}… ({} more bytes)", &text[..cut], text.len() - cut),
        None => text.to_owned(),
    }
}

/// The same `json`, with an escape for each character that cannot be seen or told from another.
#[cfg(feature = "cli")]
pub fn escaped(json: &str) -> String {
    let mut shown = String::new();
    for character in json.chars() {
        if character.is_ascii_graphic() || character == ' ' || character.escape_debug().len() == 1 {
            shown.push(character);
        } else {
            shown.extend(
                character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        }
    }
    shown
}

/// JSON on one line, in which a space is `·` and all that is invisible is escaped.
pub fn show(value: &Value) -> String {
    let json = conformkit_suite::odd::as_written(&value.to_string()).into_owned();
    let (start, note) = match json.char_indices().nth(MAX_CHARACTERS) {
        Some((cut, _)) => (&json[..cut], format!("… ({} more bytes)", json.len() - cut)),
        None => (json.as_str(), String::new()),
    };
    let mut shown = String::new();
    for character in start.chars() {
        match character {
            ' ' => shown.push('·'),
            '·' => shown.push_str("\\u{b7}"),
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + &note
}

pub(super) fn render(differences: &[Difference]) -> String {
    let mut lines = Vec::new();
    for Difference { place, want, got } in differences.iter().take(MAX_LISTED) {
        lines.extend(
            (!place.is_empty()).then(|| format!("at {}", conformkit_suite::visible(place))),
        );
        lines.extend([format!("- {want}"), format!("+ {got}")]);
    }
    match differences.len() {
        ..=MAX_LISTED => {}
        count @ ..=MAX_COUNTED => lines.push(format!("and {} more", count - MAX_LISTED)),
        _ => lines.push(format!("and more: over {MAX_COUNTED} in all")),
    }
    lines.join("\n")
}
