//! The texts that the seeds have in one place, as tokens. They are all that is known of the syntax
//! of such text, so they are indexed by which token follows which.

use conformkit_schemas::samples::tokens::{self, Class, Shape};
use foldhash::{HashMap, HashSet};

use crate::program::tools::explore::random::Random;

/// A longer example teaches little more, and makes for slow inputs.
pub(super) const MAX_TOKENS: usize = 400;
/// The rarity of two tokens in a row that no example has.
const MAX_RARITY: usize = 4096;

/// How closely two tokens must be alike to count as the same context.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Matching {
    Exact,
    /// Any word matches any other word, and any digits match any other digits.
    ByClass,
}

impl Matching {
    /// A key that is equal for tokens that match. Beyond the end of `tokens` it is empty.
    pub(super) fn key_at(self, tokens: &[impl AsRef<str>], index: usize) -> &str {
        let token = tokens.get(index).map_or("", AsRef::as_ref);
        match (self, Class::of(token)) {
            (Self::ByClass, Class::Word) => "any word",
            (Self::ByClass, Class::Digits) => "any digits",
            _ => token,
        }
    }

    /// The key of the token before `index`. At the start of `tokens` it is empty.
    pub(super) fn key_before(self, tokens: &[impl AsRef<str>], index: usize) -> &str {
        index.checked_sub(1).map_or("", |previous| self.key_at(tokens, previous))
    }
}

/// The shapes of the tokens on both sides of the gap before `index`.
fn pair_at(tokens: &[impl AsRef<str>], index: usize) -> [Shape; 2] {
    let before = Matching::Exact.key_before(tokens, index);
    let after = Matching::Exact.key_at(tokens, index);
    [Shape::of(before), Shape::of(after)]
}

/// A position among the tokens of one example.
#[derive(Clone, Copy)]
struct ExamplePosition {
    example: usize,
    token: usize,
}

/// The distinct texts of one field or member.
#[derive(Default)]
pub(super) struct TextExamples {
    seen: HashSet<String>,
    /// The tokens of each text.
    examples: Vec<Vec<String>>,
    /// For the key of a token, by either way of [`Matching`], all the positions just after it.
    positions_after: HashMap<String, Vec<ExamplePosition>>,
    /// How often two shapes of token stand in a row.
    pair_counts: HashMap<[Shape; 2], u32>,
    /// The distinct tokens of each class.
    vocabulary: HashMap<Class, Vec<String>>,
}

impl TextExamples {
    pub(super) fn count(&self) -> usize {
        self.examples.len()
    }

    pub(super) fn add(&mut self, text: &str) {
        let tokens: Vec<String> =
            tokens::split(text).take(MAX_TOKENS + 1).map(str::to_owned).collect();
        if tokens.len() > MAX_TOKENS || !self.seen.insert(text.to_owned()) {
            return;
        }

        for index in 0..=tokens.len() {
            *self.pair_counts.entry(pair_at(&tokens, index)).or_default() += 1;

            let previous = Matching::Exact.key_before(&tokens, index);
            if index > 0 && !self.has_token(previous) {
                self.vocabulary.entry(Class::of(previous)).or_default().push(previous.to_owned());
            }

            let position = ExamplePosition { example: self.examples.len(), token: index };
            self.positions_after.entry(previous.to_owned()).or_default().push(position);
            let class_key = Matching::ByClass.key_before(&tokens, index);
            if class_key != previous {
                self.positions_after.entry(class_key.to_owned()).or_default().push(position);
            }
        }
        self.examples.push(tokens);
    }

    pub(super) fn has_token(&self, token: &str) -> bool {
        self.positions_after.contains_key(token)
    }

    /// How seldom the examples have the two tokens around the gap before `index` in a row.
    pub(super) fn rarity_at(&self, tokens: &[&str], index: usize) -> usize {
        let count = self.pair_counts.get(&pair_at(tokens, index)).copied().unwrap_or(0);
        MAX_RARITY / (1 + f64::from(count).sqrt() as usize)
    }

    pub(super) fn pick_token(&self, class: Class, random: &mut Random) -> Option<&str> {
        random.pick(self.vocabulary.get(&class)?).map(String::as_str)
    }

    pub(super) fn pick_text(&self, random: &mut Random) -> Option<String> {
        random.pick(&self.examples).map(|tokens| tokens.concat())
    }

    /// Picks a place where some example has a token with this `key`. Returns the tokens of that
    /// example, and the index just after the token.
    pub(super) fn pick_after(&self, key: &str, random: &mut Random) -> Option<(&[String], usize)> {
        let position = random.pick(self.positions_after.get(key)?)?;
        Some((&self.examples[position.example], position.token))
    }
}
