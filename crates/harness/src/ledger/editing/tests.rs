//! Tests of what an update does to the text of a baseline that people have written in.

use super::*;
use crate::ledger::{Baseline, Mode};
use crate::testing::json;

fn signature(way: Way, checks: &[&str]) -> FailureSignature {
    FailureSignature::new(way, checks.iter().map(|check| (*check).to_owned()).collect())
}

/// Lists `id` as a wrong answer, with the reason "new".
fn list(id: &str) -> Edit {
    Edit::List {
        id: id.to_owned(),
        signature: signature(Way::Wrong, &[]),
        reason: "new".to_owned(),
    }
}

fn relist(id: &str, way: Way, checks: &[&str]) -> Edit {
    Edit::Relist { id: id.to_owned(), signature: signature(way, checks) }
}

fn unlist(id: &str) -> Edit {
    Edit::Unlist(id.to_owned())
}

fn forget(id: &str) -> Edit {
    Edit::Forget(id.to_owned())
}

fn pin(id: &str, answer: Option<&str>) -> Edit {
    Edit::Pin(id.to_owned(), answer.map(json))
}

/// The text after `edits`, which must still be a sound baseline.
#[track_caller]
fn after(text: &str, edits: &[Edit]) -> String {
    let new = edited(text, edits).unwrap();
    if let Err(problem) = Baseline::parse(new.clone(), "b.toml".as_ref(), Mode::Check) {
        panic!("{problem}\n{new}");
    }
    new
}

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
cases = [ # opening
  # the halves
  "a::mended", # goes with its case
  "a::half", # first seen in 1.2

  "b::unselected", # stays
  # closing
] # after

[recorded]
# pinned on purpose
"a::pin" = '{"output":1}' # and why
"#;
    let edits = [
        unlist("a::fixed"),
        unlist("a::mended"),
        list("a::new"),
        list("a::also"),
        pin("a::pin", Some(r#"{"output": 2}"#)),
    ];
    let expected = r#"version = 2

# About the whole file.

# About rounding.
[[known]]
reason = "rounding" # upstream knows
cases = [ # opening
  # the halves
  "a::half", # first seen in 1.2
  "b::unselected", # stays
  # closing
] # after

[[known]]
reason = "new"
cases = [
  "a::also",
  "a::new",
]

[recorded]
# pinned on purpose
"a::pin" = '{"output":2}' # and why
"#;
    assert_eq!(after(before, &edits), expected);
    assert_eq!(after(before, &[]), before);
}

#[test]
fn any_id_survives_being_written() {
    for id in ["a\"b'", "line\nbreak", "\u{0}\u{7f}\u{2028}", "back\\slash # no comment", "'''"] {
        let text = after(HEADER, &[list(id), pin(id, Some("1"))]);
        let baseline = Baseline::parse(text, "b.toml".as_ref(), Mode::Check).unwrap();
        assert!(baseline.cause(id).is_some() && baseline.pinned(id).is_some(), "{id:?}");
    }
}

#[test]
fn inline_causes_become_tables_with_their_comments() {
    let before = "version = 2\n# 1\nknown = [ # 2\n  # 3\n  { reason = \"r\", cases = [\"a\"] }, # 4\n  # 5\n] # 6\n";
    let expected =
        "version = 2\n\n# 1\n# 6\n# 2\n# 3\n# 4\n# 5\n[[known]]\nreason = \"r\"\ncases = [\"a\"]\n";
    assert_eq!(after(before, &[]), expected);
}

#[test]
fn comments_above_removed_pins_stay() {
    let before =
        "version = 2\n[recorded]\n# 1\na = '1'\nb = '1'\n\nc = '1'\nd = '1'\n# 2\ne = '1'\n# 3\n";
    let edits = [pin("a", None), pin("c", None), pin("e", None)];
    assert_eq!(after(before, &edits), "version = 2\n[recorded]\n# 1\nb = '1'\nd = '1'\n# 2\n# 3\n");

    let inline = "version = 2\nrecorded = { a = '1', b = '1' }\n";
    assert_eq!(after(inline, &[pin("a", None)]), "version = 2\nrecorded = { b = '1' }\n");
}

#[test]
fn comments_that_outlive_a_cause_stay_in_their_place() {
    let cause = |id: &str| format!("[[known]]\nreason = '{id}'\ncases = ['{id}']\n");
    let pins = "[recorded]\np = '1'\n";
    let without_a = |text: String| after(&format!("version = 2\n{text}"), &[unlist("a")]);

    let a = cause("a");
    let b = cause("b");
    for (before, expected) in [
        (format!("# heading\n{a}{pins}"), format!("# heading\n{pins}")),
        (format!("\n# about a\n{a}{pins}"), pins.to_owned()),
        (format!("{b}# about a\n{a}"), b.clone()),
        (format!("{b}# set off\n\n{a}{pins}"), format!("{b}# set off\n{pins}")),
        (format!("{pins}{b}# set off\n\n{a}"), format!("{pins}{b}# set off\n")),
    ] {
        assert_eq!(without_a(before), format!("version = 2\n{expected}"));
    }
}

#[test]
fn a_reason_follows_a_renamed_file_unless_the_name_is_ambiguous() {
    let before = "version = 2\n[[known]]\nreason = 'r'\ncases = [\n  'old::x', # why\n]\n";
    let renamed = after(before, &[list("new::x"), forget("old::x")]);
    assert_eq!(renamed, before.replace("'old::x'", "\"new::x\""));

    assert!(!after(before, &[list("new::x"), list("newer::x"), forget("old::x")]).contains("'r'"));
    assert!(!after(before, &[list("new::x"), unlist("old::x")]).contains("'r'"));
}

#[test]
fn an_id_that_is_already_listed_keeps_its_first_reason() {
    let first = "version = 2\n[[known]]\nreason = 'first'\ncases = ['a']\n";
    let twice = format!("{first}[[known]]\nreason = 'second'\ncases = ['a']\n");
    assert_eq!(after(&twice, &[list("a")]), first);
}

#[test]
fn an_id_that_fails_differently_gets_a_table_with_the_same_reason() {
    let before = "version = 2\n[[known]]\nreason = 'r'\nflaky = true\ncases = ['a', 'b']\n";
    let expected = r#"version = 3
[[known]]
reason = 'r'
flaky = true
cases = [
  'b',
]

[[known]]
reason = "r"
flaky = true
way = "crash"
checks = ["/x"]
cases = [
  'a',
]
"#;
    assert_eq!(after(before, &[relist("a", Way::Crash, &["/x"])]), expected);
}

#[test]
fn a_table_follows_its_only_id_and_drops_default_keys_without_comments() {
    let table = |keys: &str| format!("version = 3\n[[known]]\nreason = 'r'\n{keys}cases = ['a']\n");
    let to_default = |keys: &str| after(&table(keys), &[relist("a", Way::Wrong, &[])]);
    assert_eq!(to_default("way = 'hang'\nchecks = ['/x']\n"), table(""));
    assert_eq!(
        to_default("way = 'hang' # 1\n# 2\nchecks = ['/x']\n"),
        table("way = \"wrong\" # 1\n# 2\nchecks = []\n")
    );

    let unsorted = table("checks = ['/y', '/x']\n");
    assert_eq!(after(&unsorted, &[]), unsorted);
}

#[test]
fn version_1_is_migrated_without_changing_what_it_excuses() {
    let before = "version = 1 # the format\n[[known]]\nreason = 'r'\ncases = ['a']\n";
    let expected =
        "version = 2 # the format\n[[known]]\nreason = 'r'\nway = \"any\"\ncases = ['a']\n";
    assert_eq!(after(before, &[]), expected);
}

#[test]
fn tables_with_one_heading_are_merged_unless_the_later_has_comments() {
    let first = "version = 2\n[[known]]\nreason = 'new'\ncases = ['d', 'a']\n";
    let second = "[[known]]\nreason = 'new'\ncases = [ # 1\n  'e',\n  # 2\n]\n";
    let expected = "version = 2\n[[known]]\nreason = 'new'\ncases = [ # 1\n  \"b\",\n  'd',\n  'a',\n  'e',\n  # 2\n]\n";
    assert_eq!(after(&format!("{first}{second}"), &[list("b")]), expected);

    for commented in [
        "# note\n[[known]]\nreason = 'new'\ncases = ['e']\n",
        "[[known]] # note\nreason = 'new'\ncases = ['e']\n",
        "[[known]]\nreason = 'new' # note\ncases = ['e']\n",
    ] {
        let before = format!("{first}{commented}");
        assert_eq!(after(&before, &[]), before);
    }
}

#[test]
fn an_update_counts_its_edits() {
    let update = |edits: &[Edit]| Update::of("b.toml".as_ref(), edits);
    let edits = [list("a"), relist("b", Way::Hang, &[]), unlist("c"), forget("d"), pin("e", None)];
    assert_eq!(
        update(&edits).to_string(),
        "updated b.toml: 1 listed, 2 unlisted, 1 pins changed, 1 given a new `way` or `checks`"
    );
    assert!(edits.chunks(1).all(|edit| update(edit).has_changes()));
    assert!(!update(&[]).has_changes());
}

#[test]
fn a_comment_at_the_end_is_not_taken_for_the_heading_of_new_pins() {
    let before = "version = 2\n# set off\n\n[[known]]\nreason = 'r'\ncases = ['a']\n";
    assert!(after(before, &[unlist("a"), pin("a", Some("1"))]).ends_with("# set off\n"));
}

#[test]
fn a_baseline_may_grow_up_to_the_limit_for_reading() {
    assert_eq!(check_size(MAX_TEXT_BYTES), Ok(()));
    assert_eq!(
        check_size(MAX_TEXT_BYTES + 1).unwrap_err(),
        "it would grow past the limit of 16 MiB"
    );
}
