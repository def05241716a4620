//! The file that says what the steps of Gherkin scenarios mean.

use std::path::Path;

use regex::Regex;

use crate::exact::Value;
use crate::{Document, ErrorCode, Problem};

/// Binds the text of steps to actions.
#[derive(Debug)]
pub struct Vocabulary {
    /// Its path within the suite.
    pub path: String,
    phrases: Vec<Phrase>,
    /// How the suite types values that are written as text. Adapters get it as it is.
    pub(crate) value_typing: Option<Value>,
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

/// One entry of a vocabulary.
#[derive(Debug)]
#[cfg_attr(not(feature = "suites"), allow(dead_code))]
pub(crate) struct Phrase {
    pattern: Regex,
    /// For each capture, whether it is a bare number.
    is_number: Vec<bool>,
    pub is_assertion: bool,
    pub takes_table: bool,
    pub action: String,
    pub literals: Vec<Value>,
}

impl Vocabulary {
    pub(super) fn read(root: &Path, path: &str) -> Result<Self, Problem> {
        let file = root.join(path);
        let document = Document::read(&file)?;
        let malformed = |pointer: &str| {
            let message =
                "a vocabulary has `steps`, each with an `action`, a `keyword` and a `text`";
            ErrorCode::MalformedCase
                .because(message)
                .in_file(&file)
                .on_line(document.line_of(pointer))
        };
        let steps =
            document.value.get("steps").and_then(Value::as_array).ok_or_else(|| malformed(""))?;
        let phrases = steps.iter().enumerate().map(|(index, step)| {
            Phrase::of(step).ok_or_else(|| malformed(&format!("/steps/{index}")))
        });
        Ok(Self {
            path: path.to_owned(),
            phrases: phrases.collect::<Result<_, _>>()?,
            value_typing: document.value.get("value_typing").cloned(),
        })
    }

    /// Whether `action` is that of a `Then` step.
    pub(crate) fn asserts(&self, action: &str) -> bool {
        self.phrases.iter().any(|phrase| phrase.is_assertion && phrase.action == action)
    }

    /// The phrase that `text` is, with what it captures. One of the wanted sort comes first.
    #[cfg_attr(not(feature = "suites"), allow(dead_code))]
    pub(crate) fn bind(&self, text: &str, is_assertion: bool) -> Option<(&Phrase, Vec<Value>)> {
        let preferred = self.phrases.iter().filter(|phrase| phrase.is_assertion == is_assertion);
        preferred.chain(&self.phrases).find_map(|phrase| Some((phrase, phrase.captures(text)?)))
    }
}

impl Phrase {
    /// In `text`, `"{x}"` captures a quoted string and `{x}` a number.
    fn of(step: &Value) -> Option<Self> {
        let (mut text, mut pattern, mut is_number) =
            (step.get("text")?.as_str()?, "^".to_owned(), Vec::new());
        while let Some((literal, rest)) = text.split_once('{') {
            text = rest.split_once('}')?.1;
            let is_quoted = literal.ends_with('"') && text.starts_with('"');
            pattern += &regex::escape(literal);
            pattern += if is_quoted {
                r#"((?:[^"\\]|\\.)*)"#
            } else {
                r"(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)"
            };
            is_number.push(!is_quoted);
        }
        Some(Self {
            pattern: Regex::new(&format!("{pattern}{}$", regex::escape(text))).ok()?,
            is_number,
            is_assertion: step.get("keyword")?.as_str()?.eq_ignore_ascii_case("then"),
            takes_table: step.get("datatable") == Some(&true.into()),
            action: step.get("action")?.as_str()?.to_owned(),
            literals: step.get("literals").map_or(&[][..], Value::one_or_many).to_vec(),
        })
    }

    fn captures(&self, text: &str) -> Option<Vec<Value>> {
        let found = self.pattern.captures(text)?;
        let captured =
            found.iter().skip(1).flatten().zip(&self.is_number).map(|(capture, is_number)| {
                match is_number {
                    true => capture.as_str().parse().unwrap_or_default(),
                    false => capture.as_str().replace("\\\"", "\"").into(),
                }
            });
        Some(captured.collect())
    }
}
