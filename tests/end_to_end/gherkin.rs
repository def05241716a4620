//! Gherkin: read as Cucumber reads it, and with tables and doc strings as expectations.

use std::path::Path;
use std::process::Command;

use conformkit_suite::files;
use conformkit_suite::formats::optional::gherkin::{Pickle, Step, pickles};
use serde_json::{Value, json};

use crate::support::{CHECKOUT, Ran, Scratch, adapter};

const VOCABULARY: &str = r#"steps:
  - { keyword: given, text: "the source", action: source }
  - { keyword: given, text: "the rows", action: rows, datatable: true }
  - { keyword: given, text: "a {word}-flag called {string}", action: flag }
  - { keyword: then, text: "it is done", action: done }
  - { keyword: then, text: "it prints", action: prints }
  - { keyword: then, text: "the rows are", action: in_order, datatable: true }
  - { keyword: then, text: "the rows are, in any order", action: any_order, datatable: true }
  - { keyword: then, text: "the columns are", action: columns, datatable: true }
  - { keyword: then, text: "a {word} is raised: {}", action: raised }
"#;

const CONFIG: &str = r#"[[fixtures]]
kind = "scenario"
files = ["*.feature"]
format = "gherkin"
vocabulary = "steps.yaml"
skip = "@.tags[?@ == 'wip']"

[fixtures.assertions]
done = [{ got = "/done", want = true }]
prints = [{ got = "/printed", want = "{text}" }]
in_order = [{ got = "/rows", want = "{table}" }]
any_order = [{ got = "/rows", want = "{rows|typed}", compare = "multiset", items = "subset" }]
columns = [{ got = "/columns", want = "{header}" }]
raised = [{ got = "/error", want = { class = "{0}", detail = "{1}" } }]
"#;

/// A suite of one scenario, whose `steps` start on line 3.
fn scenario(steps: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("conformance/conformkit.toml", CONFIG)
        .write("conformance/steps.yaml", VOCABULARY);
    scratch.write("conformance/a.feature", format!("Feature: f\n  Scenario: s\n{steps}\n"));
    scratch
}

fn sent_steps(steps: &str) -> Value {
    let scratch = scenario(&format!("{steps}\nThen it is done"));
    let listed = scratch.run("list --json --requests").exits(0);
    serde_json::from_str::<Value>(&listed.stdout).unwrap()[0]["requests"][0]["steps"].take()
}

/// Whether a scenario that has only these `Then` steps holds for `output`.
fn holds(steps: &str, mut output: Value) -> bool {
    output["performed"] = json!([]);
    let answer = shlex::try_quote(&format!("\"output\": {output}")).unwrap().into_owned();
    let ran = scenario(steps).run(&format!("run {}", adapter(&format!("answer {answer}"))));
    assert!(matches!(ran.status, Some(0 | 1)), "{}", ran.all());
    ran.status == Some(0)
}

#[test]
fn the_arguments_of_a_step_are_sent_as_cucumber_gives_them() {
    let doc_string = "Given the source\n  \"\"\"js\n      let x = 1\n  \"\"\"";
    let expected =
        json!([{"action": "source", "args": [], "text": "    let x = 1", "mediaType": "js"}]);
    assert_eq!(sent_steps(doc_string), expected);
    assert_eq!(
        sent_steps("Given the rows\n| digits | ^\\d+$ |")[0]["table"],
        json!([["digits", "^\\d+$"]])
    );
    assert_eq!(sent_steps("* a Boolean-flag called 'on'")[0]["args"], json!(["Boolean", "on"]));
}

#[test]
fn a_then_step_can_want_its_table_or_its_doc_string() {
    let in_order = "Then the rows are\n| 1 |\n| 2 |";
    assert!(holds(in_order, json!({"rows": [["1"], ["2"]]})));
    assert!(!holds(in_order, json!({"rows": [["2"], ["1"]]})));

    let any_order = "Then the rows are, in any order\n| n |\n| 1 |\n| x |";
    assert!(holds(any_order, json!({"rows": [{"n": "x", "more": 0}, {"n": 1}]})));
    assert!(!holds(any_order, json!({"rows": [{"n": "x"}, {"n": 1}, {"n": 1}]})));
    assert!(!holds(any_order, json!({"rows": [{"m": "x"}, {"m": 1}]})));

    let text = "Then it prints\n```\n a\n\n```";
    assert!(holds(text, json!({"printed": " a\n"})));
    assert!(!holds(text, json!({"printed": "a"})));

    let raised = "Then a TypeError is raised: not a list";
    assert!(holds(raised, json!({"error": {"class": "TypeError", "detail": "not a list"}})));
    assert!(!holds(raised, json!({"error": {"class": "Error", "detail": "not a list"}})));
}

#[test]
fn no_part_of_a_then_step_goes_unchecked() {
    for (steps, message) in [
        ("Then it is done\n```\nx\n```", "never use its doc string"),
        ("Then it is done\n| x |", "lacks `datatable: true`"),
        ("Then the columns are\n| a |\n| 1 |", "never use the rows of its table"),
        ("Then it prints", "wants a doc string, and the step has none"),
        ("Then the rows are", "lacks the table"),
        ("Then it prints\n```x\n```", "after the opening mark"),
        ("Then the rows are\n| 1 | 2\n| 3 | 4", "after the last `|`"),
        ("Then the rows are, in any order\n| a | a |\n| 1 | 2 |", "the column \"a\" twice"),
    ] {
        scenario(steps).run("check").exits(3).says(&["a.feature:3:", message]);
    }
    let on_one_line = "Then it prints\n```x```\nThen it prints\n```";
    scenario(on_one_line).run("check").exits(3).says(&["a.feature:4:", "on the line below"]);
}

#[test]
fn what_cucumber_would_drop_is_an_error() {
    for (steps, message) in [
        ("Then it prints\n```\nx\n``` y", "ends at a line of its own"),
        ("Then the rows are, in any order\n| 1 |", "/steps/*/table"),
        (
            "Then a <kind> is raised: <detial>\nExamples:\n| kind | detail |\n| a | b |",
            "fills <detial>",
        ),
        ("Then a <k> is raised: x\nExamples:\nk |\n| a |\n| b |", "`k |` would be taken"),
        ("Scenario lost\nThen it is lost\nScenario: t\nThen it is done", "would be taken"),
    ] {
        let steps = steps.replace("Scenario lost", "Then it is done\nRule: r\nScenario lost");
        scenario(&steps).run("check").exits(3).says(&[message]);
    }
}

#[test]
fn slips_in_the_vocabulary_and_the_assertions_are_named() {
    for (file, from, to, message) in [
        ("steps.yaml", "datatable", "dataTable", "did you mean `datatable`"),
        ("steps.yaml", "a {word} is", "a {class} is", "`{word}` takes any word"),
        ("conformkit.toml", "{rows|", "{row|", "did you mean {rows}"),
        (
            "conformkit.toml",
            "want = true",
            "want = [], compare = 'includes'",
            "any answer satisfies",
        ),
    ] {
        let scratch = scenario("Then it is done\nAnd a Fault is raised: x");
        scratch.edit(&format!("conformance/{file}"), from, to);
        let ran = scratch.run("check").says(&[message]);
        assert_ne!(ran.status, Some(0));
    }
}

#[test]
fn a_skipped_scenario_may_have_steps_that_are_not_there_yet() {
    let scratch = scenario("Then it is done\n@wip\nScenario: later\nGiven something new");
    scratch.run("list --json").exits(0).says(&[r#""skipped":true"#]);
    scratch.edit("conformance/a.feature", "@wip", "@soon");
    scratch
        .run("check")
        .exits(3)
        .says(&["a.feature:6:", "`something new` is not in the vocabulary"]);
}

#[test]
fn a_slip_in_a_keyword_is_found_in_any_language() {
    let scratch = scenario("");
    let feature =
        "# language: fr\nFonctionnalité: f\nScénario: s\nSiot the source\nAlors it is done\n";
    scratch.write("conformance/a.feature", feature);
    scratch.run("check").exits(3).says(&["a.feature:4:", "taken for a description"]);
    scratch.edit("conformance/conformkit.toml", "skip", "comments = '^Siot'\nskip");
    scratch.run("check").exits(0);
}

fn step_as_json(step: &Step) -> Value {
    let rows: Vec<&Vec<String>> = step.table.iter().map(|row| &row.cells).collect();
    let doc_string = step.doc_string.as_ref().map(|own| [&own.content, &own.media_type]);
    json!([format!("{:?}", step.step_type), step.text, rows, doc_string])
}

fn as_json(pickle: &Pickle) -> Value {
    let tags: Vec<String> = pickle.tags.iter().map(|tag| format!("@{tag}")).collect();
    let steps: Vec<Value> = pickle.steps.iter().map(step_as_json).collect();
    json!([pickle.line, pickle.name, tags, steps])
}

/// The same parts of a pickle in the form of Cucumber's messages.
fn message_as_json(pickle: &Value) -> Value {
    let each = |list: &Value, part: &dyn Fn(&Value) -> Value| -> Value {
        list.as_array().into_iter().flatten().map(part).collect()
    };
    let cells = |row: &Value| each(&row["cells"], &|cell| cell["value"].clone());
    let step = |step: &Value| {
        let doc_string = step["argument"].get("docString");
        let doc_string =
            doc_string.map(|own| json!([own["content"], own["mediaType"].as_str().unwrap_or("")]));
        let rows = each(&step["argument"]["dataTable"]["rows"], &cells);
        json!([step["type"].as_str().unwrap_or("Unknown"), step["text"], rows, doc_string])
    };
    let tags = each(&pickle["tags"], &|tag| tag["name"].clone());
    json!([pickle["location"]["line"], pickle["name"], tags, each(&pickle["steps"], &step)])
}

#[track_caller]
fn assert_same_pickles(text: &str, expected: &[Value]) {
    let found = pickles(text).unwrap_or_else(|problems| panic!("{problems}\n{text}"));
    let found: Vec<Value> = found.iter().map(as_json).collect();
    let expected: Vec<Value> = expected.iter().map(message_as_json).collect();
    assert_eq!(found, expected, "{text}");
}

fn test_data() -> String {
    let suites = std::env::var("CONFORMKIT_SUITES").expect("CONFORMKIT_SUITES is not set");
    format!("{suites}/gherkin/testdata")
}

#[test]
#[ignore = "it needs the public suites, in $CONFORMKIT_SUITES"]
fn each_good_file_of_cucumbers_test_data_gives_its_pickles() {
    let mut count = 0;
    for entry in Path::new(&test_data()).join("good").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "feature") {
            let messages =
                files::read_text(&path.with_extension("feature.pickles.ndjson")).unwrap();
            let pickle = |line| serde_json::from_str::<Value>(line).unwrap()["pickle"].take();
            let expected: Vec<Value> = messages.lines().map(pickle).collect();
            assert_same_pickles(&files::read_text(&path).unwrap(), &expected);
            count += 1;
        }
    }
    assert_eq!(count, 50);
}

#[test]
#[ignore = "it needs the public suites, and Python with gherkin-official; CI runs it"]
fn bad_files_all_languages_and_changed_files_are_read_as_cucumber_reads_them() {
    const BAD_FILES: usize = 12;
    let script = Path::new(CHECKOUT).join(".ci/gherkin_oracle.py");
    let oracle = Ran::of(Command::new("python3").arg(script).arg(test_data())).exits(0);
    let mut refused = 0;
    for (index, line) in oracle.stdout.lines().enumerate() {
        let outcome: Value = serde_json::from_str(line).unwrap();
        let text = outcome["text"].as_str().unwrap();
        let Some(line) = outcome["faultyLine"].as_u64() else {
            assert!(index >= BAD_FILES);
            assert_same_pickles(text, outcome["pickles"].as_array().unwrap());
            continue;
        };
        let first = pickles(text).err().and_then(|problems| problems.0[0].line);
        assert_eq!(first, Some(line as u32), "{text}");
        if index < BAD_FILES {
            let scratch = scenario("");
            scratch.write("conformance/a.feature", text);
            scratch
                .run("list")
                .exits(3)
                .says(&[&format!("[CK-3002] conformance/a.feature:{line}:")]);
        }
        refused += 1;
    }
    assert!((500..4000).contains(&refused), "{refused}");
}
