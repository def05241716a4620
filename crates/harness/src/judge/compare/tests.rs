//! Tests of the rules of comparison: examples of each, and random lists against a plain search.

use fastrand::Rng;

use super::*;
use crate::testing::json;

/// Reads a check from the keys of its TOML table.
fn check(keys: &str) -> Check {
    toml_edit::de::from_str(&format!("want = ''\n{}", keys.replace("; ", "\n"))).unwrap()
}

/// Each difference as `place: wanted | given`. Also asserts that [`holds`] agrees.
fn listed(keys: &str, want: &str, got: &str) -> Vec<String> {
    let check = check(keys);
    let differences = differences(&check, &json(want), Some(&json(got)));
    assert_eq!(holds(&check, &json(want), &json(got)), differences.is_empty());

    let describe = |Difference { place, want, got, .. }| format!("{place}: {want} | {got}");
    differences.into_iter().map(describe).collect()
}

/// Asserts that `want` is satisfied by each of `good`, and by none of `bad`.
#[track_caller]
fn assert_rule(keys: &str, want: &str, good: &[&str], bad: &[&str]) {
    for got in good {
        assert_eq!(listed(keys, want, got), [""; 0], "{keys}: {want} and {got}");
    }
    for got in bad {
        assert_ne!(listed(keys, want, got), [""; 0], "{keys}: {want} and {got}");
    }
}

#[test]
fn objects_may_have_more_members_only_where_the_rule_allows() {
    let want = r#"{"a": {"b": 1}}"#;
    let more_at_top = r#"{"a": {"b": 1}, "c": 1}"#;
    let more_inside = r#"{"a": {"b": 1, "c": 1}}"#;
    assert_rule("", want, &[r#"{"a": {"b": 1.0}}"#], &[more_at_top, more_inside, "{}", "null"]);
    assert_rule("compare = 'top-subset'", want, &[more_at_top], &[more_inside]);
    assert_rule("compare = 'subset'", want, &[more_at_top, more_inside], &[r#"{"a": {}}"#]);
}

#[test]
fn each_rule_for_lists_counts_what_it_says() {
    assert_rule("", "[1, 2]", &["[1, 2]"], &["[2, 1]", "[1]", "[1, 2, 3]"]);
    assert_rule("compare = 'set'", "[1, 2]", &["[2, 1, 1]"], &["[1]", "[1, 2, 3]", "1"]);
    assert_rule("compare = 'multiset'", "[1, 1, 2]", &["[1, 2, 1]"], &["[1, 2]", "[1, 1, 2, 2]"]);
    assert_rule("compare = 'includes'", "[1, 2]", &["[3, 2, 1]"], &["[1, 3]"]);
    assert_rule("compare = 'prefix'", "[1, 2]", &["[1, 2]", "[1, 2, 3]"], &["[1]", "[2, 1]"]);
    assert_rule("compare = 'length'", "[1, 2]", &["[3, 4]"], &["[1]", "2"]);
}

#[test]
fn each_rule_for_text_needs_text() {
    assert_rule("compare = 'prefix'", r#""ab""#, &[r#""abc""#], &[r#""cab""#, "1"]);
    assert_rule("compare = 'substring'", r#""1""#, &[r#""a1c""#], &[r#""ac""#, "1"]);
    assert_rule("compare = 'pattern'", r#""^a+$""#, &[r#""aa""#], &[r#""AA""#, "1"]);
    assert_rule("compare = 'pattern'", r#""(""#, &[], &[r#""(""#]);
    assert_rule("compare = 'html'", r#""<br/>""#, &[r#""<BR>""#], &[r#""<hr>""#, "1"]);
}

#[test]
fn items_and_by_apply_to_the_outermost_list() {
    let wider = r#"[{"a": 1, "b": 2}]"#;
    assert_rule("items = 'subset'", r#"[{"a": 1}]"#, &[wider], &["[]", r#"{"a": 1}"#]);
    assert_rule("items = 'substring'", r#""b""#, &[r#""abc""#], &[r#"["b"]"#]);
    assert_rule("by = ['/a']", "[1]", &[wider], &[r#"[{"a": 2}]"#]);
    assert_rule("by = ['/a']; ignore_order = true", "[2, 1]", &[r#"[{"a": 1}, 2]"#], &[wider]);
    assert_rule("compare = 'set'; by = ['/a']", "[1]", &[wider], &[r#"[{"a": 2}]"#]);

    let nested = "compare = 'includes'; items = 'includes'; by = ['/a']";
    assert_rule(nested, "[[1]]", &["[[2, 1]]"], &[r#"[[{"a": 1}]]"#]);
    assert_eq!(listed("items = 'substring'", r#""b""#, "[]"), [r#": "b" | []"#]);
}

#[test]
fn numbers_are_told_apart_as_the_options_say() {
    assert_rule("", "0", &["-0.0", "0e3"], &["1e-400", r#""0""#]);
    assert_rule("numbers = 'signed'", "0", &["0.0"], &["-0"]);
    assert_rule("numbers = 'signed'; tolerance = 3", "1", &["-1"], &["5"]);
    assert_rule("numbers = 'strict'", "0", &["0"], &["0.0", "-0"]);
    assert_rule("tolerance = 0.1", "1", &["1.1", "0.9"], &["1.11"]);
    assert_rule("numbers = 'float'", "[0.1]", &["[0.10000000000000001]"], &["[0.1000001]"]);
    assert_rule("", "0.1", &[], &["0.10000000000000001"]);
    assert_eq!(listed("numbers = 'float'", "1.50", "2"), [": 1.50 | 2"]);
}

#[test]
fn ignored_members_and_letter_case_do_not_count() {
    let want = r#"{"a": {"x": 1, "y": 1}, "b": {"x": 1}}"#;
    let other_a_x = r#"{"a": {"x": 2, "y": 1}, "b": {"x": 1}}"#;
    let other_a_y = r#"{"a": {"x": 1, "y": 2}, "b": {"x": 1}}"#;
    let other_b_x = r#"{"a": {"x": 1, "y": 1}, "b": {"x": 2}}"#;
    assert_rule("ignore = ['/a/x']", want, &[other_a_x], &[other_a_y, other_b_x]);
    assert_rule("ignore = ['/*/x']", want, &[other_a_x, other_b_x], &[other_a_y]);
    assert_rule("ignore = ['/a/*']", want, &[other_a_x, other_a_y], &[other_b_x]);
    assert_rule("ignore = ['/*/x']", r#"[{"x": 1}]"#, &["[{}]"], &["[]"]);
    assert_rule("ignore = ['/0']", "[1, 2]", &["[3, 2]"], &["[1, 3]"]);

    assert_rule("ignore_case = true", r#"{"a": ["ΟΣ"]}"#, &[r#"{"a": ["οσ"]}"#], &[r#"{"A": []}"#]);
    assert_rule("", r#""a""#, &[], &[r#""A""#]);
    assert_rule("ignore_case = true; compare = 'pattern'", r#""a\\D""#, &[r#""Ab""#], &[r#""a1""#]);
    assert_rule(
        "ignore_case = true; items = 'pattern'",
        r#"["\\D"]"#,
        &[r#"["b"]"#],
        &[r#"["1"]"#],
    );
}

#[test]
fn every_difference_is_listed_with_its_place() {
    assert_eq!(
        listed(
            "from = 'error'; got = '/x'",
            r#"{"a/b": [1, 2], "c": 1}"#,
            r#"{"a/b": [1, 3], "d": 1}"#
        ),
        ["error/x/a~1b/1: 2 | 3", "error/x/c: 1 | (nothing)", "error/x/d: (nothing) | 1"]
    );
    assert_eq!(
        listed("compare = 'set'", "[1]", "[2]"),
        [": an item 1 | (nothing)", ": (nothing) | an item 2"]
    );
    assert_eq!(listed("ignore_order = true", "[[1]]", "[[2]]"), ["/0/0: 1 | 2"]);
    assert_eq!(differences(&check(""), &Value::Null, None).len(), 1);
}

#[test]
fn the_search_for_differences_is_bounded() {
    let want: Value = (0..2000_usize).map(Value::from).collect();
    assert_eq!(differences(&check(""), &want, Some(&json("[]"))).len(), MAX_COUNTED + 1);
}

#[test]
fn an_item_gives_up_its_partner_to_one_that_has_no_other() {
    let keys = "compare = 'multiset'; tolerance = 1";
    assert_rule(keys, "[1, 2, 3, 11, 12]", &["[2, 3, 4, 12, 13]"], &["[2, 3, 5, 12, 13]"]);
}

#[test]
fn an_item_with_a_free_partner_is_not_the_one_reported_as_missing() {
    let differences = listed("compare = 'multiset'; tolerance = 1", "[1.5, 0, 3.5]", "[1, 2.5]");
    assert_eq!(differences, [": one more item 0 | (nothing)"]);
}

#[test]
fn deep_lists_that_differ_are_each_compared_once() {
    let nested =
        |leaf: &str| (0..40).fold(json(leaf), |inner, _| Value::Array(vec![inner, Value::Null]));
    let check = check("compare = 'subset'; ignore_order = true; numbers = 'strict'");
    assert!(!holds(&check, &nested("1"), &nested("2")));

    // These two have the same hash, so no index rules them out at any depth.
    assert!(!holds(&check, &nested("1"), &nested("1.0")));
}

/// A value that is nested at most `depth` deep, made of few scalars so that items often match.
fn random_item(random: &mut Rng, depth: usize) -> Value {
    const SCALARS: [&str; 8] = ["0", "1", "1.0", "1.1", "1.25", "1e400", "null", "\"1\""];
    let size = random.usize(0..3);
    if depth == 0 || random.usize(0..3) == 0 {
        json(random.choice(SCALARS).unwrap())
    } else if random.bool() {
        Value::object(["a", "b"][..size].iter().map(|name| (*name, random_item(random, depth - 1))))
    } else {
        (0..size).map(|_| random_item(random, depth - 1)).collect()
    }
}

fn random_list(random: &mut Rng, depth: usize) -> Vec<Value> {
    (0..random.usize(1..4)).map(|_| random_item(random, depth)).collect()
}

fn random_check(random: &mut Rng) -> Check {
    Check {
        compare: random.choice([Compare::Exact, Compare::Subset, Compare::TopSubset]).unwrap(),
        tolerance: random.choice([None, Some(0.1)]).unwrap(),
        numbers: random.choice([Numbers::Value, Numbers::Strict]).unwrap(),
        ignore_order: random.bool(),
        ..Check::default()
    }
}

/// Whether the items can be paired off, found by trying every order.
fn can_be_paired(want: &[Value], got: &[Value], fits: &dyn Fn(&Value, &Value) -> bool) -> bool {
    let [first, rest @ ..] = want else { return got.is_empty() };
    (0..got.len()).any(|index| {
        let others = [&got[..index], &got[index + 1..]].concat();
        fits(first, &got[index]) && can_be_paired(rest, &others, fits)
    })
}

#[test]
fn lists_in_any_order_compare_as_if_every_pair_were_tried() {
    let random = &mut Rng::with_seed(7);
    let mut equal_sets = 0;
    for _ in 0..2000 {
        let item_check = random_check(random);
        let depth = random.usize(0..3);
        let want = random_list(random, depth);
        let got = random_list(random, depth);

        let fits = |want: &Value, got: &Value| holds(&item_check, want, got);
        let is_multiset = can_be_paired(&want, &got, &fits);
        let includes = want.iter().all(|wanted| got.iter().any(|given| fits(wanted, given)));
        let is_set =
            includes && got.iter().all(|given| want.iter().any(|wanted| fits(wanted, given)));

        let want = Value::Array(want);
        let got = Value::Array(got);
        for (compare, expected) in [
            (Compare::Includes, includes),
            (Compare::Set, is_set),
            (Compare::Multiset, is_multiset),
        ] {
            let check = Check { compare, items: item_check.compare, ..item_check.clone() };
            assert_eq!(holds(&check, &want, &got), expected, "{check:?} {want} {got}");
        }
        if is_set {
            equal_sets += 1;
        }
    }
    assert!(equal_sets > 10, "too few of the random lists match to test anything");
}

/// `value` with each list in a random order, and with a few scalars replaced.
fn shuffled(value: &Value, random: &mut Rng) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<Value> = items.iter().map(|item| shuffled(item, random)).collect();
            random.shuffle(&mut items);
            Value::Array(items)
        }
        Value::Object(members) => {
            Value::object(members.iter().map(|(name, member)| (name, shuffled(member, random))))
        }
        _ if random.usize(0..6) == 0 => random_item(random, 0),
        scalar => scalar.clone(),
    }
}

/// A plain definition of `ignore_order`, for values whose objects have the same names.
fn holds_in_some_order(in_order: &Check, want: &Value, got: &Value) -> bool {
    let fits = |want: &Value, got: &Value| holds_in_some_order(in_order, want, got);
    match (want, got) {
        (Value::Array(want), Value::Array(got)) => can_be_paired(want, got, &fits),
        (Value::Object(want), Value::Object(got)) => {
            want.len() == got.len() && want.iter().all(|(name, member)| fits(member, &got[name]))
        }
        _ => holds(in_order, want, got),
    }
}

#[test]
fn order_is_ignored_at_every_depth() {
    let random = &mut Rng::with_seed(8);
    let mut held = 0;
    for _ in 0..1000 {
        let in_order =
            Check { compare: Compare::Exact, ignore_order: false, ..random_check(random) };
        let check = Check { ignore_order: true, ..in_order.clone() };
        let want = Value::Array(random_list(random, 3));
        let got = shuffled(&want, random);

        let expected = holds_in_some_order(&in_order, &want, &got);
        assert_eq!(holds(&check, &want, &got), expected, "{check:?} {want} {got}");
        assert_eq!(differences(&check, &want, Some(&got)).is_empty(), expected);
        if expected {
            held += 1;
        }
    }
    assert!((100..900).contains(&held), "one of the two verdicts is hardly tested");
}
