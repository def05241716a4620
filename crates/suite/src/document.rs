//! A parsed file that knows the line of every value in it.

mod yaml;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

pub(crate) use yaml::decimal_literal;

use crate::exact::{self, Lenience, Mark, ParseError, ParseErrorKind, Value};
use crate::limits::{MAX_REPEATED_KEYS, MAX_VALUES};
use crate::odd::{self, Marking};
use crate::{ErrorCode, Pointer, Problem, files};

/// In a container with more values than this, a child is found by a table and not by counting.
const COUNTED: u32 = 256;

/// A value, and where its parts stand in the file.
#[derive(Clone, Debug)]
pub struct Document {
    /// The contents.
    pub value: Value,
    /// One for each value, in the order in which the values begin.
    marks: Vec<Mark>,
    /// For the mark of each large container, the marks of its children.
    children: OnceLock<HashMap<usize, Vec<usize>>>,
    /// How the format relates its values to one another.
    pub(crate) relations: Relations,
    /// Whether any of its keys is [marked](crate::odd) as repeated.
    pub(crate) has_repeats: bool,
}

/// What a format knows of some values besides their place. Values go by their numbers, and each is
/// a scalar, or an empty list or object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relations {
    /// Each value that an alias made, with the one that it repeats. The latest come first.
    pub aliases: Vec<(usize, usize)>,
    /// The values that a merge key offered to a mapping that has its own.
    pub overridden: Vec<usize>,
    /// The items of YAML lists at which nothing is written, in order.
    pub unwritten: Vec<usize>,
    /// Two spellings of the same bytes.
    pub twins: Option<(usize, usize)>,
    /// What the file says of itself, such as its path or its namespaces.
    pub about_the_file: Vec<usize>,
    /// Values that are there only because of how the format is written, such as white space and
    /// namespaces. They need no use.
    pub incidental: Vec<usize>,
    /// What gives the order of the children of an element. That matters only inside a case.
    pub orders: Vec<usize>,
    /// Whether the format leaves out a list that has no items.
    pub lacks_empty_lists: bool,
    /// The indexes of the names in `markup` that some element has.
    pub markup: BTreeSet<usize>,
}

/// The member that holds the text of an element of XML.
pub const TEXT: &str = "#text";

/// The text in `value`, if that is one element of XML with nothing else to it.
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
            children: OnceLock::new(),
            relations: Relations::default(),
            has_repeats: false,
        }
    }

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
        Self::parse_with(text, is_yaml, None)
    }

    /// Like [`Document::parse`], for a fixture, whose input may be [odd](crate::odd).
    pub fn parse_fixture(text: &str, is_yaml: bool) -> Result<Self, Problem> {
        let mut marking = Marking::of_fixture();
        match Self::parse_with(text, is_yaml, Some(&mut marking)) {
            Ok(document) => Ok(Self { has_repeats: marking.repeats > 0, ..document }),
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

    /// `value`, with one of `lines` for each value in it, in the order in which they begin.
    pub(crate) fn with_lines(value: Value, lines: Vec<u32>) -> Self {
        let mut document = Self::from(value);
        for (mark, line) in document.marks.iter_mut().zip(lines) {
            mark.line = line;
        }
        document
    }

    /// Fails at the first repeated key, unless `is_allowed` for the number of its value.
    pub(crate) fn refuse_repeats(&self, is_allowed: impl Fn(usize) -> bool) -> Result<(), Problem> {
        let mut pending: Vec<Node<'_>> =
            self.has_repeats.then(|| self.root()).into_iter().collect();
        while let Some(node) = pending.pop() {
            let first = pending.len();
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
            pending[first..].reverse();
        }
        Ok(())
    }

    /// The member `name` of an object, as a document of its own.
    pub(crate) fn member(&self, name: &str) -> Option<Self> {
        let (_, node) = self.root().children().find(|(key, _)| *key == Key::Name(name))?;
        let member = Self::new(node.value.clone(), self.marks[node.span()].to_vec());
        Some(Self { has_repeats: self.has_repeats, ..member })
    }

    /// A list of `items`, each of which stands wholly on its line.
    pub fn of_items(items: impl IntoIterator<Item = (Value, u32)>) -> Self {
        let (mut values, mut marks) = (Vec::new(), vec![Mark { line: 1, ..Mark::default() }]);
        for (value, line) in items {
            mark_all(&value, line, &mut marks);
            values.push(value);
        }
        marks[0].size = marks.len() as u32;
        Self::new(Value::Array(values), marks)
    }

    /// Its value with only the first of each repeated key, which is all that a schema sees.
    pub fn without_repeats(&self) -> Cow<'_, Value> {
        match self.has_repeats {
            true => Cow::Owned(odd::without_repeats(&self.value)),
            false => Cow::Borrowed(&self.value),
        }
    }

    /// How many values it has in all.
    pub fn count_values(&self) -> usize {
        self.marks.len()
    }

    /// For each value, how many values it spans with itself.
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
        let (mut value, mut index) = (&self.value, 0);
        for token in pointer.parse::<Pointer>().unwrap_or_default().tokens() {
            let position = match value {
                Value::Object(members) => members.get_index_of(token.as_str()),
                _ => token.parse().ok(),
            };
            let Some((position, child)) = position.zip(value.get(token)) else { break };
            (value, index) = (child, self.child_mark(index, position));
        }
        self.marks[index]
    }

    fn child_marks(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = parent + self.marks[parent].size as usize;
        let inside = move |index: usize| Some(index).filter(|index| *index < end);
        std::iter::successors(inside(parent + 1), move |index| {
            inside(index + self.marks[*index].size as usize)
        })
    }

    fn child_mark(&self, parent: usize, position: usize) -> usize {
        if self.marks[parent].size <= COUNTED {
            return self.child_marks(parent).nth(position).unwrap_or(parent);
        }
        let children = self.children.get_or_init(|| {
            let large = (0..self.marks.len()).filter(|index| self.marks[*index].size > COUNTED);
            large.map(|index| (index, self.child_marks(index).collect())).collect()
        });
        children[&parent].get(position).copied().unwrap_or(parent)
    }

    /// The whole, from which to walk to its parts.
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

fn mark_all(value: &Value, line: u32, marks: &mut Vec<Mark>) {
    let index = marks.len();
    marks.push(Mark { line, ..Mark::default() });
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    for child in members.chain(value.as_array().into_iter().flatten()) {
        mark_all(child, line, marks);
    }
    marks[index].size = (marks.len() - index) as u32;
}

/// A document that is made in memory is all on line 1.
impl From<Value> for Document {
    fn from(value: Value) -> Self {
        let mut marks = Vec::new();
        mark_all(&value, 1, &mut marks);
        Self::new(value, marks)
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document,
    pub value: &'a Value,
    /// Its number, counting the values of the document in the order in which they begin.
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
            .zip(self.document.child_marks(self.index))
            .map(move |((key, value), index)| (key, Node { value, index, ..self }))
    }
}
