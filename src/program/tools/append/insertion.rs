//! Adds a value to the text of a JSON or YAML file, laid out like the one before it.

use conformkit_suite::{Document, Pointer};

use super::cannot;
use crate::{Problem, Value};

pub(super) struct Addition {
    /// The item or member that it follows.
    pub after: Pointer,
    /// Its name, if it is a member.
    pub key: Option<String>,
    pub value: Value,
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// `text`, which is that of `document`, with the `addition`.
pub(super) fn with(
    text: &str,
    document: &Document,
    addition: &Addition,
    is_yaml: bool,
) -> Result<String, Problem> {
    let around = addition
        .after
        .tokens()
        .split_last()
        .and_then(|(_, way)| Pointer::of(way).get(&document.value));
    if around.and_then(Value::as_array).is_none() && (addition.key.is_none() || is_yaml) {
        return Err(cannot("its cases are not the items of a list"));
    }
    let (lines, place) = (Vec::from_iter(text.split_inclusive('\n')), addition.after.to_string());
    let first = (document.line_of(&place) as usize).clamp(1, lines.len()) - 1;
    let (at, new) = match is_yaml {
        true => in_yaml(&lines, first, &addition.value),
        false => in_json(&lines, first, document.mark_of(&place).end as usize, addition),
    };
    Ok([&text[..at], &new, &text[at..]].concat())
}

fn length(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len()).sum()
}

/// Where `value` goes, after the item that has the line `first`, and its text.
fn in_yaml(lines: &[&str], first: usize, value: &Value) -> (usize, String) {
    let dash = (0..=first)
        .rev()
        .find(|index| lines[*index].trim_start().starts_with('-'))
        .unwrap_or(first);
    let indent = indent_of(lines[dash]);
    let ends_the_item = |index: &usize| {
        !lines[*index].trim().is_empty() && indent_of(lines[*index]).len() <= indent.len()
    };
    let next = (dash + 1..lines.len()).find(ends_the_item).unwrap_or(lines.len());
    let field = |(name, value): (&String, &Value)| match name.chars().all(char::is_alphanumeric) {
        true => format!("{name}: {value}"),
        false => format!("{}: {value}", Value::from(name.as_str())),
    };
    let item = value.as_object().map_or(value.to_string(), |it| {
        Vec::from_iter(it.iter().map(field)).join(&format!("\n{indent}  "))
    });
    let line_break = if lines[next - 1].ends_with('\n') { "" } else { "\n" };
    (length(&lines[..next]), format!("{line_break}{indent}- {item}\n"))
}

/// The same, after the value that starts on the line `first` and ends at the byte `end`.
fn in_json(
    lines: &[&str],
    first: usize,
    end: usize,
    Addition { key, value, .. }: &Addition,
) -> (usize, String) {
    let indent = indent_of(lines[first]);
    let second = lines.get(first + 1).filter(|_| end > length(&lines[..=first]));
    let text = match second.and_then(|line| indent_of(line).strip_prefix(indent)) {
        None => value.to_string(),
        Some(unit) => {
            let reindented = |line: &str| {
                format!(
                    "{}{}",
                    unit.repeat(indent_of(line).len() / 2),
                    line.trim_start_matches(' ')
                )
            };
            Vec::from_iter(format!("{value:#}").lines().map(reindented))
                .join(&format!("\n{indent}"))
        }
    };
    let key = key.as_ref().map(|key| format!("{}: ", Value::from(key.as_str())));
    (end, format!(",\n{indent}{}{text}", key.unwrap_or_default()))
}
