//! Why a document is refused.

use std::fmt;

use super::{Json, Value, escape_token};

/// How many allowed values a message lists.
const LISTED: usize = 12;

/// Why a document is not of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The JSON Pointer of the value at fault.
    pub pointer: String,
    /// What is wrong with it.
    pub message: String,
    /// The line at which it begins and the byte in that line, both from 1, if it was read from text.
    pub position: Option<(u32, u32)>,
}

/// The result of a conversion.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error about the value being converted.
    pub fn new(message: impl Into<String>) -> Self {
        Self { pointer: String::new(), message: message.into(), position: None }
    }

    /// An error about a value that is not `what` was needed.
    #[cold]
    pub(super) fn expected(what: &str, found: Json<'_>) -> Self {
        Self::new(format!("expected {what}, found {}", found.json_type()))
    }

    /// `allowed` are texts of JSON.
    pub(super) fn not_among(found: &Value, allowed: impl Iterator<Item = String>) -> Self {
        let mut listed = Vec::from_iter(allowed.take(LISTED + 1));
        if let Some(last) = listed.get_mut(LISTED) {
            "…".clone_into(last);
        }
        let found = found.as_str().map_or("the value".to_owned(), |_| found.to_string());
        Self::new(format!("{found} is not one of {}", listed.join(", ")))
    }

    #[cold]
    pub(super) fn within(mut self, token: impl fmt::Display) -> Self {
        self.pointer = format!("/{}{}", escape_token(&token.to_string()), self.pointer);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.pointer.is_empty() { "the top level" } else { &self.pointer };
        write!(formatter, "at {place}: {}", self.message)?;
        match self.position {
            // `serde_json` takes a message's last words in this form for its own line and column.
            Some((line, column)) => {
                write!(formatter, "; in the document at line {line} column {column}")
            }
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
