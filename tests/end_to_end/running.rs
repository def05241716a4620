//! `run`, `list` and `init` with adapters that keep to the protocol.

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
        .says(&["conformance/a.json:3", "- 14", "+ \"a·b\\t\""])
        .lacks("\u{1b}");
    assert!(
        ran.stderr.contains("FAILED a.json::it's") && ran.stdout.contains("1 passed, 1 failed")
    );
    let rerun =
        ran.stderr.lines().find_map(|line| line.strip_prefix("  rerun: conformkit ")).unwrap();
    scratch.run(rerun).exits(1).says(&["1 cases: 0 passed, 1 failed"]);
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
            r#"{{"schema": "sum", "cases": [{{"name": "n", {input}, "expect": {request:?}}}]}}"#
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
    scratch.write("conformance/a.json", r#"{"schema": "sum", "cases": [{"name": "n", "a": 1}]}"#);
    scratch.run(&format!("run {}", adapter(""))).exits(2).says(&["CK-2010", "1 recorded"]);
}

#[test]
fn a_suite_that_differs_from_its_manifest_is_not_run() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    scratch.run(&format!("run {}", adapter(""))).exits(0);
    scratch
        .remove("conformance/large.json")
        .run(&format!("run {}", adapter("")))
        .exits(3)
        .says(&["CK-3020", "large.json"])
        .lacks("passed");
}

#[test]
fn every_preset_is_an_ordinary_config() {
    let scratch = Scratch::new();
    let names = scratch.run("preset").exits(0).stdout;
    assert!(names.lines().count() > 6);
    for name in names.lines() {
        conformkit::suite::config::Config::parse(
            &scratch.run(&format!("preset {name}")).exits(0).stdout,
        )
        .unwrap();
    }
    scratch.run("list . --preset nope").exits(2).says(&["jsonpath, liquid"]);
}

#[test]
fn init_scaffolds_a_rust_adapter_that_passes_both_ways() {
    let scratch = Scratch::new();
    scratch.run("init --adapter rust").exits(0);
    scratch.run("init").exits(2).says(&["CK-2007"]);
    std::fs::copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock"),
        scratch.path("conformance/adapter/Cargo.lock"),
    )
    .unwrap();
    let cargo = |command: &str| {
        Ran::of(
            &mut scratch
                .cargo(&format!("{command} --manifest-path conformance/adapter/Cargo.toml")),
        )
        .exits(0)
        .lacks("warning")
    };
    cargo("test").says(&["2 passed"]);
    cargo("build");
    let program = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("../debug/adapter");
    scratch.run(&format!("run --impl {:?}", program)).exits(0).says(&["3 passed"]);
}

#[test]
fn init_describes_an_existing_folder() {
    let scratch = Scratch::new();
    scratch.write("old/sums.yaml", "tests:\n- {title: one, a: 1, b: 2, expected: 3}\n- {title: two, a: 13, b: 0, throws: true, skip: true}\n");
    scratch.write("old/package.json", "{}").run("init old").exits(0);
    assert_eq!(ids(&scratch, "old"), ["sums.yaml::one", "sums.yaml::two"]);
    scratch.run(&format!("run old {}", adapter(""))).exits(0).says(&["1 passed, 1 skipped"]);
    scratch.run("list old --json --requests").says(&[r#""requests":[{"a":1,"b":2}],"wants":[3]"#]);
}
