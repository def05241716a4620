//! The recursive-descent parser that turns JSON text into a tape.
//!
//! Most of a document is string contents and indentation, so those are scanned eight bytes at a
//! time, as one `u64` that is called a word.

use std::hash::BuildHasher;

use super::super::tape::{FEW_MEMBERS, Items, Members, Slot};
use super::super::{Number, Tape};
use super::{Lenience, MAX_DEPTH, Mark, ParseError, ParseErrorKind, line_and_column};

/// A word with 1 in each of its bytes. Multiplying a byte by this repeats it eight times.
const EACH_BYTE: u64 = u64::MAX / 255;

/// Sets the top bit of each byte of `word` that is below `bound`. The subtraction may borrow from
/// higher bytes and flag them wrongly, so only the lowest flagged byte can be relied on.
fn bytes_below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(EACH_BYTE * u64::from(bound)) & !word & (EACH_BYTE << 7)
}

/// Like [`bytes_below`], for the bytes of `word` that equal `byte`.
fn bytes_equal(word: u64, byte: u8) -> u64 {
    bytes_below(word ^ (EACH_BYTE * u64::from(byte)), 1)
}

/// Flags the bytes of `word` that are not spaces. The XOR turns each space into a zero byte.
fn not_spaces(word: u64) -> u64 {
    word ^ (EACH_BYTE * u64::from(b' '))
}

/// Flags the bytes of `word` that end plain text in a string: quotes, backslashes and control
/// characters.
fn special_in_strings(word: u64) -> u64 {
    bytes_equal(word, b'"') | bytes_equal(word, b'\\') | bytes_below(word, 0x20)
}

/// The offset of the first byte of `text`, from `offset` on, in which `flags` sets a bit. It may be
/// an earlier offset, in the last few bytes of the text.
#[inline]
fn next_flagged(text: &str, mut offset: usize, flags: impl Fn(u64) -> u64) -> usize {
    while let Some(bytes) = text.as_bytes().get(offset..).and_then(<[u8]>::first_chunk) {
        // The first byte is in the word's lowest bits.
        let flagged = flags(u64::from_le_bytes(*bytes));
        if flagged != 0 {
            return offset + flagged.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    offset
}

/// Finds a repeated name in one object, without comparing each name with all earlier names.
///
/// A hash of each name is kept, as in a Bloom filter. The earlier names are searched only if the
/// hash of a new name has been seen before.
#[derive(Default)]
struct NameFilter {
    /// One bit for each name, while the object is small. This needs no allocation.
    bits: [u64; 4],
    /// A full hash of each name, once the object has so many members that the bits would fill up.
    hashes: Option<foldhash::HashSet<u64>>,
}

impl NameFilter {
    /// Notes `name`, and says whether it is among the `earlier` members.
    fn is_repeated(&mut self, name: &str, earlier: Members<'_>) -> bool {
        let is_hash_known = if earlier.0.len < FEW_MEMBERS {
            let position = bit_for(name);
            let word = &mut self.bits[position / 64];
            let bit = 1 << (position % 64);
            let was_set = *word & bit != 0;
            *word |= bit;
            was_set
        } else {
            let hash = |name| foldhash::quality::FixedState::default().hash_one(name);
            let hashes =
                self.hashes.get_or_insert_with(|| earlier.map(|(name, _)| hash(name)).collect());
            !hashes.insert(hash(name))
        };
        is_hash_known && earlier.named(name).is_some()
    }
}

/// Picks one of 256 bits for `name`, by a very cheap hash of its length and its first and last bytes.
#[inline]
fn bit_for(name: &str) -> usize {
    let first = usize::from(*name.as_bytes().first().unwrap_or(&0));
    let last = usize::from(*name.as_bytes().last().unwrap_or(&0));
    (name.len() * 31 + first * 7 + last) % 256
}

/// The result of parsing one piece onto the tape. The error is boxed to keep this small, since one
/// is returned for every value.
type Parsed = Result<(), Box<ParseError>>;

/// A guess at how much text one slot stands for, so that the tape seldom has to grow.
const BYTES_PER_SLOT: usize = 12;
const MIN_INITIAL_SLOTS: usize = 8;
/// A long text may be one long string, so only so many slots are reserved on a guess.
const MAX_INITIAL_SLOTS: usize = 1 << 16;

/// The state of parsing one document. Each method that is named after a piece of JSON starts at that
/// piece, steps over it, and adds its slots.
pub(super) struct Parser<'t, 'l> {
    text: &'t str,
    /// The offset of the next byte to read.
    offset: usize,
    /// How many values have been begun.
    value_count: usize,
    value_limit: usize,
    slots: Vec<Slot<'t>>,
    /// A mark for each value, if the caller wants them. Their lines are left at 0.
    marks: Option<Vec<Mark>>,
    lenience: Option<&'l mut dyn Lenience>,
}

impl<'t, 'l> Parser<'t, 'l> {
    /// Parses `text`, which must hold exactly one value. To get marks, pass an empty list for them.
    pub(super) fn document(
        text: &'t str,
        value_limit: usize,
        marks: Option<Vec<Mark>>,
        lenience: Option<&'l mut dyn Lenience>,
    ) -> Result<(Tape<'t>, Vec<Mark>), ParseError> {
        let capacity = (text.len() / BYTES_PER_SLOT).clamp(MIN_INITIAL_SLOTS, MAX_INITIAL_SLOTS);
        let slots = Vec::with_capacity(capacity);
        let mut parser =
            Self { text, offset: 0, value_count: 0, value_limit, slots, marks, lenience };

        parser.value(0).map_err(|error| *error)?;
        match parser.peek_token() {
            None => Ok((Tape(parser.slots), parser.marks.unwrap_or_default())),
            Some(_) => Err(*parser.expected("the end of the text")),
        }
    }

    #[cold]
    fn error(&self, kind: ParseErrorKind, message: String) -> Box<ParseError> {
        let (line, column) = line_and_column(self.text, self.offset);
        Box::new(ParseError { kind, message, line, column })
    }

    /// The error for text that is not `what` the grammar needs here.
    #[cold]
    fn expected(&self, what: &str) -> Box<ParseError> {
        let found = match self.text.get(self.offset..).and_then(|rest| rest.chars().next()) {
            Some(character) => format!("`{}`", character.escape_debug()),
            None => "the end of the text".to_owned(),
        };
        self.error(ParseErrorKind::Syntax, format!("expected {what}, found {found}"))
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Steps over white space, and returns the byte after it without consuming that.
    #[inline]
    fn peek_token(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                // Nearly every byte here starts a token, so that is tested first.
                byte if byte > b' ' => return Some(byte),
                b' ' | b'\t' | b'\r' => self.offset += 1,
                b'\n' => self.offset = next_flagged(self.text, self.offset + 1, not_spaces),
                byte => return Some(byte),
            }
        }
    }

    /// Steps over the next byte if it is `byte`, and says whether it was.
    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.offset += 1;
        }
        is_next
    }

    /// Like [`Parser::eat`], after any white space.
    #[inline]
    fn eat_token(&mut self, byte: u8) -> bool {
        self.peek_token();
        self.eat(byte)
    }

    /// Adds the slot that `make` gives. `Vec::push` would build the slot on the stack and then copy
    /// it, in case growing panics, and reading it back so soon stalls the processor.
    #[inline]
    fn add(&mut self, make: impl FnOnce() -> Slot<'t>) {
        self.slots.extend(std::iter::once_with(make));
    }

    /// Parses any value. `depth` is the number of containers around it.
    fn value(&mut self, depth: usize) -> Parsed {
        let first = self.peek_token();
        self.value_count += 1;
        if self.value_count > self.value_limit {
            let message = format!("there are more values than the limit of {}", self.value_limit);
            return Err(self.error(ParseErrorKind::Limit, message));
        }

        let index = self.value_count - 1;
        if let Some(marks) = &mut self.marks {
            marks.push(Mark { start: self.offset as u32, ..Mark::default() });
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
            Some(b't') => self.keyword("true", || Slot::Bool(true))?,
            Some(b'f') => self.keyword("false", || Slot::Bool(false))?,
            _ => self.keyword("null", || Slot::Null)?,
        }

        if let Some(marks) = &mut self.marks {
            marks[index].size = (marks.len() - index) as u32;
            marks[index].end = self.offset as u32;
        }
        Ok(())
    }

    /// Parses `true`, `false` or `null`, for which it adds `slot`.
    #[inline]
    fn keyword(&mut self, keyword: &str, slot: impl FnOnce() -> Slot<'t>) -> Parsed {
        if !self.text.as_bytes()[self.offset..].starts_with(keyword.as_bytes()) {
            return Err(self.expected("a JSON value"));
        }
        self.offset += keyword.len();
        self.add(slot);
        Ok(())
    }

    /// Steps over an opening bracket, and adds the slot of an `empty` container. Returns its index.
    #[inline]
    fn open(&mut self, empty: impl FnOnce() -> Slot<'t>) -> usize {
        self.offset += 1;
        self.add(empty);
        self.slots.len() - 1
    }

    /// Completes the slot at the index `container`, now that its `count` children have been added.
    #[inline]
    fn close(&mut self, container: usize, count: usize) {
        let spanned = self.slots.len() - container;
        if let Slot::Array { len, size } | Slot::Object { len, size } = &mut self.slots[container] {
            *len = count;
            *size = spanned;
        }
    }

    fn array(&mut self, depth: usize) -> Parsed {
        let container = self.open(|| Slot::Array { len: 0, size: 1 });
        let mut len = 0;
        while !self.eat_token(b']') {
            if len > 0 && !self.eat(b',') {
                return Err(self.expected("`,` or `]`"));
            }
            self.value(depth)?;
            len += 1;
        }
        self.close(container, len);
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Parsed {
        let container = self.open(|| Slot::Object { len: 0, size: 1 });
        let mut len = 0;
        let mut names = NameFilter::default();
        while !self.eat_token(b'}') {
            if len > 0 && !self.eat(b',') {
                return Err(self.expected("`,` or `}`"));
            }

            if self.peek_token() != Some(b'"') {
                return Err(self.expected("a member name in double quotes"));
            }
            self.string()?;
            // The slot just added is the new name. Those before it are the earlier members.
            if let [slots @ .., last] = &self.slots[container + 1..]
                && let Some(name) = last.text()
                && names.is_repeated(name, Members(Items { slots, len }))
            {
                self.repeated_key(len)?;
            }

            if !self.eat_token(b':') {
                return Err(self.expected("`:`"));
            }
            self.value(depth)?;
            len += 1;
        }
        self.close(container, len);
        Ok(())
    }

    /// Fails at the key that was just read, which is a repeat, unless the lenience renames it.
    #[cold]
    fn repeated_key(&mut self, position: usize) -> Parsed {
        let key = self.slots.pop();
        let name = key.as_ref().and_then(Slot::text).unwrap_or_default();
        let renamed =
            self.lenience.as_mut().and_then(|lenience| lenience.repeated_key(name, position));
        let Some(renamed) = renamed else {
            let message = format!("the key {name:?} appears twice");
            return Err(self.error(ParseErrorKind::DuplicateKey, message));
        };
        self.slots.push(Slot::Unescaped(renamed));
        Ok(())
    }

    #[inline]
    fn string(&mut self) -> Parsed {
        let start = self.offset + 1;
        let end = next_flagged(self.text, start, special_in_strings);
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return self.unusual_string(end);
        }

        let text = &self.text[start..end];
        self.offset = end + 1;
        self.add(|| Slot::Text(text));
        Ok(())
    }

    /// Parses a string that has an escape or a fault, or that ends near the end of the text. It has
    /// only plain text before the offset `plain_end`.
    #[inline(never)]
    fn unusual_string(&mut self, plain_end: usize) -> Parsed {
        let start = self.offset;
        let mut has_escape = false;
        self.offset = plain_end;
        loop {
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => {
                    has_escape = true;
                    self.offset += 2;
                }
                Some(0x20..) => self.offset += 1,
                _ => return Err(self.expected("a closing `\"`")),
            }
            self.offset = next_flagged(self.text, self.offset, special_in_strings);
        }
        self.offset += 1;

        if has_escape {
            return self.escaped_string(start);
        }
        self.slots.push(Slot::Text(&self.text[start + 1..self.offset - 1]));
        Ok(())
    }

    /// Adds the string that runs from `start` to here. Escapes are rare, and are left to `serde_json`.
    fn escaped_string(&mut self, start: usize) -> Parsed {
        let literal = &self.text[start..self.offset];
        let text = serde_json::from_str(literal).ok();
        let text = text.or_else(|| self.lenience.as_mut()?.string(literal)).ok_or_else(|| {
            let message = "a string holds an invalid escape or half of a surrogate pair";
            self.error(ParseErrorKind::Syntax, message.to_owned())
        })?;
        self.slots.push(Slot::Unescaped(text));
        Ok(())
    }

    fn number(&mut self) -> Parsed {
        let start = self.offset;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let exponent_start = self.offset;
            if !self.eat(b'+') {
                self.eat(b'-');
            }
            self.digits()?;
            if self.text[exponent_start..self.offset].parse::<i64>().is_err() {
                let message = "a number's exponent is past the limit of 64 bits".to_owned();
                return Err(self.error(ParseErrorKind::Limit, message));
            }
        }
        let literal = &self.text[start..self.offset];
        self.add(|| Slot::Number(Number::from_literal(literal)));
        Ok(())
    }

    /// Steps over one or more digits.
    fn digits(&mut self) -> Parsed {
        let start = self.offset;
        while matches!(self.peek(), Some(b'0'..=b'9')) {
            self.offset += 1;
        }
        if self.offset == start { Err(self.expected("a digit")) } else { Ok(()) }
    }
}
