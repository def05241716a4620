//! `conformkit types`: what it accepts and keeps, and what it is like to use.

use std::path::{Path, PathBuf};

use conformkit::Value;
use conformkit_suite::Document;
use serde_json::json;

use crate::compiled::Compiled;
use crate::support::{CHECKOUT, Scratch};

fn schema_cases(scratch: &Scratch) -> (Vec<PathBuf>, Vec<(String, Value, bool)>) {
    let mut schemas = Vec::new();
    let mut documents = Vec::new();
    for entry in Path::new(CHECKOUT).join("tests/schema-cases").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let (case, stem) =
            (Document::read(&path).unwrap().value, path.file_stem().unwrap().to_str().unwrap());
        schemas.push(
            scratch
                .write(&format!("{stem}.schema.json"), case.get("schema").unwrap().to_string())
                .path(&format!("{stem}.schema.json")),
        );
        for (list, is_valid) in [("valid", true), ("invalid", false)] {
            documents.extend(
                case.get(list)
                    .unwrap()
                    .one_or_many()
                    .iter()
                    .map(|document| (stem.replace('-', "_"), document.clone(), is_valid)),
            );
        }
    }
    assert_eq!(schemas.len(), 39);
    (schemas, documents)
}

#[test]
#[ignore = "it needs tsc, Python and mypy; CI runs it"]
fn the_schema_cases_hold_in_other_languages() {
    let scratch = Scratch::new();
    let (schemas, documents) = schema_cases(&scratch);
    crate::checkers::assert_accepted(&scratch, &schemas, &documents);
}

#[test]
fn every_schema_case_holds() {
    let scratch = Scratch::new();
    let (schemas, documents) = schema_cases(&scratch);
    let compiled = Compiled::generate(&scratch.path("schema_cases"), schemas, Vec::new());
    compiled.assert_exact(&documents);
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn the_schema_cases_give_no_warning_and_survive_without_validation() {
    let scratch = Scratch::new();
    let (schemas, documents) = schema_cases(&scratch);
    let compiled = Compiled::generate(&scratch.path("linted_cases"), schemas, Vec::new());
    compiled.assert_lossless_without_validation(&documents);
    compiled.assert_no_warnings();
}

const HOSTILE: &str = "First [link] <b>html</b> https://example.com/a_b. `code` and ` alone\n\n    indented();\n\n```\nfenced();\n```\n~~~\n- item\nlazy\n1. one\n> quote\n\ttab \u{202e} \r */ /* \"# \\ [^1]\n===\n[a]: b\n`[x]` ``[y]`` `<z>`";

/// An object that has, for each of `names`, the member that `value_of` gives.
fn object_of(names: &[&str], value_of: impl Fn(&str) -> serde_json::Value) -> serde_json::Value {
    names.iter().map(|&name| (name, value_of(name))).collect()
}

fn awkward_schemas(scratch: &Scratch) -> Vec<PathBuf> {
    let object =
        |properties: serde_json::Value| json!({"type": "object", "properties": properties});
    let names = [
        "type",
        "self",
        "Self",
        "",
        "1",
        "$a",
        "a",
        "A",
        "größe",
        "日本",
        "extra",
        "gen",
        "_",
        "a b",
        "\u{202e}\"",
        "members",
    ];
    let awkward_properties = object_of(&names, |_| json!({"description": HOSTILE, "enum": names}));

    let rust_names =
        ["String", "Option", "Vec", "Box", "Result", "Value", "Root", "Self", "Ok", "D", "Default"];
    let references = object_of(&rust_names, |name| json!({"$ref": format!("#/$defs/{name}")}));
    let definitions = object_of(&rust_names, |_| {
        object(json!({"a": {"type": "array", "items": {"type": ["string", "null"]}}}))
    });

    let schemas = [
        (
            "lib",
            json!({"description": HOSTILE, "title": HOSTILE, "type": "object", "properties": awkward_properties}),
        ),
        ("exact", json!({"type": "object", "properties": references, "$defs": definitions})),
        ("type", json!({"type": "array", "items": {"$ref": "#"}})),
        ("rustfmt", json!(true)),
        ("clippy", json!(true)),
        ("std", json!(true)),
        ("serde", json!(true)),
        (
            "tree",
            json!({"type": "object", "required": ["value"], "properties": {
            "value": {"$ref": "sub/common.json#/$defs/size"}, "left": {"$ref": "#"}, "shape": {"$ref": "https://example.com/shape"},
            "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"$ref": "#"}], "minItems": 2, "items": false}}}),
        ),
        (
            "sub/common",
            json!({"$defs": {"size": {"type": "integer", "minimum": 0}}, "type": "object", "properties": {"tree": {"$ref": "../tree.json"}}}),
        ),
        (
            "shape",
            json!({"$id": "https://example.com/shape", "type": "object", "oneOf": [
            {"title": "Circle", "required": ["radius"], "properties": {"radius": {"type": "number", "minimum": 0}}},
            {"title": "Square", "required": ["side"], "properties": {"side": {"type": "number"}}}]}),
        ),
        (
            "old",
            json!({"definitions": {"n": {"type": "integer", "minimum": 0, "exclusiveMinimum": true}}, "type": "array", "items": [{"$ref": "#/definitions/n"}], "additionalItems": false}),
        ),
        (
            "recursive",
            json!({"$schema": "https://json-schema.org/draft/2019-09/schema", "$id": "https://example.com/strict", "$recursiveAnchor": true, "$ref": "base", "required": ["id"],
            "$defs": {"base": {"$id": "base", "$recursiveAnchor": true, "type": "object", "properties": {"next": {"$recursiveRef": "#"}}}}}),
        ),
        (
            "remote",
            json!({"$schema": "http://json-schema.org/draft-06/schema#", "$ref": "http://remote.test/flag.json"}),
        ),
        (
            "circle",
            json!({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}}),
        ),
    ];
    scratch.write("vendor/flag.json", r#"{"type": "boolean"}"#);
    schemas
        .iter()
        .map(|(name, schema)| {
            scratch.write(&format!("{name}.json"), schema.to_string()).path(&format!("{name}.json"))
        })
        .collect()
}

const USER_TEST: &str = r##"
use awkward::{common, shape, tree};

#[test]
fn types_are_plain_shared_and_matched_on() {
    let text = r#"{"value": 1.0, "left": {"value": 2}, "shape": {"radius": -1, "side": 2}, "pair": ["a", {"value": 3}]}"#;
    let root: tree::Root = serde_json::from_str(text).unwrap();
    let value: u64 = root.value;
    let left: u64 = root.left.as_ref().unwrap().value;
    assert_eq!((value, left), (1, 2));
    // Both variants' required members are there; only the schema knows that it is no circle.
    assert!(matches!(&root.shape, Some(shape::Root::Square(square)) if square.side.as_f64() == 2.0));
    let _shared = common::Root { tree: Some(Box::new(root).into()), ..Default::default() };
}
"##;

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn awkward_schemas_give_a_crate_that_is_clean_exact_and_pleasant() {
    let scratch = Scratch::new();
    let map = vec![("http://remote.test/".to_owned(), scratch.path("vendor"))];
    let compiled = Compiled::generate(&scratch.path("awkward"), awkward_schemas(&scratch), map);
    compiled.assert_no_warnings();
    let document = |module: &str, text: &str, is_valid| {
        (module.to_owned(), text.parse::<Value>().unwrap(), is_valid)
    };
    compiled.assert_exact(&[
        document("lib", r#"{"": "Self", "$a": "$a", "a": "A", "A": "a", "extra": "_", "other": 123456789012345678901234567890.10}"#, true),
        document("exact", r#"{"Option": {"a": [null, ""]}, "Root": {"a": []}}"#, true),
        document("type", "[[], [[]]]", true),
        document("type", "[[1]]", false),
        document("old", "[1]", true),
        document("old", "[0]", false),
        document("old", "[1, 1]", false),
        document("recursive", r#"{"id": 1, "next": {"id": 2}}"#, true),
        document("recursive", r#"{"id": 1, "next": {}}"#, false),
        document("remote", "true", true),
        document("remote", "1", false),
    ]);
    let refused = [
        r#"{"value": 1, "left": {"value": -1}}"#,
        r#"{"value": 18446744073709551616}"#,
        r#"{"value": 1, "value": 2}"#,
    ];
    let errors = compiled.round_trip(&refused.map(|text| ("tree".to_owned(), text.to_owned())));
    for (error, part) in errors.into_iter().zip([
        "at /left/value",
        "at /value: 18446744073709551616 does not fit",
        "appears twice",
    ]) {
        assert!(error.as_ref().unwrap_err().contains(part), "{error:?}");
    }
    scratch.write(
        "awkward/tests/user.rs",
        USER_TEST.replace(
            "Box::new(root).into()",
            if scratch.read("awkward/src/common.rs").contains("Box<") {
                "Box::new(root)"
            } else {
                "root"
            },
        ),
    );
    let tested = compiled.cargo("test");
    assert!(tested.contains("1 passed") && !tested.contains("(line "), "{tested}");
    compiled.cargo("package --no-verify --allow-dirty");
    assert!(!scratch.read("awkward/Cargo.toml").contains("conformkit ="));
}

#[test]
fn names_do_not_move_when_a_property_is_added() {
    let scratch = Scratch::new();
    let inline = |name: &str| json!({"type": "object", "properties": {name: {"enum": ["x", "y"]}}});
    let mut schema = json!({"type": "object", "properties": {"limits": inline("mode"), "steps": {"type": "array", "items": {"oneOf": [
        {"type": "object", "required": ["op"], "properties": {"op": {"const": "add"}}}, {"type": "object", "required": ["op"], "properties": {"op": {"const": "drop"}}}]}}}});
    let mut names = Vec::new();
    for _ in 0..2 {
        scratch.write("s.json", schema.to_string()).run("types s.json --crate out").exits(0);
        let source = scratch.read("out/src/s.rs");
        let declared = source
            .lines()
            .filter_map(|line| line.strip_prefix("pub struct ").or(line.strip_prefix("pub enum ")));
        names.push(
            declared
                .map(|rest| rest.trim_end_matches(" {").to_owned())
                .collect::<Vec<_>>()
                .join(" "),
        );
        schema["properties"]["aaa"] = inline("speed");
    }
    assert_eq!(names[0], "Root Add AddOp Drop DropOp Limits Mode Step");
    assert_eq!(names[1], "Root Aaa Add AddOp Drop DropOp Limits Mode Speed Step");
}

#[test]
fn untyped_fields_are_listed_and_foreign_files_are_safe() {
    let scratch = Scratch::new();
    scratch.write(
        "s.json",
        r#"{"type": "object", "properties": {"any": {}, "text": {"type": "string"}}}"#,
    );
    scratch
        .run("types s.json --crate out")
        .exits(0)
        .says(&["1 of 2 fields holds a `Value`", "s::Root.any  s.json#/properties/any"]);
    scratch
        .edit("out/Cargo.toml", "0.1.0", "2.0.0")
        .run("types s.json --crate out --check")
        .exits(0);
    scratch
        .write("mine/src/lib.rs", "// mine")
        .run("types s.json --crate mine")
        .exits(2)
        .says(&["CK-2007"]);
    assert!(
        scratch.read("mine/src/lib.rs") == "// mine" && !scratch.path("mine/Cargo.toml").exists()
    );
}

#[test]
fn a_bundle_stands_alone() {
    let scratch = Scratch::new();
    awkward_schemas(&scratch);
    scratch.run("types tree.json shape.json --bundle out").exits(0);
    let bundle = scratch.json("out/tree.schema.json");
    assert!(!bundle.to_string().contains("ck%20"), "{bundle}");
    let validator = jsonschema::options().offline().build(&bundle).unwrap();
    assert!(validator.is_valid(&json!({"value": 1, "shape": {"side": 1}})));
    assert!(
        !validator.is_valid(&json!({"value": -1}))
            && !validator.is_valid(&json!({"value": 1, "shape": {}}))
    );
}
