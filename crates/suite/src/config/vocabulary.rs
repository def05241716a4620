//! The vocabulary of a Gherkin suite: a file that lists the phrases which steps may use, and binds
//! each phrase to an action.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::LinePattern;
use crate::document::decimal_literal;
use crate::exact::Value;
use crate::{Document, ErrorCode, Problem, spelling};

/// Binds the text of steps to actions.
#[derive(Debug)]
pub struct Vocabulary {
    /// The vocabulary's path, as the config has it.
    pub path: String,
    phrases: Vec<Phrase>,
    /// The config's `comments`: patterns for lines that are prose, though they look like a step or
    /// a heading.
    prose: Vec<LinePattern>,
    /// The vocabulary's note on how text is turned into typed values. It is passed on to adapters
    /// unchanged.
    pub(crate) value_typing: Option<Value>,
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.prose == other.prose
    }
}

/// One entry of a vocabulary.
#[derive(Debug)]
pub struct Phrase {
    /// The entry's `text`, as it is written.
    text: String,
    /// Matches the whole text of a step, with one group for each parameter.
    pattern: Regex,
    /// The pattern with any word in place of each number. Only error messages need it.
    loose_pattern: OnceLock<Option<Regex>>,
    parameters: Vec<Parameter>,
    /// Whether the text has any words besides its holes.
    has_words: bool,
    /// Whether this is a `Then` step.
    pub is_assertion: bool,
    /// Whether the step has a table.
    pub takes_table: bool,
    /// The name by which adapters, or the config's `assertions`, know the step.
    pub action: String,
    /// Fixed arguments, which follow the arguments that are captured from the step.
    pub literals: Vec<Value>,
}

/// What a hole in the text of a phrase captures. The names are those of Cucumber Expressions.
#[derive(Clone, Copy, Debug)]
enum Parameter {
    /// `"{x}"`: what stands between those quotes.
    InQuotes,
    /// `{string}`: text in double or single quotes.
    String,
    /// `{word}`: text without white space.
    Word,
    /// `{}`: any text.
    Anything,
    /// Any other name: a number.
    Number,
}

impl Vocabulary {
    /// Reads `file`, which the config calls `path`.
    pub(super) fn read(file: &Path, path: &str, prose: Vec<LinePattern>) -> Result<Self, Problem> {
        let document = Document::read(file)?;
        let malformed = |pointer: &str, message: &str| {
            let line = document.line_of(pointer);
            ErrorCode::MalformedCase.because(message).in_file(file).on_line(line)
        };
        let steps = document.value.get("steps").and_then(Value::as_array);
        let steps = steps.ok_or_else(|| malformed("", "a vocabulary has a list called `steps`"))?;

        let mut phrases = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let place = format!("/steps/{index}");
            if let Some(reason) = misspelt_member(step) {
                return Err(malformed(&place, &reason));
            }
            phrases.push(Phrase::parse(step).map_err(|reason| malformed(&place, reason))?);
        }
        let value_typing = document.value.get("value_typing").cloned();
        Ok(Self { path: path.to_owned(), phrases, prose, value_typing })
    }

    /// Whether `action` belongs to a `Then` step.
    pub(crate) fn asserts(&self, action: &str) -> bool {
        self.phrases.iter().any(|phrase| phrase.is_assertion && phrase.action == action)
    }

    /// The phrases that match the `text` of a step, in the order of the file.
    pub fn matching(&self, text: &str) -> impl Iterator<Item = &Phrase> {
        self.phrases.iter().filter(|phrase| phrase.pattern.is_match(text))
    }

    /// The text of a phrase that `step` would match if its holes for numbers took any word.
    pub fn fitting_but_for_a_number(&self, step: &str) -> Option<&str> {
        let phrase = self.phrases.iter().find(|phrase| phrase.matches_loosely(step))?;
        Some(&phrase.text)
    }

    /// Whether the config says that this `line` of a description is prose, and no mistyped step.
    pub fn is_prose(&self, line: &str) -> bool {
        self.prose.iter().any(|pattern| pattern.0.is_match(line).unwrap_or(false))
    }

    /// Whether `text` is clearly a step. A phrase that has only holes, such as `{}`, matches any
    /// text and so does not count.
    pub fn recognises(&self, text: &str) -> bool {
        self.matching(text).any(|phrase| phrase.has_words)
    }
}

/// Describes a member of `entry` whose name is a typo for an optional member. Other unknown members
/// are allowed, because other tools may read the same file.
fn misspelt_member(entry: &Value) -> Option<String> {
    entry.as_object()?.keys().find_map(|name| {
        let meant = spelling::meant(name, ["datatable", "literals"].into_iter())?;
        Some(format!("`{name}` would be ignored; did you mean `{meant}`?"))
    })
}

impl Phrase {
    /// Reads one entry of a vocabulary's `steps`.
    fn parse(entry: &Value) -> Result<Self, &'static str> {
        let member = |name: &str| {
            let text = entry.get(name).and_then(Value::as_str);
            text.ok_or("each of the `steps` has a `keyword`, a `text` and an `action`")
        };

        let text = member("text")?;
        let (pattern, parameters) = compile(text)?;
        Ok(Self {
            text: text.to_owned(),
            pattern,
            loose_pattern: OnceLock::new(),
            parameters,
            has_words: BRACES.split(text).any(|words| !words.trim().is_empty()),
            is_assertion: member("keyword")?.eq_ignore_ascii_case("then"),
            takes_table: entry.get("datatable") == Some(&true.into()),
            action: member("action")?.to_owned(),
            literals: entry.get("literals").map(Value::one_or_many).unwrap_or_default().to_vec(),
        })
    }

    /// Whether `step` would match if the holes for numbers took any word.
    fn matches_loosely(&self, step: &str) -> bool {
        let loose_pattern = self.loose_pattern.get_or_init(|| {
            let strict = self.pattern.as_str();
            Regex::new(&strict.replace(Parameter::Number.pattern(), Parameter::Word.pattern())).ok()
        });
        loose_pattern.as_ref().is_some_and(|pattern| pattern.is_match(step))
    }

    /// The values that fill the holes of this phrase in the `text` of a step that it matches.
    pub fn captures(&self, text: &str) -> Vec<Value> {
        let Some(captures) = self.pattern.captures(text) else { return Vec::new() };
        // Group 0 is the whole match.
        let groups = captures.iter().skip(1).flatten();
        groups
            .zip(&self.parameters)
            .map(|(group, parameter)| parameter.value(group.as_str()))
            .collect()
    }
}

/// Matches an escaped brace, a hole, or a brace that opens no hole.
static BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\\{|\{(?<name>[^{}]*)\}|\{").expect("the pattern is valid"));

/// Turns the `text` of a phrase into a regular expression, and lists what each of its groups
/// captures.
fn compile(text: &str) -> Result<(Regex, Vec<Parameter>), &'static str> {
    let mut pattern = "(?s)^".to_owned();
    let mut parameters = Vec::new();
    let mut copied_up_to = 0;

    for braces in BRACES.captures_iter(text) {
        let range = braces.get_match().range();
        pattern += &regex::escape(&text[copied_up_to..range.start]);
        copied_up_to = range.end;

        if let Some(name) = braces.name("name") {
            let is_quoted =
                text[..range.start].ends_with('"') && text[range.end..].starts_with('"');
            let parameter = Parameter::named(name.as_str(), is_quoted);
            pattern += parameter.pattern();
            parameters.push(parameter);
        } else if &braces[0] == "{" {
            return Err("a `{` in `text` has no `}`; the character itself is written `\\{`");
        } else {
            pattern += r"\{";
        }
    }
    pattern += &regex::escape(&text[copied_up_to..]);
    pattern += "$";

    let regex = Regex::new(&pattern).map_err(|_| "the `text` is too long")?;
    Ok((regex, parameters))
}

impl Parameter {
    fn named(name: &str, is_quoted: bool) -> Self {
        match name {
            "" => Self::Anything,
            _ if is_quoted => Self::InQuotes,
            "string" => Self::String,
            "word" => Self::Word,
            _ => Self::Number,
        }
    }

    /// A regular expression for this parameter, with exactly one group.
    fn pattern(self) -> &'static str {
        match self {
            Self::InQuotes => r#"((?:[^"\\]|\\.)*)"#,
            Self::String => r#"("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"#,
            Self::Word => r"(\S+)",
            Self::Anything => "(.*)",
            // A numeral such as 007 would lose its zeros, so it is no number here.
            Self::Number => {
                r"([-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?)"
            }
        }
    }

    /// Converts the text that this parameter's group has `captured` into an argument.
    fn value(self, captured: &str) -> Value {
        match self {
            Self::InQuotes => captured.replace("\\\"", "\"").into(),
            Self::String => {
                let inside = &captured[1..captured.len() - 1];
                inside.replace("\\\"", "\"").replace("\\'", "'").into()
            }
            Self::Word | Self::Anything => captured.into(),
            Self::Number => {
                let number = decimal_literal(captured).and_then(|literal| literal.parse().ok());
                number.unwrap_or_else(|| captured.into())
            }
        }
    }
}

#[test]
fn each_sort_of_hole_captures_its_own_sort_of_text() {
    let captures = |text: &str, step: &str| {
        let members = [("keyword", "given"), ("action", "a"), ("text", text)];
        let phrase =
            Phrase::parse(&Value::object(members.map(|(name, value)| (name, value.into()))))?;
        let is_match = phrase.pattern.is_match(step);
        Ok(is_match.then(|| Value::Array(phrase.captures(step)).to_string()))
    };
    for (text, step, expected) in [
        (r#""{word}" is {n}."#, r#""a \"b" is -.5e3."#, Some(r#"["a \"b",-0.5e3]"#)),
        ("a {word}-flag", "a Boolean-flag", Some(r#"["Boolean"]"#)),
        ("a {word}", "a b c", None),
        ("{string} or {string}", r#"'it\'s' or "\d""#, Some(r#"["it's","\\d"]"#)),
        ("{word}: {}", "a: b (c)", Some(r#"["a","b (c)"]"#)),
        (r#"say "{}""#, r#"say "a "b"""#, Some(r#"["a \"b\""]"#)),
        (r"\{a: {n}}", "{a: 1}", Some("[1]")),
        ("{n}", "007", None),
    ] {
        assert_eq!(captures(text, step), Ok::<_, &str>(expected.map(str::to_owned)), "{text}");
    }
    assert!(captures("a {b", "").is_err());
}
