//! One implementation's known failures and pinned answers, as they were stored.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conformkit_suite::cases::split_id;
use conformkit_suite::config::parse_toml;
use conformkit_suite::scan::Suite;
use conformkit_suite::{Pointer, files, visible};

use super::editing::{self, Edit, Update};
use super::manner::Manner;
use crate::exact::FromValue;
use crate::judge::{Failure, Way};
use crate::types::baseline as stored;
use crate::{ErrorCode, Problem, Value};

/// Finding an entry's line is a search of the file, which is worth it for the first screenful.
const ENTRIES_WITH_LINES: usize = 50;

/// What to do where the baseline and a run differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Fail.
    #[default]
    Check,
    /// Change the baseline.
    Update,
}

/// Why a case is known to fail, and how.
#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub reason: Arc<str>,
    pub manner: Manner,
    pub is_flaky: bool,
}

/// What a baseline says of one case.
#[derive(Debug, Default)]
struct Entry {
    cause: Option<Cause>,
    pinned: Option<Value>,
}

/// A baseline. The default lists and pins nothing.
#[derive(Debug, Default)]
pub struct Baseline {
    path: PathBuf,
    mode: Mode,
    text: String,
    version: Option<u64>,
    entries: BTreeMap<String, Entry>,
}

impl Baseline {
    /// Reads the baseline at `path`. A file that does not exist is an empty baseline.
    pub fn open(path: &Path, mode: Mode) -> Result<Self, Problem> {
        let unusable = |problem: Problem| Problem { code: ErrorCode::UnusableBaseline, ..problem };
        let text =
            if path.exists() { files::read_text(path).map_err(unusable)? } else { String::new() };
        Self::parse(text, path, mode)
    }

    /// Reads a baseline that must be there, and be one of `suite`.
    pub fn existing(path: &Path, suite: &Suite) -> Result<Self, Problem> {
        if !path.exists() {
            return Err(ErrorCode::UnusableBaseline.because("there is no such file").in_file(path));
        }
        let baseline = Self::open(path, Mode::Check)?;
        baseline.refuse_other_suite(suite).map(|()| baseline)
    }

    /// Fails if it has ids, and `suite` has a file for none of them.
    pub fn refuse_unrelated(self, suite: &Suite) -> Result<Self, Problem> {
        let stranger =
            self.ids().next().filter(|_| self.ids().all(|id| suite.file_of_id(id).is_none()));
        match stranger
            .map(|id| format!("none of its ids, such as {}, is in this suite", visible(id)))
        {
            Some(message) => {
                Err(ErrorCode::BaselineOfAnotherSuite.because(message).in_file(&self.path))
            }
            None => Ok(self),
        }
    }

    /// The ids that it lists as failures.
    pub fn failing_ids(&self) -> impl Iterator<Item = &str> {
        self.ids().filter(|id| self.cause(id).is_some())
    }

    /// Whether it expects the `failure` of one step of the case `id`.
    pub fn expects(&self, id: &str, failure: &Failure) -> bool {
        let Some(Cause { manner: known, .. }) = self.cause(id) else { return false };
        // A step that is run alone does not know its own name.
        let is_listed = |check: &String| known.checks.iter().any(|name| name.ends_with(check));
        (known.way == Way::Any || Way::of(failure.code) == Some(known.way))
            && (known.checks.is_empty() || failure.checks.iter().all(is_listed))
    }

    /// Like [`Baseline::open`], given the file's text.
    pub fn parse(text: String, path: &Path, mode: Mode) -> Result<Self, Problem> {
        let contents: stored::Root = parse_toml(&text, ErrorCode::UnusableBaseline)
            .map_err(|problem| placed_misfit(&text).unwrap_or(problem).in_file(path))?;
        let unusable = |id: &str, message: String| {
            ErrorCode::UnusableBaseline.because(message).in_file(path).on_line(line_of(&text, id))
        };
        let mut entries = BTreeMap::<String, Entry>::new();
        for cause in contents.known.unwrap_or_default() {
            let stored::Cause { reason, way, checks, flaky, cases } = cause;
            let way = way.unwrap_or(editing::usual_way(contents.version));
            let manner = Manner::new(way, checks.unwrap_or_default());
            let cause = Cause { reason: reason.into(), manner, is_flaky: flaky == Some(true) };
            for id in cases {
                let listed = &mut entries.entry(id.clone()).or_default().cause;
                // An update keeps the first.
                if listed.is_some() && mode == Mode::Check {
                    return Err(unusable(&id, format!("{id} is listed twice")));
                }
                listed.get_or_insert_with(|| cause.clone());
            }
        }
        for (id, answer) in contents.recorded.unwrap_or_default() {
            let answer = answer.parse().map_err(|error| {
                unusable(&id, format!("the answer pinned for {id} is not JSON: {error}"))
            })?;
            entries.entry(id).or_default().pinned = Some(answer);
        }
        Ok(Self { path: path.to_owned(), mode, text, version: contents.version, entries })
    }

    /// Whether a run changes it, rather than fail, where the two differ.
    pub fn is_updating(&self) -> bool {
        self.mode == Mode::Update
    }

    /// Every id that it lists or pins, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Those of its ids that a case in the file at `path` could have.
    pub fn ids_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let from_path = self.entries.range::<str, _>((Bound::Included(path), Bound::Unbounded));
        (from_path.map_while(move |(id, _)| Some((id.as_str(), id.strip_prefix(path)?))))
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with("::"))
            .map(|(id, _)| id)
    }

    /// Fails if its ids seem not to be those of `suite`. An update would then lose its entries.
    pub fn refuse_other_suite(&self, suite: &Suite) -> Result<(), Problem> {
        let strange = Vec::from_iter(self.ids().filter(|id| suite.file_of_id(id).is_none()));
        let Some(example) = strange.first() else { return Ok(()) };
        let are_all_strange = strange.len() == self.entries.len();
        let paths = BTreeSet::from_iter(strange.iter().map(|id| split_id(id).0));
        // With no config or manifest to mark its top, naming a suite's subfolder changes every id.
        let root = files::real_path(&suite.root);
        let is_top = |folder: &&Path| {
            paths.iter().any(|path| folder.join(path).is_file() && !root.join(path).exists())
        };
        match root.ancestors().skip(1).find(is_top) {
            Some(top) if are_all_strange || self.is_updating() => {
                let message = format!("its ids start at {}; pass that as --suite", top.display());
                Err(ErrorCode::BaselineOfAnotherSuite.because(message).in_file(&self.path))
            }
            None if are_all_strange && self.is_updating() => {
                Err(self.would_be_emptied(example, suite))
            }
            _ => Ok(()),
        }
    }

    /// Fails if `unknown` is all of its ids, as when another suite has a file of the same name. A
    /// single one may well have been renamed.
    pub(super) fn refuse_emptying(&self, unknown: &[&str], suite: &Suite) -> Result<(), Problem> {
        match self.ids().next() {
            Some(first) if unknown.len() == self.entries.len() && unknown.len() > 1 => {
                Err(self.would_be_emptied(first, suite))
            }
            _ => Ok(()),
        }
    }

    fn would_be_emptied(&self, example: &str, suite: &Suite) -> Problem {
        let message = format!(
            "none of its ids, such as {}, is in the suite {}, so an update would empty it\n\
             if that is the right folder and the cases have moved, correct the ids or delete the baseline",
            visible(example),
            suite.root.display()
        );
        ErrorCode::BaselineOfAnotherSuite.because(message).in_file(&self.path)
    }

    pub(super) fn cause(&self, id: &str) -> Option<&Cause> {
        self.entries.get(id)?.cause.as_ref()
    }

    pub(super) fn pinned(&self, id: &str) -> Option<&Value> {
        self.entries.get(id)?.pinned.as_ref()
    }

    /// A problem for each of `ids`, whose entries no longer fit the suite.
    pub(super) fn stale_entries(&self, mut ids: Vec<&str>) -> Vec<Problem> {
        ids.sort_unstable();
        let stale = |(index, id): (usize, &str)| {
            let state = match self.cause(id) {
                Some(_) => "is listed, and the suite has no such case",
                None => "is pinned, and the suite has no such recorded case",
            };
            let message = format!("{} {state}", visible(id));
            let problem = ErrorCode::UnknownBaselineEntry.because(message).in_file(&self.path);
            if index < ENTRIES_WITH_LINES {
                problem.on_line(line_of(&self.text, id))
            } else {
                problem
            }
        };
        ids.into_iter().enumerate().map(stale).collect()
    }

    /// The edits that remove all that it says of `id`.
    pub(super) fn removal_of(&self, id: &str) -> impl Iterator<Item = Edit> {
        let unlist = self.cause(id).map(|_| Edit::Forget(id.to_owned()));
        unlist.into_iter().chain(self.pinned(id).map(|_| Edit::Pin(id.to_owned(), None)))
    }

    /// Makes `edits` to what its file holds by now.
    pub(super) fn update(&self, edits: &[Edit]) -> Result<Update, Problem> {
        if !edits.is_empty() || self.version < Some(editing::VERSION) {
            editing::apply(&self.path, edits)?;
        }
        Ok(Update::of(&self.path, edits))
    }
}

/// What in `text` is not of the baseline's shape, with its line. The schema does not know lines.
fn placed_misfit(text: &str) -> Option<Problem> {
    let error =
        stored::Root::from_value(&parse_toml(text, ErrorCode::UnusableBaseline).ok()?).err()?;
    let (document, pointer) =
        (toml_edit::Document::parse(text).ok()?, error.pointer.parse::<Pointer>().ok()?);
    let item = pointer.tokens().iter().try_fold(document.as_item(), |item, token| {
        item.get(token).or_else(|| item.get(token.parse::<usize>().ok()?))
    })?;
    let line = files::line_at(text, item.span()?.start);
    Some(ErrorCode::UnusableBaseline.because(error).on_line(line))
}

fn line_of(text: &str, id: &str) -> u32 {
    let at = text.rfind(&editing::quoted(id).to_string()).or_else(|| text.rfind(id));
    files::line_at(text, at.unwrap_or(0))
}
