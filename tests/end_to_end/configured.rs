//! Implementations that the config names.

use crate::support::{Scratch, adapter, adapter_program};

/// `right` passes, and `wrong` fails the case `n13`, as its baseline knows.
fn with_two() -> Scratch {
    let scratch = Scratch::with_many_sums(15);
    let name = format!("adapter{}", std::env::consts::EXE_SUFFIX);
    std::fs::hard_link(adapter_program(), scratch.path(&name))
        .or_else(|_| std::fs::copy(adapter_program(), scratch.path(&name)).map(drop))
        .unwrap();
    let config = format!(
        "[implementations.right]\ncommand = '../{name}'\n\n[implementations.wrong]\ncommand = '../{name} wrong'\nbaseline = '../known.toml'\n"
    );
    scratch.write("conformance/conformkit.toml", config);
    scratch
}

#[test]
fn run_alone_runs_each_with_its_baseline_from_any_folder() {
    let scratch = with_two();
    scratch.run("run").exits(2).says(&["known.toml", "no such file"]);
    scratch.run("run --impl right --update-baseline").exits(2).says(&["no baseline to update"]);
    scratch.run("run --update-baseline").exits(0);
    scratch.run("run --markdown both.md").exits(0).says(&[
        "Running right",
        "14 passed, 1 xfailed",
        "ok       wrong",
    ]);
    assert!(
        scratch.read("both.md").contains("## wrong")
            && !scratch.read("both.md").contains("Regressions")
    );
    scratch.write("else/where/x", "");
    let mut elsewhere = scratch.command("run ../../conformance");
    crate::support::Ran::of(elsewhere.current_dir(scratch.path("else/where"))).exits(0);
    scratch.write("known.toml", "");
    let ran = scratch.run("run").exits(1).says(&["ok       right", "FAILED   wrong"]);
    let rerun =
        ran.stderr.lines().find_map(|line| line.strip_prefix("  rerun: conformkit ")).unwrap();
    scratch.run(rerun).exits(1).says(&["1 case: 0 passed"]);
}

#[test]
fn other_commands_know_the_names_and_slips_are_explained() {
    let scratch = with_two();
    scratch.write("known.toml", "");
    scratch
        .run("run --full-report=r.json")
        .exits(2)
        .says(&["--full-report is for one", "right, wrong"]);
    scratch.run("run --impl right --full-report=r.json").exits(0);
    scratch.run("verify r.json conformance --impl right").exits(0);
    scratch.run("verify r.json conformance --impl wrong").exits(1);
    scratch
        .run("ask --impl right --kind sum --input '{\"a\": 20, \"b\": 22}'")
        .exits(0)
        .says(&["42"]);
    scratch.run("explore --tries 20").exits(1).says(&["right gives", "wrong gives"]);
    scratch.run("run --impl rihgt").exits(2).says(&["in the config are: right, wrong"]);
    scratch.edit("conformance/conformkit.toml", "baseline", "timeout = 0\nbaseline");
    scratch.run("run").exits(2).says(&["conformkit.toml", "implementations.wrong", "`timeout`"]);
    scratch.edit("conformance/conformkit.toml", "timeout = 0", "timeout = '5s'");
    scratch.run("run").exits(2).says(&["expected a number"]);
    scratch.write("conformance/conformkit.toml", "implementations.'./mine'.command = 'true'");
    scratch.run("run --impl ./mine").exits(2).says(&["needs a name of letters"]);
    Scratch::with_sums().run("run").exits(2).says(&["pass --impl"]);
}

#[test]
fn they_are_no_part_of_the_suite() {
    let scratch = with_two();
    scratch.run("generate").exits(0);
    scratch.run("run --impl right --full-report=r.json").exits(0);
    scratch.run("pack --out s.zip").exits(0);
    scratch.run("run s.zip").exits(2).says(&["no implementation to run"]);
    scratch.run("verify r.json s.zip").exits(0);
    scratch.write("conformance/conformkit.toml", "");
    scratch.run("verify r.json conformance").exits(0);
}

#[test]
fn a_config_that_names_a_suite_elsewhere_describes_the_paths_in_it() {
    let scratch = Scratch::new();
    let table =
        "[[fixtures]]\nkind = 'k'\nfiles = ['*.json']\ninput = ['/a']\ncheck = [{ want = '/sum' }]";
    scratch.write("conformkit.toml", format!("suite = 'theirs'\n{table}"));
    scratch
        .write("theirs/a.json", r#"[{"name": "n", "a": 1, "sum": 2}]"#)
        .write("theirs/b.json", r#"[{"name": "n", "a": 1, "sum": 1}]"#);
    for path in ["a.json", "theirs/a.json"] {
        scratch
            .run(&format!("run {path} {}", adapter("")))
            .exits(1)
            .says(&["at theirs/a.json:1", "1 case:"]);
    }
}

#[test]
fn two_commands_of_one_program_are_not_two_runs_of_one_implementation() {
    let scratch = Scratch::with_many_sums(15);
    scratch.run(&format!("run {} {} --markdown m.md", adapter(""), adapter("wrong"))).exits(1);
    assert!(!scratch.read("m.md").contains("Regressions"));
}
