//! How a kind's files write an input and an answer: the config, read backwards.

use conformkit_suite::config::{Checks, Compare, Completion, Kind, Source};
use conformkit_suite::{Fields, Filter, Pointer};

use super::insertion::Addition;
use crate::{Answer, Map, Reply, Value};

/// A new case, as its fields.
pub(super) struct Spelling<'a> {
    kind: &'a Kind,
    name: &'a str,
    fields: Map,
}

impl<'a> Spelling<'a> {
    /// Each check's `want` is set to what its `got` finds, unless it requires a feature that is not
    /// among those `declared`.
    pub(super) fn of(
        kind: &'a Kind,
        checks: &Checks,
        declared: &[String],
        name: &'a str,
        input: &Value,
        reply: &Reply,
    ) -> Self {
        let mut case = Value::Null;
        let name_field = match &kind.naming.id {
            Some(template) => template.fields().last().cloned(),
            None => Some(Pointer::of(["name"])),
        };
        if let Some(field) = name_field {
            field.set(&mut case, name.into());
        }
        let is_default = |field: &str, value: &Value| {
            kind.completion.iter().any(|it| matches!(it, Completion::Default(own, default) if own == field && **default == *value))
        };
        for (field, value) in input.children().filter(|(field, value)| !is_default(field, value)) {
            Pointer::of([field]).set(&mut case, value.clone());
        }
        let written = |item: &Value| {
            item.get("code").filter(|_| kind.layout.is_envelope).unwrap_or(item).clone()
        };
        for check in &checks.checks {
            let has_plain_one = checks
                .checks
                .iter()
                .any(|it| !it.any_of && (it.from, &it.got) == (check.from, &check.got));
            let answer = match (check.from, &reply.answer) {
                _ if check.any_of && has_plain_one || check.compare == Compare::Pattern => None,
                _ if check.requires.as_ref().is_some_and(|feature| !declared.contains(feature)) => {
                    None
                }
                _ if check.echo || !check.stands_in_for.is_empty() => None,
                (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
                    check.got.get(value).cloned()
                }
                (Source::Diagnostics, _) if !reply.diagnostics.is_empty() => {
                    Some(reply.diagnostics.iter().map(written).collect())
                }
                _ => None,
            };
            match answer {
                Some(list @ Value::Array(_)) if check.any_of => {
                    check.want.set(&mut case, Value::Array(vec![list]))
                }
                Some(answer) => check.want.set(&mut case, answer),
                None => {}
            }
        }
        if let (Some(fails), Answer::Error(_)) = (&checks.fails, &reply.answer) {
            case = flagged(case, fails);
        }
        Self { kind, name, fields: case.as_object().cloned().unwrap_or_default() }
    }

    /// The ways to add it to `document`, whose `last` case is given: after that, or else in a group of its own.
    pub(super) fn additions(self, document: &Value, last: Pointer) -> Vec<Addition> {
        let is_inherited = |name: &String| {
            self.kind
                .completion
                .iter()
                .any(|it| matches!(it, Completion::Inherit(own) if own == name))
        };
        let (inherited, own): (Map, Map) =
            self.fields.clone().into_iter().partition(|(name, _)| is_inherited(name));
        let after_last =
            |fields: &Map| Addition { after: last.clone(), key: None, value: self.written(fields) };
        let mut additions = vec![after_last(&self.fields)];
        if let [way @ .., list, _] = last.tokens()
            && let Some(Value::Object(group)) =
                Pointer::of(way).get(document).filter(|_| !way.is_empty() && !inherited.is_empty())
        {
            additions.insert(0, after_last(&own));
            // The texts of a group, such as its description, are its name.
            let texts =
                group.iter().filter(|(name, it)| it.as_str().is_some() && !is_inherited(name));
            let named = texts.map(|(name, _)| (name.clone(), self.name.into()));
            let value = Value::object(
                named
                    .chain(inherited)
                    .chain([(list.clone(), Value::Array(vec![self.written(&own)]))]),
            );
            let is_a_member = Pointer::of(&way[..way.len() - 1])
                .get(document)
                .is_some_and(|it| it.as_object().is_some());
            additions.push(Addition {
                after: Pointer::of(way),
                key: is_a_member.then(|| self.name.to_owned()),
                value,
            });
        }
        additions
    }

    /// As an object, or as a list if the kind's cases are.
    fn written(&self, fields: &Map) -> Value {
        let positions = self.kind.completion.iter().find_map(|step| match step {
            Completion::Positions { names, .. } => {
                Some(names.iter().map_while(|name| fields.get(name).cloned()).collect())
            }
            _ => None,
        });
        positions.unwrap_or_else(|| Value::Object(fields.clone()))
    }
}

/// `case`, with one of the flags that `fails` reads set so that it holds, unless it holds already.
fn flagged(case: Value, fails: &Filter) -> Value {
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
