//! Accounts for every value of a document once its cases are extracted: which values have no use,
//! and which cases are therefore unsound.

use std::collections::BTreeMap;

use super::reading::TableUsage;
use crate::cases::{Case, TableCases, UnusedValues};
use crate::causes::Causes;
use crate::config::Config;
use crate::fates::{Claim, Fates, Source};
use crate::{Document, ErrorCode, Problem};

/// The claims under which a key may be repeated. Either both of its values are sent, or neither
/// value matters.
const CLAIMS_THAT_ALLOW_REPEATS: [Claim; 6] = [
    Claim::Input,
    Claim::EnvelopeInput,
    Claim::Aside,
    Claim::Unchecked,
    Claim::Skipped,
    Claim::Unread,
];

/// The cases that the tables took from one document, and the claims that they made on it.
pub(super) struct Accounts<'a> {
    pub tables: Vec<TableCases<'a>>,
    pub fates: Fates,
    pub usage: Vec<TableUsage>,
    /// The path of each other file that cases took values from, with a digest of those values.
    pub included: BTreeMap<String, String>,
}

impl Accounts<'_> {
    /// Adds the claims that follow from those that the cases made. Call this once, before asking
    /// which values are unused.
    pub(super) fn complete_claims(&mut self, document: &Document) {
        self.fates.propagate();
        self.claim_by_products_of_format(document);
        self.share_claims_between_copies(document);
    }

    /// Claims the values that the format added by itself, such as a file's path or an XML
    /// namespace.
    fn claim_by_products_of_format(&mut self, document: &Document) {
        let relations = &document.relations;
        for &number in &relations.about_the_file {
            self.fates.claim(&Source::Written(number), Claim::AboutTheFile);
        }
        for &number in &relations.incidental {
            self.fates.claim(&Source::Written(number), Claim::Incidental);
            self.fates.claim(&Source::Written(number), Claim::Blank);
        }
        // The order of XML elements needs a use only inside a case.
        for &number in &relations.orders {
            if !self.is_in_a_case(number) {
                self.fates.claim(&Source::Written(number), Claim::AboutTheFile);
            }
        }
    }

    /// Where the document has one value twice, lets a use of one copy count for the other.
    fn share_claims_between_copies(&mut self, document: &Document) {
        let relations = &document.relations;
        // The same bytes as base64 and as text.
        if let Some((first, second)) = relations.twins {
            self.fates.claim(&Source::Written(first), self.fates.claims_on(second));
            self.fates.claim(&Source::Written(second), self.fates.claims_on(first));
        }

        // A YAML anchor outside the cases is a template, and has the uses of its aliases. Inside a
        // case it needs a use of its own, or an alias elsewhere would hide a misspelt field.
        for &original in &relations.overridden {
            if !self.is_in_a_case(original) {
                self.fates.claim(&Source::Written(original), Claim::Default);
            }
        }
        for &(alias, original) in &relations.aliases {
            if !self.is_in_a_case(original) {
                self.fates.claim(&Source::Written(original), self.fates.claims_on(alias));
            }
        }
    }

    /// Whether the value with this number is a case of some table, or a part of one.
    fn is_in_a_case(&self, number: usize) -> bool {
        self.tables.iter().any(|table| table.case_containing(number).is_some())
    }

    /// How many cases there are, sound or not.
    pub(super) fn case_count(&self) -> usize {
        self.tables.iter().map(|table| table.cases.len()).sum()
    }

    /// Fails at a repeated key that is neither input nor ignored, as one of its values would be
    /// lost.
    pub(super) fn refuse_repeated_keys(&self, document: &Document) -> Result<(), Problem> {
        document.refuse_repeats(|number| self.may_have_repeated_key(number))
    }

    /// Whether the value with this number may stand under a key that its object already has.
    fn may_have_repeated_key(&self, number: usize) -> bool {
        let is_allowed = |number: usize| {
            let claims = self.fates.claims_on(number);
            CLAIMS_THAT_ALLOW_REPEATS.iter().any(|claim| claims.has(*claim))
        };

        // A YAML template has the claims of its aliases only on its leaves, so its last leaf
        // decides.
        let span = self.fates.span(number);
        let is_template = !self.is_in_a_case(number)
            && !self.tables.iter().any(|table| table.has_case_within(&span));
        is_allowed(number) || (is_template && is_allowed(span.end - 1))
    }

    /// The problem for a document in which no table found a case. It says where they looked.
    pub(super) fn no_cases_problem(&self) -> Problem {
        let mut places = Vec::new();
        for table in &self.tables {
            let fixed_by_format = table.kind.format.properties().cases_are_at;
            places.push(fixed_by_format.unwrap_or(table.kind.layout.cases.as_str()));
        }
        let message = format!("it has no case at {}", places.join(" or "));
        ErrorCode::NoCases.because(message).on_line(1)
    }

    /// Whether some value has no use, in the document or in what was added to its cases.
    pub(super) fn has_unused_values(&self) -> bool {
        self.fates.has_unused_leaf(self.fates.span(0))
            || self.fates.additions_with_unused_leaves().next().is_some()
    }

    /// Reports each value that has no use. No case may have been moved out of `document`.
    pub(super) fn report_unused(&self, config: &Config, document: &Document, causes: &mut Causes) {
        UnusedValues::new(config, document, &self.fates, &self.tables).report(causes);
    }

    /// Moves the cases to the end of `cases`, and their problems to `causes`. An unsound case loses
    /// its steps. `has_unused_values` is the result of that method, and saves a search in each
    /// case.
    pub(super) fn move_cases(
        &mut self,
        cases: &mut Vec<Case>,
        has_unused_values: bool,
        causes: &mut Causes,
    ) {
        let mut cases_with_unused_additions: Vec<usize> =
            self.fates.additions_with_unused_leaves().map(|addition| addition.added.case).collect();
        cases_with_unused_additions.sort_unstable();

        cases.reserve(self.case_count());
        for extracted in self.tables.iter_mut().flat_map(|table| table.cases.drain(..)) {
            let has_unused_field = has_unused_values
                && (self.fates.has_unused_leaf(extracted.span.clone())
                    || cases_with_unused_additions.binary_search(&extracted.span.start).is_ok());
            // An unused field is probably misspelt, and what the case lacks only follows from that.
            let omission = if has_unused_field { None } else { extracted.omission };
            let problem = extracted.fault.or(omission);
            let is_sound = problem.is_none() && !has_unused_field;

            if let Some(mut problem) = problem {
                if problem.file.is_none() {
                    problem.line.get_or_insert(extracted.line);
                }
                causes.push_of_case(&extracted.name, problem);
            }
            if let Some(mut case) = extracted.case {
                if !is_sound {
                    case.steps.clear();
                }
                cases.push(case);
            }
        }
    }
}
