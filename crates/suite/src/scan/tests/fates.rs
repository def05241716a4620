//! Tests of the fate that a scan gives each value of a file.

use super::{TABLE, TestSuite, json_table};
use crate::scan::Part;

/// Scans the file at `path`, which holds `text`. Returns `pointer: key` for each leaf in it, where
/// the key is that of the config which gave the leaf its fate, or `UNUSED`.
fn fates(config: &str, path: &str, text: &str) -> Vec<String> {
    let folder = TestSuite::new(config, &[(path, text)]);
    let suite = folder.open().unwrap();
    let explanation = suite.explain(suite.file(path).unwrap(), &());

    let mut leaves = Vec::new();
    add_leaves(explanation.documents[0].root(), "", &mut leaves);
    leaves
}

fn add_leaves(part: Part<'_>, pointer: &str, leaves: &mut Vec<String>) {
    if part.size() == 1 {
        let (_, key) = part.fate().unwrap();
        leaves.push(format!("{pointer}: {}", if key.is_empty() { "UNUSED" } else { key }));
    }
    for (token, child) in part.children() {
        add_leaves(child, &format!("{pointer}/{token}"), leaves);
    }
}

#[test]
fn each_field_of_a_case_has_the_fate_of_its_key() {
    let config = json_table("fails = \"@.bad == true\"\nunchecked = [\"/note\"]");
    let case =
        r#"{"name": "x", "title": "t", "in": [1], "out": 2, "bad": false, "note": 0, "z": 0}"#;

    assert_eq!(
        fates(&config, "a.json", case),
        [
            "/name: id",
            "/title: (remark)",
            "/in/0: input",
            "/out: check",
            "/bad: fails",
            "/note: unchecked",
            "/z: UNUSED"
        ]
    );
}

#[test]
fn nothing_of_a_skipped_case_is_sent_or_compared() {
    let case = r#"{"in": 1, "out": 2, "off": true}"#;
    let config = json_table("skip = \"@.off == true\"");

    assert_eq!(fates(&config, "a.json", case), ["/in: skip", "/out: skip", "/off: skip"]);
}

#[test]
fn the_wanted_output_of_a_rejected_case_has_no_use_unless_it_is_blank() {
    let cases = r#"[{"in": 1, "out": 2, "bad": true}, {"in": 2, "out": null, "bad": true}]"#;
    let leaves = fates(&json_table("fails = \"@.bad == true\""), "a.json", cases);

    assert_eq!(leaves[1], "/0/out: UNUSED");
    assert_eq!(leaves[4], "/1/out: (blank)");
}

#[test]
fn a_default_has_the_fate_that_the_cases_give_it() {
    let config = json_table("cases = \"$[*].tests[*]\"\ninherit = [\"in\"]");
    let groups = r#"[{"in": 1, "tests": [{"out": 1}]},
                     {"in": 2, "tests": [{"in": 3, "out": 3}]},
                     {"in": 4, "tests": []}]"#;
    let mut leaves = fates(&config, "a.json", groups);
    leaves.retain(|leaf| !leaf.contains("tests"));

    assert_eq!(leaves, ["/0/in: input", "/1/in: (overridden)", "/2/in: UNUSED"]);
}

#[test]
fn a_yaml_template_has_the_fate_of_its_aliases() {
    let config = format!("{TABLE}files = [\"*.yaml\"]\ncases = \"$.tests[*]\"");
    let file = "used: &a 1\nidle: &b 2\ntests:\n- {in: *a, out: 3}\n";

    assert_eq!(fates(&config, "a.yaml", file)[..2], ["/used: input", "/idle: UNUSED"]);
}

#[test]
fn a_value_needs_a_use_in_only_one_of_the_tables_that_read_its_file() {
    let config = json_table("cases = \"$.one\"") + &json_table("cases = \"$.two\"");
    let file = r#"{"one": {"in": 1, "out": 1}, "two": {"in": 2, "out": 2}, "three": 3}"#;
    let mut leaves = fates(&config, "a.json", file);
    leaves.retain(|leaf| leaf.ends_with("UNUSED"));

    assert_eq!(leaves, ["/three: UNUSED"]);
}
