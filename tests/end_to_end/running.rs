//! `run` and `list` with adapters that keep to the protocol.

use crate::support::{Ran, Scratch, adapter, sums};

fn ids(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let listed: Vec<serde_json::Value> =
        serde_json::from_str(&scratch.run(&format!("list --json {arguments}")).exits(0).stdout)
            .unwrap();
    listed.iter().map(|case| case["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn cases_are_selected_by_path_id_tag_tier_and_shard() {
    let scratch = Scratch::with_sums();
    scratch.write(
        "conformance/conformkit.toml",
        "tiers = [{ name = \"level-1\" }, { name = \"level-2\", files = [\"large.json\"] }]",
    );
    scratch.edit(
        "conformance/schema/sum-fixture.schema.json",
        "\"b\": {",
        "\"tags\": true, \"b\": {",
    );
    scratch.edit("conformance/small/ones.json", "\"a\": 1", "\"tags\": [\"odd\"], \"a\": 1");
    let [hundred, zero, one] =
        ["large.json::hundred", "small/ones.json::zero", "small/ones.json::one"];
    let selections: [(&str, &[&str]); 10] = [
        ("", &[hundred, zero, one]),
        ("conformance/small", &[zero, one]),
        (
            "conformance/large.json conformance/small/ones.json conformance/schema",
            &[hundred, zero, one],
        ),
        ("--file small/ones.json --skip-tag odd", &[zero]),
        ("--id large.json::hundred", &[hundred]),
        ("--tag odd", &[one]),
        ("--tier level-2", &[hundred]),
        ("--level 1 --grep zer", &[zero]),
        ("--shard 1/2", &[hundred, one]),
        ("--shard 2/2", &[zero]),
    ];
    for (arguments, expected) in selections {
        assert_eq!(ids(&scratch, arguments), expected, "{arguments}");
    }
    for nothing in [
        "--tag even",
        "--tag odd --tag even",
        "--tag odd --tier level-2",
        "--shard 4/4",
        "--shard 0/2",
        "conformance/schema",
        "elsewhere",
        "--id zero",
    ] {
        scratch.run(&format!("run {} {nothing}", adapter(""))).exits(2);
    }
}

#[test]
fn a_failure_shows_its_place_its_whitespace_and_how_to_rerun_it() {
    let scratch = Scratch::new();
    scratch.write("conformance/a.json", sums(&[("fine", 1, 1, 2), ("it's \"$odd\"", 13, 1, 14)]));
    let ran = scratch
        .run(&format!("run {}", adapter("wrong")))
        .exits(1)
        .says(&["conformance/a.json:3", "wanted: 14", "given:  \"a b\\t\""])
        .lacks("\u{1b}");
    assert!(
        ran.stderr.contains("FAILED a.json::it's") && ran.stdout.contains("1 passed, 1 failed")
    );
    let rerun =
        ran.stderr.lines().find_map(|line| line.strip_prefix("  rerun: conformkit ")).unwrap();
    scratch.run(rerun).exits(1).says(&["1 case: 0 passed, 1 failed"]);
    let coloured = |variables: &[(&str, &str)]| {
        Ran::of(scratch.command(rerun).env_remove("NO_COLOR").envs(variables.iter().copied()))
            .all()
            .contains('\u{1b}')
    };
    assert!(
        coloured(&[("CLICOLOR_FORCE", "1")])
            && !coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
    );
}

#[test]
fn the_adapter_gets_the_input_as_written_and_nothing_else() {
    let scratch = Scratch::new();
    let input = r#""z":{"y":1.0,"x":18446744073709551617},"a":"é""#;
    let request = format!(r#"{{"seq":1,"kind":"sum","input":{{{input}}}}}"#);
    scratch.write(
        "conformance/invalid/a.json",
        format!(
            r#"{{"schema": "sum", "version": "1", "cases": [{{"name": "n", {input}, "expect": {request:?}}}]}}"#
        ),
    );
    scratch.run(&format!("run {}", adapter("always echo"))).exits(0);
}

#[test]
fn the_report_is_the_same_bytes_for_any_number_of_workers() {
    let scratch = Scratch::with_many_sums(500);
    scratch.edit("conformance/sums.json", "\"expect\": 400", "\"expect\": 0");
    let report = |options: &str| {
        scratch
            .run(&format!("run {} {options} --full-report", adapter("crash buffered")))
            .exits(1)
            .stdout
    };
    let first = report("-j1");
    assert!(
        first == report("-j7") && first == report("-j2 --one-shot") && first != report("--timings")
    );
    let parsed: conformkit::types::report::Root = serde_json::from_str(&first).unwrap();
    assert_eq!((parsed.summary.passed, parsed.summary.failed, parsed.summary.errored), (498, 1, 1));
}

#[test]
fn a_baseline_holds_known_failures_and_pins() {
    let scratch = Scratch::with_many_sums(20);
    scratch.edit("conformance/sums.json", ", \"expect\": 3}", "}");
    record_answers(&scratch);
    let run = |misbehaviour: &str, options: &str| {
        scratch.run(&format!("run {} --baseline b.toml {options}", adapter(misbehaviour)))
    };
    run("wrong", "").exits(2).says(&["CK-2005"]);
    run("wrong", "--update-baseline").exits(0);
    scratch.edit("b.toml", "not yet explained: wrong answer", "unlucky");
    run("wrong", "").exits(0).says(&[
        "18 passed, 1 xfailed, 1 recorded",
        "100.0%  unlucky",
        "not reached",
    ]);
    run("", "").exits(1).says(&["XPASSED sums.json::n13"]);
    run("", "--update-baseline --id sums.json::n1").exits(0);
    run("wrong", "").exits(0);
    scratch.edit("conformance/sums.json", "\"a\": 2,", "\"a\": 5,");
    run("wrong", "").exits(1).says(&["FAILED sums.json::n2", "CK-1013"]);
    scratch.edit("conformance/sums.json", "\"n13\"", "\"renamed\"");
    run("", "--id sums.json::n1").exits(1).says(&["CK-1012", "sums.json::n13 is listed"]);
}

#[test]
fn a_run_that_judges_nothing_is_not_green() {
    let scratch = Scratch::new();
    scratch.write(
        "conformance/a.json",
        r#"{"schema": "sum", "version": "1", "cases": [{"name": "n", "a": 1}]}"#,
    );
    scratch.run(&format!("run {}", adapter(""))).exits(3).says(&["CK-3033"]);
    record_answers(&scratch);
    scratch.run(&format!("run {}", adapter(""))).exits(1).says(&["CK-1014"]);
    scratch.edit("conformance/conformkit.toml", "record = true", "skip = \"@\"");
    for command in [format!("run {}", adapter("")), "check".to_owned()] {
        scratch.run(&command).exits(2).says(&["CK-2010"]);
    }
}

#[test]
fn a_suite_that_differs_from_its_manifest_is_broken() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    scratch.run(&format!("run {}", adapter(""))).exits(0);
    scratch.remove("conformance/large.json").run(&format!("run {}", adapter(""))).exits(3).says(&[
        "CK-3020",
        "large.json",
        "2 passed",
    ]);
}

#[test]
fn every_preset_is_an_ordinary_config() {
    let scratch = Scratch::new();
    let names = scratch.run("preset").exits(0).stdout;
    assert!(names.lines().count() > 6);
    for name in names.lines() {
        scratch.write("copy.toml", scratch.run(&format!("preset {name}")).exits(0).stdout);
        scratch.write("bdd/grammar.yaml", "steps: []");
        scratch.run("list . --config copy.toml").exits(2).says(&["CK-2014"]).lacks("CK-2002");
    }
    scratch.run("list . --preset nope").exits(2).says(&["jsonpath, kdl"]);
}

fn record_answers(scratch: &Scratch) {
    scratch.write(
        "conformance/conformkit.toml",
        scratch.run("preset envelope").stdout + "record = true\n",
    );
}

#[test]
fn a_subfolder_taken_for_the_suite_cannot_wipe_the_baseline() {
    let scratch = Scratch::new();
    scratch
        .write("s/a/a.json", sums(&[("x", 1, 1, 3)]))
        .write("s/b/b.json", sums(&[("y", 1, 1, 3)]));
    let update = |paths: &str| {
        scratch.run(&format!("run {paths} {} --baseline b.toml --update-baseline", adapter("")))
    };
    update("s").exits(0);
    let before = scratch.read("b.toml");
    update("s/a").exits(2).says(&["--suite"]);
    update("s/a --suite s").exits(0);
    assert_eq!(scratch.read("b.toml"), before);
}

#[test]
fn every_path_that_is_named_counts() {
    let scratch = Scratch::with_sums();
    assert_eq!(ids(&scratch, "conformance/small --file large.json").len(), 3);
    assert_eq!(ids(&scratch, "conformance --file large.json").len(), 1);
    scratch.write("c.toml", "[[fixtures]]\nkind = \"k\"\nfiles = [\"small/*\"]\naside = [\"$.version\", \"$.schema\"]\ncases = \"$.cases[*]\"\ninput = [\"/a\", \"/b\"]\ncheck = [{ want = \"/expect\" }]");
    scratch
        .run("list conformance/small conformance/large.json --config c.toml")
        .exits(2)
        .says(&["large.json"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let scratch = Scratch::with_sums();
    let run = |options: &str| scratch.run(&format!("run {} {options}", adapter("")));
    for _ in 0..2 {
        run("--full-report=conformance/r.json").exits(0).says(&["3 cases"]);
    }
    run("--full-report=conformance/large.json").exits(2).says(&["CK-2007"]);
    run("--baseline b.toml --update-baseline --full-report=b.toml").exits(2).says(&["CK-2007"]);
    scratch.run("pack --out conformance/large.json").exits(2).says(&["CK-2007"]);
    scratch
        .run("report conformance/r.json --html ./conformance/r.json")
        .exits(2)
        .says(&["CK-2007"]);
}

#[test]
fn a_shard_of_skipped_cases_is_no_fault() {
    let scratch = Scratch::with_many_sums(2);
    scratch.write(
        "conformance/conformkit.toml",
        scratch.run("preset envelope").stdout + "skip = \"@.name == 'n1'\"\n",
    );
    scratch.run(&format!("run {} --shard 2/2", adapter(""))).exits(0);
    scratch.run(&format!("run {} --shard 1/1 --grep n1", adapter(""))).exits(2);
}
