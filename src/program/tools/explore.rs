//! `explore`: generates inputs, and finds those on which implementations disagree.
//!
//! This is differential fuzzing. The modules use these terms:
//!
//! - A *seed* is the input of one of the suite's own cases. Every generated input descends from a
//!   seed by mutation. (The number that starts the random choices is the *random seed*.)
//! - A *trial* is an input that is sent to every implementation. Each gives an *outcome*.
//! - A *disagreement* says how the implementations divide over a trial. A crash or a hang counts
//!   as a disagreement, even if every implementation has it.
//! - A *feature* is a small fact about an input that other inputs can share, such as "has a
//!   negative number".
//! - A *cause* is a group of disagreements that probably come from one bug. The smallest input of
//!   each cause is reported as a [`Finding`].
//!
//! `search` has the main loop, and is the place to start reading.

// Which inputs to try.
mod answer_shape;
mod features;
mod generator;
mod input_space;
mod mutation;
mod random;
mod seed_cases;

// Sending them.
mod backlog;
mod implementations;
mod time_budget;

// Judging the answers.
mod causes;
mod comparison;
mod disagreement;
mod shrinking;
mod statistics;

mod search;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::Scope;
use std::time::Duration;

use conformkit_harness::ledger::Baseline;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::{Result, process};

pub use causes::Excuse;
use causes::{Cause, Occurrence};
pub use disagreement::Outcome;
use input_space::InputSpace;
use search::{Search, SearchResults};
use seed_cases::Kinds;

use crate::program::adapters::Adapter;
use crate::program::selection::Selection;
use crate::{ErrorCode, Value};

/// The settings of one exploration.
pub struct Exploration<'a> {
    pub suite: &'a ValidatedSuite,
    /// The cases that inputs are made from.
    pub selection: &'a Selection,
    pub adapters: &'a [Adapter],
    /// For each adapter, the baselines that apply to it.
    pub baselines: &'a [Vec<Baseline>],
    /// The most processes that one adapter gets.
    pub workers: usize,
    /// The random seed.
    pub seed: u64,
    /// How many inputs to generate.
    pub tries: usize,
    /// About how long the search may take, if that is limited.
    pub time: Option<Duration>,
    /// Is called with the number of inputs tried and the number of causes found so far.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// What became of the generated inputs of one kind.
#[derive(Clone, Default)]
pub struct KindTally {
    pub name: String,
    pub tries: usize,
    /// The inputs that were accepted by every implementation that did not decline them.
    pub accepted: usize,
    /// The inputs that so many implementations declined that nothing could be compared.
    pub declined: usize,
    /// For each implementation, how many inputs it declined.
    pub declined_by: Vec<usize>,
    /// The inputs that several implementations took on, and that made all of them crash or hang.
    pub crashed_all: usize,
    /// Whether the generator ran out of new inputs.
    pub is_exhausted: bool,
    /// Whether parts of the answers went uncompared, because the kind's checks leave them free.
    pub has_partial_checks: bool,
}

/// The smallest input that shows one cause of disagreement.
pub struct Finding {
    pub kind: String,
    pub input: Value,
    /// The outcome of each implementation.
    pub outcomes: Vec<Outcome>,
    /// The indexes of the implementations that are the majority.
    pub majority: Option<Vec<usize>>,
    /// How many inputs are attributed to this cause.
    pub count: usize,
    /// Whether the input was shrunk and then confirmed. The search may have ended before that.
    pub is_shrunk: bool,
    /// The file of the case that the input was made from.
    pub file: Arc<str>,
    /// The id of a case of the suite that has the same cause.
    pub case: Option<String>,
    /// The id of a case of the suite that has exactly this input.
    pub case_with_input: Option<String>,
    /// Why the finding does not fail the command, if it does not.
    pub excuse: Option<Excuse>,
}

/// The result of an exploration.
pub struct Explored {
    pub tallies: Vec<KindTally>,
    /// The name of each kind that was not explored, with the reason.
    pub unexplored: BTreeMap<String, String>,
    /// The findings, with the most common cause first.
    pub findings: Vec<Finding>,
    /// For each adapter, the suite's cases that it fails and that no finding or baseline covers.
    pub failed_cases: Vec<Vec<String>>,
    pub is_interrupted: bool,
}

impl Exploration<'_> {
    /// Runs the exploration. An error means that nothing could be explored.
    pub fn run(&self) -> Result<Explored> {
        let Kinds { spaces, mut unexplored } = Kinds::read(self)?;
        let SearchResults { mut tallies, causes, failed_cases } = self.search(&spaces)?;
        let is_interrupted = process::is_signalled();

        for (tally, space) in tallies.iter_mut().zip(&spaces) {
            tally.has_partial_checks = space.comparison.has_partial_checks;
            if let Some(reason) = self.why_nothing_was_compared(space, tally, is_interrupted) {
                unexplored.insert(tally.name.clone(), reason.to_owned());
            }
        }

        let findings =
            causes.into_merged().into_iter().map(|cause| Finding::of(cause, &spaces)).collect();
        Ok(Explored { tallies, unexplored, findings, failed_cases, is_interrupted })
    }

    /// Runs the search. If it is interrupted, the results so far are returned.
    fn search(&self, spaces: &[InputSpace]) -> Result<SearchResults> {
        std::thread::scope(|scope| {
            let mut search = Search::new(scope, self, spaces)?;
            let _watchdog = self.time.map(|time| self.start_watchdog(scope, time));
            match search.run() {
                Err(problem) if problem.code != ErrorCode::Interrupted => Err(problem.into()),
                _ => Ok(search.results),
            }
        })
    }

    /// Starts a thread that stops the adapters if the search runs far past its `time`. Dropping
    /// the returned sender cancels the thread.
    fn start_watchdog<'s>(&self, scope: &'s Scope<'s, '_>, time: Duration) -> Sender<()> {
        // It takes two time-outs to establish a hang, and a hang at the very end must be reported.
        let timeout = self.adapters.iter().map(|adapter| adapter.timeout).max().unwrap_or_default();
        let limit = time + 2 * timeout + Duration::from_secs(1);

        let (sender, receiver) = channel();
        scope.spawn(move || {
            if receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                process::stop();
            }
        });
        sender
    }

    /// Why a kind that took part in the search counts as unexplored all the same, if it does.
    fn why_nothing_was_compared(
        &self,
        space: &InputSpace,
        tally: &KindTally,
        is_interrupted: bool,
    ) -> Option<&'static str> {
        if self.adapters.len() > 1 && space.comparison.compares_no_output() {
            return Some(
                "its checks want only a part of an output, so no two outputs could be compared",
            );
        }
        if is_interrupted || tally.tries != tally.declined {
            return None;
        }
        Some(if tally.tries > 0 {
            "too few implementations answered, and the others declined"
        } else if tally.is_exhausted {
            "its schema allows no input besides those of its cases"
        } else if self.time.is_some() {
            "the time went on the suite's own cases, or on other kinds; raise --time"
        } else {
            "the tries went to other kinds; raise --tries"
        })
    }
}

impl Finding {
    fn of(cause: Cause, spaces: &[InputSpace]) -> Self {
        let Occurrence { answered, excuse, case, .. } = cause.smallest;
        let trial = answered.trial;
        let space = &spaces[trial.kind];
        let seed = &space.seeds[trial.seed];

        // Equal values may still differ in the order of members or the spelling of numbers.
        let text = trial.input.to_string();
        let identical_seed = space
            .seeds
            .iter()
            .find(|seed| seed.input == trial.input && seed.input.to_string() == text);

        Self {
            kind: space.name.clone(),
            input: seed.case_sending(trial.input).steps[0].input.to_value(),
            outcomes: answered.outcomes,
            majority: answered.disagreement.and_then(|disagreement| disagreement.majority()),
            count: cause.count,
            is_shrunk: cause.is_shrunk,
            file: Arc::clone(&seed.case.origin.file),
            case,
            case_with_input: identical_seed.map(|seed| seed.case.id.clone()),
            excuse,
        }
    }
}
