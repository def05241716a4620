//! Updating a baseline that people have written in.

use conformkit::internal::{Baseline, Mode};
use conformkit::internal::{Failure, Verdict};
use conformkit::{ErrorCode, Outcome};

use crate::support::Scratch;

fn wrong() -> Verdict {
    Failure::new(ErrorCode::WrongAnswer, "no").into()
}

#[test]
fn an_update_keeps_reasons_and_comments() {
    let before = r#"# About the whole file.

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
    let mut baseline = Baseline::open(&scratch.path("b.toml"), Mode::Update).unwrap();
    let pin = Verdict::Recorded(r#"{"output":2}"#.parse().unwrap());
    for (id, verdict) in [
        ("a::fixed", Verdict::Passed),
        ("a::mended", Verdict::Passed),
        ("a::half", wrong()),
        ("a::new", wrong()),
        ("a::pin", pin),
    ] {
        assert!(!baseline.classify(id, verdict).outcome.is_red());
    }
    baseline.note_case("b::unselected");
    baseline.finish().unwrap();
    let after = r#"# About the whole file.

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
    for mode in [Mode::Update, Mode::Check] {
        let mut baseline = Baseline::open(&scratch.path("b.toml"), mode).unwrap();
        for id in ids {
            assert_eq!(baseline.classify(id, wrong()).outcome, Outcome::Xfailed);
            assert_eq!(
                baseline.classify(&format!("{id}2"), Verdict::Recorded(id.into())).outcome,
                Outcome::Recorded
            );
        }
        baseline.finish().unwrap();
    }
}

#[test]
fn a_malformed_baseline_is_refused() {
    let group = |reason: &str| format!("[[known]]\nreason = \"{reason}\"\ncases = [\"a\"]\n");
    for text in [
        group(" "),
        group("x") + &group("y"),
        "version = 2".to_owned(),
        "[[knwon]]".to_owned(),
        "[recorded]\na = \"{\"".to_owned(),
    ] {
        let problem = Baseline::parse(text, "b.toml".as_ref(), Mode::Check).unwrap_err();
        assert_eq!(problem.code, ErrorCode::UnusableBaseline);
    }
}
