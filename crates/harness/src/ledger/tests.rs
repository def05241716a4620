//! Tests of whole runs: verdicts and a baseline go in, and outcomes and a new baseline come out.

use conformkit_suite::scan::levels::LevelManifest;

use super::*;
use crate::testing::{TestSuite, declaring, json};

/// A suite with the cases `a.json::x` and `a.json::y`. The tests choose their verdicts freely.
pub(super) fn small_suite() -> TestSuite {
    let fixture = r#"[{"name": "x", "a": 1, "out": 2}, {"name": "y", "a": 2, "out": 3}]"#;
    TestSuite::new("check = [{ want = '/out' }]", fixture)
}

/// The text of a baseline with one cause, which has the reason "why", these `keys` and these `ids`.
pub(super) fn listing(keys: &str, ids: &[&str]) -> String {
    format!("version = 3\n[[known]]\nreason = \"why\"\n{keys}\ncases = {ids:?}\n")
}

const X: &str = "a.json::x";
const X_IS_PINNED: &str = "version = 2\n[recorded]\n\"a.json::x\" = \"1\"\n";

fn failing(code: ErrorCode, checks: &[&str]) -> Verdict {
    let checks = checks.iter().map(|check| (*check).to_owned()).collect();
    Failure { checks, ..Failure::new(code, "message") }.into()
}

fn wrong() -> Verdict {
    failing(ErrorCode::WrongAnswer, &[])
}

fn recorded(answer: &str) -> Verdict {
    Verdict::Recorded(json(answer))
}

/// A run that is still to be made. By default nothing is unusual about it.
struct Run {
    test: TestSuite,
    mode: Mode,
    baseline: String,
    hello: Option<Hello>,
    obstacles: Problems,
    unknown_ids: Vec<&'static str>,
    is_a_part: bool,
}

/// What came of a [`Run`].
struct Finished {
    /// The outcome of the first case.
    judged: Judged,
    conclusion: Conclusion,
    /// The text of the baseline afterwards.
    baseline: String,
}

fn checking(baseline: &str) -> Run {
    Run {
        test: small_suite(),
        mode: Mode::Check,
        baseline: baseline.to_owned(),
        hello: None,
        obstacles: Problems::default(),
        unknown_ids: Vec::new(),
        is_a_part: false,
    }
}

fn updating(baseline: &str) -> Run {
    Run { mode: Mode::Update, ..checking(baseline) }
}

impl Run {
    /// Enters `verdict` for the first case, and closes the ledger.
    fn finish(self, verdict: Verdict) -> Finished {
        self.finish_all(vec![verdict])
    }

    /// Enters one verdict for each case, and closes the ledger.
    fn finish_all(self, verdicts: Vec<Verdict>) -> Finished {
        let path = self.test.path_beside("b.toml");
        std::fs::write(&path, &self.baseline).unwrap();
        let baseline = Baseline::open(&path, self.mode).unwrap();

        let mut ledger = Ledger::new(&baseline);
        let cases = self.test.cases.iter().zip(verdicts);
        let mut judged: Vec<Judged> =
            cases.map(|(case, verdict)| ledger.enter(case, verdict)).collect();
        let conclusion = ledger.close(Circumstances {
            suite: &self.test.suite,
            hello: self.hello.as_ref(),
            obstacles: self.obstacles,
            faults: Problems::default(),
            unknown_ids: self.unknown_ids,
            is_a_part: self.is_a_part,
        });

        let baseline = std::fs::read_to_string(&path).unwrap();
        Finished { judged: judged.remove(0), conclusion, baseline }
    }
}

impl Finished {
    #[track_caller]
    fn assert(&self, outcome: Outcome, exit_status: u8) -> &Self {
        assert_eq!(self.judged.outcome, outcome);
        assert_eq!(self.conclusion.exit_status(), exit_status, "{}", self.conclusion.problems);
        self
    }

    fn problem_codes(&self) -> Vec<ErrorCode> {
        self.conclusion.problems.0.iter().map(|problem| problem.code).collect()
    }
}

#[test]
fn with_no_baseline_the_verdict_is_the_outcome() {
    let passed = checking("").finish(Verdict::Passed);
    passed.assert(Outcome::Passed, 0);
    assert!(passed.conclusion.notes().is_empty() && passed.conclusion.update.is_none());

    checking("").finish(wrong()).assert(Outcome::Failed, 1);
}

#[test]
fn a_listed_case_must_fail_and_in_the_listed_way() {
    let listed = listing("", &[X]);
    let excused = checking(&listed).finish(wrong());
    excused.assert(Outcome::Xfailed, 0);
    assert_eq!(excused.judged.reason.as_deref(), Some("why"));
    assert_eq!(excused.conclusion.tally.causes["why"], 1);

    let mended = checking(&listed).finish(Verdict::Passed);
    mended.assert(Outcome::Xpassed, 1);
    assert_eq!(mended.judged.reason.as_deref(), Some("why"));
    assert!(mended.conclusion.tally.causes.is_empty());

    let hung = checking(&listed).finish(failing(ErrorCode::TimedOut, &[]));
    hung.assert(Outcome::Errored, 1);
    assert_eq!(
        hung.judged.failure.unwrap().message,
        "message\nthis is a hang, and the baseline knows it as a wrong answer: why"
    );
}

#[test]
fn version_1_excuses_any_way() {
    let listed = listing("", &[X]).replace("version = 3", "version = 1");
    checking(&listed).finish(failing(ErrorCode::TimedOut, &[])).assert(Outcome::Xfailed, 0);
}

#[test]
fn a_cause_without_checks_excuses_all_and_says_so_until_it_is_updated() {
    let notes = |keys: &str, checks: &[&str]| {
        let finished =
            checking(&listing(keys, &[X])).finish(failing(ErrorCode::WrongAnswer, checks));
        assert_eq!(finished.conclusion.exit_status(), 0);
        finished.conclusion.notes()
    };
    assert!(notes("", &["/a"])[0].contains("does not say which checks fail in 1 case, so it"));
    assert!(notes("", &[]).is_empty());
    assert!(notes("checks = ['/a']", &["/a"]).is_empty());
    assert!(notes("flaky = true", &["/a"]).is_empty());

    let updated = updating(&listing("", &[X])).finish(failing(ErrorCode::WrongAnswer, &["/a"]));
    assert!(updated.assert(Outcome::Xfailed, 0).baseline.contains("checks = [\"/a\"]\n"));
}

#[test]
fn a_flaky_case_may_hold_or_fail_and_an_update_keeps_it() {
    let listed = listing("flaky = true", &[X]);
    for run in [checking, updating] {
        for verdict in [Verdict::Passed, wrong()] {
            let finished = run(&listed).finish(verdict);
            finished.assert(Outcome::Flaky, 0);
            assert_eq!(finished.judged.flaky_way, Some(Way::Wrong));
            assert_eq!(finished.judged.reason.as_deref(), Some("why"));
            assert_eq!(finished.baseline, listed);
            assert!(finished.conclusion.update.is_none_or(|update| !update.has_changes()));
        }
    }
    checking(&listed).finish(failing(ErrorCode::Panicked, &[])).assert(Outcome::Errored, 1);
}

#[test]
fn a_recorded_answer_must_equal_its_pin() {
    let same = checking(X_IS_PINNED).finish(recorded("1.0"));
    assert!(same.assert(Outcome::Recorded, 0).judged.answer.is_some());

    let changed = checking(X_IS_PINNED).finish(recorded("2"));
    changed.assert(Outcome::Failed, 1);
    assert_eq!(&*changed.judged.failure.unwrap().diff, "pinned: 1\ngiven:  2");

    let unpinned = checking("").finish(recorded("1"));
    assert_eq!(unpinned.assert(Outcome::Failed, 1).conclusion.tally.unpinned, 1);
}

#[test]
fn stale_entries_fail_a_run_and_an_update_removes_them() {
    let baseline =
        listing("", &["a.json::gone"]) + "[recorded]\n'a.json::x' = '1'\n'a.json::lost' = '1'\n";
    let unknown_ids = vec!["a.json::lost", "a.json::gone"];

    let checked =
        Run { unknown_ids: unknown_ids.clone(), ..checking(&baseline) }.finish(Verdict::Passed);
    let problems = &checked.conclusion.problems.0;
    let lines: Vec<Option<u32>> = problems.iter().map(|problem| problem.line).collect();
    assert_eq!(lines, [Some(5), Some(8), Some(7)]);
    assert_eq!(problems[0].message, "a.json::gone is listed, and the suite has no such case");
    assert_ne!(checked.conclusion.exit_status(), 0);

    let updated = Run { unknown_ids, ..updating(&baseline) }.finish(Verdict::Passed);
    assert_eq!(updated.assert(Outcome::Passed, 0).baseline, "version = 3\n[recorded]\n");
}

#[test]
fn an_update_lists_unlists_and_pins() {
    let listed = updating("").finish_all(vec![wrong(), recorded("1")]);
    listed.assert(Outcome::Xfailed, 0);
    assert_eq!(listed.judged.reason.as_deref(), Some("not yet explained: wrong answer"));
    assert!(listed.baseline.starts_with("# Known failures"));

    checking(&listed.baseline).finish_all(vec![wrong(), recorded("1")]).assert(Outcome::Xfailed, 0);

    let mended = updating(&listed.baseline).finish_all(vec![Verdict::Passed, recorded("1")]);
    assert!(!mended.assert(Outcome::Passed, 0).baseline.contains(X));
    let update = mended.conclusion.update.unwrap().to_string();
    assert!(update.ends_with("b.toml: 0 listed, 1 unlisted, 0 pins changed"), "{update}");
}

#[test]
fn an_update_without_edits_rewrites_only_an_outdated_file() {
    let baseline_after = |text: &str| updating(text).finish(Verdict::Passed).baseline;
    assert_eq!(baseline_after("version = 1\n"), "version = 2\n");

    // Any rewrite would turn this inline list into `[[known]]` tables.
    let current = "version = 2\nknown = [{ reason = 'why', cases = ['a.json::y'] }]\n";
    assert_eq!(baseline_after(current), current);
}

#[test]
fn an_update_does_not_empty_a_baseline_of_several_entries() {
    let update = |listed: &[&str], unknown: &[&'static str]| {
        let run = Run { unknown_ids: unknown.to_vec(), ..updating(&listing("", listed)) };
        run.finish(Verdict::Passed).problem_codes()
    };
    assert_eq!(update(&["a", "b"], &["a", "b"]), [ErrorCode::BaselineOfAnotherSuite]);
    assert_eq!(update(&["a", "b", "c"], &["a", "b"]), []);
    assert_eq!(update(&["a"], &["a"]), []);
}

#[test]
fn no_baseline_excuses_a_fault_of_the_suite_or_its_judge() {
    let listed = listing("way = \"any\"", &[X]);
    for code in [ErrorCode::CommandFailed, ErrorCode::FixtureBreaksItsSchema] {
        let finished = updating(&listed).finish_all(vec![failing(code, &[]), wrong()]);
        assert_eq!(
            finished.assert(Outcome::Errored, 3).problem_codes(),
            [ErrorCode::CaseNotJudged]
        );
        assert!(finished.conclusion.is_partial);
        assert_eq!(finished.baseline, listed);
    }

    let interrupted = checking(&listed).finish(failing(ErrorCode::Interrupted, &[]));
    assert_eq!(interrupted.assert(Outcome::Errored, 1).problem_codes(), []);
}

#[test]
fn a_whole_run_must_judge_something() {
    assert_eq!(checking("").finish(Verdict::Skipped).problem_codes(), [ErrorCode::NothingJudged]);
    Run { is_a_part: true, ..checking("") }.finish(Verdict::Skipped).assert(Outcome::Skipped, 0);

    let obstacles = ErrorCode::MissingFile.because("gone").into();
    let partial = Run { obstacles, ..checking("") }.finish(Verdict::Skipped);
    assert_eq!(partial.problem_codes(), [ErrorCode::MissingFile]);
}

#[test]
fn undeclared_features_are_noted_and_a_misspelt_one_stops_an_update() {
    let run_with = |hello: Hello| {
        let keys = "skip = '@.skip'\nrecord = true\n\
                    check = [{ want = '/p', requires = 'max' }, { want = '/q', requires = 'max' }]";
        let fixture = r#"[
            {"name": "x", "a": 1, "p": 2, "q": 2},
            {"name": "y", "a": 2, "p": 3},
            {"name": "z", "a": 3, "p": 4, "skip": true}
        ]"#;
        let run = Run { test: TestSuite::new(keys, fixture), hello: Some(hello), ..updating("") };
        run.finish_all(vec![recorded("1"), recorded("1"), Verdict::Skipped])
    };

    let note = "Checks that require these features were left out: max (2 cases)";
    assert_eq!(run_with(Hello::default()).conclusion.notes(), [note]);
    assert!(run_with(declaring("max")).assert(Outcome::Recorded, 0).conclusion.notes().is_empty());

    let misspelt = run_with(declaring("mxa"));
    assert!(misspelt.conclusion.problems.0[0].message.ends_with("the suite's are max"));
    assert_eq!(misspelt.baseline, "");
}

#[test]
fn levels_warn_of_an_implementation_that_declares_no_operations() {
    let warnings = |has_levels: bool, operations: Option<Vec<String>>| {
        let mut run = Run { hello: Some(Hello { operations, ..Hello::default() }), ..checking("") };
        if has_levels {
            let manifest =
                LevelManifest { path: String::new(), version: String::new(), levels: Vec::new() };
            run.test.suite.levels.push(manifest);
        }
        run.finish(Verdict::Passed).conclusion.warnings.len()
    };
    assert_eq!(warnings(true, None), 1);
    assert_eq!(warnings(true, Some(Vec::new())), 0);
    assert_eq!(warnings(false, None), 0);
}

#[test]
fn cases_are_counted_by_whether_they_must_be_accepted() {
    let tally = |record: &str| {
        let keys = format!("record = {record}\nfails = '@.bad'\ncheck = [{{ want = '/out' }}]");
        let fixture = r#"[
            {"name": "invalid", "a": 1, "bad": true},
            {"name": "valid", "a": 2, "out": 3},
            {"name": "open", "a": 3}
        ]"#;
        let verdicts =
            vec![failing(ErrorCode::WronglyAccepted, &[]), Verdict::Passed, recorded("1")];
        let run = Run { test: TestSuite::new(&keys, fixture), ..checking("") };
        run.finish_all(verdicts).conclusion.tally
    };

    let any_answer = tally("true");
    assert_eq!(any_answer.to_reject.to_string(), "0 passed, 1 failed");
    assert_eq!(any_answer.to_accept.to_string(), "1 passed");
    assert_eq!(any_answer.wrongly_accepted, 1);
    assert_eq!(tally("'output'").to_accept.all(), 2);
}
