//! Gherkin scenarios as cases. `Given` and `When` steps are the input; `Then` steps are kept back
//! and become checks, so the implementation does not judge itself.

use std::path::Path;
use std::sync::Arc;

use gherkin::{Feature, GherkinEnv, Scenario, StepType};
use regex::Regex;

use crate::cases::{Case, Expect, Origin, Step, Table, Want};
use crate::config::{Assertion, Check};
use crate::exact::Value;
use crate::{Document, ErrorCode, Pointer, Problem, Problems, Result};

/// Binds the text of steps to actions.
#[derive(Debug)]
pub(crate) struct Vocabulary {
    phrases: Vec<Phrase>,
    value_typing: Option<Value>,
}

#[derive(Debug)]
struct Phrase {
    pattern: Regex,
    /// For each capture, whether it is a bare number.
    is_number: Vec<bool>,
    is_assertion: bool,
    takes_table: bool,
    action: String,
    literals: Vec<Value>,
}

impl Vocabulary {
    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        let document = Document::read(path)?;
        let malformed = |pointer: &str| {
            let message =
                "a vocabulary has `steps`, each with an `action`, a `keyword` and a `text`";
            ErrorCode::MalformedCase
                .because(message)
                .in_file(path)
                .on_line(document.line_of(pointer))
        };
        let steps =
            document.value.get("steps").and_then(Value::as_array).ok_or_else(|| malformed(""))?;
        let phrases = steps.iter().enumerate().map(|(index, step)| {
            Phrase::of(step).ok_or_else(|| malformed(&format!("/steps/{index}")))
        });
        Ok(Self {
            phrases: phrases.collect::<Result<_, _>>()?,
            value_typing: document.value.get("value_typing").cloned(),
        })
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

    fn arguments(&self, text: &str) -> Option<Vec<Value>> {
        let found = self.pattern.captures(text)?;
        let captured =
            found.iter().skip(1).flatten().zip(&self.is_number).map(|(capture, is_number)| {
                match is_number {
                    true => capture.as_str().parse().unwrap_or_default(),
                    false => capture.as_str().replace("\\\"", "\"").into(),
                }
            });
        Some(captured.chain(self.literals.iter().cloned()).collect())
    }
}

/// The values that one row of `Examples` gives to the placeholders of an outline.
type Row<'a> = Vec<(&'a String, &'a String)>;

fn filled(text: &str, row: &Row<'_>) -> String {
    row.iter()
        .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("<{name}>"), value))
}

impl Table {
    /// The cases of a feature file. Problems lack the file's name.
    pub(crate) fn scenarios(self: &Arc<Self>, text: &str, origin: &Origin) -> Result<Vec<Case>> {
        let feature =
            Feature::parse(format!("{text}\n"), GherkinEnv::default()).map_err(|error| {
                let message = error.to_string();
                let line = message
                    .split(|character: char| !character.is_ascii_digit())
                    .find_map(|digits| digits.parse().ok());
                ErrorCode::SyntaxError.because(message).on_line(line.unwrap_or(1))
            })?;
        let (mut cases, mut problems) = (Vec::new(), Problems::default());
        let ruled = feature
            .rules
            .iter()
            .flat_map(|rule| rule.scenarios.iter().map(move |scenario| (Some(rule), scenario)));
        for (rule, scenario) in
            feature.scenarios.iter().map(|scenario| (None, scenario)).chain(ruled)
        {
            let backgrounds =
                feature.background.iter().chain(rule.and_then(|rule| rule.background.as_ref()));
            let steps: Vec<&gherkin::Step> = backgrounds
                .flat_map(|background| &background.steps)
                .chain(&scenario.steps)
                .collect();
            let outer: Vec<&String> = feature
                .tags
                .iter()
                .chain(rule.into_iter().flat_map(|rule| &rule.tags))
                .chain(&scenario.tags)
                .collect();
            let rows = rows(scenario);
            if rows.is_empty() {
                problems.0.push(
                    ErrorCode::NoCases
                        .because("the outline has no examples")
                        .on_line(scenario.position.line as u32),
                );
            }
            for (row, own_tags) in rows {
                let tags: Vec<String> = outer
                    .iter()
                    .copied()
                    .chain(own_tags)
                    .map(|tag| tag.trim_start_matches('@').to_owned())
                    .collect();
                let tier = tags
                    .iter()
                    .filter_map(|tag| tag.strip_prefix("tier:"))
                    .rfind(|tier| *tier != "core")
                    .unwrap_or("core");
                let values: String =
                    row.iter().map(|(name, value)| format!(" [{name}: {value}]")).collect();
                let Some(steps) = problems.absorb(self.steps(&steps, &row)) else { continue };
                cases.push(Case {
                    id: format!("{}::{}{values}", origin.file, scenario.name),
                    has_repeated_name: false,
                    origin: Origin { tier: tier.into(), ..origin.clone() },
                    line: scenario.position.line as u32,
                    description: scenario.description.clone(),
                    tags,
                    rules: Vec::new(),
                    operation: None,
                    is_skipped: false,
                    steps,
                    fields: Value::Null,
                    table: Arc::clone(self),
                });
            }
        }
        problems.0.dedup();
        if cases.is_empty() && problems.0.is_empty() {
            problems.0.push(ErrorCode::NoCases.because("the feature has no scenario").on_line(1));
        }
        problems.or(cases)
    }

    /// One request for each run of `Then` steps, holding every action before it.
    fn steps(&self, written: &[&gherkin::Step], row: &Row<'_>) -> Result<Vec<Step>, Problem> {
        let (mut actions, mut steps, mut is_asked) =
            (Vec::<Value>::new(), Vec::<Step>::new(), false);
        let phrases = || self.vocabulary.iter().flat_map(|vocabulary| &vocabulary.phrases);
        for step in written {
            let text = filled(step.value.trim(), row);
            let unknown = |reason: &str| {
                ErrorCode::UnknownStep
                    .because(format!("`{text}` {reason}"))
                    .on_line(step.position.line as u32)
            };
            let fitting = phrases()
                .filter(|phrase| phrase.is_assertion == (step.ty == StepType::Then))
                .chain(phrases());
            let (phrase, arguments) = fitting
                .filter_map(|phrase| Some((phrase, phrase.arguments(&text)?)))
                .next()
                .ok_or_else(|| unknown("is not in the vocabulary"))?;
            if phrase.takes_table != step.table.is_some()
                || phrase.is_assertion && (step.table.is_some() || step.docstring.is_some())
            {
                return Err(unknown(
                    "and its entry in the vocabulary differ on a table, or it asserts one, which nothing would check",
                ));
            }
            if !phrase.is_assertion {
                let table = step.table.as_ref().map(|table| {
                    table
                        .rows
                        .iter()
                        .map(|cells| cells.iter().map(|cell| filled(cell, row)).collect::<Value>())
                        .collect()
                });
                let members = [
                    ("action", Some(phrase.action.as_str().into())),
                    ("args", Some(Value::Array(arguments))),
                    ("table", table),
                    ("text", step.docstring.as_ref().map(|text| filled(text, row).into())),
                ];
                actions.push(Value::object(
                    members.into_iter().filter_map(|(name, value)| Some((name, value?))),
                ));
                is_asked = false;
                continue;
            }
            if !std::mem::replace(&mut is_asked, true) {
                steps.push(self.request(&actions));
            }
            let assertions = self
                .config
                .assertions
                .get(&phrase.action)
                .filter(|assertions| !assertions.is_empty());
            for assertion in assertions.ok_or_else(|| {
                unknown(&format!(
                    "asserts `{}`, which the config's `assertions` lacks",
                    phrase.action
                ))
            })? {
                let want = want(assertion, &arguments).map_err(|reason| unknown(&reason))?;
                steps.iter_mut().last().into_iter().for_each(|step| step.wants.push(want.clone()));
            }
        }
        if steps.is_empty() {
            let line = written.last().map_or(1, |step| step.position.line as u32);
            return Err(ErrorCode::AssertsNothing
                .because("the scenario has no `Then` step")
                .on_line(line));
        } else if !is_asked {
            steps.push(self.request(&actions));
        }
        Ok(steps)
    }

    /// The reply must list the actions that were performed, so one that is passed over shows.
    fn request(&self, actions: &[Value]) -> Step {
        let typing =
            self.vocabulary.as_ref().and_then(|vocabulary| vocabulary.value_typing.clone());
        let performed = Want {
            check: Arc::new(Check { got: Pointer::of(["performed"]), ..Check::default() }),
            value: actions.iter().filter_map(|action| action.get("action").cloned()).collect(),
        };
        let input = Value::object(
            [("steps", Value::Array(actions.to_vec()))]
                .into_iter()
                .chain(typing.map(|typing| ("valueTyping", typing))),
        );
        Step { input, expect: Expect::Accept, wants: vec![performed] }
    }
}

/// One empty row for a plain scenario; each with the tags of its `Examples`.
fn rows(scenario: &Scenario) -> Vec<(Row<'_>, &[String])> {
    if scenario.examples.is_empty() {
        return vec![(Row::new(), &[])];
    }
    let tables = scenario.examples.iter().filter_map(|examples| {
        Some((examples.table.as_ref()?.rows.split_first()?, examples.tags.as_slice()))
    });
    tables
        .flat_map(|((names, rows), tags)| {
            rows.iter().map(move |row| (names.iter().zip(row).collect(), tags))
        })
        .collect()
}

fn want(assertion: &Assertion, arguments: &[Value]) -> Result<Want, String> {
    fn substituted(value: &Value, arguments: &[Value]) -> Result<Value, String> {
        let index = value
            .as_str()
            .and_then(|text| text.strip_prefix('{')?.strip_suffix('}')?.parse::<usize>().ok());
        match (value, index) {
            (_, Some(index)) => {
                arguments.get(index).cloned().ok_or_else(|| format!("has no argument {value}"))
            }
            (Value::Array(items), _) => {
                items.iter().map(|item| substituted(item, arguments)).collect()
            }
            _ => Ok(value.clone()),
        }
    }
    let place: Pointer = assertion.got.parse()?;
    let tokens = place
        .tokens()
        .iter()
        .map(|token| Ok(substituted(&token.as_str().into(), arguments)?.to_text().into_owned()));
    let got = Pointer::of(tokens.collect::<Result<Vec<_>, String>>()?);
    let value = match (substituted(&assertion.want, arguments)?, &assertion.split) {
        (Value::String(text), Some(separator)) => text.split(separator).map(str::trim).collect(),
        (Value::String(text), None) if assertion.typed => text
            .parse()
            .ok()
            .filter(|value: &Value| value.as_str().is_none())
            .unwrap_or(text.into()),
        (value, _) => value,
    };
    Ok(Want {
        check: Arc::new(Check {
            got,
            compare: assertion.compare,
            tolerance: assertion.tolerance,
            ..Check::default()
        }),
        value,
    })
}
