//! The cases that one table found in a document, and where they stand among its values.

use std::ops::Range;

use super::Extracted;
use crate::config::Kind;

/// The cases of one table, which can be looked up by the numbers of their values.
pub(crate) struct TableCases<'a> {
    pub kind: &'a Kind,
    /// The cases, in the order of the file.
    pub cases: Vec<Extracted>,
    /// For each case, the index of the innermost case around it. Cases are nested only if their
    /// query goes to any depth, as `$..tests[*]` does.
    enclosing: Vec<Option<usize>>,
}

impl<'a> TableCases<'a> {
    pub(crate) fn new(kind: &'a Kind, cases: Vec<Extracted>) -> Self {
        let mut table = Self { kind, enclosing: Vec::with_capacity(cases.len()), cases };
        for index in 0..table.cases.len() {
            let enclosing = table.innermost(index, table.cases[index].span.start);
            table.enclosing.push(enclosing);
        }
        table
    }

    /// The index of the innermost case that contains the value with this `number`, where `count`
    /// cases begin no later than that value. It can only be the last of those, or a case around
    /// that one.
    fn innermost(&self, count: usize, number: usize) -> Option<usize> {
        let mut outwards =
            std::iter::successors(count.checked_sub(1), |index| self.enclosing[*index]);
        outwards.find(|index| self.cases[*index].span.contains(&number))
    }

    /// The innermost case that contains the value with this number.
    pub(crate) fn case_containing(&self, number: usize) -> Option<&Extracted> {
        let begun = self.cases.partition_point(|case| case.span.start <= number);
        self.innermost(begun, number).map(|index| &self.cases[index])
    }

    /// Whether the value with this `span` is a case, or has one inside it.
    pub(crate) fn has_case_within(&self, span: &Range<usize>) -> bool {
        let next = self.cases.partition_point(|case| case.span.start < span.start);
        self.cases.get(next).is_some_and(|case| case.span.end <= span.end)
    }
}
