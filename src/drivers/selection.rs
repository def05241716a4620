//! Which cases a command is about.

use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;
use std::sync::Arc;

use conformkit_suite::cases::Case;
use conformkit_suite::{FileSummary, FixtureFile, Result, Suite};

use crate::dialects::Procedures;
use crate::{ErrorCode, Problems};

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
            Self::Level(name) if has_level_manifests => {
                tier.split_once('/').is_some_and(|(_, level)| level == name)
            }
            Self::Level(name) => tier == name || tier.strip_prefix("level-") == Some(name),
            Self::Kind(kind) => *case.origin.kind == **kind,
        }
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
}

impl Selection {
    /// The cases that meet `criteria`.
    pub fn new(mut criteria: Vec<Criterion>, shard: Option<Shard>) -> Self {
        if criteria.contains(&Criterion::Path(String::new())) {
            criteria.retain(|criterion| !matches!(criterion, Criterion::Path(_)));
        }
        criteria.sort();
        criteria.dedup();
        Self { criteria, shard }
    }

    /// The criteria in words, if there are any.
    pub fn describe(&self) -> Option<String> {
        (!self.criteria.is_empty())
            .then(|| self.criteria.iter().map(Criterion::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// What is learnt of the whole suite while its cases are selected. Every file is read even for
/// one case, because tiers, the manifest and the baseline are about all of them.
pub struct Census<'a> {
    suite: &'a Suite,
    selection: &'a Selection,
    /// For each criterion, whether it has named any case.
    is_used: Vec<bool>,
    /// Each tier that has cases, in the order met, with their number.
    pub tiers: Vec<(Arc<str>, usize)>,
    /// What each readable file held.
    pub read: BTreeMap<Arc<str>, FileSummary>,
    /// How many cases meet the criteria, in all shards together.
    pub selected: usize,
    /// Whether any of those is neither skipped nor without an expectation.
    pub has_selected_a_live_case: bool,
    /// Ids to look out for; each is removed when a case has it.
    pub sought: HashSet<String>,
    problems: Problems,
}

impl<'a> Census<'a> {
    /// Nothing is read yet.
    pub fn new(suite: &'a Suite, selection: &'a Selection) -> Self {
        let is_used = vec![false; selection.criteria.len()];
        Self {
            suite,
            selection,
            is_used,
            tiers: Vec::new(),
            read: BTreeMap::new(),
            selected: 0,
            has_selected_a_live_case: false,
            sought: HashSet::new(),
            problems: Problems::default(),
        }
    }

    /// Reads a whole suite, showing `visit` each case. Fails if the suite is broken.
    pub fn of_all(suite: &'a Suite, visit: &mut dyn FnMut(&Case)) -> Result<Self> {
        static EVERYTHING: Selection = Selection { criteria: Vec::new(), shard: None };
        let (procedures, mut census) = (Procedures::of(suite)?, Self::new(suite, &EVERYTHING));
        suite
            .files
            .iter()
            .for_each(|file| census.take(file, &procedures).iter().for_each(&mut *visit));
        census.conclude().map(|_| census)
    }

    /// The selected cases of `file`. Files must be taken in the suite's order.
    pub fn take(&mut self, file: &FixtureFile, procedures: &Procedures<'_>) -> Vec<Case> {
        let Some(mut loaded) = self.problems.absorb(self.suite.load(file)) else {
            return Vec::new();
        };
        self.read.insert(Arc::clone(&file.path), loaded.summary);
        loaded.cases.retain(|case| {
            self.problems.absorb(procedures.validate(case)).is_some() && self.admits(case)
        });
        loaded.cases
    }

    fn admits(&mut self, case: &Case) -> bool {
        match self.tiers.iter_mut().find(|(tier, _)| *tier == case.origin.tier) {
            Some((_, count)) => *count += 1,
            None => self.tiers.push((Arc::clone(&case.origin.tier), 1)),
        }
        if !self.sought.is_empty() {
            self.sought.remove(&case.id);
        }
        let (mut is_used, mut meets_all) = (self.is_used.iter_mut(), true);
        for sort in self
            .selection
            .criteria
            .chunk_by(|left, right| std::mem::discriminant(left) == std::mem::discriminant(right))
        {
            let mut is_named = false;
            for (criterion, is_used) in sort.iter().zip(&mut is_used) {
                if criterion.names(case, !self.suite.levels.is_empty()) {
                    (is_named, *is_used) = (true, true);
                }
            }
            meets_all &= is_named != matches!(sort[0], Criterion::WithoutTag(_));
        }
        self.selected += usize::from(meets_all);
        self.has_selected_a_live_case |= meets_all && !case.is_skipped && !case.states_nothing();
        meets_all
            && self
                .selection
                .shard
                .is_none_or(|shard| (self.selected - 1) % shard.count + 1 == shard.index)
    }

    /// Once every file has been taken: fails if the suite is broken, or if nothing was selected.
    /// Returns the suite's version.
    pub fn conclude(&self) -> Result<String> {
        let inventory = self.suite.inventory(&self.read)?;
        Problems([self.problems.0.clone(), self.suite.integrity(&inventory).0].concat()).or(())?;
        // Among envelopes, a file of another schema gives no cases, and naming one is no mistake.
        let has_envelopes = self.suite.config.fixtures.iter().any(|table| table.envelope);
        let unused =
            self.selection.criteria.iter().zip(&self.is_used).filter(|(criterion, is_used)| {
                let may_be_empty = has_envelopes && matches!(criterion, Criterion::Path(_));
                !**is_used && !may_be_empty
            });
        Problems(
            unused
                .map(|(criterion, _)| {
                    ErrorCode::NothingSelected.because(format!("no case has {criterion}"))
                })
                .collect(),
        )
        .or(())?;
        match self.selection.shard {
            _ if self.selected == 0 => Err(ErrorCode::NothingSelected
                .because(format!("no case has {}", self.selection.describe().unwrap_or_default()))
                .into()),
            Some(shard) if self.selected < shard.index => Err(ErrorCode::NothingSelected
                .because(format!("{} cases do not reach shard {}", self.selected, shard.index))
                .into()),
            _ => Ok(inventory.version),
        }
    }
}
