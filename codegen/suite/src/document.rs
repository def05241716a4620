//! A parsed JSON or YAML file that knows the line of every value in it.

use std::path::Path;

use crate::exact::{self, Mark, ParseError, ParseErrorKind, Value};
use crate::{ErrorCode, Pointer, Problem, files, yaml};

/// A value, and where its parts stand in the file.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The contents.
    pub value: Value,
    pub(crate) marks: Vec<Mark>,
}

impl From<ParseError> for Problem {
    fn from(error: ParseError) -> Self {
        let code = match error.kind {
            ParseErrorKind::Syntax => ErrorCode::SyntaxError,
            ParseErrorKind::DuplicateKey => ErrorCode::DuplicateKey,
            ParseErrorKind::Limit => ErrorCode::LimitExceeded,
        };
        code.because(error.message).on_line(error.line)
    }
}

impl Document {
    /// Whether `path` is named as a YAML file.
    pub fn is_yaml(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    }

    /// Reads a file as YAML 1.2 if it is named so, and as JSON otherwise.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(&files::read_text(path)?, Self::is_yaml(path))
            .map_err(|problem| problem.in_file(path))
    }

    /// Parses JSON, or one document of YAML 1.2.
    pub fn parse(text: &str, is_yaml: bool) -> Result<Self, Problem> {
        let (value, marks) = if is_yaml { yaml::parse(text)? } else { exact::parse_marked(text)? };
        Ok(Self { value, marks })
    }

    /// The contents as a generated `Root`. The problem has `code`, and the line of the fault.
    pub fn typed<T: serde::de::DeserializeOwned>(&self, code: ErrorCode) -> Result<T, Problem> {
        self.value.deserialize_as().map_err(|error| {
            let message = error.to_string();
            let pointer = message.strip_prefix("at ").and_then(|rest| rest.split(": ").next());
            code.because(&message).on_line(self.line_of(pointer.unwrap_or_default()))
        })
    }

    /// The line of the value at the JSON Pointer, or of the nearest value around it.
    pub fn line_of(&self, pointer: &str) -> u32 {
        self.mark_of(pointer).line
    }

    /// The position of the value at the JSON Pointer, or of the nearest value around it.
    pub fn mark_of(&self, pointer: &str) -> Mark {
        let (mut value, mut index) = (&self.value, 0);
        for token in pointer.parse::<Pointer>().unwrap_or_default().tokens() {
            let position = match value {
                Value::Object(members) => members.get_index_of(token.as_str()),
                _ => token.parse().ok(),
            };
            let Some((position, child)) = position.zip(value.get(token)) else { break };
            index = (0..position)
                .fold(index + 1, |sibling, _| sibling + self.mark(sibling).size as usize);
            value = child;
        }
        self.mark(index)
    }

    /// A document made in memory has no marks, and is all on line 1.
    pub(crate) fn mark(&self, index: usize) -> Mark {
        self.marks.get(index).copied().unwrap_or(Mark { line: 1, end: 0, size: 1 })
    }
}

impl From<Value> for Document {
    fn from(value: Value) -> Self {
        Self { value, marks: Vec::new() }
    }
}
