//! Tests of whole verdicts, on cases that are read from small suites.

use std::sync::Arc;

use conformkit_suite::config::Check;
use conformkit_suite::{Fields, Pointer};

use super::*;
use crate::Outcome;
use crate::testing::{case, declaring, json, output};

const ONE_CHECK: &str = "check = [{ want = '/out' }]\n";
const TWO_CHECKS: &str =
    "check = [{ want = '/sum', got = '/sum' }, { want = '/max', got = '/max' }]\n";
const TWO_RUNS: &str = "runs = [{ fast = true }, { fast = false }]\n";
const STEPS: &str = "steps = '/then'\n";

fn verdict(case: &Case, replies: &[Reply]) -> Verdict {
    judge(case, replies, Hello::silence())
}

#[track_caller]
fn failed(verdict: Verdict) -> Failure {
    match verdict {
        Verdict::Failed(failure) => *failure,
        _ => panic!("the case did not fail: {verdict:?}"),
    }
}

#[track_caller]
fn failure(case: &Case, replies: &[Reply]) -> Failure {
    failed(verdict(case, replies))
}

fn crash() -> Failure {
    Failure::new(ErrorCode::AdapterCrashed, "died")
}

/// A case that wants each of its three steps' inputs, 1, 2 and 3, as that step's output.
fn three_steps(keys: &str) -> Case {
    let fixture = r#"{"a": 1, "out": 1, "then": [{"a": 2, "out": 2}, {"a": 3, "out": 3}]}"#;
    case(&format!("{ONE_CHECK}{STEPS}{keys}"), fixture)
}

#[test]
fn a_case_with_one_check_passes_or_fails_without_naming_it() {
    let case = case(ONE_CHECK, r#"{"a": 1, "out": 2}"#);
    assert_eq!(verdict(&case, &[output("2.0")]), Verdict::Passed);

    let wrong = failure(&case, &[output("3")]);
    assert_eq!(wrong.code, ErrorCode::WrongAnswer);
    assert_eq!(wrong.message, "the answer differs from what is wanted");
    assert_eq!(&*wrong.diff, "wanted: 2\ngiven:  3");
    assert!(wrong.checks.is_empty() && wrong.digest.is_some());

    assert_eq!(failure(&case, &[]).code, ErrorCode::ProtocolBroken);
    assert_eq!(failure(&case, &[Reply::unsupported("no")]).code, ErrorCode::Unsupported);
}

#[test]
fn the_checks_that_fail_are_named_unless_there_is_no_answer() {
    let case = case(TWO_CHECKS, r#"{"a": 1, "sum": 6, "max": 3}"#);
    assert_eq!(*failure(&case, &[output(r#"{"sum": 0, "max": 3}"#)]).checks, ["/sum"]);
    assert_eq!(*failure(&case, &[output("{}")]).checks, ["/max", "/sum"]);
    assert!(failure(&case, &[Reply::unsupported("no")]).checks.is_empty());

    let rejected = failure(&case, &[Reply::rejected("no")]);
    assert_eq!(rejected.code, ErrorCode::WronglyRejected);
    assert_eq!(*rejected.checks, ["/max", "/sum"]);
    assert_eq!(
        &*rejected.diff,
        "wanted: 6 at /sum, and 3 at /max\ngiven:  the error {\"message\":\"no\"}"
    );
}

#[test]
fn checks_of_one_field_are_numbered_and_those_of_none_are_named_by_the_answer() {
    let keys = "check = [{ want = '/out', got = '/x' }, { want = '/out', got = '/y' }]";
    let mut case = case(keys, r#"{"a": 1, "out": 1}"#);
    assert_eq!(*failure(&case, &[output(r#"{"x": 1}"#)]).checks, ["/out (2)"]);

    case.steps[0].wants[0].check = Arc::new(Check::default());
    case.steps[0].wants[1].check = Arc::new(Check { got: Pointer::of(["y"]), ..Check::default() });
    assert_eq!(*failure(&case, &[output("{}")]).checks, ["/y", "answer"]);
}

#[test]
fn accepting_invalid_input_is_another_failure_than_a_wrong_code() {
    let keys = "fails = '@.code'\ncheck = [{ want = '/code', from = 'error', got = '/code' }]";
    let case = case(keys, r#"{"a": 1, "code": "E1"}"#);
    assert_eq!(verdict(&case, &[Reply::error("E1", "")]), Verdict::Passed);
    assert_eq!(*failure(&case, &[Reply::error("E2", "")]).checks, ["/code"]);

    let accepted = failure(&case, &[output("1")]);
    assert_eq!(accepted.code, ErrorCode::WronglyAccepted);
    assert_eq!(*accepted.checks, ["/code", "verdict"]);
    assert_eq!(&*accepted.diff, "wanted: an error with \"E1\" at /code\ngiven:  1");
}

#[test]
fn a_case_may_want_only_a_rejection() {
    let case = case("fails = '@.bad'", r#"{"a": 1, "bad": true}"#);
    assert_eq!(verdict(&case, &[Reply::rejected("no")]), Verdict::Passed);
    assert_eq!(&*failure(&case, &[output("1")]).diff, "wanted: an error\ngiven:  1");
}

#[test]
fn a_case_that_may_fail_checks_the_kind_of_answer_that_it_gets() {
    let keys = "may_fail = '@.code'\n\
                check = [{ want = '/out' }, { want = '/code', from = 'error', got = '/code' }]";
    let mut case = case(keys, r#"{"a": 1, "out": 2, "code": "E1"}"#);
    assert_eq!(verdict(&case, &[output("2")]), Verdict::Passed);
    assert_eq!(verdict(&case, &[Reply::error("E1", "")]), Verdict::Passed);
    assert_eq!(*failure(&case, &[output("3")]).checks, ["/out"]);
    assert_eq!(*failure(&case, &[Reply::error("E2", "")]).checks, ["/code"]);

    // Once the step must be accepted, its wanted error cannot be met, unless that is blank.
    case.steps[0].expect = Expect::Accept;
    assert_eq!(*failure(&case, &[output("2")]).checks, ["/code"]);
    case.steps[0].wants[1].value = conformkit_suite::Held::Own(Value::Null);
    assert_eq!(verdict(&case, &[output("2")]), Verdict::Passed);

    case.steps[0].expect = Expect::Either;
    case.steps[0].wants.clear();
    assert_eq!(verdict(&case, &[output("2")]), Verdict::Passed);
}

#[test]
fn diagnostics_are_checked() {
    let case = case("check = [{ want = '/w', from = 'diagnostics' }]", r#"{"a": 1, "w": ["W1"]}"#);
    assert_eq!(verdict(&case, &[output("1").with_diagnostics(["W1"])]), Verdict::Passed);
    assert!(failure(&case, &[output("1")]).diff.starts_with("at diagnostics/0\n"));
}

#[test]
fn all_checks_must_hold_for_the_same_alternative() {
    let keys = TWO_CHECKS.replace(" }", ", any_of = true }");
    let case = case(&keys, r#"{"a": 1, "sum": [1, 2], "max": [3, 4]}"#);
    assert_eq!(verdict(&case, &[output(r#"{"sum": 2, "max": 4}"#)]), Verdict::Passed);
    assert_eq!(*failure(&case, &[output(r#"{"sum": 1, "max": 4}"#)]).checks, ["/max"]);

    let near_second = failure(&case, &[output(r#"{"sum": 0, "max": 4}"#)]);
    assert!(near_second.message.starts_with("the closest of 2 alternatives: "));
    assert_eq!(&*near_second.diff, "at /sum\nwanted: 2\ngiven:  0");
    assert!(
        failure(&case, &[Reply::rejected("")]).diff.starts_with("wanted: one of [1,2] at /sum")
    );
}

#[test]
fn an_optional_check_binds_only_an_implementation_that_declares_it() {
    let keys = TWO_CHECKS.replace("got = '/max'", "got = '/max', requires = 'max'");
    let case = case(&keys, r#"{"a": 1, "sum": 6, "max": 3}"#);
    let wrong_max = [output(r#"{"sum": 6, "max": 9}"#)];
    assert_eq!(judge(&case, &wrong_max, &declaring("min")), Verdict::Passed);
    assert_eq!(*failed(judge(&case, &wrong_max, &declaring("max"))).checks, ["/max"]);

    // The name is needed now, so that a baseline does not excuse `/max` once that binds.
    let rejected = failure(&case, &[Reply::rejected("")]);
    assert_eq!(*rejected.checks, ["/sum"]);
    assert!(rejected.diff.starts_with("wanted: 6 at /sum\n"));
}

#[test]
fn a_case_with_only_optional_checks_is_recorded_for_other_implementations() {
    let keys = "record = true\ncheck = [{ want = '/out', requires = 'x' }]";
    let mut case = case(keys, r#"{"a": 1, "out": 2}"#);
    assert_eq!(
        failed(judge(&case, &[Reply::rejected("")], &declaring("x"))).outcome(),
        Outcome::Failed
    );

    for expect in [Expect::Unstated, Expect::Either] {
        case.steps[0].expect = expect;
        assert_eq!(judge(&case, &[output("2")], &declaring("x")), Verdict::Passed);
        assert_eq!(verdict(&case, &[output("2")]), Verdict::Recorded(json(r#"{"output": 2}"#)));
    }
}

#[test]
fn a_case_that_expects_nothing_is_recorded_without_the_wording_of_errors() {
    let rejection = [Reply::error("E1", "wording")];
    let any_answer = case("record = true", r#"{"a": 1}"#);
    let expected = json(r#"{"error": {"code": "E1"}}"#);
    assert_eq!(verdict(&any_answer, &rejection), Verdict::Recorded(expected));

    let only_output = case("record = 'output'", r#"{"a": 1}"#);
    assert!(failure(&only_output, &rejection).diff.starts_with("wanted: an output\n"));

    let keys = format!("record = true\n{STEPS}{TWO_RUNS}");
    let two_steps = case(&keys, r#"{"a": 1, "then": [{"a": 2}]}"#);
    let expected = json(r#"[{"output": 1}, {"output": 2}]"#);
    assert_eq!(verdict(&two_steps, &["1", "1", "2", "2"].map(output)), Verdict::Recorded(expected));
}

#[test]
fn runs_must_agree_and_each_is_held_to_the_spelling_of_numbers() {
    let keys = format!("{TWO_RUNS}check = [{{ want = '/out', numbers = 'strict' }}]");
    let case = case(&keys, r#"{"a": 1, "out": 2}"#);
    assert_eq!(verdict(&case, &["2", "2"].map(output)), Verdict::Passed);
    assert_eq!(failure(&case, &["2", "2.0"].map(output)).code, ErrorCode::WrongAnswer);

    let disagreement = failure(&case, &["2", "3"].map(output));
    assert_eq!(
        disagreement.message,
        "the runs disagree; the first is fast = true, and the second fast = false"
    );
    assert_eq!(&*disagreement.diff, "at /output\nfirst:  2\nsecond: 3");

    assert_eq!(one_reply(&case, Ok(vec![output("5"), output("5")])), Ok(output("5")));
    assert_eq!(one_reply(&case, Ok(vec![output("2"), output("3")])), Err(disagreement));
}

#[test]
fn no_step_hides_another_and_the_most_severe_failure_is_shown() {
    let case = three_steps("");
    let wrong = failure(&case, &["1", "0", "0"].map(output));
    assert_eq!(*wrong.checks, ["follow-up 1: /out", "follow-up 2: /out"]);
    assert!(wrong.message.starts_with("follow-up 1: "));
    assert_eq!(wrong.input_in(&case).to_string(), r#"{"a":2}"#);

    let declined = failure(&case, &[output("0"), output("2"), Reply::unsupported("no")]);
    assert_eq!(declined.code, ErrorCode::Unsupported);
    assert_eq!(*declined.checks, ["/out", "follow-up 2: /out"]);
}

#[test]
fn a_crash_fails_its_step_and_all_later_steps() {
    let case = three_steps(TWO_RUNS);
    let cut_short = |replies: &[Reply]| judge_cut_short(&case, replies, crash(), Hello::silence());

    let in_second_step = cut_short(&["1", "1", "2"].map(output));
    assert_eq!(in_second_step.message, "follow-up 1: fast = false: died");
    assert_eq!(*in_second_step.checks, ["follow-up 1: /out", "follow-up 2: /out"]);

    let in_second_run = cut_short(&[output("1")]);
    assert_eq!(in_second_run.input_in(&case).to_string(), r#"{"a":1,"fast":false}"#);
    assert!(in_second_run.checks.is_empty());

    // An empty list means that every check failed, which a baseline of the first crash would notice.
    let after_a_wrong_answer = cut_short(&["0", "0"].map(output));
    assert_eq!(after_a_wrong_answer.message, "follow-up 1: fast = true: died");
    assert!(after_a_wrong_answer.checks.is_empty());
}

/// An implementation that gives these replies in turn, and then crashes.
struct Scripted(Vec<Reply>);

impl Conversation for Scripted {
    fn ask(&mut self, _: &Fields) -> Result<Reply, Failure> {
        if self.0.is_empty() { Err(crash()) } else { Ok(self.0.remove(0)) }
    }

    fn hello(&self) -> &Hello {
        Hello::silence()
    }
}

#[test]
fn the_usual_procedure_sends_every_request_until_a_crash() {
    let case = three_steps("");
    let conduct = |replies: &[Reply]| ByChecks.conduct(&case, &mut Scripted(replies.to_vec()));
    assert_eq!(conduct(&["1", "2", "3"].map(output)), Ok(Verdict::Passed));
    assert_eq!(conduct(&["1", "2"].map(output)).unwrap_err().message, "follow-up 2: died");
    assert!(ByChecks.output_agreement().is_none());
}

#[test]
fn only_an_accepting_reply_has_an_output() {
    assert_eq!(output_of(output("1")), Ok(json("1")));
    assert_eq!(output_of(Reply::rejected("")).unwrap_err().code, ErrorCode::WronglyRejected);
    assert_eq!(output_of(Reply::unsupported("why")).unwrap_err().message, "why");
}

#[test]
fn each_code_has_a_way_and_an_outcome() {
    for (code, way, outcome) in [
        (ErrorCode::AnswerNotPinned, Some(Way::Wrong), Outcome::Failed),
        (ErrorCode::Unsupported, Some(Way::Unsupported), Outcome::Unsupported),
        (ErrorCode::Panicked, Some(Way::Crash), Outcome::Errored),
        (ErrorCode::TimedOut, Some(Way::Hang), Outcome::Errored),
        (ErrorCode::UnexpectedPass, None, Outcome::Xpassed),
        (ErrorCode::CommandFailed, None, Outcome::Errored),
    ] {
        assert_eq!(Way::of(code), way);
        assert_eq!(Failure::new(code, "").outcome(), outcome);
    }
}

#[test]
fn stderr_goes_before_a_stack_trace_once() {
    let mut failure = Failure { stderr: "trace".to_owned(), ..crash() };
    failure.add_stderr("log\n");
    failure.add_stderr("log\n");
    assert_eq!(failure.stderr, "log\ntrace");
}
