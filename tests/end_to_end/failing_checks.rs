//! In each command, a known failure of one check or step excuses no other. The rules themselves
//! have unit tests beside the judge and the ledger.

use crate::support::{Ran, Scratch, adapter};

const TABLE: &str = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\n";

/// A suite with one case, which wants the sum 6 and the maximum 3.
fn with_two_checks() -> Scratch {
    let scratch = Scratch::new();
    let keys = "input = ['/a']\ncheck = [{ want = '/sum', got = '/sum' }, { want = '/max', got = '/max' }]";
    scratch.write("conformance/conformkit.toml", format!("{TABLE}{keys}"));
    scratch.write("conformance/a.json", r#"[{"name": "x", "a": 1, "sum": 6, "max": 3}]"#);
    scratch
}

/// An adapter that always gives this answer.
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
    let explore = |rival: String| {
        scratch.run(&format!("explore {} {rival} --baseline b.toml --tries 20", answering(6, 3)))
    };
    explore(answering(0, 3)).exits(0);
    explore(answering(0, 9)).exits(1);
    explore(adapter("always caught")).exits(1);
}

#[test]
fn a_known_crash_in_a_follow_up_does_not_hide_a_wrong_answer_before_it() {
    let scratch = Scratch::new();
    let keys = "input = ['/a']\nsteps = '/then'\ncheck = [{ want = '/out' }]";
    scratch.write("conformance/conformkit.toml", format!("{TABLE}{keys}"));
    // The test adapter echoes its input, and crashes on 13.
    let want_of_first_step = |wanted: u32| {
        let case = format!(
            r#"[{{"name": "x", "a": 1, "out": {wanted}, "then": [{{"a": 13, "out": 13}}]}}]"#
        );
        scratch.write("conformance/a.json", case);
    };

    for crash in ["crash", "caught"] {
        scratch.write("b.toml", "");
        want_of_first_step(1);
        run(&scratch, &adapter(crash), "").exits(1).says(&[r#"input: {"a":13}"#]);
        run(&scratch, &adapter(crash), "--update-baseline").exits(0);
        run(&scratch, &adapter(crash), "").exits(0);

        want_of_first_step(0);
        run(&scratch, &adapter(crash), "").exits(1).says(&["every check fails"]);
    }
}
