//! Sorts disagreements by their likely cause, so that only one of each is shrunk and shown.

use conformkit_suite::files::quick_hash;

use super::panel::Answered;
use super::statistics::Statistics;
use super::traits::{self, Trait};

/// Disagreements that wait to be shrunk. More are only counted.
const MAX_WAITING: usize = 20_000;
/// Shrinking one is slow where it hangs, so no more causes of a hang are looked for.
const MAX_HANGING: usize = 2;

/// Why a disagreement is no finding.
#[derive(Clone, Debug, PartialEq)]
pub enum Excuse {
    /// A baseline lists the case with this id, which has the same cause.
    Known(String),
    /// The case with this id has the same cause, and the suite accepts each answer to it.
    Allowed(String),
    /// The answers are not the same when it is asked again.
    Unsteady,
}

pub(super) struct Disagreement {
    pub answered: Answered,
    pub excuse: Option<Excuse>,
    /// The id of the suite's case, if that is its input.
    pub case: Option<String>,
    traits: Vec<Trait>,
    split: u64,
    size: usize,
}

/// A shrunk disagreement, and the others that are put down to it.
pub(super) struct Cause {
    pub smallest: Disagreement,
    pub count: usize,
    telling: Vec<Trait>,
}

#[derive(Default)]
pub(super) struct Causes {
    /// Of all kinds together, as they often share a field and the code that reads it.
    statistics: Statistics,
    pub found: Vec<Cause>,
    waiting: Vec<Disagreement>,
    uncounted: usize,
}

impl Disagreement {
    pub(super) fn new(answered: Answered, excuse: Option<Excuse>, case: Option<String>) -> Self {
        let Answered { trial, split, .. } = &answered;
        let (traits, split) = (traits::of(&trial.input), quick_hash(split));
        Self { size: trial.input.to_string().len(), answered, excuse, case, traits, split }
    }

    fn has_hang(&self) -> bool {
        self.answered.split.as_ref().is_some_and(|split| split.has_hang())
    }
}

impl Cause {
    fn explains(&self, other: &Disagreement) -> bool {
        self.smallest.split == other.split
            && self.telling.iter().all(|it| other.traits.contains(it))
    }

    /// Takes `count` more inputs, of which `other` is one. What the suite says of it holds for all.
    fn take(&mut self, other: &Disagreement, count: usize) {
        self.count += count;
        let own = &mut self.smallest;
        if own.excuse.is_none() && own.case.is_none() && other.case.is_some() {
            (own.excuse, own.case) = (other.excuse.clone(), other.case.clone());
        }
    }
}

impl Causes {
    pub(super) fn add_agreement(&mut self, traits: &[Trait]) {
        self.statistics.add(traits, None);
    }

    pub(super) fn add(&mut self, new: Disagreement) {
        self.statistics.add(&new.traits, Some(new.split));
        match self.found.iter_mut().find(|cause| cause.explains(&new)) {
            Some(cause) => cause.take(&new, 1),
            None if self.waiting.len() < MAX_WAITING => self.waiting.push(new),
            None => self.uncounted += 1,
        }
    }

    /// How many disagreements are neither shrunk nor put down to a cause.
    pub(super) fn unexplained(&self) -> usize {
        self.waiting.iter().filter(|it| it.excuse.is_none()).count() + self.uncounted
    }

    /// Up to `count` to shrink next: the suite's own cases first, and then small inputs with splits that have few causes.
    pub(super) fn next(&mut self, count: usize) -> Vec<Disagreement> {
        let causes_of =
            |split: u64| self.found.iter().filter(|cause| cause.smallest.split == split).count();
        self.waiting.sort_by_cached_key(|it| {
            (it.excuse.is_none(), it.case.is_none(), causes_of(it.split), it.size)
        });
        let mut hanging = self.found.iter().filter(|cause| cause.smallest.has_hang()).count();
        let mut taken = Vec::<u64>::new();
        let is_next = |it: &mut Disagreement| {
            // The first of a split may well explain the others.
            let alike = taken.iter().filter(|split| **split == it.split).count();
            let is_next = taken.len() < count
                && alike <= causes_of(it.split)
                && !(it.has_hang() && hanging >= MAX_HANGING);
            if is_next {
                taken.push(it.split);
                hanging += usize::from(it.has_hang());
            }
            is_next
        };
        self.waiting.extract_if(.., is_next).collect()
    }

    /// Takes in shrunk disagreements, and puts down to them what they explain.
    pub(super) fn add_shrunk(&mut self, shrunk: Vec<Disagreement>) {
        let first = self.found.len();
        for smallest in shrunk {
            let telling = self.telling(&smallest);
            self.found.push(Cause { smallest, count: 1, telling });
        }
        self.explain_waiting(first);
    }

    fn telling(&self, shrunk: &Disagreement) -> Vec<Trait> {
        self.statistics.telling(&shrunk.traits, shrunk.split)
    }

    fn explain_waiting(&mut self, first_cause: usize) {
        self.waiting.retain(|waiting| {
            let cause = self.found[first_cause..].iter_mut().find(|cause| cause.explains(waiting));
            cause.map(|cause| cause.take(waiting, 1)).is_none()
        });
    }

    /// Weighs the traits of each cause again, with what has been tried since.
    pub(super) fn reconsider(&mut self) {
        let telling = Vec::from_iter(self.found.iter().map(|cause| self.telling(&cause.smallest)));
        self.found.iter_mut().zip(telling).for_each(|(cause, telling)| cause.telling = telling);
        self.explain_waiting(0);
    }

    /// One cause for those that explain each other, with the most common first.
    pub(super) fn merged(mut self) -> Vec<Cause> {
        let is_unsteady = |cause: &Cause| cause.smallest.excuse == Some(Excuse::Unsteady);
        self.found.sort_by_key(|cause| {
            (cause.smallest.excuse.is_none() || is_unsteady(cause), cause.smallest.size)
        });
        let mut merged = Vec::<Cause>::new();
        for cause in self.found {
            // What is set apart must not take along a finding that only explains it.
            let is_alike = |kept: &&mut Cause| {
                let is_mutual = kept.smallest.excuse.is_none() && cause.explains(&kept.smallest);
                is_unsteady(kept) == is_unsteady(&cause)
                    && (kept.explains(&cause.smallest) || is_mutual)
            };
            match merged.iter_mut().find(is_alike) {
                Some(kept) => kept.take(&cause.smallest, cause.count),
                None => merged.push(cause),
            }
        }
        merged.sort_by_key(|cause| std::cmp::Reverse(cause.count));
        merged
    }
}
