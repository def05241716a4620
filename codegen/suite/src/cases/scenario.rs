//! The steps of a scenario as requests. `Given` and `When` steps are the input; `Then` steps are
//! kept back and become checks, so the implementation does not judge itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Expect, Step, Want, follow_up_label, wanted};
use crate::config::{Assertion, Check, Vocabulary};
use crate::document::decimal_literal;
use crate::exact::{Number, Value};
use crate::fates::{Claim, Fates, Traced};
use crate::{ErrorCode, Held, Pointer, Problem};

/// One request for each run of `Then` steps, holding every action before it.
pub(super) fn steps(
    scenario: &Traced,
    assertions: &BTreeMap<String, Vec<Assertion>>,
    vocabulary: &Vocabulary,
    is_skipped: bool,
    fates: &mut Fates,
) -> Result<Vec<Step>, Problem> {
    let written = scenario.field("steps").map_or(&[][..], Value::one_or_many);
    let is_action = |step: &Value| step.get("perform").is_some();
    if written.iter().all(is_action) {
        return Err(ErrorCode::AssertsNothing.because("the scenario has no `Then` step"));
    }
    let mut claim = |index: usize, member: &str, claim: Claim| {
        let pointer = Pointer::of(["steps", &index.to_string(), member]);
        scenario.claim(&pointer, if is_skipped { Claim::Skipped } else { claim }, fates);
    };
    let mut actions = Vec::new();
    let mut steps = Vec::new();
    let numbered: Vec<(usize, &Value)> = written.iter().enumerate().collect();
    for stretch in numbered.chunk_by(|(_, before), (_, step)| is_action(before) || !is_action(step))
    {
        for (index, step) in stretch {
            actions.extend(step.get("perform").cloned());
            claim(*index, "perform", Claim::Action);
        }
        let mut request = request(&actions, vocabulary);
        for (index, step) in stretch.iter().filter(|(_, step)| !is_action(step)) {
            let line = step.get("line").and_then(Value::as_number).and_then(Number::as_integer);
            let wants = wants(step, assertions).map_err(|problem| Problem { line, ..problem })?;
            request.wants.extend(wants);
            claim(*index, "assert", Claim::Assertion);
            claim(*index, "args", Claim::Assertion);
            claim(*index, "literals", Claim::AboutTheFile);
            claim(*index, "line", Claim::AboutTheFile);
        }
        request.label = follow_up_label(steps.len());
        steps.push(request);
    }
    Ok(steps)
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

fn wants(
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
    match arguments.0[..list("args").len()].iter().position(|(_, is_used)| !is_used) {
        None => Ok(wants),
        Some(index) => Err(ErrorCode::UnaccountedField.because(format!(
            "the `assertions` of `{action}` never use its argument {{{index}}}, which is {}",
            arguments.0[index].0
        ))),
    }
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
