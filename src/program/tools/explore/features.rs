//! The features of an input: small facts that other inputs can share, such as a token, two tokens
//! in a row, a negative number or a list within a list.
//!
//! The generator uses features to tell which inputs are new, and the statistics use them to tell
//! what provokes a disagreement. A larger or odder value has all the features of a smaller one, so
//! shrinking an input adds few.

use std::hash::{BuildHasher, Hash};
use std::mem::{Discriminant, discriminant};

use conformkit_schemas::samples::tokens::{self, Class, Shape};
use foldhash::quality::FixedState;

use crate::{Map, Value};

/// The hash of a [`Fact`] and of the input's field that it is about.
pub(super) type Feature = u64;

/// The bit of a feature that is set for a [`Fact::Literal`].
const LITERAL_BIT: Feature = 1;
/// A number gets a feature for each of these that its magnitude reaches.
const MAGNITUDES: [f64; 8] = [2.0, 10.0, 100.0, 1e3, 65_535.0, 2e9, 1e12, 9e15];
/// Runs of at least this many digits count as equally long.
const MANY_DIGITS: usize = 20;

/// Whether `feature` stands for one particular word, or one character outside ASCII. There is no
/// end to such features, so a new one is no sign of progress.
pub(super) fn is_literal(feature: Feature) -> bool {
    feature & LITERAL_BIT != 0
}

/// The features of `input`, each once, in the order in which they first appear.
pub(super) fn of(input: &Value) -> Vec<Feature> {
    let features = Map::with_capacity_and_hasher(128, Default::default());
    let mut collector = Collector { field_hash: 0, features };
    for (name, field) in input.children() {
        collector.field_hash = FixedState::default().hash_one(name);
        collector.add_value(field, Ancestors::default());
    }
    collector.features.into_keys().collect()
}

type JsonType = Discriminant<Value>;

/// The types of the two containers around a value, as far as there are any within its field.
#[derive(Clone, Copy, Default, Hash)]
struct Ancestors {
    grandparent: Option<JsonType>,
    parent: Option<JsonType>,
}

/// Where a token stands in its text.
#[derive(Clone, Copy, Hash)]
struct TokenContext {
    previous: Shape,
    is_in_quotes: bool,
    is_in_brackets: bool,
}

/// What a feature stands for.
#[derive(Hash)]
enum Fact<'a> {
    Type(JsonType),
    NestedType(Ancestors, JsonType),
    Boolean(bool),
    /// The test with this index holds, from a list of tests about one subject.
    Test {
        subject: &'a str,
        index: usize,
    },
    Token(Shape),
    TokenInContext(TokenContext, Shape),
    /// A character that is not printable ASCII.
    OddCharacter {
        is_in_brackets: bool,
        is_in_quotes: bool,
    },
    Digits {
        context: TokenContext,
        count: usize,
        starts_with_zero: bool,
    },
    /// Exactly this word or character.
    Literal(&'a str),
}

/// Walks an input, and gathers its features.
struct Collector {
    /// The hash of the name of the field that is being walked.
    field_hash: u64,
    /// The features so far, as an ordered set.
    features: Map<Feature, ()>,
}

impl Collector {
    #[inline(always)]
    fn add(&mut self, fact: Fact<'_>) {
        let is_literal = matches!(fact, Fact::Literal(_));
        let hash = FixedState::with_seed(self.field_hash).hash_one(fact);
        let feature = if is_literal { hash | LITERAL_BIT } else { hash & !LITERAL_BIT };
        self.features.insert(feature, ());
    }

    /// Adds a feature for each test about `subject` whose result is true.
    fn add_tests<const N: usize>(&mut self, subject: &str, results: [bool; N]) {
        for (index, holds) in results.into_iter().enumerate() {
            if holds {
                self.add(Fact::Test { subject, index });
            }
        }
    }

    fn add_value(&mut self, value: &Value, ancestors: Ancestors) {
        let json_type = discriminant(value);
        self.add(Fact::Type(json_type));
        self.add(Fact::NestedType(ancestors, json_type));

        let childrens_ancestors =
            Ancestors { grandparent: ancestors.parent, parent: Some(json_type) };
        match value {
            Value::Null => {}
            Value::Bool(flag) => self.add(Fact::Boolean(*flag)),
            Value::Number(number) => {
                self.add_number(number.as_f64(), !number.is_written_as_integer());
            }
            Value::String(text) => self.add_text(text),
            Value::Array(items) => {
                self.add_container("array", items.len(), false);
                for item in items {
                    self.add_value(item, childrens_ancestors);
                }
            }
            Value::Object(members) => {
                self.add_container("object", members.len(), !members.keys().is_sorted());
                for (name, member) in members {
                    self.add_text(name);
                    self.add_value(member, childrens_ancestors);
                }
            }
        }
    }

    fn add_container(&mut self, type_name: &str, length: usize, has_unsorted_keys: bool) {
        self.add_tests(
            type_name,
            [length == 0, length > 1, length > 2, length > 10, has_unsorted_keys],
        );
    }

    fn add_number(&mut self, number: f64, is_spelled_oddly: bool) {
        self.add_tests("sort", [number.is_sign_negative(), number == 0.0, is_spelled_oddly]);
        self.add_tests("size", MAGNITUDES.map(|magnitude| number.abs() >= magnitude));
    }

    fn add_text(&mut self, text: &str) {
        let mut previous = Shape::of("");
        let mut open_quote = None;
        let mut bracket_depth = 0;

        // The empty token stands for the end of the text.
        for token in tokens::split(text).chain([""]) {
            let context = TokenContext {
                previous,
                is_in_quotes: open_quote.is_some(),
                is_in_brackets: bracket_depth > 0,
            };
            let shape = self.add_token(token, context);

            let is_escaped = previous == Shape::of("\\");
            if open_quote == Some(token) && !is_escaped {
                open_quote = None;
            } else if open_quote.is_none() && matches!(token, "'" | "\"") {
                open_quote = Some(token);
            }
            bracket_depth += tokens::imbalance(&[token]);
            previous = shape;
        }
        self.add_tests("brackets", [bracket_depth < 0, bracket_depth > 0]);
    }

    /// Adds the features of one token, and returns its shape. Here all characters outside ASCII
    /// have the same shape.
    #[inline(always)]
    fn add_token(&mut self, token: &str, context: TokenContext) -> Shape {
        let class = Class::of(token);
        let is_outside_ascii = class == Class::Mark && token.len() > 1;
        let is_control = token.starts_with(char::is_control);

        let shape = Shape::of(if is_outside_ascii { "é" } else { token });
        self.add(Fact::TokenInContext(context, shape));
        self.add(Fact::Token(shape));
        if is_outside_ascii || is_control {
            let TokenContext { is_in_brackets, is_in_quotes, .. } = context;
            self.add(Fact::OddCharacter { is_in_brackets, is_in_quotes });
        }

        if class == Class::Digits {
            let starts_with_zero = token.starts_with('0');
            let count = token.len().min(MANY_DIGITS);
            self.add(Fact::Digits { context, count, starts_with_zero });
            self.add_number(token.parse().unwrap_or(0.0), starts_with_zero && count > 1);
        } else if token.len() > 1 {
            // A single letter is no literal, since shrinking turns any name into one.
            self.add(Fact::Literal(token));
        }

        let needs_surrogate_pair = is_outside_ascii && token.len() == 4;
        let has_upper_case = token.contains(|character: char| character.is_ascii_uppercase());
        self.add_tests("text", [needs_surrogate_pair, is_control, has_upper_case]);
        shape
    }
}
