//! `conformkit types` on OpenAPI documents, on `nullable`, and on files that are no schemas.

use crate::compiled::Compiled;
use crate::support::Scratch;

/// An OpenAPI document with these lines of components, the first of which is line 5.
fn document(version: &str, components: &[&str]) -> String {
    let lines: String = components.iter().map(|line| format!("    {line}\n")).collect();
    format!("openapi: {version}\ninfo: {{title: Shop}}\ncomponents:\n  schemas:\n{lines}")
}

#[track_caller]
fn assert_has(source: &str, parts: &[&str]) {
    for part in parts {
        assert!(source.contains(part), "no {part:?} in:\n{source}");
    }
}

#[test]
fn each_component_gets_a_type_and_there_is_no_root() {
    let scratch = Scratch::new();
    let components = [
        "Item: {type: object, required: [sku], properties: {sku: {type: string}}}",
        "enum: {type: array, items: {$ref: '#/components/schemas/Item'}}",
    ];
    for version in ["3.0.3", "3.1.0"] {
        scratch.write("api.yaml", document(version, &components));
        scratch.run("types api.yaml --typescript ts --python py").exits(0).says(&["2 types"]);

        let typescript = scratch.read("ts/api.ts");
        assert_has(&typescript, &["interface Item {\n  sku: string;", "type Enum = Item[];"]);
        assert!(!typescript.contains("Root"), "{typescript}");
        assert_has(&scratch.read("py/api.py"), &["class Item(", "sku: "]);
    }
}

#[test]
fn nullable_is_named_as_ignored_outside_3_0() {
    let scratch = Scratch::new();
    let lease =
        r#"{"type": "object", "properties": {"until": {"type": "string", "nullable": true}}}"#;
    scratch.write("lease.json", lease);
    scratch.write("api.yaml", document("3.1.0", &[&format!("Lease: {lease}")]));

    scratch.run("types lease.json api.yaml --typescript ts").exits(0).says(&[
        "lease.json#/properties/until: `nullable` is ignored",
        "api.yaml#/components/schemas/Lease/properties/until: `nullable` is ignored",
    ]);
    assert_has(&scratch.read("ts/lease.ts"), &["until?: string;"]);
    assert_has(&scratch.read("ts/api.ts"), &["until?: string;"]);
}

#[test]
fn in_3_0_nullable_is_named_exactly_where_null_is_still_refused() {
    let scratch = Scratch::new();
    let components = [
        "Text: {type: string}",
        "FineType: {type: string, nullable: true}",
        "FineEnum: {type: string, nullable: true, enum: [a, null]}",
        "FinePart: {nullable: true, allOf: [{$ref: '#/components/schemas/FineType'}]}",
        "FineFalse: {type: string, nullable: false}",
        "Listed: {type: string, nullable: true, enum: [a]}",
        "Part: {type: string, nullable: true, allOf: [{$ref: '#/components/schemas/Text'}]}",
        "Sibling: {nullable: true, $ref: '#/components/schemas/Text'}",
        "Quoted: {type: string, nullable: 'true'}",
        "Twice: {nullable: true, oneOf: [{minimum: 1}, {maximum: 0}]}",
    ];
    scratch.write("api.yaml", document("3.0.3", &components));

    scratch.run("types api.yaml --typescript ts").exits(0).lacks("Fine").says(&[
        "Listed: `nullable` is ignored, as `enum` lacks null",
        "Part: `nullable` is ignored",
        "Sibling: `nullable` is ignored",
        "Quoted: `nullable` is ignored, as it is no boolean",
        "Twice: `nullable` is ignored",
    ]);
}

/// Writes `api.yaml` of 3.0, its fragments, and `order.json`, a plain schema that refers to it.
fn write_shop(scratch: &Scratch) {
    let components = [
        "Pet: {$ref: pet.yaml}",
        "Count: {type: integer, minimum: 0, exclusiveMinimum: true}",
        "Few: {$ref: '#/components/schemas/Count', maximum: 3}",
        "Mood: {type: string, nullable: true, enum: [glad]}",
        "Strict: {$ref: strict.json}",
    ];
    scratch.write("api.yaml", document("3.0.3", &components));
    scratch.write("pet.yaml", "type: object\nproperties: {name: {$ref: 'words.yaml#/Name'}}");
    scratch.write("words.yaml", "Name: {type: string, nullable: true}");
    scratch.write(
        "strict.json",
        r#"{"$schema": "http://json-schema.org/draft-07/schema#", "type": "string", "nullable": true}"#,
    );
    scratch.write("order.json", r#"{"$ref": "api.yaml#/components/schemas/Pet"}"#);
}

#[test]
fn a_fragment_has_the_rules_of_3_0_however_it_is_reached() {
    let scratch = Scratch::new();
    write_shop(&scratch);
    for (files, module) in
        [("api.yaml", "api"), ("order.json", "order"), ("api.yaml pet.yaml words.yaml", "pet")]
    {
        scratch.run(&format!("types {files} --typescript ts")).exits(0);
        assert_has(&scratch.read(&format!("ts/{module}.ts")), &["name?: string | null;"]);
    }

    scratch.run("types api.yaml --typescript ts").says(&["strict.json#: `nullable` is ignored"]);
    assert_has(&scratch.read("ts/api.ts"), &["interface Pet {", "type Strict = string;"]);
}

#[test]
fn a_bundle_is_a_plain_schema_that_needs_no_other_file() {
    let scratch = Scratch::new();
    write_shop(&scratch);
    scratch.run("types api.yaml --bundle out").exits(0);
    scratch.remove("pet.yaml").remove("words.yaml").remove("strict.json");

    scratch.write("user.json", r#"{"$ref": "out/api.schema.json#/components/schemas/Pet"}"#);
    scratch.run("types user.json --typescript ts").exits(0);
    assert_has(&scratch.read("ts/user.ts"), &["name?: string | null;"]);
}

#[test]
fn the_dialect_of_3_1_can_be_named() {
    let scratch = Scratch::new();
    let pair = ["Pair: {type: array, prefixItems: [{type: string}]}"];
    let with_dialect =
        |uri: &str| format!("jsonSchemaDialect: {uri}\n{}", document("3.1.0", &pair));
    let run = || scratch.run("types api.yaml --typescript ts");

    scratch.write("api.yaml", with_dialect("https://spec.openapis.org/oas/3.1/dialect/base"));
    run().exits(0).lacks("ignored");
    scratch.write("api.yaml", with_dialect("http://json-schema.org/draft-07/schema#"));
    run().exits(0).says(&["`prefixItems` is ignored"]);
    scratch.write("api.yaml", with_dialect("https://example.com/ours"));
    run().exits(3).says(&["[CK-3010] api.yaml:1: at /jsonSchemaDialect"]);
}

#[test]
fn an_error_names_the_line_and_the_pointer_of_the_component() {
    let scratch = Scratch::new();
    for (broken, code, keyword) in [
        ("{type: text}", "CK-3009", "type"),
        ("{pattern: '('}", "CK-3009", "pattern"),
        ("{$ref: '#/components/schemas/Gone'}", "CK-3010", "$ref"),
        ("{$ref: gone.yaml}", "CK-3010", "$ref"),
    ] {
        let components = ["Good: {type: string}", &format!("Bad: {broken}")];
        scratch.write("api.yaml", document("3.0.3", &components));
        let place = format!("[{code}] api.yaml:6: at /components/schemas/Bad/{keyword}");
        scratch.run("types api.yaml --typescript ts").exits(3).says(&[&place]);
    }
}

#[test]
fn a_file_with_nothing_to_make_types_from_is_refused() {
    let scratch = Scratch::new();
    let future = document("4.0.0", &["Text: {type: string}"]);
    for (file, text, error) in [
        ("package.json", r#"{"name": "a", "type": "module"}"#, "[CK-3012] package.json: `name`"),
        ("list.json", "[1]", "[CK-3012] list.json"),
        ("old.yaml", "swagger: '2.0'\npaths: {}", "[CK-3013] old.yaml:1: at /swagger"),
        ("future.yaml", &future, "[CK-3013] future.yaml:1: at /openapi: OpenAPI 4.0.0"),
        ("bare.yaml", "openapi: 3.1.0\npaths: {}", "[CK-3013] bare.yaml: it has no schemas"),
    ] {
        scratch.write(file, text);
        scratch.run(&format!("types {file} --typescript ts")).exits(3).says(&[error]);
        assert!(!scratch.path("ts").exists());
    }
}

const READER: &str = r##"
use shop::{api, modern, order};

fn main() {
    let pet = api::Pet::from_json(r#"{"name": null}"#).unwrap();
    assert_eq!(pet.name, Some(None));
    assert_eq!(api::Pet::from_json(r#"{"name": 1}"#).unwrap_err().pointer, "/name");
    assert!(order::Root::from_json(r#"{"name": null}"#).is_ok());

    assert!(api::Count(1).validate().is_ok());
    assert!(api::Count(0).validate().is_err());
    assert!(api::Few::from_json("4").is_ok());
    assert!(api::Mood::from_json("null").is_err());
    assert!(api::Strict::from_json("null").is_err());

    assert!(modern::Few::from_json("3").is_ok());
    assert!(modern::Few::from_json("4").is_err());
    assert!(modern::Few::from_json("0").is_err());
    assert!(modern::Sizes::from_json("[9]").is_ok());
    assert!(modern::Sizes::from_json("[10]").is_err());
    assert!(modern::Shelf::from_json("[[10]]").is_err());
}
"##;

#[test]
fn compiled_types_accept_what_their_components_do() {
    let scratch = Scratch::new();
    write_shop(&scratch);
    let components = [
        "Few: {$ref: 'api.yaml#/components/schemas/Count', maximum: 3}",
        "Sizes: {$id: 'https://example.com/sizes', type: array, items: {$ref: '#/$defs/size'},",
        "  $defs: {size: {type: integer, maximum: 9}}}",
        "Shelf: {type: array, items: {$ref: 'https://example.com/sizes'}}",
    ];
    scratch.write("modern.yaml", document("3.1.0", &components));

    let schemas = ["api.yaml", "modern.yaml", "order.json"].map(|file| scratch.path(file));
    let compiled = Compiled::generate(&scratch.path("shop"), schemas.to_vec(), Vec::new());
    scratch.write("shop/examples/read_shop.rs", READER);
    compiled.cargo("run --example read_shop");
}
