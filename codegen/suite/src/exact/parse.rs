//! A strict JSON parser that keeps number text and member order, and can record positions.

use std::fmt;

use super::{Map, Number, Value};

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 200;

/// Where one value stands in its text. Marks are listed in the order their values begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// The line it begins on, from 1.
    pub line: u32,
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
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} on line {}", self.message, self.line)
    }
}

impl std::error::Error for ParseError {}

/// Parses one JSON value.
pub fn parse(text: &str) -> Result<Value, ParseError> {
    parse_within(text, usize::MAX)
}

/// Parses one JSON value that has at most `limit` values in all, as each takes memory.
pub fn parse_within(text: &str, limit: usize) -> Result<Value, ParseError> {
    Parser::new(text, limit, None).document()
}

/// Like [`parse_within`], and says where each value stands.
pub fn parse_marked(text: &str, limit: usize) -> Result<(Value, Vec<Mark>), ParseError> {
    let mut parser = Parser::new(text, limit, Some(Vec::new()));
    let value = parser.document()?;
    Ok((value, parser.marks.unwrap_or_default()))
}

impl std::str::FromStr for Value {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse(text)
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    count: usize,
    limit: usize,
    marks: Option<Vec<Mark>>,
    // Children gather here first, so each container is allocated once at its final size.
    items: Vec<Value>,
    names: Vec<(String, u32)>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, limit: usize, marks: Option<Vec<Mark>>) -> Self {
        Self { text, at: 0, line: 1, count: 0, limit, marks, items: Vec::new(), names: Vec::new() }
    }

    fn document(&mut self) -> Result<Value, ParseError> {
        let value = self.value(0)?;
        match self.next_token() {
            None => Ok(value),
            Some(_) => Err(self.expected("the end of the text")),
        }
    }

    fn error(&self, kind: ParseErrorKind, message: String) -> ParseError {
        ParseError { kind, message, line: self.line }
    }

    fn expected(&self, what: &str) -> ParseError {
        let found = match self.text.get(self.at..).and_then(|rest| rest.chars().next()) {
            Some(found) => format!("`{}`", found.escape_debug()),
            None => "the end of the text".to_owned(),
        };
        self.error(ParseErrorKind::Syntax, format!("expected {what}, found {found}"))
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                b' ' | b'\t' | b'\r' => {}
                b'\n' => self.line += 1,
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn eat_token(&mut self, byte: u8) -> bool {
        self.next_token();
        self.eat(byte)
    }

    fn value(&mut self, depth: usize) -> Result<Value, ParseError> {
        let first = self.next_token();
        self.count += 1;
        if self.count > self.limit {
            let message = format!("there are more values than the limit of {}", self.limit);
            return Err(self.error(ParseErrorKind::Limit, message));
        }
        let index = self.marks.as_mut().map_or(0, |marks| {
            marks.push(Mark { line: self.line, end: 0, size: 0 });
            marks.len() - 1
        });
        let value = match first {
            Some(b'[' | b'{') if depth == MAX_DEPTH => {
                let message = format!("values nest deeper than the limit of {MAX_DEPTH}");
                return Err(self.error(ParseErrorKind::Limit, message));
            }
            Some(b'[') => self.array(depth + 1)?,
            Some(b'{') => self.object(depth + 1)?,
            Some(b'"') => Value::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => Value::Number(self.number()?),
            Some(b't') => self.word("true", Value::Bool(true))?,
            Some(b'f') => self.word("false", Value::Bool(false))?,
            _ => self.word("null", Value::Null)?,
        };
        if let Some(marks) = &mut self.marks {
            marks[index].size = (marks.len() - index) as u32;
            marks[index].end = self.at as u32;
        }
        Ok(value)
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value, ParseError> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.expected("a JSON value"));
        }
        self.at += word.len();
        Ok(value)
    }

    fn array(&mut self, depth: usize) -> Result<Value, ParseError> {
        self.at += 1;
        let first = self.items.len();
        while !self.eat_token(b']') {
            if self.items.len() > first && !self.eat(b',') {
                return Err(self.expected("`,` or `]`"));
            }
            let item = self.value(depth)?;
            self.items.push(item);
        }
        Ok(Value::Array(self.items.drain(first..).collect()))
    }

    fn object(&mut self, depth: usize) -> Result<Value, ParseError> {
        self.at += 1;
        let (first_name, first_item) = (self.names.len(), self.items.len());
        while !self.eat_token(b'}') {
            if self.names.len() > first_name && !self.eat(b',') {
                return Err(self.expected("`,` or `}`"));
            }
            if self.next_token() != Some(b'"') {
                return Err(self.expected("a member name in double quotes"));
            }
            let name = self.string()?;
            self.names.push((name, self.line));
            if !self.eat_token(b':') {
                return Err(self.expected("`:`"));
            }
            let item = self.value(depth)?;
            self.items.push(item);
        }
        let count = self.names.len() - first_name;
        let mut members = Map::with_capacity_and_hasher(count, Default::default());
        for ((name, line), item) in
            self.names.drain(first_name..).zip(self.items.drain(first_item..))
        {
            match members.entry(name) {
                indexmap::map::Entry::Vacant(entry) => drop(entry.insert(item)),
                indexmap::map::Entry::Occupied(entry) => {
                    let message = format!("the key {:?} appears twice", entry.key());
                    return Err(ParseError { kind: ParseErrorKind::DuplicateKey, message, line });
                }
            }
        }
        Ok(Value::Object(members))
    }

    fn string(&mut self) -> Result<String, ParseError> {
        let start = self.at;
        let mut has_escape = false;
        self.at += 1;
        loop {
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
        if !has_escape {
            return Ok(self.text[start + 1..self.at - 1].to_owned());
        }
        serde_json::from_str(&self.text[start..self.at]).map_err(|_| {
            let message = "a string holds an invalid escape or half of a surrogate pair";
            self.error(ParseErrorKind::Syntax, message.to_owned())
        })
    }

    fn number(&mut self) -> Result<Number, ParseError> {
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
        Ok(Number::from_literal(&self.text[start..self.at]))
    }

    fn digits(&mut self) -> Result<(), ParseError> {
        let start = self.at;
        while matches!(self.peek(), Some(b'0'..=b'9')) {
            self.at += 1;
        }
        if self.at == start { Err(self.expected("a digit")) } else { Ok(()) }
    }
}
