//! `judge = "mdbase"`: a fresh collection for each case, an operation on it, and follow-ups.
//! docs/presets.md gives the rule for each assertion.

mod assertions;
mod collection;
mod matching;

use assertions::Scene;
use collection::{Collection, Setup};
use conformkit_suite::cases::Case;

use crate::judge::{Conversation, Failure, Procedure, Verdict, Way, output_of};
use crate::{Answer, ErrorCode, Map, Problem, Value};

const STEP_FIELDS: [&str; 6] = ["operation", "input", "simulate", "expect", "name", "description"];

const FOLLOW_UPS: [&str; 2] = ["verify_after", "listener_query"];

pub(super) struct Mdbase;

/// The case's own operation, then each that follows it, with the key that it stands under.
fn operations(fields: &Value) -> Vec<(&'static str, &Value)> {
    let mut found = vec![("", fields)];
    for (parent, key) in [
        (fields.get("expect"), "listener_query"),
        (fields.get("expect"), "verify_after"),
        (Some(fields), "verify_after"),
    ] {
        let steps = parent.and_then(|parent| parent.get(key)).map_or(&[][..], Value::one_or_many);
        found.extend(steps.iter().map(|step| (key, step)));
    }
    found
}

impl Procedure for Mdbase {
    fn validate(&self, case: &Case) -> Result<(), Problem> {
        let fields = case.fields.to_value();
        Setup::of_case(&fields)?;
        let asserts = |step: &Value| {
            step.get("expect").is_some_and(|expect| {
                expect.children().any(|(key, _)| !FOLLOW_UPS.contains(&&*key))
            })
        };
        if !operations(&fields).into_iter().any(|(_, step)| asserts(step)) {
            return Err(ErrorCode::AssertsNothing
                .because("neither it nor a follow-up has anything in `expect`"));
        }
        for (key, step) in operations(&fields) {
            if step.get("operation").and_then(Value::as_str).is_none()
                || step.get("expect").is_some_and(|expect| expect.as_object().is_none())
            {
                return Err(ErrorCode::MalformedCase.because(
                    "an operation needs a name in `operation`, and `expect` must be a mapping",
                ));
            }
            let mut unknown = step
                .children()
                .map(|(name, _)| name)
                .filter(|name| !key.is_empty() && !STEP_FIELDS.contains(&&**name));
            let nested = FOLLOW_UPS.into_iter().find(|name| {
                !key.is_empty()
                    && step.get("expect").is_some_and(|expect| expect.get(name).is_some())
            });
            if let Some(name) = unknown.next().or(nested.map(Into::into)) {
                return Err(ErrorCode::UnaccountedField
                    .because(format!("`{name}` has no meaning within `{key}`")));
            }
        }
        Ok(())
    }

    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let unprepared = |problem: Problem| Failure::new(problem.code, problem.message);
        let fields = case.fields.to_value();
        let collection = Collection::create(&Setup::of_case(&fields).map_err(unprepared)?)
            .map_err(unprepared)?;
        let steps: Vec<_> = operations(&fields).into_iter().collect();
        let mut first = None;
        let mut failing = Vec::new();
        for (index, (key, step)) in steps.iter().enumerate() {
            let Err(failure) = perform(&collection, step, implementation) else { continue };
            let failure = collection.anonymized(failure.within(key));
            if Way::of(failure.code) != Some(Way::Wrong) {
                return Err(failure);
            }
            // The later operations go on, so that this failure hides none of theirs.
            failing.push(format!("operation {}", index + 1));
            first.get_or_insert(failure);
        }
        failing.sort();
        let checks = if steps.len() > 1 { failing.into() } else { Box::default() };
        first.map_or(Ok(Verdict::Passed), |failure| Err(Failure { checks, ..failure }))
    }
}

fn perform(
    collection: &Collection,
    step: &Value,
    implementation: &mut dyn Conversation,
) -> Result<(), Failure> {
    let given = |name| step.get(name).filter(|value| **value != Value::Null).cloned();
    let input = given("input").unwrap_or(Value::Object(Map::default()));
    let before = input.get("path").and_then(Value::as_str).and_then(|path| collection.read(path));
    let request = [
        ("collection", Some(collection.path().into())),
        ("operation", given("operation")),
        ("input", Some(input.clone())),
        ("simulate", given("simulate")),
    ];
    let request = request.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let reply = implementation.ask(&request.collect())?;
    let mut reply = match reply.answer {
        Answer::Error(error) => Value::object([("valid", false.into()), ("error", error)]),
        _ => output_of(reply)?,
    };
    collection.anonymize(&mut reply);
    let scene = Scene { collection, input: &input, reply: &reply, before: before.as_deref() };
    Failure::unless_empty(&scene.differences(
        given("expect").as_ref().and_then(Value::as_object).unwrap_or(&Map::default()),
    ))
}
