//! `ask`, and appending its answer.

use crate::support::{Scratch, adapter};

const INPUT: &str = r#"--input '{"a": 2, "b": 3}'"#;

#[test]
fn the_answer_is_text_or_json_with_a_schema() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.run(&format!("ask {} --kind sum {INPUT}", adapter(""))).exits(0).stdout,
        "5\n"
    );
    let json =
        scratch.run(&format!("ask {} --kind sum {INPUT} --json", adapter(""))).exits(0).stdout;
    let schema = serde_json::from_str(&scratch.run("schema answer").exits(0).stdout).unwrap();
    let answer: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(jsonschema::is_valid(&schema, &answer) && answer["output"] == 5);
    scratch
        .run(&format!("ask {} --kind sum {INPUT}", adapter("always complain crash")))
        .exits(1)
        .says(&["the last words"]);
}

#[test]
fn appending_leaves_every_other_byte_alone() {
    let layouts = [
        (
            "a.json",
            "\u{feff}{\"cases\":   [\r\n\t{\r\n\t\t\"name\": \"é\", \"a\": 1.0, \"expect\": 1\r\n\t}",
            ",\r\n\t{\r\n\t\t\"name\": \"new\",\r\n\t\t\"a\": 2,\r\n\t\t\"b\": 3,\r\n\t\t\"expect\": 5\r\n\t}",
            "\r\n], \"schema\": \"sum\", \"version\": \"1\"}",
        ),
        (
            "a.json",
            r#"{"schema":"sum","version":"1","cases":[{"name":"x","a":1,"expect":1}"#,
            ",\n{\"name\":\"new\",\"a\":2,\"b\":3,\"expect\":5}",
            "]}",
        ),
        (
            "a.yaml",
            "cases:\n  - name: x # why\n    a: 1\n    expect: 1\n",
            "  - name: \"new\"\n    a: 2\n    b: 3\n    expect: 5\n",
            "# the end\nschema: sum\nversion: one\n",
        ),
    ];
    for (name, before, added, after) in layouts {
        let scratch = Scratch::new();
        let file = format!("conformance/{name}");
        scratch.write(&file, format!("{before}{after}")).run("generate").exits(0);
        scratch.run(&format!("ask {} {INPUT} --append {file} --name new", adapter(""))).exits(0);
        assert_eq!(scratch.read(&file), format!("{before}{added}{after}"));
        scratch.run(&format!("run {} --grep new", adapter(""))).exits(0);
    }
}

#[test]
fn a_rejection_is_appended_as_the_config_spells_it() {
    let scratch = Scratch::new();
    scratch.write("conformance/a.json", "[{\"a\": 1, \"out\": 1}]");
    scratch.write("conformance/conformkit.toml", "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ncases = \"$[*]\"\ninput = [\"/a\", \"/b\"]\nfails = \"@.ok == false\"\ncheck = [{ want = \"/out\" }]");
    scratch
        .run(&format!(
            "ask {} {INPUT} --append conformance/a.json --name no",
            adapter(r#"answer '"error": {}'"#)
        ))
        .exits(0);
    assert_eq!(
        scratch.json("conformance/a.json")[1],
        serde_json::json!({"name": "no", "a": 2, "b": 3, "ok": false})
    );
}

#[test]
fn a_case_that_would_break_the_file_is_not_appended() {
    let scratch = Scratch::with_sums();
    let before = scratch.read("conformance/large.json");
    let append = |arguments: &str, rest: &str| {
        scratch.run(&format!("ask {} --append conformance/large.json {rest}", adapter(arguments)))
    };
    append("", &format!("{INPUT} --name hundred")).exits(2).says(&["that name already"]);
    append("", r#"--input '{"a": 1}' --name new"#)
        .exits(3)
        .says(&["nothing was appended", "CK-3011"]);
    append(r#"answer '"unsupported": "no"'"#, &format!("{INPUT} --name new")).exits(1);
    assert_eq!(scratch.read("conformance/large.json"), before);
}
