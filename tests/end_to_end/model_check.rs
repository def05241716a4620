//! A handwritten type against its schema.

use conformkit::{ErrorCode, ModelCheck, Problems};
use serde::{Deserialize, Serialize};

use crate::support::Scratch;

const SCHEMA: &str = r#"{
  "type": "object", "required": ["id", "steps"], "additionalProperties": false,
  "properties": {
    "id": { "type": "integer", "minimum": 0, "maximum": 255 },
    "note": { "type": "string" },
    "steps": { "type": "array", "items": { "enum": ["up", "down"] } }
  }
}"#;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Up,
    Down,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Close {
    id: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Sloppy {
    id: i8,
    #[serde(default)]
    steps: Vec<String>,
}

const NULL_NOTE: &str = "accepts /note against type";

fn check(scratch: &Scratch, document: &str) -> ModelCheck {
    scratch
        .write("s.json", SCHEMA)
        .write("valid/a.yaml", document)
        .write("invalid/a.json", r#"{"id": 1}"#);
    let pattern = |folder: &str| format!("{}/*", scratch.path(folder).display());
    ModelCheck::new(scratch.path("s.json")).valid(&pattern("valid")).invalid(&pattern("invalid"))
}

fn codes(problems: Problems) -> Vec<ErrorCode> {
    problems.0.iter().map(|problem| problem.code).collect()
}

#[test]
fn gaps_are_found_in_both_directions() {
    let scratch = Scratch::new();
    let found =
        check(&scratch, "{id: 1, note: n, steps: [up]}").run::<Sloppy>().unwrap_err().to_string();
    let gaps = [
        "accepts /id against minimum",
        "accepts /steps against required",
        "accepts /steps/* against enum",
        "accepts /unknown-member against additionalProperties",
        "loses /note",
        "rejects /id as 255",
    ];
    for gap in gaps {
        assert!(found.contains(&format!("\"{gap}\"")), "no {gap} in {found}");
    }
}

#[test]
fn a_gap_must_be_listed_and_an_entry_must_be_a_gap() {
    let scratch = Scratch::new();
    let unlisted = check(&scratch, "{id: 1, note: n, steps: [up]}");
    assert_eq!(codes(unlisted.run::<Close>().unwrap_err()), [ErrorCode::ModelGap]);
    let listed = unlisted.known_gap(NULL_NOTE, "Option takes null");
    let summary = listed.run::<Close>().unwrap();
    assert!(
        summary.documents == 2 && summary.known_gaps == 1 && summary.mutations > 30,
        "{summary:?}"
    );
    assert_eq!(
        codes(listed.clone().known_gap("loses /id", "once").run::<Close>().unwrap_err()),
        [ErrorCode::StaleEntry]
    );
    assert_eq!(
        codes(listed.exempt("note", "rare").run::<Close>().unwrap_err()),
        [ErrorCode::StaleEntry]
    );
}

#[test]
fn an_unexercised_property_needs_a_reason() {
    let scratch = Scratch::new();
    let check = check(&scratch, "{id: 1, steps: []}");
    let problems = check.run::<Close>().unwrap_err();
    assert_eq!(
        (problems.0[0].line, codes(problems)),
        (Some(5), vec![ErrorCode::UnexercisedProperty])
    );
    assert!(check.clone().exempt("/properties/note", "").run::<Close>().is_err());
    check.exempt("/properties/note", "rare").run::<Close>().unwrap();
}

#[test]
fn a_fixture_on_the_wrong_side_is_refused() {
    let scratch = Scratch::new();
    let check = check(&scratch, "{id: 256, note: n, steps: []}");
    scratch.write("invalid/a.json", r#"{"id": 1, "steps": []}"#);
    let found = codes(check.run::<Close>().unwrap_err());
    assert!(
        found.contains(&ErrorCode::FixtureBreaksItsSchema)
            && found.contains(&ErrorCode::MalformedCase)
    );
}
