//! Tests of which files a scan reads, and of how it notices one that is lost.

use super::{ONE_CASE, TABLE, TestSuite, json_table};
use crate::ErrorCode;
use crate::scan::manifest::MANIFEST_FILE;

const ENVELOPE: &str = r#"{"schema": "sum.schema.json", "version": "1", "cases": [{"name": "x", "a": 1, "expect": 1}]}"#;

#[cfg(unix)]
#[test]
fn a_link_to_a_missing_folder_loses_no_case() {
    let files = [("tests/a.json", ONE_CASE), ("tests/node_modules/keep", "")];
    let suite = TestSuite::new(&format!("{TABLE}files = [\"tests/**/*.json\"]"), &files);
    let link = |path: &str| std::os::unix::fs::symlink("../nowhere", suite.path(path)).unwrap();
    link("tests/node_modules/tool");
    suite.assert_sound_with_cases(1);

    link("tests/upstream");
    link("tests/upstream2");
    suite.assert_reports("upstream: this link leads nowhere");
    suite.assert_reports("upstream2: this link leads nowhere");
    assert_eq!(suite.problems().exit_status(), 3);
    // The suite is broken, and yet its other files can be read.
    assert_eq!(suite.ids(), ["tests/a.json::x"]);

    suite.configure("exclude = [\"tests/upstream*\"]");
    suite.assert_sound_with_cases(1);

    link("vendor");
    suite.configure(&format!("{TABLE}files = [\"vendor/v1/*.json\"]\nif_present = true"));
    suite.assert_reports("vendor: this link leads nowhere");
}

#[test]
fn a_config_in_the_wrong_place_is_named_as_the_cause() {
    for (path, advice) in [
        ("conformkit.toml.txt", "rename it to conformkit.toml"),
        ("inner/conformkit.toml", "its folder inner has one"),
    ] {
        let suite = TestSuite::new("", &[(path, TABLE), ("a.json", "[]")]);
        suite.assert_reports(advice);
        assert_eq!(suite.problems().exit_status(), 2);
    }
}

#[test]
fn a_misnamed_file_is_an_error_only_if_it_has_cases() {
    for (path, text, codes) in [
        ("b.jsno", ONE_CASE, &[ErrorCode::MistypedFixture][..]),
        ("b.yaml", ONE_CASE, &[ErrorCode::MistypedFixture]),
        ("b.yaml", "other: data", &[]),
        // This one is taken for the source of `a.json`.
        ("a.yaml", ONE_CASE, &[]),
    ] {
        let suite = TestSuite::new(&json_table(""), &[("a.json", ONE_CASE), (path, text)]);
        assert_eq!(suite.codes(), codes, "{path}: {text}");
    }
}

#[test]
fn other_data_among_envelopes_is_passed_over_and_a_misspelt_envelope_is_not() {
    let files = [
        ("a.json", ENVELOPE),
        ("notes.json", r#"{"author": "a"}"#),
        (".editor/settings.json", "// not JSON"),
    ];
    let suite = TestSuite::new("", &files);
    suite.assert_sound_with_cases(1);
    assert_eq!(&*suite.cases()[0].origin.kind_name, "sum");

    suite.write("b.json", &ENVELOPE.replace("cases", "caess"));
    assert_eq!(suite.codes(), [ErrorCode::MistypedFixture]);
}

#[test]
fn the_manifest_shows_each_change_to_the_set_of_cases() {
    let suite = TestSuite::new(&json_table(""), &[("a.json", ONE_CASE), ("b.json", ONE_CASE)]);
    suite.write(MANIFEST_FILE, &suite.findings().unwrap().inventory.to_manifest());
    suite.assert_sound_with_cases(2);

    suite.write("a.json", r#"[{"in": 1, "out": 1}, {"in": 2, "out": 2}]"#);
    std::fs::rename(suite.path("b.json"), suite.path("c.json")).unwrap();

    let codes = [ErrorCode::CaseCountChanged, ErrorCode::MissingFile, ErrorCode::UnexpectedFile];
    assert_eq!(suite.codes(), codes);
}

#[test]
fn the_digest_follows_the_cases_and_not_the_comments_in_the_config() {
    let suite = TestSuite::new(&json_table(""), &[("a.json", ONE_CASE)]);
    let digest = || suite.open().unwrap().digest(&suite.findings().unwrap()).unwrap();
    let before = digest();

    suite.configure("# A remark.");
    assert_eq!(digest(), before);

    suite.write("a.json", &ONE_CASE.replace('2', "3"));
    assert_ne!(digest(), before);
}
