//! Sends each trial to all the implementations, and collects their outcomes in the order of sending.

use std::collections::VecDeque;
use std::thread::Scope;
use std::time::{Duration, Instant};

use conformkit_harness::judge::one_reply;
use conformkit_suite::Problem;
use conformkit_suite::cases::Case;

use super::disagreement::{Disagreement, Outcome};
use super::input_space::InputSpace;
use crate::Value;
use crate::program::adapters::{Adapter, Pool};

/// A further process has to load and warm up. That pays only if the search spends more than this
/// share of its time waiting for answers.
const WAITING_SHARE_FOR_MORE_WORKERS: f64 = 0.75;
/// The share is taken of at least this time, as the first waits may be only for start-up.
const START_UP_TIME: Duration = Duration::from_secs(1);
/// An adapter that answers nothing is tried on some seeds. This many of each kind are set aside for that.
const PROBES_PER_KIND: usize = 16;

/// An input to send to every implementation.
#[derive(Clone)]
pub(super) struct Trial {
    /// The index of the kind's input space.
    pub kind: usize,
    /// The index, in that space, of the seed that the input descends from.
    pub seed: usize,
    pub input: Value,
}

/// A trial with its outcomes.
#[derive(Clone)]
pub(super) struct Answered {
    pub trial: Trial,
    /// The outcome of each implementation.
    pub outcomes: Vec<Outcome>,
    /// `None` if there is nothing to report.
    pub disagreement: Option<Disagreement>,
}

impl Answered {
    pub(super) fn has_hang(&self) -> bool {
        self.disagreement.as_ref().is_some_and(Disagreement::has_hang)
    }
}

/// A trial that has been sent. The case holds its input.
struct SentTrial {
    kind: usize,
    seed: usize,
    case: Case,
}

/// A pool of processes for each implementation.
pub(super) struct Implementations<'a> {
    spaces: &'a [InputSpace],
    adapters: &'a [Adapter],
    pools: Vec<Pool<'a>>,
    /// The most processes that each adapter may have.
    max_workers: usize,
    /// How many processes each adapter is to use at present.
    active_workers: usize,
    started: Instant,
    /// The time spent waiting for answers.
    waited: Duration,
    answered: usize,
    unanswered: VecDeque<SentTrial>,
}

impl<'a> Implementations<'a> {
    /// Starts new pools. At first the adapters share `max_workers` processes between them, so that
    /// they do not crowd the cores. If they prove slow, each adapter gets that many.
    pub(super) fn start(
        scope: &'a Scope<'a, '_>,
        spaces: &'a [InputSpace],
        adapters: &'a [Adapter],
        max_workers: usize,
    ) -> Self {
        let mut probes = Vec::new();
        for space in spaces {
            let stride = space.seeds.len().div_ceil(PROBES_PER_KIND);
            let seeds = space.seeds.iter().step_by(stride);
            probes.extend(seeds.map(|seed| seed.case_sending(seed.input.clone())));
        }

        let start_pool = |adapter| Pool::start(scope, adapter, max_workers, &probes);
        Self {
            spaces,
            adapters,
            pools: adapters.iter().map(start_pool).collect(),
            max_workers,
            active_workers: max_workers.div_ceil(adapters.len()),
            started: Instant::now(),
            waited: Duration::ZERO,
            answered: 0,
            unanswered: VecDeque::new(),
        }
    }

    /// Starts the processes ahead of their first request, so that they load while other work goes on.
    pub(super) fn warm_up(&self) {
        self.pools.iter().for_each(Pool::wake);
    }

    /// Sends `trials` without waiting, so that more can be generated while these are answered.
    pub(super) fn send(&mut self, trials: Vec<Trial>) {
        let first_new = self.unanswered.len();
        for Trial { kind, seed, input } in trials {
            let case = self.spaces[kind].seeds[seed].case_sending(input);
            self.unanswered.push_back(SentTrial { kind, seed, case });
        }

        let elapsed = self.started.elapsed().max(START_UP_TIME);
        if self.waited > elapsed.mul_f64(WAITING_SHARE_FOR_MORE_WORKERS) {
            self.active_workers = self.max_workers;
        }

        for pool in &mut self.pools {
            let cases = self.unanswered.range(first_new..).map(|sent| &sent.case);
            pool.send(cases, self.active_workers);
        }
    }

    /// Waits for the outcomes of the oldest unanswered trial. `None` if no trial is unanswered.
    pub(super) fn receive(&mut self) -> Result<Option<Answered>, Problem> {
        let Some(SentTrial { kind, seed, case }) = self.unanswered.pop_front() else {
            return Ok(None);
        };

        let waiting_since = Instant::now();
        let mut outcomes = Vec::with_capacity(self.pools.len());
        for (pool, adapter) in self.pools.iter_mut().zip(self.adapters) {
            let replies = pool.receive().map_err(|problem| problem.within(adapter.name()))?;
            outcomes.push(one_reply(&case, replies));
        }
        self.waited += waiting_since.elapsed();
        self.answered += 1;

        let space = &self.spaces[kind];
        let disagreement = Disagreement::among(&outcomes, |left, right| {
            space.comparison.outcomes_agree(
                [&outcomes[left], &outcomes[right]],
                [self.adapters[left].hello(), self.adapters[right].hello()],
                &space.seeds[seed].case,
            )
        });
        let trial = Trial { kind, seed, input: space.seeds[seed].take_input(case) };
        Ok(Some(Answered { trial, outcomes, disagreement }))
    }

    /// Sends `trials`, and waits for all of them. No other trial may be unanswered.
    pub(super) fn ask(&mut self, trials: Vec<Trial>) -> Result<Vec<Answered>, Problem> {
        self.send(trials);
        let mut answers = Vec::new();
        while let Some(answered) = self.receive()? {
            answers.push(answered);
        }
        Ok(answers)
    }

    pub(super) fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    /// About how many trials can be answered in `time`, at the rate so far. The result is at least
    /// one for each process.
    pub(super) fn capacity_in(&self, time: Duration) -> usize {
        let count = self.answered as f64 * time.div_duration_f64(self.started.elapsed());
        self.active_workers.max(count as usize)
    }
}
