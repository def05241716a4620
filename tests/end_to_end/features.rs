//! A report says which optional checks were made, and every use of it heeds that.

use crate::support::{Scratch, adapter};

/// An adapter of this version, which declares these features.
fn declaring(version: u32, features: &str) -> String {
    let hello = format!(
        r#"{{"hello": {{"name": "lib", "version": "{version}", "features": [{features}]}}}}"#
    );
    adapter(&format!(r#"print '{hello}' answer '"output": {{"sum": 1, "at": 2}}'"#))
}

/// With the reports `with.json` and `without.json`, of two versions of one implementation.
fn with_two_reports() -> Scratch {
    let scratch = Scratch::new();
    let config = "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\n\
                  check = [{ want = '/sum', got = '/sum' }, { want = '/at', got = '/at', requires = 'places' }]";
    let cases = r#"[{"a": 1, "sum": 1, "at": 2}, {"a": 2, "sum": 1, "at": 2}, {"a": 3, "sum": 1}]"#;
    scratch.write("conformance/conformkit.toml", config).write("conformance/a.json", cases);
    scratch.run(&format!("run {} --full-report=with.json", declaring(1, r#""places""#))).exits(0);
    scratch.run(&format!("run {} --full-report=without.json", declaring(2, ""))).exits(0);
    scratch
}

#[test]
fn every_view_shows_what_was_left_out() {
    let scratch = with_two_reports();
    scratch
        .run("report without.json --markdown r.md --junit r.xml --badge r.svg --html r.html")
        .exits(0)
        .says(&["left out: places (2 cases)"]);
    for view in ["r.md", "r.xml"] {
        assert!(scratch.read(view).contains("left out: places (2 cases)"), "{view}");
    }
    assert!(scratch.read("r.svg").contains("(100.0%) without places"));
    assert!(scratch.read("r.html").contains("\"places\": 2"));
    scratch.run("report with.json --badge r.svg").exits(0).says(&["Features declared: places"]);
    assert!(!scratch.read("r.svg").contains("without"));
}

#[test]
fn a_dropped_feature_is_a_step_back_and_reproduces_nothing() {
    let scratch = with_two_reports();
    scratch
        .run("report with.json without.json --compare")
        .exits(1)
        .says(&["no longer checked: places"]);
    scratch.run("report without.json with.json --compare").exits(0);
    let verify = |implementation: String| {
        scratch.run(&format!("verify with.json conformance {implementation}"))
    };
    verify(declaring(1, ""))
        .exits(1)
        .says(&["the report has places, and the implementation declares none"]);
    verify(declaring(1, r#""places""#)).exits(0).lacks("calls itself");
    verify(declaring(3, r#""places""#))
        .exits(0)
        .says(&["is of lib 1, and what was run calls itself lib 3"]);

    scratch.run("verify without.json conformance").exits(0);
    let mut report = scratch.json("without.json");
    report.as_object_mut().unwrap().remove("leftOut");
    scratch.write("without.json", report.to_string());
    scratch.run("verify without.json conformance").exits(1).says(&["leftOut/places is missing"]);
}

#[test]
fn an_appended_case_has_only_the_checks_that_bind() {
    let scratch = with_two_reports();
    let append = |name: &str, features: &str| {
        let options = format!(r#"--append conformance/a.json --name {name} --input '{{"a": 9}}'"#);
        scratch.run(&format!("ask {} {options}", declaring(1, features))).exits(0);
    };
    append("without", "");
    append("with", r#""places""#);
    let cases = scratch.json("conformance/a.json");
    assert!(cases[3].get("at").is_none() && cases[4]["at"] == 2, "{cases}");
}

#[test]
fn shards_add_up_only_with_the_same_features() {
    let scratch = with_two_reports();
    let shard = |index: u32, features: &str| {
        scratch
            .run(&format!(
                "run {} --shard {index}/2 --full-report={index}.json",
                declaring(2, features)
            ))
            .exits(0);
    };
    shard(1, "");
    shard(2, "");
    scratch.run("report 1.json 2.json --json whole.json").exits(0);
    assert_eq!(scratch.read("whole.json"), scratch.read("without.json"));
    shard(2, r#""places""#);
    scratch.run("report 1.json 2.json").exits(2).says(&["other features"]);
}
