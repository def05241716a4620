//! Writes a [`Value`] as JSON text: compact, indented or canonical.

use std::fmt::{self, Write};

use super::Value;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// On one line, with no spaces.
    Compact,
    /// Compact, with the members sorted and each number in its canonical spelling.
    Canonical,
    /// With each member or item on a line of its own. The number is the current depth.
    Indented(usize),
}

impl Style {
    /// The style for the children of a value in this style.
    fn nested(self) -> Self {
        match self {
            Self::Indented(depth) => Self::Indented(depth + 1),
            style => style,
        }
    }

    /// Starts a new line at the current depth, if this style has lines.
    fn break_line(self, out: &mut String) {
        if let Self::Indented(depth) = self {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    }
}

impl Value {
    /// One text for all equal values: members sorted, numbers in one spelling.
    #[doc(hidden)]
    pub fn canonical(&self) -> String {
        let mut text = String::new();
        write_value(self, &mut text, Style::Canonical);
        text
    }

    /// Appends compact JSON, which holds no line break.
    #[doc(hidden)]
    pub fn write_compact(&self, out: &mut String) {
        write_value(self, out, Style::Compact);
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = if formatter.alternate() { Style::Indented(0) } else { Style::Compact };
        let mut text = String::new();
        write_value(self, &mut text, style);
        formatter.write_str(&text)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

fn write_value(value: &Value, out: &mut String, style: Style) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) if style == Style::Canonical => out.push_str(&number.canonical()),
        Value::Number(number) => {
            // Writing to a `String` cannot fail.
            let _ = write!(out, "{number}");
        }
        Value::String(text) => write_string(text, out),
        Value::Array(items) => {
            write_container(out, ['[', ']'], style, items.iter().map(|item| (None, item)));
        }
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| (Some(name.as_str()), value));
            if style == Style::Canonical {
                let mut sorted: Vec<_> = members.collect();
                sorted.sort_by_key(|(name, _)| *name);
                write_container(out, ['{', '}'], style, sorted.into_iter());
            } else {
                write_container(out, ['{', '}'], style, members);
            }
        }
    }
}

/// Writes an array or an object between its brackets. The `entries` of an object have names.
fn write_container<'a>(
    out: &mut String,
    [open, close]: [char; 2],
    style: Style,
    entries: impl ExactSizeIterator<Item = (Option<&'a str>, &'a Value)>,
) {
    let nested = style.nested();
    let is_empty = entries.len() == 0;

    out.push(open);
    for (index, (name, value)) in entries.enumerate() {
        if index > 0 {
            out.push(',');
        }
        nested.break_line(out);
        if let Some(name) = name {
            write_string(name, out);
            out.push_str(if matches!(style, Style::Indented(_)) { ": " } else { ":" });
        }
        write_value(value, out, nested);
    }
    if !is_empty {
        style.break_line(out);
    }
    out.push(close);
}

/// Appends `text` as a JSON string. Besides what JSON requires, U+0085, U+2028 and U+2029 are
/// escaped, because some line readers split lines at them.
pub fn write_string(text: &str, out: &mut String) {
    out.push('"');
    // The text between escapes is copied in whole runs. This is where the next run starts.
    let mut run_start = 0;
    for (offset, byte) in text.bytes().enumerate() {
        // In UTF-8, U+0085 starts with 0xc2, and the other two with 0xe2.
        if !matches!(byte, 0..=0x1f | b'"' | b'\\' | 0xc2 | 0xe2) {
            continue;
        }
        let Some(character) = text[offset..].chars().next() else { continue };
        if !character.is_ascii() && !matches!(character, '\u{85}' | '\u{2028}' | '\u{2029}') {
            continue;
        }

        out.push_str(&text[run_start..offset]);
        write_escape(character, out);
        run_start = offset + character.len_utf8();
    }
    out.push_str(&text[run_start..]);
    out.push('"');
}

fn write_escape(character: char, out: &mut String) {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => out.extend(character.escape_default()),
        '\u{8}' => out.push_str("\\b"),
        '\u{c}' => out.push_str("\\f"),
        _ => {
            let _ = write!(out, "\\u{:04x}", u32::from(character));
        }
    }
}
