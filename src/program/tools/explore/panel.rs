//! All the implementations, asked together.

use std::collections::VecDeque;
use std::thread::Scope;
use std::time::{Duration, Instant};

use conformkit_suite::Problem;
use conformkit_suite::cases::Case;

use super::space::Space;
use super::split::{Outcome, Split};
use crate::Value;
use crate::program::adapters::{Adapter, Pool};
use conformkit_harness::judge::one_reply;

/// Each further process has to load and warm up, which pays only if the adapters are waited for this share of the time.
const MOSTLY: f64 = 0.75;
/// In less time than this, the waiting may be only for their start.
const TIME_TO_TELL: Duration = Duration::from_secs(1);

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
    /// How many processes each adapter may have, and how many it is to use.
    workers: usize,
    in_use: usize,
    started: Instant,
    waited: Duration,
    answered: usize,
    /// Each with the indexes of its kind and its seed.
    unanswered: VecDeque<(usize, usize, Case)>,
}

impl<'a> Panel<'a> {
    /// With `workers` new processes, which the adapters share until they prove slow. Then each gets as many.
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
        Self {
            spaces,
            adapters,
            pools: adapters.iter().map(|it| Pool::start(scope, it, workers, &probes)).collect(),
            workers,
            in_use: workers.div_ceil(adapters.len()),
            started: Instant::now(),
            waited: Duration::ZERO,
            answered: 0,
            unanswered: VecDeque::new(),
        }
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
        if self.waited > self.started.elapsed().max(TIME_TO_TELL).mul_f64(MOSTLY) {
            self.in_use = self.workers;
        }
        for pool in &mut self.pools {
            pool.send(self.unanswered.range(first..).map(|(.., case)| case), self.in_use);
        }
    }

    /// The answers to the oldest trial, if any has none yet.
    pub(super) fn receive(&mut self) -> Result<Option<Answered>, Problem> {
        let Some((space, seed, case)) = self.unanswered.pop_front() else { return Ok(None) };
        let (since, mut outcomes) = (Instant::now(), Vec::with_capacity(self.pools.len()));
        for (pool, adapter) in self.pools.iter_mut().zip(self.adapters) {
            outcomes.push(one_reply(
                &case,
                pool.receive().map_err(|problem| problem.within(adapter.name()))?,
            ));
        }
        self.waited += since.elapsed();
        self.answered += 1;
        let split = Split::of(&self.spaces[space], seed, &outcomes, self.adapters);
        let trial = Trial { space, seed, input: self.spaces[space].seeds[seed].input_of(case) };
        Ok(Some(Answered { trial, outcomes, split }))
    }

    pub(super) fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    /// How many trials it answers in about this `time`, to go by those so far. That is at least one for each process.
    pub(super) fn capacity_in(&self, time: Duration) -> usize {
        let count = self.answered as f64 * time.div_duration_f64(self.started.elapsed());
        self.in_use.max(count as usize)
    }

    /// Sends `trials`, and waits for them. No others may be unanswered.
    pub(super) fn ask(&mut self, trials: Vec<Trial>) -> Result<Vec<Answered>, Problem> {
        self.send(trials);
        std::iter::from_fn(|| self.receive().transpose()).collect()
    }
}
