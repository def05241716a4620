//! From one fixture file to its cases, and to all that is wrong with it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::accounts::{Accounts, DocumentReader};
use super::explanation::{Explained, Explanation};
use super::manifest::StoredManifest;
use super::{FixtureFile, Identity, Inspector, Suite, TierSize, envelopes};
use crate::cases::{self, Case, UsageTally};
use crate::causes::Causes;
use crate::config::{Config, Kind};
use crate::exact::Value;
use crate::fates::Fates;
use crate::formats::{self, Contents, LooseText};
use crate::{Document, ErrorCode, Problem, Problems, Result, files};

/// Reads a file in the format of a kind. `None` is a file that is other data.
type ReadContents<'a> = &'a dyn Fn(&Kind) -> Result<Option<Contents>, Problem>;

/// One file, read.
#[derive(Debug, Default)]
pub struct Reading {
    /// Its sound cases, in the order of the file.
    pub cases: Vec<Case>,
    /// All else that was learnt.
    pub report: FileReport,
}

/// What a scan needs to know of a file once its cases are gone.
#[derive(Clone, Debug, Default)]
pub struct FileReport {
    /// What is wrong with it.
    pub(super) causes: Causes,
    /// `None` if it, or a part of it, could not be read.
    pub summary: Option<FileSummary>,
    pub(super) usage: Vec<(usize, UsageTally)>,
    pub(super) tiers: Vec<TierSize>,
}

impl FileReport {
    /// What is wrong with the file: one problem for each cause.
    pub fn problems(&self) -> Problems {
        self.causes.to_problems()
    }
}

/// What the manifest and the suite's digest need of a file.
#[derive(Clone, Debug, Default)]
pub struct FileSummary {
    /// The version that it states.
    pub version: Option<String>,
    /// How many cases it has, sound or not.
    pub cases: usize,
    /// The digest of its contents.
    pub digest: String,
    /// The path of its schema, if it has one.
    pub schema: Option<String>,
    /// The paths of the other files that its cases take values from.
    pub included: BTreeSet<String>,
}

impl Suite {
    /// Reads the cases of `file`. A file among envelopes that is other data gives none.
    pub fn read(&self, file: &FixtureFile, inspector: &dyn Inspector) -> Reading {
        FileReader::new(self, file, inspector).read(&|kind| self.contents(file, kind)).0
    }

    /// The fate of each value in `file`, whether or not it is sound.
    pub fn explain(&self, file: &FixtureFile, inspector: &dyn Inspector) -> Explanation {
        let reader =
            FileReader { explained: Some(Vec::new()), ..FileReader::new(self, file, inspector) };
        let (reading, documents) = reader.read(&|kind| self.contents(file, kind));
        let mut problems = reading.report.problems();
        problems.extend(self.finish_loaders());
        Explanation { documents, problems }
    }

    /// Reads `file` as if `document` were what it holds.
    pub fn read_instead(&self, file: &FixtureFile, document: &Document) -> Reading {
        let contents = |_: &Kind| Ok(Some(Contents::whole(document.clone(), "")));
        FileReader::new(self, file, &()).read(&contents).0
    }

    /// The document that `file` holds, if its schema accepts it.
    pub fn document(&self, file: &FixtureFile) -> Result<Document> {
        let read = || {
            let index = file.kinds[0];
            let kind = &self.config.kinds[index];
            let Contents { document, lost, .. } = formats::read(kind, &self.root, &file.path)?;
            document.refuse_repeats(|_| false)?;
            let identity = self.identity(file, index, Some(&document))?;
            let schema = identity.and_then(|identity| identity.schema);
            let violations = match (&self.schema_inspector, schema) {
                (Some(inspector), Some(schema)) => inspector.document(&schema, &document),
                _ => Vec::new(),
            };
            lost.into_iter().chain(violations).collect::<Problems>().or(document)
        };
        read().map_err(|problems| problems.in_file(self.root.join(&*file.path)))
    }

    /// The document that `kind` finds in `file`, whether or not any schema accepts it.
    pub fn unchecked_document(&self, file: &FixtureFile, kind: &Kind) -> Result<Document> {
        let read = formats::read(kind, &self.root, &file.path).map_err(Problems::from);
        read.and_then(|it| it.lost.or(it.document))
            .map_err(|it| it.in_file(self.root.join(&*file.path)))
    }

    /// `None` for a file among envelopes that belongs to a tool or an editor. Those are often not
    /// strict JSON, and a suite is not broken by them.
    pub(super) fn contents(
        &self,
        file: &FixtureFile,
        kind: &Kind,
    ) -> Result<Option<Contents>, Problem> {
        let is_dotted = file.path.split('/').any(|part| part.starts_with('.') && part != "..");
        let is_among_envelopes = self.kinds_of(file).all(|kind| kind.layout.is_envelope);
        let mentions_no_cases = || {
            let bytes = files::read_bytes(&self.root.join(&*file.path)).unwrap_or_default();
            // Without its zero bytes, UTF-16 has the same words.
            !envelopes::mentions_cases(&String::from_utf8_lossy(&bytes).replace('\0', ""))
        };
        if is_among_envelopes && file.is_in_tool_folder && mentions_no_cases() {
            return Ok(None);
        }
        let read = formats::read(kind, &self.root, &file.path).and_then(|contents| {
            if is_among_envelopes && !envelopes::has_cases(&contents.document.value) {
                contents.document.refuse_repeats(|_| false)?;
            }
            Ok(contents)
        });
        match read {
            Err(_) if is_among_envelopes && is_dotted && mentions_no_cases() => Ok(None),
            read => read.map(Some),
        }
    }
}

/// If the config lists the rules of the spec, a case may name no other.
fn unlisted_rules<'a>(config: &'a Config, case: &'a Case) -> impl Iterator<Item = Problem> + 'a {
    let is_unlisted = |rule: &&String| !config.rules.is_empty() && !config.rules.contains(rule);
    case.rules.iter().filter(is_unlisted).map(|rule| {
        let message = format!("it names the rule {rule}, which the config does not list");
        ErrorCode::UncoveredRule.because(message)
    })
}

struct FileReader<'a> {
    suite: &'a Suite,
    file: &'a FixtureFile,
    inspector: &'a dyn Inspector,
    cases: Vec<Case>,
    report: FileReport,
    /// Of a text file, what no table has claimed so far, and the first table that read it.
    loose_text: Option<(LooseText, &'a Kind)>,
    /// The documents with their fates, if those are asked for.
    explained: Option<Vec<Explained>>,
}

impl<'a> FileReader<'a> {
    fn new(suite: &'a Suite, file: &'a FixtureFile, inspector: &'a dyn Inspector) -> Self {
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

    fn read(mut self, contents: ReadContents<'_>) -> (Reading, Vec<Explained>) {
        let (config, file) = (&self.suite.config, self.file);
        let read_alike = |one: &usize, other: &usize| {
            config.kinds[*one].format.reads_like(&config.kinds[*other].format, &file.path)
        };
        for kinds in file.kinds.chunk_by(read_alike) {
            if let Err(problem) = self.add(contents, kinds) {
                self.report.causes.push(problem);
                self.report.summary = None;
            }
        }
        if let Some((text, kind)) = &self.loose_text {
            text.report(|setting| config.advice(kind, setting), &mut self.report.causes);
        }
        let explained = self.explained.take().unwrap_or_default();
        (self.finish(), explained)
    }

    /// Adds the cases of the `kinds`, which share a format.
    fn add(&mut self, read_contents: ReadContents<'_>, kinds: &[usize]) -> Result<(), Problem> {
        let kind: &'a Kind = &self.suite.config.kinds[kinds[0]];
        let Some(mut contents) = read_contents(kind)? else { return Ok(()) };
        if let Some(text) = contents.loose_text.take() {
            self.loose_text = Some(match self.loose_text.take() {
                Some((earlier, first)) => (earlier.shared_with(&text), first),
                None => (text, kind),
            });
        }
        let mut fates = None;
        let added = self.add_document(&mut contents, kinds, &|| read_contents(kind), &mut fates);
        if let Some(explained) = &mut self.explained {
            let fates = fates.unwrap_or_else(|| Fates::new(&contents.document));
            explained.push(Explained { document: contents.document, fates });
        }
        added
    }

    /// Leaves the fates of the document in `fates`, if it gets as far as that.
    fn add_document(
        &mut self,
        contents: &mut Contents,
        kinds: &[usize],
        read_again: &dyn Fn() -> Result<Option<Contents>, Problem>,
        fates: &mut Option<Fates>,
    ) -> Result<(), Problem> {
        let (suite, file) = (self.suite, self.file);
        let document = &mut contents.document;
        let identify = |index: &usize| suite.identity(file, *index, Some(document)).transpose();
        let identities: Vec<Identity> =
            kinds.iter().filter_map(identify).collect::<Result<_, _>>()?;
        if identities.is_empty() {
            self.check_inner_manifest(document);
            return Ok(());
        }
        let version = (document.value.get("version"))
            .filter(|version| matches!(version, Value::String(_) | Value::Number(_)))
            .map(|version| version.to_text().into_owned());
        let is_whole = contents.lost.is_empty();
        let causes = &mut self.report.causes;
        causes.extend(std::mem::take(&mut contents.lost));

        let may_empty = self.explained.is_none() && !document.has_repeats;
        let reader = DocumentReader {
            suite,
            file,
            inspector: self.inspector,
            identities: &identities,
            causes,
        };
        let mut accounts = reader.read(document, may_empty)?;
        if let Err(problem) = accounts.refuse_repeats(document) {
            *fates = Some(accounts.fates);
            return Err(problem);
        }

        let causes = &mut self.report.causes;
        let count = accounts.count();
        let has_unused = accounts.has_unused();
        if count == 0 {
            causes.extend(accounts.without_cases().filter(|_| is_whole));
        } else if has_unused && may_empty {
            // The cases were moved out of the document. Only a broken file pays for naming them.
            let again = read_again()?.filter(|again| again.digest == contents.digest);
            let changed = || ErrorCode::UnreadableFile.because("it changed while it was read");
            accounts.report_unused(suite, &again.ok_or_else(changed)?.document, causes);
        } else if has_unused {
            accounts.report_unused(suite, document, causes);
        }
        accounts.move_cases(&mut self.cases, has_unused, causes);

        let schema = identities.last().and_then(|identity| identity.schema.clone());
        let digest = std::mem::take(&mut contents.digest);
        let summary =
            FileSummary { version, cases: count, digest, schema, included: BTreeSet::new() };
        self.add_summary((is_whole && count > 0).then_some(summary), &mut accounts);
        *fates = Some(accounts.fates);
        Ok(())
    }

    /// Adds the `summary` of one document to that of the file. `None` is one that is not whole.
    fn add_summary(&mut self, summary: Option<FileSummary>, accounts: &mut Accounts<'_>) {
        self.report.usage.append(&mut accounts.usage);
        let (Some(earlier), Some(mut summary)) = (self.report.summary.take(), summary) else {
            return;
        };
        for (path, of_contents) in &accounts.included {
            summary.digest = files::digest(format!("{} {path:?} {of_contents}", summary.digest));
        }
        // Two tables may read one file with other sidecars.
        if !earlier.digest.is_empty() && earlier.digest != summary.digest {
            summary.digest = files::digest(earlier.digest + &summary.digest);
        }
        summary.cases += earlier.cases;
        summary.included = earlier.included;
        summary.included.extend(accounts.included.keys().cloned());
        self.report.summary = Some(summary);
    }

    /// A suite that is run from a folder around it still has its manifest, and what that lists
    /// must be there.
    fn check_inner_manifest(&mut self, document: &Document) {
        let file = self.suite.root.join(&*self.file.path);
        let Ok(stored) = StoredManifest::of(document, &file) else { return };
        let missing = stored.missing_files(file.parent().unwrap_or(Path::new("")));
        // A manifest of which nothing is here is a copy, or another folder's.
        if missing.len() < stored.inventory.files.len() {
            self.report.causes.extend(missing);
        }
    }

    fn finish(self) -> Reading {
        let Self { suite, inspector, mut cases, mut report, .. } = self;
        report.causes.extend(cases::make_ids_unique(&mut cases));
        cases.retain(|case| !case.steps.is_empty());
        cases.retain(|case| {
            let unregistered =
                suite.registry.iter().flat_map(|registry| registry.unregistered(case));
            let unfit = inspector.case(case).err();
            let can_be_judged = unfit.is_none();
            for problem in unregistered.chain(unlisted_rules(&suite.config, case)).chain(unfit) {
                report.causes.push_of_case(case.name(), problem.on_line(case.line));
            }
            can_be_judged
        });
        for case in &cases {
            let name = Arc::clone(&case.origin.tier);
            TierSize { name, cases: 1, skipped: case.is_skipped.into() }.add_to(&mut report.tiers);
        }
        if !report.causes.is_empty() {
            report.causes.in_file(&suite.root.join(&*self.file.path));
        }
        Reading { cases, report }
    }
}
