//! The queries of `cases` and `aside`, which find parts of a file.

use std::str::FromStr;

use serde_json_path::JsonPath;

use super::syntax::Step;
use super::walk::{self, Keep, ValueLocation};
use super::{Filter, Parsed, Segment};
use crate::Document;
use crate::pointer::from_config_string;

/// A query that finds parts of a file, such as its cases.
#[derive(Clone, Debug)]
pub struct CasePath {
    text: String,
    evaluator: JsonPath,
    /// Its steps, if all of them are plain.
    plain: Option<Vec<Segment>>,
    /// Its steps with a wildcard for each filter, if all the others are plain.
    outline: Option<Vec<Segment>>,
    /// Each filter in it, with the query that ends in that filter.
    filters: Vec<(CasePath, Filter)>,
    last_step: Option<LastStep>,
}

from_config_string!(CasePath);

#[derive(Clone, Copy, Debug)]
struct LastStep {
    /// Its offset in the text.
    start: usize,
    /// Whether it looks at every depth.
    is_descendant: bool,
}

impl FromStr for CasePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Parsed { evaluator, tree } = super::parse(text)?;

        let mut filters = Vec::new();
        let mut outline = Vec::new();
        for step in &tree.steps {
            // An expression that reads other parts of the file, through `$`, is no filter on a case.
            let filter = step.filter_span().and_then(|span| text[span].trim_end().parse().ok());
            let Some(filter) = filter else {
                outline.push(Segment::of(step));
                continue;
            };
            outline.push((!step.is_descendant).then_some(Segment::Each));
            filters.push((Self::only_for_finding(&text[..step.span.end])?, filter));
        }

        let outline = outline.into_iter().collect();
        Ok(Self { outline, filters, ..Self::new(text, evaluator, &tree.steps) })
    }
}

/// The whole file.
impl Default for CasePath {
    fn default() -> Self {
        Self::new("$", JsonPath::default(), &[])
    }
}

impl CasePath {
    /// A query whose filters, if it has any, are not yet noted.
    fn new(text: &str, evaluator: JsonPath, steps: &[Step]) -> Self {
        let plain: Option<Vec<Segment>> = steps.iter().map(Segment::of).collect();
        let last_step = steps
            .last()
            .map(|step| LastStep { start: step.span.start, is_descendant: step.is_descendant });
        Self {
            text: text.to_owned(),
            evaluator,
            outline: plain.clone(),
            plain,
            filters: Vec::new(),
            last_step,
        }
    }

    /// A query that is made from a part of another, and is asked only what it finds.
    fn only_for_finding(text: &str) -> Result<Self, String> {
        let Parsed { evaluator, tree } = super::parse(text)?;
        Ok(Self::new(text, evaluator, &tree.steps))
    }

    /// The query as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its steps, if it has only names, positions and wildcards.
    pub fn plain(&self) -> Option<&[Segment]> {
        self.plain.as_deref()
    }

    /// Steps that find all that it does: its own, with a wildcard for each filter.
    pub fn outline(&self) -> Option<Vec<Segment>> {
        self.outline.clone()
    }

    /// Each filter in it, with the query that ends in that filter.
    pub(crate) fn filters(&self) -> &[(Self, Filter)] {
        &self.filters
    }

    /// If its last step is a filter: a query for the values that the filter picks from, and the filter.
    pub(crate) fn last_filter(&self) -> Option<(Self, &Filter)> {
        let (_, filter) = self.filters.last().filter(|(query, _)| query.text == self.text)?;
        let last_step = self.last_step?;
        let before = &self.text[..last_step.start];
        let wildcard = if last_step.is_descendant { "..[*]" } else { "[*]" };
        let candidates = Self::only_for_finding(&format!("{before}{wildcard}")).ok()?;
        Some((candidates, filter))
    }

    /// The query without its last step, which finds the lists and objects that hold its matches.
    fn parent(&self) -> Option<Self> {
        let last_step = self.last_step.filter(|step| !step.is_descendant)?;
        Self::only_for_finding(&self.text[..last_step.start]).ok()
    }

    /// The empty lists and objects that it looks into, and in which a case could be added.
    pub(crate) fn empty_lists(&self, document: &Document) -> Vec<ValueLocation> {
        let mut places = Vec::new();
        let Some(outline) = &self.outline else {
            for query in self.parent().iter().chain([self]) {
                places.extend(query.places(document, Keep::EmptyContainer));
            }
            return places;
        };

        for length in 0..=outline.len() {
            let could_take_a_case = match outline.get(length) {
                Some(Segment::Name(_)) => false,
                Some(Segment::Position(_) | Segment::Each) => true,
                // With a filter, the whole outline finds more than the query does.
                None => self.filters.is_empty(),
            };
            if could_take_a_case {
                places.extend(walk::follow(document, &outline[..length], Keep::EmptyContainer));
            }
        }
        places
    }

    /// The objects in which it looks for a member on the way to the cases.
    pub(crate) fn groups(&self, document: &Document) -> Vec<ValueLocation> {
        let outline = self.outline.as_deref().unwrap_or_default();
        let mut places = Vec::new();
        for (length, segment) in outline.iter().enumerate() {
            if *segment != Segment::Each {
                places.extend(walk::follow(document, &outline[..length], Keep::Match));
            }
        }
        places
    }

    /// Each match, in the order of the file.
    pub fn find(&self, document: &Document) -> Vec<ValueLocation> {
        self.places(document, Keep::Match)
    }

    /// Like [`CasePath::find`]. If `opens_lists`, a match that is a list stands for its items,
    /// unless it is itself an item among others.
    pub(crate) fn find_with(&self, document: &Document, opens_lists: bool) -> Vec<ValueLocation> {
        self.places(document, if opens_lists { Keep::ItemsOfList } else { Keep::Match })
    }

    fn places(&self, document: &Document, keep: Keep) -> Vec<ValueLocation> {
        match &self.plain {
            Some(segments) => walk::follow(document, segments, keep),
            None => walk::evaluate(document, &self.evaluator, keep),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> CasePath {
        text.parse().unwrap()
    }

    fn pointers(places: &[ValueLocation]) -> Vec<String> {
        places.iter().map(|place| place.pointer.to_string()).collect()
    }

    #[test]
    fn the_spelling_of_a_plain_step_makes_no_difference() {
        let expected = [Segment::Name("it's".to_owned()), Segment::Each, Segment::Position(0)];
        assert_eq!(path(r"$ ['it\'s'] [ * ][ 0 ]").plain(), Some(&expected[..]));

        for other in ["$..a", "$[-1]", "$[0:1]", "$['a', 'b']", "$[?@.a]"] {
            assert_eq!(path(other).plain(), None, "{other}");
        }
    }

    #[test]
    fn an_outline_has_a_wildcard_for_each_filter_on_a_case() {
        assert_eq!(path("$.a[ ?@.b == ']'].c").outline(), path("$.a[*].c").outline());
        assert_eq!(path("$..[?@.b]").outline(), None);
        assert_eq!(path("$.a[?@.b == $.c]").outline(), None);
    }

    #[test]
    fn a_last_filter_comes_with_the_values_that_it_picks_from() {
        let candidates = |text: &str| Some(path(text).last_filter()?.0.text);

        assert_eq!(candidates("$.a[?@.b]").unwrap(), "$.a[*]");
        assert_eq!(candidates("$..[?@.b]").unwrap(), "$..[*]");
        assert_eq!(candidates("$[?@.b].c"), None);
    }

    #[test]
    fn empty_lists_are_found_only_where_a_case_could_be_added() {
        let document = Document::parse(r#"[{"tests": []}, {}, {"other": []}]"#, false).unwrap();

        for text in ["$[*].tests[*]", "$[*].tests[?@.a]", "$..tests[*]"] {
            assert_eq!(pointers(&path(text).empty_lists(&document)), ["/0/tests"], "{text}");
        }
    }
}
