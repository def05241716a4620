//! `conformkit infer`.

use serde_json::{Value, json};

use crate::support::{Scratch, sums};

const CONFIG: &str = "conformance/conformkit.toml";
const SCHEMA: &str = "conformance/schema/k.schema.json";
const TABLE: &str = "# Ours.\n[[fixtures]]\nkind = \"k\"\nfiles = [\"*.json\"]\ninput = [\"/x\"]\n\
    check = [{ want = \"/out\" }]\n";

fn suite_of(inputs: impl IntoIterator<Item = Value>) -> Scratch {
    let case = |(index, x)| json!({ "name": format!("case {index}"), "x": x, "out": 1 });
    let cases: Value = inputs.into_iter().enumerate().map(case).collect();
    let scratch = Scratch::new();
    scratch.write(CONFIG, TABLE).write("conformance/a.json", cases.to_string());
    scratch
}

/// The schema of an input that is `make` of 0 to 29, once the suite is known to be valid against it.
fn inferred(make: impl FnMut(usize) -> Value) -> Value {
    let scratch = suite_of((0..30).map(make));
    scratch.run("infer").exits(0);
    scratch.run("list").exits(0);
    scratch.json(SCHEMA)["$defs"]["case"]["properties"]["x"].take()
}

#[test]
fn a_struct_is_told_from_a_map_and_from_payload() {
    let record =
        inferred(|n| if n % 3 == 0 { json!({"id": n, "note": "a"}) } else { json!({"id": n}) });
    assert_eq!(
        (&record["required"], &record["additionalProperties"]),
        (&json!(["id"]), &json!(false))
    );
    let map = inferred(|n| json!({ format!("key{n}"): "a", format!("key{}", n / 9): "b" }));
    assert_eq!(map, json!({"type": "object", "additionalProperties": {"type": "string"}}));
    let sorts = [json!(1), json!("a"), json!([[1], {}]), json!({"a": {"b": []}})];
    assert_eq!(inferred(|n| sorts[n % 4].clone()), json!({}));
}

#[test]
fn words_are_told_from_text() {
    assert_eq!(inferred(|n| json!(["up", "down"][n % 2]))["enum"], json!(["down", "up"]));
    assert_eq!(inferred(|n| json!(format!("w{}", n / 2))), json!({"type": "string"}));
    assert_eq!(inferred(|n| json!(["a b", "c d"][n % 2])), json!({"type": "string"}));
}

#[test]
fn tuples_and_unions_are_found() {
    let pair = inferred(|n| json!([n.to_string(), n % 2 == 0]));
    assert_eq!(pair["prefixItems"], json!([{"type": "string"}, {"type": "boolean"}]));
    assert_eq!(inferred(|n| json!(vec![0.5; n % 4]))["items"], json!({"type": "number"}));
    let shapes = [json!({"type": "dot"}), json!({"type": "ring", "radius": 0.5})];
    assert_eq!(
        inferred(|n| shapes[n % 2].clone())["oneOf"][1]["required"],
        json!(["radius", "type"])
    );
    let texts = inferred(|n| [json!("a b"), json!(["a b"])][n % 2].clone());
    assert_eq!(
        texts["anyOf"],
        json!([{"type": "array", "items": {"type": "string"}}, {"type": "string"}])
    );
}

fn random_value(random: &mut fastrand::Rng, depth: u8) -> Value {
    let word = |random: &mut fastrand::Rng| {
        ["type", "a", "b", "value", "$ref", "", "é/~"][random.usize(..7)]
    };
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => Value::Null,
        1 => json!(random.bool()),
        2 => [json!(1), json!(-0.5), json!(u64::MAX)][random.usize(..3)].clone(),
        3 | 4 => json!(word(random)),
        5 | 6 => (0..random.u8(..4)).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|_| (word(random), random_value(random, depth - 1))).collect(),
    }
}

#[test]
fn whatever_the_fixtures_hold_the_schema_accepts_them_and_gives_types() {
    for seed in 0..25 {
        let random = &mut fastrand::Rng::with_seed(seed);
        // Few forms that recur, so that there is something to conclude.
        let forms: Vec<_> = (0..random.u8(1..4)).map(|_| random_value(random, 3)).collect();
        let scratch = suite_of((0..20).map(|_| forms[random.usize(..forms.len())].clone()));
        scratch.run("infer").exits(0);
        scratch.run("generate --out generated").exits(0);
    }
}

#[test]
fn only_a_schema_that_nobody_edited_is_replaced() {
    let scratch = suite_of([json!(1)]);
    scratch.write(CONFIG, TABLE.replace('\n', "\r\n")).run("infer").exits(0).says(&["pointed"]);
    let pointed = format!("{TABLE}schema = \"schema/k.schema.json\"\n");
    assert_eq!(scratch.read(CONFIG), pointed.replace('\n', "\r\n"));
    scratch.run("infer").exits(0).says(&["up to date"]).lacks("pointed");

    scratch.edit("conformance/a.json", "\"x\":1", "\"x\":\"one\"");
    scratch.run("list").exits(3).says(&["CK-3011", "conformkit infer"]);
    scratch.write(SCHEMA, format!("\u{feff}{}\r\n", scratch.json(SCHEMA)));
    scratch.run("infer").exits(0).says(&["wrote"]);
    scratch.run("list").exits(0);

    let edited = scratch.edit(SCHEMA, "\"string\"", "[\"string\", \"null\"]").read(SCHEMA);
    scratch.run("infer").exits(0).says(&["kept"]);
    scratch.run("infer --out conformance/schema").exits(0).says(&["kept"]);
    scratch.write(CONFIG, TABLE).run("infer").exits(0).says(&["k-2.schema.json"]);
    assert_eq!(scratch.read(SCHEMA), edited);
}

#[test]
fn envelopes_get_the_schema_that_they_name_and_a_preset_is_not_pointed() {
    let scratch = Scratch::new();
    scratch.write("conformance/a.json", sums(&[("one", 1, 1, 2)]));
    scratch
        .run("infer")
        .exits(0)
        .says(&["conformance/schema/sum-fixture.schema.json"])
        .lacks("pointed");
    scratch.run("generate --out generated").exits(0).says(&["0 of"]);

    scratch.write("p/tests.json", r#"[{"doc": 1, "patch": [], "expected": 1}]"#);
    scratch.write("p/spec_tests.json", scratch.read("p/tests.json"));
    scratch.run("infer p --preset json-patch").exits(2).says(&["conformkit preset json-patch"]);
    assert!(!scratch.path("p/schema").exists());
}

#[test]
fn an_input_has_room_for_its_default_and_for_what_steps_send() {
    let type_of_x = |keys: &str, file: Value| {
        let scratch = Scratch::new();
        scratch
            .write(CONFIG, format!("{TABLE}{keys}"))
            .write("conformance/a.json", file.to_string());
        scratch.run("infer").exits(0);
        scratch.run("generate --out generated").exits(0);
        scratch.read("generated/implementation.rs")
    };
    let groups =
        json!([{"x": 1, "tests": [{"name": "a", "out": 1}]}, {"tests": [{"name": "b", "out": 1}]}]);
    let inherited = "cases = \"$[*].tests[*]\"\ninherit = [\"x\"]\ndefaults = { x = \"text\" }";
    let positions = "positions = [\"out\", \"x\"]\ndefaults = { x = \"text\" }";
    let steps = json!([{"name": "a", "x": 1, "out": 1, "then": [{"x": "text", "out": 1}]}]);
    for source in [
        type_of_x(inherited, groups),
        type_of_x(positions, json!([[1, 2], [3]])),
        type_of_x("steps = \"/then\"", steps),
    ] {
        assert!(source.contains("(i64)") && source.contains("String(String)"), "{source}");
    }
    assert!(type_of_x("positions = [\"out\", \"x\"]", json!([[1, "a"]])).contains("pub x: String"));
}
