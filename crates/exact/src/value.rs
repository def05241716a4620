//! The JSON value, with its accessors and conversions.

use std::borrow::Cow;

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

    /// Like [`Value::get`], but the child can be changed.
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
        let items = self.as_array().unwrap_or_default().iter().enumerate();
        let items = items.map(|(index, item)| (index.to_string().into(), item));
        let members = self.as_object().into_iter().flatten();
        items.chain(members.map(|(name, member)| (name.into(), member)))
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
}

/// The array index that one token of a JSON Pointer stands for. `01` and `+1` are not indexes.
pub fn index_of(token: &str) -> Option<usize> {
    if token != "0" && token.starts_with(['0', '+']) {
        return None;
    }
    token.parse().ok()
}

/// A member name as one token of a JSON Pointer.
pub fn escape_token(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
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
