//! Reduces an answer to its rough shape, without its particulars.
//!
//! Adapters report no code coverage. A shape that has not been seen before is the next best sign
//! that an input has reached new code.

use conformkit_suite::files::quick_hash;

use crate::{Answer, Value};

/// How many levels of an output count towards its shape.
const MAX_DEPTH: usize = 3;
/// How many items or members of each container count.
const MAX_CHILDREN: usize = 12;
/// Containers with at least this many children count as equally long.
const MANY_CHILDREN: usize = 3;
/// ASCII punctuation is spread over this many classes of character.
const PUNCTUATION_CLASSES: u64 = 29;
/// How many words of a message count.
const MAX_WORDS: usize = 8;

/// A hash that answers of the same shape share.
pub(super) fn shape_of(answer: &Answer) -> u64 {
    match answer {
        Answer::Output(output) => value_shape(output, MAX_DEPTH),
        Answer::Error(error) => {
            let member = |name| error.get(name).map(Value::to_text).unwrap_or_default();
            quick_hash((member("code"), message_gist(&member("message"))))
        }
        Answer::Unsupported(_) => 0,
    }
}

/// The first words of `message`, without quotations, numbers and very short words. Messages from
/// one line of an implementation's code tend to have the same gist.
pub(super) fn message_gist(message: &str) -> String {
    let first_line = message.lines().next().unwrap_or_default();
    let outside_quotes = first_line.split(['"', '\'', '`']).step_by(2);
    let words: Vec<&str> = outside_quotes
        .flat_map(|text| text.split(|character: char| !character.is_ascii_alphabetic()))
        .filter(|word| word.len() > 2)
        .take(MAX_WORDS)
        .collect();
    words.join(" ")
}

fn value_shape(value: &Value, levels_left: usize) -> u64 {
    match value {
        Value::String(text) => character_classes(text),
        Value::Number(number) => {
            quick_hash((number.is_integer(), number.as_f64() < 0.0, number.as_f64() == 0.0))
        }
        Value::Bool(flag) => quick_hash(flag),
        Value::Null | Value::Array(_) | Value::Object(_) => {
            let child_count = if levels_left == 0 { 0 } else { MAX_CHILDREN };
            let children = value.child_values().take(child_count);
            let mut child_shapes: Vec<u64> =
                children.map(|child| value_shape(child, levels_left - 1)).collect();
            let length = child_shapes.len().min(MANY_CHILDREN);

            child_shapes.sort_unstable();
            child_shapes.dedup();
            quick_hash((value.type_name(), length, child_shapes))
        }
    }
}

/// A bit for each class of character in `text`. Punctuation marks are mostly told apart, and other
/// characters only by their length in UTF-8.
fn character_classes(text: &str) -> u64 {
    let mut classes = 0;
    for character in text.chars() {
        let class = if character.is_ascii_punctuation() {
            u64::from(character) % PUNCTUATION_CLASSES
        } else {
            PUNCTUATION_CLASSES + character.len_utf8() as u64
        };
        classes |= 1 << class;
    }
    classes
}
