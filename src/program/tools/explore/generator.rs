//! Generates the inputs of one kind: it picks an earlier input as the parent, and mutates it.
//!
//! The generator learns from the answers. Most effort goes to inputs that are accepted, to inputs
//! with rare features, and to inputs that got a rare shape of answer.

use std::rc::Rc;

use conformkit_suite::Problem;
use conformkit_suite::files::quick_hash;
use foldhash::{HashMap, HashSet};

use super::answer_shape::shape_of;
use super::features::{self, Feature};
use super::input_space::InputSpace;
use super::mutation::{Mutator, TextScope};
use super::random::Random;
use crate::{Answer, Map, Value};

const PARENTS_PER_BUCKET: usize = 8;
const MAX_BUCKETS: usize = 4000;
/// A larger input is slow to answer, so it becomes a parent only if there is no other.
const MAX_PARENT_BYTES: usize = 2000;
/// A larger input is sent only if it is at most twice as large as its seed.
const MAX_INPUT_BYTES: usize = 4 * MAX_PARENT_BYTES;

/// After this many attempts in a row that give nothing new and valid, the kind is exhausted.
const MAX_ATTEMPTS: usize = 500;
/// After this many such attempts, mutation is no longer kept from changing the syntax of text.
const MAX_CAUTIOUS_ATTEMPTS: usize = 50;

/// A feature is taken for a syntax error once this many inputs had it, and all were rejected.
const REJECTIONS_OF_A_SYNTAX_ERROR: usize = 3;
/// A feature counts as rare until this many inputs have had it.
const TRIES_OF_A_COMMON_FEATURE: usize = 12;

/// What a seed's rarity is multiplied by to give its weight, if the seed is accepted.
const ACCEPTED_SEED_WEIGHT: f64 = 4000.0;
/// The same, if the seed is rejected. Most mutations of a rejected input are rejected too.
const REJECTED_SEED_WEIGHT: f64 = 1000.0;
const MAX_SEED_RARITY: f64 = 2.0;
/// How much a literal feature adds to a seed's rarity, where any other feature adds 1.
const LITERAL_RARITY: f64 = 0.1;

/// An input that can be traced back to a seed.
pub(super) struct TracedInput {
    /// The index of the seed that the input is, or descends from.
    pub seed: usize,
    pub value: Value,
}

/// A new input, with its features.
pub(super) struct Generated {
    pub input: TracedInput,
    pub features: Vec<Feature>,
}

/// A seed that may become a parent.
struct SeedParent {
    input: Rc<TracedInput>,
    features: Vec<Feature>,
    is_accepted: bool,
}

/// What became of the inputs that had one feature.
#[derive(Clone, Copy, Default)]
struct FeatureHistory {
    tries: usize,
    was_ever_accepted: bool,
}

/// How much an input is worth trying, to go by its features. The best comes last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Promise {
    LikelySyntaxError,
    Ordinary,
    HasRareFeature,
}

/// How choosy the generator is about one input.
#[derive(Clone, Copy)]
struct Standard {
    min_promise: Promise,
    /// How many candidates may be discarded for too little promise, before any will do.
    max_discarded: usize,
}

/// Possible parents, grouped by a key. Every bucket is as likely to be picked as any other, so a
/// rare key gets as much effort as a common one.
#[derive(Default)]
struct Buckets(Map<u64, Vec<Rc<TracedInput>>>);

impl Buckets {
    fn has_room(&self, key: u64) -> bool {
        match self.0.get(&key) {
            Some(bucket) => bucket.len() < PARENTS_PER_BUCKET,
            None => self.0.len() < MAX_BUCKETS,
        }
    }

    fn add_if_room(&mut self, key: u64, parent: &Rc<TracedInput>) {
        if self.has_room(key) {
            self.0.entry(key).or_default().push(Rc::clone(parent));
        }
    }

    fn pick(&self, random: &mut Random) -> Option<&Rc<TracedInput>> {
        let (_, bucket) = self.0.get_index(random.below(self.0.len()))?;
        random.pick(bucket)
    }
}

/// The generator of one kind's inputs.
pub(super) struct Generator<'a> {
    space: &'a InputSpace,
    mutator: Mutator<'a>,
    /// The small seeds on which the implementations agree.
    seeds: Vec<SeedParent>,
    /// For each of `seeds`, the sum of its weight and the weights before it.
    cumulative_seed_weights: Vec<usize>,
    /// Generated inputs that were accepted, by a feature that no accepted input had before them.
    by_new_feature: Buckets,
    /// Accepted inputs, by the shape of their output.
    by_output_shape: Buckets,
    /// Rejected inputs, by the shape of their error.
    by_error_shape: Buckets,
    histories: HashMap<Feature, FeatureHistory>,
    /// For the index of a seed, how many of its descendants have made an implementation hang.
    hangs_by_seed: HashMap<usize, usize>,
    /// The hashes of the seeds and of all inputs so far, so that no input is tried twice.
    seen: HashSet<u64>,
}

impl<'a> Generator<'a> {
    pub(super) fn new(space: &'a InputSpace) -> Result<Self, Problem> {
        Ok(Self {
            space,
            mutator: Mutator::new(space)?,
            seeds: Vec::new(),
            cumulative_seed_weights: Vec::new(),
            by_new_feature: Buckets::default(),
            by_output_shape: Buckets::default(),
            by_error_shape: Buckets::default(),
            histories: HashMap::default(),
            hangs_by_seed: HashMap::default(),
            seen: space.seeds.iter().map(|seed| quick_hash(seed.input.to_string())).collect(),
        })
    }

    /// Learns from an `input` on which the implementations agree, and keeps it as a possible parent
    /// if it brought something new. `answer` is the answer of any one implementation.
    pub(super) fn learn(
        &mut self,
        input: TracedInput,
        features: &[Feature],
        answer: &Answer,
        is_seed: bool,
    ) {
        let is_accepted = matches!(answer, Answer::Output(_));
        let new_feature = self.update_histories(features, is_accepted);

        let shape = shape_of(answer);
        let by_shape =
            if is_accepted { &mut self.by_output_shape } else { &mut self.by_error_shape };
        let is_worth_keeping = is_seed || new_feature.is_some() || by_shape.has_room(shape);
        if !is_worth_keeping || input.value.to_string().len() > MAX_PARENT_BYTES {
            return;
        }

        let input = Rc::new(input);
        by_shape.add_if_room(shape, &input);
        if is_seed {
            self.seeds.push(SeedParent { input, features: features.to_vec(), is_accepted });
        } else if let Some(feature) = new_feature {
            self.by_new_feature.add_if_room(feature, &input);
        }
    }

    /// Counts one more try of each of `features`. Returns the first that is now accepted for the
    /// first time.
    fn update_histories(&mut self, features: &[Feature], is_accepted: bool) -> Option<Feature> {
        let mut first_new = None;
        for &feature in features.iter().filter(|feature| !features::is_literal(**feature)) {
            let history = self.histories.entry(feature).or_default();
            history.tries += 1;
            if is_accepted && !history.was_ever_accepted {
                history.was_ever_accepted = true;
                first_new.get_or_insert(feature);
            }
        }
        first_new
    }

    /// Notes that a descendant of the seed with this index made an implementation hang.
    pub(super) fn record_hang(&mut self, seed: usize) {
        *self.hangs_by_seed.entry(seed).or_default() += 1;
    }

    /// Decides how likely each seed is to be a parent. Call this once, after all seeds are learnt.
    ///
    /// A suite has many cases that are nearly alike. To keep those from taking all the effort, each
    /// feature has a fixed weight, which is divided among the seeds that have it.
    pub(super) fn weigh_seeds(&mut self) {
        // Accepted and rejected seeds are counted apart.
        let mut seeds_having = HashMap::<(Feature, bool), f64>::default();
        for seed in &self.seeds {
            for &feature in &seed.features {
                *seeds_having.entry((feature, seed.is_accepted)).or_default() += 1.0;
            }
        }

        let mut total = 0;
        for seed in &self.seeds {
            let mut rarity = 0.0;
            for &feature in &seed.features {
                let weight = if features::is_literal(feature) { LITERAL_RARITY } else { 1.0 };
                rarity += weight / seeds_having[&(feature, seed.is_accepted)];
            }
            let scale = if seed.is_accepted { ACCEPTED_SEED_WEIGHT } else { REJECTED_SEED_WEIGHT };
            total += 1 + (rarity.min(MAX_SEED_RARITY) * scale) as usize;
            self.cumulative_seed_weights.push(total);
        }
    }

    /// A valid input that has not been tried yet. `None` if there seem to be no more.
    pub(super) fn generate(&mut self, random: &mut Random) -> Option<Generated> {
        // Some inputs are taken as they come, as an implementation may wrongly accept a syntax error.
        let standard = random.weighted(&[
            (20, Standard { min_promise: Promise::LikelySyntaxError, max_discarded: 0 }),
            (50, Standard { min_promise: Promise::Ordinary, max_discarded: 2 }),
            (30, Standard { min_promise: Promise::HasRareFeature, max_discarded: 4 }),
        ]);
        let first_scope = random.weighted(&[(40, TextScope::Values), (60, TextScope::Anything)]);

        let mut discarded = 0;
        for attempt in 0..MAX_ATTEMPTS {
            let scope =
                if attempt < MAX_CAUTIOUS_ATTEMPTS { first_scope } else { TextScope::Anything };
            let Some(candidate) = self.mutate_a_parent(scope, random) else { continue };

            if discarded < standard.max_discarded
                && self.promise(&candidate.features) < standard.min_promise
            {
                discarded += 1;
            } else if self.admit(&candidate.input) {
                return Some(candidate);
            }
        }
        None
    }

    /// A mutation of some parent. `None` if the parent is passed over for having led to hangs.
    fn mutate_a_parent(&mut self, scope: TextScope, random: &mut Random) -> Option<Generated> {
        let parent = self.pick_parent(random);
        let fallback_seed = random.below(self.space.seeds.len());
        let (seed, original) = match &parent {
            Some(parent) => (parent.seed, &parent.value),
            None => (fallback_seed, &self.space.seeds[fallback_seed].input),
        };
        if self.is_passed_over(seed, random) {
            return None;
        }

        let value = self.mutator.mutate(original, scope, random);
        let features = features::of(&value);
        Some(Generated { input: TracedInput { seed, value }, features })
    }

    /// Picks an input from some bucket, or else a seed by its weight.
    fn pick_parent(&self, random: &mut Random) -> Option<Rc<TracedInput>> {
        let buckets = random.weighted(&[
            (8, Some(&self.by_new_feature)),
            (16, Some(&self.by_output_shape)),
            (4, Some(&self.by_error_shape)),
            (72, None),
        ]);
        let from_bucket = buckets.and_then(|buckets| buckets.pick(random));

        let totals = &self.cumulative_seed_weights;
        let drawn = random.below(totals.last().copied().unwrap_or(0));
        let seed = self.seeds.get(totals.partition_point(|total| *total <= drawn));
        from_bucket.or(seed.map(|seed| &seed.input)).cloned()
    }

    /// A hang is slow to establish. So the more hangs a seed has led to, the less often it is used.
    fn is_passed_over(&self, seed: usize, random: &mut Random) -> bool {
        let used_one_time_in = match self.hangs_by_seed.get(&seed) {
            None => return false,
            Some(1) => 9,
            Some(2) => 17,
            Some(_) => 25,
        };
        !random.one_in(used_one_time_in)
    }

    fn promise(&self, features: &[Feature]) -> Promise {
        let mut promise = Promise::Ordinary;
        for feature in features.iter().filter(|feature| !features::is_literal(**feature)) {
            let history = self.histories.get(feature).copied().unwrap_or_default();
            if !history.was_ever_accepted && history.tries >= REJECTIONS_OF_A_SYNTAX_ERROR {
                return Promise::LikelySyntaxError;
            }
            if history.tries < TRIES_OF_A_COMMON_FEATURE {
                promise = Promise::HasRareFeature;
            }
        }
        promise
    }

    /// Whether `input` is small enough, new and valid. From here on it counts as seen.
    fn admit(&mut self, input: &TracedInput) -> bool {
        let mut text = String::with_capacity(256);
        input.value.write_compact(&mut text);
        let is_small_enough = text.len() <= MAX_INPUT_BYTES
            || text.len() <= 2 * self.space.seeds[input.seed].input.to_string().len();

        is_small_enough
            && self.seen.insert(quick_hash(text))
            && self.space.allows(input.seed, &input.value)
    }
}
