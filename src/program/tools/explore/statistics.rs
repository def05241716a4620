//! Estimates which features of an input provoke a disagreement.
//!
//! A feature is a likely trigger if the input keeps it when it is shrunk, and if the disagreement
//! is far more common among inputs with that feature than among all inputs.

use foldhash::HashMap;

use super::features::Feature;

/// Only the first inputs are counted, which bounds the memory.
const MAX_COUNTED: usize = 40_000;
/// Features are significant if they make a disagreement this many times as likely.
const SIGNIFICANT_LIFT: f64 = 6.0;
/// Features are also significant if they make a disagreement this likely, whatever the lift.
const SIGNIFICANT_RATE: f64 = 0.5;
/// Features are not significant until this many disagreeing inputs have had them.
const MIN_DISAGREEMENTS: usize = 2;
/// If no single feature is significant, all pairs among this many of the best are tried.
const MAX_PAIRED: usize = 10;

/// The features of the inputs so far, grouped by what became of each input.
#[derive(Default)]
pub(super) struct Statistics {
    agreed: Group,
    /// The inputs with a disagreement, by the signature of that disagreement.
    disagreed: HashMap<u64, Group>,
    counted: usize,
}

impl Statistics {
    pub(super) fn add_agreement(&mut self, features: &[Feature]) {
        if self.counted < MAX_COUNTED {
            self.agreed.add(features);
            self.counted += 1;
        }
    }

    pub(super) fn add_disagreement(&mut self, features: &[Feature], signature: u64) {
        if self.counted < MAX_COUNTED {
            self.disagreed.entry(signature).or_default().add(features);
            self.counted += 1;
        }
    }

    /// Which of a shrunk input's `features` provoke its disagreement, which has this `signature`.
    ///
    /// The result is the significant feature, or else the significant pair, that covers the most
    /// disagreeing inputs. If nothing is significant, all the features are returned.
    pub(super) fn key_features(&self, features: &[Feature], signature: u64) -> Vec<Feature> {
        let Some(disagreed) = self.disagreed.get(&signature) else { return features.to_vec() };
        let base_rate = disagreement_rate(disagreed.count, self.agreed.count);
        let min_rate = SIGNIFICANT_RATE.min(SIGNIFICANT_LIFT * base_rate);

        let suspect_alone = |&feature: &Feature| {
            let disagreements = disagreed.inputs_with(feature).len();
            Suspect::new(vec![feature], disagreements, self.agreed.inputs_with(feature).len())
        };
        let mut singles: Vec<Suspect> = features.iter().map(suspect_alone).collect();
        // The likeliest come first, as only those are paired below.
        singles.sort_by(|left, right| right.rate.total_cmp(&left.rate));
        if let Some(single) = best_suspect(&singles, min_rate) {
            return single.features.clone();
        }

        let best_features: Vec<Feature> =
            singles.iter().take(MAX_PAIRED).map(|single| single.features[0]).collect();
        let pairs = suspect_pairs(&best_features, disagreed, &self.agreed);
        match best_suspect(&pairs, min_rate) {
            Some(pair) => pair.features.clone(),
            None => features.to_vec(),
        }
    }
}

/// Inputs that had the same result. They are numbered in the order in which they were added.
#[derive(Default)]
struct Group {
    count: usize,
    inputs_by_feature: HashMap<Feature, Vec<u32>>,
}

impl Group {
    fn add(&mut self, features: &[Feature]) {
        for &feature in features {
            self.inputs_by_feature.entry(feature).or_default().push(self.count as u32);
        }
        self.count += 1;
    }

    /// The numbers of the inputs that have `feature`.
    fn inputs_with(&self, feature: Feature) -> &[u32] {
        self.inputs_by_feature.get(&feature).map_or(&[], Vec::as_slice)
    }

    /// Counts the inputs by which of a few `features` they have.
    fn count_subsets(&self, features: &[Feature]) -> SubsetCounts {
        let mut subset_of_input = vec![0_u16; self.count];
        for (bit, &feature) in features.iter().enumerate() {
            for &input in self.inputs_with(feature) {
                subset_of_input[input as usize] |= 1 << bit;
            }
        }

        let mut counts = vec![0; 1 << features.len()];
        for subset in subset_of_input {
            counts[usize::from(subset)] += 1;
        }
        SubsetCounts(counts)
    }
}

/// For each subset of some features, how many inputs have exactly that subset. A subset is a mask
/// with a bit for each feature, and serves as the index.
struct SubsetCounts(Vec<usize>);

impl SubsetCounts {
    /// How many inputs have at least the features in `mask`.
    fn inputs_with_all(&self, mask: usize) -> usize {
        let subsets = self.0.iter().enumerate();
        subsets.filter(|(subset, _)| subset & mask == mask).map(|(_, count)| count).sum()
    }
}

/// One or two features that may provoke a disagreement.
struct Suspect {
    features: Vec<Feature>,
    /// How many inputs with these features had the disagreement.
    disagreements: usize,
    /// The share of the inputs with these features that had the disagreement.
    rate: f64,
}

impl Suspect {
    fn new(features: Vec<Feature>, disagreements: usize, agreements: usize) -> Self {
        Self { features, disagreements, rate: disagreement_rate(disagreements, agreements) }
    }
}

/// One extra agreement is counted, so that a feature that was seen only once does not look certain.
fn disagreement_rate(disagreements: usize, agreements: usize) -> f64 {
    disagreements as f64 / (disagreements + agreements + 1) as f64
}

/// The significant suspect that covers the most disagreements. The higher rate breaks a tie.
fn best_suspect(suspects: &[Suspect], min_rate: f64) -> Option<&Suspect> {
    suspects
        .iter()
        .filter(|suspect| suspect.disagreements >= MIN_DISAGREEMENTS && suspect.rate >= min_rate)
        .max_by(|left, right| {
            left.disagreements.cmp(&right.disagreements).then(left.rate.total_cmp(&right.rate))
        })
}

/// A suspect for each pair of `features`.
fn suspect_pairs(features: &[Feature], disagreed: &Group, agreed: &Group) -> Vec<Suspect> {
    let disagreements = disagreed.count_subsets(features);
    let agreements = agreed.count_subsets(features);

    let mut pairs = Vec::new();
    for first in 0..features.len() {
        for second in 0..first {
            let mask = (1 << first) | (1 << second);
            pairs.push(Suspect::new(
                vec![features[first], features[second]],
                disagreements.inputs_with_all(mask),
                agreements.inputs_with_all(mask),
            ));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIGNATURE: u64 = 7;
    const EVERYWHERE: Feature = 10;
    const MINUS: Feature = 20;
    const QUOTE: Feature = 30;

    /// Some inputs: how many there are, and their features.
    type Inputs<'a> = &'a [(usize, &'a [Feature])];

    fn statistics(agreed: Inputs<'_>, disagreed: Inputs<'_>) -> Statistics {
        let mut statistics = Statistics::default();
        for (count, features) in agreed {
            (0..*count).for_each(|_| statistics.add_agreement(features));
        }
        for (count, features) in disagreed {
            (0..*count).for_each(|_| statistics.add_disagreement(features, SIGNATURE));
        }
        statistics
    }

    fn key_features(statistics: &Statistics) -> Vec<Feature> {
        let mut features = statistics.key_features(&[EVERYWHERE, MINUS, QUOTE], SIGNATURE);
        features.sort_unstable();
        features
    }

    #[test]
    fn the_significant_feature_that_covers_the_most_is_the_key() {
        // Every input with a quote disagrees, but the minus covers those inputs and more.
        let statistics = statistics(
            &[(100, &[EVERYWHERE]), (4, &[EVERYWHERE, MINUS])],
            &[(5, &[EVERYWHERE, MINUS, QUOTE]), (3, &[EVERYWHERE, MINUS])],
        );
        assert_eq!(key_features(&statistics), [MINUS]);
    }

    #[test]
    fn a_feature_that_seldom_provokes_is_the_key_if_its_lift_is_high() {
        let statistics = statistics(
            &[(1000, &[EVERYWHERE, QUOTE]), (40, &[EVERYWHERE, MINUS])],
            &[(4, &[EVERYWHERE, MINUS, QUOTE])],
        );
        assert_eq!(key_features(&statistics), [MINUS]);
    }

    #[test]
    fn a_pair_is_the_key_if_each_feature_is_harmless_alone() {
        let statistics = statistics(
            &[(50, &[EVERYWHERE, MINUS]), (50, &[EVERYWHERE, QUOTE])],
            &[(5, &[EVERYWHERE, MINUS, QUOTE])],
        );
        assert_eq!(key_features(&statistics), [MINUS, QUOTE]);
    }

    #[test]
    fn one_disagreement_singles_out_nothing() {
        let statistics = statistics(&[(100, &[EVERYWHERE])], &[(1, &[EVERYWHERE, MINUS, QUOTE])]);
        assert_eq!(key_features(&statistics), [EVERYWHERE, MINUS, QUOTE]);
    }

    #[test]
    fn disagreements_with_another_signature_are_no_evidence() {
        let statistics = statistics(&[(100, &[EVERYWHERE])], &[(9, &[EVERYWHERE, MINUS])]);
        assert_eq!(statistics.key_features(&[EVERYWHERE, MINUS], SIGNATURE), [MINUS]);
        assert_eq!(statistics.key_features(&[EVERYWHERE, MINUS], 8), [EVERYWHERE, MINUS]);
    }
}
