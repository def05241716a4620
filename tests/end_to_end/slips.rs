//! Makes one slip in a sound suite of each format. The run must then fail, or check no less than
//! before; and `run`, `check` and `suite_integrity` must agree on whether the suite is broken.

use std::process::ExitCode;

use conformkit::Value;
use conformkit::internal::{Cache, Subject, TestedSuite};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Document;
use conformkit_suite::config::Description;
use conformkit_suite::scan::Scan;
use fastrand::Rng;
use regex::Regex;

use crate::support::{Scratch, adapter, adapter_program};

const SLIPS_PER_SUITE: u64 = 30;
const CONFIG: &str = "conformkit.toml";

type Files = Vec<(String, String)>;

// The adapter adds up the numbers in its input. It rejects an odd sum, and warns of a large one.

const GROUPS: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["tests/*_sums.json"]
cases = "$.groups[*].tests[*]"
inherit = ["base", "invalid"]
id = "{2/title} {/name}"
input = ["/base", "/terms"]
fails = "@.invalid == true"
skip = "@.pending == true"
check = [
  { want = "/result/total", got = "/sum" },
  { want = "/reason", from = "error", got = "/code" },
  { want = "/result/warnings", from = "diagnostics", compare = "set" },
]"#,
    ),
    (
        "tests/plain_sums.json",
        r#"{"groups": [{"title": "even", "base": 2, "tests": [
{"name": "small", "terms": [2, 4], "result": {"total": 8}},
{"name": "large", "terms": [200], "result": {"total": 202, "warnings": ["large"]}},
{"name": "later", "terms": [], "pending": true}]}]}"#,
    ),
    (
        "tests/other_sums.json",
        r#"{"groups": [{"title": "uneven", "base": 1, "invalid": true, "tests": [
{"name": "coded", "terms": [2], "reason": "odd"}, {"name": "plain", "terms": [4]}]},
{"title": "mixed", "base": 1, "tests": [{"name": "fine", "terms": [1], "result": {"total": 2}}]}]}"#,
    ),
];

const ENVELOPES: &[(&str, &str)] = &[
    (
        "first.json",
        r#"{"schema": "add-fixture", "version": "one", "cases": [
{"name": "small", "terms": [2, 4], "expect": {"sum": 6}},
{"name": "large", "terms": [200], "expect": {"sum": 200}, "expectedSoftFails": ["large"]},
{"name": "uneven", "terms": [1], "expectError": "odd", "expectedSoftFails": []}]}"#,
    ),
    (
        "more/second.yaml",
        "schema: add-fixture\nversion: one\ncases:\n- &base {name: base, terms: [100], expect: {sum: 100}, expectedSoftFails: [large]}\n- <<: *base\n  name: merged\n",
    ),
];

const YAML: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["*.yaml"]
cases = "$.tests[*]"
defaults_from = "/common"
carry = ["terms"]
rewrite = [{ at = ["/answer"], as = "json" }]
input = ["/terms"]
check = [{ want = "/answer" }, { want = "/warnings", from = "diagnostics" }]"#,
    ),
    (
        "first.yaml",
        "common: {warnings: []}\ntests:\n- {name: one, terms: [2], answer: '{\"sum\": 2}'}\n- {name: again, answer: '{\"sum\": 2}'}\n",
    ),
    (
        "second.yaml",
        "common: {warnings: [large]}\ntests:\n- {name: large, terms: [100], answer: '{\"sum\": 100}'}\n",
    ),
];

const BYTES: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["**/valid/*.text"]
format = "bytes"
sidecar = "json"
check = [{ want = "/sidecar" }]

[[fixtures]]
kind = "add"
files = ["invalid/*.text"]
format = "bytes"
fails = "@""#,
    ),
    ("valid/first.text", "2 4"),
    ("valid/first.json", r#"{"sum": 6}"#),
    ("more/valid/second.text", "8"),
    ("more/valid/second.json", r#"{"sum": 8}"#),
    ("invalid/third.text", "1"),
    ("invalid/fourth.text", "3"),
];

const GHERKIN: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["*.feature"]
format = "gherkin"
vocabulary = "steps.yaml"
[fixtures.assertions]
equals = [{ got = "/sum", want = "{0}" }]"#,
    ),
    (
        "steps.yaml",
        "steps:\n- {action: add, keyword: given, text: 'the number {n}'}\n- {action: equals, keyword: then, text: 'the sum is {n}'}\n",
    ),
    (
        "first.feature",
        "Feature: sums\n  Scenario: twice\n    Given the number 2\n    Then the sum is 2\n    Given the number 4\n    Then the sum is 6\n\n  Scenario Outline: rows\n    Given the number <term>\n    Then the sum is <total>\n\n    Examples:\n      | term | total |\n      | 2 | 2 |\n      | 4 | 4 |\n",
    ),
    (
        "second.feature",
        "Feature: more\n  Background:\n    Given the number 2\n\n  Scenario: plain\n    Then the sum is 2\n    And the sum is 2\n",
    ),
];

const XML: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["*.xml"]
cases = "$.group[*].test[*]"
inherit = ["base"]
rewrite = [{ at = ["/total/0/#text"], as = "literal" }]
input = ["/base", "/term"]
fails = "@.error"
check = [{ want = "/total/0/#text", got = "/sum" }]"#,
    ),
    (
        "first.xml",
        "<tests><group base='2'>\n<test name='even'><term>2</term><term>4</term><total>8</total></test>\n<test name='odd'><term>1</term><error/></test>\n</group></tests>",
    ),
    (
        "second.xml",
        "<tests><group base='4'><test><term>2</term><total>6</total></test></group></tests>",
    ),
];

const LOADED_PAIRS: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["*.pairs"]
loader = ['PROGRAM', "cat"]
cases = "$.*.pairs[*]"
inherit = ["base"]
input = ["/0", "/base"]
check = [{ want = "/1", got = "/sum" }]"#,
    ),
    (
        "first.pairs",
        r#"{"small": {"base": 2, "pairs": [[2, 4], [4, 6]]}, "other": {"base": 4, "pairs": [[6, 10]]}}"#,
    ),
    ("second.pairs", r#"{"single": {"base": 8, "pairs": [[2, 10]]}}"#),
];

const TEXT_AND_TABLES: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[shared]
kind = "add"
rewrite = [{ at = ["/total"], as = "literal" }]
input = ["/terms"]
fails = "@.reason && @.reason != ''"
check = [{ want = "/total", got = "/sum" }, { want = "/reason", from = "error", got = "/code" }]

[[fixtures]]
files = ["*.text"]
format = "text"
starts = '^.'
pattern = '(?<terms>[0-9 ]+) (?:makes (?<total>[0-9]+)|fails (?<reason>.+))$'

[[fixtures]]
files = ["*.csv", "*.jsonl"]"#,
    ),
    ("first.text", "2 4 makes 6\n1 fails odd\n"),
    ("second.text", "8 makes 8\n"),
    ("first.csv", "terms,total,reason\n2 2,4,\n3,,odd\n"),
    ("first.jsonl", "{\"terms\": [6], \"total\": 6}\n{\"terms\": [5], \"reason\": \"odd\"}\n"),
];

const INCLUDED: &[(&str, &str)] = &[
    (
        CONFIG,
        r#"[[fixtures]]
kind = "add"
files = ["tests/*.json"]
comments = true
include = [{ at = "/terms", file = "terms/{/from}.json" }]
input = ["/terms"]
check = [
  { want = "/total", otherwise = "/usual", got = "/sum" },
  { want = "/warnings", from = "diagnostics", when = "@.loose != true" },
  { want = "/warnings", from = "diagnostics", when = "@.loose == true", compare = "multiset" },
]"#,
    ),
    (
        "tests/first.json",
        r#"["what follows is large", {"name": "from another file", "from": "large", "total": 200, "warnings": ["large"]}]"#,
    ),
    ("tests/second.json", r#"{"terms": [2], "usual": 2, "warnings": [], "loose": true}"#),
    ("terms/large.json", "[200]"),
];

/// `text` with `change` made to one match of `pattern`.
fn change_one(
    text: &str,
    pattern: &str,
    rng: &mut Rng,
    change: fn(&str, &mut Rng) -> String,
) -> Option<String> {
    let found = rng.choice(Regex::new(pattern).unwrap().find_iter(text).collect::<Vec<_>>())?;
    Some([&text[..found.start()], &change(found.as_str(), rng), &text[found.end()..]].concat())
}

fn misspelt(word: &str, rng: &mut Rng) -> String {
    let mut letters = word.as_bytes().to_vec();
    let at = rng.usize(..word.len() - 1);
    match rng.u8(..4) {
        0 => letters.swap(at, at + 1),
        1 => drop(letters.remove(at)),
        2 => letters.insert(at, letters[at]),
        _ => letters[at] ^= b'a' ^ b'A',
    }
    String::from_utf8(letters).unwrap()
}

fn other_value(value: &str, _: &mut Rng) -> String {
    value.parse::<u32>().map_or_else(|_| format!("\"{value}\""), |number| (number + 2).to_string())
}

/// Takes one item that is an object or a list out of its list, and puts it beside that list or at
/// the top of the file, alone or in a list of its own.
fn with_a_case_moved(text: &str, rng: &mut Rng) -> Option<String> {
    fn lists(value: &Value, path: Vec<String>, found: &mut Vec<Vec<String>>) {
        let is_whole_case = |item: &Value| item.as_object().is_some() || item.as_array().is_some();
        if value.as_array().is_some_and(|items| items.iter().any(is_whole_case)) {
            found.push(path.clone());
        }
        for (token, child) in value.children() {
            lists(child, [path.clone(), vec![token.into_owned()]].concat(), found);
        }
    }
    let mut file = Document::parse(text, true).ok()?.value;
    let mut found = Vec::new();
    lists(&file, Vec::new(), &mut found);
    let path = rng.choice(found)?;
    let at = |tokens: &[String]| conformkit_suite::Pointer::of(tokens);
    let Value::Array(items) = at(&path).get_mut(&mut file)? else { return None };
    let item = items.remove(rng.usize(..items.len()));
    let moved =
        if item.as_object().is_some() && rng.bool() { item } else { Value::Array(vec![item]) };
    let depth = if rng.bool() { 0 } else { path.len().saturating_sub(1) };
    let Value::Object(members) = at(&path[..depth]).get_mut(&mut file)? else { return None };
    members.insert("moved".to_owned(), moved);
    Some(file.to_string())
}

/// Makes one slip, and says what it was.
fn slip(files: &mut Files, rng: &mut Rng) -> Option<String> {
    const WORD: &str = "[A-Za-z]{3,}";
    let index = rng.usize(..files.len());
    let (path, text) = files[index].clone();
    let (new_path, new_text) = match rng.u8(..8) {
        // A file that leaves the folders which the patterns lead through is the manifest's to find.
        0 | 1 if path != CONFIG => {
            let (folder, name) = path.split_at(path.find('/').map_or(0, |at| at + 1));
            (folder.to_owned() + &change_one(name, WORD, rng, misspelt)?, text.clone())
        }
        2 if path != CONFIG => (path.clone(), with_a_case_moved(&text, rng)?),
        3 if path != CONFIG => {
            (path.clone(), change_one(&text, r"\b(\d+|true)\b", rng, other_value)?)
        }
        _ => (path.clone(), change_one(&text, WORD, rng, misspelt)?),
    };
    let is_changed = (&new_path, &new_text) != (&path, &text)
        && text.contains("PROGRAM") == new_text.contains("PROGRAM");
    files[index] = (new_path.clone(), new_text.clone());
    is_changed.then(|| format!("{path} became {new_path}:\n{new_text}"))
}

fn written(files: &Files) -> Scratch {
    let scratch = Scratch::new();
    for (path, text) in files {
        scratch.write(&format!("conformance/{path}"), text.replace("PROGRAM", adapter_program()));
    }
    scratch
}

/// Each thing that the suite demands of an implementation; and the manifest that would list it.
fn demands(scratch: &Scratch) -> (Vec<String>, String) {
    let Ok(suite) = ValidatedSuite::open(scratch.path("conformance"), &Description::Own) else {
        return Default::default();
    };
    let mut demands = Vec::new();
    let findings = Scan::whole(&suite, &(), |case| {
        for step in case.steps.iter().filter(|_| !case.is_skipped) {
            demands.push(format!("{:?}", step.expect));
            // The adapter echoes the actions, so it is no slip to rename one.
            for want in step.wants.iter().filter(|want| want.check.got.field() != Some("performed"))
            {
                let check = &want.check;
                demands.push(format!(
                    "{:?} {} {:?} {}",
                    check.from, check.got, check.compare, *want.value
                ));
            }
        }
    });
    (demands, findings.unwrap().inventory.to_manifest())
}

/// The files that `build.rs` would give a test.
fn subjects(scratch: &Scratch) -> &'static [&'static str] {
    let paths = scratch
        .files()
        .into_iter()
        .filter_map(|path| Some(&*path.strip_prefix("conformance/")?.to_owned().leak()));
    paths.collect::<Vec<_>>().leak()
}

fn passes_suite_integrity(scratch: &Scratch, manifest: String) -> bool {
    scratch.write("conformance/manifest.json", manifest);
    let tested = TestedSuite {
        crate_folder: scratch.path("").to_str().unwrap().to_owned().leak(),
        crate_name: "",
        folder: "conformance",
        variable: None,
        tests_each_case: false,
        subjects: subjects(scratch),
        config: None,
        preset: None,
        manifest: "conformance/manifest.json",
        baseline: "none.toml",
        regenerate: "",
        cache: Cache::empty(),
        open: conformkit::internal::open_suite,
    };
    let never_asked = || unreachable!("the suite is only read");
    Subject::new(Box::leak(Box::new(tested)), None, never_asked).test_integrity()
        == ExitCode::SUCCESS
}

fn no_slip_is_green(sound: &[(&str, &str)]) {
    let sound: Files =
        sound.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    let run = |scratch: &Scratch| scratch.run(&format!("run -j1 {}", adapter("total")));
    let scratch = written(&sound);
    run(&scratch).exits(0);
    let (before, manifest) = demands(&scratch);
    assert!(passes_suite_integrity(&scratch, manifest));
    let mut broken = 0;
    for seed in 0..SLIPS_PER_SUITE {
        let mut rng = Rng::with_seed(seed);
        let (files, slip) = loop {
            let mut files = sound.clone();
            if let Some(slip) = slip(&mut files, &mut rng) {
                break (files, format!("with seed {seed}, {slip}"));
            }
        };
        let scratch = written(&files);
        let ran = run(&scratch);
        let checked = scratch.run("check");
        let (mut after, manifest) = demands(&scratch);
        let is_sound = checked.status == Some(0);
        let agrees =
            if is_sound { matches!(ran.status, Some(0 | 1)) } else { ran.status == checked.status };
        assert!(agrees, "{slip}\n{}\n{}", ran.all(), checked.all());
        assert_eq!(passes_suite_integrity(&scratch, manifest), is_sound, "{slip}");
        for demand in before.iter().filter(|_| ran.status == Some(0)) {
            let kept = after.iter().position(|other| other == demand);
            after.swap_remove(kept.unwrap_or_else(|| panic!("green without {demand} {slip}")));
        }
        broken += u64::from(!is_sound);
    }
    assert!(broken > SLIPS_PER_SUITE / 4 && broken < SLIPS_PER_SUITE, "{broken} slips broke it");
}

#[test]
fn in_groups_of_json() {
    no_slip_is_green(GROUPS);
}

#[test]
fn in_envelopes() {
    no_slip_is_green(ENVELOPES);
}

#[test]
fn in_yaml_with_defaults() {
    no_slip_is_green(YAML);
}

#[test]
fn in_bytes_with_sidecars() {
    no_slip_is_green(BYTES);
}

#[test]
fn in_text_and_tables() {
    no_slip_is_green(TEXT_AND_TABLES);
}

#[test]
fn in_cases_that_include_files() {
    no_slip_is_green(INCLUDED);
}

#[test]
fn in_xml() {
    no_slip_is_green(XML);
}

#[test]
fn in_gherkin() {
    no_slip_is_green(GHERKIN);
}

#[test]
fn in_pairs_from_a_loader() {
    no_slip_is_green(LOADED_PAIRS);
}
