//! The ways to read one fixture file of a suite, and what comes of reading it.

use std::collections::BTreeSet;

use super::explanation::Explanation;
use super::file_reader::FileReader;
use super::{FixtureFile, Identity, Inspector, Portion, Suite, TierSize, envelopes};
use crate::cases::{Case, UsageTally};
use crate::causes::Causes;
use crate::config::Kind;
use crate::fates::Fates;
use crate::formats::{self, Contents};
use crate::{Document, Problem, Problems, Result, files};

/// The result of reading one file.
#[derive(Debug, Default)]
pub struct Reading {
    /// The file's sound cases, in the order of the file.
    pub cases: Vec<Case>,
    /// Everything else that was learnt about the file.
    pub report: FileReport,
}

/// What a scan still needs to know about a file once its cases have been handed on.
#[derive(Clone, Debug, Default)]
pub struct FileReport {
    /// What is wrong with the file.
    pub(super) causes: Causes,
    /// This is `None` if the file, or a part of it, could not be read.
    pub summary: Option<FileSummary>,
    /// One entry for each table that read the file.
    pub(super) usage: Vec<TableUsage>,
    /// How many sound cases the file has in each tier.
    pub(super) tiers: Vec<TierSize>,
}

impl FileReport {
    /// What is wrong with the file, with one problem for each cause.
    pub fn problems(&self) -> Problems {
        self.causes.to_problems()
    }
}

/// Which of the names in one table of the config matched something in a file.
#[derive(Clone, Debug)]
pub(super) struct TableUsage {
    /// The index of the table in the config's `kinds`.
    pub kind_index: usize,
    pub tally: UsageTally,
}

/// What the manifest and the suite's digest need to know about a file.
#[derive(Clone, Debug, Default)]
pub struct FileSummary {
    /// The version that the file states.
    pub version: Option<String>,
    /// How many cases the file has, sound or not.
    pub cases: usize,
    /// The digest of its contents, and of what its cases take from other files.
    pub digest: String,
    /// The path of its schema, if it has one.
    pub schema: Option<String>,
    /// The paths of the other files that its cases take values from.
    pub included: BTreeSet<String>,
}

impl Suite {
    /// Reads the cases of `file`. In a suite of envelopes, a file of other data gives no cases and
    /// no problems.
    pub fn read(&self, file: &FixtureFile, inspector: &dyn Inspector) -> Reading {
        FileReader::new(self, file, inspector).read(&|kind| self.contents(file, kind))
    }

    /// Reads `file` for the fate of each value in it, whether or not the file is sound.
    pub fn explain(&self, file: &FixtureFile, inspector: &dyn Inspector) -> Explanation {
        let reader = FileReader::new(self, file, inspector);
        let mut explanation = reader.explain(&|kind| self.contents(file, kind));
        explanation.problems.extend(self.finish_loaders());
        explanation
    }

    /// Reads `file` as if it held `document`, so that a change can be tried before it is saved.
    pub fn read_instead(&self, file: &FixtureFile, document: &Document) -> Reading {
        let contents = |_: &Kind| Ok(Some(Contents::whole(document.clone(), "")));
        FileReader::new(self, file, &()).read(&contents)
    }

    /// The document in `file`, as the first of its tables parses it. Fails if any of it cannot be
    /// parsed, if a key is repeated, or if its schema rejects it.
    pub fn document(&self, file: &FixtureFile) -> Result<Document> {
        self.validated_document(file).map_err(|problems| problems.in_file(self.path_on_disk(file)))
    }

    /// Does the work of [`Suite::document`], with problems that do not name the file yet.
    fn validated_document(&self, file: &FixtureFile) -> Result<Document> {
        let kind_index = file.kinds[0];
        let kind = &self.config.kinds[kind_index];
        let Contents { document, lost: mut problems, .. } =
            formats::read(kind, &self.root, &file.path)?;
        document.refuse_repeats(|_| false)?;

        if let Some(identity) = self.identity(file, kind_index, Some(&document))? {
            problems.extend(self.schema_violations(file, &document, identity));
        }
        problems.fail_or(document)
    }

    /// What the schemas of one table find wrong with `document`, if the table has any.
    fn schema_violations(
        &self,
        file: &FixtureFile,
        document: &Document,
        identity: Identity,
    ) -> Vec<Problem> {
        let Some(schema_inspector) = &self.schema_inspector else { return Vec::new() };
        match &identity.schema {
            Some(schema) if !self.describes_excerpts(schema) => {
                schema_inspector.document(schema, document)
            }
            None if self.config.kinds[identity.kind].layout.schema.is_none() => Vec::new(),
            _ => {
                let cases =
                    self.places_of_cases(identity.kind, document, &mut Fates::new(document));
                self.validate(file, document, &Portion { identity, cases }, &())
            }
        }
    }

    /// The document in `file` as `kind` parses it, whether or not any schema accepts it.
    pub fn unchecked_document(&self, file: &FixtureFile, kind: &Kind) -> Result<Document> {
        let document = match formats::read(kind, &self.root, &file.path) {
            Ok(contents) => contents.lost.fail_or(contents.document),
            Err(problem) => Err(problem.into()),
        };
        document.map_err(|problems| problems.in_file(self.path_on_disk(file)))
    }

    /// Parses `file` in the format of `kind`.
    ///
    /// A suite of envelopes takes in every JSON file in its folder, even those of tools and
    /// editors. Those are often not strict JSON, and must not break the suite, so they give `None`.
    pub(super) fn contents(
        &self,
        file: &FixtureFile,
        kind: &Kind,
    ) -> Result<Option<Contents>, Problem> {
        let is_among_envelopes = self.kinds_of(file).all(|kind| kind.layout.is_envelope);
        if !is_among_envelopes {
            return formats::read(kind, &self.root, &file.path).map(Some);
        }
        if file.is_in_tool_folder && !self.mentions_cases(file) {
            return Ok(None);
        }

        match self.contents_among_envelopes(file, kind) {
            Ok(contents) => Ok(Some(contents)),
            Err(_) if is_hidden(&file.path) && !self.mentions_cases(file) => Ok(None),
            Err(problem) => Err(problem),
        }
    }

    /// Parses a file that may be an envelope or other data. Other data is not looked at again, so
    /// its repeated keys are refused here.
    fn contents_among_envelopes(
        &self,
        file: &FixtureFile,
        kind: &Kind,
    ) -> Result<Contents, Problem> {
        let contents = formats::read(kind, &self.root, &file.path)?;
        if !envelopes::has_cases(&contents.document.value) {
            contents.document.refuse_repeats(|_| false)?;
        }
        Ok(contents)
    }

    /// Whether the words in `file` suggest that it is meant as an envelope.
    fn mentions_cases(&self, file: &FixtureFile) -> bool {
        let bytes = files::read_bytes(&self.path_on_disk(file)).unwrap_or_default();
        // Dropping the zero bytes makes the words of a UTF-16 file readable too.
        envelopes::mentions_cases(&String::from_utf8_lossy(&bytes).replace('\0', ""))
    }
}

/// Whether the file at `path`, or a folder on the way to it, has a name that starts with a dot.
fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.') && name != "..")
}
