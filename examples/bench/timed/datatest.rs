//! golden-liquid through datatest-stable and handwritten structs.

mod render;

use std::collections::BTreeMap;

#[derive(serde::Deserialize)]
struct File {
    tests: Vec<Case>,
}

#[derive(serde::Deserialize)]
struct Case {
    name: String,
    template: String,
    data: Option<serde_json::Value>,
    #[serde(default)]
    templates: BTreeMap<String, String>,
    result: Option<String>,
    #[serde(default)]
    results: Vec<String>,
    #[serde(default)]
    invalid: bool,
}

fn run(_: &std::path::Path, text: String) -> datatest_stable::Result<()> {
    let mut failed = Vec::new();
    for case in serde_json::from_str::<File>(&text)?.tests {
        let holds = match std::panic::catch_unwind(|| {
            render::render(&case.template, case.data, case.templates.into_iter()).ok()
        }) {
            Ok(Some(output)) => {
                case.result.iter().chain(&case.results).any(|wanted| *wanted == output)
            }
            Ok(None) => case.invalid,
            Err(_) => false,
        };
        failed.extend((!holds).then_some(case.name));
    }
    if failed.is_empty() { Ok(()) } else { Err(failed.join(", ").into()) }
}

datatest_stable::harness! {
    { test = run, root = concat!(env!("LIQUID_SUITE"), "/tests"), pattern = r"\.json$" },
}
