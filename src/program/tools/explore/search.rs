//! The search. It goes in stages: make up inputs, then shrink what they found. Nothing in it depends
//! on which process answers, or when.

use std::collections::VecDeque;
use std::thread::Scope;

use conformkit_suite::Problem;

use super::causes::{Causes, Disagreement, Excuse};
use super::clock::Clock;
use super::dice::Dice;
use super::lead::{BATCH, Lead};
use super::maker::{Maker, Parent};
use super::panel::{Answered, Panel, Trial};
use super::shrinking::shrink_all;
use super::space::Space;
use super::split::{Sort, agree};
use super::traits::{self, Trait};
use super::{Exploration, KindTally};
use crate::Value;
use crate::program::adapters::Adapter;
use conformkit_harness::judge::{Verdict, judge};

/// Each stage has as many tries as all before it.
const FIRST_STAGE: usize = 2000;
const SHRUNK_AT_ONCE: usize = 32;
/// How many disagreements are shrunk in one stage, besides those of the suite's own cases.
const SHRUNK_PER_STAGE: usize = 128;

pub(super) struct Search<'a> {
    wanted: &'a Exploration<'a>,
    spaces: &'a [Space],
    panel: Panel<'a>,
    /// Other processes, which are asked again, as an answer may have depended on the requests before it.
    witnesses: Panel<'a>,
    /// Processes that are asked only the findings, at the end.
    newcomers: Panel<'a>,
    has_met_a_split: bool,
    makers: Vec<Maker<'a>>,
    lead: Lead,
    dice: Dice,
    clock: Clock,
    pub causes: Causes,
    /// One for each kind.
    pub tallies: Vec<KindTally>,
    /// For each adapter, the cases of the suite that it fails with no disagreement and no baseline.
    pub failed_cases: Vec<Vec<String>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        scope: &'a Scope<'a, '_>,
        wanted: &'a Exploration<'a>,
        spaces: &'a [Space],
    ) -> Result<Self, Problem> {
        Ok(Self {
            wanted,
            spaces,
            panel: Panel::start(scope, spaces, wanted.adapters, wanted.workers),
            witnesses: Panel::start(scope, spaces, wanted.adapters, 1),
            newcomers: Panel::start(scope, spaces, wanted.adapters, 1),
            has_met_a_split: false,
            makers: spaces.iter().map(Maker::new).collect::<Result<_, _>>()?,
            lead: Lead::default(),
            dice: Dice(fastrand::Rng::with_seed(wanted.seed)),
            clock: Clock::start(wanted.time),
            causes: Causes::default(),
            failed_cases: vec![Vec::new(); wanted.adapters.len()],
            tallies: spaces
                .iter()
                .map(|space| KindTally { name: space.name.clone(), ..KindTally::default() })
                .collect(),
        })
    }

    /// An error means that it was interrupted, or that an adapter cannot be used.
    pub(super) fn run(&mut self) -> Result<(), Problem> {
        self.ask_seeds()?;
        loop {
            let goal = (2 * self.tries()).max(FIRST_STAGE).min(self.wanted.tries);
            self.make_up(goal)?;
            self.examine()?;
            if self.tries() < goal || goal == self.wanted.tries {
                return self.confirm_in_new_processes();
            }
        }
    }

    pub(super) fn tries(&self) -> usize {
        self.tallies.iter().map(|tally| tally.tries).sum()
    }

    /// How many inputs to send together.
    fn batch(&self) -> usize {
        BATCH.min(self.clock.allowance(&self.panel))
    }

    /// The suite's own cases show which inputs to start from, and which disagreements are known or allowed.
    fn ask_seeds(&mut self) -> Result<(), Problem> {
        for (space, Space { seeds, .. }) in self.spaces.iter().enumerate() {
            let mut trials = seeds.iter().enumerate().map(|(seed, it)| Trial {
                space,
                seed,
                input: it.input.clone(),
            });
            while trials.len() > 0 && self.clock.has_time(1.0) {
                for answered in self.panel.ask(trials.by_ref().take(self.batch()).collect())? {
                    self.take_seed(answered);
                }
            }
            self.makers[space].weigh_seeds();
        }
        Ok(())
    }

    fn take_seed(&mut self, answered: Answered) {
        let case = &self.spaces[answered.trial.space].seeds[answered.trial.seed].case;
        let mut have_all_passed = true;
        let mut is_listed = false;
        let mut failing_unlisted = Vec::new();
        for (index, (outcome, adapter)) in
            answered.outcomes.iter().zip(self.wanted.adapters).enumerate()
        {
            let verdict = match outcome {
                Ok(reply) => {
                    judge(case, &vec![reply.clone(); case.runs_per_step()], adapter.hello())
                }
                Err(failure) => failure.clone().into(),
            };
            let baselines = &self.wanted.baselines[index];
            match verdict {
                Verdict::Passed => continue,
                Verdict::Failed(failure)
                    if baselines.iter().any(|own| own.expects(&case.id, &failure)) =>
                {
                    is_listed = true
                }
                Verdict::Failed(_) if Sort::of(outcome) != Sort::Declined => {
                    failing_unlisted.push(index)
                }
                _ => {}
            }
            have_all_passed = false;
        }
        let excuse = match answered.split {
            Some(_) if is_listed && failing_unlisted.is_empty() => {
                Some(Excuse::Known(case.id.clone()))
            }
            Some(_) => have_all_passed.then(|| Excuse::Allowed(case.id.clone())),
            None => {
                // No finding will show these.
                for index in failing_unlisted {
                    self.failed_cases[index].push(case.id.clone());
                }
                None
            }
        };
        let traits = traits::of(&answered.trial.input);
        self.take(answered, &traits, excuse, Some(case.id.clone()));
    }

    fn make_up(&mut self, goal: usize) -> Result<(), Problem> {
        let mut traits_of_each = VecDeque::new();
        let weights = Vec::from_iter(self.spaces.iter().map(|space| space.seeds.len().isqrt()));
        loop {
            let (made, mut batch) = (self.tries() + self.panel.unanswered(), Vec::new());
            // The rest of the time is for shrinking.
            let count = if self.clock.has_time(0.8) { self.batch().min(goal - made) } else { 0 };
            while batch.len() < count && self.tallies.iter().any(|tally| !tally.is_exhausted) {
                let weight = |(weight, tally): (&usize, &KindTally)| {
                    if tally.is_exhausted { 0 } else { *weight }
                };
                let space = self.dice.weighted(weights.iter().zip(&self.tallies).map(weight));
                match self.makers[space].next(&mut self.dice) {
                    Some((Parent { seed, input }, traits)) => {
                        batch.push(Trial { space, seed, input });
                        traits_of_each.push_back(traits);
                    }
                    None => self.tallies[space].is_exhausted = true,
                }
            }
            let ahead = match self.wanted.time {
                _ if batch.is_empty() => 0,
                // An adapter may also slow down, and a long lead would then outlast the time.
                Some(_) => self.batch(),
                None => self.lead.inputs(),
            };
            self.panel.send(batch);
            while self.panel.unanswered() > ahead {
                let Some(answered) = self.panel.receive()? else { break };
                self.lead.add(&answered);
                self.count(&answered);
                self.take(answered, &traits_of_each.pop_front().unwrap_or_default(), None, None);
                (self.wanted.progress)(self.tries(), self.causes.found.len());
            }
            if ahead == 0 {
                return Ok(());
            }
        }
    }

    fn count(&mut self, Answered { trial, outcomes, split }: &Answered) {
        let (tally, sorts) =
            (&mut self.tallies[trial.space], Vec::from_iter(outcomes.iter().map(Sort::of)));
        let answering = Vec::from_iter(sorts.iter().filter(|sort| **sort != Sort::Declined));
        tally.tries += 1;
        tally.accepted += usize::from(
            !answering.is_empty() && answering.iter().all(|sort| **sort == Sort::Output),
        );
        tally.declined_by.resize(sorts.len(), 0);
        for (count, sort) in tally.declined_by.iter_mut().zip(&sorts) {
            *count += usize::from(*sort == Sort::Declined);
        }
        if split.is_none() && answering.len() < sorts.len().min(2) {
            tally.declined += 1;
        } else if answering.len() > 1 && answering.iter().all(|sort| sort.is_fault()) {
            tally.crashed_all += 1;
        }
        if sorts.contains(&Sort::Hang) {
            self.makers[trial.space].strike(trial.seed);
        }
    }

    /// `case` is the id of the suite's case, if that is what was asked.
    fn take(
        &mut self,
        answered: Answered,
        traits: &[Trait],
        excuse: Option<Excuse>,
        case: Option<String>,
    ) {
        if answered.split.is_some() {
            if !std::mem::replace(&mut self.has_met_a_split, true) {
                self.witnesses.wake();
                self.newcomers.wake();
            }
            return self.causes.add(Disagreement::new(answered, excuse, case));
        }
        let Answered { trial: Trial { space, seed, input }, outcomes, .. } = answered;
        if let Some(reply) = outcomes.iter().flatten().next() {
            self.causes.add_agreement(traits);
            self.makers[space].learn(Parent { seed, input }, traits, &reply.answer, case.is_some());
        }
    }

    /// Shrinks and confirms the disagreements that no cause explains.
    fn examine(&mut self) -> Result<(), Problem> {
        let trials = self.causes.due_for_repeat();
        if !trials.is_empty() && self.clock.has_time(1.0) {
            let again = self.witnesses.ask(trials)?;
            self.causes.repeated(&again, |first, again| {
                is_repeated(self.spaces, self.wanted.adapters, first, again)
            });
        }
        self.causes.reconsider();
        let mut left = SHRUNK_PER_STAGE;
        while left > 0 && self.clock.has_time(1.0) {
            let next = self.causes.next(SHRUNK_AT_ONCE);
            if next.is_empty() {
                break;
            }
            left = left.saturating_sub(next.iter().filter(|it| it.excuse.is_none()).count());
            let confirmed =
                self.shrunk_and_confirmed(&next).inspect_err(|_| self.causes.put_back(next))?;
            self.causes.add_shrunk(confirmed);
            (self.wanted.progress)(self.tries(), self.causes.found.len());
        }
        Ok(())
    }

    /// What is shown must also happen to someone who tries it, in a process that has had few requests.
    fn confirm_in_new_processes(&mut self) -> Result<(), Problem> {
        let (spaces, adapters) = (self.spaces, self.wanted.adapters);
        let again = self.newcomers.ask(self.causes.to_confirm())?;
        self.causes.confirmed(&again, |first, again| is_repeated(spaces, adapters, first, again));
        Ok(())
    }

    fn shrunk_and_confirmed(
        &mut self,
        found: &[Disagreement],
    ) -> Result<Vec<Disagreement>, Problem> {
        let answered = found.iter().map(|it| it.answered.clone()).collect();
        let shrunk = shrink_all(&mut self.panel, self.spaces, answered, &self.clock)?;
        let again = self.witnesses.ask(shrunk.iter().map(|it| it.trial.clone()).collect())?;
        let mut confirmed = Vec::new();
        for ((first, shrunk), again) in found.iter().zip(shrunk).zip(again) {
            let excuse = match first.excuse.clone() {
                None if !is_repeated(self.spaces, self.wanted.adapters, &shrunk, &again) => {
                    Some(Excuse::Unsteady)
                }
                None => self.allowed_order(&shrunk)?,
                excuse => excuse,
            };
            confirmed.push(Disagreement::new(shrunk, excuse, first.case.clone()));
        }
        Ok(confirmed)
    }

    /// A suite that lists answers in several orders leaves it free in which order members are visited.
    fn allowed_order(
        &mut self,
        Answered { trial, split, .. }: &Answered,
    ) -> Result<Option<Excuse>, Problem> {
        let is_about_order = split.as_ref().is_some_and(|split| split.is_about_order);
        let Some(case) =
            self.spaces[trial.space].agreement.case_with_orders.clone().filter(|_| is_about_order)
        else {
            return Ok(None);
        };
        let sorted =
            self.panel.ask(vec![Trial { input: with_sorted_members(&trial.input), ..*trial }])?;
        Ok(sorted.iter().all(|it| it.split.is_none()).then_some(Excuse::Allowed(case)))
    }
}

/// Whether they divide as before, and some implementation answers as before. If none does, the answer is free to vary.
fn is_repeated(spaces: &[Space], adapters: &[Adapter], first: &Answered, again: &Answered) -> bool {
    let Trial { space, seed, .. } = first.trial;
    let mut pairs = first.outcomes.iter().zip(&again.outcomes).zip(adapters);
    first.split.as_ref().map(|it| &it.sides) == again.split.as_ref().map(|it| &it.sides)
        && pairs.any(|((one, other), it)| agree(&spaces[space], seed, [one, other], [it, it]))
}

fn with_sorted_members(value: &Value) -> Value {
    let mut sorted = value.clone();
    match &mut sorted {
        Value::Array(items) => items.iter_mut().for_each(|item| *item = with_sorted_members(item)),
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(|member| *member = with_sorted_members(member));
        }
        _ => {}
    }
    sorted
}
