//! The mdbase judge, and loaders and judges that are commands.

use conformkit::internal::{Conversation, Failure, Verdict, conduct};
use conformkit::{Answer, Hello, Reply, Value};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Fields;
use conformkit_suite::config::Description;

use crate::support::{Scratch, adapter};

/// An implementation that is a closure.
pub struct Scripted<F>(pub F, pub Hello);

impl<F: FnMut(&Value) -> Value> Conversation for Scripted<F> {
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure> {
        Ok(Answer::Output(self.0(&input.to_value())).into())
    }

    fn hello(&self) -> &Hello {
        &self.1
    }
}

pub fn verdicts(
    scratch: &Scratch,
    preset: &str,
    answer: impl FnMut(&Value) -> Value,
) -> Vec<Verdict> {
    let suite =
        ValidatedSuite::open(scratch.path(""), &Description::Preset(preset.to_owned())).unwrap();
    let mut implementation = Scripted(answer, Hello::default());
    let readings = suite.files.iter().map(|file| suite.read(file, &()));
    let cases =
        readings.flat_map(|reading| reading.report.problems().fail_or(reading.cases).unwrap());
    cases.map(|case| conduct(&case, &mut implementation)).collect()
}

fn mdbase(test: &str) -> Scratch {
    let scratch = Scratch::new();
    let setup = r#"{config: "settings: {types_folder: kinds}", types: {t.md: T}, files: {a.md: "---\nold: 1\nbare:\nflag: yes\n---\nBody\n"}}"#;
    scratch.write("tests/level-1/a.yaml", format!("category: c\ngroups:\n- name: g\n  setup: {setup}\n  tests:\n  - {{name: t, operation: read, input: {{path: a.md}}, {test}}}\n"));
    scratch
}

fn yaml(text: &str) -> Value {
    conformkit_suite::Document::parse(text, true).unwrap().value
}

#[test]
fn every_mdbase_assertion_can_hold_and_can_fail() {
    let on_reply = [
        ("valid: true", "valid: true", "valid: 1"),
        ("never_seen_before: 1", "never_seen_before: 1", "other: 1"),
        ("error: {code: x}", "error: {code: x, message: m}", "error: {code: y}"),
        ("frontmatter: {id: {matches: '^a+$'}}", "frontmatter: {id: aa}", "frontmatter: {id: ab}"),
        ("frontmatter: {id: {not_null: true}}", "frontmatter: {id: 0}", "frontmatter: {id: null}"),
        ("frontmatter: {id: {not_equals: 1}}", "frontmatter: {id: 2}", "frontmatter: {}"),
        (
            "frontmatter: {is_present: true}",
            "frontmatter: {is_present: true}",
            "frontmatter: {is: 1}",
        ),
        ("frontmatter_not_match: {id: 1}", "frontmatter: {id: 2}", "frontmatter: {id: 1}"),
        ("issues: []", "issues: []", "issues: [{code: x}]"),
        (
            "issues: [{code: x, message: a, message_present: true}]",
            "issues: [{code: y}, {code: x, message: b}]",
            "issues: [{code: x, message: ''}]",
        ),
        ("message_present: true", "issues: [{message: m}]", "issues: [{code: x}]"),
        ("warnings: [{contains: OLD}]", "warnings: [too old]", "warnings: [new]"),
        (
            "warnings: [{message_contains: old}]",
            "warnings: [{message: too old}]",
            "warnings: [{message: new}]",
        ),
        (
            "results: [{path: a}]",
            "results: [{path: a}, {path: b}]",
            "results: [{path: b}, {path: a}]",
        ),
        ("results: []", "results: []", "results: [{}]"),
        ("results: [{body: null}]", "results: [{}]", "results: [{body: b}]"),
        ("results_count: 1", "results: [1]", "results: [1, 2]"),
        ("results_count_lte: 1", "results: []", "other: 1"),
        ("total_count: 1", "meta: {total_count: 1}", "meta: {total_count: 2}"),
        ("meta: {total_count_positive: true}", "meta: {total_count: 1}", "meta: {total_count: 0}"),
        ("types: [a, b]", "types: [b, a]", "types: [a, b, c]"),
        ("value: 1", "result: 1.0", "result: 2"),
        ("result: [1]", "result: [1]", "result: [1, 2]"),
        ("result_type: boolean", "result: false", "result: null"),
        ("result_is_link: true", "result: '[[a]]'", "result: a"),
        ("path_contains: b", "path: abc", "path: c"),
        ("body_contains_all: [a, b]", "body: ab", "body: a"),
        ("ctime_present: true", "file: {ctime: '2020-01-01T00:00:00Z'}", "file: {ctime: soon}"),
        ("batch_result: {total: 1}", "total: 1", "batch_result: {total: 2}"),
        ("one_of: [{valid: true}, {error: {code: x}}]", "error: {code: x}", "valid: false"),
        (
            "events: [{has_fields: [a], files_not_contain: [x]}]",
            "events: [{a: 1, files: [y]}]",
            "events: [{a: 1, files: [x]}]",
        ),
        (
            "events_ordered: [{e: 1}, {e: 2}]",
            "events: [{e: 1}, {e: 3}, {e: 2}]",
            "events: [{e: 2}, {e: 1}]",
        ),
        ("events_contain: [{e: 1}]", "events: [{e: 2}, {e: 1}]", "events: []"),
        ("max_event_count: 0", "events: []", "events: [{}]"),
        ("listener_query: {operation: read, expect: {valid: true}}", "valid: true", "valid: false"),
    ];
    let holds = |expect: &str, reply: &str| {
        verdicts(&mdbase(&format!("expect: {{{expect}}}")), "mdbase", |_| {
            yaml(&format!("{{{reply}}}"))
        }) == [Verdict::Passed]
    };
    for (expect, right, wrong) in on_reply {
        assert!(holds(expect, right) && !holds(expect, wrong) && !holds(expect, ""), "{expect}");
    }
    let on_disk = [
        ("frontmatter_written: {old: 1, flag: true}", "frontmatter_written: {old: 2}"),
        ("frontmatter_written: [old]", "frontmatter_written: [new]"),
        ("frontmatter_not_written: [new]", "frontmatter_not_written: [old]"),
        ("frontmatter_not_bare_null: [old]", "frontmatter_not_bare_null: [bare]"),
        ("body_contains: Body", "body_contains: old"),
        ("line_endings: LF", "line_endings: CRLF"),
    ];
    for (right, wrong) in on_disk {
        assert!(holds(right, "") && !holds(wrong, ""), "{right}");
    }
}

#[test]
fn a_collection_is_set_up_changed_verified_and_removed() {
    let files = r#"{l.md: {content: "é\n", encoding: latin-1}, d/c.md: "a\nb\r\n"}"#;
    let scratch = mdbase(&format!(
        "setup: {{line_endings: CRLF, files: {files}}}, simulate: {{x: 1}}, expect: {{frontmatter_changed: [old]}}, verify_after: [{{operation: one, expect: {{n: 2}}}}, {{operation: two, expect: {{n: 3}}}}]"
    ));
    for (new_value, counts, passes) in
        [(2, [1, 2, 3], true), (1, [1, 2, 3], false), (2, [1, 2, 0], false)]
    {
        let mut folders = Vec::new();
        let mut counts = counts.into_iter();
        let verdict = verdicts(&scratch, "mdbase", |request| {
            let folder =
                std::path::PathBuf::from(request.get("collection").unwrap().as_str().unwrap());
            let read = |path: &str| std::fs::read(folder.join(path)).unwrap();
            assert_eq!(
                [read("l.md"), read("d/c.md"), read("kinds/t.md")],
                [&b"\xe9\r\n"[..], b"a\r\nb\r\n", b"T"]
            );
            assert_eq!(request.get("simulate").is_some(), folders.is_empty());
            std::fs::write(folder.join("a.md"), format!("---\nold: {new_value}\n---\n")).unwrap();
            folders.push(folder);
            Value::object([("n", counts.next().unwrap().into())])
        });
        assert_eq!(verdict == [Verdict::Passed], passes);
        assert!(folders.iter().all(|folder| *folder == folders[0] && !folder.exists()));
    }
}

#[test]
fn an_mdbase_case_that_escapes_or_cannot_be_judged_breaks_the_suite() {
    let faults = [
        ("setup: {files: {../x.md: x}}, expect: {valid: true}", "CK-3038"),
        ("setup: {files: {/tmp/x.md: x}}, expect: {valid: true}", "CK-3038"),
        ("setup: {config: 'settings: {types_folder: ../..}'}, expect: {valid: true}", "CK-3038"),
        ("setup: {fils: {}}, expect: {valid: true}", "CK-3006"),
        ("verify_after: {operation: read, expect: {valid: true}, expects: 1}", "CK-3006"),
        ("expects: {valid: true}", "CK-3006"),
        ("expect: {}", "CK-3033"),
    ];
    for (test, code) in faults {
        mdbase(test).run("list . --preset mdbase").exits(3).says(&[code, "a.yaml:6"]);
    }
}

#[test]
fn the_mdbase_interface_is_one_process_per_request() {
    let scratch = mdbase("expect: {valid: false}");
    let run = |arguments: &str| {
        scratch.run(&format!(
            "run --preset mdbase --level 1 --category c --file tests/level-1/a.yaml {}",
            adapter(arguments)
        ))
    };
    run(r#"print '{"valid": false}' exit 0"#).exits(0);
    run(r#"print '{"valid": false}' exit 1"#).lacks("1 passed").says(&["cannot load the library"]);
    scratch
        .run(&format!(
            "run --preset mdbase --persistent {}",
            adapter(r#"answer '"output": {"valid": false}'"#)
        ))
        .exits(0);
}

#[cfg(unix)]
#[test]
fn a_loader_and_a_judge_can_be_commands() {
    let scratch = Scratch::new();
    scratch.write("conformance/a.txt", "2 4\n3 7\n");
    scratch.write("conformance/load.sh", r#"printf '['; while read a sum; do printf '%s{"name": "%s", "a": %s, "sum": %s}' "$comma" $a $a $sum; comma=,; done < "$1"; echo ']'"#);
    let judge = r#"read case; a=${case##*'"a":'}; a=${a%%,*}; sum=${case##*:}; sum=${sum%%\}*}
        echo "{\"ask\": {\"a\": $a, \"b\": $a}}"; read reply
        if [ "$reply" = "{\"output\":$sum}" ]; then echo '{"verdict": "passed"}'; else echo '{"verdict": "failed", "message": "not twice"}'; fi"#;
    scratch.write("conformance/judge.sh", judge);
    let config = "[[fixtures]]\nkind = \"k\"\nfiles = [\"*.txt\"]\nloader = [\"sh\", \"load.sh\"]\ncases = \"$[*]\"\ninput = [\"/a\"]\njudge = [\"sh\", \"judge.sh\"]\njudged = [\"/sum\"]";
    let run = || scratch.run(&format!("run {}", adapter("")));
    scratch.write("conformance/conformkit.toml", config);
    run().exits(1).says(&["FAILED a.txt::3", "not twice", "1 passed, 1 failed"]);
    scratch.write("conformance/judge.sh", r#"echo '{"verdict": "passed"}'"#);
    run().exits(3).says(&["without asking", "0 passed, 2 errored"]);
    scratch.write("conformance/load.sh", "echo broken >&2; exit 1");
    run().exits(2).says(&["CK-2011", "broken"]);
}
