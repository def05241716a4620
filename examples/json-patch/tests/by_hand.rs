use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

#[derive(serde::Deserialize)]
struct Case {
    doc: Value,
    patch: Value,
    expected: Option<Value>,
    error: Option<String>,
    #[serde(default)]
    disabled: bool,
}

fn apply(mut doc: Value, patch: Value) -> Result<Value, Failed> {
    let patch: json_patch::Patch = serde_json::from_value(patch)?;
    json_patch::patch(&mut doc, &patch)?;
    Ok(doc)
}

fn check(case: Case) -> Result<(), Failed> {
    match (apply(case.doc, case.patch), case.error) {
        (Err(_), Some(_)) => Ok(()),
        (Ok(doc), None) if Some(&doc) == case.expected.as_ref() => Ok(()),
        (got, error) => Err(format!("wanted {:?} or {error:?}, got {got:?}", case.expected).into()),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut trials = Vec::new();
    for file in ["tests.json", "spec_tests.json"] {
        let text = std::fs::read_to_string(format!("{}/{file}", env!("JSON_PATCH_SUITE")))?;
        for (index, case) in serde_json::from_str::<Vec<Case>>(&text)?.into_iter().enumerate() {
            let disabled = case.disabled;
            let trial = Trial::test(format!("{file}::{index}"), || check(case));
            trials.push(trial.with_ignored_flag(disabled));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
