//! Tests that an unused value gives one error, and that the advice in that error works.

use super::{ONE_CASE, TestSuite, json_table};
use crate::config::CONFIG_FILE;

#[test]
fn each_cause_is_one_error_whose_advice_works() {
    let mut config = json_table("cases = \"$.tests[*]\"\nfails = \"@.bad == true\"");
    let case = |number| {
        let is_bad = number == 7;
        format!(r#"{{"in": {number}, "out": 1, "bad": {is_bad}, "hint": "h", "at": [{{"x": 1}}]}}"#)
    };
    let cases: Vec<String> = (0..20).map(case).collect();
    let file = format!("{{\"level\": 1, \"tests\": [\n{}]}}", cases.join(",\n"));
    let suite = TestSuite::new(&config, &[("a.json", &file), ("b.json", &file), ("c.json", &file)]);

    suite.assert_reports(
        "a.json:2: the config does not account for /hint, which is \"h\"\n  this occurs 60 times in 3 files",
    );
    assert_eq!(suite.codes().len(), 4);
    assert!(suite.messages().len() < 2500, "{}", suite.messages());

    while let Some((_, advice)) = suite.messages().split_once(" needs: ") {
        let setting = advice.lines().next().unwrap();
        assert!(!config.contains(setting), "{setting} does not help");
        let (key, _) = setting.split_once(' ').unwrap();
        let other_lines: Vec<&str> = config.lines().filter(|line| !line.starts_with(key)).collect();
        config = format!("{}\n{setting}\n", other_lines.join("\n"));
        suite.write(CONFIG_FILE, &config);
    }
    suite.assert_sound_with_cases(60);
    assert!(config.contains(r#"{ at = "/out", when = "@.bad == true" }"#));
}

#[test]
fn the_last_error_has_the_line_for_all() {
    let case = r#"{"in": 1, "out": 1, "p": 1, "q": 1}"#;
    let suite = TestSuite::new(&json_table(""), &[("a.json", case)]);
    let line = r#"unchecked = ["/p", "/q"]"#;
    suite.assert_reports("to ignore all 2");
    suite.assert_reports(line);

    suite.configure(line);
    suite.assert_sound_with_cases(1);
}

#[test]
fn no_advice_sets_aside_the_cases_of_another_file() {
    let group = format!(r#"{{"tests": {ONE_CASE}}}"#);
    let suite = TestSuite::new(&json_table("cases = \"$.*.tests[*]\""), &[]);
    suite.write("a.json", &format!(r#"{{"basic": {group}, "extra": {{"todo": "later"}}}}"#));
    suite.write("b.json", &format!(r#"{{"extra": {group}}}"#));
    let line = r#"aside = ["$[*].todo"]"#;
    suite.assert_reports(line);

    suite.configure(line);
    suite.assert_sound_with_cases(2);
}

#[test]
fn groups_with_the_same_misspelling_share_one_error() {
    let misspelt: String =
        (0..100).map(|number| format!(r#", "g{number}": {{"name": "g", "tets": [1]}}"#)).collect();
    let file = format!(r#"{{"sound": {{"tests": {ONE_CASE}}}{misspelt}}}"#);
    let suite = TestSuite::new(&json_table("cases = \"$.*.tests[*]\""), &[("a.json", &file)]);

    assert_eq!(suite.codes().len(), 1);
    suite.assert_reports("100 times");
    suite.assert_reports("is `tests` meant?");
}

#[test]
fn advice_is_for_the_table_that_a_value_stands_by() {
    let table = |list: &str| json_table(&format!("cases = \"$.{list}[*].tests[*]\""));
    let tests = r#""tests": [{"in": 1, "out": 1}]"#;
    let file = format!(r#"{{"one": [{{{tests}}}], "two": [{{"in": 2, {tests}}}]}}"#);
    let suite = TestSuite::new(&(table("one") + &table("two")), &[("a.json", &file)]);

    suite.assert_reports("`inherit` listed \"in\"");
    suite.assert_reports("conformkit.toml:7 needs");
}

#[test]
fn envelopes_take_what_they_set_aside_from_shared() {
    let envelope = r#"{"schema": "sum.schema.json", "version": "1", "author": "a",
                       "cases": [{"name": "x", "terms": [1], "expect": 1}]}"#;
    let suite = TestSuite::new("", &[("a.json", envelope)]);
    suite.assert_reports("under `[shared]`: aside = [\"$.author\"]");

    suite.configure("[shared]\naside = [\"$.author\"]");
    suite.assert_sound_with_cases(1);
}
