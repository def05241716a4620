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
    /// Counts one more case.
    pub fn add(&mut self, outcome: Outcome) {
        self.0[outcome as usize] += 1;
    }

    fn absorb(&mut self, other: &Self) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }

    /// How many cases had `outcome`.
    pub fn of(&self, outcome: Outcome) -> usize {
        self.0[outcome as usize]
    }

    /// How many cases there are.
    pub fn all(&self) -> usize {
        self.0.iter().sum()
    }

    /// How many cases had an outcome that fails a run.
    pub fn red(&self) -> usize {
        Outcome::ALL.iter().filter(|outcome| outcome.is_red()).map(|red| self.of(*red)).sum()
    }

    /// How many cases count towards a score: those that were run, and that expect something.
    pub fn scored(&self) -> usize {
        self.all() - self.of(Outcome::Skipped) - self.of(Outcome::Recorded)
    }
}

/// Writes such as `0 passed, 2 failed`. Only `passed` is shown with a count of zero.
impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut parts = Vec::new();
        for outcome in Outcome::ALL {
            let count = self.of(*outcome);
            if count > 0 || *outcome == Outcome::Passed {
                parts.push(format!("{count} {outcome}"));
            }
        }
        formatter.write_str(&parts.join(", "))
    }
}

/// The counts of a run.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The outcomes of all cases.
    pub total: Counts,
    /// The outcomes of each tier's cases, by the tier's name.
    pub tiers: BTreeMap<String, Counts>,
    /// The outcomes of the cases that must be accepted.
    pub to_accept: Counts,
    /// The outcomes of the cases that must be rejected.
    pub to_reject: Counts,
    /// How many cases were accepted and must be rejected, whether or not the baseline lists them.
    pub wrongly_accepted: usize,
    /// How many cases had nothing to compare, and no pinned answer.
    pub unpinned: usize,
    /// How many known failures have several checks, of which the baseline names none.
    pub listed_without_checks: usize,
    /// For each feature, how many cases that are not skipped have a check that requires it.
    pub cases_by_feature: BTreeMap<String, u64>,
    /// How many known failures the baseline lists under each reason.
    pub causes: BTreeMap<Arc<str>, usize>,
}

impl Tally {
    /// Adds the total and the tiers of `other`, which are all the counts that a stored report has.
    pub fn absorb(&mut self, other: &Self) {
        self.total.absorb(&other.total);
        for (tier, counts) in &other.tiers {
            self.tiers.entry(tier.clone()).or_default().absorb(counts);
        }
    }

    /// Counts one case in the total and in its `tier`.
    pub fn add(&mut self, tier: &str, outcome: Outcome) {
        self.total.add(outcome);
        // `entry` alone would copy the tier's name for every case.
        match self.tiers.get_mut(tier) {
            Some(counts) => counts.add(outcome),
            None => self.tiers.entry(tier.to_owned()).or_default().add(outcome),
        }
    }

    /// Counts `case` once for each feature that one of its checks requires.
    pub fn add_features_of(&mut self, case: &Case) {
        if case.is_skipped {
            return;
        }
        let wants = case.steps.iter().flat_map(|step| &step.wants);
        let mut features: Vec<&String> =
            wants.filter_map(|want| want.check.requires.as_ref()).collect();
        features.sort();
        features.dedup();

        for feature in features {
            if let Some(count) = self.cases_by_feature.get_mut(feature) {
                *count += 1;
            } else {
                self.cases_by_feature.insert(feature.clone(), 1);
            }
        }
    }

    /// Adds a case of a run to all the counts that it belongs in.
    pub(super) fn add_case(&mut self, case: &Case, judged: &Judged) {
        self.add_features_of(case);
        self.add(&case.origin.tier, judged.outcome);

        // A case that states nothing still needs an output if it has a judge, or pins only outputs.
        let needs_output = || case.kind.judge().is_some() || case.kind.records_only_outputs();
        match case.steps[0].expect {
            Expect::Reject => self.to_reject.add(judged.outcome),
            Expect::Unstated if !needs_output() => {}
            _ => self.to_accept.add(judged.outcome),
        }

        match judged.code() {
            Some(ErrorCode::WronglyAccepted) => self.wrongly_accepted += 1,
            Some(ErrorCode::AnswerNotPinned) => self.unpinned += 1,
            _ => {}
        }

        if let Some(reason) = &judged.reason
            && matches!(judged.outcome, Outcome::Xfailed | Outcome::Flaky)
        {
            *self.causes.entry(Arc::clone(reason)).or_default() += 1;
        }
    }

    /// The totals as a report has them. `flaky` is left out if it is zero.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_add_up_across_tallies() {
        let mut shard = Tally::default();
        for outcome in [Outcome::Failed, Outcome::Errored, Outcome::Skipped, Outcome::Recorded] {
            shard.add("core", outcome);
        }
        assert_eq!(shard.total.to_string(), "0 passed, 1 failed, 1 errored, 1 skipped, 1 recorded");
        assert_eq!(shard.summary().flaky, None);

        let mut whole = Tally::default();
        whole.add("full", Outcome::Flaky);
        whole.absorb(&shard);
        whole.absorb(&shard);
        assert_eq!(whole.total.red(), 4);
        assert_eq!(whole.total.scored(), 5);
        assert_eq!(whole.tiers["core"].all(), 8);
        assert_eq!(whole.summary().flaky, Some(1));
    }
}
