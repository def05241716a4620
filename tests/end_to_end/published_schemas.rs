//! Schemas as people publish them, and what the validator makes of fixtures under them.

use crate::support::{Ran, Scratch};

const TABLE: &str = "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\nschema = \"s/k.json\"\ninput = [\"/x\"]\ncheck = [{ want = \"/w\" }]";

/// A suite whose one case has the input `x`, of which its schema says `subschema`.
fn suite(more: &str, subschema: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("conformance/conformkit.toml", format!("schemas = [\"s/*.json\"]\n{TABLE}"));
    scratch
        .write("conformance/s/k.json", format!(r#"{{{more} "properties": {{"x": {subschema}}}}}"#));
    scratch
}

fn list(scratch: &Scratch, x: &str) -> Ran {
    scratch.write("conformance/a.json", format!(r#"{{"x": {x}, "w": 1}}"#)).run("list")
}

#[track_caller]
fn tells_apart(scratch: &Scratch, valid: &str, invalid: &str) {
    list(scratch, valid).exits(0);
    list(scratch, invalid).exits(3).says(&["CK-3011", "at /x"]);
}

#[test]
fn long_numbers_are_validated_exactly() {
    for (subschema, valid, invalid) in [
        (r#"{"minimum": -9223372036854775808}"#, "-9223372036854775808", "-9223372036854775809"),
        (r#"{"maximum": 100000000000000000001}"#, "100000000000000000001", "100000000000000000002"),
        (r#"{"exclusiveMaximum": 1}"#, "0.99999999999999999999", "1.0"),
        (r#"{"exclusiveMinimum": 0}"#, "1e-400", "-0.0"),
        (r#"{"multipleOf": 3}"#, "100000000000000000002", "100000000000000000001"),
        (r#"{"multipleOf": 0.01}"#, "19.99", "19.99000000000000000001"),
        (r#"{"type": "integer"}"#, "1e400", "1.00000000000000000001"),
        (r#"{"const": 1}"#, "1.000000000000000000000", "1.00000000000000000001"),
        (r#"{"enum": [0.5, "a"]}"#, "5e-1", "0.50000000000000000001"),
        (
            r#"{"enum": [[100000000000000000001]]}"#,
            "[100000000000000000001.0]",
            "[100000000000000000000]",
        ),
        (
            r#"{"uniqueItems": true}"#,
            "[100000000000000000000, 100000000000000000001]",
            "[1e20, 100000000000000000000]",
        ),
    ] {
        tells_apart(&suite("", subschema), valid, invalid);
    }
    let draft_4 = r#""$schema": "http://json-schema.org/draft-04/schema#","#;
    tells_apart(
        &suite(draft_4, r#"{"maximum": 1, "exclusiveMaximum": true, "const": 1e30}"#),
        "0.99999999999999999999",
        "1",
    );
}

#[test]
fn references_need_no_encoding_and_no_extension() {
    let definitions = r#""definitions": {"List<A|B[]> 100%": {"type": "array"}},"#;
    tells_apart(&suite(definitions, r##"{"$ref": "#/definitions/List<A|B[]> 100%"}"##), "[]", "1");
    let scratch = suite("", r#"{"$ref": "größe 2#/definitions/a"}"#);
    scratch.write("conformance/s/größe 2.json", r#"{"definitions": {"a": {"type": "null"}}}"#);
    tells_apart(&scratch, "null", "1");
}

#[test]
fn patterns_are_read_as_javascript_reads_them_without_the_u_flag() {
    let subschema = r#"{"patternProperties": {"^{\\d}]$": {"pattern": "^[\\w-.]\\e{,1}$"}}}"#;
    tells_apart(&suite("", subschema), r#"{"{1}]": "-e{,1}"}"#, r#"{"{1}]": "-e"}"#);
    tells_apart(&suite("", r#"{"pattern": "^\\<a\\>$"}"#), "\"<a>\"", "\"a\"");
}

#[test]
fn format_is_asserted_where_a_meta_schema_or_the_user_asks() {
    let address = r#"{"format": "ipv4"}"#;
    let scratch = suite("", address);
    list(&scratch, "\"1.2\"").exits(0);
    scratch.edit("conformance/conformkit.toml", "schemas =", "assert_formats = true\nschemas =");
    tells_apart(&scratch, "\"1.2.3.4\"", "\"1.2\"");

    let subschema = format!(r#"{{"prefixItems": [{address}, {{"$ref": "old.json"}}]}}"#);
    let scratch = suite(r#""$schema": "https://example.com/strict","#, &subschema);
    let vocabularies = ["core", "applicator", "format-assertion"]
        .map(|name| format!(r#""https://json-schema.org/draft/2020-12/vocab/{name}": true"#));
    let meta = r#""$id": "https://example.com/strict", "$schema": "https://json-schema.org/draft/2020-12/schema""#;
    scratch.write(
        "conformance/s/meta.json",
        format!(r#"{{{meta}, "$vocabulary": {{{}}}}}"#, vocabularies.join(",")),
    );
    scratch.write(
        "conformance/s/old.json",
        r#"{"$schema": "http://json-schema.org/draft-07/schema#", "format": "ipv4"}"#,
    );
    tells_apart(&scratch, r#"["1.2.3.4", "1.2"]"#, r#"["1.2"]"#);
}

#[test]
fn a_broken_definition_that_nothing_uses_is_named_and_stops_nothing() {
    let scratch = Scratch::new();
    scratch.write(
        "s.json",
        "{\"$defs\": {\"good\": {\"type\": \"string\"},\n\"bad\": {\"$ref\": \"#/$defs/gone\"}}}",
    );
    scratch.run("types s.json --crate out").exits(0).says(&["s.json:2: /$defs/bad has no type"]);
    assert!(scratch.read("out/src/s.rs").contains("pub struct Good(pub String)"));
}

#[test]
fn a_bundle_keeps_long_numbers() {
    let scratch = Scratch::new();
    scratch
        .write("s.json", r#"{"$ref": "t.json"}"#)
        .write("t.json", r#"{"maximum": 100000000000000000001}"#);
    scratch.run("types s.json --bundle out").exits(0);
    assert!(scratch.read("out/s.schema.json").contains("\"maximum\": 100000000000000000001"));
}

#[test]
fn a_fault_deep_in_recursive_unions_is_found_without_explaining_every_branch() {
    let branch = |op: &str| {
        format!(
            r##"{{"required": ["op"], "type": "object", "properties": {{"op": {{"const": "{op}"}}, "arg": {{"$ref": "#/properties/x"}}}}}}"##
        )
    };
    let scratch = suite(
        "",
        &format!(
            r#"{{"oneOf": [{{"type": "number"}}, {}]}}"#,
            ["neg", "abs", "sin"].map(branch).join(",")
        ),
    );
    let nested =
        |inner: &str| format!("{}{inner}{}", r#"{"op": "sin", "arg": "#.repeat(40), "}".repeat(40));
    list(&scratch, &nested("1")).exits(0);
    list(&scratch, &nested("true")).exits(3).says(&[&format!("at /x{}: ", "/arg".repeat(40))]);
}

#[test]
fn a_word_boundary_is_that_of_javascript() {
    tells_apart(&suite("", r#"{"pattern": "a\\b"}"#), r#""aé""#, r#""ab""#);
    tells_apart(&suite("", r#"{"pattern": "\\bé"}"#), r#""aé""#, r#""é""#);
    let in_names = r#"{"patternProperties": {"a\\B": false}}"#;
    tells_apart(&suite("", in_names), r#"{"aé": 1}"#, r#"{"ab": 1}"#);
}
