//! Which cases a command is about.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::ops::ControlFlow;
use std::str::FromStr;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::cases::{Case, split_id};
use conformkit_suite::scan::{Findings, FixtureFile, Scan};
use conformkit_suite::{counted, spelling};

use crate::{ErrorCode, Problem, Problems};
use conformkit_harness::dialects::Dialects;

/// So many bytes of fixtures take no time that a person would notice.
const QUICK_TO_READ: u64 = 2 << 20;

/// One way to narrow a run. Criteria of one sort are alternatives; different sorts must all hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Criterion {
    /// The case is in this file or folder of the suite.
    Path(String),
    /// It has this id.
    Id(String),
    /// Its id contains this.
    Containing(String),
    /// It has this tag.
    Tag(String),
    /// It does not have this tag. All such criteria must hold.
    WithoutTag(String),
    /// It is in this tier.
    Tier(String),
    /// It is in this level: the tier `NAME`, `level-NAME` or `VERSION/NAME`.
    Level(String),
    /// It is of this kind.
    Kind(String),
}

/// In a suite with level manifests, a tier is `VERSION/LEVEL`.
fn level_of(case: &Case) -> Option<&str> {
    Some(case.origin.tier.split_once('/')?.1)
}

impl Criterion {
    fn names(&self, case: &Case, has_level_manifests: bool) -> bool {
        let (file, tier) = (&*case.origin.file, &*case.origin.tier);
        match self {
            Self::Path(path) => {
                path.is_empty()
                    || file
                        .strip_prefix(path)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            }
            Self::Id(id) => case.id == *id,
            Self::Containing(text) => case.id.contains(text),
            Self::Tag(tag) | Self::WithoutTag(tag) => case.tags.contains(tag),
            Self::Tier(name) => tier == name,
            Self::Level(name) if has_level_manifests => level_of(case) == Some(name),
            Self::Level(name) => tier == name || tier.strip_prefix("level-") == Some(name),
            Self::Kind(kind) => *case.origin.kind_name == **kind,
        }
    }

    /// What this may be a slip for: something that one of `cases` has, or the `best` so far.
    fn meant_in(
        &self,
        cases: &[Case],
        best: Option<&str>,
        has_level_manifests: bool,
    ) -> Option<String> {
        let (all, best) = (cases.iter(), best.into_iter());
        let meant = match self {
            Self::Id(id) => {
                let ids = best.chain(all.map(|case| &*case.id));
                let has_that_name = |own: &&str| split_id(own).1.strip_prefix("::") == Some(id);
                ids.clone().find(has_that_name).or_else(|| spelling::meant(id, ids))
            }
            Self::Tag(tag) | Self::WithoutTag(tag) => spelling::meant(
                tag,
                best.chain(all.flat_map(|case| &case.tags).map(String::as_str)),
            ),
            Self::Level(level) if has_level_manifests => {
                spelling::meant(level, best.chain(all.filter_map(level_of)))
            }
            Self::Tier(tier) | Self::Level(tier) => {
                spelling::meant(tier, best.chain(all.map(|case| &*case.origin.tier)))
            }
            Self::Kind(kind) => {
                spelling::meant(kind, best.chain(all.map(|case| &*case.origin.kind_name)))
            }
            Self::Path(_) | Self::Containing(_) => None,
        };
        meant.map(str::to_owned)
    }
}

impl std::fmt::Display for Criterion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sort, value) = match self {
            Self::Path(value) => ("path", value),
            Self::Id(value) => ("id", value),
            Self::Containing(value) => ("grep", value),
            Self::Tag(value) => ("tag", value),
            Self::WithoutTag(value) => ("skip-tag", value),
            Self::Tier(value) => ("tier", value),
            Self::Level(value) => ("level", value),
            Self::Kind(value) => ("kind", value),
        };
        write!(formatter, "{sort} {value:?}")
    }
}

/// Every `count`th selected case, starting with the `index`th.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    /// How many shards there are.
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write it as i/n, with i from 1 to n")
    }
}

/// The default selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Sorted.
    criteria: Vec<Criterion>,
    /// The part of what the criteria select.
    pub shard: Option<Shard>,
    /// If only the cases that failed when they were last run are wanted of that, their ids.
    failed: Option<BTreeSet<String>>,
    /// Whether only the selected cases matter, so that files which have none need not be read.
    pub is_only_about_cases: bool,
}

impl Selection {
    /// The cases that meet `criteria`.
    pub fn new(mut criteria: Vec<Criterion>, shard: Option<Shard>) -> Self {
        if criteria.contains(&Criterion::Path(String::new())) {
            criteria.retain(|criterion| !matches!(criterion, Criterion::Path(_)));
        }
        criteria.sort();
        criteria.dedup();
        Self { criteria, shard, failed: None, is_only_about_cases: false }
    }

    /// Those of its cases that have one of these `ids`. A shard stays the same part of the suite.
    pub fn only_failed(self, ids: BTreeSet<String>) -> Self {
        Self { failed: Some(ids), ..self }
    }

    /// The files that a scan reads, in the suite's order. Those are all of them, unless ids alone say where
    /// the cases are, and the other files would take a while.
    pub fn files_to_read<'a>(&self, suite: &'a ValidatedSuite) -> Vec<&'a FixtureFile> {
        // Which cases a shard has depends on all that come before them.
        let mut ids: Vec<&String> =
            self.failed.iter().flatten().filter(|_| self.shard.is_none()).collect();
        for criterion in &self.criteria {
            match criterion {
                Criterion::Id(id) => ids.push(id),
                // Only all the files can tell that such a criterion is a slip.
                _ => return suite.files.iter().collect(),
            }
        }
        if ids.is_empty() || !self.is_only_about_cases {
            return suite.files.iter().collect();
        }
        let named =
            BTreeSet::from_iter(ids.into_iter().filter_map(|id| Some(&suite.file_of_id(id)?.path)));
        let (own, others): (Vec<_>, Vec<_>) =
            suite.files.iter().partition(|file| named.contains(&file.path));
        let mut bytes = 0;
        let is_slow = others.iter().any(|file| {
            bytes += suite.size_of(file);
            bytes > QUICK_TO_READ
        });
        if is_slow { own } else { suite.files.iter().collect() }
    }

    /// Whether it leaves no case out.
    pub fn is_everything(&self) -> bool {
        self.criteria.is_empty() && self.shard.is_none() && self.failed.is_none()
    }

    /// The criteria in words, if there are any.
    pub fn describe(&self) -> Option<String> {
        let mut words: Vec<String> = self.criteria.iter().map(Criterion::to_string).collect();
        words.extend(self.failed.as_ref().map(|_| "a failure in its last run".to_owned()));
        (!words.is_empty()).then(|| words.join(", "))
    }
}

/// What was learnt of a suite while its cases were selected.
pub struct Selected {
    /// What the scan found.
    pub findings: Findings,
    /// How many files were read, if the others were left unread on purpose.
    pub only_files: Option<usize>,
    /// How many cases meet the criteria, in all shards together.
    pub count: usize,
    /// Whether any of those is not skipped.
    pub has_unskipped: bool,
    /// The criteria that select nothing. In a broken suite that cannot be told, and there are none.
    pub mistakes: Problems,
    /// What is worth knowing, and fails nothing.
    pub warnings: Vec<Problem>,
}

impl Selected {
    /// All that keeps the selected cases from being what was asked for.
    pub fn problems(&self) -> Problems {
        self.findings.problems().into_iter().chain(self.mistakes.clone()).collect()
    }
}

impl Selection {
    /// Scans `suite`. `see` is shown every sound case, and `take` is handed the selected ones of
    /// each file until it breaks off.
    pub fn scan(
        &self,
        suite: &ValidatedSuite,
        mut see: impl FnMut(&Case),
        mut take: impl FnMut(Vec<Case>) -> ControlFlow<()>,
    ) -> Result<Selected, Problem> {
        let files = self.files_to_read(suite);
        let only_files = Some(files.len()).filter(|count| *count < suite.files.len());
        let mut scan = Scan::new(suite, &Dialects)?.only(files);
        let mut is_used = vec![false; self.criteria.len()];
        let (mut count, mut has_unskipped) = (0, false);
        let mut has_taken_any = false;
        scan.read(|mut cases| {
            cases.retain(|case| {
                see(case);
                if !self.is_met_by(case, suite, &mut is_used) {
                    return false;
                }
                count += 1;
                has_unskipped |= !case.is_skipped;
                self.shard.is_none_or(|shard| (count - 1) % shard.count + 1 == shard.index)
                    && self.failed.as_ref().is_none_or(|ids| ids.contains(&case.id))
            });
            has_taken_any |= !cases.is_empty();
            take(cases)
        });
        let mut selected = Selected {
            findings: scan.findings(),
            only_files,
            count,
            has_unskipped,
            mistakes: Problems::default(),
            warnings: suite.planned_files(),
        };
        if scan.is_complete() && selected.findings.problems().is_empty() {
            let unused = self.criteria.iter().zip(is_used).filter(|(_, is_used)| !is_used);
            let unused = Vec::from_iter(unused.map(|(criterion, _)| criterion));
            self.note_mistakes(suite, &unused, has_taken_any, &mut selected);
        }
        Ok(selected)
    }

    /// Also notes in `is_used` each criterion that names `case`.
    fn is_met_by(&self, case: &Case, suite: &ValidatedSuite, is_used: &mut [bool]) -> bool {
        let (mut is_used, mut meets_all) = (is_used.iter_mut(), true);
        for sort in self.criteria.chunk_by(|left, right| discriminant(left) == discriminant(right))
        {
            let mut is_named = false;
            for (criterion, is_used) in sort.iter().zip(&mut is_used) {
                if criterion.names(case, !suite.levels.is_empty()) {
                    (is_named, *is_used) = (true, true);
                }
            }
            meets_all &= is_named != matches!(sort[0], Criterion::WithoutTag(_));
        }
        meets_all
    }

    /// What each of the `unused` may be a slip for. The suite is read again, so that a run with no slip pays nothing.
    fn meant(unused: &[&Criterion], suite: &ValidatedSuite) -> Vec<Option<String>> {
        let mut meant = vec![None; unused.len()];
        if unused.iter().any(|it| !matches!(it, Criterion::Path(_) | Criterion::Containing(_)))
            && let Ok(mut scan) = Scan::new(suite, &Dialects)
        {
            scan.read(|cases| {
                for (criterion, meant) in unused.iter().zip(&mut meant) {
                    *meant = criterion.meant_in(&cases, meant.as_deref(), !suite.levels.is_empty());
                }
                ControlFlow::Continue(())
            });
        }
        meant
    }

    fn note_mistakes(
        &self,
        suite: &ValidatedSuite,
        unused: &[&Criterion],
        has_taken_any: bool,
        selected: &mut Selected,
    ) {
        let nothing = |message: String| ErrorCode::NothingSelected.because(message);
        for (criterion, meant) in unused.iter().zip(Self::meant(unused, suite)) {
            let advice = meant.map(|it| format!("; did you mean {it:?}?"));
            let lacked = match criterion {
                Criterion::Containing(text) => format!("{text:?} in its id"),
                Criterion::WithoutTag(tag) => Criterion::Tag(tag.clone()).to_string(),
                other => other.to_string(),
            };
            let problem = nothing(format!("no case has {lacked}{}", advice.unwrap_or_default()));
            // `run conformance/*` also names the manifest and the schemas, and that is no mistake.
            if suite.config.has_envelopes() && matches!(criterion, Criterion::Path(_)) {
                selected.warnings.push(problem);
            } else {
                selected.mistakes.push(problem);
            }
        }
        let count = selected.count;
        let message = match self.shard {
            _ if !selected.mistakes.is_empty() => return,
            _ if has_taken_any => return,
            Some(shard) if count > 0 && self.failed.is_none() => {
                format!("shard {} gets none of the {}", shard.index, counted(count, "case"))
            }
            _ => format!("no case has {}", self.describe().unwrap_or_default()),
        };
        selected.mistakes.push(nothing(message));
    }
}
