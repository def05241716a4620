//! Small reports for unit tests.

use conformkit_harness::ledger::Tally;
use serde_json::{Value, json};

use super::stored::Stored;
use crate::ErrorCode;

/// The entry of a case that has this `outcome` and no failure.
pub fn case(id: &str, outcome: &str) -> Value {
    json!({"id": id, "outcome": outcome})
}

pub fn passed(id: &str) -> Value {
    case(id, "passed")
}

/// The entry of a case that failed with `code`, in these `checks`.
pub fn failing(id: &str, outcome: &str, code: ErrorCode, checks: &[&str]) -> Value {
    let failure = json!({"code": code.code(), "message": "", "checks": checks});
    json!({"id": id, "outcome": outcome, "failure": failure})
}

pub fn failed(id: &str) -> Value {
    failing(id, "failed", ErrorCode::WrongAnswer, &[])
}

/// A report of the current format, with these `cases` and a summary that counts them.
pub fn report(cases: &[Value]) -> Stored {
    report_with(json!({}), cases)
}

/// The same, with `members` added to the report or put in place of its usual ones.
pub fn report_with(members: Value, cases: &[Value]) -> Stored {
    let mut report = json!({
        "reportFormat": "1.2",
        "implementation": {"name": "ours"},
        "summary": Tally::default().summary(),
        "cases": cases,
    });
    for (name, value) in members.as_object().unwrap() {
        report[name] = value.clone();
    }

    let mut stored = Stored::parse(report.to_string()).unwrap();
    stored.head.summary = stored.tally.summary();
    stored
}
