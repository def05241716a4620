//! What in an input is likely to cause a disagreement: a trait that it keeps when it is shrunk, and
//! with which that disagreement is far more common than without.

use foldhash::HashMap;

use super::traits::Trait;

/// The inputs whose traits are counted.
const MAX_COUNTED: usize = 40_000;
/// A trait tells if it makes a split this many times as common,
const LIFT: f64 = 6.0;
/// or as common as this.
const LIKELY: f64 = 0.5;
/// Of so many of the best traits, each pair is tried too.
const PAIRED: usize = 10;

/// The traits of some inputs, and what became of each.
#[derive(Default)]
pub(super) struct Statistics {
    /// The inputs on which there was agreement.
    agreed: Group,
    /// The others, by the hash of their split.
    disagreed: HashMap<u64, Group>,
    counted: usize,
}

/// Inputs that had the same result.
#[derive(Default)]
struct Group {
    count: usize,
    /// For each trait, the numbers of the inputs that have it.
    having: HashMap<Trait, Vec<u32>>,
}

impl Group {
    fn having(&self, found: &Trait) -> &[u32] {
        self.having.get(found).map_or(&[], Vec::as_slice)
    }

    /// How many inputs have each selection of `traits` and no other of them. A selection has a bit for each.
    fn combinations(&self, traits: &[Trait]) -> Vec<usize> {
        let mut selections = vec![0_u16; self.count];
        for (bit, found) in traits.iter().enumerate() {
            self.having(found).iter().for_each(|input| selections[*input as usize] |= 1 << bit);
        }
        let mut counts = vec![0; 1 << traits.len()];
        selections.into_iter().for_each(|selection| counts[usize::from(selection)] += 1);
        counts
    }
}

/// How many inputs with some traits had the split, and which share that is of those that could have had it.
struct Evidence {
    traits: Vec<Trait>,
    count: usize,
    share: f64,
}

impl Evidence {
    fn new(traits: Vec<Trait>, [count, agreed]: [usize; 2]) -> Self {
        // A trait that is seen once or twice shows nothing.
        Self { traits, count, share: count as f64 / (count + agreed + 1) as f64 }
    }
}

impl Statistics {
    pub(super) fn add(&mut self, traits: &[Trait], split: Option<u64>) {
        if self.counted == MAX_COUNTED {
            return;
        }
        let group = match split {
            Some(split) => self.disagreed.entry(split).or_default(),
            None => &mut self.agreed,
        };
        for found in traits {
            group.having.entry(*found).or_default().push(group.count as u32);
        }
        group.count += 1;
        self.counted += 1;
    }

    /// Those of the `traits` of a shrunk input that other inputs with its cause are taken to have:
    /// the telling one or pair that explains the most, or else all of them.
    pub(super) fn telling(&self, traits: &[Trait], split: u64) -> Vec<Trait> {
        let Some(disagreed) = self.disagreed.get(&split) else { return traits.to_vec() };
        let groups = [disagreed, &self.agreed];
        let needed = LIKELY.min(LIFT * Evidence::new(Vec::new(), groups.map(|it| it.count)).share);
        let single =
            |it: &Trait| Evidence::new(vec![*it], groups.map(|group| group.having(it).len()));
        let mut singles = Vec::from_iter(traits.iter().map(single));
        singles.sort_by(|one, other| other.share.total_cmp(&one.share));
        let best_of = |options: &[Evidence]| {
            let telling = options.iter().filter(|it| it.count >= 2 && it.share >= needed);
            telling
                .max_by(|one, other| {
                    one.count.cmp(&other.count).then(one.share.total_cmp(&other.share))
                })
                .map(|it| it.traits.clone())
        };
        let best = Vec::from_iter(singles.iter().take(PAIRED).map(|it| it.traits[0]));
        best_of(&singles)
            .or_else(|| best_of(&pairs(&best, groups)))
            .unwrap_or_else(|| traits.to_vec())
    }
}

fn pairs(traits: &[Trait], groups: [&Group; 2]) -> Vec<Evidence> {
    let (combinations, mut pairs) = (groups.map(|group| group.combinations(traits)), Vec::new());
    for one in 0..traits.len() {
        for other in 0..one {
            let both = 1 << one | 1 << other;
            let having_both = |counts: &Vec<usize>| {
                let selections = counts.iter().enumerate();
                selections
                    .filter(|(selection, _)| selection & both == both)
                    .map(|(_, count)| count)
                    .sum()
            };
            pairs.push(Evidence::new(
                vec![traits[one], traits[other]],
                combinations.each_ref().map(having_both),
            ));
        }
    }
    pairs
}
