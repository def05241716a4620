//! What regenerating says of a change to a schema.

use serde_json::{Value, json};

use crate::support::{Ran, SUM_SCHEMA, Scratch};

const SCHEMA: &str = "conformance/schema/sum-fixture.schema.json";

#[test]
fn a_change_is_described_with_what_it_means() {
    let name = "\"name\": { \"type\": \"string\" }";
    let required = "[\"name\", \"a\", \"b\"]";
    let changes = [
        (
            "The first term.",
            "Other words.",
            ["description: changed", "json is equal", "stay the same"],
        ),
        (
            required,
            "[\"name\", \"a\"]",
            ["required: \"b\" removed", "json is wider", "json change"],
        ),
        (
            name,
            "\"name\": { \"type\": \"string\", \"minLength\": 1 }",
            ["was absent, is 1", "json is narrower", "stay the same"],
        ),
        (
            name,
            "\"name\": { \"type\": \"string\", \"minLength\": 0 }",
            ["was absent, is 0", "json is equal", "stay the same"],
        ),
        (
            name,
            "\"c\": true, \"name\": { \"type\": \"string\", \"maxLength\": 20 }",
            ["/c: was absent, is true", "json is both", "json change"],
        ),
    ];
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    for (from, to, described) in changes {
        scratch.write(SCHEMA, SUM_SCHEMA).edit(SCHEMA, from, to);
        scratch.run("generate --check").exits(1).says(&described).lacks("it now rejects");
    }
}

#[test]
fn the_fixtures_that_a_change_rejects_are_named() {
    let scratch = Scratch::with_sums();
    scratch.run("generate").exits(0);
    scratch.edit(SCHEMA, "\"minimum\": 0 },", "\"minimum\": 0, \"maximum\": 50 },");
    let ran = scratch.run("generate");
    ran.exits(3).says(&["json is narrower", "it now rejects conformance/large.json:2"]);
}

/// What is said when the files of a folder of schemas go from `old` to `new`.
fn changing(old: &[(&str, Value)], new: &[(&str, Value)]) -> Ran {
    let scratch = Scratch::new();
    let generate = |files: &[(&str, Value)]| {
        for (name, schema) in files {
            scratch.write(&format!("s/{name}"), schema.to_string());
        }
        scratch.run("generate s --schemas-only --out generated")
    };
    generate(old).exits(0);
    generate(new)
}

#[test]
fn a_change_in_a_shared_file_is_judged_for_each_schema_that_uses_it() {
    let common = |most: u8| {
        ("common.json", json!({"$defs": {"size": {"type": "integer", "maximum": most}}}))
    };
    let size = json!({"$ref": "common.json#/$defs/size"});
    let users =
        [("box.json", json!({"properties": {"size": size}})), ("other.json", json!({"not": size}))];
    changing(&[&users[..], &[common(9)]].concat(), &[common(5)]).exits(0).says(&[
        "/$defs/size/maximum: was 9, is 5",
        "/$defs/size is narrower",
        "box.json is narrower",
        "other.json is wider",
    ]);
}

#[test]
fn keywords_whose_values_are_objects_are_compared_too() {
    let schema = |value: u8| json!({"items": {"$ref": "#/components/pet"}, "components": {"pet": {"const": {"legs": value}}}});
    changing(&[("a.json", schema(2))], &[("a.json", schema(4))])
        .says(&["a.json is both wider and narrower"]);
}

#[test]
fn what_cannot_be_decided_is_said_to_be_so() {
    let schema =
        |names: &[&str]| json!({"dependencies": {"a": names}, "unevaluatedProperties": false});
    changing(&[("a.json", schema(&["b"]))], &[("a.json", schema(&["c"]))])
        .says(&["cannot be decided"]);
    let scratch = Scratch::new();
    scratch
        .write("s/a.json", r#"{"maximum": 100000000000000000001}"#)
        .run("generate s --schemas-only")
        .exits(0);
    scratch
        .edit("s/a.json", "001}", "002}")
        .run("generate s --schemas-only")
        .says(&["cannot be decided"]);
}

#[test]
fn a_lock_of_0_1_0_is_enough_to_compare_with() {
    let user = Scratch::new();
    user.copy_from("tests/released/0.1.0");
    user.edit("conformance/schema/divide-fixture.schema.json", "\"minimum\": 0", "\"minimum\": -1");
    user.run("generate").exits(0).says(&["json is wider"]).lacks("the types of");
}

#[test]
fn the_verdict_is_that_of_the_validator() {
    let with = |keyword: &str, value: &str| {
        [("a.json", json!({"$schema": "http://json-schema.org/draft-07/schema#", keyword: value}))]
    };
    changing(&with("title", "A"), &with("contentMediaType", "application/json"))
        .says(&["a.json is equal"]);
    changing(&with("const", "20240101"), &with("const", "20240102")).says(&["a.json is both"]);
    let scratch = Scratch::new();
    scratch
        .write("s/a.json", r#"{"maximum": 0.10000000000000000001}"#)
        .run("generate s --schemas-only")
        .exits(0);
    scratch.edit("s/a.json", "}", r#", "allOf": [{"maximum": 0.1}]}"#);
    scratch.run("generate s --schemas-only").says(&["cannot be decided"]);
}
