//! Presets, on small suites of our own in each upstream's layout.

use conformkit::internal::Verdict;
use conformkit::{Bytes, ErrorCode, Value, exact::FromValue};

use crate::judges::verdicts;
use crate::support::{Scratch, adapter};

fn code(verdict: &Verdict) -> Option<ErrorCode> {
    if let Verdict::Failed(failure) = verdict { Some(failure.code) } else { None }
}

#[test]
fn yaml_cases_are_translated_after_crlf_and_inherit_all_but_fail() {
    let file = "- name: n\n  fail: true\n  yaml: |\n    ⇔a:␣—————»b←\n    ↵\n    c∎\n  json: '1'\n- tree: t\n- json: null\n";
    let scratch = Scratch::new();
    let listed = [file.to_owned(), file.replace('\n', "\r\n")].map(|text| {
        scratch
            .write("src/A.yaml", text)
            .run("list . --preset yaml --json --requests")
            .exits(0)
            .stdout
    });
    assert_eq!(listed[0], listed[1]);
    let cases: serde_json::Value = serde_json::from_str(&listed[0]).unwrap();
    assert_eq!(
        cases[2]["requests"][1],
        serde_json::json!({"yaml": "\u{feff}a: \tb\r\n\nc", "mode": "reader"})
    );
    let judged = verdicts(&scratch, "yaml", |_| Value::object([("json", 1.into())]));
    assert!(
        code(&judged[0]) == Some(ErrorCode::WronglyAccepted)
            && judged[1] == Verdict::Passed
            && matches!(judged[2], Verdict::Recorded(_))
    );
    assert!(
        verdicts(&scratch, "yaml", Value::clone)
            .iter()
            .all(|verdict| code(verdict) == Some(ErrorCode::RunsDisagree))
    );
}

#[test]
fn a_parser_that_splits_utf_8_wrongly_is_caught() {
    let scratch = Scratch::new();
    scratch.write("conformance/cases/a.json", r#"{"cases": [{"id": "a", "input": ["é", {"repeat": "x", "times": 2}], "expect": {"issues": [], "state": "éxx"}}]}"#);
    scratch.write(
        "conformance/transport/sse.json",
        r#"{"cases": [{"id": "b", "response": {"body": ""}, "expect": {"ended": true}}]}"#,
    );
    let parse = |decode: fn(Vec<Bytes>) -> String| {
        verdicts(&scratch, "omni-ir", |input| {
            let chunks = input.get("input").map(|chunks| Vec::from_value(chunks).unwrap());
            assert!(
                chunks.is_none()
                    || input.get("tools").unwrap().to_string() == r#"["payments.confirm"]"#
            );
            Value::object([
                ("issues", Value::Array(Vec::new())),
                ("state", decode(chunks.unwrap_or_default()).into()),
            ])
        })
        .remove(0)
    };
    assert_eq!(
        parse(|chunks| String::from_utf8(chunks.into_iter().flat_map(|chunk| chunk.0).collect())
            .unwrap()),
        Verdict::Passed
    );
    assert_eq!(
        code(&parse(|chunks| chunks.iter().map(|chunk| String::from_utf8_lossy(chunk)).collect())),
        Some(ErrorCode::RunsDisagree)
    );
    scratch
        .run(&format!("run . --preset omni-ir --kind parse {}", adapter("always echo")))
        .exits(1)
        .says(&["CK-1004", "the first is whole, and the second in chunks of 1"]);
}

pub const FEATURE: &str = "bdd/conformance/a.feature";

pub fn regelrecht() -> Scratch {
    let scratch = Scratch::new();
    let golden = r#"{"test_count": 2, "test_cases": [
        {"id": "near", "law_id": "l", "expected": {"success": true, "outputs": {"x": 0.3}, "trace": [1]}},
        {"id": "broken", "law_id": "l", "generator_error": "e"}]}"#;
    scratch.write("packages/engine/tests/fixtures/a.json", golden).write(
        "conformance/v0.10/add.json",
        golden.replace(", \"generator_error\": \"e\"", ", \"expected\": {\"success\": true}"),
    );
    let manifest = |base: &str| {
        format!(
            r#"{{"levels": {{"base": {{"test_files": ["add.json"], "operations": [{base}]}}, "more": {{"test_files": ["later.json"], "operations": ["AGE"]}}}}}}"#
        )
    };
    scratch
        .write("conformance/v0.9/manifest.json", manifest(r#""ADD""#))
        .write("conformance/v0.10/manifest.json", manifest(r#""ADD", "MAX""#));
    scratch.write("bdd/grammar.yaml", "steps:\n- {action: set, keyword: given, text: 'it is {n}'}\n- {action: assert_equals, keyword: then, text: 'output \"{o}\" equals \"{v}\"'}\n- {action: assert_new, keyword: then, text: it is new}\n");
    scratch.write(FEATURE, "Feature: F\n  Background:\n    Given it is 1\n\n  @tier:notes\n  Scenario Outline: S\n    Then output \"x\" equals \"<v>\"\n\n    Examples:\n      | v   |\n      | 0.3 |\n");
    scratch
}

fn engine(hello: &str, performed: &str) -> String {
    let output = format!(
        r#""output": {{"outputs": {{"x": 0.30000000000000004}}, "performed": [{performed}]}}"#
    );
    format!(
        "run . --preset regelrecht {}",
        adapter(&format!("print '{{\"hello\": {{{hello}}}}}' answer '{output}'"))
    )
}

pub const ALL_OPERATIONS: &str = r#""operations": ["ADD", "MAX", "AGE"]"#;

#[test]
fn each_level_gets_a_verdict_and_missing_files_are_reported() {
    let scratch = regelrecht();
    let ran = scratch
        .run(&format!("{} --full-report=r.json", engine(ALL_OPERATIONS, "\"set\"")))
        .exits(0);
    ran.says(&["conformance/v0.10/later.json, which does not exist", "4 passed, 1 skipped"]);
    let tiers = scratch.json("r.json")["tiers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tier| format!("{} {}", tier["name"], tier["reached"]))
        .collect::<Vec<_>>();
    assert_eq!(
        tiers,
        ["\"golden\" true", "\"notes\" true", "\"v0.10/base\" true", "\"v0.10/more\" false"]
    );
    scratch.run("list . --preset regelrecht --level base").exits(0).says(&["2 cases"]);
    scratch.run("list . --preset regelrecht --level base --spec-version 0.9").exits(2);
    scratch
        .write(
            "strict.toml",
            scratch.run("preset regelrecht").stdout.replace(", planned = true", ""),
        )
        .run("list . --config strict.toml")
        .exits(3)
        .says(&["CK-3020"]);
    scratch
        .edit("packages/engine/tests/fixtures/a.json", "2,", "3,")
        .run("list . --preset regelrecht")
        .exits(3)
        .says(&["CK-3022"]);
}

#[test]
fn each_invariant_on_operations_can_be_broken() {
    let scratch = regelrecht();
    let run = |operations: &str| scratch.run(&engine(operations, "\"set\""));
    run(r#""operations": ["ADD", "MAX", "AGE", "NEW"]"#)
        .exits(1)
        .says(&["v0.10/manifest.json", "NEW, which is in no level"]);
    scratch.edit("conformance/v0.9/manifest.json", "\"ADD\"", "\"GONE\"");
    run(ALL_OPERATIONS)
        .exits(1)
        .says(&["v0.9/manifest.json", "GONE, which the implementation does not declare"]);
    scratch.edit("conformance/v0.9/manifest.json", "\"GONE\"", "\"AGE\"");
    run(ALL_OPERATIONS)
        .exits(3)
        .says(&["v0.9/manifest.json", "AGE is in the levels `base` and `more`"]);
}

#[test]
fn an_optional_assertion_binds_only_who_declares_it() {
    regelrecht()
        .run(&engine(&format!(r#"{ALL_OPERATIONS}, "features": ["trace"]"#), "\"set\""))
        .exits(1)
        .says(&["at /trace", "2 failed"]);
}

#[test]
fn an_unknown_or_unperformed_step_never_passes() {
    let scratch = regelrecht();
    scratch.run("list . --preset regelrecht --tier notes --json --requests").says(&[
        "a.feature::S [v: 0.3]",
        r#""requests":[{"steps":[{"action":"set","args":[1]}]}]"#,
    ]);
    scratch
        .run(&engine(ALL_OPERATIONS, ""))
        .exits(1)
        .says(&["FAILED bdd/conformance/a.feature::S", "at /performed/0"]);
    scratch
        .edit(FEATURE, "| 0.3 |", "| 0.4 |")
        .run(&engine(ALL_OPERATIONS, "\"set\""))
        .exits(1)
        .says(&["at /outputs/x"]);
    for (from, to, place) in [
        ("it is 1", "it is one", "a.feature:3"),
        ("output \"x\" equals \"<v>\"", "it is new", "a.feature:7"),
    ] {
        regelrecht()
            .edit(FEATURE, from, to)
            .run("list . --preset regelrecht")
            .exits(3)
            .says(&["CK-3037", place]);
    }
    scratch
        .edit(FEATURE, "it is 1", "it is 1\n    Adn it is 2")
        .run("list . --preset regelrecht")
        .exits(3)
        .says(&["a.feature:"]);
}
