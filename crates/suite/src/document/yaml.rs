//! Reads YAML 1.2, with the core schema and merge keys, into the same values as JSON.
//!
//! The reader also records which values aliases copy. A use of a copy can then count as a use of
//! the anchored original.

mod scalar;

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::{Document, Relations};
use crate::exact::{Lenience, Map, Mark, ParseError, ParseErrorKind, Value};
use crate::limits::{BYTES_PER_VALUE, MAX_ALIAS_BYTES, MAX_DEPTH, MAX_TEXT_BYTES, MAX_VALUES};

/// The id that the parser gives in place of an anchor's, for a node that has no anchor.
const NO_ANCHOR: usize = 0;

/// Parses one YAML document. Without `lenience`, a repeated key is an error.
pub(super) fn parse(
    text: &str,
    lenience: Option<&mut dyn Lenience>,
) -> Result<Document, ParseError> {
    if text.len() > MAX_TEXT_BYTES {
        let message =
            format!("the file is larger than the limit of {} MiB for YAML", MAX_TEXT_BYTES >> 20);
        return Err(error_on_line(ParseErrorKind::Limit, message, 1));
    }

    let mut reader = Reader::new(text, lenience);
    let Some(value) = reader.read_stream()? else { return Ok(Value::Null.into()) };
    let marks = reader.marks.iter().map(|tracked| tracked.mark).collect();
    Ok(Document { relations: reader.relations(), ..Document::new(value, marks) })
}

/// The mark of a value, with an id. The value's number in the document is not known until the end,
/// because a merge key moves and drops values. Its id never changes.
#[derive(Clone, Copy)]
struct TrackedMark {
    mark: Mark,
    id: usize,
}

/// A value that is kept for later, with the marks of itself and of all the values inside it.
#[derive(Clone)]
struct MarkedValue {
    value: Value,
    marks: Vec<TrackedMark>,
}

/// The members that merge keys bring to a mapping.
type MergedMembers = Map<String, MarkedValue>;

/// Builds values from the parser's events.
struct Reader<'a, 'l> {
    parser: Parser<'a, StrInput<'a>>,
    lenience: Option<&'l mut dyn Lenience>,

    /// The line on which the last event starts.
    line: u32,
    /// Whether the last event ends on a later line.
    event_spans_lines: bool,
    /// Whether the last event is the `null` that stands where nothing is written.
    event_is_unwritten: bool,

    /// A mark for each value so far, in the order in which the values begin.
    marks: Vec<TrackedMark>,
    /// The value of each anchor, by the parser's id for the anchor.
    anchors: HashMap<usize, MarkedValue>,
    /// How many bytes anchors and aliases have copied, which is limited.
    copied_bytes: usize,

    /// For each id, the id of the value that it is a copy of, if an alias made it.
    originals: Vec<Option<usize>>,
    /// The ids of the list items at which nothing is written.
    unwritten: Vec<usize>,
    /// The ids of the values that a merge key offered to a mapping which already had that key.
    overridden: Vec<usize>,
}

impl<'a, 'l> Reader<'a, 'l> {
    fn new(text: &'a str, lenience: Option<&'l mut dyn Lenience>) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            lenience,
            line: 1,
            event_spans_lines: false,
            event_is_unwritten: false,
            marks: Vec::new(),
            anchors: HashMap::new(),
            copied_bytes: 0,
            originals: Vec::new(),
            unwritten: Vec::new(),
            overridden: Vec::new(),
        }
    }

    /// Reads the whole text, and returns the value of its one document, if it has a document.
    fn read_stream(&mut self) -> Result<Option<Value>, ParseError> {
        let mut document = None;
        loop {
            match self.next_event()? {
                Event::StreamEnd => return Ok(document),
                Event::DocumentStart(_) if document.is_some() => {
                    return Err(
                        self.syntax_error("a second YAML document begins; a file holds one")
                    );
                }
                Event::DocumentStart(_) => {
                    let first_event = self.next_event()?;
                    document = Some(self.read_value(first_event, 0)?);
                }
                _ => {}
            }
        }
    }

    fn next_event(&mut self) -> Result<Event<'a>, ParseError> {
        match self.parser.next_event() {
            None => Ok(Event::StreamEnd),
            Some(Ok((event, span))) => {
                self.line = span.start.line() as u32;
                self.event_spans_lines = span.end.line() > span.start.line();
                self.event_is_unwritten = match &event {
                    Event::Scalar(text, ScalarStyle::Plain, ..) => {
                        text.is_empty() || span.is_empty()
                    }
                    _ => false,
                };
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line() as u32;
                let is_limit = error.info().contains("recursion limit");
                Err(if is_limit { self.too_deep() } else { self.syntax_error(error.info()) })
            }
        }
    }

    /// Reads the value that starts with `event`, and that has `depth` containers around it.
    fn read_value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, ParseError> {
        if let Event::Alias(anchor) = event {
            return self.expand_alias(anchor, depth);
        }

        let first_mark = self.marks.len();
        if first_mark >= MAX_VALUES {
            let message = format!("there are more values than the limit of {MAX_VALUES}");
            return Err(self.error(ParseErrorKind::Limit, message));
        }
        self.push_mark(Mark { line: self.line, size: 1, ..Mark::default() }, None);

        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                (scalar::read(&text, style, tag.as_deref(), self.line)?, anchor)
            }
            _ if depth == MAX_DEPTH => return Err(self.too_deep()),
            Event::SequenceStart(anchor, tag) => {
                self.refuse_other_tag(tag.as_deref(), "seq")?;
                (self.read_sequence(depth + 1)?, anchor)
            }
            Event::MappingStart(anchor, tag) => {
                self.refuse_other_tag(tag.as_deref(), "map")?;
                (self.read_mapping(depth + 1)?, anchor)
            }
            _ => return Err(self.syntax_error("expected a value")),
        };
        self.marks[first_mark].mark.size = (self.marks.len() - first_mark) as u32;

        if anchor != NO_ANCHOR {
            self.count_copy(&value, depth)?;
            let marks = self.marks[first_mark..].to_vec();
            self.anchors.insert(anchor, MarkedValue { value: value.clone(), marks });
        }
        Ok(value)
    }

    /// Copies the value of `anchor`. The copy keeps the lines of the original.
    fn expand_alias(&mut self, anchor: usize, depth: usize) -> Result<Value, ParseError> {
        // An anchor is known only once its value is complete.
        let Some(MarkedValue { value, marks }) = self.anchors.get(&anchor).cloned() else {
            return Err(self.syntax_error("an alias refers to a node around it"));
        };
        self.count_copy(&value, depth)?;
        for original in marks {
            self.push_mark(original.mark, Some(original.id));
        }
        Ok(value)
    }

    /// The id that the next value will get.
    fn next_id(&self) -> usize {
        self.originals.len()
    }

    fn push_mark(&mut self, mark: Mark, original: Option<usize>) {
        self.marks.push(TrackedMark { mark, id: self.next_id() });
        self.originals.push(original);
    }

    /// Counts a copy of `value` against the limits on bytes and on depth. Without them, a small
    /// file of aliases to aliases could fill all memory.
    fn count_copy(&mut self, value: &Value, depth: usize) -> Result<(), ParseError> {
        self.copied_bytes += BYTES_PER_VALUE + value.as_str().map_or(0, str::len);
        if self.copied_bytes > MAX_ALIAS_BYTES {
            let message = format!("aliases expand past the limit of {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(self.error(ParseErrorKind::Limit, message));
        }

        match value {
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(self.too_deep()),
            Value::Array(items) => {
                items.iter().try_for_each(|item| self.count_copy(item, depth + 1))
            }
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.copied_bytes += name.len();
                self.count_copy(member, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn read_sequence(&mut self, depth: usize) -> Result<Value, ParseError> {
        let mut items = Vec::new();
        loop {
            match self.next_event()? {
                Event::SequenceEnd => return Ok(Value::Array(items)),
                // YAML reads an item that is indented too far as more text of the item before it,
                // which would silently lose a case.
                Event::Scalar(text, ScalarStyle::Plain, ..)
                    if self.event_spans_lines && text.contains(" - ") =>
                {
                    return Err(self.syntax_error(
                        "this item goes on over a `-`, which may be an item that is indented too far; \
                         line that up or, if it is text, put the whole item in quotes",
                    ));
                }
                event => {
                    if self.event_is_unwritten {
                        self.unwritten.push(self.next_id());
                    }
                    items.push(self.read_value(event, depth)?);
                }
            }
        }
    }

    fn read_mapping(&mut self, depth: usize) -> Result<Value, ParseError> {
        let first_mark = self.marks.len();
        let mut members = Map::default();
        let mut merged = MergedMembers::default();
        loop {
            match self.next_event()? {
                Event::MappingEnd => return Ok(self.finish_mapping(members, merged, first_mark)),
                event if is_merge_key(&event) => self.read_merged_members(&mut merged, depth)?,
                event => {
                    let key = self.read_key(event, depth)?;
                    let key = self.distinct_key(key, &members)?;
                    members.insert(key, self.read_member_value(depth)?);
                }
            }
        }
    }

    /// Reads the key that starts with `event`, as text.
    fn read_key(&mut self, event: Event<'a>, depth: usize) -> Result<String, ParseError> {
        if let Event::Scalar(text, _, NO_ANCHOR, None) = event {
            return Ok(text.into_owned());
        }

        // A key with an anchor, an alias or a tag is read as a value, but must leave no mark.
        let first_mark = self.marks.len();
        let key = self.read_value(event, depth)?;
        self.marks.truncate(first_mark);
        if matches!(key, Value::Array(_) | Value::Object(_)) {
            return Err(self.syntax_error("a key is a list or a mapping, which JSON cannot hold"));
        }
        Ok(key.to_text().into_owned())
    }

    /// Returns `key` if `members` lacks it. A repeated key is renamed, if the lenience allows that.
    fn distinct_key(&mut self, key: String, members: &Map) -> Result<String, ParseError> {
        if !members.contains_key(&key) {
            return Ok(key);
        }
        if let Some(lenience) = &mut self.lenience
            && let Some(renamed) = lenience.repeated_key(&key, members.len())
        {
            return Ok(renamed.into());
        }
        Err(self.error(ParseErrorKind::DuplicateKey, format!("the key {key:?} appears twice")))
    }

    /// Reads the value that follows a key.
    fn read_member_value(&mut self, depth: usize) -> Result<Value, ParseError> {
        let key_line = self.line;
        let event = self.next_event()?;
        // The parser puts a block scalar at its first line of text, but people look for it at its
        // key.
        if matches!(event, Event::Scalar(..)) {
            self.line = key_line;
        }
        self.read_value(event, depth)
    }

    /// Reads the value of a merge key, a mapping or a list of them, and adds their members to
    /// `merged`. If several mappings have a key, the first one wins.
    fn read_merged_members(
        &mut self,
        merged: &mut MergedMembers,
        depth: usize,
    ) -> Result<(), ParseError> {
        let first_mark = self.marks.len();
        let event = self.next_event()?;
        let value = self.read_value(event, depth)?;
        let all_marks = self.marks.split_off(first_mark);

        // `marks` is used up from the front. The marks of the list and of the mappings are skipped.
        let mut marks = all_marks.as_slice();
        let mappings = match value {
            Value::Array(items) => {
                marks = &marks[1..];
                items
            }
            single => vec![single],
        };

        for mapping in mappings {
            let Value::Object(members) = mapping else {
                return Err(self.syntax_error(
                    "`<<` merges a mapping or a list of them; quote it to use it as a plain key",
                ));
            };
            marks = &marks[1..];
            for (name, value) in members {
                let (member_marks, rest) = marks.split_at(marks[0].mark.size as usize);
                marks = rest;
                if merged.contains_key(&name) {
                    self.overridden.extend(member_marks.iter().map(|tracked| tracked.id));
                } else {
                    merged.insert(name, MarkedValue { value, marks: member_marks.to_vec() });
                }
            }
        }
        Ok(())
    }

    /// Makes an object of the `merged` members followed by the `written` ones, which override them.
    /// The marks of the written members start at `first_mark`.
    fn finish_mapping(
        &mut self,
        written: Map,
        mut merged: MergedMembers,
        first_mark: usize,
    ) -> Value {
        if merged.is_empty() {
            return Value::Object(written);
        }
        for (_, member) in merged.extract_if(.., |name, _| written.contains_key(name)) {
            self.overridden.extend(member.marks.iter().map(|tracked| tracked.id));
        }

        let merged_marks = merged.values().flat_map(|member| member.marks.iter().copied());
        self.marks.splice(first_mark..first_mark, merged_marks);

        let merged_members = merged.into_iter().map(|(name, member)| (name, member.value));
        Value::object(merged_members.chain(written))
    }

    /// Translates what has been noted by id into the numbers of the finished document.
    fn relations(&self) -> Relations {
        let mut relations = Relations::default();
        if self.anchors.is_empty() && self.unwritten.is_empty() {
            return relations;
        }

        // Relations hold only between leaves, which are the values with nothing inside them.
        let mut leaf_numbers = vec![None; self.originals.len()];
        for (number, tracked) in self.marks.iter().enumerate() {
            if tracked.mark.size == 1 {
                leaf_numbers[tracked.id] = Some(number);
            }
        }
        let number_of_original = |id: usize| leaf_numbers[self.originals[id]?];

        for id in (0..self.originals.len()).rev() {
            if let Some(copy) = leaf_numbers[id]
                && let Some(original) = number_of_original(id)
            {
                relations.aliases.push((copy, original));
            }
        }
        relations
            .overridden
            .extend(self.overridden.iter().filter_map(|id| number_of_original(*id)));
        relations.unwritten.extend(self.unwritten.iter().filter_map(|id| leaf_numbers[*id]));
        relations.unwritten.sort_unstable();
        relations
    }

    /// Fails if `tag` names a type of the core schema other than the `actual` one.
    fn refuse_other_tag(&self, tag: Option<&Tag>, actual: &str) -> Result<(), ParseError> {
        match core_type(tag) {
            Some(tagged) if tagged != actual => {
                Err(self.syntax_error(format!("this is a !!{actual}, and its tag is !!{tagged}")))
            }
            _ => Ok(()),
        }
    }

    fn error(&self, kind: ParseErrorKind, message: impl Into<String>) -> ParseError {
        error_on_line(kind, message.into(), self.line)
    }

    fn syntax_error(&self, message: impl Into<String>) -> ParseError {
        self.error(ParseErrorKind::Syntax, message)
    }

    fn too_deep(&self) -> ParseError {
        let message = format!("values nest deeper than the limit of {MAX_DEPTH}");
        self.error(ParseErrorKind::Limit, message)
    }
}

fn error_on_line(kind: ParseErrorKind, message: String, line: u32) -> ParseError {
    ParseError { kind, message, line, column: 0 }
}

/// Whether `event` is the key `<<`, either unquoted or with the tag `!!merge`.
fn is_merge_key(event: &Event<'_>) -> bool {
    let Event::Scalar(text, style, NO_ANCHOR, tag) = event else { return false };
    text == "<<"
        && match tag {
            Some(tag) => tag.suffix == "merge",
            None => *style == ScalarStyle::Plain,
        }
}

/// The type of the core schema that `tag` names, such as `int` for `!!int`, if it names one.
fn core_type(tag: Option<&Tag>) -> Option<&str> {
    let tag = tag?;
    let name = if tag.is_yaml_core_schema() {
        tag.suffix.as_str()
    } else {
        // The tag may be written out in full, as `!<tag:yaml.org,2002:int>`.
        tag.suffix.strip_prefix("tag:yaml.org,2002:")?
    };
    ["null", "bool", "int", "float", "str", "seq", "map"].contains(&name).then_some(name)
}
