//! The fields that a filter names, and what it asks of each.

use super::Segment;
use super::syntax::{Expression, Query, Step};
use crate::Pointer;
use crate::exact::Value;
use crate::fates::{is_empty_container, is_empty_element, is_scalar};

/// One place at which a filter names a field.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub field: Pointer,
    /// As it is spelled in the filter.
    pub(super) spelling: String,
    pub test: Test,
}

/// What a filter asks of a field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    /// Whether it is there: `@.error`.
    Exists,
    /// How it compares with this literal, or with another field: `@.mode == 'strict'`.
    Compared(Option<Value>),
    /// Whether it is anything but this word: `@.error != 'none'`.
    OtherThan(Value),
    /// Whether its text fits a pattern: `match(@.path, 'invalid/.*')`.
    Matched,
    /// Whether one of its items equals something: `@.tags[?@ == 'slow']`.
    Searched,
    /// How long it is, or whether it has items: `length(@.errors) > 0`, `@.errors[*]`.
    Measured,
}

/// All that a filter reads of a case.
#[derive(Default)]
pub(super) struct Reads {
    pub mentions: Vec<Mention>,
    /// Whether it picks a field by name, as `@.a` does.
    pub by_name: bool,
    /// Whether it picks an item by position, as `@[1]` does.
    pub by_position: bool,
    /// Whether it reads fields that it does not name, as `@` and `@.*` do.
    pub unnamed_fields: bool,
}

impl Reads {
    /// Adds what `expression` reads. `text` is the query that has it. If the expression is a field,
    /// `test` is what the expression around it asks of that field.
    pub(super) fn add(&mut self, expression: &Expression, test: Test, text: &str) {
        match expression {
            Expression::Literal(_) => {}
            Expression::Query(query) => self.add_query(query, test, text),
            Expression::Logical(parts) => {
                for part in parts {
                    self.add(part, Test::Exists, text);
                }
            }
            Expression::Comparison { operator, left, right } => {
                self.add(left, Test::of_comparison(operator, right), text);
                self.add(right, Test::of_comparison(operator, left), text);
            }
            Expression::Call { function, arguments } => {
                for (position, argument) in arguments.iter().enumerate() {
                    self.add(argument, Test::of_argument(function, position), text);
                }
            }
        }
    }

    /// The filters inside `query` are not looked into, as their `@` is a part of the field.
    fn add_query(&mut self, query: &Query, test: Test, text: &str) {
        let segments: Vec<Segment> = query.steps.iter().map_while(Segment::of).collect();
        match segments.first() {
            Some(Segment::Name(_)) => self.by_name = true,
            Some(Segment::Position(_)) => self.by_position = true,
            Some(Segment::Each) | None => {
                self.unnamed_fields = true;
                return;
            }
        }

        // The field ends before the first wildcard.
        let field = Pointer::of(segments.iter().map_while(|segment| match segment {
            Segment::Name(name) => Some(name.clone()),
            Segment::Position(position) => Some(position.to_string()),
            Segment::Each => None,
        }));
        let has_wildcard = field.tokens().len() < segments.len();

        let (plain_steps, other_steps) = query.steps.split_at(segments.len());
        let test = match other_steps.first() {
            _ if test == Test::Measured => test,
            Some(step) if is_a_search(step) => Test::Searched,
            Some(_) => Test::Measured,
            None if has_wildcard && test == Test::Exists => Test::Measured,
            None => test,
        };

        let end = plain_steps.last().map_or(query.start, |step| step.span.end);
        self.mentions.push(Mention { field, spelling: text[query.start..end].to_owned(), test });
    }
}

/// Whether `step` looks for items that equal something, as `[?@ == 'slow']` does.
fn is_a_search(step: &Step) -> bool {
    let is_equality =
        |part: &Expression| matches!(part, Expression::Comparison { operator: "==", .. });
    step.filters().any(|filter| filter.contains(is_equality))
}

impl Test {
    /// The test of a field that is compared with `other` by `operator`.
    fn of_comparison(operator: &str, other: &Expression) -> Self {
        let Expression::Literal(literal) = other else { return Self::Compared(None) };
        let is_a_word = literal.as_str().is_some_and(|text| !text.is_empty());
        if operator == "!=" && is_a_word {
            Self::OtherThan(literal.clone())
        } else {
            Self::Compared(Some(literal.clone()))
        }
    }

    /// The test of a field that is the argument at `position` of one of the functions of RFC 9535.
    fn of_argument(function: &str, position: usize) -> Self {
        match function {
            "length" | "count" => Self::Measured,
            "match" | "search" if position == 0 => Self::Matched,
            _ => Self::Compared(None),
        }
    }

    /// Whether this test takes in all that `value` says, so that the value needs no other use.
    /// `@.error` takes in all of `true`. Of an error code it learns only that there is one, and so
    /// does `@.error != ''`.
    pub(crate) fn exhausts(&self, value: &Value) -> bool {
        match (self, value) {
            (_, Value::Bool(_) | Value::Null) => true,
            // A number that is compared with zero is a flag, or else it is a code.
            (Self::Compared(Some(zero)), _) if *zero == 0.into() => {
                value == zero || *value == 1.into()
            }
            (Self::Compared(Some(empty)), _) if empty.as_str() == Some("") => value == empty,
            (Self::Compared(Some(literal)) | Self::OtherThan(literal), _) => {
                value.type_name() == literal.type_name()
            }
            (Self::Compared(None), _) => is_scalar(value),
            (Self::Searched, Value::Array(items)) => items.iter().all(is_scalar),
            (Self::Matched | Self::Measured, Value::String(text)) => text.is_empty(),
            (Self::Measured, _) => is_empty_container(value) || is_empty_element(value),
            (Self::Exists, _) => is_empty_element(value),
            _ => false,
        }
    }

    /// The literal that the field is compared with, if it is.
    pub(crate) fn literal(&self) -> Option<&Value> {
        match self {
            Self::Compared(Some(literal)) | Self::OtherThan(literal) => Some(literal),
            _ => None,
        }
    }
}
