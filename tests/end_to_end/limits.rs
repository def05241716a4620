//! Each limit of docs/limits.md, and files as people save them.
#![cfg(target_os = "linux")]

use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::support::{PROGRAM, Ran, Scratch, adapter, send_signal, wait_until};

/// Runs conformkit under a shell's `ulimit` settings.
fn capped(scratch: &Scratch, limits: &str, arguments: &str) -> Ran {
    let script = format!("{limits}; exec \"$0\" {arguments}");
    Ran::of(Command::new("bash").args(["-c", &script, PROGRAM]).current_dir(scratch.path("")))
}

/// Runs conformkit with 1.5 GB of memory and a minute of processor time, in a debug build.
fn confined(scratch: &Scratch, arguments: &str) -> Ran {
    capped(scratch, "ulimit -d 1500000 -t 60", arguments)
}

/// A suite of one `file` with this `text`. `config` is added to the table of its kind.
fn suite_of(file: &str, text: impl AsRef<[u8]>, config: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "conformance/conformkit.toml",
        format!("[[fixtures]]\nkind = \"k\"\nfiles = [\"{file}\"]\ninput = [\"/in\"]\n{config}"),
    );
    scratch.write(&format!("conformance/{file}"), text);
    scratch
}

#[test]
fn file_size() {
    let scratch = suite_of("a.json", "", "");
    std::fs::File::create(scratch.path("conformance/a.json")).unwrap().set_len(8 << 30).unwrap();
    confined(&scratch, "list").exits(3).says(&["CK-3004", "128 MiB"]);
    confined(&scratch, "report conformance/a.json").exits(2).says(&["CK-2008", "1024 MiB"]);
    confined(&scratch, "list --config /dev/zero").exits(2).says(&["128 MiB"]);
}

#[test]
fn nesting() {
    let nested =
        |depth: usize| format!("{{\"in\": {}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    for file in ["a.json", "a.yaml"] {
        let at_the_limit = suite_of(file, nested(200), "accepts = \"@\"\nschema = \"s.json\"");
        at_the_limit.write(
            "conformance/s.json",
            r##"{"properties": {"in": {"$ref": "#"}}, "items": {"$ref": "#"}}"##,
        );
        confined(&at_the_limit, "check").exits(0);
        for depth in [201, 1_000_000] {
            confined(&suite_of(file, nested(depth), ""), "list")
                .exits(3)
                .says(&["CK-3004", "limit of 200"]);
        }
    }
    confined(&suite_of("a.yaml", "- ".repeat(1_000_000), ""), "list").exits(3).says(&["CK-3004"]);
    let deep_reply = format!("answer '\"output\": {}'", "[".repeat(50_000));
    Scratch::with_sums()
        .run(&format!("run {}", adapter(&deep_reply)))
        .exits(1)
        .says(&["limit of 200", "3 errored"]);
}

#[test]
fn yaml_aliases() {
    let levels: String = (1..40)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    confined(&suite_of("a.yaml", format!("a0: &a0 x\n{levels}"), ""), "list")
        .exits(3)
        .says(&["CK-3004", "aliases"]);
}

#[test]
fn repeats_and_chunks() {
    let repeated = |times: u64| json!({"in": [{"repeat": "x", "times": times}]}).to_string();
    let joined = "rewrite = [{ at = [\"/in\"], as = \"joined\" }]\n";
    confined(&suite_of("a.json", repeated(1 << 40), joined), "list")
        .exits(3)
        .says(&["CK-3004", "64 MiB"]);
    let chunked = format!("{joined}chunks = {{ at = \"/in\", sizes = [1] }}");
    confined(&suite_of("a.json", repeated(2 << 20), &chunked), "list")
        .exits(3)
        .says(&["CK-3004", "chunks"]);
}

#[test]
#[ignore = "its input is large; CI runs it"]
fn schema_expansion() {
    let types = |definitions: Vec<serde_json::Value>| {
        let definitions: serde_json::Map<_, _> = definitions
            .into_iter()
            .enumerate()
            .map(|(index, schema)| (format!("d{index}"), schema))
            .collect();
        let scratch = Scratch::new();
        scratch.write("s.json", json!({"$ref": "#/$defs/d0", "$defs": definitions}).to_string());
        confined(&scratch, "types s.json --crate out")
    };
    let to = |index: usize| json!({"$ref": format!("#/$defs/d{index}")});
    // Each subset of these is a type of its own.
    let subsets = (0..24).map(|index| match index {
        0 => json!({"type": "object", "properties": {"a": {"allOf": [to(0), to(1)]}, "b": to(0)}}),
        _ => json!({"type": "object", "properties": {"a": to(index + 1), "b": to(index + 1)}}),
    });
    types(subsets.chain([json!({"type": "object"})]).collect())
        .exits(3)
        .says(&["CK-3004", "20000 types"]);
    types(
        (0..500)
            .map(|index| json!({"type": "array", "items": to(index + 1)}))
            .chain([json!(true)])
            .collect(),
    )
    .exits(3)
    .says(&["CK-3004"]);
    types(vec![json!({"anyOf": vec![json!({}); 200_001]})])
        .exits(3)
        .says(&["CK-3004", "200000 subschemas"]);
    // What only doubles in size when it is written out is no expansion.
    types(
        (0..32)
            .map(|index| json!({"anyOf": [to(index + 1), to(index + 1)]}))
            .chain([json!({"required": ["a"], "properties": {"a": true}})])
            .collect(),
    )
    .exits(0);
    types((0..1000).map(|index| to((index + 1) % 1000)).collect()).exits(0);
}

#[test]
fn jsonpath_in_a_config() {
    let filter = format!("fails = \"{}@.a{}\"", "(".repeat(2000), ")".repeat(2000));
    confined(&suite_of("a.json", "{}", &filter), "list").exits(2).says(&["CK-2002", "8 deep"]);
}

#[test]
#[ignore = "its input is large; CI runs it"]
fn copies_of_what_cases_inherit() {
    let shared = "x".repeat(1 << 20);
    let cases = vec![r#"{"in": {"own": 1}}"#; 5000].join(",");
    let text = format!(r#"{{"in": {{"shared": "{shared}"}}, "tests": [{cases}]}}"#);
    let scratch =
        suite_of("a.json", text, "cases = \"$.tests[*]\"\nmerge = [\"in\"]\nrecord = true");
    confined(&scratch, "list").exits(3).says(&["CK-3004", "256 MiB"]);
}

#[test]
fn values_cases_and_the_size_of_a_baseline() {
    let values = format!("{{\"in\": [{}0]}}", "0,".repeat(3_000_000));
    confined(&suite_of("a.json", values, ""), "list")
        .exits(3)
        .says(&["CK-3004", "limit of 3000000"]);
    let cases = suite_of("a.json", format!("[{}{{}}]", "{},".repeat(500_000)), "cases = \"$[*]\"");
    confined(&cases, "list").exits(3).says(&["CK-3004", "limit of 500000"]);
    let scratch = Scratch::with_sums();
    scratch.write("b.toml", "#".repeat(17 << 20));
    scratch.run(&format!("run {} --baseline b.toml", adapter(""))).exits(2).says(&["16 MiB"]);
    confined(&suite_of("a.yaml", "1,".repeat(9 << 20), ""), "list").exits(3).says(&["16 MiB"]);
}

#[test]
#[ignore = "its input is large; CI runs it"]
fn values_in_toml() {
    let values = format!("in = [{}0]", "0,".repeat(3_000_000));
    suite_of("a.toml", values, "").run("list").exits(3).says(&["CK-3004", "limit of 3000000"]);
}

#[test]
#[ignore = "its input is large; CI runs it"]
fn what_cases_inherit_is_held_once_and_sent_as_it_is_read() {
    let cases: Vec<_> = (0..1500).map(|name| json!({"name": name, "sum": 0})).collect();
    let file = json!({"in": "x".repeat(200_000), "tests": cases});
    let keys = "cases = \"$.tests[*]\"\ninherit = [\"in\"]\ncheck = [{ want = \"/sum\" }]";
    let scratch = suite_of("a.json", file.to_string(), keys);
    let run = format!("run {} -j 1", adapter(""));
    assert!(peak_megabytes(&scratch, &run) < 150);
}

#[test]
#[ignore = "its input is large; CI runs it"]
fn a_report_takes_little_more_memory_than_its_size() {
    // With this many cases, the 30 MB that a debug build takes by itself do not decide the test.
    let count = 300_000;
    let failure = json!({"code": "CK-1001", "message": "m".repeat(100)});
    let case = |number| json!({"id": format!("a.json::{number}"), "outcome": "failed", "failure": failure});
    let cases: Vec<_> = (0..count).map(case).collect();
    let mut summary = json!({"total": count, "failed": count});
    for outcome in ["passed", "errored", "unsupported", "skipped", "xfailed", "xpassed", "recorded"]
    {
        summary[outcome] = 0.into();
    }
    let text = json!({"summary": summary, "cases": cases}).to_string();
    let scratch = Scratch::new();
    scratch.write("r.json", &text);
    assert!(
        peak_megabytes(&scratch, "report r.json --junit r.xml --html r.html")
            < 3 * (text.len() >> 20)
    );
}

/// The most memory that a command, which must succeed, is seen to have held.
fn peak_megabytes(scratch: &Scratch, arguments: &str) -> usize {
    let mut child = scratch.command(arguments).stdout(Stdio::null()).spawn().unwrap();
    let mut kilobytes = 0;
    wait_until("the command has ended", || {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        kilobytes = peak.map_or(kilobytes, |digits| digits.parse().unwrap());
        child.try_wait().unwrap().is_some()
    });
    assert!(child.wait().unwrap().success() && kilobytes > 0);
    kilobytes >> 10
}

/// How much processor time `child` has used outside the kernel, in hundredths of a second.
fn processor_ticks(child: &Child) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    let (_pid_and_name, fields) = stat.rsplit_once(") ").unwrap();
    let user_time = fields.split(' ').nth(11).unwrap();
    user_time.parse().unwrap()
}

#[test]
fn a_signal_ends_a_run_in_the_middle_of_a_comparison() {
    // Each wanted text is looked for in every given one.
    let texts = |start: &str| -> Vec<String> {
        (0..30_000).map(|number| format!("{start}{number}.")).collect()
    };
    let keys = "check = [{ want = \"/w\", compare = \"includes\", items = \"substring\" }]";
    let wanted: Vec<String> = texts("t").into_iter().rev().collect();
    let scratch = suite_of("a.json", json!({"in": 1, "w": wanted}).to_string(), keys);
    scratch.write("reply", format!("{}\n", json!({"seq": 1, "output": texts("at")})));
    let mut command =
        scratch.command("run --full-report=r.json --impl 'cat reply; touch replied; sleep 600'");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

    // Once the reply is out, nothing but the comparison can take half a second of processor time.
    wait_until("the adapter has replied", || scratch.path("replied").exists());
    let ticks_at_reply = processor_ticks(&child);
    wait_until("the comparison is under way", || processor_ticks(&child) > ticks_at_reply + 50);
    send_signal("TERM", &child);

    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!scratch.path("r.json").exists(), "the comparison was waited for");
}

#[test]
fn questions_from_a_judge() {
    let scratch = suite_of(
        "a.json",
        r#"{"in": 1}"#,
        "judge = [\"sh\", \"-c\", \"while read line; do echo '{\\\"ask\\\": {}}'; done\"]",
    );
    scratch.run(&format!("run {}", adapter(""))).exits(3).says(&["CK-2011", "1000 questions"]);
}

#[test]
fn a_line_from_a_judge() {
    let judge = "judge = ['sh', '-c', 'read case; head -c 40000000 /dev/zero']";
    suite_of("a.json", r#"{"in": 1}"#, judge)
        .run(&format!("run {}", adapter("")))
        .exits(3)
        .says(&["more than the limit of 32 MiB"]);
}

#[test]
fn link_loops_end_with_an_answer() {
    let scratch = Scratch::with_sums();
    std::os::unix::fs::symlink("..", scratch.path("conformance/small/around")).unwrap();
    confined(&scratch, "list").exits(0).says(&["3 cases"]);
    std::os::unix::fs::symlink("self.json", scratch.path("conformance/self.json")).unwrap();
    confined(&scratch, "list").exits(3).says(&["CK-3001", "self.json"]);
}

#[test]
fn a_full_disk_or_a_kill_in_mid_write_leaves_the_old_files() {
    let scratch = Scratch::with_many_sums(200);
    let update = |misbehaviour: &str| {
        format!("run {} --baseline b.toml --update-baseline", adapter(misbehaviour))
    };
    scratch.run("generate").exits(0);
    scratch.run(&update("wrong")).exits(0);
    let files = [
        "b.toml",
        "conformance/manifest.json",
        "conformance/generated/implementation.rs",
        "conformance/generated/conformkit.lock",
    ];
    let before = files.map(|file| scratch.read(file));
    // Past the limit on file size, a write fails if the signal is ignored, and kills if it is not.
    for (limits, status) in [("trap '' XFSZ; ulimit -f 1", Some(2)), ("ulimit -f 1 -c 0", None)] {
        assert_eq!(capped(&scratch, limits, &update("always wrong")).status, status);
        scratch.write(
            "conformance/new.json",
            scratch.read("conformance/sums.json").replace("sum-fixture", "new-fixture"),
        );
        assert_eq!(capped(&scratch, limits, "generate").status, status);
        scratch.remove("conformance/new.json");
        assert_eq!(files.map(|file| scratch.read(file)), before);
    }
}

#[test]
fn a_closed_stdout_changes_nothing() {
    let scratch = Scratch::with_many_sums(20);
    let run = format!("run {} --full-report", adapter("wrong"));
    for (arguments, status) in [
        ("list", 0),
        ("check", 0),
        ("generate", 0),
        ("completions bash", 0),
        ("--help", 0),
        (&run, 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Ran::of(scratch.command(arguments).stdout(writer).stderr(Stdio::piped()))
            .exits(status)
            .lacks("panicked");
    }
}

/// The full report of a run whose files are all saved as on Windows, or else as on Unix.
fn report_for_files_saved(as_on_windows: bool) -> String {
    let scratch = Scratch::with_sums();
    let yaml = "schema: sum-fixture.schema.json\nversion: 1.0.0\ncases:\n- name: |\n    é\n  a: 13\n  b: 1\n  expect: 14\n";
    scratch.write("conformance/größe und mehr/ä b.yaml", yaml);
    scratch.write("conformance/conformkit.toml", "name = \"\"\"a\nb\"\"\"\n");
    let run = format!("run {} --baseline b.toml", adapter("wrong"));
    scratch.run("generate").exits(0);
    scratch.run(&format!("{run} --update-baseline")).exits(0);

    if as_on_windows {
        for file in scratch.files() {
            scratch.write(&file, format!("\u{feff}{}", scratch.read(&file).replace('\n', "\r\n")));
        }
    }

    scratch.run("generate --check").exits(0);
    scratch.run("check").exits(0);
    scratch.run(&format!("{run} --full-report")).exits(0).stdout
}

#[test]
fn a_bom_and_crlf_give_the_same_results() {
    assert_eq!(report_for_files_saved(false), report_for_files_saved(true));
    suite_of("a.json", b"{\n\"in\": \"caf\xe9\"}", "")
        .run("list")
        .exits(3)
        .says(&["a.json:2", "not UTF-8"]);
}

#[test]
fn archive_entries_and_size() {
    let archive = |entries: usize, contents: &[u8]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        for index in 0..entries {
            zip.start_file(index.to_string(), stored).unwrap();
            std::io::Write::write_all(&mut zip, contents).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };

    // Large enough that the ratio would allow the size that its directory is made to state.
    let mut large = archive(1, &vec![0; 12 << 20]);
    let entry = large.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    large[entry + 24..][..4].copy_from_slice(&((2u32 << 30) + 1).to_le_bytes());

    let mut dense = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    dense.start_file("zeros", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut dense, &vec![0; 17 << 20]).unwrap();

    let mut twice = archive(2, b"");
    let name = twice.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 46;
    twice[name] = b'0';
    Scratch::new().write("s.zip", twice).run("check s.zip").exits(2).says(&["have one name"]);

    for bytes in [large, archive(200_001, b""), dense.finish().unwrap().into_inner()] {
        let scratch = Scratch::new();
        scratch.write("s.zip", bytes);
        confined(&scratch, "check s.zip").exits(2).says(&["CK-2012", "expands past"]);
    }
}

#[test]
#[ignore = "it reads large files; CI runs it"]
fn what_is_small_and_would_take_much_memory() {
    let check = "check = [{ want = \"/out\" }]";
    let tables = format!("a = [{}]", "{a=1},".repeat(1_000_001));
    let header = format!("in,out,{}\n{}", "h".repeat(100_000), "1,1,\n".repeat(3000));
    for (file, text, words) in [
        ("a.toml", tables, "more tables and lists than the limit"),
        ("a.csv", header, "names of the fields"),
        ("a.csv", ",".repeat(60_000_000), "more values than the limit"),
    ] {
        confined(&suite_of(file, text, check), "check").exits(3).says(&["CK-3004", words]);
    }
}

#[test]
#[ignore = "it reads large files; CI runs it"]
fn many_keys_and_a_long_line_take_little_time() {
    let scratch = Scratch::new();
    let case = |number: usize| json!({"input": 1, "expected": 1, format!("k{number}"): 1});
    scratch.write("s/a.json", json!((0..5000).map(case).collect::<Vec<_>>()).to_string());
    confined(&scratch, "init s").exits(0);

    let keys = "format = 'text'\nstarts = '<'\npattern = '<(?<in>1)(?<out>2)>'\ncheck = [{ want = '/out' }]";
    let text = format!("\r\n\n{}", "<12>".repeat(100_000));
    confined(&suite_of("a.txt", text, keys), "check").exits(3).says(&["a.txt:1", "CRLF"]);
}

#[test]
fn repeated_keys_steps_back_and_faults() {
    let check = "check = [{ want = '/out' }]";
    let repeats = format!(r#"{{"out": 1, "in": {{{}"a": 1}}}}"#, r#""a": 1, "#.repeat(1002));
    suite_of("a.json", repeats, check).run("check").exits(3).says(&["CK-3004", "1000"]);

    let keys = format!(
        "format = 'text'\nstarts = '^a'\npattern = '(?<in>(?:(?=a)a+)+)(?<out>b)'\n{check}"
    );
    suite_of("a.txt", "a".repeat(60), &keys)
        .run("check")
        .exits(3)
        .says(&["CK-3004", "too many steps"]);

    let rows = format!("in,out\n1,2\n{}", "1,2,3\n".repeat(500));
    suite_of("a.csv", rows, check).run("check").exits(3).says(&["this occurs 100 times"]);
}

#[test]
fn the_length_of_a_config_and_of_a_jsonpath() {
    let long_path = format!("cases = '$.{}'", "a".repeat(4096));
    suite_of("a.json", "{}", &long_path).run("list").exits(2).says(&["CK-2002", "4096 bytes"]);
    suite_of("a.json", "{}", &"#".repeat(17 << 20))
        .run("list")
        .exits(2)
        .says(&["CK-2002", "16 MiB"]);
}

#[test]
#[ignore = "it reads large files; CI runs it"]
fn the_size_of_gherkin() {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.feature']\nformat = 'gherkin'\nvocabulary = 'steps.yaml'\nassertions.is = [{ got = '', want = '1' }]";
    scratch.write("conformance/conformkit.toml", config);
    scratch.write("conformance/steps.yaml", "steps: [{text: 'it is', action: is, keyword: then}]");
    scratch.write("conformance/a.feature", "#".repeat(17 << 20));
    confined(&scratch, "list").exits(3).says(&["CK-3004", "16 MiB"]);

    let steps = "Then it is\n".repeat(2000);
    let rows = "| 1 |\n".repeat(2000);
    let outline = format!("Feature: f\nScenario Outline: s\n{steps}Examples:\n| n |\n{rows}");
    scratch.write("conformance/a.feature", outline);
    confined(&scratch, "list").exits(3).says(&["CK-3004", "limit of"]);
}

#[test]
fn what_xml_may_hold() {
    let each = |count: usize, piece: &str| -> String {
        (0..count).map(|number| piece.replace('?', &number.to_string())).collect()
    };
    let nested = |depth: usize| format!("{}{}", "<in>".repeat(depth), "</in>".repeat(depth));
    let with_entities =
        |declared: String, used: String| format!("<!DOCTYPE r [{declared}]><r><in>{used}</in></r>");
    let large_entity = format!("<!ENTITY e '{}'>", "x".repeat(100_000));
    let chain: String =
        (0..12).map(|number| format!("<!ENTITY e{number} '&e{};'>", number + 1)).collect();

    confined(&suite_of("a.xml", nested(100), "accepts = '@'"), "check").exits(0);
    for (text, limit) in [
        (nested(101), "nested past the limit of 100"),
        (nested(100_000), "limit of"),
        (format!("<r {}/>", each(1001, "a?='' ")), "more attributes than the limit of 1000"),
        (format!("<r {}/>", each(101, "xmlns:a?='?' ")), "more namespaces than the limit of 100"),
        (with_entities(each(1001, "<!ENTITY e? ''>"), String::new()), "limit of 1000"),
        (with_entities(large_entity, "&e;".repeat(100_000)), "expand past the limit of 16 MiB"),
        (with_entities(chain, "&e0;".to_owned()), "more than 10 deep"),
        (" ".repeat(17 << 20), "16 MiB"),
    ] {
        confined(&suite_of("a.xml", text, "accepts = '@'"), "list")
            .exits(3)
            .says(&["CK-3004", limit]);
    }
}
