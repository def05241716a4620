//! `conformkit show`.

use serde_json::json;

use crate::support::{Ran, Scratch};

fn suite() -> Scratch {
    let scratch = Scratch::new();
    let table = "[[fixtures]]\nkind = \"k\"\nfiles = [\"*.yaml\"]\ncases = \"$.tests[*]\"\n\
                 inherit = [\"mode\"]\ninput = [\"/a\", \"/mode\"]\ncheck = [{ want = \"/out\" }]\n";
    scratch.write("conformance/conformkit.toml", table);
    let file = "mode: fast\ntests:\n- name: one\n  a: [1, {}]\n  out: 2\n  a/b: \"\\e[31m\"\n";
    scratch.write("conformance/a.yaml", file);
    scratch
}

#[test]
fn it_lists_each_value_of_a_broken_suite() {
    let scratch = suite();
    scratch.write("conformance/other.yaml", "tests: [");
    let ran = scratch
        .run("show conformance/a.yaml --json")
        .exits(3)
        .says(&["CK-3006"])
        .lacks("other.yaml");
    let entry = |pointer: &str, line: u32, fate: &str, key: Option<&str>| json!({"pointer": pointer, "line": line, "fate": fate, "key": key});
    let values = [
        entry("/mode", 1, "sent", Some("input")),
        entry("/tests/0/name", 3, "label", Some("id")),
        entry("/tests/0/a/0", 4, "sent", Some("input")),
        entry("/tests/0/a/1", 4, "sent", Some("input")),
        entry("/tests/0/out", 5, "compared", Some("check")),
        entry("/tests/0/a~1b", 6, "unused", None),
    ];
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap(),
        json!({"values": values})
    );
    scratch.run("show conformance/other.yaml").exits(3).says(&["CK-3002"]);
}

#[test]
fn it_is_legible_without_colour_and_coloured_on_request() {
    let scratch = suite();
    let plain = scratch.run("show a.yaml").exits(3).lacks("\u{1b}");
    plain.says(&[
        "    4  sent      input             a: [1,{}]\n",
        "    6  unused    <<<<<<<<          a/b: ",
        "6 values: 3 sent, 1 compared, 1 label, 1 unused",
    ]);
    Ran::of(scratch.command("show a.yaml").env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"))
        .says(&["\u{1b}[32mcompared"]);
}

#[test]
fn it_says_when_a_file_is_no_fixture() {
    let scratch = suite();
    scratch.write("conformance/notes.json", "{}");
    scratch.run("show conformance/notes.json").exits(2).says(&["no fixture file"]);
    scratch.run("show missing.yaml").exits(2).says(&["missing.yaml"]);
}
