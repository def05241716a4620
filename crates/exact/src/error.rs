//! The error for a document that a type or its schema refuses.

use std::fmt;

use super::{Json, Value, escape_token};

/// How many allowed values a message lists.
const MAX_LISTED: usize = 12;
/// What a message calls the empty pointer.
const TOP_LEVEL: &str = "the top level";
/// What stands between a message and its position.
const IN_THE_DOCUMENT: &str = "; in the document";

/// Why a document is not of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The JSON Pointer of the value at fault.
    pub pointer: String,
    /// What is wrong with that value.
    pub message: String,
    /// The line on which the value begins and the byte in that line, both from 1. This is known only
    /// if the document was read from text.
    pub position: Option<(u32, u32)>,
}

/// The result of a conversion.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error about the value being converted.
    pub fn new(message: impl Into<String>) -> Self {
        Self { pointer: String::new(), message: message.into(), position: None }
    }

    /// An error about a value of the wrong type. `what` names the right type, as in "an array".
    #[cold]
    pub(super) fn expected(what: &str, found: Json<'_>) -> Self {
        Self::new(format!("expected {what}, found {}", found.json_type()))
    }

    /// An error about a `value` that is none of the `allowed` values, which are given as JSON text.
    pub(super) fn not_among(value: &Value, allowed: impl Iterator<Item = String>) -> Self {
        let mut listed: Vec<String> = allowed.take(MAX_LISTED + 1).collect();
        if let Some(first_unlisted) = listed.get_mut(MAX_LISTED) {
            "…".clone_into(first_unlisted);
        }

        let subject = match value {
            Value::String(_) => value.to_string(),
            _ => "the value".to_owned(),
        };
        Self::new(format!("{subject} is not one of {}", listed.join(", ")))
    }

    /// The error for a failure of `serde_json` on a text that the user never sees, whose position
    /// is therefore left out. If a generated type failed, its own error is recovered.
    pub(super) fn of_hidden_text(error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let position = format!(" at line {} column {}", error.line(), error.column());
        let message = message.strip_suffix(&position).unwrap_or(&message);

        let ours = message.strip_suffix(IN_THE_DOCUMENT).and_then(|ours| ours.strip_prefix("at "));
        match ours.and_then(|ours| ours.split_once(": ")) {
            Some((TOP_LEVEL, message)) => Self::new(message),
            Some((pointer, message)) => Self { pointer: pointer.to_owned(), ..Self::new(message) },
            None => Self::new(message),
        }
    }

    /// Turns an error about a child into one about its parent. `token` is the child's name or index.
    #[cold]
    pub(super) fn within(mut self, token: impl fmt::Display) -> Self {
        self.pointer = format!("/{}{}", escape_token(&token.to_string()), self.pointer);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.pointer.is_empty() { TOP_LEVEL } else { &self.pointer };
        write!(formatter, "at {place}: {}", self.message)?;
        match self.position {
            // If a message ends in "at line L column C", `serde_json` adopts that as the error's
            // position, and does not append one of its own.
            Some((line, column)) => {
                write!(formatter, "{IN_THE_DOCUMENT} at line {line} column {column}")
            }
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
