//! All the implementations, asked together.

use std::collections::VecDeque;
use std::thread::Scope;

use conformkit_suite::Problem;
use conformkit_suite::cases::Case;

use super::space::Space;
use super::split::{Outcome, Split};
use crate::Value;
use crate::drivers::adapters::{Adapter, Pool};
use crate::judge::one_reply;

/// An input, with the indexes of its kind and of the seed that it goes back to.
#[derive(Clone)]
pub(super) struct Trial {
    pub space: usize,
    pub seed: usize,
    pub input: Value,
}

#[derive(Clone)]
pub(super) struct Answered {
    pub trial: Trial,
    /// One for each implementation.
    pub outcomes: Vec<Outcome>,
    pub split: Option<Split>,
}

pub(super) struct Panel<'a> {
    spaces: &'a [Space],
    adapters: &'a [Adapter],
    pools: Vec<Pool<'a>>,
    /// Each with the indexes of its kind and its seed.
    unanswered: VecDeque<(usize, usize, Case)>,
}

impl<'a> Panel<'a> {
    /// With `workers` new processes, which the adapters share. Each has at least one, and a slow one gets as many of its own.
    pub(super) fn start(
        scope: &'a Scope<'a, '_>,
        spaces: &'a [Space],
        adapters: &'a [Adapter],
        workers: usize,
    ) -> Self {
        let some_seeds = spaces
            .iter()
            .flat_map(|space| space.seeds.iter().step_by(space.seeds.len().div_ceil(16)));
        let probes = Vec::from_iter(some_seeds.map(|seed| seed.with_input(seed.input.clone())));
        let share = workers.div_ceil(adapters.len());
        let pools =
            adapters.iter().map(|it| Pool::start(scope, it, share..=workers, &probes)).collect();
        Self { spaces, adapters, pools, unanswered: VecDeque::new() }
    }

    /// Lets the adapters load while other work goes on.
    pub(super) fn wake(&self) {
        self.pools.iter().for_each(Pool::wake);
    }

    /// Never waits, so more can be made while these are answered.
    pub(super) fn send(&mut self, trials: Vec<Trial>) {
        let (first, spaces) = (self.unanswered.len(), self.spaces);
        self.unanswered.extend(trials.into_iter().map(|Trial { space, seed, input }| {
            (space, seed, spaces[space].seeds[seed].with_input(input))
        }));
        for pool in &mut self.pools {
            pool.send(self.unanswered.range(first..).map(|(.., case)| case));
        }
    }

    /// The answers to the oldest trial, if any has none yet.
    pub(super) fn receive(&mut self) -> Result<Option<Answered>, Problem> {
        let Some((space, seed, case)) = self.unanswered.pop_front() else { return Ok(None) };
        let mut outcomes = Vec::with_capacity(self.pools.len());
        for (pool, adapter) in self.pools.iter_mut().zip(self.adapters) {
            outcomes.push(one_reply(
                &case,
                pool.receive().map_err(|problem| problem.within(adapter.name()))?,
            ));
        }
        let split = Split::of(&self.spaces[space], seed, &outcomes, self.adapters);
        let trial = Trial { space, seed, input: self.spaces[space].seeds[seed].input_of(case) };
        Ok(Some(Answered { trial, outcomes, split }))
    }

    pub(super) fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    /// Sends `trials`, and waits for them. No others may be unanswered.
    pub(super) fn ask(&mut self, trials: Vec<Trial>) -> Result<Vec<Answered>, Problem> {
        self.send(trials);
        std::iter::from_fn(|| self.receive().transpose()).collect()
    }
}
