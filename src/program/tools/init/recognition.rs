//! Tells whether a folder is a checkout of a suite that has a preset.

use std::collections::BTreeSet;
use std::path::Path;

use conformkit_harness::dialects::Dialects;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, presets};
use conformkit_suite::scan::Scan;

/// A newer checkout may have a few cases that its preset cannot account for. So one fault is
/// tolerated for about this many sound cases.
const CASES_PER_FAULT: usize = 10;

/// The names of the presets that describe `folder`.
pub fn presets_for(folder: &Path) -> Vec<&'static str> {
    let names = presets::ALL.iter().map(|(name, _)| *name);
    names.filter(|name| describes(name, folder)).collect()
}

fn describes(preset: &str, folder: &Path) -> bool {
    let description = Description::Preset(preset.to_owned());
    if !matches!(description.fits(folder), Ok(Some(true))) {
        return false;
    }
    let Ok(suite) = ValidatedSuite::open(folder, &description) else { return false };

    let listed = suite.config.kinds.iter().flat_map(|kind| kind.sending.listed());
    let input_fields: BTreeSet<_> = listed.filter_map(|pointer| pointer.field()).collect();
    let mut unsent_fields = input_fields.clone();
    let mut sound_cases = 0;
    let findings = Scan::whole(&suite, &Dialects, |case| {
        sound_cases += 1;
        unsent_fields.retain(|name| case.steps[0].input.field(name).is_none());
    });
    let Ok(findings) = findings else { return false };

    // A case need not have every input field, so an unrelated suite that shares one name could be
    // read without a fault. To rule that out, most of the fields must occur.
    let has_most_fields = unsent_fields.len() * 2 < input_fields.len();
    has_most_fields && sound_cases > findings.faults.0.len() * CASES_PER_FAULT
}
