//! What a baseline excuses in each command, and what an update may do to its file. The rules
//! themselves have unit tests beside the ledger.

use crate::support::{Ran, Scratch, adapter, sums};

/// A baseline that lists the case on which the test adapter shows its fault.
const LISTED: &str = "[[known]]\nreason = \"slow to find\"\ncases = [\"sums.json::n13\"]\n";

fn with_baseline(text: &str) -> Scratch {
    let scratch = Scratch::with_many_sums(20);
    scratch.write("b.toml", text);
    scratch
}

/// Runs the test adapter, which has this `fault`, against the baseline.
fn run(scratch: &Scratch, fault: &str, options: &str) -> Ran {
    scratch.run(&format!("run {} --timeout 1 --baseline b.toml {options}", adapter(fault)))
}

#[test]
fn a_known_wrong_answer_that_comes_to_crash_or_hang_is_noticed_everywhere() {
    let scratch = with_baseline("");
    run(&scratch, "wrong", "--update-baseline --full-report=before.json").exits(0);
    for (fault, noun) in [("abort", "a crash"), ("hang", "a hang")] {
        let said = format!("this is {noun}, and the baseline knows it as a wrong answer");
        run(&scratch, fault, "--full-report=after.json").exits(1).says(&[&said]);
        scratch.run("report before.json after.json --compare").exits(1).says(&["Regressions: 1"]);
        let verify = format!("verify before.json conformance --timeout 1 {}", adapter(fault));
        scratch.run(&verify).exits(1).says(&[&format!("errored by {noun} when run again")]);
    }

    run(&scratch, "abort", "--update-baseline --full-report=after.json").exits(0);
    assert!(scratch.read("b.toml").contains("wrong answer\"\nway = \"crash\"\ncases"));
    run(&scratch, "abort", "").exits(0);
    run(&scratch, "wrong", "").exits(1);
    scratch.run("report before.json after.json --compare").exits(1);
    scratch.run("report after.json after.json --compare").exits(0);
}

#[test]
fn a_flaky_case_may_go_either_way_and_is_never_a_pass() {
    let text = format!("version = 2\n{LISTED}flaky = true\n");
    let scratch = with_baseline(&text);
    for fault in ["", "wrong"] {
        run(&scratch, fault, "--full-report=r.json").exits(0).says(&["19 passed, 1 flaky"]);
        assert_eq!(scratch.json("r.json")["tiers"][0]["reached"], false);
        for rerun in ["", "wrong"] {
            scratch.run(&format!("verify r.json conformance {}", adapter(rerun))).exits(0);
        }
    }

    // Only wrong answers are excused, so a crash is still news to `verify` and to `--compare`.
    run(&scratch, "", "--full-report=held.json").exits(0);
    scratch.run(&format!("verify held.json conformance {}", adapter("abort"))).exits(1);
    run(&scratch, "abort", "--update-baseline --full-report=r.json").exits(0);
    scratch.run("report held.json r.json --compare").exits(1);
}

#[test]
fn no_baseline_excuses_the_judge() {
    let scratch = Scratch::new();
    let judge = format!("[{:?}, \"exit\", \"1\"]", crate::support::adapter_program());
    let table = format!(
        "[[fixtures]]\nkind = \"k\"\nfiles = [\"a.json\"]\ninput = [\"/a\"]\njudge = {judge}"
    );
    scratch.write("conformance/conformkit.toml", table).write("conformance/a.json", r#"{"a": 1}"#);
    run(&scratch, "", "--update-baseline").exits(3).says(&["CK-2011", "CK-3045"]);
    assert!(!scratch.path("b.toml").exists());

    scratch.write("b.toml", LISTED.replace("sums.json::n13", "a.json"));
    run(&scratch, "", "").exits(3).says(&["1 errored"]);
}

#[test]
fn version_1_keeps_its_meaning_and_is_migrated_with_its_comments_and_line_ends() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let first = r#"version = 1 # the format

# About carrying.
[[known]]
reason = "carrying"
cases = [
  "a.json::wrong", # since 1.2
  # the worst
  "b.json::dies", # in the parser
  "b.json::wrong",
]
"#;
    let scratch = Scratch::new();
    scratch.write("b.toml", saved(first)).write("conformance/a.json", sums(&[("wrong", 1, 1, 3)]));
    scratch.write("conformance/b.json", sums(&[("dies", 13, 1, 14), ("wrong", 1, 1, 3)]));
    for fault in ["abort", "wrong"] {
        run(&scratch, fault, "").exits(0).says(&["3 xfailed"]);
    }

    // An update of one file must not narrow what is excused in the other.
    run(&scratch, "abort", "--file a.json --update-baseline").exits(0);
    assert!(scratch.read("b.toml").contains("way = \"any\""));
    run(&scratch, "wrong", "").exits(0);

    run(&scratch, "abort", "--file b.json --update-baseline").exits(0);
    let second = r#"version = 2 # the format

# About carrying.
[[known]]
reason = "carrying"
way = "crash"
cases = [
  # the worst
  "b.json::dies", # in the parser
]

[[known]]
reason = "carrying"
cases = [
  "a.json::wrong", # since 1.2
  "b.json::wrong",
]
"#;
    assert_eq!(scratch.read("b.toml"), saved(second));
    run(&scratch, "abort", "").exits(0);
    run(&scratch, "wrong", "").exits(1);
}

#[test]
fn an_update_in_the_wrong_folder_is_refused() {
    let scratch = Scratch::new();
    for path in ["suite/a/x.json", "suite/a/renamed.json", "suite/b/z.json", "other/q.json"] {
        scratch.write(path, sums(&[("a", 1, 1, 3)]));
    }
    let text =
        "[[known]]\nreason = \"r\"\ncases = [\"a/x.json::a\", \"a/y.json::a\", \"b/z.json::a\"]\n";
    scratch.write("b.toml", text);
    for (folder, said) in
        [("suite/a", "pass that as --suite"), ("other", "would empty it"), (".", "would empty it")]
    {
        run(&scratch, "", &format!("{folder} --update-baseline")).exits(2).says(&["CK-2016", said]);
        assert_eq!(scratch.read("b.toml"), text);
    }

    scratch.write("alike/a/x.json", sums(&[("other", 1, 1, 2)]));
    run(&scratch, "", "alike --update-baseline").exits(2).says(&["would empty it"]);
    run(&scratch, "", "suite/a --suite suite --update-baseline")
        .exits(0)
        .says(&["1 listed, 1 unlisted"]);
    assert!(scratch.read("b.toml").contains("b/z.json::a"));
}

#[test]
fn overlapping_updates_list_a_case_once() {
    let scratch = with_baseline("");
    // Both runs read the baseline, and then wait for a hang, before either writes.
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| run(&scratch, "hang", "--update-baseline").exits(0));
        }
    });
    assert_eq!(scratch.read("b.toml").matches("n13").count(), 1);
}
