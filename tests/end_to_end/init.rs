//! `init`: its demo, the presets that it recognises, and its guesses.

use crate::support::{Ran, Scratch, adapter};

/// A folder `s` with these files, after `init` and with its draft confirmed, and what `init` printed.
fn guessed(files: &[(&str, &str)]) -> (Scratch, Ran) {
    let scratch = Scratch::new();
    for (path, text) in files {
        scratch.write(&format!("s/{path}"), text);
    }
    let ran = scratch.run("init s").exits(0);
    if scratch.read("s/conformkit.toml").contains("guessed = true") {
        confirm(&scratch, "s");
    }
    (scratch, ran)
}

/// Does what the reader of a draft does last.
fn confirm(scratch: &Scratch, folder: &str) {
    scratch.edit(&format!("{folder}/conformkit.toml"), "guessed = true\n", "");
}

fn requests(scratch: &Scratch) -> Ran {
    scratch.run("list s --json --requests")
}

fn run_answering(scratch: &Scratch, answer: &str) -> Ran {
    scratch.run(&format!("run s {}", adapter(&format!("answer '{answer}'"))))
}

#[test]
fn it_scaffolds_a_rust_adapter_that_passes_both_ways() {
    let scratch = Scratch::new();
    scratch.run("init --adapter rust").exits(0);
    scratch.run("init").exits(2).says(&["CK-2007"]);
    let cargo = |command: &str| {
        Ran::of(&mut scratch.cargo_in("conformance/adapter", command)).exits(0).lacks("warning")
    };
    cargo("test").says(&["2 passed"]);
    cargo("build --all-targets");
    let program = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("../debug/adapter");
    scratch.run(&format!("run --impl {:?}", program)).exits(0).says(&["3 passed"]);
}

#[test]
fn it_describes_an_existing_folder() {
    let scratch = Scratch::new();
    scratch.write("old/sums.yaml", "tests:\n- {title: one, a: 1, b: 2, expected: 3}\n- {title: two, a: 13, b: 0, throws: true, skip: true}\n");
    scratch.write("old/package.json", "{}").run("init old").exits(0);
    confirm(&scratch, "old");
    scratch.run("list old").says(&["sums.yaml::one\nsums.yaml::two\n"]);
    scratch.run(&format!("run old {}", adapter(""))).exits(0).says(&["1 passed, 1 skipped"]);
    scratch.run("list old --json --requests").says(&[r#""requests":[{"a":1,"b":2}],"wants":[3]"#]);
}

#[test]
fn it_loses_no_list_of_cases_and_knows_a_file_per_case() {
    let scratch = Scratch::new();
    let case = |name: &str| format!(r#"{{"name": "{name}", "a": 1, "out": 1}}"#);
    let nested = format!(
        r#"{{"groups": [{{"tests": [{}, {}], "groups": [{{"tests": [{}]}}]}}], "invalid": [{{"name": "d", "a": 0}}]}}"#,
        case("a"),
        case("b"),
        case("c")
    );
    scratch.write("lists/t.json", nested).run("init lists").exits(0);
    confirm(&scratch, "lists");
    scratch
        .run(&format!("run lists {}", adapter("")))
        .exits(1)
        .says(&["FAILED t.json::d", "3 passed, 1 failed"]);
    scratch
        .write("files/valid/a.in", "x")
        .write("files/valid/a.out", "y")
        .write("files/invalid/b.in", "")
        .run("init files")
        .exits(0);
    confirm(&scratch, "files");
    scratch
        .run(&format!("run files {}", adapter(r#"answer '"output": "y"'"#)))
        .exits(1)
        .says(&["FAILED invalid/b.in", "1 passed"]);
}

#[test]
fn a_group_is_context_a_failure_may_be_only_allowed_and_codes_are_compared() {
    let file = r#"[{"given": {"a": 1}, "cases": [{"expression": "b", "result": null, "can_fail": true},
        {"expression": "[", "expected_error": "syntax"}]}]"#;
    let (scratch, ran) = guessed(&[("a.json", file)]);
    ran.says(&[r#"{"seq":1,"kind":"case","input":{"expression":"b","given":{"a":1}}}"#]);
    run_answering(&scratch, r#""error": {"code": "syntax"}"#).exits(0).says(&["2 passed"]);
    run_answering(&scratch, r#""error": {"code": "other"}"#).exits(1).says(&["1 passed"]);
    run_answering(&scratch, r#""output": null"#).exits(1).says(&["1 passed"]);
    assert!(scratch.read("s/adapter.py").contains("def case(self, given: fixtures.CaseInput)"));
}

#[test]
fn what_could_be_an_answer_is_not_sent() {
    for doubtful in [
        r#""length": 1"#,
        r#""value": 1"#,
        r#""is_in_range": true"#,
        r#""data": "a""#,
        r#""category": "Ll""#,
        r#""skip": "ruby""#,
    ] {
        let case = format!(r#"[{{"input": "a", {doubtful}, "expected": 1}}]"#);
        let (scratch, ran) = guessed(&[("a.json", &case)]);
        ran.says(&["Unsure of"]);
        run_answering(&scratch, r#""output": 1"#).exits(3).says(&["CK-3006"]);
    }
    let labelled = r#"[{"input": 1, "sort": "fine", "out": 1}, {"input": 2, "sort": "fine", "out": 1},
        {"input": 3, "sort": "wrong", "error": true}, {"input": 4, "sort": "wrong", "error": true}]"#;
    guessed(&[("a.json", labelled)]).1.says(&["Unsure of `sort`"]);
    let of_both = r#"[{"input": "ab", "consumed": 2, "out": 1}, {"input": "a!", "consumed": 1, "error": "E"}]"#;
    guessed(&[("a.json", of_both)]).1.says(&["Unsure of `consumed`"]);
    let of_a_group = r#"[{"digest": "ab12", "tests": [{"input": "a", "valid": true}]}]"#;
    guessed(&[("a.json", of_a_group)]).1.says(&["Unsure of `digest`"]);
    let decoded =
        r#"[{"source": "61", "text": "a", "valid": true}, {"source": "ff", "valid": false}]"#;
    guessed(&[("a.json", decoded)]).1.says(&["Unsure of `source`, `text`"]);
    let parsed = r#"[{"input": "/u/1", "params": {"id": "1"}, "valid": true}, {"input": "/x", "valid": false}]"#;
    guessed(&[("a.json", parsed)]).1.says(&["Unsure of `params`"]);
    let placeholders = r#"[{"address": "a?x", "valid": true, "options": {"x": 1}}, {"address": "", "valid": false, "options": null}]"#;
    guessed(&[("a.json", placeholders)]).1.says(&["Unsure of `address`, `options`"]);
    let version = r#"{"test_cases": [{"banner": "tool 1.2.3", "minor": "2", "patch": "3"}]}"#;
    guessed(&[("a.json", version)]).1.says(&["Unsure of `banner`, `minor`, `patch`"]);
}

#[test]
fn no_file_is_left_out_in_silence() {
    let cases = r#"[{"input": "a", "expected": 1}]"#;
    let (scratch, _) = guessed(&[("a.json", cases), ("b.json", r#"{"more": [1, 2]}"#)]);
    requests(&scratch).exits(3).says(&["b.json"]);
    let (scratch, _) = guessed(&[("a.json", cases), ("a.yaml", "[{input: a, expected: 1}]")]);
    requests(&scratch).exits(0).says(&["1 case"]);
    let (scratch, _) = guessed(&[("a.json", cases), ("a.yaml", "[{input: a, expected: 2}]")]);
    requests(&scratch).exits(0).says(&["2 cases"]);
    for other in ["invalid.txt", "b.test", "more/x.in"] {
        let (scratch, ran) = guessed(&[("a.json", cases), ("README.md", ""), (other, "x")]);
        let line = format!("  {other}: not read as data");
        ran.says(&["Left out", &line, "README.md"]);
        assert!(scratch.read("s/conformkit.toml").contains(&line));
    }
    guessed(&[("a.in", "1"), ("a.out", "2"), ("a.log", "3")]).1.says(&["Left out", "a.log"]);
}

#[test]
fn pairs_keys_and_named_files_are_found() {
    let pairs =
        r#"{"first group": {"variables": {"x": 1}, "testcases": [["a", "A"], ["{", false]]}}"#;
    requests(&guessed(&[("a.json", pairs)]).0)
        .exits(0)
        .says(&[r#"[{"input":"a","variables":{"x":1}}],"wants":["A"]"#]);
    let keyed =
        r#"{"up": ["some remark", {"input": 1, "out": 2}], "down": [{"input": 1, "out": 0}]}"#;
    requests(&guessed(&[("a.json", keyed)]).0)
        .exits(0)
        .says(&[r#""kind":"up""#, r#""kind":"down""#]);
    let lists: Vec<String> =
        (0..5).map(|key| format!(r#""k{key}": [{{"input": 1, "out": 2}}]"#)).collect();
    let many = format!("{{{}}}", lists.join(","));
    requests(&guessed(&[("a.json", &many)]).0).exits(0).says(&[r#"{"input":1,"group":"k4"}"#]);
    let naming =
        [("t/a.json", r#"{"dataset": "x", "result": 1}"#), ("d/x.json", "[7]"), ("d/y.json", "8")];
    requests(&guessed(&naming).0).exits(0).says(&[r#"{"dataset":[7]}"#]);
    let nested = r#"{"cases": [{"input": 1, "out": 2}, {"cases": [{"input": 3, "out": 4}]}]}"#;
    requests(&guessed(&[("a.json", nested)]).0).exits(0).says(&["2 cases"]);
    let (scratch, _) = guessed(&[("a.csv", "input,expected,should_fail\na,A,FALSE\nb,,TRUE\n")]);
    run_answering(&scratch, r#""output": "A""#).exits(1).says(&["1 passed, 1 failed"]);
    let apart = [("input/a.x", "1"), ("expected/a.y", "2"), ("input/b_fail.x", "3")];
    requests(&guessed(&apart).0).exits(0).says(&[r#""wants":["2"]"#, "2 cases"]);
}

#[test]
fn a_draft_works_and_is_never_green() {
    let scratch = Scratch::new();
    scratch.write("s/a.json", r#"[{"name": "one", "a": 1, "b": 1, "expected": 2}]"#);
    scratch
        .run("init s")
        .exits(0)
        .says(&["    a         sent                1", "expected  compared"]);
    for command in ["list s", "check s", "generate s", "infer s", "show s/a.json"] {
        scratch.run(command).exits(0);
    }
    let run = format!("run s {} --full-report=r.json", adapter(""));
    scratch.run(&run).exits(3).says(&["CK-3047", "1 passed"]);
    scratch.run(&format!("{run} --id a.json::one")).exits(3);
    scratch.run(&format!("{run} --baseline b.toml --update-baseline")).exits(3);
    scratch.run("verify r.json s").exits(3).says(&["CK-3047"]);
    scratch.run("pack s --out s.zip").exits(3).says(&["CK-3047"]);
    assert!(!scratch.path("s.zip").exists() && !scratch.path("b.toml").exists());

    confirm(&scratch, "s");
    scratch.run(&run).exits(0);
    scratch.run("pack s --out s.zip").exits(0);
}

#[test]
fn a_name_that_is_turned_round_gives_no_verdict() {
    for file in
        [r#"{"valid": ["1"], "not_valid": ["x"]}"#, r#"{"errors": ["x"], "no_errors": ["1"]}"#]
    {
        let (scratch, ran) = guessed(&[("a.json", file)]);
        ran.says(&["Unsure what these cases expect"]);
        requests(&scratch).exits(3).says(&["CK-3033"]);
    }
    let flagged = r#"[{"input": "1", "no_error": true}, {"input": "x", "no_error": false}]"#;
    guessed(&[("a.json", flagged)]).1.says(&["Unsure of `no_error`"]);
}

#[test]
fn fixtures_are_found_whatever_they_are_called() {
    let cases = r#"[{"input": "1", "expected": 1}]"#;
    let with_a_draft = r#"{"$schema": "http://json-schema.org/draft-07/schema#", "tests": [{"input": "1", "expected": 5}]}"#;
    let (scratch, _) = guessed(&[
        ("npm.json", cases),
        ("composer.json", cases),
        ("a.test", cases),
        ("draft.json", with_a_draft),
        ("changes.tsv", "input\texpected\n1\t5\n"),
        ("excel.csv", "input;expected\n1;5\n"),
    ]);
    requests(&scratch).exits(0).says(&["6 cases"]);

    let (scratch, _) = guessed(&[
        ("a.json", &crate::support::sums(&[("one", 1, 1, 2)])),
        (
            "more.toml",
            "schema = 'sum-fixture.schema.json'\nversion = '1'\n[[cases]]\nname = 'x'\na = 1\nexpect = 7\n",
        ),
        ("more.csv", "input,expect\n1,7\n"),
        ("more.json", cases),
    ]);
    requests(&scratch).exits(0).says(&["4 cases"]);
}

#[test]
fn folders_with_other_fields_are_other_kinds() {
    let (scratch, _) = guessed(&[
        ("parse/a.json", r#"[{"input": "1", "expected": 1}]"#),
        ("parse/b.json", r#"[{"input": "2", "expected": 2}]"#),
        ("print/a.json", r#"[{"input": 1, "expected": "1"}]"#),
        ("add/a.json", r#"[{"a": 1, "b": 1, "expected": 2}]"#),
    ]);
    for (kind, count) in [("parse", "2 cases"), ("print", "1 case"), ("add", "1 case")] {
        scratch.run(&format!("list s --kind {kind}")).exits(0).says(&[count]);
    }
}

#[test]
fn files_in_valid_and_invalid_are_inputs() {
    let files = [("valid/a.json", "[1]"), ("valid/b.json", "{}"), ("invalid/c.json", "[1,")];
    let (scratch, ran) = guessed(&files);
    ran.says(&["which must be accepted", "which must be rejected"]);
    run_answering(&scratch, r#""output":1"#).exits(1).says(&["2 passed", "1 failed"]);
}

#[test]
fn a_word_in_a_longer_name_gives_no_role() {
    let case = r#"[{"input": 1, "expected": 2, "max_error": 0.1, "normalized_input": 1, "output_format": "x"}]"#;
    guessed(&[("a.json", case)])
        .1
        .says(&["Unsure of `max_error`, `normalized_input`, `output_format`"]);
}

#[test]
fn rows_of_two_lengths_have_two_tables() {
    let files =
        [("a.json", r#"[["a", 1], ["b", 2]]"#), ("b.json", r#"[["a", 1, 3], ["b", 2, 4]]"#)];
    let config = guessed(&files).0.read("s/conformkit.toml");
    assert!(config.contains(r#"positions = ["input", "expected"]"#), "{config}");
    assert!(config.contains(r#"positions = ["input", "second", "expected"]"#), "{config}");
}

#[test]
fn a_case_around_cases_is_not_taken_for_their_default() {
    let nested = r#"{"tests": [{"input": 1, "expected": 2, "tests": [{"input": 3, "expected": 4}]}, {"input": 5, "expected": 6}]}"#;
    guessed(&[("a.json", nested)]).0.run("check s").exits(3).says(&["/tests/0/expected"]);
}

#[test]
fn a_table_may_be_called_bad_and_a_path_may_lead_up() {
    let tables = "[plain]\ninput = '../data/p.json'\nexpected = 1\n[bad]\ninput = '../data/p.json'\nexpected = 2\n";
    let (scratch, _) = guessed(&[("tests/a.toml", tables), ("data/p.json", "[7]")]);
    requests(&scratch).exits(0).says(&["a.toml::plain", "a.toml::bad", r#"{"input":[7]}"#]);
}

#[test]
fn the_spelling_of_numbers_is_not_guessed() {
    let (scratch, _) = guessed(&[("a.json", r#"[{"input": [1, 3], "expected": 2.0}]"#)]);
    run_answering(&scratch, r#""output": 2"#).exits(0);
}

#[test]
fn a_draft_with_no_input_can_be_read() {
    let scratch = Scratch::new();
    scratch.write("s/a.json", r#"{"valid": [{"canonical_hex": "01", "canonical_text": "1"}]}"#);
    scratch
        .run("init s")
        .exits(0)
        .says(&["Unsure of `canonical_hex`, `canonical_text`", "adapter.py"]);
    scratch.run("show s/a.json").exits(3).says(&["2 unused"]);
    confirm(&scratch, "s");
    scratch.run("check s").exits(2).says(&["`input` is missing"]);
}

#[test]
fn a_checkout_is_recognised_and_a_lookalike_is_not() {
    let patches = r#"[{"doc": {}, "patch": [], "expected": {}}]"#;
    let (scratch, ran) = guessed(&[("tests.json", patches), ("spec_tests.json", patches)]);
    ran.says(&["the preset json-patch"]);
    assert_eq!(
        scratch.read("s/conformkit.toml"),
        format!(
            "generate.python = \"generated\"\nimplementations.python = {{ command = \"python3 adapter.py\" }}\n{}schema = \"schema/patch.schema.json\"\n",
            scratch.run("preset json-patch").stdout
        )
    );
    scratch.remove("s/conformkit.toml").write("s/adapter.py", "mine");
    scratch.run("init s --no-preset").exits(0).says(&["guessed = true"]);
    assert_eq!(scratch.read("s/adapter.py"), "mine");
    let like_purl = r#"{"tests": [{"description": "a", "input": 1, "expected_output": 2}]}"#;
    guessed(&[("tests/a.json", like_purl)]).1.says(&["guessed = true"]).lacks("purl");
}

#[test]
fn a_file_that_cannot_be_read_is_named_as_the_cause() {
    let scratch = Scratch::new();
    scratch.write("s/a.json", "[{\"input\": 1, \"expected\": 1},\n]");
    scratch.run("init s").exits(3).says(&["s/a.json:2"]);
    assert_eq!(scratch.files().len(), 1);
}
