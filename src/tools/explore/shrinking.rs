//! Shrinks several disagreements at once, so that the adapters are asked in batches.

use conformkit_suite::Problem;
use conformkit_suite::samples::Shrinker;

use super::panel::{Answered, Panel, Trial};
use super::space::Space;

/// How many simpler inputs are asked at once, for each disagreement.
const AT_ONCE: usize = 12;
const MAX_ASKED: usize = 3000;
/// Each input that hangs costs two time-outs.
const MAX_HANGS: usize = 4;

struct Work {
    best: Answered,
    shrinker: Shrinker,
    asked: usize,
    hangs: usize,
}

/// For each of `found`, the simplest input with the same split, or the simplest by the time that `goes_on` is false.
pub(super) fn shrink_all(
    panel: &mut Panel<'_>,
    spaces: &[Space],
    found: Vec<Answered>,
    goes_on: &dyn Fn() -> bool,
) -> Result<Vec<Answered>, Problem> {
    let start = |best: Answered| Work {
        shrinker: Shrinker::new(best.trial.input.clone()),
        best,
        asked: 0,
        hangs: 0,
    };
    let mut all = Vec::from_iter(found.into_iter().map(start));
    while goes_on() {
        let (mut trials, mut offers) = (Vec::new(), Vec::new());
        for work in all.iter_mut().filter(|work| work.asked < MAX_ASKED && work.hangs < MAX_HANGS) {
            let Trial { space, seed, .. } = work.best.trial;
            let count =
                if work.best.split.as_ref().is_some_and(|it| it.has_hang()) { 1 } else { AT_ONCE };
            let candidates =
                work.shrinker.candidates(count, &|input| spaces[space].allows(seed, input));
            trials.extend(candidates.iter().map(|it| Trial {
                space,
                seed,
                input: it.value.clone(),
            }));
            offers.push((work, candidates));
        }
        if trials.is_empty() {
            break;
        }
        let mut answers = panel.ask(trials)?.into_iter();
        for (work, candidates) in offers {
            let own = Vec::from_iter(candidates.into_iter().zip(answers.by_ref()));
            work.asked += own.len();
            work.hangs += own
                .iter()
                .filter(|(_, it)| it.split.as_ref().is_some_and(|it| it.has_hang()))
                .count();
            if let Some((candidate, answered)) =
                own.into_iter().find(|(_, it)| it.split == work.best.split)
            {
                work.shrinker.keep(candidate);
                work.best = answered;
            }
        }
    }
    Ok(all.into_iter().map(|work| work.best).collect())
}
