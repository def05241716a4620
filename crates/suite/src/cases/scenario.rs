//! Turns a Gherkin scenario into requests. Its `Given` and `When` steps are the input. Its `Then`
//! steps are kept back and become checks, so that the implementation does not judge itself.
//!
//! In this file, a "step" is one of Gherkin's, and a "request" is a [`Step`] of the case.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::then_step::ThenStep;
use super::{Expect, Step, Want, follow_up_label};
use crate::config::{Assertion, Check, Vocabulary};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced};
use crate::fields::CopyBudget;
use crate::{Document, ErrorCode, Held, Pointer, Problem};

/// The work of making the requests of one scenario.
pub(super) struct Scenario<'a> {
    /// The scenario, in the shape that the Gherkin format gives it.
    pub fields: &'a Traced,
    pub is_skipped: bool,
    pub document: &'a Document,
    /// The config's assertions for each action that a `Then` step can have.
    pub assertions: &'a BTreeMap<String, Vec<Assertion>>,
    pub vocabulary: &'a Vocabulary,
    pub fates: &'a mut Fates,
    pub copies: &'a mut CopyBudget,
}

/// Whether `step` is one for the implementation to perform, and not a `Then` step.
fn is_action(step: &Value) -> bool {
    step.get("perform").is_some()
}

impl Scenario<'_> {
    /// The steps of the case, which are the scenario's requests.
    pub(super) fn into_steps(mut self) -> Result<Vec<Step>, Problem> {
        if !self.is_skipped {
            return self.requests();
        }

        // A scenario is often skipped just because its steps are not in the vocabulary yet, so a
        // skipped one may be faulty.
        self.fields.claim(&Pointer::of(["steps"]), Claim::Skipped, self.fates);
        match self.requests() {
            Err(problem) if problem.code != ErrorCode::LimitExceeded => Ok(vec![self.request(&[])]),
            requests => requests,
        }
    }

    /// Makes a request for each unbroken series of `Then` steps. A request has all actions from the
    /// start of the scenario, so the implementation keeps no state between requests.
    fn requests(&mut self) -> Result<Vec<Step>, Problem> {
        let steps = self.fields.field("steps").map_or(&[][..], Value::one_or_many);
        self.refuse_unusable_steps(steps)?;

        let numbered: Vec<(usize, &Value)> = steps.iter().enumerate().collect();
        let mut actions = Vec::new();
        let mut requests = Vec::new();
        let mut asserts_something = false;
        // A round is some actions and the `Then` steps after them. The next action starts a new
        // one.
        for round in numbered.chunk_by(|(_, step), (_, next)| is_action(step) || !is_action(next)) {
            for (index, step) in round {
                actions.extend(step.get("perform").cloned());
                self.claim(*index, &Pointer::of(["perform"]), Claim::Action);
            }
            if !requests.is_empty() {
                for action in &actions {
                    self.copies.count(action)?;
                }
            }

            let mut request = self.request(&actions);
            for (index, step) in round.iter().filter(|(_, step)| !is_action(step)) {
                let wants = self
                    .wants(*index, step)
                    .map_err(|problem| self.on_line_of_step(*index, problem))?;
                asserts_something |= !wants.iter().all(Want::is_vacuous);
                request.wants.extend(wants);
            }
            request.label = follow_up_label(requests.len());
            requests.push(request);
        }

        if !asserts_something {
            return Err(ErrorCode::AssertsNothing.because("any answer satisfies its `Then` steps"));
        }
        Ok(requests)
    }

    /// Fails if one of the `steps` is not in the vocabulary, or if none is a `Then` step.
    fn refuse_unusable_steps(&mut self, steps: &[Value]) -> Result<(), Problem> {
        for (index, step) in steps.iter().enumerate() {
            if let Some(reason) = step.get("unbound") {
                return Err(
                    self.on_line_of_step(index, ErrorCode::UnknownStep.because(reason.to_text()))
                );
            }
        }
        if steps.iter().all(is_action) {
            return Err(ErrorCode::AssertsNothing.because("the scenario has no `Then` step"));
        }
        Ok(())
    }

    /// A request to perform the `actions`. Its reply must list the actions that were performed, so
    /// that an implementation cannot pass one over in silence.
    fn request(&self, actions: &[Value]) -> Step {
        let names = actions.iter().filter_map(|action| action.get("action").cloned());
        let performed = Want {
            check: Arc::new(Check { got: Pointer::of(["performed"]), ..Check::default() }),
            value: Held::Own(names.collect()),
        };

        let steps = ("steps".to_owned(), Value::Array(actions.to_vec()));
        let value_typing =
            self.vocabulary.value_typing.clone().map(|typing| ("valueTyping".to_owned(), typing));
        let input = std::iter::once(steps).chain(value_typing).collect();
        Step::new(input, Expect::Accept, vec![performed])
    }

    /// Puts `claim` on a `part` of the step with this `index`, unless the scenario is skipped.
    fn claim(&mut self, index: usize, part: &Pointer, claim: Claim) {
        if !self.is_skipped {
            let step = ["steps".to_owned(), index.to_string()];
            self.fields.claim(&Pointer::of(step.iter().chain(part.tokens())), claim, self.fates);
        }
    }

    /// Gives `problem` the line of the step with this `index`.
    fn on_line_of_step(&mut self, index: usize, problem: Problem) -> Problem {
        match self.fields.locate(&Pointer::of(["steps", &index.to_string()]), self.fates) {
            Some((_, Source::Written(number))) => problem.on_line(self.document.line_at(number)),
            _ => problem,
        }
    }

    /// The wants of the `Then` step with this `index`: one for each assertion of its action. Fails
    /// if those assertions would leave a part of the step unchecked.
    fn wants(&mut self, index: usize, step: &Value) -> Result<Vec<Want>, Problem> {
        let action = step.get("assert").map(Value::to_text).unwrap_or_default();
        let unknown = |reason: &str| ErrorCode::UnknownStep.because(format!("`{action}` {reason}"));
        let assertions = match self.assertions.get(&*action) {
            Some(assertions) if !assertions.is_empty() => assertions,
            _ => return Err(unknown("is asserted, and the config's `assertions` lacks it")),
        };

        let mut step = ThenStep::new(step);
        let mut wants = Vec::new();
        for assertion in assertions {
            wants.push(step.want(assertion).map_err(|reason| unknown(&reason))?);
        }
        if let Some(part) = step.first_unused_part() {
            let message = format!("the `assertions` of `{action}` never use {part}");
            return Err(ErrorCode::UnaccountedField.because(message));
        }

        for (part, claim) in step.claims() {
            self.claim(index, &part, claim);
        }
        Ok(wants)
    }
}
