//! The main loop of `explore`.
//!
//! The search first asks the suite's own cases. Then it goes in stages: it generates and asks
//! inputs, and shrinks the disagreements that no known cause explains. Unless the time is limited,
//! nothing depends on which process answers, or when.

use std::collections::VecDeque;
use std::thread::Scope;

use conformkit_harness::judge::{Verdict, judge};
use conformkit_suite::Problem;
use conformkit_suite::cases::Case;

use super::backlog::{BATCH_SIZE, BacklogLimit};
use super::causes::{Causes, Excuse, Occurrence};
use super::disagreement::{Outcome, OutcomeClass};
use super::features::{self, Feature};
use super::generator::{Generated, Generator, TracedInput};
use super::implementations::{Answered, Implementations, Trial};
use super::input_space::InputSpace;
use super::random::Random;
use super::shrinking::shrink_all;
use super::time_budget::TimeBudget;
use super::{Exploration, KindTally};
use crate::Value;
use crate::program::adapters::Adapter;

/// The tries of the first stage. Each later stage has as many as all the stages before it.
const FIRST_STAGE_TRIES: usize = 2000;
const SHRUNK_AT_ONCE: usize = 32;
/// How many disagreements are shrunk in one stage, not counting those that have an excuse.
const SHRUNK_PER_STAGE: usize = 128;

/// What a search has found so far.
pub(super) struct SearchResults {
    pub causes: Causes,
    /// The tally of each kind.
    pub tallies: Vec<KindTally>,
    /// For each adapter, the suite's cases that it fails with no disagreement and no baseline.
    pub failed_cases: Vec<Vec<String>>,
}

pub(super) struct Search<'a> {
    settings: &'a Exploration<'a>,
    /// The input space of each kind.
    spaces: &'a [InputSpace],
    /// The generator of each kind.
    generators: Vec<Generator<'a>>,
    /// The processes that answer the generated inputs, and the candidates of shrinking.
    main_processes: Implementations<'a>,
    /// Other processes, which are asked each disagreement again, because an answer may have
    /// depended on the requests before it.
    recheck_processes: Implementations<'a>,
    /// Processes that are asked nothing but the findings, at the end.
    fresh_processes: Implementations<'a>,
    has_seen_disagreement: bool,
    backlog: BacklogLimit,
    random: Random,
    budget: TimeBudget,
    pub results: SearchResults,
}

/// How one implementation does on one of the suite's own cases.
#[derive(Clone, Copy, PartialEq)]
enum CaseResult {
    Passed,
    /// The case fails as a baseline says that it does.
    KnownFailure,
    /// The case fails, and no baseline says so.
    NewFailure,
    /// The implementation declined the case, or the case has nothing to judge by.
    NotJudged,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        scope: &'a Scope<'a, '_>,
        settings: &'a Exploration<'a>,
        spaces: &'a [InputSpace],
    ) -> Result<Self, Problem> {
        let start = |workers| Implementations::start(scope, spaces, settings.adapters, workers);
        let empty_tally =
            |space: &InputSpace| KindTally { name: space.name.clone(), ..KindTally::default() };
        Ok(Self {
            settings,
            spaces,
            main_processes: start(settings.workers),
            recheck_processes: start(1),
            fresh_processes: start(1),
            generators: spaces.iter().map(Generator::new).collect::<Result<_, _>>()?,
            has_seen_disagreement: false,
            backlog: BacklogLimit::default(),
            random: Random::with_seed(settings.seed),
            budget: TimeBudget::start(settings.time),
            results: SearchResults {
                causes: Causes::default(),
                tallies: spaces.iter().map(empty_tally).collect(),
                failed_cases: vec![Vec::new(); settings.adapters.len()],
            },
        })
    }

    /// Runs all stages. An error means that the search was interrupted, or that an adapter cannot
    /// be used.
    pub(super) fn run(&mut self) -> Result<(), Problem> {
        self.ask_seeds()?;
        loop {
            let goal = (2 * self.tries()).max(FIRST_STAGE_TRIES).min(self.settings.tries);
            self.generate_until(goal)?;
            self.recheck_new_disagreements()?;
            self.shrink_unexplained_disagreements()?;

            let has_run_out = self.tries() < goal;
            if has_run_out || goal == self.settings.tries {
                return self.confirm_in_fresh_processes();
            }
        }
    }

    /// How many generated inputs have been answered.
    fn tries(&self) -> usize {
        self.results.tallies.iter().map(|tally| tally.tries).sum()
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE.min(self.budget.max_in_flight(&self.main_processes))
    }

    fn report_progress(&self) {
        (self.settings.progress)(self.tries(), self.results.causes.count());
    }

    /// Asks the suite's own cases. Their answers show which inputs are worth mutating, and which
    /// disagreements are known or allowed.
    fn ask_seeds(&mut self) -> Result<(), Problem> {
        for (kind, space) in self.spaces.iter().enumerate() {
            let mut trials = space.seeds.iter().enumerate().map(|(index, seed)| Trial {
                kind,
                seed: index,
                input: seed.input.clone(),
            });
            while trials.len() > 0 && self.budget.has_time_left() {
                let batch = trials.by_ref().take(self.batch_size()).collect();
                for answered in self.main_processes.ask(batch)? {
                    self.record_seed(answered);
                }
            }
            self.generators[kind].weigh_seeds();
        }
        Ok(())
    }

    /// Records the answers to one of the suite's own cases.
    fn record_seed(&mut self, answered: Answered) {
        let case = &self.spaces[answered.trial.kind].seeds[answered.trial.seed].case;
        let outcomes = answered.outcomes.iter().enumerate();
        let case_results: Vec<CaseResult> =
            outcomes.map(|(adapter, outcome)| self.judge_case(case, adapter, outcome)).collect();

        let mut excuse = None;
        if answered.disagreement.is_some() {
            excuse = excuse_for(case, &case_results);
        } else {
            // The implementations fail alike, so no finding will show these failures.
            for (failed_cases, result) in self.results.failed_cases.iter_mut().zip(case_results) {
                if result == CaseResult::NewFailure {
                    failed_cases.push(case.id.clone());
                }
            }
        }

        let features = features::of(&answered.trial.input);
        self.record(answered, &features, excuse, Some(case.id.clone()));
    }

    /// Holds the `outcome` of the adapter with this index to what `case` expects.
    fn judge_case(&self, case: &Case, adapter: usize, outcome: &Outcome) -> CaseResult {
        let verdict = match outcome {
            Ok(reply) => {
                let replies = vec![reply.clone(); case.runs_per_step()];
                judge(case, &replies, self.settings.adapters[adapter].hello())
            }
            Err(failure) => failure.clone().into(),
        };
        let failure = match verdict {
            Verdict::Passed => return CaseResult::Passed,
            Verdict::Failed(failure) => failure,
            _ => return CaseResult::NotJudged,
        };

        let baselines = &self.settings.baselines[adapter];
        if baselines.iter().any(|baseline| baseline.expects(&case.id, &failure)) {
            CaseResult::KnownFailure
        } else if OutcomeClass::of(outcome) == OutcomeClass::Declined {
            CaseResult::NotJudged
        } else {
            CaseResult::NewFailure
        }
    }

    /// Generates and asks inputs until `goal` have been tried in all, or the time or the inputs
    /// run out.
    fn generate_until(&mut self, goal: usize) -> Result<(), Problem> {
        // The features of each unanswered input, in the order of sending.
        let mut pending_features = VecDeque::new();
        loop {
            let sent = self.tries() + self.main_processes.unanswered();
            let has_time = self.budget.has_time_to_generate();
            let size = if has_time { self.batch_size().min(goal - sent) } else { 0 };
            let batch = self.generate_batch(size, &mut pending_features);

            let is_last_batch = batch.is_empty();
            let max_backlog = if is_last_batch { 0 } else { self.max_backlog() };
            self.main_processes.send(batch);

            while self.main_processes.unanswered() > max_backlog {
                let Some(answered) = self.main_processes.receive()? else { break };
                let features = pending_features.pop_front().unwrap_or_default();
                self.record_generated(answered, &features);
            }
            if is_last_batch {
                return Ok(());
            }
        }
    }

    /// How many inputs may be unanswered while the next batch is generated.
    fn max_backlog(&self) -> usize {
        match self.settings.time {
            // An adapter may slow down, and a long backlog would then outlast the time.
            Some(_) => self.batch_size(),
            None => self.backlog.max_inputs(),
        }
    }

    /// Generates up to `size` trials, and appends the features of each to `features`.
    fn generate_batch(&mut self, size: usize, features: &mut VecDeque<Vec<Feature>>) -> Vec<Trial> {
        let tallies = &mut self.results.tallies;
        let mut batch = Vec::new();
        while batch.len() < size && tallies.iter().any(|tally| !tally.is_exhausted) {
            // A kind with more cases gets more tries, but the root keeps it from taking nearly all.
            let weights = self.spaces.iter().zip(tallies.iter()).map(|(space, tally)| {
                if tally.is_exhausted { 0 } else { space.seeds.len().isqrt() }
            });
            let kind = self.random.weighted_index(weights);

            match self.generators[kind].generate(&mut self.random) {
                Some(Generated { input, features: new_features }) => {
                    batch.push(Trial { kind, seed: input.seed, input: input.value });
                    features.push_back(new_features);
                }
                None => tallies[kind].is_exhausted = true,
            }
        }
        batch
    }

    /// Records the answers to a generated input.
    fn record_generated(&mut self, answered: Answered, features: &[Feature]) {
        let Trial { kind, seed, .. } = answered.trial;
        self.backlog.record(&answered);

        let classes: Vec<OutcomeClass> = answered.outcomes.iter().map(OutcomeClass::of).collect();
        add_to_tally(&mut self.results.tallies[kind], &classes, answered.disagreement.is_some());
        if classes.contains(&OutcomeClass::Hang) {
            self.generators[kind].record_hang(seed);
        }

        self.record(answered, features, None, None);
        self.report_progress();
    }

    /// Hands a disagreement to the causes, or lets the generator learn from an agreement. `case` is
    /// the id of the suite's case, if the input is a seed.
    fn record(
        &mut self,
        answered: Answered,
        features: &[Feature],
        excuse: Option<Excuse>,
        case: Option<String>,
    ) {
        if answered.disagreement.is_some() {
            if !self.has_seen_disagreement {
                self.has_seen_disagreement = true;
                self.recheck_processes.warm_up();
                self.fresh_processes.warm_up();
            }
            self.results.causes.add(Occurrence::new(answered, excuse, case));
            return;
        }

        let Answered { trial, outcomes, .. } = answered;
        if let Some(reply) = outcomes.iter().flatten().next() {
            self.results.causes.add_agreement(features);
            let input = TracedInput { seed: trial.seed, value: trial.input };
            self.generators[trial.kind].learn(input, features, &reply.answer, case.is_some());
        }
    }

    /// Asks each new disagreement again, so that no time goes on shrinking one that does not repeat.
    fn recheck_new_disagreements(&mut self) -> Result<(), Problem> {
        let trials = self.results.causes.trials_to_recheck();
        if trials.is_empty() || !self.budget.has_time_left() {
            return Ok(());
        }
        let repeats = self.recheck_processes.ask(trials)?;
        self.results.causes.record_rechecks(&repeats, |first, repeat| {
            is_reproduced(self.spaces, self.settings.adapters, first, repeat)
        });
        Ok(())
    }

    /// Shrinks the disagreements that no cause explains, and makes a cause of each.
    fn shrink_unexplained_disagreements(&mut self) -> Result<(), Problem> {
        self.results.causes.update_key_features();

        let mut shrunk_count = 0;
        while shrunk_count < SHRUNK_PER_STAGE && self.budget.has_time_left() {
            let batch = self.results.causes.take_next_to_shrink(SHRUNK_AT_ONCE);
            if batch.is_empty() {
                break;
            }
            shrunk_count += batch.iter().filter(|occurrence| occurrence.excuse.is_none()).count();

            match self.shrink_and_recheck(&batch) {
                Ok(shrunk) => self.results.causes.add_shrunk(shrunk),
                Err(problem) => {
                    // After an interrupt these are still reported, though not shrunk.
                    self.results.causes.put_back(batch);
                    return Err(problem);
                }
            }
            self.report_progress();
        }
        Ok(())
    }

    /// Shrinks each of `originals`, and asks the result again to decide whether it has an excuse.
    fn shrink_and_recheck(&mut self, originals: &[Occurrence]) -> Result<Vec<Occurrence>, Problem> {
        let starts = originals.iter().map(|original| original.answered.clone()).collect();
        let all_shrunk = shrink_all(&mut self.main_processes, self.spaces, starts, &self.budget)?;
        let trials = all_shrunk.iter().map(|shrunk| shrunk.trial.clone()).collect();
        let repeats = self.recheck_processes.ask(trials)?;

        let mut occurrences = Vec::new();
        for ((original, shrunk), repeat) in originals.iter().zip(all_shrunk).zip(repeats) {
            let excuse = if original.excuse.is_some() {
                original.excuse.clone()
            } else if is_reproduced(self.spaces, self.settings.adapters, &shrunk, &repeat) {
                self.excuse_for_member_order(&shrunk)?
            } else {
                Some(Excuse::Unsteady)
            };
            occurrences.push(Occurrence::new(shrunk, excuse, original.case.clone()));
        }
        Ok(occurrences)
    }

    /// Excuses a disagreement that comes only from the order in which an object's members are
    /// visited. A suite leaves that order free if some case accepts its answer in several orders.
    /// The test is whether the disagreement goes away once the input's members are sorted.
    fn excuse_for_member_order(&mut self, answered: &Answered) -> Result<Option<Excuse>, Problem> {
        let Answered { trial, disagreement, .. } = answered;
        let Some(case) = &self.spaces[trial.kind].comparison.case_allowing_any_order else {
            return Ok(None);
        };
        if !disagreement.as_ref().is_some_and(|disagreement| disagreement.is_only_about_order) {
            return Ok(None);
        }

        let mut input = trial.input.clone();
        sort_members(&mut input);
        let answers = self.main_processes.ask(vec![Trial { input, ..*trial }])?;
        let is_gone = answers.iter().all(|answered| answered.disagreement.is_none());
        Ok(is_gone.then(|| Excuse::Allowed(case.clone())))
    }

    /// Asks the findings once more. A finding must also show itself to a user who tries it, in a
    /// process that has had few requests.
    fn confirm_in_fresh_processes(&mut self) -> Result<(), Problem> {
        let repeats = self.fresh_processes.ask(self.results.causes.trials_to_confirm())?;
        self.results.causes.record_confirmations(&repeats, |first, repeat| {
            is_reproduced(self.spaces, self.settings.adapters, first, repeat)
        });
        Ok(())
    }
}

/// The excuse for a disagreement over the suite's own `case`, given each implementation's result.
fn excuse_for(case: &Case, results: &[CaseResult]) -> Option<Excuse> {
    if results.contains(&CaseResult::KnownFailure) && !results.contains(&CaseResult::NewFailure) {
        Some(Excuse::Known(case.id.clone()))
    } else if results.iter().all(|result| *result == CaseResult::Passed) {
        Some(Excuse::Allowed(case.id.clone()))
    } else {
        None
    }
}

/// Counts one generated input, whose outcomes were of these `classes`.
fn add_to_tally(tally: &mut KindTally, classes: &[OutcomeClass], is_disagreement: bool) {
    tally.tries += 1;
    tally.declined_by.resize(classes.len(), 0);
    for (count, class) in tally.declined_by.iter_mut().zip(classes) {
        if *class == OutcomeClass::Declined {
            *count += 1;
        }
    }

    let answering = || classes.iter().filter(|class| **class != OutcomeClass::Declined);
    let answer_count = answering().count();
    if answer_count > 0 && answering().all(|class| *class == OutcomeClass::Output) {
        tally.accepted += 1;
    }

    // A comparison takes two answers. A lone implementation only has to answer.
    let answers_needed = classes.len().min(2);
    if !is_disagreement && answer_count < answers_needed {
        tally.declined += 1;
    } else if answer_count > 1 && answering().all(OutcomeClass::is_fault) {
        tally.crashed_all += 1;
    }
}

/// Whether the `repeat` of a trial reproduces the `first` answers: the implementations divide as
/// before, and at least one of them answers as before. If every answer has changed, the answer is
/// free to vary, as the time of day is.
fn is_reproduced(
    spaces: &[InputSpace],
    adapters: &[Adapter],
    first: &Answered,
    repeat: &Answered,
) -> bool {
    let first_stances = first.disagreement.as_ref().map(|disagreement| &disagreement.stances);
    let repeat_stances = repeat.disagreement.as_ref().map(|disagreement| &disagreement.stances);
    if first_stances != repeat_stances {
        return false;
    }

    let space = &spaces[first.trial.kind];
    adapters.iter().enumerate().any(|(index, adapter)| {
        space.comparison.outcomes_agree(
            [&first.outcomes[index], &repeat.outcomes[index]],
            [adapter.hello(), adapter.hello()],
            &space.seeds[first.trial.seed].case,
        )
    })
}

/// Sorts the members of every object within `value` by name.
fn sort_members(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort_members),
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(sort_members);
        }
        _ => {}
    }
}
