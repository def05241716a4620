//! Adds an answer to a fixture file as a new case, leaving every other byte as it is.

mod insertion;
mod spelling;

use std::path::PathBuf;
use std::sync::Arc;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;
use conformkit_suite::config::{Checks, Kind, Syntax};
use conformkit_suite::files::Editing;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::{FixtureFile, Reading};
use conformkit_suite::{Document, Fields, PerField, Result, files};
use spelling::Spelling;

use crate::{ErrorCode, Hello, Problem, Problems, Reply, Value};
use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::{Verdict, judge};

fn fingerprints(cases: &[Case]) -> Vec<String> {
    let mut digests = PerField::digests();
    cases.iter().map(|case| case.fingerprint(&mut digests)).collect()
}

/// A fixture file that can take one more case.
pub struct Target<'a> {
    suite: &'a ValidatedSuite,
    file: &'a FixtureFile,
    /// The kind of its last case, which the new one will have too.
    kind: &'a Kind,
    kind_name: Arc<str>,
    checks: &'a Checks,
    is_yaml: bool,
    first_case: Case,
    /// What the implementation whose answer is kept has said about itself.
    pub hello: Hello,
}

impl<'a> Target<'a> {
    /// Fails if `file` is broken, or its cases are not items of a list in JSON or YAML.
    pub fn new(suite: &'a ValidatedSuite, file: &'a FixtureFile) -> Result<Self> {
        let Reading { cases, report } = suite.read(file, &Dialects);
        report.problems().or(())?;
        let target = || {
            let last = cases.last()?;
            let kind = suite.kinds_of(file).find(|kind| Arc::ptr_eq(kind, &last.kind))?;
            Some(Self {
                suite,
                file,
                kind,
                kind_name: Arc::clone(&last.origin.kind_name),
                checks: kind.checks()?,
                is_yaml: match kind.format.syntax_of(&file.path)? {
                    Syntax::Json => false,
                    Syntax::Yaml => true,
                    _ => return None,
                },
                hello: Hello::default(),
                first_case: cases.first()?.clone(),
            })
        };
        let reason = "its cases are not plain JSON or YAML that checks describe";
        target().ok_or_else(|| cannot(reason).in_file(&*file.path).into())
    }

    /// The kind of its cases.
    pub fn kind(&self) -> &str {
        &self.kind_name
    }

    /// A case that sends `input` as this file's cases send theirs.
    pub fn sending(&self, input: Fields) -> Case {
        self.first_case.sending(input)
    }

    fn path(&self) -> PathBuf {
        self.suite.root.join(&*self.file.path)
    }

    /// Whether [`Self::append`] would succeed now.
    pub fn could_append(&self, name: &str, input: &Value, reply: &Reply) -> bool {
        let text = files::read_text(&self.path());
        text.is_ok_and(|text| self.with_case(&text, name, input, reply).is_ok())
    }

    /// `old` with the new case, and its id. That text is valid, has its old cases unchanged, and
    /// has a new one that sends `input` and that `reply` passes.
    fn with_case(
        &self,
        old: &str,
        name: &str,
        input: &Value,
        reply: &Reply,
    ) -> Result<(String, String)> {
        let declared = self.hello.features.as_deref().unwrap_or_default();
        let attempt = || {
            let document = Document::parse_fixture(old, self.is_yaml)?;
            let before = fingerprints(&self.suite.read_instead(self.file, &document).cases);
            let last = self.kind.layout.find_cases(&document).0.pop();
            let last = last.ok_or_else(|| cannot("it has no case to follow"))?.pointer;
            let mut first_fault = None;
            for addition in Spelling::of(self.kind, self.checks, declared, name, input, reply)
                .additions(&document.value, last)
            {
                let new = insertion::with(old, &document, &addition, self.is_yaml)
                    .map_err(Problems::from);
                match new.and_then(|new| Ok((self.verify(&before, &new, input, reply)?, new))) {
                    Ok((id, new)) => return Ok((new, id)),
                    Err(fault) => drop(first_fault.get_or_insert(fault)),
                }
            }
            Err(first_fault.unwrap_or_default())
        };
        attempt().map_err(|problems: Problems| problems.in_file(self.path()))
    }

    /// Adds the case to the file and to the manifest's count, and returns its id.
    pub fn append(&self, name: &str, input: &Value, reply: &Reply) -> Result<String> {
        let fixture = Editing::begin(&self.path())?;
        let (text, id) = self.with_case(&fixture.text(), name, input, reply)?;
        let Ok(Some(StoredManifest { path, .. })) = &self.suite.manifest else {
            return Ok(fixture.write(&text).map(|()| id)?);
        };

        let manifest = Editing::begin(path)?;
        let stored = StoredManifest::read(path)?;
        fixture.write(&text)?;
        if let Some(StoredManifest { mut inventory, .. }) = stored
            && let Some(Some(facts)) = inventory.files.get_mut(&*self.file.path)
        {
            facts.cases += 1;
            manifest.write(&inventory.to_manifest())?;
        }
        Ok(id)
    }

    /// `before` has the fingerprints of the cases that were there.
    fn verify(
        &self,
        before: &[String],
        text: &str,
        input: &Value,
        reply: &Reply,
    ) -> Result<String> {
        let document = Document::parse_fixture(text, self.is_yaml)?;
        let Reading { mut cases, report } = self.suite.read_instead(self.file, &document);
        if let Some(problem) = report.problems().0.first() {
            return Err(match problem.code {
                ErrorCode::DuplicateId => cannot("it has a case of that name already"),
                _ => {
                    problem.clone().within("nothing was appended, as the file would then have this")
                }
            }
            .into());
        }
        let new = cases.pop().ok_or_else(|| cannot("the new case is not found again"))?;
        let (sent, replies) = (&new.steps[0].input, vec![reply.clone(); new.runs_per_step()]);
        if before != fingerprints(&cases) {
            Err(cannot("its layout is not one that a case can be added to").into())
        } else if sent.to_value() != *input {
            Err(cannot(&format!("the case would send {sent}, which is not what was asked")).into())
        } else if judge(&new, &replies, &self.hello) != Verdict::Passed {
            Err(cannot("the config has no way to write this answer as an expectation").into())
        } else {
            Ok(new.id)
        }
    }
}

fn cannot(reason: &str) -> Problem {
    ErrorCode::UnusableCall.because(format!("nothing was appended: {reason}"))
}
