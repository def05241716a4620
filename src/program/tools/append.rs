//! Adds an answer to a fixture file as a new case, leaving every other byte as it is.

mod insertion;
mod spelling;

use std::path::PathBuf;
use std::sync::Arc;

use conformkit_harness::dialects::Dialects;
use conformkit_harness::judge::{Verdict, judge};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;
use conformkit_suite::config::{Checks, Kind, Syntax};
use conformkit_suite::files::Editing;
use conformkit_suite::scan::manifest::StoredManifest;
use conformkit_suite::scan::{FixtureFile, Reading};
use conformkit_suite::{Document, Fields, PerField, Result, files};
use spelling::NewCase;

use crate::{ErrorCode, Hello, Problem, Reply, Value};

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
        report.problems().fail_or(())?;

        let reason = "its cases are not plain JSON or YAML that checks describe";
        Self::if_plain(suite, file, &cases)
            .ok_or_else(|| refusal(reason).in_file(&*file.path).into())
    }

    /// The target for `file`, if it has `cases`, is JSON or YAML, and is judged by checks.
    fn if_plain(suite: &'a ValidatedSuite, file: &'a FixtureFile, cases: &[Case]) -> Option<Self> {
        let last = cases.last()?;
        let kind = suite.kinds_of(file).find(|kind| Arc::ptr_eq(kind, &last.kind))?;
        let is_yaml = match kind.format.syntax_of(&file.path)? {
            Syntax::Json => false,
            Syntax::Yaml => true,
            _ => return None,
        };
        Some(Self {
            suite,
            file,
            kind,
            kind_name: Arc::clone(&last.origin.kind_name),
            checks: kind.checks()?,
            is_yaml,
            first_case: cases.first()?.clone(),
            hello: Hello::default(),
        })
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

    /// Adds the case to the file and to the manifest's count, and returns its id.
    pub fn append(&self, name: &str, input: &Value, reply: &Reply) -> Result<String> {
        let fixture = Editing::begin(&self.path())?;
        let Appended { text, id } = self
            .with_case(&fixture.text(), name, input, reply)
            .map_err(|problems| problems.in_file(self.path()))?;
        let Ok(Some(StoredManifest { path, .. })) = &self.suite.manifest else {
            fixture.write(&text)?;
            return Ok(id);
        };

        // The manifest is read before the fixture is written, so that a failure changes neither.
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

    /// Adds the case to `old_text`, in the first way that passes [`Self::verify`]. If no way does,
    /// the error is that of the first.
    fn with_case(
        &self,
        old_text: &str,
        name: &str,
        input: &Value,
        reply: &Reply,
    ) -> Result<Appended> {
        let document = Document::parse_fixture(old_text, self.is_yaml)?;
        let old_fingerprints = fingerprints(&self.suite.read_instead(self.file, &document).cases);
        let (mut places, _) = self.kind.layout.find_cases(&document);
        let last_place = places.pop().ok_or_else(|| refusal("it has no case to follow"))?;

        let features = self.hello.features.as_deref().unwrap_or_default();
        let new_case = NewCase::of(self.kind, self.checks, features, name, input, reply);
        let attempt = |addition| -> Result<Appended> {
            let text = insertion::insert(old_text, &document, &addition, self.is_yaml)?;
            let id = self.verify(&old_fingerprints, &text, input, reply)?;
            Ok(Appended { text, id })
        };

        let mut first_error = None;
        for addition in new_case.additions(&document.value, &last_place.pointer) {
            match attempt(addition) {
                Ok(appended) => return Ok(appended),
                Err(problems) => first_error = first_error.or(Some(problems)),
            }
        }
        Err(first_error.unwrap_or_default())
    }

    /// Reads the new `text` as the suite would, and returns the id of its last case. Fails unless
    /// the text is valid, the old cases are unchanged, the new case sends `input`, and `reply`
    /// passes it.
    fn verify(
        &self,
        old_fingerprints: &[String],
        text: &str,
        input: &Value,
        reply: &Reply,
    ) -> Result<String> {
        let document = Document::parse_fixture(text, self.is_yaml)?;
        let Reading { mut cases, report } = self.suite.read_instead(self.file, &document);
        if let Some(problem) = report.problems().into_iter().next() {
            let problem = match problem.code {
                ErrorCode::DuplicateId => refusal("it has a case of that name already"),
                _ => problem.within("nothing was appended, as the file would then have this"),
            };
            return Err(problem.into());
        }

        let new_case = cases.pop().ok_or_else(|| refusal("the new case is not found again"))?;
        let sent = &new_case.steps[0].input;
        let replies = vec![reply.clone(); new_case.runs_per_step()];
        if old_fingerprints != fingerprints(&cases) {
            Err(refusal("its layout is not one that a case can be added to").into())
        } else if sent.to_value() != *input {
            Err(refusal(&format!("the case would send {sent}, which is not what was asked")).into())
        } else if judge(&new_case, &replies, &self.hello) != Verdict::Passed {
            Err(refusal("the config has no way to write this answer as an expectation").into())
        } else {
            Ok(new_case.id)
        }
    }
}

/// The text of a fixture file with a new case, and the id of that case.
struct Appended {
    text: String,
    id: String,
}

fn fingerprints(cases: &[Case]) -> Vec<String> {
    let mut digests = PerField::digests();
    cases.iter().map(|case| case.fingerprint(&mut digests)).collect()
}

fn refusal(reason: &str) -> Problem {
    ErrorCode::UnusableCall.because(format!("nothing was appended: {reason}"))
}
