//! Reads a baseline: the file with one implementation's known failures and pinned answers.

mod wrong_suite;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conformkit_suite::config::parse_toml;
use conformkit_suite::scan::Suite;
use conformkit_suite::{Pointer, files, visible};

use super::FailureSignature;
use super::editing::{self, Edit, Update};
use crate::exact::FromValue;
use crate::judge::{Failure, Way};
use crate::types::baseline as stored;
use crate::{ErrorCode, Problem, Value};

/// How many stale entries are reported with their lines. Finding a line takes a search of the
/// whole file, which is worth it only for the first screenful.
const ENTRIES_WITH_LINES: usize = 50;

/// What to do where the baseline and a run differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Fail the run.
    #[default]
    Check,
    /// Change the baseline.
    Update,
}

/// Why a case is known to fail, and how.
#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub reason: Arc<str>,
    pub signature: FailureSignature,
    /// Whether the case may also hold.
    pub is_flaky: bool,
}

/// What a baseline says about one case.
#[derive(Debug, Default)]
struct Entry {
    cause: Option<Cause>,
    pinned: Option<Value>,
}

/// One implementation's known failures and pinned answers. The default has none of either.
#[derive(Debug, Default)]
pub struct Baseline {
    path: PathBuf,
    mode: Mode,
    /// The file as it was read, for finding the lines of entries.
    text: String,
    /// The version of the format, if the file states one.
    version: Option<u64>,
    /// The entries, by the ids of their cases.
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

    /// Reads a baseline to check a run against. The file must exist, and must belong to `suite`.
    pub fn existing(path: &Path, suite: &Suite) -> Result<Self, Problem> {
        if !path.exists() {
            return Err(ErrorCode::UnusableBaseline.because("there is no such file").in_file(path));
        }
        let baseline = Self::open(path, Mode::Check)?;
        baseline.refuse_other_suite(suite)?;
        Ok(baseline)
    }

    /// Like [`Baseline::open`], given the file's text.
    pub fn parse(text: String, path: &Path, mode: Mode) -> Result<Self, Problem> {
        let contents: stored::Root = parse_toml(&text, ErrorCode::UnusableBaseline)
            .map_err(|problem| schema_error_with_line(&text).unwrap_or(problem).in_file(path))?;

        let mut baseline = Self {
            path: path.to_owned(),
            mode,
            text,
            version: contents.version,
            entries: BTreeMap::new(),
        };
        for cause in contents.known.unwrap_or_default() {
            baseline.add_cause(cause)?;
        }
        for (id, answer) in contents.recorded.unwrap_or_default() {
            baseline.add_pin(id, &answer)?;
        }
        Ok(baseline)
    }

    /// Adds the cases of one `[[known]]` table.
    fn add_cause(&mut self, stored: stored::Cause) -> Result<(), Problem> {
        let way = stored.way.unwrap_or(editing::default_way(self.version));
        let cause = Cause {
            reason: stored.reason.into(),
            signature: FailureSignature::new(way, stored.checks.unwrap_or_default()),
            is_flaky: stored.flaky == Some(true),
        };

        for id in stored.cases {
            let entry = self.entries.entry(id.clone()).or_default();
            // An update mends an id that is listed twice, by keeping the first listing.
            if entry.cause.is_none() {
                entry.cause = Some(cause.clone());
            } else if self.mode == Mode::Check {
                return Err(self.unusable_entry(&id, format!("{id} is listed twice")));
            }
        }
        Ok(())
    }

    /// Adds one entry of the `[recorded]` table, whose `answer` is JSON text.
    fn add_pin(&mut self, id: String, answer: &str) -> Result<(), Problem> {
        let answer = answer.parse().map_err(|error| {
            self.unusable_entry(&id, format!("the answer pinned for {id} is not JSON: {error}"))
        })?;
        self.entries.entry(id).or_default().pinned = Some(answer);
        Ok(())
    }

    fn unusable_entry(&self, id: &str, message: String) -> Problem {
        ErrorCode::UnusableBaseline.because(message).in_file(&self.path).on_line(self.line_of(id))
    }

    /// The last line that mentions `id`, or else the first line of the file.
    fn line_of(&self, id: &str) -> u32 {
        let quoted = editing::quoted(id).to_string();
        let offset = self.text.rfind(&quoted).or_else(|| self.text.rfind(id));
        files::line_at(&self.text, offset.unwrap_or(0))
    }

    /// Whether a run changes the baseline, rather than fail, where the two differ.
    pub fn is_updating(&self) -> bool {
        self.mode == Mode::Update
    }

    /// Every id that is listed or pinned, in sorted order.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The ids that are listed as failures.
    pub fn failing_ids(&self) -> impl Iterator<Item = &str> {
        self.ids().filter(|id| self.cause(id).is_some())
    }

    /// The ids that belong to the fixture file at `path`: the path itself, or `path::name`.
    pub fn ids_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        self.entries
            .range::<str, _>((Bound::Included(path), Bound::Unbounded))
            .map(|(id, _)| id.as_str())
            .take_while(move |id| id.starts_with(path))
            .filter(move |id| *id == path || id[path.len()..].starts_with("::"))
    }

    /// Whether the baseline excuses `failure`, which came from running one step of the case `id`.
    pub fn expects(&self, id: &str, failure: &Failure) -> bool {
        let Some(Cause { signature: known, .. }) = self.cause(id) else { return false };
        let is_known_way = known.way == Way::Any || Way::of(failure.code) == Some(known.way);

        // A step that is run alone has no label, so its check `/a` may be listed as `follow-up 1: /a`.
        let is_listed = |check: &String| known.checks.iter().any(|name| name.ends_with(check));
        is_known_way && (known.checks.is_empty() || failure.checks.iter().all(is_listed))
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

        let mut problems = Vec::new();
        for id in ids {
            let complaint = match self.cause(id) {
                Some(_) => "is listed, and the suite has no such case",
                None => "is pinned, and the suite has no such recorded case",
            };
            let message = format!("{} {complaint}", visible(id));
            let mut problem = ErrorCode::UnknownBaselineEntry.because(message).in_file(&self.path);
            if problems.len() < ENTRIES_WITH_LINES {
                problem = problem.on_line(self.line_of(id));
            }
            problems.push(problem);
        }
        problems
    }

    /// The edits that remove all that the baseline says about `id`.
    pub(super) fn removal_of(&self, id: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        if self.cause(id).is_some() {
            edits.push(Edit::Forget(id.to_owned()));
        }
        if self.pinned(id).is_some() {
            edits.push(Edit::Pin(id.to_owned(), None));
        }
        edits
    }

    /// Makes `edits` to the file, which another test may have changed since it was read. With no
    /// edits, the file is written only if it is missing or its format is out of date.
    pub(super) fn update(&self, edits: &[Edit]) -> Result<Update, Problem> {
        if !edits.is_empty() || self.version < Some(editing::VERSION) {
            editing::apply(&self.path, edits)?;
        }
        Ok(Update::of(&self.path, edits))
    }
}

/// If `text` is valid TOML that breaks the baseline's schema, returns the error with its line. The
/// validator gives only a JSON Pointer, which is followed here through the TOML document.
fn schema_error_with_line(text: &str) -> Option<Problem> {
    let value = parse_toml(text, ErrorCode::UnusableBaseline).ok()?;
    let error = stored::Root::from_value(&value).err()?;
    let pointer: Pointer = error.pointer.parse().ok()?;

    let document = toml_edit::Document::parse(text).ok()?;
    let mut item = document.as_item();
    for token in pointer.tokens() {
        item = item.get(token).or_else(|| item.get(token.parse::<usize>().ok()?))?;
    }

    let line = files::line_at(text, item.span()?.start);
    Some(ErrorCode::UnusableBaseline.because(error).on_line(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::tests::listing;

    fn parse(text: &str) -> Result<Baseline, Problem> {
        Baseline::parse(text.to_owned(), "b.toml".as_ref(), Mode::Check)
    }

    #[test]
    fn a_malformed_baseline_is_refused_with_its_line() {
        let table = |reason: &str| format!("[[known]]\nreason = \"{reason}\"\ncases = [\"a\"]\n");
        for (text, line) in [
            (table("x") + &table("y"), 6),
            (table("x") + "way = \"crashes\"", 4),
            ("[recorded]\nx = \"{\"".to_owned(), 2),
        ] {
            let problem = parse(&text).unwrap_err();
            assert_eq!(problem.code, ErrorCode::UnusableBaseline);
            assert_eq!(problem.line, Some(line), "{text}");
        }
    }

    #[test]
    fn a_file_that_cannot_be_read_is_an_unusable_baseline() {
        let folder = tempfile::tempdir().unwrap();
        let problem = Baseline::open(folder.path(), Mode::Check).unwrap_err();
        assert_eq!(problem.code, ErrorCode::UnusableBaseline);
    }

    #[test]
    fn ids_are_found_by_their_file() {
        let text = listing("", &["a", "a.json", "a::x", "b::x"]) + "[recorded]\n'a::y' = '1'";
        let baseline = parse(&text).unwrap();
        assert_eq!(baseline.ids_in("a").collect::<Vec<_>>(), ["a", "a::x", "a::y"]);
        assert_eq!(baseline.failing_ids().collect::<Vec<_>>(), ["a", "a.json", "a::x", "b::x"]);
    }

    #[test]
    fn a_step_run_alone_is_expected_to_fail_only_as_listed() {
        let expects = |keys: &str, code: ErrorCode, check: &str| {
            let failure = Failure { checks: [check.to_owned()].into(), ..Failure::new(code, "") };
            parse(&listing(keys, &["a"])).unwrap().expects("a", &failure)
        };
        assert!(expects("", ErrorCode::WrongAnswer, "/x"));
        assert!(!expects("", ErrorCode::TimedOut, "/x"));
        assert!(expects("way = 'any'", ErrorCode::TimedOut, "/x"));
        assert!(expects("checks = ['follow-up 1: /x']", ErrorCode::WrongAnswer, "/x"));
        assert!(!expects("checks = ['follow-up 1: /x']", ErrorCode::WrongAnswer, "/y"));
    }

    #[test]
    fn only_the_first_stale_entries_have_lines() {
        let problems = parse("").unwrap().stale_entries(vec!["a"; ENTRIES_WITH_LINES + 2]);
        let with_lines = problems.iter().filter(|problem| problem.line.is_some());
        assert_eq!(with_lines.count(), ENTRIES_WITH_LINES);
    }
}
