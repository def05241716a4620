//! Updating a baseline that people have written in.

use conformkit::ErrorCode;
use conformkit::internal::{Baseline, Mode};
use serde_json::json;

use crate::support::{Scratch, adapter};

const TABLE: &str = r#"[[fixtures]]
kind = "sum"
files = ["?"]
cases = "$[*]"
input = ["/a"]
record = true
check = [{ want = "/sum" }]
"#;

#[test]
fn an_update_keeps_reasons_and_comments() {
    let before = r#"version = 2

# About the whole file.

# About fixed things.
[[known]]
reason = "fixed since"
cases = ["a::fixed"]

# About rounding.
[[known]]
reason = "rounding" # upstream knows
cases = [
  # the halves
  "a::half", # first seen in 1.2
  "a::mended", # goes with its case
  "b::unselected", # stays
]

[recorded]
# pinned on purpose
"a::pin" = '{"output":1}' # and why
"#;
    let scratch = Scratch::new();
    scratch.write("b.toml", before);
    let case = |name: &str, sum: u8| json!({"name": name, "a": 1, "sum": sum});
    let pin = json!({"name": "pin", "a": 2});
    let cases = json!([case("fixed", 1), case("mended", 1), case("half", 0), case("new", 0), pin]);
    scratch.write("conformance/conformkit.toml", TABLE).write("conformance/a", cases.to_string());
    scratch.write("conformance/b", json!([case("unselected", 1)]).to_string());
    scratch
        .run(&format!("run {} --file a --baseline b.toml --update-baseline", adapter("")))
        .exits(0);
    let after = r#"version = 2

# About the whole file.

# About rounding.
[[known]]
reason = "rounding" # upstream knows
cases = [
  # the halves
  "a::half", # first seen in 1.2
  "b::unselected", # stays
]

[[known]]
reason = "not yet explained: wrong answer"
cases = [
  "a::new",
]

[recorded]
# pinned on purpose
"a::pin" = '{"output":2}' # and why
"#;
    assert_eq!(scratch.read("b.toml"), after);
}

#[test]
fn any_id_survives_being_written() {
    let scratch = Scratch::new();
    let ids = ["a\"b'", "line\nbreak", "\u{0}\u{7f}\u{2028}", "back\\slash # no comment", "'''"];
    let cases = ids.map(|id| {
        [json!({"name": id, "a": 1, "sum": 0}), json!({"name": format!("{id}2"), "a": 1})]
    });
    scratch.write("conformance/conformkit.toml", TABLE);
    scratch.write("conformance/a", json!(cases.as_flattened()).to_string());
    for options in ["--update-baseline", ""] {
        let ran = scratch.run(&format!("run {} --baseline b.toml {options}", adapter("")));
        ran.exits(0).says(&["5 xfailed, 5 recorded"]);
    }
}

#[test]
fn a_malformed_baseline_is_refused() {
    let group = |reason: &str| format!("[[known]]\nreason = \"{reason}\"\ncases = [\"a\"]\n");
    for text in [
        group(" "),
        group("x") + &group("y"),
        "version = 4".to_owned(),
        "[[knwon]]".to_owned(),
        "[recorded]\na = \"{\"".to_owned(),
    ] {
        let problem = Baseline::parse(text, "b.toml".as_ref(), Mode::Check).unwrap_err();
        assert_eq!(problem.code, ErrorCode::UnusableBaseline);
    }
}
