//! Adds a value to the text of a JSON or YAML file, laid out like the one before it.

use conformkit_suite::{Document, Pointer};

use super::refusal;
use crate::{Problem, Value};

/// A value to add to a list or an object.
pub(super) struct Addition {
    /// The item or member that it follows.
    pub after: Pointer,
    /// Its name, if it is a member.
    pub key: Option<String>,
    pub value: Value,
}

/// New text, and the byte offset at which it goes into the old.
struct Insertion {
    offset: usize,
    text: String,
}

/// Returns `text` with the `addition`. `document` is what `text` parses to.
pub(super) fn insert(
    text: &str,
    document: &Document,
    addition: &Addition,
    is_yaml: bool,
) -> Result<String, Problem> {
    let parent = addition
        .after
        .tokens()
        .split_last()
        .and_then(|(_, parent_path)| Pointer::of(parent_path).get(&document.value));
    let is_list_item = parent.and_then(Value::as_array).is_some();
    let is_json_member = addition.key.is_some() && !is_yaml;
    if !is_list_item && !is_json_member {
        return Err(refusal("its cases are not the items of a list"));
    }

    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let previous = addition.after.to_string();
    let first_line = (document.line_of(&previous) as usize).clamp(1, lines.len()) - 1;
    let insertion = if is_yaml {
        yaml_insertion(&lines, first_line, &addition.value)
    } else {
        json_insertion(&lines, first_line, document.mark_of(&previous).end as usize, addition)
    };

    let (before, after) = text.split_at(insertion.offset);
    Ok([before, &insertion.text, after].concat())
}

/// Puts `value` after the list item whose contents start on the line with the index `first_line`.
fn yaml_insertion(lines: &[&str], first_line: usize, value: &Value) -> Insertion {
    // The item's dash may stand on a line of its own, above its contents.
    let dash_line = (0..=first_line)
        .rfind(|&index| lines[index].trim_start().starts_with('-'))
        .unwrap_or(first_line);
    let indent = indent_of(lines[dash_line]);

    let ends_the_item =
        |line: &str| !line.trim().is_empty() && indent_of(line).len() <= indent.len();
    let next_line = (dash_line + 1..lines.len())
        .find(|&index| ends_the_item(lines[index]))
        .unwrap_or(lines.len());

    let item = match value.as_object() {
        Some(fields) => {
            let fields: Vec<String> =
                fields.iter().map(|(name, value)| yaml_field(name, value)).collect();
            fields.join(&format!("\n{indent}  "))
        }
        None => value.to_string(),
    };
    let line_break = if lines[next_line - 1].ends_with('\n') { "" } else { "\n" };
    Insertion {
        offset: byte_count(&lines[..next_line]),
        text: format!("{line_break}{indent}- {item}\n"),
    }
}

/// The value is written as JSON, which is also valid YAML.
fn yaml_field(name: &str, value: &Value) -> String {
    if name.chars().all(char::is_alphanumeric) {
        format!("{name}: {value}")
    } else {
        format!("{}: {value}", Value::from(name))
    }
}

/// Puts the `addition` after the value that starts on the line with the index `first_line`, and
/// ends at the byte offset `end`. It takes several lines only if that value does.
fn json_insertion(lines: &[&str], first_line: usize, end: usize, addition: &Addition) -> Insertion {
    let indent = indent_of(lines[first_line]);
    let is_multiline = end > byte_count(&lines[..=first_line]);
    let second_line = lines.get(first_line + 1).filter(|_| is_multiline);
    let indent_unit = second_line.and_then(|line| indent_of(line).strip_prefix(indent));

    let value = match indent_unit {
        Some(unit) => pretty_json(&addition.value, indent, unit),
        None => addition.value.to_string(),
    };
    let key = match &addition.key {
        Some(key) => format!("{}: ", Value::from(key.as_str())),
        None => String::new(),
    };
    Insertion { offset: end, text: format!(",\n{indent}{key}{value}") }
}

/// `value` on several lines, with one `unit` for each level of nesting. Each line but the first
/// also starts with `indent`.
fn pretty_json(value: &Value, indent: &str, unit: &str) -> String {
    let reindent = |line: &str| {
        // Values are formatted with two spaces for each level.
        let depth = indent_of(line).len() / 2;
        unit.repeat(depth) + line.trim_start_matches(' ')
    };
    let lines: Vec<String> = format!("{value:#}").lines().map(reindent).collect();
    lines.join(&format!("\n{indent}"))
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn byte_count(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len()).sum()
}
