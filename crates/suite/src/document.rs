//! A [`Document`] is a parsed file of any format: a JSON value, and the line of every value in it.
//!
//! The values of a document are numbered from 0 in the order in which they begin, so a container
//! comes just before its contents. Other modules refer to values by these numbers.

mod decimal;
mod yaml;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

pub(crate) use decimal::decimal_literal;

use crate::exact::{self, Lenience, Mark, ParseError, ParseErrorKind, Value};
use crate::limits::{MAX_REPEATED_KEYS, MAX_VALUES};
use crate::odd::{self, Marking};
use crate::{ErrorCode, Pointer, Problem, files};

/// In a container of up to this many values, a child is found by stepping over the children before
/// it. A larger container gets an index.
const MAX_SIZE_TO_SCAN: u32 = 256;

/// A value, and where its parts stand in the file.
#[derive(Clone, Debug)]
pub struct Document {
    /// The contents.
    pub value: Value,
    /// The position and size of each value, by its number.
    marks: Vec<Mark>,
    /// For the number of each large container, the numbers of its children. This is built on first
    /// use.
    children_of_large: OnceLock<HashMap<usize, Vec<usize>>>,
    /// What the format knows about the values besides their place.
    pub(crate) relations: Relations,
    /// Whether any key is [marked](crate::odd) as repeating an earlier key of its object.
    pub(crate) has_repeats: bool,
}

/// What a format knows about some values besides their place. The scan needs this to tell which
/// values are unused. Values are given by their numbers, and each is a scalar or an empty
/// container.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relations {
    /// Each value that a YAML alias made, with the value that it is a copy of. Later aliases come
    /// first.
    pub aliases: Vec<(usize, usize)>,
    /// The values that a YAML merge key offered to a mapping which already had that key.
    pub overridden: Vec<usize>,
    /// The items of YAML lists that are a bare `-` with no value after it, in ascending order.
    pub unwritten: Vec<usize>,
    /// Two values that spell the same bytes, as `base64` and `text` do. A use of either counts for
    /// both.
    pub twins: Option<(usize, usize)>,
    /// The values that describe the file itself, such as its path or its namespaces.
    pub about_the_file: Vec<usize>,
    /// Values that are there only because of how the format is written, such as white space and
    /// namespaces. They need no use.
    pub incidental: Vec<usize>,
    /// The values that record the order of an XML element's children. They need a use only inside a
    /// case.
    pub orders: Vec<usize>,
    /// Whether the format leaves out a list that has no items.
    pub lacks_empty_lists: bool,
    /// Which names in the config's `markup` occur as elements, by their index in that list.
    pub markup: BTreeSet<usize>,
}

/// The member that holds the text of an element of XML.
pub const TEXT: &str = "#text";

/// The text in `value`, if `value` is a single XML element that has text and nothing else.
pub(crate) fn text_of_element(value: &Value) -> Option<&str> {
    let [element] = value.as_array()? else { return None };
    element.get(TEXT)?.as_str().filter(|_| element.child_values().count() == 1)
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
    fn new(value: Value, marks: Vec<Mark>) -> Self {
        Self {
            value,
            marks,
            children_of_large: OnceLock::new(),
            relations: Relations::default(),
            has_repeats: false,
        }
    }

    /// Whether `path` has the extension of a YAML file.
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
        Self::parse_with(text, is_yaml, None)
    }

    /// Like [`Document::parse`], but allows repeated keys and halves of surrogate pairs, which a
    /// fixture may have as input. See [`odd`].
    pub fn parse_fixture(text: &str, is_yaml: bool) -> Result<Self, Problem> {
        let mut marking = Marking::of_fixture();
        match Self::parse_with(text, is_yaml, Some(&mut marking)) {
            Ok(document) => Ok(Self { has_repeats: marking.repeats > 0, ..document }),
            // The marking refuses a repeated key only when there are too many.
            Err(problem) if problem.code == ErrorCode::DuplicateKey => Err(Problem {
                code: ErrorCode::LimitExceeded,
                message: format!("more keys are repeated than the limit of {MAX_REPEATED_KEYS}"),
                ..problem
            }),
            Err(problem) => Err(problem),
        }
    }

    fn parse_with(
        text: &str,
        is_yaml: bool,
        lenience: Option<&mut dyn Lenience>,
    ) -> Result<Self, Problem> {
        if is_yaml {
            return Ok(yaml::parse(text, lenience)?);
        }
        let (value, marks) = exact::parse_marked(text, MAX_VALUES, lenience)?;
        Ok(Self::new(value, marks))
    }

    /// Makes a document of `value`. `lines` has the line of each value in it, by number.
    pub(crate) fn with_lines(value: Value, lines: Vec<u32>) -> Self {
        let mut document = Self::from(value);
        debug_assert_eq!(document.marks.len(), lines.len(), "each value needs one line");
        for (mark, line) in document.marks.iter_mut().zip(lines) {
            mark.line = line;
        }
        document
    }

    /// Fails at a repeated key, unless `is_allowed` holds for the number of that key's value.
    pub(crate) fn refuse_repeats(&self, is_allowed: impl Fn(usize) -> bool) -> Result<(), Problem> {
        if !self.has_repeats {
            return Ok(());
        }

        let mut pending = vec![self.root()];
        while let Some(node) = pending.pop() {
            let first_child = pending.len();
            for (key, child) in node.children() {
                if let Key::Name(marked) = key
                    && let Some(name) = odd::repeated(marked)
                    && !is_allowed(child.index)
                {
                    let message = format!("the key {name:?} appears twice");
                    return Err(ErrorCode::DuplicateKey.because(message).on_line(child.line()));
                }
                pending.push(child);
            }
            // The stack is popped from its end, and the children are to be visited in order.
            pending[first_child..].reverse();
        }
        Ok(())
    }

    /// The member `name` of an object, as a document of its own.
    pub(crate) fn member(&self, name: &str) -> Option<Self> {
        let (_, node) = self.root().children().find(|(key, _)| *key == Key::Name(name))?;
        let member = Self::new(node.value.clone(), self.marks[node.span()].to_vec());
        Some(Self { has_repeats: self.has_repeats, ..member })
    }

    /// Makes a document that is a list. Each item comes with the line on which all of it stands.
    pub fn of_items(items: impl IntoIterator<Item = (Value, u32)>) -> Self {
        let mut values = Vec::new();
        // The first mark is that of the list itself.
        let mut marks = vec![Mark { line: 1, ..Mark::default() }];
        for (value, line) in items {
            push_marks(&value, line, &mut marks);
            values.push(value);
        }
        marks[0].size = marks.len() as u32;
        Self::new(Value::Array(values), marks)
    }

    /// The contents with only the first of each repeated key, which is all that a schema sees.
    pub fn without_repeats(&self) -> Cow<'_, Value> {
        if self.has_repeats {
            Cow::Owned(odd::without_repeats(&self.value))
        } else {
            Cow::Borrowed(&self.value)
        }
    }

    /// How many values the document has, at any depth.
    pub fn count_values(&self) -> usize {
        self.marks.len()
    }

    /// The size of each value: how many values it consists of, counting itself.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = u32> {
        self.marks.iter().map(|mark| mark.size)
    }

    /// The line of the value with this number.
    pub(crate) fn line_at(&self, number: usize) -> u32 {
        self.marks[number].line
    }

    /// The line of the value at the JSON Pointer, or of the nearest value around it.
    pub fn line_of(&self, pointer: &str) -> u32 {
        self.mark_of(pointer).line
    }

    /// The position of the value at the JSON Pointer, or of the nearest value around it.
    pub fn mark_of(&self, pointer: &str) -> Mark {
        let mut value = &self.value;
        let mut number = 0;
        for token in pointer.parse::<Pointer>().unwrap_or_default().tokens() {
            let position = match value {
                Value::Object(members) => members.get_index_of(token.as_str()),
                _ => token.parse().ok(),
            };
            let Some(position) = position else { break };
            let Some(child) = value.get(token) else { break };
            value = child;
            number = self.child_number(number, position);
        }
        self.marks[number]
    }

    /// The numbers of the items or members of the value with the number `parent`.
    fn child_numbers(&self, parent: usize) -> impl Iterator<Item = usize> {
        let after = |number: usize| number + self.marks[number].size as usize;
        let end = after(parent);
        let if_inside = move |number: usize| (number < end).then_some(number);
        std::iter::successors(if_inside(parent + 1), move |child| if_inside(after(*child)))
    }

    /// The number of the child at `position` in `parent`, or `parent` if there is no such child.
    fn child_number(&self, parent: usize, position: usize) -> usize {
        let is_large = |number: &usize| self.marks[*number].size > MAX_SIZE_TO_SCAN;
        if !is_large(&parent) {
            return self.child_numbers(parent).nth(position).unwrap_or(parent);
        }

        let children_of_large = self.children_of_large.get_or_init(|| {
            let large = (0..self.marks.len()).filter(is_large);
            large.map(|number| (number, self.child_numbers(number).collect())).collect()
        });
        children_of_large[&parent].get(position).copied().unwrap_or(parent)
    }

    /// The outermost value, from which a walk over the document starts.
    pub(crate) fn root(&self) -> Node<'_> {
        Node { document: self, value: &self.value, index: 0 }
    }
}

/// The start of `value` as JSON, for a message.
pub fn sample(value: &Value) -> String {
    const SHOWN_CHARACTERS: usize = 60;
    let whole = value.to_string();
    let written = odd::as_written(&whole);
    match written.char_indices().nth(SHOWN_CHARACTERS) {
        Some((cut, _)) => format!("{}...", &written[..cut]),
        None => written.into_owned(),
    }
}

/// Appends a mark on `line` for `value`, and for every value inside it.
fn push_marks(value: &Value, line: u32, marks: &mut Vec<Mark>) {
    let number = marks.len();
    marks.push(Mark { line, ..Mark::default() });
    for child in value.child_values() {
        push_marks(child, line, marks);
    }
    marks[number].size = (marks.len() - number) as u32;
}

/// A document that is made in memory is all on line 1.
impl From<Value> for Document {
    fn from(value: Value) -> Self {
        let mut marks = Vec::new();
        push_marks(&value, 1, &mut marks);
        Self::new(value, marks)
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document,
    pub value: &'a Value,
    /// The value's number in the document.
    pub index: usize,
}

/// How a value is found in its container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    Name(&'a str),
    Position(usize),
}

impl<'a> Key<'a> {
    /// The items or members of `value`.
    pub(crate) fn children(value: &'a Value) -> impl Iterator<Item = (Self, &'a Value)> {
        let members = value.as_object().into_iter().flatten();
        let items = value.as_array().into_iter().flatten().enumerate();
        let named = members.map(|(name, member)| (Self::Name(name), member));
        named.chain(items.map(|(position, item)| (Self::Position(position), item)))
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => formatter.write_str(name),
            Self::Position(position) => position.fmt(formatter),
        }
    }
}

impl<'a> Node<'a> {
    pub(crate) fn line(self) -> u32 {
        self.document.marks[self.index].line
    }

    /// The numbers of this value and of all values inside it.
    fn span(self) -> std::ops::Range<usize> {
        self.index..self.index + self.document.marks[self.index].size as usize
    }

    pub(crate) fn children(self) -> impl Iterator<Item = (Key<'a>, Node<'a>)> {
        Key::children(self.value)
            .zip(self.document.child_numbers(self.index))
            .map(move |((key, value), index)| (key, Node { value, index, ..self }))
    }
}
