//! Files that other tools read in a certain way: XML, CSV and YAML, and what editors leave behind.

use serde_json::{Value, json};

use crate::support::{Scratch, adapter};

const CONFIG: &str = "conformance/conformkit.toml";

fn suite(file: &str, text: &str, keys: &str) -> Scratch {
    let scratch = Scratch::new();
    let extension = file.rsplit('.').next().unwrap();
    scratch
        .write(CONFIG, format!("[[fixtures]]\nkind = 'k'\nfiles = ['**/*.{extension}']\n{keys}"));
    scratch.write(&format!("conformance/{file}"), text);
    scratch
}

fn cases(scratch: &Scratch) -> Vec<Value> {
    serde_json::from_str(&scratch.run("list --json --requests").exits(0).stdout).unwrap()
}

const XML_KEYS: &str = r#"cases = '$.group[*].test[*]'
derive = { text = '{/in/0/#text}' }
input = ['/text']
fails = '@.error'
check = [{ want = '/out' }]
"#;

const XML: &str = r#"<?xml version="1.0"?>
<tests xmlns="urn:x" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:x x.xsd">
  <group name="none yet"><!-- <test/> --></group>
  <group name="some">
    <test name="one"><in> a </in><out>1</out></test>
    <description>A remark.</description>
    <test>
      <name>two</name>
      <in/><out>1</out><out type="t"/>
    </test>
    <test name="bad"><in>b</in><error/></test>
  </group>
</tests>"#;

#[test]
fn the_cases_of_xml_have_one_shape_and_their_lines() {
    let told = |case: &Value| json!([case["id"], case["line"], case["requests"], case["wants"]]);
    let expected = [
        json!(["a.xml::one", 5, [{"text": " a "}], [[{"#text": "1"}]]]),
        json!(["a.xml::two", 7, [{"text": ""}], [[{"#text": "1"}, {"type": "t", "#text": ""}]]]),
        json!(["a.xml::bad", 11, [{"text": "b"}], []]),
    ];
    for text in [XML.to_owned(), format!("\u{feff}{}", XML.replace('\n', "\r\n"))] {
        let found: Vec<Value> = cases(&suite("a.xml", &text, XML_KEYS)).iter().map(told).collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn nothing_in_xml_is_passed_over() {
    for (from, to, message) in [
        ("<error/>", "<eror/>", ":11: case \"bad\": the config does not account for /eror"),
        (
            "<error/>",
            "<error>E1</error>",
            ":11: case \"bad\": the config does not account for /error",
        ),
        (
            "<in>b</in>",
            "<in>b</in><in>c</in>",
            ":11: case \"bad\": the config does not account for /in",
        ),
        (
            "<in/>",
            "<in fails='1'/>",
            ":9: case \"two\": the config does not account for /in/*/fails",
        ),
        (
            "<in/><out>1</out>",
            "<out>1</out><in/>",
            ":7: case \"two\": the config does not account for /#order",
        ),
        ("<!-- <test/> -->", "<tset/>", ":3: /group/0/tset is in no case"),
        ("</description>", "</description>\n stray", ":7: /group/1/#text/2 is in no case"),
        ("</description>", "</descriptoin>", ":6: this is not XML"),
        ("A remark.", "a & b", "a plain `&` is written"),
    ] {
        let scratch = suite("a.xml", &XML.replace(from, to), XML_KEYS);
        scratch.run("check").exits(3).says(&[message]);
    }
}

/// Whether the one case of a suite holds for `output`.
fn holds(scratch: &Scratch, output: &str) -> bool {
    let ran = scratch.run(&format!("run {}", adapter(&format!("answer '\"output\": {output}'"))));
    assert!(matches!(ran.status, Some(0 | 1)), "{}", ran.all());
    ran.status == Some(0)
}

fn with_words(words: &str, check: &str) -> Scratch {
    let keys = format!("input = ['/in']\ndefaults = {{ w = [] }}\ncheck = [{{ {check} }}]");
    suite("a.xml", &format!("<test in='x'>{words}</test>"), &keys)
}

#[test]
fn a_check_of_each_item_fails_an_answer_with_more_items() {
    let check = "want = '/w/*/#text', got = '/*'";
    let two = with_words("<w>a</w><w>b</w>", check);
    assert!(holds(&two, r#"["a", "b"]"#));
    assert!(!holds(&two, r#"["a", "b", "c"]"#));
    assert_eq!(cases(&two)[0]["wants"], json!(["a", "b"]));

    let keys = "cases = '$[*]'\ninput = ['/in']\ncheck = [{ want = '/w/*/n', got = '/*' }]";
    let none = suite("a.json", r#"[{"in": 1, "w": [{"n": 1}]}, {"in": 2, "w": []}]"#, keys);
    none.run(&format!("run {}", adapter(r#"answer '"output": [1]'"#))).exits(1).says(&["1 passed"]);
}

#[test]
fn the_texts_of_elements_can_be_alternatives() {
    let scratch = with_words("<w>a</w><w>b</w>", "want = '/w', by = ['/#text'], any_of = true");
    assert!(holds(&scratch, r#""b""#));
    assert!(!holds(&scratch, r#""c""#));
}

#[test]
fn the_blank_text_of_an_error_with_a_code_needs_no_use() {
    let text = XML.replace("<error/>", "<error xmlns:p='u' code='E1'/>");
    let check = "}, { want = '/error/0/code', from = 'error', got = '/code' }]";
    let scratch = suite("a.xml", &text, &XML_KEYS.replace("}]", check));
    assert_eq!(cases(&scratch)[2]["wants"], json!(["E1"]));
}

#[test]
fn a_case_that_others_inherit_is_given_to_them_whole() {
    let keys =
        "cases = '$[*].*[*]'\ninherit = ['before']\ninput = ['/in', '/before']\naccepts = '@'";
    let scratch = suite("a.json", r#"[{"before": [{"in": 1}], "tests": [{"in": 2}]}]"#, keys);
    assert_eq!(cases(&scratch)[1]["requests"], json!([{"in": 2, "before": [{"in": 1}]}]));
}

#[test]
fn embedded_xml_is_sent_as_it_is_written() {
    let text = XML.replace("<in>b</in>", "<in><p>x <b/>\n</p></in>");
    let scratch = suite("a.xml", &text, &format!("markup = ['in']\n{XML_KEYS}"));
    assert_eq!(cases(&scratch)[2]["requests"][0]["text"], "<p>x <b/>\n</p>");
    scratch.edit(CONFIG, "['in']", "['in', 'inn']");
    scratch.run("check").says(&["no file has the element inn, which `markup` names"]);
}

#[test]
fn xml_reads_no_other_file() {
    let text = XML.replace("<tests ", "<!DOCTYPE tests [<!ENTITY e SYSTEM 'other.txt'>]><tests ");
    let scratch = suite("a.xml", &text.replace(" a ", "&e;"), XML_KEYS);
    scratch.write("conformance/other.txt", "private").write("other.txt", "private");
    scratch
        .run("list --json --requests")
        .exits(3)
        .says(&["a.xml:5: &e; is not defined"])
        .lacks("private");
}

#[test]
fn init_does_not_send_an_element_whose_attributes_may_be_the_answer() {
    let scratch = Scratch::new();
    let tests = "<test><input>1</input><expected>2</expected></test>".repeat(2);
    scratch.write("plain/a.xml", format!("<tests>{tests}</tests>"));
    scratch.run("init plain").exits(0).says(&["Found 2 cases"]).lacks("UNDECIDED");
    let tests = tests.replacen("<input>", "<input invalid='true'>", 1);
    scratch.write("marked/a.xml", format!("<tests>{tests}</tests>"));
    scratch.run("init marked").exits(0).says(&["Unsure of `input`"]);
}

const CSV_KEYS: &str = "input = ['/text']\ncheck = [{ want = '/want' }]";

#[test]
fn an_adapter_that_drops_the_cr_in_a_cell_fails() {
    let scratch = suite("a.csv", "name,text,want\r\ncrlf,\"x\r\ny\",\"x\r\ny\"\r\n", CSV_KEYS);
    assert_eq!(cases(&scratch)[0]["requests"][0]["text"], "x\r\ny");
    scratch.run(&format!("run {}", adapter(r#"answer '"output": "x\ny"'"#))).exits(1);
    scratch.run(&format!("run {}", adapter(r#"answer '"output": "x\r\ny"'"#))).exits(0);
}

#[test]
fn a_spreadsheet_gives_the_clean_result_or_its_cause() {
    let clean = cases(&suite("a.csv", "name,text,want\na,1,2\n", CSV_KEYS));
    assert_eq!(cases(&suite("a.csv", "name,text,want,\na,1,2,\n", CSV_KEYS)), clean);
    let titled = suite("a.csv", "My cases,,\nname,text,want\na,1,2\n", CSV_KEYS);
    titled.run("list").exits(3).says(&["a.csv:1:", "My cases", "title row"]);

    let semicolons = suite("a.csv", "name;input;expected\na;1;2\n", CSV_KEYS);
    semicolons.run("list").exits(3).says(&["a.csv:1:", "delimiter = \";\""]);
    semicolons.remove(CONFIG).run("init conformance").exits(0).says(&["Found 1 case"]);
}

#[test]
fn a_long_hexadecimal_integer_is_a_number() {
    let yaml =
        |digits: &str| suite("a.yaml", &format!("want: 1\ntext: [0x{digits}, 0xg, 0x]"), CSV_KEYS);
    let listed = yaml(&format!("1{}", "0".repeat(32))).run("list --json --requests").exits(0);
    listed.says(&[r#"[340282366920938463463374607431768211456,"0xg","0x"]"#]);
    yaml(&"f".repeat(10_001)).run("list").exits(3).says(&["CK-3004", "a.yaml:2:", "10000"]);
}

#[test]
fn the_stale_copies_of_tools_are_no_cases() {
    let case = r#"{"name": "one", "text": 1, "want": 1}"#;
    let scratch = suite("cases/a.json", case, CSV_KEYS);
    scratch.write("conformance/cases/.ipynb_checkpoints/a-checkpoint.json", case);
    scratch.write("conformance/.hg/origbackups/a.json", case);
    assert_eq!(cases(&scratch).len(), 1);
    scratch.write("conformance/.hidden/a.json", case);
    assert_eq!(cases(&scratch).len(), 2);
}
