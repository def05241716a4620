//! What the name of a field, a file or a folder suggests. Each list has its words between spaces.

/// What a case wants.
pub const EXPECTATION: &str = "expect expected expects expectation exp want wanted \
                               result results output outputs out answer returns stdout golden";
/// That a case must be rejected.
pub const FAILURE: &str = "error errors err invalid fail fails failure failures failing \
                           throw throws raise raises reject rejects rejected exception bad";
/// That it must be accepted.
pub const SUCCESS: &str = "valid success succeeds ok good";
/// What turns the word beside it round.
pub const NEGATION: &str = "not no non never without";
/// Beside a word of failure: that the failure is only allowed.
pub const PERMISSION: &str = "can may might allow allowed";
/// What may stand before another word of these lists, and leave its meaning as it is.
const QUALIFIERS: &str = "is has must should shall will expect expects expected exp want \
                          parse parser syntax compile runtime test raw";
pub const SKIPPING: &str = "skip skipped disabled";
/// What is input wherever it stands.
pub const INPUT: &str =
    "input inputs in given stdin src template expr expression selector args arguments";
/// What is usually input, and is the answer in some suites.
pub const LIKELY_INPUT: &str = "data dataset doc document instance schema query raw patch params \
                                parameters options config variables vars bindings context base \
                                partials request locale a b x y left right lhs rhs";
/// Prose for people, besides the labels that need no config.
pub const NOTE: &str = "desc comments note notes overview license";
/// What holds cases, or groups of them.
pub const NESTING: &str = "tests cases testcases groups suites examples vectors fixtures scenarios";

/// The words of `name`, in lower case: `expErrors` and `exp-errors` have the same.
pub fn of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether all of `name` is one word of the `list`.
pub fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|word| word.eq_ignore_ascii_case(name))
}

/// Whether any word of `name` is in the `list`.
pub fn suggests(name: &str, list: &str) -> bool {
    of(name).iter().any(|word| is_among(word, list))
}

/// Whether a field of this name could decide a verdict.
pub fn decides(name: &str) -> bool {
    [EXPECTATION, FAILURE, SUCCESS].iter().any(|list| suggests(name, list))
}

/// Whether `name` is a word of the `list`, with at most a word such as `is` or `must` before it.
pub fn plainly_says(name: &str, list: &str) -> bool {
    let mut words = of(name);
    words.retain(|word| !is_among(word, NESTING));
    match words.as_slice() {
        [only] => is_among(only, list),
        [first, last] => is_among(first, QUALIFIERS) && is_among(last, list),
        _ => false,
    }
}

/// Whether `name` plainly says that something is valid, or that it is not. `not_valid`,
/// `max_error` and `error_recovery` say neither.
pub fn verdict_in(name: &str) -> Option<bool> {
    let is_valid = plainly_says(name, SUCCESS);
    (is_valid || plainly_says(name, FAILURE)).then_some(is_valid)
}

#[test]
fn only_a_plain_name_gives_a_verdict() {
    let verdicts = |names: &str| names.split(' ').map(verdict_in).collect::<Vec<_>>();
    assert_eq!(verdicts("valid is_valid validTests"), [Some(true); 3]);
    assert_eq!(verdicts("invalid parseErrors must_fail"), [Some(false); 3]);
    assert_eq!(verdicts("not_valid no_errors error_recovery can_fail should_not_fail"), [None; 5]);
    assert_eq!(verdicts("almost_valid max_error on_error ignore_errors"), [None; 4]);
}
