//! The JSON value and its text forms.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::Number;

/// A map that keeps its members in the order they were written.
pub type Map<K = String, V = Value> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// Any JSON value. Equality ignores member order and how a number is spelled.
///
/// `{}` prints compact JSON and `{:#}` indented JSON.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Value {
    /// `null`
    #[default]
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number, as written.
    Number(Number),
    /// A string.
    String(String),
    /// An array.
    Array(Vec<Value>),
    /// An object, in the order written.
    Object(Map),
}

impl Value {
    /// An object of the given members.
    pub fn object<K: Into<String>>(members: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Object(members.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// The member called `token`, or the item with that index.
    pub fn get(&self, token: &str) -> Option<&Value> {
        match self {
            Self::Object(members) => members.get(token),
            Self::Array(items) => items.get(index_of(token)?),
            _ => None,
        }
    }

    /// Like [`Value::get`], for changing it.
    pub fn get_mut(&mut self, token: &str) -> Option<&mut Value> {
        match self {
            Self::Object(members) => members.get_mut(token),
            Self::Array(items) => items.get_mut(index_of(token)?),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The number, if this is one.
    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Value]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Map> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    /// The items of an array; any other value as a list of one.
    #[doc(hidden)]
    pub fn one_or_many(&self) -> &[Value] {
        self.as_array().unwrap_or(std::slice::from_ref(self))
    }

    /// Each member with its name, or each item with its index.
    #[doc(hidden)]
    pub fn children(&self) -> impl Iterator<Item = (Cow<'_, str>, &Value)> {
        let items = self
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, item)| (index.to_string().into(), item));
        items.chain(
            self.as_object().into_iter().flatten().map(|(name, member)| (name.into(), member)),
        )
    }

    /// Each member or item.
    #[doc(hidden)]
    pub fn child_values(&self) -> impl Iterator<Item = &Value> {
        let members = self.as_object().into_iter().flat_map(Map::values);
        self.as_array().unwrap_or_default().iter().chain(members)
    }

    /// A string's text, or any other value's JSON.
    #[doc(hidden)]
    pub fn to_text(&self) -> Cow<'_, str> {
        self.as_str().map_or_else(|| self.to_string().into(), Cow::Borrowed)
    }

    /// JSON Schema's name for this value's type; every number is a `number`.
    #[doc(hidden)]
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    /// The nearest `serde_json` value: members may be reordered and long numbers rounded.
    pub fn to_serde(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Number(number) => number.to_serde().into(),
            Self::String(text) => text.clone().into(),
            Self::Array(items) => items.iter().map(Self::to_serde).collect(),
            Self::Object(members) => {
                let mut converted = serde_json::Map::new();
                for (name, value) in members {
                    converted.insert(name.clone(), value.to_serde());
                }
                converted.into()
            }
        }
    }

    /// One text for all equal values: members sorted, numbers in one spelling.
    #[doc(hidden)]
    pub fn canonical(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, Style::Canonical);
        text
    }

    /// Appends compact JSON, which holds no line break.
    #[doc(hidden)]
    pub fn write_compact(&self, out: &mut String) {
        self.write(out, Style::Compact);
    }

    fn write(&self, out: &mut String, style: Style) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Self::Number(number) if style == Style::Canonical => out.push_str(&number.canonical()),
            Self::Number(number) => drop(write!(out, "{number}")),
            Self::String(text) => write_string(text, out),
            Self::Array(items) => {
                write_list(out, ['[', ']'], style, items.iter().map(|item| (None, item)));
            }
            Self::Object(members) => {
                let members = members.iter().map(|(name, value)| (Some(name.as_str()), value));
                if style == Style::Canonical {
                    let mut sorted: Vec<_> = members.collect();
                    sorted.sort_by_key(|(name, _)| *name);
                    write_list(out, ['{', '}'], style, sorted.into_iter());
                } else {
                    write_list(out, ['{', '}'], style, members);
                }
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Compact,
    Canonical,
    Indented(usize),
}

fn write_list<'a>(
    out: &mut String,
    [open, close]: [char; 2],
    style: Style,
    entries: impl ExactSizeIterator<Item = (Option<&'a str>, &'a Value)>,
) {
    let break_line = |out: &mut String, style: Style| {
        if let Style::Indented(depth) = style {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    };
    let inner = if let Style::Indented(depth) = style { Style::Indented(depth + 1) } else { style };
    let is_empty = entries.len() == 0;
    out.push(open);
    for (index, (name, value)) in entries.enumerate() {
        if index > 0 {
            out.push(',');
        }
        break_line(out, inner);
        if let Some(name) = name {
            write_string(name, out);
            out.push_str(if matches!(style, Style::Indented(_)) { ": " } else { ":" });
        }
        value.write(out, inner);
    }
    if !is_empty {
        break_line(out, style);
    }
    out.push(close);
}

/// Appends `text` as a JSON string.
pub fn write_string(text: &str, out: &mut String) {
    out.push('"');
    let mut written = 0;
    // Some line readers also split at U+0085, U+2028 and U+2029, so those are escaped too.
    for (at, byte) in text.bytes().enumerate() {
        if !matches!(byte, 0..=0x1f | b'"' | b'\\' | 0xc2 | 0xe2) {
            continue;
        }
        let Some(special) = text[at..].chars().next() else { continue };
        if !special.is_ascii() && !matches!(special, '\u{85}' | '\u{2028}' | '\u{2029}') {
            continue;
        }
        out.push_str(&text[written..at]);
        written = at + special.len_utf8();
        match special {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(special.escape_default()),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            _ => drop(write!(out, "\\u{:04x}", u32::from(special))),
        }
    }
    out.push_str(&text[written..]);
    out.push('"');
}

/// The index that one token of a JSON Pointer is. `01` and `+1` are none.
pub fn index_of(token: &str) -> Option<usize> {
    token.parse().ok().filter(|_| token == "0" || !token.starts_with(['0', '+']))
}

/// A member name as one token of a JSON Pointer.
pub fn escape_token(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(
            &mut text,
            if formatter.alternate() { Style::Indented(0) } else { Style::Compact },
        );
        formatter.write_str(&text)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<&serde_json::Value> for Value {
    fn from(value: &serde_json::Value) -> Self {
        match value {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(flag) => Self::Bool(*flag),
            serde_json::Value::Number(number) => Self::Number(number.into()),
            serde_json::Value::String(text) => Self::String(text.clone()),
            serde_json::Value::Array(items) => items.iter().collect(),
            serde_json::Value::Object(members) => {
                Self::object(members.iter().map(|(name, value)| (name, value.into())))
            }
        }
    }
}

impl From<serde_json::Value> for Value {
    fn from(value: serde_json::Value) -> Self {
        Self::from(&value)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number((count as i128).into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}
