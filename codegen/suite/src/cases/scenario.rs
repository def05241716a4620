//! The steps of a scenario as requests. `Given` and `When` steps are the input; `Then` steps are
//! kept back and become checks, so the implementation does not judge itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Expect, Step, Want, follow_up_label, wanted};
use crate::config::{Assertion, Check, Vocabulary};
use crate::document::decimal_literal;
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, Traced};
use crate::{Document, ErrorCode, Held, Pointer, Problem};

/// Makes the requests of one scenario.
pub(super) struct Scenario<'a> {
    pub fields: &'a Traced,
    pub is_skipped: bool,
    pub document: &'a Document,
    pub fates: &'a mut Fates,
}

impl Scenario<'_> {
    /// One request for each run of `Then` steps, holding every action before it.
    pub(super) fn steps(
        mut self,
        assertions: &BTreeMap<String, Vec<Assertion>>,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<Step>, Problem> {
        let written = self.fields.field("steps").map_or(&[][..], Value::one_or_many);
        let is_action = |step: &Value| step.get("perform").is_some();
        if written.iter().all(is_action) {
            return Err(ErrorCode::AssertsNothing.because("the scenario has no `Then` step"));
        }
        let mut actions = Vec::new();
        let mut requests = Vec::new();
        let numbered: Vec<(usize, &Value)> = written.iter().enumerate().collect();
        for stretch in
            numbered.chunk_by(|(_, before), (_, step)| is_action(before) || !is_action(step))
        {
            for (index, step) in stretch {
                actions.extend(step.get("perform").cloned());
                self.claim(*index, &["perform"], Claim::Action);
            }
            let mut request = request(&actions, vocabulary);
            for (index, step) in stretch.iter().filter(|(_, step)| !is_action(step)) {
                let wants = self.wants(*index, step, assertions);
                request.wants.extend(
                    wants.map_err(|problem| Problem { line: self.line_of(*index), ..problem })?,
                );
            }
            request.label = follow_up_label(requests.len());
            requests.push(request);
        }
        Ok(requests)
    }

    /// Records a use of the `part` of step number `index`.
    fn claim(&mut self, index: usize, part: &[&str], claim: Claim) {
        let pointer = Pointer::of(["steps", &index.to_string()].iter().chain(part).copied());
        self.fields.claim(
            &pointer,
            if self.is_skipped { Claim::Skipped } else { claim },
            self.fates,
        );
    }

    fn line_of(&mut self, index: usize) -> Option<u32> {
        match self.fields.locate(&Pointer::of(["steps", &index.to_string()]), self.fates)? {
            (_, Source::Written(number)) => Some(self.document.line_at(number)),
            _ => None,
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
        let list = |name: &str| step.get(name).map_or(&[][..], Value::one_or_many);
        let assertions = (assertions.get(&*action).filter(|assertions| !assertions.is_empty()))
            .ok_or_else(|| unknown("is asserted, and the config's `assertions` lacks it"))?;
        let all = list("args").iter().chain(list("literals"));
        let mut arguments = Arguments(all.map(|argument| (argument, false)).collect());
        let wants: Vec<Want> = (assertions.iter().map(|assertion| arguments.want(assertion)))
            .collect::<Result<_, _>>()
            .map_err(|reason| unknown(&reason))?;

        let (captures, literals) = arguments.0.split_at(list("args").len());
        if let Some(position) = captures.iter().position(|(_, is_used)| !is_used) {
            return Err(ErrorCode::UnaccountedField.because(format!(
                "the `assertions` of `{action}` never use its argument {{{position}}}, which is {}",
                captures[position].0
            )));
        }
        self.claim(index, &["assert"], Claim::Assertion);
        self.claim(index, &["args"], Claim::Assertion);
        // A literal is the vocabulary's, and no part of the scenario, so it need not be used.
        for (position, (_, is_used)) in literals.iter().enumerate() {
            let claim = if *is_used { Claim::Assertion } else { Claim::Default };
            self.claim(index, &["literals", &position.to_string()], claim);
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

/// The value that `text` stands for: JSON other than a string, a number as people write it, `null`
/// if it is empty, and otherwise itself.
fn typed(text: &str) -> Value {
    let json = decimal_literal(text).unwrap_or_else(|| text.to_owned());
    match json.parse() {
        _ if text.is_empty() => Value::Null,
        Ok(Value::String(_)) | Err(_) => text.into(),
        Ok(value) => value,
    }
}

/// The arguments of a `Then` step, each with whether an assertion has used it.
struct Arguments<'a>(Vec<(&'a Value, bool)>);

impl Arguments<'_> {
    fn substituted(&mut self, value: &Value) -> Result<Value, String> {
        let hole = |text: &str| text.strip_prefix('{')?.strip_suffix('}')?.parse::<usize>().ok();
        match (value, value.as_str().and_then(hole)) {
            (_, Some(index)) => {
                let (argument, is_used) =
                    self.0.get_mut(index).ok_or_else(|| format!("has no argument {value}"))?;
                *is_used = true;
                Ok((*argument).clone())
            }
            (Value::Array(items), _) => items.iter().map(|item| self.substituted(item)).collect(),
            _ => Ok(value.clone()),
        }
    }

    fn want(&mut self, assertion: &Assertion) -> Result<Want, String> {
        let mut tokens = Vec::new();
        for token in assertion.got.parse::<Pointer>()?.tokens() {
            tokens.push(self.substituted(&token.as_str().into())?.to_text().into_owned());
        }
        let value = match (self.substituted(&assertion.want)?, &assertion.split) {
            (Value::String(text), Some(separator)) => {
                text.split(separator).map(str::trim).collect()
            }
            (Value::String(text), None) if assertion.typed => typed(text.trim()),
            (value, _) => value,
        };
        let check = Check {
            got: Pointer::of(tokens),
            compare: assertion.compare,
            tolerance: assertion.tolerance,
            ignore_case: assertion.ignore_case,
            ..Check::default()
        };
        let want = Want { check: Arc::new(check), value: Held::Own(value) };
        wanted::refuse_misshapen(&want).map_err(|reason| format!("wants what {reason}"))?;
        Ok(want)
    }
}
