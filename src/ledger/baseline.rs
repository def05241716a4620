//! Known failures and pinned answers: what turns a verdict into an outcome.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::editing::{self, Edit};
use conformkit_suite::cases::Case;
use conformkit_suite::config::{Check, parse_toml};
use conformkit_suite::{Result, files, visible};

use crate::judge::{Failure, Verdict, differences};
use crate::types::baseline as stored;
use crate::{ErrorCode, Outcome, Problem, Value};

/// What to do where the baseline and a run differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Fail.
    Check,
    /// Change the baseline.
    Update,
}

/// What became of a case.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    /// Its outcome.
    pub outcome: Outcome,
    /// Why it did not hold, whether or not that was expected.
    pub failure: Option<Box<Failure>>,
    /// Why the baseline expects it to fail.
    pub reason: Option<Arc<str>>,
}

impl Outcome {
    /// Whether it fails a run.
    pub fn is_red(self) -> bool {
        matches!(self, Self::Failed | Self::Errored | Self::Unsupported | Self::Xpassed)
    }
}

impl Judged {
    /// The failure of `case`, for a person: its id, file and line, the diff and the adapter's stderr.
    pub fn describe(&self, case: &Case, suite_folder: &Path) -> String {
        let file = suite_folder.join(&*case.origin.file);
        let place = format!("{}:{}", file.strip_prefix(".").unwrap_or(&file).display(), case.line);
        let mut lines = vec![
            format!("{} {}", self.outcome.as_str().to_uppercase(), visible(&case.id)),
            format!("  at {}", visible(&place)),
        ];
        if let Some(failure) = &self.failure {
            let message = format!("[{}] {}", failure.code, failure.message);
            lines.extend(message.lines().map(|line| format!("  {}", visible(line))));
            lines.extend(failure.diff.lines().map(|line| format!("    {line}")));
            lines
                .extend(failure.stderr.lines().map(|line| format!("  stderr | {}", visible(line))));
            let is_plain_failure = matches!(
                failure.code,
                ErrorCode::WrongAnswer
                    | ErrorCode::WronglyAccepted
                    | ErrorCode::WronglyRejected
                    | ErrorCode::Unsupported
            );
            lines.extend((!is_plain_failure).then(|| format!("  help: {}", failure.code.help())));
        }
        lines.join("\n")
    }
}

/// One implementation's baseline, over the course of a run. The default is to have none.
#[derive(Debug, Default)]
pub struct Baseline {
    file: Option<(PathBuf, Mode)>,
    text: Arc<str>,
    known: HashMap<String, Arc<str>>,
    pinned: HashMap<String, Value>,
    /// The listed ids that no case has had so far.
    unseen: HashSet<String>,
    /// The pinned ids whose cases have gained an expectation.
    needless: HashSet<String>,
    edits: Vec<Edit>,
}

impl Baseline {
    /// Reads the baseline at `path`. A file that does not exist is an empty baseline.
    pub fn open(path: &Path, mode: Mode) -> Result<Self, Problem> {
        let unusable = |problem: Problem| Problem { code: ErrorCode::UnusableBaseline, ..problem };
        let text =
            if path.exists() { files::read_text(path).map_err(unusable)? } else { String::new() };
        Self::parse(text, path, mode)
    }

    /// Like [`Baseline::open`], given the file's text.
    pub fn parse(text: String, path: &Path, mode: Mode) -> Result<Self, Problem> {
        let unusable = |message: String| ErrorCode::UnusableBaseline.because(message).in_file(path);
        let contents: stored::Root = parse_toml(&text, ErrorCode::UnusableBaseline)
            .map_err(|problem| problem.in_file(path))?;
        let mut baseline =
            Self { file: Some((path.to_owned(), mode)), text: text.into(), ..Self::default() };
        for cause in contents.known.unwrap_or_default() {
            let reason: Arc<str> = cause.reason.into();
            for id in cause.cases {
                if baseline.known.insert(id.clone(), Arc::clone(&reason)).is_some() {
                    return Err(
                        unusable(format!("{id} is listed twice")).on_line(baseline.line_of(&id))
                    );
                }
            }
        }
        for (id, answer) in contents.recorded.unwrap_or_default() {
            let answer = answer.parse().map_err(|error| {
                unusable(format!("the answer pinned for {id} is not JSON: {error}"))
                    .on_line(baseline.line_of(&id))
            })?;
            baseline.pinned.insert(id, answer);
        }
        baseline.unseen = baseline.listed_ids();
        Ok(baseline)
    }

    /// A fresh baseline of the entries that are `in_scope`.
    pub(crate) fn part(&self, in_scope: impl Fn(&str) -> bool) -> Self {
        let known = self
            .known
            .iter()
            .filter(|(id, _)| in_scope(id))
            .map(|(id, reason)| (id.clone(), Arc::clone(reason)));
        let pinned = self
            .pinned
            .iter()
            .filter(|(id, _)| in_scope(id))
            .map(|(id, answer)| (id.clone(), answer.clone()));
        let part = Self {
            file: self.file.clone(),
            text: Arc::clone(&self.text),
            known: known.collect(),
            pinned: pinned.collect(),
            ..Self::default()
        };
        Self { unseen: part.listed_ids(), ..part }
    }

    fn line_of(&self, id: &str) -> u32 {
        let at = self.text.rfind(&editing::quoted(id).to_string()).or_else(|| self.text.rfind(id));
        self.text[..at.unwrap_or(0)].matches('\n').count() as u32 + 1
    }

    fn mode(&self) -> Option<Mode> {
        self.file.as_ref().map(|(_, mode)| *mode)
    }

    /// Whether there is a file, so that recorded answers are held to something.
    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    /// Every id that it lists or pins.
    pub fn listed_ids(&self) -> HashSet<String> {
        self.known.keys().chain(self.pinned.keys()).cloned().collect()
    }

    /// Notes that the suite has a case with this id, whether or not it is run.
    pub fn note_case(&mut self, id: &str) {
        if !self.unseen.is_empty() {
            self.unseen.remove(id);
        }
    }

    /// The outcome of the case `id`. When updating, it is the outcome under the new baseline.
    pub fn classify(&mut self, id: &str, verdict: Verdict) -> Judged {
        self.note_case(id);
        let is_updating = self.mode() == Some(Mode::Update);
        let mut reason = self.known.get(id).cloned();
        let plain = |outcome| Judged { outcome, failure: None, reason: None };
        let red = |failure: Failure, reason| Judged {
            outcome: failure.outcome(),
            failure: Some(Box::new(failure)),
            reason,
        };
        let answer = match verdict {
            Verdict::Skipped => return plain(Outcome::Skipped),
            Verdict::Fell(failure) => {
                if is_updating && reason.is_none() {
                    let cause = format!("not yet explained: {}", failure.code.title());
                    self.edits.push(Edit::List(id.to_owned(), cause.clone()));
                    reason = Some(cause.into());
                }
                return if reason.is_some() {
                    Judged { outcome: Outcome::Xfailed, failure: Some(failure), reason }
                } else {
                    red(*failure, None)
                };
            }
            Verdict::Passed => None,
            Verdict::Recorded(answer) => Some(answer),
        };
        let held = plain(if answer.is_some() { Outcome::Recorded } else { Outcome::Passed });
        let pinned = self.pinned.get(id);
        if is_updating {
            self.edits.extend(reason.map(|_| Edit::Unlist(id.to_owned())));
            self.edits
                .extend((pinned != answer.as_ref()).then(|| Edit::Pin(id.to_owned(), answer)));
            return held;
        }
        match (reason, pinned, answer) {
            (Some(reason), ..) => red(
                Failure::new(
                    ErrorCode::UnexpectedPass,
                    format!("it holds, and is listed as failing: {reason}"),
                ),
                Some(reason),
            ),
            (None, Some(pinned), Some(answer)) if *pinned != answer => {
                let failure = Failure::new(
                    ErrorCode::PinnedAnswerChanged,
                    "the answer differs from the pinned one",
                );
                red(failure.with_diff(&differences(&Check::default(), pinned, Some(&answer))), None)
            }
            (None, None, Some(answer)) if self.exists() => red(
                Failure::new(
                    ErrorCode::AnswerNotPinned,
                    format!("there is nothing to compare {} with", crate::judge::show(&answer)),
                ),
                None,
            ),
            (None, Some(_), None) => {
                self.needless.insert(id.to_owned());
                held
            }
            _ => held,
        }
    }

    /// Ends the run. The entries that no case had are problems or,
    /// when updating, are removed. An update is then written, on top of what the file holds by now.
    pub fn finish(mut self) -> Result<Option<String>> {
        let Some((path, mode)) = self.file.clone() else { return Ok(None) };
        let unknown: BTreeSet<&String> = self.unseen.union(&self.needless).collect();
        if mode == Mode::Check {
            let problems = unknown.iter().enumerate().map(|(index, id)| {
                let state = if self.known.contains_key(*id) {
                    "is listed, and the suite has no such case"
                } else {
                    "is pinned, and the suite has no such recorded case"
                };
                let problem = ErrorCode::UnknownBaselineEntry
                    .because(format!("{} {state}", visible(id)))
                    .in_file(&path);
                // Finding a line is a search of the file, which is worth it for the first screenful.
                if index < 50 { problem.on_line(self.line_of(id)) } else { problem }
            });
            return crate::Problems(problems.collect()).or(None);
        }
        let removals = unknown.iter().flat_map(|id| {
            let listed = self.known.contains_key(*id).then(|| Edit::Unlist((*id).clone()));
            listed
                .into_iter()
                .chain(self.pinned.contains_key(*id).then(|| Edit::Pin((*id).clone(), None)))
        });
        self.edits.extend(removals);
        editing::apply(&path, &self.edits)?;
        let count = |is_counted: fn(&Edit) -> bool| {
            self.edits.iter().filter(|edit| is_counted(edit)).count()
        };
        Ok(Some(format!(
            "updated {}: {} listed, {} unlisted, {} pins changed",
            path.display(),
            count(|edit| matches!(edit, Edit::List(..))),
            count(|edit| matches!(edit, Edit::Unlist(_))),
            count(|edit| matches!(edit, Edit::Pin(..)))
        )))
    }
}
