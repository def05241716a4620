//! Groups disagreements by their likely cause, so that only one of each group is shrunk and shown.
//!
//! An occurrence goes through these steps:
//!
//! 1. If a known cause explains it, it is only counted.
//! 2. Otherwise it is asked again. If it does not repeat, it is set apart as unsteady.
//! 3. It waits for its turn to be shrunk. A cause that is found meanwhile may still explain it.
//! 4. Once shrunk, it is a cause of its own.

use std::cmp::Reverse;

use conformkit_suite::files::quick_hash;

use super::features::{self, Feature};
use super::implementations::{Answered, Trial};
use super::statistics::Statistics;

/// The most occurrences that wait to be rechecked or shrunk. More would show nothing new.
const MAX_WAITING: usize = 20_000;
/// A hang is slow to shrink, so no more than this many causes of a hang are looked for.
const MAX_HANG_CAUSES: usize = 2;

/// Why a disagreement does not fail the command.
#[derive(Clone, Debug, PartialEq)]
pub enum Excuse {
    /// A baseline lists the case with this id, which has the same cause.
    Known(String),
    /// The case with this id has the same cause, and the suite accepts each answer to that case.
    Allowed(String),
    /// The answers changed when the input was asked again.
    Unsteady,
}

/// One input on which the implementations disagree.
pub(super) struct Occurrence {
    pub answered: Answered,
    pub excuse: Option<Excuse>,
    /// The id of a case of the suite that shows the same disagreement, if one is known.
    pub case: Option<String>,
    features: Vec<Feature>,
    /// A hash of how the implementations divide. Only occurrences with the same signature can
    /// share a cause. It leaves out how the outputs differ, which varies for a single bug.
    signature: u64,
    /// The length of the input as JSON.
    size: usize,
}

impl Occurrence {
    pub(super) fn new(answered: Answered, excuse: Option<Excuse>, case: Option<String>) -> Self {
        let features = features::of(&answered.trial.input);
        let size = answered.trial.input.to_string().len();
        let division = (answered.disagreement.as_ref())
            .map(|disagreement| (&disagreement.stances, disagreement.is_only_about_order));
        let signature = quick_hash(division);
        Self { answered, excuse, case, features, signature, size }
    }

    fn is_excused(&self) -> bool {
        self.excuse.is_some()
    }

    /// Whether this is one of the suite's own cases, and nothing excuses it.
    fn is_failing_case(&self) -> bool {
        self.case.is_some() && !self.is_excused()
    }
}

/// A group of occurrences that probably come from one bug.
pub(super) struct Cause {
    /// The occurrence that stands for the group.
    pub smallest: Occurrence,
    /// How many occurrences the group has.
    pub count: usize,
    /// False if the search ended before the occurrence could be shrunk.
    pub is_shrunk: bool,
    /// The features that another input must have to be attributed to this cause.
    key_features: Vec<Feature>,
}

impl Cause {
    fn unshrunk(smallest: Occurrence, count: usize) -> Self {
        Self { smallest, count, is_shrunk: false, key_features: Vec::new() }
    }

    /// Whether `occurrence` can be attributed to this cause.
    fn explains(&self, occurrence: &Occurrence) -> bool {
        // Excusing a disagreement could hide a new bug. So an excused cause absorbs another input
        // only if the answers differ in exactly the same way, and never absorbs a failing case.
        if self.smallest.is_excused()
            && (self.smallest.answered.disagreement != occurrence.answered.disagreement
                || occurrence.is_failing_case())
        {
            return false;
        }
        self.smallest.signature == occurrence.signature
            && self.key_features.iter().all(|feature| occurrence.features.contains(feature))
    }

    /// Whether `later` is the same cause, found a second time.
    fn is_duplicated_by(&self, later: &Cause) -> bool {
        // A finding must not disappear into an excused cause only because it explains that cause.
        self.explains(&later.smallest)
            || (!self.smallest.is_excused() && later.explains(&self.smallest))
    }

    /// Whether fresh processes are yet to be asked. A hang has been asked of a new process already.
    fn needs_confirming(&self) -> bool {
        !self.smallest.is_excused() && !self.smallest.answered.has_hang()
    }

    /// Adds `count` occurrences, for which `example` stands.
    fn absorb(&mut self, example: &Occurrence, count: usize) {
        self.count += count;
        if self.smallest.case.is_none() && example.is_failing_case() {
            self.smallest.case.clone_from(&example.case);
        }
    }
}

/// All the disagreements of a search.
#[derive(Default)]
pub(super) struct Causes {
    /// All kinds share the statistics, as they often share a field and the code that reads it.
    statistics: Statistics,
    /// The causes whose smallest occurrence has been shrunk.
    shrunk: Vec<Cause>,
    /// The occurrences that did not repeat, in one group for each signature.
    unsteady: Vec<Cause>,
    /// The unexplained occurrences that have been asked only once.
    to_recheck: Vec<Occurrence>,
    /// The unexplained occurrences that wait to be shrunk.
    to_shrink: Vec<Occurrence>,
}

impl Causes {
    /// How many causes have been found so far.
    pub(super) fn count(&self) -> usize {
        self.shrunk.len()
    }

    /// Counts an input with these `features` on which the implementations agree.
    pub(super) fn add_agreement(&mut self, features: &[Feature]) {
        self.statistics.add_agreement(features);
    }

    /// Attributes `occurrence` to a known cause, or else queues it.
    pub(super) fn add(&mut self, occurrence: Occurrence) {
        self.statistics.add_disagreement(&occurrence.features, occurrence.signature);
        if let Some(cause) = self.shrunk.iter_mut().find(|cause| cause.explains(&occurrence)) {
            cause.absorb(&occurrence, 1);
        } else if self.to_shrink.len() + self.to_recheck.len() < MAX_WAITING {
            self.to_recheck.push(occurrence);
        }
    }

    /// The trials to ask again before they are worth shrinking. They come in reverse, so that each
    /// follows other requests than it did the first time.
    ///
    /// Excused occurrences skip this step. So do hangs, which have been asked twice already.
    pub(super) fn trials_to_recheck(&mut self) -> Vec<Trial> {
        let skips_recheck =
            |occurrence: &mut Occurrence| occurrence.answered.has_hang() || occurrence.is_excused();
        self.to_shrink.extend(self.to_recheck.extract_if(.., skips_recheck));
        self.to_recheck.iter().rev().map(|occurrence| occurrence.answered.trial.clone()).collect()
    }

    /// Takes the answers to [`Self::trials_to_recheck`], in the same order.
    pub(super) fn record_rechecks(
        &mut self,
        repeats: &[Answered],
        is_reproduced: impl Fn(&Answered, &Answered) -> bool,
    ) {
        let rechecked = std::mem::take(&mut self.to_recheck);
        for (occurrence, repeat) in rechecked.into_iter().rev().zip(repeats) {
            if is_reproduced(&occurrence.answered, repeat) {
                self.to_shrink.push(occurrence);
            } else {
                self.add_unsteady(occurrence, 1);
            }
        }
    }

    /// The trials of the findings, to be asked of fresh processes.
    pub(super) fn trials_to_confirm(&self) -> Vec<Trial> {
        let unconfirmed = self.shrunk.iter().filter(|cause| cause.needs_confirming());
        unconfirmed.map(|cause| cause.smallest.answered.trial.clone()).collect()
    }

    /// Takes the answers to [`Self::trials_to_confirm`], in the same order.
    pub(super) fn record_confirmations(
        &mut self,
        repeats: &[Answered],
        is_reproduced: impl Fn(&Answered, &Answered) -> bool,
    ) {
        let mut repeats = repeats.iter();
        for cause in std::mem::take(&mut self.shrunk) {
            if cause.needs_confirming()
                && let Some(repeat) = repeats.next()
                && !is_reproduced(&cause.smallest.answered, repeat)
            {
                self.add_unsteady(cause.smallest, cause.count);
            } else {
                self.shrunk.push(cause);
            }
        }
    }

    /// Sets apart `count` occurrences that did not repeat, for which `example` stands. Their
    /// inputs say nothing about their cause, so they are grouped by signature alone.
    fn add_unsteady(&mut self, mut example: Occurrence, count: usize) {
        let is_alike = |cause: &&mut Cause| cause.smallest.signature == example.signature;
        if let Some(cause) = self.unsteady.iter_mut().find(is_alike) {
            cause.count += count;
        } else {
            example.excuse = Some(Excuse::Unsteady);
            self.unsteady.push(Cause::unshrunk(example, count));
        }
    }

    /// Removes up to `limit` occurrences from the queue, to be shrunk together. Excused ones come
    /// first, then the suite's own cases, then signatures with few causes, then small inputs.
    pub(super) fn take_next_to_shrink(&mut self, limit: usize) -> Vec<Occurrence> {
        let causes_with = |signature: u64| {
            self.shrunk.iter().filter(|cause| cause.smallest.signature == signature).count()
        };
        self.to_shrink.sort_by_cached_key(|occurrence| {
            let cause_count = causes_with(occurrence.signature);
            (!occurrence.is_excused(), occurrence.case.is_none(), cause_count, occurrence.size)
        });

        let mut hangs =
            self.shrunk.iter().filter(|cause| cause.smallest.answered.has_hang()).count();
        let mut taken_signatures = Vec::<u64>::new();
        let take_if_due = |occurrence: &mut Occurrence| {
            // The first occurrence of a signature may well explain the others. So several are
            // shrunk together only once the signature has proved to have several causes.
            let signature = occurrence.signature;
            let alike = taken_signatures.iter().filter(|taken| **taken == signature).count();
            if taken_signatures.len() >= limit || alike > causes_with(signature) {
                return false;
            }
            if occurrence.answered.has_hang() {
                if hangs >= MAX_HANG_CAUSES {
                    return false;
                }
                hangs += 1;
            }
            taken_signatures.push(signature);
            true
        };
        self.to_shrink.extract_if(.., take_if_due).collect()
    }

    /// Returns to the queue what [`Self::take_next_to_shrink`] gave, if it could not be shrunk.
    pub(super) fn put_back(&mut self, unshrunk: Vec<Occurrence>) {
        self.to_shrink.extend(unshrunk);
    }

    /// Makes a cause of each shrunk occurrence, and lets those causes absorb what they explain.
    pub(super) fn add_shrunk(&mut self, occurrences: Vec<Occurrence>) {
        let first_new = self.shrunk.len();
        for smallest in occurrences {
            if smallest.excuse == Some(Excuse::Unsteady) {
                self.add_unsteady(smallest, 1);
                continue;
            }
            let key_features = self.statistics.key_features(&smallest.features, smallest.signature);
            self.shrunk.push(Cause { smallest, count: 1, is_shrunk: true, key_features });
        }
        self.absorb_queued(first_new);
    }

    /// Chooses the key features of each cause again, with all that has been tried since.
    pub(super) fn update_key_features(&mut self) {
        for Cause { smallest, key_features, .. } in &mut self.shrunk {
            *key_features = self.statistics.key_features(&smallest.features, smallest.signature);
        }
        self.absorb_queued(0);
    }

    /// Lets the causes from index `first_cause` on absorb the queued occurrences that they explain.
    fn absorb_queued(&mut self, first_cause: usize) {
        let causes = &mut self.shrunk[first_cause..];
        self.to_shrink.retain(|occurrence| {
            let Some(cause) = causes.iter_mut().find(|cause| cause.explains(occurrence)) else {
                return true;
            };
            cause.absorb(occurrence, 1);
            false
        });
    }

    /// The causes to report: shrunk ones before the others, and among those the most common first.
    pub(super) fn into_merged(mut self) -> Vec<Cause> {
        let mut causes = merge_duplicates(self.shrunk);
        self.to_shrink.append(&mut self.to_recheck);
        causes.extend(group_unshrunk(self.to_shrink));
        causes.extend(self.unsteady);
        causes.sort_by_key(|cause| (!cause.is_shrunk, Reverse(cause.count)));
        causes
    }
}

/// Merges the causes that explain each other. An excused cause survives, or else the smallest.
fn merge_duplicates(mut causes: Vec<Cause>) -> Vec<Cause> {
    causes.sort_by_key(|cause| (!cause.smallest.is_excused(), cause.smallest.size));
    let mut merged = Vec::<Cause>::new();
    for cause in causes {
        match merged.iter_mut().find(|kept| kept.is_duplicated_by(&cause)) {
            Some(kept) => kept.absorb(&cause.smallest, cause.count),
            None => merged.push(cause),
        }
    }
    merged
}

/// Groups the occurrences that were never shrunk by their signature, with excused ones apart. The
/// smallest of each group stands for it.
fn group_unshrunk(mut occurrences: Vec<Occurrence>) -> Vec<Cause> {
    occurrences.sort_by_key(|occurrence| occurrence.size);
    let mut groups = Vec::<Cause>::new();
    for occurrence in occurrences {
        let is_alike = |group: &&mut Cause| {
            group.smallest.signature == occurrence.signature
                && group.smallest.is_excused() == occurrence.is_excused()
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.count += 1,
            None => groups.push(Cause::unshrunk(occurrence, 1)),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use conformkit_harness::judge::Failure;

    use super::super::disagreement::{Disagreement, Outcome};
    use super::*;
    use crate::{ErrorCode, Reply, Value};

    /// An occurrence with the input `{"a": value}`. The first of two implementations answers 10.
    fn occurrence(value: &str, second_outcome: Outcome) -> Occurrence {
        let input: Value = format!(r#"{{"a": {value}}}"#).parse().unwrap();
        let outcomes = vec![Ok(Reply::output(10)), second_outcome];
        let disagreement = Disagreement::among(&outcomes, |_, _| false);
        let trial = Trial { kind: 0, seed: 0, input };
        Occurrence::new(Answered { trial, outcomes, disagreement }, None, None)
    }

    fn off_by_one(value: &str) -> Occurrence {
        occurrence(value, Ok(Reply::output(11)))
    }

    fn rejected(value: &str) -> Occurrence {
        occurrence(value, Ok(Reply::rejected("no")))
    }

    fn known(value: &str) -> Occurrence {
        let id = "listed".to_owned();
        Occurrence { excuse: Some(Excuse::Known(id.clone())), case: Some(id), ..off_by_one(value) }
    }

    /// Adds `occurrences`, after many agreements over positive numbers.
    fn causes_of(occurrences: impl IntoIterator<Item = Occurrence>) -> Causes {
        let mut causes = Causes::default();
        for number in 1..200 {
            causes.add_agreement(&off_by_one(&number.to_string()).features);
        }
        occurrences.into_iter().for_each(|occurrence| causes.add(occurrence));
        causes
    }

    fn recheck(causes: &mut Causes, is_reproduced: bool) {
        let repeats = vec![off_by_one("0").answered; causes.trials_to_recheck().len()];
        causes.record_rechecks(&repeats, |_, _| is_reproduced);
    }

    /// Goes through a stage in which everything repeats, and no input can be made smaller.
    fn finish_stage(causes: &mut Causes) {
        recheck(causes, true);
        loop {
            let batch = causes.take_next_to_shrink(32);
            if batch.is_empty() {
                return;
            }
            causes.add_shrunk(batch);
        }
    }

    /// For each cause: its value, its count, and what else is special about it.
    fn report(causes: Causes) -> Vec<String> {
        let describe = |cause: Cause| {
            let value = cause.smallest.answered.trial.input.get("a").unwrap();
            let mut line = format!("{value} x{}", cause.count);
            match cause.smallest.excuse {
                Some(excuse) => line += &format!(" {excuse:?}"),
                None if !cause.is_shrunk => line += " unshrunk",
                None => line.extend(cause.smallest.case.map(|case| format!(" {case}"))),
            }
            line
        };
        causes.into_merged().into_iter().map(describe).collect()
    }

    #[test]
    fn inputs_that_share_a_key_feature_are_one_cause_with_the_smallest_shown() {
        let mut causes = causes_of(["-300", "-1", "-25", r#""x""#, r#""yy""#].map(off_by_one));
        finish_stage(&mut causes);
        assert_eq!(report(causes), ["-1 x3", r#""x" x2"#]);
    }

    #[test]
    fn a_different_division_is_a_different_cause() {
        let mut causes = causes_of([rejected("-1"), off_by_one("-2"), off_by_one("-30")]);
        finish_stage(&mut causes);
        assert_eq!(report(causes), ["-2 x2", "-1 x1"]);
    }

    #[test]
    fn a_known_cause_absorbs_later_inputs_and_names_a_failing_case() {
        let mut causes = causes_of(["-1", "-20"].map(off_by_one));
        finish_stage(&mut causes);

        causes.add(Occurrence { case: Some("minus".to_owned()), ..off_by_one("-70") });
        assert!(causes.trials_to_recheck().is_empty());
        assert_eq!(report(causes), ["-1 x3 minus"]);
    }

    #[test]
    fn an_excused_cause_absorbs_only_answers_that_differ_in_the_same_way() {
        let far_off = occurrence("-3", Ok(Reply::output(99)));
        let mut causes = causes_of([known("-1"), off_by_one("-2"), far_off]);
        finish_stage(&mut causes);
        assert_eq!(report(causes), [r#"-1 x2 Known("listed")"#, "-3 x1"]);
    }

    #[test]
    fn an_excused_cause_never_absorbs_a_failing_case() {
        let failing = Occurrence { case: Some("unlisted".to_owned()), ..off_by_one("-2") };
        let mut causes = causes_of([known("-1"), failing]);
        finish_stage(&mut causes);
        assert_eq!(report(causes), [r#"-1 x1 Known("listed")"#, "-2 x1 unlisted"]);
    }

    #[test]
    fn what_does_not_repeat_is_unsteady_and_is_not_shrunk() {
        let mut causes = causes_of([off_by_one("-1"), off_by_one("true")]);
        recheck(&mut causes, false);
        assert!(causes.take_next_to_shrink(32).is_empty());
        assert_eq!(report(causes), ["true x2 Unsteady"]);
    }

    #[test]
    fn a_finding_that_fresh_processes_do_not_show_is_unsteady() {
        let mut causes = causes_of([off_by_one("-1"), off_by_one("-20"), rejected("-3")]);
        finish_stage(&mut causes);
        assert_eq!(causes.trials_to_confirm().len(), 2);

        let repeats = [rejected("-3").answered, rejected("-3").answered];
        causes.record_confirmations(&repeats, |first, repeat| {
            first.disagreement == repeat.disagreement
        });
        assert_eq!(report(causes), ["-3 x1", "-1 x2 Unsteady"]);
    }

    #[test]
    fn what_was_never_shrunk_is_still_reported_and_comes_last() {
        let mut causes = causes_of([off_by_one("-1")]);
        finish_stage(&mut causes);
        causes.add(rejected("-500"));
        causes.add(rejected("-5"));
        assert_eq!(report(causes), ["-1 x1", "-5 x2 unshrunk"]);
    }

    #[test]
    fn only_two_causes_of_a_hang_are_shrunk() {
        let hang = |value| occurrence(value, Err(Failure::new(ErrorCode::TimedOut, "too slow")));
        let mut causes = causes_of(["-1", "[]", "true", "false"].map(hang));
        assert!(causes.trials_to_recheck().is_empty());
        finish_stage(&mut causes);
        assert_eq!(report(causes), ["-1 x1", "[] x1", "true x2 unshrunk"]);
    }
}
