//! JSONPath (RFC 9535): the query that finds cases, and filters over one case.

mod filter;

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::LazyLock;

pub use filter::Filter;
pub(crate) use filter::Test;
use regex::Regex;
use serde_json_path::{JsonPath, PathElement};

use crate::document::{Key, Node};
use crate::exact::Value;
use crate::fates::is_empty_container;
use crate::pointer::from_config_string;
use crate::{Document, Pointer};

/// How long an expression may be, and how deep its brackets; the JSONPath parser recurses.
const MAX_EXPRESSION_BYTES: usize = 4096;
const MAX_BRACKETS: usize = 8;

fn parse_query(query: &str) -> Result<JsonPath, String> {
    let depths = query.chars().scan(0_usize, |depth, character| {
        *depth = (*depth + usize::from("([".contains(character)))
            .saturating_sub(usize::from(")]".contains(character)));
        Some(*depth)
    });
    if query.len() > MAX_EXPRESSION_BYTES || depths.max() > Some(MAX_BRACKETS) {
        return Err(format!(
            "a JSONPath may have {MAX_EXPRESSION_BYTES} bytes and brackets {MAX_BRACKETS} deep"
        ));
    }
    JsonPath::parse(query).map_err(|error| {
        let examples = match query.starts_with("$[?") {
            true => "a filter is like `@.invalid == true` or `@['must-fail'] != ''`",
            false => "a path is like `$.tests[*]` or `$['my tests'][*]`",
        };
        format!("{query} is not RFC 9535 JSONPath: {error}\n{examples}")
    })
}

/// One step of a plain path.
#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// The member of this name.
    Name(String),
    /// The item at this position.
    Position(usize),
    /// Every item or member.
    Each,
}

impl Segment {
    pub(crate) fn selects(&self, key: Key<'_>) -> bool {
        match (self, key) {
            (Self::Name(wanted), Key::Name(name)) => wanted == name,
            (Self::Position(wanted), Key::Position(position)) => *wanted == position,
            (segment, _) => *segment == Self::Each,
        }
    }
}

/// Reads plain steps off the front of `text`, and returns them with what follows.
fn plain_segments(mut text: &str) -> (Vec<Segment>, &str) {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"\.([^\x00-\x2f:-@\[-^`{-\x7f]+)|\[ *'([^'\\]*)' *\]|\[ *"([^"\\]*)" *\]"#;
        Regex::new(&format!(r"^(?:\.\*|\[\*\]|\[(?<position>[0-9]{{1,9}})\]|{name})"))
            .expect("the pattern is valid")
    });
    let mut segments = Vec::new();
    while let Some(step) = STEP.captures(text) {
        let position = step.name("position").and_then(|digits| digits.as_str().parse().ok());
        segments.push(match (position, step.iter().skip(1).flatten().next()) {
            (Some(position), _) => Segment::Position(position),
            (None, Some(name)) => Segment::Name(name.as_str().to_owned()),
            (None, None) => Segment::Each,
        });
        text = &text[step[0].len()..];
    }
    (segments, text)
}

/// The step of a JSONPath to the member `name`.
pub fn step_to(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_plain { format!(".{name}") } else { format!("[{}]", Value::from(name)) }
}

/// Each character of `text` that is outside quotes, with its offset and its depth in brackets.
fn unquoted(text: &str) -> Vec<(usize, char, usize)> {
    let (mut quote, mut is_escaped, mut depth) = (None, false, 0_usize);
    let mut found = Vec::new();
    for (at, character) in text.char_indices() {
        match (quote, character) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = (character != open).then_some(open),
            (None, '"' | '\'') => quote = Some(character),
            (None, _) => {
                depth = depth.saturating_sub(usize::from(character == ']'));
                found.push((at, character, depth));
                depth += usize::from(character == '[');
            }
        }
    }
    found
}

/// A query that finds parts of a file, such as its cases.
#[derive(Clone, Debug)]
pub struct CasePath {
    text: String,
    query: JsonPath,
    plain: Option<Vec<Segment>>,
    /// Each filter in it, with the query that ends in that filter.
    filters: Vec<(CasePath, Filter)>,
}

from_config_string!(CasePath);

/// Where a query found something.
#[derive(Clone, Debug)]
pub struct Place {
    /// The way to it.
    pub pointer: Pointer,
    /// Its line.
    pub line: u32,
    /// Its number among the values of the document.
    pub(crate) index: usize,
}

impl FromStr for CasePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut path = Self::without_filters(text)?;
        let mut start = 0;
        for (at, bracket, _) in unquoted(text).into_iter().filter(|(.., depth)| *depth == 0) {
            if bracket == '[' {
                start = at + 1;
            } else if bracket == ']'
                && let Some(Ok(filter)) = text[start..at].trim().strip_prefix('?').map(str::parse)
            {
                path.filters.push((Self::without_filters(&text[..=at])?, filter));
            }
        }
        Ok(path)
    }
}

/// The whole file.
impl Default for CasePath {
    fn default() -> Self {
        let (text, query) = ("$".to_owned(), JsonPath::default());
        Self { text, query, plain: Some(Vec::new()), filters: Vec::new() }
    }
}

impl CasePath {
    fn without_filters(text: &str) -> Result<Self, String> {
        let query = parse_query(text)?;
        let (segments, rest) = plain_segments(text.trim_start_matches('$'));
        let plain = rest.is_empty().then_some(segments);
        Ok(Self { text: text.to_owned(), query, plain, filters: Vec::new() })
    }

    /// The query as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its steps, if it has only names, positions and wildcards.
    pub fn plain(&self) -> Option<&[Segment]> {
        self.plain.as_deref()
    }

    /// Steps that find all that it does: its own, with a wildcard for each filter.
    pub fn outline(&self) -> Option<Vec<Segment>> {
        let (mut all, mut done) = (Vec::new(), "$".len());
        for (query, _) in &self.filters {
            let (segments, filter) = plain_segments(query.text.get(done..)?);
            filter.starts_with("[?").then_some(())?;
            all.extend(segments.into_iter().chain([Segment::Each]));
            done = query.text.len();
        }
        let (segments, rest) = plain_segments(self.text.get(done..)?);
        rest.is_empty().then(|| [all, segments].concat())
    }

    /// Each filter in it, with the query that ends in that filter.
    pub(crate) fn filters(&self) -> &[(Self, Filter)] {
        &self.filters
    }

    /// The filter that is its last step, if there is one, with a query for all that this is asked of.
    pub(crate) fn last_filter(&self) -> Option<(Self, &Filter)> {
        let (_, filter) = self.filters.last().filter(|(query, _)| query.text == self.text)?;
        Some((Self::without_filters(&format!("{}[*]", self.without_last_step())).ok()?, filter))
    }

    fn without_last_step(&self) -> &str {
        let mut outermost = unquoted(&self.text).into_iter().filter(|(_, _, depth)| *depth == 0);
        let last_step = outermost.rfind(|(_, character, _)| matches!(character, '[' | '.'));
        &self.text[..last_step.map_or(self.text.len(), |(at, ..)| at)]
    }

    /// The empty lists and objects that it looks into, and in which a case could be added.
    pub(crate) fn empty_lists(&self, document: &Document) -> Vec<Place> {
        let mut queries = Vec::new();
        if let Some(outline) = self.outline() {
            let open = |length: &usize| !matches!(outline.get(*length), Some(Segment::Name(_)));
            // With a filter, the last step finds only some of what its outline does.
            let longest = if self.filters.is_empty() { outline.len() + 1 } else { outline.len() };
            for length in (0..longest).filter(open) {
                queries.push(Self { plain: Some(outline[..length].to_vec()), ..Self::default() });
            }
        } else {
            queries.extend(Self::without_filters(self.without_last_step()).ok());
            queries.push(self.clone());
        }
        let walk = || Walk { keeps_only_empty: true, ..Walk::default() };
        queries.iter().flat_map(|query| query.walk(document, walk())).collect()
    }

    /// The objects in which it looks for a member on the way to the cases.
    pub(crate) fn groups(&self, document: &Document) -> Vec<Place> {
        let outline = self.outline().unwrap_or_default();
        let lengths = (0..outline.len()).filter(|length| outline[*length] != Segment::Each);
        let query = |length| Self { plain: Some(outline[..length].to_vec()), ..Self::default() };
        lengths.flat_map(|length| query(length).find(document)).collect()
    }

    /// Each match, in the order of the file.
    pub fn find(&self, document: &Document) -> Vec<Place> {
        self.find_with(document, false)
    }

    /// Like [`CasePath::find`]. If `opens_lists`, a match that is a list stands for its items,
    /// unless it is itself an item among others.
    pub(crate) fn find_with(&self, document: &Document, opens_lists: bool) -> Vec<Place> {
        self.walk(document, Walk { opens_lists, ..Walk::default() })
    }

    fn walk<'a>(&self, document: &'a Document, mut walk: Walk<'a>) -> Vec<Place> {
        if let Some(segments) = &self.plain {
            // Plain paths are the common case, and need no copy of the file for the query engine.
            walk.follow(document.root(), segments);
            return walk.found;
        }
        let copy = document.value.to_serde();
        // The walk now borrows names from the copy, which lives less long than the document.
        let mut walk: Walk<'_> = walk;
        let located = self.query.query_located(&copy);
        let matches = located.locations().map(|path| path.iter().map(key_of).collect());
        walk.search(document.root(), &matches.collect());
        // An item may be a match itself, besides its list.
        walk.found.sort_by_key(|place| place.index);
        walk.found.dedup_by_key(|place| place.index);
        walk.found
    }
}

fn key_of<'a>(element: &PathElement<'a>) -> Key<'a> {
    match *element {
        PathElement::Name(name) => Key::Name(name),
        PathElement::Index(position) => Key::Position(position),
    }
}

#[derive(Default)]
struct Walk<'a> {
    opens_lists: bool,
    keeps_only_empty: bool,
    path: Vec<Key<'a>>,
    found: Vec<Place>,
}

impl<'a> Walk<'a> {
    fn note(&mut self, node: Node<'a>) {
        let is_item = matches!(self.path.last(), Some(Key::Position(_)));
        if !self.opens_lists || is_item || node.value.as_array().is_none() {
            return self.add(node);
        }
        for (key, item) in node.children() {
            self.path.push(key);
            self.add(item);
            self.path.pop();
        }
    }

    fn add(&mut self, node: Node<'a>) {
        if self.keeps_only_empty && !is_empty_container(node.value) {
            return;
        }
        let pointer = Pointer::of(self.path.iter().map(Key::to_string));
        self.found.push(Place { pointer, line: node.line(), index: node.index });
    }

    fn follow(&mut self, node: Node<'a>, segments: &[Segment]) {
        let [segment, rest @ ..] = segments else { return self.note(node) };
        for (key, child) in node.children().filter(|(key, _)| segment.selects(*key)) {
            self.path.push(key);
            self.follow(child, rest);
            self.path.pop();
        }
    }

    fn search(&mut self, node: Node<'a>, matches: &HashSet<Vec<Key<'a>>>) {
        if matches.contains(&self.path) {
            self.note(node);
        }
        for (key, child) in node.children() {
            self.path.push(key);
            self.search(child, matches);
            self.path.pop();
        }
    }
}
