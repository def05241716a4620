//! Writes an input and an answer as the fields of a case.
//!
//! A config says how to get the input and the expectation out of a case. This does the reverse.

use std::sync::Arc;

use conformkit_suite::config::{Check, Checks, Compare, Completion, Kind, Source};
use conformkit_suite::{Fields, Filter, Pointer};

use super::insertion::Addition;
use crate::{Answer, Map, Reply, Value};

/// A new case, as its fields.
pub(super) struct NewCase<'a> {
    kind: &'a Kind,
    name: &'a str,
    fields: Map,
}

impl<'a> NewCase<'a> {
    /// The case `name`, which sends `input` and expects `reply`. A check is left out if it requires
    /// a feature that is not among the implementation's `features`.
    pub(super) fn of(
        kind: &'a Kind,
        checks: &Checks,
        features: &[String],
        name: &'a str,
        input: &Value,
        reply: &Reply,
    ) -> Self {
        let mut case = Value::Null;
        if let Some(field) = name_field(kind) {
            field.set(&mut case, name.into());
        }

        for (field, value) in input.children() {
            if !is_default(kind, &field, value) {
                Pointer::of([field]).set(&mut case, value.clone());
            }
        }

        for check in checks.checks.iter().filter(|check| takes_expectation(check, checks, features))
        {
            if let Some(expected) = expectation(kind, check, reply) {
                check.want.set(&mut case, expected);
            }
        }

        if let (Some(fails), Answer::Error(_)) = (&checks.fails, &reply.answer) {
            case = marked_as_failing(case, fails);
        }
        Self { kind, name, fields: case.as_object().cloned().unwrap_or_default() }
    }

    /// The ways to add the case to `document`, best first. `last` points at its last case.
    pub(super) fn additions(&self, document: &Value, last: &Pointer) -> Vec<Addition> {
        let after_last = |fields: &Map| Addition {
            after: last.clone(),
            key: None,
            value: self.case_value(fields),
        };
        let (inherited, own): (Map, Map) =
            self.fields.clone().into_iter().partition(|(name, _)| self.is_inherited(name));

        // If cases inherit fields from a group, the last group may have the right values already.
        // If not, the case can state them itself, or else get a group of its own.
        if let [group_path @ .., list_name, _] = last.tokens()
            && let Some((_, parent_path)) = group_path.split_last()
            && !inherited.is_empty()
            && let Some(Value::Object(last_group)) = Pointer::of(group_path).get(document)
        {
            let is_member =
                Pointer::of(parent_path).get(document).and_then(Value::as_object).is_some();
            let in_new_group = Addition {
                after: Pointer::of(group_path),
                key: is_member.then(|| self.name.to_owned()),
                value: self.new_group(last_group, list_name, inherited, &own),
            };
            return vec![after_last(&own), after_last(&self.fields), in_new_group];
        }
        vec![after_last(&self.fields)]
    }

    fn is_inherited(&self, field: &str) -> bool {
        self.kind
            .completion
            .iter()
            .any(|step| matches!(step, Completion::Inherit(name) if name == field))
    }

    /// A group that is shaped like `model`. It has the `inherited` fields, and its member
    /// `list_name` holds one case with the `own` fields.
    fn new_group(&self, model: &Map, list_name: &str, inherited: Map, own: &Map) -> Value {
        // The group's labels, such as its description, are all set to the name of the case.
        let labels = model
            .iter()
            .filter(|(field, value)| value.as_str().is_some() && !self.is_inherited(field))
            .map(|(field, _)| (field.clone(), self.name.into()));
        let cases = (list_name.to_owned(), Value::Array(vec![self.case_value(own)]));
        Value::object(labels.chain(inherited).chain([cases]))
    }

    /// A case with these `fields`. It is a list if the kind's cases are, and otherwise an object.
    fn case_value(&self, fields: &Map) -> Value {
        for step in &self.kind.completion {
            if let Completion::Positions { names, .. } = step {
                return names.iter().map_while(|name| fields.get(name).cloned()).collect();
            }
        }
        Value::Object(fields.clone())
    }
}

/// The field that holds the name of a case of `kind`, if any does.
fn name_field(kind: &Kind) -> Option<Pointer> {
    match &kind.naming.id {
        Some(template) => template.fields().last().cloned(),
        None => Some(Pointer::of(["name"])),
    }
}

/// Whether a case of `kind` that lacks `field` gets this `value` anyway.
fn is_default(kind: &Kind, field: &str, value: &Value) -> bool {
    kind.completion.iter().any(|step| match step {
        Completion::Default(name, default) => name == field && **default == *value,
        _ => false,
    })
}

/// Whether the new case should state an expected value for `check`, which is one of `checks`.
fn takes_expectation(check: &Check, checks: &Checks, features: &[String]) -> bool {
    // A list of alternatives is not needed if another check takes the same value plainly.
    let is_plain_twin =
        |other: &Arc<Check>| !other.any_of && other.from == check.from && other.got == check.got;
    let is_redundant = check.any_of && checks.checks.iter().any(is_plain_twin);
    let lacks_feature = check.requires.as_ref().is_some_and(|feature| !features.contains(feature));

    !is_redundant
        && !lacks_feature
        && check.compare != Compare::Pattern
        && !check.echo
        && check.stands_in_for.is_empty()
}

/// The expected value with which `check` accepts `reply`, if the reply has the part that it checks.
fn expectation(kind: &Kind, check: &Check, reply: &Reply) -> Option<Value> {
    let got = match (check.from, &reply.answer) {
        (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
            check.got.get(value)?.clone()
        }
        (Source::Diagnostics, _) if !reply.diagnostics.is_empty() => reply
            .diagnostics
            .iter()
            .map(|diagnostic| expected_diagnostic(kind, diagnostic))
            .collect(),
        _ => return None,
    };

    // With `any_of`, a bare list would be read as a list of alternatives.
    let needs_wrapping = check.any_of && matches!(got, Value::Array(_));
    Some(if needs_wrapping { Value::Array(vec![got]) } else { got })
}

/// An envelope states only the code of a diagnostic.
fn expected_diagnostic(kind: &Kind, diagnostic: &Value) -> Value {
    match diagnostic.get("code") {
        Some(code) if kind.layout.is_envelope => code.clone(),
        _ => diagnostic.clone(),
    }
}

/// Makes `case` match the filter `fails`, by setting one of the filter's fields to a boolean. The
/// case is returned unchanged if it matches already, or if no boolean makes it match.
fn marked_as_failing(case: Value, fails: &Filter) -> Value {
    let holds = |case: &Value| Fields::of(case.clone()).is_ok_and(|fields| fails.matches(&fields));
    if holds(&case) {
        return case;
    }

    for field in fails.fields() {
        for flag in [true, false] {
            let mut flagged = case.clone();
            field.set(&mut flagged, flag.into());
            if holds(&flagged) {
                return flagged;
            }
        }
    }
    case
}
