//! Suites on which a run could be green while a case is unread, unjudged or wrong.

use std::io::Write;

use crate::support::{Scratch, adapter, sums};

const CONFIG: &str = "conformance/conformkit.toml";

/// A suite of one table, with `keys` beside its kind, and one file.
fn suite(keys: &str, file: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(CONFIG, format!("[[fixtures]]\nkind = \"k\"\nfiles = [\"{file}\"]\n{keys}\n"));
    scratch.write(&format!("conformance/{file}"), text);
    scratch
}

/// Every command that reads the suite ends with `status`, and says the same.
#[track_caller]
fn is_refused_everywhere(scratch: &Scratch, status: i32, said: &[&str]) {
    let run = format!("run {} --baseline b.toml --update-baseline", adapter(""));
    for command in [&run, "check", "list", "generate", "pack --out s.zip"] {
        scratch.run(command).exits(status).says(said);
    }
    let written = ["b.toml", "s.zip", "conformance/generated"];
    assert!(written.iter().all(|path| !scratch.path(path).exists()));
}

const GROUPS: &str = r#"cases = "$.groups[*].tests[*]"
input = ["/a"]
fails = "@.invalid == true"
optional = ["/invalid"]
check = [{ want = "/sum" }]"#;

#[test]
fn a_broken_suite_gets_its_verdicts_and_then_fails() {
    let sound = r#"{"tests": [{"name": "x", "a": 1, "sum": 1}]}"#;
    for (group, said) in [
        (
            r#"{"test": [{"name": "y", "a": 1, "sum": 2}]}"#,
            "[CK-3042] conformance/a.json:1: /groups/1/test is in no case",
        ),
        (
            r#"{"invalid": true, "tests": [{"name": "y", "a": 1, "sum": 1}]}"#,
            "/groups/1/invalid is in no case",
        ),
        (r#"{"tests": [{"name": "y", "a": 1, "invalid": "true"}]}"#, "does not compare that value"),
        (r#"{"tests": [{"name": "y", "a": 1}]}"#, "CK-3033"),
    ] {
        let scratch = suite(GROUPS, "a.json", &format!(r#"{{"groups": [{sound}, {group}]}}"#));
        is_refused_everywhere(&scratch, 3, &[said]);
        let ran = scratch.run(&format!("run {} --full-report=r.json", adapter("")));
        ran.exits(3).says(&["BROKEN SUITE", " passed"]);
        let report = scratch.json("r.json");
        assert_eq!(
            (&report["cases"][0]["outcome"], &report["tiers"][0]["reached"]),
            (&"passed".into(), &false.into())
        );
    }
    let scratch = Scratch::with_sums();
    scratch.edit("conformance/large.json", r#""a""#, r#""carry": 1, "a""#);
    is_refused_everywhere(&scratch, 3, &["[CK-3011] conformance/large.json:2"]);
}

#[test]
fn a_default_is_held_to_the_schema() {
    let keys = "schema = \"c.schema.json\"\ncases = \"$[*]\"\ninput = [\"/mode\"]\ndefaults = { mode = \"auto\" }\ncheck = [{ want = \"/v\" }]";
    let scratch = suite(keys, "c.json", r#"[{"v": 0}, {"mode": "fast", "v": 0}]"#);
    scratch.write(
        "conformance/c.schema.json",
        r#"{"items": {"properties": {"mode": {"enum": ["fast"]}}}}"#,
    );
    is_refused_everywhere(
        &scratch,
        3,
        &["[CK-3011] conformance/conformkit.toml:7: the default of `mode`"],
    );
    scratch.edit(CONFIG, "auto", "fast").run(&format!("run {}", adapter(""))).exits(0);
}

#[test]
fn a_file_is_run_whatever_its_name_or_folder() {
    let scratch = Scratch::new();
    let files = [
        "dot/.gitignore.json",
        ".hidden/a.json",
        "resolve/node_modules/a.json",
        "UPPER.JSON",
        "generated/a.json",
        "target/a.json",
    ];
    for file in files {
        scratch.write(&format!("conformance/{file}"), sums(&[("x", 1, 1, 3)]));
    }
    scratch
        .write("conformance/target/CACHEDIR.TAG", "")
        .write("conformance/target/info.json", "not JSON");
    scratch.run("generate").exits(0).says(&["6 fixture files"]);
    scratch
        .run(&format!("run {}", adapter("")))
        .exits(1)
        .says(&files)
        .says(&["0 passed, 6 failed"]);
    scratch
        .write(CONFIG, "exclude = [\"resolve\", \"*.JSON\"]")
        .run("generate")
        .exits(0)
        .says(&["4 fixture files"]);
}

#[test]
fn among_envelopes_a_mistyped_fixture_is_an_error_and_other_data_is_listed() {
    let case = r#"[{"name": "a", "a": 1, "expect": 2}]"#;
    for mistyped in [
        format!(r#"{{"Schema": "k-fixture", "Version": "1", "Cases": {case}}}"#),
        format!(r#"{{"schema": "k.schema.json", "version": "1", "testCases": {case}}}"#),
        format!(r#"{{"schema": "k-fixture", "version": "1", "type": "unit", "items": {case}}}"#),
        case.to_owned(),
    ] {
        let scratch = Scratch::with_sums();
        scratch.write("conformance/other.json", mistyped);
        is_refused_everywhere(&scratch, 3, &["[CK-3043] conformance/other.json"]);
    }
    let scratch = Scratch::with_sums();
    scratch
        .write("conformance/notes.json", r#"{"authors": [{"name": "a"}]}"#)
        .run("generate")
        .exits(0);
    scratch.run("check").exits(0).says(&["gave no cases", "\n  notes.json\n"]);
    let run = |paths: &str| scratch.run(&format!("run {paths} {}", adapter("")));
    run("conformance/manifest.json conformance/large.json").exits(0).says(&["warning[CK-2003]"]);
    run("conformance/notes.json").exits(2);
}

#[test]
fn a_zip_from_finder_keeps_its_manifest() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    let run_without = |lost: &str| {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path("s.zip")).unwrap());
        for path in
            scratch.files().iter().filter(|path| path.starts_with("conformance/") && *path != lost)
        {
            zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(scratch.read(path).as_bytes()).unwrap();
        }
        for path in ["__MACOSX/conformance/._large.json", "._conformance", ".DS_Store"] {
            zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&[0, 5, 0x16, 7, 0xff]).unwrap();
        }
        zip.finish().unwrap();
        scratch.run(&format!("run s.zip {} --id small/ones.json::one", adapter("")))
    };
    run_without("").exits(0);
    run_without("conformance/large.json").exits(3).says(&["large.json is listed, and is missing"]);
}

#[test]
fn no_case_is_lost_inside_a_file() {
    let keys = |cases: &str| {
        format!("cases = \"{cases}\"\ninput = [\"/a\"]\ncheck = [{{ want = \"/sum\" }}]")
    };
    for (cases, text, aside) in [
        (
            "$.valid[*]",
            r#"{"valid": [{"a": 1, "sum": 1}], "decodeErrors": [{"bson": "00"}]}"#,
            "$.decodeErrors",
        ),
        (
            "$[?@.description]",
            r#"[{"description": "d", "a": 1, "sum": 1}, {"a": 1, "sum": 2}]"#,
            "$[?!@.description]",
        ),
    ] {
        let scratch = suite(&keys(cases), "a.json", text);
        is_refused_everywhere(&scratch, 3, &["CK-3042", "`aside`"]);
        scratch.edit(CONFIG, "input", &format!("aside = [\"{aside}\"]\ninput"));
        scratch.run(&format!("run {}", adapter(""))).exits(0).says(&["1 passed"]);
    }
}

fn scenarios(keys: &str, feature: &str) -> Scratch {
    let keys = format!(
        "format = \"gherkin\"\nvocabulary = \"v.yaml\"\n{keys}\nassertions = {{ is = [{{ got = \"/sum\", want = \"{{0}}\" }}] }}"
    );
    let scratch = suite(&keys, "a.feature", feature);
    scratch.write("conformance/v.yaml", "steps:\n- {action: add, keyword: given, text: 'the number {n}'}\n- {action: is, keyword: then, text: 'the sum is {n}'}\n");
    scratch
}

const FEATURE: &str = "Feature: f\n  Sums of numbers.\n\n  Scenario: one\n    Given the number 2\n    Then the sum is 2\n\n  @slow\n  Scenario: two\n    Given the number 4\n    Then the sum is 4\n";

#[test]
fn a_misspelt_gherkin_keyword_loses_nothing() {
    scenarios("", FEATURE).run(&format!("run {}", adapter("total"))).exits(0).says(&["2 passed"]);
    for (keyword, slip, line) in [
        ("Scenario", "Senario", 4),
        ("Given", "Gven", 5),
        ("Given ", "Given", 5),
        ("Given", "Giv en", 5),
    ] {
        let scratch = scenarios("", &FEATURE.replacen(keyword, slip, 1));
        is_refused_everywhere(
            &scratch,
            3,
            &[&format!("[CK-3042] conformance/a.feature:{line}: `{slip}")],
        );
    }
}

#[test]
fn a_gherkin_assertion_is_not_lost_to_the_vocabulary_or_a_table() {
    let scratch = scenarios("", &format!("{FEATURE}    Then the number 6\n"));
    is_refused_everywhere(
        &scratch,
        3,
        &["a.feature:12: case \"two\": `the number 6` stands after `Then`"],
    );
    let outline = "Feature: f\n  Scenario Outline: o\n    Given the number <a>\n    Then the sum is <a>\n    Examples:\n      | a |\n      | 2 | 4 |\n";
    is_refused_everywhere(&scenarios("", outline), 3, &["a.feature:7", "has 2 cells"]);
}

#[test]
fn a_slip_in_a_hello_or_a_reply_switches_no_check_off() {
    let keys = "input = [\"/a\"]\ncheck = [{ want = \"/x\" }, { want = \"/t\", requires = \"t\" }]";
    let scratch = suite(keys, "a.json", r#"{"a": 1, "x": 1, "t": 2}"#);
    let run = |arguments: &str| scratch.run(&format!("run {}", adapter(arguments)));
    run("").exits(0).says(&["Checks that require these features were left out: t"]);
    run(r#"print '{"hello": {"features": ["t"]}, "protocol": 1}'"#).exits(1).says(&["CK-1001"]);
    run(r#"print '{"hello": {"feature": ["t"]}}'"#).exits(1).says(&["is `features` meant?"]);
    run(r#"finally '{"hello": {"features": ["t"]}}'"#).exits(1).says(&["a hello comes once"]);
    run(r#"answer '"output": 1, "diagnostic": []'"#).exits(1).says(&["is `diagnostics` meant?"]);
}

#[test]
fn a_rule_that_the_config_lacks_is_refused_everywhere() {
    let case = r#"{"a": 1, "x": 1, "rules": ["R9"]}"#;
    let scratch = suite("input = [\"/a\"]\ncheck = [{ want = \"/x\" }]", "a.json", case);
    scratch.edit(CONFIG, "[[", "rules = [\"R1\"]\n[[");
    is_refused_everywhere(&scratch, 3, &["it names the rule R9"]);
}

#[test]
fn a_key_takes_effect_in_gherkin_or_is_refused() {
    is_refused_everywhere(
        &scenarios("check = [{ want = \"/x\" }]", FEATURE),
        2,
        &["`check` would be ignored"],
    );
    let scratch = scenarios("skip = \"@.tags[?@ == 'slow']\"", FEATURE);
    scratch.edit(
        CONFIG,
        "[[fixtures]]",
        "tiers = [{ name = \"basic\", files = [\"a.feature\"] }]\n[[fixtures]]",
    );
    scratch
        .run(&format!("run {}", adapter("total")))
        .exits(0)
        .says(&["basic", "1 passed, 1 skipped"])
        .lacks("core");
    scratch.edit(CONFIG, "{ is =", "{ iss = [], is =");
    is_refused_everywhere(&scratch, 3, &["CK-3041", "`iss`"]);
}

#[test]
fn every_expectation_is_judged_and_every_pointer_selects_something() {
    let slips: [(&str, &str, i32, &str); 7] = [
        (
            "accepts = \"@.expect\"\ncheck = [{ want = \"/expect/x\", got = \"/x\" }]",
            r#"{"a": 1, "expect": {"x": 1, "y": 2}}"#,
            3,
            "does not account for /expect/y",
        ),
        (
            "rewrite = [{ at = [\"/y\"], as = \"json\" }]\ncheck = [{ want = \"/x\" }, { want = \"/y\" }]",
            r#"{"a": 1, "x": 1, "y": "1 2"}"#,
            3,
            "/y does not hold exactly one JSON value",
        ),
        (
            "check = [{ want = \"/a/expected\" }]",
            r#"{"a": {"expected": 2}}"#,
            2,
            "the adapter would get the answer",
        ),
        (
            "fails = \"@.error\"\ncheck = [{ want = \"/eror\", from = \"error\" }]",
            r#"{"a": 1, "error": "E"}"#,
            3,
            "no case has /eror, which `want` names",
        ),
        (
            "tags = [\"/tgas\"]\ncheck = [{ want = \"/x\" }]",
            r#"{"a": 1, "x": 1}"#,
            3,
            "no case has /tgas, which `tags` names",
        ),
        (
            "skip = \"@.skip\"\ncheck = [{ want = \"/x\" }]",
            r#"{"a": 1, "x": 1, "skip": false}"#,
            3,
            "write `(@.skip == true)`",
        ),
        (
            "may_fail = \"@.optional\"\ncheck = [{ want = \"/x\" }]",
            r#"{"a": 1, "x": 1, "optional": false}"#,
            3,
            "CK-3044",
        ),
    ];
    for (keys, case, status, said) in slips {
        let scratch = suite(&format!("input = [\"/a\"]\n{keys}"), "a.json", case);
        is_refused_everywhere(&scratch, status, &[said]);
    }
    let keys = "cases = \"$.tests[*]\"\ninput = [\"/a\", \"/given\"]\ncheck = [{ want = \"/x\" }]";
    let scratch = suite(keys, "a.json", r#"{"given": 1, "tests": [{"a": 1, "x": 1}]}"#);
    is_refused_everywhere(&scratch, 3, &["no case has /given, which `input` names"]);
    let keys =
        "format = \"bytes\"\nsidecar = \"../expected/txt\"\ncheck = [{ want = \"/sidecar\" }]";
    is_refused_everywhere(
        &suite(keys, "a.txt", ""),
        2,
        &["conformkit.toml:5: `sidecar` is an extension"],
    );
}

#[test]
fn a_yaml_merge_key_brings_its_expectations() {
    let scratch = Scratch::new();
    scratch.write("conformance/a.yaml", "schema: k\nversion: '1'\ncases:\n- &w {name: w, a: 1, expect: 1, expectedSoftFails: [W1]}\n- <<: *w\n  name: b\n");
    scratch
        .run("list --json --requests --grep ::b")
        .exits(0)
        .says(&[r#""requests":[{"a":1}],"wants":[1,["W1"]]"#]);
    scratch.run(&format!("run {}", adapter(""))).exits(1).says(&["FAILED a.yaml::b"]);
}

#[test]
fn a_case_that_is_a_list_is_completed_like_any_other() {
    let keys = "cases = \"$.all[*]\"\ninherit = [\"variables\"]\ndefaults = { mode = \"x\" }\ninput = [\"/0\", \"/variables\", \"/mode\"]\ncheck = [{ want = \"/1\" }]";
    let scratch = suite(keys, "a.json", r#"{"variables": {"x": 1}, "all": [["a", "b"]]}"#);
    scratch
        .run("list --json --requests")
        .exits(0)
        .says(&[r#""requests":[{"0":"a","variables":{"x":1},"mode":"x"}],"wants":["b"]"#]);
}

#[test]
fn a_recorded_case_fails_until_it_is_pinned_as_the_message_says() {
    let scratch = suite("input = [\"/a\"]\nrecord = true", "a.json", r#"{"a": 1}"#);
    let run = |options: &str| scratch.run(&format!("run {} {options}", adapter("")));
    let ran = run("").exits(1).says(&["CK-1014"]);
    scratch
        .run(ran.stderr.lines().find_map(|line| line.strip_prefix("  pin: conformkit ")).unwrap())
        .exits(0);
    run("--baseline baseline.toml --full-report=r.json").exits(0).says(&["1 recorded"]);
    scratch.run(&format!("verify r.json conformance {}", adapter(""))).exits(0);
    let other = adapter("always wrong");
    scratch.run(&format!("verify r.json conformance {other}")).exits(1).says(&["another answer"]);
    scratch.run(&format!(
        "run {other} --baseline baseline.toml --update-baseline --full-report=new.json"
    ));
    scratch.run("report r.json new.json --compare").exits(0).says(&["Changed answers: 1"]);
}

#[test]
fn a_feature_must_be_required_and_an_optional_check_may_be_rejected() {
    let keys = "input = [\"/a\"]\nmay_fail = \"@.may == true\"\ncheck = [{ want = \"/trace\", requires = \"trace\" }]";
    let scratch = suite(keys, "a.json", r#"{"a": 1, "may": true, "trace": [1]}"#);
    let run = |feature: &str, answer: &str| {
        let hello = format!(r#"print '{{"hello": {{"features": [{feature}]}}}}' {answer}"#);
        scratch.run(&format!("run {}", adapter(&hello)))
    };
    let rejection = r#"answer '"error": {}'"#;
    run(r#""trace""#, rejection).exits(0).says(&["1 passed"]);
    run(r#""trace""#, "").exits(1).says(&["CK-1001"]);
    run("", "").exits(1).says(&["CK-1014"]);
    run(r#""trace", "tracing""#, rejection).exits(2).says(&[
        "CK-2015",
        "\"tracing\"",
        "the suite's are trace",
    ]);
}

#[test]
fn verdicts_are_exact() {
    let outcome = |scratch: &Scratch, answer: &str| {
        scratch.run(&format!("run {}", adapter(&format!("answer '{answer}'")))).status
    };
    let near = |want: &str| {
        let keys = "input = [\"/a\"]\ncheck = [{ want = \"/x\", tolerance = 0.01 }]";
        suite(keys, "a.json", &format!(r#"{{"a": 1, "x": {want}}}"#))
    };
    assert_eq!(outcome(&near("19.99"), r#""output": 20.00"#), Some(0));
    assert_eq!(outcome(&near("19.99"), r#""output": 20.0000000000000000001"#), Some(1));
    assert_eq!(
        outcome(&near("123456789012345678.25"), r#""output": 123456789012345682.75"#),
        Some(1)
    );

    let copy = suite(
        "format = \"bytes\"\nsidecar = \"out\"\ncheck = [{ want = \"/sidecar\" }]",
        "a.in",
        "a\r\n",
    );
    copy.write("conformance/a.out", "a\r\n");
    assert_eq!(outcome(&copy, r#""output": "a\r\n""#), Some(0));
    assert_eq!(outcome(&copy, r#""output": "a\n""#), Some(1));

    let invalid = suite("input = [\"/a\"]\nfails = \"@\"", "a.json", r#"{"a": 1}"#);
    assert_eq!(outcome(&invalid, r#""error": {"message": "half of \ud83d"}"#), Some(0));
    let text = suite(
        "input = [\"/a\"]\ncheck = [{ want = \"/x\" }]",
        "a.json",
        r#"{"a": 1, "x": "\ufffd"}"#,
    );
    assert_eq!(outcome(&text, r#""output": "\ud83d""#), Some(1));
}
