//! Slips that take more than a fixture to show: links, loaders, presets and the command line.
//! `conformance/extract/fates.json` has the others.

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
fn a_link_to_a_missing_folder_loses_no_case() {
    let scratch = Scratch::new();
    scratch.write(CONFIG, format!("{TABLE}files = [\"tests/**/*.json\"]\n"));
    scratch.write("conformance/tests/a.json", r#"{"a": 1, "out": 1}"#);
    let link = |path: &str| std::os::unix::fs::symlink("../nowhere", scratch.path(path)).unwrap();
    scratch.write("conformance/tests/node_modules/keep", "");
    link("conformance/tests/node_modules/tool");
    scratch.run("check").exits(0);

    link("conformance/tests/upstream");
    link("conformance/tests/upstream2");
    scratch.run("check").exits(3).says(&["upstream: this link leads nowhere", "upstream2: this"]);
    scratch.run("show conformance/tests/a.json").says(&["compared"]);
    scratch.run(&format!("run {}", adapter(""))).exits(3);
    scratch.edit(CONFIG, "files", "exclude = [\"tests/upstream*\"]\nfiles").run("check").exits(0);

    link("conformance/vendor");
    let optional = format!("{TABLE}files = [\"vendor/v1/*.json\"]\nif_present = true\n");
    scratch.write(CONFIG, scratch.read(CONFIG) + &optional);
    scratch.run("check").exits(3).says(&["vendor: this link leads nowhere"]);
}

#[cfg(unix)]
#[test]
fn a_loader_that_fails_has_failed_whatever_it_printed() {
    let answer = r#"read line; echo '{"path": "a.txt", "document": [{"a": 1, "out": 1}]}'"#;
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
fn each_cause_is_one_error_whose_advice_works() {
    let scratch = Scratch::new();
    let keys = "files = [\"*.json\"]\ncases = \"$.tests[*]\"\nfails = \"@.bad == true\"\n";
    scratch.write(CONFIG, format!("{TABLE}{keys}"));
    let case = |number| {
        format!(
            r#"{{"a": {number}, "out": 1, "bad": {}, "hint": "h", "at": [{{"x": 1}}]}}"#,
            number == 7
        )
    };
    let cases: Vec<String> = (0..500).map(case).collect();
    for file in ["a", "b", "c"] {
        let text = format!("{{\"level\": 1, \"tests\": [\n{}]}}", cases.join(",\n"));
        scratch.write(&format!("conformance/{file}.json"), text);
    }
    let first = scratch.run("check").exits(3).says(&[
        "a.json:2: the config does not account for /hint, which is \"h\"\n  this occurs 1500 times in 3 files",
        "4 problems",
    ]);
    assert!(first.all().len() < 2500, "{}", first.all());

    while let Some((_, setting)) = scratch.run("check").stderr.split_once(" needs: ") {
        let setting = setting.lines().next().unwrap();
        let key = setting.split(' ').next().unwrap();
        let config = scratch.read(CONFIG);
        let others: Vec<&str> = config.lines().filter(|line| !line.starts_with(key)).collect();
        assert!(!config.contains(setting), "{setting} does not help");
        scratch.write(CONFIG, format!("{}\n{setting}\n", others.join("\n")));
    }
    scratch.run("check").exits(0).says(&["1500 cases"]);
    assert!(scratch.read(CONFIG).contains(r#"{ at = "/out", when = "@.bad == true" }"#));
}

#[test]
fn the_last_error_has_the_line_for_all() {
    let scratch = Scratch::new();
    let config = format!("{TABLE}files = [\"*.json\"]\n");
    scratch
        .write(CONFIG, &config)
        .write("conformance/a.json", r#"{"a": 1, "out": 1, "p": 1, "q": 1}"#);
    let line = r#"unchecked = ["/p", "/q"]"#;
    scratch.run("check").exits(3).says(&["to ignore all 2", line]);
    scratch.write(CONFIG, config + line).run("check").exits(0);
}

#[test]
fn no_advice_sets_aside_the_cases_of_another_file() {
    let scratch = Scratch::new();
    let config = format!("{TABLE}files = [\"*.json\"]\ncases = \"$.*.tests[*]\"\n");
    let group = r#"{"tests": [{"a": 1, "out": 1}]}"#;
    scratch.write(
        "conformance/a.json",
        format!(r#"{{"basic": {group}, "extra": {{"todo": "later"}}}}"#),
    );
    scratch.write("conformance/b.json", format!(r#"{{"extra": {group}}}"#));
    let line = r#"aside = ["$[*].todo"]"#;
    scratch.write(CONFIG, &config).run("check").exits(3).says(&[line]);
    scratch.write(CONFIG, config + line).run("check").exits(0).says(&["2 cases"]);

    let slips: String =
        (0..500).map(|number| format!(r#", "g{number}": {{"name": "g", "tets": [1]}}"#)).collect();
    scratch.write("conformance/b.json", format!(r#"{{"extra": {group}{slips}}}"#));
    scratch.run("check").exits(3).says(&["500 times", "is `tests` meant?", "1 problem"]);
}

#[test]
fn advice_is_for_the_table_that_a_value_stands_by() {
    let scratch = Scratch::new();
    let table =
        |list: &str| format!("{TABLE}files = [\"*.json\"]\ncases = \"$.{list}[*].tests[*]\"\n");
    scratch.write(CONFIG, table("one") + &table("two"));
    let tests = r#""tests": [{"a": 1, "out": 1}]"#;
    scratch.write(
        "conformance/a.json",
        format!(r#"{{"one": [{{{tests}}}], "two": [{{"a": 2, {tests}}}]}}"#),
    );
    scratch.run("check").exits(3).says(&["`inherit` listed \"a\"", "conformkit.toml:7 needs"]);
}

#[test]
fn a_config_that_is_misnamed_is_named_as_the_cause() {
    let scratch = Scratch::new();
    scratch.write(&format!("{CONFIG}.txt"), TABLE).write("conformance/a.json", "[]");
    scratch.run("check").exits(2).says(&["rename it to conformkit.toml"]);
    scratch.run("check --config nowhere.toml").exits(2).says(&["there is no such file"]);
    scratch.write(CONFIG, "[fixtures]\n").run("check").exits(2).says(&["two brackets"]);
}

#[test]
fn envelopes_take_what_they_set_aside_from_shared() {
    let scratch = Scratch::with_sums();
    scratch.edit("conformance/large.json", "\"cases\"", "\"author\": \"a\", \"cases\"");
    scratch.remove("conformance/schema/sum-fixture.schema.json");
    scratch.run("check").exits(3).says(&["under `[shared]`: aside = [\"$.author\"]"]);
    scratch.write(CONFIG, "[shared]\naside = [\"$.author\"]\n").run("check").exits(0);
}

#[test]
fn a_comparison_is_refused_or_holds_for_an_identical_answer() {
    const RULES: [&str; 9] = [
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
    fn value(rng: &mut Rng, depth: usize) -> Value {
        match rng.usize(..6).min(depth * 2) {
            0 => "text".into(),
            1 => 1.into(),
            2 => Value::object([("p", value(rng, depth - 1)), ("q", value(rng, depth - 1))]),
            _ => (0..rng.usize(..3)).map(|_| value(rng, depth - 1)).collect(),
        }
    }
    let (scratch, rng) = (Scratch::new(), &mut Rng::with_seed(23));
    let cases: Value = (0..60)
        .map(|number| Value::object([("a", number.into()), ("out", value(rng, 3))]))
        .collect();
    scratch.write("conformance/a.json", cases.to_string());
    let mut accepted = 0;
    for (rule, items) in RULES[3..8].iter().flat_map(|rule| RULES.map(|items| (rule, items))) {
        let by = ["", ", by = [\"/p\"]"][rng.usize(..2)];
        let check = format!("\"/out\", compare = \"{rule}\", items = \"{items}\"{by}");
        scratch.write(CONFIG, TABLE.replace("\"/out\"", &check) + "files = [\"a.json\"]");
        let Ok(suite) = ValidatedSuite::open(scratch.path("conformance"), &Description::Own) else {
            continue;
        };
        Scan::whole(&suite, &(), |case| {
            let want = &case.steps[0].wants[0];
            assert!(holds(&want.check, &want.value, &want.value), "{check} {}", *want.value);
            accepted += 1;
        })
        .unwrap();
    }
    assert!(accepted > 200, "{accepted}");
}
