//! Finds, validates and extracts the cases of one parsed document, for each table that reads it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::accounts::Accounts;
use super::reading::TableUsage;
use super::{FixtureFile, Identity, Inspector, Portion, Suite};
use crate::cases::{Extraction, Finder, Origin, TableCases, UsageTally};
use crate::causes::Causes;
use crate::config::Kind;
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, is_scalar};
use crate::limits::MAX_CASES;
use crate::{Document, ErrorCode, Problem, ValueLocation, counted};

/// The work of reading one document of a file.
pub(super) struct DocumentReader<'a, 'r> {
    pub suite: &'a Suite,
    pub file: &'a FixtureFile,
    pub inspector: &'a dyn Inspector,
    /// One for each table that reads the document.
    pub identities: &'r [Identity],
    /// Where the problems go that do not stop the reading.
    pub causes: &'r mut Causes,
}

/// The cases that one table has found, and that are not extracted yet.
struct FoundCases<'r> {
    identity: &'r Identity,
    places: Vec<ValueLocation>,
    usage: UsageTally,
}

impl<'a, 'r> DocumentReader<'a, 'r> {
    /// Extracts the cases of each table. If `may_move_cases`, they may be moved out of `document`,
    /// which saves a copy of each and leaves null in its place.
    pub(super) fn read(
        mut self,
        document: &mut Document,
        may_move_cases: bool,
    ) -> Result<Accounts<'a>, Problem> {
        let mut fates = Fates::new(document);
        let mut found_by_table = Vec::new();
        for identity in self.identities {
            found_by_table.push(self.find_cases(identity, document, &mut fates)?);
        }

        // Another table may want the same values.
        let may_move_cases = may_move_cases && self.identities.len() == 1;
        let mut accounts =
            Accounts { tables: Vec::new(), fates, usage: Vec::new(), included: BTreeMap::new() };
        for FoundCases { identity, places, mut usage } in found_by_table {
            let kind = &self.suite.config.kinds[identity.kind];
            let origin = self.origin(kind, identity);
            let mut extraction =
                Extraction::new(&self.suite.root, kind, &origin, &mut usage, &mut accounts.fates);
            let cases = extraction.cases(document, &places, may_move_cases);

            accounts.included.extend(extraction.into_included());
            accounts.tables.push(TableCases::new(kind, cases));
            accounts.usage.push(TableUsage { kind_index: identity.kind, tally: usage });
        }

        accounts.complete_claims(document);
        Ok(accounts)
    }

    /// Finds the cases of one table, and makes the checks that concern the document as a whole.
    fn find_cases(
        &mut self,
        identity: &'r Identity,
        document: &Document,
        fates: &mut Fates,
    ) -> Result<FoundCases<'r>, Problem> {
        let kind = &self.suite.config.kinds[identity.kind];
        let mut usage = UsageTally::new(kind);
        let places = Finder { kind, document, usage: &mut usage, fates }.find(self.causes);
        if places.len() > MAX_CASES {
            let message = format!("it has more cases than the limit of {MAX_CASES}");
            return Err(ErrorCode::LimitExceeded.because(message));
        }

        let portion = Portion { identity: identity.clone(), cases: places };
        self.causes.extend(self.suite.validate(self.file, document, &portion, self.inspector));
        let places = portion.cases;
        self.check_stated_count(kind, document, places.len(), fates);
        claim_schema_and_version(kind, identity, document, fates);
        Ok(FoundCases { identity, places, usage })
    }

    /// The file, tier and kind name that the cases of one table start with.
    fn origin(&self, kind: &Kind, identity: &Identity) -> Origin {
        let tier = match kind.naming.usual_tier.as_deref() {
            Some(usual_tier) if !self.file.is_named_by_tier => Arc::from(usual_tier),
            _ => Arc::clone(&self.file.tier),
        };
        Origin {
            file: Arc::clone(&self.file.path),
            tier,
            kind_name: identity.kind_name.as_str().into(),
        }
    }

    /// If the table says where a file states its number of cases, compares that with `count`.
    fn check_stated_count(
        &mut self,
        kind: &Kind,
        document: &Document,
        count: usize,
        fates: &mut Fates,
    ) {
        let Some(pointer) = &kind.layout.count else { return };
        let stated = match fates.locate(&document.value, &Source::ROOT, pointer.tokens()) {
            Some((stated, source)) => {
                fates.claim(&source, Claim::Count);
                // In some formats, every value is text.
                if *stated == Value::from(count) || *stated == Value::from(count.to_string()) {
                    return;
                }
                stated.to_string()
            }
            None => "missing".to_owned(),
        };

        let message = format!("{pointer} is {stated}, and the file has {}", counted(count, "case"));
        let line = document.line_of(&pointer.to_string());
        self.causes.push(ErrorCode::CaseCountChanged.because(message).on_line(line));
    }
}

/// Claims the member by which a file names its schema and, in an envelope, its version.
fn claim_schema_and_version(
    kind: &Kind,
    identity: &Identity,
    document: &Document,
    fates: &mut Fates,
) {
    let mut claim_member = |name: &str, claim: Claim| {
        if let Some((value, source)) = fates.locate(&document.value, &Source::ROOT, &[name])
            && is_scalar(value)
        {
            fates.claim(&source, claim);
        }
    };

    if kind.layout.is_envelope {
        let names_the_kind = kind.name.is_none() && kind.layout.schema.is_none();
        claim_member(
            "schema",
            if names_the_kind { Claim::EnvelopeKind } else { Claim::AboutTheFile },
        );
        claim_member("version", Claim::AboutTheFile);
    } else if identity.is_schema_stated {
        claim_member("schema", Claim::AboutTheFile);
    }
}
