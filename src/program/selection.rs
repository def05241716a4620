//! Decides which of a suite's cases a command is about, and reports a selection that is mistaken.

mod criterion;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::ops::ControlFlow;
use std::str::FromStr;

use conformkit_harness::dialects::Dialects;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::Case;
use conformkit_suite::counted;
use conformkit_suite::scan::{Findings, FixtureFile, Scan};
pub use criterion::Criterion;

use crate::{ErrorCode, Problem, Problems};

/// This many bytes of fixtures are read in less time than a person would notice.
const QUICK_TO_READ_BYTES: u64 = 2 << 20;

/// Every `count`th selected case, starting with the `index`th.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// Which shard this is, from 1.
    pub index: usize,
    /// How many shards there are.
    pub count: usize,
}

impl Shard {
    /// Whether this shard gets the selected case at `position`, which counts from 0.
    fn contains(self, position: usize) -> bool {
        position % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.parse()
            && let Ok(count) = count.parse()
            && (1..=count).contains(&index)
        {
            Ok(Self { index, count })
        } else {
            Err("write it as i/n, with i from 1 to n")
        }
    }
}

/// The cases that a command is about. The default selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The criteria are sorted, so those of one variant stand together.
    criteria: Vec<Criterion>,
    /// Which part is wanted of the cases that meet the criteria.
    pub shard: Option<Shard>,
    /// For `--last-failed`, the ids of the only cases that are wanted of that part.
    failed_ids: Option<BTreeSet<String>>,
    /// Whether only the selected cases matter, so that files which have none need not be read.
    pub may_leave_files_unread: bool,
}

/// What a scan found out while it selected cases.
pub struct Selected {
    /// What the scan found in the suite as a whole.
    pub findings: Findings,
    /// How many files were read, if the others were left unread on purpose.
    pub only_files: Option<usize>,
    /// How many cases meet the criteria, in all shards together.
    pub count: usize,
    /// Whether any of those cases is not skipped by the suite.
    pub has_unskipped: bool,
    /// The criteria that select nothing. In a broken suite that cannot be told, and there are none.
    pub mistakes: Problems,
    /// What is worth knowing, and fails nothing.
    pub warnings: Vec<Problem>,
}

impl Selected {
    /// The faults of the suite and the mistakes in the selection. With any of them, the selected
    /// cases may not be those that were asked for.
    pub fn problems(&self) -> Problems {
        self.findings.problems().into_iter().chain(self.mistakes.clone()).collect()
    }

    pub fn has_read_all_files(&self) -> bool {
        self.only_files.is_none()
    }
}

impl Selection {
    /// Selects the `shard` of the cases that meet `criteria`.
    pub fn new(mut criteria: Vec<Criterion>, shard: Option<Shard>) -> Self {
        // Paths are alternatives, so the whole suite takes in all the others.
        if criteria.contains(&Criterion::Path(String::new())) {
            criteria.retain(|criterion| !matches!(criterion, Criterion::Path(_)));
        }
        criteria.sort();
        criteria.dedup();
        Self { criteria, shard, failed_ids: None, may_leave_files_unread: false }
    }

    /// Narrows the selection to the cases with these `ids`. A shard stays the same part of the suite.
    pub fn only_failed(self, ids: BTreeSet<String>) -> Self {
        Self { failed_ids: Some(ids), ..self }
    }

    /// Whether the selection leaves no case out.
    pub fn is_everything(&self) -> bool {
        self.criteria.is_empty() && self.shard.is_none() && self.failed_ids.is_none()
    }

    /// The criteria in words, if there are any.
    pub fn describe(&self) -> Option<String> {
        let mut phrases: Vec<String> = self.criteria.iter().map(Criterion::to_string).collect();
        if self.failed_ids.is_some() {
            phrases.push("a failure in its last run".to_owned());
        }
        if phrases.is_empty() { None } else { Some(phrases.join(", ")) }
    }

    /// The files that a scan reads, in the suite's order. That is all of them, unless ids alone say
    /// where the cases are, and the other files would take a while to read.
    pub fn files_to_read<'a>(&self, suite: &'a ValidatedSuite) -> Vec<&'a FixtureFile> {
        let all_files = || suite.files.iter().collect();
        if !self.may_leave_files_unread {
            return all_files();
        }
        let Some(ids) = self.candidate_ids() else { return all_files() };

        let needed_paths: BTreeSet<_> =
            ids.into_iter().filter_map(|id| suite.file_of_id(id)).map(|file| &file.path).collect();
        let (needed, unneeded): (Vec<_>, Vec<_>) =
            suite.files.iter().partition(|file| needed_paths.contains(&file.path));

        let mut unneeded_bytes = 0;
        for file in unneeded {
            unneeded_bytes += suite.size_of(file);
            if unneeded_bytes > QUICK_TO_READ_BYTES {
                return needed;
            }
        }
        all_files()
    }

    /// A list that includes the id of every selected case, so that only the files of those ids
    /// need be read. It is `None` if every file must be read.
    fn candidate_ids(&self) -> Option<Vec<&String>> {
        let mut ids = Vec::new();
        // Which cases a shard has depends on all the cases before them.
        if self.shard.is_none() {
            ids.extend(self.failed_ids.iter().flatten());
        }
        for criterion in &self.criteria {
            // Only all the files together can tell whether any other criterion is misspelt.
            let Criterion::Id(id) = criterion else { return None };
            ids.push(id);
        }
        (!ids.is_empty()).then_some(ids)
    }

    /// Scans `suite`. `see` is shown every sound case, selected or not. `take` is handed the
    /// selected cases of each file, until it breaks off.
    pub fn scan(
        &self,
        suite: &ValidatedSuite,
        mut see: impl FnMut(&Case),
        mut take: impl FnMut(Vec<Case>) -> ControlFlow<()>,
    ) -> Result<Selected, Problem> {
        let files = self.files_to_read(suite);
        let only_files = (files.len() < suite.files.len()).then_some(files.len());

        let mut scan = Scan::new(suite, &Dialects)?.only(files);
        let mut filter = CaseFilter::new(self, suite);
        scan.read(|mut cases| {
            cases.retain(|case| {
                see(case);
                filter.keeps(case)
            });
            take(cases)
        });

        let mut selected = Selected {
            findings: scan.findings(),
            only_files,
            count: filter.meeting_criteria,
            has_unskipped: filter.has_unskipped,
            mistakes: Problems::default(),
            warnings: suite.planned_files(),
        };
        if scan.is_complete() && selected.findings.problems().is_empty() {
            report_unmatched(&filter.unmatched_criteria(), suite, &mut selected);
            if selected.mistakes.is_empty() && !filter.has_kept_any {
                selected.mistakes.push(self.why_empty(selected.count));
            }
        }
        Ok(selected)
    }

    /// The mistake of a selection that is empty, although each criterion matches some case.
    fn why_empty(&self, meeting_criteria: usize) -> Problem {
        let message = match self.shard {
            Some(shard) if meeting_criteria > 0 && self.failed_ids.is_none() => {
                let cases = counted(meeting_criteria, "case");
                format!("shard {} gets none of the {cases}", shard.index)
            }
            _ => format!("no case has {}", self.describe().unwrap_or_default()),
        };
        ErrorCode::NothingSelected.because(message)
    }
}

/// Applies a selection to one case after another, and keeps count.
struct CaseFilter<'a> {
    selection: &'a Selection,
    has_level_manifests: bool,
    /// For each criterion, whether it has matched any case.
    has_matched: Vec<bool>,
    /// How many cases have met the criteria, in all shards together.
    meeting_criteria: usize,
    has_unskipped: bool,
    has_kept_any: bool,
}

impl<'a> CaseFilter<'a> {
    fn new(selection: &'a Selection, suite: &ValidatedSuite) -> Self {
        Self {
            selection,
            has_level_manifests: !suite.levels.is_empty(),
            has_matched: vec![false; selection.criteria.len()],
            meeting_criteria: 0,
            has_unskipped: false,
            has_kept_any: false,
        }
    }

    /// Whether `case` is selected. Cases must come in the suite's order, as shards depend on it.
    fn keeps(&mut self, case: &Case) -> bool {
        if !self.meets_criteria(case) {
            return false;
        }
        let position = self.meeting_criteria;
        self.meeting_criteria += 1;
        self.has_unskipped |= !case.is_skipped;

        let Selection { shard, failed_ids, .. } = self.selection;
        let is_kept = shard.is_none_or(|shard| shard.contains(position))
            && failed_ids.as_ref().is_none_or(|ids| ids.contains(&case.id));
        self.has_kept_any |= is_kept;
        is_kept
    }

    /// Tries every criterion on `case`, even once the answer is known, to learn which ones match.
    fn meets_criteria(&mut self, case: &Case) -> bool {
        let is_same_variant = |left: &_, right: &_| discriminant(left) == discriminant(right);
        let mut has_matched = self.has_matched.iter_mut();

        let mut meets_all = true;
        for alternatives in self.selection.criteria.chunk_by(is_same_variant) {
            let mut any_matches = false;
            for (criterion, has_matched) in alternatives.iter().zip(&mut has_matched) {
                if criterion.matches(case, self.has_level_manifests) {
                    any_matches = true;
                    *has_matched = true;
                }
            }

            let is_exclusion = matches!(alternatives[0], Criterion::WithoutTag(_));
            meets_all &= if is_exclusion { !any_matches } else { any_matches };
        }
        meets_all
    }

    fn unmatched_criteria(&self) -> Vec<&'a Criterion> {
        let criteria = self.selection.criteria.iter().zip(&self.has_matched);
        criteria.filter(|(_, has_matched)| !**has_matched).map(|(criterion, _)| criterion).collect()
    }
}

/// Adds to `selected` a mistake for each criterion that matched no case.
fn report_unmatched(unmatched: &[&Criterion], suite: &ValidatedSuite, selected: &mut Selected) {
    for (criterion, suggestion) in unmatched.iter().zip(suggestions_for(unmatched, suite)) {
        let message = criterion.no_match_message(suggestion.as_deref());
        let problem = ErrorCode::NothingSelected.because(message);

        // `run conformance/*` also names the manifest and the schemas, and that is no mistake.
        if suite.config.has_envelopes() && matches!(criterion, Criterion::Path(_)) {
            selected.warnings.push(problem);
        } else {
            selected.mistakes.push(problem);
        }
    }
}

/// What was probably meant by each of the `unmatched` criteria. The suite is read again for this,
/// so that a run with no mistake pays nothing.
fn suggestions_for(unmatched: &[&Criterion], suite: &ValidatedSuite) -> Vec<Option<String>> {
    let mut suggestions = vec![None; unmatched.len()];
    if unmatched.iter().any(|criterion| criterion.can_be_misspelt())
        && let Ok(mut scan) = Scan::new(suite, &Dialects)
    {
        scan.read(|cases| {
            for (criterion, best) in unmatched.iter().zip(&mut suggestions) {
                *best = criterion.suggestion(&cases, best.as_deref(), !suite.levels.is_empty());
            }
            ControlFlow::Continue(())
        });
    }
    suggestions
}
