//! What an implementer does between edits: reading a failure, and running less.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Ran, Scratch, adapter, adapter_program, sums};

fn with_cases(cases: serde_json::Value) -> Scratch {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/text']\nfails = '@.code'\n\
                  optional = ['/code', '/want']\ncheck = [{ want = '/want' }, { want = '/code', from = 'error', got = '/code' }]";
    scratch
        .write("conformance/conformkit.toml", config)
        .write("conformance/a.json", cases.to_string());
    scratch
}

fn answering(answer: &str) -> String {
    adapter(&format!("answer {}", shlex::try_quote(answer).unwrap()))
}

#[test]
fn a_failure_is_labelled_json_in_which_everything_can_be_seen() {
    let text = "\u{feff}a b\u{a0}\u{7f}\u{e0001}é";
    let scratch = with_cases(json!([{"name": "n", "text": text, "want": "x\u{200b}"}]));
    let run =
        |answer| scratch.run(&format!("run {} --full-report=r.json", answering(answer))).exits(1);
    let ran = run(r#""output": "x\t""#).says(&["wanted: \"x\\u200b\"\n    given:  \"x\\t\""]);
    let shown = ran.stderr.lines().find_map(|line| line.strip_prefix("  input: ")).unwrap();
    assert_eq!(shown, r#"{"text":"\ufeffa b\u00a0\u007f\udb40\udc01é"}"#);
    let reported =
        scratch.json("r.json")["cases"][0]["failure"]["input"].as_str().unwrap().to_owned();
    for json in [shown, &reported] {
        assert_eq!(serde_json::from_str::<serde_json::Value>(json).unwrap(), json!({"text": text}));
        assert!(!json.contains('\u{feff}'));
    }
    run(r#""error": {"code": "no"}"#)
        .says(&["wanted: \"x\\u200b\"\n    given:  the error {\"code\":\"no\"}"]);
    with_cases(json!([{"name": "n", "text": "", "code": "empty"}]))
        .run(&format!("run {}", answering(r#""output": 1"#)))
        .says(&["wanted: an error with \"empty\" at /code\n    given:  1"]);
}

#[test]
fn wrong_answers_have_one_digest_only_if_they_are_the_same() {
    let scratch = with_cases(json!([{"name": "n", "text": "", "want": 0}]));
    let digest = |answer: &str| {
        scratch.run(&format!("run {} --full-report=r.json", answering(answer))).exits(1);
        scratch.json("r.json")["cases"][0]["failure"]["answer"].as_str().unwrap().to_owned()
    };
    let long = |end: u8| format!("\"output\": [\"{}\", {end}]", "x".repeat(500));
    assert_ne!(digest(&long(1)), digest(&long(2)));
    assert_eq!(digest(r#""output": {"a": 1, "b": 2}"#), digest(r#""output": {"b": 2.0, "a": 1}"#));
    assert_eq!(digest(r#""error": {"message": "a"}"#), digest(r#""error": {"message": "b"}"#));
}

#[test]
fn failing_fast_stops_at_the_first_failure_for_any_number_of_processes() {
    let scratch = Scratch::with_many_sums(3000);
    scratch.edit("conformance/sums.json", "\"expect\": 2001", "\"expect\": 0");
    for jobs in [1, 4] {
        let run = format!("run {} -x -j{jobs} --full-report=r.json", adapter("wrong"));
        scratch
            .run(&run)
            .exits(1)
            .says(&["Stopped at the first failure", "PARTIAL: 14 cases: 13 passed, 1 failed"])
            .lacks("n2000");
        assert_eq!(scratch.json("r.json")["partial"], true);
    }
    Scratch::with_sums()
        .run(&format!("run {} --fail-fast", adapter("")))
        .exits(0)
        .says(&["ok: 3 cases"]);
}

#[test]
fn the_last_failures_are_run_until_they_hold_and_then_all() {
    let scratch = Scratch::with_sums();
    let file = "conformance/small/ones.json";
    let run = |options: &str| scratch.run(&format!("run {} {options}", adapter("")));
    scratch.write(file, sums(&[("zero", 0, 0, 5), ("one", 1, 0, 5)]));
    let files = scratch.files();
    run("").exits(1);
    assert_eq!(scratch.files(), files);
    // A run of other cases, or one that stops early, forgets nothing.
    run("--grep hundred").exits(0);
    run("--last-failed -x").exits(1);
    run("--last-failed --grep hundred").exits(0).says(&["ok: 1 case"]);
    run("--last-failed").exits(1).says(&["FAILED: 2 cases"]);
    scratch.run(&format!("run {} --last-failed", adapter("other"))).says(&["FAILED: 3 cases"]);
    scratch.write(file, sums(&[("zero", 0, 0, 0), ("one", 1, 0, 5)]));
    run("--last-failed").exits(1).says(&["2 cases: 1 passed"]);
    run("--last-failed").exits(1).says(&["1 case: 0 passed", "2 not run"]);
    scratch.write(file, sums(&[("zero", 0, 0, 0), ("renamed", 1, 0, 1)]));
    run("--last-failed --tier core").exits(0).says(&["ok: 3 cases"]);
    run("--last-failed").exits(0).says(&["None of those", "ok: 3 cases"]);
    run("--last-failed").exits(0).says(&["none is left out", "ok: 3 cases"]);
}

#[test]
fn verbose_shows_all_that_passes_while_the_adapter_still_works() {
    let scratch = Scratch::with_many_sums(20);
    let run = |faults| format!("run {} -v --id sums.json::n13", adapter(faults));
    scratch.run(&run("buffered")).exits(0).says(&[
        "== sums.json::n13\n== started the adapter as process ",
        "-> {\"seq\":1,\"kind\":\"sum\",\"input\":{\"a\":13,\"b\":1}}\n<- {\"seq\": 1, \"output\": 14}\n",
    ]);
    assert_eq!(scratch.run(&run("crash")).exits(1).stderr.matches("-> ").count(), 1);
    let mut child = scratch
        .command(&(run("complain hang") + " --timeout 2"))
        .stderr(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "the last words"));
    assert!(lines.any(|line| line.contains("no answer within 2 s")));
    child.wait().unwrap();
}

#[test]
#[cfg(unix)]
fn watching_runs_again_after_an_edit_and_not_after_its_own_output() {
    let scratch = Scratch::with_sums();
    let mut command = scratch.command(&format!("run {} --watch --junit out.xml", adapter("")));
    let mut child = command.stderr(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut next_run = || {
        lines
            .by_ref()
            .take_while(|line| !line.starts_with("Waiting"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(next_run(), "");
    scratch.write("conformance/large.json", sums(&[("hundred", 60, 40, 7)]));
    assert!(next_run().contains("conformance/large.json changed.\nFAILED large.json::hundred"));
    scratch.write("conformance/conformkit.toml", "nonsense");
    assert!(next_run().contains("conformkit.toml:1"));
    scratch.remove("conformance/conformkit.toml");
    next_run();
    scratch.write("src/lib.c", "");
    assert!(next_run().contains("src/lib.c changed."));
    Ran::of(Command::new("kill").arg(child.id().to_string())).exits(0);
    assert_eq!(
        Ran::from(child.wait_with_output().unwrap()).exits(130).stdout.matches("3 cases").count(),
        4
    );
}

#[test]
#[cfg(unix)]
fn a_watch_does_not_rest_on_a_result_that_is_stale_or_only_of_the_last_failures() {
    let scratch = Scratch::with_sums();
    let file = "conformance/small/ones.json";
    let watch = |options: &str, edit: &dyn Fn()| {
        let mut child = scratch
            .command(&format!("run --watch -j1 {options}"))
            .stderr(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut next_run = || {
            lines
                .by_ref()
                .take_while(|line| !line.starts_with("Waiting"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let first = next_run();
        edit();
        let both = [first, next_run()];
        Ran::of(Command::new("kill").arg(child.id().to_string())).exits(0);
        child.wait().unwrap();
        both
    };
    scratch.write(file, sums(&[("zero", 0, 0, 5), ("one", 1, 0, 1)]));
    let [_, second] = watch(&format!("{} --last-failed -x", adapter("")), &|| {
        scratch.write(file, sums(&[("zero", 0, 0, 0), ("one", 1, 0, 50)]));
    });
    assert!(second.contains("FAILED small/ones.json::one"), "{second}");
    // An adapter that writes stands for edits during the run, which are followed until they seem endless.
    let writing = format!("--impl \"echo >> log; '{}'\"", adapter_program());
    let counts = watch(&writing, &|| {
        scratch.write("new", "");
    })
    .map(|run| run.matches("FAILED").count());
    assert_eq!(counts, [5, 1]);
}

#[test]
fn a_crash_in_a_follow_up_shows_the_input_of_that_step() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\nsteps = '/then'\ncheck = [{ want = '/sum' }]";
    let cases = json!([{"name": "n", "a": 1, "sum": 1, "then": [{"a": 13, "sum": 13}]}]);
    scratch
        .write("conformance/conformkit.toml", config)
        .write("conformance/a.json", cases.to_string());
    scratch
        .run(&format!("run {}", adapter("caught")))
        .exits(1)
        .says(&["input: {\"a\":13}", "follow-up 1"]);
}

#[test]
fn a_run_by_id_leaves_large_files_unread_and_says_so() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    let run = |options: &str| {
        scratch.run(&format!("run {} --id small/ones.json::one {options}", adapter("")))
    };
    scratch.write("conformance/large.json", "broken");
    run("").exits(3);
    scratch.write("conformance/large.json", "broken".repeat(400_000));
    run("").exits(0).says(&["Only 1 of ", "were not checked", "ok: 1 case"]).lacks("reached");
    run("--full-report=r.json").exits(3);
    run("--skip-tag slip").exits(3);
    run("--id large.json::hundred").exits(3);
    run("--id small/ones.json::two").exits(2);
    let by_name = format!("run {} --id zero", adapter(""));
    scratch.run(&by_name).exits(2).says(&["did you mean \"small/ones.json::zero\"?"]);
    let known = |id: &str| format!("version = 2\n[[known]]\nreason = 'r'\ncases = ['{id}']");
    scratch.write("k.toml", known("large.json::hundred"));
    run("--baseline k.toml").exits(0);
    scratch.write("k.toml", known("small/ones.json::gone"));
    run("--baseline k.toml").exits(1);
    scratch.write("conformance/small/ones.json", sums(&[("one", 1, 0, 1)]));
    run("").exits(3).says(&["case count"]);
}

#[test]
fn a_selection_that_names_nothing_gets_a_suggestion() {
    let scratch = Scratch::with_sums();
    scratch.write("conformance/near.json", sums(&[("sum-min", 0, 0, 0), ("sum-max", 0, 0, 0)]));
    for (option, meant) in [
        ("--id near.json::sum-mxa", "near.json::sum-max"),
        ("--id small/ones.json::zeor", "small/ones.json::zero"),
        ("--id hundred", "large.json::hundred"),
        ("--tier Core", "core"),
        ("--kind sums", "sum"),
    ] {
        let advice = format!("did you mean \"{meant}\"?");
        scratch.run(&format!("list {option}")).exits(2).says(&[&advice]);
    }
    scratch.run("list --tier extended").exits(2).lacks("did you mean");
}

#[test]
fn a_run_writes_the_views_that_its_report_gives() {
    let scratch = Scratch::with_many_sums(20);
    let views = |name: &str| {
        format!("--junit {name}.xml --markdown {name}.md --html {name}.html --badge {name}.svg")
    };
    for _ in 0..2 {
        scratch
            .run(&format!("run {} --full-report=r.json {}", adapter("wrong"), views("own")))
            .exits(1);
    }
    scratch.run(&format!("report r.json {}", views("other"))).exits(0);
    for sort in ["md", "html", "svg"] {
        assert_eq!(scratch.read(&format!("own.{sort}")), scratch.read(&format!("other.{sort}")));
    }
    // Only the run itself knows its times, and the seal at the end depends on them.
    let times = regex::Regex::new(r#"time="[0-9.]+"|<!--.*-->"#).unwrap();
    let timeless = |file| times.replace_all(&scratch.read(file), "").into_owned();
    assert_eq!(timeless("own.xml"), timeless("other.xml"));
    for _ in 0..2 {
        scratch.run(&format!("run {} --id sums.json::n1 --markdown own.md", adapter(""))).exits(0);
    }
    assert!(
        scratch.read("own.md").contains("**1** of 20 cases run")
            && !scratch.read("own.md").contains('%')
    );
    scratch.run(&format!("run {} --html conformance/sums.json", adapter(""))).exits(2);
    scratch.run(&format!("run {} --html x --junit x", adapter(""))).exits(2);
}

#[test]
fn types_prints_a_summary_first_and_long_lists_on_request() {
    let scratch = Scratch::new();
    let properties = json!({"a": {}, "b": {}, "c": {}, "d": {}, "e": {}, "f": {}});
    scratch.write("s.json", json!({"type": "object", "properties": properties}).to_string());
    let ran = scratch
        .run("types s.json --crate out")
        .exits(0)
        .says(&["`--verbose` lists them"])
        .lacks("/properties/f");
    assert!(ran.stdout.starts_with("Generated: 1 schema"), "{}", ran.stdout);
    scratch.run("types s.json --crate out --verbose").exits(0).says(&["/properties/f"]);
    scratch.write("other/a.json", "{}");
    let with_a_repeat = "types s.json other/a.json other/../s.json --crate out";
    scratch.run(with_a_repeat).exits(0).says(&["Generated: 2 schemas"]);
}
