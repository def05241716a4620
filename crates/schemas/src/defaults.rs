//! Holds the config's `defaults` to the schema of the cases, as the type of the input comes from it.

use crate::LoadedSchema;
use conformkit_exact::{Tape, Value};
use conformkit_suite::config::{Completion, Config, Kind};
use conformkit_suite::{ErrorCode, Place, Pointer, Problem};

/// Each default of an input that the schema would not allow a case in `document` to have.
pub(crate) fn violations(
    config: &Config,
    kind: &Kind,
    schema: &LoadedSchema,
    document: &Value,
    cases: &[Place],
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for step in &kind.completion {
        let Completion::Default(name, value) = step else { continue };
        let is_input = kind.is_envelope_input(name) || kind.sending.lists_field(name);
        let lacks_it = |case: &&Place| {
            let fields = case.pointer.get(document).and_then(Value::as_object);
            fields.is_some_and(|fields| !fields.contains_key(name))
        };
        let Some(case) = cases.iter().find(lacks_it).filter(|_| is_input) else { continue };
        let mut way = Vec::new();
        let mut trial = without_other_items(document, case.pointer.tokens(), &mut way);
        if let Some(Value::Object(fields)) = Pointer::of(&way).get_mut(&mut trial) {
            fields.insert(name.clone(), Value::clone(value));
        }
        // A field that the schema has never heard of is the config's own, and may be anything.
        let field = Pointer::of(way.iter().chain([name]));
        let is_about_it =
            |pointer: &str| pointer.parse().is_ok_and(|at: Pointer| at.is_within(&field));
        let errors = schema.validator.errors(Tape::of(&trial).root());
        if let Some(error) = errors.iter().find(|error| is_about_it(&error.pointer)) {
            let message =
                format!("the default of `{name}` breaks {}: {}", schema.name(), error.message);
            problems
                .push(config.place(ErrorCode::FixtureBreaksItsSchema.because(message), "defaults"));
        }
    }
    problems
}

/// `value` with each list on the way to `tokens` cut down to that one item, so that validating it
/// is cheap. `way` gets the item's new place: `/tests/7` becomes `/tests/0`.
fn without_other_items(value: &Value, tokens: &[String], way: &mut Vec<String>) -> Value {
    let [token, rest @ ..] = tokens else { return value.clone() };
    way.push(if value.as_array().is_some() { "0".to_owned() } else { token.clone() });
    let mut inner = value.get(token).map(|child| without_other_items(child, rest, way));
    match value {
        Value::Object(members) => Value::object(members.iter().map(|(name, member)| {
            (name, inner.take_if(|_| name == token).unwrap_or_else(|| member.clone()))
        })),
        _ => inner.into_iter().collect(),
    }
}
