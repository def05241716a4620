//! A strict JSON parser that keeps number text and member order, and can record positions.

use std::fmt;
use std::hash::BuildHasher;

use super::tape::{FEW_MEMBERS, Items, Members, Slot};
use super::{Error, Json, Number, Tape, Value};

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 200;

/// Where one value stands in its text. Marks are listed in the order their values begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// The line it begins on, from 1.
    pub line: u32,
    /// Its first byte.
    pub start: u32,
    /// The byte after its last.
    pub end: u32,
    /// How many marks it spans, its own included.
    pub size: u32,
}

/// Why text is not acceptable JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseErrorKind {
    /// It breaks the grammar.
    Syntax,
    /// An object has one name twice, so one of the values would be lost.
    DuplicateKey,
    /// It is past a limit.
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

/// Gives a text to what JSON can hold and a [`Value`] cannot. `None` leaves it an error.
#[doc(hidden)]
pub trait Lenience {
    /// For `literal`, a string in its quotes that has half a surrogate pair or an invalid escape.
    fn string(&mut self, literal: &str) -> Option<Box<str>>;

    /// For the member at `position` in an object that has a member called `name` already.
    fn repeated_key(&mut self, name: &str, position: usize) -> Option<Box<str>>;
}

/// Parses one JSON value.
pub fn parse(text: &str) -> Result<Value, ParseError> {
    parse_within(text, usize::MAX)
}

/// Parses one JSON value that has at most `limit` values in all, as each takes memory.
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
    let marks = Vec::with_capacity(limit.min(text.len() / 16));
    let (tape, mut marks) = Parser::document(text, limit, Some(marks), lenience)?;
    let (mut line, mut counted) = (1, 0);
    for mark in &mut marks {
        line += line_breaks(&text.as_bytes()[counted..mark.start as usize]);
        (mark.line, counted) = (line, mark.start as usize);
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

    /// Like [`Tape::parse`], and asks `lenience` about what that would refuse.
    #[doc(hidden)]
    pub fn parse_leniently(
        text: &'t str,
        limit: usize,
        lenience: &mut dyn Lenience,
    ) -> Result<Self, ParseError> {
        Ok(Parser::document(text, limit, None, Some(lenience))?.0)
    }
}

/// Parses `text` for `read`. An error is given the position of the value that it is about.
pub(super) fn read_text<T>(
    text: &str,
    read: impl FnOnce(Json<'_>) -> super::Result<T>,
) -> super::Result<T> {
    let tape = Tape::parse(text, usize::MAX).map_err(|error| Error {
        position: Some((error.line, error.column)),
        ..Error::new(error.message)
    })?;
    read(tape.root()).map_err(|error| Error { position: find(text, &error.pointer), ..error })
}

/// The line and column of the value at `pointer`.
fn find(text: &str, pointer: &str) -> Option<(u32, u32)> {
    let (tape, marks) = Parser::document(text, usize::MAX, Some(Vec::new()), None).ok()?;
    let (mut json, mut mark) = (tape.root(), 0);
    for token in pointer.split('/').skip(1) {
        let token = token.replace("~1", "/").replace("~0", "~");
        let earlier = match json.object() {
            Some(mut members) => members.position(|(name, _)| name == token)?,
            None => token.parse().ok()?,
        };
        json = json.child(&token)?;
        mark = (0..earlier).fold(mark + 1, |mark, _| mark + marks[mark].size as usize);
    }
    Some(position(text, marks[mark].start as usize))
}

fn line_breaks(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|byte| **byte == b'\n').count() as u32
}

fn position(text: &str, at: usize) -> (u32, u32) {
    let before = &text.as_bytes()[..at.min(text.len())];
    let column = before.iter().rev().take_while(|byte| **byte != b'\n').count() + 1;
    (line_breaks(before) + 1, column as u32)
}

/// 1 in each of eight bytes, which are tested at once.
const EACH_BYTE: u64 = u64::MAX / 255;

/// The top bit of each byte of `word` that is below `bound`. Only the lowest such bit is sure.
fn bytes_below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(EACH_BYTE * u64::from(bound)) & !word & (EACH_BYTE << 7)
}

fn bytes_equal(word: u64, byte: u8) -> u64 {
    bytes_below(word ^ (EACH_BYTE * u64::from(byte)), 1)
}

/// Tells cheaply that a name is not yet in an object.
#[derive(Default)]
struct NameFilter {
    few: u128,
    many: Option<foldhash::HashSet<u64>>,
}

impl NameFilter {
    /// Notes `name`, and says whether it is among the `earlier` members.
    fn is_repeated(&mut self, name: &str, earlier: Members<'_>) -> bool {
        let may_be = if earlier.0.len < FEW_MEMBERS {
            let ends = [name.as_bytes().first(), name.as_bytes().last()];
            let [first, last] = ends.map(|byte| usize::from(*byte.unwrap_or(&0)));
            let bit = 1 << ((name.len() * 31 + first * 7 + last) % 128);
            let was_set = self.few & bit != 0;
            self.few |= bit;
            was_set
        } else {
            let hash = |name| foldhash::quality::FixedState::default().hash_one(name);
            let many =
                self.many.get_or_insert_with(|| earlier.map(|(name, _)| hash(name)).collect());
            !many.insert(hash(name))
        };
        may_be && earlier.named(name).is_some()
    }
}

/// Boxed, so that the result of each step is small.
type Step<T = ()> = Result<T, Box<ParseError>>;

struct Parser<'t, 'l> {
    text: &'t str,
    at: usize,
    count: usize,
    limit: usize,
    slots: Vec<Slot<'t>>,
    /// Without their lines.
    marks: Option<Vec<Mark>>,
    lenience: Option<&'l mut dyn Lenience>,
}

impl<'t, 'l> Parser<'t, 'l> {
    fn document(
        text: &'t str,
        limit: usize,
        marks: Option<Vec<Mark>>,
        lenience: Option<&'l mut dyn Lenience>,
    ) -> Result<(Tape<'t>, Vec<Mark>), ParseError> {
        let slots = Vec::with_capacity((text.len() / 12).clamp(8, 1 << 16));
        let mut parser = Self { text, at: 0, count: 0, limit, slots, marks, lenience };
        parser.value(0).map_err(|error| *error)?;
        match parser.next_token() {
            None => Ok((Tape(parser.slots), parser.marks.unwrap_or_default())),
            Some(_) => Err(*parser.expected("the end of the text")),
        }
    }

    #[cold]
    fn error(&self, kind: ParseErrorKind, message: String) -> Box<ParseError> {
        let (line, column) = position(self.text, self.at);
        Box::new(ParseError { kind, message, line, column })
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<ParseError> {
        let found = match self.text.get(self.at..).and_then(|rest| rest.chars().next()) {
            Some(found) => format!("`{}`", found.escape_debug()),
            None => "the end of the text".to_owned(),
        };
        self.error(ParseErrorKind::Syntax, format!("expected {what}, found {found}"))
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next eight bytes, the first of them lowest.
    #[inline]
    fn peek_word(&self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.text.as_bytes().get(self.at..)?.first_chunk()?))
    }

    #[inline]
    fn next_token(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => self.skip_indentation(),
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn skip_indentation(&mut self) {
        self.at += 1;
        while let Some(word) = self.peek_word() {
            let spaces = (word ^ (EACH_BYTE * u64::from(b' '))).trailing_zeros() / 8;
            self.at += spaces as usize;
            if spaces < 8 {
                break;
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn eat_token(&mut self, byte: u8) -> bool {
        self.next_token();
        self.eat(byte)
    }

    fn value(&mut self, depth: usize) -> Step {
        let first = self.next_token();
        self.count += 1;
        if self.count > self.limit {
            let message = format!("there are more values than the limit of {}", self.limit);
            return Err(self.error(ParseErrorKind::Limit, message));
        }
        let index = self.count - 1;
        if let Some(marks) = &mut self.marks {
            marks.push(Mark { start: self.at as u32, ..Mark::default() });
        }
        match first {
            Some(b'"') => self.string()?,
            Some(b'[' | b'{') if depth == MAX_DEPTH => {
                let message = format!("values nest deeper than the limit of {MAX_DEPTH}");
                return Err(self.error(ParseErrorKind::Limit, message));
            }
            Some(b'[') => self.array(depth + 1)?,
            Some(b'{') => self.object(depth + 1)?,
            Some(b'-' | b'0'..=b'9') => self.number()?,
            Some(b't') => self.word("true", Slot::Bool(true))?,
            Some(b'f') => self.word("false", Slot::Bool(false))?,
            _ => self.word("null", Slot::Null)?,
        }
        if let Some(marks) = &mut self.marks {
            marks[index].size = (marks.len() - index) as u32;
            marks[index].end = self.at as u32;
        }
        Ok(())
    }

    #[inline]
    fn word(&mut self, word: &str, slot: Slot<'t>) -> Step {
        if !self.text.as_bytes()[self.at..].starts_with(word.as_bytes()) {
            return Err(self.expected("a JSON value"));
        }
        self.at += word.len();
        self.slots.push(slot);
        Ok(())
    }

    /// Steps over a bracket, and keeps a slot for the container that it opens.
    fn open(&mut self) -> usize {
        self.at += 1;
        self.slots.push(Slot::Null);
        self.slots.len() - 1
    }

    fn array(&mut self, depth: usize) -> Step {
        let (own, mut len) = (self.open(), 0);
        while !self.eat_token(b']') {
            if len > 0 && !self.eat(b',') {
                return Err(self.expected("`,` or `]`"));
            }
            self.value(depth)?;
            len += 1;
        }
        self.slots[own] = Slot::Array { len, size: self.slots.len() - own };
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Step {
        let (own, mut len, mut names) = (self.open(), 0, NameFilter::default());
        while !self.eat_token(b'}') {
            if len > 0 && !self.eat(b',') {
                return Err(self.expected("`,` or `}`"));
            }
            if self.next_token() != Some(b'"') {
                return Err(self.expected("a member name in double quotes"));
            }
            self.string()?;
            if let [slots @ .., last] = &self.slots[own + 1..]
                && let Some(name) = last.text()
                && names.is_repeated(name, Members(Items { slots, len }))
            {
                self.rename_key(len)?;
            }
            if !self.eat_token(b':') {
                return Err(self.expected("`:`"));
            }
            self.value(depth)?;
            len += 1;
        }
        self.slots[own] = Slot::Object { len, size: self.slots.len() - own };
        Ok(())
    }

    /// Gives the key that was just read, which is repeated, another name.
    #[cold]
    fn rename_key(&mut self, position: usize) -> Step {
        let key = self.slots.pop();
        let name = key.as_ref().and_then(Slot::text).unwrap_or_default();
        let renamed = self.lenience.as_mut().and_then(|it| it.repeated_key(name, position));
        let renamed = renamed.ok_or_else(|| {
            self.error(ParseErrorKind::DuplicateKey, format!("the key {name:?} appears twice"))
        })?;
        self.slots.push(Slot::Unescaped(renamed));
        Ok(())
    }

    /// Steps over bytes that stand for themselves in a string.
    #[inline]
    fn skip_plain_text(&mut self) {
        while let Some(word) = self.peek_word() {
            let special =
                bytes_equal(word, b'"') | bytes_equal(word, b'\\') | bytes_below(word, 0x20);
            self.at += special.trailing_zeros() as usize / 8;
            if special != 0 {
                break;
            }
        }
    }

    #[inline]
    fn string(&mut self) -> Step {
        let (start, mut has_escape) = (self.at, false);
        self.at += 1;
        loop {
            self.skip_plain_text();
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => {
                    has_escape = true;
                    self.at += 2;
                }
                Some(0x20..) => self.at += 1,
                _ => return Err(self.expected("a closing `\"`")),
            }
        }
        self.at += 1;
        if has_escape {
            return self.escaped_string(start);
        }
        self.slots.push(Slot::Text(&self.text[start + 1..self.at - 1]));
        Ok(())
    }

    fn escaped_string(&mut self, start: usize) -> Step {
        let literal = &self.text[start..self.at];
        let text = serde_json::from_str(literal).ok();
        let text = text.or_else(|| self.lenience.as_mut()?.string(literal)).ok_or_else(|| {
            let message = "a string holds an invalid escape or half of a surrogate pair";
            self.error(ParseErrorKind::Syntax, message.to_owned())
        })?;
        self.slots.push(Slot::Unescaped(text));
        Ok(())
    }

    fn number(&mut self) -> Step {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let exponent = self.at;
            let _ = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
            if self.text[exponent..self.at].parse::<i64>().is_err() {
                let message = "a number's exponent is past the limit of 64 bits".to_owned();
                return Err(self.error(ParseErrorKind::Limit, message));
            }
        }
        self.slots.push(Slot::Number(Number::from_literal(&self.text[start..self.at])));
        Ok(())
    }

    fn digits(&mut self) -> Step {
        let start = self.at;
        while matches!(self.peek(), Some(b'0'..=b'9')) {
            self.at += 1;
        }
        if self.at == start { Err(self.expected("a digit")) } else { Ok(()) }
    }
}
