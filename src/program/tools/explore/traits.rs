//! What an input has, in terms that other inputs can share: a token, two tokens in a row, a negative
//! number, a list in a list.

use std::hash::{BuildHasher, Hash};
use std::mem::{Discriminant, discriminant};

use conformkit_schemas::samples::tokens::{self, Class, Gist};
use foldhash::quality::FixedState;

use crate::{Map, Value};

/// A hash of one such thing, and of its field.
pub(super) type Trait = u64;

/// Whether it is one word or one character outside ASCII, of which there is no end.
pub(super) fn is_particular(found: Trait) -> bool {
    found & 1 == 1
}

/// Each once, in the order of the input. A larger or odder value has all the traits of a smaller one, so
/// that shrinking adds few.
pub(super) fn of(input: &Value) -> Vec<Trait> {
    let mut finder =
        Finder { field: 0, found: Map::with_capacity_and_hasher(128, Default::default()) };
    for (name, field) in input.children() {
        finder.field = FixedState::default().hash_one(name);
        finder.value(field, [None; 2]);
    }
    finder.found.into_keys().collect()
}

type Type = Discriminant<Value>;

/// The token before one, whether that is between quotes, and whether it is between brackets.
type Setting = (Gist, bool, bool);

/// What a trait stands for.
#[derive(Hash)]
enum Meaning<'a> {
    Type(Type),
    /// With the types of the two values that hold it.
    NestedType([Option<Type>; 2], Type),
    Flag(bool),
    /// One of a list of statements about this subject.
    Statement(&'a str, usize),
    Token(Gist),
    TokenIn(Setting, Gist),
    /// A character that is no printable ASCII, and whether it is between brackets, and between quotes.
    OddCharacter(bool, bool),
    /// So many digits, and whether they start with a zero.
    DigitsIn(Setting, usize, bool),
    Particular(&'a str),
}

struct Finder {
    field: u64,
    found: Map<Trait, ()>,
}

impl Finder {
    #[inline(always)]
    fn add(&mut self, meaning: Meaning<'_>) {
        let is_particular = matches!(meaning, Meaning::Particular(_));
        let hash = FixedState::with_seed(self.field).hash_one(meaning);
        self.found.insert(hash & !1 | Trait::from(is_particular), ());
    }

    fn add_those<const N: usize>(&mut self, subject: &str, hold: [bool; N]) {
        for (index, _) in hold.iter().enumerate().filter(|(_, holds)| **holds) {
            self.add(Meaning::Statement(subject, index));
        }
    }

    /// `around` has the types of the two values that hold it.
    fn value(&mut self, value: &Value, around: [Option<Type>; 2]) {
        let own = discriminant(value);
        self.add(Meaning::Type(own));
        self.add(Meaning::NestedType(around, own));
        let count = match value {
            Value::String(text) => return self.text(text),
            Value::Number(number) => {
                return self.number(number.as_f64(), !number.is_written_as_integer());
            }
            Value::Bool(flag) => return self.add(Meaning::Flag(*flag)),
            Value::Null => return,
            Value::Array(items) => items.len(),
            Value::Object(members) => members.len(),
        };
        let is_unsorted = value.as_object().is_some_and(|members| !members.keys().is_sorted());
        self.add_those(
            value.type_name(),
            [count == 0, count > 1, count > 2, count > 10, is_unsorted],
        );
        let items = value.as_array().into_iter().flatten().map(|item| (None, item));
        let members =
            value.as_object().into_iter().flatten().map(|(name, member)| (Some(name), member));
        for (name, child) in items.chain(members) {
            name.into_iter().for_each(|name| self.text(name));
            self.value(child, [around[1], Some(own)]);
        }
    }

    fn number(&mut self, number: f64, is_spelled_oddly: bool) {
        self.add_those("sort", [number.is_sign_negative(), number == 0.0, is_spelled_oddly]);
        self.add_those(
            "size",
            [2.0, 10.0, 100.0, 1e3, 65_535.0, 2e9, 1e12, 9e15].map(|limit| number.abs() >= limit),
        );
    }

    fn text(&mut self, text: &str) {
        let (mut before, mut quote, mut depth) = (Gist::of(""), None, 0);
        for token in tokens::split(text).chain([""]) {
            let class = Class::of(token);
            // All characters outside ASCII are alike too.
            let general =
                Gist::of(if class == Class::Mark && token.len() > 1 { "é" } else { token });
            let setting = (before, quote.is_some(), depth > 0);
            self.add(Meaning::TokenIn(setting, general));
            self.add(Meaning::Token(general));
            if class == Class::Mark
                && (token.len() > 1 || token.starts_with(|it: char| it.is_control()))
            {
                self.add(Meaning::OddCharacter(depth > 0, quote.is_some()));
            }
            if class == Class::Digits {
                self.add(Meaning::DigitsIn(setting, token.len().min(20), token.starts_with('0')));
                self.number(
                    token.parse().unwrap_or(0.0),
                    token.len() > 1 && token.starts_with('0'),
                );
            } else if token.len() > 1 {
                // A single letter is what shrinking leaves of any name.
                self.add(Meaning::Particular(token));
            }
            let is_astral = token.len() == 4 && class == Class::Mark;
            let is_control = token.starts_with(|it: char| it.is_control());
            self.add_those(
                "text",
                [is_astral, is_control, token.contains(|it: char| it.is_ascii_uppercase())],
            );
            quote = match quote {
                Some(open) if open == token && before != Gist::of("\\") => None,
                None if ["'", "\""].contains(&token) => Some(token),
                unchanged => unchanged,
            };
            before = general;
            depth += tokens::imbalance(&[token]);
        }
        self.add_those("brackets", [depth < 0, depth > 0]);
    }
}
