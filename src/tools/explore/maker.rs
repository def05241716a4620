//! Which input of a kind to change next: mostly one that is accepted, or that got a rare sort of answer.

use std::collections::{HashMap, HashSet};

use conformkit_suite::Problem;
use conformkit_suite::files::quick_hash;

use super::dice::Dice;
use super::space::Space;
use super::values::Mutator;
use crate::{Answer, Value};

const PARENTS_PER_SORT: usize = 16;
const MAX_SORTS: usize = 2000;
/// A larger input is slow to answer, and is changed only if there is no other.
const SMALL_INPUT: usize = 2000;
/// After so many attempts that give nothing new and valid, the kind has no more inputs.
const MAX_ATTEMPTS: usize = 500;

/// An input, and the index of the seed that it goes back to.
#[derive(Clone)]
pub(super) struct Parent {
    pub seed: usize,
    pub input: Value,
}

#[derive(Default)]
struct Parents {
    seeds: Vec<Parent>,
    by_sort: Vec<Vec<Parent>>,
}

pub(super) struct Maker<'a> {
    space: &'a Space,
    mutator: Mutator<'a>,
    accepted: Parents,
    rejected: Parents,
    /// For each sort of answer, its index among those of its parents.
    sorts: HashMap<u64, usize>,
    /// The seeds whose offspring have hung or ended a process, which is slow, and how often.
    strikes: HashMap<usize, usize>,
    made: HashSet<u64>,
}

/// What is left of an output without its particulars.
fn outline(value: &Value, depth: usize) -> u64 {
    match value {
        Value::String(text) => {
            let class = |it: char| {
                if it.is_ascii_punctuation() {
                    u64::from(it) % 29
                } else {
                    29 + it.len_utf8() as u64
                }
            };
            text.chars().fold(0, |classes, it| classes | 1 << class(it))
        }
        Value::Number(number) => {
            quick_hash((number.is_integer(), number.as_f64() < 0.0, number.as_f64() == 0.0))
        }
        Value::Bool(flag) => quick_hash(flag),
        _ => {
            let children = value.children().take(if depth == 0 { 0 } else { 12 });
            let mut inside = Vec::from_iter(children.map(|(_, child)| outline(child, depth - 1)));
            let length = inside.len().min(3);
            inside.sort_unstable();
            inside.dedup();
            quick_hash((value.type_name(), length, inside))
        }
    }
}

/// The start of a message, without what it quotes or counts.
pub(super) fn gist(message: &str) -> String {
    let unquoted = message.lines().next().unwrap_or_default().split(['"', '\'', '`']).step_by(2);
    let words = unquoted
        .flat_map(|it| it.split(|it: char| !it.is_ascii_alphabetic()))
        .filter(|word| word.len() > 2);
    Vec::from_iter(words.take(8)).join(" ")
}

fn sort_of(answer: &Answer) -> u64 {
    match answer {
        Answer::Output(output) => outline(output, 3),
        Answer::Error(error) => {
            let text = |name| error.get(name).map(Value::to_text).unwrap_or_default();
            quick_hash((text("code"), gist(&text("message"))))
        }
        Answer::Unsupported(_) => 0,
    }
}

impl<'a> Maker<'a> {
    pub(super) fn new(space: &'a Space) -> Result<Self, Problem> {
        Ok(Self {
            space,
            mutator: Mutator::new(space)?,
            accepted: Parents::default(),
            rejected: Parents::default(),
            sorts: HashMap::new(),
            strikes: HashMap::new(),
            made: space.seeds.iter().map(|seed| quick_hash(seed.input.to_string())).collect(),
        })
    }

    /// Takes in an input on which the implementations agree, with the `answer` of one.
    pub(super) fn learn(&mut self, parent: Parent, answer: &Answer, is_seed: bool) {
        let is_accepted = matches!(answer, Answer::Output(_));
        let parents = if is_accepted { &mut self.accepted } else { &mut self.rejected };
        let is_small = || parent.input.to_string().len() <= SMALL_INPUT;
        let sort = quick_hash((is_accepted, sort_of(answer)));
        if !self.sorts.contains_key(&sort) && self.sorts.len() < MAX_SORTS && is_small() {
            self.sorts.insert(sort, parents.by_sort.len());
            parents.by_sort.push(Vec::new());
        }
        if is_seed && is_small() {
            parents.seeds.push(parent.clone());
        }
        if let Some(alike) = self.sorts.get(&sort).map(|index| &mut parents.by_sort[*index])
            && alike.len() < PARENTS_PER_SORT
            && is_small()
        {
            alike.push(parent);
        }
    }

    pub(super) fn strike(&mut self, seed: usize) {
        *self.strikes.entry(seed).or_default() += 1;
    }

    /// A valid input that has not been tried, unless there seems to be none.
    pub(super) fn next(&mut self, dice: &mut Dice) -> Option<Parent> {
        for _ in 0..MAX_ATTEMPTS {
            let parents = if dice.percent(85) && !self.accepted.by_sort.is_empty() {
                &self.accepted
            } else {
                &self.rejected
            };
            let sort =
                if dice.percent(50) { Some(&parents.seeds) } else { dice.pick(&parents.by_sort) };
            let parent =
                sort.and_then(|alike| dice.pick(alike)).or_else(|| dice.pick(&self.accepted.seeds));
            let any = dice.below(self.space.seeds.len());
            let (seed, old) =
                parent.map_or((any, &self.space.seeds[any].input), |it| (it.seed, &it.input));
            if self
                .strikes
                .get(&seed)
                .is_some_and(|strikes| dice.below(1 + strikes.min(&3) * 8) > 0)
            {
                continue;
            }
            let input = self.mutator.changed(old, dice);
            let text = input.to_string();
            let is_in_bounds =
                text.len() <= 4 * SMALL_INPUT || text.len() <= 2 * old.to_string().len();
            if is_in_bounds && self.made.insert(quick_hash(text)) && self.space.allows(seed, &input)
            {
                return Some(Parent { seed, input });
            }
        }
        None
    }
}
