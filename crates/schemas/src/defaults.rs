//! Holds the config's `defaults` to the schema of the cases. The type of a case's input is generated
//! from that schema, so a default that breaks it could not be read.

use crate::LoadedSchema;
use conformkit_exact::{Tape, Value};
use conformkit_suite::config::{Completion, Config, Kind};
use conformkit_suite::{ErrorCode, Pointer, Problem, ValueLocation};

/// A problem for each default of an input that `schema` would not allow. Each default is tried in
/// the first of the `cases` of `document` that lacks its field.
pub(crate) fn violations(
    config: &Config,
    kind: &Kind,
    schema: &LoadedSchema,
    document: &Value,
    cases: &[ValueLocation],
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for step in &kind.completion {
        let Completion::Default(name, value) = step else { continue };
        if !kind.is_envelope_input(name) && !kind.sending.lists_field(name) {
            continue;
        }

        let lacks_field = |case: &&ValueLocation| {
            let fields = case.pointer.get(document).and_then(Value::as_object);
            fields.is_some_and(|fields| !fields.contains_key(name))
        };
        if let Some(case) = cases.iter().find(lacks_field)
            && let Some(error) = error_of_field(schema, document, &case.pointer, name, value)
        {
            let message =
                format!("the default of `{name}` breaks {}: {}", schema.name(), error.message);
            let problem = ErrorCode::FixtureBreaksItsSchema.because(message);
            problems.push(config.point_at_key(problem, kind, "defaults"));
        }
    }
    problems
}

/// What `schema` would find wrong with `value`, if the `case` of `document` had it as the field `name`.
fn error_of_field(
    schema: &LoadedSchema,
    document: &Value,
    case: &Pointer,
    name: &str,
    value: &Value,
) -> Option<conformkit_exact::Error> {
    let mut path = Vec::new();
    let mut trial = without_other_items(document, case.tokens(), &mut path);
    if let Some(Value::Object(fields)) = Pointer::of(&path).get_mut(&mut trial) {
        fields.insert(name.to_owned(), value.clone());
    }

    // Only errors within the field count. A field that the schema does not know is the config's
    // own, and may be anything.
    path.push(name.to_owned());
    let field = Pointer::of(&path);
    let errors = schema.validator.errors(Tape::of(&trial).root());
    errors
        .into_iter()
        .find(|error| error.pointer.parse().is_ok_and(|pointer: Pointer| pointer.is_within(&field)))
}

/// `value` with each list on the way to `tokens` cut down to that one item, so that validating it
/// is cheap. `path` gets the item's new place: `/tests/7` becomes `/tests/0`.
fn without_other_items(value: &Value, tokens: &[String], path: &mut Vec<String>) -> Value {
    let [token, rest @ ..] = tokens else { return value.clone() };
    path.push(if value.as_array().is_some() { "0".to_owned() } else { token.clone() });
    let mut inner = value.get(token).map(|child| without_other_items(child, rest, path));
    match value {
        Value::Object(members) => Value::object(members.iter().map(|(name, member)| {
            (name, inner.take_if(|_| name == token).unwrap_or_else(|| member.clone()))
        })),
        _ => inner.into_iter().collect(),
    }
}
