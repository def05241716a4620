//! Parses JSON strictly, keeping the text of numbers and the order of members, and finds where in
//! the text a value stands.

mod parser;

use std::fmt;

use parser::Parser;

use super::{Error, Json, Number, Tape, Value};

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 200;

/// Where one value stands in its text. Marks are listed in the order their values begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// The line on which the value begins, from 1.
    pub line: u32,
    /// The offset of the value's first byte.
    pub start: u32,
    /// The offset after the value's last byte.
    pub end: u32,
    /// How many marks the value and its contents have. Adding this leads to the next sibling's mark.
    pub size: u32,
}

/// Why text is not acceptable JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseErrorKind {
    /// The text breaks the grammar.
    Syntax,
    /// An object has one name twice, so one of the values would be lost.
    DuplicateKey,
    /// The text has too many values, nests too deeply, or has too large an exponent.
    Limit,
}

/// A fault in JSON text, with its place.
#[derive(Clone, Debug)]
pub struct ParseError {
    /// The kind of fault.
    pub kind: ParseErrorKind,
    /// What is wrong.
    pub message: String,
    /// The line, from 1.
    pub line: u32,
    /// The byte in that line, from 1; or 0 if that is not known.
    pub column: u32,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} on line {}", self.message, self.line)
    }
}

impl std::error::Error for ParseError {}

/// Lets a caller accept text that a [`Value`] cannot represent, by supplying a string to stand in
/// for it. If a method returns `None`, parsing fails as usual.
#[doc(hidden)]
pub trait Lenience {
    /// The stand-in for a string that has half a surrogate pair or an invalid escape. `literal` is
    /// the string as it is written, with its quotes.
    fn string(&mut self, literal: &str) -> Option<Box<str>>;

    /// The stand-in for the name of the member at `position`, in an object that already has a
    /// member called `name`.
    fn repeated_key(&mut self, name: &str, position: usize) -> Option<Box<str>>;
}

/// Parses one JSON value.
pub fn parse(text: &str) -> Result<Value, ParseError> {
    parse_within(text, usize::MAX)
}

/// Parses one JSON value that has at most `limit` values in all. The limit bounds the memory used.
pub fn parse_within(text: &str, limit: usize) -> Result<Value, ParseError> {
    Ok(Tape::parse(text, limit)?.root().to_value())
}

/// Like [`parse_within`], and says where each value stands.
#[doc(hidden)]
pub fn parse_marked(
    text: &str,
    limit: usize,
    lenience: Option<&mut dyn Lenience>,
) -> Result<(Value, Vec<Mark>), ParseError> {
    /// A guess, so that the list of marks seldom has to grow.
    const BYTES_PER_VALUE: usize = 16;

    let marks = Vec::with_capacity(limit.min(text.len() / BYTES_PER_VALUE));
    let (tape, mut marks) = Parser::document(text, limit, Some(marks), lenience)?;

    // The marks are in the order of the text, so one pass over it gives all their lines.
    let mut line = 1;
    let mut counted_up_to = 0;
    for mark in &mut marks {
        line += line_breaks(&text.as_bytes()[counted_up_to..mark.start as usize]);
        counted_up_to = mark.start as usize;
        mark.line = line;
    }
    Ok((tape.root().to_value(), marks))
}

impl std::str::FromStr for Value {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse(text)
    }
}

impl std::str::FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> super::Result<Self> {
        read_text(text, <Self as super::Read>::read)
    }
}

impl<'t> Tape<'t> {
    /// Parses one JSON value that has at most `limit` values in all.
    pub fn parse(text: &'t str, limit: usize) -> Result<Self, ParseError> {
        Ok(Parser::document(text, limit, None, None)?.0)
    }

    /// Like [`Tape::parse`], but asks `lenience` before it refuses a string or a repeated key.
    #[doc(hidden)]
    pub fn parse_leniently(
        text: &'t str,
        limit: usize,
        lenience: &mut dyn Lenience,
    ) -> Result<Self, ParseError> {
        Ok(Parser::document(text, limit, None, Some(lenience))?.0)
    }
}

/// Parses `text`, and converts it with `read`. An error gets the position of the value at fault.
pub(super) fn read_text<T>(
    text: &str,
    read: impl FnOnce(Json<'_>) -> super::Result<T>,
) -> super::Result<T> {
    let tape = Tape::parse(text, usize::MAX).map_err(|error| Error {
        position: Some((error.line, error.column)),
        ..Error::new(error.message)
    })?;
    read(tape.root())
        .map_err(|error| Error { position: position_of(text, &error.pointer), ..error })
}

/// The line and column of the value at `pointer`. The text is parsed again, with marks, so that a
/// document without errors never pays for them.
fn position_of(text: &str, pointer: &str) -> Option<(u32, u32)> {
    let (tape, marks) = Parser::document(text, usize::MAX, Some(Vec::new()), None).ok()?;

    let mut json = tape.root();
    let mut mark_index = 0;
    for token in pointer.split('/').skip(1) {
        let token = token.replace("~1", "/").replace("~0", "~");
        let earlier_siblings = match json.object() {
            Some(mut members) => members.position(|(name, _)| name == token)?,
            None => token.parse().ok()?,
        };
        json = json.child(&token)?;

        // The first child's mark follows its parent's.
        mark_index += 1;
        for _ in 0..earlier_siblings {
            mark_index += marks[mark_index].size as usize;
        }
    }
    Some(line_and_column(text, marks[mark_index].start as usize))
}

fn line_breaks(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|byte| **byte == b'\n').count() as u32
}

/// The line of the byte at `offset`, and its position in that line. Both start at 1.
fn line_and_column(text: &str, offset: usize) -> (u32, u32) {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let column = before.iter().rev().take_while(|byte| **byte != b'\n').count() + 1;
    (line_breaks(before) + 1, column as u32)
}
