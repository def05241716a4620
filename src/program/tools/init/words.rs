//! What the name of a field, a file or a folder suggests. A list of words is one string, with
//! spaces between the words.

/// Words for what a case expects.
pub const EXPECTATION: &str = "expect expected expects expectation exp want wanted \
                               result results output outputs out answer returns stdout golden";
/// Words that say that a case must be rejected.
pub const FAILURE: &str = "error errors err invalid fail fails failure failures failing \
                           throw throws raise raises reject rejects rejected exception bad";
/// Words that say that a case must be accepted.
pub const SUCCESS: &str = "valid success succeeds ok good";
/// Words that negate the word beside them.
pub const NEGATION: &str = "not no non never without";
/// Beside a word of failure, these say that the failure is allowed but not required.
pub const PERMISSION: &str = "can may might allow allowed";
/// Words that may precede a word of the other lists without changing its meaning.
const QUALIFIERS: &str = "is has must should shall will expect expects expected exp want \
                          parse parser syntax compile runtime test raw";
/// Words that say that a case is skipped.
pub const SKIPPING: &str = "skip skipped disabled";
/// Words that always mean an input.
pub const INPUT: &str =
    "input inputs in given stdin src template expr expression selector args arguments";
/// Words that usually mean an input, but mean the answer in some suites.
pub const LIKELY_INPUT: &str = "data dataset doc document instance schema query raw patch params \
                                parameters options config variables vars bindings context base \
                                partials request locale a b x y left right lhs rhs";
/// Names of fields with prose for people, other than the labels that need no config.
pub const NOTE: &str = "desc comments note notes overview license";
/// Names of members that hold cases, or groups of cases.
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

/// Whether all of `name` is a word that always or usually means an input.
pub fn names_an_input(name: &str) -> bool {
    is_among(name, INPUT) || is_among(name, LIKELY_INPUT)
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
