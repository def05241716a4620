//! Pairs the items of two lists one to one, so that as many as possible have a partner.
//!
//! This is a maximum matching in a bipartite graph. Items are named by their positions, and
//! `fits(wanted, given)` says whether two items may be partners.

use std::collections::{HashMap, VecDeque};

use conformkit_suite::files::quick_hash;

use super::candidates::{Candidates, ItemRule};
use crate::Value;

/// Which items of two lists are partners.
pub(super) struct Pairing {
    /// For each wanted item, the position of its partner among the given items.
    pub of_wanted: Vec<Option<usize>>,
    /// For each given item, the position of its partner among the wanted items.
    pub of_given: Vec<Option<usize>>,
}

impl Pairing {
    /// Pairs items that are equal and that fit. If only equal items can fit, no pairing is larger.
    pub(super) fn of_equal_items(
        want: &[Value],
        got: &[Value],
        rule: ItemRule,
        fits: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut pairing =
            Self { of_wanted: vec![None; want.len()], of_given: vec![None; got.len()] };

        // Items with the same spelling go first. If a check tells 1 from 1.0, few pairs are then
        // tried in vain.
        pairing.pair_by_hash(want, got, |item| quick_hash(item.to_string()), &fits);
        pairing.pair_by_hash(want, got, |item| rule.hash(item), &fits);
        pairing
    }

    /// Gives each unpaired wanted item the first unpaired given item that has its `hash` and fits.
    fn pair_by_hash(
        &mut self,
        want: &[Value],
        got: &[Value],
        hash: impl Fn(&Value) -> u64,
        fits: impl Fn(usize, usize) -> bool,
    ) {
        // Each list is in reverse order, so that its earliest item can be removed cheaply.
        let mut unpaired: HashMap<u64, Vec<usize>> = HashMap::new();
        for (given, item) in got.iter().enumerate().rev() {
            if self.of_given[given].is_none() {
                unpaired.entry(hash(item)).or_default().push(given);
            }
        }

        for (wanted, item) in want.iter().enumerate() {
            if self.of_wanted[wanted].is_none()
                && let Some(alike) = unpaired.get_mut(&hash(item))
                && let Some(index) = alike.iter().rposition(|given| fits(wanted, *given))
            {
                self.pair(wanted, alike.remove(index));
            }
        }
    }

    fn pair(&mut self, wanted: usize, given: usize) {
        self.of_wanted[wanted] = Some(given);
        self.of_given[given] = Some(wanted);
    }

    /// Finds a partner for as many wanted items as possible. If need be, items that are already
    /// paired move on to other partners that fit them too.
    pub(super) fn maximise(
        &mut self,
        candidates: &Candidates<'_>,
        fits: impl Fn(usize, usize) -> bool,
    ) {
        // Most items find a free partner directly, which is much cheaper than a search.
        for wanted in 0..self.of_wanted.len() {
            if self.of_wanted[wanted].is_none() {
                self.take_free_partner(wanted, candidates, &fits);
            }
        }

        // A given item that a failed search has reached cannot help the next search either. So
        // this map is emptied only when the pairing changes.
        let mut reached_from = HashMap::new();
        for wanted in 0..self.of_wanted.len() {
            if self.of_wanted[wanted].is_none()
                && let Some(free) = self.search(wanted, candidates, &fits, &mut reached_from)
            {
                self.shift_partners(free, &reached_from);
                reached_from = HashMap::new();
            }
        }
    }

    /// Pairs `wanted` with an unpaired given item that fits, if there is one.
    fn take_free_partner(
        &mut self,
        wanted: usize,
        candidates: &Candidates<'_>,
        fits: impl Fn(usize, usize) -> bool,
    ) {
        candidates.any_for_wanted(wanted, |given| {
            let is_available = self.of_given[given].is_none() && fits(wanted, given);
            if is_available {
                self.pair(wanted, given);
            }
            is_available
        });
    }

    /// Searches breadth first for an augmenting path: a chain in which `start` takes the partner of
    /// a wanted item, which takes that of another, and so on, until one takes a free given item.
    ///
    /// Returns that free item. `reached_from` gets, for each given item that the search reached, the
    /// wanted item that would take it.
    fn search(
        &self,
        start: usize,
        candidates: &Candidates<'_>,
        fits: impl Fn(usize, usize) -> bool,
        reached_from: &mut HashMap<usize, usize>,
    ) -> Option<usize> {
        let mut queue = VecDeque::from([start]);
        let mut free = None;
        while free.is_none() {
            let wanted = queue.pop_front()?;
            candidates.any_for_wanted(wanted, |given| {
                if reached_from.contains_key(&given) || !fits(wanted, given) {
                    return false;
                }
                reached_from.insert(given, wanted);
                match self.of_given[given] {
                    Some(partner) => queue.push_back(partner),
                    None => free = Some(given),
                }
                free.is_some()
            });
        }
        free
    }

    /// Walks back along the chain that ends at `free`, and gives each wanted item its new partner.
    fn shift_partners(&mut self, free: usize, reached_from: &HashMap<usize, usize>) {
        let mut released = Some(free);
        while let Some(given) = released {
            let wanted = reached_from[&given];
            released = self.of_wanted[wanted];
            self.pair(wanted, given);
        }
    }
}
