//! YAML 1.2 with the core schema and merge keys, read into the same value as JSON.

use std::collections::HashMap;

use num_bigint::BigUint;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::{Document, Relations};
use crate::exact::{self, Lenience, Map, Mark, ParseError, ParseErrorKind, Value};
use crate::limits::{MAX_ALIAS_BYTES, MAX_DEPTH, MAX_RADIX_DIGITS, MAX_TEXT_BYTES, MAX_VALUES};

pub(super) fn parse(
    text: &str,
    lenience: Option<&mut dyn Lenience>,
) -> Result<Document, ParseError> {
    if text.len() > MAX_TEXT_BYTES {
        let message =
            format!("the file is larger than the limit of {} MiB for YAML", MAX_TEXT_BYTES >> 20);
        return Err(ParseError { kind: ParseErrorKind::Limit, message, line: 1, column: 0 });
    }
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        line: 1,
        spans_lines: false,
        is_unwritten: false,
        unwritten: Vec::new(),
        marks: Vec::new(),
        anchors: HashMap::new(),
        repeated: Vec::new(),
        overridden: Vec::new(),
        copied: 0,
        lenience,
    };
    let mut document = None;
    loop {
        match reader.next()? {
            Event::StreamEnd => break,
            Event::DocumentStart(_) if document.is_some() => {
                return Err(reader.syntax("a second YAML document begins; a file holds one"));
            }
            Event::DocumentStart(_) => {
                let first = reader.next()?;
                document = Some(reader.node(first, 0)?);
            }
            _ => {}
        }
    }
    let Some(value) = document else { return Ok(Value::Null.into()) };
    let marks = reader.marks.iter().map(|numbered| numbered.mark).collect();
    Ok(Document { relations: reader.relations(), ..Document::new(value, marks) })
}

fn is_merge_key(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> bool {
    text == "<<" && tag.map_or(style == ScalarStyle::Plain, |tag| tag.suffix == "merge")
}

/// The mark of a value, with a serial number that stays the same when a merge key moves it.
#[derive(Clone, Copy)]
struct Numbered {
    mark: Mark,
    serial: usize,
}

/// The members that merge keys bring to a mapping, each with its marks.
type Merged = Map<String, (Value, Vec<Numbered>)>;

struct Reader<'a, 'l> {
    parser: Parser<'a, StrInput<'a>>,
    line: u32,
    /// Whether the last event ends on a later line than that.
    spans_lines: bool,
    /// Whether it is the `null` that stands where nothing is written.
    is_unwritten: bool,
    /// The serial numbers of the items that are such a `null`.
    unwritten: Vec<usize>,
    marks: Vec<Numbered>,
    anchors: HashMap<usize, (Value, Vec<Numbered>)>,
    /// For each serial number, that of the value which an alias repeats there.
    repeated: Vec<Option<usize>>,
    /// The serial numbers of the values that merge keys brought in vain.
    overridden: Vec<usize>,
    copied: usize,
    lenience: Option<&'l mut dyn Lenience>,
}

impl<'a> Reader<'a, '_> {
    fn error(&self, kind: ParseErrorKind, message: impl Into<String>) -> ParseError {
        ParseError { kind, message: message.into(), line: self.line, column: 0 }
    }

    fn syntax(&self, message: impl Into<String>) -> ParseError {
        self.error(ParseErrorKind::Syntax, message)
    }

    fn too_deep(&self) -> ParseError {
        self.error(
            ParseErrorKind::Limit,
            format!("values nest deeper than the limit of {MAX_DEPTH}"),
        )
    }

    fn next(&mut self) -> Result<Event<'a>, ParseError> {
        match self.parser.next_event() {
            None => Ok(Event::StreamEnd),
            Some(Ok((event, span))) => {
                self.line = span.start.line() as u32;
                self.is_unwritten = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty() || span.is_empty());
                self.spans_lines = span.end.line() > span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line() as u32;
                let is_limit = error.info().contains("recursion limit");
                Err(if is_limit { self.too_deep() } else { self.syntax(error.info()) })
            }
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Value, ParseError> {
        if let Event::Alias(anchor) = event {
            let known = self.anchors.get(&anchor).cloned();
            let (value, marks) =
                known.ok_or_else(|| self.syntax("an alias refers to a node around it"))?;
            self.count_copy(&value, depth)?;
            for original in marks {
                self.push_mark(original.mark, Some(original.serial));
            }
            return Ok(value);
        }
        let index = self.marks.len();
        if index >= MAX_VALUES {
            let message = format!("there are more values than the limit of {MAX_VALUES}");
            return Err(self.error(ParseErrorKind::Limit, message));
        }
        self.push_mark(Mark { line: self.line, size: 1, ..Mark::default() }, None);
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                (self.scalar(&text, style, tag.as_deref())?, anchor)
            }
            _ if depth == MAX_DEPTH => return Err(self.too_deep()),
            Event::SequenceStart(anchor, tag) => {
                self.refuse_other_tag(tag.as_deref(), "seq")?;
                (self.sequence(depth + 1)?, anchor)
            }
            Event::MappingStart(anchor, tag) => {
                self.refuse_other_tag(tag.as_deref(), "map")?;
                (self.mapping(depth + 1)?, anchor)
            }
            _ => return Err(self.syntax("expected a value")),
        };
        self.marks[index].mark.size = (self.marks.len() - index) as u32;
        if anchor != 0 {
            self.count_copy(&value, depth)?;
            self.anchors.insert(anchor, (value.clone(), self.marks[index..].to_vec()));
        }
        Ok(value)
    }

    fn push_mark(&mut self, mark: Mark, repeats: Option<usize>) {
        self.marks.push(Numbered { mark, serial: self.repeated.len() });
        self.repeated.push(repeats);
    }

    /// Which values of the finished document the aliases repeat, and which are not written at all.
    fn relations(&self) -> Relations {
        let mut relations = Relations::default();
        if self.anchors.is_empty() && self.unwritten.is_empty() {
            return relations;
        }
        let mut leaf_numbers = vec![None; self.repeated.len()];
        for (number, numbered) in self.marks.iter().enumerate() {
            leaf_numbers[numbered.serial] = (numbered.mark.size == 1).then_some(number);
        }
        let original_of = |serial: usize| leaf_numbers[self.repeated[serial]?];
        for serial in (0..self.repeated.len()).rev() {
            relations.aliases.extend(leaf_numbers[serial].zip(original_of(serial)));
        }
        relations.overridden.extend(self.overridden.iter().copied().filter_map(original_of));
        relations.unwritten.extend(self.unwritten.iter().filter_map(|item| leaf_numbers[*item]));
        relations.unwritten.sort_unstable();
        relations
    }

    fn count_copy(&mut self, value: &Value, depth: usize) -> Result<(), ParseError> {
        self.copied += 64 + value.as_str().map_or(0, str::len);
        if self.copied > MAX_ALIAS_BYTES {
            let message = format!("aliases expand past the limit of {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(self.error(ParseErrorKind::Limit, message));
        }
        match value {
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(self.too_deep()),
            Value::Array(items) => {
                items.iter().try_for_each(|item| self.count_copy(item, depth + 1))
            }
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.copied += name.len();
                self.count_copy(member, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, ParseError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Value::Array(items)),
                Event::Scalar(text, ScalarStyle::Plain, ..)
                    if self.spans_lines && text.contains(" - ") =>
                {
                    return Err(self.syntax(
                        "this item goes on over a `-`, which may be an item that is indented too far; \
                         line that up or, if it is text, put the whole item in quotes",
                    ));
                }
                event => {
                    if self.is_unwritten {
                        self.unwritten.push(self.repeated.len());
                    }
                    items.push(self.node(event, depth)?);
                }
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, ParseError> {
        let (mut members, first_mark) = (Map::default(), self.marks.len());
        let mut merged = Merged::default();
        loop {
            let marks_before = self.marks.len();
            let mut name = match self.next()? {
                Event::MappingEnd => return Ok(self.with_merged(members, merged, first_mark)),
                Event::Scalar(text, style, 0, tag)
                    if is_merge_key(&text, style, tag.as_deref()) =>
                {
                    let event = self.next()?;
                    let source = self.node(event, depth)?;
                    let marks = self.marks.split_off(marks_before);
                    self.gather(source, &marks, &mut merged)?;
                    continue;
                }
                Event::Scalar(text, _, 0, None) => text.into_owned(),
                event => match self.node(event, depth)? {
                    Value::Array(_) | Value::Object(_) => {
                        return Err(
                            self.syntax("a key is a list or a mapping, which JSON cannot hold")
                        );
                    }
                    scalar => scalar.to_text().into_owned(),
                },
            };
            self.marks.truncate(marks_before);
            if members.contains_key(&name) {
                let lenience = self.lenience.as_mut();
                let renamed = lenience.and_then(|it| it.repeated_key(&name, members.len()));
                let twice = || format!("the key {name:?} appears twice");
                name = renamed
                    .ok_or_else(|| self.error(ParseErrorKind::DuplicateKey, twice()))?
                    .into();
            }
            let (key_line, event) = (self.line, self.next()?);
            // A block scalar's own position is its first line of text, below the key.
            if matches!(event, Event::Scalar(..)) {
                self.line = key_line;
            }
            members.insert(name, self.node(event, depth)?);
        }
    }

    /// Adds the members of `source`, the value of a merge key. Of several mappings, the first wins.
    fn gather(
        &mut self,
        source: Value,
        marks: &[Numbered],
        merged: &mut Merged,
    ) -> Result<(), ParseError> {
        let (mappings, mut next) = match source {
            Value::Array(items) => (items, 1),
            single => (vec![single], 0),
        };
        for mapping in mappings {
            let Value::Object(members) = mapping else {
                return Err(self.syntax(
                    "`<<` merges a mapping or a list of them; quote it to use it as a plain key",
                ));
            };
            next += 1;
            for (name, value) in members {
                let own_marks = &marks[next..next + marks[next].mark.size as usize];
                next += own_marks.len();
                if merged.contains_key(&name) {
                    self.overridden.extend(own_marks.iter().map(|numbered| numbered.serial));
                } else {
                    merged.insert(name, (value, own_marks.to_vec()));
                }
            }
        }
        Ok(())
    }

    /// Merged members come first, and give way to the mapping's `own`.
    fn with_merged(&mut self, own: Map, mut merged: Merged, first_mark: usize) -> Value {
        if merged.is_empty() {
            return Value::Object(own);
        }
        for (_, (_, marks)) in merged.extract_if(.., |name, _| own.contains_key(name)) {
            self.overridden.extend(marks.iter().map(|numbered| numbered.serial));
        }
        let marks = merged.values().flat_map(|(_, marks)| marks.iter().copied());
        self.marks.splice(first_mark..first_mark, marks);
        Value::object(merged.into_iter().map(|(name, (value, _))| (name, value)).chain(own))
    }

    fn scalar(
        &self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
    ) -> Result<Value, ParseError> {
        let stated = core_type(tag);
        let is_resolved = match tag {
            Some(_) => matches!(stated, Some("null" | "bool" | "int" | "float")),
            None => style == ScalarStyle::Plain,
        };
        let value = if is_resolved { self.resolved(text)? } else { text.into() };
        let fits = match (stated, &value) {
            (Some("int"), Value::Number(number)) => !number.to_string().contains(['.', 'e', 'E']),
            (None | Some("str"), _)
            | (Some("null"), Value::Null)
            | (Some("bool"), Value::Bool(_))
            | (Some("float"), Value::Number(_)) => true,
            _ => false,
        };
        match stated {
            Some(stated) if !fits => {
                Err(self.syntax(format!("{text:?} is not of its tag !!{stated}")))
            }
            _ => Ok(value),
        }
    }

    fn resolved(&self, text: &str) -> Result<Value, ParseError> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN")
        {
            return Err(
                self.syntax(format!("JSON cannot hold {text}; quote it to pass it as text"))
            );
        }
        Ok(match text {
            "" | "~" | "null" | "Null" | "NULL" => Value::Null,
            "true" | "True" | "TRUE" => true.into(),
            "false" | "False" | "FALSE" => false.into(),
            _ => match self.json_literal(text)? {
                Some(literal) => {
                    exact::parse(&literal).map_err(|error| self.error(error.kind, error.message))?
                }
                None => text.into(),
            },
        })
    }

    /// The JSON spelling of a core-schema number: `0x1F`, `+1`, `007`, `.5` and `1.` all have one.
    fn json_literal(&self, text: &str) -> Result<Option<String>, ParseError> {
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0o", digits)) => (digits, 8),
            _ => return Ok(decimal_literal(text)),
        };
        if !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Ok(None);
        } else if digits.len() > MAX_RADIX_DIGITS {
            let message = format!(
                "the integer has more digits than the limit of {MAX_RADIX_DIGITS}; quote it to pass it as text"
            );
            return Err(self.error(ParseErrorKind::Limit, message));
        }
        Ok(BigUint::parse_bytes(digits.as_bytes(), radix).map(|whole| whole.to_string()))
    }

    /// Fails if `tag` says that a list or a mapping, which is a `found`, is something else.
    fn refuse_other_tag(&self, tag: Option<&Tag>, found: &str) -> Result<(), ParseError> {
        match core_type(tag).filter(|stated| *stated != found) {
            Some(stated) => {
                Err(self.syntax(format!("this is a !!{found}, and its tag is !!{stated}")))
            }
            None => Ok(()),
        }
    }
}

/// The type of the core schema that `tag` names, if it does.
fn core_type(tag: Option<&Tag>) -> Option<&str> {
    let tag = tag?;
    let in_full = || tag.suffix.strip_prefix("tag:yaml.org,2002:");
    let name = if tag.is_yaml_core_schema() { tag.suffix.as_str() } else { in_full()? };
    ["null", "bool", "int", "float", "str", "seq", "map"].contains(&name).then_some(name)
}

/// The JSON spelling of a decimal number, which may have a plus, zeros in front or a bare point.
pub(crate) fn decimal_literal(text: &str) -> Option<String> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let power = exponent.get(1..).map(|power| power.strip_prefix(['+', '-']).unwrap_or(power));
    if whole.len() + fraction.len() == 0
        || !is_digits(whole)
        || !is_digits(fraction)
        || power.is_some_and(|power| power.is_empty() || !is_digits(power))
    {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let whole = whole.trim_start_matches('0');
    let fraction = if mantissa.contains('.') { format!(".{fraction:0>1}") } else { String::new() };
    Some(format!("{sign}{whole:0>1}{fraction}{exponent}"))
}
