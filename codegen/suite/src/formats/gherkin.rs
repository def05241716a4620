//! `format = "gherkin"`: a list with an item for each scenario, or row of examples.
//!
//! An item has `name`, `tags` and `steps`, and may have `description`, `tier` and `examples`, the
//! cells of its row that nothing uses. A step is bound by the vocabulary: one to perform is
//! `{perform: {action, args, table, text}}`, and a `Then` step is `{assert, args, literals}`.

use std::sync::LazyLock;

use gherkin::{Feature, GherkinEnv, Rule, Scenario, Step, StepType, Table};
use regex::{Captures, Regex};

use super::printed::{LINE, with_stated_lines};
use super::{Contents, Items};
use crate::config::{DEFAULT_TIER, Vocabulary};
use crate::exact::Value;
use crate::{ErrorCode, Problem, Problems, spelling};

const HEADINGS: [&str; 4] = ["Scenario", "Scenario Outline", "Background", "Examples"];

const STEP_KEYWORDS: [&str; 5] = ["Given", "When", "Then", "And", "But"];
/// How long a step's keyword is at most, with a slip and a space.
const KEYWORD_BYTES: usize = 7;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<([^<>]*)>").expect("the pattern is valid"));

pub(super) fn read(text: &str, vocabulary: &Vocabulary) -> Result<Contents, Problem> {
    let feature = Feature::parse(format!("{text}\n"), GherkinEnv::default()).map_err(|error| {
        // The parser gives its position only as text, and names what it wanted by grammar rules.
        let message = error.to_string();
        let mut numbers = message.split(|character: char| !character.is_ascii_digit());
        let line = numbers.find_map(|digits| digits.parse().ok()).unwrap_or(1);
        let message = "Gherkin cannot be read past this point; here or just above, look for a \
                       misspelt keyword, a heading without its colon, or a row without a `|`";
        ErrorCode::SyntaxError
            .because(message)
            .on_line(text.lines().count().min(line).max(1) as u32)
    })?;
    let mut lost = Problems::default();
    lost.extend(steps_taken_for_prose(&feature, text, vocabulary));
    lost.extend(ragged_tables(&feature, text));
    let mut items = Items::default();
    for (rule, scenario) in scenarios(&feature) {
        let outline = Outline { feature: &feature, rule, scenario, vocabulary };
        for row in lost.absorb(rows(scenario)).unwrap_or_default() {
            let line = scenario.position.line as u32;
            if let Some(item) = lost.absorb(outline.item(row)) {
                items.push(item, line)?;
            }
        }
    }
    lost.0.dedup();
    let list = items.items.into_iter().map(|(item, _)| item).collect();
    let document =
        with_stated_lines(list).map_err(|reason| ErrorCode::SyntaxError.because(reason))?;
    Ok(Contents { lost, ..Contents::whole(document, text) })
}

fn scenarios(feature: &Feature) -> impl Iterator<Item = (Option<&Rule>, &Scenario)> {
    let ruled = (feature.rules.iter())
        .flat_map(|rule| rule.scenarios.iter().map(move |scenario| (Some(rule), scenario)));
    feature.scenarios.iter().map(|scenario| (None, scenario)).chain(ruled)
}

/// Gherkin takes any line that starts with no keyword for a description, so a misspelt keyword
/// turns a step, or a whole scenario, into prose.
fn steps_taken_for_prose(feature: &Feature, text: &str, vocabulary: &Vocabulary) -> Vec<Problem> {
    let mut descriptions = vec![(&feature.description, feature.position)];
    descriptions.extend(feature.rules.iter().map(|rule| (&rule.description, rule.position)));
    let backgrounds =
        feature.rules.iter().map(|rule| &rule.background).chain([&feature.background]);
    descriptions.extend(backgrounds.flatten().map(|part| (&part.description, part.position)));
    for (_, scenario) in scenarios(feature) {
        descriptions.push((&scenario.description, scenario.position));
        descriptions
            .extend(scenario.examples.iter().map(|part| (&part.description, part.position)));
    }
    let is_step = |line: &str| {
        let (first_word, rest) = line.split_once(char::is_whitespace).unwrap_or_default();
        let is_slip = |keyword: &&str| spelling::is_slip(first_word, keyword);
        // A placeholder may stand for any words, so such a line cannot be looked up.
        if PLACEHOLDER.is_match(rest) && STEP_KEYWORDS.iter().any(is_slip) {
            return true;
        }
        let line = PLACEHOLDER.replace_all(line, "0");
        let starts = (0..=KEYWORD_BYTES).chain([first_word.len()]);
        let mut texts = starts.filter_map(|start| line.get(start..));
        texts.any(|text| vocabulary.bind(text.trim_start(), false).is_some())
    };
    let is_heading = |line: &str| {
        let before_colon = line.split_once(':').unwrap_or_default().0;
        HEADINGS.iter().any(|heading| spelling::is_slip(before_colon, heading))
    };
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let first_in = |(description, position): (&Option<String>, gherkin::LineCol)| {
        let mut prose = description.as_deref()?.lines().map(str::trim);
        let line = prose.find(|line| is_step(line) || is_heading(line))?;
        let below = lines.iter().skip(position.line).position(|found| *found == line).unwrap_or(0);
        let message = format!(
            "`{line}` would be taken for a description; is a keyword misspelt?\n\
             if it is a description, reword it or make it a comment"
        );
        Some(ErrorCode::UnreachedCase.because(message).on_line((position.line + below + 1) as u32))
    };
    descriptions.into_iter().filter_map(first_in).collect()
}

/// The parser drops the cells that a row has beyond those of the first.
fn ragged_tables(feature: &Feature, text: &str) -> Vec<Problem> {
    let mut tables = Vec::new();
    for (rule, scenario) in scenarios(feature) {
        tables.extend(steps_of(feature, rule, scenario).filter_map(|step| step.table.as_ref()));
        tables.extend(scenario.examples.iter().filter_map(|examples| examples.table.as_ref()));
    }
    let cells = |row: &str| row.replace("\\\\", "").replace("\\|", "").matches('|').count();
    let too_long = |table: &Table| {
        let written = text.get(table.span.start..table.span.end.min(text.len()))?;
        let mut rows = written.lines().filter(|line| line.trim_start().starts_with('|')).map(cells);
        let first = rows.next()?;
        let problem =
            ErrorCode::SyntaxError.because("a row of this table has more cells than its first");
        rows.any(|count| count > first).then(|| problem.on_line(table.position.line as u32))
    };
    tables.into_iter().filter_map(too_long).collect()
}

/// The steps of `scenario`, after those of its backgrounds.
fn steps_of<'a>(
    feature: &'a Feature,
    rule: Option<&'a Rule>,
    scenario: &'a Scenario,
) -> impl Iterator<Item = &'a Step> {
    let backgrounds = feature.background.iter().chain(rule.and_then(|it| it.background.as_ref()));
    backgrounds.flat_map(|background| &background.steps).chain(&scenario.steps)
}

/// One row of `Examples`. A plain scenario has one with no cells.
#[derive(Default)]
struct Row<'a> {
    /// Each with its column's name, and whether a placeholder has asked for it.
    cells: Vec<(&'a str, &'a str, bool)>,
    tags: &'a [String],
}

impl Row<'_> {
    fn filled(&mut self, text: &str) -> String {
        let fill = |placeholder: &Captures<'_>| match self
            .cells
            .iter_mut()
            .find(|(name, ..)| **name == placeholder[1])
        {
            Some((_, value, is_used)) => {
                *is_used = true;
                (*value).to_owned()
            }
            None => placeholder[0].to_owned(),
        };
        PLACEHOLDER.replace_all(text, fill).into_owned()
    }
}

fn rows(scenario: &Scenario) -> Result<Vec<Row<'_>>, Problem> {
    let lacks_rows = |line: usize| {
        ErrorCode::NoCases.because("the outline has no rows of examples here").on_line(line as u32)
    };
    if scenario.examples.is_empty() {
        let is_outline = ["Outline", "Template"].iter().any(|word| scenario.keyword.contains(word));
        return if is_outline {
            Err(lacks_rows(scenario.position.line))
        } else {
            Ok(vec![Row::default()])
        };
    }
    let mut rows = Vec::new();
    for examples in &scenario.examples {
        let table = examples.table.as_ref().and_then(|table| table.rows.split_first());
        let (names, below) = table
            .filter(|(_, below)| !below.is_empty())
            .ok_or_else(|| lacks_rows(examples.position.line))?;
        rows.extend(below.iter().map(|values| {
            let cells = names.iter().zip(values).map(|(name, value)| (&**name, &**value, false));
            Row { cells: cells.collect(), tags: &examples.tags }
        }));
    }
    Ok(rows)
}

/// A scenario, with all that it takes from the feature around it.
struct Outline<'a> {
    feature: &'a Feature,
    rule: Option<&'a Rule>,
    scenario: &'a Scenario,
    vocabulary: &'a Vocabulary,
}

fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    Value::object(members.into_iter().filter_map(|(name, value)| Some((name, value?))))
}

impl Outline<'_> {
    fn item(&self, mut row: Row<'_>) -> Result<Value, Problem> {
        let Self { feature, rule, scenario, .. } = *self;
        let written = steps_of(feature, rule, scenario);
        let steps = written.map(|step| self.step(step, &mut row)).collect::<Result<_, _>>()?;
        // A column that only the title shows is a label.
        row.filled(&scenario.name);
        let tags: Vec<&str> = (feature.tags.iter())
            .chain(rule.into_iter().flat_map(|rule| &rule.tags))
            .chain(scenario.tags.iter().chain(row.tags))
            .map(|tag| tag.trim_start_matches('@'))
            .collect();
        // Every scenario may be tagged `core`, so a tier that builds on it wins.
        let tiers = tags.iter().filter_map(|tag| tag.strip_prefix("tier:"));
        let tier = tiers.max_by_key(|tier| *tier != DEFAULT_TIER);
        let cells = || row.cells.iter().copied();
        let values: String =
            cells().map(|(name, value, _)| format!(" [{name}: {value}]")).collect();
        let unused = cells().filter(|(.., is_used)| !is_used);
        let unused = Vec::from_iter(unused.map(|(name, value, _)| (name, value.into())));
        Ok(object([
            (LINE, Some(scenario.position.line.into())),
            ("name", Some(format!("{}{values}", scenario.name).into())),
            ("description", scenario.description.clone().map(Value::from)),
            ("tier", tier.map(Value::from)),
            ("tags", Some(tags.iter().copied().collect())),
            ("steps", Some(Value::Array(steps))),
            ("examples", (!unused.is_empty()).then(|| Value::object(unused))),
        ]))
    }

    fn step(&self, step: &Step, row: &mut Row<'_>) -> Result<Value, Problem> {
        let text = row.filled(step.value.trim());
        let unknown = |reason: &str| {
            ErrorCode::UnknownStep
                .because(format!("`{text}` {reason}"))
                .on_line(step.position.line as u32)
        };
        let (phrase, mut arguments) = (self.vocabulary.bind(&text, step.ty == StepType::Then))
            .ok_or_else(|| unknown("is not in the vocabulary"))?;
        if phrase.takes_table != step.table.is_some() {
            return Err(unknown("and its entry in the vocabulary differ on having a table"));
        } else if step.ty == StepType::Then && !phrase.is_assertion {
            return Err(unknown("stands after `Then`, and the vocabulary has it as no assertion"));
        } else if phrase.is_assertion && (step.table.is_some() || step.docstring.is_some()) {
            return Err(unknown("asserts a table or a text, which nothing would check"));
        } else if phrase.is_assertion {
            let unless_empty =
                |values: Vec<Value>| (!values.is_empty()).then_some(Value::Array(values));
            return Ok(object([
                ("assert", Some(phrase.action.as_str().into())),
                ("args", unless_empty(arguments)),
                ("literals", unless_empty(phrase.literals.clone())),
                (LINE, Some(step.position.line.into())),
            ]));
        }
        arguments.extend(phrase.literals.iter().cloned());
        let table = step.table.as_ref().map(|table| {
            let cells = |cells: &Vec<String>| cells.iter().map(|cell| row.filled(cell)).collect();
            Value::Array(table.rows.iter().map(cells).collect())
        });
        let action = object([
            ("action", Some(phrase.action.as_str().into())),
            ("args", Some(Value::Array(arguments))),
            ("table", table),
            ("text", step.docstring.as_ref().map(|text| row.filled(text).into())),
        ]);
        Ok(Value::object([("perform", action), (LINE, step.position.line.into())]))
    }
}
