//! Types in TypeScript and Python.

use serde_json::json;

use crate::checkers::assert_accepted;
use crate::support::Scratch;

/// The TypeScript and the Python of one schema.
fn generated(schema: &serde_json::Value) -> [String; 2] {
    let scratch = Scratch::new();
    scratch
        .write("s.json", schema.to_string())
        .run("types s.json --typescript ts --python py")
        .exits(0);
    ["ts/s.ts", "py/s.py"].map(|path| scratch.read(path))
}

#[track_caller]
fn assert_has(source: &str, parts: &[&str]) {
    for part in parts {
        assert!(source.contains(part), "no {part:?} in:\n{source}");
    }
}

#[test]
fn a_union_is_discriminated_and_each_definition_has_its_name() {
    let shape = |tag: &str, size: &str| {
        json!({"type": "object", "required": ["tag", size], "additionalProperties": false,
            "properties": {"tag": {"const": tag}, size: {"$ref": "#/$defs/length"}}})
    };
    let [typescript, python] = generated(&json!({
        "oneOf": [{"$ref": "#/$defs/circle"}, {"$ref": "#/$defs/square"}],
        "$defs": {
            "circle": shape("circle", "radius"),
            "square": shape("square", "side"),
            "length": {"description": "In metres.", "type": "number"},
            "owner": {"type": ["object", "null"], "properties": {"id": {"enum": [1, 2, "me"]}}}
        }
    }));
    assert_has(
        &typescript,
        &[
            "export type Root = Circle | Square;",
            "  radius: Length;\n  tag: CircleTag;\n}",
            "export type CircleTag = \"circle\";",
            "/** In metres. */\nexport type Length = number;",
            "export type Owner = NonNullOwner | null;",
            "export type Id = 1 | 2 | IdString;",
        ],
    );
    assert_has(
        &python,
        &[
            "Root: TypeAlias = Circle | Square",
            "@final\nclass Circle(TypedDict):\n    radius: Length\n",
            "Length: TypeAlias = float\n\"\"\"In metres.\"\"\"",
            "Owner: TypeAlias = NonNullOwner | None",
            "    id: NotRequired[Id]",
        ],
    );
}

#[test]
fn lengths_patterns_and_absent_members_are_kept_where_the_language_can() {
    let [typescript, python] = generated(&json!({
        "type": "object",
        "properties": {
            "some": {"type": "array", "items": {"type": "string"}, "minItems": 1},
            "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}], "items": false},
            "gone": false,
            "list": {"const": [true]},
        },
        "patternProperties": {"^x-": {"type": "boolean"}},
        "additionalProperties": false,
    }));
    assert_has(
        &typescript,
        &[
            "some?: [string, ...string[]];",
            "pair?: [string?, number?];",
            "gone?: never;",
            "list?: [true];",
            "  [key: `x-${string}`]: boolean;\n}",
        ],
    );
    assert_has(
        &python,
        &["\"pair\": NotRequired[list[str | int]],", "\"list\": NotRequired[list[Literal[True]]],"],
    );
}

/// A map from the two sizes to integers.
fn stock() -> serde_json::Value {
    json!({
        "type": "object",
        "propertyNames": {"$ref": "#/$defs/size"},
        "additionalProperties": {"type": "integer"},
        "$defs": {"size": {"enum": ["small", "large"]}}
    })
}

#[test]
fn property_names_limit_the_keys_of_a_map() {
    let [typescript, python] = generated(&stock());
    assert_has(&typescript, &["export type Root = { [key in Size]?: number };"]);
    assert_has(&python, &["Root: TypeAlias = dict[Size, int]"]);
}

#[test]
fn property_names_limit_nothing_unless_they_list_every_key() {
    let mut in_draft_4 = stock();
    in_draft_4["$schema"] = json!("http://json-schema.org/draft-04/schema#");
    let mut with_a_pattern = stock();
    with_a_pattern["propertyNames"] = json!({"anyOf": [{"const": "a"}, {"pattern": "^x-"}]});
    let in_one_branch = json!({
        "type": "object",
        "additionalProperties": {"type": "integer"},
        "anyOf": [{"propertyNames": {"const": "a"}}, {"maxProperties": 1}]
    });

    for schema in [in_draft_4, with_a_pattern, in_one_branch] {
        let [typescript, python] = generated(&schema);
        assert_has(&typescript, &["export type Root = { [key: string]: number };"]);
        assert_has(&python, &["Root: TypeAlias = dict[str, int]"]);
    }
}

#[test]
#[ignore = "it needs tsc, Python and mypy; CI runs it"]
fn a_key_that_property_names_does_not_list_is_a_type_error() {
    let only = |names: &[&str]| json!({"propertyNames": {"enum": names}});
    let integers = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    // Each schema, with a valid document and one that has a wrong key.
    let cases = [
        (stock(), json!({"small": 1}), json!({"smal": 1})),
        (only(&["a", "toString"]), json!({"a": 1}), json!({"b": 1})),
        (json!({"propertyNames": false}), json!({}), json!({"a": 1})),
        (
            json!({"propertyNames": {"anyOf": [{"const": "a"}, {"enum": ["b", 1]}]}}),
            json!({"a": 1, "b": 2}),
            json!({"1": 1}),
        ),
        (
            json!({"propertyNames": {"allOf": [{"enum": ["a", "b"]}, {"enum": ["b", "c"]}]}}),
            json!({"b": 1}),
            json!({"a": 1}),
        ),
        (json!({"anyOf": [only(&["a"]), only(&["b"])]}), json!({"b": 1}), json!({"c": 1})),
        (
            json!({"$ref": "#/$defs/map", "propertyNames": {"const": "a"}, "$defs": {"map": integers}}),
            json!({"a": 1}),
            json!({"b": 1}),
        ),
        (
            json!({"type": "object", "propertyNames": {"const": "a"}, "additionalProperties": {"$ref": "#"}}),
            json!({"a": {"a": {}}}),
            json!({"a": {"b": {}}}),
        ),
        (
            json!({
                "type": "object",
                "propertyNames": {"enum": ["id", "size", "x-on"]},
                "required": ["id"],
                "properties": {"id": {"type": "string"}, "unlisted": {"type": "integer"}},
                "patternProperties": {"^x-": {"type": "boolean"}},
                "additionalProperties": {"type": "integer"}
            }),
            json!({"id": "", "size": 1, "x-on": true}),
            json!({"id": "", "unlisted": 1}),
        ),
    ];

    let scratch = Scratch::new();
    let mut schemas = Vec::new();
    let mut documents = Vec::new();
    let mut typescript = String::new();
    let mut python = String::new();
    for (index, (schema, valid, invalid)) in cases.iter().enumerate() {
        let module = format!("s{index}");
        scratch.write(&format!("{module}.json"), schema.to_string());
        schemas.push(scratch.path(&format!("{module}.json")));
        // In both languages, it is an error if the error that a comment expects does not come.
        typescript += &format!(
            "// @ts-expect-error\nexport const {module}: import('./ts/{module}.js').Root = {invalid};\n"
        );
        python += &format!("import py.{module}\n");
        python += &format!("{module}: py.{module}.Root = {invalid}  # type: ignore\n");
        documents.push((module, valid.into(), true));
    }

    assert_accepted(&scratch, &schemas, &documents);
    scratch.write("tsconfig.json", r#"{"files": ["wrong.ts"]}"#);
    scratch.write("wrong.ts", typescript).tsc("--noEmit").exits(0);
    scratch.write("wrong.py", python).tool("mypy --strict wrong.py").exits(0);
}

#[test]
#[ignore = "it needs Python and pydantic; CI runs it"]
fn pydantic_follows_a_recursive_alias_and_refuses_a_forbidden_member() {
    let schema = json!({
        "type": ["object", "array"],
        "items": {"$ref": "#"},
        "properties": {"id": {"type": "integer"}, "gone": false},
        "$defs": {"never": {"type": "string"}, "typedDict": {"type": "string"}}
    });
    let scratch = Scratch::new();
    scratch.write("s.json", schema.to_string()).run("types s.json --python py").exits(0);
    scratch.write(
        "use.py",
        "import pydantic, py.s, sys\n\
         adapter = pydantic.TypeAdapter(py.s.Root)\n\
         print(adapter.json_schema(), adapter.validate_json(sys.argv[1]))\n",
    );

    let validate = |document: &str| scratch.tool(&format!("python3 use.py '{document}'"));
    validate(r#"[[{"id": 1}]]"#).exits(0).says(&["[[{'id': 1}]]", "{'not': {}"]);
    validate(r#"[[{"id": []}]]"#).exits(1).says(&["valid integer"]);
    validate(r#"[[{"gone": 1}]]"#).exits(1).says(&["no value is allowed here"]);
}

#[test]
#[ignore = "it needs tsc, Python and mypy; CI runs it"]
fn a_tuple_in_a_union_can_hold_lists_of_that_union() {
    let list = json!({"type": "array", "items": {"$ref": "#"}});
    let schema = json!({"type": ["array", "string"], "prefixItems": [list], "items": list});
    let scratch = Scratch::new();
    scratch.write("s.json", schema.to_string());
    let document = ("s".to_owned(), (&json!([[[]], []])).into(), true);
    assert_accepted(&scratch, &[scratch.path("s.json")], &[document]);
}

#[test]
fn types_are_checked_removed_when_left_over_and_never_replace_a_users_file() {
    let scratch = Scratch::new();
    scratch.write("a.json", "true").write("b.json", "false").write("out/__init__.py", "mine = 1\n");
    let options = "--typescript out --javascript out --python out";
    scratch.run(&format!("types a.json b.json {options}")).exits(0);
    scratch.run(&format!("types a.json b.json {options} --check")).exits(0);
    scratch
        .run(&format!("types a.json {options} --check"))
        .exits(1)
        .says(&["b.ts", "b.d.mts", "b.py"]);
    scratch.run("types a.json --python out").exits(0).says(&["removed out/b.py"]).lacks("b.ts");
    assert_eq!(scratch.read("out/__init__.py"), "mine = 1\n");
    scratch
        .write("out/a.ts", "mine")
        .run("types a.json --typescript out")
        .exits(2)
        .says(&["CK-2007"]);
    scratch.run("types a.json").exits(2).says(&["--typescript"]);
}

#[test]
fn a_config_asks_for_languages_without_changing_the_suite() {
    let scratch = Scratch::with_sums();
    scratch.write("conformance/conformkit.toml", "name = 'sums'\n").run("generate").exits(0);
    scratch.run("pack --out before.zip").exits(0);
    scratch.write(
        "conformance/conformkit.toml",
        "name = 'sums'\n[generate]\npython = '../py'\ntypescript = '../ts'\n",
    );
    scratch.run("generate --check").exits(1).says(&["py/__init__.py", "ts/implementation.ts"]);
    scratch.run("generate").exits(0).says(&["removed conformance/generated/implementation.rs"]);
    scratch.run("generate --check").exits(0);
    scratch.run("pack --out after.zip").exits(0);
    let [before, after] =
        ["before.zip", "after.zip"].map(|name| std::fs::read(scratch.path(name)).unwrap());
    assert_eq!(before, after);

    scratch
        .edit("py/kinds.py", "a: int", "a: str")
        .run("generate --check")
        .exits(1)
        .says(&["kinds.py"]);
    scratch
        .run("generate --python elsewhere")
        .exits(0)
        .says(&["elsewhere/kinds.py"])
        .lacks("py/kinds.py");
    scratch.write("mine/conformkit.toml", "suite = '../conformance'\ngenerate.javascript = 'js'\n");
    scratch.run("generate mine").exits(0).says(&["mine/js/implementation.mjs", "3 cases"]);
    scratch
        .edit("mine/conformkit.toml", "javascript", "python")
        .run("generate mine --check")
        .exits(1)
        .says(&["implementation.mjs: the file is no longer"]);
    scratch.write("a.json", "true").run("types a.json --typescript ts").exits(2).says(&["CK-2007"]);
    scratch
        .write("mine/conformkit.toml", "[[tiers]]\nname = 'a'\ngenerate.python = 'py'\n")
        .run("generate mine")
        .exits(2)
        .says(&[":3: this key is not one of a table"]);
    for folder in ["/absolute", ".", ".."] {
        scratch.write(
            "mine/conformkit.toml",
            format!("suite = '../conformance'\ngenerate.python = '{folder}'\n"),
        );
        scratch.run("generate mine").exits(2).says(&["CK-2002", "mine/conformkit.toml"]);
    }
}

#[test]
#[ignore = "it needs tsc, Python and mypy; CI runs it"]
fn any_name_and_any_text_stay_what_they_are() {
    let text = "\"\"\" \\ */ \\N{x} \u{2028} \r @ts-ignore\n# mypy: no-such-option\n# type: nonsense\n\"\"\"\"";
    let names = [
        "class",
        "list",
        "str",
        "__proto__",
        "__x",
        "constructor",
        "toString",
        "a b",
        "é",
        "",
        "\"",
        "Any",
        "1",
    ];
    let member = json!({"type": "array", "items": {"enum": ["]", text]}, "description": text, "default": text});
    let object = |names: &[&str]| {
        let properties: serde_json::Map<_, _> =
            names.iter().map(|name| ((*name).to_owned(), member.clone())).collect();
        json!({"type": "object", "description": text, "properties": properties, "additionalProperties": {"type": "null"}})
    };
    let types = [
        "Any",
        "Literal",
        "TypedDict",
        "True",
        "Never",
        "Union",
        "NotRequired",
        "Array",
        "Object",
        "TypeAlias",
    ];
    let mut schema = object(&names);
    schema["$defs"] = types.map(|name| (name, object(&["plain"]))).into_iter().collect();
    schema["$defs"]["nothing"] = json!({"type": "null", "description": "\""});
    for other in ["import", "list", "default"] {
        schema["properties"][format!("to {other}")] = json!({"$ref": format!("{other}.json")});
    }
    let back = json!({"anyOf": [{"$ref": "s.json"}, {"type": "array", "items": {"$ref": "#"}}]});
    let scratch = Scratch::new();
    scratch.write("s.json", schema.to_string()).write("list.json", back.to_string());
    scratch
        .write("import.json", r#"{"$ref": "s.json"}"#)
        .write("default.json", r#"{"$ref": "s.json#/$defs/nothing"}"#);
    let documents =
        [json!({}), json!({"": ["]"], "constructor": [text], "other": null, "to default": null})];
    assert_accepted(
        &scratch,
        &["s", "list", "import", "default"].map(|name| scratch.path(&format!("{name}.json"))),
        &documents.map(|name| ("s".to_owned(), (&name).into(), true)),
    );
    scratch
        .write("read.py", "import py.s, sys\nsys.stdout.buffer.write(py.s.Array.__doc__.encode())");
    scratch
        .tool("python3 read.py")
        .says(&["\"\"\" \\ */ \\N{x} \\u{2028}", "# type: nonsense\n    \"\"\"\""]);
}

#[test]
#[ignore = "it needs Python and mypy; CI runs it"]
fn mypy_accepts_literals_of_overlapping_options() {
    let object = |names: &[&str]| {
        let properties: serde_json::Map<_, _> =
            names.iter().map(|name| ((*name).to_owned(), json!({"type": "string"}))).collect();
        json!({"type": "object", "required": names, "properties": properties, "additionalProperties": false})
    };
    let list = |item: &str| json!({"type": "array", "items": {"$ref": format!("#/$defs/{item}")}});
    let scratch = Scratch::new();
    let schema = json!({
        "anyOf": [{"$ref": "#/$defs/smalls"}, {"$ref": "#/$defs/larges"}],
        "$defs": {"small": object(&["a"]), "large": object(&["a", "b"]), "smalls": list("small"), "larges": list("large")},
    });
    scratch.write("s.json", schema.to_string()).run("types s.json --python py").exits(0);
    scratch.write(
        "use.py",
        "from py.s import Root\nsmall: Root = [{'a': ''}]\nlarge: Root = [{'a': '', 'b': ''}]\n",
    );
    scratch.tool("mypy --strict use.py").exits(0);
    scratch.edit("use.py", "'b': ''", "'b': 1").tool("mypy --strict use.py").exits(1);
}
