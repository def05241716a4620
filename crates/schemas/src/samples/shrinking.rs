//! Shrinks a value: it offers ever simpler values like it, to find the simplest that still has
//! some property, such as provoking a bug.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::tokens::{self, Class};
use conformkit_exact::{Number, Value};
use conformkit_suite::{Pointer, files};

/// In text with at most this many tokens, every balanced stretch is tried for removal.
const FEW_TOKENS: usize = 40;
/// In longer text, only stretches of at most this many tokens are.
const SHORT_STRETCH: usize = 5;
/// How many of a container's first children are tried in its place.
const MAX_HOISTED: usize = 3;
/// How many stretches of characters are tried for removal from one word or number.
const MAX_CUTS_PER_TOKEN: usize = 32;
const PLAIN_WORDS: [&str; 4] = ["a", "b", "c", "d"];

/// A change to one value within the whole.
enum Edit {
    Set(Value),
    /// Removes these items or members.
    Remove(Range<usize>),
    /// Replaces a container with its item or member at this index.
    Hoist(usize),
    /// Replaces these bytes of a string.
    Replace(Range<usize>, &'static str),
    /// Removes two ranges of bytes from a string, such as a pair of brackets.
    Cut(Range<usize>, Range<usize>),
    /// Renames the member at this index to `a`.
    RenameMember(usize),
    /// Replaces a word with a plain one, within all members of an object.
    RenameWord(String, &'static str),
}
/// A simpler value, and where the search goes on if it is kept.
pub struct Candidate {
    /// The value.
    pub value: Value,
    /// The index of the edit that gave it.
    position: usize,
}

/// Offers simpler values than the best so far, until none of them is kept.
pub struct Shrinker {
    /// The simplest value that was kept.
    pub best: Value,
    /// The edits of `best`, each with the place that it applies to. Coarse edits come first.
    edits: Vec<(Rc<Pointer>, Edit)>,
    /// The index of the next edit to try.
    position: usize,
    /// Whether a candidate was kept in this pass over the edits, so that another pass may pay.
    has_gained: bool,
    /// The hashes of all candidates so far, so that none is offered twice.
    offered: HashSet<u64>,
}

/// Whether `text` is shorter than `other`, or as long and with plainer characters.
fn is_simpler(text: &str, other: &str) -> bool {
    let rank = |byte: u8| match byte {
        b'a'..=b'z' => byte - b'a',
        b'0'..=b'9' => byte - b'0' + 26,
        b' ' => 36,
        _ => byte.saturating_add(37),
    };
    let by_characters = || text.bytes().map(rank).cmp(other.bytes().map(rank));
    text.len().cmp(&other.len()).then_with(by_characters).is_lt()
}

impl Shrinker {
    /// Starts from `value`.
    pub fn new(value: Value) -> Self {
        Self {
            edits: edits_of(&value),
            best: value,
            position: 0,
            has_gained: false,
            offered: HashSet::new(),
        }
    }

    /// Up to `count` allowed values that are simpler than the best. An empty list means that
    /// shrinking is done.
    pub fn candidates(
        &mut self,
        count: usize,
        is_allowed: &dyn Fn(&Value) -> bool,
    ) -> Vec<Candidate> {
        let best = self.best.to_string();
        let mut candidates = Vec::new();
        let mut text = String::new();
        while candidates.len() < count {
            let Some((place, edit)) = self.edits.get(self.position) else {
                // The pass is over. Another starts once its candidates are judged, if any was kept.
                if !candidates.is_empty() || !std::mem::take(&mut self.has_gained) {
                    break;
                }
                self.position = 0;
                continue;
            };
            let value = edit.applied(place, &self.best);
            text.clear();
            value.write_compact(&mut text);
            if is_simpler(&text, &best)
                && self.offered.insert(files::quick_hash(&text))
                && is_allowed(&value)
            {
                candidates.push(Candidate { value, position: self.position });
            }
            self.position += 1;
        }
        candidates
    }

    /// Makes `candidate` the best value. Call this when it still has the wanted property.
    pub fn keep(&mut self, Candidate { value, position }: Candidate) {
        self.edits = edits_of(&value);
        self.position = position;
        self.has_gained = true;
        self.best = value;
    }
}

/// The simplest value like `value` that still has the property, as far as so many `tries` find.
pub fn shrunk(value: Value, tries: usize, has_property: &dyn Fn(&Value) -> bool) -> Value {
    let mut shrinker = Shrinker::new(value);
    for _ in 0..tries {
        let Some(candidate) = shrinker.candidates(1, &|_| true).pop() else { break };
        if has_property(&candidate.value) {
            shrinker.keep(candidate);
        }
    }
    shrinker.best
}

impl Edit {
    /// A copy of `whole`, with this edit made at `place`.
    fn applied(&self, place: &Pointer, whole: &Value) -> Value {
        let mut changed = whole.clone();
        let Some(part) = place.get_mut(&mut changed) else { return changed };
        match (self, part) {
            (Self::Set(new), part) => *part = new.clone(),
            (Self::Remove(range), Value::Array(items)) => drop(items.drain(range.clone())),
            (Self::Remove(range), Value::Object(members)) => drop(members.drain(range.clone())),
            (Self::Hoist(index), part) => {
                let child = part.child_values().nth(*index).cloned();
                *part = child.unwrap_or_default();
            }
            (Self::Replace(range, new), Value::String(text)) => {
                text.replace_range(range.clone(), new)
            }
            (Self::Cut(first, second), Value::String(text)) => {
                text.replace_range(second.clone(), "");
                text.replace_range(first.clone(), "");
            }
            (Self::RenameMember(index), Value::Object(members)) => {
                drop(members.replace_index(*index, "a".to_owned()))
            }
            (Self::RenameWord(old, new), Value::Object(members)) => {
                members.values_mut().for_each(|member| *member = tokens::renamed(member, old, new));
            }
            _ => {}
        }
        changed
    }
}

/// All of `0..length`, then its halves, then its quarters, and so on down to single indexes.
fn stretches(length: usize) -> impl Iterator<Item = Range<usize>> {
    let halve = |size: &usize| (*size > 1).then(|| size.div_ceil(2));
    let sizes = std::iter::successors((length > 0).then_some(length), halve);
    sizes.flat_map(move |size| {
        (0..length).step_by(size).map(move |start| start..length.min(start + size))
    })
}

/// All edits of `whole`, with those that remove the most first.
fn edits_of(whole: &Value) -> Vec<(Rc<Pointer>, Edit)> {
    let parts = parts_of(whole);
    let mut edits = Vec::new();
    for pass in [removals, balanced_cuts, simplifications] {
        for (place, part) in &parts {
            edits.extend(pass(part).into_iter().map(|edit| (Rc::clone(place), edit)));
        }
    }
    edits.extend(word_renames(whole).into_iter().map(|edit| (Rc::default(), edit)));
    edits
}

/// `whole` and all values within it, level by level, each with its place.
fn parts_of(whole: &Value) -> Vec<(Rc<Pointer>, &Value)> {
    let mut parts = vec![(Rc::new(Pointer::default()), whole)];
    let mut next = 0;
    while let Some((place, part)) = parts.get(next).cloned() {
        let within = |token| Rc::new(Pointer::of(place.tokens().iter().cloned().chain([token])));
        parts.extend(part.children().map(|(token, child)| (within(token.into_owned()), child)));
        next += 1;
    }
    parts
}

/// For each word within the members of `whole`, an edit that makes it a plain word not yet in use.
fn word_renames(whole: &Value) -> Vec<Edit> {
    let mut words = indexmap::IndexSet::new();
    for member in whole.child_values() {
        tokens::each_text(member, &mut |text| {
            words.extend(tokens::split(text).filter(|token| Class::of(token) == Class::Word));
        });
    }
    let Some(unused) = PLAIN_WORDS.into_iter().find(|plain| !words.contains(plain)) else {
        return Vec::new();
    };
    words.iter().map(|word| Edit::RenameWord((*word).to_owned(), unused)).collect()
}

/// A string as tokens, for making edits in terms of tokens.
struct Tokenized<'a> {
    tokens: Vec<&'a str>,
    /// The byte at which each token starts, and then the length of the string.
    offsets: Vec<usize>,
}

impl<'a> Tokenized<'a> {
    fn of(text: &'a str) -> Self {
        let tokens: Vec<&str> = tokens::split(text).collect();
        let mut offsets = vec![0];
        for (index, token) in tokens.iter().enumerate() {
            offsets.push(offsets[index] + token.len());
        }
        Self { tokens, offsets }
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        self.offsets[tokens.start]..self.offsets[tokens.end]
    }

    fn replace(&self, tokens: Range<usize>, new: &'static str) -> Edit {
        Edit::Replace(self.bytes(tokens), new)
    }
}

/// Edits that remove tokens, items or members, whatever they are.
fn removals(part: &Value) -> Vec<Edit> {
    if let Value::String(text) = part {
        let text = Tokenized::of(text);
        return stretches(text.tokens.len()).map(|stretch| text.replace(stretch, "")).collect();
    }
    let count = part.child_values().count();
    let hoists = (0..count.min(MAX_HOISTED)).map(Edit::Hoist);
    stretches(count).map(Edit::Remove).chain(hoists).collect()
}

/// Edits of a string that keep its brackets in pairs, so that it tends to stay valid.
fn balanced_cuts(part: &Value) -> Vec<Edit> {
    let Value::String(text) = part else { return Vec::new() };
    let text = Tokenized::of(text);
    let count = text.tokens.len();
    let mut edits = Vec::new();

    let lengths = if count <= FEW_TOKENS { 2..count } else { 2..SHORT_STRETCH + 1 };
    for length in lengths.rev() {
        for start in 0..=count - length {
            if tokens::imbalance(&text.tokens[start..start + length]) == 0 {
                edits.push(text.replace(start..start + length, ""));
            }
        }
    }

    // The group of `f(x)` gives `f`, `x`, `f(a)`, `a`, `f(0)` and `0`.
    let groups = tokens::groups(&text.tokens);
    for Range { start, end } in groups.iter().cloned() {
        let follows_name = start > 0 && Class::of(text.tokens[start - 1]) == Class::Word;
        let call_start = if follows_name { start - 1 } else { start };
        edits.push(text.replace(start..end, ""));
        edits.push(Edit::Cut(text.bytes(call_start..start + 1), text.bytes(end - 1..end)));
        for plain in ["a", "0"] {
            edits.push(text.replace(start + 1..end - 1, plain));
            edits.push(text.replace(call_start..end, plain));
        }
    }

    // Two groups may be an opening and a closing tag, which can only go together.
    if count <= 2 * FEW_TOKENS {
        for first in &groups {
            for second in groups.iter().filter(|second| first.end <= second.start) {
                edits.push(Edit::Cut(text.bytes(first.clone()), text.bytes(second.clone())));
            }
        }
    }
    edits
}

/// Edits that make a value plainer, though not always shorter.
fn simplifications(part: &Value) -> Vec<Edit> {
    let plain_values = [Value::from(0_usize), "".into(), "a".into(), true.into()];
    let mut edits: Vec<Edit> = plain_values.into_iter().map(Edit::Set).collect();
    match part {
        Value::Number(number) => {
            edits.extend(simpler_numbers(number).map(|simpler| Edit::Set(Value::Number(simpler))));
        }
        Value::String(text) => add_text_simplifications(text, &mut edits),
        Value::Object(members) if !members.contains_key("a") => {
            // A name that is one word is left to `word_renames`, which also changes its uses.
            for (index, name) in members.keys().enumerate() {
                if tokens::split(name).any(|token| Class::of(token) != Class::Word) {
                    edits.push(Edit::RenameMember(index));
                }
            }
        }
        _ => {}
    }
    edits
}

fn simpler_numbers(number: &Number) -> impl Iterator<Item = Number> {
    let whole = number.as_integer().unwrap_or(number.as_f64() as i128);
    // A half of it, three quarters of it, and so on.
    let fractions = (1..=8).map(move |halvings| whole - (whole >> halvings));
    let with_fewer_digits = [whole / 1_000_000, whole / 10];
    let integers = [1, -1, whole].into_iter().chain(fractions).chain(with_fewer_digits);
    integers.map(Number::from).chain(Number::from_f64(0.5))
}

fn add_text_simplifications(text: &str, edits: &mut Vec<Edit>) {
    edits.push(Edit::Set(text.to_ascii_lowercase().into()));

    let text = Tokenized::of(text);
    for (index, token) in text.tokens.iter().enumerate() {
        let class = Class::of(token);
        let plain_tokens: &[&str] =
            if class == Class::Digits { &["0", "1"] } else { &["a", " ", "é"] };
        edits.extend(plain_tokens.iter().map(|plain| text.replace(index..index + 1, plain)));

        if class != Class::Mark {
            let start = text.offsets[index];
            // The first stretch is the whole token, whose removal is tried elsewhere.
            for stretch in stretches(token.len()).skip(1).take(MAX_CUTS_PER_TOKEN) {
                edits.push(Edit::Replace(start + stretch.start..start + stretch.end, ""));
            }
        }
    }
}
#[test]
fn only_what_shows_it_is_left() {
    let value = r#"{"text": "{{#if user}}x {{upcase (trim user.é)}}{{/if}}", "data": {"user": [1, {"n": -70}], "z": 1}}"#;
    let shows = |value: &Value| {
        let text = value.get("text").and_then(Value::as_str).unwrap_or_default();
        let is_balanced = tokens::imbalance(&tokens::split(text).collect::<Vec<_>>()) == 0;
        is_balanced && text.contains("{{") && text.contains('é') && value.to_string().contains('-')
    };
    assert_eq!(
        shrunk(value.parse().unwrap(), 9999, &shows).to_string(),
        r#"{"text":"{{é}}","data":-1}"#
    );
}
