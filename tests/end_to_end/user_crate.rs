//! Throwaway crates that use conformkit as the README says.

use crate::support::{Ran, SUM_SCHEMA, Scratch, sums};

const SCHEMA: &str = "conformance/schema/sum-fixture.schema.json";
const TEST: &str = "tests/conformance.rs";
const IMPLEMENTATION: &str = r#"
conformkit::tests!(Adder);

struct Adder;

impl fixtures::Implementation for Adder {
    fn sum(&mut self, input: fixtures::SumInput) -> conformkit::Reply {
        assert_ne!(input.a, 13, "unlucky");
        conformkit::Reply::output(input.a + input.b)
    }
}
"#;

fn user_crate(name: &str) -> Scratch {
    let scratch = Scratch::with_sums();
    scratch.as_user_crate(name).write(TEST, IMPLEMENTATION);
    scratch
}

fn test(scratch: &Scratch, variables: &[(&str, &str)]) -> Ran {
    Ran::of(scratch.cargo("test --test conformance").envs(variables.iter().copied()))
}

#[test]
fn edit_a_schema_regenerate_and_add_a_fixture() {
    let user = user_crate("walk-through");
    test(&user, &[]).exits(101).says(&["there is no lock yet", "run `conformkit generate`"]);
    user.run("generate").exits(0).says(&["2 fixture files, 3 cases"]);
    test(&user, &[])
        .exits(0)
        .says(&["suite::small::ones ... ok", "suite::large ... ok", "3 passed"])
        .lacks("warning");
    Ran::of(&mut user.cargo("test --test conformance --no-run -v"))
        .exits(0)
        .says(&["Fresh walk-through"]);

    let reformatted =
        serde_json::to_string_pretty(&user.json(SCHEMA)).unwrap().replace('\n', "\r\n");
    let committed = user.read("generated/types/sum_fixture.rs");
    assert!(committed.contains("/// The first term."));
    user.write(SCHEMA, format!("\u{feff}{reformatted}"))
        .write("generated/types/sum_fixture.rs", committed.replace('\n', "\r\n"));
    test(&user, &[]).exits(0);
    user.run("generate --check").exits(0);

    user.write(SCHEMA, SUM_SCHEMA).edit(
        SCHEMA,
        r#""b": {"#,
        r#""carry": { "type": "boolean" }, "b": {"#,
    );
    test(&user, &[]).exits(101).says(&[
        "CK-1020",
        SCHEMA,
        "properties/carry: added",
        "run `conformkit generate`",
    ]);
    user.run("generate --check").exits(1);
    user.run("generate").exits(0).says(&["properties/carry: added"]);
    user.edit(
        TEST,
        "input.a + input.b",
        "input.a + input.b + u64::from(input.carry == Some(true))",
    );
    user.write(
        "conformance/carry.json",
        sums(&[("carried", 1, 1, 3)]).replace("\"a\"", "\"carry\": true, \"a\""),
    );
    test(&user, &[]).exits(101).says(&[
        "suite::carry ... ok",
        "suite_integrity ... FAILED",
        "unexpected file",
    ]);
    user.run("generate").exits(0);
    test(&user, &[]).exits(0).says(&["4 passed"]);

    user.remove("conformance/carry.json")
        .write("conformance/large.json", sums(&[("a", 1, 1, 2), ("b", 1, 1, 2)]));
    user.edit("conformance/small/ones.json", "\"expect\": 1", "\"expect\": \"1\"");
    test(&user, &[]).exits(101).lacks("suite::carry").says(&[
        "carry.json is listed, and is missing",
        "case count of 1, and has 2",
        "ones.json:3: breaks",
    ]);

    user.edit("generated/implementation.rs", "pub trait", "// mine\npub trait");
    test(&user, &[]).exits(101).says(&["generated/implementation.rs", "edited by hand"]);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn failures_baselines_and_single_cases() {
    let user = user_crate("baselines");
    user.write(
        "conformance/large.json",
        sums(&[("boom", 13, 0, 13), ("wrong", 2, 2, 5), ("fine", 1, 1, 2)]),
    );
    user.run("generate").exits(0);
    test(&user, &[]).exits(101).says(&[
        "ERRORED large.json::boom",
        "unlucky",
        "FAILED large.json::wrong",
        "conformance/large.json:3",
        "wanted: 5\n    given:  4",
        "1 passed, 1 failed, 1 errored",
    ]);
    test(&user, &[("CONFORMKIT_CASE", "large.json::fine")]).exits(0).says(&[
        "suite::small::ones ... ignored, CONFORMKIT_CASE names another case",
        "note: CONFORMKIT_CASE is set, so only large.json::fine was run",
    ]);
    test(&user, &[("CONFORMKIT_CASE", "large.json::wrong")])
        .exits(101)
        .lacks("boom")
        .lacks("Compiling conformkit");
    test(&user, &[("CONFORMKIT_CASE", "large.json::typo")]).exits(101).says(&["id of no case"]);
    test(&user, &[("CONFORMKIT_CASE", "typo")]).exits(101).says(&["id of no case"]);

    test(&user, &[("CONFORMKIT_UPDATE", "1")])
        .exits(0)
        .says(&["CONFORMKIT_UPDATE is set", "2 listed"]);
    test(&user, &[]).exits(0).lacks("ignored, ");
    let baseline = "conformkit-baseline.toml";
    user.edit(
        baseline,
        "\"large.json::wrong\",",
        "\"large.json::wrong\", \"large.json::fine\", \"large.json::gone\", \"gone.json::x\"",
    );
    test(&user, &[]).exits(101).says(&[
        "XPASSED large.json::fine",
        "large.json::gone is listed",
        "gone.json::x is listed",
    ]);
    test(&user, &[("CONFORMKIT_UPDATE", "1")]).exits(0);
    assert!(!user.read(baseline).contains("gone") && !user.read(baseline).contains("fine"));
}

#[test]
fn typed_tests_hold_the_same_line_as_a_run() {
    const CONFIG: &str = "conformance/conformkit.toml";
    const CASES: &str = "conformance/cases.data";
    let user = Scratch::new();
    user.as_user_crate("same-line").write(
        TEST,
        r#"
conformkit::tests!(Root);

struct Root;

impl fixtures::Implementation for Root {
    fn root(&mut self, input: fixtures::RootInput) -> conformkit::Reply {
        if input.of == 9 {
            std::process::exit(0);
        }
        conformkit::Reply::output([(input.of as f64).sqrt()])
    }

    fn hello(&self) -> conformkit::Hello {
        let features = std::env::var("FEATURE").ok().map(|feature| vec![feature]);
        conformkit::Hello { features, ..Default::default() }
    }
}

#[test]
fn loads_yaml() {
    assert_eq!(fixtures::load::cases_data().unwrap().0[0].of, 4);
}
"#,
    );
    user.write(CONFIG, "[[fixtures]]\nkind = \"root\"\nfiles = [\"*.data\"]\nformat = \"yaml\"\nschema = \"cases.schema.json\"\ncases = \"$[*]\"\ninput = [\"/of\"]\nrecord = true\ncheck = [{ want = \"/is\" }]\n");
    user.write("conformance/cases.schema.json", r#"{"type": "array", "items": {"type": "object", "required": ["of"], "properties": {"of": {"type": "integer", "minimum": -9, "maximum": 9}}}}"#);
    let with_second = |case: &str| {
        user.write(CASES, format!("- {{name: a, of: 4, is: [2]}}\n- {{name: b, {case}}}\n"))
    };
    with_second("of: 1, is: [1]").run("generate").exits(0);
    test(&user, &[]).exits(0).says(&["loads_yaml ... ok"]);
    test(&user, &[("FEATURE", "fast")]).exits(101).says(&["CK-2015"]);

    with_second("of: -1, is: [null]");
    test(&user, &[]).exits(101).says(&["ERRORED cases.data::b", "it has NaN"]);
    test(&user, &[("CONFORMKIT_UPDATE", "no")]).exits(101).says(&["set it to 1, or unset it"]);
    with_second("of: 9, is: [3]");
    test(&user, &[]).exits(101).says(&["ended the process in cases.data::b"]);
    with_second("of: 1");
    test(&user, &[])
        .exits(101)
        .says(&["CK-1014", "pin: CONFORMKIT_UPDATE=1 CONFORMKIT_CASE=cases.data::b"]);
    with_second("of: 1, is: [1], iss: [2]");
    test(&user, &[]).exits(101).says(&[
        "1 case: 1 passed",
        "does not account for /iss",
        "suite_integrity ... FAILED",
        "suite::cases_data ... FAILED",
    ]);
    with_second("of: 1, is: [1]").edit(CONFIG, "record = true", "skip = \"@\"");
    test(&user, &[]).exits(101).says(&["suite_integrity ... FAILED", "CK-2010"]);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn awkward_file_names_and_a_new_kind() {
    let user = user_crate("names");
    for name in ["a-b", "a_b", "A_B", "1", "type", "größe", "self/mod", "my dir/x\"y", "small"] {
        user.write(
            &format!("conformance/{}.json", name.replace('"', if cfg!(unix) { "\"" } else { "'" })),
            sums(&[("x", 1, 1, 2)]),
        );
    }
    user.run("generate").exits(0);
    let names = [
        "suite::a_b_ ",
        "suite::a_b ",
        "suite::_1 ",
        "suite::_type ",
        "suite::grosse_",
        "suite::self_::_mod ",
        "12 passed",
    ];
    test(&user, &[]).exits(0).says(&names).lacks("warning");

    user.write("conformance/schema/product-fixture.schema.json", SUM_SCHEMA);
    test(&user, &[]).exits(101).says(&["product-fixture.schema.json: the schema was added"]);
    user.run("generate").exits(0);
    test(&user, &[]).exits(101).says(&["E0046", "missing `product`"]);
    user.remove("conformance/schema/product-fixture.schema.json");
    test(&user, &[]).exits(101).says(&["product-fixture.schema.json: the schema was removed"]);
    user.write(
        "conformance/conformkit.toml",
        "[[fixtures]]\nkind = \"sum\"\nfiles = [\"none/*.json\"]\ninput = [\"/a\"]",
    );
    test(&user, &[]).exits(101).says(&["no file matches `none/*.json`"]);
}

#[test]
fn no_serde_json_feature_leaks_and_no_cli_crate_is_built() {
    let user = user_crate("features");
    let tree = |ran: Ran| {
        ran.exits(0).says(&["serde_json v1"]).lacks("arbitrary_precision").lacks("preserve_order")
    };
    tree(Ran::of(&mut user.cargo("tree --prefix none --format '{p} {f}'"))).lacks("clap");
    user.edit("Cargo.toml", ", default-features = false", "");
    tree(Ran::of(&mut user.cargo("tree --prefix none --format '{p} {f}'"))).says(&["clap"]);
}
