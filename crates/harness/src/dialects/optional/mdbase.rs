//! `judge = "mdbase"`: the procedure for the mdbase suite.
//!
//! mdbase treats a folder of Markdown files, called a *collection*, as a database. Each case gets a
//! fresh collection, runs one operation on it and then any follow-ups, and checks each reply and the
//! files on disk against the operation's `expect`. docs/presets.md gives the rule for each assertion.

mod assertions;
mod collection;
mod frontmatter;
mod matching;
mod setup;

use assertions::OperationResult;
use collection::Collection;
use conformkit_suite::cases::Case;
use setup::Setup;

use crate::judge::{Conversation, Failure, Procedure, Verdict, Way, output_of};
use crate::{Answer, ErrorCode, Map, Problem, Value};

/// The fields that a follow-up may have.
const FOLLOW_UP_FIELDS: [&str; 6] =
    ["operation", "input", "simulate", "expect", "name", "description"];

/// The keys of an `expect` that hold follow-ups rather than assertions.
const FOLLOW_UP_KEYS: [&str; 2] = ["verify_after", "listener_query"];

pub(super) struct Mdbase;

impl Procedure for Mdbase {
    fn validate(&self, case: &Case) -> Result<(), Problem> {
        let fields = case.fields.to_value();
        Setup::of_case(&fields)?;

        let operations = operations(&fields);
        if !operations.iter().any(Operation::asserts_something) {
            return Err(ErrorCode::AssertsNothing
                .because("neither it nor a follow-up has anything in `expect`"));
        }
        operations.iter().try_for_each(Operation::validate)
    }

    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let fields = case.fields.to_value();
        let collection = Setup::of_case(&fields)
            .and_then(|setup| Collection::create(&setup))
            .map_err(|problem| Failure::new(problem.code, problem.message))?;

        let operations = operations(&fields);
        let mut first_failure = None;
        let mut failed_names = Vec::new();
        for (index, operation) in operations.iter().enumerate() {
            let Err(failure) = operation.perform(&collection, implementation) else { continue };
            let failure = collection.anonymized(failure.within(operation.key));
            if Way::of(failure.code) != Some(Way::Wrong) {
                return Err(failure);
            }
            // After a wrong answer the later operations still run, so that it hides none of theirs.
            failed_names.push(format!("operation {}", index + 1));
            first_failure.get_or_insert(failure);
        }

        let Some(mut failure) = first_failure else { return Ok(Verdict::Passed) };
        if operations.len() > 1 {
            failed_names.sort();
            failure.checks = failed_names.into();
        }
        Err(failure)
    }
}

/// The operation of a case, or one of its follow-ups.
struct Operation<'a> {
    /// The key that a follow-up stands under. It is empty for the case's own operation.
    key: &'static str,
    fields: &'a Value,
}

/// The operations of the case with these `fields`, in the order in which they run.
fn operations(fields: &Value) -> Vec<Operation<'_>> {
    let mut operations = vec![Operation { key: "", fields }];
    for (parent, key) in [
        (fields.get("expect"), "listener_query"),
        (fields.get("expect"), "verify_after"),
        (Some(fields), "verify_after"),
    ] {
        let Some(follow_ups) = parent.and_then(|parent| parent.get(key)) else { continue };
        operations.extend(follow_ups.one_or_many().iter().map(|fields| Operation { key, fields }));
    }
    operations
}

impl Operation<'_> {
    fn asserts_something(&self) -> bool {
        let Some(expect) = self.fields.get("expect") else { return false };
        expect.children().any(|(key, _)| !FOLLOW_UP_KEYS.contains(&&*key))
    }

    fn validate(&self) -> Result<(), Problem> {
        let has_name = self.fields.get("operation").and_then(Value::as_str).is_some();
        let is_expect_a_mapping =
            self.fields.get("expect").is_none_or(|expect| expect.as_object().is_some());
        if !has_name || !is_expect_a_mapping {
            return Err(ErrorCode::MalformedCase.because(
                "an operation needs a name in `operation`, and `expect` must be a mapping",
            ));
        }

        // The fields of the case itself are accounted for by the scan.
        let is_follow_up = !self.key.is_empty();
        if is_follow_up && let Some(name) = self.ignored_field() {
            let message = format!("`{name}` has no meaning within `{}`", self.key);
            return Err(ErrorCode::UnaccountedField.because(message));
        }
        Ok(())
    }

    /// A field of a follow-up that nothing would read: an unknown one, or a further follow-up.
    fn ignored_field(&self) -> Option<String> {
        let mut names = self.fields.children().map(|(name, _)| name);
        if let Some(unknown) = names.find(|name| !FOLLOW_UP_FIELDS.contains(&&**name)) {
            return Some(unknown.into_owned());
        }
        let expect = self.fields.get("expect")?;
        FOLLOW_UP_KEYS.into_iter().find(|key| expect.get(key).is_some()).map(str::to_owned)
    }

    /// The field called `name`, unless it is missing or null.
    fn field(&self, name: &str) -> Option<&Value> {
        self.fields.get(name).filter(|value| **value != Value::Null)
    }

    /// Has `implementation` run the operation on `collection`, and checks the result.
    fn perform(
        &self,
        collection: &Collection,
        implementation: &mut dyn Conversation,
    ) -> Result<(), Failure> {
        let empty = Value::Object(Map::default());
        let input = self.field("input").unwrap_or(&empty);
        let path = input.get("path").and_then(Value::as_str);
        let text_before = path.and_then(|path| collection.read(path));

        let request = [
            ("collection", Some(collection.path().into())),
            ("operation", self.field("operation").cloned()),
            ("input", Some(input.clone())),
            ("simulate", self.field("simulate").cloned()),
        ];
        let request =
            request.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let reply = implementation.ask(&request.collect())?;

        // The suite expects an error as a part of an ordinary reply.
        let mut reply = match reply.answer {
            Answer::Error(error) => Value::object([("valid", false.into()), ("error", error)]),
            _ => output_of(reply)?,
        };
        collection.anonymize(&mut reply);

        let result = OperationResult {
            collection,
            input,
            reply: &reply,
            text_before: text_before.as_deref(),
        };
        let no_assertions = Map::default();
        let expect = self.field("expect").and_then(Value::as_object).unwrap_or(&no_assertions);
        Failure::unless_empty(&result.differences(expect))
    }
}
