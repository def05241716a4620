//! JSONPath (RFC 9535): the query that finds cases, and filters over one case.

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde_json_path::JsonPath;

use crate::exact::Value;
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
    JsonPath::parse(query).map_err(|error| format!("{query} is not RFC 9535 JSONPath: {error}"))
}

/// One step of a plain path.
#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// The member of this name.
    Name(String),
    /// Every item or member.
    Each,
}

/// Reads plain steps off the front of `text`, and returns them with what follows.
fn plain_segments(mut text: &str) -> (Vec<Segment>, &str) {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"^(?:\.\*|\[\*\]|\.([^\x00-\x2f:-@\[-^`{-\x7f]+)|\['([^'\\]*)'\]|\["([^"\\]*)"\])"#,
        )
        .expect("the pattern is valid")
    });
    let mut segments = Vec::new();
    while let Some(step) = STEP.captures(text) {
        let name = step.iter().skip(1).flatten().next();
        segments.push(name.map_or(Segment::Each, |name| Segment::Name(name.as_str().to_owned())));
        text = &text[step[0].len()..];
    }
    (segments, text)
}

/// The query that finds the cases of a file.
#[derive(Clone, Debug)]
pub struct CasePath {
    text: String,
    query: JsonPath,
    plain: Option<Vec<Segment>>,
}

from_config_string!(CasePath);

impl FromStr for CasePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let query = parse_query(text)?;
        let (segments, rest) = plain_segments(text.trim_start_matches('$'));
        Ok(Self { text: text.to_owned(), query, plain: rest.is_empty().then_some(segments) })
    }
}

impl Default for CasePath {
    fn default() -> Self {
        Self { text: "$".to_owned(), query: JsonPath::default(), plain: Some(Vec::new()) }
    }
}

impl CasePath {
    /// The query as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its steps, if it has only names and wildcards.
    pub fn plain(&self) -> Option<&[Segment]> {
        self.plain.as_deref()
    }

    /// The place and line of each match, in the order of the file.
    pub fn find(&self, document: &Document) -> Vec<(Pointer, u32)> {
        let mut walk = Walk { document, path: Vec::new(), found: Vec::new() };
        if let Some(segments) = &self.plain {
            // Plain paths are the common case, and need no copy of the file for the query engine.
            walk.visit(&document.value, 0, &|path| {
                let is_on_path = path.last().is_none_or(|token| match &segments[path.len() - 1] {
                    Segment::Name(name) => name == token,
                    Segment::Each => true,
                });
                (
                    is_on_path && path.len() == segments.len(),
                    is_on_path && path.len() < segments.len(),
                )
            });
        } else {
            let copy = document.value.to_serde();
            let located = self.query.query_located(&copy);
            let matches: HashSet<Vec<String>> = located
                .locations()
                .map(|path| path.iter().map(ToString::to_string).collect())
                .collect();
            walk.visit(&document.value, 0, &|path| (matches.contains(path), true));
        }
        walk.found
    }
}

struct Walk<'a> {
    document: &'a Document,
    path: Vec<String>,
    found: Vec<(Pointer, u32)>,
}

impl Walk<'_> {
    /// `decide` says whether a path is a match, and whether to look inside it.
    fn visit(&mut self, value: &Value, mark: usize, decide: &impl Fn(&[String]) -> (bool, bool)) {
        let (is_match, look_inside) = decide(&self.path);
        if is_match {
            self.found.push((Pointer::of(&self.path), self.document.mark(mark).line));
        }
        if !look_inside {
            return;
        }
        let mut child_mark = mark + 1;
        for (token, child) in value.children() {
            self.path.push(token.into_owned());
            self.visit(child, child_mark, decide);
            self.path.pop();
            child_mark += self.document.mark(child_mark).size as usize;
        }
    }
}

/// A filter expression over one case, such as `@.invalid == true`.
#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    query: JsonPath,
    fields: Vec<Pointer>,
    /// The answer for a case that has none of the fields, unless the filter reads more than them.
    without_fields: Option<bool>,
}

from_config_string!(Filter);

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let query = parse_query(&format!("$[?{text}]"))?;
        let (mut fields, mut reads_more) = (Vec::new(), false);
        let (mut quote, mut is_escaped, mut depth) = (None, false, 0);
        for (at, character) in text.char_indices() {
            match (quote, character) {
                (Some(_), _) if is_escaped => is_escaped = false,
                (Some(_), '\\') => is_escaped = true,
                (Some(open), _) => quote = (character != open).then_some(open),
                (None, '"' | '\'') => quote = Some(character),
                (None, '[') => depth += 1,
                (None, ']') => depth -= 1,
                (None, '$') => {
                    return Err("a filter sees one case, as `@`; use `inherit` for more".to_owned());
                }
                // Inside brackets, `@` is an element of something else.
                (None, '@') if depth == 0 => {
                    let names =
                        plain_segments(&text[at + 1..]).0.into_iter().map_while(|segment| {
                            match segment {
                                Segment::Name(name) => Some(name),
                                Segment::Each => None,
                            }
                        });
                    let field = Pointer::of(names);
                    if field.tokens().is_empty() { reads_more = true } else { fields.push(field) }
                }
                _ => {}
            }
        }
        let without_fields =
            (!reads_more).then(|| !query.query(&serde_json::json!([{}])).is_empty());
        Ok(Self { text: text.to_owned(), query, fields, without_fields })
    }
}

impl Filter {
    /// The expression as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The fields that it names.
    pub fn fields(&self) -> &[Pointer] {
        &self.fields
    }

    /// Whether it holds for `case`.
    pub fn matches(&self, case: &Value) -> bool {
        let seen = match (self.without_fields, case) {
            (Some(answer), Value::Object(members)) => {
                let names = self.fields.iter().filter_map(|field| field.tokens().first());
                let read: serde_json::Map<_, _> = names
                    .filter_map(|name| Some((name.clone(), members.get(name)?.to_serde())))
                    .collect();
                if read.is_empty() {
                    return answer;
                }
                read.into()
            }
            _ => case.to_serde(),
        };
        !self.query.query(&serde_json::Value::Array(vec![seen])).is_empty()
    }
}
