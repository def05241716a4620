//! A known failure of one check or step excuses no other.

use crate::support::{Ran, Scratch, adapter};

const TABLE: &str = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\n";

fn with_two_checks() -> Scratch {
    let scratch = Scratch::new();
    let keys = "input = ['/a']\ncheck = [{ want = '/sum', got = '/sum' }, { want = '/max', got = '/max' }]";
    scratch.write("conformance/conformkit.toml", format!("{TABLE}{keys}"));
    scratch.write("conformance/a.json", r#"[{"name": "x", "a": 1, "sum": 6, "max": 3}]"#);
    scratch
}

fn answering(sum: u32, max: u32) -> String {
    adapter(&format!(r#"answer '"output": {{"sum": {sum}, "max": {max}}}'"#))
}

fn run(scratch: &Scratch, implementation: &str, options: &str) -> Ran {
    scratch.run(&format!("run {implementation} --baseline b.toml {options}"))
}

#[test]
fn run_compare_and_verify_see_a_second_check_fail() {
    let scratch = with_two_checks();
    run(&scratch, &answering(0, 3), "--update-baseline --full-report=one.json").exits(0);
    assert!(scratch.read("b.toml").contains("checks = [\"/sum\"]\n"));
    run(&scratch, &answering(1, 3), "").exits(0);
    run(&scratch, &answering(6, 9), "")
        .exits(1)
        .says(&["/max fails, and the baseline knows only of /sum"]);
    run(&scratch, &adapter(r#"answer '"error": {}'"#), "").exits(1);

    scratch.edit("b.toml", "not yet explained: wrong answer", "mine");
    run(&scratch, &answering(0, 9), "--update-baseline --full-report=both.json").exits(0);
    assert!(scratch.read("b.toml").contains("\"mine\"\nchecks = [\"/max\", \"/sum\"]\n"));
    run(&scratch, &answering(0, 3), "").exits(1).says(&["/max no longer fails"]);
    scratch.run("report one.json both.json --compare").exits(1).says(&["Regressions: 1"]);
    scratch.run("report both.json one.json --compare").exits(0);
    scratch.run(&format!("verify one.json conformance {}", answering(0, 3))).exits(0);
    scratch
        .run(&format!("verify one.json conformance {}", answering(0, 9)))
        .exits(1)
        .says(&["fails in /sum in the report, and in /max, /sum"]);
}

#[test]
fn explore_excuses_only_the_failure_that_is_known() {
    let scratch = with_two_checks();
    run(&scratch, &answering(0, 3), "--update-baseline").exits(0);
    let explore = |other: String| {
        scratch.run(&format!("explore {} {other} --baseline b.toml --tries 20", answering(6, 3)))
    };
    explore(answering(0, 3)).exits(0);
    explore(answering(0, 9)).exits(1);
    explore(adapter("always caught")).exits(1);
}

#[test]
fn a_check_that_comes_to_bind_is_not_excused() {
    let scratch = with_two_checks();
    scratch.edit("conformance/conformkit.toml", "got = '/max'", "got = '/max', requires = 'max'");
    run(&scratch, &answering(0, 9), "--update-baseline").exits(0);
    let declaring = adapter(
        r#"print '{"hello": {"features": ["max"]}}' answer '"output": {"sum": 0, "max": 9}'"#,
    );
    run(&scratch, &declaring, "").exits(1).says(&["/max fails"]);
}

#[test]
fn an_older_baseline_excuses_all_checks_until_it_is_updated() {
    let scratch = with_two_checks();
    scratch.write(
        "b.toml",
        "version = 2\n\n[[known]]\nreason = \"mine\" # why\ncases = [\"a.json::x\"]\n",
    );
    run(&scratch, &answering(0, 9), "")
        .exits(0)
        .says(&["does not say which checks fail in 1 case"]);
    run(&scratch, &answering(0, 3), "--update-baseline").exits(0);
    let updated = "version = 3\n\n[[known]]\nreason = \"mine\" # why\nchecks = [\"/sum\"]\ncases = [\"a.json::x\"]\n";
    assert_eq!(scratch.read("b.toml"), updated);
}

#[test]
fn a_case_with_one_check_needs_no_list() {
    let scratch = Scratch::with_sums();
    run(&scratch, &adapter("always wrong"), "--update-baseline").exits(0);
    assert!(!scratch.read("b.toml").contains("checks ="));
}

#[test]
fn no_step_hides_another() {
    let scratch = Scratch::new();
    let keys = "input = ['/a']\nsteps = '/then'\ncheck = [{ want = '/out' }]";
    scratch.write("conformance/conformkit.toml", format!("{TABLE}{keys}"));
    let want = |first: u32, second: u32| {
        let case = format!(
            r#"[{{"name": "x", "a": 1, "out": {first}, "then": [{{"a": 13, "out": {second}}}]}}]"#
        );
        scratch.write("conformance/a.json", case);
    };
    want(0, 13);
    run(&scratch, &adapter(""), "--update-baseline").exits(0);
    want(0, 0);
    run(&scratch, &adapter(""), "").exits(1).says(&["follow-up 1: /out fails"]);

    for crash in ["crash", "caught"] {
        want(1, 13);
        run(&scratch, &adapter(crash), "").exits(1).says(&[r#"input: {"a":13}"#]);
        run(&scratch, &adapter(crash), "--update-baseline").exits(0);
        run(&scratch, &adapter(crash), "").exits(0);
        want(0, 13);
        run(&scratch, &adapter(crash), "").exits(1).says(&["every check fails"]);
        run(&scratch, &adapter(""), "--update-baseline").exits(0);
    }
}

#[test]
fn a_wrong_code_does_not_excuse_accepting() {
    let scratch = Scratch::new();
    let keys = "input = ['/a']\nfails = '@.code'\ncheck = [{ want = '/code', from = 'error', got = '/code' }]";
    scratch.write("conformance/conformkit.toml", format!("{TABLE}{keys}"));
    scratch.write("conformance/a.json", r#"[{"name": "x", "a": 1, "code": "E1"}]"#);
    run(&scratch, &adapter(r#"answer '"error": {"code": "E2"}'"#), "--update-baseline").exits(0);
    run(&scratch, &adapter(""), "").exits(1).says(&["verdict fails"]);
}
