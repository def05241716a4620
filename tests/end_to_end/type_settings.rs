//! Generated types as a user builds with them, and the settings that adjust them.

use conformkit_codegen::internal::TypesCrate;

use crate::compiled::Compiled;
use crate::support::Scratch;

fn shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy_from("tests/types-user");
    scratch
}

#[test]
#[ignore = "it builds a crate; CI runs it"]
fn a_users_tests_pass() {
    let scratch = shop();
    let compiled = Compiled::of(TypesCrate {
        schemas: vec![scratch.path("order.json")],
        folder: Some(scratch.path("shop")),
        settings: Some(scratch.path("types.toml")),
        ..TypesCrate::default()
    });
    let manifest = scratch.read("shop/Cargo.toml")
        + "[dev-dependencies.toml_edit]\nversion = \"0.25\"\nfeatures = [\"serde\"]\n";
    scratch.write("shop/Cargo.toml", manifest).write("shop/tests/user.rs", scratch.read("user.rs"));
    compiled.assert_no_warnings();
    assert!(compiled.cargo("test --test user").contains("9 passed"));
    let source = scratch.read("shop/src/order.rs");
    assert!(source.contains(
        "#[deprecated]\n    #[serde(skip_serializing_if = \"Option::is_none\")]\n    pub old"
    ));
    assert!(!source.contains("wrong_or_default"), "its default is not of its type");
}

#[test]
fn plain_integers_take_the_type_that_is_asked_for() {
    let scratch = shop();
    scratch.write("types.toml", "integer = \"i32\"");
    scratch.run("types order.json --crate shop --settings types.toml").exits(0);
    let source = scratch.read("shop/src/order.rs");
    assert!(
        source.contains("pub id: i32") && source.contains("pub x: u64") && !source.contains("i128")
    );
}

#[test]
fn a_setting_that_would_do_nothing_or_break_the_code_is_refused() {
    let scratch = shop();
    for (table, line, said) in [
        ("", "integers = \"i64\"", "unknown field `integers`"),
        ("", "integer = \"f64\"", "must be a primitive type"),
        ("[derive]", "\"order::Piont\" = [\"Ord\"]", "is `order::Point` meant?"),
        ("[derive]", "\"*\" = [\"Ord)] struct X; #[derive(Eq\"]", "not the path of a derive"),
        ("[rename]", "Point = \"Spot\"", "is `order::Point` meant?"),
        ("[rename]", "\"order::Point\" = \"Mode\"", "that name is taken"),
        ("[rename]", "\"order::Point\" = \"Option\"", "generated code uses that name"),
        ("[rename]", "\"order::Point.x\" = \"Across It\"", "write it as `across_it`"),
        ("[rename]", "\"order::Root\" = \"Order\"", "every module has a `Root`"),
        ("[replace]", "\"order.json#/$defs/pth\" = \"a::B\"", "is `order.json#/$defs/path` meant?"),
        ("[replace]", "\"order.json#/$defs/path\" = \"a b\"", "not the path of a Rust type"),
        ("[formats]", "ipv6 = \"a::B\"", "is `ipv4` meant?"),
    ] {
        scratch.write("types.toml", format!("{table}\n{line}\n"));
        let ran = scratch.run("types order.json --crate shop --settings types.toml");
        ran.exits(2).says(&["CK-2017", "types.toml:2", said]);
        assert!(!scratch.path("shop").exists());
    }
}

#[test]
fn changed_settings_are_drift() {
    let scratch = Scratch::with_sums();
    scratch.write("types.toml", "[rename]\n\"SumInput.a\" = \"left\"\n");
    scratch.run("generate --settings types.toml").exits(0);
    assert!(scratch.read("conformance/generated/implementation.rs").contains("pub left: u64"));
    scratch.write("types.toml", "# The same.\nrename = { 'SumInput.a' = 'left' }\n");
    scratch.run("generate --check --settings types.toml").exits(0);
    scratch
        .run("generate --check")
        .exits(1)
        .says(&["were generated with settings, and now have none"]);
    scratch.edit("types.toml", "left", "first");
    scratch
        .run("generate --check --settings types.toml")
        .exits(1)
        .says(&["the settings of the types changed"]);
}

#[test]
fn settings_are_not_dropped_unasked() {
    let scratch = shop();
    scratch.run("types order.json --crate shop --settings types.toml").exits(0);
    scratch.run("types order.json --crate shop").exits(2).says(&["generated with --settings"]);
    scratch
        .write("none.toml", "")
        .run("types order.json --crate shop --settings none.toml")
        .exits(0);
    scratch.run("types order.json --crate shop --check").exits(0);
}

#[test]
fn a_schema_can_be_read_as_the_draft_that_it_was_written_for() {
    let scratch = Scratch::new();
    scratch
        .write("a.json", r#"{"$schema": "http://json-schema.org/draft-04/schema#", "const": "x"}"#);
    scratch.run("types a.json --crate out").exits(0).says(&["a.json#: `const` is ignored"]);
    scratch.write("types.toml", "[drafts]\n\"a.json\" = \"7\"");
    scratch.run("types a.json --crate out --settings types.toml").exits(0).lacks("ignored");
    assert!(scratch.read("out/src/a.rs").contains("pub enum Root"));
}
