//! Ever simpler values like a given one, for finding the simplest that still shows something.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::tokens::{self, Class};
use conformkit_exact::{Number, Value};
use conformkit_suite::{Pointer, files};

/// Of text with no more tokens than this, every balanced stretch is tried.
const FEW_TOKENS: usize = 40;
const PLAIN_WORDS: [&str; 4] = ["a", "b", "c", "d"];

enum Edit {
    Set(Value),
    /// These of its items or members go.
    Remove(Range<usize>),
    /// This item or member takes its place.
    Hoist(usize),
    /// These bytes of its text become that.
    Replace(Range<usize>, &'static str),
    /// These two stretches of its text go.
    Cut(Range<usize>, Range<usize>),
    /// This member gets a plain name.
    Name(usize),
    /// A word becomes a plain one, all over the members of the whole value.
    Rename(String, &'static str),
}

/// A simpler value, and where the search goes on if it is kept.
pub struct Candidate {
    /// The value.
    pub value: Value,
    position: usize,
}

/// Offers simpler values than the best so far, until none of them is kept.
pub struct Shrinker {
    /// The simplest value that was kept.
    pub best: Value,
    /// What the edits are applied to, coarse ones first.
    edits: Vec<(Rc<Pointer>, Edit)>,
    position: usize,
    has_gained: bool,
    offered: HashSet<u64>,
}

/// Shorter is simpler, and then what has fewer odd characters.
fn is_simpler(text: &str, other: &str) -> bool {
    let rank = |byte: u8| match byte {
        b'a'..=b'z' => byte - b'a',
        b'0'..=b'9' => byte - b'0' + 26,
        b' ' => 36,
        other => other.saturating_add(37),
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

    /// Up to `count` values that are simpler than the best, and `are_allowed`. None means that it is done.
    pub fn candidates(
        &mut self,
        count: usize,
        is_allowed: &dyn Fn(&Value) -> bool,
    ) -> Vec<Candidate> {
        let (best, mut found) = (self.best.to_string(), Vec::new());
        let mut text = String::new();
        while found.len() < count {
            let Some((place, edit)) = self.edits.get(self.position) else {
                if !found.is_empty() || !std::mem::take(&mut self.has_gained) {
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
                found.push(Candidate { value, position: self.position });
            }
            self.position += 1;
        }
        found
    }

    /// Goes on from `candidate`, which still shows what the best did.
    pub fn keep(&mut self, Candidate { value, position }: Candidate) {
        (self.edits, self.position, self.has_gained) = (edits_of(&value), position, true);
        self.best = value;
    }
}

/// The simplest value like `value` that still `shows` something, within so many `tries`.
pub fn shrunk(value: Value, tries: usize, shows: &dyn Fn(&Value) -> bool) -> Value {
    let mut shrinker = Shrinker::new(value);
    for _ in 0..tries {
        let Some(candidate) = shrinker.candidates(1, &|_| true).pop() else { break };
        if shows(&candidate.value) {
            shrinker.keep(candidate);
        }
    }
    shrinker.best
}

impl Edit {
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
            (Self::Name(index), Value::Object(members)) => {
                drop(members.replace_index(*index, "a".to_owned()))
            }
            (Self::Rename(old, new), Value::Object(members)) => {
                members.values_mut().for_each(|member| *member = tokens::renamed(member, old, new));
            }
            _ => {}
        }
        changed
    }
}

/// Halves of `0..length`, then quarters, and so on down to single ones.
fn stretches(length: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes = std::iter::successors((length > 0).then_some(length), |size| {
        (*size > 1).then(|| size.div_ceil(2))
    });
    sizes.flat_map(move |size| {
        (0..length).step_by(size).map(move |start| start..length.min(start + size))
    })
}

fn edits_of(whole: &Value) -> Vec<(Rc<Pointer>, Edit)> {
    let mut parts = vec![(Rc::new(Pointer::default()), whole)];
    let mut next = 0;
    while let Some((place, part)) = parts.get(next).cloned() {
        let within = |token| Rc::new(Pointer::of(place.tokens().iter().cloned().chain([token])));
        parts.extend(part.children().map(|(token, child)| (within(token.into_owned()), child)));
        next += 1;
    }
    let mut edits = Vec::new();
    for pass in [removals, cuts, simplifications] {
        for (place, part) in &parts {
            edits.extend(pass(part).into_iter().map(|edit| (Rc::clone(place), edit)));
        }
    }
    let mut words = indexmap::IndexSet::new();
    for member in whole.child_values() {
        tokens::each_text(member, &mut |text| {
            words.extend(tokens::split(text).filter(|it| Class::of(it) == Class::Word))
        });
    }
    if let Some(unused) = PLAIN_WORDS.into_iter().find(|plain| !words.contains(plain)) {
        edits.extend(
            words.iter().map(|word| (Rc::default(), Edit::Rename((*word).to_owned(), unused))),
        );
    }
    edits
}

/// The tokens of `text`, and where each starts, and where the last ends.
fn tokens_of(text: &str) -> (Vec<&str>, Vec<usize>) {
    let (all, mut starts) = (Vec::from_iter(tokens::split(text)), vec![0]);
    starts.extend(all.iter().scan(0, |end, token| {
        *end += token.len();
        Some(*end)
    }));
    (all, starts)
}

fn removals(part: &Value) -> Vec<Edit> {
    if let Value::String(text) = part {
        let (all, at) = tokens_of(text);
        return stretches(all.len())
            .map(|it| Edit::Replace(at[it.start]..at[it.end], ""))
            .collect();
    }
    let count = part.child_values().count();
    stretches(count).map(Edit::Remove).chain((0..count.min(3)).map(Edit::Hoist)).collect()
}

/// What follows the syntax of text: it keeps brackets in pairs.
fn cuts(part: &Value) -> Vec<Edit> {
    let Value::String(text) = part else { return Vec::new() };
    let ((all, at), mut edits) = (tokens_of(text), Vec::new());
    let count = all.len();
    let lengths = if count <= FEW_TOKENS { 2..count } else { 2..6 };
    for length in lengths.rev() {
        for start in (0..=count - length)
            .filter(|start| tokens::imbalance(&all[*start..start + length]) == 0)
        {
            edits.push(Edit::Replace(at[start]..at[start + length], ""));
        }
    }
    let groups = tokens::groups(&all);
    for Range { start, end } in groups.iter().cloned() {
        let named = start - usize::from(start > 0 && Class::of(all[start - 1]) == Class::Word);
        edits.push(Edit::Replace(at[start]..at[end], ""));
        edits.push(Edit::Cut(at[named]..at[start + 1], at[end - 1]..at[end]));
        for plain in ["a", "0"] {
            edits.extend(
                [start + 1..end - 1, named..end]
                    .map(|it| Edit::Replace(at[it.start]..at[it.end], plain)),
            );
        }
    }
    // A block between an opening and a closing tag.
    for (first, second) in
        groups.iter().flat_map(|first| groups.iter().map(move |second| (first, second)))
    {
        if count <= 2 * FEW_TOKENS && first.end <= second.start {
            edits.push(Edit::Cut(at[first.start]..at[first.end], at[second.start]..at[second.end]));
        }
    }
    edits
}

fn simplifications(part: &Value) -> Vec<Edit> {
    let mut edits =
        Vec::from_iter([Value::from(0_usize), "".into(), "a".into(), true.into()].map(Edit::Set));
    match part {
        Value::Number(number) => {
            let whole = number.as_integer().unwrap_or(number.as_f64() as i128);
            let smaller = [1, -1, whole]
                .into_iter()
                .chain((0..8).map(|halvings| whole - (whole >> (halvings + 1))));
            let rounder = [whole / 1_000_000, whole / 10];
            edits.extend(smaller.chain(rounder).map(|it| Edit::Set(Value::Number(it.into()))));
            edits.extend(Number::from_f64(0.5).map(|half| Edit::Set(Value::Number(half))));
        }
        Value::String(text) => {
            edits.push(Edit::Set(text.to_ascii_lowercase().into()));
            let (all, at) = tokens_of(text);
            for (token, start) in all.iter().zip(at) {
                let plain: &[&str] =
                    if Class::of(token) == Class::Digits { &["0", "1"] } else { &["a", " ", "é"] };
                edits.extend(
                    plain.iter().map(|plain| Edit::Replace(start..start + token.len(), plain)),
                );
                if Class::of(token) != Class::Mark {
                    let parts = stretches(token.len()).skip(1).take(32);
                    edits.extend(
                        parts.map(|it| Edit::Replace(start + it.start..start + it.end, "")),
                    );
                }
            }
        }
        Value::Object(members) if !members.contains_key("a") => {
            // A name that is one word is changed wherever it stands.
            let is_odd = |(_, name): &(usize, &String)| {
                tokens::split(name).any(|it| Class::of(it) != Class::Word)
            };
            edits.extend(
                members.keys().enumerate().filter(is_odd).map(|(index, _)| Edit::Name(index)),
            );
        }
        _ => {}
    }
    edits
}

#[test]
fn only_what_shows_it_is_left() {
    let value = r#"{"text": "{{#if user}}x {{upcase (trim user.é)}}{{/if}}", "data": {"user": [1, {"n": -70}], "z": 1}}"#;
    let shows = |value: &Value| {
        let text = value.get("text").and_then(Value::as_str).unwrap_or_default();
        let is_balanced = tokens::imbalance(&Vec::from_iter(tokens::split(text))) == 0;
        is_balanced && text.contains("{{") && text.contains('é') && value.to_string().contains('-')
    };
    assert_eq!(
        shrunk(value.parse().unwrap(), 9999, &shows).to_string(),
        r#"{"text":"{{é}}","data":-1}"#
    );
}
