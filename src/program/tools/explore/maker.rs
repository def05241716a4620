//! Which input of a kind to try next. Effort goes to what is accepted, to what is rare, and to what got a
//! rare sort of answer.

use std::rc::Rc;

use conformkit_suite::Problem;
use conformkit_suite::files::quick_hash;
use foldhash::{HashMap, HashSet};

use super::dice::Dice;
use super::space::Space;
use super::texts::Reach;
use super::traits::{self, Trait};
use super::values::Mutator;
use crate::{Answer, Map, Value};

const PARENTS_PER_SHELF: usize = 8;
const MAX_SHELVES: usize = 4000;
/// A larger input is slow to answer, and is changed only if there is no other.
const SMALL_INPUT: usize = 2000;
/// After so many attempts that give nothing new and valid, the kind has no more inputs.
const MAX_ATTEMPTS: usize = 500;
/// A trait is taken for a syntax error once so many inputs with it were rejected, and none accepted.
const ENOUGH_REJECTIONS: usize = 3;
/// A trait is worth another try until it has had so many.
const SELDOM: usize = 12;

/// An input, and the index of the seed that it goes back to.
pub(super) struct Parent {
    pub seed: usize,
    pub input: Value,
}

/// What became of the inputs that have one trait.
#[derive(Clone, Copy, Default)]
struct Record {
    tries: usize,
    was_accepted: bool,
}

/// Parents by something that they have in common. Each shelf is as likely as any other, so what is rare gets its share.
#[derive(Default)]
struct Shelves(Map<u64, Vec<Rc<Parent>>>);

impl Shelves {
    fn has_room(&self, label: u64) -> bool {
        self.0
            .get(&label)
            .map_or(self.0.len() < MAX_SHELVES, |shelf| shelf.len() < PARENTS_PER_SHELF)
    }

    fn add(&mut self, label: u64, parent: &Rc<Parent>) {
        self.0.entry(label).or_default().push(Rc::clone(parent));
    }

    fn pick(&self, dice: &mut Dice) -> Option<&Rc<Parent>> {
        let (_, shelf) = self.0.get_index(dice.below(self.0.len()))?;
        dice.pick(shelf)
    }
}

pub(super) struct Maker<'a> {
    space: &'a Space,
    mutator: Mutator<'a>,
    /// The seeds, each with its traits and whether it is accepted.
    seeds: Vec<(Rc<Parent>, Vec<Trait>, bool)>,
    /// For each seed, its weight and those of all before it.
    seed_weights: Vec<usize>,
    /// Made-up inputs that were accepted, by the traits that no accepted input had before.
    novelties: Shelves,
    by_output: Shelves,
    by_error: Shelves,
    records: HashMap<Trait, Record>,
    /// The seeds whose offspring have hung, which is slow, and how often.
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
            let children = value.child_values().take(if depth == 0 { 0 } else { 12 });
            let mut inside = Vec::from_iter(children.map(|child| outline(child, depth - 1)));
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
            seeds: Vec::new(),
            seed_weights: Vec::new(),
            novelties: Shelves::default(),
            by_output: Shelves::default(),
            by_error: Shelves::default(),
            records: HashMap::default(),
            strikes: HashMap::default(),
            made: space.seeds.iter().map(|seed| quick_hash(seed.input.to_string())).collect(),
        })
    }

    /// Takes in an input on which the implementations agree, with its `traits` and the `answer` of one.
    pub(super) fn learn(
        &mut self,
        parent: Parent,
        traits: &[Trait],
        answer: &Answer,
        is_seed: bool,
    ) {
        let (is_accepted, sort) = (matches!(answer, Answer::Output(_)), sort_of(answer));
        let mut new_traits = Vec::new();
        for found in traits.iter().filter(|it| !traits::is_particular(**it)) {
            let record = self.records.entry(*found).or_default();
            new_traits.extend((is_accepted && !record.was_accepted).then_some(*found));
            *record = Record {
                tries: record.tries + 1,
                was_accepted: record.was_accepted || is_accepted,
            };
        }
        let by_answer = if is_accepted { &mut self.by_output } else { &mut self.by_error };
        let is_wanted = by_answer.has_room(sort) || is_seed || !new_traits.is_empty();
        if !is_wanted || parent.input.to_string().len() > SMALL_INPUT {
            return;
        }
        let parent = Rc::new(parent);
        if by_answer.has_room(sort) {
            by_answer.add(sort, &parent);
        }
        if is_seed {
            self.seeds.push((parent, traits.to_vec(), is_accepted));
        } else if let Some(first) = new_traits.first().filter(|it| self.novelties.has_room(**it)) {
            self.novelties.add(*first, &parent);
        }
    }

    pub(super) fn strike(&mut self, seed: usize) {
        *self.strikes.entry(seed).or_default() += 1;
    }

    /// Call it once the seeds are learnt. A suite has many cases that are nearly alike, and those share their weight.
    pub(super) fn weigh_seeds(&mut self) {
        let mut counts = HashMap::<(Trait, bool), f64>::default();
        for (_, traits, is_accepted) in &self.seeds {
            traits
                .iter()
                .for_each(|found| *counts.entry((*found, *is_accepted)).or_default() += 1.0);
        }
        let mut total = 0;
        for (_, traits, is_accepted) in &self.seeds {
            let share = |found: &Trait| if traits::is_particular(*found) { 0.1 } else { 1.0 } / counts[&(*found, *is_accepted)];
            let rarity = traits.iter().map(share).sum::<f64>().min(2.0);
            total += 1 + (rarity * if *is_accepted { 4000.0 } else { 1000.0 }) as usize;
            self.seed_weights.push(total);
        }
    }

    fn parent(&self, dice: &mut Dice) -> Option<Rc<Parent>> {
        let shelves = [&self.novelties, &self.by_output, &self.by_error];
        let shelved =
            shelves.get(dice.weighted([8, 16, 4, 72].into_iter())).and_then(|it| it.pick(dice));
        let drawn = dice.below(self.seed_weights.last().copied().unwrap_or(0));
        let seed = self.seeds.get(self.seed_weights.partition_point(|total| *total <= drawn));
        shelved.or(seed.map(|(seed, ..)| seed)).cloned()
    }

    /// The higher, the more worth a try is an input with these traits: one that has been tried seldom
    /// counts, and one that seems to be a syntax error counts against it.
    fn promise(&self, traits: &[Trait]) -> usize {
        let general = traits.iter().filter(|it| !traits::is_particular(**it));
        let records = general.map(|found| self.records.get(found).copied().unwrap_or_default());
        let is_doomed = records.clone().any(|it| !it.was_accepted && it.tries >= ENOUGH_REJECTIONS);
        if is_doomed {
            0
        } else {
            1 + records.map(|it| SELDOM.saturating_sub(it.tries)).max().unwrap_or(0)
        }
    }

    fn candidate(&mut self, reach: Reach, dice: &mut Dice) -> Option<(Parent, Vec<Trait>)> {
        let (parent, any) = (self.parent(dice), dice.below(self.space.seeds.len()));
        let (seed, old) =
            parent.as_ref().map_or((any, &self.space.seeds[any].input), |it| (it.seed, &it.input));
        if self.strikes.get(&seed).is_some_and(|strikes| dice.below(1 + strikes.min(&3) * 8) > 0) {
            return None;
        }
        let input = self.mutator.changed(old, reach, dice);
        let traits = traits::of(&input);
        Some((Parent { seed, input }, traits))
    }

    /// A valid input that has not been tried, and its traits, unless there seems to be none.
    pub(super) fn next(&mut self, dice: &mut Dice) -> Option<(Parent, Vec<Trait>)> {
        // Some are taken as they come, as an implementation may wrongly accept a syntax error.
        let (mut patience, enough) =
            [(0, 0), (2, 1), (4, 2)][dice.weighted([20, 50, 30].into_iter())];
        let reach = if dice.percent(40) { Reach::Values } else { Reach::Anything };
        for attempt in 0..MAX_ATTEMPTS {
            let Some((made, traits)) = self
                .candidate(if attempt < MAX_ATTEMPTS / 10 { reach } else { Reach::Anything }, dice)
            else {
                continue;
            };
            if patience > 0 && self.promise(&traits) < enough {
                patience -= 1;
                continue;
            }
            let mut text = String::with_capacity(256);
            made.input.write_compact(&mut text);
            let is_in_bounds = text.len() <= 4 * SMALL_INPUT
                || text.len() <= 2 * self.space.seeds[made.seed].input.to_string().len();
            if is_in_bounds
                && self.made.insert(quick_hash(text))
                && self.space.allows(made.seed, &made.input)
            {
                return Some((made, traits));
            }
        }
        None
    }
}
