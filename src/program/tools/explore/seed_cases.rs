//! Reads the suite's cases that the search starts from, and decides which kinds can be explored.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use conformkit_codegen::internal::input_schemas;
use conformkit_harness::dialects;
use conformkit_harness::ledger::Baseline;
use conformkit_suite::Result;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Input;

use super::Exploration;
use super::input_space::InputSpace;

/// A kind with more cases than this is thinned out to an even sample.
const MAX_SAMPLE_SIZE: usize = 5000;

/// The selected kinds, sorted by whether they can be explored.
pub(super) struct Kinds {
    /// The input space of each kind that can be explored.
    pub spaces: Vec<InputSpace>,
    /// The name of each other kind, with the reason.
    pub unexplored: BTreeMap<String, String>,
}

impl Kinds {
    /// Scans the cases that `exploration` selects.
    pub(super) fn read(exploration: &Exploration<'_>) -> Result<Self> {
        let mut kinds = Self { spaces: Vec::new(), unexplored: BTreeMap::new() };
        let samples = kinds.sample_cases(exploration)?;
        let input_schemas = input_schemas(exploration.suite)?;

        for (name, sample) in samples {
            if kinds.unexplored.contains_key(&*name) {
                continue;
            }
            let cases = sample.into_cases();
            match InputSpace::of(exploration.suite, &cases, input_schemas.get(&*name))? {
                Some(space) => kinds.spaces.push(space),
                None => kinds.leave_out(&name, "it has no case whose input could be changed"),
            }
        }

        // Under a selection, a kind without cases may simply not have been selected.
        let is_whole_suite = exploration.selection.describe().is_none();
        for name in input_schemas.keys() {
            if is_whole_suite && !kinds.has(name) {
                kinds.leave_out(name, "it has no cases");
            }
        }
        Ok(kinds)
    }

    /// Takes a sample of the cases of each kind, and notes the kinds that cannot be explored.
    fn sample_cases(
        &mut self,
        exploration: &Exploration<'_>,
    ) -> Result<BTreeMap<Arc<str>, CaseSample>> {
        let baselines = exploration.baselines.iter().flatten();
        let baseline_ids: HashSet<&str> = baselines.flat_map(Baseline::failing_ids).collect();

        let mut samples = BTreeMap::<Arc<str>, CaseSample>::new();
        let take_cases = |cases: Vec<Case>| {
            for case in cases {
                let sample = samples.entry(Arc::clone(&case.origin.kind_name)).or_default();
                if let Some(reason) = why_not_explorable(&case) {
                    self.leave_out(&case.origin.kind_name, reason);
                } else if !case.is_skipped {
                    sample.add(case, &baseline_ids);
                }
            }
            ControlFlow::Continue(())
        };
        exploration.selection.scan(exploration.suite, |_| {}, take_cases)?.problems().fail_or(())?;
        Ok(samples)
    }

    fn has(&self, name: &str) -> bool {
        self.unexplored.contains_key(name) || self.spaces.iter().any(|space| space.name == name)
    }

    fn leave_out(&mut self, name: &str, reason: &str) {
        self.unexplored.insert(name.to_owned(), reason.to_owned());
    }
}

/// Why inputs like that of `case` cannot be generated, or their answers compared, if that is so.
fn why_not_explorable(case: &Case) -> Option<&'static str> {
    let can_compare_outputs =
        dialects::procedure(&case.kind).is_ok_and(|judge| judge.output_agreement().is_some());
    if matches!(case.kind.sending.input, Input::Actions) {
        Some("its cases are scenarios, whose assertions depend on their input")
    } else if case.kind.judge().is_some() && !can_compare_outputs {
        Some("its judge needs an expected answer")
    } else {
        None
    }
}

/// An even sample of the cases of one kind, taken before their number is known. Whenever the
/// sample is full, every second case is dropped. A case that a baseline lists is always kept,
/// because it shows which disagreements are known.
#[derive(Default)]
struct CaseSample {
    seen: usize,
    /// How often the sample has been halved. One case in 2ⁿ is kept.
    halvings: u32,
    /// Each case that is kept, with its number among those seen.
    cases: Vec<(usize, Case)>,
}

impl CaseSample {
    fn add(&mut self, case: Case, baseline_ids: &HashSet<&str>) {
        let is_full = self.seen == MAX_SAMPLE_SIZE << self.halvings;
        if is_full {
            self.halvings += 1;
        }

        let stride = 1 << self.halvings;
        let is_kept = |number: usize, case: &Case| {
            number.is_multiple_of(stride) || baseline_ids.contains(case.id.as_str())
        };
        if is_full {
            self.cases.retain(|(number, case)| is_kept(*number, case));
        }
        if is_kept(self.seen, &case) {
            self.cases.push((self.seen, case));
        }
        self.seen += 1;
    }

    fn into_cases(self) -> Vec<Case> {
        self.cases.into_iter().map(|(_, case)| case).collect()
    }
}
