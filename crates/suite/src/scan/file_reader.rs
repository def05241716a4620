//! Turns one fixture file into its cases, and a report of all that is wrong with it.
//!
//! Several tables may read one file. Tables that use the same format share one parsed document, so
//! a value in it needs a use in only one of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::accounts::Accounts;
use super::document_reader::DocumentReader;
use super::explanation::{Explained, Explanation};
use super::manifest::StoredManifest;
use super::{FileReport, FileSummary, FixtureFile, Identity, Inspector, Reading, Suite, TierSize};
use crate::cases::{self, Case};
use crate::causes::Causes;
use crate::config::{Config, Kind};
use crate::exact::Value;
use crate::fates::Fates;
use crate::formats::{Contents, LooseText};
use crate::{Document, ErrorCode, Problem, files};

/// Parses the file in the format of a table. It gives `None` for a file that is to be passed over.
type Parse<'a> = &'a dyn Fn(&Kind) -> Result<Option<Contents>, Problem>;

/// The work of reading one file.
pub(super) struct FileReader<'a> {
    suite: &'a Suite,
    file: &'a FixtureFile,
    inspector: &'a dyn Inspector,
    /// The cases so far. Unsound ones have no steps, and are kept only until the ids are unique.
    cases: Vec<Case>,
    report: FileReport,
    /// In a text file: the text that no table has claimed so far, and the first table that read the
    /// file, for which the advice is given.
    loose_text: Option<(LooseText, &'a Kind)>,
    /// The documents so far with their fates. This is `None` unless an explanation is asked for.
    explained: Option<Vec<Explained>>,
}

impl<'a> FileReader<'a> {
    pub(super) fn new(
        suite: &'a Suite,
        file: &'a FixtureFile,
        inspector: &'a dyn Inspector,
    ) -> Self {
        let report = FileReport { summary: Some(FileSummary::default()), ..FileReport::default() };
        Self {
            suite,
            file,
            inspector,
            cases: Vec::new(),
            report,
            loose_text: None,
            explained: None,
        }
    }

    /// Reads the file for its cases.
    pub(super) fn read(mut self, parse: Parse<'_>) -> Reading {
        self.read_each_format(parse);
        self.finish()
    }

    /// Reads the file for the fates of its values.
    pub(super) fn explain(mut self, parse: Parse<'_>) -> Explanation {
        self.explained = Some(Vec::new());
        self.read_each_format(parse);
        let documents = self.explained.take().unwrap_or_default();
        Explanation { documents, problems: self.finish().report.problems() }
    }

    /// Reads the file once for each run of its tables that parse it in the same way.
    fn read_each_format(&mut self, parse: Parse<'_>) {
        let config = &self.suite.config;
        let file = self.file;
        let parse_alike = |one: &usize, next: &usize| {
            config.kinds[*one].format.reads_like(&config.kinds[*next].format, &file.path)
        };
        for kind_indexes in file.kinds.chunk_by(parse_alike) {
            if let Err(problem) = self.read_format(parse, kind_indexes) {
                self.report.causes.push(problem);
                self.report.summary = None;
            }
        }

        if let Some((text, kind)) = &self.loose_text {
            text.report(|setting| config.advice(kind, setting), &mut self.report.causes);
        }
    }

    /// Parses the file for these tables, which share a format, and adds the cases that they find.
    fn read_format(&mut self, parse: Parse<'_>, kind_indexes: &[usize]) -> Result<(), Problem> {
        let kind: &'a Kind = &self.suite.config.kinds[kind_indexes[0]];
        let Some(mut contents) = parse(kind)? else { return Ok(()) };
        if let Some(text) = contents.loose_text.take() {
            self.loose_text = Some(match self.loose_text.take() {
                Some((earlier, first_kind)) => (earlier.intersection(&text), first_kind),
                None => (text, kind),
            });
        }

        let mut fates = None;
        let outcome = self.read_document(&mut contents, kind_indexes, parse, &mut fates);
        // A broken document is explained too, as far as it could be read.
        if let Some(explained) = &mut self.explained {
            let fates = fates.unwrap_or_else(|| Fates::new(&contents.document));
            explained.push(Explained { document: contents.document, fates });
        }
        outcome
    }

    /// Adds the cases that these tables find in `contents`, and reports the values that none uses.
    /// If the cases could be extracted, the document's fates are left in `fates`, even on failure.
    fn read_document(
        &mut self,
        contents: &mut Contents,
        kind_indexes: &[usize],
        parse: Parse<'_>,
        fates: &mut Option<Fates>,
    ) -> Result<(), Problem> {
        let identities = self.identities(&contents.document, kind_indexes)?;
        if identities.is_empty() {
            self.check_nested_manifest(&contents.document);
            return Ok(());
        }
        let version = stated_version(&contents.document);
        let is_fully_parsed = contents.lost.is_empty();
        self.report.causes.extend(std::mem::take(&mut contents.lost));

        // An explanation and the check of repeated keys both need the document whole afterwards.
        let may_move_cases = self.explained.is_none() && !contents.document.has_repeats;
        let mut accounts =
            self.document_reader(&identities).read(&mut contents.document, may_move_cases)?;
        if let Err(problem) = accounts.refuse_repeated_keys(&contents.document) {
            *fates = Some(accounts.fates);
            return Err(problem);
        }

        let case_count = accounts.case_count();
        let has_unused = accounts.has_unused_values();
        let config = &self.suite.config;
        let causes = &mut self.report.causes;
        if case_count == 0 {
            if is_fully_parsed {
                causes.push(accounts.no_cases_problem());
            }
        } else if has_unused && may_move_cases {
            // Naming the unused values needs the whole document. Only a broken file pays for that.
            let document = parse_again(parse, &config.kinds[kind_indexes[0]], &contents.digest)?;
            accounts.report_unused(config, &document, causes);
        } else if has_unused {
            accounts.report_unused(config, &contents.document, causes);
        }
        accounts.move_cases(&mut self.cases, has_unused, causes);
        self.report.usage.append(&mut accounts.usage);

        if is_fully_parsed && case_count > 0 {
            let summary = FileSummary {
                version,
                cases: case_count,
                digest: std::mem::take(&mut contents.digest),
                schema: identities.last().and_then(|identity| identity.schema.clone()),
                included: BTreeSet::new(),
            };
            self.add_summary(summary, &accounts);
        } else {
            self.report.summary = None;
        }
        *fates = Some(accounts.fates);
        Ok(())
    }

    /// What `document` is to each of these tables, leaving out those to which it is other data.
    fn identities(
        &self,
        document: &Document,
        kind_indexes: &[usize],
    ) -> Result<Vec<Identity>, Problem> {
        let mut identities = Vec::new();
        for &kind_index in kind_indexes {
            identities.extend(self.suite.identity(self.file, kind_index, Some(document))?);
        }
        Ok(identities)
    }

    fn document_reader<'r>(&'r mut self, identities: &'r [Identity]) -> DocumentReader<'a, 'r> {
        DocumentReader {
            suite: self.suite,
            file: self.file,
            inspector: self.inspector,
            identities,
            causes: &mut self.report.causes,
        }
    }

    /// Merges the `summary` of one document into that of the file, unless an earlier document of
    /// the file could not be read.
    fn add_summary(&mut self, mut summary: FileSummary, accounts: &Accounts<'_>) {
        let Some(earlier) = self.report.summary.take() else { return };
        for (path, included_digest) in &accounts.included {
            summary.digest =
                files::digest(format!("{} {path:?} {included_digest}", summary.digest));
        }
        // Two tables may pair one file with different sidecars, and both must show in the digest.
        if !earlier.digest.is_empty() && earlier.digest != summary.digest {
            summary.digest = files::digest(earlier.digest + &summary.digest);
        }

        summary.cases += earlier.cases;
        summary.included = earlier.included;
        summary.included.extend(accounts.included.keys().cloned());
        self.report.summary = Some(summary);
    }

    /// If `document` is the manifest of a suite in a subfolder, reports the files that it lists and
    /// that are missing. Running a suite from a folder above it must not hide a lost file.
    fn check_nested_manifest(&mut self, document: &Document) {
        let path = self.suite.path_on_disk(self.file);
        let Ok(manifest) = StoredManifest::from_document(document, &path) else { return };
        let missing = manifest.missing_files(path.parent().unwrap_or(Path::new("")));
        // If none of its files is here, the manifest is a copy, or describes another folder.
        if missing.len() < manifest.inventory.files.len() {
            self.report.causes.extend(missing);
        }
    }

    /// Gives the cases unique ids, drops those that cannot be run, and counts the rest.
    fn finish(self) -> Reading {
        let Self { suite, file, inspector, mut cases, mut report, .. } = self;
        report.causes.extend(cases::make_ids_unique(&mut cases));
        cases.retain(|case| !case.steps.is_empty());
        cases.retain(|case| check_case(suite, inspector, case, &mut report.causes));

        for case in &cases {
            let name = Arc::clone(&case.origin.tier);
            let skipped = if case.is_skipped { 1 } else { 0 };
            TierSize { name, cases: 1, skipped }.add_to(&mut report.tiers);
        }
        if !report.causes.is_empty() {
            report.causes.or_in_file(&suite.path_on_disk(file));
        }
        Reading { cases, report }
    }
}

/// The `version` at the top of `document`, if that is text or a number.
fn stated_version(document: &Document) -> Option<String> {
    match document.value.get("version")? {
        version @ (Value::String(_) | Value::Number(_)) => Some(version.to_text().into_owned()),
        _ => None,
    }
}

/// Parses the file a second time. Fails unless it still has the `digest` of the first time.
fn parse_again(parse: Parse<'_>, kind: &Kind, digest: &str) -> Result<Document, Problem> {
    match parse(kind)? {
        Some(contents) if contents.digest == digest => Ok(contents.document),
        _ => Err(ErrorCode::UnreadableFile.because("it changed while it was read")),
    }
}

/// Reports the unknown error codes and rules in `case`, and any objection of the `inspector`.
/// Returns whether the case can be judged, which only that objection prevents.
fn check_case(suite: &Suite, inspector: &dyn Inspector, case: &Case, causes: &mut Causes) -> bool {
    let mut report =
        |problem: Problem| causes.push_of_case(case.name(), problem.on_line(case.line));
    if let Some(registry) = &suite.registry {
        registry.unregistered(case).into_iter().for_each(&mut report);
    }
    unlisted_rules(&suite.config, case).for_each(&mut report);

    match inspector.case(case) {
        Ok(()) => true,
        Err(problem) => {
            report(problem);
            false
        }
    }
}

/// A problem for each rule of the spec that `case` names and the config does not list. A config
/// that lists no rules allows any.
fn unlisted_rules<'a>(config: &'a Config, case: &'a Case) -> impl Iterator<Item = Problem> + 'a {
    let is_unlisted = |rule: &&String| !config.rules.is_empty() && !config.rules.contains(rule);
    case.rules.iter().filter(is_unlisted).map(|rule| {
        let message = format!("it names the rule {rule}, which the config does not list");
        ErrorCode::UncoveredRule.because(message)
    })
}
