//! Sorts disagreements by their likely cause, so that only one of each is shrunk and shown.

use conformkit_suite::files::quick_hash;

use super::panel::{Answered, Trial};
use super::statistics::Statistics;
use super::traits::{self, Trait};

/// Disagreements that wait to be shrunk. With so many, more would show nothing new.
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
    /// A hash of its split, less the manner.
    split: u64,
    size: usize,
}

/// A shrunk disagreement, and the others that are put down to it.
pub(super) struct Cause {
    pub smallest: Disagreement,
    pub count: usize,
    /// It is not if the search ended first.
    pub is_shrunk: bool,
    telling: Vec<Trait>,
}

#[derive(Default)]
pub(super) struct Causes {
    /// Of all kinds together, as they often share a field and the code that reads it.
    statistics: Statistics,
    pub found: Vec<Cause>,
    unsteady: Vec<Cause>,
    waiting: Vec<Disagreement>,
    /// Those that have been asked only once.
    unrepeated: Vec<Disagreement>,
}

impl Disagreement {
    pub(super) fn new(answered: Answered, excuse: Option<Excuse>, case: Option<String>) -> Self {
        let Answered { trial, split, .. } = &answered;
        let (traits, split) = (
            traits::of(&trial.input),
            quick_hash(split.as_ref().map(|it| (&it.sides, it.is_about_order))),
        );
        Self { size: trial.input.to_string().len(), answered, excuse, case, traits, split }
    }

    fn has_hang(&self) -> bool {
        self.answered.split.as_ref().is_some_and(|split| split.has_hang())
    }
}

impl Cause {
    /// To set an input apart may hide a bug, so that takes more than to list it with a finding.
    fn explains(&self, other: &Disagreement) -> bool {
        let (own, is_a_failing_case) =
            (&self.smallest, other.case.is_some() && other.excuse.is_none());
        let may_take = match own.excuse {
            None => true,
            Some(_) => own.answered.split == other.answered.split && !is_a_failing_case,
        };
        may_take
            && own.split == other.split
            && self.telling.iter().all(|it| other.traits.contains(it))
    }

    fn is_to_be_confirmed(&self) -> bool {
        self.smallest.excuse.is_none() && !self.smallest.has_hang()
    }

    /// Takes `count` more inputs, of which `other` is one.
    fn take(&mut self, other: &Disagreement, count: usize) {
        self.count += count;
        if self.smallest.case.is_none() && other.excuse.is_none() {
            self.smallest.case.clone_from(&other.case);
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
            None if self.waiting.len() + self.unrepeated.len() < MAX_WAITING => {
                self.unrepeated.push(new)
            }
            None => {}
        }
    }

    /// What is to be asked again before it is worth shrinking, the last first. A hang has been asked twice already.
    pub(super) fn due_for_repeat(&mut self) -> Vec<Trial> {
        self.waiting
            .extend(self.unrepeated.extract_if(.., |it| it.has_hang() || it.excuse.is_some()));
        self.unrepeated.iter().rev().map(|it| it.answered.trial.clone()).collect()
    }

    /// Takes in the answers to those.
    pub(super) fn repeated(
        &mut self,
        again: &[Answered],
        is_steady: impl Fn(&Answered, &Answered) -> bool,
    ) {
        for (first, again) in std::mem::take(&mut self.unrepeated).into_iter().rev().zip(again) {
            if is_steady(&first.answered, again) {
                self.waiting.push(first);
            } else {
                self.add_unsteady(first, 1);
            }
        }
    }

    /// The inputs of the findings. A hang has been asked of a new process already.
    pub(super) fn to_confirm(&self) -> Vec<Trial> {
        let due = self.found.iter().filter(|cause| cause.is_to_be_confirmed());
        due.map(|cause| cause.smallest.answered.trial.clone()).collect()
    }

    /// Takes in the answers to those.
    pub(super) fn confirmed(
        &mut self,
        again: &[Answered],
        is_steady: impl Fn(&Answered, &Answered) -> bool,
    ) {
        let mut again = again.iter();
        let is_unsteady = |cause: &mut Cause| {
            cause.is_to_be_confirmed()
                && again.next().is_some_and(|again| !is_steady(&cause.smallest.answered, again))
        };
        for cause in Vec::from_iter(self.found.extract_if(.., is_unsteady)) {
            self.add_unsteady(cause.smallest, cause.count);
        }
    }

    /// These have no cause that could be told, so each split is listed once.
    fn add_unsteady(&mut self, new: Disagreement, count: usize) {
        match self.unsteady.iter_mut().find(|cause| cause.smallest.split == new.split) {
            Some(cause) => cause.count += count,
            None => self.unsteady.push(Cause {
                smallest: Disagreement { excuse: Some(Excuse::Unsteady), ..new },
                count,
                is_shrunk: false,
                telling: Vec::new(),
            }),
        }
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

    /// Takes back what [`Self::next`] gave, as it could not be shrunk.
    pub(super) fn put_back(&mut self, unshrunk: Vec<Disagreement>) {
        self.waiting.extend(unshrunk);
    }

    /// Takes in shrunk disagreements, and puts down to them what they explain.
    pub(super) fn add_shrunk(&mut self, shrunk: Vec<Disagreement>) {
        let first = self.found.len();
        for smallest in shrunk {
            if smallest.excuse == Some(Excuse::Unsteady) {
                self.add_unsteady(smallest, 1);
                continue;
            }
            let telling = self.telling(&smallest);
            self.found.push(Cause { smallest, count: 1, is_shrunk: true, telling });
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
        self.found.sort_by_key(|cause| (cause.smallest.excuse.is_none(), cause.smallest.size));
        let mut merged = Vec::<Cause>::new();
        for cause in self.found {
            // What is set apart must not take along a finding that only explains it.
            let is_alike = |kept: &&mut Cause| {
                let is_mutual = kept.smallest.excuse.is_none() && cause.explains(&kept.smallest);
                kept.explains(&cause.smallest) || is_mutual
            };
            match merged.iter_mut().find(is_alike) {
                Some(kept) => kept.take(&cause.smallest, cause.count),
                None => merged.push(cause),
            }
        }
        // Of those that were not shrunk, the smallest of each split stands for the others.
        let first_unshrunk = merged.len();
        self.waiting.append(&mut self.unrepeated);
        self.waiting.sort_by_key(|it| it.size);
        for smallest in self.waiting {
            let is_alike = |kept: &&mut Cause| {
                kept.smallest.split == smallest.split
                    && kept.smallest.excuse.is_some() == smallest.excuse.is_some()
            };
            match merged[first_unshrunk..].iter_mut().find(is_alike) {
                Some(kept) => kept.count += 1,
                None => {
                    merged.push(Cause { smallest, count: 1, is_shrunk: false, telling: Vec::new() })
                }
            }
        }
        merged.append(&mut self.unsteady);
        merged.sort_by_key(|cause| (!cause.is_shrunk, std::cmp::Reverse(cause.count)));
        merged
    }
}
