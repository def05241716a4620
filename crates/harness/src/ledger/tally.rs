//! The counts of a run's outcomes.

use std::collections::BTreeMap;
use std::sync::Arc;

use conformkit_suite::cases::{Case, Expect};

use super::Judged;
use crate::types::report;
use crate::{ErrorCode, Outcome};

/// How many cases had each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts([usize; Outcome::ALL.len()]);

impl Counts {
    /// Counts one more.
    pub fn add(&mut self, outcome: Outcome) {
        self.0[outcome as usize] += 1;
    }

    fn absorb(&mut self, other: &Self) {
        for (own, more) in self.0.iter_mut().zip(other.0) {
            *own += more;
        }
    }

    /// How many had `outcome`.
    pub fn of(&self, outcome: Outcome) -> usize {
        self.0[outcome as usize]
    }

    /// How many there are.
    pub fn all(&self) -> usize {
        self.0.iter().sum()
    }

    /// How many had an outcome that fails a run.
    pub fn red(&self) -> usize {
        Outcome::ALL.iter().filter(|outcome| outcome.is_red()).map(|red| self.of(*red)).sum()
    }

    /// How many had something to be compared with.
    pub fn scored(&self) -> usize {
        self.all() - self.of(Outcome::Skipped) - self.of(Outcome::Recorded)
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let present = Outcome::ALL
            .iter()
            .filter(|outcome| self.of(**outcome) > 0 || **outcome == Outcome::Passed);
        formatter.write_str(
            &present
                .map(|outcome| format!("{} {outcome}", self.of(*outcome)))
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

/// The counts of a run.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Of all cases.
    pub total: Counts,
    /// By tier.
    pub tiers: BTreeMap<String, Counts>,
    /// Of the cases that must be accepted.
    pub to_accept: Counts,
    /// Of the cases that must be rejected.
    pub to_reject: Counts,
    /// How many of those were accepted, whether or not the baseline knows.
    pub wrongly_accepted: usize,
    /// How many had nothing to compare, and no pin.
    pub unpinned: usize,
    /// How many known failures have several checks, of which the baseline names none.
    pub listed_without_checks: usize,
    /// For each feature, how many cases that are not skipped have a check that requires it.
    pub cases_by_feature: BTreeMap<String, u64>,
    /// How many known failures each cause has.
    pub causes: BTreeMap<Arc<str>, usize>,
}

impl Tally {
    /// Adds the counts by tier of `other`.
    pub fn absorb(&mut self, other: &Self) {
        self.total.absorb(&other.total);
        for (tier, counts) in &other.tiers {
            self.tiers.entry(tier.clone()).or_default().absorb(counts);
        }
    }

    /// Counts one case of a report.
    pub fn add(&mut self, tier: &str, outcome: Outcome) {
        self.total.add(outcome);
        match self.tiers.get_mut(tier) {
            Some(counts) => counts.add(outcome),
            None => self.tiers.entry(tier.to_owned()).or_default().add(outcome),
        }
    }

    /// Counts `case` for each feature that one of its checks requires.
    pub fn add_features_of(&mut self, case: &Case) {
        let wants = case.steps.iter().flat_map(|step| &step.wants).filter(|_| !case.is_skipped);
        let mut features: Vec<&String> = wants.flat_map(|want| &want.check.requires).collect();
        features.sort();
        features.dedup();
        for feature in features {
            match self.cases_by_feature.get_mut(feature) {
                Some(count) => *count += 1,
                None => drop(self.cases_by_feature.insert(feature.clone(), 1)),
            }
        }
    }

    pub(super) fn add_case(&mut self, case: &Case, judged: &Judged) {
        self.add_features_of(case);
        self.add(&case.origin.tier, judged.outcome);
        match case.steps[0].expect {
            Expect::Reject => self.to_reject.add(judged.outcome),
            Expect::Unstated
                if case.kind.judge().is_none() && !case.kind.records_only_outputs() => {}
            _ => self.to_accept.add(judged.outcome),
        }
        self.wrongly_accepted += usize::from(judged.code() == Some(ErrorCode::WronglyAccepted));
        self.unpinned += usize::from(judged.code() == Some(ErrorCode::AnswerNotPinned));
        if let (Some(reason), Outcome::Xfailed | Outcome::Flaky) = (&judged.reason, judged.outcome)
        {
            *self.causes.entry(Arc::clone(reason)).or_default() += 1;
        }
    }

    /// The report's summary.
    pub fn summary(&self) -> report::Summary {
        let count = |outcome| self.total.of(outcome) as u64;
        report::Summary {
            total: self.total.all() as u64,
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            errored: count(Outcome::Errored),
            unsupported: count(Outcome::Unsupported),
            skipped: count(Outcome::Skipped),
            xfailed: count(Outcome::Xfailed),
            xpassed: count(Outcome::Xpassed),
            recorded: count(Outcome::Recorded),
            flaky: Some(count(Outcome::Flaky)).filter(|count| *count > 0),
        }
    }
}
