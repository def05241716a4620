//! Tells whether a folder is a checkout of a suite that has a preset.

use std::collections::BTreeSet;
use std::path::Path;

use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, presets};
use conformkit_suite::scan::Scan;

use conformkit_harness::dialects::Dialects;

/// A newer checkout may have a few cases that its preset cannot account for.
const CASES_PER_FAULT: usize = 10;

/// The names of the presets that describe `folder`.
pub fn presets_for(folder: &Path) -> Vec<&'static str> {
    let names = presets::ALL.iter().map(|(name, _)| *name);
    names.filter(|name| describes(name, folder) == Some(true)).collect()
}

fn describes(preset: &str, folder: &Path) -> Option<bool> {
    let description = Description::Preset(preset.to_owned());
    description.fits(folder).ok()??.then_some(())?;
    let suite = ValidatedSuite::open(folder, &description).ok()?;
    let listed = suite.config.kinds.iter().flat_map(|kind| kind.sending.listed());
    let inputs: BTreeSet<_> = listed.filter_map(|field| field.field()).collect();
    // A preset need not use all its names, so another suite could pass for it with some of them.
    let (mut unsent, mut sound) = (inputs.clone(), 0);
    let findings = Scan::whole(&suite, &Dialects, |case| {
        sound += 1;
        unsent.retain(|name| case.steps[0].input.field(name).is_none());
    });
    let faults = findings.ok()?.faults.0.len();
    Some(sound > faults * CASES_PER_FAULT && unsent.len() * 2 < inputs.len())
}
