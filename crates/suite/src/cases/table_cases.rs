//! The cases that one table found in a document, and where they stand among its values.

use std::ops::Range;

use super::Extracted;
use crate::config::Kind;

pub(crate) struct TableCases<'a> {
    pub kind: &'a Kind,
    /// In the order of the file.
    pub cases: Vec<Extracted>,
    /// For each case, the index of the innermost one around it. A query that goes to any depth
    /// finds such cases.
    enclosing: Vec<Option<usize>>,
}

impl<'a> TableCases<'a> {
    pub(crate) fn new(kind: &'a Kind, cases: Vec<Extracted>) -> Self {
        let mut table = Self { kind, enclosing: Vec::with_capacity(cases.len()), cases };
        for index in 0..table.cases.len() {
            let around = table.innermost(index, table.cases[index].span.start);
            table.enclosing.push(around);
        }
        table
    }

    /// Of the first `count` cases, the innermost that has the value with this `number`.
    fn innermost(&self, count: usize, number: usize) -> Option<usize> {
        let mut outwards =
            std::iter::successors(count.checked_sub(1), |index| self.enclosing[*index]);
        outwards.find(|index| self.cases[*index].span.contains(&number))
    }

    /// The innermost case that the value with this number is a part of.
    pub(crate) fn case_around(&self, number: usize) -> Option<&Extracted> {
        let begun = self.cases.partition_point(|case| case.span.start <= number);
        self.innermost(begun, number).map(|index| &self.cases[index])
    }

    /// Whether the value with this `span` is a case, or has one inside it.
    pub(crate) fn has_case_within(&self, span: &Range<usize>) -> bool {
        let next = self.cases.partition_point(|case| case.span.start < span.start);
        self.cases.get(next).is_some_and(|case| case.span.end <= span.end)
    }
}
