//! Mistakes that could lose a case or a check, and that take a process or the judge to show.
//! The unit tests of the scan, and `conformance/extract/fates.json`, have the others.

use conformkit::Value;
use conformkit::internal::holds;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::Description;
use conformkit_suite::scan::Scan;
use fastrand::Rng;

use crate::support::{Scratch, adapter};

const CONFIG: &str = "conformance/conformkit.toml";
const TABLE: &str = "[[fixtures]]\nkind = \"k\"\ninput = [\"/a\"]\ncheck = [{ want = \"/out\" }]\n";

#[cfg(unix)]
#[test]
fn a_loader_that_fails_has_failed_whatever_it_printed() {
    let answer = r#"read line; echo '{"path": "a.txt", "document": [{"a": 1, "out": 1}]}'"#;
    // Runs a loader that answers well, and then does the `rest`. Every command must agree on it.
    let run = |rest: &str| {
        let scratch = Scratch::new();
        let keys = "files = [\"*.txt\"]\npersistent_loader = [\"sh\", \"load.sh\"]\n";
        scratch.write(CONFIG, format!("{TABLE}{keys}")).write("conformance/a.txt", "");
        scratch.write("conformance/load.sh", format!("{answer}; {rest}"));
        let checked = scratch.run("check").status;
        assert_eq!(scratch.run("show conformance/a.txt").status, checked);
        scratch.run(&format!("run {}", adapter(""))).exits(checked.unwrap())
    };
    run("exit 0").exits(0);
    run("echo no second row >&2; exit 1").exits(2).says(&["answered for a.txt", "no second row"]);
    run("read line; exit 1").exits(2);
    run("echo '{}'").exits(2).says(&["answers nothing"]);
}

#[test]
fn an_input_that_is_parsed_as_json_may_be_an_empty_cell_and_nothing_else_that_is_dropped() {
    let scratch = Scratch::new();
    let keys = "files = ['a.csv']\nrewrite = [{ at = ['/a'], as = 'json' }]\n";
    scratch.write(CONFIG, format!("{TABLE}{keys}"));
    scratch.write("conformance/a.csv", "name,a,out\nx,[1],1\ny,,2\n");
    scratch.run("check").exits(0);

    scratch.edit("conformance/a.csv", "y,,2", "y,1 2,2");
    scratch.run("check").exits(3).says(&["CK-3006", "/a"]);
}

#[test]
fn a_config_that_is_named_reads_the_suite_that_it_names() {
    let scratch = Scratch::new();
    scratch.write(
        "theirs/a.json",
        r#"[{"name": "x", "a": 1, "out": 1}, {"name": "y", "a": 2, "out": 2}]"#,
    );
    scratch.write("conformance/b.json", r#"[{"name": "other", "a": 0, "out": 0}]"#);
    scratch.write("own/mine.toml", format!("suite = \"../theirs\"\n{TABLE}files = [\"*.json\"]\n"));
    let run = format!("run {}", adapter(""));
    for command in ["check", "list", "list theirs/a.json", "check own", &run] {
        scratch.run(&format!("{command} --config own/mine.toml")).exits(0).says(&["2 cases"]);
    }
    scratch.run("show a.json --config own/mine.toml").exits(0).says(&["6 values"]);
    scratch.run("pack --out s.zip --config own/mine.toml").exits(0);
    scratch.run("check s.zip").exits(0).says(&["2 cases"]);
    // A folder on the command line comes first.
    scratch.run("check conformance --config own/mine.toml").exits(0).says(&["1 case"]);
}

#[test]
fn a_key_and_no_comment_makes_a_config_a_preset() {
    let scratch = Scratch::new();
    let patches = r#"[{"doc": {}, "patch": [], "expected": {}}]"#;
    scratch.write("conformance/tests.json", patches).write("conformance/spec_tests.json", patches);
    let preset = scratch.run("preset json-patch").stdout;
    scratch
        .write(CONFIG, &preset)
        .edit(CONFIG, "# Reply with", "# Answer with")
        .run("check")
        .exits(0);

    scratch
        .edit(CONFIG, "@.disabled", "@.disabeld")
        .run("check")
        .exits(3)
        .says(&["no case has /disabeld"]);
    scratch.write(CONFIG, &preset).edit(CONFIG, "preset = \"json-patch\"", "version = \"2\"");
    scratch.run("check").exits(3).says(&["no case has /disabled"]);
    scratch.write(CONFIG, &preset).edit(CONFIG, "preset = \"json-patch\"", "preset = \"patch\"");
    scratch.run("check").exits(2).says(&["conformkit.toml:3: there is no preset `patch`"]);
}

#[test]
fn a_config_that_cannot_be_used_is_named_as_the_cause() {
    let scratch = Scratch::new();
    scratch.write(CONFIG, "[fixtures]\n").write("conformance/a.json", "[]");
    scratch.run("check").exits(2).says(&["two brackets"]);
    scratch.run("check --config nowhere.toml").exits(2).says(&["there is no such file"]);
}

/// A random value that is nested at most `depth` deep. Lists are likeliest, as the rules want them.
fn random_value(rng: &mut Rng, depth: usize) -> Value {
    // At depth 0 there is only text, and lists need a depth of 2.
    match rng.usize(..6).min(depth * 2) {
        0 => "text".into(),
        1 => 1.into(),
        2 => Value::object([
            ("p", random_value(rng, depth - 1)),
            ("q", random_value(rng, depth - 1)),
        ]),
        _ => (0..rng.usize(..3)).map(|_| random_value(rng, depth - 1)).collect(),
    }
}

#[test]
fn a_comparison_is_refused_or_holds_for_an_identical_answer() {
    const LIST_RULES: [&str; 5] = ["set", "multiset", "length", "includes", "prefix"];
    const ITEM_RULES: [&str; 9] = [
        "exact",
        "subset",
        "top-subset",
        "set",
        "multiset",
        "length",
        "includes",
        "prefix",
        "substring",
    ];

    let scratch = Scratch::new();
    let mut rng = Rng::with_seed(23);
    let cases: Value = (0..60)
        .map(|number| Value::object([("a", number.into()), ("out", random_value(&mut rng, 3))]))
        .collect();
    scratch.write("conformance/a.json", cases.to_string());

    let mut accepted = 0;
    for list_rule in LIST_RULES {
        for item_rule in ITEM_RULES {
            let by = ["", ", by = [\"/p\"]"][rng.usize(..2)];
            let check = format!("\"/out\", compare = \"{list_rule}\", items = \"{item_rule}\"{by}");
            scratch.write(CONFIG, TABLE.replace("\"/out\"", &check) + "files = [\"a.json\"]");
            let Ok(suite) = ValidatedSuite::open(scratch.path("conformance"), &Description::Own)
            else {
                continue;
            };

            Scan::whole(&suite, &(), |case| {
                let want = &case.steps[0].wants[0];
                assert!(holds(&want.check, &want.value, &want.value), "{check} {}", *want.value);
                accepted += 1;
            })
            .unwrap();
        }
    }
    assert!(accepted > 200, "{accepted}");
}
