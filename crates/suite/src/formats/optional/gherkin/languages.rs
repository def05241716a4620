//! The keywords of Gherkin in each spoken language.
//!
//! `languages.jsonl` has a line for each language. The words in it are those that Cucumber's
//! contributors chose, as of version 43 of its parser (MIT licence).

use std::sync::LazyLock;

use serde::Deserialize;

/// The type of a step, as its keyword gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepType {
    /// `Given`
    Context,
    /// `When`
    Action,
    /// `Then`
    Outcome,
    /// `And` or `But`, which continue the step before.
    Conjunction,
    /// `*`
    Unknown,
}

/// The keywords of one language. A heading's keyword is followed by a colon, which is not a part of
/// it. A step's keyword ends in a space, if the language puts one there.
#[derive(Debug, Deserialize)]
pub(super) struct Language {
    code: &'static str,
    pub feature: Vec<&'static str>,
    pub rule: Vec<&'static str>,
    pub background: Vec<&'static str>,
    pub scenario: Vec<&'static str>,
    pub outline: Vec<&'static str>,
    pub examples: Vec<&'static str>,
    given: Vec<&'static str>,
    when: Vec<&'static str>,
    then: Vec<&'static str>,
    conjunction: Vec<&'static str>,
    bullet: Vec<&'static str>,
}

static LANGUAGES: LazyLock<Vec<Language>> = LazyLock::new(|| {
    let lines = include_str!("languages.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).expect("the table is valid")).collect()
});

impl Language {
    /// The language that `# language: CODE` names.
    pub(super) fn named(code: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.code == code)
    }

    /// The language of a file that names none.
    pub(super) fn english() -> &'static Self {
        Self::named("en").expect("the table has English")
    }

    /// Each keyword of a step, with its meaning.
    pub(super) fn step_keywords(&self) -> impl Iterator<Item = (&'static str, StepType)> {
        let groups = [
            (&self.given, StepType::Context),
            (&self.when, StepType::Action),
            (&self.then, StepType::Outcome),
            (&self.conjunction, StepType::Conjunction),
            (&self.bullet, StepType::Unknown),
        ];
        groups
            .into_iter()
            .flat_map(|(keywords, meaning)| keywords.iter().map(move |keyword| (*keyword, meaning)))
    }

    /// The type and the text of the step on `line`. One keyword may be the start of another, so
    /// the longest counts.
    pub(super) fn step<'t>(&self, line: &'t str) -> Option<(StepType, &'t str)> {
        let fitting = self.step_keywords().filter(|(keyword, _)| line.starts_with(keyword));
        let (keyword, meaning) = fitting.max_by_key(|(keyword, _)| keyword.len())?;
        Some((meaning, line[keyword.len()..].trim()))
    }
}

/// What follows the colon, if `line` is a heading with one of these `keywords`.
pub(super) fn title<'t>(keywords: &[&str], line: &'t str) -> Option<&'t str> {
    let after = |keyword: &&str| line.strip_prefix(keyword)?.strip_prefix(':');
    keywords.iter().find_map(after).map(str::trim)
}

#[test]
fn the_longest_keyword_counts() {
    let creole = Language::named("ht").unwrap();
    assert_eq!(creole.step("Le sa a x"), Some((StepType::Outcome, "x")));
    assert_eq!(creole.step("Le x"), Some((StepType::Action, "x")));
    assert_eq!(Language::english().step("Givenx"), None);
    assert_eq!(Language::named("ja").unwrap().step("前提x"), Some((StepType::Context, "x")));
}
