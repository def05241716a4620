//! Tests of which cases a selection takes, and of what it says when it takes none.

use serde_json::json;

use super::Criterion::{Containing, Id, Level, Path, Tag, Tier, WithoutTag};
use super::*;
use crate::program::test_suite::{CHECK, TestSuite};

fn case(name: &str, tier: &str, tags: &[&str]) -> serde_json::Value {
    json!({"name": name, "tier": tier, "tags": tags, "in": 1, "out": 1})
}

/// Four cases in two tiers. The name of one folder is the start of the other's.
fn four_cases() -> TestSuite {
    let core = json!([case("one", "level-1", &["quick"]), case("two", "level-1", &["heavy"])]);
    let extra = json!([case("three", "extra", &["quick", "unicode"]), case("four", "extra", &[])]);
    let config = format!("{CHECK}\ntags = ['/tags']\ntier = '{{/tier}}'");
    TestSuite::new(&config, &[("core/a.json", core), ("core2/b.json", extra)])
}

/// The names of the selected cases, or else the messages of the problems.
fn select(test_suite: &TestSuite, selection: &Selection) -> Vec<String> {
    let mut names = Vec::new();
    let take = |cases: Vec<Case>| {
        names.extend(cases.iter().map(|case| case.name().to_owned()));
        ControlFlow::Continue(())
    };
    let problems = selection.scan(&test_suite.suite, |_| {}, take).unwrap().problems();

    if problems.is_empty() {
        return names;
    }
    problems.into_iter().map(|problem| problem.message).collect()
}

fn select_by(criteria: &[Criterion]) -> Vec<String> {
    select(&four_cases(), &Selection::new(criteria.to_vec(), None))
}

fn shard(text: &str, criteria: &[Criterion]) -> Selection {
    Selection::new(criteria.to_vec(), Some(text.parse().unwrap()))
}

#[test]
fn criteria_of_one_variant_are_alternatives_and_different_ones_must_all_hold() {
    let quick = Tag("quick".into());

    assert_eq!(select_by(&[quick.clone(), Tag("heavy".into())]), ["one", "two", "three"]);
    assert_eq!(select_by(&[quick, Containing("b.json".into())]), ["three"]);
}

#[test]
fn any_excluded_tag_leaves_a_case_out() {
    let criteria = [WithoutTag("heavy".into()), WithoutTag("unicode".into())];

    assert_eq!(select_by(&criteria), ["one", "four"]);
}

#[test]
fn a_path_names_whole_folders_and_the_empty_path_names_all() {
    assert_eq!(select_by(&[Path("core".into())]), ["one", "two"]);
    assert_eq!(select_by(&[Path("core2/b.json".into())]), ["three", "four"]);
    assert!(Selection::new(vec![Path("core".into()), Path(String::new())], None).is_everything());
}

#[test]
fn a_level_is_a_tier_with_or_without_its_prefix() {
    assert_eq!(select_by(&[Level("1".into())]), ["one", "two"]);
    assert_eq!(select_by(&[Level("extra".into())]), ["three", "four"]);
    assert_eq!(select_by(&[Tier("level-1".into())]), ["one", "two"]);
}

#[test]
fn shards_divide_the_cases_that_meet_the_criteria() {
    let suite = four_cases();
    let not_heavy = [WithoutTag("heavy".into())];

    assert_eq!(select(&suite, &shard("1/2", &not_heavy)), ["one", "four"]);
    assert_eq!(select(&suite, &shard("2/2", &not_heavy)), ["three"]);
    assert_eq!(select(&suite, &shard("4/4", &not_heavy)), ["shard 4 gets none of the 3 cases"]);
}

#[test]
fn last_failures_do_not_move_between_shards() {
    let failed = BTreeSet::from(["core/a.json::two".into(), "core2/b.json::three".into()]);

    assert_eq!(select(&four_cases(), &shard("1/2", &[]).only_failed(failed)), ["three"]);
}

#[test]
fn a_shard_is_written_as_a_fraction_from_one() {
    assert_eq!("2/3".parse(), Ok(Shard { index: 2, count: 3 }));
    for text in ["0/3", "4/3", "1/0", "1", "a/b"] {
        assert!(text.parse::<Shard>().is_err(), "{text}");
    }
}

#[test]
fn a_criterion_that_matches_nothing_is_a_mistake_even_beside_one_that_matches() {
    assert_eq!(
        select_by(&[Tag("quick".into()), Tag("unicod".into())]),
        [r#"no case has tag "unicod"; did you mean "unicode"?"#]
    );
    assert_eq!(
        select_by(&[Id("two".into())]),
        [r#"no case has id "two"; did you mean "core/a.json::two"?"#]
    );
}

#[test]
fn criteria_that_exclude_each_other_are_a_mistake() {
    assert_eq!(
        select_by(&[Tag("heavy".into()), Tier("extra".into())]),
        [r#"no case has tag "heavy", tier "extra""#]
    );
}

#[test]
fn only_a_selection_by_id_leaves_files_unread_and_only_large_ones() {
    let file = |input: String| json!([{"name": "a", "in": input, "out": 1}]);
    let files = [
        ("large.json", file("x".repeat(QUICK_TO_READ_BYTES as usize))),
        ("small.json", file(String::new())),
    ];
    let test_suite = TestSuite::new(CHECK, &files);
    let files_read = |criteria: &[Criterion], may_leave_files_unread| {
        let selection = Selection::new(criteria.to_vec(), None);
        Selection { may_leave_files_unread, ..selection }.files_to_read(&test_suite.suite).len()
    };
    let in_small_file = || Id("small.json::a".into());

    assert_eq!(files_read(&[in_small_file()], true), 1);
    assert_eq!(files_read(&[in_small_file()], false), 2);
    assert_eq!(files_read(&[in_small_file(), Tag("any".into())], true), 2);
    assert_eq!(files_read(&[Id("large.json::a".into())], true), 2);
}
