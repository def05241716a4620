use jsonpath_example::{SerdeJsonPath, fixtures};

conformkit::tests!(SerdeJsonPath, fixtures);

#[test]
fn a_loaded_case_is_something_to_match_on() {
    use fixtures::cts::TestCase;

    let file = fixtures::load::tests::basic().unwrap();
    let TestCase::Result(first) = &file.tests[0] else { panic!("{:?}", file.tests[0]) };
    assert_eq!(first.selector, "$");
    assert!(file.tests.iter().any(|case| matches!(case, TestCase::Results(_))));
    assert!(file.tests.iter().any(|case| matches!(case, TestCase::InvalidSelector(_))));
}
