//! The types that a kind gets from the schemas that `conformkit infer` writes.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, adapter};

const CONFIG: &str = "conformance/conformkit.toml";
const CASES: &str = "conformance/a.json";
const CHECK: &str = "check = [{ want = '/want' }]";

/// A suite with one table, which has these `keys` and reads these `cases`.
fn suite(keys: &str, cases: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(CONFIG, format!("[[fixtures]]\nfiles = ['*.json']\n{CHECK}\n{keys}\n"));
    scratch.write(CASES, format!("{cases:#}"));
    scratch
}

/// Infers the schemas, and generates Rust and Python from them.
#[track_caller]
fn generate(scratch: &Scratch) {
    scratch.run("infer").exits(0);
    scratch.run("generate --out rust").exits(0);
    scratch.run("generate --python python").exits(0);
}

/// The fields of the Python class called `name`, such as `text: str`.
#[track_caller]
fn fields(scratch: &Scratch, name: &str) -> Vec<String> {
    let source = scratch.read("python/kinds.py");
    let Some((_, class)) = source.split_once(&format!("class {name}(")) else {
        panic!("no {name} in:\n{source}")
    };
    let body = class.lines().skip(1).take_while(|line| line.is_empty() || line.starts_with(' '));
    body.filter(|line| line.contains(": ")).map(|line| line.trim().to_owned()).collect()
}

fn schema_of(scratch: &Scratch, kind: &str) -> String {
    scratch.read(&format!("conformance/schema/{kind}.schema.json"))
}

/// Two kinds in one list, where each case names its own.
fn operations() -> Scratch {
    let cases = json!([
        {"name": "a", "op": "shout", "x": "a", "want": "A"},
        {"name": "b", "op": "double", "x": 1, "want": 2},
        {"name": "c", "op": "shout", "x": "b", "want": "B"},
        {"name": "d", "op": "double", "x": 44, "want": 88},
    ]);
    suite("kind = '{/op}'\ninput = ['/x']", cases)
}

#[test]
fn each_kind_that_is_named_after_a_file_has_its_own_types() {
    let scratch = suite("kind = '{file.stem}'\ninput = ['/x']", json!([{"x": "a", "want": "A"}]));
    scratch.write("conformance/b.json", r#"[{"x": 1, "want": 2}]"#);
    generate(&scratch);

    assert!(scratch.read(CONFIG).contains(r#"schema = "schema/{kind}.schema.json""#));
    assert_eq!(fields(&scratch, "AInput"), ["x: str"]);
    assert_eq!(fields(&scratch, "BInput"), ["x: int"]);
    assert!(!schema_of(&scratch, "a").contains("x-own-cases"));

    scratch.edit("conformance/b.json", "1", "\"one\"");
    scratch.run("list").exits(3).says(&["CK-3011", "b.schema.json"]);
}

#[test]
fn each_kind_that_a_case_names_has_its_own_types() {
    let scratch = operations();
    generate(&scratch);
    assert_eq!(fields(&scratch, "ShoutInput"), ["x: str"]);
    assert_eq!(fields(&scratch, "DoubleInput"), ["x: int"]);
    scratch.run("infer").exits(0).lacks("wrote").lacks("pointed");
    scratch.run("check").exits(0).says(&["4 cases"]);
}

#[test]
fn a_kind_lacks_the_inputs_that_only_other_kinds_have() {
    let cases = json!([
        {"op": "not", "a": true, "want": false},
        {"op": "+", "a": 1, "b": 2, "want": 3},
        {"op": "*", "a": "ab", "b": 2, "want": "abab"},
    ]);
    let scratch = suite("kind = '{/op}'\ninput = ['/a', '/b']", cases);
    generate(&scratch);
    assert_eq!(fields(&scratch, "NotInput"), ["a: bool"]);
    assert!(schema_of(&scratch, "u002b").contains("integer"));
    assert_ne!(schema_of(&scratch, "u002b"), schema_of(&scratch, "u002a"));
}

#[test]
fn a_case_is_held_to_the_schema_of_its_kind_at_its_place_in_the_file() {
    let scratch = operations();
    scratch.run("infer").exits(0);
    let line = scratch.read(CASES).lines().position(|line| line.contains("44")).unwrap() + 1;

    scratch.edit(CASES, "44", "\"text\"");
    let place = format!("a.json:{line}");
    scratch.run("list").exits(3).says(&["CK-3011", "double.schema.json", "/3/x", &place]);
}

#[test]
fn a_kind_with_no_schema_breaks_the_suite_until_one_is_inferred() {
    let scratch = operations();
    scratch.run("infer").exits(0);

    scratch.edit(CASES, "shout", "say/softly");
    let path = "schema/say-softly.schema.json";
    scratch.run("list").exits(3).says(&["CK-3008", path, "conformkit infer"]);
    scratch.run("infer").exits(0).says(&[path]);
    scratch.run("list").exits(0);
}

#[test]
fn a_table_that_names_one_schema_for_all_its_kinds_keeps_it() {
    let scratch = operations();
    scratch.write(CONFIG, scratch.read(CONFIG) + "schema = 'schema/cases-1.schema.json'\n");
    scratch.run("infer").exits(0).says(&["cases-1.schema.json"]).lacks("shout").lacks("pointed");
    scratch.run("list").exits(0);
}

#[test]
fn the_schemas_of_the_kinds_are_packed_with_the_suite() {
    let scratch = operations();
    let top = "name = 'ops'\nversion = '1.0.0'\nschemas = []\n";
    scratch.write(CONFIG, format!("{top}{}", scratch.read(CONFIG)));
    generate(&scratch);
    scratch.run("pack --out ops.zip").exits(0);
    scratch.run("check ops.zip").exits(0).says(&["4 cases"]);
}

#[test]
fn explore_sends_a_kind_only_its_own_sort_of_input() {
    let cases = json!([
        {"name": "a", "op": "sum", "a": 1, "b": 2, "want": 3},
        {"name": "b", "op": "join", "a": "x", "b": "y", "want": 0},
    ]);
    let scratch = suite("kind = '{/op}'\ninput = ['/a', '/b']", cases);
    scratch.run("infer").exits(0);

    // This adapter crashes if `a` is the number 13.
    let explore = format!("explore {} --tries 2000", adapter("crash"));
    scratch.run(&format!("{explore} --kind sum")).exits(1);
    scratch.run(&format!("{explore} --kind join")).exits(0);
}

#[test]
fn kinds_that_share_a_file_have_only_their_own_types() {
    let scratch = Scratch::new();
    let table = |kind: &str| format!("[[fixtures]]\nkind = '{kind}'\ncases = '$.{kind}[*]'\n");
    let shared = format!("[shared]\nfiles = ['a.json']\ninput = ['/body', '/unit']\n{CHECK}\n");
    scratch
        .write(CONFIG, format!("{shared}inherit = ['unit']\n{}{}", table("walk"), table("swim")));
    let file = json!({
        "unit": "km",
        "walk": [{"body": {"legs": 2}, "want": 1}],
        "swim": [{"body": {"fins": 3}, "want": 1}],
    });
    scratch.write(CASES, file.to_string());
    generate(&scratch);

    for (kind, own, foreign) in [("walk", "legs", "fins"), ("swim", "fins", "legs")] {
        let module = scratch.read(&format!("python/types/{kind}.py"));
        assert!(module.contains(own) && !module.contains(foreign), "{module}");
    }
    assert_eq!(fields(&scratch, "SwimInput")[1], "unit: str");

    // The second table's cases are validated too, and so is what they inherit.
    scratch.edit(CASES, "fins", "fin").edit(CASES, "\"km\"", "1");
    scratch.run("list").exits(3).says(&["swim.schema.json", "/swim/0/body", "/unit"]);
}

/// The definitions in the schema of cases whose input is each of `inputs`.
fn definitions(inputs: impl IntoIterator<Item = Value>) -> Value {
    let cases = inputs.into_iter().map(|input| json!({"x": input, "want": 1}));
    let scratch = suite("kind = 'k'\ninput = ['/x']", cases.collect());
    generate(&scratch);
    scratch.json("conformance/schema/k.schema.json")["$defs"].take()
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/$defs/{name}") })
}

fn binary_tree(depth: usize) -> Value {
    match depth {
        0 => Value::Null,
        _ => json!({"key": depth, "left": binary_tree(depth - 1), "right": binary_tree(depth / 3)}),
    }
}

#[test]
fn a_tree_is_one_recursive_type_however_deep_it_is() {
    let definitions = definitions((0..12).map(binary_tree));
    let optional_node = json!({"anyOf": [reference("node"), {"type": "null"}]});
    assert_eq!(definitions.as_object().unwrap().len(), 2);
    assert_eq!(definitions["case"]["properties"]["x"], optional_node);
    assert_eq!(definitions["node"]["properties"]["left"], optional_node);
    assert_eq!(definitions["node"]["properties"]["right"], optional_node);
}

#[test]
fn a_syntax_tree_is_one_tagged_union() {
    let number = |value: u8| json!({"type": "number", "value": value});
    let negated = |of: Value| json!({"type": "negate", "of": of});
    let sum = |terms: [Value; 2]| json!({"type": "sum", "terms": terms});
    let definitions = definitions([
        sum([number(1), sum([number(2), negated(number(3))])]),
        negated(negated(sum([number(4), number(5)]))),
    ]);

    let variants = definitions["node"]["oneOf"].as_array().unwrap();
    assert_eq!(variants.len(), 3);
    assert_eq!(variants[0]["properties"]["terms"]["items"], reference("node"));
}

#[test]
fn lists_and_maps_that_nest_are_recursive_types() {
    let lists = definitions([json!(["a", ["b", ["c", ["d"]]]])]);
    assert_eq!(lists["x-list"]["items"]["anyOf"], json!([reference("x-list"), {"type": "string"}]));

    let calls = definitions([json!(["add", 1, ["mul", ["add", 2, 3], 4]]), json!(["mul", 5, 6])]);
    assert_eq!(calls["x-list"]["prefixItems"][0], json!({"type": "string"}));
    assert_eq!(calls["x-list"]["prefixItems"][2]["anyOf"][0], reference("x-list"));

    let folder = |number: u8| {
        let inner = json!({format!("c{number}"): "", format!("d{number}"): {"e": ""}});
        json!({format!("a{number}"): "", format!("b{number}"): inner})
    };
    let maps = definitions((0..5).map(folder));
    assert_eq!(maps["x-map"]["additionalProperties"]["anyOf"][0], reference("x-map"));
}

/// A suite whose cases have these `sources`, of which each names a file to include with these `keys`.
fn including(keys: &str, sources: [Value; 2]) -> Scratch {
    let include = format!("include = [{{ at = '/source', file = '{{/source}}', {keys} }}]");
    let table = "kind = 'k'\ninput = ['/source', '/url']\nderive = { url = 'x:{/name}' }";
    let [first, second] = sources;
    let cases = json!([
        {"name": "a", "source": first, "want": 1},
        {"name": "b", "source": second, "want": 1},
    ]);
    let scratch = suite(&format!("{table}\n{include}"), cases);
    scratch.write("conformance/texts/a.txt", "1");
    scratch
}

#[test]
fn included_and_derived_text_is_a_string_that_is_always_there() {
    let scratch = including("as = 'text'", [json!("texts/a.txt"), json!("texts/a.txt")]);
    generate(&scratch);
    assert_eq!(fields(&scratch, "KInput"), ["source: str", "url: str"]);
}

#[test]
fn an_included_field_has_room_for_all_that_a_case_may_send() {
    let parsed = including("as = 'json'", [json!("texts/a.txt"), json!("texts/a.txt")]);
    generate(&parsed);
    assert_eq!(fields(&parsed, "KInput")[0], "source: Any");

    let with_null = including("as = 'text'", [json!("texts/a.txt"), Value::Null]);
    generate(&with_null);
    assert_eq!(fields(&with_null, "KInput")[0], "source: str | None");
}

#[test]
fn without_a_schema_a_case_that_names_no_file_may_have_anything() {
    let keys = "kind = 'k'\ninput = ['/x']\ninclude = [{ at = '/x', file = '{/from}.txt' }]";
    let scratch = suite(keys, json!([{"from": "a", "want": 1}, {"x": 2, "want": 1}]));
    scratch.write("conformance/a.txt", "1").run("generate --python python").exits(0);
    assert_eq!(fields(&scratch, "KInput"), ["x: NotRequired[Any]"]);
}

const WALKER: &str = r#"
conformkit::tests!(Walker);

struct Walker;

impl fixtures::Implementation for Walker {
    fn length(&mut self, input: fixtures::LengthInput) -> conformkit::Reply {
        let nodes = std::iter::successors(Some(&input.x), |node| node.next.as_deref());
        conformkit::Reply::output(nodes.count())
    }

    fn shout(&mut self, input: fixtures::ShoutInput) -> conformkit::Reply {
        conformkit::Reply::output(input.x.to_uppercase())
    }
}
"#;

#[test]
fn typed_tests_run_on_kinds_that_share_a_file() {
    let cases = json!([
        {"op": "length", "x": {"key": 1, "next": {"key": 2, "next": {"key": 3}}}, "want": 3},
        {"op": "shout", "x": "a", "want": "A"},
    ]);
    let user = suite("kind = '{/op}'\ninput = ['/x']", cases);
    user.as_user_crate("walker").write("tests/conformance.rs", WALKER);
    user.run("infer").exits(0);
    user.run("generate").exits(0);

    let test = || Ran::of(&mut user.cargo("test --test conformance"));
    test().exits(0).says(&["suite::a ... ok"]).lacks("warning");
    user.edit(CASES, "\"a\"", "1");
    test().exits(101).says(&["CK-3011", "shout.schema.json"]);
}
