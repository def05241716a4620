//! Reads the cases of one document, and holds the document to account for every value.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{FixtureFile, Identity, Inspector, Suite};
use crate::cases::{Case, Extraction, Finder, Origin, TableCases, UnusedValues, UsageTally};
use crate::causes::Causes;
use crate::config::Kind;
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, is_scalar};
use crate::limits::MAX_CASES;
use crate::{Document, ErrorCode, Place, Problem, counted};

/// One document of a file, and the tables that read it.
pub(super) struct DocumentReader<'a, 'r> {
    pub suite: &'a Suite,
    pub file: &'a FixtureFile,
    pub inspector: &'a dyn Inspector,
    pub identities: &'r [Identity],
    pub causes: &'r mut Causes,
}

/// What the tables made of a document.
pub(super) struct Accounts<'a> {
    pub tables: Vec<TableCases<'a>>,
    /// They are settled.
    pub fates: Fates,
    /// For each table, with its index in the config.
    pub usage: Vec<(usize, UsageTally)>,
    /// The other files that cases took values from, each with a digest of those.
    pub included: BTreeMap<String, String>,
}

impl<'a> DocumentReader<'a, '_> {
    /// If `may_empty`, the cases are moved out of `document`, which saves a copy of each.
    pub(super) fn read(
        mut self,
        document: &mut Document,
        may_empty: bool,
    ) -> Result<Accounts<'a>, Problem> {
        let suite = self.suite;
        let mut fates = Fates::new(document);
        let mut found = Vec::new();
        for identity in self.identities {
            let kind = &suite.config.kinds[identity.kind];
            let mut usage = UsageTally::new(kind);
            let finder = Finder { kind, document, usage: &mut usage, fates: &mut fates };
            let places = finder.find(self.causes);
            if places.len() > MAX_CASES {
                let message = format!("it has more cases than the limit of {MAX_CASES}");
                return Err(ErrorCode::LimitExceeded.because(message));
            }
            self.validate(kind, identity, document, &places);
            self.check_count(kind, document, places.len(), &mut fates);
            claim_file_facts(kind, identity, document, &mut fates);
            found.push((identity, places, usage));
        }

        let may_empty = may_empty && self.identities.len() == 1;
        let mut accounts =
            Accounts { tables: Vec::new(), fates, usage: Vec::new(), included: BTreeMap::new() };
        for (identity, places, mut usage) in found {
            let kind = &suite.config.kinds[identity.kind];
            let origin = self.origin(kind, identity);
            let mut extraction =
                Extraction::new(&suite.root, kind, &origin, &mut usage, &mut accounts.fates);
            let cases = extraction.cases(document, &places, may_empty);
            accounts.included.extend(extraction.included());
            accounts.tables.push(TableCases::new(kind, cases));
            accounts.usage.push((identity.kind, usage));
        }
        accounts.fates.propagate();
        accounts.follow_relations(document);
        Ok(accounts)
    }

    fn origin(&self, kind: &Kind, identity: &Identity) -> Origin {
        let file = self.file;
        let usual_tier = kind.naming.usual_tier.as_deref().filter(|_| !file.is_named_by_tier);
        Origin {
            file: Arc::clone(&file.path),
            tier: usual_tier.map_or_else(|| Arc::clone(&file.tier), Arc::from),
            kind_name: identity.kind_name.as_str().into(),
        }
    }

    /// Holds `document` to its schema.
    fn validate(&mut self, kind: &Kind, identity: &Identity, document: &Document, cases: &[Place]) {
        if let Some(path) = &identity.schema {
            self.inspector.document(document, path);
        }
        if let Some(inspector) = &self.suite.schema_inspector {
            let config = &self.suite.config;
            let schema = identity.schema.as_deref();
            self.causes.extend(inspector.fixture(config, kind, schema, document, cases));
        }
    }

    /// Compares the number of cases that the file states with the `count` that it has.
    fn check_count(&mut self, kind: &Kind, document: &Document, count: usize, fates: &mut Fates) {
        let Some(pointer) = &kind.layout.count else { return };
        let stated = fates.locate(&document.value, &Source::ROOT, pointer.tokens());
        if let Some((_, source)) = &stated {
            fates.claim(source, Claim::Count);
        }
        let stated = stated.map(|(value, _)| value);
        // In some formats, every value is text.
        if stated != Some(&count.into()) && stated != Some(&count.to_string().into()) {
            let stated = stated.map_or("missing".to_owned(), Value::to_string);
            let message =
                format!("{pointer} is {stated}, and the file has {}", counted(count, "case"));
            let line = document.line_of(&pointer.to_string());
            self.causes.push(ErrorCode::CaseCountChanged.because(message).on_line(line));
        }
    }
}

/// Claims the members by which a file names its schema and, in an envelope, its version.
fn claim_file_facts(kind: &Kind, identity: &Identity, document: &Document, fates: &mut Fates) {
    let mut claim = |name: &str, claim: Claim| {
        if let Some((value, source)) = fates.locate(&document.value, &Source::ROOT, &[name])
            && is_scalar(value)
        {
            fates.claim(&source, claim);
        }
    };
    if kind.layout.is_envelope {
        let names_the_kind = kind.name.is_none() && kind.layout.schema.is_none();
        claim("schema", if names_the_kind { Claim::EnvelopeKind } else { Claim::AboutTheFile });
        claim("version", Claim::AboutTheFile);
    } else if identity.is_schema_stated {
        claim("schema", Claim::AboutTheFile);
    }
}

impl Accounts<'_> {
    /// How many cases there are, sound or not.
    pub(super) fn count(&self) -> usize {
        self.tables.iter().map(|table| table.cases.len()).sum()
    }

    /// Lets the values that a format relates to one another share their claims.
    fn follow_relations(&mut self, document: &Document) {
        let relations = &document.relations;
        for &number in &relations.about_the_file {
            self.fates.claim(&Source::Written(number), Claim::AboutTheFile);
        }
        for &number in &relations.incidental {
            self.fates.claim(&Source::Written(number), Claim::Incidental);
            self.fates.claim(&Source::Written(number), Claim::Blank);
        }
        for &number in &relations.orders {
            if !self.is_in_a_case(number) {
                self.fates.claim(&Source::Written(number), Claim::AboutTheFile);
            }
        }
        if let Some((one, other)) = relations.twins {
            self.fates.claim(&Source::Written(one), self.fates.claims_on(other));
            self.fates.claim(&Source::Written(other), self.fates.claims_on(one));
        }
        // An anchor outside the cases is a template, and has the uses of its aliases. Inside a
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

    fn is_in_a_case(&self, number: usize) -> bool {
        self.tables.iter().any(|table| table.case_around(number).is_some())
    }

    /// Fails at a repeated key, unless that is input or set aside: one of its values would be lost.
    pub(super) fn refuse_repeats(&self, document: &Document) -> Result<(), Problem> {
        const KEEPING_BOTH: [Claim; 6] = [
            Claim::Input,
            Claim::EnvelopeInput,
            Claim::Aside,
            Claim::Unchecked,
            Claim::Skipped,
            Claim::Unread,
        ];
        document.refuse_repeats(|number| {
            let is_kept = |number: usize| {
                KEEPING_BOTH.iter().any(|claim| self.fates.claims_on(number).has(*claim))
            };
            // A YAML template has the claims of its aliases only in its leaves.
            let span = self.fates.span(number);
            let is_template = !self.is_in_a_case(number)
                && !self.tables.iter().any(|table| table.has_case_within(&span));
            is_kept(number) || is_template && is_kept(span.end - 1)
        })
    }

    /// Says so if the document has no case.
    pub(super) fn without_cases(&self) -> Option<Problem> {
        let mut paths = Vec::new();
        for table in &self.tables {
            let of_format = table.kind.format.properties().cases_are_at;
            paths.push(of_format.unwrap_or(table.kind.layout.cases.as_str()));
        }
        let message = format!("it has no case at {}", paths.join(" or "));
        (self.count() == 0).then(|| ErrorCode::NoCases.because(message).on_line(1))
    }

    /// Whether some value has no use.
    pub(super) fn has_unused(&self) -> bool {
        self.fates.has_unused_leaf(self.fates.span(0))
            || self.fates.additions_with_unused_leaves().next().is_some()
    }

    /// Reports each value that has no use. `document` must be whole.
    pub(super) fn report_unused(&self, suite: &Suite, document: &Document, causes: &mut Causes) {
        UnusedValues::new(&suite.config, document, &self.fates, &self.tables).report(causes);
    }

    /// Adds the cases to `all`. One that is not sound has no steps, and its cause is in `causes`.
    pub(super) fn move_cases(
        &mut self,
        all: &mut Vec<Case>,
        has_unused: bool,
        causes: &mut Causes,
    ) {
        let mut with_unused_additions: Vec<usize> =
            self.fates.additions_with_unused_leaves().map(|addition| addition.added.case).collect();
        with_unused_additions.sort_unstable();
        all.reserve(self.count());
        for extracted in self.tables.iter_mut().flat_map(|table| table.cases.drain(..)) {
            let has_unused = has_unused
                && (self.fates.has_unused_leaf(extracted.span.clone())
                    || with_unused_additions.binary_search(&extracted.span.start).is_ok());
            // A misspelt field is the cause, and what the case then lacks only follows from it.
            let problem = extracted.fault.or(extracted.gap.filter(|_| !has_unused));
            let is_sound = problem.is_none() && !has_unused;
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
                all.push(case);
            }
        }
    }
}
