//! Pairs the items of two lists one to one, so that as many as possible have a partner.

use std::collections::{HashMap, VecDeque};

use conformkit_suite::files::quick_hash;

use super::matching::{Candidates, Reading};
use crate::Value;

/// For each wanted item the position of its partner, and likewise for each given one.
pub(super) struct Pairing {
    pub of_wanted: Vec<Option<usize>>,
    pub of_given: Vec<Option<usize>>,
}

impl Pairing {
    /// Pairs items that are equal and that fit. Where only equal items fit, no pairing is larger.
    pub(super) fn of_equals(
        want: &[Value],
        got: &[Value],
        reading: Reading,
        fits: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut pairing =
            Self { of_wanted: vec![None; want.len()], of_given: vec![None; got.len()] };
        // Those that are spelled alike come first, so that few are tried in vain if spelling counts.
        let hashes: [&dyn Fn(&Value) -> u64; 2] =
            [&|item| quick_hash(item.to_string()), &|item| reading.hash(item)];
        for hash in hashes {
            let mut free: HashMap<u64, Vec<usize>> = HashMap::new();
            for given in (0..got.len()).rev().filter(|given| pairing.of_given[*given].is_none()) {
                free.entry(hash(&got[given])).or_default().push(given);
            }
            for (wanted, item) in want.iter().enumerate() {
                if pairing.of_wanted[wanted].is_none()
                    && let Some(equal) = free.get_mut(&hash(item))
                    && let Some(at) = equal.iter().rposition(|given| fits(wanted, *given))
                {
                    pairing.join(wanted, equal.remove(at));
                }
            }
        }
        pairing
    }

    fn join(&mut self, wanted: usize, given: usize) {
        (self.of_wanted[wanted], self.of_given[given]) = (Some(given), Some(wanted));
    }

    /// Finds a partner for each wanted item that can have one, if need be by moving others on to
    /// partners that fit them too.
    pub(super) fn enlarge(
        &mut self,
        candidates: &Candidates<'_>,
        fits: impl Fn(usize, usize) -> bool,
    ) {
        for wanted in 0..self.of_wanted.len() {
            if self.of_wanted[wanted].is_none() {
                candidates.any_for_wanted(wanted, |given| {
                    let is_partner = self.of_given[given].is_none() && fits(wanted, given);
                    if is_partner {
                        self.join(wanted, given);
                    }
                    is_partner
                });
            }
        }
        // For each given item that has been reached, the wanted one that it was reached from. What
        // a search has reached in vain is of no use to the next.
        let mut reached_from: HashMap<usize, usize> = HashMap::new();
        for start in 0..self.of_wanted.len() {
            let mut pending = VecDeque::from_iter(self.of_wanted[start].is_none().then_some(start));
            let mut free = None;
            while let Some(wanted) = pending.pop_front().filter(|_| free.is_none()) {
                candidates.any_for_wanted(wanted, |given| {
                    if reached_from.contains_key(&given) || !fits(wanted, given) {
                        return false;
                    }
                    reached_from.insert(given, wanted);
                    pending.extend(self.of_given[given]);
                    free = self.of_given[given].is_none().then_some(given);
                    free.is_some()
                });
            }
            if free.is_some() {
                while let Some(given) = free {
                    let wanted = reached_from[&given];
                    free = self.of_wanted[wanted];
                    self.join(wanted, given);
                }
                reached_from = HashMap::new();
            }
        }
    }
}
