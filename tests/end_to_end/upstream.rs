//! Where a preset must do as its upstream runner does, on small suites of our own.

use conformkit::Value;
use conformkit::internal::Verdict;
use serde_json::json;

use crate::judges::verdicts;
use crate::presets::{ALL_OPERATIONS, FEATURE, regelrecht};
use crate::support::{Scratch, adapter};

fn passes(scratch: &Scratch, preset: &str, output: serde_json::Value) -> Vec<bool> {
    let judged = verdicts(scratch, preset, |_| Value::from(&output));
    judged.iter().map(|verdict| *verdict == Verdict::Passed).collect()
}

fn tagged(tag: &str, text: &str) -> serde_json::Value {
    json!({"type": tag, "value": text})
}

fn toml_suite() -> Scratch {
    let scratch = Scratch::new();
    let sidecar = json!({"i": tagged("integer", "1"), "f": tagged("float", "2.0"), "t": tagged("time-local", "13:37:00")});
    scratch.write("tests/valid/a.toml", "i = 1\nf = 2.0\nt = 13:37:00\n");
    scratch.write("tests/valid/a.json", sidecar.to_string()).write("tests/invalid/key/b.toml", "=");
    scratch.write("tests/files-toml-1.0.0", "invalid/key/b.toml\nvalid/a.json\nvalid/a.toml\n");
    scratch
}

#[test]
fn toml_integers_are_text_and_times_have_seconds() {
    let scratch = toml_suite();
    let holds = |preset: &str, integer: serde_json::Value, time: &str| {
        let output =
            json!({"i": integer, "f": tagged("float", "2"), "t": tagged("time-local", time)});
        passes(&scratch, preset, output)[1]
    };
    assert!(holds("toml", tagged("integer", "1"), "13:37:00.000"));
    assert!(!holds("toml", tagged("integer", "+001"), "13:37:00"));
    assert!(!holds("toml", tagged("integer", "1"), "13:37"));
    assert!(!holds("toml", tagged("float", "1"), "13:37:00"));
    assert!(holds("toml+int-as-float", tagged("float", "1.0"), "13:37:00"));
    assert!(!holds("toml+int-as-float", tagged("integer", "1"), "13:37:00"));

    scratch.write("tests/valid/integer/long.toml", "").write("tests/valid/integer/long.json", "{}");
    scratch.edit("tests/files-toml-1.0.0", "valid/a.toml", "valid/integer/long.toml");
    scratch.run("list . --preset toml+int-as-float --json").exits(0).says(&[r#""skipped":true"#]);
    scratch.run("list . --preset toml+floats").exits(2).says(&["no option `floats`"]);
}

#[test]
fn a_toml_encoder_is_read_back() {
    let scratch = toml_suite();
    let run = |preset: &str, printed: &str| {
        scratch
            .write("printed", printed)
            .run(&format!("run . --preset {preset} {}", adapter("cat printed")))
    };
    run("toml-encoder", "t = 13:37:00.0\nf = 2e0\ni = 0x1").exits(0).says(&["1 passed"]);
    run("toml-encoder", "t = 13:37:00\nf = 2\ni = 1").exits(1).says(&["at /f/type"]);
    run("toml-encoder+int-as-float", "t = 13:37:00\nf = 2\ni = 1").exits(0);
    run("toml-encoder", "{}").exits(1).says(&["the output is not TOML"]);
    #[cfg(unix)]
    scratch
        .run("run . --preset toml-encoder --impl 'grep -q time-local && cat tests/valid/a.toml'")
        .exits(0);
}

#[test]
fn the_errors_of_a_decoder_can_be_held_to_their_wording() {
    let scratch = toml_suite();
    let run = |file: &str, text: &str| {
        let options = format!("--grep invalid --errors {file} {}", adapter("exit 1"));
        scratch.write(file, text).run(&format!("run . --preset toml {options}"))
    };
    run("e.toml", r#""key/b" = "cannot load""#).exits(0);
    run("e.json", r#"{"invalid/key/b.toml": "bare key"}"#).exits(1).says(&["at error/message"]);
    run("e.toml", r#""key/c" = "cannot load""#).exits(2).says(&["key/c is no case"]);
    run("e.toml", r#""valid/a" = "x""#).exits(2);
}

#[test]
fn yaml_streams_are_compared_and_every_recorded_case_must_be_accepted() {
    let scratch = Scratch::new();
    let file =
        "- {yaml: a, json: \"1\\n2\\n\"}\n- {yaml: b, json: null}\n- {yaml: c, skip: true}\n";
    scratch.write("src/A.yaml", file);
    let run = |answer: &str| {
        let options = format!(
            "--baseline b.toml --update-baseline {}",
            adapter(&format!("answer '{answer}'"))
        );
        scratch.write("b.toml", "").run(&format!("run . --preset yaml {options}")).exits(0)
    };
    run(r#""error": {}"#).says(&["0 passed, 1 skipped, 2 xfailed"]);
    run(r#""output": {"documents": [1]}"#).says(&["1 xfailed, 1 recorded"]);
    run(r#""output": {"documents": [1, 2]}"#)
        .says(&["2/2  reached (1 passed, 1 skipped, 1 recorded)"]);
}

#[test]
fn an_mdbase_case_that_restates_its_collection_replaces_its_groups_files() {
    let scratch = Scratch::new();
    let case = |name: &str, path: &str, files: &str| {
        format!(
            "  - {{name: {name}, operation: read, input: {{path: {path}}}, setup: {{files: {files}}}, expect: {{valid: true}}}}\n"
        )
    };
    let cases = [
        case("whole", "a.md", "{a.md: x}"),
        case("adds", "c.md", "{c.md: x}"),
        case("changes", "b.md", "{a.md: x}"),
    ];
    let group = "groups:\n- name: g\n  setup: {files: {a.md: a, b.md: b}}\n  tests:\n";
    scratch.write("tests/level-5/a.yaml", format!("{group}{}", cases.concat()));
    let mut counts = Vec::new();
    verdicts(&scratch, "mdbase", |request| {
        counts.push(
            std::fs::read_dir(&*request.get("collection").unwrap().to_text()).unwrap().count(),
        );
        Value::Null
    });
    assert_eq!(counts, [1, 3, 2]);
}

#[test]
fn json_schema_has_each_draft_that_is_there() {
    let scratch = Scratch::new();
    let group = json!([{"description": "g", "schema": {}, "tests": [{"description": "t", "data": 1, "valid": true}]}]);
    scratch.write("test-schema.json", "{}").run("list . --preset json-schema").exits(2);
    for (draft, dialect) in [("4", "draft-04"), ("6", "draft-06"), ("2019-09", "draft/2019-09")] {
        scratch.write(&format!("tests/draft{draft}/a.json"), group.to_string());
        let listed = scratch
            .run(&format!("list . --preset json-schema --json --requests --tier draft{draft}"));
        listed.exits(0).says(&[dialect, "1 case"]);
    }
    scratch
        .run("list tests/draft6/a.json --preset json-schema")
        .exits(0)
        .says(&["tests/draft6/a.json::g > t"]);
}

#[test]
fn the_release_of_purl_is_read_too() {
    let scratch = Scratch::new();
    let case = |group: &str| json!({"description": group, "test_group": group, "test_type": "roundtrip", "input": "a", "expected_output": "a", "expected_failure": false, "expected_failure_reason": null});
    let schema = "https://packageurl.org/schemas/purl-test.schema-1.0.json";
    scratch.write("schemas/purl-test.schema-0.1.json", r#"{"required": ["tests"]}"#);
    scratch.write(
        "tests/a.json",
        json!({"$schema": schema, "tests": [case("base"), case("advanced")]}).to_string(),
    );
    let ran = scratch.run(&format!("run . --preset purl {}", adapter(r#"answer '"output": "a"'"#)));
    ran.exits(0).says(&["base", "advanced", "2 passed"]).lacks("required");
}

#[test]
fn omni_ir_updates_go_to_the_same_parser_and_are_each_judged() {
    let scratch = Scratch::new();
    let issue = |line: u8| json!({"line": line, "code": "c"});
    let update = json!({"input": ["u", {"repeat": "v", "times": 2}], "expect": {"applied": false, "issues": [issue(1), issue(2)]}});
    let case = json!({"id": "a", "input": "", "components": {"A": {}}, "pictures": ["p"], "updates": [update, update], "expect": {"issues": []}});
    scratch.write("conformance/cases/a.json", json!({"cases": [case]}).to_string());
    scratch.write(
        "conformance/transport/sse.json",
        r#"{"cases": [{"id": "b", "response": {"body": ""}, "expect": {"ended": true}}]}"#,
    );
    let sent =
        r#""components":{"A":{}},"pictures":["p"],"updates":[{"input":"uvv"},{"input":"uvv"}]}"#;
    scratch.run("list . --preset omni-ir --json --requests").exits(0).says(&[sent]);
    let right = json!({"applied": false, "issues": [issue(2), issue(1)]});
    let holds = |updates| passes(&scratch, "omni-ir", json!({"issues": [], "updates": updates}))[0];
    assert!(holds(json!([right, right])));
    assert!(!holds(json!([right])));
    assert!(!holds(json!([right, {"applied": false, "issues": [issue(1)]}])));
    scratch.edit("conformance/cases/a.json", "applied", "aplied");
    scratch.run("list . --preset omni-ir").exits(3).says(&["/updates/*/expect/aplied"]);
}

#[test]
fn regelrecht_is_judged_as_its_own_runners_do() {
    let scratch = regelrecht();
    let golden = json!({"test_count": 1, "test_cases": [{"id": "e", "law_id": "l", "expected": {"success": false, "error_type": "NotFound"}}]});
    scratch.write("packages/engine/tests/fixtures/a.json", golden.to_string());
    let run = |options: &str, answer: &str| {
        let words = format!("print '{{\"hello\": {{{ALL_OPERATIONS}}}}}' answer '{answer}'");
        scratch.run(&format!("run . --preset regelrecht {options} {}", adapter(&words)))
    };
    run("--tier golden", r#""error": {"code": "LawNotFound"}"#).exits(0);
    run("--tier golden", r#""error": {"code": "DivisionByZero"}"#).exits(1);

    let steps = "- {action: assert_fails_with, keyword: then, text: 'it fails with \"{m}\"'}\n\
                 - {action: assert_contains, keyword: then, text: 'output \"{o}\" contains \"{v}\"'}\n";
    scratch.write("bdd/grammar.yaml", scratch.read("bdd/grammar.yaml") + steps);
    let scenarios = r#"Feature: F
  Scenario: S
    Then it fails with "NO LAW"
    And output "t" contains "ÉÉN"
    And output "a" equals "007"
    And output "a" equals "+7"
    And output "b" equals ".5"
  @wip
  Scenario: later
    Then output "a" equals "8"
"#;
    scratch.write(FEATURE, scenarios);
    let output = r#""output": {"performed": [], "success": false, "error": "no Law", "outputs": {"t": "één", "a": 7, "b": 0.5}}"#;
    run("--kind scenario", output).exits(0).says(&["1 passed, 1 skipped"]);
    run("--kind scenario", &output.replace('7', "\"007\"")).exits(1);

    scratch
        .write("corpus/regulation/nl/law.yaml", "articles: []")
        .run("pack . --preset regelrecht --out r.zip")
        .exits(0);
    let archive =
        zip::ZipArchive::new(std::fs::File::open(scratch.path("r.zip")).unwrap()).unwrap();
    assert!(archive.index_for_name("corpus/regulation/nl/law.yaml").is_some());
}

#[test]
fn html5lib_is_read_in_either_repository() {
    let cases = "#data\n<a>\n#errors\n(1,3): oops\n#document\n| <a>\n\n#data\n<?b>\n#script-on\n#document\n| <?b ?>\n";
    for (suite, folder) in [
        (".", "tree-construction"),
        (".", "html/syntax/parsing/resources"),
        ("html/syntax/parsing", "html/syntax/parsing/resources"),
    ] {
        let scratch = Scratch::new();
        scratch.write(&format!("{folder}/a.dat"), cases);
        scratch.write(&format!("{folder}/scripted_a.dat"), cases);
        let list = format!("list {suite} --preset html5lib --json --requests --tier scripted");
        let second = r#""requests":[{"data":"<?b>","scripting":"on"}],"wants":["| <?b ?>\n"]"#;
        scratch.run(&list).exits(0).says(&["2 cases", second]);
        scratch.edit(&format!("{folder}/a.dat"), "#errors", "#erors").run(&list).exits(3);
    }
}

#[test]
fn commonmark_normalises_html_only_on_request() {
    let scratch = Scratch::new();
    let fence = "`".repeat(32);
    scratch.write(
        "spec.txt",
        format!("# Quotes\n\n{fence} example\n>\n.\n<blockquote>\n</blockquote>\n{fence}\n"),
    );
    assert_eq!(passes(&scratch, "commonmark", json!("<blockquote></blockquote>\n")), [false]);
    assert_eq!(
        passes(&scratch, "commonmark+normalize", json!("<blockquote></blockquote>\n")),
        [true]
    );
    assert_eq!(passes(&scratch, "commonmark+normalize", json!("<blockquote>\n")), [false]);
}
