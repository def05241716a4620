//! Adapters that crash, hang, flood and garble.

use crate::support::{Scratch, adapter};

/// Runs 60 cases, of which only the one that the adapter misbehaves on may be lost.
#[track_caller]
fn costs_one_case(misbehaviour: &str, options: &str, said: &[&str]) -> Scratch {
    let scratch = Scratch::with_many_sums(60);
    scratch
        .run(&format!("run {} {options} --full-report=r.json", adapter(misbehaviour)))
        .exits(1)
        .says(said);
    assert_eq!(
        scratch.not_passed("r.json"),
        ["sums.json::n13 errored"],
        "{misbehaviour} {options}"
    );
    assert_eq!(scratch.json("r.json")["summary"]["total"], 60);
    scratch
}

#[test]
fn a_crash_or_garbled_reply_costs_only_its_case() {
    let faults = [
        ("complain crash", ["CK-1006", "stderr | the last words"]),
        ("abort", ["CK-1006", "ended"]),
        ("garble", ["CK-1008", "}{ oops"]),
        ("cut", ["CK-1008", "not JSON"]),
        ("silent", ["CK-1006", "ended"]),
        ("twice", ["CK-1008", "twice"]),
        ("both", ["CK-1008", "exactly one"]),
        ("other-seq", ["CK-1008", "another request"]),
    ];
    for (fault, said) in faults {
        for (buffering, options) in
            [("", "-j1"), ("buffered", "-j1"), ("buffered", "-j3"), ("", "--one-shot")]
        {
            costs_one_case(&format!("{fault} {buffering}"), options, &said);
        }
    }
}

#[test]
fn a_hang_costs_only_its_case() {
    for misbehaviour in ["hang", "hang buffered"] {
        costs_one_case(misbehaviour, "--timeout 1.5", &["CK-1007", "flushing"]);
    }
}

#[test]
fn an_endless_reply_meets_the_limit() {
    costs_one_case("endless", "", &["CK-1009", "32 MiB"]);
}

/// Fails if a process is still running whose id the adapter noted in the file `pids`.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_none_is_left(scratch: &Scratch) {
    let noted = scratch.read("pids");
    assert!(noted.lines().count() >= 2);
    for pid in noted.lines() {
        assert!(
            !std::path::Path::new("/proc").join(pid).exists(),
            "process {pid} outlived the run"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_grandchild_holds_up_nothing_and_does_not_outlive_the_run() {
    assert_none_is_left(&costs_one_case("grandchild hang", "--timeout 1.5", &["CK-1007"]));
    assert_none_is_left(&costs_one_case("daemon hang", "--timeout 1.5 --one-shot", &["CK-1007"]));
    assert_none_is_left(&costs_one_case("daemon crash", "--timeout 100", &["CK-1006"]));
    let scratch = Scratch::with_many_sums(20);
    scratch.run(&format!("run {}", adapter("daemon"))).exits(0);
    assert_none_is_left(&scratch);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_leaves_a_partial_report_the_old_baseline_and_no_process() {
    use std::process::Stdio;

    use crate::support::{Ran, send_signal, wait_until};

    let scratch = Scratch::with_many_sums(60);
    scratch.write("b.toml", "[[known]]\nreason = \"r\"\ncases = [\"sums.json::n0\"]\n");
    let arguments = format!(
        "run {} -j1 --timeout 100 --full-report=r.json --baseline b.toml --update-baseline",
        adapter("daemon hang")
    );
    let child =
        scratch.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    wait_until("the adapter hangs", || {
        std::fs::read_to_string(scratch.path("pids")).is_ok_and(|pids| !pids.is_empty())
    });
    send_signal("INT", &child);

    Ran::from(child.wait_with_output().unwrap()).exits(130).says(&["PARTIAL"]);
    let report = scratch.json("r.json");
    assert_eq!(report["partial"], true);
    assert_eq!(report["tiers"][0]["reached"], false);
    assert!(scratch.not_passed("r.json").is_empty());
    assert!(report["summary"]["total"].as_u64() <= Some(13));
    assert!(scratch.read("b.toml").contains("n0"));
    assert_none_is_left(&scratch);
}

#[test]
fn a_flood_on_stderr_changes_no_verdict_and_its_tail_is_shown() {
    let scratch = Scratch::with_many_sums(20);
    scratch.run(&format!("run {}", adapter("flood"))).exits(0).lacks("noise");
    let ran = scratch
        .run(&format!("run {}", adapter("flood complain wrong")))
        .exits(1)
        .says(&["stderr | the last words", "19 passed, 1 failed"]);
    assert!(ran.stderr.len() < 10_000);
}

#[test]
fn log_lines_are_diagnosed_and_shift_nothing() {
    let scratch = Scratch::with_many_sums(60);
    scratch.run(&format!("run {}", adapter("log always"))).exits(0).says(&[
        "CK-1015",
        "180 lines",
        "working on it",
        "60 passed",
    ]);
}

#[test]
fn an_adapter_that_never_flushes_gets_through_a_large_suite() {
    Scratch::with_many_sums(25_000)
        .run(&format!("run {}", adapter("buffered")))
        .exits(0)
        .says(&["25000 passed"]);
}

#[test]
fn an_adapter_that_cannot_work_ends_the_run_at_once() {
    let scratch = Scratch::with_many_sums(5000);
    scratch.run("run --impl ./no-such-adapter").exits(2).says(&["CK-2004", "cannot start"]);
    for (misbehaviour, stderr) in [
        ("exit 1", "cannot load the library"),
        ("exit 0", "cannot load the library"),
        ("always complain crash", "the last words"),
    ] {
        for options in ["", "--one-shot"] {
            scratch
                .run(&format!("run {} {options} --full-report=r.json", adapter(misbehaviour)))
                .exits(2)
                .says(&["CK-2004", stderr]);
            let summary = &scratch.json("r.json")["summary"];
            assert!(summary["passed"] == 0 && summary["total"].as_u64() < Some(300), "{summary}");
        }
    }
    scratch.run(&format!("run {} --id sums.json::n1", adapter("exit 1"))).exits(2);
    scratch.run(&format!("run {} --id sums.json::n13", adapter("crash"))).exits(1);
}

#[test]
fn a_crash_on_the_first_case_is_not_a_dead_adapter() {
    let scratch = Scratch::with_many_sums(30);
    scratch.edit("conformance/sums.json", "\"a\": 0", "\"a\": 13");
    scratch.run(&format!("run {} -j1", adapter("crash"))).exits(1).says(&["28 passed, 2 errored"]);
}

#[test]
fn a_crash_that_no_case_causes_alone_fails_the_run_and_no_case() {
    let scratch = Scratch::with_many_sums(30);
    for (fault, said) in [("9", "status: 9"), ("0", "--one-shot"), ("nan", "not JSON")] {
        let ran = scratch.run(&format!("run {} -j1", adapter(&format!("tire {fault}"))));
        ran.exits(1).says(&["no case does it alone", "30 passed", said]);
    }
}

#[test]
fn a_known_crash_does_not_hide_one_that_no_case_causes() {
    let scratch = Scratch::with_many_sums(20);
    let run = |misbehaviour: &str, options: &str| {
        scratch.run(&format!("run {} -j1 --baseline b.toml {options}", adapter(misbehaviour)))
    };
    run("crash", "--update-baseline").exits(0);
    run("crash", "").exits(0);
    run("crash tire 9", "").exits(1).says(&["status: 9", "no case does it alone"]);
}

#[test]
fn a_bad_end_fails_the_run_however_the_requests_were_sent() {
    let streamed = Scratch::with_many_sums(3);
    // A suite with a judge gets one request at a time.
    let in_turns = Scratch::new();
    in_turns.write("conformance/a.toml", "").write("conformance/a.json", "0");
    in_turns.write("conformance/conformkit.toml", "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.toml\"]\nformat = \"bytes\"\nsidecar = \"json\"\njudge = \"toml\"\njudged = [\"/sidecar\"]");

    for scratch in [streamed, in_turns] {
        let run = |end: &str| {
            scratch.run(&format!("run {} -j1 --timeout 2", adapter(&format!("finally {end}"))))
        };
        run("abort").exits(1).says(&["CK-1006", "after its last reply"]).lacks("errored");
        run(r#"'{"seq": 1, "output": 0}'"#).exits(1).says(&["CK-1008", "twice"]);
        run(r#"'{"output": 0, "seq": '"#).exits(1).says(&["CK-1008", "not JSON"]);
        run("linger").exits(0).says(&["warning[CK-1019]"]);
    }
}

#[test]
fn a_decoder_rejects_with_status_1_and_no_other() {
    let scratch = Scratch::new();
    scratch
        .write("tests/valid/a.toml", "a = 1.0")
        .write("tests/valid/a.json", r#"{"a": {"type": "float", "value": "1.0"}}"#);
    scratch
        .write("tests/invalid/b.toml", b"\xff")
        .write("tests/files-toml-1.0.0", "valid/a.toml\nvalid/a.json\ninvalid/b.toml\n");
    let outcomes = |misbehaviour: &str| {
        scratch
            .run(&format!("run . --preset toml {} --full-report=r.json", adapter(misbehaviour)))
            .exits(1);
        scratch.not_passed("r.json")
    };
    assert_eq!(outcomes("exit 1"), ["tests/valid/a.toml failed"]);
    assert_eq!(
        outcomes(r#"print '{"a": {"type": "float", "value": "1e0"}}' exit 0"#),
        ["tests/invalid/b.toml failed"]
    );
    scratch.write("tests/invalid/b.toml", "\"a\":13\n");
    for crash in ["abort", "crash"] {
        assert_eq!(outcomes(crash)[0], "tests/invalid/b.toml errored");
    }
    for status in [2, 101, 255] {
        let ran =
            scratch.run(&format!("run . --preset toml {}", adapter(&format!("exit {status}"))));
        ran.exits(2).says(&["rejects with status 1 and no other", "0 passed"]);
    }
}
