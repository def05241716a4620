//! From one fixture file to its cases, and to all that is wrong with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::manifest::StoredManifest;
use super::{FixtureFile, Identity, Inspector, Suite, TierSize, defaults, envelopes};
use crate::cases::{self, Case, Extraction, Origin, Reached, Sightings};
use crate::config::{Config, Format, Kind};
use crate::exact::Value;
use crate::formats::{self, Contents};
use crate::limits::MAX_CASES;
use crate::{Document, ErrorCode, Problem, Problems, Result, counted, files};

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
    pub problems: Problems,
    /// `None` if it, or a part of it, could not be read.
    pub summary: Option<FileSummary>,
    pub(super) sightings: Vec<(usize, Sightings)>,
    pub(super) tiers: Vec<TierSize>,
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
        self.read_from(file, inspector, &|kind| self.contents(file, kind))
    }

    /// Reads `file` as if `document` were what it holds.
    pub fn read_instead(&self, file: &FixtureFile, document: &Document) -> Reading {
        self.read_from(file, &(), &|_| Ok(Some(Contents::whole(document.clone(), ""))))
    }

    /// The document that `file` holds, if its schema accepts it.
    pub fn document(&self, file: &FixtureFile) -> Result<Document> {
        let read = || {
            let index = file.kinds[0];
            let kind = &self.config.kinds[index];
            let Contents { document, lost, .. } =
                formats::read(kind, &self.root, &file.path, &self.loaders)?;
            document.refuse_repeats(|_| false)?;
            let identity = self.identity(file, index, Some(&document))?;
            let schema = identity.and_then(|it| self.schemas.get(&it.schema?));
            let violations = schema.map(|schema| schema.violations(&document)).unwrap_or_default();
            lost.into_iter().chain(violations).collect::<Problems>().or(document)
        };
        read().map_err(|problems| problems.in_file(self.root.join(&*file.path)))
    }

    /// The document that `kind` finds in `file`, whether or not any schema accepts it.
    pub fn unchecked_document(&self, file: &FixtureFile, kind: &Kind) -> Result<Document> {
        let read =
            formats::read(kind, &self.root, &file.path, &self.loaders).map_err(Problems::from);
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
        let read =
            formats::read(kind, &self.root, &file.path, &self.loaders).and_then(|contents| {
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

    fn read_from(
        &self,
        file: &FixtureFile,
        inspector: &dyn Inspector,
        contents: &dyn Fn(&Kind) -> Result<Option<Contents>, Problem>,
    ) -> Reading {
        let report = FileReport { summary: Some(FileSummary::default()), ..FileReport::default() };
        let mut reader = FileReader {
            suite: self,
            file,
            inspector,
            reading: Reading { cases: Vec::new(), report },
        };
        let kind = |index: &usize| &*self.config.kinds[*index];
        let read_alike = |one: &usize, other: &usize| {
            kind(one).format.reads_like(&kind(other).format, &file.path)
        };
        for kinds in file.kinds.chunk_by(read_alike) {
            let added = contents(kind(&kinds[0]))
                .and_then(|contents| contents.map_or(Ok(()), |it| reader.add(it, kinds)));
            if let Err(problem) = added {
                reader.reading.report.problems.push(problem);
                reader.reading.report.summary = None;
            }
        }
        reader.finish()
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
    reading: Reading,
}

impl FileReader<'_> {
    /// Adds the cases that the `kinds`, which share a format, have in `contents`.
    fn add(&mut self, contents: Contents, kinds: &[usize]) -> Result<(), Problem> {
        let (suite, file) = (self.suite, self.file);
        let Contents { mut document, mut digest, lost } = contents;
        let identify = |index: &usize| suite.identity(file, *index, Some(&document)).transpose();
        let identities: Vec<Identity> =
            kinds.iter().filter_map(identify).collect::<Result<_, _>>()?;
        if identities.is_empty() {
            self.check_inner_manifest(&document);
            return Ok(());
        }
        let is_whole = lost.is_empty();
        let mut problems = lost;
        let mut sightings = Vec::new();
        let mut reached = Vec::new();
        for identity in &identities {
            let kind = &suite.config.kinds[identity.kind];
            let mut seen = Sightings::new(kind);
            let found = Reached::find(kind, &document, &mut seen, &mut problems);
            if found.cases.len() > MAX_CASES {
                let message = format!("it has more cases than the limit of {MAX_CASES}");
                return Err(ErrorCode::LimitExceeded.because(message));
            }
            problems.extend(self.validate(kind, identity, &document, &found));
            sightings.push((identity.kind, seen));
            reached.push(found);
        }
        cases::refuse_repeats_outside_input(&document, &reached)?;
        problems.extend(cases::unreached(&document, &reached));
        let count: usize = reached.iter().map(|reached| reached.cases.len()).sum();
        if count == 0 && is_whole {
            let paths = Vec::from_iter(suite.kinds_of(file).map(|kind| match kind.format {
                Format::Text(_) => "a match of `starts`",
                _ => kind.layout.cases.as_str(),
            }));
            let message = format!("it has no case at {}", paths.join(" or "));
            problems.push(ErrorCode::NoCases.because(message).on_line(1));
        }
        let version = (document.value.get("version"))
            .filter(|version| matches!(version, Value::String(_) | Value::Number(_)))
            .map(|version| version.to_text().into_owned());
        let mut included = BTreeMap::new();
        for ((identity, reached), (_, seen)) in identities.iter().zip(&reached).zip(&mut sightings)
        {
            let kind = &suite.config.kinds[identity.kind];
            let usual_tier = kind.naming.usual_tier.as_deref().filter(|_| !file.is_named_by_tier);
            let origin = Origin {
                file: Arc::clone(&file.path),
                tier: usual_tier.map_or_else(|| Arc::clone(&file.tier), Arc::from),
                kind_name: identity.kind_name.as_str().into(),
            };
            let (value, may_empty) = (&mut document.value, identities.len() == 1);
            let mut extraction = Extraction::new(&suite.root, kind, &origin, seen);
            let mut cases = extraction.cases(value, &reached.cases, may_empty, &mut problems);
            self.reading.cases.append(&mut cases);
            included.extend(extraction.included());
        }
        for (path, of_contents) in &included {
            digest = files::digest(format!("{digest} {path:?} {of_contents}"));
        }
        let report = &mut self.reading.report;
        let is_counted = is_whole && count > 0;
        report.summary = report.summary.take().filter(|_| is_counted).map(|earlier| FileSummary {
            version,
            cases: earlier.cases + count,
            // Two tables may read one file with other sidecars.
            digest: match earlier.digest {
                first if first.is_empty() || first == digest => digest,
                first => files::digest(first + &digest),
            },
            schema: identities.last().and_then(|identity| identity.schema.clone()),
            included: earlier.included.into_iter().chain(included.into_keys()).collect(),
        });
        report.sightings.append(&mut sightings);
        report.problems.extend(problems);
        Ok(())
    }

    /// What is wrong with `document` as a whole.
    fn validate(
        &self,
        kind: &Kind,
        identity: &Identity,
        document: &Document,
        reached: &Reached<'_>,
    ) -> Vec<Problem> {
        let (suite, mut problems) = (self.suite, Vec::new());
        let is_plain_envelope = kind.layout.is_envelope
            && kind.layout.cases.as_str() == "$.cases[*]"
            && kind.naming.id.is_none();
        if let Some(path) = &identity.schema {
            self.inspector.document(document, path);
            if let Some(schema) = suite.schemas.get(path) {
                let (value, cases) = (&document.value, &reached.cases);
                problems = schema.violations(document);
                problems.extend(defaults::violations(&suite.config, kind, schema, value, cases));
            }
        } else if is_plain_envelope {
            problems = envelopes::violations(document);
        }
        if let Some(pointer) = &kind.layout.count {
            let (stated, count) = (pointer.get(&document.value), reached.cases.len());
            if stated != Some(&count.into()) {
                let stated = stated.map_or("missing".to_owned(), Value::to_string);
                let message =
                    format!("{pointer} is {stated}, and the file has {}", counted(count, "case"));
                let line = document.line_of(&pointer.to_string());
                problems.push(ErrorCode::CaseCountChanged.because(message).on_line(line));
            }
        }
        problems
    }

    /// A suite that is run from a folder around it still has its manifest, and what that lists
    /// must be there.
    fn check_inner_manifest(&mut self, document: &Document) {
        let file = self.suite.root.join(&*self.file.path);
        let Ok(stored) = StoredManifest::of(document, &file) else { return };
        let missing = stored.missing_files(file.parent().unwrap_or(Path::new("")));
        // A manifest of which nothing is here is a copy, or another folder's.
        if missing.len() < stored.inventory.files.len() {
            self.reading.report.problems.extend(missing);
        }
    }

    fn finish(self) -> Reading {
        let Reading { mut cases, mut report } = self.reading;
        report.problems.extend(cases::make_ids_unique(&mut cases));
        cases.retain(|case| !case.steps.is_empty());
        cases.retain(|case| {
            let placed = |problem: Problem| {
                problem.within(format_args!("case {:?}", case.name())).on_line(case.line)
            };
            let registry = self.suite.registry.iter();
            report.problems.extend(registry.flat_map(|it| it.unregistered(case)).map(placed));
            report.problems.extend(unlisted_rules(&self.suite.config, case).map(placed));
            report.problems.absorb(self.inspector.case(case).map_err(placed)).is_some()
        });
        for case in &cases {
            let (name, skipped) = (Arc::clone(&case.origin.tier), case.is_skipped.into());
            TierSize { name, cases: 1, skipped }.add_to(&mut report.tiers);
        }
        if !report.problems.is_empty() {
            report.problems = report.problems.in_file(self.suite.root.join(&*self.file.path));
            report.problems.sort();
        }
        Reading { cases, report }
    }
}
