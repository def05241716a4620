//! The file that says what the steps of Gherkin scenarios mean.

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
    /// Its path, as the config has it.
    pub path: String,
    phrases: Vec<Phrase>,
    /// What the config's `comments` says is prose, though it may look like a step or a heading.
    prose: Vec<LinePattern>,
    /// How the suite types values that are written as text. Adapters get it as it is.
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
    /// Its `text`, as it is written.
    text: String,
    pattern: Regex,
    /// The pattern with any word in place of each number. Only error messages need it.
    loose_pattern: OnceLock<Option<Regex>>,
    parameters: Vec<Parameter>,
    /// Whether it has words of its own, besides its parameters.
    has_words: bool,
    /// Whether it is a `Then` step.
    pub is_assertion: bool,
    /// Whether the step has a table.
    pub takes_table: bool,
    /// What adapters, or the config's `assertions`, call it.
    pub action: String,
    /// The arguments that follow those which it captures.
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
            phrases.push(Phrase::of(step).map_err(|reason| malformed(&place, reason))?);
        }
        let value_typing = document.value.get("value_typing").cloned();
        Ok(Self { path: path.to_owned(), phrases, prose, value_typing })
    }

    /// Whether `action` is that of a `Then` step.
    pub(crate) fn asserts(&self, action: &str) -> bool {
        self.phrases.iter().any(|phrase| phrase.is_assertion && phrase.action == action)
    }

    /// The phrases that `text` could be, in the order of the file.
    pub fn matching(&self, text: &str) -> impl Iterator<Item = &Phrase> {
        self.phrases.iter().filter(|phrase| phrase.pattern.is_match(text))
    }

    /// The text of a phrase that `step` would fit, if its holes for numbers took any word.
    pub fn fitting_but_for_a_number(&self, step: &str) -> Option<&str> {
        let fits = |phrase: &&Phrase| {
            let loose = phrase.loose_pattern.get_or_init(|| {
                let strict = phrase.pattern.as_str();
                Regex::new(&strict.replace(Parameter::Number.pattern(), Parameter::Word.pattern()))
                    .ok()
            });
            loose.as_ref().is_some_and(|loose| loose.is_match(step))
        };
        self.phrases.iter().find(fits).map(|phrase| phrase.text.as_str())
    }

    /// Whether the config says that this `line` of a description is only that.
    pub fn is_prose(&self, line: &str) -> bool {
        self.prose.iter().any(|pattern| pattern.0.is_match(line).unwrap_or(false))
    }

    /// Whether `text` is plainly a step. That it fits a phrase such as `{}` shows nothing.
    pub fn recognises(&self, text: &str) -> bool {
        self.matching(text).any(|phrase| phrase.has_words)
    }
}

/// An entry may have members for other tools, so only one that is nearly ours is refused.
fn misspelt_member(entry: &Value) -> Option<String> {
    entry.as_object()?.keys().find_map(|name| {
        let meant = spelling::meant(name, ["datatable", "literals"].into_iter())?;
        Some(format!("`{name}` would be ignored; did you mean `{meant}`?"))
    })
}

impl Phrase {
    fn of(entry: &Value) -> Result<Self, &'static str> {
        /// An escaped brace, a hole, or a brace that opens none.
        static BRACES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\\\{|\{(?<name>[^{}]*)\}|\{").expect("the pattern is valid")
        });
        let member = |name: &str| {
            let found = entry.get(name).and_then(Value::as_str);
            found.ok_or("each of the `steps` has a `keyword`, a `text` and an `action`")
        };

        let text = member("text")?;
        let mut pattern = "(?s)^".to_owned();
        let mut parameters = Vec::new();
        let mut done = 0;
        for found in BRACES.captures_iter(text) {
            let range = found.get_match().range();
            pattern += &regex::escape(&text[done..range.start]);
            done = range.end;
            if let Some(name) = found.name("name") {
                let is_quoted = text[..range.start].ends_with('"') && text[done..].starts_with('"');
                let parameter = Parameter::named(name.as_str(), is_quoted);
                pattern += parameter.pattern();
                parameters.push(parameter);
            } else if &found[0] == "{" {
                return Err("a `{` in `text` has no `}`; the character itself is written `\\{`");
            } else {
                pattern += r"\{";
            }
        }
        pattern += &regex::escape(&text[done..]);
        pattern += "$";

        Ok(Self {
            text: text.to_owned(),
            loose_pattern: OnceLock::new(),
            pattern: Regex::new(&pattern).map_err(|_| "the `text` is too long")?,
            parameters,
            has_words: BRACES.split(text).any(|words| !words.trim().is_empty()),
            is_assertion: member("keyword")?.eq_ignore_ascii_case("then"),
            takes_table: entry.get("datatable") == Some(&true.into()),
            action: member("action")?.to_owned(),
            literals: entry.get("literals").map_or(&[][..], Value::one_or_many).to_vec(),
        })
    }

    /// What it captures of `text`, which it matches.
    pub fn captures(&self, text: &str) -> Vec<Value> {
        let Some(found) = self.pattern.captures(text) else { return Vec::new() };
        let captured = found.iter().skip(1).flatten().zip(&self.parameters);
        captured.map(|(capture, parameter)| parameter.value(capture.as_str())).collect()
    }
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

    /// A regular expression with one group.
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
        let phrase = Phrase::of(&Value::object(members.map(|(name, own)| (name, own.into()))))?;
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
