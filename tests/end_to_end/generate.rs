//! `conformkit generate`, without compiling what it writes.

use crate::support::Scratch;

const SCHEMA: &str = "conformance/schema/sum-fixture.schema.json";
const TYPES: &str = "conformance/generated/types/sum_fixture.rs";

fn generated() -> Scratch {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    scratch
}

#[test]
fn output_is_the_same_in_any_folder() {
    let one = generated();
    let other = generated();
    for file in [TYPES, "conformance/generated/conformkit.lock", "conformance/manifest.json"] {
        assert_eq!(one.read(file), other.read(file));
    }
    one.run("generate").exits(0).lacks("wrote");
}

#[test]
fn a_failed_generation_names_the_line_and_leaves_the_old_files() {
    let faults = [
        (
            SCHEMA,
            "\"minimum\": 0 },",
            "\"minimum\": \"0\" },",
            "CK-3009",
            "sum-fixture.schema.json:14",
        ),
        (
            SCHEMA,
            "\"expect\": { \"type\": \"integer\" }",
            "\"expect\": { \"$ref\": \"#/$defs/x\" }",
            "CK-3010",
            "sum-fixture.schema.json:16",
        ),
        (
            SCHEMA,
            "\"expect\": { \"type\": \"integer\" }",
            "\"expect\": { \"$ref\": \"https://example.com/x.json\" }",
            "CK-3010",
            "sum-fixture.schema.json:16",
        ),
        (
            SCHEMA,
            "\"name\": { \"type\": \"string\" }",
            "\"name\": { \"pattern\": \"(\" }",
            "CK-3009",
            "sum-fixture.schema.json:13",
        ),
        (SCHEMA, "false,", "false", "CK-3002", "sum-fixture.schema.json:12"),
        ("conformance/large.json", "60", "-60", "CK-3011", "large.json:2"),
        ("conformance/large.json", "60", "6 0", "CK-3002", "large.json:2"),
    ];
    for (file, from, to, code, place) in faults {
        let scratch = generated();
        let before = scratch.read(TYPES);
        scratch.edit(SCHEMA, "The first term.", "Another text.").edit(file, from, to);
        scratch.run("generate").exits(3).says(&[code, place]);
        assert_eq!(scratch.read(TYPES), before);
    }
}

#[test]
fn only_generated_files_are_replaced_or_removed() {
    let scratch = generated();
    scratch
        .write("conformance/schema/extra.json", "{}")
        .write("conformance/generated/types/mine.rs", "// mine");
    scratch.run("generate").exits(0);
    scratch.remove("conformance/schema/extra.json");
    scratch.run("generate").exits(0).says(&["removed"]);
    assert!(!scratch.path("conformance/generated/types/extra.rs").exists());
    scratch.write("conformance/schema/mine.json", "{}");
    scratch.run("generate").exits(2).says(&["CK-2007", "mine.rs"]);
    assert_eq!(scratch.read("conformance/generated/types/mine.rs"), "// mine");
}

#[test]
fn the_registry_becomes_a_page_and_is_in_the_manifest() {
    let scratch = Scratch::with_sums();
    scratch.write(
        "conformance/error-codes.json",
        r#"{"codes": [{"code": "E-1", "description": "a | <b>"}]}"#,
    );
    scratch.run("generate").exits(0);
    assert!(scratch.read("conformance/ERROR-CODES.md").contains(r"| E-1 |  | a \| \<b> |  |"));
    let entry = serde_json::json!({"path": "error-codes.json", "version": "1.0.0", "caseCount": 1, "tier": "core"});
    assert_eq!(scratch.json("conformance/manifest.json")["files"][0], entry);
}
