//! What the name of a field, a file or a folder suggests.

/// What a case wants.
pub const EXPECTATION: &[&str] = &[
    "expect",
    "expected",
    "expects",
    "expectation",
    "exp",
    "want",
    "wanted",
    "result",
    "results",
    "output",
    "outputs",
    "out",
    "answer",
    "outcome",
    "returns",
    "canonical",
    "golden",
    "stdout",
    "parsed",
    "rendered",
    "serialized",
    "normalized",
    "matches",
];
/// That a case must be rejected.
pub const FAILURE: &[&str] = &[
    "error",
    "errors",
    "err",
    "invalid",
    "fail",
    "fails",
    "failure",
    "failures",
    "failing",
    "throw",
    "throws",
    "raise",
    "raises",
    "reject",
    "rejects",
    "rejected",
    "exception",
    "negative",
    "bad",
];
/// That it must be accepted.
pub const SUCCESS: &[&str] = &["valid", "success", "succeeds", "ok", "good", "positive"];
/// Beside a word of failure: that the failure is only allowed.
pub const PERMISSION: &[&str] = &["can", "may", "might", "allow", "allowed"];
pub const SKIPPING: &[&str] = &["skip", "skipped", "disabled"];
/// What is input wherever it stands.
pub const INPUT: &[&str] = &[
    "input",
    "inputs",
    "in",
    "given",
    "stdin",
    "src",
    "template",
    "partials",
    "dataset",
    "expr",
    "expression",
    "selector",
    "patch",
    "args",
    "arguments",
    "params",
    "parameters",
    "options",
    "config",
    "variables",
    "vars",
    "bindings",
    "context",
    "base",
    "request",
    "locale",
];
/// What is input too, unless another field is called `input`.
pub const SUBJECT: &[&str] = &[
    "data", "doc", "document", "instance", "schema", "query", "raw", "a", "b", "x", "y", "left",
    "right", "lhs", "rhs",
];
/// What is input only if nothing else is, as it can also be an answer.
pub const MAYBE_INPUT: &[&str] =
    &["value", "text", "string", "source", "code", "pattern", "url", "uri", "href"];
/// What is so often an answer that it is never sent unless it is named as input.
pub const MAYBE_ANSWER: &[&str] = &[
    "tree",
    "ast",
    "tokens",
    "events",
    "dump",
    "trace",
    "status",
    "exit",
    "stderr",
    "verdict",
    "warnings",
    "diagnostics",
    "html",
    "json",
];
/// What names a case, best first.
pub const NAME: &[&str] = &["name", "id", "title", "description", "desc", "comment"];
/// Prose for people.
pub const NOTE: &[&str] = &["$comment", "comments", "note", "notes", "overview", "spec"];
pub const TAG: &[&str] = &["tags", "tag", "category", "section", "level"];
/// What holds cases, or groups of them.
pub const NESTING: &[&str] =
    &["tests", "cases", "testcases", "groups", "suites", "examples", "vectors", "fixtures"];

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

/// Whether any word of `name` is among `words`.
pub fn suggests(name: &str, words: &[&str]) -> bool {
    of(name).iter().any(|word| words.contains(&word.as_str()))
}

/// Whether `word` is among those for input.
pub fn is_input(word: &str) -> bool {
    INPUT.contains(&word) || SUBJECT.contains(&word)
}

/// Whether a field of this name would decide a verdict.
pub fn decides(name: &str) -> bool {
    [EXPECTATION, FAILURE, SUCCESS].iter().any(|words| suggests(name, words))
}

/// Whether a field of this name is there only for people.
pub fn is_remark(name: &str) -> bool {
    NAME.contains(&name) || NOTE.contains(&name)
}
