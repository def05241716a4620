//! `explore`, and what else makes up values: the example of a narrower schema, and `catalogue`.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use crate::support::{SUM_SCHEMA, Scratch, adapter, adapter_program};

/// Sums of terms up to 40, of which none is 13.
fn small_sums(count: u64) -> Scratch {
    let scratch = Scratch::with_many_sums(count);
    let schema = SUM_SCHEMA.replace(r#""minimum": 0"#, r#""minimum": 0, "maximum": 40"#);
    scratch.write("conformance/schema/sum-fixture.schema.json", schema);
    scratch
}

/// Explores with an adapter for each of these lists of arguments, and gives the JSON report.
#[track_caller]
fn explored(scratch: &Scratch, adapters: &[&str], options: &str, status: i32) -> Json {
    let adapters =
        adapters.iter().map(|arguments| adapter(arguments)).collect::<Vec<_>>().join(" ");
    let ran =
        scratch.run(&format!("explore {adapters} --tries 400 --json {options}")).exits(status);
    conformkit::types::exploration::Root::from_json(&ran.stdout).unwrap();
    serde_json::from_str(&ran.stdout).unwrap()
}

fn inputs(findings: &Json) -> Json {
    findings.as_array().unwrap().iter().map(|finding| finding["input"].clone()).collect()
}

#[test]
fn a_disagreement_is_found_shrunk_and_grouped_alike_for_any_number_of_processes() {
    let scratch = small_sums(10);
    let report = explored(&scratch, &["", "wrong", ""], "-j1", 1);
    assert_eq!(inputs(&report["findings"]), json!([{"a": 13, "b": 0}]));
    let finding = &report["findings"][0];
    assert!(finding["count"].as_u64() > Some(1));
    assert_eq!(
        [&finding["answers"][0]["output"], &finding["answers"][1]["output"]],
        [&json!(13), &json!("a b\t")]
    );
    assert_eq!(
        finding["majority"],
        json!([finding["answers"][0]["implementation"], finding["answers"][2]["implementation"]])
    );
    assert_eq!(explored(&scratch, &["", "wrong", ""], "-j3", 1), report);
    let counts = (2..6).map(|seed| {
        let report = explored(&scratch, &["", "wrong"], &format!("--seed {seed}"), 1);
        report["findings"][0]["count"].as_u64()
    });
    assert!(counts.collect::<HashSet<_>>().len() > 1, "the seed makes no difference");
    assert_eq!(explored(&scratch, &["", ""], "", 0)["tries"], 400);
}

#[test]
fn one_implementation_is_held_to_not_crashing_and_not_hanging() {
    let scratch = small_sums(10);
    explored(&scratch, &["wrong"], "", 0);
    let report = explored(&scratch, &["crash"], "", 1);
    assert_eq!(inputs(&report["findings"]), json!([{"a": 13, "b": 0}]));
    assert!(report["findings"][0]["answers"][0]["fault"].as_str().unwrap().contains("CK-1006"));
    scratch
        .run(&format!("explore {0} {0} --tries 400", adapter("crash")))
        .exits(1)
        .says(&["crashed or hung every"]);
}

#[test]
fn a_crash_that_no_input_causes_alone_fails_it_and_so_does_declining_all() {
    let scratch = small_sums(10);
    assert!(
        explored(&scratch, &["finally abort"], "", 1)["faults"][0]
            .as_str()
            .unwrap()
            .contains("CK-1006")
    );
    let declining = adapter("answer '\"unsupported\": \"no\"'");
    scratch
        .run(&format!("explore {0} {0} {declining} --tries 20", adapter("")))
        .exits(2)
        .says(&["declined every input"]);
    scratch.write("b.toml", "[[known]]\nreason = 'r'\ncases = ['other.json::a']");
    scratch.run(&format!("explore {} --baseline b.toml", adapter(""))).exits(2).says(&["CK-2016"]);
}

#[test]
#[ignore = "it waits for time-outs; CI runs it"]
fn a_hang_is_found_and_an_adapter_need_not_flush() {
    let scratch = small_sums(10);
    let report = explored(&scratch, &["hang"], "--timeout 0.4", 1);
    assert_eq!(report["findings"][0]["input"]["a"], 13);
    let report = explored(&scratch, &["buffered", "buffered wrong"], "--timeout 2", 1);
    assert_eq!(inputs(&report["findings"]), json!([{"a": 13, "b": 0}]));
}

#[test]
fn a_crash_of_all_is_a_finding_and_a_failed_case_is_a_fault() {
    let scratch = small_sums(10);
    let report = explored(&scratch, &["caught", "caught"], "", 1);
    assert_eq!(inputs(&report["findings"]), json!([{"a": 13, "b": 0}]));

    let report = explored(&scratch, &["always wrong", "always wrong"], "", 1);
    assert!(report["faults"][1].as_str().unwrap().contains("fails 10 cases of the suite"));
    scratch
        .run(&format!("run {} --baseline b.toml --update-baseline", adapter("always wrong")))
        .exits(0);
    explored(&scratch, &["always wrong", "always wrong"], "--baseline b.toml", 0);
}

#[test]
fn to_compare_nothing_is_not_green() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\ncheck = [{ want = '/out', compare = 'substring' }]";
    scratch
        .write("conformance/conformkit.toml", config)
        .write("conformance/a.json", r#"[{"a": 1, "out": "seq"}]"#);
    let echoing = adapter("always echo");
    scratch
        .run(&format!("explore {echoing} {echoing} --tries 50"))
        .exits(2)
        .says(&["no two outputs could be compared"]);
    scratch.run(&format!("explore {echoing} --tries 50")).exits(0);
}

#[test]
fn what_a_baseline_lists_is_set_apart() {
    let scratch = small_sums(15);
    assert_eq!(explored(&scratch, &["", "wrong"], "", 1)["findings"][0]["case"], "sums.json::n13");
    scratch.run(&format!("run {} --baseline b.toml --update-baseline", adapter("wrong"))).exits(0);
    let report = explored(&scratch, &["", "wrong"], "--baseline b.toml", 0);
    assert_eq!(
        (&report["findings"], &report["setApart"][0]["reason"]),
        (&json!([]), &json!("known"))
    );
    // A case that fails and is not listed is a finding, however like the listed one it is.
    scratch.write("conformance/more.json", crate::support::sums(&[("unlisted", 13, 2, 15)]));
    assert_eq!(
        explored(&scratch, &["", "wrong"], "--baseline b.toml", 1)["findings"][0]["case"],
        "more.json::unlisted"
    );
    scratch.remove("conformance/more.json");
    // Another way of failing is not that failure.
    explored(&scratch, &["", "wrong", "answer '\"error\": {}'"], "--baseline b.toml", 1);
}

#[test]
fn agreement_is_the_suites_own() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\nfails = '@.code'\n\
        check = [{ want = '/n', got = '/n', tolerance = 0.1 }, { want = '/set', got = '/set', compare = 'set', ignore = ['/*/at'] },\n\
        { want = '/code', from = 'error', got = '/code' }]";
    scratch.write("conformance/conformkit.toml", config);
    scratch.write(
        "conformance/a.json",
        r#"[{"name": "a", "a": 1, "n": 1, "set": []}, {"name": "b", "a": 2, "code": "x"}]"#,
    );
    let agree = |one: &str, other: &str| {
        let one = format!("answer '{one}'");
        let other = format!("answer '{other}'");
        // Neither passes the suite, which is a fault even where they agree.
        explored(&scratch, &[&one, &other], "", 1)["findings"] == json!([])
    };
    let output = r#""output": {"n": 1, "set": [{"v": 1, "at": 1}, {"v": 2}], "free": 1}"#;
    assert!(agree(output, r#""output": {"n": 1.05, "set": [{"v": 2, "at": 9}, {"v": 1}]}"#));
    assert!(!agree(output, &output.replace("\"n\": 1", "\"n\": 2")));
    assert!(!agree(output, r#""error": {}"#));
    let error = r#""error": {"code": "x", "message": "one"}"#;
    assert!(agree(error, &error.replace("one", "other")));
    assert!(!agree(error, &error.replace('x', "y")));

    // Nothing can be compared with an implementation that declines.
    let answering = adapter(&format!("answer '{output}'"));
    let declining = adapter(r#"answer '"unsupported": "no"'"#);
    scratch.run(&format!("explore {answering} {declining} --tries 20")).exits(2);
}

#[test]
fn answers_that_change_are_no_finding_and_runs_that_differ_are_one() {
    let scratch = small_sums(10);
    // An answer that changes is a finding only beside one that does not.
    explored(&scratch, &["", "pid"], "", 1);
    let report = explored(&scratch, &["always pid", "always pid"], "", 0);
    assert_eq!(report["setApart"][0]["reason"], "unsteady");
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/b']\nruns = [{ a = 0 }, { a = 1 }]\ncheck = [{ want = '/sum' }]";
    scratch
        .write("runs/conformkit.toml", config)
        .write("runs/a.json", r#"[{"name": "a", "b": 1, "sum": 1}]"#);
    scratch
        .run(&format!("explore runs {} --tries 20", adapter("")))
        .exits(1)
        .says(&["the runs disagree"]);
}

#[test]
fn what_a_new_process_does_not_show_is_no_finding() {
    let report = explored(&small_sums(10), &["", "worn wrong"], "-j1", 0);
    assert_eq!(report["setApart"][0]["reason"], "unsteady");
}

/// An adapter that is slow with no pause of its own. It holds its replies back until `explore` loses
/// patience and closes its input. Each batch thus gets a process, which notes its size in `log`.
fn withholding_adapter(log: &str) -> String {
    adapter(&format!("buffered count-requests-in {log}"))
}

fn batch_sizes(scratch: &Scratch, log: &str) -> Vec<usize> {
    scratch.read(log).lines().map(|size| size.parse().unwrap()).collect()
}

#[test]
#[ignore = "it waits for seconds; CI runs it"]
fn adapters_that_are_waited_for_each_get_all_the_processes() {
    let scratch = Scratch::with_many_sums(300);
    let first = withholding_adapter("first");
    let second = withholding_adapter("second");

    scratch.run(&format!("explore {first} {second} --tries 1 -j2")).exits(0);

    // One process gets the first 250 cases, and two share the other 50. Then comes the one try.
    assert_eq!(batch_sizes(&scratch, "first"), [250, 25, 25, 1]);
    assert_eq!(batch_sizes(&scratch, "second"), [250, 25, 25, 1]);
}

#[test]
#[ignore = "it waits for seconds; CI runs it"]
fn a_slow_adapter_is_sent_no_more_than_it_can_answer_in_the_time() {
    let scratch = small_sums(10);
    let explore = format!("explore {} -j1", withholding_adapter("log"));

    // The first answer takes 2 s. At that rate, what may be in flight is less than was answered.
    scratch.run(&format!("{explore} --time 20 --tries 60")).exits(0).says(&["60 inputs"]);
    let mut answered = 0;
    for size in batch_sizes(&scratch, "log") {
        assert!(size <= answered + 1, "{size} inputs were sent after {answered} answers");
        answered += size;
    }

    scratch.run(&format!("{explore} --time 1")).exits(2).says(&["raise --time"]);
}

#[test]
fn a_kind_that_cannot_be_explored_is_named() {
    let scratch = small_sums(10);
    scratch.write("conformance/schema/later-fixture.schema.json", SUM_SCHEMA);
    assert_eq!(explored(&scratch, &[""], "", 0)["unexplored"], json!({"later": "it has no cases"}));
    scratch.write(
        "judged/conformkit.toml",
        "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\njudge = ['false']",
    );
    scratch.write("judged/a.json", r#"[{"name": "a", "a": 1}]"#);
    scratch
        .run(&format!("explore judged {}", adapter("")))
        .exits(2)
        .says(&["k: its judge needs an expected answer"]);
    scratch
        .run(&format!("explore {} {}", adapter(""), adapter("exit 1")))
        .exits(2)
        .says(&["cannot load the library"]);
}

#[test]
fn a_finding_becomes_a_case_by_the_command_that_is_printed_and_not_before() {
    let scratch = small_sums(10);
    let files_before = scratch.files();
    let sums_before = scratch.read("conformance/sums.json");
    let ran =
        scratch.run(&format!("explore {} {} --tries 400", adapter(""), adapter("wrong"))).exits(1);
    assert_eq!(scratch.files(), files_before);
    assert_eq!(scratch.read("conformance/sums.json"), sums_before);

    let command =
        ran.stdout.lines().find_map(|line| line.strip_prefix("  keep: conformkit ")).unwrap();
    scratch
        .run(&command.replace("THE-RIGHT-ONE", &shlex::try_quote(adapter_program()).unwrap()))
        .exits(0);
    scratch.run(&format!("run {}", adapter(""))).exits(0).says(&["11 passed"]);
    scratch.run(&format!("run {}", adapter("wrong"))).exits(1).says(&["::explored-"]);
    scratch
        .run(&format!("explore {} {} --tries 1", adapter(""), adapter("wrong")))
        .exits(1)
        .says(&["keep: the case sums.json::explored-", "has this input already"]);
}

#[test]
fn a_case_that_is_a_pair_in_a_group_is_appended_with_a_group_of_its_own() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ncases = '$.*.cases[*]'\npositions = ['a', 'sum']\ninherit = ['b']\n\
        id = '{2#} {/a}'\ninput = ['/a', '/b']\ncheck = [{ want = '/sum', any_of = true }]";
    scratch
        .write("s/conformkit.toml", config)
        .write("s/a.json", r#"{"ones": {"b": 1, "cases": [[1, 2]]}}"#);
    for (name, input) in [("same", r#"{"a": 2, "b": 1}"#), ("other", r#"{"a": 2, "b": 5}"#)] {
        scratch
            .run(&format!("ask {} --append s/a.json --name {name} --input '{input}'", adapter("")))
            .exits(0);
    }
    assert_eq!(
        scratch.json("s/a.json"),
        json!({"ones": {"b": 1, "cases": [[1, 2], [2, 3]]}, "other": {"b": 5, "cases": [[2, 7]]}})
    );
}

#[test]
#[ignore = "it waits for seconds; CI runs it"]
fn a_time_budget_ends_it_with_what_it_has() {
    let arguments = format!("explore {} {} --time 1", adapter(""), adapter("wrong"));
    Scratch::with_many_sums(10).run(&arguments).exits(1);

    // A hang takes longer to tell than the budget, and is shown although there is no time to shrink it.
    let report = explored(&small_sums(14), &["", "hang"], "--time 0.1 --timeout 0.5", 1);
    assert_eq!(report["findings"][0]["shrunk"], false);
}

#[test]
#[cfg(unix)]
fn an_interrupt_ends_it_with_what_it_has() {
    use std::process::Stdio;

    use crate::support::{Ran, send_signal, wait_until};

    let scratch = Scratch::with_many_sums(10);
    let adapters = format!("{} {}", adapter(""), adapter("wrong note-start-in starts"));
    let mut command = scratch.command(&format!("explore {adapters} -j1 --json --tries 999999999"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    // The first disagreement starts further processes, in which it is later asked again.
    wait_until("a disagreement is found", || {
        std::fs::read_to_string(scratch.path("starts")).is_ok_and(|log| log.lines().count() > 1)
    });
    send_signal("INT", &child);

    let ran = Ran::from(child.wait_with_output().unwrap()).exits(130);
    let report: Json = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["partial"], true);
    assert_eq!(report["findings"][0]["input"]["a"], 13);
}

#[test]
fn check_shows_a_document_that_the_old_schema_accepted() {
    let scratch = Scratch::with_sums();
    let schema = "conformance/schema/sum-fixture.schema.json";
    scratch.run("generate").exits(0);
    scratch.run("pack --out old.zip").exits(0);
    scratch.run("check").exits(0).lacks("rejects");
    scratch.edit(
        schema,
        r#""b": { "type": "integer", "minimum": 0"#,
        r#""b": { "type": "integer", "maximum": 99, "minimum": 0"#,
    );
    for command in ["check", "check --since old.zip", "generate --check"] {
        let said = scratch.run(command).all();
        let document: Json = serde_json::from_str(
            said.split_once("now rejects: ").unwrap().1.lines().next().unwrap(),
        )
        .unwrap();
        assert_eq!(document["cases"][0]["b"], 100, "{said}");
        assert!(jsonschema::is_valid(&serde_json::from_str(SUM_SCHEMA).unwrap(), &document));
    }
}

#[test]
fn a_catalogue_has_both_sides_of_each_limit() {
    let scratch = Scratch::new();
    let button = json!({"type": "object", "required": ["label"], "additionalProperties": false, "properties": {
        "label": {"type": "string", "minLength": 1, "maxLength": 3},
        "size": {"type": "array", "items": {"enum": ["s", "m", "l"]}, "maxItems": 2, "uniqueItems": true},
        "code": {"type": "string", "minLength": 2, "maxLength": 2, "pattern": "^[A-Z]+$"}}});
    scratch
        .write("s.json", json!({"$defs": {"button": button}}).to_string())
        .run("catalogue s.json --out c.json")
        .exits(0);
    let cases = scratch.json("c.json")["cases"].as_array().unwrap().clone();
    assert!(
        cases.iter().all(|case| case["valid"] == jsonschema::is_valid(&button, &case["document"]))
    );
    let has = |property: &str, keyword: Json| {
        cases.iter().any(|case| case["property"] == property && case["keyword"] == keyword)
    };
    for (property, keyword) in [
        ("label", "minLength"),
        ("label", "maxLength"),
        ("label", "required"),
        ("size", "enum"),
        ("code", "pattern"),
    ] {
        assert!(has(property, keyword.into()) && has(property, Json::Null), "{property} {keyword}");
    }
    scratch.run("catalogue s.json --out c.json --check").exits(0);
    scratch.edit("s.json", ":3", ":4").run("catalogue s.json --out c.json --check").exits(1);
    scratch.run("catalogue s.json --out s.json").exits(2);
}
