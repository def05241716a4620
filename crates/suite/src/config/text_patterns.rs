//! The regular expressions that find the cases in a file with `format = "text"`.

use std::str::FromStr;

use fancy_regex::{Regex, RegexBuilder};

use super::tables::KeyLines;
use super::written::{Comments, Fixtures, OneOrMany};
use crate::Problem;
use crate::limits::MAX_FILE_BYTES;
use crate::pointer::from_config_string;

/// The regular expressions of one table.
#[derive(Debug, PartialEq)]
pub struct TextPatterns {
    /// Finds where each case begins.
    pub(crate) starts: LinePattern,
    /// Must match at each start. Its named groups are the fields of the case.
    pub(crate) case: LinePattern,
    /// The same expression as `case`, compiled for searching a whole file.
    pub(crate) any_case: LinePattern,
    /// Find text such as headings, whose named groups are fields of the cases that follow.
    pub(crate) context: Vec<LinePattern>,
    /// Find the text outside the cases that is knowingly ignored.
    pub(crate) comments: Vec<LinePattern>,
}

impl TextPatterns {
    /// Reads the patterns of `table`, and refuses the keys that make no sense for text.
    pub(super) fn lower(table: &Fixtures, keys: &KeyLines) -> Result<Self, Problem> {
        let setting = "with `format = \"text\"`, where the cases are the matches of `pattern`";
        keys.refuse(&["cases", "envelope", "count", "positions"], setting)?;
        if table.defaults.pointer.is_some() {
            return Err(keys.mistake("defaults", format!("a file has no defaults {setting}")));
        }

        let (Some(starts), Some(case)) = (&table.starts, &table.pattern) else {
            return Err(keys.mistake("format", "`format = \"text\"` needs `starts` and `pattern`"));
        };
        let context = table.context.as_ref().map(OneOrMany::as_slice).unwrap_or_default();
        require_distinct_named_groups(case, context, keys)?;

        Ok(Self {
            starts: starts.for_searching(),
            case: case.clone(),
            any_case: case.for_searching(),
            context: context.iter().map(LinePattern::for_searching).collect(),
            comments: comment_patterns(&table.comments),
        })
    }
}

/// Named groups become fields. So each pattern needs a named group, and no name may repeat.
fn require_distinct_named_groups(
    case: &LinePattern,
    context: &[LinePattern],
    keys: &KeyLines,
) -> Result<(), Problem> {
    let mut patterns = vec![("pattern", case)];
    patterns.extend(context.iter().map(|pattern| ("context", pattern)));

    let mut names = Vec::new();
    for (key, pattern) in patterns {
        if pattern.groups().next().is_none() {
            let message =
                format!("`{key}` has no named group, such as (?<input>.*), to be a field");
            return Err(keys.mistake(key, message));
        }
        for (_, name) in pattern.groups() {
            if names.contains(&name) {
                return Err(keys.mistake(key, format!("two groups are called `{name}`")));
            }
            names.push(name);
        }
    }
    Ok(())
}

fn comment_patterns(comments: &Comments) -> Vec<LinePattern> {
    match comments {
        Comments::Flag(false) => Vec::new(),
        // Only whole lines match, so text that is left over on the line of a case is still
        // reported.
        Comments::Flag(true) => vec!["^.+$".parse().expect("the pattern is valid")],
        Comments::Matching(patterns) => {
            patterns.as_slice().iter().map(LinePattern::for_searching).collect()
        }
    }
}

/// A regular expression in which `^` and `$` match at lines, and which may look ahead.
#[derive(Clone, Debug)]
pub(crate) struct LinePattern(pub Regex);

from_config_string!(LinePattern);

impl LinePattern {
    /// Compiles the pattern again with a higher limit on backtracking. In a search, each position
    /// that is tried counts against that limit, so a long file would pass the usual one.
    fn for_searching(&self) -> Self {
        let mut builder = RegexBuilder::new(self.0.as_str());
        let built = builder.multi_line(true).backtrack_limit(2 * MAX_FILE_BYTES).build();
        built.map_or_else(|_| self.clone(), Self)
    }

    /// The number and the name of each named group.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.capture_names().enumerate().filter_map(|(number, name)| Some((number, name?)))
    }
}

impl FromStr for LinePattern {
    type Err = fancy_regex::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        RegexBuilder::new(text).multi_line(true).build().map(Self)
    }
}

impl PartialEq for LinePattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}
