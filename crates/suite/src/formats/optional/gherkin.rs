//! `format = "gherkin"`: a list with an item for each scenario, or for each row of its examples.
//!
//! `parser` reads a file into the types of `syntax`, and `lints` finds the mistakes that Gherkin
//! would accept. `pickles` then expands backgrounds and outlines, and this file makes an item of
//! each result.
//!
//! An item has `name`, `tags` and `steps`. It may have `description`, `tier`, and `examples` with
//! the cells of its row that no placeholder uses. Each step is looked up in the table's vocabulary,
//! and becomes one of these:
//!
//! - `{perform: {action, args, table, text, mediaType}}`, for the implementation to perform;
//! - `{assert, args, literals, table, text}`, for a `Then` step;
//! - `{unbound}` with the reason, for a step that does not fit the vocabulary.

mod languages;
mod lints;
mod parser;
mod pickles;
mod syntax;

pub use languages::StepType;
pub use pickles::{Cell, Pickle};
pub use syntax::{DocString, Row, Step};

use crate::config::{DEFAULT_TIER, Phrase, Vocabulary};
use crate::exact::Value;
use crate::formats::stated_lines::{LINE, with_stated_lines};
use crate::formats::{Contents, ListBuilder};
use crate::{ErrorCode, Problem, Problems};

/// The scenarios of a feature file as Cucumber would run them, or else each fault in its syntax.
pub fn pickles(text: &str) -> Result<Vec<Pickle>, Problems> {
    let mut scenarios = Vec::new();
    pickles::compile(&parser::parse(text)?, |pickle| {
        scenarios.push(pickle);
        Ok(())
    })?;
    Ok(scenarios)
}

/// Parses a feature file, and binds its steps with `vocabulary`.
pub(super) fn read(text: &str, vocabulary: &Vocabulary) -> Result<Contents, Problem> {
    if text.contains('\r') && !text.contains('\n') {
        let message = "the lines end in CR alone; save the file with LF or CRLF";
        return Err(ErrorCode::SyntaxError.because(message).on_line(1));
    }

    let mut list = ListBuilder::default();
    match parser::parse(text) {
        Err(problems) => list.lost = problems,
        Ok(feature) => {
            list.lost.extend(lints::check(&feature, vocabulary));
            pickles::compile(&feature, |pickle| {
                let line = pickle.line;
                list.push(scenario_item(pickle, vocabulary), line)
            })?;
        }
    }

    // Each step states its own line, which is more exact than the line of its item.
    let items = list.items.into_iter().map(|(item, _)| item).collect();
    let document =
        with_stated_lines(items).map_err(|reason| ErrorCode::SyntaxError.because(reason))?;
    Ok(Contents { lost: list.lost, ..Contents::whole(document, text) })
}

/// An object of those `members` that have a value.
fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    Value::object(members.into_iter().filter_map(|(name, value)| Some((name, value?))))
}

fn unless_empty(text: String) -> Option<Value> {
    (!text.is_empty()).then(|| text.into())
}

fn list_unless_empty(values: Vec<Value>) -> Option<Value> {
    (!values.is_empty()).then_some(Value::Array(values))
}

/// The item of the document for one scenario.
fn scenario_item(pickle: Pickle, vocabulary: &Vocabulary) -> Value {
    let steps = pickle.steps.into_iter().map(|step| bound_step(step, vocabulary)).collect();

    // A whole feature may be tagged `@tier:core`, so any other tier that a scenario has wins.
    let tiers = pickle.tags.iter().filter_map(|tag| tag.strip_prefix("tier:"));
    let tier = tiers.max_by_key(|tier| *tier != DEFAULT_TIER);

    // The cells tell the rows of one outline apart.
    let mut name = pickle.title;
    let mut unused = Vec::new();
    for Cell { column, value, is_used } in pickle.cells {
        name += &format!(" [{column}: {value}]");
        if !is_used {
            unused.push((column, Value::from(value)));
        }
    }

    object([
        (LINE, Some((pickle.line as usize).into())),
        ("name", Some(name.into())),
        ("description", unless_empty(pickle.description)),
        ("tier", tier.map(Value::from)),
        ("tags", Some(pickle.tags.iter().map(String::as_str).collect())),
        ("steps", Some(Value::Array(steps))),
        ("examples", (!unused.is_empty()).then(|| Value::object(unused))),
    ])
}

/// The value for `step`, in the shape that its entry in the vocabulary calls for.
fn bound_step(step: Step, vocabulary: &Vocabulary) -> Value {
    let line = Some((step.line as usize).into());
    let phrase = match phrase_of(&step, vocabulary) {
        Ok(phrase) => phrase,
        // That is an error only if the scenario is not skipped, which is not known here.
        Err(reason) => {
            let unbound = format!("`{}` {reason}", step.text);
            return object([(LINE, line), ("unbound", Some(unbound.into()))]);
        }
    };

    let mut arguments = phrase.captures(&step.text);
    let action = Some(phrase.action.as_str().into());
    let rows = step.table.into_iter().map(|row| row.cells.into_iter().collect());
    let table = list_unless_empty(rows.collect());
    let mut text = None;
    let mut media_type = None;
    if let Some(doc_string) = step.doc_string {
        text = Some(Value::from(doc_string.content));
        media_type = unless_empty(doc_string.media_type);
    }

    if phrase.is_assertion {
        return object([
            (LINE, line),
            ("assert", action),
            ("args", list_unless_empty(arguments)),
            ("literals", list_unless_empty(phrase.literals.clone())),
            ("table", table),
            ("text", text),
        ]);
    }

    arguments.extend(phrase.literals.iter().cloned());
    let performed = object([
        ("action", action),
        ("args", Some(Value::Array(arguments))),
        ("table", table),
        ("text", text),
        ("mediaType", media_type),
    ]);
    object([(LINE, line), ("perform", Some(performed))])
}

/// The entry of the vocabulary for `step`, or else what is wrong with the step.
fn phrase_of<'v>(step: &Step, vocabulary: &'v Vocabulary) -> Result<&'v Phrase, String> {
    let is_outcome = step.step_type == StepType::Outcome;
    let has_table = !step.table.is_empty();
    // Of several entries that match the text, one of the right sort is best, and then one that
    // agrees about having a table.
    let misfit = |phrase: &Phrase| {
        let is_of_another_sort =
            step.step_type != StepType::Unknown && phrase.is_assertion != is_outcome;
        (is_of_another_sort, phrase.takes_table != has_table)
    };

    let best = vocabulary.matching(&step.text).min_by_key(|phrase| misfit(phrase));
    let Some(phrase) = best else {
        let mut reason = format!("is not in the vocabulary; add it to {}", vocabulary.path);
        if let Some(text) = vocabulary.fitting_but_for_a_number(&step.text) {
            reason += &format!("\nin `{text}` a hole takes a number; `{{word}}` takes any word");
        }
        return Err(reason);
    };
    match why_step_does_not_fit(step, phrase) {
        Some(reason) => Err(reason.to_owned()),
        None => Ok(phrase),
    }
}

/// Why `step` cannot be bound to a `phrase` that matches its text, if there is a reason.
fn why_step_does_not_fit(step: &Step, phrase: &Phrase) -> Option<&'static str> {
    let is_outcome = step.step_type == StepType::Outcome;
    let has_table = !step.table.is_empty();
    let has_only_media_type =
        |doc_string: &DocString| doc_string.content.is_empty() && !doc_string.media_type.is_empty();

    let reason = if is_outcome && !phrase.is_assertion {
        "stands after `Then`, and the vocabulary has it as no assertion"
    } else if has_table && !phrase.takes_table {
        "has a table, and its entry in the vocabulary lacks `datatable: true`"
    } else if phrase.takes_table && !has_table {
        "lacks the table that its entry in the vocabulary asks for"
    } else if phrase.is_assertion && step.table.iter().any(|row| row.is_unfinished) {
        "would lose the text after the last `|` of a row; end each row with `|`"
    } else if phrase.is_assertion && step.doc_string.as_ref().is_some_and(has_only_media_type) {
        "would lose the text after the opening mark of its doc string; put that on the line below"
    } else {
        return None;
    };
    Some(reason)
}

#[test]
fn no_text_makes_the_parser_panic() {
    const PIECES: [&str; 24] = [
        "\nFeature:",
        "\nRule:",
        "\nBackground:",
        "\nScenario:",
        "\nExamples:",
        "\nGiven ",
        "\nAnd ",
        "\n|",
        "|",
        "\\",
        "\n\"\"\"",
        "\n ```",
        "\n@",
        "#",
        " ",
        "\n",
        "<",
        ">",
        "<a>",
        "a",
        "é",
        "\u{3000}",
        "\r",
        "\n# language: ja\n",
    ];
    let mut random = fastrand::Rng::with_seed(25);
    let mut steps = 0;
    for _ in 0..20_000 {
        let pieces = (0..random.usize(..12)).map(|_| PIECES[random.usize(..PIECES.len())]);
        let text = format!("Feature:\nScenario:{}", pieces.collect::<String>());
        match pickles(&text) {
            Ok(scenarios) => {
                steps += scenarios.iter().map(|pickle| pickle.steps.len()).sum::<usize>()
            }
            Err(problems) => assert!(problems.0.iter().all(|problem| problem.line.is_some())),
        }
    }
    assert!(steps > 1000);
}
