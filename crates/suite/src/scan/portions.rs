//! Tells which cases of a file are whose, when several tables read it or `kind` is a template.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{FixtureFile, Identity, Suite};
use crate::cases::{Extraction, Finder, Origin, UsageTally};
use crate::fates::Fates;
use crate::{Document, Problem, Result, ValueLocation};

/// The cases that one table finds in a document, or those of them that are of one kind.
#[derive(Clone)]
pub struct Portion {
    /// Their table, kind name and schema.
    pub identity: Identity,
    /// Their places, in the order of the file.
    pub cases: Vec<ValueLocation>,
}

/// One way in which a file is parsed, with the cases of each table that parses it so.
pub struct SharedDocument {
    /// The whole file.
    pub document: Document,
    /// One for each table.
    pub portions: Vec<Portion>,
}

impl Suite {
    /// Parses `file` and finds the cases of each table, whether or not they are sound.
    pub fn unchecked_portions(&self, file: &FixtureFile) -> Result<Vec<SharedDocument>> {
        let kinds = &self.config.kinds;
        let parse_alike = |one: &usize, next: &usize| {
            kinds[*one].format.reads_like(&kinds[*next].format, &file.path)
        };

        let mut documents = Vec::new();
        for tables in file.kinds.chunk_by(parse_alike) {
            let shared = self.shared_document(file, tables);
            documents.extend(shared.map_err(|problems| problems.in_file(self.path_on_disk(file)))?);
        }
        Ok(documents)
    }

    /// Parses `file` for these `tables`, which share a format. `None` if it is other data to them.
    fn shared_document(
        &self,
        file: &FixtureFile,
        tables: &[usize],
    ) -> Result<Option<SharedDocument>> {
        let Some(contents) = self.contents(file, &self.config.kinds[tables[0]])? else {
            return Ok(None);
        };
        let document = contents.document;

        let mut fates = Fates::new(&document);
        let mut portions = Vec::new();
        for &table in tables {
            let Some(identity) = self.identity(file, table, Some(&document))? else { continue };
            let cases = self.places_of_cases(table, &document, &mut fates);
            portions.push(Portion { identity, cases });
        }
        if portions.is_empty() {
            return Ok(None);
        }
        contents.lost.fail_or(Some(SharedDocument { document, portions }))
    }

    /// Where the cases of one table are. What is wrong around them is left for the scan to report.
    pub(super) fn places_of_cases(
        &self,
        table: usize,
        document: &Document,
        fates: &mut Fates,
    ) -> Vec<ValueLocation> {
        let kind = &self.config.kinds[table];
        let usage = &mut UsageTally::new(kind);
        Finder { kind, document, usage, fates }.find(&mut Vec::<Problem>::new())
    }

    /// Splits the `portion` of one table by the names that its `kind` gives. A case that is too
    /// broken to be named is left out, and the scan reports it.
    pub fn split_by_kind(
        &self,
        file: &FixtureFile,
        document: &Document,
        portion: &Portion,
    ) -> Vec<Portion> {
        let kind = &self.config.kinds[portion.identity.kind];
        let Some(template) = kind.name_by_case() else { return vec![portion.clone()] };
        let named = |kind_name: String| self.with_kind_name(&portion.identity, kind_name);
        if !kind.differs_within_files() {
            let identity = named(template.fill_from(kind.file_name(&file.path)));
            return vec![Portion { identity, cases: portion.cases.clone() }];
        }

        // The name may be made from any field of the completed case, so each case is extracted.
        let origin = Origin {
            file: Arc::clone(&file.path),
            tier: Arc::clone(&file.tier),
            kind_name: Arc::from(""),
        };
        let mut usage = UsageTally::new(kind);
        let mut fates = Fates::new(document);
        let mut extraction = Extraction::new(&self.root, kind, &origin, &mut usage, &mut fates);

        let mut by_name = BTreeMap::<Arc<str>, Vec<ValueLocation>>::new();
        for (name, place) in extraction.kind_names(document, &portion.cases) {
            by_name.entry(name).or_default().push(place.clone());
        }
        let portion_of =
            |(name, cases): (Arc<str>, _)| Portion { identity: named(name.to_string()), cases };
        by_name.into_iter().map(portion_of).collect()
    }

    /// Whether the schema at `path` describes an [`Excerpt`](super::Excerpt) of each file.
    pub fn describes_excerpts(&self, path: &str) -> bool {
        self.schema_inspector.as_ref().is_some_and(|inspector| inspector.describes_excerpts(path))
    }
}
