//! The steps of a scenario as requests. `Given` and `When` steps are the input; `Then` steps are
//! kept back and become checks, so the implementation does not judge itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::then_step::ThenStep;
use super::{Expect, Step, Want, follow_up_label};
use crate::config::{Assertion, Check, Vocabulary};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced};
use crate::fields::Copies;
use crate::{Document, ErrorCode, Held, Pointer, Problem};

/// Makes the requests of one scenario.
pub(super) struct Scenario<'a> {
    pub fields: &'a Traced,
    pub is_skipped: bool,
    pub document: &'a Document,
    pub fates: &'a mut Fates,
    pub copies: &'a mut Copies,
}

fn is_action(step: &Value) -> bool {
    step.get("perform").is_some()
}

impl Scenario<'_> {
    /// One request for each run of `Then` steps, holding every action before it.
    pub(super) fn steps(
        mut self,
        assertions: &BTreeMap<String, Vec<Assertion>>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<Step>, Problem> {
        if !self.is_skipped {
            return self.requests(assertions, vocabulary);
        }
        // A scenario is often skipped just because its steps are not there yet.
        self.fields.claim(&Pointer::of(["steps"]), Claim::Skipped, self.fates);
        match self.requests(assertions, vocabulary) {
            Err(problem) if problem.code != ErrorCode::LimitExceeded => {
                Ok(vec![request(&[], vocabulary)])
            }
            requests => requests,
        }
    }

    fn requests(
        &mut self,
        assertions: &BTreeMap<String, Vec<Assertion>>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<Step>, Problem> {
        let written = self.fields.field("steps").map_or(&[][..], Value::one_or_many);
        let numbered: Vec<(usize, &Value)> = written.iter().enumerate().collect();
        for (index, step) in &numbered {
            if let Some(reason) = step.get("unbound") {
                return Err(self.at_step(*index, ErrorCode::UnknownStep.because(reason.to_text())));
            }
        }
        if written.iter().all(is_action) {
            return Err(ErrorCode::AssertsNothing.because("the scenario has no `Then` step"));
        }

        let mut actions = Vec::new();
        let mut requests = Vec::new();
        let mut asserts = false;
        for stretch in
            numbered.chunk_by(|(_, before), (_, step)| is_action(before) || !is_action(step))
        {
            for (index, step) in stretch {
                actions.extend(step.get("perform").cloned());
                self.claim(*index, &Pointer::of(["perform"]), Claim::Action);
            }
            if !requests.is_empty() {
                actions.iter().try_for_each(|action| self.copies.count(action))?;
            }

            let mut request = request(&actions, vocabulary);
            for (index, step) in stretch.iter().filter(|(_, step)| !is_action(step)) {
                let wants = self.wants(*index, step, assertions);
                let wants = wants.map_err(|problem| self.at_step(*index, problem))?;
                asserts |= !wants.iter().all(Want::is_vacuous);
                request.wants.extend(wants);
            }
            request.label = follow_up_label(requests.len());
            requests.push(request);
        }
        if !asserts {
            return Err(ErrorCode::AssertsNothing.because("any answer satisfies its `Then` steps"));
        }
        Ok(requests)
    }

    /// Records a use of the `part` of step number `index`.
    fn claim(&mut self, index: usize, part: &Pointer, claim: Claim) {
        if !self.is_skipped {
            let step = ["steps".to_owned(), index.to_string()];
            self.fields.claim(&Pointer::of(step.iter().chain(part.tokens())), claim, self.fates);
        }
    }

    /// `problem`, on the line of step number `index`.
    fn at_step(&mut self, index: usize, problem: Problem) -> Problem {
        match self.fields.locate(&Pointer::of(["steps", &index.to_string()]), self.fates) {
            Some((_, Source::Written(number))) => problem.on_line(self.document.line_at(number)),
            _ => problem,
        }
    }

    /// What the `Then` step with this `index` wants.
    fn wants(
        &mut self,
        index: usize,
        step: &Value,
        assertions: &BTreeMap<String, Vec<Assertion>>,
    ) -> Result<Vec<Want>, Problem> {
        let action = step.get("assert").map(Value::to_text).unwrap_or_default();
        let unknown = |reason: &str| ErrorCode::UnknownStep.because(format!("`{action}` {reason}"));
        let assertions = assertions.get(&*action).filter(|assertions| !assertions.is_empty());
        let assertions = assertions
            .ok_or_else(|| unknown("is asserted, and the config's `assertions` lacks it"))?;

        let mut step = ThenStep::new(step);
        let mut wants = Vec::new();
        for assertion in assertions {
            wants.push(step.want(assertion).map_err(|reason| unknown(&reason))?);
        }
        if let Some(part) = step.first_unused() {
            let message = format!("the `assertions` of `{action}` never use {part}");
            return Err(ErrorCode::UnaccountedField.because(message));
        }
        for (part, claim) in step.claims() {
            self.claim(index, &part, claim);
        }
        Ok(wants)
    }
}

/// The reply must list the actions that were performed, so one that is passed over shows.
fn request(actions: &[Value], vocabulary: &Vocabulary) -> Step {
    let names = actions.iter().filter_map(|action| action.get("action").cloned());
    let performed = Want {
        check: Arc::new(Check { got: Pointer::of(["performed"]), ..Check::default() }),
        value: Held::Own(names.collect()),
    };
    let typing = vocabulary.value_typing.clone().map(|typing| ("valueTyping".to_owned(), typing));
    let input = [("steps".to_owned(), Value::Array(actions.to_vec()))].into_iter().chain(typing);
    Step::new(input.collect(), Expect::Accept, vec![performed])
}
