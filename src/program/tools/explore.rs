//! `explore`: makes up inputs, and finds those on which implementations disagree.

mod agreement;
mod causes;
mod clock;
mod dice;
mod lead;
mod maker;
mod panel;
mod parts;
mod search;
mod shrinking;
mod space;
mod split;
mod statistics;
mod texts;
mod traits;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pub use causes::Excuse;
use conformkit_codegen::internal::input_schemas;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;

use conformkit_suite::{Result, process};
use search::Search;
use space::Space;
pub use split::Outcome;

use crate::program::adapters::Adapter;
use crate::program::selection::Selection;
use crate::{ErrorCode, Value};
use conformkit_harness::ledger::Baseline;

/// Of a kind with more cases than twice this, an even sample is used.
const ENOUGH_CASES: usize = 2500;

/// What is to be explored.
pub struct Exploration<'a> {
    pub suite: &'a ValidatedSuite,
    /// The cases that inputs are made from.
    pub selection: &'a Selection,
    pub adapters: &'a [Adapter],
    /// Those that hold for each adapter.
    pub baselines: &'a [Vec<Baseline>],
    /// The most processes that one adapter gets.
    pub workers: usize,
    pub seed: u64,
    pub tries: usize,
    pub time: Option<Duration>,
    /// Is told how many inputs have been tried, and how many causes found.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// What became of the inputs of one kind.
#[derive(Clone, Default)]
pub struct KindTally {
    pub name: String,
    pub tries: usize,
    /// By each implementation that answered.
    pub accepted: usize,
    /// By so many that nothing was compared.
    pub declined: usize,
    /// By each implementation.
    pub declined_by: Vec<usize>,
    /// Those on which each of several implementations crashed or hung.
    pub crashed_all: usize,
    /// Whether no more inputs could be made.
    pub is_exhausted: bool,
    /// Whether parts of its answers were not compared, as its checks want only a part of them.
    pub has_partial_checks: bool,
}

/// The smallest input that shows one cause.
pub struct Finding {
    pub kind: String,
    pub input: Value,
    /// One for each implementation.
    pub outcomes: Vec<Outcome>,
    /// The indexes of the implementations that are the majority.
    pub majority: Option<Vec<usize>>,
    /// How many inputs are put down to this cause.
    pub count: usize,
    /// If not, it has not been asked again either.
    pub is_shrunk: bool,
    /// The file of the case that it was made from.
    pub file: Arc<str>,
    /// A case of the suite that has the same cause.
    pub case: Option<String>,
    /// One that has this very input.
    pub case_with_input: Option<String>,
    pub excuse: Option<Excuse>,
}

/// What an exploration came to.
pub struct Explored {
    pub tallies: Vec<KindTally>,
    /// Each kind that was not explored, and why.
    pub unexplored: BTreeMap<String, String>,
    /// The most common cause first.
    pub findings: Vec<Finding>,
    /// For each adapter, the cases of the suite that it fails, and that no finding or baseline has.
    pub failed_cases: Vec<Vec<String>>,
    pub is_interrupted: bool,
}

/// An even sample of the cases of one kind, and all that a baseline lists.
#[derive(Default)]
struct Sample {
    seen: usize,
    /// Only every 2ⁿth is kept.
    halvings: u32,
    cases: Vec<(usize, Case)>,
}

impl Sample {
    fn add(&mut self, case: Case, listed: &HashSet<&str>) {
        if self.seen == (2 * ENOUGH_CASES) << self.halvings {
            self.halvings += 1;
            self.cases.retain(|(number, it)| {
                number.trailing_zeros() >= self.halvings || listed.contains(it.id.as_str())
            });
        }
        if self.seen.trailing_zeros() >= self.halvings || listed.contains(case.id.as_str()) {
            self.cases.push((self.seen, case));
        }
        self.seen += 1;
    }
}

impl Exploration<'_> {
    /// An error means that nothing could be explored.
    pub fn run(&self) -> Result<Explored> {
        let listed = self.baselines.iter().flatten().flat_map(Baseline::failing_ids).collect();
        let (spaces, mut unexplored) = self.spaces(&listed)?;
        let (mut tallies, causes, failed_cases, ending) = std::thread::scope(|scope| {
            let mut search = Search::new(scope, self, &spaces)?;
            let (_is_searching, searching) = channel::<()>();
            if let Some(time) = self.time {
                // It takes two time-outs to tell a hang, and a search must not end on one unnoticed.
                let timeout = self.adapters.iter().map(|it| it.timeout).max().unwrap_or_default();
                let limit = time + 2 * timeout + Duration::from_secs(1);
                scope.spawn(move || {
                    (searching.recv_timeout(limit) == Err(RecvTimeoutError::Timeout))
                        .then(process::stop)
                });
            }
            let ending = search.run();
            Result::<_>::Ok((search.tallies, search.causes, search.failed_cases, ending))
        })?;
        if let Some(unusable) =
            ending.err().filter(|problem| problem.code != ErrorCode::Interrupted)
        {
            return Err(unusable.into());
        }
        let is_interrupted = process::is_signalled();
        for (tally, space) in tallies.iter_mut().zip(&spaces) {
            tally.has_partial_checks = space.agreement.has_partial_checks;
            if self.adapters.len() > 1 && space.agreement.compares_no_output() {
                let reason =
                    "its checks want only a part of an output, so no two outputs could be compared";
                unexplored.insert(tally.name.clone(), reason.to_owned());
            } else if tally.tries == tally.declined && !is_interrupted {
                let reason = match tally.tries {
                    0 if tally.is_exhausted => {
                        "its schema allows no input besides those of its cases"
                    }
                    0 if self.time.is_some() => {
                        "the time went on the suite's own cases, or on other kinds; raise --time"
                    }
                    0 => "the tries went to other kinds; raise --tries",
                    _ => "too few implementations answered, and the others declined",
                };
                unexplored.insert(tally.name.clone(), reason.to_owned());
            }
        }
        let finding = |cause: causes::Cause| {
            let causes::Disagreement { answered, excuse, case, .. } = cause.smallest;
            let space = &spaces[answered.trial.space];
            let seed = &space.seeds[answered.trial.seed];
            let text = answered.trial.input.to_string();
            let twin = space
                .seeds
                .iter()
                .find(|it| it.input == answered.trial.input && it.input.to_string() == text);
            Finding {
                case_with_input: twin.map(|it| it.case.id.clone()),
                kind: space.name.clone(),
                input: seed.with_input(answered.trial.input).steps[0].input.to_value(),
                majority: answered.split.and_then(|split| split.majority()),
                outcomes: answered.outcomes,
                count: cause.count,
                is_shrunk: cause.is_shrunk,
                file: Arc::clone(&seed.case.origin.file),
                case,
                excuse,
            }
        };
        let findings = causes.merged().into_iter().map(finding).collect();
        Ok(Explored { tallies, unexplored, findings, failed_cases, is_interrupted })
    }

    /// The kinds that can be explored, and why the others cannot.
    fn spaces(&self, listed: &HashSet<&str>) -> Result<(Vec<Space>, BTreeMap<String, String>)> {
        let (mut samples, mut unexplored) = (BTreeMap::<Arc<str>, Sample>::new(), BTreeMap::new());
        let take = |cases: Vec<Case>| {
            for case in cases {
                let sample = samples.entry(Arc::clone(&case.origin.kind_name)).or_default();
                match space::obstacle(&case) {
                    Some(reason) => drop(
                        unexplored.insert(case.origin.kind_name.to_string(), reason.to_owned()),
                    ),
                    None if case.is_skipped => {}
                    None => sample.add(case, listed),
                }
            }
            ControlFlow::Continue(())
        };
        self.selection.scan(self.suite, |_| {}, take)?.problems().or(())?;
        let (written, mut spaces) = (input_schemas(self.suite)?, Vec::new());
        for (name, sample) in samples {
            if unexplored.contains_key(&*name) {
                continue;
            }
            let cases = Vec::from_iter(sample.cases.into_iter().map(|(_, case)| case));
            match Space::of(self.suite, &cases, written.get(&*name))? {
                Some(space) => spaces.push(space),
                None => drop(unexplored.insert(
                    name.to_string(),
                    "it has no case whose input could be changed".to_owned(),
                )),
            }
        }
        for name in written.keys().filter(|_| self.selection.describe().is_none()) {
            if spaces.iter().all(|space| space.name != *name) {
                unexplored.entry(name.clone()).or_insert_with(|| "it has no cases".to_owned());
            }
        }
        Ok((spaces, unexplored))
    }
}
