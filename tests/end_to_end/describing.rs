//! What the bundled suite cannot show of formats and other files: lines, processes, archives and types.

use crate::support::{Ran, Scratch, adapter};

fn suite(keys: &str, files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    let table = "[[fixtures]]\nkind = \"k\"\ninput = [\"/a\"]\ncheck = [{ want = \"/out\" }]";
    scratch.write("conformance/conformkit.toml", format!("{table}\n{keys}"));
    for (path, text) in files {
        scratch.write(&format!("conformance/{path}"), text);
    }
    scratch
}

fn lines(scratch: &Scratch) -> Vec<u64> {
    let listed: Vec<serde_json::Value> =
        serde_json::from_str(&scratch.run("list --json").exits(0).stdout).unwrap();
    listed.iter().map(|case| case["line"].as_u64().unwrap()).collect()
}

#[test]
fn every_format_gives_true_lines() {
    let text =
        "format = \"text\"\ncomments = true\nstarts = '^>'\npattern = '>(?<a>.+)\\n(?<out>.+)'";
    for (name, keys, file) in [
        ("a.txt", text, "prose\n>1\n1\n\n>2\n2\n"),
        ("a.csv", "", "a,out\n1,\"1\n1\"\n \n2,2\n"),
        ("a.jsonl", "", "\n{\"a\": 1, \"out\": 1}\n\n\n{\"a\": 2, \"out\": 2}"),
        ("a.jsonc", "", "[/* é\n*/ {\"a\": 1, \"out\": 1},\n//\n\n{\"a\": 2, \"out\": 2},]"),
        ("a.toml", "cases = \"$.t\"", "#\n[[t]]\na = 1\nout = 1\n[[t]]\na = 2\nout = 2"),
    ] {
        for file in [file.to_owned(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
            let scratch = suite(&format!("files = [\"{name}\"]\n{keys}"), &[(name, &file)]);
            assert_eq!(lines(&scratch), [2, 5], "{file:?}");
        }
    }
    let mixed = suite(&format!("files = [\"a.txt\"]\n{text}"), &[("a.txt", ">1\n1\n>2\r\n2\n")]);
    mixed.run("list").exits(3).says(&["CK-3001", "a.txt:3", "CRLF"]);
}

#[test]
fn odd_input_reaches_the_adapter_and_leaves_the_rest_alone() {
    let file = r#"[{"name": "plain", "a": 1, "out": 1},
        {"name": "odd", "a": {"k": 1, "k": "\ud800"}, "out": 1}]"#;
    let schema = r#"{"items": {"properties": {"a": {"maxProperties": 1}}}}"#;
    let scratch =
        suite("files = [\"a.json\"]\nschema = \"s.json\"", &[("a.json", file), ("s.json", schema)]);
    let echoed = scratch.run(&format!("run --grep odd {}", adapter("always echo"))).exits(1);
    echoed.says(&[r#"{\"k\":1,\"k\":\"\\ud800\"}"#]);
    scratch.run(&format!("run {}", adapter(""))).exits(1).says(&["1 passed, 1 failed"]);
    let many = format!(r#"{{"a": {{{}"k": 0}}, "out": 1}}"#, r#""k": 0, "#.repeat(1001));
    scratch.write("conformance/a.json", many).run("list").exits(3).says(&["CK-3004", "1000"]);
}

#[test]
fn included_files_are_packed_and_digested() {
    let keys = "files = [\"*.json\"]\ninclude = [{ at = \"/a\", file = \"data/{/a}\" }]";
    let scratch = suite(keys, &[("a.json", r#"{"a": "x.json", "out": 2}"#), ("data/x.json", "2")]);
    scratch.run("pack --out s.zip").exits(0);
    scratch.run(&format!("run s.zip {} --full-report=r.json", adapter(""))).exits(0);
    scratch.run("verify r.json conformance").exits(0);
    scratch.write("conformance/data/x.json", "3").run("verify r.json conformance").exits(1);
    #[cfg(unix)]
    {
        scratch.remove("conformance/data/x.json").write("secret.json", "2");
        let link = scratch.path("conformance/data/x.json");
        std::os::unix::fs::symlink(scratch.path("secret.json"), link).unwrap();
        scratch.run("list").exits(3).says(&["CK-3038", "outside the suite"]);
    }
}

#[cfg(unix)]
#[test]
fn a_persistent_loader_serves_many_files() {
    let scratch = suite("files = [\"*.txt\"]\npersistent_loader = [\"sh\", \"load.sh\"]", &[]);
    for number in 0..40 {
        scratch.write(&format!("conformance/{number:02}.txt"), "");
    }
    let loader = r#"echo >> ../starts
        while read request; do
          echo "${request%?}"', "document": [{"$line": 7, "a": 1, "out": 1}]}'
        done"#;
    scratch.write("conformance/load.sh", loader);
    assert_eq!(lines(&scratch), [7; 40]);
    assert!(scratch.read("starts").len() <= 8);
    scratch.edit(
        "conformance/load.sh",
        "do\n",
        "do case $request in *05*) echo why >&2; exit 1;; esac\n",
    );
    scratch.run("list").exits(2).says(&["05.txt", "why", "39 cases"]);
    let twice = r#"while read request; do
        reply="${request%?}"', "document": {"a": 1, "out": 1}}'; echo "$reply"; echo "$reply"; done"#;
    scratch.write("conformance/load.sh", twice).run("list").exits(2).says(&["did not print"]);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn a_rust_adapter_gets_types_for_kinds_that_cases_name_and_declines_odd_input() {
    let scratch = Scratch::new();
    let file = r#"{"double": [[2, 4]], "no such": [[{"k": 1, "k": 2}, 0], [3, 6]]}"#;
    scratch.write("s/a.json", r#"[{"input": 1, "expected": 1}]"#);
    scratch.run("init s --adapter rust").exits(0).says(&["s/adapter/src/main.rs"]);
    assert!(
        scratch.read("s/adapter/src/main.rs").contains("Result<fixtures::CaseOutput, Refusal>")
    );
    let config = "[[fixtures]]\nkind = \"{1#}\"\nfiles = [\"*.json\"]\ncases = \"$.*[*]\"\n\
        positions = [\"number\", \"out\"]\nderive = { key = \"{1#}\" }\n\
        input = [\"/number\", \"/key\"]\ncheck = [{ want = \"/out\" }]";
    scratch.write("s/conformkit.toml", config).write("s/a.json", file);
    scratch.run("generate s --out s/adapter/generated").exits(0).says(&["2 kinds"]);
    scratch.edit("s/adapter/Cargo.toml", "\"adapter\"", "\"keyed\"").write(
        "s/adapter/src/main.rs",
        r#"use conformkit::Reply;
        conformkit::tests!(Subject);
        struct Subject;
        impl fixtures::Implementation for Subject {
            fn double(&mut self, input: fixtures::DoubleInput) -> Reply { Reply::output(input.key.len() - 2) }
            fn no_such(&mut self, _input: fixtures::NoSuchInput) -> Reply { Reply::unsupported("not written yet") }
        }
        fn main() {}"#,
    );
    let tested = Ran::of(&mut scratch.cargo_in("s/adapter", "test"));
    tested.says(&["1 passed, 2 unsupported", "cannot hold a repeated key", "not written yet"]);
}
