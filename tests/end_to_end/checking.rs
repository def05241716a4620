//! `check` and `explain`: each problem is planted in a sound suite.

use crate::support::{CHECKOUT, SUM_SCHEMA, Scratch};

const SCHEMA: &str = "conformance/schema/sum-fixture.schema.json";
const ONES: &str = "conformance/small/ones.json";
const LARGE: &str = "conformance/large.json";
const CONFIG: &str = "conformance/conformkit.toml";
const REGISTRY: &str = "conformance/error-codes.json";

fn sound() -> Scratch {
    let scratch = Scratch::with_sums();
    scratch.edit(SCHEMA, r#""expect": {"#, r#""rules": true, "expectError": true, "expect": {"#);
    scratch.edit(LARGE, r#""expect": 100"#, r#""rules": ["1.1"], "expectError": "E-01""#);
    scratch.write(CONFIG, "operations = [\"sum\"]\nrules = [\"1.1\"]\n");
    scratch.write(REGISTRY, "{\"codes\": [\n{\"code\": \"E-01\", \"title\": \"too large\", \"help\": \"Add less.\"}\n]}");
    scratch.run("generate").exits(0);
    scratch
}

/// A file, a change to it, and what `check` must then say.
const PLANTED: [(&str, &str, &str, &str); 14] = [
    (ONES, r#""b": 0"#, r#""b": -1"#, "[CK-3011] conformance/small/ones.json:2"),
    (ONES, r#""name": "one""#, r#""name": "zero""#, "[CK-3030] conformance/small/ones.json:3"),
    (ONES, r#", "expect": 1"#, "", "[CK-3033] conformance/small/ones.json:3"),
    (
        ONES,
        r#""version": "1.0.0""#,
        r#""version": "2.0.0""#,
        "[CK-3023] conformance/manifest.json:7",
    ),
    (LARGE, r#""E-01""#, r#""E-02""#, "[CK-3031] conformance/large.json:2"),
    (LARGE, r#"["1.1"]"#, r#"["1.1", "9.9"]"#, "[CK-3034] conformance/large.json:2"),
    (REGISTRY, "}\n]", "},\n{\"code\": \"E-09\"}\n]", "[CK-3032] conformance/error-codes.json:3"),
    (CONFIG, r#"["1.1"]"#, r#"["1.1", "1.2"]"#, "[CK-3034] conformance/conformkit.toml:2"),
    (CONFIG, r#"["sum"]"#, r#"["sum", "product"]"#, "[CK-3035] conformance/conformkit.toml:1"),
    (
        SCHEMA,
        r#""b": {"#,
        r#""c": true, "b": {"#,
        "[CK-3036] conformance/schema/sum-fixture.schema.json:15",
    ),
    (
        "conformance/manifest.json",
        "\"files\": [",
        "\"files\": [{\"path\": \"gone.json\", \"version\": \"1\", \"caseCount\": 1, \"tier\": \"core\"},",
        "[CK-3020] conformance/manifest.json:4",
    ),
    (
        "conformance/manifest.json",
        "\"caseCount\": 2",
        "\"caseCount\": 3",
        "[CK-3022] conformance/manifest.json:7",
    ),
    (LARGE, r#""a": 60"#, r#""a": 60, "a": 61"#, "[CK-3003] conformance/large.json:2"),
    (
        SCHEMA,
        r#""minimum": 0"#,
        r#""minimum": []"#,
        "[CK-3009] conformance/schema/sum-fixture.schema.json:14",
    ),
];

#[test]
fn each_planted_problem_is_found_with_its_place() {
    sound().run("check").exits(0).says(&["3 cases in 2 files"]);
    for (file, from, to, said) in PLANTED {
        sound().edit(file, from, to).run("check").exits(3).says(&[said]);
    }
    sound()
        .write("conformance/schema/idle-fixture.schema.json", SUM_SCHEMA)
        .run("check")
        .exits(3)
        .says(&["[CK-3035] conformance/schema/idle-fixture.schema.json:1"]);
}

#[test]
fn all_are_found_in_one_pass() {
    let scratch = sound();
    let together = PLANTED.iter().take(11).filter(|(.., said)| !said.contains("CK-3023"));
    for (file, from, to, _) in together.clone() {
        scratch.edit(file, from, to);
    }
    scratch.write("conformance/twice.json", r#"{"a": 1, "a": 2}"#);
    scratch.run("check").exits(3).says(
        &together
            .map(|(.., said)| *said)
            .chain(["[CK-3003] conformance/twice.json:1"])
            .collect::<Vec<_>>(),
    );
}

#[test]
fn an_exemption_needs_a_reason() {
    let scratch = sound();
    scratch.edit(SCHEMA, r#""b": {"#, r#""c": true, "b": {"#).edit(
        CONFIG,
        "rules",
        "unexercised = { c = \"reserved\" }\nrules",
    );
    scratch
        .edit(REGISTRY, "}\n]", "},\n{\"code\": \"E-09\", \"untested\": \"needs a full disk\"}\n]")
        .run("generate")
        .exits(0);
    scratch.run("check").exits(0);
    scratch
        .edit(CONFIG, "{ c =", "{ d = \"old\", c =")
        .run("check")
        .exits(3)
        .says(&["no schema declares it"]);
    scratch.edit(CONFIG, "reserved", "").run("check").exits(3).says(&["without a reason"]);
}

#[test]
fn it_counts_what_doing_nothing_would_pass() {
    let scratch = Scratch::new();
    let cases = r#"[{"in": 1, "out": true}, {"in": 2, "out": false}, {"in": 3, "bad": true}, {"in": 4, "bad": true}, {"in": 5, "out": []}, {"in": 6, "out": ""}, {"in": 7, "out": "x"}]"#;
    let config = "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ncases = \"$[*]\"\ninput = [\"/in\"]\nfails = \"@.bad\"\ncheck = [{ want = \"/out\" }]";
    scratch.write("conformance/a.json", cases).write(CONFIG, config);
    scratch.run("check").exits(0).says(&[
        "always accept  1 of 7",
        "always reject  3 of 7",
        "always empty   2 of 7",
    ]);
    scratch.write("conformance/a.json", r#"[{"in": 1, "out": {}}]"#).edit(
        CONFIG,
        "\"/out\"",
        "\"/out\", compare = \"subset\"",
    );
    scratch.run("check").exits(3).says(&["CK-3033"]);
}

#[test]
fn explain_reads_both_registries() {
    let scratch = sound();
    scratch.run("explain CK-1020").exits(0).says(&["CK-1020: drift"]);
    scratch.run("explain E-01").exits(0).says(&["too large", "Add less."]);
    scratch.run("explain E-77").exits(2);
}

#[test]
fn our_own_suites_are_sound() {
    for suite in ["conformance", "examples/templates/conformance"] {
        Scratch::new()
            .run(&format!("check {:?}", std::path::Path::new(CHECKOUT).join(suite)))
            .exits(0);
    }
}

#[test]
fn what_a_config_passes_over_is_found() {
    let table = "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ncases = \"$[*].tests[*]\"\ninput = [\"/in\"]\nfails = \"@.bad\"\noptional = [\"/bad\"]\ncheck = [{ want = \"/out\" }]\n";
    let sidecars = "[[fixtures]]\nkind = \"b\"\nfiles = [\"*.in\"]\nformat = \"bytes\"\nsidecar = \"out\"\ncheck = [{ want = \"/sidecar\" }]";
    let check = |group: &str, top: &str, orphan: &str| {
        let scratch = Scratch::new();
        scratch
            .write(
                "conformance/a.json",
                format!(r#"[{{"tests": [{{"in": 1, "out": 1}}]}}, {group}]"#),
            )
            .write(CONFIG, format!("{top}\n{table}{sidecars}"));
        scratch
            .write("conformance/b.in", "")
            .write("conformance/b.out", "x")
            .write(&format!("conformance/{orphan}"), "x")
            .run("check")
    };
    let sound = r#"{"tests": []}"#;
    check(sound, "", "b.out").exits(0);
    check(r#"{"test": [{"in": 2, "out": 2}]}"#, "", "b.out")
        .exits(3)
        .says(&["/1/test is in no case at $[*].tests[*]"]);
    check(r#"{"bad": true, "tests": [{"in": 2, "out": 2}]}"#, "", "b.out")
        .exits(3)
        .says(&["only if `inherit` listed \"bad\""]);
    check(r#"{"tests": [{"in": 2, "out": 2, "bad": true}]}"#, "", "b.out")
        .exits(3)
        .says(&["it is never checked"]);
    check(sound, "assets = [\"dat/*\"]", "b.out")
        .exits(3)
        .says(&["conformkit.toml:1: no file matches `dat/*`"]);
    check(sound, "tiers = [{ name = \"t\", files = [\"ful/*\"] }]", "b.out")
        .exits(3)
        .says(&["`ful/*`"]);
    check(sound, "", "c.out").exits(3).says(&["c.out: this is a sidecar"]);
}
