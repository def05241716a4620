//! The crate that `init --test-crate` writes beside a library.

use crate::shared_build;
use crate::support::{Ran, Scratch};

const TEST: &str = "checks/tests/conformance.rs";
const MANIFEST: &str = "[package]\nname = \"NAME\"\nversion = \"1.0.0\"\nedition = \"2021\"\n";
const CASES: &str = r#"[
    {"name": "whole", "input": {"dividend": 6, "divisor": 3}, "expected": 2},
    {"name": "odd one", "input": {"dividend": 7, "divisor": 2}, "expected": 3},
    {"name": "by zero", "input": {"dividend": 1, "divisor": 0}, "error": "DivisionByZero"}]"#;
const SUBJECT: &str = r#"
use conformkit::Refusal;

conformkit::tests!(Subject(0));

struct Subject(i64);

impl fixtures::TypedImplementation for Subject {
    fn case(&mut self, case: fixtures::CaseInput) -> Result<i64, Refusal> {
        fn deeper(n: u64) -> u64 { if n == 0 { 0 } else { std::hint::black_box(deeper(n + 1)) + 1 } }
        match std::env::var("FAULT").as_deref() {
            _ if case.input.dividend != 7 => {}
            Ok("hang") => loop { std::thread::park() },
            Ok("abort") => std::process::abort(),
            Ok("exit") => drop(std::thread::spawn(|| std::process::exit(0)).join()),
            Ok("overflow") => drop(deeper(1)),
            _ => return Ok(3 + self.0),
        }
        library::divide(case.input.dividend, case.input.divisor)
            .ok_or_else(|| Refusal::error("DivisionByZero", "the divisor is zero"))
    }
}
"#;

fn library(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", MANIFEST.replace("NAME", name)).write("spec/divide.json", CASES);
    scratch
        .write("src/lib.rs", "pub fn divide(a: i64, b: i64) -> Option<i64> { a.checked_div(b) }");
    scratch
}

fn with_test_crate(scratch: &Scratch, name: &str) {
    scratch
        .run("init spec --test-crate checks")
        .exits(0)
        .says(&[&format!("test -p {name}-checks")]);
    scratch.edit("checks/conformkit.toml", "guessed = true\n", "");
    shared_build::join(&scratch.path("checks"));
    std::fs::rename(scratch.path("checks/Cargo.lock"), scratch.path("Cargo.lock")).unwrap();
}

fn cargo(scratch: &Scratch, arguments: &str, variables: &[(&str, &str)]) -> Ran {
    let mut cargo = shared_build::cargo(&scratch.path(""));
    Ran::of(cargo.args(arguments.split(' ')).envs(variables.iter().copied()))
}

#[test]
#[ignore = "it builds a crate several times; CI runs it"]
fn it_costs_the_library_nothing() {
    let scratch = library("untouched");
    let shape = || {
        ["tree -e all", "package --list"].map(|words| cargo(&scratch, words, &[]).exits(0).stdout)
    };
    let before = shape();
    with_test_crate(&scratch, "untouched");
    assert_eq!(shape(), before);
    assert_eq!(scratch.files().iter().filter(|path| path.starts_with("spec/")).count(), 1);

    let test = "test -p untouched-checks";
    cargo(&scratch, test, &[]).exits(101).says(&["3 unsupported", "not written yet"]);
    scratch.write(TEST, SUBJECT.replace("library", "untouched"));
    cargo(&scratch, test, &[]).exits(0).lacks("warning");
    scratch.edit("spec/divide.json", "\"expected\": 2", "\"expected\": 5");
    cargo(&scratch, test, &[])
        .exits(101)
        .says(&[r#"input: {"input":{"dividend":6,"divisor":3}}"#, "cargo test -p untouched-checks"])
        .lacks("Compiling untouched v");

    let here = scratch.path("spec");
    let away = scratch.path("target-of-a-move");
    scratch.write("spec/divide.json", CASES);
    std::fs::rename(&here, &away).unwrap();
    cargo(&scratch, "build --workspace", &[]).exits(0);
    cargo(&scratch, "package", &[]).exits(0);
    cargo(&scratch, test, &[]).exits(101).says(&["CK-2013", "spec"]);
    std::fs::rename(&away, &here).unwrap();
    cargo(&scratch, test, &[]).exits(0);
}

#[test]
#[ignore = "it builds a crate several times; CI runs it"]
fn every_case_can_be_found_and_survived() {
    let scratch = library("survivor");
    with_test_crate(&scratch, "survivor");
    let subject = SUBJECT.replace("library", "survivor");
    let test = |variables: &[(&str, &str)]| cargo(&scratch, "test -p survivor-checks", variables);

    scratch.write(TEST, subject.replace("Result<i64", "Result<String"));
    test(&[]).exits(101).says(&["E0053"]);
    scratch.write(TEST, &subject);
    test(&[("FAULT", "hang"), ("CONFORMKIT_TIMEOUT", "1.5")]).exits(101).says(&[
        "ERRORED divide.json::odd one",
        "no answer in 1.5s",
        "2 passed",
    ]);
    for fault in ["abort", "overflow"].into_iter().filter(|_| cfg!(unix)) {
        test(&[("FAULT", fault)]).exits(101).says(&["aborted the process in divide.json::odd one"]);
        test(&[("FAULT", "exit")])
            .exits(101)
            .says(&["a thread of the implementation ended the process"]);
    }

    scratch.write(TEST, subject.replace("(Subject(0))", "(right: Subject(0), wrong: Subject(1))"));
    test(&[]).exits(101).says(&["right::suite::divide ... ok", "wrong::suite::divide ... FAILED"]);
    test(&[("CONFORMKIT_UPDATE", "1")]).exits(0);
    assert!(scratch.read("checks/conformkit-baseline.wrong.toml").contains("odd one"));
    assert!(!scratch.read("checks/conformkit-baseline.right.toml").contains("odd one"));

    // A case that the suite has lost keeps its entry.
    let baseline = scratch.read("checks/conformkit-baseline.wrong.toml");
    let mut cases = scratch.json("spec/divide.json");
    cases.as_array_mut().unwrap().retain(|case| case["name"] != "odd one");
    scratch.write("spec/divide.json", cases.to_string());
    test(&[("CONFORMKIT_UPDATE", "1")]).exits(101).says(&["nothing is recorded"]);
    assert_eq!(scratch.read("checks/conformkit-baseline.wrong.toml"), baseline);
    scratch.write("spec/divide.json", CASES);

    let script =
        r#"fn main() { conformkit_codegen::Generator::suite(".").test_per_case().build() }"#;
    scratch.write("checks/build.rs", script);
    test(&[])
        .exits(0)
        .says(&["right::suite::divide::odd_one ... ok", "odd_one__known_failure ... ok"]);
    cargo(&scratch, "test -p survivor-checks by_zero", &[]).exits(0).says(&["2 passed"]);
    scratch.edit(TEST, "Subject(1)", "Subject(0)");
    test(&[]).exits(101).says(&["XPASSED divide.json::odd one"]);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn an_input_of_ones_own_and_a_suite_that_has_moved() {
    let scratch = library("mover");
    with_test_crate(&scratch, "mover");
    let script =
        r#"fn main() { conformkit_codegen::Generator::suite(".").settings("types.toml").build() }"#;
    scratch
        .write("checks/build.rs", script)
        .write("checks/types.toml", "[input]\ncase = \"crate::Own\"");
    scratch.run("generate checks --settings checks/types.toml").exits(0);
    scratch.edit("checks/Cargo.toml", "mover = ", "serde = \"1\"\nmover = ");
    let own = "#[derive(serde::Deserialize)] pub struct Own { input: Terms }
        #[derive(serde::Deserialize)] struct Terms { dividend: i64, divisor: i64 }";
    let subject = SUBJECT.replace("library", "mover").replace("fixtures::CaseInput", "Own");
    scratch.write(TEST, subject + own);
    let built = cargo(&scratch, "test -p mover-checks", &[]).exits(0).all();
    let program = built.split(['(', ')']).find(|part| part.contains("deps")).unwrap();

    // As nextest runs a program from an archive.
    let elsewhere = Scratch::new();
    elsewhere.copy_from(scratch.path("").to_str().unwrap());
    let mut moved = std::process::Command::new(program);
    moved.env("CARGO_PKG_NAME", "mover-checks").env("CARGO_MANIFEST_DIR", elsewhere.path("checks"));
    drop(scratch);
    Ran::of(&mut moved).exits(0).says(&["2 passed"]);
    elsewhere
        .write("spec/new.json", CASES)
        .run("generate checks --settings checks/types.toml")
        .exits(0);
    Ran::of(&mut moved).exits(101).says(&["new.json::whole\" has no test"]);
}

#[test]
fn it_joins_the_workspace_that_is_there_or_makes_one() {
    let scratch = library("lone");
    scratch.write("fuzz/Cargo.toml", MANIFEST.replace("NAME", "fuzz"));
    scratch.run("init spec --test-crate checks").exits(0);
    let added = "\n[workspace]\nexclude = [\"fuzz\"]\nmembers = [\"checks\"]\n";
    assert_eq!(scratch.read("Cargo.toml"), MANIFEST.replace("NAME", "lone") + added);
    scratch.run("init spec --test-crate checks").exits(2).says(&["a crate already"]);
    scratch.run("init checks2 --test-crate spec").exits(2).says(&["such as divide.json"]);
    scratch.run("init spec --test-crate src").exits(2).says(&["own code"]);
    scratch.run("init spec --test-crate spec/checks").exits(2).says(&["a folder outside it"]);

    let scratch = Scratch::new();
    let workspace = "[workspace]\r\nmembers = [\r\n  \"crates/*\", # ours\r\n]\r\n";
    scratch.write("Cargo.toml", workspace).write("spec/divide.json", CASES);
    scratch
        .write("crates/a/Cargo.toml", MANIFEST.replace("NAME", "a"))
        .write("crates/a/src/lib.rs", "");
    scratch.run("init spec --test-crate crates/checks").exits(0).says(&["No library"]);
    assert_eq!(scratch.read("Cargo.toml"), workspace);
    scratch.run("init spec --test-crate crates/a/checks").exits(0);
    assert!(scratch.read("Cargo.toml").ends_with("# ours\r\n  \"crates/a/checks\",\r\n]\r\n"));
    assert!(scratch.read("crates/a/checks/Cargo.toml").contains("a = { path = \"..\" }"));
    scratch.run("list crates/a/checks").exits(0).says(&["divide.json::by zero"]);
}
